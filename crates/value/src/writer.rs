//! Writes serde values.

use std::ops::Range;

use ridge_data::{ErrorKind, Invalid};
use serde::ser::{self, Error, Serialize, Serializer};

use crate::byte_probe::{ByteProbe, is_byte};
use crate::error::ValueError;
use crate::format::{self, deeper, write_head, write_string};

/// Encodes a value. One that nests deeper than [`MAX_DEPTH`](crate::MAX_DEPTH) is refused.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, Invalid> {
    let mut buffer = Vec::with_capacity(64);
    encode_into(value, &mut buffer)?;
    Ok(buffer)
}

/// Appends a value to `buffer`, which is left as it was if there is an error.
pub fn encode_into<T: Serialize + ?Sized>(value: &T, buffer: &mut Vec<u8>) -> Result<(), Invalid> {
    append(value, buffer, None)
}

/// How much of a long byte string a sample keeps. No array or tuple that serde reads is this long.
const SAMPLED_BYTES: usize = 64;

/// The room that is reserved beyond the end of a long byte string.
const SPARE_BYTES: usize = 64;

/// [`encode_into`] that also returns a sample if the value has long byte strings: its encoding with those cut short.
pub(crate) fn encode_with_sample<T: Serialize>(value: &T, buffer: &mut Vec<u8>) -> Result<Option<Vec<u8>>, Invalid> {
    let mut offset = buffer.len();
    let mut long_strings = Vec::new();
    append(value, buffer, Some(&mut long_strings))?;
    if long_strings.is_empty() {
        return Ok(None);
    }
    let mut sample = Vec::with_capacity(4 * SAMPLED_BYTES);
    for LongByteString { head, contents } in long_strings {
        sample.extend_from_slice(&buffer[offset..head]);
        write_string(&mut sample, format::BYTES, &buffer[contents.start..][..SAMPLED_BYTES]);
        offset = contents.end;
    }
    sample.extend_from_slice(&buffer[offset..]);
    Ok(Some(sample))
}

/// Where a byte string of more than [`SAMPLED_BYTES`] was written.
struct LongByteString {
    head: usize,
    contents: Range<usize>,
}

fn append<T: Serialize + ?Sized>(
    value: &T,
    buffer: &mut Vec<u8>,
    long_strings: Option<&mut Vec<LongByteString>>,
) -> Result<(), Invalid> {
    let start = buffer.len();
    value.serialize(&mut ValueWriter { out: buffer, depth: 0, skipped: None, long_strings }).map_err(|error| {
        buffer.truncate(start);
        error.into_invalid(ErrorKind::BadArgument)
    })
}

/// An encoded value, with the fields that `skip_serializing_if` left out of it.
pub(crate) struct Written {
    pub bytes: Vec<u8>,
    pub skipped: Vec<SkippedField>,
}

pub(crate) struct SkippedField {
    pub name: StaticName,
    /// Where its key would have been.
    pub offset: usize,
}

pub(crate) fn write_noting_skips<T: Serialize>(value: &T) -> Result<Written, ValueError> {
    let mut bytes = Vec::new();
    let mut skipped = Vec::new();
    value.serialize(&mut ValueWriter { out: &mut bytes, depth: 0, skipped: Some(&mut skipped), long_strings: None })?;
    Ok(Written { bytes, skipped })
}

type StaticName = &'static str;
type Done = Result<(), ValueError>;

struct ValueWriter<'a> {
    out: &'a mut Vec<u8>,
    depth: usize,
    skipped: Option<&'a mut Vec<SkippedField>>,
    long_strings: Option<&'a mut Vec<LongByteString>>,
}

impl<'a> ValueWriter<'a> {
    #[inline]
    fn byte(&mut self, byte: u8) -> Done {
        self.out.push(byte);
        Ok(())
    }

    fn big_integer(&mut self, tag: u64, magnitude: u128) -> Done {
        write_head(self.out, format::TAG, tag);
        write_string(self.out, format::BYTES, &magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..]);
        Ok(())
    }

    /// Starts an array or a map.
    #[inline]
    fn open(&mut self, major: u8, length: Option<usize>) -> Result<Container<'_, 'a>, ValueError> {
        self.depth = deeper(self.depth)?;
        match length {
            Some(length) => write_head(self.out, major, length as u64),
            None => self.out.push(if major == format::MAP { format::OPEN_MAP } else { format::OPEN_ARRAY }),
        }
        Ok(Container { writer: self, promised: length, count: 0, in_variant: false })
    }

    #[inline]
    fn open_variant(&mut self, variant: StaticName) -> Done {
        self.open(format::MAP, None)?;
        self.serialize_str(variant)
    }

    #[inline]
    fn open_in_variant(&mut self, variant: StaticName, major: u8) -> Result<Container<'_, 'a>, ValueError> {
        self.open_variant(variant)?;
        Ok(Container { in_variant: true, ..self.open(major, None)? })
    }

    /// Ends a container of indefinite length.
    #[inline]
    fn close(&mut self) {
        self.depth -= 1;
        self.out.push(format::END);
    }

    /// Writes the head of a byte string.
    #[inline]
    fn open_bytes(&mut self, length: usize) {
        let head = self.out.len();
        write_head(self.out, format::BYTES, length as u64);
        if length > SAMPLED_BYTES {
            // The spare room keeps the fields that follow from moving a long string to a larger buffer.
            self.out.reserve(length + SPARE_BYTES);
            if let Some(long_strings) = &mut self.long_strings {
                long_strings.push(LongByteString { head, contents: self.out.len()..self.out.len() + length });
            }
        }
    }

    #[inline]
    fn byte_list(&mut self, bytes: impl Iterator<Item: Serialize>, length: usize) -> Done {
        write_head(self.out, format::TAG, format::TAG_BYTE_LIST);
        self.open_bytes(length);
        let start = self.out.len();
        self.out.extend(bytes.map(|byte| byte.serialize(ByteProbe).expect("the items are bytes")));
        check_length(length, self.out.len() - start)
    }
}

#[inline]
fn check_length(promised: usize, count: usize) -> Done {
    if promised == count {
        return Ok(());
    }
    Err(ValueError::custom(format_args!("a collection gave {count} elements after it promised {promised}")))
}

macro_rules! widen {
    ($wide:ident: $($method:ident($type:ty)),*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Done {
            self.$wide(number.into())
        }
    )*};
}

impl<'w, 'a> Serializer for &'w mut ValueWriter<'a> {
    type Ok = ();
    type Error = ValueError;
    type SerializeSeq = Container<'w, 'a>;
    type SerializeTuple = Container<'w, 'a>;
    type SerializeTupleStruct = Container<'w, 'a>;
    type SerializeTupleVariant = Container<'w, 'a>;
    type SerializeMap = Container<'w, 'a>;
    type SerializeStruct = Container<'w, 'a>;
    type SerializeStructVariant = Container<'w, 'a>;

    widen!(serialize_u64: serialize_u8(u8), serialize_u16(u16), serialize_u32(u32));
    widen!(serialize_i64: serialize_i8(i8), serialize_i16(i16), serialize_i32(i32));

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    #[inline]
    fn serialize_bool(self, flag: bool) -> Done {
        self.byte(if flag { format::TRUE } else { format::FALSE })
    }

    #[inline]
    fn serialize_u64(self, number: u64) -> Done {
        write_head(self.out, format::UNSIGNED, number);
        Ok(())
    }

    #[inline]
    fn serialize_i64(self, number: i64) -> Done {
        if number >= 0 {
            return self.serialize_u64(number as u64);
        }
        write_head(self.out, format::NEGATIVE, !number as u64);
        Ok(())
    }

    fn serialize_u128(self, number: u128) -> Done {
        match u64::try_from(number) {
            Ok(number) => self.serialize_u64(number),
            Err(_) => self.big_integer(format::TAG_BIG_UNSIGNED, number),
        }
    }

    fn serialize_i128(self, number: i128) -> Done {
        match i64::try_from(number) {
            Ok(number) => self.serialize_i64(number),
            Err(_) if number >= 0 => self.serialize_u128(number as u128),
            Err(_) => self.big_integer(format::TAG_BIG_NEGATIVE, !number as u128),
        }
    }

    #[inline]
    fn serialize_f32(self, number: f32) -> Done {
        let [b0, b1, b2, b3] = number.to_be_bytes();
        self.out.extend_from_slice(&[format::F32, b0, b1, b2, b3]);
        Ok(())
    }

    #[inline]
    fn serialize_f64(self, number: f64) -> Done {
        self.out.push(format::F64);
        self.out.extend_from_slice(&number.to_be_bytes());
        Ok(())
    }

    fn serialize_char(self, character: char) -> Done {
        write_head(self.out, format::TAG, format::TAG_CHAR);
        self.serialize_u64(character.into())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Done {
        write_string(self.out, format::TEXT, text.as_bytes());
        Ok(())
    }

    #[inline]
    fn serialize_bytes(self, bytes: &[u8]) -> Done {
        self.open_bytes(bytes.len());
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Done {
        self.byte(format::NONE)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Done {
        self.depth = deeper(self.depth)?;
        write_head(self.out, format::TAG, format::TAG_SOME);
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Done {
        self.byte(format::UNIT)
    }

    #[inline]
    fn serialize_unit_struct(self, _: StaticName) -> Done {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: StaticName, _: u32, variant: StaticName) -> Done {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: StaticName, value: &T) -> Done {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: StaticName,
        _: u32,
        variant: StaticName,
        value: &T,
    ) -> Done {
        self.open_variant(variant)?;
        value.serialize(&mut *self)?;
        self.close();
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Result<Container<'w, 'a>, ValueError> {
        self.open(format::ARRAY, length)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Done {
        let items = items.into_iter();
        let (least, most) = items.size_hint();
        let length = most.filter(|&most| most == least);
        if is_byte::<I::Item>() && length.is_some() {
            return self.byte_list(items, least);
        }
        let mut array = self.open(format::ARRAY, length)?;
        for item in items {
            array.element(&item)?;
        }
        array.finish()
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Container<'w, 'a>, ValueError> {
        self.open(format::ARRAY, None)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: StaticName, length: usize) -> Result<Container<'w, 'a>, ValueError> {
        self.serialize_tuple(length)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: StaticName,
        _: u32,
        variant: StaticName,
        _: usize,
    ) -> Result<Container<'w, 'a>, ValueError> {
        self.open_in_variant(variant, format::ARRAY)
    }

    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Container<'w, 'a>, ValueError> {
        self.open(format::MAP, length)
    }

    #[inline]
    fn serialize_struct(self, _: StaticName, _: usize) -> Result<Container<'w, 'a>, ValueError> {
        self.open(format::MAP, None)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: StaticName,
        _: u32,
        variant: StaticName,
        _: usize,
    ) -> Result<Container<'w, 'a>, ValueError> {
        self.open_in_variant(variant, format::MAP)
    }
}

/// An array or a map that is being written.
struct Container<'w, 'a> {
    writer: &'w mut ValueWriter<'a>,
    /// The length in its head, if that has one.
    promised: Option<usize>,
    count: usize,
    in_variant: bool,
}

impl Container<'_, '_> {
    #[inline]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.count += 1;
        value.serialize(&mut *self.writer)
    }

    #[inline]
    fn finish(self) -> Done {
        if let Some(promised) = self.promised {
            self.writer.depth -= 1;
            return check_length(promised, self.count);
        }
        self.writer.close();
        if self.in_variant {
            self.writer.close();
        }
        Ok(())
    }
}

/// Implements one of serde's seven traits for containers, which differ only in how they take their parts.
macro_rules! container {
    ($($trait:ident),+ => $methods:tt) => {$(
        container!(@one $trait $methods);
    )+};
    (@one $trait:ident { $($methods:tt)* }) => {
        impl ser::$trait for Container<'_, '_> {
            type Ok = ();
            type Error = ValueError;

            $($methods)*

            #[inline]
            fn end(self) -> Done {
                self.finish()
            }
        }
    };
}

container!(SerializeSeq, SerializeTuple => {
    #[inline]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.element(value)
    }
});

container!(SerializeTupleStruct, SerializeTupleVariant => {
    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.element(value)
    }
});

container!(SerializeMap => {
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Done {
        key.serialize(&mut *self.writer)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Done {
        self.element(value)
    }
});

container!(SerializeStruct, SerializeStructVariant => {
    #[inline]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: StaticName, value: &T) -> Done {
        self.writer.serialize_str(name)?;
        value.serialize(&mut *self.writer)
    }

    fn skip_field(&mut self, name: StaticName) -> Done {
        if let Some(skipped) = &mut self.writer.skipped {
            skipped.push(SkippedField { name, offset: self.writer.out.len() });
        }
        Ok(())
    }
});
