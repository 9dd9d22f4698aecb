//! The values of one registered type: a table that mirrors the nodes', or for a resource a table of one row.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex};

use ridge_asset::Bytes;
use ridge_data::{Invalid, NodeHandle, TableChecksum, digest, kind, try_digest};
use ridge_handle::{Cursor, Kind, Snapshot, Table};
use ridge_value::{Encoding, FieldNames, Schema};
use serde::Serialize;

use super::{Component, Storage};
use crate::sim::nodes::describe;
use crate::sim::part::lock;

/// What there is to know of a registered type without knowing which it is.
#[derive(Clone)]
pub(crate) struct Registration {
    pub name: Arc<str>,
    pub storage: Storage,
    pub type_id: TypeId,
    /// A restore brought it, and the game has not registered it in this world.
    pub is_adopted: bool,
}

/// A column's values as a save holds them.
pub(crate) struct EncodedColumn {
    pub version: u32,
    pub encoding: Encoding,
    pub values: Table<Bytes, kind::Node>,
    /// It is a resource that still has its default value.
    pub is_default: bool,
}

/// A [`Column`] of any type.
pub(crate) trait AnyColumn: Any + Send + Sync {
    fn registration(&self) -> &Registration;
    /// One of the same type that holds nothing.
    fn emptied(&self) -> Box<dyn AnyColumn>;
    fn remove(&mut self, node: NodeHandle);
    fn snapshot(&mut self) -> Box<dyn AnyColumnSnapshot>;
    /// With `None`, it is emptied.
    fn restore(&mut self, snapshot: Option<&dyn AnyColumnSnapshot>);
    /// Zero if it has never been used, or is a resource with its default value.
    fn checksum(&self, fields: Option<&FieldNames>) -> u64;
    /// Adds the names of the fields that its values have had when this was called.
    fn note_fields(&self, fields: &mut FieldNames);
    fn compact(&mut self);
    fn is_only_on(&self, is_allowed: &dyn Fn(NodeHandle) -> bool) -> bool;
    /// `None` if it is a component that has never been used.
    fn encode(&self) -> Result<Option<EncodedColumn>, Invalid>;
    /// `nodes` has the names for messages.
    fn decode(&mut self, encoded: &EncodedColumn, nodes: &Table<(), kind::Node>) -> Result<(), Invalid>;
}

pub(crate) trait AnyColumnSnapshot: Any + Send + Sync {
    /// An empty column of its type, for a world that has none.
    fn adopt(&self) -> Box<dyn AnyColumn>;
}

pub(super) struct TypeInfo<T> {
    pub registration: Registration,
    pub schema: Schema<T>,
    /// The value of a resource that has not been written.
    pub default: T,
}

pub(super) struct Column<T> {
    pub info: Arc<TypeInfo<T>>,
    pub table: Table<T, kind::Node>,
    checksum: Mutex<IncrementalChecksum>,
    /// The checksum of only some fields, and which those are.
    partial_checksum: Mutex<(FieldNames, IncrementalChecksum)>,
    seen_fields: Mutex<(Cursor, FieldNames)>,
}

pub(super) struct ColumnSnapshot<T> {
    pub info: Arc<TypeInfo<T>>,
    pub table: Snapshot<T, kind::Node>,
}

impl<T: Component> Column<T> {
    pub fn new(info: Arc<TypeInfo<T>>) -> Self {
        Self {
            info,
            table: Table::new(),
            checksum: Mutex::default(),
            partial_checksum: Mutex::default(),
            seen_fields: Mutex::default(),
        }
    }

    fn is_resource(&self) -> bool {
        self.info.registration.storage == Storage::Resource
    }

    fn locate(&self, node: impl std::fmt::Display, cause: Invalid) -> Invalid {
        if self.is_resource() { cause } else { cause.within(format_args!("on {node}")) }
    }
}

impl<T: Component> AnyColumn for Column<T> {
    fn registration(&self) -> &Registration {
        &self.info.registration
    }

    fn emptied(&self) -> Box<dyn AnyColumn> {
        Box::new(Self::new(self.info.clone()))
    }

    fn remove(&mut self, node: NodeHandle) {
        if self.table.contains(node) {
            self.table.remove(node).expect("it is there");
        }
    }

    fn snapshot(&mut self) -> Box<dyn AnyColumnSnapshot> {
        Box::new(ColumnSnapshot { info: self.info.clone(), table: self.table.snapshot() })
    }

    fn restore(&mut self, snapshot: Option<&dyn AnyColumnSnapshot>) {
        match snapshot.and_then(|snapshot| (snapshot as &dyn Any).downcast_ref::<ColumnSnapshot<T>>()) {
            Some(snapshot) => self.table.restore(&snapshot.table),
            None => self.table.restore(&Snapshot::default()),
        }
    }

    fn checksum(&self, fields: Option<&FieldNames>) -> u64 {
        let Some(fields) = fields else { return lock(&self.checksum).of(self, digest_value) };
        let partial = &mut *lock(&self.partial_checksum);
        if partial.0 != *fields {
            *partial = (fields.clone(), IncrementalChecksum::default());
        }
        partial.1.of(self, |value| digest_value(&fields.restrict(&self.info.registration.name, value)))
    }

    fn note_fields(&self, fields: &mut FieldNames) {
        let (cursor, seen) = &mut *lock(&self.seen_fields);
        for (_, value) in self.table.changes(cursor).filter_map(|change| change.now) {
            seen.note(&self.info.registration.name, value);
        }
        fields.merge(seen);
    }

    fn compact(&mut self) {
        self.table.compact();
    }

    fn is_only_on(&self, is_allowed: &dyn Fn(NodeHandle) -> bool) -> bool {
        self.table.iter().all(|(node, _)| is_allowed(node))
    }

    fn encode(&self) -> Result<Option<EncodedColumn>, Invalid> {
        let encode = |value: &T| {
            let mut bytes = Vec::new();
            self.info.schema.encode_into(value, &mut bytes).map(|()| Bytes::from(bytes))
        };
        let mut values = self
            .table
            .try_map(|node, value| encode(value).map_err(|cause| self.locate(format_args!("{node:?}"), cause)))?;
        let mut is_default = false;
        if self.is_resource() {
            // Even a default is stored, since a later version of the game may have another.
            let default = encode(&self.info.default)?;
            is_default = values.find(resource_row()).is_none_or(|value| *value == default);
            if values.is_empty() {
                values.insert_at(resource_row(), default).expect("the table is empty");
            }
        }
        let version = self.info.schema.current_version();
        Ok((!values.is_unused()).then_some(EncodedColumn { version, encoding: Encoding::Native, values, is_default }))
    }

    fn decode(&mut self, encoded: &EncodedColumn, nodes: &Table<(), kind::Node>) -> Result<(), Invalid> {
        let decode = |bytes: &Bytes| self.info.schema.decode(bytes, encoded.encoding, encoded.version);
        self.table = encoded
            .values
            .try_map(|node, bytes| decode(bytes).map_err(|cause| self.locate(describe(nodes, node), cause)))?;
        Ok(())
    }
}

impl<T: Component> AnyColumnSnapshot for ColumnSnapshot<T> {
    fn adopt(&self) -> Box<dyn AnyColumn> {
        let registration = Registration { is_adopted: true, ..self.info.registration.clone() };
        Box::new(Column::new(Arc::new(TypeInfo::new(registration, self.info.schema.clone()))))
    }
}

impl<T: Component> TypeInfo<T> {
    pub fn new(registration: Registration, schema: Schema<T>) -> Self {
        Self { registration, schema, default: T::default() }
    }
}

#[derive(Default)]
struct IncrementalChecksum {
    table: TableChecksum,
    /// That of a resource's table while it holds the default.
    of_default: Option<u64>,
}

impl IncrementalChecksum {
    fn of<T: Component>(&mut self, column: &Column<T>, digest: impl Fn(&T) -> u64) -> u64 {
        let sum = self.table.sum(&column.table, &digest);
        let of_default = || {
            let mut table = Table::new();
            table.insert_at(resource_row(), &column.info.default).expect("the table is empty");
            TableChecksum::default().sum(&table, |value| digest(value))
        };
        if column.is_resource() && sum == *self.of_default.get_or_insert_with(of_default) { 0 } else { sum }
    }
}

/// Types that have no compact form, as with serde's `flatten`, are digested through CBOR.
pub(super) fn digest_value(value: &impl Serialize) -> u64 {
    try_digest(value).unwrap_or_else(|| {
        let mut bytes = Vec::new();
        digest(&ciborium::into_writer(value, &mut bytes).ok().map(|()| bytes))
    })
}

/// Where a resource is kept: under the first handle that an empty table issues.
pub(crate) fn resource_row() -> NodeHandle {
    NodeHandle::from_bits(u64::from(kind::Node::ID) << 56 | 1 << 24).expect("these are the bits of a node's handle")
}
