//! [`World`], the front of the simulation. Its calls are grouped by subject, one file each, and only pass the work on:
//! to [`sim`](crate::sim) for the state, [`timeline`](crate::timeline) for the past, and [`persist`](crate::persist)
//! for files.

mod animation;
mod components;
#[cfg(feature = "nav")]
mod navigation;
mod nodes;
mod saves;
mod spawns;
mod time_travel;

use std::sync::Mutex;

use ridge_handle::{LeakReport, Usage};
use ridge_physics::PhysicsServer;

use crate::Result;
use crate::sim::components::codecs::Codecs;
use crate::sim::nodes::names::NameIndex;
use crate::sim::observer::Observer;
use crate::sim::random::Random;
use crate::sim::{State, step};
use crate::timeline::Timeline;

/// A simulation: nodes, their bodies and animation, and your own components. One [`Snapshot`](crate::Snapshot) covers
/// all of it.
///
/// The next state depends only on this one and on the calls made on it, in order. Stepping, taking and restoring a
/// snapshot, and the checksum each cost in proportion to what is awake or has changed.
#[derive(Default)]
pub struct World {
    state: State,
    timeline: Timeline,
    codecs: Codecs,
    names: Mutex<NameIndex>,
}

impl World {
    /// An empty world at tick 0, with 60 ticks a second and gravity of 9.81.
    pub fn new() -> Self {
        Self::default()
    }

    /// Advances one tick.
    pub fn step(&mut self) {
        let events = step::step(&mut self.state);
        self.timeline.after_step(&mut self.state, events);
    }

    /// The number of steps so far.
    pub fn tick(&self) -> u64 {
        self.state.tick()
    }

    /// The simulated time so far, in seconds.
    pub fn time(&self) -> f64 {
        self.state.globals.time
    }

    /// A number that follows from the state alone: not from names, looks, the solver's caches, or how it was reached.
    pub fn checksum(&self) -> u64 {
        self.state.checksum(None)
    }

    /// Bodies, colliders, joints, queries and settings.
    pub fn physics(&self) -> &PhysicsServer {
        &self.state.physics
    }

    /// The same, to change. What belongs to a node is freed only by despawning that, and a node's colliders are moved
    /// only by moving it.
    pub fn physics_mut(&mut self) -> &mut PhysicsServer {
        &mut self.state.physics
    }

    /// Random numbers that are rewound with the rest.
    pub fn random(&mut self) -> &mut Random {
        &mut self.state.globals.random
    }

    /// The bit of a [`Filter`](crate::Filter) that stands for a collision system of this name, in files and in your
    /// code alike. Names get their bits in order of first use.
    pub fn layer(&mut self, name: &str) -> Result<u32> {
        Ok(self.state.globals.layers.bit(name)?)
    }

    /// The means to follow what changes, for presentation of your own.
    #[inline]
    pub fn observe(&self) -> Observer<'_> {
        Observer { state: &self.state, restores: self.timeline.restores() }
    }

    /// Gives back the memory of what was despawned, and lets go of snapshots that nobody holds. No handle changes.
    pub fn compact(&mut self) {
        self.state.compact();
    }

    /// The use of each table, but for those of components.
    pub fn usage(&self) -> Vec<Usage> {
        self.state.usage()
    }

    /// Everything that is still alive.
    pub fn leaks(&self) -> LeakReport {
        self.state.leaks()
    }
}
