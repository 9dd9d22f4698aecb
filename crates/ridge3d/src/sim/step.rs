//! The stages of a step, in order.

use super::State;
use super::animation::driving;
use super::attachments::towing::{self, Towing};
use super::events::{Event, IdentifiedEvent};
use super::spawns::StableId;

/// Advances one tick, and returns what happened in it.
pub(crate) fn step(state: &mut State) -> Vec<IdentifiedEvent> {
    let end_time = state.globals.time + 1.0 / f64::from(state.physics.settings().tick_rate);

    towing::review_edited_bodies(state);
    #[cfg(feature = "nav")]
    super::navigation::agents::step(state, end_time);
    driving::sweep_to(state, end_time);

    let towing = Towing::before_step(state, end_time);
    ridge_physics::Host::step(&mut state.physics);
    state.globals.time = end_time;
    if let Some(towing) = towing {
        towing.after_step(state);
    }
    driving::end_fades(state);

    state.signals.deliver();
    let events = identified_events(state);
    state.spawns.forget_departed();
    events
}

/// The events of the last step: its signals, and then its contacts and sensor crossings.
pub(crate) fn events(state: &State) -> impl Iterator<Item = Event> {
    let physical = state.physics.events().iter().map(|event| Event::from_physics(event, state.tick()));
    state.signals.delivered.iter().cloned().chain(physical)
}

fn identified_events(state: &State) -> Vec<IdentifiedEvent> {
    // A side with no node is known by its collider, and a signal has none.
    let no_colliders = std::iter::repeat_n([0; 2], state.signals.delivered.len());
    let colliders = state.physics.events().iter().map(|event| event.parties.map(|party| party.collider.to_bits()));
    let identify = |(event, colliders): (Event, [u64; 2])| {
        let sides = [0, 1].map(|side| match event.nodes[side] {
            Some(node) => state.spawns.stable_id(&state.nodes, node),
            None => StableId::Handle(colliders[side]),
        });
        IdentifiedEvent { event, sides }
    };
    events(state).zip(no_colliders.chain(colliders)).map(identify).collect()
}
