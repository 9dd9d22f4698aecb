//! One step: bring the solver up to date with the calls, add what the awake bodies can reach, run Rapier, write the
//! results back, and work out which touches began and ended.
//!
//! A body is in the solver exactly while it is awake. A sleeping body is added, awake and with all that it touches or
//! is joined to, when an awake body meets it. A static collider is added when it is within reach of an awake body.

mod bullets;
mod contacts;
mod context;
mod continuous;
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
    step.solver.prepare_surfaces(step.objects);
    let changed_pairs = step.solver.step(step.objects, scratch);
    step.changed_pairs.extend(changed_pairs);
    let Movers { fast_bodies, thin_bodies } = step.write_back_motions();
    step.finish_calls(&calls);
    for &fast_body in &fast_bodies {
        step.stop_at_parked_colliders(fast_body);
    }
    for &thin_body in &thin_bodies {
        step.keep_cores_outside(thin_body);
    }
    step.stop_bullets_at_moving_bodies(&thin_bodies);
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
