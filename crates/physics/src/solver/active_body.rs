//! What Ridge keeps beside each of Rapier's bodies: where it has searched for parked colliders, and how it drifts.

use rapier3d::prelude::RigidBodyHandle;
use ridge_data::{BodyHandle, Motion, Pose, Vec4};
use serde::{Deserialize, Serialize};

use super::rest::DriftWatch;
use crate::pair_tests::CONTACT_GAP;

/// How far beyond its colliders a body's broad-phase query reaches. The query holds until the body may have moved so
/// far.
pub(crate) const QUERY_MARGIN: f32 = 0.25;

/// A body in the solver.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct ActiveBody {
    pub handle: BodyHandle,
    pub(super) native: RigidBodyHandle,
    /// No point of the body's colliders is farther than this from its origin.
    pub radius: f32,
    /// The least radius of the cores of its colliders. It is infinite if the body is kinematic.
    pub core_radius: f32,
    /// The body's pose at its last query of the index.
    pub query_pose: Pose,
    /// The last query may not cover the next step.
    pub needs_query: bool,
    /// The body has a sensor, or its last query found one.
    pub near_sensor: bool,
    /// Its last query found more than one static piece.
    pub near_seam: bool,
    /// Its pose when its contacts were last checked for seams.
    pub(super) seam_pose: Option<Pose>,
    /// It is dynamic, and allowed to sleep.
    pub(super) can_rest: bool,
    pub(super) drift: DriftWatch,
}

impl ActiveBody {
    /// Whether the body's last broad-phase query still covers a step that starts with this motion.
    #[inline]
    pub fn query_covers(&self, motion: &Motion, tick_length: f32) -> bool {
        let displacement = self.displacement(self.query_pose, motion.pose);
        let speed =
            motion.linear_velocity.abs().element_sum() + motion.angular_velocity.abs().element_sum() * self.radius;
        displacement + speed * tick_length < QUERY_MARGIN - 2.0 * CONTACT_GAP
    }

    #[inline]
    pub fn went_far_for_its_thickness(&self, from: Pose, to: Pose) -> bool {
        self.displacement(from, to) > self.core_radius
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
        shift + 2.0 * turn * self.radius
    }
}
