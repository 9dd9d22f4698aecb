//! A game's own types in saves, as they are and after a patch has changed them.

use std::collections::BTreeMap;
use std::fmt::Debug;

use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::scene::*;

/// Declares a type that can be a component.
macro_rules! component {
    ($($item:item)*) => { $(#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)] $item)* };
}

/// A save in which a node named "Hero" has this component.
fn save_with<T: Component>(value: T, schema: impl Fn() -> Schema<T>) -> Vec<u8> {
    let mut world = World::new();
    world.register_with::<T>("hero", schema()).unwrap();
    let node = world.create_node("Hero", Vec3::ZERO).unwrap();
    world.insert(node, value).unwrap();
    world.save(Geometries::Named).unwrap()
}

fn load_with<T: Component>(save: &[u8], schema: Schema<T>) -> Result<T> {
    let mut world = World::new();
    world.register_with::<T>("hero", schema)?;
    let before = world.checksum();
    world.load(save, Load::new(Trust::Untrusted)).inspect_err(|_| assert_eq!(world.checksum(), before))?;
    Ok(world.get::<T>(world.find("Hero")?)?.clone())
}

fn carry_over<Old: Component, New: Component>(value: Old) -> Result<New> {
    load_with(&save_with(value, Schema::new), Schema::new())
}

#[track_caller]
fn assert_loads_as_itself<T: Component + PartialEq + Debug>(value: T) {
    assert_eq!(carry_over::<T, T>(value.clone()).unwrap(), value);
}

#[test]
fn a_new_field_does_not_bring_the_starter_kit_back() {
    component! { struct Old { items: BTreeMap<String, u32> } }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct New {
        items: BTreeMap<String, u32>,
        slots: u32,
    }
    impl Default for New {
        fn default() -> Self {
            Self { items: [("potion".into(), 3), ("sword".into(), 1)].into(), slots: 8 }
        }
    }
    let items = BTreeMap::from([("axe".to_string(), 1)]);
    assert_eq!(carry_over::<_, New>(Old { items: items.clone() }).unwrap(), New { items, slots: 8 });
}

#[test]
fn a_field_is_added_at_any_depth_or_the_error_says_which_line_to_add() {
    component! {
        enum Mood { #[default] Calm, Angry { at: String } }
        struct OldItem { name: String }
        struct Old { items: Vec<OldItem>, held: Option<OldItem>, chests: BTreeMap<u8, OldItem>, mood: Mood }
        struct Item { name: String, #[serde(default)] weight: u32 }
        struct New { items: Vec<Item>, held: Option<Item>, chests: BTreeMap<u8, Item>, mood: Mood, gold: u32 }
        struct StrictItem { name: String, weight: u32 }
        struct Strict { items: Vec<StrictItem>, held: Option<OldItem>, chests: BTreeMap<u8, OldItem>, mood: Mood }
    }
    let (axe, mood) = (OldItem { name: "axe".into() }, Mood::Angry { at: "orc".into() });
    let old = Old { items: vec![axe.clone()], held: Some(axe.clone()), chests: [(4, axe)].into(), mood: mood.clone() };
    let axe = Item { name: "axe".into(), weight: 0 };
    let new = New { items: vec![axe.clone()], held: Some(axe.clone()), chests: [(4, axe)].into(), mood, gold: 0 };
    assert_eq!(carry_over::<_, New>(old.clone()).unwrap(), new);
    for words in ["#[serde(default)]", "weight", "hero", "Hero"] {
        assert_refused(carry_over::<_, Strict>(old.clone()), words);
    }
}

#[test]
fn stored_data_that_no_field_takes_is_an_error_unless_it_was_dropped() {
    component! {
        struct Old { gold: u32 }
        struct Renamed { coins: u32 }
        struct Aliased { #[serde(alias = "gold")] coins: u32 }
    }
    let save = save_with(Old { gold: 500 }, Schema::new);
    assert_refused(load_with(&save, Schema::<Renamed>::new()), "gold");
    assert_eq!(load_with(&save, Schema::<Aliased>::new()).unwrap().coins, 500);
    assert_eq!(load_with(&save, Schema::<Renamed>::new().dropped("gold")).unwrap().coins, 0);
}

#[test]
fn a_component_is_migrated_from_each_older_version() {
    component! {
        struct First { gold: u32 }
        struct Second { gold: u32, silver: u32 }
        struct Third { copper: u64 }
    }
    let third = || {
        Schema::<Third>::new()
            .version(3)
            .migrate(1, |old: First| Third { copper: u64::from(old.gold) * 100 })
            .migrate(2, |old: Second| Third { copper: u64::from(old.gold * 100 + old.silver * 10) })
    };
    let first = save_with(First { gold: 5 }, Schema::new);
    let second = save_with(Second { gold: 5, silver: 2 }, || Schema::new().version(2));
    let newest = save_with(Third { copper: 7 }, third);
    assert_eq!([&first, &second, &newest].map(|save| load_with(save, third()).unwrap().copper), [500, 520, 7]);
    assert_refused(load_with(&second, Schema::<Third>::new().version(3)), "version 2");
    assert_refused(load_with(&newest, Schema::<First>::new()), "version 3");
}

#[test]
fn a_resource_is_migrated_too() {
    component! { struct Tally { points: u64 } }
    let mut world = World::new();
    world.register::<Health>("health").unwrap();
    let schema = Schema::new().version(2).migrate(1, |Score(points)| Tally { points: points.into() });
    world.register_resource_with::<Tally>("score", schema).unwrap();
    for save in [&busy().save_for_peer().unwrap()[..], include_bytes!("stored/v1.snap")] {
        world.load(save, Load::new(Trust::Untrusted)).unwrap();
        assert_eq!(world.resource::<Tally>().unwrap().points, 7);
    }
}

#[test]
fn every_value_that_saves_loads_as_itself() {
    component! {
        struct Marker;
        struct Chain(Option<Box<Chain>>);
    }
    assert_loads_as_itself(Some(None::<u8>));
    assert_loads_as_itself(Some(Marker));
    assert_loads_as_itself(vec![Some(Some(())), Some(None), None]);
    assert_loads_as_itself((u128::MAX, i64::MIN, '\u{10ffff}', vec![0u8, 255]));
    let chain = |depth| (0..depth).fold(Chain(None), |inner, _| Chain(Some(Box::new(inner))));
    assert_loads_as_itself(chain(300));

    let mut world = World::new();
    world.register_resource::<Chain>("chain").unwrap();
    *world.resource_mut().unwrap() = chain(1500);
    assert_eq!(world.save_for_peer().unwrap_err().kind(), ErrorKind::OverLimit);
}

#[test]
fn a_value_that_is_made_optional_is_some() {
    component! { struct Marker; }
    assert_eq!(carry_over::<_, Option<Marker>>(Marker).unwrap(), Some(Marker));
    assert_eq!(carry_over::<_, Option<u8>>(7u8).unwrap(), Some(7));
}
