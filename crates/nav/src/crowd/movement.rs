//! The second half of a step: each agent carries out the action that it chose.

use ridge_data::{AgentHandle, Vec2};

use super::avoidance::{SQUEEZE_AFTER, radius_scale};
use super::planning::{AgentAction, WalkAction};
use super::steering::track_portal;
use crate::agent::{AgentState, AgentStatus, LinkTraversal};
use crate::planar::xz;
use crate::query::MapQuery;
use crate::server::NavServer;

/// An agent that is pushed more portals than this out of its corridor searches for a new one.
const MAX_DETOUR: usize = 4;
/// The fraction of the way to its heading that an agent turns, per second.
const TURN_RATE: f32 = 12.0;

impl NavServer {
    pub(super) fn apply_action(&mut self, handle: AgentHandle, action: AgentAction, seconds: f32) {
        let start = self.agents[handle].state.position;
        let mut preferred = Vec2::ZERO;
        match action {
            AgentAction::Stand => self.sleep_unless_replanning(handle),
            AgentAction::Arrive => self.clear_corridor(handle, AgentStatus::Arrived),
            AgentAction::Walk(walk) => {
                preferred = walk.preferred;
                self.walk(handle, walk, seconds);
            }
            AgentAction::EnterLink => self.enter_link(handle),
            AgentAction::CrossLink => self.cross_link(handle, seconds),
        }
        let state = &mut self.agents[handle].state;
        state.velocity = (state.position - start) / seconds;
        turn_towards_heading(state, preferred, seconds);
    }

    fn walk(&mut self, handle: AgentHandle, action: WalkAction, seconds: f32) {
        let WalkAction { velocity, preferred, congestion } = action;
        let agent = &mut self.agents[handle];
        let query = MapQuery::new(&self.maps[agent.map]).expect("an agent's map has a mesh");
        let corridor = &self.corridors[handle];

        let start = agent.state.position;
        let end = query.move_along_surface(agent.mesh_point(), xz(start) + velocity * seconds, |portal| {
            track_portal(agent, query.mesh, corridor, portal);
        });
        agent.polygon = end.polygon;
        agent.state.position = end.point;

        // Progress is signed, so an agent that moves to and fro makes none.
        let expected = congestion.expected_progress() * preferred.length_squared();
        let progress_seconds = xz(end.point - start).dot(preferred) / expected;
        let lost = congestion.stuck_rate() * (seconds - progress_seconds);
        let lost = if lost.is_finite() { lost } else { 0.0 };
        agent.stuck_seconds = (agent.stuck_seconds + lost).clamp(0.0, 3.0 * SQUEEZE_AFTER);

        let way_back_is_closed =
            agent.detour.iter().any(|&portal| !query.region_of(query.mesh.portal(portal).from).enabled);
        let max_detour = if radius_scale(agent) > 0.0 { MAX_DETOUR } else { 0 };
        if way_back_is_closed || agent.detour.len() > max_detour {
            agent.replan_since.get_or_insert(self.tick);
        }
    }

    /// If the link has gone since the search, the agent waits where it is for its next search.
    fn enter_link(&mut self, handle: AgentHandle) {
        let Some(LinkTraversal { link, landing }) = self.corridors[handle].link else { return };
        let edges = &self.maps[self.agents[handle].map].link_edges;
        if !edges.iter().any(|edge| edge.link == link && edge.to == landing) {
            return;
        }
        self.clear_corridor(handle, AgentStatus::Crossing(link));
        let agent = &mut self.agents[handle];
        agent.polygon = landing.polygon;
        agent.landing = landing.point;
        agent.replan_since = Some(self.tick);
    }

    fn cross_link(&mut self, handle: AgentHandle, seconds: f32) {
        let agent = &mut self.agents[handle];
        agent.state.position = agent.state.position.move_towards(agent.landing, agent.desc.speed * seconds);
        if agent.state.position != agent.landing {
            return;
        }
        agent.state.status = if self.corridors.contains(handle) || agent.replan_since.is_some() {
            AgentStatus::Walking
        } else if agent.state.goal.is_some() {
            AgentStatus::Unreachable
        } else {
            AgentStatus::Idle
        };
    }

    fn sleep_unless_replanning(&mut self, handle: AgentHandle) {
        let agent = &mut self.agents[handle];
        if agent.replan_since.is_none() {
            agent.awake = false;
            agent.stuck_seconds = 0.0;
            self.index.awake.remove_mut(&handle);
            self.index.sleeping.insert(handle, agent.bounds());
        }
    }
}

/// The heading is a blend of where the agent moved and where it wanted to move.
fn turn_towards_heading(state: &mut AgentState, preferred: Vec2, seconds: f32) {
    let Some(heading) = (xz(state.velocity) + preferred / 2.0).try_normalize() else { return };
    // Interpolating towards the opposite direction would not turn the agent, so it first turns to one side.
    let target = if heading.dot(state.facing) < -0.9 { state.facing.perp() } else { heading };
    state.facing = state.facing.lerp(target, (TURN_RATE * seconds).min(1.0)).normalize_or(heading);
}
