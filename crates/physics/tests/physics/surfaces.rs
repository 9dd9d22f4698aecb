//! Static and sliding friction, rolling resistance, conveyors and one-sided colliders, against mechanics.

use ridge_data::stored::descriptions::SurfaceFeaturesRecord;
use ridge_data::stored::{SectionWriter, Sections};
use ridge_data::{BodyDesc, BodyHandle, ColliderDesc, ColliderHandle, Combine, ErrorKind, Motion, Pose, Quat};
use ridge_data::{MeshDesc, ShapeDesc, Surface, Vec2, Vec3};
use ridge_physics::{CharacterDesc, PhysicsServer, SavedPhysics};

use crate::scene::*;

const G: f32 = 9.81;

fn rough() -> Surface {
    Surface { friction: 0.5, static_friction: Some(1.0), ..Surface::default() }
}

fn carpet(rolling_resistance: f32) -> Surface {
    Surface { rolling_resistance, ..Surface::default() }
}

fn belt(velocity: Vec3) -> Surface {
    Surface { velocity, ..Surface::default() }
}

fn tilt(degrees: f32) -> Quat {
    Quat::from_rotation_z(degrees.to_radians())
}

/// A static box whose top goes through the origin.
fn ground(physics: &mut PhysicsServer, rotation: Quat, surface: Surface) -> ColliderHandle {
    let desc = ColliderDesc { pose: Pose::new(rotation * at(0.0, -0.5, 0.0), rotation), surface, ..Default::default() };
    physics.add_collider(None, ShapeDesc::Box { size: at(100.0, 1.0, 100.0) }, desc).unwrap()
}

fn body(physics: &mut PhysicsServer, motion: impl Into<Motion>, shape: ShapeDesc, surface: Surface) -> BodyHandle {
    let body = physics.create_body(BodyDesc::DYNAMIC, motion).unwrap();
    physics.add_collider(Some(body), shape, ColliderDesc { surface, ..Default::default() }).unwrap();
    body
}

/// A flat crate of 0.2 kg on a `ground` of the same rotation.
fn slab(physics: &mut PhysicsServer, rotation: Quat, surface: Surface) -> BodyHandle {
    let pose = Pose::new(rotation * at(0.0, 0.1, 0.0), rotation);
    body(physics, pose, ShapeDesc::Box { size: at(1.0, 0.2, 1.0) }, surface)
}

fn velocity(physics: &PhysicsServer, body: BodyHandle) -> Vec3 {
    physics.motion(body).unwrap().linear_velocity
}

fn launch(physics: &mut PhysicsServer, body: BodyHandle, linear_velocity: Vec3) {
    let motion = Motion { linear_velocity, asleep: false, ..*physics.motion(body).unwrap() };
    physics.set_motion(body, motion).unwrap();
}

/// How far a body gets in some ticks.
fn travel(physics: &mut PhysicsServer, body: BodyHandle, ticks: u32) -> f32 {
    let start = physics.position(body);
    physics.run(ticks);
    physics.position(body).distance(start)
}

#[track_caller]
fn assert_close(have: f32, want: f32, share: f32) {
    assert!((have - want).abs() <= share * want.abs(), "{have}, expected {want} within {share} of it");
}

#[test]
fn static_friction_holds_up_to_its_angle() {
    for degrees in [28.0, 35.0, 43.0] {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, tilt(degrees), rough());
        let slab = slab(&mut physics, tilt(degrees), rough());
        let slid = travel(&mut physics, slab, 120);
        assert!(slid < 0.005 && physics.asleep(slab), "it slid {slid} at {degrees}");

        launch(&mut physics, slab, Vec3::ZERO);
        assert!(travel(&mut physics, slab, 20) < 0.005, "waking set it off at {degrees}");
        assert!(travel(&mut reload(&physics, false), slab, 60) < 0.005, "loading set it off at {degrees}");
    }
}

#[test]
fn a_crate_that_has_broken_away_slides_with_the_lower_coefficient() {
    for (degrees, start_speed) in [(50.0f32, 0.0), (35.0, 0.5)] {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, tilt(degrees), rough());
        let slab = slab(&mut physics, tilt(degrees), rough());
        launch(&mut physics, slab, tilt(degrees) * Vec3::NEG_X * start_speed);
        let acceleration = G * (libm::sinf(degrees.to_radians()) - 0.5 * libm::cosf(degrees.to_radians()));
        assert_close(travel(&mut physics, slab, 120), 2.0 * start_speed + 2.0 * acceleration, 0.02);
    }
}

#[test]
fn each_coefficient_is_combined_by_the_rule() {
    let plain = Surface { friction: 0.3, ..Surface::default() };
    let rules = [
        (None, 0.65, 0.4),
        (Some(Combine::Minimum), 0.3, 0.3),
        (Some(Combine::Maximum), 1.0, 0.5),
        (Some(Combine::Multiply), 0.3, 0.15),
    ];
    for (friction_combine, at_rest, sliding) in rules {
        let two = Surface { friction_combine, ..rough() };
        for [under, over] in [[two, plain], [plain, two]] {
            let mut physics = PhysicsServer::new();
            ground(&mut physics, Quat::IDENTITY, under);
            let slab = slab(&mut physics, Quat::IDENTITY, over);
            launch(&mut physics, slab, Vec3::X * 3.0);
            assert_close(travel(&mut physics, slab, 130), 9.0 / (2.0 * sliding * G), 0.02);

            // Having slid and stopped, it holds again.
            let mut push = |share: f32| {
                for _ in 0..30 {
                    physics.apply_force(slab, Vec3::X * share * at_rest * 0.2 * G, None).unwrap();
                    physics.step();
                }
                velocity(&physics, slab).x
            };
            assert!(push(0.9).abs() < 0.005, "{friction_combine:?}");
            assert!(push(1.2) > 0.25, "{friction_combine:?}");
        }
    }
}

#[test]
fn a_crate_that_lands_while_moving_has_sliding_friction() {
    let speeds = [rough(), Surface { static_friction: None, ..rough() }].map(|surface| {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, Quat::IDENTITY, surface);
        let shape = ShapeDesc::Box { size: at(1.0, 0.2, 1.0) };
        let slab = body(&mut physics, moving(Vec3::Y * 0.6, Vec3::X * 6.0), shape, Surface::default());
        physics.run(30);
        velocity(&physics, slab).x
    });
    // Friction has taken its share of all the momentum that gravity gave in half a second.
    for speed in speeds {
        assert_close(speed, 6.0 - 0.55 * G * 0.5, 0.03);
    }
}

#[test]
fn a_stack_stands_on_two_coefficients_exactly_as_on_one() {
    let motions = [rough(), Surface { friction: 1.0, ..Surface::default() }].map(|surface| {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, Quat::IDENTITY, surface);
        let stack: Vec<_> = (0..20).map(|level| physics.cube(Vec3::Y * (level as f32 + 0.5))).collect();
        physics.run(600);
        stack.iter().map(|&cube| *physics.motion(cube).unwrap()).collect::<Vec<_>>()
    });
    assert_eq!(motions[0], motions[1]);
    assert_near(motions[0][19].pose.translation.with_y(0.0), Vec3::ZERO, 0.05);
}

fn rolling(radius: f32, speed: f32, rotation: Quat) -> Motion {
    Motion {
        pose: Pose::new(Vec3::Y * radius, rotation),
        linear_velocity: Vec3::X * speed,
        angular_velocity: Vec3::NEG_Z * speed / radius,
        asleep: false,
    }
}

#[test]
fn rolling_resistance_stops_a_ball_where_mechanics_says() {
    for radius in [0.05, 0.5] {
        for [under, over] in [[0.1, 0.0], [0.0, 0.1], [0.1, 0.05]] {
            let mut physics = PhysicsServer::new();
            ground(&mut physics, Quat::IDENTITY, carpet(under));
            let ball = body(&mut physics, rolling(radius, 2.0, Quat::IDENTITY), ball(radius), carpet(over));
            // A solid ball that rolls has 1.4 times the inertia of one that slides.
            assert_close(travel(&mut physics, ball, 300), 1.4 * 4.0 / (2.0 * 0.1 * G), 0.04);
            assert!(physics.asleep(ball));
        }
    }
}

#[test]
fn rolling_resistance_slows_a_cylinder_and_stops_a_ball_that_spins_on_the_spot() {
    let mut physics = PhysicsServer::new();
    ground(&mut physics, Quat::IDENTITY, carpet(0.1));
    let on_its_side = Quat::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let shape = ShapeDesc::Cylinder { height: 1.0, bottom_radius: 0.5, top_radius: 0.5 };
    let drum = body(&mut physics, rolling(0.5, 2.0, on_its_side), shape, Surface::default());
    let spinning = Motion { angular_velocity: Vec3::Y * 10.0, ..at(0.0, 0.5, 5.0).into() };
    let top = body(&mut physics, spinning, ball(0.5), Surface::default());
    physics.run(60);
    assert_close(velocity(&physics, drum).x, 2.0 - 0.1 * G / 1.5, 0.05);
    assert_close(physics.motion(top).unwrap().angular_velocity.y, 10.0 - 0.1 * G / (0.4 * 0.5), 0.05);
    physics.run(300);
    assert!(physics.asleep(drum) && physics.asleep(top));
}

#[test]
fn a_ball_stays_on_a_slope_that_is_less_than_its_rolling_resistance() {
    let slope = |degrees: f32| {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, tilt(degrees), carpet(0.1));
        let restless = BodyDesc { can_sleep: false, ..BodyDesc::DYNAMIC };
        let ball = physics.thing(restless, tilt(degrees) * Vec3::Y * 0.2, ball(0.2));
        travel(&mut physics, ball, 240)
    };
    assert!(slope(5.0) < 0.003, "it crept {}", slope(5.0));
    let angle = 10f32.to_radians();
    assert_close(slope(10.0), 8.0 * G * (libm::sinf(angle) - 0.1 * libm::cosf(angle)) / 1.4, 0.04);
}

#[test]
fn a_ball_stops_on_a_dynamic_body_and_leaves_it_the_momentum() {
    let mut physics = PhysicsServer::new();
    let ice = Surface { friction: 0.0, friction_combine: Some(Combine::Minimum), ..Surface::default() };
    ground(&mut physics, Quat::IDENTITY, ice);
    let raft = body(&mut physics, Vec3::Y * 0.1, ShapeDesc::Box { size: at(8.0, 0.2, 2.0) }, carpet(0.1));
    let start = Motion { pose: (Vec3::Y * 0.7).into(), ..rolling(0.5, 1.0, Quat::IDENTITY) };
    let ball = body(&mut physics, start, ball(0.5), Surface::default());
    physics.run(180);
    let ball_mass = std::f32::consts::PI / 6.0;
    for body in [raft, ball] {
        assert_close(velocity(&physics, body).x, ball_mass / (ball_mass + 3.2), 0.03);
    }
}

#[test]
fn a_belt_brings_a_crate_to_its_speed_by_friction() {
    // The velocity is in the belt's space, and the part of it that leaves the surface does nothing.
    let turned = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
    for is_belt_first in [true, false] {
        let mut physics = PhysicsServer::new();
        let early = is_belt_first.then(|| ground(&mut physics, turned, belt(at(2.0, 1.0, 0.0))));
        let slab = slab(&mut physics, Quat::IDENTITY, Surface::default());
        if early.is_none() {
            let carrier = physics.create_body(BodyDesc::KINEMATIC, Pose::new(Vec3::Y * -0.5, turned)).unwrap();
            let desc = ColliderDesc { surface: belt(at(2.0, 1.0, 0.0)), ..Default::default() };
            physics.add_collider(Some(carrier), ShapeDesc::Box { size: at(100.0, 1.0, 100.0) }, desc).unwrap();
        }
        physics.run(12);
        assert_near(velocity(&physics, slab), Vec3::NEG_Z * 0.6 * G * 0.2, 0.05);
        physics.run(60);
        assert_near(velocity(&physics, slab), Vec3::NEG_Z * 2.0, 0.005);
    }
}

#[test]
fn a_crate_that_rides_a_steep_belt_is_held_by_static_friction() {
    let mut physics = PhysicsServer::new();
    ground(&mut physics, tilt(35.0), Surface { velocity: Vec3::X, ..rough() });
    let slab = slab(&mut physics, tilt(35.0), rough());
    launch(&mut physics, slab, tilt(35.0) * Vec3::X);
    physics.run(120);
    assert_near(velocity(&physics, slab), tilt(35.0) * Vec3::X, 0.005);
}

#[test]
fn nothing_sleeps_on_a_running_belt_and_changing_one_wakes_its_load() {
    let mut physics = PhysicsServer::new();
    let conveyor = ground(&mut physics, Quat::IDENTITY, Surface::default());
    let free = slab(&mut physics, Quat::IDENTITY, Surface::default());
    let blocked = physics.cube(at(0.0, 0.5, 5.0));
    physics.block(at(1.0, 0.5, 5.0), Vec3::ONE);
    physics.run(120);
    assert!(physics.asleep(free) && physics.asleep(blocked));

    physics.edit_collider(conveyor, |desc| desc.surface.velocity = Vec3::X * 0.01).unwrap();
    assert_close(travel(&mut physics, free, 600), 0.1, 0.02);
    assert!(!physics.asleep(free) && !physics.asleep(blocked));

    physics.edit_collider(conveyor, |desc| desc.surface.velocity = Vec3::ZERO).unwrap();
    physics.run(120);
    assert!(physics.asleep(free) && physics.asleep(blocked));
}

#[test]
fn a_belt_carries_a_character() {
    let mut physics = PhysicsServer::new();
    ground(&mut physics, Quat::IDENTITY, belt(Vec3::X * 1.5));
    let walker = physics.create_character(CharacterDesc::default(), Vec3::Y * 0.02).unwrap();
    for _ in 0..60 {
        let step = physics.move_character(walker, at(0.0, -0.1, 1.0 / 60.0)).unwrap();
        assert_near(step.carried, Vec3::X * 1.5 / 60.0, 1e-3);
        physics.step();
    }
    assert_near(physics.position(walker).with_y(0.0), at(1.5, 0.0, 1.0), 0.01);
}

/// Shapes with the heights of their tops.
fn platform_shapes() -> [(ShapeDesc, f32); 3] {
    let vertices = vec![at(-4.0, 0.0, -4.0), at(-4.0, 0.0, 4.0), at(4.0, 0.0, 4.0), at(4.0, 0.0, -4.0)];
    [
        (ShapeDesc::Box { size: at(8.0, 0.2, 8.0) }, 0.1),
        (ShapeDesc::Mesh { vertices, triangles: vec![[0, 1, 2], [0, 2, 3]] }, 0.0),
        (ShapeDesc::HeightField { columns: 5, heights: vec![0.0; 25], size: Vec2::splat(8.0) }, 0.0),
    ]
}

fn platform(physics: &mut PhysicsServer, shape: ShapeDesc, height: f32) -> ColliderHandle {
    let desc = ColliderDesc { pose: (Vec3::Y * height).into(), solid_side: Some(Vec3::Y), ..Default::default() };
    physics.add_collider(None, shape, desc).unwrap()
}

#[test]
fn a_one_sided_collider_stops_bodies_from_above_only_at_any_speed() {
    for (index, (shape, top)) in platform_shapes().into_iter().enumerate() {
        for thrown in [ball(0.25), ShapeDesc::cube(0.5)] {
            for speed in [1.0, 3.0, 7.0, 20.0, 100.0] {
                let case = format!("{thrown:?} at {speed} m/s on platform {index}");
                let mut physics = PhysicsServer::new();
                platform(&mut physics, shape.clone(), 0.0);
                let falling =
                    physics.thing(BodyDesc::DYNAMIC, moving(at(2.3, 2.0, 0.4), Vec3::Y * -speed), thrown.clone());
                let rising = physics.thing(WEIGHTLESS, moving(at(0.1, -1.0, 0.0), Vec3::Y * speed), thrown.clone());
                let events = physics.run(180);
                assert!((physics.position(falling).y - top - 0.25).abs() < 0.01, "{case} did not land");
                let risen = at(0.1, 3.0 * speed - 1.0, 0.0);
                assert!(physics.position(rising).distance(risen) < 0.01, "{case} was hindered");
                assert!(events.iter().all(|(_, event)| event.parties.iter().all(|party| party.body != Some(rising))));
            }
        }
    }
}

#[test]
fn tumbling_bodies_do_not_fall_through_the_solid_side() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut vector = |size: f32| (at(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0) * size;
    let mut lost = Vec::new();
    for (index, (shape, _)) in platform_shapes().into_iter().enumerate() {
        let plank = ShapeDesc::Box { size: at(1.0, 0.1, 0.3) };
        for thrown in [ball(0.1), ShapeDesc::cube(0.3), plank, ShapeDesc::capsule(0.6, 0.1)] {
            for speed in (0..40).map(|step| step as f32) {
                let mut physics = PhysicsServer::new();
                platform(&mut physics, shape.clone(), 0.0);
                let pose = Pose::new(Vec3::Y * 2.0 + vector(0.5), Quat::from_scaled_axis(vector(3.0)));
                let motion = Motion { pose, angular_velocity: vector(10.0), ..moving(Vec3::ZERO, Vec3::Y * -speed) };
                let body = physics.thing(BodyDesc::DYNAMIC, motion, thrown.clone());
                for _ in 0..90 {
                    physics.step();
                    let position = physics.position(body);
                    if position.with_y(0.0).abs().max_element() > 3.4 {
                        break;
                    }
                    if position.y < -0.6 {
                        lost.push(format!("{thrown:?} at {speed} m/s on platform {index}"));
                        break;
                    }
                }
            }
        }
    }
    assert!(lost.is_empty(), "{lost:#?}");
}

#[test]
fn heaps_of_balls_with_rolling_resistance_fall_asleep() {
    let falls_asleep = |&seed: &u64| {
        let mut physics = PhysicsServer::new();
        ground(&mut physics, Quat::IDENTITY, Surface::default());
        let mut random = fastrand::Rng::with_seed(seed);
        for wall in [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z] {
            physics.block(wall * 1.1, Vec3::splat(20.0) - wall.abs() * 19.0);
        }
        let positions =
            (0..30).map(|level| at(random.f32() * 0.6 - 0.3, 0.2 + level as f32 * 0.4, random.f32() * 0.6 - 0.3));
        let balls: Vec<_> = positions.map(|position| body(&mut physics, position, ball(0.19), carpet(0.1))).collect();
        physics.run(1800);
        assert!(balls.iter().all(|&ball| velocity(&physics, ball).length() < 0.005 && physics.position(ball).y < 2.0));
        balls.iter().all(|&ball| physics.asleep(ball))
    };
    // Now and then a ball is pinched between two others, and turns slowly about the line between them.
    assert!((0..6).filter(falls_asleep).count() >= 5);
}

#[test]
fn a_body_lands_on_a_platform_only_if_it_cleared_it() {
    for (shape, top) in platform_shapes() {
        for (clearance, lands) in [(0.1, true), (-0.1, false), (-0.4, false)] {
            let mut physics = PhysicsServer::new();
            physics.floor();
            platform(&mut physics, shape.clone(), 2.0);
            let speed = (2.0 * G * (2.0 + top + clearance)).sqrt();
            let cube =
                physics.thing(BodyDesc::DYNAMIC, moving(at(0.3, 0.25, 0.6), Vec3::Y * speed), ShapeDesc::cube(0.5));
            physics.run(180);
            let height = if lands { 2.25 + top } else { 0.25 };
            assert_near(physics.position(cube), at(0.3, height, 0.6), 0.02);
        }
    }
}

#[test]
fn the_solid_side_turns_with_its_collider_and_changing_it_drops_the_load() {
    let mut physics = PhysicsServer::new();
    let desc =
        ColliderDesc { pose: Pose::new(Vec3::ZERO, tilt(90.0)), solid_side: Some(Vec3::X * 3.0), ..Default::default() };
    let block = physics.add_collider(None, ShapeDesc::cube(2.0), desc).unwrap();
    let resting = physics.cube(Vec3::Y * 1.5);
    let crossing = physics.thing(WEIGHTLESS, moving(Vec3::X * -3.0, Vec3::X * 3.0), ball(0.2));
    physics.run(120);
    assert_near(physics.position(crossing), Vec3::X * 3.0, 0.01);
    assert!(physics.asleep(resting));
    physics.edit_collider(block, |desc| desc.solid_side = Some(Vec3::NEG_X)).unwrap();
    assert_close(travel(&mut physics, resting, 60), G / 2.0, 0.02);
}

#[test]
fn a_character_jumps_up_through_a_platform_and_stands_on_it() {
    for (index, (shape, top)) in platform_shapes().into_iter().enumerate() {
        for (clearance, lands) in [(0.3, true), (-0.3, false)] {
            let mut physics = PhysicsServer::new();
            physics.floor();
            // The platform is lower than the character's head, which walks in from the side.
            platform(&mut physics, shape.clone(), 1.2);
            let jumper = physics.create_character(CharacterDesc::default(), at(-5.7, 0.02, 0.4)).unwrap();
            let mut walk = |displacement: Vec3| {
                let ground = physics.move_character(jumper, displacement).unwrap().ground;
                physics.step();
                (physics.position(jumper), ground.is_some())
            };
            for _ in 0..60 {
                walk(at(0.05, -0.05, 0.0));
            }
            let mut speed = (2.0 * G * (1.2 + top + clearance)).sqrt();
            for _ in 0..90 {
                walk(Vec3::Y * speed / 60.0);
                speed -= G / 60.0;
            }
            for _ in 0..20 {
                walk(at(0.05, -0.05, 0.0));
            }
            let (feet, is_on_ground) = walk(Vec3::Y * -0.05);
            let wanted = at(-1.7, if lands { 1.2 + top } else { 0.0 }, 0.4);
            assert!(is_on_ground && feet.distance(wanted) < 0.04, "{feet} on platform {index}, expected {wanted}");
        }
    }
}

/// A scene that uses every feature at once, and its belt.
fn busy_scene() -> (PhysicsServer, ColliderHandle) {
    let mut physics = PhysicsServer::new();
    ground(&mut physics, Quat::IDENTITY, Surface { rolling_resistance: 0.2, ..rough() });
    let conveyor = physics.block(at(0.0, 0.1, 10.0), at(4.0, 0.2, 2.0));
    physics.edit_collider(conveyor, |desc| desc.surface.velocity = Vec3::X * 2.0).unwrap();
    physics.cube(at(0.0, 0.7, 10.0));
    platform(&mut physics, ShapeDesc::Box { size: at(2.0, 0.1, 2.0) }, 1.0);
    physics.thing(BodyDesc::DYNAMIC, moving(Vec3::Y * 0.3, Vec3::Y * 6.0), ball(0.25));
    for lane in 0..3 {
        let lane = lane as f32;
        physics.thing(BodyDesc::DYNAMIC, moving(at(3.0, 0.5 + lane, 2.0 * lane), Vec3::X * 4.0), ShapeDesc::cube(1.0));
        body(&mut physics, moving(at(-3.0 - lane, 0.3, 0.1 * lane), Vec3::X * (lane - 1.0)), ball(0.3), carpet(0.1));
    }
    (physics, conveyor)
}

#[test]
fn surfaces_rewind_and_load_bit_for_bit() {
    let (mut physics, conveyor) = busy_scene();
    let advance = |physics: &mut PhysicsServer| {
        if physics.tick() == 40 {
            physics.edit_collider(conveyor, |desc| desc.surface.velocity = Vec3::NEG_X).unwrap();
        }
        physics.step();
        physics.checksum()
    };
    let mut forks = Vec::new();
    let mut checksums = Vec::new();
    for tick in 0..180 {
        if tick % 7 == 0 {
            forks.push((tick, physics.snapshot(), reload(&physics, true)));
        }
        checksums.push(advance(&mut physics));
    }
    for (start, snapshot, mut loaded) in forks {
        physics.restore(&snapshot);
        for (tick, &checksum) in checksums.iter().enumerate().skip(start) {
            assert_eq!(advance(&mut physics), checksum, "tick {tick}, restored at {start}");
            assert_eq!(advance(&mut loaded), checksum, "tick {tick}, loaded at {start}");
        }
    }
}

#[test]
fn each_feature_is_checked_saved_and_in_the_checksum() {
    let edits: [fn(&mut ColliderDesc, f32); 4] = [
        |desc, value| desc.surface.static_friction = Some(value),
        |desc, value| desc.surface.rolling_resistance = value,
        |desc, value| desc.surface.velocity.z = value,
        |desc, value| desc.solid_side = Some(Vec3::X * value),
    ];
    for edit in edits {
        let mut physics = PhysicsServer::new();
        let floor = physics.floor();
        let plain = physics.checksum();
        for bad in [f32::NAN, f32::INFINITY, -2e9] {
            assert_eq!(
                physics.edit_collider(floor, |desc| edit(desc, bad)).unwrap_err().kind(),
                ErrorKind::BadArgument
            );
        }
        assert!(Sections::new(&save_bytes(&physics)).unwrap().bytes("physics.surfaces").is_none());
        physics.edit_collider(floor, |desc| edit(desc, 2.0)).unwrap();
        assert_ne!(physics.checksum(), plain);
        assert_eq!(reload(&physics, false).collider(floor).unwrap(), physics.collider(floor).unwrap());
    }
    assert!(ColliderDesc { solid_side: Some(Vec3::ZERO), ..Default::default() }.checked().is_err());
}

#[test]
fn a_damaged_section_of_surfaces_is_a_bad_file() {
    let mut physics = PhysicsServer::new();
    let floor = physics.floor();
    let read = |physics: &PhysicsServer, rolling_resistance: f32| {
        let mut file = SectionWriter(save_bytes(physics));
        let features = SurfaceFeaturesRecord { rolling_resistance, ..Default::default() };
        file.record("physics.surfaces", &vec![(floor, features)]);
        SavedPhysics::read(&mut Sections::new(&file.0).unwrap())
    };
    assert_eq!(read(&PhysicsServer::new(), 0.1).err().unwrap().kind(), ErrorKind::BadFile);
    let shape = physics.shapes().next().unwrap().1.clone();
    let loaded = PhysicsServer::load(read(&physics, -1.0).unwrap(), |_| Some(shape.clone()), None);
    assert_eq!(loaded.err().unwrap().kind(), ErrorKind::BadFile);
}

#[test]
fn a_one_sided_mesh_with_a_thickness_holds_nothing_on_its_underside() {
    let slab = MeshDesc::cuboid(at(4.0, 0.5, 4.0));
    let slab = ShapeDesc::Mesh { triangles: slab.triangles().collect(), vertices: slab.positions };
    for shape in [ball(0.05), ShapeDesc::cube(0.1)] {
        let mut physics = PhysicsServer::new();
        platform(&mut physics, slab.clone(), 2.75);
        // It turns back inside the slab, 20 cm short of the top.
        let jumper = body(&mut physics, moving(Vec3::Y * 0.05, Vec3::Y * (2.0 * G * 2.8).sqrt()), shape, rough());
        physics.run(120);
        assert!(physics.position(jumper).y < 0.0, "{}", physics.position(jumper));
    }
}
