//! What Ridge keeps beside each of Rapier's bodies: where it has searched for parked colliders, and how it drifts.

use rapier3d::prelude::RigidBodyHandle;
use ridge_data::{BodyHandle, Motion, Pose, Vec4};
use serde::{Deserialize, Serialize};

use super::rest::DriftWatch;
use super::spin::Spin;
use crate::pair_tests::CONTACT_GAP;

/// How far beyond its colliders a body's broad-phase query reaches. The query holds until the body may have moved so
/// far.
pub(crate) const QUERY_MARGIN: f32 = 0.25;

/// In metres.
const THIN_CORE: f32 = 0.05;

/// A body in the solver.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ActiveBody {
    pub handle: BodyHandle,
    pub(super) native: RigidBodyHandle,
    /// No point of the body's colliders is farther than this from its origin.
    pub radius: f32,
    /// How far turning can move its surface, for each radian. A ball's stays where it is.
    pub swing_radius: f32,
    /// The least radius of the cores of its colliders. It is infinite if the body is kinematic.
    pub core_radius: f32,
    pub is_bullet: bool,
    /// How many of the coming steps belong to a hard impact.
    pub(super) impact_steps: u8,
    /// The body's pose at its last query of the index.
    pub query_pose: Pose,
    /// The last query may not cover the next step.
    pub needs_query: bool,
    /// The body has a sensor, or its last query found one.
    pub near_sensor: bool,
    /// Its last query found more than one static collider.
    pub near_seam: bool,
    /// Its pose when its contacts were last checked for seams.
    pub(super) seam_pose: Option<Pose>,
    /// It is dynamic, and allowed to sleep.
    pub(super) can_rest: bool,
    pub(super) drift: DriftWatch,
    pub(super) spin: Spin,
}

impl ActiveBody {
    /// Notes that a sweep has stopped the body. It hits in the next step, and the one after starts from that impulse.
    pub fn expect_impact(&mut self) {
        self.impact_steps = if self.spin.is_ball() { 0 } else { 2 };
    }

    /// Whether the body's last broad-phase query still covers a step that starts with this motion.
    #[inline]
    pub fn query_covers(&self, motion: &Motion, tick_length: f32) -> bool {
        let displacement = self.displacement(self.query_pose, motion.pose);
        let swing = motion.angular_velocity.abs().element_sum() * self.swing_radius;
        let speed = motion.linear_velocity.abs().element_sum() + swing;
        displacement + speed * tick_length < QUERY_MARGIN - 2.0 * CONTACT_GAP
    }

    /// Whether a step may have taken the body too deep into something for contacts to push it back the way it came.
    #[inline]
    pub fn needs_sweep(&self, from: Pose, to: Pose) -> bool {
        if self.displacement(from, to) < self.core_radius.min(CONTACT_GAP) || self.core_radius == f32::INFINITY {
            return false;
        }
        let shift = from.translation.distance(to.translation);
        let swing = 2.0 * (to.rotation * from.rotation.inverse()).xyz().length() * self.swing_radius;
        // A crate that slides farther into a low step than the step is high would be lifted onto it.
        let slides = shift > CONTACT_GAP && swing < CONTACT_GAP / 4.0 && !self.spin.is_ball();
        shift + swing > self.core_radius || slides
    }

    /// Whether a step has to be swept against other bodies.
    #[inline]
    pub fn acts_as_bullet(&self, from: Pose, to: Pose) -> bool {
        let outruns_itself = from.translation.distance_squared(to.translation) > self.radius.max(CONTACT_GAP).powi(2);
        self.is_bullet || (outruns_itself && self.core_radius < f32::INFINITY)
    }

    /// Whether something heavy could have pressed the body through the ground, however slowly.
    #[inline]
    pub fn may_be_pressed_through(&self, from: Pose, to: Pose) -> bool {
        self.core_radius < THIN_CORE && from.translation != to.translation
    }

    /// Whether the coming step has to check the body's contacts for seams. That keeps them from being recycled, so it is
    /// done only as the body moves, but always before Rapier would make new ones unchecked.
    #[inline]
    pub(super) fn is_due_for_seam_check(&self, pose: Pose) -> bool {
        self.seam_pose.is_none_or(|checked| self.displacement(checked, pose) > CONTACT_GAP / 4.0)
    }

    /// No point of the body is farther than this from where it was.
    #[inline]
    fn displacement(&self, from: Pose, to: Pose) -> f32 {
        // Sums of absolute components are upper bounds on lengths, and need no square root.
        let turn = Vec4::from(to.rotation - from.rotation).abs().element_sum();
        let shift = (to.translation - from.translation).abs().element_sum();
        shift + 2.0 * turn * self.swing_radius
    }
}
