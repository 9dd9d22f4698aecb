//! One step: bring the solver up to date with the calls, add what the awake bodies can reach, run Rapier, write the
//! results back, and work out which touches began and ended.
//!
//! A body is in the solver exactly while it is awake. A sleeping body is added, awake and with all that it touches or
//! is joined to, when an awake body meets it. A static collider is added when it is within reach of an awake body.

mod contacts;
mod context;
mod continuous;
mod cores;
mod motions;
mod parking;
mod sensors;
mod turns;

use std::mem;
use std::sync::Arc;

use self::context::StepContext;
use self::motions::Movers;
use crate::events::{Event, EventKind};
use crate::objects::Objects;
use crate::solver::{Solver, SolverScratch};

pub(crate) fn run(objects: &mut Objects, solver: &mut Solver, scratch: &mut SolverScratch) {
    let mut calls = mem::take(&mut objects.globals.pending).to_lists();
    let mut step = StepContext {
        tick_length: objects.globals.settings.tick_length(),
        bodies_to_add: mem::take(&mut solver.bodies_to_add),
        changed_pairs: Vec::new(),
        sensor_candidates: Vec::new(),
        events: mem::take(&mut calls.events),
        objects,
        solver,
    };

    step.remove_from_solver(&calls, scratch);
    step.set_start_velocities(&calls);
    step.queue_changed_colliders(&calls);
    step.add_to_solver(&calls);
    let twists = step.read_twists();
    let changed_pairs = step.solver.step(step.objects, scratch);
    step.changed_pairs.extend(changed_pairs);
    let Movers { fast_bodies, swept_bodies, thin_bodies, bullet_targets } = step.write_back_motions();
    step.finish_calls(&calls);
    step.stop_at_impacts(&swept_bodies, &bullet_targets);
    for &body in swept_bodies.iter().chain(&thin_bodies) {
        step.keep_cores_outside(body);
    }
    step.count_turns(&twists);
    step.update_contacts();
    step.update_sensors(&fast_bodies);
    step.park_sleeping_bodies();

    // The sort is stable, so a body that flew through a sensor enters it before it leaves.
    let partings_first = |event: &Event| !matches!(event.kind, EventKind::Parted);
    step.events.sort_by_key(|event| (event.parties.map(|party| party.collider), partings_first(event)));
    if !step.events.is_empty() || !step.objects.globals.events.is_empty() {
        step.objects.globals.events = Arc::new(step.events);
    }
}
