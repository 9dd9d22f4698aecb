use ridge_data::{BodyDesc, BodyHandle, ColliderHandle, Motion, ShapeDesc, Vec3};
use ridge_physics::{PhysicsServer, Settings};

use crate::scene::*;

fn sleeping_stack() -> (PhysicsServer, ColliderHandle, [BodyHandle; 4]) {
    let mut physics = PhysicsServer::new();
    let (floor, stack) = (physics.floor(), physics.stack(0.0, 0.0));
    physics.run(60);
    assert!(stack.iter().all(|&body| physics.asleep(body)));
    assert_eq!(physics.solver_load(), (0, 0));
    (physics, floor, stack)
}

#[test]
fn a_sleeping_stack_falls_when_its_floor_goes_or_gravity_turns() {
    let changes: [fn(&mut PhysicsServer, ColliderHandle); 7] = [
        |physics, floor| physics.free_collider(floor).unwrap(),
        |physics, floor| physics.edit_collider(floor, |desc| desc.pose.translation.y -= 50.0).unwrap(),
        |physics, floor| physics.edit_collider(floor, |desc| desc.enabled = false).unwrap(),
        |physics, floor| physics.edit_collider(floor, |desc| desc.sensor = true).unwrap(),
        |physics, floor| physics.edit_collider(floor, |desc| desc.filter.mask = 0).unwrap(),
        |physics, floor| physics.replace_shape(physics.collider_shape(floor).unwrap(), ball(0.001)).unwrap(),
        |physics, _| physics.set_settings(Settings { gravity: Vec3::Y * 9.81, ..Default::default() }).unwrap(),
    ];
    for (index, change) in changes.iter().enumerate() {
        let (mut physics, floor, stack) = sleeping_stack();
        let before = physics.snapshot();
        change(&mut physics, floor);
        physics.run(15);
        assert!((physics.position(stack[3]).y - 3.5).abs() > 0.25, "change {index}: {}", physics.position(stack[3]));

        physics.restore(&before);
        physics.run(15);
        assert!(stack.iter().all(|&body| physics.asleep(body)));
    }
}

#[test]
fn bodies_made_asleep_never_enter_the_solver_until_they_lose_their_support() {
    let mut physics = PhysicsServer::new();
    let support = physics.thing(BodyDesc::STATIC, at(0.0, -0.5, 0.0), ShapeDesc::cube(1.0));
    let asleep = |y| Motion { asleep: true, ..at(0.0, y, 0.0).into() };
    let stack = [0.5, 1.5, 2.5].map(|y| physics.thing(BodyDesc::DYNAMIC, asleep(y), ShapeDesc::cube(1.0)));
    physics.step();
    assert_eq!(physics.solver_load(), (0, 0));
    physics.set_pose(support, Vec3::X * 9.0).unwrap();
    physics.run(30);
    assert!(physics.position(stack[2]).y < 1.5);
}

#[test]
fn a_woken_stack_barely_stirs_and_sleeps_again_in_silence() {
    let (mut physics, _, stack) = sleeping_stack();
    let before = stack.map(|body| physics.position(body));
    physics.set_asleep(stack[3], false).unwrap();
    assert_eq!(physics.run(1), []);
    assert_eq!(physics.solver_load(), (4, 5));
    assert_eq!(physics.run(90), []);
    stack.iter().zip(before).for_each(|(&body, before)| assert_near(physics.position(body), before, 0.003));
    assert_eq!(physics.solver_load(), (0, 0));
}

#[test]
fn a_struck_body_does_not_pass_through_a_wall_that_nothing_was_near() {
    for gap in [0.6, 1.0, 1.7, 2.5, 6.0] {
        let mut physics = PhysicsServer::new();
        physics.block(at(gap, 0.0, 0.0), at(0.02, 40.0, 40.0));
        let light = physics.thing(BodyDesc { mass: Some(0.01), ..WEIGHTLESS }, Vec3::ZERO, ball(0.1));
        physics.run(60);
        // Its mask keeps the heavy one from bringing the wall in.
        let heavy = physics.thing(
            BodyDesc { mass: Some(1000.0), ..WEIGHTLESS },
            moving(at(-0.21, 0.0, 0.0), Vec3::X * 200.0),
            ball(0.1),
        );
        physics.edit_collider(physics.part(light), |desc| desc.filter.layers = 3).unwrap();
        physics.edit_collider(physics.part(heavy), |desc| desc.filter.mask = 2).unwrap();
        physics.step();
        assert!(physics.position(light).x > 0.4);
        physics.free_body(heavy).unwrap();
        for _ in 0..10 {
            assert!(physics.position(light).x < gap, "with a gap of {gap}: {}", physics.position(light));
            physics.step();
        }
    }
}

#[test]
fn a_wall_put_in_the_way_of_a_slow_body_stops_it() {
    let mut physics = PhysicsServer::new();
    let body = physics.thing(WEIGHTLESS, moving(Vec3::ZERO, Vec3::X * 0.3), ball(0.5));
    physics.run(2);
    physics.block(Vec3::X * 0.65, at(0.2, 2.0, 2.0));
    for _ in 0..60 {
        physics.step();
        assert!(physics.position(body).x < 0.06);
    }
}

#[test]
fn waking_does_not_spread_across_gaps() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let row: Vec<_> = (0..50).map(|index| physics.cube(at(index as f32 * 1.05, 0.5, 0.0))).collect();
    physics.run(60);
    physics.edit_body(row[0], |desc| desc.can_sleep = false).unwrap();
    for _ in 0..60 {
        physics.step();
        assert_eq!(physics.solver_load(), (1, 2));
    }
}

#[test]
fn the_solver_holds_only_what_is_near_a_ball_that_crosses_a_level() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    for (x, z) in (0..40).flat_map(|x| (0..10).map(move |z| (x as f32 * 3.0, z as f32 * 3.0))) {
        physics.block(at(x, 0.5, -1.15 - z), Vec3::ONE);
        physics.stack(x, z + 3.0);
    }
    physics.run(60);
    let ball = physics.thing(BodyDesc::DYNAMIC, moving(at(-3.0, 0.5, 0.0), Vec3::X * 20.0), ball(0.5));
    for _ in 0..400 {
        physics.step();
        assert!(matches!(physics.solver_load(), (1, 2..8)), "{:?}", physics.solver_load());
    }
    assert!(physics.position(ball).x > 80.0);
}

#[test]
fn a_heap_goes_to_sleep_for_good() {
    let (mut physics, mut rng) = (PhysicsServer::new(), fastrand::Rng::with_seed(2));
    physics.floor();
    (0..120).for_each(|index| _ = physics.cube(at(rng.f32() * 5.0, 1.0 + index as f32 * 1.1, rng.f32() * 5.0)));
    physics.run(1200);
    assert_eq!(physics.solver_load(), (0, 0));
}

#[test]
fn changing_the_floor_or_a_crate_in_every_tick_leaves_nothing_behind() {
    let mut physics = PhysicsServer::new();
    let floor = physics.floor();
    let desc = BodyDesc { can_sleep: false, ..BodyDesc::DYNAMIC };
    let place = |index: u32| at(index as f32 * 1.01, 0.5, 0.0);
    let crates: Vec<_> = (0..20).map(|index| physics.thing(desc, place(index), ShapeDesc::cube(1.0))).collect();
    let [early, late] = [20, 400].map(|ticks| {
        for tick in 0..ticks {
            for collider in [floor, physics.part(crates[7])] {
                physics.edit_collider(collider, |desc| desc.surface.friction = 0.5 + (tick % 2) as f32 / 10.0).unwrap();
            }
            physics.step();
        }
        physics.save_solver().len()
    });
    assert!(late < early + early / 20, "{early} bytes grew to {late}");
}
