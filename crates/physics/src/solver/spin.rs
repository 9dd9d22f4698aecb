//! The parts of a body's rotation that Ridge integrates itself, before and after each of Rapier's steps.
//!
//! **Tumbling.** Rapier's gyroscopic term is explicit, so a thrown plank gains energy and a disc flips over. And when a
//! thin body turns far in a step, spin about its length ends up across it. So Rapier sees no gyroscopic term, Euler's
//! equations are solved for half a step on each side of it, and velocities pass to and from it in the body's space.
//!
//! **Rolling.** Rapier follows a contact through a step as a point of each body. On a fast wheel that point lifts off,
//! and the wheel sinks and hops. So the spin of a round body is hidden from Rapier, and contacts see it as a velocity of
//! the surface.

use rapier3d::prelude::{MassProperties, RigidBody};
use ridge_data::{Axes, BodyHandle, BodyKind, Mat3, Motion, Pose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::{axles, user_data};
use crate::geometry::Symmetry;
use crate::native;
use crate::objects::Objects;

/// Spin is hidden if it is more than this angle in a step.
const HIDDEN_TURN: f32 = 0.15;

/// Moments of inertia count as equal within this share.
const EQUAL_MOMENTS: f32 = 0.02;

/// Euler's equations are solved in substeps of at most this angle, up to a limit on their number.
const SUBSTEP_TURN: f32 = 0.2;
const MAX_SUBSTEPS: u32 = 16;

/// A body that turns more slowly than this, in rad/s, is left as it is.
const NEGLIGIBLE_SPIN: f32 = 0.01;

/// A push is steady if it changes by less than this share in a step.
const STEADINESS: f32 = 0.3;

/// The weight of the last step in a steady push.
const PUSH_SMOOTHING: f32 = 0.5;

/// The turns that leave a body's shape and mass where they are.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
enum Roundness {
    #[default]
    None,
    Ball,
    /// About this axis of the body's space.
    Wheel(Vec3),
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Spin {
    roundness: Roundness,
    /// The body turns freely, and has a gyroscopic term.
    tumbles: bool,
    has_joints: bool,
    /// The angular velocity that Rapier does not see in this step, in the body's space.
    pub hidden: Vec3,
    /// Some was hidden in the step before, whose contacts must not be recycled.
    pub was_hidden: bool,
    /// The angular velocity that Rapier starts this step from, but for the steady push.
    #[serde(skip)]
    given: Vec3,
    /// What the recent steps have added to a wheel's wobble, as its weight does to a top's. The gyroscopic term cancels
    /// it. So that contacts do not meet that term as two blows in each step, and take the top's energy, this much of it
    /// is spread over the step as a torque.
    steady_push: Vec3,
    last_push: Vec3,
}

impl Spin {
    /// The tumbling of a body with joints is left to Rapier, since a joint needs its true velocity in each substep.
    pub fn of(handle: BodyHandle, mass: &MassProperties, objects: &Objects) -> Self {
        let body = &objects.bodies[handle];
        let moments = mass.principal_inertia();
        if body.kind() != BodyKind::Dynamic || moments.min_element() <= 0.0 {
            return Self::default();
        }
        let is_isotropic = moments.min_element() > moments.max_element() * (1.0 - EQUAL_MOMENTS);
        let colliders = body.colliders.iter().map(|&collider| &objects.colliders[collider]);
        let parts = colliders
            .filter(|collider| collider.desc.enabled)
            .map(|collider| Some(objects.geometry(collider).symmetry()?.placed(&native::pose(collider.desc.pose))));
        let roundness = match Symmetry::shared_by(parts.chain([Some(Symmetry::Spherical(mass.local_com))])) {
            Some(Symmetry::Spherical(_)) if is_isotropic => Roundness::Ball,
            Some(Symmetry::Axial { direction, .. }) if is_balanced(mass.reconstruct_inertia_matrix(), direction) => {
                Roundness::Wheel(direction)
            }
            _ => Roundness::None,
        };
        let differ = moments.min_element() < moments.max_element() * 0.9999 && !matches!(roundness, Roundness::Ball);
        let is_free = body.desc.locked.0 & Axes::ANGULAR.0 == 0 && body.joints.is_empty();
        // A wheel whose moments are equal still has a wobble that goes round, when its spin is hidden.
        let tumbles = is_free && (differ || matches!(roundness, Roundness::Wheel(_)));
        Self { roundness, tumbles, has_joints: !body.joints.is_empty(), ..Self::default() }
    }

    pub fn is_ball(&self) -> bool {
        matches!(self.roundness, Roundness::Ball)
    }

    pub fn is_round(&self) -> bool {
        !matches!(self.roundness, Roundness::None)
    }

    /// Decides what to hide in the coming step, and returns the angular velocity for Rapier if that may have changed.
    ///
    /// `lies_flat` says whether the body rests on a face across an axis. Friction against that spin has to see it.
    #[inline]
    pub fn begin_step(
        &mut self,
        body: &RigidBody,
        motion: &Motion,
        objects: &Objects,
        lies_flat: impl FnOnce(Vec3) -> bool,
    ) -> Option<Vec3> {
        let tick_length = objects.globals.settings.tick_length();
        self.was_hidden = self.hidden != Vec3::ZERO;
        self.hidden = Vec3::ZERO;
        let rotation = motion.pose.rotation;
        let is_fast = |spin: Vec3| spin.length_squared() * tick_length * tick_length > HIDDEN_TURN * HIDDEN_TURN;
        if self.is_round() && is_fast(motion.angular_velocity) {
            let spin = rotation.inverse() * motion.angular_velocity;
            let axis = match self.roundness {
                _ if self.has_joints => self.axle(body, objects),
                Roundness::Wheel(axis) => Some(axis),
                _ => None,
            };
            self.hidden = match axis {
                Some(axis) if is_fast(axis * axis.dot(spin)) && !lies_flat(rotation * axis) => axis * axis.dot(spin),
                None if !self.has_joints => spin,
                _ => Vec3::ZERO,
            };
        }
        let axis = (rotation * self.hidden).try_normalize();
        self.steady_push = axis.map_or(Vec3::ZERO, |axis| self.steady_push.reject_from_normalized(axis));
        if self.is_left_to_rapier() {
            return self.was_hidden.then_some(motion.angular_velocity);
        }
        let visible = rotation.inverse() * motion.angular_velocity - self.hidden;
        self.given = rotation * self.half_step(body, visible, tick_length);
        Some(self.given + self.steady_push / 2.0)
    }

    /// The torque that Rapier is to apply in the coming step. It undoes what [`Spin::steady_push`] adds on each side.
    pub fn balancing_torque(&self, body: &RigidBody, tick_length: f32) -> Option<Vec3> {
        let axis = self.hidden.try_normalize().filter(|_| self.steady_push != Vec3::ZERO)?;
        Some(-self.steady_push * moment_about(body, axis.any_orthonormal_vector()) / tick_length)
    }

    /// The body's true motion after a step, given what it was before and what Rapier has made of it.
    #[inline]
    pub fn end_step(&mut self, body: &RigidBody, before: &Motion, after: Motion, tick_length: f32) -> Motion {
        if after.asleep || self.is_left_to_rapier() {
            return after;
        }
        let start = before.pose.rotation;
        let pushed = after.angular_velocity + self.steady_push / 2.0;
        let visible = self.half_step(body, start.inverse() * pushed, tick_length);
        if self.hidden == Vec3::ZERO {
            return Motion { angular_velocity: after.pose.rotation * visible, ..after };
        }
        if self.tumbles {
            // A blow is no steady push, and nor is the rattle of a coin.
            let push = pushed - self.given;
            let is_steady = push.distance(self.last_push) < STEADINESS * push.length();
            // The push goes round with the top, so the next is turned as far from this one as this is from the last.
            let last_push = std::mem::replace(&mut self.last_push, push);
            let turn = || Quat::from_rotation_arc(last_push.normalize(), push.normalize());
            self.steady_push =
                if is_steady { turn() * self.steady_push.lerp(push, PUSH_SMOOTHING) } else { Vec3::ZERO };
        }

        let hidden = self.hidden / (1.0 + tick_length * body.angular_damping());
        // A free ball's spin keeps its direction, and a wheel's goes with its axis.
        let hidden_frame = if self.is_ball() && !self.has_joints { start } else { after.pose.rotation };
        let visible_frame = if self.tumbles { after.pose.rotation } else { start };
        let rotation = (after.pose.rotation * Quat::from_scaled_axis(self.hidden * tick_length)).normalize();
        let center = body.local_center_of_mass();
        let pose = Pose::new(after.pose * center - rotation * center, rotation);
        Motion { pose, angular_velocity: visible_frame * visible + hidden_frame * hidden, ..after }
    }

    /// The axis about which a wheel that is on the ground turns freely in its joints. In the air it keeps its spin, and
    /// with that its gyroscopic term.
    fn axle(&self, body: &RigidBody, objects: &Objects) -> Option<Vec3> {
        let handle = user_data::to_handle(body.user_data);
        objects.colliders_touching(handle).next()?;
        let axle = axles::free_axle(handle, body.local_center_of_mass(), objects)?;
        match self.roundness {
            Roundness::Wheel(axis) => axles::are_parallel(axis, axle).then_some(axle),
            _ => Some(axle),
        }
    }

    fn is_left_to_rapier(&self) -> bool {
        self.hidden == Vec3::ZERO && !self.tumbles
    }

    /// The angular velocity that Rapier sees, in the body's space, after half a step with no torque.
    fn half_step(&self, body: &RigidBody, visible: Vec3, tick_length: f32) -> Vec3 {
        let mass = &body.mass_properties().local_mprops;
        let axes = mass.principal_inertia_local_frame;
        if !self.tumbles {
            return visible;
        }
        let Some(axis) = self.hidden.try_normalize() else {
            return axes * tumble(axes.inverse() * visible, mass.principal_inertia(), tick_length / 2.0);
        };
        // A wheel's wobble goes round its axis. Taking the tangent of the angle makes steady precession exact at any
        // spin.
        let nutation_rate =
            self.hidden.length() * moment_about(body, axis) / moment_about(body, axis.any_orthonormal_vector());
        let tangent = nutation_rate * tick_length / 2.0;
        let along = axis * axis.dot(visible);
        along + (visible - along + axis.cross(visible) * tangent) / (1.0 + tangent * tangent).sqrt()
    }
}

fn moment_about(body: &RigidBody, axis: Vec3) -> f32 {
    let mass = &body.mass_properties().local_mprops;
    let along_principal_axes = mass.principal_inertia_local_frame.inverse() * axis;
    mass.principal_inertia().dot(along_principal_axes * along_principal_axes)
}

/// Whether an inertia tensor is the same however it is turned about an axis.
fn is_balanced(tensor: Mat3, axis: Vec3) -> bool {
    let (across, up) = axis.any_orthonormal_pair();
    let product = |a: Vec3, b: Vec3| a.dot(tensor * b);
    let is_uncoupled = |a, b| product(a, b).abs() < EQUAL_MOMENTS * (product(a, a) * product(b, b)).sqrt();
    (product(across, across) - product(up, up)).abs() < EQUAL_MOMENTS * product(up, up)
        && is_uncoupled(across, up)
        && is_uncoupled(axis, across)
        && is_uncoupled(axis, up)
}

/// Solves Euler's equations in the principal axes. The energy is split into a term for the least moment and one for the
/// greatest, each of which turns the momentum about its own axis.
fn tumble(spin: Vec3, moments: Vec3, duration: f32) -> Vec3 {
    let speed = spin.length();
    if speed < NEGLIGIBLE_SPIN {
        return spin;
    }
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| moments[a].total_cmp(&moments[b]));
    let [least, middle, greatest] = axes;
    let substeps = ((speed * duration / SUBSTEP_TURN) as u32).saturating_add(1).min(MAX_SUBSTEPS);
    let substep = duration / substeps as f32;

    // Moments are taken relative to the middle one, which keeps the squares of any body's in range.
    let moments = moments / moments[middle];
    let mut momentum = spin * moments;
    for _ in 0..substeps {
        for (axis, share) in [(greatest, 0.5), (least, 1.0), (greatest, 0.5)] {
            let angle = (1.0 - moments[axis].recip()) * momentum[axis] * substep * share;
            momentum = Quat::from_vec4((Vec3::AXES[axis] * angle / 2.0).extend(1.0)).normalize() * momentum;
        }
    }
    // The splitting keeps the momentum exactly, and the energy nearly. Of the two, the energy must not grow.
    let turned = momentum / moments;
    turned * (spin.dot(spin * moments) / turned.dot(momentum)).sqrt()
}
