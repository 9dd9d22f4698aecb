//! Three-way merges of transforms and descriptions. Each takes a value of the old template, that of the new one and
//! the live one, and returns the live one with the fields that the templates differ in.
//!
//! Every result is a struct literal with no `..`, so a field that is added to a description must be added here.

use ridge_data::{BodyDesc, ColliderDesc, Filter, JointDesc, Pose, Quat, Surface, Transform, Vec3};

/// The relative error that exporting a file again can bring to a number.
const EXPORT_ROUNDING: f32 = 1e-5;

/// A translation or a velocity that is meant to be zero is rounded as one of this size is.
const SMALLEST_MAGNITUDE: f32 = 0.1;

/// Whether two translations or velocities differ by more than rounding.
pub(super) fn vectors_differ(old: Vec3, new: Vec3) -> bool {
    !old.abs_diff_eq(new, EXPORT_ROUNDING * old.abs().max_element().max(SMALLEST_MAGNITUDE))
}

/// Whether two rotations differ by more than rounding. A quaternion and its negative are the same rotation.
pub(super) fn rotations_differ(old: Quat, new: Quat) -> bool {
    !old.abs_diff_eq(new, EXPORT_ROUNDING) && !old.abs_diff_eq(-new, EXPORT_ROUNDING)
}

fn scales_differ(old: Vec3, new: Vec3) -> bool {
    (new - old).abs().cmpgt(old.abs() * EXPORT_ROUNDING).any()
}

fn field<T: PartialEq>(old: T, new: T, live: T) -> T {
    if old == new { live } else { new }
}

/// Rounding never overrides the game. A value that the game has not touched is always the new template's, so that
/// small edits add up.
fn rounded_field<T: Copy + PartialEq>(old: T, new: T, live: T, differ: fn(T, T) -> bool) -> T {
    if live == old || differ(old, new) { new } else { live }
}

pub(super) fn vector(old: Vec3, new: Vec3, live: Vec3) -> Vec3 {
    rounded_field(old, new, live, vectors_differ)
}

pub(super) fn scale(old: Vec3, new: Vec3, live: Vec3) -> Vec3 {
    rounded_field(old, new, live, scales_differ)
}

pub(super) fn pose(old: Pose, new: Pose, live: Pose) -> Pose {
    Pose {
        translation: vector(old.translation, new.translation, live.translation),
        rotation: rounded_field(old.rotation, new.rotation, live.rotation, rotations_differ),
    }
}

pub(super) fn transform(old: Transform, new: Transform, live: Transform) -> Transform {
    Transform::new(pose(old.pose(), new.pose(), live.pose()), scale(old.scale, new.scale, live.scale))
}

pub(super) fn body(old: BodyDesc, new: BodyDesc, live: BodyDesc) -> BodyDesc {
    BodyDesc {
        kind: field(old.kind, new.kind, live.kind),
        mass: field(old.mass, new.mass, live.mass),
        center_of_mass: field(old.center_of_mass, new.center_of_mass, live.center_of_mass),
        inertia: field(old.inertia, new.inertia, live.inertia),
        linear_damping: field(old.linear_damping, new.linear_damping, live.linear_damping),
        angular_damping: field(old.angular_damping, new.angular_damping, live.angular_damping),
        gravity_scale: field(old.gravity_scale, new.gravity_scale, live.gravity_scale),
        locked: field(old.locked, new.locked, live.locked),
        can_sleep: field(old.can_sleep, new.can_sleep, live.can_sleep),
        bullet: field(old.bullet, new.bullet, live.bullet),
        enabled: field(old.enabled, new.enabled, live.enabled),
    }
}

/// The pose stays, since a collider is placed by its node.
pub(super) fn collider(old: ColliderDesc, new: ColliderDesc, live: ColliderDesc) -> ColliderDesc {
    ColliderDesc {
        pose: live.pose,
        surface: surface(old.surface, new.surface, live.surface),
        filter: filter(old.filter, new.filter, live.filter),
        density: field(old.density, new.density, live.density),
        solid_side: field(old.solid_side, new.solid_side, live.solid_side),
        strict_mask: field(old.strict_mask, new.strict_mask, live.strict_mask),
        sensor: field(old.sensor, new.sensor, live.sensor),
        enabled: field(old.enabled, new.enabled, live.enabled),
    }
}

fn surface(old: Surface, new: Surface, live: Surface) -> Surface {
    Surface {
        friction: field(old.friction, new.friction, live.friction),
        static_friction: field(old.static_friction, new.static_friction, live.static_friction),
        rolling_resistance: field(old.rolling_resistance, new.rolling_resistance, live.rolling_resistance),
        velocity: field(old.velocity, new.velocity, live.velocity),
        restitution: field(old.restitution, new.restitution, live.restitution),
        friction_combine: field(old.friction_combine, new.friction_combine, live.friction_combine),
        restitution_combine: field(old.restitution_combine, new.restitution_combine, live.restitution_combine),
    }
}

fn filter(old: Filter, new: Filter, live: Filter) -> Filter {
    Filter { layers: field(old.layers, new.layers, live.layers), mask: field(old.mask, new.mask, live.mask) }
}

pub(super) fn joint(old: &JointDesc, new: &JointDesc, live: &JointDesc) -> JointDesc {
    JointDesc {
        frames: [0, 1].map(|side| pose(old.frames[side], new.frames[side], live.frames[side])),
        limits: field(&old.limits, &new.limits, &live.limits).clone(),
        motors: field(&old.motors, &new.motors, &live.motors).clone(),
        collide: field(old.collide, new.collide, live.collide),
    }
}
