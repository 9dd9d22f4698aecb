//! The stored forms of maps, links, agents and corridors. Their layouts and field names never change.

use ridge_data::stored::Record;
use ridge_data::{ContentHash, LinkHandle, NavMapHandle, Vec2, Vec3, records};
use serde::{Deserialize, Serialize};

use crate::agent::{AgentDesc, AgentState, AgentStatus, Corridor, CrowdAgent, LinkTraversal};
use crate::map::{LinkDesc, MapState, OffMeshLink, Region};
use crate::mesh::{MeshPoint, NavMesh};

records! {
    pub(crate) struct RegionRecord for Region { cost: f32, enabled: bool };
    pub(crate) struct LinkDescRecord for LinkDesc { ends: [Vec3; 2], two_way: bool, cost: f32, enabled: bool };
    pub(crate) struct OffMeshLinkRecord for OffMeshLink { map: NavMapHandle, desc: LinkDescRecord };

    pub(crate) struct AgentDescRecord for AgentDesc { radius: f32, height: f32, speed: f32, arrival: f32 };
    pub(crate) enum AgentStatusRecord for AgentStatus {
        Idle,
        Walking,
        Crossing(link: LinkHandle),
        Arrived,
        Unreachable,
        OffMesh,
    };
    pub(crate) struct AgentStateRecord for AgentState {
        position: Vec3,
        velocity: Vec3,
        facing: Vec2,
        goal: Option<Vec3>,
        status: AgentStatusRecord,
    };

    pub(crate) struct MeshPointRecord for MeshPoint { polygon: u32, point: Vec3 };
    pub(crate) struct CorridorRecord for Corridor {
        portals: Vec<u32>,
        end: MeshPointRecord,
        link: Option<LinkTraversalRecord>,
    };
}

/// A link, and where it lands.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LinkTraversalRecord(LinkHandle, MeshPointRecord);

impl Record<LinkTraversal> for LinkTraversalRecord {
    fn freeze(LinkTraversal { link, landing }: &LinkTraversal) -> Self {
        Self(*link, Record::freeze(landing))
    }

    fn thaw(&self) -> LinkTraversal {
        let Self(link, landing) = self;
        LinkTraversal { link: *link, landing: landing.thaw() }
    }
}

/// A map names its mesh by hash, so it can be thawed only by a caller that has the mesh.
#[derive(Serialize, Deserialize)]
pub(crate) struct NavMapRecord {
    pub mesh: Option<ContentHash>,
    pub regions: Vec<RegionRecord>,
}

impl NavMapRecord {
    pub fn freeze(MapState { mesh, regions, link_edges: _ }: &MapState) -> Self {
        Self { mesh: mesh.as_ref().map(NavMesh::hash), regions: Record::freeze(regions) }
    }

    pub fn thaw(&self, mesh: Option<NavMesh>) -> MapState {
        MapState::new(mesh, self.regions.thaw())
    }
}

/// Diffs print these field names.
#[derive(Serialize, Deserialize)]
pub(crate) struct AgentRecord {
    map: NavMapHandle,
    desc: AgentDescRecord,
    state: AgentStateRecord,
    owner: u64,
    polygon: u32,
    landing: Vec3,
    passed: u32,
    strayed: Vec<u32>,
    stalled: f32,
    stale: Option<u64>,
    awake: bool,
}

impl Record<CrowdAgent> for AgentRecord {
    fn freeze(agent: &CrowdAgent) -> Self {
        Self {
            map: agent.map,
            desc: Record::freeze(&agent.desc),
            state: Record::freeze(&agent.state),
            owner: agent.owner,
            polygon: agent.polygon,
            landing: agent.landing,
            passed: agent.portals_passed,
            strayed: agent.detour.to_vec(),
            stalled: agent.stuck_seconds,
            stale: agent.replan_since,
            awake: agent.awake,
        }
    }

    fn thaw(&self) -> CrowdAgent {
        CrowdAgent {
            map: self.map,
            desc: self.desc.thaw(),
            state: self.state.thaw(),
            owner: self.owner,
            polygon: self.polygon,
            landing: self.landing,
            portals_passed: self.passed,
            detour: self.strayed.as_slice().into(),
            stuck_seconds: self.stalled,
            replan_since: self.stale,
            awake: self.awake,
        }
    }
}
