//! Values are read by a type that has changed since they were stored, in both encodings.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Debug;

use ciborium::cbor;
use ridge_data::ErrorKind;
use ridge_value::{Encoding, Schema, decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{stored, types};

trait Component: Serialize + DeserializeOwned + Default + PartialEq + Debug + 'static {}
impl<T: Serialize + DeserializeOwned + Default + PartialEq + Debug + 'static> Component for T {}

/// What an older type wrote.
macro_rules! old {
    ($($value:tt)*) => { &cbor!($($value)*).unwrap() };
}

/// Implements `Default` as a given value.
macro_rules! default {
    ($type:ident = $value:expr) => {
        impl Default for $type {
            fn default() -> Self {
                $value
            }
        }
    };
}

#[track_caller]
fn reads_with<T: Component>(schema: &Schema<T>, old: &impl Serialize, expected: T) {
    for (bytes, encoding) in stored(old) {
        assert_eq!(schema.decode(&bytes, encoding, 1).unwrap(), expected, "{encoding:?}");
    }
}

#[track_caller]
fn reads<T: Component>(old: &impl Serialize, expected: T) {
    reads_with(&Schema::new(), old, expected);
}

#[track_caller]
fn refuses<T: Component>(old: &impl Serialize, words: &str) {
    for (bytes, encoding) in stored(old) {
        let error = Schema::<T>::new().decode(&bytes, encoding, 1).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadFile);
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// The field at `path` is an error that names it, until it is dropped.
#[track_caller]
fn must_drop<T: Component>(old: &impl Serialize, path: &str, expected: T) {
    refuses::<T>(old, &format!("`{path}` is stored, but no field takes it"));
    reads_with(&Schema::new().dropped(path), old, expected);
}

types! {
    struct Item { count: u8, weight: u8 }
    #[derive(Default)]
    struct Count { count: u8 }
}
default!(Item = Item { count: 1, weight: 7 });

#[test]
fn a_new_field_comes_from_the_default_and_collections_are_not_merged() {
    types! { struct Hero { bag: BTreeMap<String, u8>, tags: Vec<u8>, level: u8, held: Item, worn: Option<Item> } }
    default!(
        Hero = Hero {
            bag: [("potion".into(), 3)].into(),
            tags: vec![1, 2],
            level: 4,
            held: Item { count: 0, weight: 5 },
            worn: Some(Item { count: 0, weight: 6 }),
        }
    );
    let expected = Hero {
        bag: [("axe".into(), 1)].into(),
        tags: vec![],
        level: 4,
        held: Item { count: 2, weight: 5 },
        worn: Some(Item { count: 3, weight: 6 }),
    };
    reads(old!({"bag" => {"axe" => 1}, "tags" => [], "held" => {"count" => 2}, "worn" => {"count" => 3}}), expected);
    reads(&BTreeMap::from([("worn", None::<Item>)]), Hero { worn: None, ..Default::default() });
    reads(&(), Hero::default());
}

#[test]
fn a_new_field_with_no_counterpart_names_the_line_to_add() {
    types! {
        enum Slot { Empty, Full { count: u8, weight: u8 } }
        struct Chest { list: Vec<Item>, map: BTreeMap<String, Item>, maybe: Option<Item>, slot: Slot }
        #[derive(Default)]
        struct Patched { count: u8, #[serde(default)] weight: u8 }
        #[derive(Default)]
        struct Pair(u8, u8);
    }
    default!(
        Chest = Chest {
            list: vec![Item::default()],
            map: [("axe".into(), Item::default())].into(),
            maybe: None,
            slot: Slot::Empty,
        }
    );
    let advice = "weight` is not stored: add `#[serde(default)]` to the field `weight`";
    refuses::<Chest>(old!({"list" => [{"count" => 1}]}), &format!("`list[].{advice}"));
    refuses::<Chest>(old!({"map" => {"axe" => {"count" => 1}}}), &format!("`map[].{advice}"));
    refuses::<Chest>(old!({"maybe" => {"count" => 1}}), &format!("`maybe.{advice}"));
    refuses::<Chest>(old!({"slot" => {"Full" => {"count" => 1}}}), &format!("`slot.Full.{advice}"));
    refuses::<Pair>(old!([1]), "add `#[serde(default)]`");
    reads(old!([{"count" => 1}]), vec![Patched { count: 1, weight: 0 }]);
    assert!(decode::<Item>(&encode(&Count { count: 1 }).unwrap()).unwrap_err().to_string().contains(advice));
}

#[test]
fn a_fields_own_default_wins() {
    fn nine() -> u8 {
        9
    }
    types! {
        struct Stats {
            #[serde(skip_serializing_if = "Option::is_none")]
            unset: Option<u8>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            empty: Vec<u8>,
            #[serde(default = "nine")]
            given: u8,
            #[serde(default)]
            zero: u8,
            #[serde(default)]
            none: Option<u8>,
            #[serde(skip_serializing_if = "Option::is_none")]
            skipped: Option<u8>,
            bare: Option<u8>,
        }
    }
    default!(
        Stats = Stats { unset: None, empty: vec![], given: 1, zero: 2, none: Some(3), skipped: Some(4), bare: Some(5) }
    );
    let expected = Stats { given: 9, zero: 0, none: None, skipped: None, ..Default::default() };
    reads(old!({}), expected.clone());
    reads(&Stats { bare: None, ..expected.clone() }, Stats { bare: None, ..expected });
}

#[test]
fn a_stored_none_stays_none() {
    types! {
        struct Pet { name: Option<u8>, age: u8 }
        struct Owner(Option<Pet>);
    }
    default!(Owner = Owner(Some(Pet { name: Some(1), age: 2 })));
    reads(&Owner(None), Owner(None));
}

#[test]
fn only_the_same_variant_is_a_counterpart() {
    types! {
        enum External { A(Item), B(Item) }
        #[serde(tag = "t")]
        enum Internal { A(Item), B(Item), C }
        #[serde(tag = "t", content = "c")]
        enum Adjacent { A(Item), B(Item), C }
        #[serde(untagged)]
        enum Untagged { A(Item), B(Count) }
        #[derive(Default)]
        enum Mood { #[default] Calm, Angry }
        struct Plain { mood: Mood, name: String, new: u8 }
    }
    default!(External = External::A(Item::default()));
    default!(Internal = Internal::A(Item::default()));
    default!(Adjacent = Adjacent::A(Item::default()));
    default!(Untagged = Untagged::A(Item::default()));
    default!(Plain = Plain { mood: Mood::Calm, name: "a".into(), new: 3 });
    let item = Item { count: 2, weight: 7 };
    reads(old!({"A" => {"count" => 2}}), External::A(item.clone()));
    reads(old!({"t" => "A", "count" => 2}), Internal::A(item.clone()));
    reads(old!({"t" => "A", "c" => {"count" => 2}}), Adjacent::A(item));
    refuses::<External>(old!({"B" => {"count" => 2}}), "`B.weight` is not stored");
    refuses::<Internal>(old!({"t" => "B", "count" => 2}), "`weight` is not stored");
    refuses::<Adjacent>(old!({"t" => "B", "c" => {"count" => 2}}), "`c.weight` is not stored");
    reads(&Internal::C, Internal::C);
    reads(&Adjacent::C, Adjacent::C);
    reads(old!({"count" => 2}), Untagged::B(Count { count: 2 }));
    reads(old!({"mood" => "Angry", "name" => "b"}), Plain { mood: Mood::Angry, name: "b".into(), new: 3 });
}

#[test]
fn flattened_fields_are_filled_and_flattened_maps_are_not() {
    types! { struct Flat { #[serde(flatten)] item: Item, #[serde(flatten)] rest: BTreeMap<String, u8> } }
    default!(Flat = Flat { item: Item::default(), rest: [("potion".into(), 3)].into() });
    let expected = Flat { item: Item { count: 2, weight: 7 }, rest: [("axe".into(), 1)].into() };
    reads(old!({"count" => 2, "axe" => 1}), expected);
}

#[test]
fn a_renamed_field_needs_an_alias() {
    types! {
        #[derive(Default)]
        struct Renamed { coins: u32 }
        #[derive(Default)]
        struct Aliased { #[serde(alias = "gold")] coins: u32, #[serde(alias = "hand")] held: Item, new: u8 }
        #[derive(Default)]
        struct Flat { #[serde(flatten)] purse: Aliased, map: HashMap<u8, u8> }
    }
    refuses::<Renamed>(old!({"gold" => 500}), "add `#[serde(alias = \"gold\")]`");
    let expected = Aliased { coins: 500, held: Item { count: 2, weight: 7 }, new: 0 };
    reads(old!({"gold" => 500, "hand" => {"count" => 2}}), expected.clone());
    reads(old!({"gold" => 500, "hand" => {"count" => 2}}), Flat { purse: expected, map: HashMap::new() });
    reads(old!({"gold" => 0}), Flat::default());
}

#[test]
fn data_that_no_field_takes_is_an_error_until_it_is_dropped() {
    types! {
        #[derive(Default)]
        struct Bag { items: Vec<Count> }
        #[derive(Default)]
        #[serde(deny_unknown_fields)]
        struct Strict { count: u8 }
        #[derive(Default)]
        struct Marker;
        #[derive(Default)]
        enum Slot { #[default] Empty, Full(Count) }
    }
    let item = Item::default();
    let count = Count { count: 1 };
    must_drop(&item, "weight", count.clone());
    must_drop(&item, "weight", Strict { count: 1 });
    must_drop(&count, "count", Marker);
    must_drop(old!({"items" => [item, item]}), "items[].weight", Bag { items: vec![count.clone(); 2] });
    must_drop(old!({"axe" => item}), "[].weight", BTreeMap::from([("axe".to_string(), count.clone())]));
    must_drop(old!({"Full" => item}), "Full.weight", Slot::Full(count.clone()));
    must_drop(old!({"Empty" => item}), "Empty", Slot::Empty);
    must_drop(&(1, 2, 3), "2", (1_u8, 2_u8));
    must_drop(old!({"name" => "Count", "count" => 1}), "name", count);
}

#[test]
fn data_that_serde_buffers_is_not_lost_either() {
    types! {
        #[derive(Default)]
        struct Flat { #[serde(flatten)] bag: Bag, map: HashMap<u8, u8> }
        #[derive(Default)]
        struct Bag { items: Vec<Count>, size: f32 }
        #[derive(Default)]
        #[serde(tag = "t")]
        enum Internal { #[default] Unit, Data { count: u8 } }
        #[serde(tag = "t", content = "c")]
        enum Adjacent { Data { count: u8 } }
        #[serde(untagged)]
        enum Untagged { Data { count: u8 } }
    }
    let item = Item::default();
    let map: HashMap<u8, u8> = (0..20).map(|key| (key, key)).collect();
    must_drop(old!({"gold" => 5, "map" => map}), "gold", Flat { map: map.clone(), ..Default::default() });
    let bag = Bag { items: vec![Count { count: 1 }], size: 0.0 };
    must_drop(old!({"items" => [item]}), "items[].weight", Flat { bag, ..Default::default() });
    refuses::<Flat>(old!({"size" => 0.1}), "at `size`, 0.1 is stored, which an f32 cannot hold");
    must_drop(old!({"t" => "Unit", "count" => 1}), "count", Internal::Unit);
    must_drop(old!([{"t" => "Data", "count" => 1, "x" => 2}]), "[].x", vec![Internal::Data { count: 1 }]);
    must_drop(old!([{"t" => "Data", "c" => item}]), "[].c.weight", vec![Adjacent::Data { count: 1 }]);
    must_drop(old!([item]), "[].weight", vec![Untagged::Data { count: 1 }]);
}

#[test]
fn numbers_may_widen_and_must_fit() {
    reads(
        &(200_u8, -3_i8, 0.1_f32, 1_u32 << 30, 0.5_f64, 4),
        (200_u64, -3_i128, f64::from(0.1_f32), 1073741824_f32, 0.5_f32, Some(4)),
    );
    refuses::<Count>(old!({"count" => 300}), "at `count`, integer `300` is stored, which does not fit u8");
    refuses::<u32>(&-1, "does not fit");
    refuses::<u32>(&1.5, "is expected");
    refuses::<f32>(&0.1_f64, "cannot hold");
    refuses::<f32>(&16_777_217, "cannot hold");
    refuses::<f64>(&u64::MAX, "cannot hold");
}

#[test]
fn an_unknown_variant_is_an_error() {
    types! {
        #[derive(Default)]
        enum Mood { #[default] Calm, #[serde(alias = "Cross")] Angry }
    }
    refuses::<Vec<Mood>>(&["Sad"], "at `[]`, the stored variant `Sad` does not exist");
    reads(&"Cross", Mood::Angry);
}

#[test]
fn each_older_version_has_its_migration() {
    let schema = Schema::<Item>::new()
        .version(4)
        .migrate(1, |count: u8| Item { count, weight: 1 })
        .migrate(2, |old: Count| Item { count: old.count, weight: 2 });
    schema.check().unwrap();
    assert_eq!(schema.current_version(), 4);
    reads_with(&schema, &5, Item { count: 5, weight: 1 });
    let read =
        |value: &ciborium::Value, version| schema.clone().decode(&encode(value).unwrap(), Encoding::Native, version);
    assert_eq!(read(old!({"count" => 5}), 2).unwrap(), Item { count: 5, weight: 2 });
    assert_eq!(read(old!({"count" => 5}), 4).unwrap(), Item { count: 5, weight: 7 });
    for (version, words) in [(2, "as version 2: `weight` is stored"), (3, "add `.migrate(3,"), (5, "version 5")] {
        let error = read(old!(Item::default()), version).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadFile);
        assert!(error.to_string().contains(words), "{error}");
    }
    let same = |item: Item| item;
    for wrong in [schema.clone().migrate(4, same), schema.clone().migrate(1, same), Schema::new().version(0)] {
        assert_eq!(wrong.check().unwrap_err().kind(), ErrorKind::BadArgument);
    }
}

#[test]
fn a_schema_can_be_shared_between_threads() {
    let schema = Schema::<Item>::new();
    std::thread::scope(|scope| {
        for count in 0..2 {
            let schema = &schema;
            scope.spawn(move || reads_with(schema, &Count { count }, Item { count, weight: 7 }));
        }
    });
}

#[test]
fn a_whole_float_becomes_an_integer_that_holds_it() {
    reads(
        &(3.0_f32, -128.0, (1_u128 << 64) as f64, -((1_u128 << 127) as f64)),
        (3_u8, i8::MIN, 1_u128 << 64, i128::MIN),
    );
    refuses::<u8>(&256.0, "does not fit");
    refuses::<u8>(&-1.0, "does not fit");
    refuses::<u64>(&((1_u128 << 64) as f64), "u64");
    for number in [u128::MAX as f64, f64::INFINITY, f64::NAN] {
        refuses::<u128>(&number, "is expected");
    }
}

#[test]
fn entries_that_would_merge_are_an_error() {
    types! {
        #[derive(Eq, PartialOrd, Ord)]
        enum Coin { #[serde(alias = "Penny")] Copper, Gold }
        #[derive(Eq, PartialOrd, Ord)]
        struct Key { count: u8 }
        #[derive(Default)]
        struct Purse { coins: BTreeMap<Coin, u8>, seen: HashSet<u16> }
        #[derive(Default)]
        struct Flat { #[serde(flatten)] purse: Purse }
    }
    for (old, path) in [
        (old!({"coins" => {"Copper" => 1, "Gold" => 2, "Penny" => 3}, "seen" => []}), "coins"),
        (old!({"coins" => {}, "seen" => [300, 2, 300]}), "seen"),
    ] {
        let words = format!("at `{path}`, several stored entries would become one");
        refuses::<Purse>(old, &words);
        refuses::<Flat>(old, &words);
    }
    refuses::<BTreeSet<u8>>(&vec![4_u8, 9, 4], "would become one");
    refuses::<BTreeSet<(u8, Coin)>>(&vec![(1, "Penny"), (1, "Copper")], "would become one");
    reads(&vec![(1, "Penny"), (2, "Copper")], BTreeSet::from([(1, Coin::Copper), (2, Coin::Copper)]));
    reads(old!({"Penny" => 1, "Gold" => 2}), BTreeMap::from([(Coin::Copper, 1), (Coin::Gold, 2)]));
    reads(&vec![vec![7_u16], vec![7]], vec![BTreeSet::from([7_u16]); 2]);

    let items = encode(&vec![Item { count: 1, weight: 2 }, Item { count: 1, weight: 3 }]).unwrap();
    let error = Schema::<BTreeSet<Key>>::new().dropped("[].weight").decode(&items, Encoding::Native, 1).unwrap_err();
    assert!(error.to_string().contains("would become one"), "{error}");
}

#[test]
fn a_missing_variant_of_a_tagged_enum_is_named_at_its_tag() {
    types! {
        #[serde(tag = "kind")]
        enum Tool { Spade }
    }
    refuses::<Vec<Tool>>(old!([{"kind" => "Rake"}]), "at `[].kind`, the stored variant `Rake` does not exist");
}
