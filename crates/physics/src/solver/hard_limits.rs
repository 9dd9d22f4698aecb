//! A hard limit on one axis of a Rapier joint.

use rapier3d::prelude::{GenericJoint, JointAxesMask};
use ridge_data::{Axes, Limit};

use crate::joint_angles::closed_range;

/// Rapier's angular ranges are less than a turn, so they can reach this far each way from the present angle.
const ANGULAR_REACH: f32 = 3.0;

pub(super) fn mask(axes: Axes) -> JointAxesMask {
    JointAxesMask::from_bits_truncate(axes.0)
}

/// Sets a hard limit on one axis.
pub(super) fn set_hard_limit(part: &mut GenericJoint, Limit { axes, min, max, .. }: Limit) {
    if min == 0.0 && max == 0.0 {
        part.locked_axes |= mask(axes);
    } else {
        // Rapier takes an angular range of a full turn as no limit, which one that is open on one side is not.
        let range = if axes.is_angular() { portable_angle_range(closed_range([min, max])) } else { [min, max] };
        part.limit_axes |= mask(axes);
        part.limits[axes.0.trailing_zeros() as usize] = range.into();
    }
}

/// Sets the piece of an angular range that matters in one step, if any does. The range is measured from the present
/// angle.
pub(super) fn set_nearby_limit(part: &mut GenericJoint, axis: Axes, [min, max]: [f32; 2]) {
    if min > -ANGULAR_REACH || max < ANGULAR_REACH {
        set_hard_limit(part, Limit::new(axis, min.max(-ANGULAR_REACH), max.min(ANGULAR_REACH)));
    }
}

/// Rapier takes the sine and cosine of half the middle of an angular range from the platform's maths library, and those
/// differ in the last bit. So the range is widened, by some millionths of a radian as a rule, until both are so near
/// to a float that any library gives that one.
fn portable_angle_range([min, max]: [f32; 2]) -> [f32; 2] {
    let rounds_safely = |exact: f64| {
        let near = (exact as f32).abs();
        (exact.abs() - f64::from(near)).abs() <= 0.2 * f64::from(near - near.next_down())
    };
    let suits = |&max: &f32| {
        let (sine, cosine) = libm::sincos(f64::from((min + max) * 0.5 * 0.5));
        rounds_safely(sine) && rounds_safely(cosine)
    };
    [min, (0..1000).map(|step| max + step as f32 * 2e-6).find(suits).unwrap_or(max)]
}
