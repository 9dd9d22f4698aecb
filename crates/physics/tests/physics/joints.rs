use std::f32::consts::{PI, TAU};

use ridge_data::{Axes, BodyDesc, BodyHandle, JointDesc, JointHandle, LARGEST, Limit, Motor, Pose, Quat, ShapeDesc};
use ridge_data::{Motion, Spring, Vec3};
use ridge_physics::PhysicsServer;

use crate::scene::*;

const WEIGHT: f32 = 9.81;

/// A cube of 1 kg at `position`, with damping to bring it to rest, joined to the world's origin.
fn hang(position: Vec3, desc: JointDesc) -> (PhysicsServer, BodyHandle, JointHandle) {
    let mut physics = PhysicsServer::new();
    let body = physics.thing(
        BodyDesc { linear_damping: 3.0, angular_damping: 3.0, ..BodyDesc::DYNAMIC },
        position,
        ShapeDesc::cube(1.0),
    );
    let joint = physics.create_joint(None, Some(body), desc).unwrap();
    physics.run(600);
    (physics, body, joint)
}

/// The same, on an arm of 2 m along Z, which gravity turns about +X.
fn swing(desc: JointDesc) -> (PhysicsServer, BodyHandle, JointHandle) {
    hang(Vec3::Z * 2.0, desc.between(Vec3::ZERO, Vec3::NEG_Z * 2.0))
}

fn arm(angle: f32) -> Vec3 {
    Quat::from_rotation_x(angle) * Vec3::Z * 2.0
}

#[test]
fn each_kind_of_joint_holds_its_body_where_mechanics_says() {
    let soft = |limit, stiffness| Limit { spring: Some(Spring { stiffness, damping: 1.0 }), ..limit };
    let down = Pose::new(Vec3::ZERO, Quat::from_rotation_z(-std::f32::consts::FRAC_PI_2));
    let slider = JointDesc::slider().between(down, down);
    let cone = Axes::ABOUT_X | Axes::ABOUT_Y;
    let cases = [
        (swing(JointDesc::fixed()), arm(0.0)),
        (swing(JointDesc::ball()), Vec3::NEG_Y * 2.0),
        (swing(JointDesc::hinge()), Vec3::NEG_Y * 2.0),
        (swing(JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -LARGEST, 0.5))), arm(0.5)),
        (swing(JointDesc::ball().with_limit(Limit::new(cone, 0.0, 0.6))), arm(0.6)),
        (swing(JointDesc::ball().with_limit(Limit::new(Axes::ANGULAR, 0.0, 0.7))), arm(0.7)),
        // At 0.2 past the limit the spring's 86.1 × 0.2 N·m equals the weight's 19.62 × cos(0.5).
        (swing(JointDesc::hinge().with_limit(soft(Limit::new(Axes::ABOUT_X, -0.3, 0.3), 86.1))), arm(0.5)),
        (swing(JointDesc::ball().with_limit(soft(Limit::new(cone, 0.0, 0.3), 86.1))), arm(0.5)),
        (
            swing(JointDesc::hinge().with_motor(Motor {
                spring: Spring { stiffness: 1e5, damping: 1e3 },
                ..Motor::servo(Axes::ABOUT_X, -0.5)
            })),
            arm(-0.5),
        ),
        (hang(Vec3::ZERO, slider.clone().with_limit(Limit::new(Axes::ALONG_X, -1.0, 1.5))), Vec3::NEG_Y * 1.5),
        (hang(Vec3::ZERO, slider.with_motor(Motor::servo(Axes::ALONG_X, -1.0))), Vec3::Y * (1.0 - WEIGHT / 400.0)),
        (hang(Vec3::X, JointDesc::rope(3.0)), Vec3::NEG_Y * 3.0),
        (
            hang(Vec3::NEG_Y, JointDesc::spring(1.0, Spring { stiffness: 20.0, damping: 1.0 })),
            Vec3::NEG_Y * (1.0 + WEIGHT / 20.0),
        ),
        (
            hang(Vec3::ZERO, JointDesc::spring(0.0, Spring { stiffness: 20.0, damping: 1.0 })),
            Vec3::NEG_Y * WEIGHT / 20.0,
        ),
        (hang(Vec3::Y * 3.0, JointDesc::default().with_limit(Limit::new(Axes::LINEAR, 2.0, 4.0))), Vec3::Y * 2.0),
    ];
    for (index, ((physics, body, joint), expected)) in cases.into_iter().enumerate() {
        let (position, load) = (physics.position(body), physics.joint_load(joint).unwrap());
        assert!(position.distance(expected) < 0.06, "case {index}: {position}, expected {expected}");
        assert!(load.force.distance(Vec3::Y * WEIGHT) < 0.5, "case {index}: {load:?}");
        let lever = physics.motion(body).unwrap().pose.rotation * -physics.joint(joint).unwrap().frames[1].translation;
        assert!(load.torque.distance(lever.cross(Vec3::Y * WEIGHT)) < 1.0, "case {index}: {load:?}");
    }
}

#[test]
fn a_motor_keeps_its_speed_unless_it_is_too_weak_and_can_be_changed() {
    let (mut physics, body, joint) = hang(Vec3::ZERO, JointDesc::hinge().with_motor(Motor::spin(Axes::ABOUT_X, 2.0)));
    assert_near(physics.motion(body).unwrap().angular_velocity, Vec3::X * 2.0, 0.15);
    // Damping takes 3 × 1/6 N·m for each rad/s.
    physics
        .edit_joint(joint, |desc| desc.motors[0] = Motor { max_force: Some(0.5), ..Motor::spin(Axes::ABOUT_X, -9.0) })
        .unwrap();
    physics.run(200);
    assert_near(physics.motion(body).unwrap().angular_velocity, Vec3::NEG_X, 0.1);
}

#[test]
fn joined_bodies_collide_only_on_request_static_ones_too() {
    for anchor in [BodyDesc::STATIC, BodyDesc::KINEMATIC] {
        let mut physics = PhysicsServer::new();
        let (base, body) = (physics.thing(anchor, Vec3::ZERO, ShapeDesc::cube(1.0)), physics.cube(Vec3::Y));
        let joint =
            physics.create_joint(Some(base), Some(body), JointDesc { collide: true, ..JointDesc::rope(2.0) }).unwrap();
        physics.run(20);
        assert_near(physics.position(body), Vec3::Y, 0.02);
        physics.edit_joint(joint, |desc| desc.collide = false).unwrap();
        physics.run(150);
        assert_near(physics.position(body), Vec3::NEG_Y * 2.0, 0.05);
        assert!(physics.asleep(body));

        physics.set_pose(base, Vec3::Y * 0.5).unwrap();
        physics.run(200);
        assert_near(physics.position(body), Vec3::NEG_Y * 1.5, 0.05);
        physics.free_body(base).unwrap();
        physics.run(30);
        assert!(physics.joint(joint).is_err() && physics.position(body).y < -2.5);
    }
}

#[test]
fn a_joint_keeps_its_load_when_its_body_is_put_to_sleep() {
    let mut physics = PhysicsServer::new();
    let weight = physics.thing(BodyDesc { mass: Some(2.0), ..BodyDesc::DYNAMIC }, Vec3::NEG_Y, ball(0.1));
    let rope = physics.create_joint(None, Some(weight), JointDesc::rope(1.0)).unwrap();
    assert_eq!(physics.body_joints(weight).unwrap(), [rope]);
    physics.run(15);
    physics.set_asleep(weight, true).unwrap();
    physics.run(2);
    assert_near(physics.joint_load(rope).unwrap().force, Vec3::Y * 2.0 * 9.81, 0.5);
}

#[test]
fn angular_limits_hold_a_small_body_on_a_long_arm() {
    let cone = Axes::ABOUT_X | Axes::ABOUT_Y;
    for (axes, min) in [(Axes::ABOUT_X, -0.5), (cone, 0.0), (Axes::ANGULAR, 0.0)] {
        for (side, length) in [(0.2, 1.0), (0.05, 3.0)] {
            let mut physics = PhysicsServer::new();
            let desc = BodyDesc { mass: Some(1.0), ..BodyDesc::DYNAMIC };
            let body = physics.thing(desc, Vec3::Z * length, ShapeDesc::cube(side));
            let limited = JointDesc::ball().with_limit(Limit::new(axes, min, 0.5));
            let joint = physics.create_joint(None, Some(body), limited.between(Vec3::ZERO, Vec3::NEG_Z * length));
            for _ in 0..300 {
                physics.step();
                assert!(physics.position(body).y > -length * libm::sinf(0.55), "{axes:?} on {length} m");
            }
            assert_near(physics.position(body), arm(0.5) / 2.0 * length, 0.01 * length);
            let load = physics.joint_load(joint.unwrap()).unwrap();
            assert_near(load.force, Vec3::Y * WEIGHT, 0.5);
            assert_near(load.torque, Vec3::NEG_X * WEIGHT * length * libm::cosf(0.5), 0.5 * length);
        }
    }
}

/// A cube of 1 kg that turns about X on an arm, and whose angle is followed from step to step.
struct Crank {
    physics: PhysicsServer,
    body: BodyHandle,
    joint: JointHandle,
    angle: f32,
}

impl Crank {
    fn new(desc: JointDesc, side: f32, arm: Vec3, angle: f32) -> Self {
        let mut physics = PhysicsServer::new();
        let turn = Quat::from_rotation_x(angle);
        let body = physics.thing(
            BodyDesc { mass: Some(1.0), ..WEIGHTLESS },
            Pose::new(turn * arm, turn),
            ShapeDesc::cube(side),
        );
        let joint = physics.create_joint(None, Some(body), desc.between(Vec3::ZERO, -arm)).unwrap();
        Self { physics, body, joint, angle }
    }

    fn run(&mut self, ticks: u32) -> f32 {
        for _ in 0..ticks {
            self.physics.step();
            let rotation = self.physics.motion(self.body).unwrap().pose.rotation;
            self.angle += (2.0 * libm::atan2f(rotation.x, rotation.w) - self.angle + PI).rem_euclid(TAU) - PI;
        }
        self.angle
    }

    fn spin(&self) -> f32 {
        self.physics.motion(self.body).unwrap().angular_velocity.x
    }
}

/// The sides of cubes, and their arms. Some are also set off along the axis.
const CRANKS: [(f32, Vec3); 6] = [
    (0.2, Vec3::ZERO),
    (0.2, Vec3::new(0.0, 0.0, 0.05)),
    (0.2, Vec3::Z),
    (0.05, Vec3::new(0.0, 0.0, 3.0)),
    (0.2, Vec3::new(0.7, 0.5, 1.0)),
    (2.0, Vec3::Z),
];

fn moment_of_inertia(side: f32, arm: Vec3) -> f32 {
    side * side / 6.0 + arm.y * arm.y + arm.z * arm.z
}

#[track_caller]
fn assert_close(have: f32, want: f32, slack: f32, case: impl std::fmt::Debug) {
    assert!((have - want).abs() <= slack, "{have}, expected {want} within {slack}, for {case:?}");
}

#[test]
fn a_servo_follows_its_spring_on_any_arm() {
    for (side, arm) in CRANKS {
        let inertia = moment_of_inertia(side, arm);
        let by_acceleration = Motor::servo(Axes::ABOUT_X, 1.0);
        let spring = Spring { stiffness: 400.0 * inertia, damping: 40.0 * inertia };
        for motor in [by_acceleration, Motor { spring, ignores_mass: false, ..by_acceleration }] {
            let mut crank = Crank::new(JointDesc::hinge().with_motor(motor), side, arm, 0.0);
            for tick in 1..=60 {
                // The spring is critically damped, at 20 rad/s.
                let phase = 20.0 * tick as f32 / 60.0;
                assert_close(crank.run(1), 1.0 - (1.0 + phase) * libm::expf(-phase), 0.05, (side, arm, motor, tick));
            }
        }
    }
}

#[test]
fn a_servo_moves_two_free_bodies_and_a_load_beside_its_rail() {
    let mut physics = PhysicsServer::new();
    let [first, second] = [-1.0, 2.0].map(|z| physics.thing(WEIGHTLESS, Vec3::Z * z, ShapeDesc::cube(0.2)));
    let elbow = JointDesc::hinge().between(Vec3::Z, Vec3::Z * -2.0).with_motor(Motor::servo(Axes::ABOUT_X, 0.3));
    physics.create_joint(Some(first), Some(second), elbow).unwrap();
    physics.run(15);
    let [a, b] = [first, second].map(|body| physics.motion(body).unwrap().pose.rotation);
    assert_close(a.angle_between(b), 0.96 * 0.3, 0.02, "the elbow");

    let mut lift = Crank::new(JointDesc::slider().with_motor(Motor::servo(Axes::ALONG_X, 1.0)), 0.1, Vec3::Z, 0.0);
    lift.run(15);
    assert_near(lift.physics.position(lift.body), at(0.96, 0.0, 1.0), 0.03);
}

#[test]
fn a_motor_reaches_its_speed_on_any_arm_with_no_more_than_its_torque() {
    for (side, arm) in CRANKS {
        for speed in [0.1, -3.0, 20.0] {
            let mut crank =
                Crank::new(JointDesc::hinge().with_motor(Motor::spin(Axes::ABOUT_X, speed)), side, arm, 0.0);
            crank.run(10);
            assert_close(crank.spin(), speed, 0.02 * speed.abs(), (side, arm));
        }
        let torque = 2.0 * moment_of_inertia(side, arm);
        let weak = Motor { max_force: Some(torque), ..Motor::spin(Axes::ABOUT_X, 50.0) };
        let mut crank = Crank::new(JointDesc::hinge().with_motor(weak), side, arm, 0.0);
        crank.run(60);
        assert_close(crank.spin(), 2.0, 0.05, (side, arm));
        assert_close(crank.physics.joint_load(crank.joint).unwrap().torque.x, torque, 0.05 * torque, (side, arm));
    }
}

#[test]
fn a_servo_stays_within_its_limits_and_otherwise_goes_the_short_way() {
    let cone = JointDesc::ball().with_limit(Limit::new(Axes::ABOUT_Y | Axes::ABOUT_Z, 0.0, 0.3));
    for (side, arm) in [(0.2, Vec3::ZERO), (0.2, Vec3::Z)] {
        for joint in [JointDesc::hinge(), cone.clone()] {
            for (start, target, min, max) in
                [(-2.0, 2.0, -2.2, 2.2), (3.0, -3.0, -3.1, 3.1), (0.5, 4.5, 0.2, 4.8), (0.0, -20.0, -LARGEST, LARGEST)]
            {
                let limited = joint.clone().with_limit(Limit::new(Axes::ABOUT_X, min, max));
                let slow =
                    Motor { spring: Spring { stiffness: 16.0, damping: 8.0 }, ..Motor::servo(Axes::ABOUT_X, target) };
                let mut crank = Crank::new(limited.with_motor(slow), side, arm, start);
                assert_close(crank.run(300), target, 0.01, (arm, start, &joint));
            }
        }
        let mut crank = Crank::new(JointDesc::hinge().with_motor(Motor::servo(Axes::ABOUT_X, 2.0)), side, arm, -2.0);
        assert_close(crank.run(100), 2.0 - TAU, 0.01, arm);
    }
}

#[test]
fn limits_of_any_width_stop_a_motor_and_a_coasting_body() {
    for (side, arm) in CRANKS {
        for (min, max) in [(-1.0, 0.5), (-PI, PI), (-4.5, 4.5), (-20.0, 7.0), (-0.5, 13.0)] {
            let limited = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, min, max));
            let mut crank = Crank::new(limited.clone().with_motor(Motor::spin(Axes::ABOUT_X, 4.0)), side, arm, 0.0);
            assert_close(crank.run(240), max, 0.02, (side, arm));
            crank.physics.edit_joint(crank.joint, |desc| desc.motors[0].velocity = -15.0).unwrap();
            assert_close(crank.run(240), min, 0.02, (side, arm));

            let mut crank = Crank::new(limited, side, arm, 0.0);
            crank.physics.set_velocity(crank.body, Vec3::X.cross(arm) * 10.0, Vec3::X * 10.0).unwrap();
            let farthest = (0..300).map(|_| crank.run(1)).fold(0.0, f32::max);
            assert_close(farthest, max, 0.05, (side, arm));
        }
    }
}

#[test]
fn turns_are_counted_at_more_than_half_of_one_in_a_step() {
    let limited = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -LARGEST, 100.0));
    let mut crank = Crank::new(limited.with_motor(Motor::spin(Axes::ABOUT_X, -200.0)), 0.2, Vec3::ZERO, 0.0);
    crank.physics.run(30);
    assert_close(crank.spin(), -200.0, 1.0, "the spin");
    crank.physics.edit_joint(crank.joint, |desc| desc.motors[0].velocity = 20.0).unwrap();
    crank.physics.run(550);
    assert_close(crank.spin(), 20.0, 0.1, "the spin short of the limit");
    crank.physics.run(60);
    assert_close(crank.spin(), 0.0, 0.1, "the spin at the limit");
}

#[test]
fn a_soft_limit_beyond_half_a_turn_balances_a_torque() {
    for (side, arm) in CRANKS {
        let inertia = moment_of_inertia(side, arm);
        for max in [0.0, 3.0, 4.0, 9.0] {
            let spring = Some(Spring { stiffness: 20.0 * inertia, damping: 8.0 * inertia });
            let limit = Limit { spring, ..Limit::new(Axes::ABOUT_X, 0.0, max) };
            let motor = Motor { max_force: Some(10.0 * inertia), ..Motor::spin(Axes::ABOUT_X, 3.0) };
            let mut crank = Crank::new(JointDesc::hinge().with_limit(limit).with_motor(motor), side, arm, 0.0);
            assert_close(crank.run(500), max + 0.5, 0.03, (side, arm));
        }
    }
}

#[test]
fn a_joint_starts_on_the_turn_that_is_within_its_limits() {
    let mut crank = Crank::new(JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, 6.0, 20.0)), 0.2, Vec3::Z, 7.0);
    assert_close(crank.run(60), 7.0, 1e-3, "a joint at rest");
}

#[test]
fn the_count_of_turns_is_rewound_saved_and_in_the_checksum() {
    let limited = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -1.0, 15.0));
    let mut crank = Crank::new(limited.with_motor(Motor::spin(Axes::ABOUT_X, 5.0)), 0.2, Vec3::Z, 0.0);
    let wound = crank.run(60);
    let snapshot = crank.physics.snapshot();
    let loads = [true, false].map(|with_solver| reload(&crank.physics, with_solver));
    assert_close(crank.run(200), 15.0, 0.02, "the first run");
    let checksum = crank.physics.checksum();
    crank.physics.restore(&snapshot);
    crank.physics.run(200);
    assert_eq!(crank.physics.checksum(), checksum);
    for physics in loads {
        let mut loaded = Crank { physics, angle: wound, ..crank };
        assert_close(loaded.run(200), 15.0, 0.02, "a loaded run");
    }

    // Two joints differ only in their counts, once their bodies are put in the same place.
    let checksums = [1.0, 10.0].map(|speed| {
        let limited = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -50.0, 50.0));
        let mut crank = Crank::new(limited, 0.2, Vec3::ZERO, 0.0);
        crank.physics.set_velocity(crank.body, Vec3::ZERO, Vec3::X * speed).unwrap();
        crank.run(60);
        crank.physics.set_motion(crank.body, Motion::default()).unwrap();
        crank.physics.checksum()
    });
    assert_ne!(checksums[0], checksums[1]);
}

#[test]
fn changing_a_target_disturbs_nothing_else() {
    // A servo without stiffness ignores its position, so a chain must move to the bit as if that were left alone.
    let ends = [false, true].map(|is_edited| {
        let mut physics = PhysicsServer::new();
        let mut last = None;
        let mut joints = Vec::new();
        for link in 0..5 {
            let body = Some(physics.thing(BodyDesc::DYNAMIC, Vec3::Z * (link as f32 + 1.0), ShapeDesc::cube(0.5)));
            let hinge = JointDesc::hinge().between(Vec3::ZERO, Vec3::NEG_Z).with_motor(Motor::spin(Axes::ABOUT_X, 1.0));
            joints.push(physics.create_joint(last, body, hinge).unwrap());
            last = body;
        }
        for tick in 0..60 {
            if is_edited {
                physics.edit_joint(joints[1], |desc| desc.motors[0].position = tick as f32).unwrap();
            }
            physics.step();
        }
        (physics.position(last.unwrap()), physics.joint_load(joints[1]).unwrap())
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn a_hub_of_many_joints_sleeps_and_wakes() {
    let mut physics = PhysicsServer::new();
    let hub = physics.thing(WEIGHTLESS, Vec3::ZERO, ShapeDesc::cube(1.0));
    for index in 0..300 {
        let body = physics.thing(WEIGHTLESS, at((index % 100) as f32, 5.0, (index / 100) as f32), ball(0.1));
        physics.create_joint(Some(hub), Some(body), JointDesc::rope(500.0)).unwrap();
    }
    for _ in 0..2 {
        physics.step();
        physics = reload(&physics, true);
        assert!(!physics.asleep(hub));
        physics.run(40);
        assert_eq!(physics.solver_load(), (0, 0));
        physics.set_asleep(hub, false).unwrap();
    }
}

#[test]
fn a_preloaded_spring_holds_a_weight_against_its_limit() {
    // Each spring pushes up with about twice the weight.
    let preload = |axis| Motor {
        spring: Spring { stiffness: 40.0, damping: 0.0 },
        ignores_mass: false,
        ..Motor::servo(axis, -0.5)
    };
    let lid = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, 0.0, 1.0)).with_motor(preload(Axes::ABOUT_X));
    let down = Pose::new(Vec3::ZERO, Quat::from_rotation_z(-PI / 2.0));
    let strut = JointDesc::slider().with_limit(Limit::new(Axes::ALONG_X, 0.0, 1.0)).with_motor(preload(Axes::ALONG_X));
    for (place, desc) in [(Vec3::Z, lid.between(Vec3::ZERO, Vec3::NEG_Z)), (Vec3::ZERO, strut.between(down, down))] {
        let (physics, body, joint) = hang(place, desc);
        assert_near(physics.position(body), place, 0.002);
        assert_near(physics.joint_load(joint).unwrap().force, Vec3::Y * WEIGHT, 0.5);
    }
}

#[test]
fn hundreds_of_motors_stall_at_their_limits_while_joints_come_and_go() {
    for arm in [Vec3::ZERO, Vec3::Z] {
        let mut physics = PhysicsServer::new();
        let limited = JointDesc::hinge().with_limit(Limit::new(Axes::ABOUT_X, -1.0, 0.5));
        let desc = limited.with_motor(Motor::spin(Axes::ABOUT_X, 5.0));
        let mut bodies = Vec::new();
        for index in 0..300 {
            let pivot = Vec3::X * index as f32;
            let body =
                physics.thing(BodyDesc { can_sleep: false, ..BodyDesc::DYNAMIC }, pivot + arm, ShapeDesc::cube(0.2));
            physics.create_joint(None, Some(body), desc.clone().between(pivot, -arm)).unwrap();
            bodies.push(body);
        }
        for body in bodies.drain(..20) {
            physics.run(5);
            physics.free_body(body).unwrap();
        }
        for body in bodies {
            let motion = physics.motion(body).unwrap();
            assert_close(motion.pose.rotation.to_scaled_axis().x, 0.5, 0.01, arm);
            assert_close(motion.angular_velocity.x, 0.0, 0.1, arm);
        }
    }
}

#[test]
fn servos_hold_an_arm_out_on_a_ball_joint() {
    let target = Quat::from_rotation_y(0.6);
    for arm in [Vec3::Z, at(0.0, 0.6, 0.8), at(0.6, 0.0, 0.8)] {
        let mut physics = PhysicsServer::new();
        let body = physics.thing(BodyDesc::DYNAMIC, arm, ShapeDesc::cube(0.3));
        let mut desc = JointDesc::ball().between(Vec3::ZERO, -arm);
        for (axis, angle) in [(Axes::ABOUT_X, 0.0), (Axes::ABOUT_Y, 0.6), (Axes::ABOUT_Z, 0.0)] {
            let spring = Spring { stiffness: 20_000.0, damping: 2000.0 };
            desc = desc.with_motor(Motor { spring, ignores_mass: false, ..Motor::servo(axis, angle) });
        }
        physics.create_joint(None, Some(body), desc).unwrap();
        physics.run(180);
        assert_near(physics.position(body), target * arm, 0.05);
        assert!(physics.asleep(body), "{arm}");
    }
}
