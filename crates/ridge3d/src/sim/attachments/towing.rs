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

/// Looks again at the bodies that the game has edited. Under a clip, a template's body that is now dynamic has to be given
/// back, and one that no longer is has to be taken over. A leader may now carry its followers' colliders itself.
pub(crate) fn review_edited_bodies(state: &mut State) {
    let edited = state.physics.touched_bodies().filter(|&(_, edited)| edited);
    let nodes = edited.filter_map(|(body, _)| node_of_body(state, body));
    for node in nodes.collect::<Vec<_>>() {
        let Some(body) = state.nodes[node].body() else { continue };
        let is_templates = body.origin == BodyOrigin::Template;
        if (is_templates && !body.leads) || !state.physics.towed_by(body.handle).is_empty() {
            follow_node(state, node, Travel::Jump, state.globals.time);
        }
        if is_templates && body.leads && !is_dynamic(state, body) {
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

/// Sends towed bodies along with their leaders in a step, so that what rides on them feels the leaders' speed.
pub(crate) struct Towing {
    /// The leaders that calls have touched, or whose towed bodies were moving.
    leaders: Vec<BodyHandle>,
    before_step: Cursor,
}

impl Towing {
    /// A towed body that moved in the last step is among the touched ones, since it would otherwise now be stopped.
    pub fn before_step(state: &mut State, end_time: f64) -> Option<Self> {
        let physics = &state.physics;
        if !physics.has_towed_bodies() {
            return None;
        }
        let touched = physics.touched_bodies().map(|(body, _)| physics.leader(body).unwrap_or(body));
        let leaders: Vec<_> = touched.filter(|&body| !physics.towed_by(body).is_empty()).collect();
        for node in nodes_towed_by(state, leaders.iter().copied()) {
            follow_node(state, node, Travel::Tow, end_time);
        }
        Some(Self { leaders, before_step: state.physics.motion_cursor() })
    }

    pub fn after_step(mut self, state: &mut State) {
        let leaders = self.leaders.into_iter().chain(state.physics.moved_bodies(&mut self.before_step));
        for node in nodes_towed_by(state, leaders) {
            follow_node(state, node, Travel::CatchUp, state.globals.time);
            // A fade that has just ended gives a body back, and what is below it is then placed from the body.
            if state.nodes[node].leading_body().is_some() {
                follow_node(state, node, Travel::Jump, state.globals.time);
            }
        }
    }
}

/// In slot order.
fn nodes_towed_by(state: &State, leaders: impl Iterator<Item = BodyHandle>) -> Vec<NodeHandle> {
    let bodies = leaders.flat_map(|leader| state.physics.towed_by(leader));
    let mut nodes: Vec<_> = bodies.filter_map(|&body| node_of_body(state, body)).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

fn node_of_body(state: &State, body: BodyHandle) -> Option<NodeHandle> {
    owner_node(state.physics.body_owner(body).ok()?).filter(|&node| state.nodes.contains(node))
}
