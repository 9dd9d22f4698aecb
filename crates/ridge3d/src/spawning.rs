use std::sync::Arc;

use ridge_asset::{SceneNode, Template};
use ridge_data::{Invalid, NodeHandle, SpawnHandle, Transform, digest, require};
use ridge_physics::Host;
use serde::{Deserialize, Serialize};

use crate::animation::Clocks;
use crate::nodes::Node;
use crate::solids::Solid;
use crate::{Result, World};

/// A name of your own for a spawn, such as (player, shot).
///
/// When a rollback replays a spawn after some other one that was not there before, it gets other handles. By its key,
/// lookups, events and smoothing still know it as the same thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64, pub u64);

/// One copy of a template. It lives as long as any of its nodes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Spawn<T = Template> {
    pub template: T,
    pub key: Option<Key>,
    pub clocks: Clocks,
    /// The root, and then the node for each of the template's. Some may have been despawned.
    #[serde(skip)]
    pub nodes: Arc<[NodeHandle]>,
    #[serde(skip)]
    pub alive: usize,
}

impl<T> Spawn<T> {
    /// The same spawn with its template named another way, and without what is derived.
    pub fn with_template<U>(&self, template: U) -> Spawn<U> {
        Spawn { template, key: self.key, clocks: self.clocks, nodes: Arc::default(), alive: 0 }
    }

    pub fn node(&self, at: u32) -> NodeHandle {
        self.nodes[1 + at as usize]
    }
}

/// # Spawning
impl World {
    /// Adds a copy of a template under a new root node, and returns that. All of it is added or, on an error, none.
    #[track_caller]
    pub fn spawn(&mut self, template: &Template, transform: impl Into<Transform>) -> Result<NodeHandle> {
        self.spawn_as(template, transform.into(), None)
    }

    /// [`World::spawn`] with a key that no live spawn has.
    #[track_caller]
    pub fn spawn_keyed(
        &mut self,
        template: &Template,
        transform: impl Into<Transform>,
        key: Key,
    ) -> Result<NodeHandle> {
        require!(!self.loose.keys.contains_key(&key), "a spawn with {key:?} is already in the world");
        self.spawn_as(template, transform.into(), Some(key))
    }

    /// The root of the spawn with a key.
    pub fn find_key(&self, key: Key) -> Option<NodeHandle> {
        self.loose.keys.get(&key).map(|&spawn| self.spawns[spawn].nodes[0]).filter(|&root| self.contains(root))
    }

    /// The key of the spawn that a node is from.
    pub fn key(&self, node: NodeHandle) -> Result<Option<Key>> {
        Ok(self.nodes.get(node)?.origin.and_then(|(spawn, _)| self.spawns[spawn].key))
    }

    /// The root of the spawn that a node is from, unless that has been despawned.
    pub fn root(&self, node: NodeHandle) -> Result<Option<NodeHandle>> {
        Ok(self
            .nodes
            .get(node)?
            .origin
            .map(|(spawn, _)| self.spawns[spawn].nodes[0])
            .filter(|&root| self.contains(root)))
    }

    /// Removes a node and all below it, with their bodies, colliders, joints, agents and components.
    pub fn despawn(&mut self, node: NodeHandle) -> Result<()> {
        let doomed: Vec<_> = self.descendants(node)?.collect();
        self.unlink(node);
        for &handle in doomed.iter().rev() {
            self.note_departure(handle);
            #[cfg(feature = "nav")]
            self.free_agent_of(handle);
            self.columns.remove(handle);
            let Node { origin, solid, .. } = self.nodes.remove(handle)?;
            solid.into_iter().for_each(|solid| self.free_solid(*solid));
            if let Some((spawn, _)) = origin {
                self.leave(spawn);
            }
        }
        Ok(())
    }

    pub(crate) fn spawn_of(&self, node: NodeHandle) -> Result<SpawnHandle> {
        let origin = self.nodes.get(node)?.origin;
        Ok(origin.ok_or_else(|| Invalid(format!("{} is not from a template", self.describe(node))))?.0)
    }

    /// Joints may have gone with their bodies, and a collider that was moved to another body with that.
    fn free_solid(&mut self, Solid { body, colliders, joints, .. }: Solid) {
        joints.into_iter().for_each(|joint| _ = self.physics.free_joint(joint));
        colliders.into_iter().for_each(|collider| _ = self.physics.free_owned_collider(collider));
        body.into_iter().for_each(|body| _ = self.physics.free_owned_body(body));
    }

    pub(crate) fn leave(&mut self, handle: SpawnHandle) {
        self.spawns[handle].alive -= 1;
        if let Some(spawn) = (self.spawns[handle].alive == 0).then(|| self.spawns.remove(handle).ok()).flatten() {
            spawn.key.map(|key| self.loose.keys.remove_mut(&key));
            self.loose.drivers.remove_mut(&handle);
        }
    }

    #[track_caller]
    fn spawn_as(&mut self, template: &Template, transform: Transform, key: Option<Key>) -> Result<NodeHandle> {
        let (transform, count) = (transform.checked()?, 1 + template.nodes.len());
        self.nodes.check_room(count).and(self.spawns.check_room(1))?;
        let plan = template.is_physical().then(|| self.plan(template, transform)).transpose()?;
        let mut components = Vec::new();
        for at in 0..if self.codecs.is_empty() { 0 } else { template.nodes.len() } {
            components.extend(self.decode(template, at, None)?.into_iter().map(|component| (at, component)));
        }

        let salt = digest(&(self.tick(), template, transform, key));
        let record =
            Spawn { template: template.clone(), key, clocks: Clocks::default(), nodes: Arc::default(), alive: count };
        let spawn = self.spawns.insert_digested(salt, record)?;
        let mut nodes = Vec::with_capacity(count);
        nodes.push(self.nodes.insert_digested(salt, Node { origin: Some((spawn, None)), ..Node::new(transform) })?);
        self.nodes.set_label(nodes[0], template.name.clone())?;
        for (source, at) in template.nodes.iter().zip(0..) {
            let parent = nodes[source.parent.map_or(0, |parent| 1 + parent as usize)];
            nodes.push(self.add_node(spawn, at, source, parent, salt)?);
        }
        plan.map_or(Ok(()), |plan| self.carry_out(plan, &nodes[1..]))?;
        components.into_iter().try_for_each(|(at, component)| component.apply(self, nodes[1 + at]))?;
        key.into_iter().for_each(|key| self.loose.keys.insert_mut(key, spawn));
        let root = nodes[0];
        self.spawns[spawn].nodes = nodes.into();
        Ok(root)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn add_node(
        &mut self,
        spawn: SpawnHandle,
        at: u32,
        source: &SceneNode,
        parent: NodeHandle,
        salt: u64,
    ) -> Result<NodeHandle> {
        let record = Node { origin: Some((spawn, Some(at))), ..Node::new(source.transform) };
        let node = self.nodes.insert_digested(salt.wrapping_add(1 + u64::from(at)), record)?;
        source.name.clone().map_or(Ok(()), |name| self.nodes.set_label(node, name))?;
        self.link(node, parent);
        Ok(node)
    }
}
