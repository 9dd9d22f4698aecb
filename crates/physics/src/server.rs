use std::sync::{Arc, Mutex, PoisonError};

use ridge_data::{BodyHandle, Tally, digest};
use ridge_handle::{Cursor, LeakReport, Usage};

use crate::objects::Objects;
use crate::solver::{Solver, Workspace};
use crate::{Event, Queries, Result, Settings};

/// Shapes, bodies, colliders and joints, and every call on them. Stepping and rewinding are in [`Host`](crate::Host).
pub struct PhysicsServer {
    pub(crate) objects: Objects,
    /// Shared with snapshots until the next step, which copies it if it has to.
    pub(crate) solver: Arc<Solver>,
    pub(crate) workspace: Workspace,
    tallies: Mutex<[Tally; 6]>,
}

impl PhysicsServer {
    /// An empty simulation at tick 0.
    pub fn new() -> Self {
        Self::with(Objects::default(), Solver::default())
    }

    pub(crate) fn with(objects: Objects, solver: Solver) -> Self {
        Self { objects, solver: Arc::new(solver), workspace: Workspace::default(), tallies: Mutex::default() }
    }

    /// The number of steps so far.
    pub fn tick(&self) -> u64 {
        self.objects.loose.tick
    }

    /// Gravity, the tick rate and the solver's effort.
    pub fn settings(&self) -> Settings {
        self.objects.loose.settings
    }

    /// Changes the settings. A change of gravity wakes every body.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        settings.check()?;
        if std::mem::replace(&mut self.objects.loose.settings, settings).gravity != settings.gravity {
            self.bodies().collect::<Vec<_>>().into_iter().for_each(|body| self.objects.wake(body));
        }
        Ok(())
    }

    /// What began and ended in the last step, in order of the parties' slots.
    pub fn events(&self) -> &[Event] {
        &self.objects.loose.events
    }

    /// Ray casts and other questions about where things are now.
    pub fn queries(&self) -> Queries<'_> {
        Queries::present(&self.objects, &self.solver)
    }

    /// The bodies that have moved or changed since the cursor last looked, restores included.
    pub fn moved_bodies<'a>(&'a self, cursor: &mut Cursor) -> impl Iterator<Item = BodyHandle> + use<'a> {
        self.objects.motions.changes(cursor).filter_map(|change| Some(change.now?.0))
    }

    /// How many bodies and colliders Rapier holds. The cost of a step and of a snapshot follows these.
    pub fn solver_load(&self) -> (usize, usize) {
        self.solver.load()
    }

    /// A number that follows from the state alone: not from labels, the solver's caches, or how it was reached.
    pub fn checksum(&self) -> u64 {
        let objects = &self.objects;
        let [shapes, bodies, motions, characters, colliders, joints] =
            &mut *self.tallies.lock().unwrap_or_else(PoisonError::into_inner);
        let tables = [
            shapes.sum(&objects.shapes, digest),
            bodies.sum(&objects.bodies, digest),
            motions.sum(&objects.motions, digest),
            characters.sum(&objects.characters, digest),
            colliders.sum(&objects.colliders, digest),
            joints.sum(&objects.joints, digest),
        ];
        digest(&(tables, objects.touches.checksum(), &objects.loose))
    }

    /// Gives back the memory of freed objects. No handle changes.
    pub fn compact(&mut self) {
        let objects = &mut self.objects;
        objects.shapes.compact();
        objects.bodies.compact();
        objects.motions.compact();
        objects.characters.compact();
        objects.colliders.compact();
        objects.joints.compact();
        objects.index.compact();
    }

    /// The use of each table.
    pub fn usage(&self) -> [Usage; 4] {
        let Objects { shapes, bodies, colliders, joints, .. } = &self.objects;
        [shapes.usage(), bodies.usage(), colliders.usage(), joints.usage()]
    }

    /// Everything that is still alive.
    pub fn leaks(&self) -> LeakReport {
        let Objects { shapes, bodies, colliders, joints, .. } = &self.objects;
        [shapes.leaks(), bodies.leaks(), colliders.leaks(), joints.leaks()].into_iter().collect()
    }
}

impl Default for PhysicsServer {
    fn default() -> Self {
        Self::new()
    }
}
