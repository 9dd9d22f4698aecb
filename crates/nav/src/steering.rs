//! Following a leg, for one agent that minds no others.

use ridge_data::Vec3;

use crate::agents::Agent;
use crate::flat::flat;
use crate::funnel::first_corner;
use crate::search::Leg;
use crate::terrain::Terrain;

/// The most portals that steering looks through.
const LOOK_AHEAD: usize = 24;

/// The point to head for, and whether that is the end of the leg.
pub(crate) fn next_target(agent: &Agent, terrain: Terrain, leg: &Leg) -> (Vec3, bool) {
    let (ends, left) = (|&portal: &u32| terrain.mesh.portal(portal).ends, &leg.portals[agent.passed as usize..]);
    let (ahead, beyond) = left.split_at(LOOK_AHEAD.min(left.len()));
    let end = beyond.first().map_or(leg.end.point, |&portal| terrain.mesh.portal(portal).middle);
    let back = agent.strayed.iter().rev().map(ends).map(|[right, left]| [left, right]);
    let Some(corner) = first_corner(agent.state.position, back.chain(ahead.iter().map(ends)), end) else {
        return (end, beyond.is_empty());
    };
    // It heads a little wide of the corner, so as to have room to be jostled in.
    let way = flat(corner.point - agent.state.position);
    let wide = way.perp() * (0.6 * agent.desc.radius / way.length()).min(0.5) * if corner.on_left { -1.0 } else { 1.0 };
    (corner.point + Vec3::new(wide.x, 0.0, wide.y), false)
}

/// Keeps track of where on its leg an agent is, or of how to get back to it.
pub(crate) fn note_crossing(agent: &mut Agent, terrain: Terrain, leg: &Leg, portal: u32) {
    let (entered, passed) = (terrain.mesh.portal(portal).to, agent.passed as usize);
    let leads_there = |&portal: &u32| terrain.mesh.portal(portal).to == entered;
    let came_from_there = |&portal: &u32| terrain.mesh.portal(portal).from == entered;
    if let Some(skipped) = leg.portals[passed..].iter().take(8).position(leads_there) {
        agent.passed += skipped as u32 + 1;
        agent.strayed.clear();
    } else if let Some(kept) = agent.strayed.iter().position(came_from_there) {
        agent.strayed.truncate(kept);
    } else if let Some(back) = leg.portals[..passed].iter().rev().take(8).position(came_from_there) {
        agent.passed -= back as u32 + 1;
        agent.strayed.clear();
    } else {
        agent.strayed.push(portal);
    }
}
