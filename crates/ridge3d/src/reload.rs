//! Giving a live spawn another template. What the file changed is applied, and all else keeps its state.

use std::collections::{BTreeMap, VecDeque};

use ridge_asset::{SceneNode, Template};
use ridge_data::{BodyHandle, ColliderDesc, Invalid, JointDesc, Motion, NodeHandle, Pose, SpawnHandle};
use ridge_data::{Transform, digest};
use ridge_physics::Host;

use crate::animation::Clocks;
use crate::plan::{Part, Plan};
use crate::{Result, World};

/// For each node of `new`, the node of `old` with the same path of names. Namesakes under one parent pair in order.
fn match_nodes(old: &[SceneNode], new: &[SceneNode]) -> Vec<Option<u32>> {
    let mut unpaired = BTreeMap::<_, VecDeque<u32>>::new();
    old.iter().zip(0..).for_each(|(node, at)| unpaired.entry((node.parent, &node.name)).or_default().push_back(at));
    let mut pairs: Vec<Option<u32>> = Vec::with_capacity(new.len());
    for node in new {
        let parent = node.parent.map_or(Some(None), |parent| pairs[parent as usize].map(Some));
        pairs.push(parent.and_then(|parent| unpaired.get_mut(&(parent, &node.name))?.pop_front()));
    }
    pairs
}

/// The joints that a plan gives each node, with the bodies that they are between.
type Joints = BTreeMap<NodeHandle, Vec<([Option<BodyHandle>; 2], JointDesc)>>;

/// # Reloading
///
/// These are calls on the simulation like any other: peers must make them at the same tick, and a snapshot from before
/// one restores the old templates. Each is all or nothing.
impl World {
    /// Updates every spawn of an earlier version of this scene, as by [`World::replace_template`], and returns how many
    /// those are. Pass it what a [`Watcher`](ridge_asset::Watcher) has loaded.
    pub fn reload(&mut self, newer: &Template) -> Result<usize> {
        let (mut successors, mut changes) = (BTreeMap::new(), Vec::new());
        for (handle, spawn) in self.spawns.iter() {
            let old = &spawn.template;
            let successor = successors.entry(old.identity()).or_insert_with(|| old.reloaded(newer).transpose());
            let successor = successor.clone().map_err(|cause| Invalid(format!("{}: {cause}", newer.name)))?;
            changes.extend(successor.filter(|new| new.identity() != old.identity()).map(|new| (handle, new)));
        }
        if !changes.is_empty() {
            self.atomically(|world| changes.iter().try_for_each(|(spawn, new)| world.respawn(*spawn, new)))?;
        }
        Ok(changes.len())
    }

    /// Gives the spawn that a node is from another template, such as a material variant or a later version.
    ///
    /// A node with the same path of names keeps its handle, body, components and state, and takes only what differs
    /// between the two templates. One that was despawned stays so. Whatever you put under a node that is now gone moves
    /// up to its parent.
    pub fn replace_template(&mut self, node: NodeHandle, template: &Template) -> Result<()> {
        let spawn = self.spawn_of(node)?;
        self.atomically(|world| world.respawn(spawn, template))
    }

    fn respawn(&mut self, spawn: SpawnHandle, new: &Template) -> Result<()> {
        let old = self.spawns[spawn].template.clone();
        let pairs = if old.hash() == new.hash() {
            self.spawns[spawn].template = new.clone();
            // Followers learn of a template through its nodes.
            self.spawns[spawn].nodes.clone().iter().for_each(|&node| _ = self.nodes.get_mut(node));
            (0..new.nodes.len() as u32).map(Some).collect()
        } else {
            let pairs = match_nodes(&old.nodes, &new.nodes);
            // The spawn has to outlast a moment with no nodes.
            self.spawns[spawn].alive += 1;
            self.restructure(spawn, &old, new, &pairs)?;
            pairs
        };
        let nodes = self.spawns[spawn].nodes.clone();
        for (at, (&node, pair)) in nodes[1..].iter().zip(pairs).enumerate() {
            if self.contains(node) {
                let before = pair.and_then(|pair| old.nodes[pair as usize].data.as_deref());
                self.decode(new, at, before)?.into_iter().try_for_each(|decoded| decoded.apply(self, node))?;
            }
        }
        if old.hash() != new.hash() {
            self.leave(spawn);
        }
        Ok(())
    }

    fn restructure(&mut self, spawn: SpawnHandle, old: &Template, new: &Template, pairs: &[Option<u32>]) -> Result<()> {
        let (old_nodes, clocks) = (self.spawns[spawn].nodes.clone(), self.spawns[spawn].clocks);
        let root = self.world_transform(old_nodes[0]).unwrap_or_default();
        let (old_plan, new_plan) = (self.plan(old, root)?, self.plan(new, root)?);
        let old_joints = self.planned_joints(&old_plan, &old_nodes[1..]);
        self.loose.layers = new_plan.layers.clone();
        self.set_clocks(spawn, Clocks::default())?;

        let mut kept = vec![false; old.nodes.len()];
        pairs.iter().flatten().for_each(|&at| kept[at as usize] = true);
        for (&node, _) in old_nodes[1..].iter().zip(kept).filter(|(_, kept)| !kept).rev() {
            self.remove_alone(node)?;
        }

        self.spawns[spawn].template = new.clone();
        let (salt, mut nodes) = (digest(&(self.tick(), spawn, new)), vec![old_nodes[0]]);
        for ((source, pair), at) in new.nodes.iter().zip(pairs).zip(0..) {
            let parent = nodes[source.parent.map_or(0, |parent| 1 + parent as usize)];
            nodes.push(match pair.map(|pair| (old_nodes[1 + pair as usize], &old.nodes[pair as usize])) {
                Some((node, before)) if self.contains(node) => {
                    let record = &mut self.nodes[node];
                    record.origin = Some((spawn, Some(at)));
                    if before.transform != source.transform && record.leader().is_none() {
                        record.transform = source.transform;
                    }
                    node
                }
                None if self.contains(parent) => {
                    self.spawns[spawn].alive += 1;
                    self.add_node(spawn, at, source, parent, salt)?
                }
                _ => NodeHandle::NULL,
            });
        }
        self.spawns[spawn].nodes = nodes[..].into();

        let members: Vec<_> = nodes[1..].iter().zip(pairs).zip(0..).filter(|((node, _), _)| !node.is_null()).collect();
        for &((&node, pair), at) in &members {
            let parts = [pair.and_then(|pair| old_plan.part(pair)), new_plan.part(at)];
            self.renew_body(node, parts, new.nodes[at as usize].transform)?;
            self.renew_colliders(node, parts)?;
        }
        let is_member = |world: &Self, node| world.nodes[node].origin.is_some_and(|origin| origin.0 == spawn);
        for &node in nodes.iter().filter(|&&node| self.contains(node)).collect::<Vec<_>>() {
            if self.nodes[node].links.parent().is_none_or(|parent| !is_member(self, parent)) {
                self.refit(node)?;
            }
        }
        let mut new_joints = self.planned_joints(&new_plan, &nodes[1..]);
        for &((&node, _), _) in &members {
            if old_joints.get(&node) != new_joints.get(&node) {
                let stale = std::mem::take(&mut self.solid_mut(node).joints);
                stale.into_iter().for_each(|joint| _ = self.physics.free_joint(joint));
                let mut joints = new_joints.remove(&node).into_iter().flatten();
                joints.try_for_each(|(bodies, desc)| self.give_joint(node, bodies, desc))?;
            }
        }
        self.set_clocks(spawn, clocks.carried_over(old, new))
    }

    /// Despawns a node if it is there, and leaves what is under it where it is.
    fn remove_alone(&mut self, node: NodeHandle) -> Result<()> {
        let Ok(parent) = self.parent(node) else { return Ok(()) };
        self.children_of(node).collect::<Vec<_>>().into_iter().try_for_each(|child| self.set_parent(child, parent))?;
        self.despawn(node)
    }

    /// A joint to a body that has been despawned is left out.
    fn planned_joints(&self, plan: &Plan, nodes: &[NodeHandle]) -> Joints {
        let mut joints = Joints::new();
        for link in &plan.joints {
            let bodies = link.owners.map(|owner| owner.map(|owner| self.body(nodes[owner as usize])).transpose());
            if let [Ok(first), Ok(second)] = bodies {
                joints.entry(nodes[link.at as usize]).or_default().push(([first, second], link.desc.clone()));
            }
        }
        joints
    }

    fn renew_body(&mut self, node: NodeHandle, parts: [Option<&Part>; 2], rest: Transform) -> Result<()> {
        let [before, after] = parts.map(|part| part.and_then(|part| Some((part.body?, part.follows, part.scale))));
        match (self.body(node).ok(), before, after) {
            // A body of the user's own, or none at all.
            (Some(_), None, _) | (None, _, None) => Ok(()),
            (Some(body), Some(((was, start), followed, old_scale)), Some(((desc, motion), follows, scale)))
                if followed == follows =>
            {
                if !follows && (start != motion || old_scale != scale) {
                    self.nodes[node].transform.scale = scale;
                    self.physics.set_motion(body, motion)?;
                }
                if was != desc {
                    self.physics.edit_body(body, |old| *old = desc)?;
                }
                Ok(())
            }
            (body, _, after) => {
                body.map_or(Ok(()), |body| self.take_body(node, body, rest))?;
                let (Some(((desc, motion), follows, _)), place) = (after, self.world_transform(node)?) else {
                    return Ok(());
                };
                self.give_body(node, desc, Motion { pose: place.pose(), ..motion }, follows, place.scale)
            }
        }
    }

    /// Frees a node's body. The colliders on it stay, to be refitted.
    fn take_body(&mut self, node: NodeHandle, body: BodyHandle, rest: Transform) -> Result<()> {
        for collider in self.physics.body_colliders(body)?.to_vec() {
            if self.physics.party(collider)?.owner != 0 {
                self.physics.move_owned_collider(collider, None, self.physics.collider_pose(collider)?)?;
            }
        }
        if self.nodes[node].leader().is_some() {
            self.nodes[node].transform = rest;
        }
        self.solid_mut(node).body = None;
        Ok(self.physics.free_owned_body(body)?)
    }

    /// Their owners and poses are left to [`World::refit`].
    fn renew_colliders(&mut self, node: NodeHandle, parts: [Option<&Part>; 2]) -> Result<()> {
        let [before, after] = parts.map(|part| part.map_or(&[][..], |part| &part.colliders));
        let mut handles = self.colliders(node)?.to_vec();
        let surplus = handles.split_off(after.len().min(handles.len()));
        surplus.iter().for_each(|&collider| _ = self.physics.free_owned_collider(collider));
        let reshaped = !before.iter().map(|old| &old.0).eq(after.iter().map(|new| &new.0));
        let unplaced = |desc: ColliderDesc| ColliderDesc { pose: Pose::IDENTITY, ..desc };
        for (at, &(ref geometry, desc)) in after.iter().enumerate() {
            let Some(&collider) = handles.get(at) else {
                handles.push(self.make_collider(node, None, geometry.clone(), desc)?);
                continue;
            };
            if reshaped {
                self.reshape(collider, geometry.clone())?;
            }
            if before.get(at).is_none_or(|old| unplaced(old.1) != unplaced(desc)) {
                self.physics.edit_collider(collider, |old| *old = ColliderDesc { pose: old.pose, ..desc })?;
            }
        }
        if reshaped {
            let solid = self.solid_mut(node);
            (solid.colliders, solid.scale) = (handles.into(), parts[1].map_or(solid.scale, |part| part.scale));
        }
        Ok(())
    }
}
