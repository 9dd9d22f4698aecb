use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ciborium::Value;
use ridge_data::digest;
use ridge_data::stored::Comparer;
use ridge_handle::{Cursor, Handle, Kind, Table};
use ridge_physics::SavedPhysics;
use serde::Serialize;

use super::Stored;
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
    let saves = [&Stored::read(first)?, &Stored::read(second)?];
    let labelled = saves.iter().flat_map(|save| {
        save.nodes.iter().filter_map(|(node, _)| Some((node.to_bits(), save.nodes.label(node)?.into())))
    });
    let mut differ = Differ { found: Vec::new(), limit, labels: labelled.collect() };

    for name in saves.iter().flat_map(|save| save.components.keys()).collect::<BTreeSet<_>>() {
        let columns = saves.map(|save| save.components.get(name));
        let read = |bytes: &Vec<u8>| ciborium::from_reader(&bytes[..]).unwrap_or(Value::Null);
        let tables = columns.map(|column| column.map(|column| column.1.map(read)).unwrap_or_default());
        match columns.iter().flatten().any(|column| column.0) {
            true => differ.values(
                &format!("resource {name:?}"),
                tables.each_ref().map(|table| table.iter().next().map(|row| row.1)).each_ref(),
            ),
            false => differ.tables(name, tables.each_ref()),
        }
    }
    differ.values("world", saves.map(|save| &save.loose));
    differ.tables("", saves.map(|save| &save.nodes));
    let spawns = saves.map(|save| save.spawns.map(|spawn| spawn.with_template(spawn.template.hash.to_string())));
    differ.tables("", spawns.each_ref());
    SavedPhysics::compare(saves.map(|save| &save.physics), &mut differ);
    #[cfg(feature = "nav")]
    {
        let [first, second] = saves.map(|save| crate::navigation::Section::read(save.navigation));
        ridge_nav::SavedNav::compare([&first?.state, &second?.state], &mut differ);
    }
    Ok(differ.found)
}

struct Differ {
    found: Vec<Difference>,
    limit: usize,
    /// By handle. A table that mirrors another has no labels of its own.
    labels: BTreeMap<u64, String>,
}

impl Differ {
    fn add(&mut self, object: &str, field: &str, values: [String; 2]) {
        if self.found.len() < self.limit {
            self.found.push(Difference { object: object.into(), field: field.into(), values });
        }
    }

    fn compare<T: Serialize>(&mut self, object: impl FnOnce(&Self) -> String, field: &str, values: [&T; 2]) {
        if self.found.len() < self.limit && digest(values[0]) != digest(values[1]) {
            self.walk(
                &object(self),
                field,
                values.map(|value| Value::serialized(value).unwrap_or(Value::Null)).each_ref(),
            );
        }
    }

    fn walk(&mut self, object: &str, field: &str, values: [&Value; 2]) {
        let inside = |step: String| if field.is_empty() { step } else { format!("{field}.{step}") };
        let is_flat =
            |items: &[Value]| items.len() <= 4 && items.iter().all(|item| item.is_float() || item.is_integer());
        match values {
            [Value::Map(a), Value::Map(b)] if a.iter().map(|field| &field.0).eq(b.iter().map(|field| &field.0)) => {
                for ((key, a), (_, b)) in a.iter().zip(b) {
                    self.walk(object, &inside(key.as_text().map_or_else(|| show(key), Into::into)), [a, b]);
                }
            }
            [Value::Array(a), Value::Array(b)] if !is_flat(a) || !is_flat(b) => {
                let pairs =
                    (0..a.len().max(b.len())).map(|at| (at, [a, b].map(|list| list.get(at).unwrap_or(&Value::Null))));
                pairs.for_each(|(at, pair)| self.walk(object, &inside(at.to_string()), pair));
            }
            // By their text, so that the two zeros differ and NaN equals itself.
            _ => Some(values.map(show))
                .filter(|[a, b]| a != b)
                .into_iter()
                .for_each(|shown| self.add(object, field, shown)),
        }
    }

    fn name<K: Kind>(&self, handle: Handle<K>) -> String {
        self.labels.get(&handle.to_bits()).map_or(format!("{handle:?}"), |label| format!("{handle:?} {label:?}"))
    }
}

impl Comparer for Differ {
    fn values<T: Serialize>(&mut self, name: &str, values: [&T; 2]) {
        self.compare(|_| name.into(), "", values);
    }

    fn tables<T: Serialize, K: Kind>(&mut self, name: &str, tables: [&Table<T, K>; 2]) {
        for table in tables {
            self.labels
                .extend(table.iter().filter_map(|(handle, _)| Some((handle.to_bits(), table.label(handle)?.into()))));
        }
        let validators =
            tables.map(|table| table.changes(&mut Cursor::default()).map(|slot| slot.validator).collect::<Vec<_>>());
        for slot in 0..validators[0].len().max(validators[1].len()) {
            match tables.map(|table| table.at_slot(slot)) {
                [Some(a), Some(b)] if a.0 == b.0 => self.compare(|differ| differ.name(a.0), name, [a.1, b.1]),
                [None, None] => {
                    let last = validators.each_ref().map(|validators| validators.get(slot).copied().unwrap_or(0));
                    self.compare(
                        |_| format!("free {} slot {slot}", K::NAME),
                        format!("{name} last validator").trim(),
                        last.each_ref(),
                    );
                }
                rows => {
                    for (side, (handle, _)) in rows.iter().enumerate().filter_map(|(side, row)| Some((side, (*row)?))) {
                        self.add(
                            &self.name(handle),
                            name,
                            [0, 1].map(|at| if at == side { "present" } else { "absent" }.into()),
                        );
                    }
                }
            }
        }
    }
}

fn show(value: &Value) -> String {
    let list = |items: Vec<String>| items.join(", ");
    match value {
        Value::Integer(number) => i128::from(*number).to_string(),
        Value::Float(number) if f64::from(*number as f32) == *number => (*number as f32).to_string(),
        Value::Float(number) => number.to_string(),
        Value::Text(text) => format!("{text:?}"),
        Value::Bool(flag) => flag.to_string(),
        Value::Bytes(bytes) => format!("{bytes:?}"),
        Value::Array(items) => format!("[{}]", list(items.iter().map(show).collect())),
        Value::Map(fields) => format!(
            "{{{}}}",
            list(fields.iter().map(|(key, value)| format!("{}: {}", show(key), show(value))).collect())
        ),
        Value::Tag(_, inner) => show(inner),
        _ => "none".into(),
    }
}
