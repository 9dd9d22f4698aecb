//! Tests of `ridge-value`.

mod changes;
mod damage;
mod field_names;
mod generated;
mod round_trips;

use ridge_value::Encoding;
use serde::Serialize;

/// A value as this release stores it, and as earlier ones did.
fn stored(value: &impl Serialize) -> [(Vec<u8>, Encoding); 2] {
    let mut cbor = Vec::new();
    ciborium::into_writer(value, &mut cbor).unwrap();
    [(ridge_value::encode(value).unwrap(), Encoding::Native), (cbor, Encoding::Cbor)]
}

/// Declares types with the usual derives.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize, Clone, Debug, PartialEq)]
        $item
    )*};
}
use types;
