//! Where a body is at each moment of a step.

use ridge_data::{BodyHandle, Pose, Vec3};

/// A body's way through the step: its centre of mass goes straight, and it turns the short way round.
#[derive(Clone, Copy)]
pub(crate) struct BodyPath {
    pub body: BodyHandle,
    pub start: Pose,
    pub end: Pose,
    /// In the body's space.
    pub center: Vec3,
    /// No point of the body is farther than this from its centre, or zero if turning moves none.
    pub swing_radius: f32,
    /// It is swept against other bodies too.
    pub is_bullet: bool,
}

impl BodyPath {
    pub fn pose_at(&self, fraction: f32) -> Pose {
        let rotation = self.start.rotation.lerp(self.end.rotation, fraction);
        let center = (self.start * self.center).lerp(self.end * self.center, fraction);
        Pose::new(center - rotation * self.center, rotation)
    }

    pub(super) fn travel(&self) -> Vec3 {
        self.end * self.center - self.start * self.center
    }

    /// An upper bound on the angle that it turns.
    pub(super) fn turn(&self) -> f32 {
        std::f32::consts::PI * (self.end.rotation * self.start.rotation.inverse()).xyz().length()
    }

    /// How far any point can stray from the line between its ends.
    pub(super) fn bulge(&self) -> f32 {
        self.swing_radius * (1.0 - self.start.rotation.dot(self.end.rotation).abs()).max(0.0)
    }
}

/// The farthest that turning from one pose to another moves a point within `radius` of the origin.
#[inline]
pub(crate) fn swing_between(from: Pose, to: Pose, radius: f32) -> f32 {
    2.0 * (to.rotation * from.rotation.inverse()).xyz().length() * radius
}
