use ridge_data::{Axes, BodyDesc, BodyHandle, JointDesc, JointHandle, LARGEST, Limit, Motor, Pose, Quat, ShapeDesc};
use ridge_data::{Spring, Vec3};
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
