//! Making leading bodies driven when a clip or an agent begins to move their nodes, and giving them back afterwards.

use ridge_data::{BodyKind, NodeHandle, Pose, Transform};
use ridge_physics::Host;

use super::inheritance::{is_dynamic, yields_to_animation};
use crate::sim::State;
use crate::sim::nodes::{BodyOrigin, NodeBody};

/// Takes over the bodies that go along with `top`, which is being moved. `is_animated` says which nodes have a clip of
/// their own. Each body's present place in its parent's space becomes its node's transform at rest. Returns whether
/// there were any.
pub(crate) fn take_over(state: &mut State, top: NodeHandle, is_animated: impl Fn(NodeHandle) -> bool) -> bool {
    let mut took_any = false;
    let mut stack = vec![top];
    while let Some(handle) = stack.pop() {
        let node = &state.nodes[handle];
        if node.has_agent && handle != top {
            continue;
        }
        if let Some(body) = node.body().filter(|body| body.leads) {
            if !yields_to_animation(state, body, is_animated(handle)) {
                continue;
            }
            let local = state.poses().local_transform(handle).expect("the node is live");
            // A place that no transform can reach, as under a vanishing scale, leaves the body to itself.
            let Ok(local) = local.checked() else { continue };
            drive(state, handle, body, local);
            took_any = true;
        }
        stack.extend(state.nodes.physical_children(handle));
    }
    took_any
}

/// Has a node's body go where the node does, which is to `transform`.
pub(crate) fn drive(state: &mut State, node: NodeHandle, body: NodeBody, transform: Transform) {
    state.nodes[node].transform = transform;
    state.nodes.physics_mut(node).body = Some(NodeBody { leads: false, ..body });
    state.physics.drive_body(body.handle, Some(BodyKind::Kinematic)).expect("a node's body is live");
}

/// Lets a driven body lead its node again, from rest at a checked place in the world.
pub(super) fn give_back(state: &mut State, node: NodeHandle, body: NodeBody, world: Transform) {
    state.nodes.physics_mut(node).body = Some(NodeBody::new(body.handle, body.origin));
    state.nodes[node].transform = Transform::new(Pose::IDENTITY, world.scale);
    state.physics.drive_body(body.handle, None).expect("a node's body is live");
    state.physics.set_motion(body.handle, world.pose().into()).expect("the place was checked");
}

/// Gives a dynamic body back where it is, as its clip ends. Any other goes back to its rest, as a bare node does.
pub(crate) fn give_back_if_dynamic(state: &mut State, handle: NodeHandle) {
    let node = &state.nodes[handle];
    let Some(body) = node.body().filter(|body| !body.leads && body.origin == BodyOrigin::Template) else { return };
    if is_dynamic(state, body) && !node.has_agent {
        let scale = node.physics().map_or(node.transform.scale, |physics| physics.scale);
        give_back(state, handle, body, Transform::new(state.poses().body_pose(body.handle), scale));
    }
}
