use std::sync::{Arc, Mutex, PoisonError};

use ridge_data::{BodyHandle, ColliderHandle, JointHandle, ShapeHandle, TableChecksum, digest};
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
    checksums: Mutex<[TableChecksum; 6]>,
}

impl PhysicsServer {
    /// An empty simulation at tick 0.
    pub fn new() -> Self {
        Self::with(Objects::default(), Solver::default())
    }

    pub(crate) fn with(objects: Objects, solver: Solver) -> Self {
        Self { objects, solver: Arc::new(solver), workspace: Workspace::default(), checksums: Mutex::default() }
    }

    ridge_handle::labels! {
        "a shape" in objects.shapes: ShapeHandle, label_shape;
        "a body" in objects.bodies: BodyHandle, label_body;
        "a collider" in objects.colliders: ColliderHandle, label_collider;
        "a joint" in objects.joints: JointHandle, label_joint;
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
        let old = std::mem::replace(&mut self.objects.loose.settings, settings);
        if (old.tick_rate, old.solver_iterations) != (settings.tick_rate, settings.solver_iterations) {
            // The give of a joint's limits is made for the length of a substep.
            self.joints()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|joint| _ = self.objects.pending().joints.insert(joint));
        }
        if old.gravity != settings.gravity {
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

    /// The colliders whose height fields may have changed since the cursor last looked, restores included.
    pub fn changed_height_fields<'a>(&'a self, cursor: &mut Cursor) -> impl Iterator<Item = ColliderHandle> + use<'a> {
        let shapes = self.objects.shapes.changes(cursor).filter_map(|change| Some(change.now?.1));
        shapes.filter(|shape| shape.geometry.desc().height_field().is_some()).flat_map(|shape| &shape.users).copied()
    }

    /// How many bodies and colliders Rapier holds. The cost of a step and of a snapshot follows these.
    pub fn solver_load(&self) -> (usize, usize) {
        self.solver.load()
    }

    /// A number that follows from the state alone: not from labels, the solver's caches, or how it was reached.
    pub fn checksum(&self) -> u64 {
        let objects = &self.objects;
        let [shapes, bodies, motions, characters, colliders, joints] =
            &mut *self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let tables = [
            shapes.sum(&objects.shapes, digest),
            bodies.sum(&objects.bodies, crate::objects::Body::digest),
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
        self.workspace = Workspace::default();
    }

    /// The use of each table.
    pub fn usage(&self) -> Vec<Usage> {
        let Objects { shapes, bodies, colliders, joints, .. } = &self.objects;
        vec![shapes.usage(), bodies.usage(), colliders.usage(), joints.usage()]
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
