//! The results of the groups' latest steps, for a replay of those ticks to take.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use crate::rollback_depth::RollbackDepth;
use crate::solver::{Outcome, Solver};

/// For how many steps after a rollback results are kept even if no snapshot is taken.
const STEPS_RECORDED_AFTER_ROLLBACK: u64 = 60;

/// What one group's step starts from.
#[derive(Clone)]
pub(super) struct StepKey {
    /// The very solver, or none for a new one. This keeps its address from being used again.
    solver: Option<Weak<Solver>>,
    orders_digest: u64,
}

impl StepKey {
    pub fn new(solver: Option<&Arc<Solver>>, orders_digest: u64) -> Self {
        Self { solver: solver.map(Arc::downgrade), orders_digest }
    }
}

impl PartialEq for StepKey {
    fn eq(&self, other: &Self) -> bool {
        let address = |key: &Self| key.solver.as_ref().map(Weak::as_ptr);
        self.orders_digest == other.orders_digest && address(self) == address(other)
    }
}

/// One step of one group.
#[derive(Clone)]
pub(super) struct Record {
    pub key: StepKey,
    pub after: Arc<Solver>,
    pub outcome: Arc<Outcome>,
}

#[derive(Default)]
pub(super) struct Records {
    by_tick: BTreeMap<u64, Vec<Record>>,
    depth: RollbackDepth,
    /// A snapshot has been taken or restored since the last step.
    pub is_watched: bool,
    /// For how many more steps another rollback is expected.
    steps_to_record: u64,
}

impl Records {
    pub fn note_snapshot(&mut self) {
        self.is_watched = true;
    }

    pub fn note_restore(&mut self, from: u64, to: u64) {
        self.is_watched = true;
        if (1..=RollbackDepth::MAX).contains(&from.saturating_sub(to)) {
            self.depth.note_rollback(from - to);
            self.steps_to_record = STEPS_RECORDED_AFTER_ROLLBACK;
        }
    }

    /// Takes out the records of a tick that is about to be stepped. Returns none if the step is not worth recording: a
    /// record makes the next step copy the solver, as a snapshot would.
    pub fn begin_step(&mut self, tick: u64) -> Option<Vec<Record>> {
        self.depth.note_step();
        let depth = self.depth.ticks();
        self.by_tick.retain(|&kept, _| kept + depth > tick && kept <= tick + RollbackDepth::MAX);
        let is_wanted = std::mem::take(&mut self.is_watched) || self.steps_to_record > 0;
        self.steps_to_record = self.steps_to_record.saturating_sub(1);
        self.by_tick.remove(&tick).or_else(|| is_wanted.then(Vec::new))
    }

    pub fn keep(&mut self, tick: u64, records: Vec<Record>) {
        self.by_tick.insert(tick, records);
    }
}
