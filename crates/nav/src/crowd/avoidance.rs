//! Optimal reciprocal collision avoidance (ORCA), by `dodgy_2d`.

use std::borrow::Cow;

use ridge_data::{AgentHandle, Vec2, digest};
use smallvec::SmallVec;

use super::neighbours::{MAX_NEIGHBOURS, Neighbour, TIME_HORIZON};
use crate::agent::CrowdAgent;
use crate::planar::xz;

/// An agent that has been stuck for this many seconds begins to squeeze past others. After as many again it walks
/// through them, so no jam lasts.
pub(super) const SQUEEZE_AFTER: f32 = 2.0;

/// The factor on all radii as an agent sees them. It falls from 1 to 0 while the agent is stuck.
pub(super) fn radius_scale(agent: &CrowdAgent) -> f32 {
    (2.0 - agent.stuck_seconds / SQUEEZE_AFTER).clamp(0.0, 1.0)
}

/// The velocity nearest to the preferred one that hits no neighbour within the time horizon.
pub(super) fn avoiding_velocity(
    handle: AgentHandle,
    agent: &CrowdAgent,
    preferred: Vec2,
    neighbours: &[Neighbour],
    seconds: f32,
) -> Vec2 {
    let scale = radius_scale(agent);
    let velocity = xz(agent.state.velocity);
    let mut others = SmallVec::<_, MAX_NEIGHBOURS>::new();
    for Neighbour { agent: other, .. } in neighbours {
        let mut offset = xz(other.position - agent.state.position);
        // In this degenerate case dodgy would draw a random direction, so the two are moved apart first.
        if (velocity - other.velocity - offset / seconds).length_squared() < 1e-6 {
            offset += separation(handle, other.handle, seconds);
        }
        others.push(Cow::Owned(dodgy_2d::Agent {
            position: to_dodgy(offset),
            velocity: to_dodgy(other.velocity),
            radius: other.radius * scale,
            avoidance_responsibility: f32::from(other.is_walking),
        }));
    }
    let own = dodgy_2d::Agent {
        position: dodgy_2d::Vec2::ZERO,
        velocity: to_dodgy(velocity),
        radius: agent.desc.radius * scale,
        avoidance_responsibility: 1.0,
    };
    // All agents bear a little to the same side, so that two that meet head on do not both stand and wait.
    let preferred = to_dodgy(preferred + preferred.perp() * 0.05);
    let options = dodgy_2d::AvoidanceOptions {
        obstacle_margin: 0.0,
        time_horizon: TIME_HORIZON,
        obstacle_time_horizon: TIME_HORIZON,
    };
    let chosen = own.compute_avoiding_velocity(&others, &[], preferred, agent.desc.speed, seconds, &options);
    let chosen = Vec2::new(chosen.x, chosen.y);
    if chosen.is_finite() { chosen } else { Vec2::ZERO }
}

/// A small offset in a direction that depends only on the pair. The other agent gets the opposite one.
fn separation(own: AgentHandle, other: AgentHandle, seconds: f32) -> Vec2 {
    let pair = (own.min(other), own.max(other));
    let [x, z, ..] = digest(&pair).to_le_bytes().map(|byte| f32::from(byte) - 127.5);
    let speed = if own < other { 0.1 } else { -0.1 };
    Vec2::new(x, z).normalize() * seconds * speed
}

fn to_dodgy(vector: Vec2) -> dodgy_2d::Vec2 {
    dodgy_2d::Vec2::new(vector.x, vector.y)
}
