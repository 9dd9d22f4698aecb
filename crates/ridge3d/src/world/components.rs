//! The calls on the game's own state.

use ridge_asset::NodeData;
use ridge_data::NodeHandle;
use ridge_handle::Mut;
use ridge_value::{FieldNames, Schema};

use super::World;
use crate::Result;
use crate::sim::components::{self, Component, Storage};

/// # Components and resources
///
/// A registered type is rewound, checksummed, saved and diffed with the rest of the world.
impl World {
    /// Lets nodes carry a type. The name identifies it in saves and between peers, so keep it when the type is renamed.
    pub fn register<T: Component>(&mut self, name: &str) -> Result<()> {
        self.register_with::<T>(name, Schema::new())
    }

    /// [`World::register`] for a type that has changed since saves were made.
    pub fn register_with<T: Component>(&mut self, name: &str, schema: Schema<T>) -> Result<()> {
        self.state.components.register(name, Storage::Component, schema)
    }

    /// Gives the world one value of a type, which starts as its default.
    pub fn register_resource<T: Component>(&mut self, name: &str) -> Result<()> {
        self.register_resource_with::<T>(name, Schema::new())
    }

    /// [`World::register_resource`] for a type that has changed since saves were made.
    pub fn register_resource_with<T: Component>(&mut self, name: &str, schema: Schema<T>) -> Result<()> {
        self.state.components.register(name, Storage::Resource, schema)
    }

    /// The names of the components and resources that have been registered, in no order.
    pub fn registered_names(&self) -> impl Iterator<Item = &str> {
        self.state.components.registrations().filter(|known| !known.is_adopted).map(|known| &*known.name)
    }

    /// Gives a node a component, and returns the one that it had.
    pub fn insert<T: Component>(&mut self, node: NodeHandle, component: T) -> Result<Option<T>> {
        self.state.nodes.get(node)?;
        self.state.components.set(node, Some(component))
    }

    /// Takes a component from a node, if it has one.
    pub fn remove<T: Component>(&mut self, node: NodeHandle) -> Result<Option<T>> {
        self.state.nodes.get(node)?;
        self.state.components.set(node, None)
    }

    /// Whether a handle names a node that has a component.
    pub fn has<T: Component>(&self, node: NodeHandle) -> bool {
        self.state.components.table::<T>().is_ok_and(|table| table.contains(node))
    }

    /// A node's component.
    pub fn get<T: Component>(&self, node: NodeHandle) -> Result<&T> {
        self.state.components.table()?.find(node).ok_or_else(|| match self.state.nodes.get(node) {
            Ok(_) => components::missing::<T>(self.state.nodes.describe(node)),
            Err(stale) => stale.into(),
        })
    }

    /// A node's component, to change. It is copied by the next snapshot and hashed by the next checksum.
    pub fn get_mut<T: Component>(&mut self, node: NodeHandle) -> Result<&mut T> {
        self.get::<T>(node)?;
        Ok(&mut self.state.components.table_mut()?[node])
    }

    /// Every component of a type, in slot order.
    pub fn each<T: Component>(&self) -> Result<impl Iterator<Item = (NodeHandle, &T)>> {
        Ok(self.state.components.table()?.iter())
    }

    /// Every component of a type, in slot order, to change. Only those that are written to are copied and hashed again.
    ///
    /// ```
    /// # let mut world = ridge3d::World::new();
    /// # world.register::<u32>("cooldown")?;
    /// for (_, mut cooldown) in world.each_mut::<u32>()? {
    ///     if *cooldown > 0 {
    ///         *cooldown -= 1;
    ///     }
    /// }
    /// # Ok::<(), ridge3d::Error>(())
    /// ```
    pub fn each_mut<T: Component>(&mut self) -> Result<impl Iterator<Item = (NodeHandle, Mut<'_, T>)>> {
        Ok(self.state.components.table_mut()?.iter_tracked())
    }

    /// The nodes that have a component, in slot order, to go through while changing the world.
    pub fn nodes_with<T: Component>(&self) -> Result<Vec<NodeHandle>> {
        Ok(self.each::<T>()?.map(|(node, _)| node).collect())
    }

    /// A resource.
    pub fn resource<T: Component>(&self) -> Result<&T> {
        self.state.components.resource()
    }

    /// A resource, to change.
    pub fn resource_mut<T: Component>(&mut self) -> Result<&mut T> {
        self.state.components.resource_mut()
    }

    /// Gives nodes a registered component from one field of their `extras`, such as a custom property in Blender.
    pub fn read_extra<T: Component>(&mut self, field: &str) -> Result<()> {
        let field = field.to_owned();
        self.add_codec(move |data| data.extra::<T>(&field))
    }

    /// Gives nodes a registered component from one of their glTF extensions.
    pub fn read_extension<T: Component>(&mut self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.add_codec(move |data| data.extension::<T>(&name))
    }

    /// Gives nodes whatever registered component a function of yours makes of their data.
    ///
    /// When a template is spawned, each codec sees each node that has `extras` or an unknown extension. If one fails or
    /// panics, nothing is spawned. Codecs are rules of the simulation, so all peers need the same ones.
    pub fn add_codec<T: Component, E: std::fmt::Display>(
        &mut self,
        decode: impl Fn(&NodeData) -> Result<Option<T>, E> + Send + Sync + 'static,
    ) -> Result<()> {
        self.state.components.table::<T>()?;
        self.codecs.add(decode);
        Ok(())
    }

    /// Adds the names of the fields that its components and resources have.
    pub(crate) fn note_fields(&self, fields: &mut FieldNames) {
        for column in self.state.components.columns() {
            column.note_fields(fields);
        }
    }

    /// What its checksum would be if its components and resources had only these fields.
    pub(crate) fn checksum_of_fields(&self, fields: &FieldNames) -> u64 {
        self.state.checksum(Some(fields))
    }
}
