//! The results of the groups' latest steps, for a replay of those ticks to take.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use crate::solver::{Outcome, Solver};

/// How many ticks are kept until a rollback goes deeper.
const USUAL_DEPTH: u64 = 10;

/// A restore that goes farther back than this many ticks is not taken for a rollback.
const MAX_DEPTH: u64 = 64;

/// One step of one group.
#[derive(Clone)]
pub(super) struct Record {
    /// The very solver that the step started from, or none for a new one. It keeps its address from being used again.
    pub before: Option<Weak<Solver>>,
    pub orders_digest: u64,
    pub after: Arc<Solver>,
    pub outcome: Arc<Outcome>,
}

#[derive(Default)]
pub(super) struct Records {
    by_tick: BTreeMap<u64, Vec<Record>>,
    deepest_rollback: u64,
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
        if (1..=MAX_DEPTH).contains(&from.saturating_sub(to)) {
            self.deepest_rollback = self.deepest_rollback.max(from - to);
            self.steps_to_record = MAX_DEPTH;
        }
    }

    /// Takes out the records of a tick that is about to be stepped. Returns none if the step is not worth recording: a
    /// record makes the next step copy the solver, as a snapshot would.
    pub fn begin_step(&mut self, tick: u64) -> Option<Vec<Record>> {
        let depth = self.deepest_rollback.max(USUAL_DEPTH);
        self.by_tick.retain(|&kept, _| kept + depth > tick && kept <= tick + MAX_DEPTH);
        let is_wanted = std::mem::take(&mut self.is_watched) || self.steps_to_record > 0;
        self.steps_to_record = self.steps_to_record.saturating_sub(1);
        self.by_tick.remove(&tick).or_else(|| is_wanted.then(Vec::new))
    }

    pub fn keep(&mut self, tick: u64, records: Vec<Record>) {
        self.by_tick.insert(tick, records);
    }
}

impl Record {
    pub fn is_for(&self, solver: Option<&Arc<Solver>>, orders_digest: u64) -> bool {
        self.orders_digest == orders_digest && self.before.as_ref().map(Weak::as_ptr) == solver.map(Arc::as_ptr)
    }
}
