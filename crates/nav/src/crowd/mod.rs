//! One step of the agents that are awake. All choose their actions from the same state, and then all move.

mod avoidance;
mod grid;
mod movement;
mod neighbours;
mod planning;
mod steering;

use ridge_data::AgentHandle;

use crate::agent::AgentStatus;
use crate::query::MapQuery;
use crate::server::NavServer;
use neighbours::NeighbourSearch;

/// The most searches in a step, so that a change to a map cannot stall it. Agents that wait keep their old paths.
const MAX_REPLANS: usize = 16;

impl NavServer {
    /// At least one agent must be awake.
    pub(crate) fn step_agents(&mut self, seconds: f32) {
        let awake: Vec<_> = self.awake_agents().collect();
        self.replan_longest_waiting(&awake);

        let search = NeighbourSearch::new(&self.agents, &awake, &self.index.sleeping);
        let actions: Vec<_> = awake.iter().map(|&agent| self.choose_action(agent, &search, seconds)).collect();
        for (agent, action) in awake.into_iter().zip(actions) {
            self.apply_action(agent, action, seconds);
        }
    }

    fn replan_longest_waiting(&mut self, awake: &[AgentHandle]) {
        let mut queue = Vec::new();
        for &agent in awake {
            if let Some(since) = self.agents[agent].replan_since {
                queue.push((since, agent));
            }
        }
        queue.sort_unstable();
        for (_, agent) in queue.into_iter().take(MAX_REPLANS) {
            self.replan(agent);
        }
    }

    fn replan(&mut self, handle: AgentHandle) {
        let agent = &self.agents[handle];
        let (Some(query), Some(goal)) = (MapQuery::new(&self.maps[agent.map]), agent.state.goal) else {
            return self.clear_corridor(handle, AgentStatus::Idle);
        };
        // A goal in a region that is now off is unreachable. It is not swapped for the ground beside that region.
        let goal = query.mesh.closest(goal);
        match goal.and_then(|goal| query.find_first_corridor(agent.mesh_point(), goal).ok()) {
            Some(corridor) => self.set_corridor(handle, corridor),
            None => self.clear_corridor(handle, AgentStatus::Unreachable),
        }
    }
}
