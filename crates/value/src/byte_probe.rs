//! Gets a `u8` back out of a generic `Serialize`, so that a collection of them is copied in one pass.

use std::fmt::Error;

use serde::ser::{Impossible, Serialize, Serializer};

/// Whether `T` is what a collection of bytes yields. The answer is a constant, so the branch on it compiles away.
#[inline]
pub(crate) fn is_byte<T>() -> bool {
    std::any::type_name::<T>() == std::any::type_name::<&u8>()
}

/// A serializer that takes a `u8` and nothing else.
pub(crate) struct ByteProbe;

type Refused = Impossible<u8, Error>;
type StaticName = &'static str;

macro_rules! refuse {
    ($($method:ident $(<$value:ident>)? ($($argument:ty),*) -> $output:ty;)*) => {$(
        fn $method $(<$value: Serialize + ?Sized>)? (self, $(_: $argument),*) -> Result<$output, Error> {
            Err(Error)
        }
    )*};
}

impl Serializer for ByteProbe {
    type Ok = u8;
    type Error = Error;
    type SerializeSeq = Refused;
    type SerializeTuple = Refused;
    type SerializeTupleStruct = Refused;
    type SerializeTupleVariant = Refused;
    type SerializeMap = Refused;
    type SerializeStruct = Refused;
    type SerializeStructVariant = Refused;

    #[inline]
    fn serialize_u8(self, byte: u8) -> Result<u8, Error> {
        Ok(byte)
    }

    refuse! {
        serialize_bool(bool) -> u8;
        serialize_i8(i8) -> u8;
        serialize_i16(i16) -> u8;
        serialize_i32(i32) -> u8;
        serialize_i64(i64) -> u8;
        serialize_u16(u16) -> u8;
        serialize_u32(u32) -> u8;
        serialize_u64(u64) -> u8;
        serialize_f32(f32) -> u8;
        serialize_f64(f64) -> u8;
        serialize_char(char) -> u8;
        serialize_str(&str) -> u8;
        serialize_bytes(&[u8]) -> u8;
        serialize_none() -> u8;
        serialize_some<T>(&T) -> u8;
        serialize_unit() -> u8;
        serialize_unit_struct(StaticName) -> u8;
        serialize_unit_variant(StaticName, u32, StaticName) -> u8;
        serialize_newtype_struct<T>(StaticName, &T) -> u8;
        serialize_newtype_variant<T>(StaticName, u32, StaticName, &T) -> u8;
        serialize_seq(Option<usize>) -> Refused;
        serialize_tuple(usize) -> Refused;
        serialize_tuple_struct(StaticName, usize) -> Refused;
        serialize_tuple_variant(StaticName, u32, StaticName, usize) -> Refused;
        serialize_map(Option<usize>) -> Refused;
        serialize_struct(StaticName, usize) -> Refused;
        serialize_struct_variant(StaticName, u32, StaticName, usize) -> Refused;
    }
}
