//! Following a corridor, for one agent and with no regard to others.

use ridge_data::Vec3;

use crate::agent::{Corridor, CrowdAgent};
use crate::mesh::NavMesh;
use crate::planar::xz;
use crate::query::first_corner;

/// The most portals that steering looks through for the next corner.
const LOOK_AHEAD: usize = 24;
/// How many portals ahead or behind are searched for a polygon that an agent has entered.
const REJOIN_WINDOW: usize = 8;

/// The point that an agent heads for.
pub(super) struct SteerTarget {
    pub point: Vec3,
    pub is_corridor_end: bool,
}

pub(super) fn steer_target(agent: &CrowdAgent, mesh: &NavMesh, corridor: &Corridor) -> SteerTarget {
    let remaining = &corridor.portals[agent.portals_passed as usize..];
    let (ahead, beyond) = remaining.split_at(LOOK_AHEAD.min(remaining.len()));
    let end = beyond.first().map_or(corridor.end.point, |&portal| mesh.portal(portal).middle);
    // An agent that was pushed out of its corridor first goes back the way that it came.
    let back = agent.detour.iter().rev().map(|&portal| {
        let [right, left] = mesh.portal(portal).ends;
        [left, right]
    });
    let forward = ahead.iter().map(|&portal| mesh.portal(portal).ends);
    let Some(corner) = first_corner(agent.state.position, back.chain(forward), end) else {
        return SteerTarget { point: end, is_corridor_end: beyond.is_empty() };
    };

    // It aims a little wide of the corner, so as to have room when it is pushed.
    let to_corner = xz(corner.point - agent.state.position);
    let leftwards = to_corner.perp() * (0.6 * agent.desc.radius / to_corner.length()).min(0.5);
    let offset = if corner.on_left { -leftwards } else { leftwards };
    SteerTarget { point: corner.point + Vec3::new(offset.x, 0.0, offset.y), is_corridor_end: false }
}

/// Updates an agent's place in its corridor, or its detour from it, when it has crossed a portal.
pub(super) fn track_portal(agent: &mut CrowdAgent, mesh: &NavMesh, corridor: &Corridor, portal: u32) {
    let entered = mesh.portal(portal).to;
    let leads_there = |&portal: &u32| mesh.portal(portal).to == entered;
    let comes_from_there = |&portal: &u32| mesh.portal(portal).from == entered;
    let (behind, ahead) = corridor.portals.split_at(agent.portals_passed as usize);
    if let Some(skipped) = ahead.iter().take(REJOIN_WINDOW).position(leads_there) {
        agent.portals_passed += skipped as u32 + 1;
        agent.detour.clear();
    } else if let Some(kept) = agent.detour.iter().position(comes_from_there) {
        agent.detour.truncate(kept);
    } else if let Some(undone) = behind.iter().rev().take(REJOIN_WINDOW).position(comes_from_there) {
        agent.portals_passed -= undone as u32 + 1;
        agent.detour.clear();
    } else {
        agent.detour.push(portal);
    }
}
