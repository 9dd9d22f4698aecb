//! Easing the jump after a rollback: a node is first shown where it was expected, and that error then decays.

use crate::{Affine3A, Pose, Quat, Transform, Vec3};

/// A correction of more than this many metres is shown as a jump.
const LARGEST_SMOOTHED: f32 = 5.0;

/// The smoothing in one poll.
#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    is_on: bool,
    /// The share of each error that is left.
    decay: f32,
}

impl Smoothing {
    /// Errors shrink to a third in `time_constant` seconds.
    pub fn new(time_constant: f32, seconds_since_last_poll: f64) -> Self {
        let is_on = time_constant > 0.0;
        let decay = if is_on { libm::expf(-seconds_since_last_poll.max(0.0) as f32 / time_constant) } else { 0.0 };
        Self { is_on, decay }
    }
}

/// How far a node is shown from where it is, as a shift and a turn.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct VisualError(Pose);

impl VisualError {
    pub const NONE: Self = Self(Pose::IDENTITY);

    pub fn add_correction(&mut self, expected: Affine3A, actual: Affine3A, smoothing: Smoothing) {
        let shift = self.0.translation + Vec3::from(expected.translation - actual.translation);
        if smoothing.is_on && shift.length() <= LARGEST_SMOOTHED {
            let [expected, actual] = [expected, actual].map(|matrix| Transform::from_matrix(matrix).rotation);
            self.0 = Pose::new(shift, (self.0.rotation * expected * actual.inverse()).normalize());
        } else {
            *self = Self::NONE;
        }
    }

    /// Shrinks the error, and adds what is left of it to a matrix.
    #[inline]
    pub fn decay_and_apply(&mut self, matrix: Affine3A, Smoothing { decay, .. }: Smoothing) -> Affine3A {
        if *self == Self::NONE {
            return matrix;
        }
        let left = Pose::new(self.0.translation * decay, Quat::IDENTITY.slerp(self.0.rotation, decay));
        let is_negligible = left.translation.length() < 1e-4 && left.rotation.xyz().length() < 1e-4;
        *self = if is_negligible { Self::NONE } else { Self(left) };
        let offset = self.0.matrix();
        Affine3A { matrix3: offset.matrix3 * matrix.matrix3, translation: matrix.translation + offset.translation }
    }
}
