//! The game's own state: the registered types, and a column of values for each.

pub mod codecs;
mod column;
mod merge;

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use ridge_data::{Invalid, NodeHandle, digest, kind, require};
use ridge_handle::{Snapshot, Table};
use ridge_value::{FieldNames, Schema};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::part::Part;
use crate::Result;
pub(crate) use column::{AnyColumn, EncodedColumn, Registration, resource_row};
use column::{AnyColumnSnapshot, Column, ColumnSnapshot, TypeInfo};

/// What a component or a resource must be. It may hold handles.
///
/// All that it serialises is in the checksum, so use `BTreeMap` and not `HashMap`. A value that changes is copied and
/// hashed whole. [`Schema`] says what becomes of saves when the type changes.
pub trait Component: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> Component for T {}

/// Where the values of a type are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Storage {
    /// One on each node that has one.
    Component,
    /// One in the world.
    Resource,
}

impl Storage {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Component => "component",
            Self::Resource => "resource",
        }
    }
}

type ColumnKey = (TypeId, Storage);

#[derive(Default)]
pub(crate) struct Components {
    columns: FxHashMap<ColumnKey, Box<dyn AnyColumn>>,
}

pub(crate) struct ComponentsSnapshot {
    columns: Vec<(ColumnKey, Box<dyn AnyColumnSnapshot>)>,
}

impl Components {
    pub fn register<T: Component>(&mut self, name: &str, storage: Storage, schema: Schema<T>) -> Result<()> {
        schema.check().map_err(|cause| cause.within(name))?;
        let type_id = TypeId::of::<T>();
        for known in self.registrations().filter(|known| !known.is_adopted) {
            require!(known.type_id != type_id, "{} is already registered", type_name::<T>());
            require!(*known.name != *name, "another type is already registered as {name:?}");
        }
        let registration = Registration { name: name.into(), storage, type_id, is_adopted: false };
        let info = Arc::new(TypeInfo::new(registration, schema));
        match self.column_mut::<T>(storage) {
            Ok(adopted) => adopted.info = info,
            Err(_) => {
                self.columns.insert((type_id, storage), Box::new(Column::new(info)));
            }
        }
        Ok(())
    }

    pub fn registrations(&self) -> impl Iterator<Item = &Registration> {
        self.columns().map(AnyColumn::registration)
    }

    pub fn columns(&self) -> impl Iterator<Item = &dyn AnyColumn> {
        self.columns.values().map(|column| &**column)
    }

    /// The column that a save means by a name. The game's own comes before one that a restore brought.
    pub fn column_named(&mut self, name: &str, storage: Storage) -> Option<&mut Box<dyn AnyColumn>> {
        let named = self.columns.values_mut().filter(|column| {
            let registration = column.registration();
            *registration.name == *name && registration.storage == storage
        });
        named.min_by_key(|column| column.registration().is_adopted)
    }

    /// The same types, with no values.
    pub fn emptied(&self) -> Self {
        Self { columns: self.columns.iter().map(|(&key, column)| (key, column.emptied())).collect() }
    }

    #[inline]
    pub fn table<T: Component>(&self) -> Result<&Table<T, kind::Node>> {
        Ok(&self.column(Storage::Component)?.table)
    }

    #[inline]
    pub fn table_mut<T: Component>(&mut self) -> Result<&mut Table<T, kind::Node>> {
        Ok(&mut self.column_mut(Storage::Component)?.table)
    }

    /// Gives a live node a component, or with `None` takes it away. Returns the one that it had.
    pub fn set<T: Component>(&mut self, node: NodeHandle, component: Option<T>) -> Result<Option<T>> {
        let table = self.table_mut()?;
        Ok(match (component, table.contains(node)) {
            (Some(component), true) => Some(table.replace(node, component)?),
            (Some(component), false) => table.insert_at(node, component).map(|()| None)?,
            (None, true) => Some(table.remove(node)?),
            (None, false) => None,
        })
    }

    pub fn remove_all(&mut self, node: NodeHandle) {
        for ((_, storage), column) in &mut self.columns {
            if *storage == Storage::Component {
                column.remove(node);
            }
        }
    }

    pub fn resource<T: Component>(&self) -> Result<&T> {
        let column = self.column(Storage::Resource)?;
        Ok(column.table.find(resource_row()).unwrap_or(&column.info.default))
    }

    pub fn resource_mut<T: Component>(&mut self) -> Result<&mut T> {
        let column = self.column_mut::<T>(Storage::Resource)?;
        if column.table.is_empty() {
            column.table.insert_at(resource_row(), column.info.default.clone())?;
        }
        Ok(&mut column.table[resource_row()])
    }

    #[inline]
    fn column<T: Component>(&self, storage: Storage) -> Result<&Column<T>, Invalid> {
        let column = self.columns.get(&(TypeId::of::<T>(), storage));
        let typed = column.and_then(|column| (&**column as &dyn Any).downcast_ref());
        typed.ok_or_else(|| unregistered::<T>(storage, self.columns.keys()))
    }

    #[inline]
    fn column_mut<T: Component>(&mut self, storage: Storage) -> Result<&mut Column<T>, Invalid> {
        self.column::<T>(storage)?;
        let column = self.columns.get_mut(&(TypeId::of::<T>(), storage));
        Ok(column.and_then(|column| (&mut **column as &mut dyn Any).downcast_mut()).expect("it was just found"))
    }
}

impl ComponentsSnapshot {
    pub fn table<T: Component>(&self) -> Result<&Snapshot<T, kind::Node>> {
        Ok(&self.column(Storage::Component)?.table)
    }

    pub fn resource<T: Component>(&self) -> Result<&T> {
        let column = self.column(Storage::Resource)?;
        Ok(column.table.find(resource_row()).unwrap_or(&column.info.default))
    }

    fn column<T: Component>(&self, storage: Storage) -> Result<&ColumnSnapshot<T>, Invalid> {
        let typed = self.find((TypeId::of::<T>(), storage)).and_then(|column| (column as &dyn Any).downcast_ref());
        typed.ok_or_else(|| unregistered::<T>(storage, self.columns.iter().map(|(key, _)| key)))
    }

    fn find(&self, wanted: ColumnKey) -> Option<&dyn AnyColumnSnapshot> {
        self.columns.iter().find(|(key, _)| *key == wanted).map(|(_, column)| &**column)
    }
}

impl Part for Components {
    type Snapshot = ComponentsSnapshot;

    fn snapshot(&mut self) -> ComponentsSnapshot {
        ComponentsSnapshot { columns: self.columns.iter_mut().map(|(&key, column)| (key, column.snapshot())).collect() }
    }

    /// A type that the snapshot has and this world lacks comes with it, so that nothing is lost.
    fn restore(&mut self, snapshot: &ComponentsSnapshot) {
        for (key, column) in &snapshot.columns {
            self.columns.entry(*key).or_insert_with(|| column.adopt());
        }
        for (&key, column) in &mut self.columns {
            column.restore(snapshot.find(key));
        }
    }

    /// It depends neither on the order of registration nor on types that were never used.
    fn checksum_terms(&self, fields: Option<&FieldNames>) -> impl Serialize {
        let sums = self.columns().map(|column| (&*column.registration().name, column.checksum(fields)));
        sums.filter(|&(_, sum)| sum != 0).fold(0u64, |total, named| total.wrapping_add(digest(&named)))
    }

    fn compact(&mut self) {
        for column in self.columns.values_mut() {
            column.compact();
        }
    }
}

#[cold]
fn unregistered<'a, T: 'static>(wanted: Storage, mut keys: impl Iterator<Item = &'a ColumnKey>) -> Invalid {
    let name = type_name::<T>();
    let call = if wanted == Storage::Resource { "register_resource" } else { "register" };
    Invalid::not_found(match keys.find(|(type_id, _)| *type_id == TypeId::of::<T>()) {
        Some((_, other)) => format!("{name} is registered as a {}: use World::{call} in place of that", other.noun()),
        None => format!("{name} is not registered: call World::{call} first"),
    })
}

/// The error for a live node that lacks a component.
#[cold]
pub(crate) fn missing<T>(node: impl std::fmt::Display) -> crate::Error {
    Invalid::not_found(format!("{node} has no {}", type_name::<T>())).into()
}
