//! The three-way merge of a game's own values, field by field, through serde.

use std::collections::BTreeMap;

use ciborium::Value;
use ridge_value::{Encoding, Schema, encode, to_tree};

use super::Component;

type Entries = Vec<(Value, Value)>;

/// `live` with the fields in which `old` and `new` differ. Structs and maps are merged by key, and anything else is one
/// value. It is `None` if the result is no value of the type, as when fields of two variants meet.
pub(super) fn merge_fields<T: Component>(schema: &Schema<T>, old: &T, new: &T, live: &T) -> Option<T> {
    let tree = |value: &T| to_tree(&encode(value).ok()?).ok();
    let merged = merge(&tree(old)?, &tree(new)?, tree(live)?);
    schema.decode(&bytes_of(&merged), Encoding::Cbor, schema.current_version()).ok()
}

fn merge(old: &Value, new: &Value, live: Value) -> Value {
    if bytes_of(old) == bytes_of(new) {
        return live;
    }
    match (old, new, live) {
        (Value::Map(old), Value::Map(new), live) if !is_other_variant(old, new, &live) => match live {
            Value::Map(live) => Value::Map(merge_entries(old, new, live)),
            // The game has put `None` or a unit variant there, which has no fields to change.
            live => live,
        },
        _ => new.clone(),
    }
}

/// Whether the file has chosen another variant of an enum. A variant is a map of one entry, or else only a name.
fn is_other_variant(old: &Entries, new: &Entries, live: &Value) -> bool {
    let ([(old_key, _)], [(new_key, _)]) = (&old[..], &new[..]) else { return false };
    old_key != new_key && live.as_map().is_none_or(|entries| entries.len() == 1)
}

fn merge_entries(old: &Entries, new: &Entries, live: Entries) -> Entries {
    let old_values = by_key(old);
    let new_values = by_key(new);
    let mut merged = Vec::new();
    for (key, value) in live {
        let key_bytes = bytes_of(&key);
        match (old_values.get(&key_bytes), new_values.get(&key_bytes)) {
            (Some(old), Some(new)) => merged.push((key, merge(old, new, value))),
            (None, None) => merged.push((key, value)),
            // The file has removed the entry, or has added it.
            _ => {}
        }
    }
    merged.extend(new.iter().filter(|(key, _)| !old_values.contains_key(&bytes_of(key))).cloned());
    merged
}

fn by_key(entries: &Entries) -> BTreeMap<Vec<u8>, &Value> {
    entries.iter().map(|(key, value)| (bytes_of(key), value)).collect()
}

/// Values are compared by their bytes, under which a NaN equals itself.
fn bytes_of(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).expect("any tree can be written to memory");
    bytes
}
