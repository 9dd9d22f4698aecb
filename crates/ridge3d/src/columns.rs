//! Where the user's own state is kept. Each type has a table that mirrors the nodes'; a resource has one of one row.

use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Mutex;

use ciborium::Value;
use ridge_data::{Invalid, NodeHandle, TableChecksum, digest, kind, require, try_digest};
use ridge_handle::{Snapshot, Table};
use serde::Serialize;

use crate::world::lock;
use crate::{Component, Result};

/// Each value as CBOR, which describes itself.
pub(crate) type StoredColumn = Table<Vec<u8>, kind::Node>;

pub(crate) struct Typed<T> {
    pub table: Table<T, kind::Node>,
    /// Of a resource that has not been written.
    pub default: T,
    tally: Mutex<TableChecksum>,
}

type Erased = Box<dyn Any + Send + Sync>;

trait Column: Any + Send + Sync {
    fn blank(&self) -> Box<dyn Column>;
    fn remove(&mut self, node: NodeHandle);
    fn snapshot(&mut self) -> Erased;
    fn restore(&mut self, snapshot: Option<&Erased>);
    fn checksum(&self) -> u64;
    fn compact(&mut self);
    fn save(&self) -> Result<StoredColumn, String>;
    fn load(&mut self, stored: &StoredColumn) -> Result<(), String>;
}

impl<T: Component> Typed<T> {
    fn boxed() -> Box<dyn Column> {
        Box::new(Self { table: Table::new(), default: T::default(), tally: Mutex::default() })
    }
}

impl<T: Component> Column for Typed<T> {
    fn blank(&self) -> Box<dyn Column> {
        Self::boxed()
    }

    fn remove(&mut self, node: NodeHandle) {
        if self.table.contains(node) {
            let _ = self.table.remove(node);
        }
    }

    fn snapshot(&mut self) -> Erased {
        Box::new(self.table.snapshot())
    }

    fn restore(&mut self, snapshot: Option<&Erased>) {
        self.table.restore(snapshot.and_then(|snapshot| snapshot.downcast_ref()).unwrap_or(&Snapshot::default()));
    }

    fn checksum(&self) -> u64 {
        lock(&self.tally).sum(&self.table, |value| try_digest(value).unwrap_or_else(|| digest(&encode(value).ok())))
    }

    fn compact(&mut self) {
        self.table.compact();
    }

    fn save(&self) -> Result<StoredColumn, String> {
        self.table.try_map(|_, value| encode(value))
    }

    fn load(&mut self, stored: &StoredColumn) -> Result<(), String> {
        self.table = stored
            .try_map(|node, bytes| decode(bytes, &self.default).map_err(|cause| format!("on {node:?}, {cause}")))?;
        Ok(())
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).map(|()| bytes).map_err(|cause| cause.to_string())
}

fn decode<T: Component>(bytes: &[u8], default: &T) -> Result<T, String> {
    ciborium::from_reader(bytes).or_else(|_| {
        let mut value: Value = ciborium::from_reader(bytes).map_err(|cause| cause.to_string())?;
        fill_in(&mut value, Value::serialized(default).map_err(|cause| cause.to_string())?);
        value.deserialized().map_err(|ciborium::value::Error::Custom(cause)| cause)
    })
}

/// Adds the fields that `saved` lacks, at any depth.
fn fill_in(saved: &mut Value, default: Value) {
    let (Value::Map(saved), Value::Map(default)) = (saved, default) else { return };
    for (name, value) in default {
        match saved.iter_mut().find(|field| field.0 == name) {
            Some(field) => fill_in(&mut field.1, value),
            None => saved.push((name, value)),
        }
    }
}

struct Registered {
    name: String,
    is_resource: bool,
    column: Box<dyn Column>,
}

#[derive(Default)]
pub(crate) struct Columns(rustc_hash::FxHashMap<TypeId, Registered>);

pub(crate) struct ColumnsSnapshot(Vec<(TypeId, Erased)>);

/// Whether each is a resource, and its values, by name.
pub(crate) type StoredColumns = BTreeMap<String, (bool, StoredColumn)>;

impl Columns {
    pub fn blank(&self) -> Self {
        let blank = |old: &Registered| Registered {
            name: old.name.clone(),
            is_resource: old.is_resource,
            column: old.column.blank(),
        };
        Self(self.0.iter().map(|(&id, registered)| (id, blank(registered))).collect())
    }

    pub fn remove(&mut self, node: NodeHandle) {
        self.0
            .values_mut()
            .filter(|registered| !registered.is_resource)
            .for_each(|registered| registered.column.remove(node));
    }

    pub fn snapshot(&mut self) -> ColumnsSnapshot {
        ColumnsSnapshot(self.0.iter_mut().map(|(&id, registered)| (id, registered.column.snapshot())).collect())
    }

    pub fn restore(&mut self, snapshot: &ColumnsSnapshot) {
        for (id, registered) in &mut self.0 {
            registered.column.restore(snapshot.0.iter().find(|column| column.0 == *id).map(|column| &column.1));
        }
    }

    /// It depends neither on the order of registration nor on types that were never used.
    pub fn checksum(&self) -> u64 {
        let sums = self.0.values().map(|registered| (&registered.name, registered.column.checksum()));
        sums.filter(|(_, sum)| *sum != 0).fold(0, |total, named| total.wrapping_add(digest(&named)))
    }

    pub fn compact(&mut self) {
        self.0.values_mut().for_each(|registered| registered.column.compact());
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(|registered| registered.name.as_str())
    }

    pub fn save(&self) -> Result<StoredColumns, Invalid> {
        let save = |Registered { name, is_resource, column }: &Registered| match column.save() {
            Ok(stored) => Ok((name.clone(), (*is_resource, stored))),
            Err(cause) => Err(Invalid(format!("the component {name:?} cannot be saved: {cause}"))),
        };
        self.0.values().filter(|registered| registered.column.checksum() != 0).map(save).collect()
    }

    pub fn load(
        &mut self,
        stored: &StoredColumns,
        drop_unknown: bool,
        exists: impl Fn(NodeHandle) -> bool,
    ) -> Result<(), Invalid> {
        for (name, (is_resource, values)) in stored {
            let registered = self
                .0
                .values_mut()
                .find(|registered| (&registered.name, registered.is_resource) == (name, *is_resource));
            require!(registered.is_some() || drop_unknown, "it has the component {name:?}, which is not registered");
            let placed =
                values.iter().all(|(node, _)| if *is_resource { node == resource_row() } else { exists(node) });
            let vacated = *is_resource && values.is_empty();
            require!(placed && !vacated, "the component {name:?} is on a node that does not exist");
            let loaded = registered.map_or(Ok(()), |registered| registered.column.load(values));
            loaded.map_err(|cause| Invalid(format!("the component {name:?} cannot be read: {cause}")))?;
        }
        Ok(())
    }

    pub fn get<T: Component>(&self, is_resource: bool) -> Result<&Typed<T>, Invalid> {
        let registered = self.0.get(&TypeId::of::<T>()).filter(|registered| registered.is_resource == is_resource);
        registered
            .and_then(|registered| (&*registered.column as &dyn Any).downcast_ref())
            .ok_or_else(|| unregistered::<T>(is_resource, self.0.contains_key(&TypeId::of::<T>())))
    }

    pub fn get_mut<T: Component>(&mut self, is_resource: bool) -> Result<&mut Typed<T>, Invalid> {
        let registered = self.0.get_mut(&TypeId::of::<T>());
        let as_other = registered.is_some();
        registered
            .filter(|registered| registered.is_resource == is_resource)
            .and_then(|registered| (&mut *registered.column as &mut dyn Any).downcast_mut())
            .ok_or_else(|| unregistered::<T>(is_resource, as_other))
    }

    pub fn register<T: Component>(&mut self, name: &str, is_resource: bool) -> Result<(), Invalid> {
        require!(!self.0.contains_key(&TypeId::of::<T>()), "{} is already registered", type_name::<T>());
        require!(self.names().all(|known| known != name), "another type is already registered as {name:?}");
        self.0.insert(TypeId::of::<T>(), Registered { name: name.into(), is_resource, column: Typed::<T>::boxed() });
        Ok(())
    }
}

fn unregistered<T>(is_resource: bool, as_other: bool) -> Invalid {
    let (call, other) = if is_resource { ("register_resource", "component") } else { ("register", "resource") };
    Invalid(match as_other {
        true => format!("{} is registered as a {other}: use World::{call} in place of that", type_name::<T>()),
        false => format!("{} is not registered: call World::{call} first", type_name::<T>()),
    })
}

/// The first handle that an empty table issues.
pub(crate) fn resource_row() -> NodeHandle {
    NodeHandle::from_bits(u64::from(<kind::Node as ridge_handle::Kind>::ID) << 56 | 1 << 24).unwrap_or_default()
}
