//! The bytes of the format: how the head of each value is written and read.

use crate::error::{Cause, ValueError};

/// How deep a value may nest. Each struct, tuple, sequence, map, `Some` and variant with data is one level.
pub const MAX_DEPTH: usize = 1024;

/// Which release wrote a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// CBOR as ciborium writes it, which earlier releases stored.
    Cbor,
    /// What [`encode`](crate::encode) writes.
    Native,
}

// CBOR's major types, in the top three bits of a value's first byte.
pub(crate) const UNSIGNED: u8 = 0x00;
pub(crate) const NEGATIVE: u8 = 0x20;
pub(crate) const BYTES: u8 = 0x40;
pub(crate) const TEXT: u8 = 0x60;
pub(crate) const ARRAY: u8 = 0x80;
pub(crate) const MAP: u8 = 0xa0;
pub(crate) const TAG: u8 = 0xc0;

// Whole first bytes.
pub(crate) const OPEN_ARRAY: u8 = 0x9f;
pub(crate) const OPEN_MAP: u8 = 0xbf;
pub(crate) const FALSE: u8 = 0xf4;
pub(crate) const TRUE: u8 = 0xf5;
pub(crate) const UNIT: u8 = 0xf6;
pub(crate) const NONE: u8 = 0xf7;
const F16: u8 = 0xf9;
pub(crate) const F32: u8 = 0xfa;
pub(crate) const F64: u8 = 0xfb;
pub(crate) const END: u8 = 0xff;
/// Stands for a field that is left out of a struct given as an array. Only probes hold it, never stored values.
pub(crate) const HOLE: u8 = 0xf0;

pub(crate) const TAG_BIG_UNSIGNED: u64 = 2;
pub(crate) const TAG_BIG_NEGATIVE: u64 = 3;
pub(crate) const TAG_SOME: u64 = 6;
pub(crate) const TAG_CHAR: u64 = 7;
pub(crate) const TAG_BYTE_LIST: u64 = 64;

/// Appends a major type and its number, in the fewest bytes.
#[inline]
pub(crate) fn write_head(out: &mut Vec<u8>, major: u8, number: u64) {
    let [b0, b1, b2, b3, b4, b5, b6, b7] = number.to_be_bytes();
    match number {
        0..24 => out.push(major | b7),
        24..0x100 => out.extend_from_slice(&[major | 24, b7]),
        0x100..0x1_0000 => out.extend_from_slice(&[major | 25, b6, b7]),
        0x1_0000..0x1_0000_0000 => out.extend_from_slice(&[major | 26, b4, b5, b6, b7]),
        _ => out.extend_from_slice(&[major | 27, b0, b1, b2, b3, b4, b5, b6, b7]),
    }
}

/// Appends a text or byte string.
#[inline]
pub(crate) fn write_string(out: &mut Vec<u8>, major: u8, bytes: &[u8]) {
    write_head(out, major, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Returns the depth of a value's children, or an error if it is past the limit.
#[inline]
pub(crate) fn deeper(depth: usize) -> Result<usize, ValueError> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(ValueError::new(Cause::TooDeep { limit: MAX_DEPTH })) }
}

/// A whole value without children, or the start of one with them.
#[derive(Clone, Copy)]
pub(crate) enum Head<'a> {
    Unit,
    None,
    Bool(bool),
    Unsigned(u64),
    /// The value is -1 minus this number.
    Negative(u64),
    /// At most 16 big-endian bytes.
    BigUnsigned(&'a [u8]),
    BigNegative(&'a [u8]),
    F32(f32),
    F64(f64),
    Char(char),
    Text(&'a str),
    Bytes(&'a [u8]),
    ByteList(&'a [u8]),
    Some,
    /// It has its number of elements, or else ends at [`END`].
    Array(Option<u64>),
    Map(Option<u64>),
}

pub(crate) fn big_unsigned(digits: &[u8]) -> u128 {
    digits.iter().fold(0, |number, &digit| number << 8 | u128::from(digit))
}

pub(crate) fn big_negative(digits: &[u8]) -> Result<i128, ValueError> {
    let magnitude = i128::try_from(big_unsigned(digits)).map_err(|_| ValueError::damaged("an integer is too large"))?;
    Ok(!magnitude)
}

/// A position in stored bytes.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    /// Steps over the next byte if it is `byte`.
    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.bytes.get(self.offset) == Some(&byte);
        self.offset += usize::from(found);
        found
    }

    /// Whether a container has another element or entry, which is then counted off `remaining`.
    #[inline]
    pub fn has_next(&mut self, remaining: &mut Option<u64>) -> bool {
        match remaining {
            Some(0) => false,
            Some(count) => {
                *count -= 1;
                true
            }
            None if self.eat(END) => {
                *remaining = Some(0);
                false
            }
            None => true,
        }
    }

    #[inline]
    pub fn expect_end(&self) -> Result<(), ValueError> {
        if self.offset == self.bytes.len() { Ok(()) } else { Err(ValueError::damaged("bytes follow its end")) }
    }

    #[inline]
    fn take(&mut self, count: u64) -> Result<&'a [u8], ValueError> {
        let taken = usize::try_from(count).ok().and_then(|count| self.bytes[self.offset..].get(..count));
        let taken = taken.ok_or_else(|| ValueError::damaged("it ends too soon"))?;
        self.offset += taken.len();
        Ok(taken)
    }

    #[inline]
    fn take_array<const N: usize>(&mut self) -> Result<[u8; N], ValueError> {
        Ok(self.take(N as u64)?.try_into().expect("N bytes were taken"))
    }

    /// Reads the number that belongs to a first byte.
    #[inline]
    fn number(&mut self, first: u8) -> Result<u64, ValueError> {
        Ok(match first & 0x1f {
            small @ 0..24 => small.into(),
            24 => u8::from_be_bytes(self.take_array()?).into(),
            25 => u16::from_be_bytes(self.take_array()?).into(),
            26 => u32::from_be_bytes(self.take_array()?).into(),
            27 => u64::from_be_bytes(self.take_array()?),
            _ => return Err(ValueError::damaged("a byte starts no value")),
        })
    }

    #[inline]
    pub fn head(&mut self) -> Result<Head<'a>, ValueError> {
        let [first] = self.take_array()?;
        Ok(match first {
            OPEN_ARRAY => Head::Array(None),
            OPEN_MAP => Head::Map(None),
            FALSE => Head::Bool(false),
            TRUE => Head::Bool(true),
            UNIT => Head::Unit,
            NONE => Head::None,
            F16 => Head::F32(half::f16::from_be_bytes(self.take_array()?).to_f32()),
            F32 => Head::F32(f32::from_be_bytes(self.take_array()?)),
            F64 => Head::F64(f64::from_be_bytes(self.take_array()?)),
            _ => {
                let number = self.number(first)?;
                match first & 0xe0 {
                    UNSIGNED => Head::Unsigned(number),
                    NEGATIVE => Head::Negative(number),
                    BYTES => Head::Bytes(self.take(number)?),
                    TEXT => {
                        let text = str::from_utf8(self.take(number)?);
                        Head::Text(text.map_err(|_| ValueError::damaged("a string is not UTF-8"))?)
                    }
                    ARRAY => Head::Array(Some(number)),
                    MAP => Head::Map(Some(number)),
                    TAG => self.tagged(number)?,
                    _ => return Err(ValueError::damaged("a byte starts no value")),
                }
            }
        })
    }

    fn tagged(&mut self, tag: u64) -> Result<Head<'a>, ValueError> {
        if tag == TAG_SOME {
            return Ok(Head::Some);
        }
        let [first] = self.take_array()?;
        let number = self.number(first)?;
        match (tag, first & 0xe0) {
            (TAG_BIG_UNSIGNED, BYTES) if number <= 16 => Ok(Head::BigUnsigned(self.take(number)?)),
            (TAG_BIG_NEGATIVE, BYTES) if number <= 16 => Ok(Head::BigNegative(self.take(number)?)),
            (TAG_BYTE_LIST, BYTES) => Ok(Head::ByteList(self.take(number)?)),
            (TAG_CHAR, UNSIGNED) => {
                let character = u32::try_from(number).ok().and_then(char::from_u32);
                character.map(Head::Char).ok_or_else(|| ValueError::damaged("a character is not in Unicode"))
            }
            _ => Err(ValueError::damaged("it has an unknown tag")),
        }
    }

    /// Steps over a whole value that is `depth` levels down.
    pub fn skip(&mut self, depth: usize) -> Result<(), ValueError> {
        let (mut remaining, values_per_entry) = match self.head()? {
            Head::Some => (Some(1), 1),
            Head::Array(length) => (length, 1),
            Head::Map(length) => (length, 2),
            _ => return Ok(()),
        };
        let depth = deeper(depth)?;
        while self.has_next(&mut remaining) {
            for _ in 0..values_per_entry {
                self.skip(depth)?;
            }
        }
        Ok(())
    }
}
