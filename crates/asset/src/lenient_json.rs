//! Reads JSON as Blender writes custom properties: 0 and 1 may be a `bool`, and a whole float may be an integer.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Value};

type Outcome<T> = Result<T, serde_path_to_error::Error<Error>>;
type Names = &'static [&'static str];

/// Each probe reads the whole value again, so their number is bounded.
const MAX_PROBES: usize = 1024;

/// A string that no field is likely to hold.
const DECOY: &str = "ridge: is this a bool?";

/// How serde ends the error of a `bool` that is given something else.
const EXPECTED_BOOL: &str = "expected a boolean";

/// Reads a value as a type. Whatever plain serde accepts is read as it reads it.
pub(crate) fn from_value<T: DeserializeOwned>(mut value: Value) -> Outcome<T> {
    if let Ok(parsed) = read(&value) {
        return Ok(parsed);
    }
    // Under `flatten` and in tagged enums, serde reads from a buffer of its own and does not say which type it wants.
    // So the value itself is changed. Every whole float can become an integer, since a float also takes that.
    let mut flags = Vec::new();
    make_integers(&mut value, "", &mut flags);
    let mut outcome = read(&value);
    // A 0 or a 1 is a `bool` if a string in its place is refused as one. Serde reports only the first fault that it
    // meets, so this can take several rounds.
    for (pointer, flag) in flags.iter().cycle().take(MAX_PROBES) {
        if !outcome.as_ref().is_err_and(|error| error.to_string().ends_with(EXPECTED_BOOL)) {
            break;
        }
        let original = replace(&mut value, pointer, DECOY.into());
        let answer = read::<T>(&value).err().map(|error| error.to_string()).unwrap_or_default();
        if answer.contains(DECOY) && answer.ends_with(EXPECTED_BOOL) {
            replace(&mut value, pointer, Value::Bool(*flag));
            outcome = read(&value);
        } else {
            replace(&mut value, pointer, original);
        }
    }
    outcome
}

fn read<T: DeserializeOwned>(value: &Value) -> Outcome<T> {
    serde_path_to_error::deserialize(LenientJson::Value(value))
}

fn replace(root: &mut Value, pointer: &str, new: Value) -> Value {
    std::mem::replace(root.pointer_mut(pointer).expect("the pointer was taken from this value"), new)
}

/// Turns whole floats into integers, and lists the JSON pointer of each 0 and 1 with the `bool` that it may mean.
fn make_integers(value: &mut Value, pointer: &str, flags: &mut Vec<(String, bool)>) {
    match value {
        Value::Array(elements) => {
            for (index, element) in elements.iter_mut().enumerate() {
                make_integers(element, &format!("{pointer}/{index}"), flags);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                make_integers(field, &format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), flags);
            }
        }
        _ => {
            if let Some(integer) = whole_float(value) {
                *value = integer;
            }
            if let Some(flag) = number_as_bool(value).filter(|_| flags.len() < MAX_PROBES) {
                flags.push((pointer.into(), flag));
            }
        }
    }
}

/// The integer that a float equals. From 2^53 on, parsing may have rounded it.
fn whole_float(value: &Value) -> Option<Value> {
    let number = value.as_f64().filter(|_| value.is_f64())?;
    let is_exact = number.fract() == 0.0 && number.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64;
    is_exact.then(|| Value::from(number as i64))
}

fn number_as_bool(value: &Value) -> Option<bool> {
    value.as_f64().filter(|&number| number == 0.0 || number == 1.0).map(|number| number == 1.0)
}

#[derive(Clone, Copy)]
enum LenientJson<'a> {
    Value(&'a Value),
    /// An object's key, which may spell a number or a `bool`.
    Key(&'a str),
}

impl LenientJson<'_> {
    /// What to give a type that wants a number or a `bool`, if that is not the value as it stands.
    fn converted(self, convert: fn(&Value) -> Option<Value>) -> Option<Value> {
        match self {
            Self::Value(value) => convert(value),
            Self::Key(key) => serde_json::from_str(key).ok(),
        }
    }
}

fn entries(fields: &serde_json::Map<String, Value>) -> impl Iterator<Item = (LenientJson<'_>, LenientJson<'_>)> {
    fields.iter().map(|(key, value)| (LenientJson::Key(key), LenientJson::Value(value)))
}

impl<'de> IntoDeserializer<'de, Error> for LenientJson<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! convert {
    ($convert:expr => $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.converted($convert) {
                Some(value) => value.$method(visitor),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for LenientJson<'de> {
    type Error = Error;

    convert!(|value| number_as_bool(value).map(Value::Bool) => deserialize_bool);
    convert!(whole_float => deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    convert!(whole_float => deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    convert!(|_| None => deserialize_f32 deserialize_f64);

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Key(key) => visitor.visit_borrowed_str(key),
            Self::Value(Value::Array(elements)) => {
                SeqDeserializer::new(elements.iter().map(Self::Value)).deserialize_any(visitor)
            }
            Self::Value(Value::Object(fields)) => MapDeserializer::new(entries(fields)).deserialize_any(visitor),
            Self::Value(value) => value.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self, Self::Value(Value::Null)) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        match self {
            // `RawValue` asks by a private name, which only serde_json can answer.
            Self::Value(value) if name.starts_with("$serde_json") => value.deserialize_newtype_struct(name, visitor),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Self::Key(key) => visitor.visit_enum(key.into_deserializer()),
            Self::Value(Value::Object(fields)) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries(fields))))
            }
            Self::Value(value) => value.deserialize_enum(name, names, visitor),
        }
    }
}
