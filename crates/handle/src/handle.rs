use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{HandleError, Problem};

const SLOT_BITS: u32 = 24;
const KIND_SHIFT: u32 = SLOT_BITS + u32::BITS;

/// The most objects that a table holds: 16,777,216.
pub const CAPACITY: usize = 1 << SLOT_BITS;

/// What a handle names. Implement it with [`kinds!`](crate::kinds).
pub trait Kind: 'static {
    /// The number kept in every handle of this kind, from 1 to 127.
    const ID: u8;
    /// The name used in messages.
    const NAME: &'static str;
    /// Every kind declared with this one, so that an error can name the kind that was passed by mistake.
    const FAMILY: &'static [(u8, &'static str)];
}

/// Makes existing types a family of [`Kind`]s. The numbers are stored in handles, so they should never change.
///
/// ```
/// struct Mesh;
/// struct Body;
/// ridge_handle::kinds! { Mesh = 1, Body = 2 }
/// ```
#[macro_export]
macro_rules! kinds {
    ($($name:ident = $id:literal),+ $(,)?) => {
        const _: () = {
            const FAMILY: &[(u8, &str)] = &[$(($id, stringify!($name))),+];
            // A repeated number fails to compile.
            #[allow(dead_code)]
            enum Distinct { $($name = $id),+ }
            $(
                assert!($id >= 1 && $id <= 127, "a kind's number is from 1 to 127");
                impl $crate::Kind for $name {
                    const ID: u8 = $id;
                    const NAME: &'static str = stringify!($name);
                    const FAMILY: &'static [(u8, &'static str)] = FAMILY;
                }
            )+
        };
    };
}

/// The name of an object of kind `K`.
///
/// From the lowest bit: a 24-bit slot, a 32-bit validator, a 7-bit kind and a clear top bit. Zero is null.
/// Handles are ordered by slot first, as tables are iterated.
#[repr(transparent)]
pub struct Handle<K> {
    bits: u64,
    kind: PhantomData<fn() -> K>,
}

impl<K> Handle<K> {
    /// The handle that names nothing.
    pub const NULL: Self = Self::unchecked(0);

    pub(crate) const fn unchecked(bits: u64) -> Self {
        Self { bits, kind: PhantomData }
    }

    /// Whether this is [`Handle::NULL`].
    pub const fn is_null(self) -> bool {
        self.bits == 0
    }

    /// The object's place in its table: small and dense, so it can index an array of your own.
    pub const fn slot(self) -> usize {
        (self.bits & (CAPACITY as u64 - 1)) as usize
    }

    pub(crate) const fn validator(self) -> u32 {
        (self.bits >> SLOT_BITS) as u32
    }

    /// The handle as a number, which also fits an `i64`.
    pub const fn to_bits(self) -> u64 {
        self.bits
    }

    /// The low and high halves of [`Handle::to_bits`], for languages without 64-bit integers.
    pub const fn to_halves(self) -> [u32; 2] {
        [self.bits as u32, (self.bits >> 32) as u32]
    }
}

impl<K: Kind> Handle<K> {
    pub(crate) const fn new(slot: usize, validator: u32) -> Self {
        const { assert!(K::ID >= 1 && K::ID <= 127, "a kind's number is from 1 to 127") };
        Self::unchecked((K::ID as u64) << KIND_SHIFT | (validator as u64) << SLOT_BITS | slot as u64)
    }

    /// Reads a number made by [`Handle::to_bits`]. It must be null or of this kind; a table checks the rest.
    #[inline]
    pub fn from_bits(bits: u64) -> Result<Self, HandleError> {
        // Validators start at 1, so the handles of a kind are one range of numbers.
        let of_kind = Self::new(0, 1).bits..=Self::new(CAPACITY - 1, u32::MAX).bits;
        let handle = Self::unchecked(bits);
        if of_kind.contains(&bits) {
            return Ok(handle);
        }
        std::hint::cold_path();
        if handle.is_null() { Ok(handle) } else { Err(handle.misfit()) }
    }

    fn misfit(self) -> HandleError {
        let id = (self.bits >> KIND_SHIFT) as u8;
        let other = K::FAMILY.iter().find(|kind| kind.0 == id && id != K::ID);
        HandleError::new(self, other.map_or(Problem::Malformed, |kind| Problem::WrongKind(kind.1)))
    }

    /// Reads the halves made by [`Handle::to_halves`].
    pub fn from_halves([low, high]: [u32; 2]) -> Result<Self, HandleError> {
        Self::from_bits(u64::from(high) << 32 | u64::from(low))
    }
}

impl<K> Clone for Handle<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Handle<K> {}

impl<K> Default for Handle<K> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<K> PartialEq for Handle<K> {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl<K> Eq for Handle<K> {}

impl<K> Ord for Handle<K> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bits.rotate_right(SLOT_BITS).cmp(&other.bits.rotate_right(SLOT_BITS))
    }
}

impl<K> PartialOrd for Handle<K> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<K> Hash for Handle<K> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits.hash(state);
    }
}

impl<K> From<Handle<K>> for u64 {
    fn from(handle: Handle<K>) -> Self {
        handle.bits
    }
}

impl<K: Kind> TryFrom<u64> for Handle<K> {
    type Error = HandleError;

    fn try_from(bits: u64) -> Result<Self, HandleError> {
        Self::from_bits(bits)
    }
}

/// Writes `Body 12v3`: the kind, the slot and the validator.
pub(crate) fn describe(f: &mut fmt::Formatter<'_>, kind: &str, bits: u64) -> fmt::Result {
    match Handle::<()>::unchecked(bits) {
        Handle { bits: 0, .. } => write!(f, "null {kind}"),
        handle => write!(f, "{kind} {}v{}", handle.slot(), handle.validator()),
    }
}

impl<K: Kind> fmt::Debug for Handle<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(f, K::NAME, self.bits)
    }
}

/// A decimal string in text formats, whose readers may keep only 53 bits of a number; otherwise a `u64`.
impl<K> Serialize for Handle<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&self.bits)
        } else {
            self.bits.serialize(serializer)
        }
    }
}

impl<'de, K: Kind> Deserialize<'de> for Handle<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Serde's tagged enums replay binary data as if it were text, so either form is taken from either source.
        let bits = if deserializer.is_human_readable() {
            deserializer.deserialize_any(Bits)
        } else {
            deserializer.deserialize_u64(Bits)
        };
        Self::from_bits(bits?).map_err(de::Error::custom)
    }
}

struct Bits;

impl de::Visitor<'_> for Bits {
    type Value = u64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a handle, as an integer or a string of digits")
    }

    fn visit_u64<E>(self, bits: u64) -> Result<u64, E> {
        Ok(bits)
    }

    fn visit_i64<E>(self, bits: i64) -> Result<u64, E> {
        Ok(bits as u64)
    }

    fn visit_str<E: de::Error>(self, digits: &str) -> Result<u64, E> {
        digits.parse().map_err(|_| E::invalid_value(de::Unexpected::Str(digits), &self))
    }
}
