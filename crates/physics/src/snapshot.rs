//! A simulation at one moment, whole or thinned.
//!
//! Most of a snapshot's memory is its solvers and its touches. After a step those follow from what they were before it,
//! and from the tables as calls had left them. So a thin snapshot keeps only tables, and is restored by stepping the
//! physics alone from a whole one.

use std::sync::{Arc, OnceLock, Weak};

use ridge_data::{BodyHandle, BoundsTree, ColliderHandle, Motion, kind};
use ridge_handle::{Rows, Snapshot};

use crate::character::Character;
use crate::error::Result;
use crate::groups::{Execution, Groups, Runner};
use crate::index::ColliderIndexSnapshot;
use crate::objects::{Objects, PhysicsGlobals};
use crate::queries::{AwakeColliders, Queries};
use crate::rows::{Body, Collider, CollisionShape, Joint};
use crate::server::PhysicsServer;
use crate::step;
use crate::touches::Touches;

/// The most steps that restoring a thin snapshot takes.
const MAX_REPLAYED_STEPS: u32 = 24;

/// A whole simulation at one moment. It shares with the server, and with other snapshots, all that has not moved.
#[derive(Clone)]
pub struct PhysicsSnapshot {
    tables: Tables,
    solved: Solved,
    last_step: Option<Arc<StepStart>>,
}

/// All of the state but the touches and the groups.
#[derive(Clone)]
struct Tables {
    shapes: Snapshot<CollisionShape, kind::Shape>,
    bodies: Snapshot<Body, kind::Body>,
    motions: Snapshot<Motion, kind::Body>,
    characters: Snapshot<Character, kind::Body>,
    colliders: Snapshot<Collider, kind::Collider>,
    joints: Snapshot<Joint, kind::Joint>,
    index: ColliderIndexSnapshot,
    globals: PhysicsGlobals,
}

/// What a step began with. One is kept for a step that follows a snapshot.
pub(crate) struct StepStart {
    tables: Tables,
    previous: Weak<StepStart>,
}

/// The groups and the touches, or the way to make them again.
#[derive(Clone)]
enum Solved {
    Whole { groups: Arc<Groups>, touches: Touches },
    Thin(Arc<ThinStep>),
}

struct ThinStep {
    before: Solved,
    start: Arc<StepStart>,
    /// From the last whole snapshot, with this one.
    step_count: u32,
    solver_load: (usize, usize),
    /// The colliders that the solvers' broad phases answered for, and a tree of them once a query has needed one.
    awake_colliders: Box<[ColliderHandle]>,
    awake_tree: OnceLock<BoundsTree<kind::Collider>>,
}

impl PhysicsSnapshot {
    /// The tick at which it was taken.
    pub fn tick(&self) -> u64 {
        self.tables.globals.tick
    }

    /// Where a body was and how it moved.
    pub fn motion(&self, body: BodyHandle) -> Result<&Motion> {
        Ok(self.tables.motions.get(body)?)
    }

    /// How many bodies and colliders the solvers held. The memory that a snapshot takes follows these.
    pub fn solver_load(&self) -> (usize, usize) {
        match &self.solved {
            Solved::Whole { groups, .. } => groups.counts(),
            Solved::Thin(step) => step.solver_load,
        }
    }

    /// Questions about where things were, as for lag compensation. Nothing is restored to answer them.
    pub fn queries(&self) -> Queries<'_> {
        let step = match &self.solved {
            Solved::Whole { groups, .. } => return self.tables.queries(AwakeColliders::InSolvers(groups)),
            Solved::Thin(step) => step,
        };
        let tree = step.awake_tree.get_or_init(|| {
            let empty = BoundsTree::default();
            let rows = self.tables.queries(AwakeColliders::InTree(&empty));
            let mut tree = BoundsTree::default();
            for &collider in &step.awake_colliders {
                tree.insert(collider, rows.posed_geometry(collider).bounds());
            }
            tree
        });
        self.tables.queries(AwakeColliders::InTree(tree))
    }

    /// Gives up most of its memory, if `previous` is a snapshot of the tick before that led to it. Queries go on as they
    /// did, and a restore is as exact, but takes up to 24 steps. Of a run of snapshots, every 25th is left whole.
    pub fn thin(&mut self, previous: &Self) {
        let (Solved::Whole { groups, .. }, Some(start)) = (&self.solved, &self.last_step) else { return };
        let step_count = match &previous.solved {
            Solved::Whole { .. } => 1,
            Solved::Thin(step) => step.step_count + 1,
        };
        let follows = previous.last_step.as_ref().is_some_and(|step| Arc::as_ptr(step) == start.previous.as_ptr());
        // Calls change the touches only by ending some. Those that `previous` has ended must not be of another branch.
        let is_same_branch =
            || start.tables.globals.pending.events().starts_with(&previous.tables.globals.pending.events());
        if step_count > MAX_REPLAYED_STEPS || !follows || !is_same_branch() {
            return;
        }
        let mut awake_colliders = Vec::new();
        self.queries().search_simulated(|_| true, |collider| awake_colliders.push(collider));
        self.solved = Solved::Thin(Arc::new(ThinStep {
            before: previous.solved.clone(),
            start: start.clone(),
            step_count,
            solver_load: groups.counts(),
            awake_colliders: awake_colliders.into(),
            awake_tree: OnceLock::new(),
        }));
    }
}

impl Tables {
    fn take(objects: &mut Objects) -> Self {
        Self {
            shapes: objects.shapes.snapshot(),
            bodies: objects.bodies.snapshot(),
            motions: objects.motions.snapshot(),
            characters: objects.characters.snapshot(),
            colliders: objects.colliders.snapshot(),
            joints: objects.joints.snapshot(),
            index: objects.index.snapshot(),
            globals: objects.globals.clone(),
        }
    }

    fn restore(&self, objects: &mut Objects) {
        objects.shapes.restore(&self.shapes);
        objects.bodies.restore(&self.bodies);
        objects.motions.restore(&self.motions);
        objects.characters.restore(&self.characters);
        objects.colliders.restore(&self.colliders);
        objects.joints.restore(&self.joints);
        objects.index.restore(&self.index);
        objects.globals = self.globals.clone();
    }

    fn queries<'a>(&'a self, awake: AwakeColliders<'a>) -> Queries<'a> {
        Queries {
            shapes: Rows::Snapshot(&self.shapes),
            bodies: Rows::Snapshot(&self.bodies),
            motions: Rows::Snapshot(&self.motions),
            colliders: Rows::Snapshot(&self.colliders),
            index: self.index.view(),
            awake,
        }
    }

    /// Makes the calls of a tick again: restores what they left, and ends the touches that they ended.
    fn replay_calls(&self, objects: &mut Objects) {
        self.restore(objects);
        for ended in self.globals.pending.events() {
            objects.touches.set(ended.parties.map(|party| party.collider), None);
        }
    }
}

impl PhysicsServer {
    pub(crate) fn take_snapshot(&mut self) -> PhysicsSnapshot {
        self.runner.note_snapshot();
        let solved = Solved::Whole { groups: self.groups.clone(), touches: self.objects.touches.clone() };
        PhysicsSnapshot { tables: Tables::take(&mut self.objects), solved, last_step: self.last_step.clone() }
    }

    /// Keeps what the coming step begins with, if a snapshot after it could be thinned.
    pub(crate) fn note_step_start(&mut self) {
        let previous = self.last_step.take().as_ref().map(Arc::downgrade).unwrap_or_default();
        if self.runner.is_watched() && !self.groups.is_idle() {
            self.last_step = Some(Arc::new(StepStart { tables: Tables::take(&mut self.objects), previous }));
        }
    }

    pub(crate) fn restore_snapshot(&mut self, snapshot: &PhysicsSnapshot) {
        self.runner.note_restore(self.tick(), snapshot.tick());
        self.last_step = snapshot.last_step.clone();
        let mut steps = Vec::new();
        let mut solved = &snapshot.solved;
        (self.groups, self.objects.touches) = loop {
            match solved {
                Solved::Whole { groups, touches } => break (groups.clone(), touches.clone()),
                Solved::Thin(step) => {
                    steps.push(&step.start.tables);
                    solved = &step.before;
                }
            }
        };
        if steps.is_empty() {
            return snapshot.tables.restore(&mut self.objects);
        }
        let mut runner = Runner::new(Execution { reuses_results: false, ..self.runner.execution });
        for tables in steps.into_iter().rev() {
            tables.replay_calls(&mut self.objects);
            step::run(&mut self.objects, Arc::make_mut(&mut self.groups), &mut runner);
        }
        snapshot.tables.replay_calls(&mut self.objects);
    }
}
