//! Moving the bodies and colliders at and below a node to where their nodes are, at the cost of those alone.
//!
//! A move is first planned, which can fail and changes nothing, and then applied, which cannot fail.

use ridge_data::{
    BodyDesc, BodyHandle, BodyKind, ColliderDesc, ColliderHandle, Motion, NodeHandle, Pose, Transform, Vec3,
};
use ridge_physics::{Geometry, Host, PhysicsServer};

use super::inheritance::Inherited;
use super::shapes::{geometry_at, offset_on, reshape};
use super::takeover::give_back;
use crate::Result;
use crate::sim::State;
use crate::sim::nodes::{BodyOrigin, NodeBody};
use crate::sim::physics_plan::{check_room, create_body};
use crate::sim::poses::{Placement, Poses};

/// How driven bodies get to their places.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Travel {
    /// At once, meeting nothing.
    Jump,
    /// During the coming step, pushing what they meet.
    Sweep,
    /// During the coming step, along with the body that tows them.
    Tow,
    /// At once after a step, to make up for what the body that tows them did not do as predicted.
    CatchUp,
}

impl Travel {
    /// Whether only the top node's body moves, since each towed one has its own turn.
    fn is_towing(self) -> bool {
        matches!(self, Self::Tow | Self::CatchUp)
    }
}

/// Where a node is going.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub node: NodeHandle,
    pub parent: Option<NodeHandle>,
    /// What its [own transform](Poses::own_transform) will be.
    pub transform: Transform,
    /// Where it has been, if the leading bodies below are to be teleported along with it.
    pub previous_placement: Option<Placement>,
    /// A body that is about to be attached to it, and to lead it.
    pub new_leader: Option<BodyHandle>,
    pub travel: Travel,
    /// The time at which clips are read.
    pub time: f64,
}

/// Brings the physics at and below a node to where clips have it at a time.
pub(crate) fn follow_node(state: &mut State, node: NodeHandle, travel: Travel, time: f64) {
    let record = &state.nodes[node];
    let transform = Poses { time, ..state.poses() }.own_transform(record);
    Move { node, parent: record.parent(), transform, previous_placement: None, new_leader: None, travel, time }
        .apply_skipping_out_of_range(state);
}

impl Move {
    /// A jump from where a node is to where it is, which puts all below it on the right bodies and at the right sizes.
    pub fn in_place(state: &State, node: NodeHandle) -> Self {
        let poses = state.poses();
        Self {
            node,
            parent: state.nodes[node].parent(),
            transform: poses.own_transform(&state.nodes[node]),
            previous_placement: Some(poses.placement(node).expect("the node is live")),
            new_leader: None,
            travel: Travel::Jump,
            time: poses.time,
        }
    }

    /// Fails if anything would be put out of range, or a table would be full.
    pub fn plan(self, state: &State) -> Result<MovePlan> {
        let updates = self.updates(state).into_iter().collect::<Result<Vec<_>>>()?;
        let reshaped = updates.iter().any(|update| update.shapes.is_some());
        let new_bodies = updates.iter().filter(|update| update.needs_follower(state)).count();
        if reshaped || new_bodies > 0 {
            check_room(&state.physics, new_bodies + 1)?;
        }
        Ok(MovePlan { updates, travel: self.travel })
    }

    /// For a step, which has nobody to refuse: what a clip would put out of all range stays where it is.
    pub fn apply_skipping_out_of_range(self, state: &mut State) {
        let updates = self.updates(state).into_iter().flatten().collect();
        MovePlan { updates, travel: self.travel }.apply(state);
    }

    /// What becomes of each node with physics, parents first.
    fn updates(self, state: &State) -> Vec<Result<NodeUpdate>> {
        let mut updates = Vec::new();
        if !state.nodes[self.node].carries_physics() {
            return updates;
        }
        let poses = Poses { time: self.time, ..state.poses() };
        let parent = self.parent.filter(|_| !state.nodes[self.node].is_in_world_space());
        let top = match self.new_leader {
            Some(body) => Inherited::led_by(body, self.node, self.transform),
            None => Inherited::at(state, poses, parent).child(state, self.node, self.transform),
        };

        let mut stack = vec![(self.node, top, self.previous_placement)];
        while let Some((handle, here, before)) = stack.pop() {
            if state.nodes[handle].physics().is_some() {
                updates.push(NodeUpdate::new(state, handle, here));
            }
            if self.travel.is_towing() {
                break;
            }
            for child in state.nodes.physical_children(handle) {
                let node = &state.nodes[child];
                let own = poses.own_transform(node);
                match before {
                    None if node.is_in_world_space() => {}
                    Some(before) if node.is_in_world_space() => {
                        let stays = node.has_agent || before == here.placement;
                        let carried = if stays { own } else { here.placement.then(before.localize(own)).transform };
                        stack.push((child, here.child(state, child, carried), Some(own.into())));
                    }
                    _ => stack.push((child, here.child(state, child, own), before.map(|before| before.then(own)))),
                }
            }
        }
        updates
    }
}

pub(crate) struct MovePlan {
    updates: Vec<NodeUpdate>,
    travel: Travel,
}

impl MovePlan {
    pub fn apply(self, state: &mut State) {
        for update in self.updates {
            match state.nodes[update.node].body() {
                Some(body) if update.inherited.leader == Some(body.handle) => update.place_leading_body(state, body),
                Some(body) => update.place_driven_body(state, body, self.travel),
                None if update.needs_follower(state) => update.add_follower(state),
                None => {}
            }
            if !self.travel.is_towing() {
                update.place_colliders(state);
                update.rescale_colliders(state);
            }
        }
    }
}

/// Where one node's body and colliders are to be. Its numbers have been checked.
struct NodeUpdate {
    node: NodeHandle,
    inherited: Inherited,
    world: Transform,
    /// Of its colliders on their carrier.
    offset: Pose,
    /// One for each collider, if the scale or the shear has changed.
    shapes: Option<Vec<Geometry>>,
}

const CHECKED: &str = "a node's body is live, and the pose was checked";

impl NodeUpdate {
    fn new(state: &State, node: NodeHandle, inherited: Inherited) -> Result<Self> {
        let record = &state.nodes[node];
        let world = inherited.placement.transform.checked()?;
        let offset = offset_on(inherited.carrier.map(|carrier| carrier.pose), inherited.placement.pose())?;
        let mut shapes = None;
        let stretch = inherited.placement.stretch();
        if record.physics().is_some_and(|physics| !physics.stretch().is_like(stretch)) {
            let sources = state.spawns.source_of(record).map_or(&[][..], |(_, source)| &source.colliders);
            shapes = Some(sources.iter().map(|source| geometry_at(source, stretch)).collect::<Result<_>>()?);
        }
        Ok(Self { node, inherited, world, offset, shapes })
    }

    fn needs_follower(&self, state: &State) -> bool {
        self.inherited.carrier.is_some_and(|carrier| carrier.node == self.node)
            && state.nodes[self.node].body().is_none()
    }

    /// With the table of bodies full, the colliders stay static and are moved as such.
    fn add_follower(&self, state: &mut State) {
        if let Ok(body) =
            create_body(state, self.node, BodyDesc::STATIC, self.world.pose().into(), BodyOrigin::Follower)
        {
            self.place_driven_body(state, body, Travel::Jump);
        }
    }

    fn place_leading_body(&self, state: &mut State, body: NodeBody) {
        if !body.leads {
            return give_back(state, self.node, body, self.world);
        }
        if state.poses().body_pose(body.handle) != self.world.pose() {
            state.physics.set_pose(body.handle, self.world.pose()).expect(CHECKED);
        }
        // Even a change that is too small for new shapes counts, since the nodes below were placed by this scale.
        if state.nodes[self.node].transform.scale != self.world.scale {
            state.nodes[self.node].transform.scale = self.world.scale;
        }
    }

    fn place_driven_body(&self, state: &mut State, body: NodeBody, travel: Travel) {
        let Inherited { is_moved, leader, .. } = self.inherited;
        let physics = &mut state.physics;
        let stays_static =
            physics.body(body.handle).expect(CHECKED).kind == BodyKind::Static && !is_moved && leader.is_none();
        let kind = if stays_static { BodyKind::Static } else { BodyKind::Kinematic };
        physics.drive_body(body.handle, Some(kind)).expect(CHECKED);

        // A damaged save can have a leading body that is driven, and then nothing is towed.
        let leader = leader.filter(|&leader| physics.is_driven(leader) == Ok(false));
        physics.set_leader(body.handle, leader).expect(CHECKED);

        let pose = self.world.pose();
        let now = *physics.motion(body.handle).expect(CHECKED);
        if matches!(travel, Travel::Sweep | Travel::Tow) && !stays_static {
            let target = leader.map_or(pose, |leader| one_step_on(physics, leader, pose));
            physics.set_driven_target(body.handle, target).expect(CHECKED);
        } else if travel == Travel::CatchUp && is_close(now.pose, pose, self.rounding()) {
            // It keeps the velocity that it had in the step.
        } else if now.pose != pose || leader.is_some() {
            let motion = leader.map_or(pose.into(), |leader| moving_with(physics, leader, pose));
            if motion != (Motion { asleep: false, ..now }) {
                physics.set_driven_motion(body.handle, motion).expect(CHECKED);
            }
        }
    }

    /// How far going to the world and back can shift the node, which alone is no reason to wake anything.
    fn rounding(&self) -> f32 {
        1e-6 * (1.0 + self.world.translation.abs().max_element())
    }

    fn place_colliders(&self, state: &mut State) {
        let carrier = self.inherited.carrier.and_then(|carrier| state.nodes[carrier.node].body());
        let body = carrier.map(|body| body.handle);
        let pose = if body.is_some() { self.offset } else { self.world.pose() };
        let slack = if body.is_some() { self.rounding() } else { 0.0 };
        for &collider in state.nodes[self.node].colliders() {
            if needs_moving(&state.physics, collider, body, pose, slack) {
                state.physics.move_owned_collider(collider, body, pose).expect(CHECKED);
            }
        }
    }

    fn rescale_colliders(self, state: &mut State) {
        let Some(shapes) = self.shapes else { return };
        let scale = self.world.scale;
        let old = state.nodes.physics_mut(self.node).stretch();
        state.nodes.physics_mut(self.node).set_stretch(self.inherited.placement.stretch());
        for (collider, geometry) in state.nodes[self.node].colliders().to_vec().into_iter().zip(shapes) {
            // With the table of shapes full, the old shape stays until the next move.
            if reshape(&mut state.physics, collider, geometry).is_err() {
                state.nodes.physics_mut(self.node).set_stretch(old);
                continue;
            }
            let follow_scale = |desc: &mut ColliderDesc| {
                *desc = desc.mirrored(old.scale).mirrored(scale);
                if old.scale == Vec3::ZERO || scale == Vec3::ZERO {
                    desc.enabled = scale != Vec3::ZERO;
                }
            };
            state.physics.edit_collider(collider, follow_scale).expect("the collider was just reshaped");
        }
    }
}

/// A save can name a collider that has been freed, which needs nothing.
fn needs_moving(
    physics: &PhysicsServer,
    collider: ColliderHandle,
    body: Option<BodyHandle>,
    pose: Pose,
    slack: f32,
) -> bool {
    let (Ok(party), Ok(desc)) = (physics.party(collider), physics.collider(collider)) else { return false };
    party.body != body || !is_close(desc.pose, pose, slack)
}

fn is_close(a: Pose, b: Pose, slack: f32) -> bool {
    a.translation.abs_diff_eq(b.translation, slack) && a.rotation.abs_diff_eq(b.rotation, slack.min(1e-6))
}

/// Where a pose that is fixed to a body is predicted to be after the coming step.
fn one_step_on(physics: &PhysicsServer, leader: BodyHandle, pose: Pose) -> Pose {
    let now = physics.motion(leader).expect(CHECKED).pose;
    let next = physics.predicted_pose(leader).expect(CHECKED);
    if next == now { pose } else { (next * now.inverse() * pose).checked().unwrap_or(pose) }
}

/// The motion of a pose that is fixed to a body, so that what is joined to it feels the body's speed.
fn moving_with(physics: &PhysicsServer, leader: BodyHandle, pose: Pose) -> Motion {
    let Motion { pose: origin, linear_velocity, angular_velocity, .. } = *physics.motion(leader).expect(CHECKED);
    if !physics.body(leader).expect(CHECKED).enabled {
        return pose.into();
    }
    let center = origin * physics.mass_properties(leader).expect(CHECKED).center_of_mass;
    let linear_velocity = linear_velocity + angular_velocity.cross(pose.translation - center);
    Motion { pose, linear_velocity, angular_velocity, asleep: false }.checked().unwrap_or(pose.into())
}
