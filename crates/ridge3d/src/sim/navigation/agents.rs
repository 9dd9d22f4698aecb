//! Agents that carry nodes.

use ridge_data::{AgentHandle, BodyKind, Invalid, NodeHandle, Pose, Quat, Transform, Vec2, Vec3, require};
use ridge_nav::Host;

use crate::Result;
use crate::sim::State;
use crate::sim::animation::driving::notice_physics_at;
use crate::sim::attachments::movement::{Move, Travel};
use crate::sim::attachments::takeover::{drive, take_over};
use crate::sim::events::owner_node;
use crate::sim::nodes::BodyOrigin;

pub(crate) fn attach(state: &mut State, node: NodeHandle, agent: AgentHandle) -> Result<()> {
    let record = state.nodes.get(node)?;
    let describe = || state.nodes.describe(node);
    if let Some(body) = record.leading_body() {
        require!(state.physics.body(body)?.kind == BodyKind::Kinematic, "the body of {} is not kinematic", describe());
    }
    require!(!record.has_agent, "{} already has an agent", describe());
    require!(state.nav.agent_owner(agent)? == 0, "{agent:?} already belongs to a node");
    let before = state.poses().placement(node)?;
    let at_agent = Transform::new(pose_of(state, agent)?, before.transform.scale).checked()?;

    state.nav.set_agent_owner(agent, node.to_bits())?;
    state.nodes[node].has_agent = true;
    state.nodes[node].teleported = Some(state.tick());
    match state.nodes[node].body() {
        Some(body) => drive(state, node, body, at_agent),
        None => state.nodes[node].transform = at_agent,
    }
    Move { previous_placement: Some(before), ..Move::in_place(state, node) }.apply_skipping_out_of_range(state);
    Ok(())
}

pub(crate) fn detach(state: &mut State, node: NodeHandle) -> Result<AgentHandle> {
    let agent = agent_of(state, node)?;
    let before = state.poses().placement(node)?;
    let local = state.poses().local_transform(node)?.checked()?;

    state.nav.set_agent_owner(agent, 0)?;
    state.nodes[node].has_agent = false;
    state.nodes[node].transform = local;
    Move { previous_placement: Some(before), ..Move::in_place(state, node) }.apply_skipping_out_of_range(state);
    notice_physics_at(state, node);
    Ok(agent)
}

pub(crate) fn agent_of(state: &State, node: NodeHandle) -> Result<AgentHandle> {
    state.nodes.get(node)?;
    let missing = || Invalid::not_found(format!("{} has no agent", state.nodes.describe(node))).into();
    state.nav.agent_of(node.to_bits()).ok_or_else(missing)
}

/// Sets the transform of a node that has an agent, by putting the agent on the nearest ground and turning it.
pub(crate) fn teleport(state: &mut State, node: NodeHandle, world: Transform) -> Result<()> {
    let agent = agent_of(state, node)?;
    let world = world.checked()?;
    state.atomically(|state| {
        if world.translation != state.nav.agent_state(agent)?.position {
            state.nav.teleport_agent(agent, world.translation)?;
        }
        let forward = world.rotation * Vec3::NEG_Z;
        if let Some(facing) = Vec2::new(forward.x, forward.z).try_normalize() {
            state.nav.turn_agent(agent, facing)?;
        }
        let transform = Transform::new(pose_of(state, agent)?, world.scale);
        let plan = Move { transform, ..Move::in_place(state, node) }.plan(state)?;
        state.nodes[node].transform = transform;
        plan.apply(state);
        Ok(())
    })
}

/// Steps the agents, and sends their nodes after them.
pub(crate) fn step(state: &mut State, end_time: f64) {
    let awake: Vec<_> = state.nav.awake_agents().collect();
    state.nav.step(state.physics.settings().tick_length());
    for agent in awake {
        let Some(node) = state.nav.agent_owner(agent).ok().and_then(owner_node) else { continue };
        let pose = pose_of(state, agent).expect("a step frees no agent");
        let before = state.nodes[node].transform;
        let transform = Transform::new(pose, before.scale);
        if state.nodes[node].carries_physics() {
            take_over(state, node, |_| false);
            // A body of its own pulls along what is joined to it. Without one, the dynamic bodies below are carried.
            let has_body = state.nodes[node].body().is_some_and(|body| body.origin != BodyOrigin::Follower);
            let previous_placement = (!has_body).then_some(before.into());
            Move {
                node,
                parent: None,
                transform,
                previous_placement,
                new_leader: None,
                travel: Travel::Sweep,
                time: end_time,
            }
            .apply_skipping_out_of_range(state);
        }
        if transform != before {
            state.nodes[node].transform = transform;
        }
    }
}

pub(crate) fn free_agent_of(state: &mut State, node: NodeHandle) {
    if state.nodes[node].has_agent {
        let agent = agent_of(state, node).expect("the node has one");
        state.nav.set_agent_owner(agent, 0).and_then(|()| state.nav.free_agent(agent)).expect("the agent is live");
    }
}

/// At its feet, with -Z the way that it faces.
pub(crate) fn pose_of(state: &State, agent: AgentHandle) -> Result<Pose> {
    let agent = state.nav.agent_state(agent)?;
    // The quaternion lies half-way between -Z and the way that it faces, which takes no trigonometry.
    let half_way = Vec2::new(-agent.facing.x, 1.0 - agent.facing.y).normalize_or(Vec2::X);
    Ok(Pose::new(agent.position, Quat::from_xyzw(0.0, half_way.x, 0.0, half_way.y)))
}
