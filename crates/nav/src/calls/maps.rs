//! The calls that make, change and free maps, regions and links.

use ridge_data::{Invalid, LinkHandle, NavMapHandle, digest, require};

use crate::error::{NavError, Result};
use crate::map::{LinkDesc, MapState, OffMeshLink, Region, check_cost, region_count};
use crate::mesh::{NavMesh, REACH};
use crate::query::MapQuery;
use crate::server::NavServer;

/// # Maps, regions and links
///
/// After any of these changes, the map's agents search for their paths again.
impl NavServer {
    /// Makes a map. Use one for each size of agent. Until it has a mesh, queries on it are
    /// [not ready](NavError::NotReady).
    #[track_caller]
    pub fn create_map(&mut self, mesh: Option<NavMesh>) -> Result<NavMapHandle> {
        let regions = vec![Region::default(); region_count(mesh.as_ref())];
        let map = MapState::new(mesh, regions);
        Ok(self.maps.insert_digested(digest(&(self.tick, &map)), map)?)
    }

    /// Every map, in slot order.
    pub fn maps(&self) -> impl Iterator<Item = NavMapHandle> {
        self.maps.iter().map(|(handle, _)| handle)
    }

    /// A map's mesh.
    pub fn mesh(&self, map: NavMapHandle) -> Result<&NavMesh> {
        Ok(self.query(map)?.mesh)
    }

    /// Gives a map its mesh, or another. Regions of the same name keep their state, and agents are put on the nearest
    /// ground. Links whose ends are off the new mesh are not taken.
    pub fn set_mesh(&mut self, map: NavMapHandle, mesh: NavMesh) -> Result<()> {
        self.maps.get(map)?;
        let regions = mesh.desc().regions.iter().map(|name| self.region(map, name).unwrap_or_default()).collect();
        self.maps[map] = MapState::new(Some(mesh.clone()), regions);
        self.after_map_change(map, |_| true);
        self.place_agents_on(map, &mesh);
        Ok(())
    }

    /// Frees a map with its links. It must have no agents.
    pub fn free_map(&mut self, map: NavMapHandle) -> Result<()> {
        self.maps.get(map)?;
        let agents = self.agents_on(map).len();
        require!(agents == 0, "{map:?} still has {agents} agents");
        let links: Vec<_> = self.links(map).collect();
        for link in links {
            self.links.remove(link)?;
        }
        self.maps.remove(map)?;
        Ok(())
    }

    /// The state of a region, by the name that it was baked with.
    pub fn region(&self, map: NavMapHandle, name: &str) -> Result<Region> {
        let index = self.region_index(map, name)?;
        Ok(self.maps[map].regions[index])
    }

    /// Changes a region's cost, or switches it off or on.
    pub fn edit_region(&mut self, map: NavMapHandle, name: &str, edit: impl FnOnce(&mut Region)) -> Result<()> {
        let index = self.region_index(map, name)?;
        let old = self.maps[map].regions[index];
        let mut new = old;
        edit(&mut new);
        check_cost(new.cost)?;
        if new != old {
            self.maps[map].regions[index] = new;
            let switched = new.enabled != old.enabled;
            self.after_map_change(map, |_| switched);
        }
        Ok(())
    }

    /// Makes a link. If the map is ready, both its ends must be on the mesh.
    #[track_caller]
    pub fn create_link(&mut self, map: NavMapHandle, desc: LinkDesc) -> Result<LinkHandle> {
        desc.check()?;
        self.check_link_ends(map, &desc)?;
        let link = OffMeshLink { map, desc };
        let handle = self.links.insert_digested(digest(&(self.tick, &link)), link)?;
        self.after_map_change(map, |link| link == handle);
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
        let OffMeshLink { map, desc: old } = *self.links.get(handle)?;
        let mut new = old;
        edit(&mut new);
        if new == old {
            return Ok(());
        }
        new.check()?;
        // A later mesh may have left the old ends off the ground. That does not stop the rest from being changed.
        if new.ends != old.ends {
            self.check_link_ends(map, &new)?;
        }
        self.links[handle].desc = new;
        self.after_map_change(map, |link| link == handle);
        Ok(())
    }

    /// Frees a link. An agent that is on it still gets across.
    pub fn free_link(&mut self, handle: LinkHandle) -> Result<()> {
        let map = self.links.remove(handle)?.map;
        self.after_map_change(map, |link| link == handle);
        Ok(())
    }

    fn region_index(&self, map: NavMapHandle, name: &str) -> Result<usize> {
        let names = &self.mesh(map)?.desc().regions;
        let index = names.iter().position(|known| known == name);
        Ok(index.ok_or_else(|| Invalid::not_found(format!("{map:?} has no region {name:?}; it has {names:?}")))?)
    }

    fn check_link_ends(&self, map: NavMapHandle, desc: &LinkDesc) -> Result<()> {
        let Some(mesh) = &self.maps.get(map)?.mesh else { return Ok(()) };
        for point in desc.ends {
            if mesh.closest(point).is_none() {
                return Err(NavError::OffMesh { point, reach: REACH });
            }
        }
        Ok(())
    }

    fn after_map_change(&mut self, map: NavMapHandle, affects_link: impl Fn(LinkHandle) -> bool) {
        self.update_link_edges(map, affects_link);
        self.request_replans(map);
    }

    /// Finds the edges of the links that are `affected` again, and keeps those of the others.
    pub(crate) fn update_link_edges(&mut self, map: NavMapHandle, affected: impl Fn(LinkHandle) -> bool) {
        let Some(query) = MapQuery::new(&self.maps[map]) else { return };
        let mut edges: Vec<_> = query.link_edges.iter().copied().filter(|edge| !affected(edge.link)).collect();
        for (handle, link) in self.links.iter() {
            if link.map == map && affected(handle) {
                query.add_link_edges(handle, &link.desc, &mut edges);
            }
        }
        edges.sort_by_key(|edge| (edge.from.polygon, edge.link));
        self.maps[map].link_edges = edges.into();
    }
}
