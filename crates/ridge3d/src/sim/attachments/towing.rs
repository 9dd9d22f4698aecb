//! The work that a step does for bodies which are driven, apart from following clips and agents.

use ridge_data::BodyHandle;
use ridge_handle::Cursor;
use ridge_physics::Host;

use super::movement::{Travel, follow_node};
use crate::sim::State;
use crate::sim::events::owner_node;
use crate::sim::nodes::BodyOrigin;

/// Looks again at the bodies that were taken over and that the game has since edited. One that is now dynamic may have
/// to be given back.
pub(crate) fn review_edited_bodies(state: &mut State) {
    let edited = state.physics.touched_bodies().filter(|&(_, edited)| edited);
    let nodes = edited.filter_map(|(body, _)| owner_node(state.physics.body_owner(body).ok()?));
    let is_taken_over = |node: &_| {
        let body = state.nodes.table().find(*node).and_then(|node| node.body());
        body.is_some_and(|body| !body.leads && body.origin == BodyOrigin::Template)
    };
    for node in nodes.filter(is_taken_over).collect::<Vec<_>>() {
        follow_node(state, node, Travel::Jump, state.globals.time);
    }
}

/// Notes which leading bodies move in a step, so that what they tow can be put in place after it.
#[derive(Default)]
pub(crate) struct Towing {
    moved_by_calls: Vec<BodyHandle>,
    before_step: Cursor,
}

impl Towing {
    pub fn before_step(state: &State) -> Self {
        let mut towing = Self::default();
        if state.nodes.has_towed_bodies() {
            towing.moved_by_calls.extend(state.physics.touched_bodies().map(|(body, _)| body));
            // This only brings the cursor to the present.
            drop(state.physics.moved_bodies(&mut towing.before_step));
        }
        towing
    }

    pub fn after_step(mut self, state: &mut State) {
        if !state.nodes.has_towed_bodies() {
            return;
        }
        let leaders = self.moved_by_calls.into_iter().chain(state.physics.moved_bodies(&mut self.before_step));
        let mut towed: Vec<_> = leaders.flat_map(|leader| state.nodes.towed_by(leader)).collect();
        towed.sort_unstable();
        towed.dedup();
        for node in towed {
            follow_node(state, node, Travel::Tow, state.globals.time);
        }
    }
}
