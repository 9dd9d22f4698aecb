//! Random types, with random values of them.

use std::fmt;

use fastrand::Rng;
use ridge_value::{Encoding, Schema, decode, encode, to_tree};
use serde::de::{self, DeserializeSeed, EnumAccess, IgnoredAny, MapAccess, SeqAccess, VariantAccess, Visitor};
use serde::ser::{SerializeStruct, SerializeStructVariant, SerializeTuple, SerializeTupleVariant};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// A value of serde's data model. It is also the type by which it is read: a `Model` asks for exactly what it wrote.
#[derive(Clone, Debug, Default, PartialEq)]
enum Model {
    #[default]
    Unit,
    UnitStruct,
    Bool(bool),
    U8(u8),
    I32(i32),
    U64(u64),
    I64(i64),
    U128(u128),
    I128(i128),
    F32(u32),
    F64(u64),
    Char(char),
    Text(String),
    ByteList(Vec<u8>),
    Option(Option<Box<Model>>),
    Newtype(Box<Model>),
    Seq(Vec<Model>),
    Tuple(Vec<Model>),
    Map(Vec<(Model, Model)>),
    Struct(Vec<Model>),
    /// Its data is a `Unit`, `Newtype`, `Tuple` or `Struct`.
    Variant(usize, Box<Model>),
}

fn generate(rng: &mut Rng, depth: usize) -> Model {
    let one = |rng: &mut Rng| Box::new(generate(rng, depth - 1));
    let many = |rng: &mut Rng| (0..rng.usize(..=4)).map(|_| *one(rng)).collect();
    let bits = rng.u128(..) >> rng.u32(..128);
    let signed = if rng.bool() { bits as i128 } else { !bits as i128 };
    match rng.u8(..if depth == 0 { 15 } else { 30 }) {
        0 => Model::Unit,
        1 => Model::UnitStruct,
        2 => Model::Bool(rng.bool()),
        3 => Model::U8(bits as u8),
        4 => Model::I32(signed as i32),
        5 => Model::U64(bits as u64),
        6 => Model::I64(signed as i64),
        7 => Model::U128(bits),
        8 => Model::I128(signed),
        9 => Model::F32(rng.u32(..) | if rng.bool() { 0x7f80_0000 } else { 0 }),
        10 => Model::F64(rng.u64(..) | if rng.bool() { 0x7ff << 52 } else { 0 }),
        11 => Model::Char(rng.char(..)),
        12 => Model::Text((0..rng.usize(..12)).map(|_| rng.char(..)).collect()),
        13 => Model::ByteList((0..rng.usize(..300)).map(|_| rng.u8(..)).collect()),
        14 => Model::Option(None),
        15..19 => Model::Option(Some(one(rng))),
        19 => Model::Newtype(one(rng)),
        20 => Model::Seq(many(rng)),
        21 => Model::Tuple(many(rng)),
        22 | 23 => Model::Map((0..rng.usize(..4)).map(|_| (*one(rng), *one(rng))).collect()),
        24 | 25 => Model::Struct(many(rng)),
        26 => Model::Variant(rng.usize(..4), Box::new(Model::Unit)),
        27 => Model::Variant(rng.usize(..4), Box::new(Model::Newtype(one(rng)))),
        28 => Model::Variant(rng.usize(..4), Box::new(Model::Tuple(many(rng)))),
        _ => Model::Variant(rng.usize(..4), Box::new(Model::Struct(many(rng)))),
    }
}

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Unit => to.serialize_unit(),
            Self::UnitStruct => to.serialize_unit_struct("U"),
            Self::Bool(value) => value.serialize(to),
            Self::U8(value) => value.serialize(to),
            Self::I32(value) => value.serialize(to),
            Self::U64(value) => value.serialize(to),
            Self::I64(value) => value.serialize(to),
            Self::U128(value) => value.serialize(to),
            Self::I128(value) => value.serialize(to),
            Self::F32(bits) => to.serialize_f32(f32::from_bits(*bits)),
            Self::F64(bits) => to.serialize_f64(f64::from_bits(*bits)),
            Self::Char(value) => value.serialize(to),
            Self::Text(value) => value.serialize(to),
            Self::ByteList(value) => value.serialize(to),
            Self::Option(value) => value.serialize(to),
            Self::Newtype(value) => to.serialize_newtype_struct("N", value),
            Self::Seq(items) => items.serialize(to),
            Self::Map(entries) => to.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Self::Tuple(items) => {
                let mut tuple = to.serialize_tuple(items.len())?;
                for item in items {
                    tuple.serialize_element(item)?;
                }
                tuple.end()
            }
            Self::Struct(items) => {
                let mut fields = to.serialize_struct("S", items.len())?;
                for (name, item) in NAMES.iter().zip(items) {
                    fields.serialize_field(name, item)?;
                }
                fields.end()
            }
            Self::Variant(index, data) => match &**data {
                Self::Newtype(value) => to.serialize_newtype_variant("E", 0, NAMES[*index], value),
                Self::Tuple(items) => {
                    let mut tuple = to.serialize_tuple_variant("E", 0, NAMES[*index], items.len())?;
                    for item in items {
                        tuple.serialize_field(item)?;
                    }
                    tuple.end()
                }
                Self::Struct(items) => {
                    let mut fields = to.serialize_struct_variant("E", 0, NAMES[*index], items.len())?;
                    for (name, item) in NAMES.iter().zip(items) {
                        fields.serialize_field(name, item)?;
                    }
                    fields.end()
                }
                _ => to.serialize_unit_variant("E", 0, NAMES[*index]),
            },
        }
    }
}

impl<'de> DeserializeSeed<'de> for &Model {
    type Value = Model;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Model, D::Error> {
        match self {
            Model::Unit => from.deserialize_unit(self),
            Model::UnitStruct => from.deserialize_unit_struct("U", self),
            Model::Bool(_) => bool::deserialize(from).map(Model::Bool),
            Model::U8(_) => u8::deserialize(from).map(Model::U8),
            Model::I32(_) => i32::deserialize(from).map(Model::I32),
            Model::U64(_) => u64::deserialize(from).map(Model::U64),
            Model::I64(_) => i64::deserialize(from).map(Model::I64),
            Model::U128(_) => u128::deserialize(from).map(Model::U128),
            Model::I128(_) => i128::deserialize(from).map(Model::I128),
            Model::F32(_) => Ok(Model::F32(f32::deserialize(from)?.to_bits())),
            Model::F64(_) => Ok(Model::F64(f64::deserialize(from)?.to_bits())),
            Model::Char(_) => char::deserialize(from).map(Model::Char),
            Model::Text(_) => String::deserialize(from).map(Model::Text),
            Model::ByteList(_) => Vec::deserialize(from).map(Model::ByteList),
            Model::Option(_) => from.deserialize_option(self),
            Model::Newtype(_) => from.deserialize_newtype_struct("N", self),
            Model::Seq(_) => from.deserialize_seq(self),
            Model::Tuple(items) => from.deserialize_tuple(items.len(), self),
            Model::Map(_) => from.deserialize_map(self),
            Model::Struct(items) => from.deserialize_struct("S", &NAMES[..items.len()], self),
            Model::Variant(..) => from.deserialize_enum("E", &NAMES, self),
        }
    }
}

fn unexpected<E: de::Error>() -> E {
    E::custom("the model has something else here")
}

impl<'de> Visitor<'de> for &Model {
    type Value = Model;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Model, E> {
        if matches!(self, Model::Unit | Model::UnitStruct) { Ok(self.clone()) } else { Err(unexpected()) }
    }

    fn visit_none<E>(self) -> Result<Model, E> {
        Ok(Model::Option(None))
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Model, D::Error> {
        let Model::Option(Some(inner)) = self else { return Err(unexpected()) };
        Ok(Model::Option(Some(Box::new(inner.deserialize(from)?))))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Model, D::Error> {
        let Model::Newtype(inner) = self else { return Err(unexpected()) };
        Ok(Model::Newtype(Box::new(inner.deserialize(from)?)))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Model, A::Error> {
        let (Model::Seq(items) | Model::Tuple(items)) = self else { return Err(unexpected()) };
        let mut read = Vec::new();
        for item in items {
            read.push(access.next_element_seed(item)?.ok_or_else(unexpected)?);
        }
        Ok(if matches!(self, Model::Seq(_)) { Model::Seq(read) } else { Model::Tuple(read) })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Model, A::Error> {
        match self {
            Model::Map(entries) => {
                let mut read = Vec::new();
                for (key, value) in entries {
                    read.push(access.next_entry_seed(key, value)?.ok_or_else(unexpected)?);
                }
                Ok(Model::Map(read))
            }
            Model::Struct(items) => {
                let mut read = Vec::new();
                while let Some(key) = access.next_key::<&str>()? {
                    match NAMES.iter().zip(items).find(|(name, _)| **name == key) {
                        Some((_, item)) => read.push(access.next_value_seed(item)?),
                        None => drop(access.next_value::<IgnoredAny>()?),
                    }
                }
                Ok(Model::Struct(read))
            }
            _ => Err(unexpected()),
        }
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<Model, A::Error> {
        let Model::Variant(_, data) = self else { return Err(unexpected()) };
        let (name, variant) = access.variant::<&str>()?;
        let data = match &**data {
            Model::Newtype(inner) => Model::Newtype(Box::new(variant.newtype_variant_seed(&**inner)?)),
            Model::Tuple(items) => variant.tuple_variant(items.len(), &**data)?,
            Model::Struct(items) => variant.struct_variant(&NAMES[..items.len()], &**data)?,
            _ => variant.unit_variant().map(|()| Model::Unit)?,
        };
        Ok(Model::Variant(NAMES.iter().position(|known| *known == name).ok_or_else(unexpected)?, Box::new(data)))
    }
}

thread_local! {
    /// The type that a `Typed` is read as. `Deserialize` has no other way to be told.
    static CURRENT: std::cell::RefCell<Model> = const { std::cell::RefCell::new(Model::Unit) };
}

#[derive(Serialize, Debug, Default)]
struct Typed(Model);

impl<'de> Deserialize<'de> for Typed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        CURRENT.with_borrow(|model| model.deserialize(from)).map(Self)
    }
}

#[test]
fn generated_values_read_back() {
    for seed in 0..5000 {
        let model = generate(&mut Rng::with_seed(seed), 5);
        CURRENT.set(model.clone());
        let bytes = encode(&model).unwrap();
        assert_eq!(decode::<Typed>(&bytes).unwrap().0, model, "seed {seed}");
        to_tree(&bytes).unwrap();
    }
}

/// Removes the last field of one struct that is reached with no sequence or map on the way, and returns its path.
fn remove_field(model: &mut Model, rng: &mut Rng) -> Option<Vec<String>> {
    let (step, child) = match model {
        Model::Struct(items) if !items.is_empty() => {
            if rng.bool() {
                items.pop();
                return Some(vec![NAMES[items.len()].into()]);
            }
            let index = rng.usize(..items.len());
            (NAMES[index].into(), &mut items[index])
        }
        Model::Tuple(items) if !items.is_empty() => {
            let index = rng.usize(..items.len());
            (index.to_string(), &mut items[index])
        }
        Model::Variant(index, data) => (NAMES[*index].into(), &mut **data),
        Model::Option(Some(inner)) | Model::Newtype(inner) => return remove_field(inner, rng),
        _ => return None,
    };
    Some([vec![step], remove_field(child, rng)?].concat())
}

#[test]
fn a_field_removed_from_a_generated_type_is_named_and_can_be_dropped() {
    let mut checked = 0;
    for seed in 0..10_000 {
        let mut rng = Rng::with_seed(seed);
        let mut model = generate(&mut rng, 5);
        let bytes = encode(&model).unwrap();
        let Some(path) = remove_field(&mut model, &mut rng) else { continue };
        let path = path.join(".");
        CURRENT.set(model.clone());
        let error = decode::<Typed>(&bytes).unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{path}` is stored")), "seed {seed}: {error}");
        let read = Schema::<Typed>::new().dropped(&path).decode(&bytes, Encoding::Native, 1);
        assert_eq!(read.unwrap().0, model, "seed {seed}");
        checked += 1;
    }
    assert!(checked > 300, "only {checked} types had a field");
}
