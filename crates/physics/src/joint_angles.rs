//! The angle of a joint about one of its axes.
//!
//! Poses give an angle only to within a whole turn. A narrow hard limit settles which turn is meant. Under any other
//! limit the joint keeps a count of turns, provided that its other two axes are bounded: otherwise it could unwind by
//! swinging over.

use std::f32::consts::{PI, TAU};

use ridge_data::{Axes, JointDesc, LARGEST, Limit, Quat, Vec3};

/// In radians. A wider range leaves so small a gap that a fast body could cross it unseen.
const WIDEST_NARROW_RANGE: f32 = 5.0;

const ANGULAR_AXES: [Axes; 3] = [Axes::ABOUT_X, Axes::ABOUT_Y, Axes::ABOUT_Z];

/// A vector whose components are 1 if the set has the axis along or about that direction, and otherwise 0.
pub(crate) fn axis_vector(axes: Axes) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| f32::from((axes.0 | axes.0 >> 3) >> axis & 1)))
}

/// Of the two quaternions for a rotation, the one that turns by at most half a turn.
pub(crate) fn shortest(rotation: Quat) -> Quat {
    if rotation.w < 0.0 { -rotation } else { rotation }
}

/// How far a rotation twists about an axis, from −π to π.
pub(crate) fn twist(rotation: Quat, axis: Axes) -> f32 {
    let rotation = shortest(rotation);
    2.0 * libm::atan2f(rotation.xyz().dot(axis_vector(axis)), rotation.w)
}

/// The whole turns to add to an angle to bring it nearest to another.
pub(crate) fn turns_between(from: f32, to: f32) -> f32 {
    ((to - from) / TAU).round()
}

/// The range that all of the hard limits on one axis leave.
pub(crate) fn hard_range(desc: &JointDesc, axis: Axes) -> Option<[f32; 2]> {
    common_range(desc.limits.iter().filter(|limit| limit.axes == axis && limit.spring.is_none()))
}

/// The range of an axis's hard limits, or else of its soft ones.
fn range(desc: &JointDesc, axis: Axes) -> Option<[f32; 2]> {
    hard_range(desc, axis).or_else(|| common_range(desc.limits.iter().filter(|limit| limit.axes == axis)))
}

fn common_range<'a>(limits: impl Iterator<Item = &'a Limit>) -> Option<[f32; 2]> {
    let ranges = limits.map(|limit| [limit.min, limit.max]);
    let [min, max] = ranges.reduce(|a, b| [a[0].max(b[0]), a[1].min(b[1])])?;
    Some([min, max.max(min)])
}

/// Closes the open ends of an angular range at half a turn, for an axis whose turns are not counted.
pub(crate) fn closed_range([min, max]: [f32; 2]) -> [f32; 2] {
    let close = |end: f32| if end.abs() >= LARGEST { PI.copysign(end) } else { end };
    [close(min).min(max), close(max).max(min)]
}

/// The axis about which a joint counts its turns.
pub(crate) fn counted_axis(desc: &JointDesc) -> Option<Axes> {
    let is_bounded = |axis: Axes| {
        let mut hard_limits = desc.limits.iter().filter(|limit| limit.spring.is_none() && limit.axes.0 & axis.0 != 0);
        hard_limits.any(|limit| limit.max < PI && (limit.axes != axis || limit.min > -PI))
    };
    ANGULAR_AXES.into_iter().find(|&axis| {
        range(desc, axis).is_some()
            && hard_range(desc, axis).is_none_or(|[min, max]| max - min > WIDEST_NARROW_RANGE)
            && ANGULAR_AXES.into_iter().all(|other| other == axis || is_bounded(other))
    })
}

/// The count of turns that puts a joint nearest to its limits. `rotation` is its second frame's, in its first.
pub(crate) fn starting_turns(desc: &JointDesc, rotation: Quat) -> i32 {
    let Some(axis) = counted_axis(desc) else { return 0 };
    let [min, max] = range(desc, axis).expect("a counted axis has a limit");
    let twist = twist(rotation, axis);
    turns_between(twist, twist.clamp(min, max)) as i32
}

/// The angle that the limits on an axis bound, if it has any.
pub(crate) fn limited_angle(desc: &JointDesc, turns: i32, rotation: Quat, axis: Axes) -> Option<f32> {
    let [min, max] = closed_range(range(desc, axis)?);
    let twist = twist(rotation, axis);
    let turns = if counted_axis(desc) == Some(axis) { turns as f32 } else { turns_between(twist, (min + max) / 2.0) };
    Some(twist + TAU * turns)
}
