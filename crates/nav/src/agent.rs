//! The state of an agent, and of the path corridor that it follows.

use ridge_data::{Bounds, Invalid, LinkHandle, NavMapHandle, Number, Vec2, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::mesh::MeshPoint;

/// How an agent walks. Its map's mesh should have been baked for about its size.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentDesc {
    /// How far it keeps from others; by default 0.4 m.
    pub radius: f32,
    /// Agents whose feet are farther above or below its own than this are on another floor; by default 1.8 m.
    pub height: f32,
    /// Its top speed; by default 3.5 m/s.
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
    /// A change to its map has cut it off from its goal. It tries again after the next change.
    Unreachable,
    /// Its map was given a mesh that has no ground near it. It tries again with the next mesh.
    OffMesh,
}

/// Where an agent is, and how it is getting on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentState {
    /// Where its feet are.
    pub position: Vec3,
    /// Its velocity in the last step.
    pub velocity: Vec3,
    /// A unit vector of X and Z that turns towards where it is going.
    pub facing: Vec2,
    /// Where it is going or has got to.
    pub goal: Option<Vec3>,
    /// What it is doing.
    pub status: AgentStatus,
}

/// The part of a path that is over the mesh, up to the goal or to the next off-mesh link.
#[derive(Clone, Serialize)]
pub(crate) struct Corridor {
    pub portals: Vec<u32>,
    pub end: MeshPoint,
    /// The link that is taken from the end.
    pub link: Option<LinkTraversal>,
}

/// A link that a path takes, and where it lands.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct LinkTraversal {
    pub link: LinkHandle,
    pub landing: MeshPoint,
}

/// The checksum digests these fields in this order.
#[derive(Clone, Serialize)]
pub(crate) struct CrowdAgent {
    pub map: NavMapHandle,
    pub desc: AgentDesc,
    pub state: AgentState,
    pub owner: u64,
    /// The polygon that it is in, or on a link the one that it will land in.
    pub polygon: u32,
    /// Where the link that it is on lands.
    pub landing: Vec3,
    /// How many of its corridor's portals are behind it.
    pub portals_passed: u32,
    /// The portals through which other agents have pushed it out of its corridor.
    pub detour: SmallVec<u32, 4>,
    /// The seconds by which it has fallen behind the least progress that it expects.
    pub stuck_seconds: f32,
    /// The tick since which it has needed a new corridor.
    pub replan_since: Option<u64>,
    /// A step updates only the agents that are awake. The others are in the tree of sleeping agents.
    pub awake: bool,
}

impl CrowdAgent {
    /// An idle agent that is awake.
    pub fn new(map: NavMapHandle, desc: AgentDesc, start: MeshPoint) -> Self {
        let state = AgentState {
            position: start.point,
            velocity: Vec3::ZERO,
            facing: Vec2::NEG_Y,
            goal: None,
            status: AgentStatus::Idle,
        };
        Self {
            map,
            desc,
            state,
            owner: 0,
            polygon: start.polygon,
            landing: Vec3::ZERO,
            portals_passed: 0,
            detour: SmallVec::new(),
            stuck_seconds: 0.0,
            replan_since: None,
            awake: true,
        }
    }

    pub fn is_crossing(&self) -> bool {
        matches!(self.state.status, AgentStatus::Crossing(_))
    }

    /// Where its next path starts: where it is, or where the link that it is on lands.
    pub fn mesh_point(&self) -> MeshPoint {
        let point = if self.is_crossing() { self.landing } else { self.state.position };
        MeshPoint { polygon: self.polygon, point }
    }

    /// The square round its feet.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.state.position, Vec3::new(self.desc.radius, 0.0, self.desc.radius))
    }
}
