//! A Ridge joint as one or more of Rapier's.
//!
//! Rapier has one limit for each axis of a joint, a greatest distance, and a cone. The rest (motors, soft limits, a
//! least distance, a bound on the whole angle, a range of several turns) is *pose-dependent*: before each step, it
//! becomes a constraint on a single axis, aimed and measured from how the bodies then lie.

use std::f32::consts::{PI, TAU};

use rapier3d::prelude::{GenericJoint, JointAxesMask, RigidBody};
use ridge_data::{Axes, JointHandle, LARGEST, Limit, Motor, Pose, Quat, Vec3};
use smallvec::SmallVec;

use super::drives::{Drive, PosedJoint};
use super::hard_limits::{mask, set_hard_limit, set_nearby_limit};
use super::user_data;
use crate::joint_angles::{self, axis_vector, shortest};
use crate::native;
use crate::objects::Objects;
use crate::rows::Joint;
use crate::settings::Settings;

type JointParts = SmallVec<GenericJoint, 2>;

pub(super) struct JointConstraints {
    /// The number of parts does not depend on the poses. The last part is anchored where the joint is.
    pub parts: JointParts,
    /// The parts have to be built again for each step.
    pub pose_dependent: bool,
}

/// `hidden_spin` is how fast the second body turns on the first beyond what Rapier sees, in world space.
pub(super) fn build(
    handle: JointHandle,
    bodies: [&RigidBody; 2],
    hidden_spin: Vec3,
    objects: &Objects,
) -> JointConstraints {
    let joint = &objects.joints[handle];
    let world_frames = objects.frames_of(joint);
    // A side that cannot move is attached to the fixed body at the origin.
    let [local_frame1, local_frame2] = [0, 1].map(|side| {
        let can_move = joint.bodies[side].is_some_and(|body| objects.bodies[body].can_move());
        native::pose(if can_move { joint.desc.frames[side] } else { world_frames[side] })
    });
    let blank = GenericJoint {
        local_frame1,
        local_frame2,
        contacts_enabled: joint.desc.collide,
        user_data: user_data::from_handle(handle),
        ..Default::default()
    };
    let offset = world_frames[0].inverse() * world_frames[1];
    let counted_axis = joint_angles::counted_axis(&joint.desc);
    // Hard limits on one axis share parts. Every other hard limit has parts of its own, which come last.
    let mut parts = JointParts::from([blank]);
    let mut dedicated_parts = JointParts::new();
    let mut drives: SmallVec<Option<Drive>, 1> = SmallVec::new();
    let mut pose_dependent = counted_axis.is_some();

    for limit in joint.desc.limits.iter().flat_map(split_zero_limit) {
        if limit.spring.is_some() {
            drives.push(soft_limit_drive(joint, limit, offset));
            continue;
        }
        if counted_axis == Some(limit.axes) {
            continue;
        }
        let axis_count = limit.axes.0.count_ones();
        if axis_count == 1 {
            let is_axis_free = |part: &GenericJoint| (part.locked_axes | part.limit_axes).bits() & limit.axes.0 == 0;
            set_hard_limit(find_or_add_part(&mut parts, blank, is_axis_free), limit);
            continue;
        }
        let is_coupled = !(limit.axes.is_angular() && axis_count == 3);
        if is_coupled {
            let mut part = GenericJoint { coupled_axes: mask(limit.axes), ..blank };
            let lowest_axis = Axes(limit.axes.0 & limit.axes.0.wrapping_neg());
            let min = if limit.min > 0.0 { limit.min } else { -PI };
            set_hard_limit(&mut part, Limit { axes: lowest_axis, min, ..limit });
            dedicated_parts.push(part);
        }
        let has_least_distance = limit.min > 0.0 && !limit.axes.is_angular();
        if !is_coupled || has_least_distance {
            pose_dependent = true;
            dedicated_parts.push(aim_limit(blank, limit, offset));
        }
    }
    let locks = parts[0].locked_axes;
    if let Some(axis) = counted_axis
        && let Some(range) = joint_angles::hard_range(&joint.desc, axis)
    {
        dedicated_parts.push(counted_limit(GenericJoint { locked_axes: locks, ..blank }, joint, axis, range, offset));
    }
    parts.extend(dedicated_parts);

    // Drives come first, so that the limits have the last word.
    for mut motor in joint.desc.motors.iter().copied() {
        if motor.axis.is_angular() {
            motor.velocity -= hidden_spin.dot(world_frames[0].rotation * axis_vector(motor.axis));
        }
        drives.push((!locks.intersects(mask(motor.axis))).then(|| motor_drive(joint, motor, offset)));
    }
    if !drives.is_empty() {
        pose_dependent = true;
        let settings = objects.globals.settings;
        let posed = PosedJoint { blank, bodies, frames: world_frames, offset, locked: Axes(locks.bits()), settings };
        parts.splice(0..0, drives.iter().map(|drive| drive.as_ref().map_or(blank, |drive| posed.drive_part(drive))));
    }

    // Rapier solves a limit together with the locks of its own part only. Apart from them, an angular limit would push
    // as if the body turned about its centre, and so give way under a body on a long arm.
    if locks.contains(JointAxesMask::LIN_AXES) {
        for part in parts.iter_mut().filter(|part| part.limit_axes.intersects(JointAxesMask::ANG_AXES)) {
            part.locked_axes |= JointAxesMask::LIN_AXES;
        }
    }

    // A rigid limit ends each substep on one side of its bound or the other, by rounding, and so holds only in every
    // second one. With a softness of some micrometres it holds steadily, and its load can be read. A drive's own
    // limit is stiffer, since a stalled motor would otherwise be left with some of its speed.
    let Settings { tick_rate, solver_iterations, .. } = objects.globals.settings;
    for part in parts.iter_mut().filter(|part| !part.limit_axes.is_empty()) {
        let cycles_per_substep = if part.motor_axes.is_empty() { 0.5 } else { 4.0 };
        part.softness.natural_frequency = tick_rate * solver_iterations as f32 * cycles_per_substep;
    }
    JointConstraints { parts, pose_dependent }
}

/// A distance or angle of zero in several axes is zero in each, which needs no direction.
fn split_zero_limit(limit: &Limit) -> SmallVec<Limit, 3> {
    if limit.axes.0.is_power_of_two() || limit.max > 0.0 {
        return SmallVec::from([*limit]);
    }
    limit.axes.indices().map(|axis| Limit { axes: Axes(1 << axis), min: 0.0, ..*limit }).collect()
}

fn find_or_add_part(
    parts: &mut JointParts,
    blank: GenericJoint,
    suits: impl Fn(&GenericJoint) -> bool,
) -> &mut GenericJoint {
    let index = parts.iter().position(suits).unwrap_or(parts.len());
    if index == parts.len() {
        parts.push(blank);
    }
    &mut parts[index]
}

/// Where a joint is along or about one axis, unless that is an angle which has no limits.
fn axis_position(joint: &Joint, axis: Axes, offset: Pose) -> Option<f32> {
    if axis.is_angular() {
        joint_angles::limited_angle(&joint.desc, joint.turns, offset.rotation, axis)
    } else {
        Some(offset.translation.dot(axis_vector(axis)))
    }
}

/// The hard limits on one axis, measured from a position.
fn room_from(joint: &Joint, axis: Axes, position: f32) -> Option<[f32; 2]> {
    let mut range = joint_angles::hard_range(&joint.desc, axis)?;
    if axis.is_angular() && joint_angles::counted_axis(&joint.desc) != Some(axis) {
        range = joint_angles::closed_range(range);
        if range[1] - range[0] >= TAU {
            return None;
        }
    }
    Some(range.map(|end| end - position))
}

fn motor_drive(joint: &Joint, motor: Motor, offset: Pose) -> Drive {
    let direction = axis_vector(motor.axis);
    if let Some(position) = axis_position(joint, motor.axis, offset) {
        let room = room_from(joint, motor.axis, position);
        return Drive { motor: Motor { position: motor.position - position, ..motor }, direction, room };
    }
    // With no limit in its way, a servo goes the short way round.
    let rotation = shortest(offset.rotation);
    let half_sine = rotation.xyz().dot(direction);
    let half_cosine = (rotation.xyz() - direction * half_sine).extend(rotation.w).length();
    let error = motor.position - 2.0 * libm::atan2f(half_sine, half_cosine);
    let position = error + TAU * joint_angles::turns_between(error, 0.0);
    Drive { motor: Motor { position, ..motor }, direction, room: None }
}

/// The spring of a soft limit, unless the joint is within the limit.
fn soft_limit_drive(joint: &Joint, limit: Limit, offset: Pose) -> Option<Drive> {
    let (direction, position, room) = if limit.axes.0.is_power_of_two() {
        // An axis that was split from a limit on several has no limit of its own to take its turn from.
        let position = axis_position(joint, limit.axes, offset)
            .unwrap_or_else(|| joint_angles::twist(offset.rotation, limit.axes));
        (axis_vector(limit.axes), position, room_from(joint, limit.axes, position))
    } else {
        let (direction, position) = displacement(limit.axes, offset);
        (direction, position, None)
    };
    let error = position.clamp(limit.min, limit.max) - position;
    let motor = Motor { spring: limit.spring?, ignores_mass: false, ..Motor::servo(limit.axes, error) };
    (error != 0.0 || limit.min == limit.max).then_some(Drive { motor, direction, room })
}

/// Adds a limit on the axis whose turns are counted. Rapier measures the angle from the nearest one that is allowed.
fn counted_limit(
    mut part: GenericJoint,
    joint: &Joint,
    axis: Axes,
    [min, max]: [f32; 2],
    offset: Pose,
) -> GenericJoint {
    let angle = axis_position(joint, axis, offset).expect("a counted axis has a limit");
    let clamped = angle.clamp(min, max);
    // A greater excess could wrap round to the other end of the range.
    let excess = (angle - clamped).clamp(-1.0, 1.0);
    let twist = joint_angles::twist(offset.rotation, axis);
    part.local_frame2.rotation *= Quat::from_axis_angle(axis_vector(axis), excess - twist);
    set_nearby_limit(&mut part, axis, [min - clamped, max - clamped]);
    part
}

/// The direction and the size of a joint's distance or angle in several axes. `offset` is the second frame in the
/// first.
fn displacement(axes: Axes, offset: Pose) -> (Vec3, f32) {
    let limited = axis_vector(axes);
    let rotation = shortest(offset.rotation);
    let displacement = if !axes.is_angular() {
        offset.translation * limited
    } else if axes == Axes::ANGULAR {
        rotation.to_scaled_axis()
    } else {
        // The swing of the third axis.
        let free_axis = Vec3::ONE - limited;
        Quat::from_rotation_arc(free_axis, (rotation * free_axis).normalize()).to_scaled_axis()
    };
    let direction = displacement.normalize_or(Vec3::AXES[limited.max_position()]);
    (direction, displacement.dot(direction))
}

/// Makes a hard limit on several axes into one on X, with X aimed along the present displacement.
fn aim_limit(mut part: GenericJoint, limit: Limit, offset: Pose) -> GenericJoint {
    let (direction, position) = displacement(limit.axes, offset);
    let aim = Quat::from_rotation_arc(Vec3::X, direction);
    part.local_frame1.rotation *= aim;
    if !limit.axes.is_angular() {
        set_hard_limit(&mut part, Limit::new(Axes::ALONG_X, limit.min, LARGEST));
        return part;
    }

    // The angle is measured from the nearest one that is allowed.
    let clamped = position.clamp(limit.min, limit.max);
    let excess = Quat::from_rotation_x(position - clamped);
    let rotation = shortest(offset.rotation);
    part.local_frame2.rotation = (part.local_frame2.rotation * rotation.inverse() * aim * excess).normalize();
    let min = if limit.min > 0.0 { limit.min - clamped } else { -PI / 2.0 };
    set_hard_limit(&mut part, Limit::new(Axes::ABOUT_X, min.max(-PI / 2.0), (limit.max - clamped).min(PI / 2.0)));
    part
}
