//! The calls that move a node, give it another parent, or give it a body.

use ridge_data::{BodyHandle, BodyKind, ColliderHandle, Invalid, NodeHandle, Pose, Property, Transform, require};
use ridge_physics::Host;

use super::movement::Move;
use super::takeover;
use crate::Result;
use crate::sim::State;
use crate::sim::animation::driving::notice_physics_at;
use crate::sim::events::node_of;
use crate::sim::nodes::{BodyOrigin, NodeBody, NodeOrigin};

pub(crate) fn set_transform(state: &mut State, node: NodeHandle, transform: Transform) -> Result<()> {
    let record = state.nodes.get(node)?;
    let local = transform.checked()?;
    if record.is_in_world_space() {
        let world = state.poses().placement_of_parent(record.parent()).then(local).transform;
        #[cfg(feature = "nav")]
        if record.has_agent {
            return crate::sim::navigation::agents::teleport(state, node, world);
        }
        Move { transform: world, ..Move::in_place(state, node) }.plan(state)?.apply(state);
        return Ok(());
    }
    let rest = rest_for(state, node, local)?;
    if record.carries_physics() {
        let transform = state.poses().animate(record, rest);
        Move { transform, ..Move::in_place(state, node) }.plan(state)?.apply(state);
    }
    // A body that this move gave back now has the node's pose.
    if state.nodes[node].leading_body().is_none() {
        state.nodes[node].transform = rest;
    }
    Ok(())
}

/// The transform at rest that gives a node the one that is wanted. It fails if that would change a property that a clip sets.
#[inline]
fn rest_for(state: &State, node: NodeHandle, wanted: Transform) -> Result<Transform> {
    let record = &state.nodes[node];
    let mut rest = wanted;
    for property in state.poses().animated_properties(record) {
        let now = state.poses().own_transform(record);
        let (name, is_unchanged) = match property {
            Property::Translation => {
                rest.translation = record.transform.translation;
                ("translation", wanted.translation == now.translation)
            }
            Property::Rotation => {
                rest.rotation = record.transform.rotation;
                ("rotation", wanted.rotation == now.rotation)
            }
            _ => {
                rest.scale = record.transform.scale;
                ("scale", wanted.scale == now.scale)
            }
        };
        require!(
            is_unchanged,
            "a clip sets the {name} of {}: stop the clip, move the node's parent, or leave that as `transform` gives it",
            state.nodes.describe(node)
        );
    }
    Ok(rest)
}

pub(crate) fn set_parent(state: &mut State, node: NodeHandle, parent: Option<NodeHandle>) -> Result<()> {
    let record = state.nodes.get(node)?;
    if let Some(parent) = parent {
        state.nodes.get(parent)?;
        require!(
            state.nodes.ancestors(parent).all(|above| above != node),
            "{} cannot be the parent of {}, being at or below it",
            state.nodes.describe(parent),
            state.nodes.describe(node)
        );
    }
    if record.parent() == parent {
        return Ok(());
    }
    let poses = state.poses();
    let mut movement = Move { parent, ..Move::in_place(state, node) };
    let mut rest = record.transform;
    if !record.is_in_world_space() {
        rest = poses.placement_of_parent(parent).localize(poses.placement(node)?.transform).checked()?;
        movement.transform = poses.animate(record, rest);
    }
    let plan = movement.plan(state)?;

    state.nodes.unlink(node);
    if let Some(parent) = parent {
        state.nodes.link(node, parent);
    }
    state.nodes[node].transform = rest;
    plan.apply(state);
    notice_physics_at(state, node);
    Ok(())
}

pub(crate) fn attach_body(state: &mut State, node: NodeHandle, body: BodyHandle) -> Result<()> {
    let record = state.nodes.get(node)?;
    let follower = record.body();
    let describe = || state.nodes.describe(node);
    require!(follower.is_none_or(|own| is_replaceable(state, own)), "{} already has a body", describe());
    require!(state.physics.body_owner(body)? == 0, "{body:?} already belongs to a node");
    let has_agent = record.has_agent;
    let is_kinematic = state.physics.body(body)?.kind == BodyKind::Kinematic;
    require!(is_kinematic || !has_agent, "{} has an agent, so its body must be kinematic", describe());

    let before = state.poses().placement(node)?.transform;
    let at_body = Transform::new(state.poses().body_pose(body), before.scale);
    let movement = Move { transform: at_body, new_leader: Some(body), ..Move::in_place(state, node) };
    let plan = if has_agent { None } else { Some(movement.plan(state)?) };

    state.physics.set_body_owner(body, node.to_bits())?;
    if state.nodes[node].physics().is_none() {
        state.nodes.physics_mut(node).scale = before.scale;
    }
    let attached = NodeBody::new(body, BodyOrigin::User);
    match plan {
        Some(plan) => {
            state.nodes.physics_mut(node).body = Some(attached);
            state.nodes[node].transform = Transform::new(Pose::IDENTITY, before.scale);
            plan.apply(state);
        }
        None => {
            takeover::drive(state, node, attached, before);
            Move::in_place(state, node).apply_skipping_out_of_range(state);
        }
    }
    if let Some(follower) = follower {
        state.physics.free_owned_body(follower.handle)?;
    }
    notice_physics_at(state, node);
    Ok(())
}

/// A follower can give way to a real body, unless something would be lost with it.
fn is_replaceable(state: &State, body: NodeBody) -> bool {
    let physics = &state.physics;
    let belongs_to_a_node = |&collider| is_node_collider(state, collider);
    body.origin == BodyOrigin::Follower
        && physics.body_joints(body.handle).is_ok_and(<[_]>::is_empty)
        && physics.body_colliders(body.handle).is_ok_and(|colliders| colliders.iter().all(belongs_to_a_node))
}

/// Whether a node's template made a collider, and not the user.
pub(crate) fn is_node_collider(state: &State, collider: ColliderHandle) -> bool {
    let node = state.physics.party(collider).ok().and_then(node_of).and_then(|node| state.nodes.table().find(node));
    node.is_some_and(|node| node.colliders().contains(&collider))
}

/// The body of a node. The root of a spawn stands for its only body, not counting followers if it has another.
pub(crate) fn body_of(state: &State, node: NodeHandle) -> Result<BodyHandle> {
    let record = state.nodes.get(node)?;
    let members = match (record.body(), record.origin) {
        (Some(body), _) => return Ok(body.handle),
        (None, Some(NodeOrigin { spawn, index: None })) => state.spawns[spawn].nodes(),
        (None, _) => &[],
    };
    let all = members.iter().filter_map(|&member| state.nodes.table().find(member)?.body());
    let only_followers = all.clone().all(|body| body.origin == BodyOrigin::Follower);
    let mut bodies = all.filter(|body| only_followers || body.origin != BodyOrigin::Follower);
    let describe = || state.nodes.describe(node);
    let body = bodies.next().ok_or_else(|| Invalid::not_found(format!("{} has no body", describe())))?;
    require!(bodies.next().is_none(), "{} has several bodies under it: find the node of one", describe());
    Ok(body.handle)
}
