use std::sync::{Arc, Mutex, PoisonError};

use ridge_data::{AgentHandle, BoundsTree, LinkHandle, NavMapHandle, TableChecksum, digest, kind, require};
use ridge_handle::{LeakReport, Snapshot, Table, Usage};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};

use crate::Result;
use crate::agents::Agent;
use crate::maps::{Link, Map};
use crate::search::Leg;

/// What follows from the agents, in structures that snapshots share.
#[derive(Clone, Default)]
pub(crate) struct Index {
    pub awake: RedBlackTreeSetSync<AgentHandle>,
    pub resting: BoundsTree<kind::Agent>,
    pub by_owner: RedBlackTreeMapSync<u64, AgentHandle>,
}

/// Maps, the links on them and the agents that walk them. Stepping and rewinding it are in [`Host`].
#[derive(Default)]
pub struct NavServer {
    pub(crate) tick: u64,
    pub(crate) maps: Table<Map, kind::NavMap>,
    pub(crate) links: Table<Link, kind::Link>,
    pub(crate) agents: Table<Agent, kind::Agent>,
    /// Apart from the agents, which change at every step and would have them hashed again.
    pub(crate) legs: Table<Arc<Leg>, kind::Agent>,
    pub(crate) index: Index,
    checksums: Mutex<[TableChecksum; 4]>,
}

/// All of a [`NavServer`] at one moment. It shares with the server, and with other snapshots, all that has not moved.
#[derive(Clone)]
pub struct NavSnapshot {
    tick: u64,
    maps: Snapshot<Map, kind::NavMap>,
    links: Snapshot<Link, kind::Link>,
    agents: Snapshot<Agent, kind::Agent>,
    legs: Snapshot<Arc<Leg>, kind::Agent>,
    index: Index,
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
        let [maps, links, agents, legs] = &mut *self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let sums = [
            maps.sum(&self.maps, digest),
            links.sum(&self.links, digest),
            agents.sum(&self.agents, digest),
            legs.sum(&self.legs, digest),
        ];
        if sums == [0; 4] { 0 } else { digest(&sums) }
    }

    /// The agents that the next step will look at, in order. It costs nothing for the others.
    pub fn awake_agents(&self) -> impl Iterator<Item = AgentHandle> {
        self.index.awake.iter().copied()
    }

    /// What an agent is marked as part of, or zero.
    pub fn agent_owner(&self, agent: AgentHandle) -> Result<u64> {
        Ok(self.agents.get(agent)?.owner)
    }

    /// The agent that is marked as part of something.
    pub fn agent_of(&self, owner: u64) -> Option<AgentHandle> {
        self.index.by_owner.get(&owner).copied()
    }

    /// Gives back the memory of what was freed. No handle changes.
    pub fn compact(&mut self) {
        self.maps.compact();
        self.links.compact();
        self.agents.compact();
        self.legs.compact();
    }

    /// The use of each table.
    pub fn usage(&self) -> Vec<Usage> {
        vec![self.maps.usage(), self.links.usage(), self.agents.usage()]
    }

    /// Everything that is still alive.
    pub fn leaks(&self) -> LeakReport {
        [self.maps.leaks(), self.links.leaks(), self.agents.leaks()].into_iter().collect()
    }
}

/// The calls that belong to whoever owns a [`NavServer`]'s time.
///
/// They are in a trait so that a host, such as a world, can lend its server out without lending these.
pub trait Host {
    /// Advances one tick of this length, which is held to between a microsecond and a second.
    fn step(&mut self, seconds: f32);

    /// Records everything, at a cost set by what has changed since the last snapshot or restore.
    fn snapshot(&mut self) -> NavSnapshot;

    /// Goes to a snapshot, earlier or later. The same calls from there give the same bits as they did before.
    fn restore(&mut self, snapshot: &NavSnapshot);

    /// Marks an agent as part of something of yours, which can have only one. While that is not zero, the agent cannot
    /// be freed.
    fn set_agent_owner(&mut self, agent: AgentHandle, owner: u64) -> Result<()>;
}

impl Host for NavServer {
    fn step(&mut self, seconds: f32) {
        if !self.index.awake.is_empty() {
            self.step_agents(if seconds > 1e-6 { seconds.min(1.0) } else { 1e-6 });
        }
        self.tick += 1;
    }

    fn snapshot(&mut self) -> NavSnapshot {
        NavSnapshot {
            tick: self.tick,
            maps: self.maps.snapshot(),
            links: self.links.snapshot(),
            agents: self.agents.snapshot(),
            legs: self.legs.snapshot(),
            index: self.index.clone(),
        }
    }

    fn restore(&mut self, snapshot: &NavSnapshot) {
        self.maps.restore(&snapshot.maps);
        self.links.restore(&snapshot.links);
        self.agents.restore(&snapshot.agents);
        self.legs.restore(&snapshot.legs);
        (self.tick, self.index) = (snapshot.tick, snapshot.index.clone());
    }

    fn set_agent_owner(&mut self, agent: AgentHandle, owner: u64) -> Result<()> {
        self.agents.get(agent)?;
        require!(self.agent_of(owner).is_none_or(|other| other == agent), "its owner already has another agent");
        let old = std::mem::replace(&mut self.wake(agent).owner, owner);
        self.index.by_owner.remove_mut(&old);
        if owner != 0 {
            self.index.by_owner.insert_mut(owner, agent);
        }
        Ok(())
    }
}
