//! The calls that make, direct and free agents.

use std::sync::Arc;

use ridge_data::{AgentHandle, Invalid, NavMapHandle, Vec2, Vec3, digest, require};

use crate::agent::{AgentDesc, AgentState, AgentStatus, Corridor, CrowdAgent};
use crate::error::{NavError, Result};
use crate::mesh::{MeshPoint, NavMesh, REACH};
use crate::server::NavServer;

/// # Agents
impl NavServer {
    /// Makes an agent on the ground nearest to a point.
    #[track_caller]
    pub fn create_agent(&mut self, map: NavMapHandle, desc: AgentDesc, point: Vec3) -> Result<AgentHandle> {
        desc.check()?;
        let start = self.query(map)?.locate(point, REACH)?;
        let agent = CrowdAgent::new(map, desc, start);
        let handle = self.agents.insert_digested(digest(&(self.tick, &agent)), agent)?;
        self.index.awake.insert_mut(handle);
        Ok(handle)
    }

    /// How an agent walks.
    pub fn agent(&self, agent: AgentHandle) -> Result<&AgentDesc> {
        Ok(&self.agents.get(agent)?.desc)
    }

    /// Where an agent is, and how it is getting on.
    pub fn agent_state(&self, agent: AgentHandle) -> Result<&AgentState> {
        Ok(&self.agents.get(agent)?.state)
    }

    /// Every agent, in slot order.
    pub fn agents(&self) -> impl Iterator<Item = AgentHandle> {
        self.agents.iter().map(|(handle, _)| handle)
    }

    /// Changes how an agent walks, unless the result is refused.
    pub fn edit_agent(&mut self, agent: AgentHandle, edit: impl FnOnce(&mut AgentDesc)) -> Result<()> {
        let mut desc = self.agents.get(agent)?.desc;
        edit(&mut desc);
        desc.check()?;
        self.wake(agent).desc = desc;
        Ok(())
    }

    /// Sends an agent to the ground nearest to a point. The path is searched for now, unless the point is in the same
    /// polygon as its last goal and the map has not changed. If there is no path, the agent carries on as it was.
    pub fn set_goal(&mut self, handle: AgentHandle, point: Vec3) -> Result<()> {
        let agent = self.agents.get(handle)?;
        let query = self.query(agent.map)?;
        let goal = query.locate(point, REACH)?;
        if agent.state.status == AgentStatus::OffMesh {
            return Err(NavError::OffMesh { point: agent.state.position, reach: REACH });
        }
        if let Some(corridor) = self.corridors.find(handle)
            && agent.replan_since.is_none()
            && corridor.link.is_none()
            && corridor.end.polygon == goal.polygon
        {
            if corridor.end == goal {
                return Ok(());
            }
            Arc::make_mut(&mut self.corridors[handle]).end = goal;
        } else {
            let corridor = query.find_first_corridor(agent.mesh_point(), goal)?;
            self.set_corridor(handle, corridor);
        }
        self.wake(handle).state.goal = Some(goal.point);
        Ok(())
    }

    /// Takes an agent's goal away. An agent that is on a link first gets across.
    pub fn stop_agent(&mut self, agent: AgentHandle) -> Result<()> {
        let status = match self.agents.get(agent)?.state.status {
            AgentStatus::OffMesh => AgentStatus::OffMesh,
            _ => AgentStatus::Idle,
        };
        self.clear_corridor(agent, status);
        self.agents[agent].state.goal = None;
        Ok(())
    }

    /// Puts an agent on the ground nearest to a point. It keeps its goal.
    pub fn teleport_agent(&mut self, handle: AgentHandle, point: Vec3) -> Result<()> {
        let map = self.agents.get(handle)?.map;
        let ground = self.query(map)?.locate(point, REACH)?;
        self.place_agent(handle, Some(ground));
        Ok(())
    }

    /// Turns an agent on the spot, to face along a direction of X and Z.
    pub fn turn_agent(&mut self, agent: AgentHandle, facing: Vec2) -> Result<()> {
        self.agents.get(agent)?;
        let facing = facing.try_normalize().ok_or_else(|| Invalid(format!("an agent cannot face along {facing}")))?;
        self.wake(agent).state.facing = facing;
        Ok(())
    }

    /// Frees an agent, unless something owns it.
    pub fn free_agent(&mut self, agent: AgentHandle) -> Result<()> {
        require!(self.agents.get(agent)?.owner == 0, "{agent:?} belongs to a node: despawn that, or detach it first");
        // This also wakes it, which takes it out of the tree of sleeping agents.
        self.clear_corridor(agent, AgentStatus::Idle);
        self.index.awake.remove_mut(&agent);
        self.agents.remove(agent)?;
        Ok(())
    }

    /// Has the next step update an agent. Only an agent that is awake may be changed.
    pub(crate) fn wake(&mut self, handle: AgentHandle) -> &mut CrowdAgent {
        let agent = &mut self.agents[handle];
        if !agent.awake {
            agent.awake = true;
            self.index.sleeping.remove(handle, agent.bounds());
            self.index.awake.insert_mut(handle);
        }
        agent
    }

    /// Has an agent walk a corridor from its start.
    pub(crate) fn set_corridor(&mut self, handle: AgentHandle, corridor: Corridor) {
        self.clear_corridor(handle, AgentStatus::Walking);
        self.corridors.insert_at(handle, corridor.into()).expect("only the live agent of a slot has a corridor there");
    }

    /// Wakes an agent and drops its corridor. An agent that is on a link stays `Crossing` until it lands.
    pub(crate) fn clear_corridor(&mut self, handle: AgentHandle, status: AgentStatus) {
        if self.corridors.contains(handle) {
            self.corridors.remove(handle).expect("the table has just found it");
        }
        let agent = self.wake(handle);
        agent.portals_passed = 0;
        agent.replan_since = None;
        agent.detour.clear();
        if !agent.is_crossing() {
            agent.state.status = status;
        }
    }

    /// Queues a new search for each agent of a map that is on its way or cut off from its goal.
    pub(crate) fn request_replans(&mut self, map: NavMapHandle) {
        for handle in self.agents_on(map) {
            let agent = &self.agents[handle];
            let needs_path = matches!(
                agent.state.status,
                AgentStatus::Walking | AgentStatus::Crossing(_) | AgentStatus::Unreachable
            );
            if needs_path && agent.replan_since.is_none() {
                self.wake(handle).replan_since = Some(self.tick);
            }
        }
    }

    /// Puts a map's agents on its new mesh.
    pub(crate) fn place_agents_on(&mut self, map: NavMapHandle, mesh: &NavMesh) {
        for handle in self.agents_on(map) {
            let ground = mesh.closest(self.agents[handle].mesh_point().point);
            self.place_agent(handle, ground);
        }
    }

    /// Stops an agent, takes it off any link and puts it on the ground. With no ground it stays where it is.
    fn place_agent(&mut self, handle: AgentHandle, ground: Option<MeshPoint>) {
        self.clear_corridor(handle, AgentStatus::Idle);
        let agent = &mut self.agents[handle];
        agent.state.velocity = Vec3::ZERO;
        agent.stuck_seconds = 0.0;
        let Some(ground) = ground else {
            agent.polygon = 0;
            agent.state.status = AgentStatus::OffMesh;
            return;
        };
        agent.polygon = ground.polygon;
        agent.state.position = ground.point;
        if agent.state.goal.is_some() {
            agent.state.status = AgentStatus::Walking;
            agent.replan_since = Some(self.tick);
        } else {
            agent.state.status = AgentStatus::Idle;
        }
    }

    pub(crate) fn agents_on(&self, map: NavMapHandle) -> Vec<AgentHandle> {
        self.agents.iter().filter(|(_, agent)| agent.map == map).map(|(handle, _)| handle).collect()
    }
}
