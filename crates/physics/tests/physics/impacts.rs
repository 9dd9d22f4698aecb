//! Nothing passes through the ground or a bullet, or is braked as it rolls slowly.

use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, MeshDesc, Motion, Pose, Quat, ShapeDesc, Vec2, Vec3};
use ridge_physics::{EventKind, Geometry, PhysicsServer};

use crate::scene::*;

fn convex_shapes() -> Vec<(&'static str, ShapeDesc)> {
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

fn grid(side: f32, cells: u32) -> ShapeDesc {
    let mesh = MeshDesc::grid(Vec2::splat(side), cells, cells);
    ShapeDesc::Mesh { triangles: mesh.triangles().collect(), vertices: mesh.positions }
}

/// Each is level at y = 0, out to at least 40 m.
fn grounds() -> Vec<(&'static str, ShapeDesc, f32)> {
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

fn on_ground(shape: &Geometry, height: f32) -> PhysicsServer {
    let mut physics = PhysicsServer::new();
    let desc = ColliderDesc { pose: (Vec3::Y * height).into(), ..Default::default() };
    physics.add_collider(None, shape.clone(), desc).unwrap();
    physics
}

fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

fn center(physics: &PhysicsServer, body: BodyHandle) -> Vec3 {
    physics.motion(body).unwrap().pose * physics.mass_properties(body).unwrap().center_of_mass
}

/// Throws a body at the ground at a random angle and spin. It must end on top, unless it has skidded off the edge.
fn assert_lands(physics: &mut PhysicsServer, shape: &Geometry, speed: f32, random: &mut fastrand::Rng, case: &str) {
    let position = random_vector(random) * at(10.0, 0.5, 10.0) + Vec3::Y * 2.0;
    let motion = Motion {
        pose: Pose::new(position, Quat::from_scaled_axis(random_vector(random) * 3.0)),
        linear_velocity: (random_vector(random) * 0.3 - Vec3::Y).normalize() * speed,
        angular_velocity: random_vector(random) * speed.min(20.0),
        asleep: false,
    };
    let body = physics.thing(BodyDesc::DYNAMIC, motion, shape.desc().clone());
    for _ in 0..240 {
        physics.step();
        if center(physics, body).with_y(0.0).length() > 38.0 {
            break;
        }
        assert!(center(physics, body).y > -0.1, "{case} at {speed} m/s fell through");
        if physics.asleep(body) {
            let lowest = shape.bounds(physics.motion(body).unwrap().pose).min.y;
            assert!(lowest > -0.005, "{case} at {speed} m/s has sunk to {lowest}");
            break;
        }
    }
    physics.free_body(body).unwrap();
}

#[test]
fn no_convex_shape_falls_through_any_ground() {
    let mut random = fastrand::Rng::with_seed(1);
    for (ground_name, ground, height) in grounds() {
        let mut physics = on_ground(&geometry(ground), height);
        for (name, shape) in convex_shapes() {
            let shape = geometry(shape);
            for speed in [0.0, 20.0, 100.0].repeat(6) {
                assert_lands(&mut physics, &shape, speed, &mut random, &format!("a {name} on a {ground_name}"));
            }
        }
    }
}

#[test]
fn round_things_keep_their_speed_at_a_walking_pace() {
    for (ground_name, ground, height) in grounds() {
        let ground = geometry(ground);
        for (name, shape) in [
            ("ball", ball(0.1)),
            ("cylinder", ShapeDesc::cylinder(0.6, 0.1)),
            ("capsule", ShapeDesc::capsule(0.6, 0.1)),
        ] {
            for speed in [0.5, 2.0] {
                let mut physics = on_ground(&ground, height);
                let motion = Motion {
                    pose: Pose::new(at(-30.0, 0.1, 3.3), Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)),
                    linear_velocity: Vec3::X * speed,
                    angular_velocity: Vec3::NEG_Z * speed / 0.1,
                    asleep: false,
                };
                let undamped = BodyDesc { linear_damping: 0.0, angular_damping: 0.0, ..BodyDesc::DYNAMIC };
                let body = physics.thing(undamped, motion, shape.clone());
                let case = format!("a {name} at {speed} m/s on a {ground_name}");
                for _ in 0..180 {
                    physics.step();
                    assert!((physics.position(body).y - 0.1).abs() < 0.005, "{case} hops");
                }
                let share = physics.motion(body).unwrap().linear_velocity.x / speed;
                assert!((share - 1.0).abs() < 0.05, "{case} has {share} of its speed");
            }
        }
    }
}

#[test]
fn a_bullet_hits_what_flies_at_it() {
    let bullet = BodyDesc { bullet: true, linear_damping: 0.0, ..WEIGHTLESS };
    for target in [bullet, BodyDesc { bullet: false, ..bullet }] {
        for (speed, trial) in [10.0, 40.0, 300.0].into_iter().flat_map(|speed| (0..20).map(move |trial| (speed, trial)))
        {
            let mut physics = PhysicsServer::new();
            let gap = speed / 6.0 + trial as f32 * speed / 600.0;
            let left = physics.thing(bullet, moving(Vec3::ZERO, Vec3::X * speed), ball(0.1));
            let right = physics.thing(target, moving(Vec3::X * gap, Vec3::NEG_X * speed), ball(0.1));
            physics.run(20);
            // Equal masses with no bounce stop dead.
            assert!(physics.position(left).x < physics.position(right).x, "at {speed} m/s from {gap} m");
            for body in [left, right] {
                assert_near(physics.motion(body).unwrap().linear_velocity, Vec3::ZERO, 0.01 * speed);
            }
        }
    }
}

#[test]
fn a_fast_sensor_reports_a_thin_wall() {
    for (speed, trial) in [40.0, 300.0].into_iter().flat_map(|speed| (0..20).map(move |trial| (speed, trial))) {
        let mut physics = PhysicsServer::new();
        physics.block(at(10.0 + trial as f32 * 0.23, 0.0, 0.0), at(0.2, 4.0, 4.0));
        let body = physics.create_body(WEIGHTLESS, moving(Vec3::ZERO, Vec3::X * speed)).unwrap();
        physics.add_collider(Some(body), ball(0.05), ColliderDesc { sensor: true, ..Default::default() }).unwrap();
        let kinds: Vec<_> = physics.run(30).into_iter().map(|(_, event)| event.kind).collect();
        assert_eq!(kinds, [EventKind::Entered, EventKind::Left], "at {speed} m/s, trial {trial}");
    }
}
