use std::sync::Arc;

use ridge_data::{AgentHandle, Bounds, Invalid, LinkHandle, NavMapHandle, Number, Vec2, Vec3, digest, require};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::mesh::Spot;
use crate::search::Leg;
use crate::{NavServer, REACH, Result};

/// How an agent walks. Its map's mesh should have been baked for about its size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentDesc {
    /// How far it keeps from others; by default 0.4 m.
    pub radius: f32,
    /// Those whose feet are farther above or below than this are on another floor; by default 1.8 m.
    pub height: f32,
    /// By default 3.5 m/s.
    pub speed: f32,
    /// It has arrived when it is this near to its goal; by default 0.05 m.
    pub arrival: f32,
}

impl Default for AgentDesc {
    fn default() -> Self {
        Self { radius: 0.4, height: 1.8, speed: 3.5, arrival: 0.05 }
    }
}

impl AgentDesc {
    pub(crate) fn check(&self) -> Result<(), Invalid> {
        [self.radius, self.height, self.arrival]
            .within(0.01..=100.0, "an agent's radius, height or arrival distance")?;
        self.speed.within(0.0..=1000.0, "an agent's speed")
    }
}

/// What an agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AgentStatus {
    /// It has no goal.
    Idle,
    /// It is on its way.
    Walking,
    /// It is on a link, and so off the mesh.
    Crossing(LinkHandle),
    /// It is at its goal, or against others that stand there.
    Arrived,
    /// A change to its map has cut it off from its goal. It tries again after the next.
    Unreachable,
    /// Its map was given a mesh that has no ground near it. It tries again with the next.
    OffMesh,
}

/// Where an agent is, and how it is getting on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentState {
    /// Of its feet.
    pub position: Vec3,
    /// In the last step.
    pub velocity: Vec3,
    /// A unit vector of X and Z that turns towards where it is going.
    pub facing: Vec2,
    /// Where it is going or has got to.
    pub goal: Option<Vec3>,
    /// What it is doing.
    pub status: AgentStatus,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Agent {
    pub map: NavMapHandle,
    pub desc: AgentDesc,
    pub state: AgentState,
    pub owner: u64,
    /// The one that it is in. On a link, the one that it lands in.
    pub polygon: u32,
    /// Where the link that it is on lands.
    pub landing: Vec3,
    /// How many of its leg's portals are behind it.
    pub passed: u32,
    /// The portals by which others have pushed it off its leg.
    pub strayed: SmallVec<[u32; 4]>,
    /// The seconds by which it has fallen behind the least progress that it expects.
    pub stalled: f32,
    /// The tick since which it has needed a new leg.
    pub stale: Option<u64>,
    /// A step looks at it. Otherwise it stands in the tree of those at rest.
    pub awake: bool,
}

impl Agent {
    pub fn spot(&self) -> Spot {
        let crossing = matches!(self.state.status, AgentStatus::Crossing(_));
        Spot { polygon: self.polygon, point: if crossing { self.landing } else { self.state.position } }
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.state.position, Vec3::new(self.desc.radius, 0.0, self.desc.radius))
    }
}

/// # Agents
impl NavServer {
    /// Makes an agent on the ground nearest to a point.
    #[track_caller]
    pub fn create_agent(&mut self, map: NavMapHandle, desc: AgentDesc, point: Vec3) -> Result<AgentHandle> {
        desc.check()?;
        let Spot { polygon, point: position } = self.terrain(map)?.locate(point, REACH)?;
        let state =
            AgentState { position, velocity: Vec3::ZERO, facing: Vec2::NEG_Y, goal: None, status: AgentStatus::Idle };
        let (owner, landing, passed, strayed, stalled, stale) = Default::default();
        let agent = Agent { map, desc, state, owner, polygon, landing, passed, strayed, stalled, stale, awake: true };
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

    /// Sends an agent to the ground nearest to a point. The way is searched for now, unless the point is in the same
    /// polygon as its last goal and the map has not changed. If there is none, the agent carries on as it was.
    pub fn set_goal(&mut self, handle: AgentHandle, point: Vec3) -> Result<()> {
        let agent = self.agents.get(handle)?;
        let terrain = self.terrain(agent.map)?;
        let goal = terrain.locate(point, REACH)?;
        if agent.state.status == AgentStatus::OffMesh {
            return Err(crate::NavError::OffMesh { point: agent.state.position, reach: REACH });
        }
        let serves = |leg: &&Arc<Leg>| agent.stale.is_none() && leg.link.is_none() && leg.end.polygon == goal.polygon;
        match self.legs.find(handle).filter(serves) {
            Some(leg) if leg.end == goal => return Ok(()),
            Some(_) => Arc::make_mut(&mut self.legs[handle]).end = goal,
            None => {
                let leg = terrain.legs(agent.spot(), goal)?.swap_remove(0);
                self.give_leg(handle, Some(leg), AgentStatus::Walking);
            }
        }
        self.wake(handle).state.goal = Some(goal.point);
        Ok(())
    }

    /// Takes an agent's goal away. One that is on a link first gets across.
    pub fn stop_agent(&mut self, agent: AgentHandle) -> Result<()> {
        let status = self.agents.get(agent)?.state.status;
        self.give_leg(agent, None, if status == AgentStatus::OffMesh { status } else { AgentStatus::Idle });
        self.agents[agent].state.goal = None;
        Ok(())
    }

    /// Puts an agent on the ground nearest to a point. It keeps its goal.
    pub fn teleport_agent(&mut self, handle: AgentHandle, point: Vec3) -> Result<()> {
        let spot = self.terrain(self.agents.get(handle)?.map)?.locate(point, REACH)?;
        self.seat(handle, Some(spot));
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
        self.wake(agent);
        self.index.awake.remove_mut(&agent);
        let _ = self.legs.remove(agent);
        Ok(self.agents.remove(agent).map(drop)?)
    }

    /// Has the next step look at an agent, which may then be changed in any way.
    pub(crate) fn wake(&mut self, handle: AgentHandle) -> &mut Agent {
        let agent = &mut self.agents[handle];
        if !std::mem::replace(&mut agent.awake, true) {
            self.index.resting.remove(handle, agent.bounds());
            self.index.awake.insert_mut(handle);
        }
        agent
    }

    /// One that is on a link keeps that status until it lands.
    pub(crate) fn give_leg(&mut self, handle: AgentHandle, leg: Option<Leg>, status: AgentStatus) {
        if self.legs.contains(handle) {
            let _ = self.legs.remove(handle);
        }
        let _ = leg.map(|leg| self.legs.insert_at(handle, leg.into()));
        let agent = self.wake(handle);
        (agent.passed, agent.stale) = (0, None);
        agent.strayed.clear();
        if !matches!(agent.state.status, AgentStatus::Crossing(_)) {
            agent.state.status = status;
        }
    }

    /// Has those that are on their way, or cut off, search again.
    pub(crate) fn unsettle_agents(&mut self, map: NavMapHandle) {
        let seeks = |agent: &Agent| {
            matches!(agent.state.status, AgentStatus::Walking | AgentStatus::Crossing(_) | AgentStatus::Unreachable)
        };
        let (tick, unsettled) =
            (self.tick, self.agents_where(|agent| agent.map == map && agent.stale.is_none() && seeks(agent)));
        unsettled.into_iter().for_each(|agent| self.wake(agent).stale = Some(tick));
    }

    /// Puts a map's agents on its new mesh.
    pub(crate) fn reseat_agents(&mut self, map: NavMapHandle) {
        for handle in self.agents_where(|agent| agent.map == map) {
            let point = self.agents[handle].spot().point;
            let spot = self.terrain(map).ok().and_then(|terrain| terrain.mesh.nearest(point, REACH, |_| true));
            self.seat(handle, spot);
        }
    }

    fn seat(&mut self, handle: AgentHandle, spot: Option<Spot>) {
        let (tick, agent) = (self.tick, self.wake(handle));
        (agent.state.status, agent.state.velocity, agent.stalled) = (AgentStatus::Idle, Vec3::ZERO, 0.0);
        (agent.polygon, agent.state.position) =
            spot.map_or((0, agent.state.position), |spot| (spot.polygon, spot.point));
        let seeks = spot.is_some() && agent.state.goal.is_some();
        self.give_leg(
            handle,
            None,
            if seeks { AgentStatus::Walking } else { spot.map_or(AgentStatus::OffMesh, |_| AgentStatus::Idle) },
        );
        self.agents[handle].stale = seeks.then_some(tick);
    }

    fn agents_where(&self, wanted: impl Fn(&Agent) -> bool) -> Vec<AgentHandle> {
        self.agents.iter().filter(|(_, agent)| wanted(agent)).map(|(handle, _)| handle).collect()
    }
}
