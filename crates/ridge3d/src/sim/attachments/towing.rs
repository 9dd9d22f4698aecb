//! Keeping driven bodies in place when it is not their clips or agents that changed, but the bodies or their leaders.

use ridge_data::{BodyHandle, NodeHandle};
use ridge_handle::Cursor;
use ridge_physics::Host;

use super::inheritance::{Inherited, is_dynamic};
use super::movement::{Travel, follow_node};
use super::takeover::take_over;
use crate::sim::State;
use crate::sim::events::owner_node;
use crate::sim::nodes::BodyOrigin;

/// Looks again at the templates' bodies that the game has edited. Under a clip, one that is now dynamic has to be given
/// back, and one that no longer is has to be taken over.
pub(crate) fn review_edited_bodies(state: &mut State) {
    let edited = state.physics.touched_bodies().filter(|&(_, edited)| edited);
    let nodes = edited.filter_map(|(body, _)| owner_node(state.physics.body_owner(body).ok()?));
    for node in nodes.collect::<Vec<_>>() {
        let body = state.nodes.table().find(node).and_then(|node| node.body());
        let Some(body) = body.filter(|body| body.origin == BodyOrigin::Template) else { continue };
        if !body.leads {
            follow_node(state, node, Travel::Jump, state.globals.time);
        } else if !is_dynamic(state, body) {
            take_over_if_moved(state, node);
        }
    }
}

/// Takes over the bodies at and below a node if a clip or an agent has hold of its parent, even to hold that still.
pub(crate) fn take_over_if_moved(state: &mut State, node: NodeHandle) {
    let is_moved = Inherited::at(state, state.poses(), state.nodes[node].parent()).is_moved;
    if is_moved && take_over(state, node, |_| false) {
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
            // A fade that has just ended gives a body back, and what is below it is then placed from the body.
            if state.nodes[node].leading_body().is_some() {
                follow_node(state, node, Travel::Jump, state.globals.time);
            }
        }
    }
}
