//! Bodies and colliders that only the host may move.

use ridge_data::{BodyDesc, BodyKind, ErrorKind, Motion, Pose, ShapeDesc, Vec3};
use ridge_physics::{CharacterDesc, PhysicsServer};

use crate::scene::*;

#[test]
fn a_driven_body_refuses_the_servers_own_moving_calls() {
    let mut physics = PhysicsServer::new();
    let body = physics.create_character(CharacterDesc::default(), Vec3::ZERO).unwrap();
    let free = physics.cube(Vec3::X * 5.0);
    physics.drive_body(body, Some(BodyKind::Kinematic)).unwrap();
    let before = physics.checksum();
    let refusals = [
        physics.set_pose(body, Vec3::X),
        physics.set_velocity(body, Vec3::X, Vec3::ZERO),
        physics.set_motions([(free, Vec3::Y.into()), (body, Vec3::X.into())]),
        physics.move_kinematic(body, Vec3::X),
        physics.move_character(body, Vec3::X).map(drop),
        physics.turn_character(body, 1.0),
    ];
    for refusal in refusals {
        assert_eq!(refusal.unwrap_err().kind(), ErrorKind::BadArgument);
    }
    assert_eq!(physics.checksum(), before);

    physics.set_asleep(body, true).unwrap();
    physics.set_driven_motion(body, Motion::from(Vec3::Y)).unwrap();
    assert_eq!(physics.position(body), Vec3::Y);
    physics.drive_body(body, None).unwrap();
    physics.set_pose(body, Vec3::X).unwrap();
}

#[test]
fn a_driven_body_acts_as_another_kind_and_keeps_its_description() {
    let mut physics = PhysicsServer::new();
    let lift = physics.cube(Vec3::ZERO);
    let load = physics.cube(Vec3::Y);
    assert!(physics.set_driven_target(lift, Pose::IDENTITY).is_err(), "a dynamic body takes no target");
    physics.drive_body(lift, Some(BodyKind::Kinematic)).unwrap();
    for tick in 1..=100 {
        physics.apply_impulse(lift, Vec3::X, None).unwrap();
        physics.set_driven_target(lift, (Vec3::Y * tick as f32 / 100.0).into()).unwrap();
        physics.step();
    }
    assert_eq!(physics.position(lift), Vec3::Y);
    assert_near(physics.position(load), Vec3::Y * 2.0, 0.02);
    assert_eq!(*physics.body(lift).unwrap(), BodyDesc::DYNAMIC);
    assert_eq!(physics.acting_kind(lift).unwrap(), BodyKind::Kinematic);

    physics.run(2);
    physics.drive_body(lift, None).unwrap();
    physics.run(60);
    assert_near(physics.position(lift), Vec3::Y * (1.0 - 9.81 / 2.0), 0.2);
}

#[test]
fn being_driven_is_rewound_and_saved() {
    for kind in [BodyKind::Kinematic, BodyKind::Static] {
        let mut physics = PhysicsServer::new();
        let body = physics.cube(Vec3::ZERO);
        let undriven = physics.snapshot();
        let undriven_checksum = physics.checksum();
        physics.drive_body(body, Some(kind)).unwrap();
        assert_ne!(physics.checksum(), undriven_checksum);
        let driven = physics.snapshot();

        physics.restore(&undriven);
        assert_eq!(physics.acting_kind(body).unwrap(), BodyKind::Dynamic);
        physics.set_pose(body, Vec3::X).unwrap();
        physics.restore(&driven);
        for mut server in [reload(&physics, true), reload(&physics, false), physics] {
            assert_eq!(server.acting_kind(body).unwrap(), kind);
            assert!(server.set_pose(body, Vec3::X).is_err());
            server.run(10);
            assert_eq!(server.position(body), Vec3::ZERO);
        }
    }
}

#[test]
fn only_the_host_moves_a_collider_that_has_an_owner() {
    let mut physics = PhysicsServer::new();
    let collider = physics.block(Vec3::ZERO, Vec3::ONE);
    let body = physics.create_body(BodyDesc::KINEMATIC, Vec3::X).unwrap();
    physics.set_collider_owner(collider, 7).unwrap();
    assert!(physics.attach_collider(collider, Some(body), Pose::IDENTITY).is_err());
    assert!(physics.edit_collider(collider, |desc| desc.pose = Vec3::Y.into()).is_err());
    physics.edit_collider(collider, |desc| desc.density = 2.0).unwrap();

    for offset in [Vec3::Y, Vec3::Z] {
        physics.move_owned_collider(collider, Some(body), offset.into()).unwrap();
        assert_eq!(physics.collider_pose(collider).unwrap().translation, Vec3::X + offset);
        assert_eq!(physics.body_colliders(body).unwrap(), [collider]);
    }
}

#[test]
fn the_host_sees_what_calls_have_left_for_the_next_step() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let [pushed, _, reshaped, freed] = [0.0, 3.0, 6.0, 9.0].map(|x| physics.cube(at(x, 0.5, 0.0)));
    physics.run(2);
    assert_eq!((physics.touched_bodies().count(), physics.queued_events()), (0, 0));

    physics.free_body(freed).unwrap();
    physics.add_collider(Some(reshaped), ShapeDesc::cube(0.5), Default::default()).unwrap();
    physics.apply_force(pushed, Vec3::X, None).unwrap();
    assert_eq!(physics.touched_bodies().collect::<Vec<_>>(), [(pushed, false), (reshaped, true)]);
    assert_eq!(physics.queued_events(), 1);
}
