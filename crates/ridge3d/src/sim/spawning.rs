//! Making and removing nodes, with all that they own.

use ridge_asset::{SceneNode, Template};
use ridge_data::{ColliderHandle, Invalid, JointHandle, NodeHandle, SpawnHandle, Transform, digest, require};
use ridge_physics::{Host, PhysicsServer};

use super::State;
use super::animation::clock::Clocks;
use super::components::codecs::Codecs;
use super::nodes::{Node, NodeOrigin, NodePhysics};
use super::physics_plan::PhysicsPlan;
use super::spawns::{Key, Spawn, StableId};
use crate::Result;

#[track_caller]
pub(crate) fn create_node(state: &mut State, name: &str, transform: Transform) -> Result<NodeHandle> {
    let transform = transform.checked()?;
    let node = state.nodes.insert(digest(&(state.tick(), transform)), Node::new(transform, None))?;
    state.nodes.set_name(node, name)?;
    Ok(node)
}

/// Adds a copy of a template under a new root, and returns that. Everything is checked before anything is made.
#[track_caller]
pub(crate) fn spawn(
    state: &mut State,
    codecs: &Codecs,
    template: &Template,
    transform: Transform,
    key: Option<Key>,
) -> Result<NodeHandle> {
    if let Some(key) = key {
        require!(state.spawns.with_key(key).is_none(), "a spawn with {key:?} is already in the world");
    }
    let transform = transform.checked()?;
    let count = 1 + template.nodes.len();
    state.nodes.table().check_room(count)?;
    state.spawns.table().check_room(1)?;
    let plan = template.is_physical().then(|| PhysicsPlan::new(state, template, transform.into())).transpose()?;
    let components = codecs.decode_all(template)?;

    let salt = digest(&(state.tick(), template, transform, key));
    let spawn = state.spawns.insert(salt, Spawn::new(template.clone(), key, Clocks::default()))?;
    let root = state.nodes.insert(salt, Node::new(transform, Some(NodeOrigin { spawn, index: None })))?;
    state.nodes.set_name(root, template.name.clone())?;
    let mut members = Vec::with_capacity(count);
    members.push(root);
    for (source, index) in template.nodes.iter().zip(0..) {
        let parent = members[super::spawns::member_index(source.parent)];
        members.push(add_member(state, spawn, index, source, parent, salt)?);
    }
    if let Some(plan) = plan {
        plan.create(state, &members[1..])?;
    }
    for (index, component) in components {
        component.apply(&mut state.components, members[1 + index])?;
    }
    state.spawns.set_members(spawn, members.into(), count);
    Ok(root)
}

/// Makes the node for one of a template's. The caller counts it into its spawn.
#[inline]
#[track_caller]
pub(super) fn add_member(
    state: &mut State,
    spawn: SpawnHandle,
    index: u32,
    source: &SceneNode,
    parent: NodeHandle,
    salt: u64,
) -> Result<NodeHandle> {
    let mut record = Node::new(source.transform, Some(NodeOrigin { spawn, index: Some(index) }));
    record.visible = !source.hidden;
    let node = state.nodes.insert(salt.wrapping_add(1 + u64::from(index)), record)?;
    if let Some(name) = &source.name {
        state.nodes.set_name(node, name.clone())?;
    }
    state.nodes.link(node, parent);
    Ok(node)
}

pub(crate) fn despawn(state: &mut State, top: NodeHandle) -> Result<()> {
    state.nodes.get(top)?;
    // The ids are taken first, since a spawn loses its key with its root.
    let doomed: Vec<_> =
        state.nodes.descendants(top).map(|node| (node, state.spawns.stable_id(&state.nodes, node))).collect();
    let events_before = state.physics.queued_events();
    for &(handle, _) in doomed.iter().rev() {
        #[cfg(feature = "nav")]
        super::navigation::agents::free_agent_of(state, handle);
        state.components.remove_all(handle);
        let node = state.nodes.remove_leaf(handle);
        if let Some(physics) = node.physics() {
            free_physics(&mut state.physics, physics);
        }
        if let Some(origin) = node.origin {
            // The nodes that outlive a keyed root lose their ids, and observers have to hear of that.
            let spawn = &state.spawns[origin.spawn];
            if origin.index.is_none() && spawn.key.is_some() {
                for &member in spawn.nodes() {
                    state.nodes.mark_changed(member);
                }
            }
            state.spawns.remove_member(origin);
        }
    }
    if state.physics.queued_events() > events_before || state.signals.raised.len() > 0 {
        for (node, id) in doomed.into_iter().filter(|(_, id)| matches!(id, StableId::Keyed(..))) {
            state.spawns.remember_departed(node, id);
        }
    }
    Ok(())
}

/// The spawn that a node is from.
pub(crate) fn spawn_of(state: &State, node: NodeHandle) -> Result<SpawnHandle> {
    match state.nodes.get(node)?.origin {
        Some(origin) => Ok(origin.spawn),
        None => Err(Invalid(format!("{} is not from a template", state.nodes.describe(node))).into()),
    }
}

fn free_physics(server: &mut PhysicsServer, physics: &NodePhysics) {
    free_joints(server, &physics.joints);
    free_colliders(server, &physics.colliders);
    if let Some(body) = physics.body {
        server.free_owned_body(body.handle).expect("a node's body is freed only with the node");
    }
}

/// Some may have gone already, with a body or by the game's own call.
pub(super) fn free_joints(server: &mut PhysicsServer, joints: &[JointHandle]) {
    for &joint in joints {
        if server.joint(joint).is_ok() {
            server.free_joint(joint).expect("it is live");
        }
    }
}

/// A save can name some that have gone already.
pub(super) fn free_colliders(server: &mut PhysicsServer, colliders: &[ColliderHandle]) {
    for &collider in colliders {
        if server.collider(collider).is_ok() {
            server.free_owned_collider(collider).expect("it is live");
        }
    }
}
