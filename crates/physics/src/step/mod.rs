//! One step: work out each group's orders from the calls and from what its bodies can reach, run the solvers, write
//! the results back, and work out which touches began and ended.
//!
//! A body is in a solver exactly while it is awake. A sleeping body is added, awake and with all that it touches or is
//! joined to, when an awake body meets it. A static collider is added when it is within reach of an awake body.

mod contacts;
mod context;
mod continuous;
mod motions;
mod parking;
mod placing;
mod sensors;
mod turns;
mod waking;

use std::mem;
use std::sync::Arc;

use self::context::StepContext;
use crate::events::{Event, EventKind};
use crate::groups::{Groups, Runner};
use crate::objects::Objects;

pub(crate) fn run(objects: &mut Objects, groups: &mut Groups, runner: &mut Runner) {
    let mut calls = mem::take(&mut objects.globals.pending).to_lists();
    let mut step = StepContext {
        tick_length: objects.globals.settings.tick_length(),
        bodies_to_add: mem::take(&mut groups.bodies_to_add),
        orders: groups.solvers.iter().map(|_| Default::default()).collect(),
        drowsiness: Default::default(),
        changed_pairs: Vec::new(),
        sensor_candidates: Vec::new(),
        events: mem::take(&mut calls.events),
        objects,
        groups,
    };

    step.remove_from_groups(&calls);
    step.set_start_velocities(&calls);
    step.queue_changed_colliders(&calls);
    step.wake_bodies(&calls);
    step.place_members(&calls);
    let outcomes = runner.step(step.groups, mem::take(&mut step.orders), step.objects);

    let twists = step.read_twists();
    let movers = step.write_back_motions(&outcomes);
    step.finish_calls(&calls);
    step.undo_tunnelling(&movers);
    step.count_turns(&twists);
    step.update_contacts(&outcomes);
    step.update_sensors(&movers.fast_bodies, &movers.sensing_bodies);
    step.park_sleeping_bodies(&movers.sleepers);

    // The sort is stable, so a body that flew through a sensor enters it before it leaves.
    let partings_first = |event: &Event| !matches!(event.kind, EventKind::Parted);
    step.events.sort_by_key(|event| (event.parties.map(|party| party.collider), partings_first(event)));
    if !step.events.is_empty() || !step.objects.globals.events.is_empty() {
        step.objects.globals.events = Arc::new(step.events);
    }
}
