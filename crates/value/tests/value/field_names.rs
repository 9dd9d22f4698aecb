//! Digests of values whose types have gained fields.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use bytes::Bytes;
use glam::{Quat, Vec3};
use ridge_data::{NodeHandle, digest, try_digest};
use ridge_value::{FieldNames, decode, encode};
use serde::Serialize;

use crate::{stored, types};

/// Declares one release of a game. The fields in `$added` go into every struct, at its start, middle or end.
macro_rules! release {
    ($module:ident $(, $added:ident: $type:ty)?) => {
        mod $module {
            use super::*;

            types! {
                #[derive(PartialOrd, Ord, Eq)]
                pub struct Item { $($added: $type,)? pub count: u32 }
                pub struct Slot(pub Item);
                pub struct Pair(u8, Item);
                pub enum Order {
                    Wait,
                    Hold(Item),
                    Swap(Item, Item),
                    Walk { to: Vec3, $($added: $type,)? with: Item },
                }
                #[serde(tag = "kind")]
                pub enum Tagged { Chest { item: Item, $($added: $type,)? } }
                pub struct Player {
                    node: NodeHandle,
                    pub bag: Vec<Item>,
                    pub hand: Option<Slot>,
                    $($added: $type,)?
                    trades: BTreeMap<Item, (Item, Pair)>,
                    pub orders: Vec<Order>,
                    tagged: Tagged,
                    pub portrait: Bytes,
                    pub fog: Vec<u8>,
                    facing: Quat,
                    address: Ipv4Addr,
                    score: i128,
                    friend: Option<Box<Player>>,
                }
            }

            fn item(count: u32) -> Item {
                Item { count, $($added: vec![7],)? }
            }

            pub fn player(friends: u32) -> Player {
                let walk = Order::Walk { to: Vec3::X, with: item(9), $($added: vec![8],)? };
                Player {
                    node: NodeHandle::default(),
                    bag: vec![item(1), item(2)],
                    hand: Some(Slot(item(3))),
                    $($added: vec![9],)?
                    trades: BTreeMap::from([(item(4), (item(5), Pair(1, item(6))))]),
                    orders: vec![walk, Order::Wait, Order::Hold(item(7)), Order::Swap(item(8), item(9))],
                    tagged: Tagged::Chest { item: item(10), $($added: vec![10],)? },
                    portrait: Bytes::from(vec![5; 300]),
                    fog: vec![6; 300],
                    facing: Quat::IDENTITY,
                    address: Ipv4Addr::LOCALHOST,
                    score: i128::MIN,
                    friend: friends.checked_sub(1).map(|rest| Box::new(player(rest))),
                }
            }
        }
    };
}

release!(old);
release!(new, gems: Vec<u16>);

fn noted(value: &impl Serialize) -> FieldNames {
    let mut names = FieldNames::default();
    names.note("player", value);
    names
}

#[test]
fn added_fields_are_left_out_in_every_format() {
    let names = noted(&old::player(2));
    assert_ne!(digest(&new::player(2)), digest(&old::player(2)));
    assert_eq!(digest(&names.restrict("player", &new::player(2))), digest(&old::player(2)));
    assert_eq!(stored(&names.restrict("player", &new::player(2))), stored(&old::player(2)));
}

#[test]
fn a_change_to_an_old_field_changes_the_digest() {
    let names = noted(&old::player(0));
    let changes: [fn(&mut new::Player); 5] = [
        |player| player.bag[1].count += 1,
        |player| player.hand.as_mut().unwrap().0.count += 1,
        |player| player.fog[299] += 1,
        |player| player.portrait = Bytes::from(vec![4; 300]),
        |player| {
            if let new::Order::Walk { to, .. } = &mut player.orders[0] {
                to.y += 1.0;
            }
        },
    ];
    for change in changes {
        let mut player = new::player(0);
        change(&mut player);
        assert_ne!(digest(&names.restrict("player", &player)), digest(&old::player(0)));
    }
}

#[test]
fn with_nothing_added_or_nothing_noted_the_digest_is_the_plain_one() {
    #[derive(Serialize)]
    struct Flat {
        #[serde(flatten)]
        player: old::Player,
    }
    fn check(value: &impl Serialize) {
        for names in [noted(value), FieldNames::default()] {
            assert_eq!(try_digest(&names.restrict("player", value)), try_digest(value));
            assert_eq!(stored(&names.restrict("player", value)), stored(value));
        }
    }
    check(&new::player(1));
    let flat = Flat { player: old::player(0) };
    assert_eq!(try_digest(&flat), None);
    check(&flat);
    // This text is written in pieces, which cross the digest's blocks.
    let piece = "x".repeat(100);
    check(&format_args!("{piece}{piece}{piece}"));
}

#[test]
fn a_human_readable_serializer_is_seen_as_one() {
    let names = FieldNames::default();
    let text =
        std::fmt::from_fn(|formatter| names.restrict("player", &Ipv4Addr::LOCALHOST).serialize(formatter)).to_string();
    assert_eq!(text, "127.0.0.1");
}

#[test]
fn a_field_that_was_always_skipped_still_counts() {
    #[derive(Serialize)]
    struct Door {
        #[serde(skip_serializing_if = "Option::is_none")]
        key: Option<u8>,
    }
    let names = noted(&Door { key: None });
    for door in [Door { key: None }, Door { key: Some(1) }] {
        assert_eq!(stored(&names.restrict("player", &door)), stored(&door));
    }
}

#[test]
fn unit_structs_and_variants_may_be_renamed_and_gain_fields() {
    types! {
        struct Marker;
        enum State { Idle }
        struct NewMarker { since: u32 }
        enum NewState { Idle { since: u32 } }
    }
    let before = (Marker, State::Idle);
    let after = (NewMarker { since: 1 }, NewState::Idle { since: 2 });
    assert_eq!(digest(&noted(&before).restrict("player", &after)), digest(&before));
}

#[test]
fn merging_is_noting_both_and_the_names_can_be_stored() {
    let mut merged = noted(&old::player(0));
    merged.merge(&noted(&new::player(0).bag));
    let mut both = noted(&new::player(0).bag);
    both.note("player", &old::player(0));
    assert_eq!(merged, both);
    assert_ne!(merged, noted(&old::player(0)));
    assert!(try_digest(&merged).is_some());
    assert_eq!(decode::<FieldNames>(&encode(&merged).unwrap()).unwrap(), merged);
}
