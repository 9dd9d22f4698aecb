//! Saving a server as records that name meshes by hash, and loading it again with every check.

use ridge_data::stored::{Comparer, FormatError, Record, SectionWriter, Sections};
use ridge_data::{ContentHash, Invalid, NavMapHandle, NavMeshDesc, Number, Vec3, kind, require};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use crate::agent::{AgentStatus, Corridor, CrowdAgent};
use crate::error::Result;
use crate::map::{MapState, Region, check_cost, region_count};
use crate::mesh::{MeshPoint, NavMesh};
use crate::records::{AgentRecord, CorridorRecord, NavMapRecord, OffMeshLinkRecord};
use crate::server::NavServer;

/// All of a server but its meshes and its tick, in a layout that never changes.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedNav {
    maps: Table<NavMapRecord, kind::NavMap>,
    links: Table<OffMeshLinkRecord, kind::Link>,
    agents: Table<AgentRecord, kind::Agent>,
    /// The corridor of each agent that has one.
    legs: Table<CorridorRecord, kind::Agent>,
}

impl SavedNav {
    /// Adds its sections to a file.
    pub fn write(&self, file: &mut SectionWriter) {
        file.record("nav", self);
    }

    /// Takes its sections from a file. A file that has none is of a server that was never used.
    pub fn read(file: &mut Sections) -> Result<Self, FormatError> {
        Ok(file.optional("nav")?.unwrap_or_default())
    }

    /// The maps that have a mesh, each with its hash.
    pub fn meshes(&self) -> impl Iterator<Item = (NavMapHandle, ContentHash)> {
        self.maps.iter().filter_map(|(handle, map)| Some((handle, map.mesh?)))
    }

    /// Has a map load with another mesh in place of one that no longer exists, whose regions had these names. Its
    /// agents keep their goals, and are off the mesh until [`NavServer::set_mesh`] puts them on it.
    pub fn substitute_mesh(&mut self, map: NavMapHandle, old_regions: &[String], mesh: &NavMesh) -> Result<()> {
        let record = self.maps.get_mut(map)?;
        let state_of = |name: &String| {
            let kept = old_regions.iter().zip(&record.regions).find(|(old, _)| *old == name);
            kept.map_or(Record::freeze(&Region::default()), |(_, state)| state.clone())
        };
        *record = NavMapRecord { mesh: Some(mesh.hash()), regions: mesh.desc().regions.iter().map(state_of).collect() };
        for (handle, record) in self.agents.iter_mut() {
            let mut agent: CrowdAgent = record.thaw();
            if agent.map == map {
                agent.state.position = agent.mesh_point().point;
                agent.state.status = AgentStatus::OffMesh;
                agent.replan_since = None;
                agent.portals_passed = 0;
                agent.detour.clear();
                *record = Record::freeze(&agent);
                if self.legs.contains(handle) {
                    self.legs.remove(handle)?;
                }
            }
        }
        Ok(())
    }

    /// Shows a comparer each part of two saves.
    pub fn compare(saves: [&Self; 2], comparer: &mut impl Comparer) {
        comparer.tables("", saves.map(|save| &save.maps));
        comparer.tables("", saves.map(|save| &save.links));
        comparer.tables("", saves.map(|save| &save.agents));
        comparer.tables("leg", saves.map(|save| &save.legs));
    }
}

impl NavServer {
    /// The state. [`NavServer::mesh`] has the meshes that it names.
    pub fn save(&self) -> SavedNav {
        SavedNav {
            maps: self.maps.map(NavMapRecord::freeze),
            links: Record::freeze(&self.links),
            agents: Record::freeze(&self.agents),
            legs: Record::freeze(&self.corridors),
        }
    }

    /// Makes a server from a save and the number of steps before it, checking all of it. It goes on bit for bit.
    pub fn load(saved: SavedNav, tick: u64, mesh: impl Fn(ContentHash) -> Option<NavMesh>) -> Result<Self> {
        let mut server = Self::new();
        server.tick = tick;
        server.maps = saved.maps.try_map(|handle, map| load_map(handle, map, &mesh)).map_err(Invalid::blame_file)?;
        server.links = saved.links.thaw();
        server.agents = saved.agents.thaw();
        server.corridors = saved.legs.thaw();
        // Whatever is wrong now is the fault of the save, a stale handle included.
        server.check_loaded().map_err(|cause| Invalid::bad_file(cause.to_string()))?;
        server.rebuild_derived_state()?;
        Ok(server)
    }

    fn check_loaded(&self) -> Result<()> {
        for (handle, link) in self.links.iter() {
            self.maps.get(link.map)?;
            link.desc.check().map_err(|cause| cause.within(format_args!("{handle:?}")))?;
        }
        for (agent, _) in self.corridors.iter() {
            self.agents.get(agent)?;
        }
        for (handle, agent) in self.agents.iter() {
            let corridor = self.corridors.find(handle).map(|corridor| &**corridor);
            let mesh = self.mesh(agent.map)?;
            check_agent(agent, corridor, mesh).map_err(|cause| cause.within(format_args!("{handle:?}")))?;
        }
        Ok(())
    }

    fn rebuild_derived_state(&mut self) -> Result<()> {
        let maps: Vec<_> = self.maps().collect();
        for map in maps {
            self.update_link_edges(map, |_| true);
        }
        for (handle, agent) in self.agents.iter() {
            if agent.awake {
                self.index.awake.insert_mut(handle);
            } else {
                self.index.sleeping.insert(handle, agent.bounds());
            }
            if agent.owner != 0 {
                require!(!self.index.by_owner.contains_key(&agent.owner), BadFile, "two agents have one owner");
                self.index.by_owner.insert_mut(agent.owner, handle);
            }
        }
        Ok(())
    }
}

fn load_map(
    handle: NavMapHandle,
    record: &NavMapRecord,
    find_mesh: impl Fn(ContentHash) -> Option<NavMesh>,
) -> Result<MapState, Invalid> {
    let mut mesh = None;
    if let Some(hash) = record.mesh {
        mesh = find_mesh(hash);
        require!(
            mesh.is_some(),
            NotFound,
            "the mesh of {handle:?}, {hash}, is missing: load the scene that it came from"
        );
    }
    require!(record.regions.len() == region_count(mesh.as_ref()), "{handle:?} has other regions than its mesh");
    for region in &record.regions {
        check_cost(region.cost)?;
    }
    Ok(record.thaw(mesh))
}

fn check_agent(agent: &CrowdAgent, corridor: Option<&Corridor>, mesh: &NavMesh) -> Result<(), Invalid> {
    let state = &agent.state;
    agent.desc.check()?;
    check_position(state.position)?;
    check_position(agent.landing)?;
    if let Some(goal) = state.goal {
        check_position(goal)?;
    }
    state.velocity.within(-1e12..=1e12, "a velocity")?;
    state.facing.finite("a facing")?;
    agent.stuck_seconds.finite("the time for which it has been stuck")?;

    if state.status == AgentStatus::OffMesh {
        require!(corridor.is_none() && agent.replan_since.is_none(), "it is off the mesh, but follows a path");
    } else {
        check_mesh_point(agent.mesh_point(), mesh)?;
    }
    check_portals(&agent.detour, mesh)?;
    let portal_count = corridor.map_or(0, |corridor| corridor.portals.len());
    let passed = agent.portals_passed as usize;
    require!(passed <= portal_count, "it has passed {passed} portals of a path that has {portal_count}");

    if let Some(corridor) = corridor {
        check_portals(&corridor.portals, mesh)?;
        check_mesh_point(corridor.end, mesh)?;
        if let Some(traversal) = corridor.link {
            check_mesh_point(traversal.landing, mesh)?;
        }
    }
    Ok(())
}

fn check_position(position: Vec3) -> Result<(), Invalid> {
    position.within(-2.0 * NavMeshDesc::EXTENT..=2.0 * NavMeshDesc::EXTENT, "a coordinate")
}

fn check_mesh_point(MeshPoint { polygon, point }: MeshPoint, mesh: &NavMesh) -> Result<(), Invalid> {
    let count = mesh.polygon_count();
    require!(polygon < count, "it uses polygon {polygon} of a mesh that has {count}");
    check_position(point)
}

fn check_portals(portals: &[u32], mesh: &NavMesh) -> Result<(), Invalid> {
    let count = mesh.portal_count();
    for &portal in portals {
        require!(portal < count, "its path uses portal {portal} of a mesh that has {count}");
    }
    Ok(())
}
