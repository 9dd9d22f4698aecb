//! A Ridge joint as one or more of Rapier's.
//!
//! Rapier has one limit and one motor for each axis of a joint, a greatest distance, and a cone. What it lacks (soft
//! limits, a least distance, a bound on the whole angle) is *steered*: before each step, the limit becomes one on a
//! single axis, aimed along the way that the bodies are then displaced.

use std::f32::consts::PI;

use rapier3d::prelude::{GenericJoint, JointAxesMask, JointMotor, MotorModel};
use ridge_data::{Axes, JointHandle, LARGEST, Limit, Motor, Pose, Quat, Vec3};
use smallvec::{SmallVec, smallvec};

use crate::objects::Objects;
use crate::{Settings, native};

type Parts = SmallVec<[GenericJoint; 2]>;

/// The parts of a joint, and whether any is steered. Their number does not depend on the poses.
pub(super) fn of(handle: JointHandle, objects: &Objects) -> (Parts, bool) {
    let joint = &objects.joints[handle];
    let world = objects.frames_of(joint);
    let moves = |side: usize| joint.bodies[side].is_some_and(|body| objects.bodies[body].can_move());
    let frames = [0, 1].map(|side| native::pose(if moves(side) { joint.desc.frames[side] } else { world[side] }));
    let blank = GenericJoint {
        local_frame1: frames[0],
        local_frame2: frames[1],
        contacts_enabled: joint.desc.collide,
        user_data: handle.to_bits().into(),
        ..Default::default()
    };
    let (mut shared, mut own, mut steered): (Parts, Parts, bool) = (smallvec![blank], Parts::new(), false);

    for limit in joint.desc.limits.iter().flat_map(split) {
        let count = limit.axes.0.count_ones();
        if limit.spring.is_none() && count == 1 {
            let part =
                with_room(&mut shared, blank, |part| (part.locked_axes | part.limit_axes).bits() & limit.axes.0 == 0);
            bound(part, limit);
            continue;
        }
        let coupled = limit.spring.is_none() && !(limit.axes.is_angular() && count == 3);
        if coupled {
            let mut part = GenericJoint { coupled_axes: mask(limit.axes), ..blank };
            let first = Axes(limit.axes.0 & limit.axes.0.wrapping_neg());
            bound(&mut part, Limit { axes: first, min: if limit.min > 0.0 { limit.min } else { -PI }, ..limit });
            own.push(part);
        }
        if !coupled || (limit.min > 0.0 && !limit.axes.is_angular()) {
            steered = true;
            own.push(steer(blank, limit, world[0].inverse() * world[1]));
        }
    }
    for &motor in &joint.desc.motors {
        drive(with_room(&mut shared, blank, |part| part.motor_axes.bits() & motor.axis.0 == 0), motor);
    }
    shared.extend(own);
    // A rigid limit ends each substep on one side of its bound or the other, by rounding, and so holds only in every
    // second one. With a give of some micrometres it holds steadily, and its load can be read.
    let Settings { tick_rate, solver_iterations, .. } = objects.loose.settings;
    for part in shared.iter_mut().filter(|part| !part.limit_axes.is_empty()) {
        part.softness.natural_frequency = tick_rate * solver_iterations as f32 / 2.0;
    }
    (shared, steered)
}

/// A distance or angle of zero in several axes is zero in each, which needs no direction.
fn split(limit: &Limit) -> SmallVec<[Limit; 3]> {
    if limit.axes.0.is_power_of_two() || limit.max > 0.0 {
        return smallvec![*limit];
    }
    limit.axes.indices().map(|axis| Limit { axes: Axes(1 << axis), min: 0.0, ..*limit }).collect()
}

fn with_room(parts: &mut Parts, blank: GenericJoint, has_room: impl Fn(&GenericJoint) -> bool) -> &mut GenericJoint {
    let at = parts.iter().position(has_room).unwrap_or_else(|| {
        parts.push(blank);
        parts.len() - 1
    });
    &mut parts[at]
}

fn mask(axes: Axes) -> JointAxesMask {
    JointAxesMask::from_bits_truncate(axes.0)
}

/// Sets a hard limit on one axis.
fn bound(part: &mut GenericJoint, Limit { axes, min, max, .. }: Limit) {
    if (min, max) == (0.0, 0.0) {
        part.locked_axes |= mask(axes);
    } else {
        // Rapier takes an angular range of a full turn as no limit, which one that is open on one side is not.
        let open = |end: f32| if axes.is_angular() && end.abs() >= LARGEST { PI.copysign(end) } else { end };
        part.limit_axes |= mask(axes);
        let range = [open(min).min(max), open(max).max(min)];
        part.limits[axes.0.trailing_zeros() as usize] = if axes.is_angular() { portable(range) } else { range }.into();
    }
}

/// Rapier takes the sine and cosine of half the middle of an angular range from the platform's maths library, and those
/// differ in the last bit. So the range is widened, by some millionths of a radian as a rule, until both are so near
/// to a float that any library gives that one.
fn portable([min, max]: [f32; 2]) -> [f32; 2] {
    let is_plain = |exact: f64| {
        let near = (exact as f32).abs();
        (exact.abs() - f64::from(near)).abs() <= 0.2 * f64::from(near - near.next_down())
    };
    let suits = |&max: &f32| {
        let (sine, cosine) = libm::sincos(f64::from((min + max) * 0.5 * 0.5));
        is_plain(sine) && is_plain(cosine)
    };
    [min, (0..1000).map(|step| max + step as f32 * 2e-6).find(suits).unwrap_or(max)]
}

fn drive(part: &mut GenericJoint, motor: Motor) {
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

/// `offset` is the second frame in the first.
fn steer(mut part: GenericJoint, limit: Limit, offset: Pose) -> GenericJoint {
    let chosen = Vec3::from([0, 1, 2].map(|axis| f32::from((limit.axes.0 | limit.axes.0 >> 3) >> axis & 1)));
    let turn = if offset.rotation.w < 0.0 { -offset.rotation } else { offset.rotation };
    let count = limit.axes.0.count_ones();
    let displacement = match (limit.axes.is_angular(), count) {
        (false, _) => offset.translation * chosen,
        (true, 1) => chosen * 2.0 * libm::atan2f(turn.xyz().dot(chosen), turn.w),
        (true, 2) => {
            Quat::from_rotation_arc(Vec3::ONE - chosen, (turn * (Vec3::ONE - chosen)).normalize()).to_scaled_axis()
        }
        (true, _) => turn.to_scaled_axis(),
    };
    let first_axis = Vec3::AXES[chosen.max_position()];
    let direction = if count == 1 { chosen } else { displacement.normalize_or(first_axis) };
    let now = displacement.dot(direction);

    // With X along the displacement, the limit is one on how far along or about X the second frame is from `rest`.
    let (aim, rest) = (Quat::from_rotation_arc(Vec3::X, direction), now.clamp(limit.min, limit.max));
    part.local_frame1.rotation *= aim;
    let (axes, origin) = if limit.axes.is_angular() {
        part.local_frame2.rotation =
            (part.local_frame2.rotation * turn.inverse() * aim * Quat::from_rotation_x(now - rest)).normalize();
        (Axes::ABOUT_X, rest)
    } else {
        (Axes::ALONG_X, 0.0)
    };
    match limit.spring {
        Some(spring) if rest != now || limit.min == limit.max => {
            drive(&mut part, Motor { spring, ignores_mass: false, ..Motor::servo(axes, rest - origin) });
        }
        Some(_) => {}
        None if limit.axes.is_angular() => {
            let min = if limit.min > 0.0 { limit.min - origin } else { -PI / 2.0 };
            bound(&mut part, Limit::new(axes, min.max(-PI / 2.0), (limit.max - origin).min(PI / 2.0)));
        }
        None => bound(&mut part, Limit::new(axes, limit.min, LARGEST)),
    }
    part
}
