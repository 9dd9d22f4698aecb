//! The state of a map: its mesh, its regions and its off-mesh links.

use std::sync::Arc;

use ridge_data::{Invalid, LinkHandle, NavMapHandle, Number, Vec3};
use serde::{Deserialize, Serialize};

use crate::mesh::{MeshPoint, NavMesh};

/// The state of a named part of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// A factor on distance, from 0.01 to 1,000; by default 1. One below 1 makes every search on the map slower.
    pub cost: f32,
    /// While this is off, nothing enters the region. An agent that is in it can still leave.
    pub enabled: bool,
}

impl Default for Region {
    fn default() -> Self {
        Self { cost: 1.0, enabled: true }
    }
}

/// A connection that is not over the mesh, such as a jump or a ladder. An agent crosses it in a straight line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkDesc {
    /// Where it starts and where it lands.
    pub ends: [Vec3; 2],
    /// Whether it can be taken backwards too.
    pub two_way: bool,
    /// A factor on its length, as in a [`Region`].
    pub cost: f32,
    /// While this is off, no path takes the link.
    pub enabled: bool,
}

impl LinkDesc {
    /// A one-way link.
    pub fn new(from: Vec3, to: Vec3) -> Self {
        Self { ends: [from, to], two_way: false, cost: 1.0, enabled: true }
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.ends.finite("a link's end")?;
        check_cost(self.cost)
    }
}

pub(crate) fn check_cost(cost: f32) -> Result<(), Invalid> {
    cost.within(0.01..=1000.0, "a cost")
}

#[derive(Clone, Serialize)]
pub(crate) struct OffMeshLink {
    pub map: NavMapHandle,
    pub desc: LinkDesc,
}

/// One usable direction of a link, as an edge of the graph that is searched.
#[derive(Clone, Copy)]
pub(crate) struct LinkEdge {
    pub link: LinkHandle,
    pub from: MeshPoint,
    pub to: MeshPoint,
    /// The link's length times its cost factor.
    pub cost: f32,
}

#[derive(Clone, Serialize)]
pub(crate) struct MapState {
    pub mesh: Option<NavMesh>,
    /// One for each of the mesh's region names.
    pub regions: Vec<Region>,
    /// Derived from the links, the mesh and the regions. They are sorted by the polygon that they leave, then by link.
    #[serde(skip)]
    pub link_edges: Arc<Vec<LinkEdge>>,
}

impl MapState {
    /// A map whose link edges have yet to be found.
    pub fn new(mesh: Option<NavMesh>, regions: Vec<Region>) -> Self {
        Self { mesh, regions, link_edges: Arc::default() }
    }
}

/// The number of regions in a map that has this mesh.
pub(crate) fn region_count(mesh: Option<&NavMesh>) -> usize {
    mesh.map_or(0, |mesh| mesh.desc().regions.len())
}
