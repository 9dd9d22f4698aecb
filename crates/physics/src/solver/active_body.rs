//! What Ridge keeps beside each of Rapier's bodies: how it spins and drifts, and what its contacts need.

use rapier3d::prelude::RigidBodyHandle;
use ridge_data::{BodyHandle, Pose};
use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::rest::DriftWatch;
use super::spin::Spin;
use crate::pair_tests::CONTACT_GAP;

/// A body in the solver.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ActiveBody {
    pub handle: BodyHandle,
    pub native: RigidBodyHandle,
    pub extent: Extent,
    /// How many of the coming steps belong to a hard impact.
    pub impact_steps: u8,
    /// More than one static collider is within its reach.
    pub near_seam: bool,
    /// Its pose when its contacts were last checked for seams.
    pub seam_pose: Option<Pose>,
    /// It is dynamic, and allowed to sleep.
    pub can_rest: bool,
    pub drift: DriftWatch,
    pub spin: Spin,
}

impl ActiveBody {
    /// Notes that a sweep has stopped the body. It hits in the next step, and the one after starts from that impulse.
    pub fn expect_impact(&mut self) {
        self.impact_steps = if self.extent.is_ball { 0 } else { 2 };
    }

    /// Whether the coming step has to check the body's contacts for seams. That keeps them from being recycled, so it is
    /// done only as the body moves, but always before Rapier would make new ones unchecked.
    #[inline]
    pub fn is_due_for_seam_check(&self, pose: Pose) -> bool {
        self.seam_pose.is_none_or(|checked| self.extent.displacement(checked, pose) > CONTACT_GAP / 4.0)
    }
}
