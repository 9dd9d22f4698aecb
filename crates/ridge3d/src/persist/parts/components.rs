//! The section with the game's components and resources, each value in a form that describes itself.

use std::collections::{BTreeMap, BTreeSet};

use ciborium::Value;
use ridge_asset::Bytes;
use ridge_data::stored::{Comparer, SectionWriter, Sections};
use ridge_data::{Invalid, kind, require};
use ridge_handle::Table;
use ridge_value::Encoding;
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::components::{Components, EncodedColumn, Storage, resource_row};

pub const SECTION: &str = "components";

#[derive(Serialize, Deserialize)]
pub struct ColumnRecord {
    pub is_resource: bool,
    /// It is a resource that has its default value, so a game that no longer has it loses nothing.
    pub is_default: bool,
    /// Of the game's type.
    pub version: u32,
    /// It comes from a save before version 4.
    pub is_cbor: bool,
    pub values: Table<Bytes, kind::Node>,
}

impl ColumnRecord {
    fn storage(&self) -> Storage {
        if self.is_resource { Storage::Resource } else { Storage::Component }
    }

    fn encoding(&self) -> Encoding {
        if self.is_cbor { Encoding::Cbor } else { Encoding::Native }
    }

    fn trees(&self) -> Table<Value, kind::Node> {
        self.values.map(|bytes| ridge_value::to_tree(bytes).unwrap_or(Value::Bytes(bytes.to_vec())))
    }
}

impl StoredPart for Components {
    /// By name.
    type Saved = BTreeMap<String, ColumnRecord>;
    const IS_GAMES_OWN: bool = true;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        let mut records = Self::Saved::new();
        for column in self.columns() {
            let registration = column.registration();
            let (name, noun) = (&registration.name, registration.storage.noun());
            let encoded =
                column.encode().map_err(|cause| cause.within(format_args!("the {noun} {name:?} cannot be saved")))?;
            let Some(EncodedColumn { version, values, is_default, .. }) = encoded else { continue };
            if is_default && registration.is_adopted {
                continue;
            }
            let is_resource = registration.storage == Storage::Resource;
            let record = ColumnRecord { is_resource, is_default, version, is_cbor: false, values };
            let clash = records.insert(name.to_string(), record).is_some();
            require!(!clash, "a restored snapshot had another type under the name {name:?}, and both are in use");
        }
        file.record(SECTION, &records);
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<Self::Saved> {
        Ok(file.record(SECTION)?)
    }

    fn load(saved: Self::Saved, context: &LoadContext) -> Result<Self> {
        let mut components = context.present.components.emptied();
        for (name, record) in saved {
            let noun = record.storage().noun();
            let Some(column) = components.column_named(&name, record.storage()) else {
                if record.is_default || record.values.is_empty() || context.drop_unknown_components {
                    continue;
                }
                let other = if record.is_resource { Storage::Component } else { Storage::Resource };
                let remedy = if components.column_named(&name, other).is_some() {
                    let now = other.noun();
                    format!("is now registered as a {now}: keep it as a {noun}, and give the {now} another name")
                } else {
                    "is not registered: register it, or set `drop_unknown_components`".into()
                };
                return Err(Invalid::not_found(format!("it has the {noun} {name:?}, which {remedy}")).into());
            };
            let has_one_value = record.values.len() == 1 && record.values.contains(resource_row());
            require!(!record.is_resource || has_one_value, "the resource {name:?} does not have one value");
            let encoding = record.encoding();
            let ColumnRecord { version, values, is_default, .. } = record;
            let decoded = column.decode(&EncodedColumn { version, encoding, values, is_default }, context.node_names);
            decoded.map_err(|cause| cause.within(format_args!("the {noun} {name:?} cannot be read")))?;
        }
        Ok(components)
    }

    fn compare(saves: [&Self::Saved; 2], differ: &mut Differ) {
        for name in saves.into_iter().flat_map(BTreeMap::keys).collect::<BTreeSet<_>>() {
            let columns = saves.map(|save| save.get(name));
            if columns.iter().flatten().all(|column| column.is_default) {
                continue;
            }
            let tables = columns.map(|column| column.map(ColumnRecord::trees).unwrap_or_default());
            if columns.iter().flatten().any(|column| column.is_resource) {
                let values = tables.each_ref().map(|table| table.find(resource_row()));
                differ.values(&format!("resource {name:?}"), values.each_ref());
            } else {
                differ.tables(name, tables.each_ref());
            }
        }
    }
}
