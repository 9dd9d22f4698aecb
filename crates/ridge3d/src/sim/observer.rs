//! Following a world at the cost of what changes in it. [`Feed`](crate::Feed) is built on this, and a follower of your
//! own can be too.

use ridge_asset::{SceneNode, Template};
use ridge_data::{ColliderHandle, Look, LookSubject, NodeHandle, SpawnHandle, Transform, Vec3};
use ridge_handle::Cursor;

use super::State;
use super::animation::sampling;
use super::events::owner_node;
use super::nodes::Node;
use super::poses::Poses;
use super::spawns::{Spawn, StableId, member_index};
use crate::Result;

/// A read-only view of a world, from [`World::observe`](crate::World::observe).
///
/// Each `changed_` call lists what may differ from when its [`Cursor`] last looked, across steps, restores and loads.
/// Use one cursor for each.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    pub(crate) state: &'a State,
    pub(crate) restores: u64,
}

impl<'a> Observer<'a> {
    /// How often the world has been restored or loaded. By this a follower tells a correction from a movement.
    pub fn restores(self) -> u64 {
        self.restores
    }

    /// The slots of the nodes that were made, changed or removed, each with what it holds now.
    pub fn changed_nodes(self, cursor: &mut Cursor) -> impl Iterator<Item = (usize, Option<NodeRef<'a>>)> + use<'a> {
        let changes = self.state.nodes.table().changes(cursor);
        changes.map(move |change| {
            (change.slot, change.now.map(|(handle, node)| NodeRef { state: self.state, handle, node }))
        })
    }

    /// The same for spawns, which change when a clip is started, steered or stopped, and not as it runs.
    pub fn changed_spawns(self, cursor: &mut Cursor) -> impl Iterator<Item = (usize, Option<SpawnRef<'a>>)> + use<'a> {
        let changes = self.state.spawns.table().changes(cursor);
        changes.map(|change| (change.slot, change.now.map(|(handle, spawn)| SpawnRef { handle, spawn })))
    }

    /// The nodes whose bodies have moved or changed.
    pub fn changed_bodies(self, cursor: &mut Cursor) -> impl Iterator<Item = NodeHandle> + use<'a> {
        let physics = &self.state.physics;
        physics.moved_bodies(cursor).filter_map(|body| owner_node(physics.body_owner(body).ok()?))
    }

    /// A node.
    #[inline]
    pub fn node(self, handle: NodeHandle) -> Result<NodeRef<'a>> {
        Ok(NodeRef { state: self.state, handle, node: self.state.nodes.get(handle)? })
    }

    /// A spawn, if it is alive.
    pub fn spawn(self, handle: SpawnHandle) -> Option<SpawnRef<'a>> {
        self.state.spawns.table().find(handle).map(|spawn| SpawnRef { handle, spawn })
    }

    /// What a node is known by when a replay gives it another handle.
    pub fn stable_id(self, node: NodeHandle) -> StableId {
        self.state.spawns.stable_id(&self.state.nodes, node)
    }

    /// The live node that is known by an id now.
    pub fn node_with_id(self, id: StableId) -> Option<NodeHandle> {
        let node = match id {
            StableId::Keyed(key, index) => *self.state.spawns.with_key(key)?.members().get(member_index(index))?,
            StableId::Handle(bits) => owner_node(bits)?,
        };
        self.state.nodes.contains(node).then_some(node)
    }
}

/// A live node, which can be asked many things for one lookup. It displays as its handle and name.
#[derive(Clone, Copy)]
pub struct NodeRef<'a> {
    state: &'a State,
    handle: NodeHandle,
    node: &'a Node,
}

impl<'a> NodeRef<'a> {
    /// Its handle.
    #[inline]
    pub fn handle(self) -> NodeHandle {
        self.handle
    }

    /// Its parent.
    #[inline]
    pub fn parent(self) -> Option<NodeHandle> {
        self.node.parent()
    }

    /// Its children, in the order in which they were added.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.state.nodes.children(self.node).map(move |(handle, node)| Self { handle, node, ..self })
    }

    /// Whether it is set to be drawn, whatever those above it are.
    #[inline]
    pub fn is_visible(self) -> bool {
        self.node.visible
    }

    /// Whether its pose comes from its body or its agent, and so owes nothing to its parent.
    #[inline]
    pub fn is_in_world_space(self) -> bool {
        self.node.is_in_world_space()
    }

    /// Its transform now: in world space if it [is](NodeRef::is_in_world_space), and otherwise in its parent's.
    #[inline]
    pub fn own_transform(self) -> Transform {
        self.state.poses().own_transform(self.node)
    }

    /// The tick in which it, or the body that leads it, last jumped. Drawing must not smear it across that.
    #[inline]
    pub fn teleported_at(self) -> Option<u64> {
        let body = self.node.leading_body().and_then(|body| self.state.physics.teleported_at(body).ok()?);
        self.node.teleported.max(body)
    }

    /// The weights of its mesh's morph targets at a time of the world.
    pub fn morph_weights(self, time: f64) -> Vec<f32> {
        Poses { time, ..self.state.poses() }.morph_weights(self.node)
    }

    /// What its spawn's clips make of its visibility, its light or its camera at a time of the world.
    pub fn look<L: Look>(self, time: f64, rest: L) -> L {
        match self.spawn().zip(self.index()) {
            Some((spawn, index)) => spawn.look(LookSubject::Node(index), time, rest),
            None => rest,
        }
    }

    /// The template that it came from, and what that says of it.
    #[inline]
    pub fn source(self) -> Option<(&'a Template, &'a SceneNode)> {
        self.state.spawns.source_of(self.node)
    }

    /// Its index in that template.
    pub fn index(self) -> Option<u32> {
        self.node.origin?.index
    }

    /// The spawn that made it.
    pub fn spawn(self) -> Option<SpawnRef<'a>> {
        self.node.origin.map(|origin| SpawnRef { handle: origin.spawn, spawn: &self.state.spawns[origin.spawn] })
    }

    /// The colliders that its template gave it, and the scale that their shapes have been stretched by.
    pub fn colliders(self) -> (&'a [ColliderHandle], Vec3) {
        (self.node.colliders(), self.node.physics().map_or(Vec3::ONE, |physics| physics.scale))
    }
}

impl std::fmt::Display for NodeRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.state.nodes.describe(self.handle))
    }
}

/// A live copy of a template.
#[derive(Clone, Copy)]
pub struct SpawnRef<'a> {
    handle: SpawnHandle,
    spawn: &'a Spawn,
}

impl<'a> SpawnRef<'a> {
    /// Its handle.
    pub fn handle(self) -> SpawnHandle {
        self.handle
    }

    /// What it is a copy of.
    pub fn template(self) -> &'a Template {
        &self.spawn.template
    }

    /// The node for each of the template's. Some may have been despawned.
    pub fn nodes(self) -> &'a [NodeHandle] {
        self.spawn.nodes()
    }

    /// The clips that its poses depend on, by their indices in the template.
    pub fn clips(self) -> impl Iterator<Item = usize> {
        self.spawn.clocks.clips()
    }

    /// What its clips make of one of its template's nodes or materials at a time of the world.
    pub fn look<L: Look>(self, subject: LookSubject, time: f64, rest: L) -> L {
        sampling::look(&self.spawn.template, &self.spawn.clocks, subject, time, rest)
    }

    /// The time of the world from which its clips change nothing more. It is infinite for a loop.
    pub fn animated_until(self) -> f64 {
        self.spawn.clocks.stop_at(&self.spawn.template)
    }
}
