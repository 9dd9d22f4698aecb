use std::sync::Arc;

use ridge_data::{Invalid, LinkHandle, NavMapHandle, Number, Vec3, digest, require};
use serde::{Deserialize, Serialize};

use crate::terrain::{Exit, Terrain};
use crate::{NavError, NavMesh, NavServer, REACH, Result};

/// The state of a named part of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    /// A factor on distance, from 0.01 to 1,000; by default 1. One below 1 makes every search on the map slower.
    pub cost: f32,
    /// While this is off, nothing enters it. Whoever is in it can still leave.
    pub enabled: bool,
}

impl Default for Region {
    fn default() -> Self {
        Self { cost: 1.0, enabled: true }
    }
}

/// A way that is not over the mesh, such as a jump or a ladder. An agent crosses it in a straight line.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkDesc {
    /// Where it starts and where it lands.
    pub ends: [Vec3; 2],
    /// It can be taken backwards too.
    pub two_way: bool,
    /// A factor on its length, as in a [`Region`].
    pub cost: f32,
    /// While this is off, it is not taken.
    pub enabled: bool,
}

impl LinkDesc {
    /// A one-way link.
    pub fn new(from: Vec3, to: Vec3) -> Self {
        Self { ends: [from, to], two_way: false, cost: 1.0, enabled: true }
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.ends.finite("a link's end").and(check_cost(self.cost))
    }
}

pub(crate) fn check_cost(cost: f32) -> Result<(), Invalid> {
    cost.within(0.01..=1000.0, "a cost")
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Link {
    pub map: NavMapHandle,
    pub desc: LinkDesc,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Map<M = NavMesh> {
    pub mesh: Option<M>,
    /// One for each of the mesh's.
    pub regions: Vec<Region>,
    /// In order of the polygon that they leave, and then of link. They follow from the links and the rest.
    #[serde(skip)]
    pub exits: Arc<Vec<Exit>>,
}

/// # Maps, regions and links
///
/// After any of these changes, the map's agents think again about their ways.
impl NavServer {
    /// Makes a map. Use one for each size of agent. Until it has a mesh, queries on it are [not ready](NavError::NotReady).
    #[track_caller]
    pub fn create_map(&mut self, mesh: Option<NavMesh>) -> Result<NavMapHandle> {
        let regions = vec![Region::default(); mesh.as_ref().map_or(0, |mesh| mesh.desc().regions.len())];
        let map = Map { mesh, regions, exits: Arc::default() };
        Ok(self.maps.insert_digested(digest(&(self.tick, &map)), map)?)
    }

    /// Every map, in slot order.
    pub fn maps(&self) -> impl Iterator<Item = NavMapHandle> {
        self.maps.iter().map(|(handle, _)| handle)
    }

    /// A map's mesh.
    pub fn mesh(&self, map: NavMapHandle) -> Result<&NavMesh> {
        Ok(self.terrain(map)?.mesh)
    }

    /// Gives a map its mesh, or another. Regions of the same name keep their state, and agents are put on the nearest
    /// ground. Links whose ends are off the new mesh are not taken.
    pub fn set_mesh(&mut self, map: NavMapHandle, mesh: NavMesh) -> Result<()> {
        self.maps.get(map)?;
        let regions = mesh.desc().regions.iter().map(|name| self.region(map, name).unwrap_or_default()).collect();
        self.maps[map] = Map { mesh: Some(mesh), regions, exits: Arc::default() };
        self.relink(map, |_| true);
        self.reseat_agents(map);
        Ok(())
    }

    /// Frees a map with its links. It must have no agents.
    pub fn free_map(&mut self, map: NavMapHandle) -> Result<()> {
        self.maps.get(map)?;
        let agents = self.agents.iter().filter(|(_, agent)| agent.map == map).count();
        require!(agents == 0, "{map:?} still has {agents} agents");
        let links: Vec<_> = self.links.iter().filter(|(_, link)| link.map == map).map(|(handle, _)| handle).collect();
        links.into_iter().try_for_each(|link| self.links.remove(link).map(drop))?;
        Ok(self.maps.remove(map).map(drop)?)
    }

    /// The state of a region, by the name that it was baked with.
    pub fn region(&self, map: NavMapHandle, name: &str) -> Result<Region> {
        let at = self.region_index(map, name)?;
        Ok(self.maps[map].regions[at])
    }

    /// Changes a region's cost, or switches it off or on.
    pub fn edit_region(&mut self, map: NavMapHandle, name: &str, edit: impl FnOnce(&mut Region)) -> Result<()> {
        let at = self.region_index(map, name)?;
        let (old, mut new) = (self.maps[map].regions[at], self.maps[map].regions[at]);
        edit(&mut new);
        check_cost(new.cost)?;
        if new != old {
            self.maps[map].regions[at] = new;
            self.relink(map, |_| new.enabled != old.enabled);
        }
        Ok(())
    }

    /// Makes a link. If the map is ready, both its ends must be on the mesh.
    #[track_caller]
    pub fn create_link(&mut self, map: NavMapHandle, desc: LinkDesc) -> Result<LinkHandle> {
        let link = self.checked_link(map, desc, None)?;
        let handle = self.links.insert_digested(digest(&(self.tick, &link)), link)?;
        self.relink(map, |link| link == handle);
        Ok(handle)
    }

    /// A link's description.
    pub fn link(&self, link: LinkHandle) -> Result<&LinkDesc> {
        Ok(&self.links.get(link)?.desc)
    }

    /// A map's links, in slot order.
    pub fn links(&self, map: NavMapHandle) -> impl Iterator<Item = LinkHandle> {
        self.links.iter().filter(move |(_, link)| link.map == map).map(|(handle, _)| handle)
    }

    /// Changes a link, unless the result is refused.
    pub fn edit_link(&mut self, handle: LinkHandle, edit: impl FnOnce(&mut LinkDesc)) -> Result<()> {
        let Link { map, desc: old } = *self.links.get(handle)?;
        let mut desc = old;
        edit(&mut desc);
        if desc != old {
            self.links[handle] = self.checked_link(map, desc, Some(old))?;
            self.relink(map, |link| link == handle);
        }
        Ok(())
    }

    /// Frees a link. An agent that is on it still gets across.
    pub fn free_link(&mut self, handle: LinkHandle) -> Result<()> {
        let Link { map, .. } = self.links.remove(handle)?;
        self.relink(map, |link| link == handle);
        Ok(())
    }

    pub(crate) fn terrain(&self, map: NavMapHandle) -> Result<Terrain<'_>> {
        self.maps.get(map)?.terrain().ok_or(NavError::NotReady(map))
    }

    fn region_index(&self, map: NavMapHandle, name: &str) -> Result<usize> {
        let names = &self.mesh(map)?.desc().regions;
        let found = names.iter().position(|known| known == name);
        Ok(found.ok_or_else(|| Invalid(format!("{map:?} has no region {name:?}; it has {names:?}")))?)
    }

    fn checked_link(&self, map: NavMapHandle, desc: LinkDesc, old: Option<LinkDesc>) -> Result<Link> {
        desc.check()?;
        if let Some(terrain) = self.maps.get(map)?.terrain().filter(|_| old.is_none_or(|old| old.ends != desc.ends)) {
            let stray = desc.ends.into_iter().find(|&end| terrain.mesh.nearest(end, REACH, |_| true).is_none());
            stray.map_or(Ok(()), |point| Err(NavError::OffMesh { point, reach: REACH }))?;
        }
        Ok(Link { map, desc })
    }

    fn relink(&mut self, map: NavMapHandle, changed: impl Fn(LinkHandle) -> bool) {
        self.find_exits(map, changed);
        self.unsettle_agents(map);
    }

    /// Works out again the exits of the links that have `changed`.
    pub(crate) fn find_exits(&mut self, map: NavMapHandle, changed: impl Fn(LinkHandle) -> bool) {
        let Some(terrain) = self.maps[map].terrain() else { return };
        let links = self.links.iter().filter(|&(handle, link)| link.map == map && changed(handle));
        let kept = terrain.exits.iter().copied().filter(|exit| !changed(exit.link));
        let mut exits: Vec<_> =
            kept.chain(links.flat_map(|(handle, link)| terrain.exits_of(handle, &link.desc))).collect();
        exits.sort_by_key(|exit| (exit.from.polygon, exit.link));
        self.maps[map].exits = exits.into();
    }
}
