//! Conversions between Ridge's types and Rapier's. Their vectors and quaternions are already the same.

use rapier3d::math::Pose as NativePose;
use rapier3d::parry::bounding_volume::Aabb;
use ridge_data::{Bounds, Pose};

#[inline]
pub fn pose(pose: Pose) -> NativePose {
    NativePose::from_parts(pose.translation, pose.rotation)
}

#[inline]
pub fn from_pose(pose: &NativePose) -> Pose {
    Pose::new(pose.translation, pose.rotation)
}

#[inline]
pub fn from_aabb(aabb: Aabb) -> Bounds {
    Bounds { min: aabb.mins, max: aabb.maxs }
}
