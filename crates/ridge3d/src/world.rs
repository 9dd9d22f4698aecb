use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ridge_data::{Filter, Invalid, SpawnHandle, TableChecksum, digest, kind, require};
use ridge_handle::{LeakReport, Table, Usage};
use ridge_physics::{Host, PhysicsServer, PhysicsSnapshot, Queries};
use rpds::{RedBlackTreeMapSync, RedBlackTreeSetSync};
use serde::{Deserialize, Serialize};

use crate::codecs::Codec;
use crate::columns::{Columns, ColumnsSnapshot};
use crate::events::Event;
use crate::journal::Journal;
use crate::names::Names;
use crate::nodes::Node;
use crate::spawning::Spawn;
use crate::{Key, Random, Result};

/// The part of the state that is not in tables, and is cheap to clone as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Loose {
    /// The sum of the steps' lengths, in seconds.
    pub time: f64,
    pub random: Random,
    /// The name of each collision layer above the lowest.
    pub layers: Arc<Vec<String>>,
    /// Raised since the last step.
    pub signals: Arc<Vec<Event>>,
    #[serde(skip)]
    pub keys: RedBlackTreeMapSync<Key, SpawnHandle>,
    /// The spawns whose animation is moving colliders. A step looks at no others.
    #[serde(skip)]
    pub drivers: RedBlackTreeSetSync<SpawnHandle>,
}

/// A simulation: nodes, their bodies and animation, and your own components. One [`Snapshot`] covers all of it.
///
/// The next state depends only on this one and on the calls made on it, in order. Stepping, taking and restoring a
/// snapshot, and the checksum each cost in proportion to what is awake or has changed.
#[derive(Default)]
pub struct World {
    pub(crate) physics: PhysicsServer,
    #[cfg(feature = "nav")]
    pub(crate) nav: ridge_nav::NavServer,
    pub(crate) nodes: Table<Node, kind::Node>,
    pub(crate) spawns: Table<Spawn, kind::Spawn>,
    pub(crate) columns: Columns,
    pub(crate) loose: Loose,

    // None of the rest is simulation state.
    pub(crate) codecs: Vec<Codec>,
    pub(crate) journal: Journal,
    /// How often the world has been restored or loaded, by which a follower knows a correction from a movement.
    pub(crate) rewinds: u64,
    pub(crate) history: VecDeque<Snapshot>,
    pub(crate) history_length: usize,
    checksums: Mutex<[TableChecksum; 2]>,
    pub(crate) names: Mutex<Names>,
}

/// A whole world at one moment. It shares all that has not changed, and cloning it costs a reference count.
#[derive(Clone)]
pub struct Snapshot(Arc<Parts>);

struct Parts {
    physics: PhysicsSnapshot,
    #[cfg(feature = "nav")]
    nav: ridge_nav::NavSnapshot,
    nodes: ridge_handle::Snapshot<Node, kind::Node>,
    spawns: ridge_handle::Snapshot<Spawn, kind::Spawn>,
    columns: ColumnsSnapshot,
    loose: Loose,
}

impl Snapshot {
    /// The tick at which it was taken.
    pub fn tick(&self) -> u64 {
        self.0.physics.tick()
    }

    /// Ray casts and the like against the past, as for lag compensation. Nothing is restored to answer them.
    pub fn queries(&self) -> Queries<'_> {
        self.0.physics.queries()
    }
}

/// These locks guard caches, which are right whatever was interrupted.
pub(crate) fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

impl World {
    /// An empty world at tick 0, with 60 ticks a second and gravity of 9.81.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of steps so far.
    pub fn tick(&self) -> u64 {
        self.physics.tick()
    }

    /// The simulated time so far, in seconds.
    pub fn time(&self) -> f64 {
        self.loose.time
    }

    /// Bodies, colliders, joints, queries and settings.
    pub fn physics(&self) -> &PhysicsServer {
        &self.physics
    }

    /// The same, to change. What belongs to a node is freed only by despawning that.
    pub fn physics_mut(&mut self) -> &mut PhysicsServer {
        &mut self.physics
    }

    /// Random numbers that are rewound with the rest.
    pub fn random(&mut self) -> &mut Random {
        &mut self.loose.random
    }

    /// The bit of a [`Filter`] that stands for a collision system of this name, in files and in
    /// your code alike. Names get their bits in order of first use.
    pub fn layer(&mut self, name: &str) -> Result<u32> {
        Ok(layer_in(&mut self.loose.layers, name)?)
    }

    /// Advances one tick.
    pub fn step(&mut self) {
        let next = self.loose.time + 1.0 / f64::from(self.physics.settings().tick_rate);
        #[cfg(feature = "nav")]
        self.drive_agents();
        self.drive_colliders(next);
        self.physics.step();
        self.loose.time = next;
        self.retire_drivers();
        self.log_events();
        self.remember();
    }

    /// Records everything.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot(Arc::new(Parts {
            physics: self.physics.snapshot(),
            #[cfg(feature = "nav")]
            nav: ridge_nav::Host::snapshot(&mut self.nav),
            nodes: self.nodes.snapshot(),
            spawns: self.spawns.snapshot(),
            columns: self.columns.snapshot(),
            loose: self.loose.clone(),
        }))
    }

    /// Goes to a snapshot, earlier or later. Every handle that was valid then names the same object again, and the
    /// same calls give the same bits.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.go_to(snapshot);
        self.remember();
    }

    /// A number that follows from the state alone: not from names, looks, the solver's caches, or how it was reached.
    pub fn checksum(&self) -> u64 {
        let [nodes, spawns] = &mut *lock(&self.checksums);
        let tables = [nodes.sum(&self.nodes, digest), spawns.sum(&self.spawns, digest), self.columns.checksum()];
        let sum = digest(&(self.physics.checksum(), tables, &self.loose));
        // Zero while it is unused, so builds with and without it agree.
        #[cfg(feature = "nav")]
        let sum = sum ^ self.nav.checksum();
        sum
    }

    /// Gives back the memory of what was despawned, and lets go of snapshots that nobody holds. No handle changes.
    pub fn compact(&mut self) {
        self.physics.compact();
        #[cfg(feature = "nav")]
        self.nav.compact();
        self.nodes.compact();
        self.spawns.compact();
        self.columns.compact();
    }

    /// The use of each table, but for those of components.
    pub fn usage(&self) -> Vec<Usage> {
        let usage = [self.nodes.usage(), self.spawns.usage()].into_iter().chain(self.physics.usage());
        #[cfg(feature = "nav")]
        let usage = usage.chain(self.nav.usage());
        usage.collect()
    }

    /// Everything that is still alive.
    pub fn leaks(&self) -> LeakReport {
        let reports = [self.nodes.leaks(), self.spawns.leaks(), self.physics.leaks()].into_iter();
        #[cfg(feature = "nav")]
        let reports = reports.chain([self.nav.leaks()]);
        reports.collect()
    }

    /// An empty world with the same components registered.
    pub(crate) fn blank(&self) -> Self {
        Self { columns: self.columns.blank(), ..Self::default() }
    }

    /// Makes changes that can fail half-way, and takes them back if they do.
    pub(crate) fn atomically(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.snapshot();
        change(self).inspect_err(|_| self.copy_from(&before))
    }

    pub(crate) fn go_to(&mut self, snapshot: &Snapshot) {
        self.copy_from(snapshot);
        self.note_rewind();
    }

    fn copy_from(&mut self, Snapshot(parts): &Snapshot) {
        self.physics.restore(&parts.physics);
        #[cfg(feature = "nav")]
        ridge_nav::Host::restore(&mut self.nav, &parts.nav);
        self.nodes.restore(&parts.nodes);
        self.spawns.restore(&parts.spawns);
        self.columns.restore(&parts.columns);
        self.loose = parts.loose.clone();
    }

    pub(crate) fn note_rewind(&mut self) {
        self.rewinds += 1;
        self.journal.rewind(self.tick());
    }
}

pub(crate) fn layer_in(layers: &mut Arc<Vec<String>>, name: &str) -> Result<u32, Invalid> {
    let at = layers.iter().position(|known| known == name).unwrap_or(layers.len());
    require!(
        at < Filter::NAMED_LAYERS,
        "{name:?} passes the limit of {} named collision layers in a world",
        Filter::NAMED_LAYERS
    );
    if at == layers.len() {
        Arc::make_mut(layers).push(name.into());
    }
    Ok(2 << at)
}
