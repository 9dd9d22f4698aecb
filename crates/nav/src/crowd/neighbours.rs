//! Finding the agents that each one has to avoid.

use ridge_data::{AgentHandle, Bounds, BoundsTree, NavMapHandle, Vec2, Vec3, kind};
use ridge_handle::Table;
use smallvec::SmallVec;

use super::grid::ProximityGrid;
use crate::agent::{AgentStatus, CrowdAgent};
use crate::planar::xz;

/// The most neighbours that an agent avoids.
pub(super) const MAX_NEIGHBOURS: usize = 8;
/// An agent avoids the collisions that would happen within this many seconds.
pub(super) const TIME_HORIZON: f32 = 0.6;

/// What other agents can see of an agent.
#[derive(Clone, Copy)]
pub(super) struct AgentProxy {
    pub handle: AgentHandle,
    map: NavMapHandle,
    pub position: Vec3,
    pub velocity: Vec2,
    pub facing: Vec2,
    pub radius: f32,
    /// An agent that is walking does its share of avoiding.
    pub is_walking: bool,
    /// The goal that it has arrived at.
    pub reached_goal: Option<Vec3>,
}

impl AgentProxy {
    fn new(handle: AgentHandle, agent: &CrowdAgent) -> Self {
        let state = &agent.state;
        Self {
            handle,
            map: agent.map,
            position: state.position,
            velocity: xz(state.velocity),
            facing: state.facing,
            radius: agent.desc.radius,
            is_walking: state.status == AgentStatus::Walking,
            reached_goal: if state.status == AgentStatus::Arrived { state.goal } else { None },
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    /// The distance between the two agents' edges, which is negative if they overlap.
    pub gap: f32,
    pub agent: AgentProxy,
}

/// There is room for one more than is kept, so that an insertion never allocates.
type Neighbours = SmallVec<Neighbour, { MAX_NEIGHBOURS + 1 }>;

/// The widest gap at which an agent takes notice of another.
fn query_range(agent: &CrowdAgent) -> f32 {
    agent.desc.radius + agent.desc.speed * TIME_HORIZON
}

/// All agents by position, at the start of a step.
pub(super) struct NeighbourSearch<'a> {
    agents: &'a Table<CrowdAgent, kind::Agent>,
    awake: ProximityGrid<AgentProxy>,
    largest_awake_radius: f32,
    sleeping: &'a BoundsTree<kind::Agent>,
}

impl<'a> NeighbourSearch<'a> {
    /// `awake` must not be empty.
    pub fn new(
        agents: &'a Table<CrowdAgent, kind::Agent>,
        awake: &[AgentHandle],
        sleeping: &'a BoundsTree<kind::Agent>,
    ) -> Self {
        let mut proxies = Vec::with_capacity(awake.len());
        let mut ranges = Vec::with_capacity(awake.len());
        let mut largest_awake_radius = 0.0f32;
        for &handle in awake {
            let agent = &agents[handle];
            proxies.push(AgentProxy::new(handle, agent));
            ranges.push(query_range(agent) + 2.0 * agent.desc.radius);
            largest_awake_radius = largest_awake_radius.max(agent.desc.radius);
        }
        // Cells are sized for the median agent, so that a single very fast one does not put a whole crowd into each.
        let (_, &mut cell_size, _) = ranges.select_nth_unstable_by(awake.len() / 2, f32::total_cmp);
        let awake = ProximityGrid::new(proxies, cell_size, |proxy| proxy.position);
        Self { agents, awake, largest_awake_radius, sleeping }
    }

    /// The nearest other agents, sorted by gap and then by handle, whatever the order in which they were found.
    pub fn nearest(&self, handle: AgentHandle, agent: &CrowdAgent) -> Neighbours {
        let position = agent.state.position;
        let radius = agent.desc.radius;
        let reach = query_range(agent) + radius;

        let mut nearest = Neighbours::new();
        let mut consider = |other: &AgentProxy| {
            let offset = other.position - position;
            let max_distance = reach + other.radius;
            if xz(offset).length_squared() < max_distance * max_distance
                && offset.y.abs() < agent.desc.height
                && other.handle != handle
                && other.map == agent.map
            {
                let gap = xz(offset).length() - radius - other.radius;
                let rank = nearest.partition_point(|known| (known.gap, known.agent.handle) < (gap, other.handle));
                nearest.insert(rank, Neighbour { gap, agent: *other });
                nearest.truncate(MAX_NEIGHBOURS);
            }
        };
        self.awake.visit_near(position, reach + self.largest_awake_radius + 0.01, &mut consider);
        let region = Bounds::around(position, Vec3::new(reach, agent.desc.height, reach)).grown(0.01);
        let consider_sleeping = |other| consider(&AgentProxy::new(other, &self.agents[other]));
        self.sleeping.search(|bounds| bounds.meets(region), consider_sleeping);
        nearest
    }
}
