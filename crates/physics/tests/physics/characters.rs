use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, Pose, Quat, ShapeDesc, Vec3};
use ridge_physics::{CharacterDesc, CharacterMove, EventKind, PhysicsServer};

use crate::scene::*;

fn on_a_floor() -> (PhysicsServer, BodyHandle) {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let character = physics.create_character(CharacterDesc::default(), Vec3::ZERO).unwrap();
    (physics, character)
}

/// Walks at `velocity` under gravity, as a game would, and returns every move.
fn walk(physics: &mut PhysicsServer, character: BodyHandle, velocity: Vec3, ticks: u32) -> Vec<CharacterMove> {
    let mut falling = 0.0;
    let mut tick = || {
        falling += 9.81 / 60.0;
        let outcome = physics.move_character(character, (velocity - Vec3::Y * falling) / 60.0).unwrap();
        falling *= f32::from(outcome.ground.is_none());
        physics.step();
        outcome
    };
    (0..ticks).map(|_| tick()).collect()
}

/// A slope that rises along +X from x = 2.
fn ramp(physics: &mut PhysicsServer, degrees: f32) {
    let pose = Pose::new(Vec3::X * 2.0, Quat::from_rotation_z(degrees.to_radians())) * Pose::from(at(10.0, -0.5, 0.0));
    physics
        .add_collider(None, ShapeDesc::Box { size: at(20.0, 1.0, 8.0) }, ColliderDesc { pose, ..Default::default() })
        .unwrap();
}

#[test]
fn it_walks_at_its_speed_and_slides_along_a_wall() {
    let (mut physics, character) = on_a_floor();
    let wall = physics.block(Vec3::X * 2.5, at(1.0, 9.0, 40.0));
    let moves = walk(&mut physics, character, at(3.0, 0.0, 3.0), 120);
    assert_near(physics.position(character), at(1.64, 0.01, 6.0), 0.1);
    assert_eq!(moves.iter().find(|outcome| outcome.ground.is_none()), None);
    let bump = moves[119].hits.iter().find(|hit| hit.on.collider == wall).unwrap();
    // GJK finds the normal between a capsule and a wall that it runs along to about a degree.
    assert_near(bump.normal, Vec3::NEG_X, 0.02);
}

#[test]
fn it_climbs_gentle_slopes_and_low_steps_only() {
    for (degrees, climbs) in [(30.0, true), (45.0, true), (60.0, false)] {
        let (mut physics, character) = on_a_floor();
        ramp(&mut physics, degrees);
        walk(&mut physics, character, Vec3::X * 3.0, 180);
        assert_eq!(physics.position(character).y > 1.0, climbs, "{degrees}°: {}", physics.position(character));
    }
    for (height, speed, climbs) in
        [(0.15, 3.0, true), (0.3, 3.0, true), (0.3, 1.0, true), (0.3, 8.0, true), (0.55, 3.0, false)]
    {
        let (mut physics, character) = on_a_floor();
        physics.block(at(22.0, 0.0, 0.0), at(40.0, 2.0 * height, 8.0));
        walk(&mut physics, character, Vec3::X * speed, 240);
        assert_eq!(
            physics.position(character).x > 3.0,
            climbs,
            "a step of {height} at {speed}: {}",
            physics.position(character)
        );
    }
}

#[test]
fn it_stands_still_on_a_slope_keeps_to_it_downhill_and_can_jump_off() {
    let (mut physics, character) = on_a_floor();
    ramp(&mut physics, 30.0);
    physics.set_pose(character, at(12.0, 6.0, 0.0)).unwrap();
    walk(&mut physics, character, Vec3::ZERO, 60);
    let standing = physics.position(character);
    walk(&mut physics, character, Vec3::ZERO, 120);
    assert_near(physics.position(character), standing, 0.005);

    assert!(walk(&mut physics, character, Vec3::NEG_X * 6.0, 120).iter().all(|outcome| outcome.ground.is_some()));
    assert_eq!(physics.move_character(character, Vec3::Y * 0.03).unwrap().ground, None);
}

#[test]
fn it_rides_a_platform_that_rises_travels_and_turns() {
    let mut physics = PhysicsServer::new();
    let platform = physics.thing(BodyDesc::KINEMATIC, Vec3::NEG_Y * 0.5, ShapeDesc::Box { size: at(6.0, 1.0, 6.0) });
    let character = physics.create_character(CharacterDesc::default(), Vec3::X * 2.0).unwrap();
    walk(&mut physics, character, Vec3::ZERO, 60);
    for climb in [4.0, -4.0] {
        physics.set_velocity(platform, at(3.0, climb, 0.0), Vec3::Y).unwrap();
        assert!(walk(&mut physics, character, Vec3::ZERO, 90).iter().all(|outcome| outcome.ground.is_some()));
    }
    physics.set_velocity(platform, Vec3::ZERO, Vec3::ZERO).unwrap();
    walk(&mut physics, character, Vec3::ZERO, 1);
    assert_near(
        physics.motion(platform).unwrap().pose.inverse() * physics.position(character),
        at(2.0, 0.51, 0.0),
        0.05,
    );
}

#[test]
fn it_pushes_light_bodies_far_and_heavy_ones_hardly_and_sets_off_sensors() {
    let pushed = [5.0, 50_000.0].map(|mass| {
        let (mut physics, character) = on_a_floor();
        let body =
            physics.thing(BodyDesc { mass: Some(mass), ..BodyDesc::DYNAMIC }, at(2.0, 0.5, 0.0), ShapeDesc::cube(1.0));
        physics.run(60);
        physics.sensor(Vec3::ZERO, Vec3::ONE);
        physics.step();
        assert_eq!(physics.events()[0].kind, EventKind::Entered);
        walk(&mut physics, character, Vec3::X * 2.0, 180);
        physics.position(body).x - 2.0
    });
    assert!(pushed[0] > 3.0 && pushed[1] < 0.05, "{pushed:?}");
}

#[test]
fn a_moving_wall_pushes_it_and_standing_still_costs_nothing() {
    let (mut physics, character) = on_a_floor();
    let wall = physics.thing(
        BodyDesc::KINEMATIC,
        moving(at(-2.0, 1.0, 0.0), Vec3::X * 2.0),
        ShapeDesc::Box { size: at(1.0, 4.0, 4.0) },
    );
    walk(&mut physics, character, Vec3::ZERO, 120);
    assert_near(physics.position(character), Vec3::X * 2.85, 0.08);
    physics.free_body(wall).unwrap();
    walk(&mut physics, character, Vec3::ZERO, 90);
    assert_eq!(physics.solver_load(), (0, 0));
}
