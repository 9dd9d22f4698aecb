//! Nothing passes through the ground or a bullet, or gains energy as it hits.

use ridge_data::{Axes, BodyDesc, ColliderDesc, MeshDesc, Motion, Pose, Quat, ShapeDesc, Surface, Vec3};
use ridge_physics::{EventKind, Geometry, PhysicsServer};

use crate::catalogue::*;
use crate::scene::*;

/// Throws a body at the ground at a random angle and spin. It must end on top, unless it has skidded off the edge.
fn assert_lands(physics: &mut PhysicsServer, shape: &Geometry, speed: f32, random: &mut fastrand::Rng, case: &str) {
    let position = random_vector(random) * at(10.0, 0.5, 10.0) + Vec3::Y * 2.0;
    let motion = Motion {
        pose: Pose::new(position, Quat::from_scaled_axis(random_vector(random) * 3.0)),
        linear_velocity: (random_vector(random) * 0.3 - Vec3::Y).normalize() * speed,
        angular_velocity: random_vector(random) * speed.min(20.0),
        asleep: false,
    };
    let body = physics.thing(UNDAMPED, motion, shape.desc().clone());
    let weight = physics.mass_properties(body).unwrap().mass * 9.81;
    let thrown_with = energy(physics, body);
    let mut least = thrown_with;
    for _ in 0..240 {
        physics.step();
        if center(physics, body).with_y(0.0).length() > 38.0 {
            break;
        }
        assert!(center(physics, body).y > -0.1, "{case} at {speed} m/s fell through");
        let now = energy(physics, body);
        assert!(now < 1.05 * thrown_with, "{case} at {speed} m/s went from {thrown_with} J to {now}");
        // Nor does it leap up later. Being pushed out of the ground raises it by a small part of its size.
        let pushed_out = weight * shape.bounds(Pose::IDENTITY).size().length() / 4.0;
        assert!(now < 1.5 * least + pushed_out, "{case} at {speed} m/s leapt from {least} J to {now}");
        least = least.min(now);
        if physics.asleep(body) {
            let lowest = shape.bounds(physics.motion(body).unwrap().pose).min.y;
            assert!(lowest > -0.005, "{case} at {speed} m/s has sunk to {lowest}");
            break;
        }
    }
    physics.free_body(body).unwrap();
}

#[test]
fn no_convex_shape_falls_through_any_ground_or_gains_energy() {
    let mut random = fastrand::Rng::with_seed(1);
    for (ground_name, ground, height) in grounds() {
        let mut physics = on_ground(&geometry(ground), height);
        for (name, shape) in convex_shapes() {
            let shape = geometry(shape);
            for speed in [0.0, 6.0, 20.0, 100.0].repeat(repeats(5)) {
                assert_lands(&mut physics, &shape, speed, &mut random, &format!("a {name} on a {ground_name}"));
            }
        }
    }
}

/// The inside of a box that stands on y = 0, made in one of several ways.
fn closed_room(size: Vec3, random: &mut fastrand::Rng) -> PhysicsServer {
    let thickness = [0.02, 0.2, 2.0][random.usize(..3)];
    let walls = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(|outwards| {
        let wall = Vec3::select(outwards.cmpeq(Vec3::ZERO), size + 2.0 * thickness, Vec3::splat(thickness));
        (Pose::from(outwards * (size + thickness) / 2.0), ShapeDesc::Box { size: wall })
    });
    let cuboid = MeshDesc::cuboid(size);
    let pieces = match random.u8(..3) {
        0 => walls.collect(),
        1 => vec![(Pose::IDENTITY, ShapeDesc::Compound { parts: walls.collect() })],
        _ => vec![(
            Pose::IDENTITY,
            ShapeDesc::Mesh { triangles: cuboid.triangles().collect(), vertices: cuboid.positions },
        )],
    };
    let mut physics = PhysicsServer::new();
    for (pose, shape) in pieces {
        let pose = (pose.translation + Vec3::Y * size.y / 2.0).into();
        physics.add_collider(None, shape, ColliderDesc { pose, ..Default::default() }).unwrap();
    }
    physics
}

#[test]
fn bodies_thrown_about_a_closed_room_stay_in_it_and_gain_no_energy() {
    let shapes = convex_shapes();
    for seed in 0..repeats(40) as u64 {
        let mut random = fastrand::Rng::with_seed(seed);
        let size = at(9.0, 5.0, 9.0) + random_vector(&mut random).abs() * 6.0;
        let mut physics = closed_room(size, &mut random);
        let speed = [3.0, 15.0, 60.0][random.usize(..3)];
        let mut bodies = Vec::new();
        for place in 0..9 {
            let (name, shape) = &shapes[random.usize(..shapes.len())];
            let position = at((place % 3 - 1) as f32 * 2.5, 2.5, (place / 3 - 1) as f32 * 2.5);
            let motion = Motion {
                pose: Pose::new(position, Quat::from_scaled_axis(random_vector(&mut random) * 3.0)),
                linear_velocity: random_vector(&mut random) * speed,
                angular_velocity: random_vector(&mut random) * speed,
                asleep: false,
            };
            let body = physics.create_body(UNDAMPED, motion).unwrap();
            let surface = Surface { friction: random.f32(), restitution: random.f32(), ..Surface::default() };
            physics.add_collider(Some(body), shape.clone(), ColliderDesc { surface, ..Default::default() }).unwrap();
            bodies.push((body, name, geometry(shape.clone())));
        }

        let total = |physics: &PhysicsServer| bodies.iter().map(|entry| energy(physics, entry.0)).sum::<f32>();
        let thrown_with = total(&physics);
        for tick in 0..480 {
            physics.step();
            assert!(total(&physics) < 1.05 * thrown_with, "seed {seed}: the energy rose at tick {tick}");
            for &(body, name, ref shape) in &bodies {
                let outside = ((center(&physics, body) - Vec3::Y * size.y / 2.0).abs() - size / 2.0).max_element();
                assert!(outside < 0.1, "seed {seed}: a {name} left at tick {tick}");
                let lowest = shape.bounds(physics.motion(body).unwrap().pose).min.y;
                assert!(!physics.asleep(body) || lowest > -0.01, "seed {seed}: a {name} has sunk to {lowest}");
            }
        }
    }
}

#[test]
fn a_bullet_is_struck_by_a_fast_kinematic_bat_even_while_it_sleeps() {
    for (asleep, trial) in [false, true].into_iter().flat_map(|asleep| (0..20).map(move |trial| (asleep, trial))) {
        let mut physics = PhysicsServer::new();
        let desc = BodyDesc { bullet: true, linear_damping: 0.0, ..WEIGHTLESS };
        let target = physics.thing(desc, Motion { asleep, ..Vec3::ZERO.into() }, ball(0.03));
        let start = moving(Vec3::NEG_X * (3.0 + trial as f32 * 0.037), Vec3::X * 40.0);
        let bat = physics.thing(BodyDesc::KINEMATIC, start, ShapeDesc::Box { size: at(0.05, 1.0, 1.0) });
        physics.run(20);
        assert!(physics.position(target).x > physics.position(bat).x, "trial {trial}");
        assert_near(physics.motion(target).unwrap().linear_velocity, Vec3::X * 40.0, 0.5);
    }
}

#[test]
fn a_bullet_gives_its_momentum_to_a_thin_sleeping_board() {
    for trial in 0..20 {
        let mut physics = PhysicsServer::new();
        let desc = BodyDesc { mass: Some(1.0), linear_damping: 0.0, ..WEIGHTLESS };
        let board = physics.thing(
            desc,
            Motion { asleep: true, ..Vec3::ZERO.into() },
            ShapeDesc::Box { size: at(0.02, 1.0, 1.0) },
        );
        let start = moving(Vec3::NEG_X * (8.0 + trial as f32 * 0.23), Vec3::X * 300.0);
        physics.thing(BodyDesc { mass: Some(0.01), bullet: true, ..desc }, start, ball(0.005));
        physics.run(10);
        assert_near(physics.motion(board).unwrap().linear_velocity, Vec3::X * 3.0 / 1.01, 0.05);
    }
}

#[test]
fn a_crate_that_lands_flat_stays_where_it_lands() {
    for (ground_name, ground, height) in grounds() {
        let ground = geometry(ground);
        for speed in [20.0, 100.0] {
            let mut physics = on_ground(&ground, height);
            let body =
                physics.thing(BodyDesc::DYNAMIC, moving(at(2.3, 2.0, 1.4), Vec3::NEG_Y * speed), ShapeDesc::cube(0.5));
            physics.run(120);
            let off = physics.position(body).distance(at(2.3, 0.25, 1.4));
            assert!(off < 0.02, "at {speed} m/s on a {ground_name} it ends {off} m away");
        }
    }
}

#[test]
fn a_fast_body_that_is_a_mesh_lands_on_any_ground() {
    let cuboid = MeshDesc::cuboid(Vec3::splat(0.5));
    let hollow = geometry(ShapeDesc::Mesh { triangles: cuboid.triangles().collect(), vertices: cuboid.positions });
    let mut random = fastrand::Rng::with_seed(2);
    for (ground_name, ground, height) in grounds() {
        let mut physics = on_ground(&geometry(ground), height);
        for speed in [0.0, 10.0, 40.0].repeat(repeats(2)) {
            assert_lands(&mut physics, &hollow, speed, &mut random, &format!("a mesh on a {ground_name}"));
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

#[test]
fn billiard_balls_meet_at_any_speed_without_being_bullets() {
    for (speed, trial) in [2.0, 6.0, 12.0].into_iter().flat_map(|speed| (0..10).map(move |trial| (speed, trial))) {
        let mut physics = PhysicsServer::new();
        let desc = BodyDesc { linear_damping: 0.0, ..WEIGHTLESS };
        physics.thing(desc, moving(Vec3::NEG_X * (0.3 + 0.017 * trial as f32), Vec3::X * speed), ball(0.0286));
        let struck = physics.thing(desc, Vec3::ZERO, ball(0.0286));
        physics.run(30);
        // With no bounce, equal masses share the momentum.
        assert_near(physics.motion(struck).unwrap().linear_velocity, Vec3::X * speed / 2.0, 0.02 * speed);
    }
}

#[test]
fn a_truck_stops_every_pellet_of_a_volley_and_is_not_held_back() {
    let mut physics = PhysicsServer::new();
    let desc = BodyDesc { mass: Some(1000.0), linear_damping: 0.0, ..WEIGHTLESS };
    let truck = physics.thing(desc, moving(Vec3::ZERO, Vec3::X * 30.0), ShapeDesc::Box { size: at(4.0, 2.0, 0.5) });
    let pellet = BodyDesc { mass: Some(0.005), bullet: true, ..desc };
    let mut pellets = Vec::new();
    for _ in 0..10 {
        for offset in [-0.6, -0.2, 0.2, 0.6] {
            let start = moving(physics.position(truck) + at(offset, offset, 2.0), at(30.0, 0.0, -300.0));
            pellets.push(physics.thing(pellet, start, ball(0.01)));
        }
        physics.run(3);
    }
    assert!((physics.position(truck).x - 15.0).abs() < 0.01, "{}", physics.position(truck));
    for pellet in pellets {
        let offset = physics.position(pellet) - physics.position(truck);
        assert!(offset.z > 0.0, "a pellet is at {offset} from the truck");
    }
}

#[test]
fn a_fast_marble_goes_round_a_loop_at_the_speed_that_it_reports() {
    const SEGMENTS: u32 = 360;
    let center = Vec3::Y * 2.0;
    let rim = |index: u32| center - Quat::from_rotation_z((index as f32).to_radians()) * center;
    let vertices = (0..SEGMENTS).flat_map(|index| [rim(index) - Vec3::Z, rim(index) + Vec3::Z]).collect();
    let strip = |index: u32| {
        let (near, far) = (2 * index, 2 * ((index + 1) % SEGMENTS));
        [[near, near + 1, far], [far, near + 1, far + 1]]
    };
    let track = geometry(ShapeDesc::Mesh { vertices, triangles: (0..SEGMENTS).flat_map(strip).collect() });
    for speed in [16.0, 30.0] {
        let mut physics = on_ground(&track, 0.0);
        let marble = physics.thing(UNDAMPED, moving(at(0.0, 0.051, 0.1), Vec3::X * speed), ball(0.05));
        let (mut moved, mut reported) = (0.0, 0.0);
        for _ in 0..30 {
            let before = physics.position(marble);
            physics.step();
            moved += physics.position(marble).distance(before);
            reported += physics.motion(marble).unwrap().linear_velocity.length() / 60.0;
            assert!(physics.position(marble).distance(center) < 2.0, "at {speed} m/s it left the loop");
        }
        assert!(moved > 0.95 * reported, "at {speed} m/s it moved {moved} m of {reported}");
    }
}

#[test]
fn a_rod_that_hits_a_slope_keeps_to_its_locked_plane() {
    for trial in 0..40 {
        let mut physics = PhysicsServer::new();
        let slope = Quat::from_rotation_x(0.5);
        let ground = ColliderDesc { pose: Pose::new(slope * Vec3::NEG_Y / 2.0, slope), ..Default::default() };
        physics.add_collider(None, ShapeDesc::Box { size: at(100.0, 1.0, 100.0) }, ground).unwrap();
        let speed = trial as f32;
        let pose = Pose::new(Vec3::Y * 2.0, Quat::from_rotation_z(speed * 0.2));
        let motion = Motion { pose, angular_velocity: Vec3::Z * speed, ..moving(Vec3::ZERO, Vec3::NEG_Y * speed) };
        let desc = BodyDesc { locked: Axes::ALONG_Z | Axes::ABOUT_X | Axes::ABOUT_Y, ..BodyDesc::DYNAMIC };
        let rod = physics.thing(desc, motion, ShapeDesc::capsule(0.5, 0.01));
        physics.run(100);
        assert!(physics.position(rod).z.abs() < 1e-4 && physics.position(rod).y > 0.0, "at {speed} m/s");
    }
}
