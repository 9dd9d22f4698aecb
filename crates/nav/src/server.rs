//! The server's tables, and the calls that are about all of them.

use std::sync::{Arc, Mutex, PoisonError};

use ridge_data::{AgentHandle, BoundsTree, LinkHandle, NavMapHandle, TableChecksum, digest, kind};
use ridge_handle::{LeakReport, Table, Usage};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

use crate::agent::{Corridor, CrowdAgent};
use crate::error::{NavError, Result};
use crate::map::{MapState, OffMeshLink};
use crate::query::MapQuery;

/// Indices that are derived from the agents, in persistent structures that snapshots share.
#[derive(Clone, Default)]
pub(crate) struct AgentIndex {
    pub awake: RedBlackTreeSetSync<AgentHandle>,
    pub sleeping: BoundsTree<kind::Agent>,
    pub by_owner: RedBlackTreeMapSync<u64, AgentHandle>,
}

#[derive(Default)]
struct NavChecksums {
    maps: TableChecksum,
    links: TableChecksum,
    agents: TableChecksum,
    corridors: TableChecksum,
}

/// Maps, the links on them and the agents that walk them. Stepping and rewinding it are in [`Host`](crate::Host).
#[derive(Default)]
pub struct NavServer {
    pub(crate) tick: u64,
    pub(crate) maps: Table<MapState, kind::NavMap>,
    pub(crate) links: Table<OffMeshLink, kind::Link>,
    pub(crate) agents: Table<CrowdAgent, kind::Agent>,
    /// Agents change in every step. Their corridors have a table of their own, so as not to be hashed again each time.
    pub(crate) corridors: Table<Arc<Corridor>, kind::Agent>,
    pub(crate) index: AgentIndex,
    checksums: Mutex<NavChecksums>,
}

impl NavServer {
    /// A server with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    ridge_handle::labels! {
        "a map" in maps: NavMapHandle, label_map;
        "a link" in links: LinkHandle, label_link;
        "an agent" in agents: AgentHandle, label_agent;
    }

    /// The number of steps so far.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// A number that follows from the state alone. It is zero for a server that has never held anything.
    pub fn checksum(&self) -> u64 {
        let mut checksums = self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let sums = [
            checksums.maps.sum(&self.maps, digest),
            checksums.links.sum(&self.links, digest),
            checksums.agents.sum(&self.agents, digest),
            checksums.corridors.sum(&self.corridors, digest),
        ];
        if sums == [0; 4] { 0 } else { digest(&sums) }
    }

    /// The agents that the next step will update, in order. The others cost it nothing.
    pub fn awake_agents(&self) -> impl Iterator<Item = AgentHandle> {
        self.index.awake.iter().copied()
    }

    /// The owner that the host has given an agent, or zero.
    pub fn agent_owner(&self, agent: AgentHandle) -> Result<u64> {
        Ok(self.agents.get(agent)?.owner)
    }

    /// The agent that has this owner.
    pub fn agent_of(&self, owner: u64) -> Option<AgentHandle> {
        self.index.by_owner.get(&owner).copied()
    }

    /// Gives back the memory of what was freed. No handle changes.
    pub fn compact(&mut self) {
        self.maps.compact();
        self.links.compact();
        self.agents.compact();
        self.corridors.compact();
    }

    /// The use of each table.
    pub fn usage(&self) -> Vec<Usage> {
        vec![self.maps.usage(), self.links.usage(), self.agents.usage()]
    }

    /// Everything that is still alive.
    pub fn leaks(&self) -> LeakReport {
        [self.maps.leaks(), self.links.leaks(), self.agents.leaks()].into_iter().collect()
    }

    pub(crate) fn query(&self, map: NavMapHandle) -> Result<MapQuery<'_>> {
        MapQuery::new(self.maps.get(map)?).ok_or(NavError::NotReady(map))
    }
}
