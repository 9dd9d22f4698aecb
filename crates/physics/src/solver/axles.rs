//! Whether a body's joints would notice if it were turned about an axis.

use ridge_data::{Axes, BodyHandle, JointDesc, Vec3};

use crate::objects::Objects;

/// In metres, and for directions in radians.
const TOLERANCE: f32 = 1e-3;

pub(super) fn are_parallel(a: Vec3, b: Vec3) -> bool {
    a.cross(b).length() < TOLERANCE
}

/// The axis through a body's centre, in its own space, about which all of its joints are hinges with no limit.
pub(super) fn free_axle(body: BodyHandle, center: Vec3, objects: &Objects) -> Option<Vec3> {
    let mut axle = None;
    for &joint in &objects.bodies[body].joints {
        let joint = &objects.joints[joint];
        let is_first = joint.bodies[0] == Some(body);
        let frame = joint.desc.frames[usize::from(!is_first)];
        let axis = frame.rotation * Vec3::X;
        let is_in_line =
            are_parallel(axis, *axle.get_or_insert(axis)) && are_parallel(axis, frame.translation - center);
        if !is_in_line || !turns_freely(&joint.desc, is_first) {
            return None;
        }
    }
    axle
}

/// Sliding axes are those of the first frame, so only a wheel that is the second body can have a suspension.
fn turns_freely(desc: &JointDesc, is_first: bool) -> bool {
    let is_locked = |axis: Axes| {
        let mut hard_limits = desc.limits.iter().filter(|limit| limit.spring.is_none() && limit.axes.0 & axis.0 != 0);
        hard_limits.any(|limit| limit.max == 0.0 && (limit.min == 0.0 || limit.axes != axis))
    };
    desc.limits.iter().all(|limit| limit.axes.0 & Axes::ABOUT_X.0 == 0)
        && desc.motors.iter().all(|motor| motor.axis != Axes::ABOUT_X || motor.spring.stiffness == 0.0)
        && [Axes::ABOUT_Y, Axes::ABOUT_Z].into_iter().all(is_locked)
        && (!is_first || [Axes::ALONG_Y, Axes::ALONG_Z].into_iter().all(is_locked))
}
