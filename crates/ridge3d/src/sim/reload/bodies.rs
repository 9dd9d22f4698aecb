//! Bringing a node's body and colliders from the plan of one template to that of another.

use ridge_data::{BodyHandle, BodyKind, ColliderDesc, Motion, NodeHandle, Transform, Vec3};
use ridge_physics::Host;

use super::merge;
use crate::Result;
use crate::sim::State;
use crate::sim::attachments::calls::is_node_collider;
use crate::sim::attachments::shapes::reshape;
use crate::sim::nodes::{BodyOrigin, NodeBody};
use crate::sim::physics_plan::{PlannedBody, PlannedNode, create_collider};
use crate::sim::spawning::free_colliders;

/// A body within this many metres of its place in the file has only settled there.
const SETTLING_DISTANCE: f32 = 0.02;

/// What becomes of a dynamic body that has left its place in the file, when the file changes that place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DisplacedBodies {
    FollowTheFile,
    Stay,
}

/// What two templates say of one live node.
pub(super) struct BodyChange<'a> {
    pub node: NodeHandle,
    pub before: Option<&'a PlannedNode>,
    pub after: Option<&'a PlannedNode>,
    /// The node's transform in the new template.
    pub rest: Transform,
    /// The game has given the node, or one above it, another parent, or despawned its root. The plans' places then do not
    /// apply to it.
    pub is_carried_off: bool,
    pub displaced: DisplacedBodies,
}

impl BodyChange<'_> {
    pub fn apply(&self, state: &mut State) -> Result<()> {
        let with_scale = |planned: &PlannedNode| Some((planned.body?, planned.stretch.scale));
        let present = state.nodes[self.node].body();
        match (present, self.before.and_then(with_scale), self.after.and_then(with_scale)) {
            (Some(body), ..) if body.origin == BodyOrigin::User => Ok(()),
            (_, None, None) => Ok(()),
            (Some(body), Some((old, old_scale)), Some((new, new_scale))) if body.origin == new.origin => {
                let live = *state.physics.body(body.handle)?;
                state.physics.edit_body(body.handle, |desc| *desc = merge::body(old.desc, new.desc, live))?;
                if !body.leads || self.is_carried_off {
                    return Ok(());
                }
                if old_scale != new_scale {
                    let scale = &mut state.nodes[self.node].transform.scale;
                    *scale = merge::scale(old_scale, new_scale, *scale);
                }
                self.merge_motion(state, body.handle, live.kind, old.motion, new.motion)
            }
            (_, _, after) => {
                if let Some(body) = present {
                    self.remove_body(state, body)?;
                }
                let Some((planned, _)) = after else { return Ok(()) };
                let world = state.poses().placement(self.node)?.transform;
                let motion = Motion { pose: world.pose(), ..planned.motion };
                PlannedBody { motion, ..planned }.create(state, self.node, world.scale)
            }
        }
    }

    fn merge_motion(
        &self,
        state: &mut State,
        body: BodyHandle,
        kind: BodyKind,
        old: Motion,
        new: Motion,
    ) -> Result<()> {
        let live = *state.physics.motion(body)?;
        let is_dynamic = kind == BodyKind::Dynamic;
        let is_displaced = is_dynamic && live.pose.translation.distance(old.pose.translation) > SETTLING_DISTANCE;
        if is_displaced && self.displaced == DisplacedBodies::Stay {
            return Ok(());
        }
        let mut merged = Motion {
            pose: merge::pose(old.pose, new.pose, live.pose),
            linear_velocity: merge::vector(old.linear_velocity, new.linear_velocity, live.linear_velocity),
            angular_velocity: merge::vector(old.angular_velocity, new.angular_velocity, live.angular_velocity),
            asleep: live.asleep,
        };
        // A dynamic body that is put somewhere starts afresh there, and does not go on with its fall.
        if is_dynamic && merge::vectors_differ(old.pose.translation, new.pose.translation) {
            merged.linear_velocity = new.linear_velocity;
        }
        if is_dynamic && merge::rotations_differ(old.pose.rotation, new.pose.rotation) {
            merged.angular_velocity = new.angular_velocity;
        }
        if merged != live {
            state.physics.set_motion(body, Motion { asleep: false, ..merged })?;
        }
        Ok(())
    }

    /// Frees the node's body. The nodes' colliders on it stay, to be put on the right body afterwards.
    fn remove_body(&self, state: &mut State, body: NodeBody) -> Result<()> {
        for collider in state.physics.body_colliders(body.handle)?.to_vec() {
            if is_node_collider(state, collider) {
                let pose = state.physics.collider_pose(collider)?;
                state.physics.move_owned_collider(collider, None, pose)?;
            }
        }
        if body.leads {
            let transform =
                if self.is_carried_off { state.poses().local_transform(self.node)?.checked()? } else { self.rest };
            state.nodes[self.node].transform = transform;
        }
        state.nodes.physics_mut(self.node).body = None;
        Ok(state.physics.free_owned_body(body.handle)?)
    }
}

/// Updates a node's colliders. The caller then attaches and places them.
pub(super) fn renew_colliders(
    state: &mut State,
    node: NodeHandle,
    before: Option<&PlannedNode>,
    after: Option<&PlannedNode>,
) -> Result<()> {
    let old = before.map_or(&[][..], |planned| &planned.colliders);
    let new = after.map_or(&[][..], |planned| &planned.colliders);
    let mut handles = state.nodes[node].colliders().to_vec();
    let surplus = handles.split_off(new.len().min(handles.len()));
    free_colliders(&mut state.physics, &surplus);

    // One geometry at two planned scales is two shapes, which differ at the scale that the node has now.
    let rescaled = !new.is_empty() && before.map(|planned| planned.stretch) != after.map(|planned| planned.stretch);
    let reshaped = rescaled || !old.iter().map(|(geometry, _)| geometry).eq(new.iter().map(|(geometry, _)| geometry));
    let is_renewed = reshaped || !surplus.is_empty();
    let live_scale = state.nodes[node].physics().map_or(Vec3::ONE, |physics| physics.scale);
    let scale_of = |planned: Option<&PlannedNode>| planned.map_or(live_scale, |planned| planned.stretch.scale);
    for (index, &(ref geometry, desc)) in new.iter().enumerate() {
        let Some(&collider) = handles.get(index) else {
            handles.push(create_collider(state, node, None, geometry.clone(), desc)?);
            continue;
        };
        if reshaped {
            reshape(&mut state.physics, collider, geometry.clone())?;
        }
        // The merge is made without mirrors, and the result gets that of the scale which is then recorded.
        let unmirrored = |desc: ColliderDesc, planned: Option<&PlannedNode>| desc.mirrored(scale_of(planned));
        let live = *state.physics.collider(collider)?;
        let was = old.get(index).map_or(live.mirrored(live_scale), |&(_, was)| unmirrored(was, before));
        let merged = merge::collider(was, unmirrored(desc, after), live.mirrored(live_scale));
        let merged = merged.mirrored(if is_renewed { scale_of(after) } else { live_scale });
        if merged != live {
            state.physics.edit_collider(collider, |desc| *desc = merged)?;
        }
    }
    if is_renewed {
        let physics = state.nodes.physics_mut(node);
        physics.colliders = handles.into();
        physics.set_stretch(after.map_or(physics.stretch(), |planned| planned.stretch));
    }
    Ok(())
}
