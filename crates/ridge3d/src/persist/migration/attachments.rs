//! Old saves do not say which bodies are driven. A clip overwrote the kind of a body that it moved, and a node with an
//! agent had its transform in its parent's space.

use ridge_data::{BodyKind, NodeHandle, Transform};

use crate::Result;
use crate::sim::State;
use crate::sim::attachments::movement::Move;
use crate::sim::attachments::takeover::drive;
use crate::sim::nodes::{BodyOrigin, NodeBody};
use crate::sim::poses::Placement;

pub fn upgrade_attachments(state: &mut State) -> Result<()> {
    let roots: Vec<_> =
        state.nodes.table().iter().filter(|(_, node)| node.parent().is_none()).map(|(root, _)| root).collect();
    let mut stack: Vec<_> = roots.iter().map(|&root| (root, Placement::WORLD, false)).collect();
    while let Some((handle, above, is_under_clip)) = stack.pop() {
        let node = &state.nodes[handle];
        let is_animated = state.poses().is_animated(node);
        if node.has_agent {
            let world = match node.leading_body() {
                Some(_) => state.poses().own_transform(node),
                None => above.then(node.transform).transform,
            };
            upgrade_agent_node(state, handle, world.checked()?);
        } else if let Some(body) = node.body().filter(|body| body.leads) {
            upgrade_leading_body(state, handle, body, above, is_under_clip)?;
        }

        let node = &state.nodes[handle];
        let own = state.poses().own_transform(node);
        let here = if node.is_in_world_space() { own.into() } else { above.then(own) };
        stack.extend(state.nodes.children(node).map(|(child, _)| (child, here, is_under_clip || is_animated)));
    }
    // This drives the followers, and fetches any collider that had been left behind.
    for root in roots {
        Move::in_place(state, root).apply_skipping_out_of_range(state);
    }
    Ok(())
}

fn upgrade_agent_node(state: &mut State, node: NodeHandle, world: Transform) {
    state.nodes[node].transform = world;
    if let Some(body) = state.nodes[node].body().filter(|body| body.leads) {
        let origin = if template_body(state, node).is_some() { BodyOrigin::Template } else { BodyOrigin::User };
        drive(state, node, NodeBody { origin, ..body }, world);
    }
}

/// `above` is the placement of its parent.
fn upgrade_leading_body(
    state: &mut State,
    handle: NodeHandle,
    body: NodeBody,
    above: Placement,
    is_under_clip: bool,
) -> Result<()> {
    let node = &state.nodes[handle];
    let Some((rest, kind)) = template_body(state, handle) else {
        state.nodes.physics_mut(handle).body = Some(NodeBody { origin: BodyOrigin::User, ..body });
        return Ok(());
    };
    // One that is not where its template puts it was under another spawn's clip, which did not move it.
    let offset = above.then(rest).transform.translation - state.poses().body_pose(body.handle).translation;
    let rode_along = is_under_clip && kind != BodyKind::Dynamic && offset.length() < 1e-3;
    if rode_along || state.poses().is_animated(node) {
        drive(state, handle, body, rest);
        state.physics.edit_body(body.handle, |desc| desc.kind = kind)?;
    }
    Ok(())
}

/// If a node's template gave it a leading body, the node's transform there and the body's kind.
fn template_body(state: &State, node: NodeHandle) -> Option<(Transform, BodyKind)> {
    let (_, source) = state.spawns.source_of(&state.nodes[node])?;
    source.body.filter(|body| !body.follows).map(|body| (source.transform, body.desc.kind))
}
