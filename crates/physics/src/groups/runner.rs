//! Steps the groups' solvers: each takes its old result if there is one, and the rest share the threads.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::{mem, thread};

use super::Groups;
use super::records::{Record, Records, StepKey};
use crate::objects::Objects;
use crate::solver::{Orders, Outcome, Solver, SolverScratch};

/// Starting a thread costs about as much as stepping this many bodies saves.
const BODIES_FOR_A_THREAD: usize = 200;

/// How steps are carried out. It is no part of the state, and changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Execution {
    /// The most threads that a step may use, the caller's included; by default, one for each core. With 1, none is
    /// started. A world of under 400 awake bodies starts none anyway.
    pub max_threads: Option<NonZero<usize>>,
    /// Whether a replay takes the old results of what it has not touched. Turn it off only to test or to time that.
    pub reuses_results: bool,
}

impl Default for Execution {
    fn default() -> Self {
        Self { max_threads: None, reuses_results: true }
    }
}

/// How many awake bodies have been taken through a step, summed over all steps. A restore does not rewind these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepCounts {
    /// Those that were simulated.
    pub simulated: u64,
    /// Those that took their result from a future that was rolled away.
    pub reused: u64,
}

#[derive(Default)]
pub(crate) struct Runner {
    pub execution: Execution,
    pub counts: StepCounts,
    /// For each group.
    scratch: Vec<SolverScratch>,
    records: Records,
    cores: OnceLock<usize>,
}

/// The step of one group that has no old result.
struct Job<'a> {
    body_count: usize,
    solver: &'a mut Arc<Solver>,
    orders: Orders,
    scratch: &'a mut SolverScratch,
    outcome: &'a mut Option<Arc<Outcome>>,
}

impl Runner {
    pub fn new(execution: Execution) -> Self {
        Self { execution, ..Self::default() }
    }

    /// Whether a snapshot has been taken or restored since the last step.
    pub fn is_watched(&self) -> bool {
        self.records.is_watched
    }

    pub fn note_snapshot(&mut self) {
        self.records.note_snapshot();
    }

    pub fn note_restore(&mut self, from: u64, to: u64) {
        self.records.note_restore(from, to);
        // A kept pipeline would reuse the list of joints from the future that was just discarded.
        self.scratch.clear();
    }

    /// Lets old results lapse in a step that has nothing to do.
    pub fn skip_step(&mut self, tick: u64) {
        self.records.begin_step(tick);
    }

    /// Gives back all memory that is kept for speed.
    pub fn compact(&mut self) {
        self.scratch = Vec::new();
        self.records = Records::default();
    }

    /// Steps each group that has members, and drops the solvers of the others. The orders and the outcomes are by group.
    pub fn step(&mut self, groups: &mut Groups, orders: Vec<Orders>, objects: &Objects) -> Vec<Option<Arc<Outcome>>> {
        let tick = objects.globals.tick;
        let old_records = self.records.begin_step(tick).filter(|_| self.execution.reuses_results);
        groups.solvers.resize(orders.len(), None);
        self.scratch.resize_with(orders.len(), SolverScratch::default);
        let mut body_counts = vec![0; orders.len()];
        for group in groups.members.iter().filter_map(|member| member.group) {
            body_counts[group] += 1;
        }

        let mut outcomes = vec![None; orders.len()];
        let mut keys = Vec::new();
        let mut jobs = Vec::new();
        let places = groups.solvers.iter_mut().zip(&mut self.scratch).zip(&mut outcomes);
        for (group, (mut orders, ((solver, scratch), outcome))) in orders.into_iter().zip(places).enumerate() {
            let body_count = body_counts[group];
            if body_count == 0 {
                *solver = None;
                continue;
            }
            orders.sort();
            let mut old_result = None;
            if let Some(records) = &old_records {
                let key = StepKey::new(solver.as_ref(), orders.digest(objects));
                old_result = records.iter().find(|record| record.key == key);
                keys.push((group, key));
            }
            // The scratch lists are keyed by counters of the solver that they last served, and could pass for current.
            if solver.is_none() || old_result.is_some() {
                *scratch = SolverScratch::default();
            }
            if let Some(record) = old_result {
                *solver = Some(record.after.clone());
                *outcome = Some(record.outcome.clone());
                self.counts.reused += body_count as u64;
            } else {
                jobs.push(Job { body_count, solver: solver.get_or_insert_default(), orders, scratch, outcome });
                self.counts.simulated += body_count as u64;
            }
        }

        let worthwhile = jobs.len().min(jobs.iter().map(|job| job.body_count).sum::<usize>() / BODIES_FOR_A_THREAD);
        let cores = || *self.cores.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get));
        let allowed = if worthwhile > 1 { self.execution.max_threads.map_or_else(cores, NonZero::get) } else { 1 };
        run_jobs(jobs, worthwhile.min(allowed), objects);

        if old_records.is_some() {
            let record = |(group, key): (usize, _)| {
                let (after, outcome) = groups.solvers[group].clone().zip(outcomes[group].clone())?;
                Some(Record { key, after, outcome })
            };
            self.records.keep(tick, keys.into_iter().filter_map(record).collect());
        }
        while groups.solvers.pop_if(|solver| solver.is_none()).is_some() {}
        outcomes
    }
}

fn run_jobs(mut jobs: Vec<Job>, thread_count: usize, objects: &Objects) {
    // The largest go first, so that the threads end together.
    jobs.sort_by_key(|job| Reverse(job.body_count));
    let queue = Mutex::new(jobs.iter_mut());
    let next_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        while let Some(job) = next_job() {
            let outcome = Arc::make_mut(job.solver).advance(mem::take(&mut job.orders), objects, job.scratch);
            *job.outcome = Some(Arc::new(outcome));
        }
    };
    if thread_count <= 1 {
        return work();
    }
    thread::scope(|scope| {
        for _ in 1..thread_count {
            // Where no thread can be started, as in WebAssembly, this one does it all.
            if thread::Builder::new().name("ridge physics".into()).spawn_scoped(scope, work).is_err() {
                break;
            }
        }
        work();
    });
}
