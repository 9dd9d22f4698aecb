//! Naming the objects and fields in which two saves differ.

use std::collections::BTreeMap;
use std::fmt;

use ciborium::Value;
use ridge_data::digest;
use ridge_data::stored::Comparer;
use ridge_handle::{Cursor, Handle, Kind, Table};
use serde::Serialize;

use super::load::SavedFile;
use super::parts::SavedState;
use crate::Result;

/// One field in which two saves differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The object, with its label: `Body 3v1 "Barrel"`.
    pub object: String,
    /// The path to the field: `motion.pose.translation`. It is empty if the object is in only one of them.
    pub field: String,
    /// What each save has.
    pub values: [String; 2],
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object, field, values: [first, second] } = self;
        write!(f, "{object}{}{field}: {first} ≠ {second}", if field.is_empty() { "" } else { " " })
    }
}

/// The first `limit` differences between two saves, in all that a checksum covers. It needs neither their templates
/// nor their components' types. Your own components come first, since that is where a desync most often starts.
pub fn diff(first: &[u8], second: &[u8], limit: usize) -> Result<Vec<Difference>> {
    let saves = [&SavedFile::read(first)?.state, &SavedFile::read(second)?.state];
    let mut differ = Differ { found: Vec::new(), limit, labels: BTreeMap::new() };
    for save in saves {
        differ.learn_labels(&save.nodes.table);
    }
    SavedState::compare(saves, &mut differ);
    Ok(differ.found)
}

pub(super) struct Differ {
    found: Vec<Difference>,
    limit: usize,
    /// By handle. A table that mirrors another has no labels of its own.
    labels: BTreeMap<u64, String>,
}

impl Comparer for Differ {
    fn values<T: Serialize>(&mut self, name: &str, values: [&T; 2]) {
        self.compare(|_| name.into(), "", values);
    }

    fn tables<T: Serialize, K: Kind>(&mut self, name: &str, tables: [&Table<T, K>; 2]) {
        for table in tables {
            self.learn_labels(table);
        }
        let validators =
            tables.map(|table| table.changes(&mut Cursor::default()).map(|slot| slot.validator).collect::<Vec<_>>());
        for slot in 0..validators[0].len().max(validators[1].len()) {
            match tables.map(|table| table.at_slot(slot)) {
                [Some((handle, first)), Some((other, second))] if handle == other => {
                    self.compare(|differ| differ.describe(handle), name, [first, second]);
                }
                [None, None] => {
                    let last = validators.each_ref().map(|validators| validators.get(slot).copied().unwrap_or(0));
                    let field = format!("{name} last validator");
                    self.compare(|_| format!("free {} slot {slot}", K::NAME), field.trim(), last.each_ref());
                }
                [first, second] => {
                    for (row, values) in [(first, ["present", "absent"]), (second, ["absent", "present"])] {
                        if let Some((handle, _)) = row {
                            self.add(&self.describe(handle), name, values.map(Into::into));
                        }
                    }
                }
            }
        }
    }
}

impl Differ {
    fn learn_labels<T, K: Kind>(&mut self, table: &Table<T, K>) {
        self.labels
            .extend(table.iter().filter_map(|(handle, _)| Some((handle.to_bits(), table.label(handle)?.into()))));
    }

    fn describe<K: Kind>(&self, handle: Handle<K>) -> String {
        self.labels.get(&handle.to_bits()).map_or(format!("{handle:?}"), |label| format!("{handle:?} {label:?}"))
    }

    fn add(&mut self, object: &str, field: &str, values: [String; 2]) {
        if self.found.len() < self.limit {
            self.found.push(Difference { object: object.into(), field: field.into(), values });
        }
    }

    fn compare<T: Serialize>(&mut self, object: impl FnOnce(&Self) -> String, field: &str, values: [&T; 2]) {
        if self.found.len() < self.limit && digest(values[0]) != digest(values[1]) {
            let trees = values.map(|value| Value::serialized(value).unwrap_or(Value::Null));
            self.compare_trees(&object(self), field, trees.each_ref());
        }
    }

    fn compare_trees(&mut self, object: &str, field: &str, values: [&Value; 2]) {
        let inside = |step: String| if field.is_empty() { step } else { format!("{field}.{step}") };
        let is_vector =
            |items: &[Value]| items.len() <= 4 && items.iter().all(|item| item.is_float() || item.is_integer());
        match values {
            [Value::Map(first), Value::Map(second)] if keys(first).eq(keys(second)) => {
                for ((key, first), (_, second)) in first.iter().zip(second) {
                    let name = key.as_text().map_or_else(|| show(key), Into::into);
                    self.compare_trees(object, &inside(name), [first, second]);
                }
            }
            [Value::Array(first), Value::Array(second)] if !is_vector(first) || !is_vector(second) => {
                for index in 0..first.len().max(second.len()) {
                    let items = [first, second].map(|list| list.get(index).unwrap_or(&Value::Null));
                    self.compare_trees(object, &inside(index.to_string()), items);
                }
            }
            [Value::Bytes(first), Value::Bytes(second)] if first.len().max(second.len()) > 16 => {
                let differing =
                    (0..first.len().max(second.len())).filter(|&index| first.get(index) != second.get(index));
                for index in differing.take(self.limit) {
                    let bytes = [first, second].map(|bytes| bytes.get(index).map_or("none".into(), u8::to_string));
                    self.add(object, &inside(index.to_string()), bytes);
                }
            }
            _ => {
                // By their text, so that the two zeros differ and NaN equals itself.
                let shown = values.map(show);
                if shown[0] != shown[1] {
                    self.add(object, field, shown);
                }
            }
        }
    }
}

fn keys(fields: &[(Value, Value)]) -> impl Iterator<Item = &Value> {
    fields.iter().map(|(key, _)| key)
}

fn show(value: &Value) -> String {
    match value {
        Value::Integer(number) => i128::from(*number).to_string(),
        Value::Float(number) if f64::from(*number as f32) == *number => (*number as f32).to_string(),
        Value::Float(number) => number.to_string(),
        Value::Text(text) => format!("{text:?}"),
        Value::Bool(flag) => flag.to_string(),
        Value::Bytes(bytes) => format!("{bytes:?}"),
        Value::Array(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
        Value::Map(fields) => {
            let fields: Vec<_> = fields.iter().map(|(key, value)| format!("{}: {}", show(key), show(value))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        // A tag round nothing is how `Some(None)` is told from `None`.
        Value::Tag(_, inner) if inner.is_null() || inner.is_tag() => format!("some({})", show(inner)),
        Value::Tag(_, inner) => show(inner),
        _ => "none".into(),
    }
}
