//! A server as plain data that names meshes by hash.

use std::sync::Arc;

use ridge_data::stored::{Comparer, FormatError, SectionWriter, Sections};
use ridge_data::{ContentHash, Invalid, NavMeshDesc, Number, kind, require};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use crate::agents::Agent;
use crate::maps::{Link, Map, check_cost};
use crate::mesh::Spot;
use crate::search::Leg;
use crate::{AgentStatus, NavMesh, NavServer, Result};

/// All of a server but its meshes and its tick, to serialise.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedNav {
    maps: Table<Map<ContentHash>, kind::NavMap>,
    links: Table<Link, kind::Link>,
    agents: Table<Agent, kind::Agent>,
    legs: Table<Arc<Leg>, kind::Agent>,
}

impl SavedNav {
    /// Adds its sections to a file.
    pub fn write(&self, file: &mut SectionWriter) {
        file.record("nav", self);
    }

    /// Takes its sections from a file. One that has none is of a server that was never used.
    pub fn read(file: &mut Sections) -> Result<Self, FormatError> {
        Ok(file.optional("nav")?.unwrap_or_default())
    }

    /// The length of the `"nav"` section that these bytes begin with, for files from before sections had tags.
    pub fn untagged_length(bytes: &[u8]) -> Option<usize> {
        postcard::take_from_bytes::<Self>(bytes).ok().map(|(_, rest)| bytes.len() - rest.len())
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
        let named = |map: &Map| Map {
            mesh: map.mesh.as_ref().map(NavMesh::hash),
            regions: map.regions.clone(),
            exits: Arc::default(),
        };
        SavedNav {
            maps: self.maps.map(named),
            links: self.links.map(Clone::clone),
            agents: self.agents.map(Clone::clone),
            legs: self.legs.map(Clone::clone),
        }
    }

    /// Makes a server from a save and the number of steps before it, checking all of it. It goes on bit for bit.
    pub fn load(saved: SavedNav, tick: u64, mesh: impl Fn(ContentHash) -> Option<NavMesh>) -> Result<Self> {
        let mut server = Self::new();
        server.maps = saved.maps.try_map(|handle, map| {
            let missing =
                |hash| Invalid(format!("the mesh of {handle:?}, {hash}, is missing: load the scene that it came from"));
            let mesh = map.mesh.map(|hash| mesh(hash).ok_or_else(|| missing(hash))).transpose()?;
            let named = mesh.as_ref().map_or(0, |mesh| mesh.desc().regions.len());
            require!(map.regions.len() == named, "{handle:?} has other regions than its mesh");
            map.regions.iter().try_for_each(|region| check_cost(region.cost))?;
            Ok::<_, Invalid>(Map { mesh, regions: map.regions.clone(), exits: Arc::default() })
        })?;
        (server.tick, server.links, server.agents, server.legs) = (tick, saved.links, saved.agents, saved.legs);
        for (_, link) in server.links.iter() {
            server.maps.get(link.map)?;
            link.desc.check()?;
        }
        server.maps().collect::<Vec<_>>().into_iter().for_each(|map| server.find_exits(map, |_| true));
        server.legs.iter().try_for_each(|(agent, _)| server.agents.get(agent).map(drop))?;
        for (handle, agent) in server.agents.iter() {
            check_agent(agent, server.legs.find(handle).map(|leg| &**leg), server.mesh(agent.map)?)
                .map_err(|cause| Invalid(format!("{handle:?}: {cause}")))?;
            if agent.awake {
                server.index.awake.insert_mut(handle);
            } else {
                server.index.resting.insert(handle, agent.bounds());
            }
            if agent.owner != 0 {
                require!(!server.index.by_owner.contains_key(&agent.owner), "two agents have one owner");
                server.index.by_owner.insert_mut(agent.owner, handle);
            }
        }
        Ok(server)
    }
}

fn check_agent(agent: &Agent, leg: Option<&Leg>, mesh: &NavMesh) -> Result<(), Invalid> {
    let (state, portals) = (&agent.state, leg.map_or(&[][..], |leg| &leg.portals));
    let ends = leg.into_iter().flat_map(|leg| [leg.end].into_iter().chain(leg.link.map(|link| link.1)));
    let spots: Vec<Spot> = ends.chain((state.status != AgentStatus::OffMesh).then(|| agent.spot())).collect();
    let points: Vec<_> =
        spots.iter().map(|spot| spot.point).chain([state.position, agent.landing]).chain(state.goal).collect();
    agent.desc.check()?;
    points.within(-2.0 * NavMeshDesc::EXTENT..=2.0 * NavMeshDesc::EXTENT, "a coordinate")?;
    state.velocity.within(-1e12..=1e12, "a velocity").and(state.facing.extend(agent.stalled).finite("a number"))?;
    let on_mesh = spots.iter().all(|spot| spot.polygon < mesh.polygon_count())
        && portals.iter().chain(&agent.strayed).all(|&portal| portal < mesh.portal_count())
        && agent.passed as usize <= portals.len()
        && (state.status != AgentStatus::OffMesh || leg.is_none() && agent.stale.is_none());
    require!(on_mesh, "its way is not on its mesh");
    Ok(())
}
