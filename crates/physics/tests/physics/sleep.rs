//! A body sleeps only if it would have stayed where it is, and what has settled sleeps soon.

use ridge_data::{Axes, BodyDesc, BodyHandle, JointDesc, Limit, Motion, Motor, Pose, Quat, ShapeDesc, Spring, Vec3};
use ridge_physics::{PhysicsServer, Settings};

use crate::scene::*;

/// Runs a scene twice, once with its body kept awake, and checks that sleep moved no part of it by much more than a
/// centimetre. Returns whether the body ended asleep.
#[track_caller]
fn sleeps_unnoticed(desc: BodyDesc, ticks: u32, build: impl Fn(&mut PhysicsServer, BodyDesc) -> BodyHandle) -> bool {
    let mut runs = [true, false].map(|can_sleep| {
        let mut physics = PhysicsServer::new();
        let body = build(&mut physics, BodyDesc { can_sleep, ..desc });
        (physics, body)
    });
    for _ in 0..ticks {
        let [sleeper, awake] = runs.each_mut().map(|(physics, body)| {
            physics.step();
            physics.motion(*body).unwrap().pose
        });
        for point in [Vec3::ZERO, Vec3::splat(0.1), at(0.1, -0.1, 0.1)] {
            assert_near(sleeper * point, awake * point, 0.015);
        }
    }
    runs[0].0.asleep(runs[0].1)
}

fn joined(joint: JointDesc, side: f32) -> impl Fn(&mut PhysicsServer, BodyDesc) -> BodyHandle {
    move |physics, desc| {
        let body = physics.thing(desc, Vec3::ZERO, ShapeDesc::cube(side));
        physics.create_joint(None, Some(body), joint.clone()).unwrap();
        body
    }
}

#[test]
fn a_running_motor_stays_awake() {
    for (side, speed) in [(0.2, 0.5), (0.01, 1.0), (0.02, 0.01), (2.0, 0.002)] {
        let motor = JointDesc::hinge().with_motor(Motor::spin(Axes::ABOUT_X, speed));
        assert!(!sleeps_unnoticed(BodyDesc::DYNAMIC, 600, joined(motor, side)), "{side} m at {speed} rad/s");
    }
    for speed in [0.05, 0.005, 0.0005] {
        let lift = JointDesc::slider().with_motor(Motor::spin(Axes::ALONG_X, speed));
        assert!(!sleeps_unnoticed(BodyDesc::DYNAMIC, 600, joined(lift, 0.2)), "{speed} m/s");
    }
}

#[test]
fn a_weak_servo_sleeps_only_at_its_target_and_a_stalled_motor_sleeps() {
    for (stiffness, damping) in [(1.0, 2.0), (4.0, 20.0), (2.0, 0.5)] {
        for (joint, axis) in [(JointDesc::hinge(), Axes::ABOUT_X), (JointDesc::slider(), Axes::ALONG_X)] {
            let servo = Motor { spring: Spring { stiffness, damping }, ..Motor::servo(axis, 0.4) };
            assert!(sleeps_unnoticed(WEIGHTLESS, 3000, joined(joint.with_motor(servo), 0.2)), "{servo:?}");
        }
    }
    let stopped = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -0.5, 0.5));
    assert!(sleeps_unnoticed(WEIGHTLESS, 150, joined(stopped.with_motor(Motor::spin(Axes::ABOUT_X, 1.0)), 0.2)));
}

#[test]
fn a_free_body_sleeps_only_if_damping_stops_it() {
    let adrift = |motion: Motion| move |physics: &mut PhysicsServer, desc| physics.thing(desc, motion, ball(0.2));
    let still = Motion::from(Vec3::ZERO);
    for gravity_scale in [-0.01, 0.001, -0.00001] {
        assert!(!sleeps_unnoticed(BodyDesc { gravity_scale, ..WEIGHTLESS }, 600, adrift(still)));
    }
    for speed in [0.04, 0.002] {
        assert!(!sleeps_unnoticed(WEIGHTLESS, 600, adrift(moving(Vec3::ZERO, Vec3::X * speed))));
    }
    assert!(!sleeps_unnoticed(WEIGHTLESS, 600, adrift(Motion { angular_velocity: Vec3::Y * 0.1, ..still })));
    assert!(sleeps_unnoticed(BodyDesc { linear_damping: 0.5, ..WEIGHTLESS }, 900, adrift(moving(Vec3::ZERO, Vec3::X))));
    assert!(sleeps_unnoticed(WEIGHTLESS, 35, adrift(still)));
    assert!(sleeps_unnoticed(BodyDesc { locked: Axes::ALONG_Y, ..BodyDesc::DYNAMIC }, 35, adrift(still)));
}

#[test]
fn a_balloon_rises_at_any_tick_rate() {
    for tick_rate in [1.0, 5.0, 30.0, 500.0] {
        let balloon = |physics: &mut PhysicsServer, desc| {
            physics.set_settings(Settings { tick_rate, ..Settings::default() }).unwrap();
            physics.thing(desc, Vec3::ZERO, ball(0.2))
        };
        assert!(!sleeps_unnoticed(BodyDesc { gravity_scale: -0.001, ..WEIGHTLESS }, 5 * tick_rate as u32, balloon));
    }
}

#[test]
fn a_ball_rolls_on_slowly() {
    for speed in [0.04, 0.005] {
        let rolling = |physics: &mut PhysicsServer, desc| {
            physics.floor();
            let motion =
                Motion { angular_velocity: Vec3::NEG_Z * speed / 0.2, ..moving(Vec3::Y * 0.2, Vec3::X * speed) };
            physics.thing(desc, motion, ball(0.2))
        };
        sleeps_unnoticed(BodyDesc::DYNAMIC, 600, rolling);
    }
}

#[test]
fn a_pendulum_sleeps_only_if_its_swing_is_slight() {
    for length in [0.5, 2.0, 10.0] {
        for (amplitude, sleeps) in [(0.03, false), (0.002, true)] {
            let pendulum = |physics: &mut PhysicsServer, desc| {
                let tilt = Quat::from_rotation_x(amplitude / length);
                let body = physics.thing(desc, Pose::new(tilt * Vec3::NEG_Y * length, tilt), ball(0.1));
                physics
                    .create_joint(None, Some(body), JointDesc::hinge().between(Vec3::ZERO, Vec3::Y * length))
                    .unwrap();
                body
            };
            assert_eq!(sleeps_unnoticed(BodyDesc::DYNAMIC, 600, pendulum), sleeps, "{amplitude} m on {length} m");
        }
    }
}

/// The ticks until every body is asleep.
fn ticks_to_sleep(mut physics: PhysicsServer, bodies: &[BodyHandle]) -> u64 {
    while physics.tick() < 3000 && !bodies.iter().all(|&body| physics.asleep(body)) {
        physics.step();
    }
    physics.tick()
}

#[test]
fn stacks_and_heaps_fall_asleep_soon() {
    for height in [1, 4, 10, 20] {
        let mut physics = PhysicsServer::new();
        physics.floor();
        let stack: Vec<_> = (0..height).map(|level| physics.cube(Vec3::Y * (0.5 + level as f32))).collect();
        let ticks = ticks_to_sleep(physics, &stack);
        assert!(ticks <= 60, "a stack of {height} took {ticks} ticks");
    }
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut physics = PhysicsServer::new();
        physics.floor();
        let side = if seed % 2 == 0 { 1.0 } else { 0.2 };
        let mut heap = Vec::new();
        for index in 0..100 {
            let place = at((index % 3) as f32, 0.5 + (index / 9) as f32, (index / 3 % 3) as f32) * 1.8 * side;
            let turn = Quat::from_scaled_axis(at(rng.f32(), rng.f32(), rng.f32()) * 3.0);
            heap.push(physics.thing(BodyDesc::DYNAMIC, Pose::new(place, turn), ShapeDesc::cube(side)));
        }
        let ticks = ticks_to_sleep(physics, &heap);
        assert!(ticks <= 900, "heap {seed} took {ticks} ticks");
    }
}

#[test]
fn a_ball_that_rolls_up_a_gentle_slope_does_not_sleep_where_it_turns_back() {
    for degrees in [0.25f32, 1.0, 2.0] {
        let slept = sleeps_unnoticed(BodyDesc::DYNAMIC, 900, |physics, desc| {
            let slope = Quat::from_rotation_z(degrees.to_radians());
            let floor = physics.floor();
            physics.edit_collider(floor, |floor| floor.pose = Pose::new(slope * Vec3::NEG_Y / 2.0, slope)).unwrap();
            let rolling = moving(slope * Vec3::Y * 0.25, slope * Vec3::X * 0.3);
            physics.thing(desc, Motion { angular_velocity: Vec3::NEG_Z * 1.2, ..rolling }, ball(0.25))
        });
        assert!(!slept, "on {degrees} degrees");
    }
}
