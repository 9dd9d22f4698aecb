//! The limit on the length of a JSON array.

use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use crate::validation::MAX_NODES;

/// How the error for a list over the limit begins. Serde's errors are only text, so this is what identifies it.
pub const TOO_LONG: &str = "the list is too long";

/// A JSON array of objects that is refused as soon as it is too long. Three bytes of it can take hundreds in memory.
pub struct BoundedList<T>(Vec<T>);

impl<T> Default for BoundedList<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for BoundedList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for BoundedList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for BoundedList<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            if self.0.len() == MAX_NODES {
                return Err(A::Error::custom(format_args!("{TOO_LONG}; the limit for a list is {MAX_NODES} objects")));
            }
            self.0.push(item);
        }
        Ok(self)
    }
}
