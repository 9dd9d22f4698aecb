//! A world at one moment, and the questions that it answers without being restored.

use std::sync::Arc;

use ridge_data::{Affine3A, BodyHandle, Motion, NodeHandle, Transform};
use ridge_physics::Queries;

use super::lineage::Lineage;
use crate::Result;
use crate::sim::StateSnapshot;
use crate::sim::components::{self, Component};
use crate::sim::spawns::Key;

/// A whole world at one moment. It shares all that has not changed, and cloning it costs a reference count.
///
/// It answers questions about the past as the [`World`](crate::World) did then, as lag compensation needs. Nothing is
/// restored to answer them.
#[derive(Clone)]
pub struct Snapshot(Arc<(StateSnapshot, Lineage)>);

impl Snapshot {
    pub(super) fn new(state: StateSnapshot, lineage: Lineage) -> Self {
        Self(Arc::new((state, lineage)))
    }

    pub(crate) fn state(&self) -> &StateSnapshot {
        &self.0.0
    }

    pub(crate) fn lineage(&self) -> &Lineage {
        &self.0.1
    }

    /// Drops what can be made again from the snapshot of the tick before, unless a clone would keep it anyway.
    pub(super) fn thin(&mut self, previous: &Self) {
        if let Some((state, _)) = Arc::get_mut(&mut self.0) {
            state.physics.thin(&previous.state().physics);
        }
    }

    /// The tick at which it was taken.
    pub fn tick(&self) -> u64 {
        self.state().physics.tick()
    }

    /// The simulated time then, in seconds.
    pub fn time(&self) -> f64 {
        self.state().globals.time
    }

    /// Ray casts and the like. [`World::node_of`](crate::World::node_of) gives the node of a hit.
    pub fn queries(&self) -> Queries<'_> {
        self.state().physics.queries()
    }

    /// Where a body was and how it moved.
    pub fn motion(&self, body: BodyHandle) -> Result<&Motion> {
        Ok(self.state().physics.motion(body)?)
    }

    /// How many bodies and colliders the solver held. The memory that a snapshot takes follows these.
    pub fn solver_load(&self) -> (usize, usize) {
        self.state().physics.solver_load()
    }

    /// Whether a handle named a node.
    pub fn contains(&self, node: NodeHandle) -> bool {
        self.state().nodes.rows().find(node).is_some()
    }

    /// The root of the spawn that had a key.
    pub fn find_key(&self, key: Key) -> Option<NodeHandle> {
        self.state().spawns.with_key(key).map(|spawn| spawn.root())
    }

    /// A node's parent.
    pub fn parent(&self, node: NodeHandle) -> Result<Option<NodeHandle>> {
        Ok(self.state().nodes.rows().get(node)?.parent())
    }

    /// A node's transform in its parent's space.
    pub fn transform(&self, node: NodeHandle) -> Result<Transform> {
        Ok(self.state().poses().local_transform(node)?)
    }

    /// A node's transform in world space, without any shear.
    pub fn world_transform(&self, node: NodeHandle) -> Result<Transform> {
        Ok(self.state().poses().placement(node)?.transform)
    }

    /// A node's transform in world space, exactly as it was drawn.
    pub fn world_matrix(&self, node: NodeHandle) -> Result<Affine3A> {
        Ok(self.state().poses().world_matrix(node)?)
    }

    /// Whether a handle named a node that had a component.
    pub fn has<T: Component>(&self, node: NodeHandle) -> bool {
        self.state().components.table::<T>().is_ok_and(|table| table.find(node).is_some())
    }

    /// A node's component.
    pub fn get<T: Component>(&self, node: NodeHandle) -> Result<&T> {
        self.state().nodes.rows().get(node)?;
        let component = self.state().components.table()?.find(node);
        component.ok_or_else(|| components::missing::<T>(format_args!("at tick {}, {node:?}", self.tick())))
    }

    /// Every component of a type, in slot order.
    pub fn each<T: Component>(&self) -> Result<impl Iterator<Item = (NodeHandle, &T)>> {
        Ok(self.state().components.table()?.iter())
    }

    /// A resource.
    pub fn resource<T: Component>(&self) -> Result<&T> {
        self.state().components.resource()
    }
}
