//! A Ridge joint as one or more of Rapier's.
//!
//! Rapier has one limit and one motor for each axis of a joint, a greatest distance, and a cone. What it lacks (soft
//! limits, a least distance, a bound on the whole angle) is *pose-dependent*: before each step, the limit becomes one
//! on a single axis, aimed along the way that the bodies are then displaced.

use std::f32::consts::PI;

use rapier3d::prelude::{GenericJoint, JointAxesMask, JointMotor, MotorModel};
use ridge_data::{Axes, JointHandle, LARGEST, Limit, Motor, Pose, Quat, Vec3};
use smallvec::{SmallVec, smallvec};

use super::user_data;
use crate::native;
use crate::objects::Objects;
use crate::settings::Settings;

type JointParts = SmallVec<[GenericJoint; 2]>;

pub(super) struct JointConstraints {
    /// The number of parts does not depend on the poses.
    pub parts: JointParts,
    /// The parts have to be built again for each step.
    pub pose_dependent: bool,
}

pub(super) fn build(handle: JointHandle, objects: &Objects) -> JointConstraints {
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
    // Motors and hard limits on one axis share parts. Every other limit has parts of its own, which come last.
    let mut parts: JointParts = smallvec![blank];
    let mut dedicated_parts = JointParts::new();
    let mut pose_dependent = false;

    for limit in joint.desc.limits.iter().flat_map(split_zero_limit) {
        let axis_count = limit.axes.0.count_ones();
        if limit.spring.is_none() && axis_count == 1 {
            let is_axis_free = |part: &GenericJoint| (part.locked_axes | part.limit_axes).bits() & limit.axes.0 == 0;
            set_hard_limit(find_or_add_part(&mut parts, blank, is_axis_free), limit);
            continue;
        }
        let is_coupled = limit.spring.is_none() && !(limit.axes.is_angular() && axis_count == 3);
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
            dedicated_parts.push(aim_limit(blank, limit, world_frames[0].inverse() * world_frames[1]));
        }
    }
    for &motor in &joint.desc.motors {
        let is_axis_free = |part: &GenericJoint| part.motor_axes.bits() & motor.axis.0 == 0;
        set_motor(find_or_add_part(&mut parts, blank, is_axis_free), motor);
    }
    parts.extend(dedicated_parts);

    // Rapier solves a limit together with the locks of its own part only. Apart from them, an angular limit would push
    // as if the body turned about its centre, and so give way under a body on a long arm.
    if parts[0].locked_axes.contains(JointAxesMask::LIN_AXES) {
        for part in parts.iter_mut().filter(|part| part.limit_axes.intersects(JointAxesMask::ANG_AXES)) {
            part.locked_axes |= JointAxesMask::LIN_AXES;
        }
    }

    // A rigid limit ends each substep on one side of its bound or the other, by rounding, and so holds only in every
    // second one. With a softness of some micrometres it holds steadily, and its load can be read.
    let Settings { tick_rate, solver_iterations, .. } = objects.globals.settings;
    for part in parts.iter_mut().filter(|part| !part.limit_axes.is_empty()) {
        part.softness.natural_frequency = tick_rate * solver_iterations as f32 / 2.0;
    }
    JointConstraints { parts, pose_dependent }
}

/// A distance or angle of zero in several axes is zero in each, which needs no direction.
fn split_zero_limit(limit: &Limit) -> SmallVec<[Limit; 3]> {
    if limit.axes.0.is_power_of_two() || limit.max > 0.0 {
        return smallvec![*limit];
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

fn mask(axes: Axes) -> JointAxesMask {
    JointAxesMask::from_bits_truncate(axes.0)
}

/// Sets a hard limit on one axis.
fn set_hard_limit(part: &mut GenericJoint, Limit { axes, min, max, .. }: Limit) {
    if min == 0.0 && max == 0.0 {
        part.locked_axes |= mask(axes);
    } else {
        // Rapier takes an angular range of a full turn as no limit, which one that is open on one side is not.
        let close = |end: f32| if axes.is_angular() && end.abs() >= LARGEST { PI.copysign(end) } else { end };
        part.limit_axes |= mask(axes);
        let range = [close(min).min(max), close(max).max(min)];
        part.limits[axes.0.trailing_zeros() as usize] =
            if axes.is_angular() { portable_angle_range(range) } else { range }.into();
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

fn set_motor(part: &mut GenericJoint, motor: Motor) {
    if motor.spring.stiffness > 0.0 || motor.spring.damping > 0.0 {
        part.motor_axes |= mask(motor.axis);
        part.motors[motor.axis.0.trailing_zeros() as usize] = JointMotor {
            target_pos: motor.position,
            target_vel: motor.velocity,
            stiffness: motor.spring.stiffness,
            damping: motor.spring.damping,
            max_force: motor.max_force.unwrap_or(f32::MAX),
            model: if motor.ignores_mass { MotorModel::AccelerationBased } else { MotorModel::ForceBased },
            impulse: 0.0,
        };
    }
}

/// Makes a limit on several axes into one on X, with X aimed along the present displacement. `offset` is the second
/// frame in the first.
fn aim_limit(mut part: GenericJoint, limit: Limit, offset: Pose) -> GenericJoint {
    // Each component is 1 if the limit is along or about that axis, and otherwise 0.
    let limited = Vec3::from([0, 1, 2].map(|axis| f32::from((limit.axes.0 | limit.axes.0 >> 3) >> axis & 1)));
    let rotation = if offset.rotation.w < 0.0 { -offset.rotation } else { offset.rotation };
    let axis_count = limit.axes.0.count_ones();
    let displacement = if !limit.axes.is_angular() {
        offset.translation * limited
    } else if axis_count == 1 {
        // The twist about the axis.
        limited * 2.0 * libm::atan2f(rotation.xyz().dot(limited), rotation.w)
    } else if axis_count == 2 {
        // The swing of the third axis.
        let free_axis = Vec3::ONE - limited;
        Quat::from_rotation_arc(free_axis, (rotation * free_axis).normalize()).to_scaled_axis()
    } else {
        rotation.to_scaled_axis()
    };
    let direction =
        if axis_count == 1 { limited } else { displacement.normalize_or(Vec3::AXES[limited.max_position()]) };
    let position = displacement.dot(direction);
    let clamped = position.clamp(limit.min, limit.max);

    // An angle is then measured from the clamped position, and a distance from zero.
    let aim = Quat::from_rotation_arc(Vec3::X, direction);
    part.local_frame1.rotation *= aim;
    let axis = if limit.axes.is_angular() { Axes::ABOUT_X } else { Axes::ALONG_X };
    let origin = if limit.axes.is_angular() { clamped } else { 0.0 };
    if limit.axes.is_angular() {
        let excess = Quat::from_rotation_x(position - clamped);
        part.local_frame2.rotation = (part.local_frame2.rotation * rotation.inverse() * aim * excess).normalize();
    }

    if let Some(spring) = limit.spring {
        if clamped != position || limit.min == limit.max {
            set_motor(&mut part, Motor { spring, ignores_mass: false, ..Motor::servo(axis, clamped - origin) });
        }
    } else if limit.axes.is_angular() {
        let min = if limit.min > 0.0 { limit.min - origin } else { -PI / 2.0 };
        set_hard_limit(&mut part, Limit::new(axis, min.max(-PI / 2.0), (limit.max - origin).min(PI / 2.0)));
    } else {
        set_hard_limit(&mut part, Limit::new(axis, limit.min, LARGEST));
    }
    part
}
