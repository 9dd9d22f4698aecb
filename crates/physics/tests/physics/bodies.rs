use ridge_data::{Axes, BodyDesc, BodyKind, Bounds, ColliderDesc, Combine, Filter, Motion, Pose, Quat, ShapeDesc};
use ridge_data::{Surface, Vec2, Vec3};
use ridge_physics::{DebugKind, PhysicsServer, Settings};

use crate::scene::*;

fn quad(size: f32) -> ShapeDesc {
    let vertices = [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)].map(|(x, z)| at(x, 0.0, z) * size).into();
    ShapeDesc::Mesh { vertices, triangles: vec![[0, 2, 1], [1, 2, 3]] }
}

fn grounds() -> [ShapeDesc; 3] {
    [
        ShapeDesc::Plane,
        quad(50.0),
        ShapeDesc::HeightField { columns: 9, heights: vec![0.0; 63], size: Vec2::splat(100.0) },
    ]
}

/// Each rests with its origin at a height of 0.5.
fn solids() -> Vec<ShapeDesc> {
    let cube = ridge_data::MeshDesc::cuboid(Vec3::ONE);
    vec![
        ball(0.5),
        ShapeDesc::cube(1.0),
        ShapeDesc::capsule(0.0, 0.5),
        ShapeDesc::Capsule { height: 0.1, bottom_radius: 0.45, top_radius: 0.4 },
        ShapeDesc::cylinder(1.0, 0.7),
        ShapeDesc::Cylinder { height: 1.0, bottom_radius: 0.8, top_radius: 0.4 },
        ShapeDesc::cone(1.0, 0.8),
        ShapeDesc::Hull { points: cube.positions.clone() },
        ShapeDesc::Compound { parts: [-1.0, 1.0].map(|x| (at(x, 0.0, 0.0).into(), ShapeDesc::cube(1.0))).into() },
        ShapeDesc::Mesh { triangles: cube.triangles().collect(), vertices: cube.positions },
    ]
}

#[test]
fn every_shape_comes_to_rest_on_every_ground_and_is_outlined() {
    for (ground, solid) in grounds().iter().flat_map(|ground| solids().into_iter().map(move |solid| (ground, solid))) {
        let mut physics = PhysicsServer::new();
        physics.add_collider(None, ground.clone(), Default::default()).unwrap();
        let body = physics.thing(BodyDesc::DYNAMIC, at(3.0, 0.6, 7.0), solid.clone());
        physics.run(90);
        assert!(
            (physics.position(body).y - 0.5).abs() < 0.06,
            "{1} for {0:.50} on {ground:?}",
            format!("{solid:?}"),
            physics.position(body)
        );

        let lines = physics.debug_lines(Bounds::around(at(3.0, 0.0, 7.0), Vec3::splat(3.0)));
        assert!(lines.iter().any(|line| line.kind == DebugKind::Static));
        let own = lines.iter().filter(|line| matches!(line.kind, DebugKind::Asleep | DebugKind::Awake));
        assert!((Bounds::of(own.flat_map(|line| line.ends)).unwrap().min.y).abs() < 0.06, "{solid:?}");
    }
}

#[test]
fn a_fast_convex_body_does_not_pass_through_static_geometry() {
    let thin = ShapeDesc::Box { size: at(100.0, 0.02, 100.0) };
    for ground in grounds().into_iter().chain([thin]) {
        for solid in solids().into_iter().filter(|solid| !matches!(solid, ShapeDesc::Mesh { .. })) {
            let mut physics = PhysicsServer::new();
            physics.add_collider(None, ground.clone(), Default::default()).unwrap();
            let body = physics.thing(
                BodyDesc::DYNAMIC,
                moving(at(3.0, 12.3, 7.0), at(0.0, -300.0, 0.0)),
                solid.scaled(Vec3::splat(0.2)),
            );
            physics.run(12);
            assert!(physics.position(body).y > -0.05, "{solid:?} went through {ground:?}: {}", physics.position(body));
        }
    }
}

#[test]
fn a_bullet_hits_a_sleeping_body_that_it_would_have_skipped() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let target = physics.cube(at(0.0, 0.5, 0.0));
    physics.run(60);
    let bullet = physics.thing(
        BodyDesc { bullet: true, mass: Some(0.1), ..WEIGHTLESS },
        moving(at(-12.0, 0.5, 0.0), Vec3::X * 300.0),
        ball(0.05),
    );
    physics.run(10);
    assert!(physics.position(target).x > 1.0 && physics.position(bullet).x < physics.position(target).x);
}

#[test]
fn forces_last_one_step_and_impulses_act_at_once() {
    let mut physics = PhysicsServer::new();
    let body = physics.thing(BodyDesc { mass: Some(2.0), ..WEIGHTLESS }, Vec3::ZERO, ShapeDesc::cube(1.0));
    physics.apply_force(body, Vec3::X * 60.0, None).unwrap();
    physics.apply_force(body, Vec3::X * 60.0, None).unwrap();
    physics.run(10);
    assert_near(physics.motion(body).unwrap().linear_velocity, Vec3::X, 1e-4);

    physics.apply_impulse(body, Vec3::Z * 2.0, Some(physics.position(body) + Vec3::Y)).unwrap();
    assert_near(physics.motion(body).unwrap().linear_velocity, at(1.0, 0.0, 1.0), 1e-4);
    // A cube of 2 kg has a moment of 1/3.
    assert_near(physics.motion(body).unwrap().angular_velocity, Vec3::X * 6.0, 1e-3);
    physics.apply_angular_impulse(body, Vec3::NEG_X * 2.0).unwrap();
    physics.apply_torque(body, Vec3::Y * 20.0).unwrap();
    physics.run(5);
    assert_near(physics.motion(body).unwrap().angular_velocity, Vec3::Y, 1e-2);
}

#[test]
fn mass_follows_the_colliders_unless_it_is_given() {
    let mut physics = PhysicsServer::new();
    let body = physics.cube(Vec3::ZERO);
    let heavy = ColliderDesc { pose: (Vec3::X * 4.0).into(), density: 3.0, ..Default::default() };
    let second = physics.add_collider(Some(body), ShapeDesc::cube(1.0), heavy).unwrap();
    let mass = physics.mass_properties(body).unwrap();
    assert_near(mass.center_of_mass.with_y(mass.mass), at(3.0, 4.0, 0.0), 1e-4);

    physics.free_collider(second).unwrap();
    physics.edit_body(body, |desc| desc.mass = Some(6.0)).unwrap();
    assert_near(physics.mass_properties(body).unwrap().inertia.moments, Vec3::ONE, 1e-4);
}

#[test]
fn damping_gravity_scale_and_locks_apply() {
    let mut physics = PhysicsServer::new();
    let mut thrown = |x, desc| physics.thing(desc, moving(Vec3::X * x, Vec3::Z), ball(0.5));
    let damped = thrown(0.0, BodyDesc { linear_damping: 1.0, ..WEIGHTLESS });
    let rising = thrown(5.0, BodyDesc { gravity_scale: -0.5, ..BodyDesc::DYNAMIC });
    let locked = thrown(10.0, BodyDesc { locked: Axes::ALONG_Y | Axes::ANGULAR, ..BodyDesc::DYNAMIC });
    physics.apply_impulse(locked, Vec3::Y, Some(at(11.0, 0.0, 0.0))).unwrap();
    physics.run(60);
    assert_near(physics.motion(damped).unwrap().linear_velocity, Vec3::Z * 0.368, 0.01);
    assert_near(physics.motion(rising).unwrap().linear_velocity, at(0.0, 4.905, 1.0), 0.01);
    assert_eq!(physics.motion(locked).unwrap().pose.rotation, Quat::IDENTITY);
    assert_near(physics.position(locked), at(10.0, 0.0, 1.0), 1e-3);
}

#[test]
fn settings_apply_and_are_rewound() {
    let mut physics = PhysicsServer::new();
    let (body, before) = (physics.cube(Vec3::ZERO), physics.snapshot());
    physics.set_settings(Settings { gravity: Vec3::X, tick_rate: 20.0, solver_iterations: 8 }).unwrap();
    physics.run(40);
    assert_near(physics.position(body), Vec3::X * 2.0, 0.01);
    physics.restore(&before);
    assert_eq!(physics.settings(), Settings::default());
}

#[test]
fn a_kinematic_body_reaches_its_target_carries_its_load_and_stops() {
    let mut physics = PhysicsServer::new();
    let platform = physics.thing(BodyDesc::KINEMATIC, Vec3::ZERO, ShapeDesc::Box { size: at(4.0, 1.0, 4.0) });
    let load = physics.cube(Vec3::Y);
    physics.run(60);
    assert_eq!(physics.solver_load(), (0, 0));
    for tick in 1..=120 {
        let target = Pose::new(at(1.0, 0.5, 0.0) * tick as f32 / 120.0, Quat::from_rotation_y(tick as f32 / 200.0));
        physics.move_kinematic(platform, target).unwrap();
        physics.step();
        assert_eq!(physics.motion(platform).unwrap().pose, target);
    }
    physics.run(90);
    assert_near(physics.position(platform), at(1.0, 0.5, 0.0), 1e-5);
    assert_near(physics.position(load), at(1.0, 1.5, 0.0), 0.05);
    assert!(physics.asleep(load));
}

#[test]
fn a_disabled_body_keeps_its_state_and_a_body_can_change_kind() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let [bottom, above, ..] = physics.stack(0.0, 0.0);
    physics.run(60);
    physics.edit_body(bottom, |desc| desc.enabled = false).unwrap();
    physics.run(120);
    assert_near(physics.position(above), physics.position(bottom), 0.02);

    physics.set_pose(bottom, at(5.0, 3.0, 0.0)).unwrap();
    physics.edit_body(bottom, |desc| *desc = BodyDesc::STATIC).unwrap();
    let rider = physics.cube(at(5.0, 4.0, 0.0));
    physics.run(60);
    assert_near(physics.position(rider), at(5.0, 4.0, 0.0), 0.02);
    physics.edit_body(bottom, |desc| desc.kind = BodyKind::Dynamic).unwrap();
    physics.run(120);
    assert!((physics.position(rider).y - 1.5).abs() < 0.02);
}

#[test]
fn filters_and_ignored_pairs_let_things_through_and_can_be_undone() {
    let mut physics = PhysicsServer::new();
    let floor = physics.floor();
    let [filtered, ignored, pardoned] = [0.0, 3.0, 6.0].map(|x| physics.cube(at(x, 0.5, 0.0)));
    physics.run(60);
    physics.edit_collider(physics.part(filtered), |desc| desc.filter = Filter { layers: 2, mask: 2 }).unwrap();
    for (body, ignore) in [(ignored, true), (pardoned, true), (pardoned, false)] {
        physics.set_ignored(floor, physics.part(body), ignore).unwrap();
    }
    physics.run(60);
    assert_eq!([filtered, ignored, pardoned].map(|body| physics.position(body).y < 0.0), [true, true, false]);
}

#[test]
fn the_first_stated_combine_rule_wins() {
    let rules = [None, Some(Combine::Average), Some(Combine::Minimum), Some(Combine::Maximum), Some(Combine::Multiply)];
    for (first, second) in rules.iter().flat_map(|&first| rules.map(|second| (first, second))) {
        let surface =
            |restitution, restitution_combine| Surface { restitution, restitution_combine, ..Default::default() };
        let (mut physics, surfaces) = (PhysicsServer::new(), [surface(0.8, first), surface(0.4, second)]);
        let floor = physics.floor();
        let body = physics.thing(WEIGHTLESS, moving(Vec3::Y, Vec3::NEG_Y * 5.0), ball(0.5));
        for (collider, surface) in [floor, physics.part(body)].into_iter().zip(surfaces) {
            physics.edit_collider(collider, |desc| desc.surface = surface).unwrap();
        }
        physics.run(20);
        let winner = rules[1..].iter().position(|rule| [first, second].contains(rule));
        let expected = [0.6, 0.4, 0.8, 0.32][winner.unwrap_or(0)];
        assert_near(physics.motion(body).unwrap().linear_velocity, Vec3::Y * 5.0 * expected, 0.1);
    }
}

#[test]
fn a_replaced_shape_changes_in_every_collider_and_can_shrink_back() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let shape = physics.create_shape(ShapeDesc::cube(2.0)).unwrap();
    let bodies = [0.0, 5.0].map(|x| physics.create_body(BodyDesc::DYNAMIC, at(x, 1.0, 0.0)).unwrap());
    bodies.iter().for_each(|&body| _ = physics.create_collider(Some(body), shape, Default::default()).unwrap());
    physics.run(60);
    let before = physics.snapshot();
    physics.replace_shape(shape, ball(0.25)).unwrap();
    physics.run(90);
    assert!(bodies.iter().all(|&body| (physics.position(body).y - 0.25).abs() < 0.02));
    physics.restore(&before);
    assert_eq!(physics.shape(shape).unwrap().desc(), &ShapeDesc::cube(2.0));
}

#[test]
fn refused_calls_name_the_cause_and_change_nothing() {
    let mut physics = PhysicsServer::new();
    let (body, dead) = (physics.cube(Vec3::ZERO), physics.cube(Vec3::X * 5.0));
    let (collider, owned) = (physics.part(body), physics.cube(Vec3::X * 9.0));
    let shape = physics.collider_shape(collider).unwrap();
    physics.label_body(dead, "Barrel").unwrap();
    physics.free_body(dead).unwrap();
    physics.set_body_owner(owned, 7).unwrap();
    let (checksum, nan) = (physics.checksum(), Vec3::NAN);
    let line = ShapeDesc::Hull { points: vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0] };
    let refusals = [
        (physics.set_pose(dead, Vec3::ZERO).err(), "\"Barrel\" no longer exists"),
        (physics.set_pose(body, Pose::new(Vec3::ZERO, Quat::from_xyzw(0.0, 0.0, 0.0, 0.0))).err(), "length of 1"),
        (physics.set_motions([(body, Vec3::Y.into()), (body, nan.into())]).err(), "a position is NaN"),
        (physics.set_motions([(body, Vec3::Y.into()), (dead, Motion::default())]).err(), "no longer exists"),
        (physics.read_motions(&[body], &mut []).err(), "do not fit"),
        (physics.apply_force(body, Vec3::INFINITY, None).err(), "force"),
        (physics.apply_impulse(body, Vec3::X, Some(nan)).err(), "a point is NaN"),
        (physics.edit_body(body, |desc| desc.mass = Some(-1.0)).err(), "a mass is -1"),
        (physics.edit_collider(collider, |desc| desc.density = f32::NAN).err(), "density"),
        (physics.move_kinematic(body, Vec3::X).err(), "only a kinematic body"),
        (physics.move_character(body, Vec3::X).err(), "not a character"),
        (physics.add_collider(Some(dead), ball(1.0), Default::default()).err(), "no longer exists"),
        (physics.add_collider(None, ball(0.0), Default::default()).err(), "radius is 0"),
        (physics.replace_shape(shape, line).err(), "one line"),
        (physics.replace_shape(shape, quad(0.0)).err(), "no triangle with an area"),
        (physics.free_shape(shape).err(), "used by 1 colliders"),
        (physics.free_body(owned).err(), "has an owner"),
        (physics.set_ignored(collider, collider, true).err(), "given twice"),
        (physics.create_joint(Some(body), Some(body), Default::default()).err(), "two different sides"),
        (physics.set_settings(Settings { tick_rate: 0.0, ..Default::default() }).err(), "tick rate"),
    ];
    for (refusal, words) in refusals {
        let message = refusal.map(|error| error.to_string()).unwrap_or_default();
        assert!(message.contains(words), "{message:?} lacks {words:?}");
    }
    assert_eq!(physics.checksum(), checksum);
}

#[test]
fn a_rifle_bullet_and_a_wheel_keep_their_speed() {
    let mut physics = PhysicsServer::new();
    let bullet = physics.thing(WEIGHTLESS, moving(Vec3::ZERO, Vec3::X * 900.0), ball(0.01));
    let spinning = ridge_data::Motion { angular_velocity: Vec3::Y * 150.0, ..at(0.0, 9.0, 0.0).into() };
    let wheel = physics.thing(WEIGHTLESS, spinning, ShapeDesc::cylinder(0.2, 0.3));
    physics.run(60);
    assert_near(physics.position(bullet), Vec3::X * 900.0, 0.1);
    assert_near(physics.motion(wheel).unwrap().angular_velocity, Vec3::Y * 150.0, 0.1);
}

#[test]
fn a_body_that_runs_out_of_range_stops_and_can_still_be_saved() {
    let mut physics = PhysicsServer::new();
    let comet = physics.thing(WEIGHTLESS, moving(Vec3::X * 0.999_999e9, Vec3::X * 9000.0), ball(1.0));
    let lift = physics.thing(BodyDesc::KINEMATIC, Vec3::ZERO, ball(1.0));
    physics.move_kinematic(lift, Vec3::Y * 1e8).unwrap();
    // With no collider, no point of it moves however fast it spins.
    let inertia = Some(ridge_data::Inertia { moments: Vec3::splat(1e-3), orientation: Quat::IDENTITY });
    let top = physics.create_body(BodyDesc { mass: Some(1.0), inertia, ..WEIGHTLESS }, Vec3::ZERO).unwrap();
    let anchor = physics.create_body(WEIGHTLESS, Vec3::ZERO).unwrap();
    physics.create_joint(Some(top), Some(anchor), ridge_data::JointDesc::rope(1.0)).unwrap();
    physics.apply_torque(top, Vec3::Y * 1e9).unwrap();
    for _ in 0..30 {
        physics.step();
        PhysicsServer::load(physics.save(), |_| Some(geometry(ball(1.0))), None).unwrap();
    }
    assert!(physics.asleep(comet) && physics.position(lift) == Vec3::Y * 1e8);
}
