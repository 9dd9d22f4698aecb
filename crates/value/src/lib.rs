//! Stores a game's own serde values so that they lose nothing, also after the game's types change.
//!
//! ```
//! use ridge_value::{Encoding, Schema, encode};
//! use serde::{Deserialize, Serialize};
//!
//! #[derive(Serialize)]
//! struct Shipped { gold: u16, luck: u8 }
//! #[derive(Serialize, Deserialize, Default, Debug, PartialEq)]
//! struct Purse { #[serde(alias = "gold")] coins: u64, gems: u32 }
//!
//! let saved = encode(&Shipped { gold: 500, luck: 3 })?;
//! let schema = Schema::<Purse>::new().dropped("luck");
//! assert_eq!(schema.decode(&saved, Encoding::Native, 1)?, Purse { coins: 500, gems: 0 });
//! # Ok::<(), ridge_data::Invalid>(())
//! ```
//!
//! # When a type changes
//!
//! | Change | What is read |
//! |---|---|
//! | A new field with `#[serde(default)]` | What that attribute gives |
//! | A new field that the whole value's `Default` has at the same place | That value, through a [`Schema`] |
//! | Any other new field | `None` for an `Option`; otherwise an error that says which line to add |
//! | A renamed or removed field, a shorter tuple | An error, until it has an `alias` or is [`Schema::dropped`] |
//! | A renamed or removed variant | An error, until it has an `alias` |
//! | Another type of number | The same number, or an error if the type cannot hold it exactly |
//! | `T` to `Option<T>` | `Some`; but a stored `None` stays `None` |
//! | A list to a set, or keys that an alias or a dropped field makes equal | An error if entries would merge |
//! | Anything else | What [`Schema::migrate`] makes of it |
//!
//! "The same place" is reached through struct fields, `Some` and the same enum variant. It is never inside a map, a
//! sequence, a tuple or an untagged enum.
//!
//! # Limits
//!
//! A value nests at most [`MAX_DEPTH`] levels deep. Reading one also stops with an error once it has used 1792 kB of
//! stack, or 768 kB in WebAssembly and on Windows, which a wide recursive type can reach first in an unoptimised build.
//! [`Schema::encode_into`] refuses such a value.
//!
//! A `Vec<u8>` is written in one copy, but serde reads it a byte at a time. `bytes::Bytes` is also read in one copy,
//! and either type reads what the other stored. [`Schema::encode_into`] reads back only the start of either.
//!
//! A set is known by its type's name: `HashSet`, `BTreeSet` or `IndexSet`. Keys that only a hand-written `Deserialize`
//! makes equal are not found.
//!
//! Serde reads `flatten` and untagged or internally tagged enums from a buffer of its own, out of this crate's sight.
//! There, lost fields and rounded numbers are found by encoding the result again, which [`decode`] and migrations
//! cannot do, since their types need not be `Serialize`. A new `Option` there is `None`. Serde cannot read a 128-bit
//! integer there, or a float as an integer, and takes the first variant of an untagged enum that fits.
//! [`Schema::encode_into`] refuses a value that this would alter, unless the two variants are stored alike.
//!
//! # The format
//!
//! The format is frozen. It is CBOR (RFC 8949), with these conventions:
//!
//! | Value | Stored as |
//! |---|---|
//! | `bool`, integers, strings, bytes | CBOR's own; integers beyond 64 bits under tags 2 and 3 |
//! | `f32`, `f64` | All 4 or 8 bytes |
//! | `char` | Tag 7 on the code point |
//! | `()`, a unit struct | `null` |
//! | `None`, `Some(x)` | `undefined`, tag 6 on `x` |
//! | A newtype struct | What it holds |
//! | A sequence, a map | An array, a map; of definite length if serde knows the length |
//! | A collection of `u8` | Tag 64 on a byte string |
//! | A tuple, a tuple struct | An array of indefinite length |
//! | A struct | A map of indefinite length, keyed by the fields' names |
//! | A unit variant | Its name |
//! | Any other variant | A map of indefinite length from its name to what it holds |
//!
//! What ciborium writes is read by the same code. It has no tags 6, 7 or 64, and shortens floats.

mod audit;
mod byte_probe;
mod collisions;
mod defaults;
mod difference;
mod error;
mod field_names;
mod format;
mod item;
mod path;
mod reader;
mod schema;
mod tree;
mod writer;

use ridge_data::Invalid;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use field_names::FieldNames;
pub use format::{Encoding, MAX_DEPTH};
pub use schema::Schema;
pub use tree::to_tree;
pub use writer::{encode, encode_into};

/// Reads what [`encode`] wrote, with no `Default` to draw on. Stored data that no field takes is an error.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Invalid> {
    Ok(reader::read(bytes, reader::ReadOptions::new(Encoding::Native, &[]))?.value)
}

/// [`decode`] that also finds what is lost under `flatten` and inside untagged and internally tagged enums.
pub fn decode_audited<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Result<T, Invalid> {
    Ok(audit::read_audited(bytes, reader::ReadOptions::new(Encoding::Native, &[]))?)
}
