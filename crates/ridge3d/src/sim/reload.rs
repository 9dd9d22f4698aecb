//! Giving a live spawn another template. What the file changed is applied, and all else keeps its state.

use std::collections::{BTreeMap, VecDeque};

use ridge_asset::{SceneNode, Template};
use ridge_data::{BodyHandle, ColliderDesc, JointDesc, Motion, NodeHandle, Pose, SpawnHandle, Transform, digest};
use ridge_physics::Host;

use super::State;
use super::animation::clock::Clocks;
use super::animation::driving::{notice_physics_at, set_clocks};
use super::attachments::calls::{is_node_collider, set_parent};
use super::attachments::movement::Move;
use super::attachments::shapes::reshape;
use super::components::codecs::Codecs;
use super::nodes::{BodyOrigin, NodeBody, NodeOrigin};
use super::physics_plan::{PhysicsPlan, PlannedBody, PlannedNode, create_collider, create_joint};
use super::poses::Placement;
use super::spawning::{add_member, despawn, free_colliders, free_joints};
use super::spawns::member_index;
use crate::Result;

/// Updates every spawn of an earlier version of a scene, or on an error none. Returns how many those are.
pub(crate) fn reload(state: &mut State, codecs: &Codecs, newer: &Template) -> Result<usize> {
    let mut successors = BTreeMap::new();
    let mut changes = Vec::new();
    for (handle, spawn) in state.spawns.table().iter() {
        let old = &spawn.template;
        let successor = successors.entry(old.identity()).or_insert_with(|| old.reloaded(newer).transpose());
        if let Some(new) = successor.clone().map_err(|cause| cause.within(&newer.name))?
            && new.identity() != old.identity()
        {
            changes.push((handle, new));
        }
    }
    if !changes.is_empty() {
        state.atomically(|state| {
            changes.iter().try_for_each(|(spawn, new)| replace_template(state, codecs, *spawn, new))
        })?;
    }
    Ok(changes.len())
}

/// On an error the state is half changed, so call this inside `atomically`, or on a state that is then discarded.
pub(crate) fn replace_template(state: &mut State, codecs: &Codecs, spawn: SpawnHandle, new: &Template) -> Result<()> {
    let old = state.spawns[spawn].template.clone();
    let counterparts = if old.hash() == new.hash() {
        state.spawns.set_template(spawn, new.clone());
        // Followers learn of a template through its nodes.
        for &node in state.spawns[spawn].members().iter() {
            state.nodes.mark_changed(node);
        }
        (0..new.nodes.len() as u32).map(Some).collect()
    } else {
        let counterparts = match_nodes(&old.nodes, &new.nodes);
        Replacement { spawn, old: &old, new, counterparts: &counterparts }.apply(state)?;
        counterparts
    };
    let Some(spawn) = state.spawns.table().find(spawn) else { return Ok(()) };
    for (index, (&node, counterpart)) in spawn.nodes().iter().zip(counterparts).enumerate() {
        if state.nodes.contains(node) {
            let before = counterpart.and_then(|old_index| old.nodes[old_index as usize].data.as_deref());
            for component in codecs.decode_changes(new, index, before)? {
                component.apply(&mut state.components, node)?;
            }
        }
    }
    Ok(())
}

/// For each node of `new`, the node of `old` with the same path of names. Namesakes under one parent pair in order.
pub(crate) fn match_nodes(old: &[SceneNode], new: &[SceneNode]) -> Vec<Option<u32>> {
    let mut unpaired = BTreeMap::<_, VecDeque<u32>>::new();
    for (node, index) in old.iter().zip(0..) {
        unpaired.entry((node.parent, &node.name)).or_default().push_back(index);
    }
    let mut counterparts: Vec<Option<u32>> = Vec::with_capacity(new.len());
    for node in new {
        let mut take_under = |old_parent| unpaired.get_mut(&(old_parent, &node.name))?.pop_front();
        counterparts.push(match node.parent {
            None => take_under(None),
            Some(parent) => counterparts[parent as usize].and_then(|old_parent| take_under(Some(old_parent))),
        });
    }
    counterparts
}

/// The joints that a plan gives each node, with the bodies that they are between.
type JointsByNode = BTreeMap<NodeHandle, Vec<([Option<BodyHandle>; 2], JointDesc)>>;

/// The change of a spawn to a template that simulates differently.
struct Replacement<'a> {
    spawn: SpawnHandle,
    old: &'a Template,
    new: &'a Template,
    /// From [`match_nodes`].
    counterparts: &'a [Option<u32>],
}

impl Replacement<'_> {
    fn apply(&self, state: &mut State) -> Result<()> {
        let old_members = state.spawns[self.spawn].members().clone();
        let clocks = state.spawns[self.spawn].clocks;
        let root = state.poses().placement(old_members[0]).unwrap_or(Placement::WORLD);
        let has_root = state.nodes.contains(old_members[0]);
        let old_plan = PhysicsPlan::new(state, self.old, root)?;
        let new_plan = PhysicsPlan::new(state, self.new, root)?;
        let old_joints = planned_joints(state, &old_plan, &old_members[1..]);
        state.globals.layers = new_plan.layers.clone();
        set_clocks(state, self.spawn, Clocks::default())?;

        state.spawns.keep_alive(self.spawn);
        self.remove_dropped_nodes(state, &old_members[1..])?;
        state.spawns.set_template(self.spawn, self.new.clone());
        let members = self.renew_nodes(state, &old_members)?;
        let alive: Vec<_> = members.iter().copied().filter(|&node| state.nodes.contains(node)).collect();
        state.spawns.set_members(self.spawn, members[..].into(), alive.len());
        if alive.is_empty() {
            return Ok(());
        }

        let mut physical = Vec::new();
        for ((&node, counterpart), index) in members[1..].iter().zip(self.counterparts).zip(0..) {
            let before = counterpart.and_then(|old_index| old_plan.node(old_index));
            let after = new_plan.node(index);
            if !node.is_null() && (before.is_some() || after.is_some()) {
                physical.push((node, before, after, self.new.nodes[index as usize].transform));
            }
        }
        // A new body is made where its node is, so parents go first, however the game has rearranged them.
        physical.sort_by_cached_key(|&(node, ..)| state.nodes.ancestors(node).count());
        for (node, before, after, rest) in physical {
            renew_body(state, node, before, after, rest, has_root)?;
            renew_colliders(state, node, before, after)?;
        }
        for &node in &alive {
            let parents_spawn = state.nodes[node].parent().and_then(|parent| state.nodes[parent].origin);
            if parents_spawn.is_none_or(|origin| origin.spawn != self.spawn) {
                Move::in_place(state, node).plan(state)?.apply(state);
                notice_physics_at(state, node);
            }
        }
        renew_joints(state, &alive, old_joints, planned_joints(state, &new_plan, &members[1..]))?;
        set_clocks(state, self.spawn, clocks.carried_over(self.old, self.new))
    }

    /// Despawns the nodes that the new template lacks, and leaves what is under each where it is.
    fn remove_dropped_nodes(&self, state: &mut State, old_nodes: &[NodeHandle]) -> Result<()> {
        let mut kept = vec![false; old_nodes.len()];
        for &old_index in self.counterparts.iter().flatten() {
            kept[old_index as usize] = true;
        }
        for (&node, kept) in old_nodes.iter().zip(kept).rev() {
            let Some(record) = state.nodes.table().find(node).filter(|_| !kept) else { continue };
            let parent = record.parent();
            for child in state.nodes.children(record).map(|(child, _)| child).collect::<Vec<_>>() {
                set_parent(state, child, parent)?;
            }
            despawn(state, node)?;
        }
        Ok(())
    }

    /// Returns the spawn's new members. One that was despawned, or whose parent was, is null.
    fn renew_nodes(&self, state: &mut State, old_members: &[NodeHandle]) -> Result<Vec<NodeHandle>> {
        let salt = digest(&(state.tick(), self.spawn, self.new));
        let mut members = vec![old_members[0]];
        for ((source, &counterpart), index) in self.new.nodes.iter().zip(self.counterparts).zip(0..) {
            let parent = members[member_index(source.parent)];
            let existing = old_members[member_index(counterpart)];
            members.push(match counterpart {
                Some(old_index) if state.nodes.contains(existing) => {
                    let record = &mut state.nodes[existing];
                    record.origin = Some(NodeOrigin { spawn: self.spawn, index: Some(index) });
                    if self.old.nodes[old_index as usize].transform != source.transform && !record.is_in_world_space() {
                        record.transform = source.transform;
                    }
                    if self.old.nodes[old_index as usize].hidden != source.hidden {
                        record.visible = !source.hidden;
                    }
                    existing
                }
                None if state.nodes.contains(parent) => add_member(state, self.spawn, index, source, parent, salt)?,
                _ => NodeHandle::NULL,
            });
        }
        Ok(members)
    }
}

/// `rest` is the node's transform in the new template. A body that the new template has elsewhere is put there, unless
/// the spawn has lost the root that such places are measured from.
fn renew_body(
    state: &mut State,
    node: NodeHandle,
    before: Option<&PlannedNode>,
    after: Option<&PlannedNode>,
    rest: Transform,
    has_root: bool,
) -> Result<()> {
    let with_scale = |planned: &PlannedNode| Some((planned.body?, planned.scale));
    let (before, after) = (before.and_then(with_scale), after.and_then(with_scale));
    let present = state.nodes[node].body();
    match (present, before, after) {
        (Some(body), ..) if body.origin == BodyOrigin::User => Ok(()),
        (_, None, None) => Ok(()),
        (Some(body), Some((was, old_scale)), Some((planned, scale))) if body.origin == planned.origin => {
            if has_root && body.leads && (was.motion != planned.motion || old_scale != scale) {
                state.nodes[node].transform.scale = scale;
                state.physics.set_motion(body.handle, planned.motion)?;
            }
            if was.desc != planned.desc {
                state.physics.edit_body(body.handle, |desc| *desc = planned.desc)?;
            }
            Ok(())
        }
        _ => {
            if let Some(body) = present {
                remove_body(state, node, body, rest)?;
            }
            let Some((planned, _)) = after else { return Ok(()) };
            let world = state.poses().placement(node)?.transform;
            let motion = Motion { pose: world.pose(), ..planned.motion };
            PlannedBody { motion, ..planned }.create(state, node, world.scale)
        }
    }
}

/// Frees a node's body. The nodes' colliders on it stay, to be put on the right body afterwards.
fn remove_body(state: &mut State, node: NodeHandle, body: NodeBody, rest: Transform) -> Result<()> {
    for collider in state.physics.body_colliders(body.handle)?.to_vec() {
        if is_node_collider(state, collider) {
            let pose = state.physics.collider_pose(collider)?;
            state.physics.move_owned_collider(collider, None, pose)?;
        }
    }
    if body.leads {
        state.nodes[node].transform = rest;
    }
    state.nodes.physics_mut(node).body = None;
    Ok(state.physics.free_owned_body(body.handle)?)
}

/// Updates a node's colliders. The caller then attaches and places them.
fn renew_colliders(
    state: &mut State,
    node: NodeHandle,
    before: Option<&PlannedNode>,
    after: Option<&PlannedNode>,
) -> Result<()> {
    let old = before.map_or(&[][..], |planned| &planned.colliders);
    let new = after.map_or(&[][..], |planned| &planned.colliders);
    let mut handles = state.nodes[node].colliders().to_vec();
    let surplus = handles.split_off(new.len().min(handles.len()));
    free_colliders(&mut state.physics, &surplus);

    // One geometry at two planned scales is two shapes, which differ at the scale that the node has now.
    let rescaled = !new.is_empty() && before.map(|planned| planned.scale) != after.map(|planned| planned.scale);
    let reshaped = rescaled || !old.iter().map(|(geometry, _)| geometry).eq(new.iter().map(|(geometry, _)| geometry));
    let without_pose = |desc: ColliderDesc| ColliderDesc { pose: Pose::IDENTITY, ..desc };
    for (index, &(ref geometry, desc)) in new.iter().enumerate() {
        let Some(&collider) = handles.get(index) else {
            handles.push(create_collider(state, node, None, geometry.clone(), desc)?);
            continue;
        };
        if reshaped {
            reshape(&mut state.physics, collider, geometry.clone())?;
        }
        if old.get(index).is_none_or(|&(_, was)| without_pose(was) != without_pose(desc)) {
            state.physics.edit_collider(collider, |now| *now = ColliderDesc { pose: now.pose, ..desc })?;
        }
    }
    if reshaped || !surplus.is_empty() {
        let physics = state.nodes.physics_mut(node);
        physics.colliders = handles.into();
        physics.scale = after.map_or(physics.scale, |planned| planned.scale);
    }
    Ok(())
}

/// A joint to a body that has been despawned is left out.
fn planned_joints(state: &State, plan: &PhysicsPlan, nodes: &[NodeHandle]) -> JointsByNode {
    let body_at = |index: u32| state.nodes.table().find(nodes[index as usize])?.body().map(|body| body.handle);
    let mut joints = JointsByNode::new();
    for joint in &plan.joints {
        if joint.carriers.iter().flatten().all(|&index| body_at(index).is_some()) {
            let bodies = joint.carriers.map(|carrier| carrier.and_then(body_at));
            joints.entry(nodes[joint.index as usize]).or_default().push((bodies, joint.desc.clone()));
        }
    }
    joints
}

fn renew_joints(state: &mut State, nodes: &[NodeHandle], old: JointsByNode, mut new: JointsByNode) -> Result<()> {
    for &node in nodes {
        if old.get(&node) != new.get(&node) {
            let stale = std::mem::take(&mut state.nodes.physics_mut(node).joints);
            free_joints(&mut state.physics, &stale);
            for (bodies, desc) in new.remove(&node).unwrap_or_default() {
                create_joint(state, node, bodies, desc)?;
            }
        }
    }
    Ok(())
}
