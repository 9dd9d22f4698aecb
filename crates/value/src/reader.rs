//! Reads stored bytes as a serde type, and refuses whatever that would lose.

use std::ops::Range;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer, U8Deserializer};
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Unexpected,
    VariantAccess, Visitor,
};
use smallvec::SmallVec;

use crate::collisions::{KeyHashes, KeyWatcher, check_distinct_bytes, is_set};
use crate::error::{Cause, ValueError};
use crate::format::{self, Encoding, Head, Scanner, big_negative, big_unsigned, deeper};
use crate::path::{PathStep, is_dropped, print_path};

/// How many newtypes and implied `Some`s may wrap one stored value. They take no bytes, so a recursive type could
/// otherwise open them for ever.
const MAX_WRAPPERS: usize = 32;

/// The most elements that a collection is told to reserve room for, since a stored length may be false.
const MAX_RESERVED: u64 = 16;

/// The most stack that reading may use. A level of a wide type can take many kilobytes in an unoptimised build, so the
/// limit on depth is not enough. Threads have 2 MB by default, but WebAssembly and the main
/// thread on Windows have 1 MB.
const MAX_STACK_BYTES: usize = if cfg!(any(target_family = "wasm", windows)) { 768 << 10 } else { 1792 << 10 };

/// Down to this depth the stack is not measured, so that a large flat value is never refused.
const UNMEASURED_DEPTH: usize = 32;

type StaticName = &'static str;

#[derive(Clone, Copy)]
pub(crate) struct ReadOptions<'a> {
    pub encoding: Encoding,
    pub dropped: &'a [String],
    /// Whether a struct may be given as an array with holes, which is how its defaults are probed.
    pub probing: bool,
}

impl<'a> ReadOptions<'a> {
    #[inline]
    pub fn new(encoding: Encoding, dropped: &'a [String]) -> Self {
        Self { encoding, dropped, probing: false }
    }
}

pub(crate) struct ReadValue<T> {
    pub value: T,
    /// Whether some part was read with no type, as serde does into its buffer, so that a loss there went unseen.
    pub buffered: bool,
}

pub(crate) fn read<T: DeserializeOwned>(bytes: &[u8], options: ReadOptions) -> Result<ReadValue<T>, ValueError> {
    let mut reader = ValueReader {
        scanner: Scanner::new(bytes),
        options,
        depth: 0,
        stack_start: stack_address(),
        path: SmallVec::new(),
        buffered: false,
        identifier: None,
        wrapped_offset: 0,
        wrappers: 0,
        keys: KeyWatcher::default(),
    };
    let value = T::deserialize(&mut reader).map_err(|error| error.at(print_path(&reader.path)))?;
    reader.scanner.expect_end()?;
    Ok(ReadValue { value, buffered: reader.buffered })
}

#[inline(never)]
fn stack_address() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

struct ValueReader<'de> {
    scanner: Scanner<'de>,
    options: ReadOptions<'de>,
    depth: usize,
    stack_start: usize,
    /// An error leaves its steps here, so the path then leads to the error.
    path: SmallVec<PathStep<'de>, 8>,
    buffered: bool,
    /// The last key that was read as a field's name. This tells a struct with `flatten` from a map.
    identifier: Option<&'de str>,
    /// The offset at which `wrappers` have been opened.
    wrapped_offset: usize,
    wrappers: usize,
    keys: KeyWatcher,
}

impl<'de> ValueReader<'de> {
    fn open_wrapper(&mut self) -> Result<(), ValueError> {
        if self.wrapped_offset != self.scanner.offset {
            self.wrapped_offset = self.scanner.offset;
            self.wrappers = 0;
        }
        self.wrappers += 1;
        if self.wrappers > MAX_WRAPPERS { Err(ValueError::new(Cause::TooDeep { limit: MAX_WRAPPERS })) } else { Ok(()) }
    }

    /// Steps over the value at the current path, which no field takes, if the game has dropped it.
    fn discard(&mut self) -> Result<(), ValueError> {
        if !is_dropped(self.options.dropped, &self.path) {
            return Err(ValueError::new(Cause::Unclaimed));
        }
        self.skip_value()
    }

    fn skip_value(&mut self) -> Result<(), ValueError> {
        let start = self.scanner.offset;
        self.scanner.skip(self.depth)?;
        self.keys.note_dropped(start..self.scanner.offset);
        Ok(())
    }

    /// The bytes that have been read.
    #[inline]
    fn consumed(&self) -> &'de [u8] {
        &self.scanner.bytes[..self.scanner.offset]
    }

    /// Discards what a visitor left of a sequence or a tuple.
    #[cold]
    fn discard_surplus(&mut self, mut index: usize, mut remaining: Option<u64>) -> Result<(), ValueError> {
        loop {
            self.path.push(PathStep::Position(index));
            self.discard()?;
            self.path.pop();
            index += 1;
            if !self.scanner.has_next(&mut remaining) {
                return Ok(());
            }
        }
    }

    #[inline]
    fn enter(&mut self) -> Result<(), ValueError> {
        self.depth = deeper(self.depth)?;
        if self.depth > UNMEASURED_DEPTH && stack_address().abs_diff(self.stack_start) > MAX_STACK_BYTES {
            return Err(ValueError::new(Cause::OutOfStack { limit: MAX_STACK_BYTES }));
        }
        Ok(())
    }

    #[inline]
    fn visit_next<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            Head::Some => self.visit_some(visitor),
            Head::Array(length) => self.visit_array(length, false, visitor),
            Head::Map(length) => self.visit_map(length, None, visitor),
            // An internally tagged enum reads its keys with no type.
            Head::Text(text) => {
                self.identifier = Some(text);
                visitor.visit_borrowed_str(text)
            }
            head => visit_leaf(head, visitor),
        }
    }

    fn visit_some<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value, ValueError> {
        self.enter()?;
        let value = visitor.visit_some(&mut *self);
        self.depth -= 1;
        value
    }

    fn visit_array<V: Visitor<'de>>(
        &mut self,
        remaining: Option<u64>,
        is_tuple: bool,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        self.enter()?;
        let mut elements = Elements { reader: self, remaining, index: 0, is_tuple };
        let value = visitor.visit_seq(&mut elements);
        if value.is_ok() {
            elements.finish()?;
        }
        value
    }

    fn visit_set<V: Visitor<'de>>(&mut self, remaining: Option<u64>, visitor: V) -> Result<V::Value, ValueError> {
        self.enter()?;
        let elements = Elements { reader: self, remaining, index: 0, is_tuple: false };
        let mut set = SetElements { elements, hashes: KeyHashes::default() };
        let value = visitor.visit_seq(&mut set)?;
        set.elements.finish()?;
        set.hashes.check_distinct()?;
        Ok(value)
    }

    fn visit_map<V: Visitor<'de>>(
        &mut self,
        remaining: Option<u64>,
        layout: Option<StructLayout>,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        self.enter()?;
        let mut entries =
            Entries { reader: self, remaining, layout, step: PathStep::Each, hashes: KeyHashes::default() };
        let value = visitor.visit_map(&mut entries);
        if value.is_ok() {
            entries.finish()?;
        }
        value
    }
}

/// Visits a value that has no children.
#[inline]
fn visit_leaf<'de, V: Visitor<'de>>(head: Head<'de>, visitor: V) -> Result<V::Value, ValueError> {
    match head {
        Head::Unit => visitor.visit_unit(),
        Head::None => visitor.visit_none(),
        Head::Bool(flag) => visitor.visit_bool(flag),
        Head::Unsigned(number) => visitor.visit_u64(number),
        Head::Negative(magnitude) => match i64::try_from(magnitude) {
            Ok(magnitude) => visitor.visit_i64(!magnitude),
            Err(_) => visitor.visit_i128(!i128::from(magnitude)),
        },
        Head::BigUnsigned(digits) => visitor.visit_u128(big_unsigned(digits)),
        Head::BigNegative(digits) => visitor.visit_i128(big_negative(digits)?),
        Head::F32(number) => visitor.visit_f32(number),
        Head::F64(number) => visitor.visit_f64(number),
        Head::Char(character) => visitor.visit_char(character),
        Head::Text(text) => visitor.visit_borrowed_str(text),
        Head::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
        Head::ByteList(bytes) => visit_byte_list(bytes, visitor),
        Head::Some | Head::Array(_) | Head::Map(_) => Err(mismatch(head, &visitor)),
    }
}

/// Gives a float to an integer's visitor, which refuses it unless it is a whole number in the integer's range.
#[cold]
fn visit_float_as_integer<'de, V: Visitor<'de>>(number: f64, visitor: V) -> Result<V::Value, ValueError> {
    // The largest integers round up to a power of two, which the ranges leave out.
    if number.fract() != 0.0 || !(i128::MIN as f64..u128::MAX as f64).contains(&number) {
        visitor.visit_f64(number)
    } else if (0.0..u64::MAX as f64).contains(&number) {
        visitor.visit_u64(number as u64)
    } else if number > 0.0 {
        visitor.visit_u128(number as u128)
    } else if number >= i64::MIN as f64 {
        visitor.visit_i64(number as i64)
    } else {
        visitor.visit_i128(number as i128)
    }
}

#[cold]
fn mismatch(head: Head, expected: &dyn serde::de::Expected) -> ValueError {
    let stored = match head {
        Head::Unit => "a unit",
        Head::None | Head::Some => "an `Option`",
        Head::Bool(_) => "a `bool`",
        Head::Unsigned(_) | Head::Negative(_) | Head::BigUnsigned(_) | Head::BigNegative(_) => "an integer",
        Head::F32(_) | Head::F64(_) => "a float",
        Head::Char(_) | Head::Text(_) => "text",
        Head::Bytes(_) | Head::ByteList(_) | Head::Array(_) => "a sequence",
        Head::Map(_) => "a struct or a map",
    };
    ValueError::invalid_type(Unexpected::Other(stored), expected)
}

/// Refuses a number that a float with `digits` bits of mantissa would round.
#[inline]
pub(crate) fn check_exact(head: Head, digits: u32) -> Result<(), ValueError> {
    let target = if digits == f32::MANTISSA_DIGITS { "f32" } else { "f64" };
    let number = match head {
        Head::F64(number) if digits == f32::MANTISSA_DIGITS => {
            let is_exact = f64::from(number as f32) == number || number.is_nan();
            return if is_exact { Ok(()) } else { Err(ValueError::rounded(number, target)) };
        }
        Head::Unsigned(number) => i128::from(number),
        Head::Negative(magnitude) => !i128::from(magnitude),
        _ => return Ok(()),
    };
    let magnitude = number.unsigned_abs();
    let is_exact = magnitude.leading_zeros() + magnitude.trailing_zeros() + digits >= u128::BITS;
    if is_exact { Ok(()) } else { Err(ValueError::rounded(number, target)) }
}

#[inline]
fn visit_byte_list<'de, V: Visitor<'de>>(bytes: &[u8], visitor: V) -> Result<V::Value, ValueError> {
    let mut elements = ByteElements(bytes.iter());
    let value = visitor.visit_seq(&mut elements)?;
    if elements.0.len() > 0 {
        return Err(ValueError::new(Cause::WrongType(format!("{} bytes are stored, which is too many", bytes.len()))));
    }
    Ok(value)
}

macro_rules! read_leaf {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
            visit_leaf(self.scanner.head()?, visitor)
        }
    )*};
}

macro_rules! read_integer {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
            match self.scanner.head()? {
                Head::F32(number) => visit_float_as_integer(number.into(), visitor),
                Head::F64(number) => visit_float_as_integer(number, visitor),
                head => visit_leaf(head, visitor),
            }
        }
    )*};
}

macro_rules! read_float {
    ($($method:ident: $type:ident),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
            let head = self.scanner.head()?;
            check_exact(head, $type::MANTISSA_DIGITS)?;
            visit_leaf(head, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut ValueReader<'de> {
    type Error = ValueError;

    read_integer!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    read_integer!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    read_leaf!(deserialize_bool deserialize_char deserialize_str deserialize_string deserialize_unit);
    read_float!(deserialize_f32: f32, deserialize_f64: f64);

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        self.buffered = true;
        self.visit_next(visitor)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            Head::ByteList(bytes) => visitor.visit_borrowed_bytes(bytes),
            Head::Array(length) => self.visit_array(length, false, visitor),
            head => visit_leaf(head, visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        // CBOR has one null for both. Otherwise a unit is a value that has since been made optional.
        let is_cbor = self.options.encoding == Encoding::Cbor;
        if self.scanner.eat(format::NONE) || (is_cbor && self.scanner.eat(format::UNIT)) {
            return visitor.visit_none();
        }
        if self.scanner.eat(format::TAG | format::TAG_SOME as u8) {
            return self.visit_some(visitor);
        }
        self.open_wrapper()?;
        visitor.visit_some(self)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: StaticName, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            // A struct that has lost all of its fields.
            Head::Map(remaining) => {
                self.enter()?;
                let layout = Some(StructLayout { name: None, fields: &[] });
                Entries { reader: self, remaining, layout, step: PathStep::Each, hashes: KeyHashes::default() }
                    .finish()?;
                visitor.visit_unit()
            }
            head => visit_leaf(head, visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: StaticName, visitor: V) -> Result<V::Value, ValueError> {
        self.open_wrapper()?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            Head::Array(length) if is_set::<V::Value>() => self.visit_set(length, visitor),
            Head::Array(length) => self.visit_array(length, false, visitor),
            Head::Bytes(bytes) | Head::ByteList(bytes) => {
                if is_set::<V::Value>() {
                    check_distinct_bytes(bytes)?;
                }
                visit_byte_list(bytes, visitor)
            }
            head => Err(mismatch(head, &visitor)),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            Head::Array(length) => self.visit_array(length, true, visitor),
            Head::Bytes(bytes) | Head::ByteList(bytes) => visit_byte_list(bytes, visitor),
            head => Err(mismatch(head, &visitor)),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: StaticName,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.scanner.head()? {
            Head::Map(length) => self.visit_map(length, None, visitor),
            head => Err(mismatch(head, &visitor)),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: StaticName,
        fields: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        let length = match self.scanner.head()? {
            Head::Map(length) => length,
            Head::Unit if is_unit_struct(self.options.encoding, self.depth) => Some(0),
            Head::Array(length) if self.options.probing => return self.visit_array(length, true, visitor),
            head => return Err(mismatch(head, &visitor)),
        };
        self.visit_map(length, Some(StructLayout { name: Some(name).filter(|name| !name.is_empty()), fields }), visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: StaticName,
        _: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        let mut variant = self.open_variant(&visitor)?;
        let value = visitor.visit_enum(&mut variant);
        if value.is_ok() {
            variant.finish()?;
        }
        value
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        let head = self.scanner.head()?;
        if let Head::Text(name) = head {
            self.identifier = Some(name);
        }
        visit_leaf(head, visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        self.discard()?;
        visitor.visit_unit()
    }
}

/// Whether a `null` that is read as a struct was a unit struct, which has gained its first fields. Ciborium also wrote
/// `None` that way, so only a whole value of its making is taken for one.
pub(crate) fn is_unit_struct(encoding: Encoding, depth: usize) -> bool {
    encoding == Encoding::Native || depth == 0
}

struct ByteElements<'a>(std::slice::Iter<'a, u8>);

impl<'de> SeqAccess<'de> for ByteElements<'_> {
    type Error = ValueError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        match self.0.next() {
            Some(&byte) => seed.deserialize(U8Deserializer::new(byte)).map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Elements<'r, 'de> {
    reader: &'r mut ValueReader<'de>,
    remaining: Option<u64>,
    index: usize,
    is_tuple: bool,
}

impl Elements<'_, '_> {
    /// Steps into the next element, if there is one.
    #[inline]
    fn advance(&mut self) -> bool {
        let reader = &mut *self.reader;
        if !reader.scanner.has_next(&mut self.remaining) || reader.options.probing && reader.scanner.eat(format::HOLE) {
            return false;
        }
        reader.path.push(if self.is_tuple { PathStep::Position(self.index) } else { PathStep::Each });
        self.index += 1;
        true
    }

    #[inline]
    fn finish(&mut self) -> Result<(), ValueError> {
        if self.reader.scanner.has_next(&mut self.remaining) {
            self.reader.discard_surplus(self.index, self.remaining)?;
        }
        self.reader.depth -= 1;
        Ok(())
    }
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de> {
    type Error = ValueError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        if !self.advance() {
            return Ok(None);
        }
        let value = seed.deserialize(&mut *self.reader)?;
        self.reader.path.pop();
        Ok(Some(value))
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        self.remaining.filter(|&count| count <= MAX_RESERVED).map(|count| count as usize)
    }
}

/// The elements of a set, which must differ from one another.
struct SetElements<'r, 'de> {
    elements: Elements<'r, 'de>,
    hashes: KeyHashes,
}

impl<'de> SeqAccess<'de> for SetElements<'_, 'de> {
    type Error = ValueError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        if !self.elements.advance() {
            return Ok(None);
        }
        let reader = &mut *self.elements.reader;
        let open_key = reader.keys.open(reader.scanner.offset);
        let value = seed.deserialize(&mut *reader)?;
        let consumed = reader.consumed();
        reader.keys.close(open_key, consumed, &mut self.hashes);
        reader.path.pop();
        Ok(Some(value))
    }

    fn size_hint(&self) -> Option<usize> {
        self.elements.size_hint()
    }
}

/// What a type says of itself when it asks for a struct.
#[derive(Clone, Copy)]
struct StructLayout {
    /// A variant has none.
    name: Option<StaticName>,
    /// The aliases are among them.
    fields: &'static [StaticName],
}

struct Entries<'r, 'de> {
    reader: &'r mut ValueReader<'de>,
    remaining: Option<u64>,
    /// A map has none.
    layout: Option<StructLayout>,
    /// The step to the value of the key that was last read.
    step: PathStep<'de>,
    hashes: KeyHashes,
}

impl<'de> Entries<'_, 'de> {
    /// Reads the name of the next field that the struct should see.
    #[inline]
    fn next_field(&mut self, layout: StructLayout) -> Result<Option<&'de str>, ValueError> {
        while self.reader.scanner.has_next(&mut self.remaining) {
            let name = match self.reader.scanner.head()? {
                Head::Text(name) => name,
                head => return Err(mismatch(head, &"a field's name")),
            };
            let is_first = matches!(self.step, PathStep::Each);
            self.step = PathStep::Field(name);
            if layout.fields.contains(&name) || !self.skip_unknown_field(layout, is_first)? {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Steps over a field that the struct does not list, if nothing is lost by it, and says whether it did.
    #[cold]
    fn skip_unknown_field(&mut self, layout: StructLayout, is_first: bool) -> Result<bool, ValueError> {
        let reader = &mut *self.reader;
        let mut ahead = reader.scanner;
        // A struct with `#[serde(tag = "…")]` starts with its own name, and does not read it. Only an audit can tell
        // that from a removed field which happens to hold the name.
        let is_own_tag = is_first && matches!(ahead.head()?, Head::Text(text) if Some(text) == layout.name);
        reader.buffered |= is_own_tag;
        reader.path.push(self.step);
        let skips = is_own_tag || is_dropped(reader.options.dropped, &reader.path);
        reader.path.pop();
        if skips {
            reader.skip_value()?;
        }
        Ok(skips)
    }

    #[inline]
    fn finish(&mut self) -> Result<(), ValueError> {
        let has_surplus = match self.layout {
            Some(layout) => self.next_field(layout)?.is_some(),
            None => self.reader.scanner.has_next(&mut self.remaining),
        };
        if has_surplus {
            self.reader.path.push(self.step);
            return Err(ValueError::new(Cause::Unclaimed));
        }
        self.reader.depth -= 1;
        self.hashes.check_distinct()
    }
}

impl<'de> MapAccess<'de> for Entries<'_, 'de> {
    type Error = ValueError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, ValueError> {
        if let Some(layout) = self.layout {
            let Some(name) = self.next_field(layout)? else { return Ok(None) };
            return match seed.deserialize(BorrowedStrDeserializer::<ValueError>::new(name)) {
                Ok(key) => Ok(Some(key)),
                // The struct has `deny_unknown_fields`.
                Err(_) => {
                    self.reader.path.push(self.step);
                    Err(ValueError::new(Cause::Unclaimed))
                }
            };
        }
        if !self.reader.scanner.has_next(&mut self.remaining) {
            return Ok(None);
        }
        self.reader.identifier = None;
        let open_key = self.reader.keys.open(self.reader.scanner.offset);
        let key = seed.deserialize(&mut *self.reader)?;
        let consumed = self.reader.consumed();
        self.reader.keys.close_map_key(open_key, consumed, &mut self.hashes);
        self.step = self.reader.identifier.map_or(PathStep::Each, PathStep::Field);
        Ok(Some(key))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, ValueError> {
        self.reader.path.push(self.step);
        let value = seed.deserialize(&mut *self.reader);
        if value.is_ok() {
            self.reader.path.pop();
        }
        value
    }
}

struct StoredVariant<'r, 'de> {
    reader: &'r mut ValueReader<'de>,
    name: &'de str,
    /// Where it is stored, up to the end of its name.
    opening: Range<usize>,
    /// Whether it is a map from the name to some data, rather than the name alone.
    has_data: bool,
    /// What is left of that map.
    remaining: Option<u64>,
}

impl<'de> ValueReader<'de> {
    fn open_variant(&mut self, expected: &dyn serde::de::Expected) -> Result<StoredVariant<'_, 'de>, ValueError> {
        let start = self.scanner.offset;
        let head = self.scanner.head()?;
        if let Head::Text(name) = head {
            let opening = start..self.scanner.offset;
            return Ok(StoredVariant { reader: self, name, opening, has_data: false, remaining: Some(0) });
        }
        if let Head::Map(mut remaining) = head
            && self.scanner.has_next(&mut remaining)
            && let Head::Text(name) = self.scanner.head()?
        {
            self.enter()?;
            let opening = start..self.scanner.offset;
            return Ok(StoredVariant { reader: self, name, opening, has_data: true, remaining });
        }
        Err(mismatch(head, expected))
    }
}

impl StoredVariant<'_, '_> {
    fn finish(&mut self) -> Result<(), ValueError> {
        self.reader.path.pop();
        if self.reader.scanner.has_next(&mut self.remaining) {
            return Err(mismatch(Head::Map(None), &"an enum"));
        }
        self.reader.depth -= usize::from(self.has_data);
        Ok(())
    }
}

impl<'de> EnumAccess<'de> for &mut StoredVariant<'_, 'de> {
    type Error = ValueError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), ValueError> {
        let variant = seed.deserialize(BorrowedStrDeserializer::<ValueError>::new(self.name))?;
        self.reader.keys.note_variant(self.opening.clone(), &variant);
        self.reader.path.push(PathStep::Field(self.name));
        Ok((variant, self))
    }
}

impl<'de> VariantAccess<'de> for &mut StoredVariant<'_, 'de> {
    type Error = ValueError;

    fn unit_variant(self) -> Result<(), ValueError> {
        if self.has_data { self.reader.discard() } else { Ok(()) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, ValueError> {
        if !self.has_data {
            return Err(ValueError::invalid_type(Unexpected::UnitVariant, &"a variant with data"));
        }
        seed.deserialize(&mut *self.reader)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, ValueError> {
        if self.has_data { self.reader.deserialize_tuple(length, visitor) } else { visit_byte_list(&[], visitor) }
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [StaticName],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        if !self.has_data {
            return visitor.visit_map(MapDeserializer::new(std::iter::empty::<((), ())>()));
        }
        self.reader.deserialize_struct("", fields, visitor)
    }
}
