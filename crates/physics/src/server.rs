//! The server type, with the calls that concern the whole simulation.

use std::sync::{Arc, Mutex, PoisonError};

use ridge_data::{BodyHandle, ColliderHandle, JointHandle, ShapeHandle, TableChecksum, digest};
use ridge_handle::{Cursor, LeakReport, Usage};

use crate::error::Result;
use crate::events::Event;
use crate::groups::{Execution, Groups, Runner, StepCounts};
use crate::objects::{Objects, PhysicsGlobals};
use crate::queries::Queries;
use crate::rows::{Body, Joint};
use crate::settings::Settings;
use crate::snapshot::StepStart;

/// Shapes, bodies, colliders and joints, and every call on them. Stepping and rewinding are in [`Host`](crate::Host).
pub struct PhysicsServer {
    pub(crate) objects: Objects,
    /// Shared with snapshots until the next step, which copies it if it has to.
    pub(crate) groups: Arc<Groups>,
    pub(crate) runner: Runner,
    /// What the last step began with, if a snapshot came before it.
    pub(crate) last_step: Option<Arc<StepStart>>,
    checksums: Mutex<PhysicsChecksums>,
}

/// The running checksum of each table.
#[derive(Default)]
struct PhysicsChecksums {
    shapes: TableChecksum,
    bodies: TableChecksum,
    motions: TableChecksum,
    characters: TableChecksum,
    colliders: TableChecksum,
    joints: TableChecksum,
}

impl PhysicsServer {
    /// An empty simulation at tick 0.
    pub fn new() -> Self {
        Self::from_parts(Objects::default(), Groups::default())
    }

    pub(crate) fn from_parts(objects: Objects, groups: Groups) -> Self {
        Self {
            objects,
            groups: Arc::new(groups),
            runner: Runner::default(),
            last_step: None,
            checksums: Mutex::default(),
        }
    }

    ridge_handle::labels! {
        "a shape" in objects.shapes: ShapeHandle, label_shape;
        "a body" in objects.bodies: BodyHandle, label_body;
        "a collider" in objects.colliders: ColliderHandle, label_collider;
        "a joint" in objects.joints: JointHandle, label_joint;
    }

    /// The number of steps so far.
    pub fn tick(&self) -> u64 {
        self.objects.globals.tick
    }

    /// Gravity, the tick rate and the solver's effort.
    pub fn settings(&self) -> Settings {
        self.objects.globals.settings
    }

    /// Changes the settings. A change of gravity wakes every body.
    pub fn set_settings(&mut self, settings: Settings) -> Result<()> {
        settings.check()?;
        let old = std::mem::replace(&mut self.objects.globals.settings, settings);
        if (old.tick_rate, old.solver_iterations) != (settings.tick_rate, settings.solver_iterations) {
            // The softness of a joint's limits depends on the length of a substep.
            for (joint, _) in self.objects.joints.iter() {
                self.objects.globals.pending.mark_joint(joint);
            }
        }
        if old.gravity != settings.gravity {
            let bodies: Vec<_> = self.objects.bodies.iter().map(|(body, _)| body).collect();
            for body in bodies {
                self.objects.wake(body);
            }
        }
        Ok(())
    }

    /// How steps are carried out.
    pub fn execution(&self) -> Execution {
        self.runner.execution
    }

    /// Limits the threads of a step, or turns off the reuse of old results.
    pub fn set_execution(&mut self, execution: Execution) {
        self.runner.execution = execution;
    }

    /// How much has been simulated, and how much replays have reused.
    pub fn step_counts(&self) -> StepCounts {
        self.runner.counts
    }

    /// What began and ended in the last step, in order of the parties' slots.
    pub fn events(&self) -> &[Event] {
        &self.objects.globals.events
    }

    /// Ray casts and other questions about where things are now.
    pub fn queries(&self) -> Queries<'_> {
        Queries::present(&self.objects, &self.groups)
    }

    /// The bodies that have moved or changed since the cursor last looked, restores included.
    pub fn moved_bodies<'a>(&'a self, cursor: &mut Cursor) -> impl Iterator<Item = BodyHandle> + use<'a> {
        self.objects.motions.changes(cursor).filter_map(|change| Some(change.now?.0))
    }

    /// A cursor from which [`PhysicsServer::moved_bodies`] gives only what moves after now.
    pub fn motion_cursor(&self) -> Cursor {
        let mut cursor = Cursor::default();
        // Asking brings a cursor to the present, whether or not the answer is read.
        drop(self.moved_bodies(&mut cursor));
        cursor
    }

    /// The colliders whose height fields may have changed since the cursor last looked, restores included.
    pub fn changed_height_fields<'a>(&'a self, cursor: &mut Cursor) -> impl Iterator<Item = ColliderHandle> + use<'a> {
        let shapes = self.objects.shapes.changes(cursor).filter_map(|change| Some(change.now?.1));
        shapes.filter(|shape| shape.geometry.is_height_field()).flat_map(|shape| &shape.users).copied()
    }

    /// How many bodies and colliders Rapier holds. The cost of a step and of a snapshot follows these.
    pub fn solver_load(&self) -> (usize, usize) {
        self.groups.counts()
    }

    /// A number that follows from the state alone: not from labels, the solver's caches, or how it was reached.
    pub fn checksum(&self) -> u64 {
        let objects = &self.objects;
        let mut sums = self.checksums.lock().unwrap_or_else(PoisonError::into_inner);
        let tables = [
            sums.shapes.sum(&objects.shapes, digest),
            sums.bodies.sum(&objects.bodies, Body::digest),
            sums.motions.sum(&objects.motions, digest),
            sums.characters.sum(&objects.characters, digest),
            sums.colliders.sum(&objects.colliders, digest),
            sums.joints.sum(&objects.joints, Joint::digest),
        ];
        let PhysicsGlobals { tick, settings, pending, events, towed_count: _ } = &objects.globals;
        digest(&(tables, objects.touches.checksum(), tick, settings, pending.checksums(), events))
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
        self.runner.compact();
        self.last_step = None;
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
