use std::sync::Arc;

use ridge_asset::{SceneNode, Template};
use ridge_data::{
    ColliderDesc, Filter, JointDesc, Motion, NodeHandle, Pose, SpawnHandle, Transform, Vec3, digest, require,
};
use ridge_handle::CAPACITY;
use ridge_physics::{Geometry, Host};
use serde::{Deserialize, Serialize};

use crate::animation::Clocks;
use crate::nodes::Node;
use crate::solids::{Solid, geometry_at, offset_on};
use crate::world::layer_in;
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

/// All the physics of a spawn, worked out and checked before anything is made.
#[derive(Default)]
struct Plan {
    parts: Vec<Part>,
    /// For each of the template's joints: the nodes with its bodies, and its frames on those.
    joints: Vec<([Option<u32>; 2], [Pose; 2])>,
    layers: Arc<Vec<String>>,
}

struct Part {
    at: u32,
    scale: Vec3,
    motion: Option<Motion>,
    /// The node whose body its colliders belong to.
    owner: Option<u32>,
    colliders: Vec<(Geometry, ColliderDesc)>,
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

    /// Removes a node and all below it, with their bodies, colliders, joints and components.
    pub fn despawn(&mut self, node: NodeHandle) -> Result<()> {
        let doomed: Vec<_> = self.descendants(node)?.collect();
        self.unlink(node);
        for &handle in doomed.iter().rev() {
            self.note_departure(handle);
            self.columns.remove(handle);
            let Node { origin, solid, .. } = self.nodes.remove(handle)?;
            solid.into_iter().for_each(|solid| self.free_solid(*solid));
            if let Some((spawn, _)) = origin {
                self.leave(spawn);
            }
        }
        Ok(())
    }

    /// Joints may have gone with their bodies, and a collider that was moved to another body with that.
    fn free_solid(&mut self, Solid { body, colliders, joints, .. }: Solid) {
        joints.into_iter().for_each(|joint| _ = self.physics.free_joint(joint));
        colliders.into_iter().for_each(|collider| _ = self.physics.free_owned_collider(collider));
        body.into_iter().for_each(|body| _ = self.physics.free_owned_body(body));
    }

    fn leave(&mut self, handle: SpawnHandle) {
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

        let salt = digest(&(self.tick(), template, transform, key));
        let record =
            Spawn { template: template.clone(), key, clocks: Clocks::default(), nodes: Arc::default(), alive: count };
        let spawn = self.spawns.insert_digested(salt, record)?;
        let mut nodes = Vec::with_capacity(count);
        nodes.push(self.nodes.insert_digested(salt, Node { origin: Some((spawn, None)), ..Node::new(transform) })?);
        self.nodes.set_label(nodes[0], template.name.clone())?;
        for (source, at) in template.nodes.iter().zip(0..) {
            let record = Node { origin: Some((spawn, Some(at))), ..Node::new(source.transform) };
            let node = self.nodes.insert_digested(salt.wrapping_add(1 + u64::from(at)), record)?;
            source.name.clone().map_or(Ok(()), |name| self.nodes.set_label(node, name))?;
            self.link(node, nodes[source.parent.map_or(0, |parent| 1 + parent as usize)]);
            nodes.push(node);
        }
        plan.map_or(Ok(()), |plan| self.carry_out(plan, template, &nodes[1..]))?;
        key.into_iter().for_each(|key| self.loose.keys.insert_mut(key, spawn));
        let root = nodes[0];
        self.spawns[spawn].nodes = nodes.into();
        Ok(root)
    }

    fn plan(&self, template: &Template, root: Transform) -> Result<Plan> {
        let mut plan = Plan { layers: self.loose.layers.clone(), ..Plan::default() };
        let bits: Vec<u32> =
            template.systems.iter().map(|name| layer_in(&mut plan.layers, name)).collect::<Result<_, _>>()?;
        // The template's unnamed bits are all alike, and stand for every system that it does not know.
        let translate = |own: u32, others: bool| {
            let rest = if others { !1 & !bits.iter().fold(0, |all, bit| all | bit) } else { 0 };
            bits.iter().zip(1..).filter(|(_, at)| own >> at & 1 == 1).fold(own & 1 | rest, |all, (bit, _)| all | bit)
        };
        let mut at = 0..;
        let places = template.accumulate(|above: Option<(Transform, Option<u32>)>, node: &SceneNode| {
            let (parent, owner) = above.unwrap_or((root, None));
            (parent.compose(node.transform), at.next().filter(|_| node.body.is_some()).or(owner))
        });
        let offset =
            |at: usize| offset_on(places[at].1.map(|owner| places[owner as usize].0.pose()), places[at].0.pose());

        for (at, node) in
            template.nodes.iter().enumerate().filter(|(_, node)| node.body.is_some() || !node.colliders.is_empty())
        {
            let (place, owner) = (places[at].0.checked()?, places[at].1);
            let motion = node.body.map(|body| {
                let (linear_velocity, angular_velocity) =
                    (place.rotation * body.linear_velocity, place.rotation * body.angular_velocity);
                Motion { pose: place.pose(), linear_velocity, angular_velocity, asleep: false }.checked()
            });
            let colliders = node.colliders.iter().map(|collider| {
                let Filter { layers, mask } = collider.desc.filter;
                let filter = if bits.is_empty() {
                    collider.desc.filter
                } else {
                    Filter { layers: translate(layers, false), mask: translate(mask, mask & 1 == 1) }
                };
                let desc = ColliderDesc {
                    pose: offset(at)?,
                    filter,
                    enabled: collider.desc.enabled && place.scale != Vec3::ZERO,
                    ..collider.desc
                };
                Ok((geometry_at(collider, place.scale)?, desc))
            });
            plan.parts.push(Part {
                at: at as u32,
                scale: place.scale,
                motion: motion.transpose()?,
                owner,
                colliders: colliders.collect::<Result<_>>()?,
            });
        }
        for joint in &template.joints {
            let [first, second] = joint.nodes.map(|at| at as usize);
            plan.joints.push(([places[first].1, places[second].1], [offset(first)?, offset(second)?]));
        }
        let needed = plan.parts.iter().map(|part| part.colliders.len().max(1)).sum::<usize>().max(plan.joints.len());
        for usage in self.physics.usage() {
            require!(
                usage.live + needed <= CAPACITY,
                "the {} table is full: it holds at most {CAPACITY} objects",
                usage.kind
            );
        }
        Ok(plan)
    }

    #[track_caller]
    fn carry_out(&mut self, plan: Plan, template: &Template, nodes: &[NodeHandle]) -> Result<()> {
        self.loose.layers = plan.layers;
        let stretch = self.nodes[nodes[0]].links.parent().map_or(Vec3::ONE, |root| self.nodes[root].transform.scale);
        let body_of = |world: &Self, owner: Option<u32>| owner.and_then(|owner| world.body(nodes[owner as usize]).ok());
        for Part { at, scale, motion, owner, colliders } in plan.parts {
            let (node, source) = (nodes[at as usize], &template.nodes[at as usize]);
            let mut solid = Solid { scale, ..Solid::default() };
            if let Some((mut body, motion)) = source.body.zip(motion) {
                body.desc.center_of_mass = body
                    .desc
                    .center_of_mass
                    .map(|center| (center * stretch).clamp_length_max(ridge_data::LARGEST / 2.0));
                let handle = self.physics.create_body(body.desc, motion)?;
                self.physics.set_body_owner(handle, node.to_bits())?;
                source.name.clone().map_or(Ok(()), |name| self.physics.label_body(handle, name))?;
                (solid.body, solid.follows) = (Some(handle), body.follows);
                if !body.follows {
                    self.nodes[node].transform = Transform::new(Pose::IDENTITY, scale);
                }
            }
            let owner = solid.body.or_else(|| body_of(self, owner));
            for (geometry, desc) in colliders {
                let collider = self.physics.add_collider(owner, geometry, desc)?;
                self.physics.set_collider_owner(collider, node.to_bits())?;
                source.name.clone().map_or(Ok(()), |name| self.physics.label_collider(collider, name))?;
                solid.colliders.push(collider);
            }
            self.nodes[node].solid = Some(solid.into());
        }
        for (joint, (owners, frames)) in
            template.joints.iter().zip(plan.joints).filter(|(_, (owners, _))| owners[0] != owners[1])
        {
            let handle = self.physics.create_joint(
                body_of(self, owners[0]),
                body_of(self, owners[1]),
                JointDesc { frames, ..joint.desc.clone() },
            )?;
            template.nodes[joint.nodes[0] as usize]
                .name
                .clone()
                .map_or(Ok(()), |name| self.physics.label_joint(handle, name))?;
            self.nodes[nodes[joint.nodes[0] as usize]].solid.get_or_insert_default().joints.push(handle);
        }
        Ok(())
    }
}
