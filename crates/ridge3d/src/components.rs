use std::any::type_name;

use ridge_data::{Invalid, NodeHandle};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::columns::{Typed, resource_row};
use crate::{Result, World};

/// What a component or a resource must be. It may hold handles.
///
/// All that it serialises is in the checksum, so use `BTreeMap` and not `HashMap`. When a save lacks a field that the
/// type has gained since, the field is taken from `Default`.
///
/// A value that changes is copied and hashed whole. Keep large runs of bytes in [`Bytes`](ridge_asset::Bytes), which
/// is saved in one piece; a `Vec<u8>` is saved a number at a time.
pub trait Component: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> Component for T {}

/// # Components and resources
///
/// A registered type is rewound, checksummed, saved and diffed with the rest of the world.
impl World {
    /// Lets nodes carry a type. The name identifies it in saves and between peers, so keep it when the type is renamed.
    pub fn register<T: Component>(&mut self, name: &str) -> Result<()> {
        Ok(self.columns.register::<T>(name, false)?)
    }

    /// Gives the world one value of a type, which starts as its default.
    pub fn register_resource<T: Component>(&mut self, name: &str) -> Result<()> {
        Ok(self.columns.register::<T>(name, true)?)
    }

    /// Gives a node a component, and returns the one that it had.
    pub fn insert<T: Component>(&mut self, node: NodeHandle, component: T) -> Result<Option<T>> {
        self.nodes.get(node)?;
        let table = &mut self.columns.get_mut(false)?.table;
        Ok(if table.contains(node) {
            Some(table.replace(node, component)?)
        } else {
            table.insert_at(node, component).map(|()| None)?
        })
    }

    /// Takes a component from a node, if it has one.
    pub fn remove<T: Component>(&mut self, node: NodeHandle) -> Result<Option<T>> {
        self.nodes.get(node)?;
        Ok(self.columns.get_mut(false)?.table.remove(node).ok())
    }

    /// Whether a handle names a node that has a component.
    pub fn has<T: Component>(&self, node: NodeHandle) -> bool {
        self.columns.get::<T>(false).is_ok_and(|column| column.table.contains(node))
    }

    /// A node's component.
    pub fn get<T: Component>(&self, node: NodeHandle) -> Result<&T> {
        self.columns.get(false)?.table.find(node).ok_or_else(|| match self.nodes.get(node) {
            Ok(_) => Invalid(format!("{} has no {}", self.describe(node), type_name::<T>())).into(),
            Err(refusal) => refusal.into(),
        })
    }

    /// A node's component, to change. It is copied by the next snapshot and hashed by the next checksum.
    pub fn get_mut<T: Component>(&mut self, node: NodeHandle) -> Result<&mut T> {
        self.get::<T>(node)?;
        Ok(&mut self.columns.get_mut(false)?.table[node])
    }

    /// Every component of a type, in slot order.
    pub fn each<T: Component>(&self) -> Result<impl Iterator<Item = (NodeHandle, &T)>> {
        Ok(self.columns.get(false)?.table.iter())
    }

    /// Every component of a type, in slot order, to change.
    pub fn each_mut<T: Component>(&mut self) -> Result<impl Iterator<Item = (NodeHandle, &mut T)>> {
        Ok(self.columns.get_mut(false)?.table.iter_mut())
    }

    /// The nodes that have a component, in slot order, to go through while changing the world.
    pub fn nodes_with<T: Component>(&self) -> Result<Vec<NodeHandle>> {
        Ok(self.each::<T>()?.map(|(node, _)| node).collect())
    }

    /// A resource.
    pub fn resource<T: Component>(&self) -> Result<&T> {
        let Typed { table, default, .. } = self.columns.get(true)?;
        Ok(table.find(resource_row()).unwrap_or(default))
    }

    /// A resource, to change.
    pub fn resource_mut<T: Component>(&mut self) -> Result<&mut T> {
        let table = &mut self.columns.get_mut(true)?.table;
        if table.is_empty() {
            table.insert_at(resource_row(), T::default())?;
        }
        Ok(&mut table[resource_row()])
    }
}
