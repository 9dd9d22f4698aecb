//! The first half of a step: each agent chooses an action, and nothing changes.

use ridge_data::{AgentHandle, Vec2};

use super::avoidance::{avoiding_velocity, radius_scale};
use super::neighbours::{Neighbour, NeighbourSearch};
use super::steering::{SteerTarget, steer_target};
use crate::agent::{AgentStatus, Corridor, CrowdAgent};
use crate::planar::xz;
use crate::query::MapQuery;
use crate::server::NavServer;

/// What an agent does in one step.
pub(super) enum AgentAction {
    Stand,
    Arrive,
    Walk(WalkAction),
    EnterLink,
    CrossLink,
}

pub(super) struct WalkAction {
    pub velocity: Vec2,
    /// The velocity that the agent would have if it were alone.
    pub preferred: Vec2,
    pub congestion: Congestion,
}

/// What may be holding an agent up. It sets how soon the agent counts as stuck.
#[derive(Clone, Copy)]
pub(super) enum Congestion {
    /// An agent in front is going the same way. That one must squeeze through, or the whole queue would collapse.
    Queue,
    /// Any agents near by are walking, and will make way.
    Traffic,
    /// An agent near by is standing, and will not make way.
    Blocked,
    /// The agent is at a corner, where being pushed round and round would look like progress in every step.
    Corner,
}

impl Congestion {
    /// The fraction of its preferred speed below which an agent counts as stuck.
    pub fn expected_progress(self) -> f32 {
        match self {
            Self::Queue => 0.02,
            Self::Traffic => 0.1,
            Self::Blocked => 0.3,
            Self::Corner => f32::INFINITY,
        }
    }

    /// How much a second of standing still adds to the time for which an agent has been stuck.
    pub fn stuck_rate(self) -> f32 {
        match self {
            Self::Queue => 0.25,
            Self::Traffic | Self::Blocked | Self::Corner => 1.0,
        }
    }
}

impl NavServer {
    pub(super) fn choose_action(&self, handle: AgentHandle, search: &NeighbourSearch, seconds: f32) -> AgentAction {
        let agent = &self.agents[handle];
        match agent.state.status {
            AgentStatus::Walking => {}
            AgentStatus::Crossing(_) => return AgentAction::CrossLink,
            _ => return AgentAction::Stand,
        }
        let (Some(query), Some(corridor)) = (MapQuery::new(&self.maps[agent.map]), self.corridors.find(handle)) else {
            return AgentAction::Stand;
        };
        let target = steer_target(agent, query.mesh, corridor);
        if let Some(action) = action_at_corridor_end(agent, corridor, &target) {
            return action;
        }

        let to_target = xz(target.point - agent.state.position);
        let mut speed = agent.desc.speed;
        if target.is_corridor_end {
            speed = speed.min(to_target.length() / seconds);
        }
        let preferred = to_target.normalize_or_zero() * speed;
        let neighbours = search.nearest(handle, agent);

        // An agent stops against one that stands at its goal, but first backs off if the two overlap by much.
        if corridor.link.is_none() && neighbours.iter().any(|neighbour| occupies_goal(neighbour, agent)) {
            let has_room = neighbours.iter().all(|neighbour| neighbour.gap > -agent.desc.radius / 4.0);
            if has_room || radius_scale(agent) < 1.0 {
                return AgentAction::Arrive;
            }
            let velocity = avoiding_velocity(handle, agent, Vec2::ZERO, &neighbours, seconds);
            return AgentAction::Walk(WalkAction { velocity, preferred, congestion: Congestion::Blocked });
        }

        let velocity = if neighbours.is_empty() || radius_scale(agent) == 0.0 {
            preferred
        } else {
            avoiding_velocity(handle, agent, preferred, &neighbours, seconds)
        };
        let direction = preferred.normalize_or_zero();
        let congestion = if !target.is_corridor_end && to_target.length() < agent.desc.radius / 2.0 {
            Congestion::Corner
        } else if neighbours.iter().any(|neighbour| is_ahead_in_queue(neighbour, agent, direction)) {
            Congestion::Queue
        } else if neighbours.iter().all(|neighbour| neighbour.agent.is_walking) {
            Congestion::Traffic
        } else {
            Congestion::Blocked
        };
        AgentAction::Walk(WalkAction { velocity, preferred, congestion })
    }
}

/// Returns `None` unless the agent has got to the end of its corridor.
fn action_at_corridor_end(agent: &CrowdAgent, corridor: &Corridor, target: &SteerTarget) -> Option<AgentAction> {
    let to_end = corridor.end.point - agent.state.position;
    let on_another_floor = to_end.y.abs() > agent.desc.height / 2.0;
    let round_a_corner = !target.is_corridor_end && to_end.length() > 0.05;
    if on_another_floor || round_a_corner {
        return None;
    }
    let distance = xz(to_end).length();
    match corridor.link {
        None if distance <= agent.desc.arrival => Some(AgentAction::Arrive),
        Some(_) if distance <= agent.desc.radius => Some(AgentAction::EnterLink),
        _ => None,
    }
}

/// Whether a neighbour is close by, and has arrived at about the same goal as the agent has.
fn occupies_goal(neighbour: &Neighbour, agent: &CrowdAgent) -> bool {
    let (Some(reached), Some(goal)) = (neighbour.agent.reached_goal, agent.state.goal) else { return false };
    reached.distance(goal) < agent.desc.radius + neighbour.agent.radius && neighbour.gap < agent.desc.radius / 2.0
}

/// Whether a neighbour is just in front of the agent, and walks in about the same direction.
fn is_ahead_in_queue(neighbour: &Neighbour, agent: &CrowdAgent, direction: Vec2) -> bool {
    let other = &neighbour.agent;
    let in_front = xz(other.position - agent.state.position).dot(direction) > agent.desc.radius;
    in_front && neighbour.gap < agent.desc.radius && other.is_walking && other.facing.dot(direction) > 0.5
}
