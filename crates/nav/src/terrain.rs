//! A mesh together with the regions and links that are on it now: what searches and agents go over.

use ridge_data::LinkHandle;

use crate::maps::Map;
use crate::mesh::Spot;
use crate::portals::Portal;
use crate::{LinkDesc, NavMesh, REACH, Region};

/// One direction of a link that can be taken.
#[derive(Clone, Copy)]
pub(crate) struct Exit {
    pub link: LinkHandle,
    pub from: Spot,
    pub to: Spot,
    pub cost: f32,
}

/// A map that is ready.
#[derive(Clone, Copy)]
pub(crate) struct Terrain<'a> {
    pub mesh: &'a NavMesh,
    regions: &'a [Region],
    pub exits: &'a [Exit],
}

impl Map {
    #[inline]
    pub fn terrain(&self) -> Option<Terrain<'_>> {
        Some(Terrain { mesh: self.mesh.as_ref()?, regions: &self.regions, exits: &self.exits })
    }
}

impl Terrain<'_> {
    #[inline]
    pub fn region_of(&self, polygon: u32) -> Region {
        let region = if self.regions.is_empty() { None } else { self.mesh.polygon(polygon).region };
        region.map_or_else(Region::default, |region| self.regions[usize::from(region)])
    }

    #[inline]
    pub fn is_open(&self, portal: &Portal) -> bool {
        let region = |polygon| self.mesh.polygon(polygon).region;
        self.region_of(portal.to).enabled || region(portal.from) == region(portal.to)
    }

    /// No metre of any way costs less.
    pub fn least_cost(&self) -> f32 {
        let links = self.exits.iter().map(|exit| exit.cost / exit.from.point.distance(exit.to.point).max(1e-6));
        self.regions.iter().map(|region| region.cost).chain(links).fold(1.0, f32::min).max(0.01)
    }

    /// None for a link that is off, or has an end off the mesh or in a region that is off.
    pub fn exits_of(&self, link: LinkHandle, desc: &LinkDesc) -> impl Iterator<Item = Exit> + use<> {
        let ends = desc.ends.map(|end| self.mesh.nearest(end, REACH, |_| true));
        let ways = ends[0].zip(ends[1]).filter(|_| desc.enabled).map(|(from, to)| [(from, to), (to, from)]);
        let exit = |(from, to): (Spot, Spot)| Exit { link, from, to, cost: desc.cost * from.point.distance(to.point) };
        let ways = ways.into_iter().flatten().take(1 + usize::from(desc.two_way));
        ways.filter(|way| self.region_of(way.1.polygon).enabled).map(exit).collect::<Vec<_>>().into_iter()
    }
}
