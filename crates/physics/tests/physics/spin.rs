//! Rolling, spinning and tumbling at any rate, against the answers of mechanics.

use std::f32::consts::{FRAC_PI_2, TAU};

use ridge_data::{BodyDesc, ColliderDesc, JointDesc, Motion, Pose, Quat, ShapeDesc, Surface, Vec3};
use ridge_physics::PhysicsServer;

use crate::catalogue::*;
use crate::scene::*;

/// Shapes that roll along X with this radius once Y is turned onto Z.
fn rollers(radius: f32) -> [(&'static str, ShapeDesc); 6] {
    let hull_of = |shape: ShapeDesc| ShapeDesc::Hull { points: shape.outline() };
    let wheel = |y: f32| (Pose::from(Vec3::Y * y), ShapeDesc::cylinder(radius, radius));
    [
        ("ball", ball(radius)),
        ("cylinder", ShapeDesc::cylinder(6.0 * radius, radius)),
        ("capsule", ShapeDesc::capsule(6.0 * radius, radius)),
        ("axle", ShapeDesc::Compound { parts: vec![wheel(-3.0 * radius), wheel(3.0 * radius)] }),
        ("barrel hull", hull_of(ShapeDesc::cylinder(3.0 * radius, radius))),
        ("ball hull", hull_of(ball(radius))),
    ]
}

fn rolling(radius: f32, speed: f32, spin: f32) -> Motion {
    Motion {
        pose: Pose::new(at(-30.0, radius, 3.3), Quat::from_rotation_x(FRAC_PI_2)),
        linear_velocity: Vec3::X * speed,
        angular_velocity: Vec3::NEG_Z * spin,
        asleep: false,
    }
}

#[test]
fn round_things_keep_their_speed_and_stay_on_the_ground() {
    for (ground_name, ground, height) in grounds() {
        let ground = geometry(ground);
        for (radius, speed) in [(0.1, 0.5), (0.1, 2.0), (0.1, 15.0), (0.02, 8.0), (0.5, 20.0)] {
            // A slow hull bumps on its facets, as it should.
            for (name, shape) in rollers(radius).into_iter().filter(|roller| speed > 2.0 || !roller.0.contains("hull"))
            {
                let mut physics = on_ground(&ground, height);
                let body = physics.thing(UNDAMPED, rolling(radius, speed, speed / radius), shape);
                let case = format!("a {name} of {radius} m at {speed} m/s on a {ground_name}");
                for _ in 0..180 {
                    physics.step();
                    let rise = physics.position(body).y - radius;
                    assert!(rise.abs() < 0.004 + 0.02 * radius, "{case} is {rise} m off the ground");
                }
                let share = physics.motion(body).unwrap().linear_velocity.x / speed;
                assert!((share - 1.0).abs() < 0.05, "{case} has {share} of its speed");
            }
        }
    }
}

#[test]
fn friction_shares_speed_and_spin_as_the_moment_of_inertia_says() {
    for (shape, moment) in [(ball(0.1), 0.4), (ShapeDesc::cylinder(0.4, 0.1), 0.5)] {
        for (speed, spin) in [(20.0, 0.0), (0.0, 300.0), (10.0, -400.0)] {
            let mut physics = PhysicsServer::new();
            physics.floor();
            let body = physics.thing(UNDAMPED, rolling(0.1, speed, spin), shape.clone());
            physics.run(240);
            // Angular momentum about the line of contact is kept.
            let rolls_at = (speed + moment * spin * 0.1) / (1.0 + moment);
            let motion = physics.motion(body).unwrap();
            assert_near(motion.linear_velocity, Vec3::X * rolls_at, 0.02 * rolls_at.abs());
            assert_near(motion.angular_velocity, Vec3::NEG_Z * rolls_at / 0.1, 0.2 * rolls_at.abs());
        }
    }
}

#[test]
fn a_fast_ball_keeps_its_side_spin_and_turns_as_far_as_it_rolls() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let mut motion = rolling(0.03, 3.0, 100.0);
    motion.angular_velocity.y = 40.0;
    let body = physics.thing(UNDAMPED, motion, ball(0.03));
    physics.run(30);
    let now = physics.motion(body).unwrap();
    assert_near(now.angular_velocity, motion.angular_velocity, 0.5);
    let turned = Quat::from_scaled_axis(motion.angular_velocity * 0.5) * motion.pose.rotation;
    assert!(now.pose.rotation.angle_between(turned) < 0.1);
}

#[test]
fn a_drum_that_spins_on_its_end_is_braked() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let motion = Motion { angular_velocity: Vec3::Y * 60.0, ..at(0.0, 0.1, 0.0).into() };
    let drum = physics.thing(UNDAMPED, motion, ShapeDesc::cylinder(0.2, 0.3));
    physics.run(30);
    // Friction at the rim takes 2μg/r from it each second, and friction spread over the face two thirds of that.
    let lost = 60.0 - physics.motion(drum).unwrap().angular_velocity.y;
    assert!((12.0..21.0).contains(&lost), "{lost}");
}

#[test]
fn a_body_in_flight_keeps_its_energy_and_its_angular_momentum() {
    let mut random = fastrand::Rng::with_seed(3);
    for (name, shape) in convex_shapes() {
        for rate in [1.0, 10.0, 30.0, 200.0] {
            let mut physics = PhysicsServer::new();
            let angular_velocity = random_vector(&mut random).normalize() * rate;
            let desc = BodyDesc { gravity_scale: 0.0, ..UNDAMPED };
            let body = physics.thing(desc, Motion { angular_velocity, ..Vec3::ZERO.into() }, shape.clone());
            let energy_before = energy(&physics, body);
            let momentum = angular_momentum(&physics, body);
            physics.run(600);
            let case = format!("a {name} at {rate} rad/s");
            assert!((energy(&physics, body) / energy_before - 1.0).abs() < 0.01, "{case} has changed its energy");
            let now = angular_momentum(&physics, body);
            assert!((now.length() / momentum.length() - 1.0).abs() < 0.02, "{case} went from {momentum} to {now}");
            assert!(rate > 30.0 || now.angle_between(momentum) < 0.1, "{case} went from {momentum} to {now}");
        }
    }
}

#[test]
fn a_box_flips_over_only_if_it_spins_about_its_middle_axis() {
    for (axis, flips) in [(Vec3::X, false), (Vec3::Y, true), (Vec3::Z, false)] {
        let mut physics = PhysicsServer::new();
        let motion = Motion { angular_velocity: axis * 20.0 + 0.05, ..Vec3::ZERO.into() };
        let body = physics.thing(UNDAMPED, motion, ShapeDesc::Box { size: at(0.3, 0.2, 0.05) });
        let mut least_alignment = 1.0f32;
        for _ in 0..600 {
            physics.step();
            least_alignment = least_alignment.min(axis.dot(physics.motion(body).unwrap().pose.rotation * axis));
        }
        assert!(if flips { least_alignment < -0.95 } else { least_alignment > 0.99 }, "{axis}: {least_alignment}");
    }
}

#[test]
fn a_top_stays_up_and_precesses_at_its_torque_over_its_momentum() {
    for spin in [60.0, 150.0] {
        let mut physics = PhysicsServer::new();
        let slick = ColliderDesc { surface: Surface { friction: 0.0, ..Surface::default() }, ..Default::default() };
        physics.add_collider(None, ShapeDesc::Plane, slick).unwrap();
        let (height, radius, tilt) = (0.2, 0.2, 0.3f32);
        let rotation = Quat::from_rotation_z(tilt) * Quat::from_rotation_x(TAU / 2.0);
        let pose = Pose::new(Vec3::Y * (Quat::from_rotation_z(tilt) * Vec3::Y).y * height / 2.0, rotation);
        let motion = Motion { angular_velocity: rotation * Vec3::NEG_Y * spin, ..pose.into() };
        let top = physics.create_body(UNDAMPED, motion).unwrap();
        physics.add_collider(Some(top), ShapeDesc::cone(height, radius), slick).unwrap();
        physics.run(60);

        let axis = physics.motion(top).unwrap().pose.rotation * Vec3::NEG_Y;
        let expected = 9.81 * 0.75 * height / (0.3 * radius * radius * spin);
        let turned = Vec3::NEG_X.angle_between(axis.with_y(0.0));
        assert!((turned / expected - 1.0).abs() < 0.1, "at {spin} rad/s it went round {turned}, and not {expected}");
        physics.run(240);
        let lean = (physics.motion(top).unwrap().pose.rotation * Vec3::NEG_Y).angle_between(Vec3::Y);
        assert!((lean - tilt).abs() < 0.15, "at {spin} rad/s it leans by {lean}");
    }
}

#[test]
fn a_leaning_coin_stays_up_and_gains_nothing() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let lean = Quat::from_rotation_x(0.4);
    let upright = rolling(0.05, 3.0, 60.0);
    let pose = Pose::new(upright.pose.translation, lean * upright.pose.rotation);
    let motion = Motion { pose, angular_velocity: lean * upright.angular_velocity, ..upright };
    let coin = physics.thing(UNDAMPED, motion, ShapeDesc::cylinder(0.01, 0.05));
    let rolled_with = energy(&physics, coin);
    for _ in 0..900 {
        physics.step();
        assert!(physics.position(coin).y > 0.04);
        let share = energy(&physics, coin) / rolled_with;
        assert!((0.8..1.02).contains(&share), "its energy went to {share}");
    }
}

#[test]
fn a_spinning_body_goes_on_to_the_same_bits_after_a_restore_and_a_load() {
    for (_, shape) in rollers(0.1) {
        let mut physics = PhysicsServer::new();
        physics.floor();
        physics.thing(BodyDesc::DYNAMIC, rolling(0.1, 2.0, -60.0), shape);
        physics.run(7);
        let snapshot = physics.snapshot();
        let mut loaded = reload(&physics, true);
        physics.run(90);
        let checksum = physics.checksum();
        physics.restore(&snapshot);
        physics.run(90);
        loaded.run(90);
        assert_eq!([physics.checksum(), loaded.checksum()], [checksum; 2]);
    }
}

#[test]
fn a_car_on_hinged_wheels_coasts_straight_at_any_speed() {
    const RADIUS: f32 = 0.35;
    for speed in [10.0, 25.0, 45.0] {
        let mut physics = PhysicsServer::new();
        physics.floor();
        let weighing = |mass| BodyDesc { mass: Some(mass), ..UNDAMPED };
        let start = moving(at(0.0, 0.55, 0.0), Vec3::Z * speed);
        let chassis = physics.thing(weighing(1000.0), start, ShapeDesc::Box { size: at(1.4, 0.4, 3.6) });
        for (x, z) in [(-1.1, -1.3), (-1.1, 1.3), (1.1, -1.3), (1.1, 1.3)] {
            let pose = Pose::new(at(x, RADIUS, z), Quat::from_rotation_z(FRAC_PI_2));
            let rolling = Motion { pose, angular_velocity: Vec3::X * speed / RADIUS, ..start };
            let wheel = physics.thing(weighing(20.0), rolling, ShapeDesc::cylinder(0.25, RADIUS));
            let axle = JointDesc::hinge().between(at(x, -0.2, z), Pose::new(Vec3::ZERO, pose.rotation.inverse()));
            physics.create_joint(Some(chassis), Some(wheel), axle).unwrap();
        }
        physics.run(180);
        assert_near(physics.position(chassis), at(0.0, 0.55, 3.0 * speed), 0.01 * speed);
    }
}

#[test]
fn the_face_of_a_spinning_disc_stops_a_ball() {
    for trial in 0..20 {
        let mut physics = PhysicsServer::new();
        let tilt = Quat::from_scaled_axis(at(0.1 * trial as f32, 0.3, 0.07 * trial as f32));
        let spinning = Motion { angular_velocity: tilt * Vec3::Y * 30.0, ..Pose::new(Vec3::ZERO, tilt).into() };
        let disc = physics.thing(BodyDesc { mass: Some(100.0), ..WEIGHTLESS }, spinning, ShapeDesc::cylinder(0.1, 1.0));
        let falling = moving(tilt * at(0.5, 0.3, 0.4), tilt * Vec3::NEG_Y);
        let marble = physics.thing(BodyDesc { mass: Some(1.0), ..WEIGHTLESS }, falling, ball(0.1));
        for body in [disc, marble] {
            physics.edit_collider(physics.part(body), |desc| desc.surface.friction = 0.0).unwrap();
        }
        physics.run(40);
        let height = (physics.motion(disc).unwrap().pose.inverse() * physics.position(marble)).y;
        assert!(height > 0.14, "trial {trial}: {height}");
        assert_near(physics.motion(marble).unwrap().angular_velocity, Vec3::ZERO, 0.01);
    }
}
