//! The shapes and the grounds that are tried against each other, and the measures taken of them.

use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, MeshDesc, Pose, ShapeDesc, Vec2, Vec3};
use ridge_physics::{Geometry, PhysicsServer};

use crate::scene::*;

pub const UNDAMPED: BodyDesc = BodyDesc { linear_damping: 0.0, angular_damping: 0.0, ..BodyDesc::DYNAMIC };

pub fn convex_shapes() -> Vec<(&'static str, ShapeDesc)> {
    let shard = vec![at(0.0, 0.0, 0.0), at(0.3, 0.0, 0.02), at(0.1, 0.0, 0.15), at(0.1, 0.03, 0.05)];
    vec![
        ("pea", ball(0.01)),
        ("ball", ball(0.3)),
        ("die", ShapeDesc::cube(0.03)),
        ("crate", ShapeDesc::cube(1.0)),
        ("plank", ShapeDesc::Box { size: at(1.0, 0.03, 0.2) }),
        ("coin", ShapeDesc::cylinder(0.01, 0.05)),
        ("can", ShapeDesc::cylinder(0.12, 0.033)),
        ("rod", ShapeDesc::cylinder(1.0, 0.02)),
        ("cone", ShapeDesc::Cylinder { height: 0.2, bottom_radius: 0.05, top_radius: 0.0 }),
        ("stick", ShapeDesc::capsule(0.4, 0.03)),
        ("pole", ShapeDesc::capsule(2.0, 0.03)),
        ("shard", ShapeDesc::Hull { points: shard }),
    ]
}

pub fn grid(side: f32, cells: u32) -> ShapeDesc {
    let mesh = MeshDesc::grid(Vec2::splat(side), cells, cells);
    ShapeDesc::Mesh { triangles: mesh.triangles().collect(), vertices: mesh.positions }
}

/// Each is level at y = 0, out to at least 40 m.
pub fn grounds() -> Vec<(&'static str, ShapeDesc, f32)> {
    let tile = |x: f32, z: f32| (Pose::from(at(x, 0.0, z)), ShapeDesc::Box { size: at(40.0, 0.1, 40.0) });
    let tiles = vec![tile(-20.0, -20.0), tile(20.0, -20.0), tile(-20.0, 20.0), tile(20.0, 20.0)];
    let field = ShapeDesc::HeightField { columns: 81, heights: vec![0.0; 81 * 81], size: Vec2::splat(80.0) };
    vec![
        ("slab", ShapeDesc::Box { size: at(800.0, 1.0, 800.0) }, -0.5),
        ("thin box", ShapeDesc::Box { size: at(80.0, 0.02, 80.0) }, -0.01),
        ("fine mesh", grid(80.0, 160), 0.0),
        ("wide mesh", grid(800.0, 1), 0.0),
        ("plane", ShapeDesc::Plane, 0.0),
        ("height field", field, 0.0),
        ("compound", ShapeDesc::Compound { parts: tiles }, -0.05),
    ]
}

pub fn on_ground(shape: &Geometry, height: f32) -> PhysicsServer {
    let mut physics = PhysicsServer::new();
    let desc = ColliderDesc { pose: (Vec3::Y * height).into(), ..Default::default() };
    physics.add_collider(None, shape.clone(), desc).unwrap();
    physics
}

pub fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

pub fn center(physics: &PhysicsServer, body: BodyHandle) -> Vec3 {
    physics.motion(body).unwrap().pose * physics.mass_properties(body).unwrap().center_of_mass
}

/// About the centre of mass, in world space.
pub fn angular_momentum(physics: &PhysicsServer, body: BodyHandle) -> Vec3 {
    let motion = physics.motion(body).unwrap();
    let inertia = physics.mass_properties(body).unwrap().inertia;
    let axes = motion.pose.rotation * inertia.orientation;
    axes * (inertia.moments * (axes.inverse() * motion.angular_velocity))
}

/// Kinetic, and potential above y = 0.
pub fn energy(physics: &PhysicsServer, body: BodyHandle) -> f32 {
    let motion = physics.motion(body).unwrap();
    let gravity = 9.81 * physics.body(body).unwrap().gravity_scale;
    let per_kilogram = motion.linear_velocity.length_squared() / 2.0 + gravity * center(physics, body).y;
    physics.mass_properties(body).unwrap().mass * per_kilogram
        + angular_momentum(physics, body).dot(motion.angular_velocity) / 2.0
}

/// How many times to try a random case: as given, or that times `RIDGE_REPEATS`.
pub fn repeats(usual: usize) -> usize {
    usual * std::env::var("RIDGE_REPEATS").map_or(1, |factor| factor.parse().unwrap())
}
