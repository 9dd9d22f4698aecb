//! A view of a map that has a mesh, which knows where its regions and links let a path go.

use ridge_data::{LinkHandle, Number, Vec3};

use crate::error::{NavError, Result};
use crate::map::{LinkDesc, LinkEdge, MapState, Region};
use crate::mesh::{MeshPoint, NavMesh};
use crate::portals::Portal;

/// A mesh, with the regions and links that are on it now.
#[derive(Clone, Copy)]
pub(crate) struct MapQuery<'a> {
    pub mesh: &'a NavMesh,
    regions: &'a [Region],
    pub link_edges: &'a [LinkEdge],
}

impl<'a> MapQuery<'a> {
    /// Returns `None` for a map that has no mesh.
    #[inline]
    pub fn new(map: &'a MapState) -> Option<Self> {
        Some(Self { mesh: map.mesh.as_ref()?, regions: &map.regions, link_edges: &map.link_edges })
    }

    #[inline]
    pub fn region_of(&self, polygon: u32) -> Region {
        // Most maps have no regions, and need not load the polygon.
        if !self.regions.is_empty()
            && let Some(region) = self.mesh.polygon(polygon).region
        {
            return self.regions[usize::from(region)];
        }
        Region::default()
    }

    /// A portal into a region that is off is closed, unless it comes from within that region.
    #[inline]
    pub fn is_open(&self, portal: &Portal) -> bool {
        self.region_of(portal.to).enabled
            || self.mesh.polygon(portal.from).region == self.mesh.polygon(portal.to).region
    }

    /// The closest point within `reach` that is not in a region that is off.
    pub fn locate(&self, point: Vec3, reach: f32) -> Result<MeshPoint> {
        point.finite("a point")?;
        reach.not_negative("a reach")?;
        let closest = self.mesh.closest_where(point, reach, |polygon| self.region_of(polygon).enabled);
        closest.ok_or(NavError::OffMesh { point, reach })
    }

    /// The least that a metre of any path can cost, which keeps the heuristic of A* admissible.
    pub fn least_cost_per_metre(&self) -> f32 {
        let regions = self.regions.iter().map(|region| region.cost);
        let links = self.link_edges.iter().map(|edge| edge.cost / edge.from.point.distance(edge.to.point).max(1e-6));
        regions.chain(links).fold(1.0, f32::min).max(0.01)
    }

    /// Adds an edge for each direction in which a link can be taken. There is none for a link that is off or has an
    /// end off the mesh, and none into a region that is off.
    pub fn add_link_edges(&self, link: LinkHandle, desc: &LinkDesc, edges: &mut Vec<LinkEdge>) {
        if !desc.enabled {
            return;
        }
        let [Some(start), Some(end)] = desc.ends.map(|end| self.mesh.closest(end)) else { return };
        let mut add = |from: MeshPoint, to: MeshPoint| {
            if self.region_of(to.polygon).enabled {
                edges.push(LinkEdge { link, from, to, cost: desc.cost * from.point.distance(to.point) });
            }
        };
        add(start, end);
        if desc.two_way {
            add(end, start);
        }
    }
}
