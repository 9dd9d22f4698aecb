//! The calls that make, replace and remove nodes.

use ridge_asset::{SceneNode, Template};
use ridge_data::{NodeHandle, Transform};

use super::World;
use crate::Result;
use crate::sim::spawns::{Key, Spawn};
use crate::sim::{reload, spawning};

/// # Spawning and reloading
impl World {
    /// Makes an empty node, to group others or to carry components.
    #[track_caller]
    pub fn create_node(&mut self, name: &str, transform: impl Into<Transform>) -> Result<NodeHandle> {
        spawning::create_node(&mut self.state, name, transform.into())
    }

    /// Adds a copy of a template under a new root node, and returns that. All of it is added or, on an error, none.
    #[track_caller]
    pub fn spawn(&mut self, template: &Template, transform: impl Into<Transform>) -> Result<NodeHandle> {
        spawning::spawn(&mut self.state, &self.codecs, template, transform.into(), None)
    }

    /// [`World::spawn`] with a key that no live spawn has.
    #[track_caller]
    pub fn spawn_keyed(
        &mut self,
        template: &Template,
        transform: impl Into<Transform>,
        key: Key,
    ) -> Result<NodeHandle> {
        spawning::spawn(&mut self.state, &self.codecs, template, transform.into(), Some(key))
    }

    /// Removes a node and all below it, with their bodies, colliders, joints, agents and components.
    pub fn despawn(&mut self, node: NodeHandle) -> Result<()> {
        spawning::despawn(&mut self.state, node)
    }

    /// The root of the spawn with a key.
    pub fn find_key(&self, key: Key) -> Option<NodeHandle> {
        self.state.spawns.with_key(key).map(Spawn::root)
    }

    /// The key of the spawn that a node is from, while that has its root.
    pub fn key(&self, node: NodeHandle) -> Result<Option<Key>> {
        Ok(self.spawn_that_made(node)?.and_then(|spawn| spawn.key))
    }

    /// The root of the spawn that a node is from, unless that has been despawned.
    pub fn root(&self, node: NodeHandle) -> Result<Option<NodeHandle>> {
        Ok(self.spawn_that_made(node)?.map(Spawn::root).filter(|&root| self.contains(root)))
    }

    /// The template that a node came from, and what that says of it. `None` for a spawn's root and for an empty node.
    pub fn source(&self, node: NodeHandle) -> Result<Option<(&Template, &SceneNode)>> {
        Ok(self.state.spawns.source_of(self.state.nodes.get(node)?))
    }

    /// Updates every spawn of an earlier version of this scene, as by [`World::replace_template`], and returns how many
    /// those are. Pass it what a [`Watcher`](ridge_asset::Watcher) has loaded.
    ///
    /// It is a call on the simulation like any other: peers must make it at the same tick, and a snapshot from before
    /// it restores the old templates.
    pub fn reload(&mut self, newer: &Template) -> Result<usize> {
        reload::reload(&mut self.state, &self.codecs, newer)
    }

    /// Gives the spawn that a node is from another template, such as a material variant or a later version.
    ///
    /// A node with the same path of names keeps its handle, body, components and state, and takes only what differs
    /// between the two templates. One that was despawned stays so. Whatever you put under a node that is now gone moves
    /// up to its parent.
    pub fn replace_template(&mut self, node: NodeHandle, template: &Template) -> Result<()> {
        let spawn = spawning::spawn_of(&self.state, node)?;
        self.state.atomically(|state| reload::replace_template(state, &self.codecs, spawn, template))
    }

    fn spawn_that_made(&self, node: NodeHandle) -> Result<Option<&Spawn>> {
        Ok(self.state.nodes.get(node)?.origin.map(|origin| &self.state.spawns[origin.spawn]))
    }
}
