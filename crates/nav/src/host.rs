//! The calls that belong to the owner of a server: stepping, snapshots and restoring.

use std::sync::Arc;

use ridge_data::{AgentHandle, kind, require};
use ridge_handle::Snapshot;

use crate::agent::{Corridor, CrowdAgent};
use crate::error::Result;
use crate::map::{MapState, OffMeshLink};
use crate::server::{AgentIndex, NavServer};

/// The shortest and the longest step, in seconds.
const MIN_STEP: f32 = 1e-6;
const MAX_STEP: f32 = 1.0;

/// All of a [`NavServer`] at one moment. It shares with the server, and with other snapshots, all that has not moved.
#[derive(Clone)]
pub struct NavSnapshot {
    tick: u64,
    maps: Snapshot<MapState, kind::NavMap>,
    links: Snapshot<OffMeshLink, kind::Link>,
    agents: Snapshot<CrowdAgent, kind::Agent>,
    corridors: Snapshot<Arc<Corridor>, kind::Agent>,
    index: AgentIndex,
}

/// The calls that belong to whoever owns a [`NavServer`]'s time.
///
/// They are in a trait so that a host, such as a world, can lend its server out without lending these.
pub trait Host {
    /// Advances one tick of this length, which is clamped to between a microsecond and a second.
    fn step(&mut self, seconds: f32);

    /// Records everything, at a cost set by what has changed since the last snapshot or restore.
    fn snapshot(&mut self) -> NavSnapshot;

    /// Goes to a snapshot, earlier or later. The same calls from there give the same bits as they did before.
    fn restore(&mut self, snapshot: &NavSnapshot);

    /// Gives an agent an owner: a number for something of yours, which can have only one agent. While its owner is not
    /// zero, the agent cannot be freed.
    fn set_agent_owner(&mut self, agent: AgentHandle, owner: u64) -> Result<()>;
}

impl Host for NavServer {
    fn step(&mut self, seconds: f32) {
        if !self.index.awake.is_empty() {
            // Unlike `clamp`, this also replaces NaN.
            let seconds = if seconds > MIN_STEP { seconds.min(MAX_STEP) } else { MIN_STEP };
            self.step_agents(seconds);
        }
        self.tick += 1;
    }

    fn snapshot(&mut self) -> NavSnapshot {
        NavSnapshot {
            tick: self.tick,
            maps: self.maps.snapshot(),
            links: self.links.snapshot(),
            agents: self.agents.snapshot(),
            corridors: self.corridors.snapshot(),
            index: self.index.clone(),
        }
    }

    fn restore(&mut self, snapshot: &NavSnapshot) {
        self.tick = snapshot.tick;
        self.maps.restore(&snapshot.maps);
        self.links.restore(&snapshot.links);
        self.agents.restore(&snapshot.agents);
        self.corridors.restore(&snapshot.corridors);
        self.index = snapshot.index.clone();
    }

    fn set_agent_owner(&mut self, agent: AgentHandle, owner: u64) -> Result<()> {
        self.agents.get(agent)?;
        require!(self.agent_of(owner).is_none_or(|other| other == agent), "its owner already has another agent");
        let old_owner = std::mem::replace(&mut self.wake(agent).owner, owner);
        self.index.by_owner.remove_mut(&old_owner);
        if owner != 0 {
            self.index.by_owner.insert_mut(owner, agent);
        }
        Ok(())
    }
}
