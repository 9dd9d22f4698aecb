//! Derived types read back as themselves, and the format stays as it is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Debug;

use bytes::Bytes;
use ciborium::Value;
use glam::{Mat4, Quat, Vec3};
use ridge_data::{ErrorKind, NodeHandle};
use ridge_value::{Encoding, MAX_DEPTH, Schema, decode, decode_audited, encode, encode_into, to_tree};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{stored, types};

#[track_caller]
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    let bytes = encode(&value).unwrap();
    assert_eq!(decode::<T>(&bytes).unwrap(), value);
    assert_eq!(decode_audited::<T>(&bytes).unwrap(), value);
}

types! {
    #[derive(Default)]
    pub struct Marker;
    #[derive(Default)]
    pub enum External { #[default] Unit, Newtype(Option<()>), Tuple(u8, i8), Struct { size: f32 }, Empty {} }
    #[serde(tag = "kind")]
    pub enum Internal { Unit, Struct { node: NodeHandle, at: Vec3, data: Vec<u8> }, Newtype(Inner) }
    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Unit, Newtype(Option<Option<u8>>), Tuple(u8, String), Struct { inner: External } }
    #[serde(untagged)]
    pub enum Untagged { Text(String), Letter(char), Number(i64), Both { x: u8, y: u8 }, One { x: u8 }, Unit }
    #[derive(Default)]
    pub struct Inner { data: Vec<u8>, blob: Bytes, nested: Option<Option<Marker>>, by_cell: BTreeMap<(i8, i8), char> }
    #[derive(Default)]
    #[serde(tag = "type", rename_all = "UPPERCASE")]
    pub struct Named { #[serde(rename = "n", alias = "count")] number: u8 }
    #[derive(Default)]
    pub struct Everything {
        #[serde(flatten)]
        inner: Inner,
        external: Vec<External>,
        internal: Vec<Internal>,
        adjacent: Vec<Adjacent>,
        untagged: Vec<Untagged>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        skipped: Vec<u16>,
        named: Named,
        node: NodeHandle,
        pose: (Quat, Mat4),
        wide: (u128, i128),
        #[serde(flatten)]
        rest: HashMap<String, u8>,
    }
}

pub fn everything() -> Everything {
    let node = NodeHandle::default();
    let inner = Inner {
        data: vec![1, 200],
        blob: Bytes::from_static(b"blob"),
        nested: Some(Some(Marker)),
        by_cell: [((-1, 2), 'é')].into(),
    };
    Everything {
        external: vec![
            External::Unit,
            External::Newtype(Some(())),
            External::Tuple(1, -1),
            External::Struct { size: 0.1 },
            External::Empty {},
        ],
        internal: vec![
            Internal::Unit,
            Internal::Struct { node, at: Vec3::X, data: vec![3] },
            Internal::Newtype(inner.clone()),
        ],
        adjacent: vec![
            Adjacent::Unit,
            Adjacent::Newtype(Some(None)),
            Adjacent::Tuple(1, "a".into()),
            Adjacent::Struct { inner: External::Tuple(2, 3) },
        ],
        untagged: vec![
            Untagged::Text("a".into()),
            Untagged::Letter('a'),
            Untagged::Number(-4),
            Untagged::Both { x: 1, y: 2 },
            Untagged::One { x: 1 },
            Untagged::Unit,
        ],
        inner,
        wide: (u128::MAX, i128::MIN),
        rest: (0..9).map(|number| (format!("key {number}"), number)).collect(),
        ..Default::default()
    }
}

#[test]
fn every_form_reads_back() {
    round_trip(everything());
    round_trip(Everything::default());
    round_trip((Some(None::<u8>), Some(()), Some(Marker), None::<()>, Some(Some(None::<Marker>))));
    let bytes = encode(&everything()).unwrap();
    assert_eq!(Schema::<Everything>::new().decode(&bytes, Encoding::Native, 1).unwrap(), everything());
}

#[test]
fn floats_keep_their_bits() {
    for bits in [0x8000_0000_u32, 0x7fa0_0001, 0xffc1_2345, 1] {
        assert_eq!(decode::<f32>(&encode(&f32::from_bits(bits)).unwrap()).unwrap().to_bits(), bits);
    }
    for bits in [1_u64 << 63, 0x7ff4_0000_0000_0001, 1] {
        assert_eq!(decode::<f64>(&encode(&f64::from_bits(bits)).unwrap()).unwrap().to_bits(), bits);
    }
}

#[test]
fn the_format_is_frozen() {
    let value = (500_u16, -2_i8, 1.0_f32, 'a', (), None::<u8>, Some(true), vec![7_u8], vec![7_u16], 1_u128 << 64);
    let expected = b"\x9f\x19\x01\xf4\x21\xfa\x3f\x80\0\0\xc7\x18a\xf6\xf7\xc6\xf5\xd8\x40\x41\x07\x81\x07\
        \xc2\x49\x01\0\0\0\0\0\0\0\0\xff";
    assert_eq!(encode(&value).unwrap(), expected);
    let value = (External::Unit, External::Struct { size: 0.0 }, BTreeMap::from([(1, 2)]));
    assert_eq!(encode(&value).unwrap(), b"\x9f\x64Unit\xbf\x66Struct\xbf\x64size\xfa\0\0\0\0\xff\xff\xa1\x01\x02\xff");
}

#[test]
fn a_vec_of_bytes_is_stored_plainly_and_may_become_bytes() {
    let data: Vec<u8> = (0..=255).collect();
    let bytes = encode(&data).unwrap();
    assert_eq!(bytes[5..], data);
    assert_eq!(decode::<Bytes>(&bytes).unwrap(), data);
    assert_eq!(decode::<Vec<u8>>(&encode(&Bytes::from(data.clone())).unwrap()).unwrap(), data);
    assert_eq!(decode::<Vec<u32>>(&bytes).unwrap()[255], 255);
    assert!(decode::<[u8; 4]>(&bytes).is_err());
}

#[test]
fn both_encodings_give_the_tree_that_ciborium_gives() {
    let value = (everything().external.split_off(2), vec![1_u8], Some('a'), (u128::MAX, i128::MIN, -1.5), None::<u8>);
    for (bytes, _) in stored(&value) {
        assert_eq!(to_tree(&bytes).unwrap(), Value::serialized(&value).unwrap());
    }
    let tree = |value: Option<Option<u8>>| to_tree(&encode(&value).unwrap()).unwrap();
    assert_ne!(tree(Some(None)), tree(None));
}

#[test]
fn a_schema_refuses_to_encode_what_it_could_not_read() {
    types! {
        #[derive(Default)]
        struct Wide { number: u128 }
        #[derive(Default)]
        struct Flat { #[serde(flatten)] wide: Wide }
    }
    let mut buffer = vec![9];
    let error = Schema::new().encode_into(&Flat::default(), &mut buffer).unwrap_err();
    assert_eq!((error.kind(), &buffer[..]), (ErrorKind::OverLimit, &[9][..]));
    Schema::new().encode_into(&Wide::default(), &mut buffer).unwrap();
    assert_eq!(buffer[1..], encode(&Wide::default()).unwrap());
}

/// Nests a type of `levels` levels as deep as it may, and once more.
fn check_depth<T: Serialize + DeserializeOwned + Default + 'static>(levels: usize, wrap: fn(T) -> T) {
    let test = move || {
        let mut value = T::default();
        for _ in 0..MAX_DEPTH / levels - 1 {
            value = wrap(value);
        }
        let bytes = encode(&value).unwrap();
        let read = Schema::<T>::new().decode(&bytes, Encoding::Native, 1).unwrap();
        assert_eq!(encode(&read).unwrap(), bytes);
        to_tree(&bytes).unwrap();
        let mut buffer = vec![9];
        assert_eq!(encode_into(&wrap(wrap(value)), &mut buffer).unwrap_err().kind(), ErrorKind::OverLimit);
        assert_eq!(buffer, [9]);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn the_deepest_value_that_encodes_reads_back_on_a_small_stack() {
    types! {
        #[derive(Default)]
        struct List { name: String, at: f32, next: Option<Box<List>> }
        #[derive(Default)]
        struct Nest(Vec<Nest>);
        #[derive(Default)]
        enum Tree { #[default] Leaf, Branch { weight: u32, children: Vec<Tree> } }
        #[derive(Default)]
        enum Chain { #[default] End, Next(Box<Chain>) }
        #[derive(Default)]
        struct Folder(BTreeMap<String, Folder>);
        #[derive(Default)]
        #[serde(tag = "kind")]
        enum Tagged { #[default] End, Next { next: Vec<Tagged> } }
    }
    check_depth(2, |next| List { next: Some(Box::new(next)), ..Default::default() });
    check_depth(1, |inner| Nest(vec![inner]));
    check_depth(3, |child| Tree::Branch { weight: 1, children: vec![child] });
    check_depth(1, |next| Chain::Next(Box::new(next)));
    check_depth(1, |inner| Folder([(String::new(), inner)].into()));
    check_depth(2, |next| Tagged::Next { next: vec![next] });
}

fn save<T: Serialize + DeserializeOwned + Default + 'static>(value: &T) -> Result<(), String> {
    let mut buffer = vec![9];
    let saved = Schema::new().encode_into(value, &mut buffer);
    assert_eq!(buffer[1..], if saved.is_ok() { encode(value).unwrap() } else { vec![] });
    saved.map_err(|error| error.to_string())
}

#[test]
fn a_value_that_would_load_as_another_is_refused_by_its_field() {
    fn three() -> Option<u8> {
        Some(3)
    }
    types! {
        #[serde(untagged)]
        enum Mark { Point { x: u8 }, Circle { x: u8, radius: u8 }, Wide(f64), Narrow(f32) }
        #[derive(Default)]
        struct Chart {
            pixels: Vec<u8>,
            marks: Vec<Mark>,
            #[serde(default = "three", skip_serializing_if = "Option::is_none")]
            zoom: Option<u8>,
        }
    }
    let chart = |mark, zoom| Chart { pixels: vec![1; 500], marks: vec![mark], zoom };
    save(&chart(Mark::Point { x: 1 }, Some(1))).unwrap();
    for (chart, path) in [
        (chart(Mark::Circle { x: 1, radius: 2 }, Some(1)), "marks[].radius"),
        (chart(Mark::Narrow(0.5), Some(1)), "marks[]"),
        (chart(Mark::Wide(0.5), None), "zoom"),
    ] {
        let error = save(&chart).unwrap_err();
        assert!(error.contains(&format!("at `{path}`, it would load as another value")), "{error}");
    }
}

#[test]
fn hash_order_and_nan_are_not_differences() {
    let lists: HashSet<Vec<u16>> = (0..40).map(|length| vec![7; length]).collect();
    let sets: HashMap<u16, Option<HashSet<u8>>> = (0..40).map(|key| (key, Some((0..200).collect()))).collect();
    save(&(lists.clone(), sets.clone(), f32::NAN)).unwrap();
    save(&(lists, sets, f64::NAN, everything())).unwrap();
}

#[test]
fn a_long_byte_list_is_read_back_whole_only_if_its_type_needs_that() {
    types! {
        #[derive(Default)]
        struct Picture { #[serde(deserialize_with = "sampled")] pixels: Vec<u8> }
        #[derive(Default)]
        struct Block { #[serde(deserialize_with = "whole")] pixels: Vec<u8> }
    }
    fn sampled<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let pixels: Vec<u8> = serde::Deserialize::deserialize(from)?;
        assert!(pixels.len() <= 64);
        Ok(pixels)
    }
    fn whole<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let pixels: Vec<u8> = serde::Deserialize::deserialize(from)?;
        if pixels.len() == 1000 { Ok(pixels) } else { Err(serde::de::Error::custom("it is not a block")) }
    }
    save(&Picture { pixels: vec![5; 1000] }).unwrap();
    save(&Block { pixels: vec![5; 1000] }).unwrap();
    assert!(save(&Block { pixels: vec![5; 999] }).unwrap_err().contains("at `pixels`, it is not a block"));
}
