//! Poses, which are rigid, and transforms, which also scale.

use std::ops::Mul;

use glam::{Affine3A, Mat3, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Invalid, Number, range_checks};

/// A rigid placement: a rotation, then a translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub struct Pose {
    /// Where the origin is.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
}

impl Pose {
    /// At the origin and not turned.
    pub const IDENTITY: Self = Self::new(Vec3::ZERO, Quat::IDENTITY);

    /// A pose from its parts.
    pub const fn new(translation: Vec3, rotation: Quat) -> Self {
        Self { translation, rotation }
    }

    /// At `eye`, with -Z towards `target` and +Y as near to up as it can be.
    pub fn looking_at(eye: Vec3, target: Vec3) -> Self {
        let back = (eye - target).normalize_or(Vec3::Z);
        let right = Vec3::Y.cross(back).normalize_or(Vec3::X);
        Self::new(eye, Quat::from_mat3(&Mat3::from_cols(right, back.cross(right), back)).normalize())
    }

    /// The pose that undoes this one.
    pub fn inverse(self) -> Self {
        let rotation = self.rotation.conjugate();
        Self::new(rotation * -self.translation, rotation)
    }

    /// The pose as a matrix.
    pub fn matrix(self) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation, self.translation)
    }

    /// The pose with its rotation made exactly unit, unless a number is out of range.
    #[inline]
    pub fn checked(self) -> Result<Self, Invalid> {
        self.translation.finite("a position")?;
        range_checks::rotation(self.rotation, "a rotation")?;
        Ok(Self::new(self.translation, renormalize(self.rotation)))
    }
}

/// Normalises a rotation, unless it is unit to within rounding. So writing back a pose that was read changes no bit.
#[inline]
fn renormalize(rotation: Quat) -> Quat {
    if (rotation.length_squared() - 1.0).abs() < 1e-5 { rotation } else { rotation.normalize() }
}

impl From<Vec3> for Pose {
    fn from(translation: Vec3) -> Self {
        Self::new(translation, Quat::IDENTITY)
    }
}

impl Mul for Pose {
    type Output = Self;

    #[inline]
    fn mul(self, inner: Self) -> Self {
        Self::new(self * inner.translation, self.rotation * inner.rotation)
    }
}

impl Mul<Vec3> for Pose {
    type Output = Vec3;

    #[inline]
    fn mul(self, point: Vec3) -> Vec3 {
        self.rotation * point + self.translation
    }
}

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[repr(C)]
pub struct Transform {
    /// Where the origin is.
    pub translation: Vec3,
    /// A unit quaternion.
    pub rotation: Quat,
    /// The factor along each local axis. It may be negative or zero.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self::from_xyz(0.0, 0.0, 0.0);

    /// A translation alone.
    pub const fn from_xyz(x: f32, y: f32, z: f32) -> Self {
        Self { translation: Vec3::new(x, y, z), rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }

    /// A pose with a scale.
    pub const fn new(pose: Pose, scale: Vec3) -> Self {
        Self { translation: pose.translation, rotation: pose.rotation, scale }
    }

    /// The nearest transform to a matrix. Shear is lost, a mirroring goes to X, and flattened axes are allowed.
    pub fn from_matrix(matrix: Affine3A) -> Self {
        let linear = Mat3::from(matrix.matrix3);
        let mirror = if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let columns = [linear.x_axis * mirror, linear.y_axis, linear.z_axis];
        let scale = Vec3::from(columns.map(Vec3::length));
        // The frame is built round the longest column, the one direction that a flattened matrix is sure to have.
        let first = scale.max_position();
        let second = (first + 1) % 3;
        let third = (first + 2) % 3;
        let mut axes = [columns[first].normalize_or(Vec3::X); 3];
        axes[second] = (columns[second].reject_from_normalized(axes[first]).try_normalize())
            .or_else(|| columns[third].cross(axes[first]).try_normalize())
            .unwrap_or_else(|| axes[first].any_orthonormal_vector());
        axes[third] = axes[first].cross(axes[second]);
        let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize();
        Self { translation: matrix.translation.into(), rotation, scale: scale.with_x(scale.x * mirror) }
    }

    /// What [`Transform::from_matrix`] lost of a matrix in making this: the matrix is this scale, then the shear, and then
    /// this pose. It is exactly the identity if too little was lost to matter.
    pub fn shear_of(self, matrix: &Affine3A) -> Mat3 {
        let column = |axis: usize| {
            let direction = self.rotation.inverse() * Vec3::from(matrix.matrix3.col(axis)) / self.scale[axis];
            if direction.is_finite() { direction } else { Vec3::AXES[axis] }
        };
        let shear = Mat3::from_cols(column(0), column(1), column(2));
        if shear.abs_diff_eq(Mat3::IDENTITY, 1e-4) { Mat3::IDENTITY } else { shear }
    }

    /// `inner` as seen from outside this transform, with the shear lost if there is any. Where the scales allow it, the
    /// rotations simply multiply and each axis keeps its sign.
    pub fn compose(self, inner: Self) -> Self {
        let Self { translation, rotation, scale } = self;
        if scale == Vec3::splat(scale.x) || inner.rotation == Quat::IDENTITY {
            let translation = translation + rotation * (scale * inner.translation);
            return Self { translation, rotation: renormalize(rotation * inner.rotation), scale: scale * inner.scale };
        }
        Self::from_matrix(self.matrix() * inner.matrix())
    }

    /// The transform without its scale.
    pub const fn pose(self) -> Pose {
        Pose::new(self.translation, self.rotation)
    }

    /// The transform as a matrix.
    #[inline]
    pub fn matrix(self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// This transform when `share` is 0, and `other` when it is 1.
    pub fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            translation: self.translation.lerp(other.translation, share),
            rotation: self.rotation.slerp(other.rotation, share).normalize(),
            scale: self.scale.lerp(other.scale, share),
        }
    }

    /// The transform with its rotation made exactly unit, unless a number is out of range.
    #[inline]
    pub fn checked(self) -> Result<Self, Invalid> {
        self.scale.finite("a scale")?;
        Ok(Self::new(self.pose().checked()?, self.scale))
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<Pose> for Transform {
    fn from(pose: Pose) -> Self {
        Self::new(pose, Vec3::ONE)
    }
}

impl From<Vec3> for Transform {
    fn from(translation: Vec3) -> Self {
        Self { translation, ..Self::IDENTITY }
    }
}

/// The rotation nearest to four numbers. Files round their quaternions, and some hold zeros for no rotation.
#[inline]
pub fn unit_rotation(numbers: glam::Vec4) -> Quat {
    numbers.try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mirrored_and_flattened_matrices_decompose() {
        let pose = Pose::new(Vec3::new(1.0, 2.0, 3.0), Quat::from_axis_angle(Vec3::new(0.6, 0.0, 0.8), 1.0));
        for scale in [[1.0, 2.0, 3.0], [1.0, -2.0, 3.0], [0.0, 2.0, 1.0], [0.0, 0.0, 4.0], [2.0, 0.0, 1.0], [0.0; 3]] {
            let matrix = Transform::new(pose, scale.into()).matrix();
            assert!(Transform::from_matrix(matrix).checked().unwrap().matrix().abs_diff_eq(matrix, 1e-5), "{scale:?}");
        }
    }
}
