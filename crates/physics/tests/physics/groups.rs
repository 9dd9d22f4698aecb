//! Worlds of several groups: old results, threads and thin snapshots change no bit, and groups still meet.

use std::num::NonZero;

use fastrand::Rng;
use ridge_data::{BodyDesc, BodyHandle, Bounds, ColliderDesc, JointDesc, ShapeDesc, Vec3};
use ridge_physics::{Event, Execution, PhysicsServer, PhysicsSnapshot, QueryFilter};

use crate::allocations::{bytes_allocated_by, bytes_kept_by};
use crate::catalogue::UNDAMPED;
use crate::random_calls::{random_call, seeds};
use crate::scene::*;

const PLAIN: Execution = Execution { max_threads: NonZero::new(1), reuses_results: false };

/// Balls and cubes in rows of twenty, among a few static boxes.
fn field(count: usize, spacing: f32) -> (PhysicsServer, Vec<BodyHandle>) {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let place = |index: usize| at((index % 20) as f32, 0.0, (index / 20) as f32) * spacing + Vec3::Y;
    for index in (0..count).step_by(7) {
        physics.block(place(index) + at(spacing / 2.0, -0.5, 0.0), Vec3::splat(0.5));
    }
    let shape = |index: usize| if index.is_multiple_of(2) { ball(0.4) } else { ShapeDesc::cube(0.7) };
    let bodies = (0..count).map(|index| physics.thing(BodyDesc::DYNAMIC, place(index), shape(index))).collect();
    (physics, bodies)
}

/// Kicks some bodies, makes calls of every sort on others, and steps. The calls of a branch other than 0 differ a little.
fn play(physics: &mut PhysicsServer, bodies: &[BodyHandle], seed: u64, branch: u64) -> (u64, Vec<Event>) {
    let mut random = Rng::with_seed(seed << 32 | physics.tick());
    for _ in 0..bodies.len() / 50 {
        let kick = at(random.f32() - 0.5, 0.2, random.f32() - 0.5) * 12.0;
        // The body may have been freed.
        _ = physics.set_velocity(bodies[random.usize(..bodies.len())], kick, Vec3::ZERO);
    }
    if random.u8(..3) == 0 {
        _ = random_call(physics, &mut random);
    }
    let mut correction = Rng::with_seed(random.u64(..) ^ branch);
    if correction.u8(..4) == 0 {
        _ = random_call(physics, &mut correction);
    }
    physics.step();
    (physics.checksum(), physics.events().to_vec())
}

#[test]
fn replays_that_reuse_results_on_threads_match_a_twin_that_does_neither() {
    let mut reused = 0;
    for seed in 0..seeds() / 3 {
        let count = if seed % 4 == 0 { 450 } else { 160 };
        let [(mut physics, bodies), (mut twin, _)] = [(); 2].map(|()| field(count, 3.0));
        physics.set_execution(Execution { max_threads: NonZero::new(3), ..Execution::default() });
        twin.set_execution(PLAIN);
        let (mut random, mut past, mut branch) = (Rng::with_seed(seed), Vec::new(), 0);
        while physics.tick() < 140 {
            past.truncate(physics.tick() as usize);
            past.push([physics.snapshot(), twin.snapshot()]);
            if random.u8(..9) == 0 {
                let [own, twins] = &past[past.len().saturating_sub(random.usize(2..10))];
                physics.restore(own);
                twin.restore(twins);
                branch = random.u64(..3);
            }
            let found = play(&mut physics, &bodies, seed, branch);
            assert!(found == play(&mut twin, &bodies, seed, branch), "seed {seed}, tick {}", physics.tick());
        }
        assert!(physics.save_solver() == twin.save_solver(), "seed {seed}");
        assert_eq!(twin.step_counts().reused, 0);
        reused += physics.step_counts().reused;
    }
    assert!(reused > 0);
}

#[test]
fn a_replay_simulates_only_the_neighbourhood_of_the_correction() {
    let (mut physics, bodies) = field(400, 8.0);
    physics.run(5);
    let start = physics.snapshot();
    let mut simulated_with = |push: Option<Vec3>| {
        physics.restore(&start);
        let before = physics.step_counts().simulated;
        if let Some(push) = push {
            physics.apply_impulse(bodies[0], push, None).unwrap();
        }
        for _ in 0..8 {
            physics.step();
            physics.snapshot();
        }
        physics.step_counts().simulated - before
    };
    assert_eq!(simulated_with(None), 8 * 400);
    assert_eq!(simulated_with(None), 0);
    assert!((8..=8 * 32).contains(&simulated_with(Some(Vec3::X))));
    assert_eq!(simulated_with(Some(Vec3::X)), 0);
}

#[test]
fn a_change_to_the_level_or_the_settings_is_never_answered_from_an_old_result() {
    let changes: [fn(&mut PhysicsServer); 3] = [
        |physics| _ = physics.block(at(0.0, 0.0, 0.0), Vec3::ONE),
        |physics| {
            let floor = physics.colliders().next().unwrap();
            physics.edit_collider(floor, |desc| desc.surface.restitution = 1.0).unwrap();
        },
        |physics| physics.set_settings(ridge_physics::Settings { solver_iterations: 8, ..physics.settings() }).unwrap(),
    ];
    for change in changes {
        let ends = [Execution::default(), PLAIN].map(|execution| {
            let (mut physics, _) = field(200, 8.0);
            physics.set_execution(execution);
            physics.run(16);
            let start = physics.snapshot();
            [false, true].map(|is_changed| {
                physics.restore(&start);
                if is_changed {
                    change(&mut physics);
                }
                for _ in 0..8 {
                    physics.step();
                    physics.snapshot();
                }
                physics.checksum()
            })
        });
        assert!(ends[0] == ends[1] && ends[0][0] != ends[0][1]);
    }
}

#[test]
fn bodies_of_different_groups_collide_and_can_be_joined() {
    // Two walls of balls, far apart, fly at each other. Equal masses with no bounce stop dead.
    let mut physics = PhysicsServer::new();
    let desc = BodyDesc { gravity_scale: 0.0, ..UNDAMPED };
    let mut wall = |x: f32| -> Vec<_> {
        let start = |index: u32| moving(at(x, (index % 10) as f32, (index / 10) as f32) * 3.0, Vec3::X * -x);
        (0..100).map(|index| physics.thing(desc, start(index), ball(0.4))).collect()
    };
    let (left, right) = (wall(-10.0), wall(10.0));
    physics.run(240);
    for (&a, &b) in left.iter().zip(&right) {
        assert_near(physics.position(b) - physics.position(a), Vec3::X * 0.8, 0.03);
    }

    let (a, b) = (left[0], right[99]);
    let length = physics.position(a).distance(physics.position(b));
    for &body in left.iter().chain(&right) {
        physics.set_velocity(body, (physics.position(body).x.signum()) * Vec3::X * 0.5, Vec3::ZERO).unwrap();
    }
    physics.run(2);
    physics.create_joint(Some(a), Some(b), JointDesc::rope(length + 0.1)).unwrap();
    physics.set_velocity(b, at(0.0, 5.0, 5.0), Vec3::ZERO).unwrap();
    physics.run(30);
    assert!(physics.position(a).distance(physics.position(b)) < length + 0.15);
}

#[test]
fn groups_are_saved_and_go_on_bit_for_bit() {
    let (mut physics, bodies) = field(200, 3.0);
    for _ in 0..4 {
        let mut loaded = reload(&physics, true);
        for _ in 0..25 {
            assert!(play(&mut physics, &bodies, 1, 0) == play(&mut loaded, &bodies, 1, 0));
        }
    }
}

#[test]
fn a_thin_snapshot_answers_and_restores_as_a_whole_one_does() {
    for seed in 0..seeds() / 6 {
        let (mut physics, bodies) = field(100, 2.0);
        let mut random = Rng::with_seed(seed);
        let mut kept = Vec::<(PhysicsSnapshot, PhysicsSnapshot)>::new();
        for _ in 0..80 {
            play(&mut physics, &bodies, seed, 0);
            // Some are taken with calls waiting.
            if random.bool() {
                _ = random_call(&mut physics, &mut random);
            }
            let whole = physics.snapshot();
            let mut thin = whole.clone();
            if let Some((_, previous)) = kept.last() {
                thin.thin(previous);
            }
            kept.push((whole, thin));
        }
        let before = physics.step_counts();
        random.shuffle(&mut kept);
        for (whole, thin) in &kept[..30] {
            let region = Bounds::around(at(random.f32() * 40.0, 0.5, random.f32() * 10.0), Vec3::splat(4.0));
            let ends = [whole, thin].map(|snapshot| {
                let near = snapshot.queries().near(region, QueryFilter::default());
                let hit = snapshot.queries().cast_ray(region.center(), Vec3::X, 50.0, QueryFilter::default()).unwrap();
                physics.restore(snapshot);
                (near, hit, snapshot.solver_load(), save_bytes(&physics), physics.save_solver(), physics.checksum())
            });
            assert!(ends[0] == ends[1], "seed {seed}, tick {}", whole.tick());
        }
        assert_eq!(physics.step_counts(), before);
    }
}

#[test]
fn a_snapshot_is_not_thinned_against_one_of_another_branch() {
    let (mut physics, bodies) = field(20, 0.9);
    for _ in 0..40 {
        physics.step();
        physics.snapshot();
    }
    let fork = physics.snapshot();
    physics.free_body(bodies[3]).unwrap();
    let after_other_calls = physics.snapshot();
    physics.step();
    let after_other_step = physics.snapshot();

    physics.restore(&fork);
    for stranger in [after_other_calls, after_other_step] {
        physics.step();
        let (mut snapshot, expected) = (physics.snapshot(), physics.checksum());
        snapshot.thin(&stranger);
        physics.restore(&snapshot);
        assert_eq!(physics.checksum(), expected);
    }
}

#[test]
fn a_wide_sensor_that_moves_senses_exactly_the_sleepers_inside_it() {
    for shape in [ball(12.0), ShapeDesc::Box { size: at(20.0, 4.0, 14.0) }, ShapeDesc::cylinder(3.0, 10.0)] {
        let (mut physics, _) = field(400, 2.0);
        physics.run(120);
        let mut motion = moving(at(-8.0, 0.5, 15.0), at(14.0, 0.0, 2.0));
        motion.angular_velocity = Vec3::Y;
        let body = physics.create_body(BodyDesc::KINEMATIC, motion).unwrap();
        let sensor =
            physics.add_collider(Some(body), shape.clone(), ColliderDesc { sensor: true, ..Default::default() });
        let (sensor, shape) = (sensor.unwrap(), geometry(shape));
        for tick in 0..200 {
            if tick % 50 == 49 {
                physics.set_pose(body, physics.position(body) - Vec3::X * 5.0).unwrap();
            }
            physics.step();
            let pose = physics.motion(body).unwrap().pose;
            let inside = physics.queries().overlaps(&shape, pose, QueryFilter::default()).unwrap();
            assert_eq!(physics.sensed(sensor).unwrap().collect::<Vec<_>>(), inside, "tick {tick}");
        }
    }
}

#[test]
fn a_joint_added_far_away_on_the_same_anchor_is_replayed_as_without_reuse() {
    let solvers = [Execution::default(), PLAIN].map(|execution| {
        let mut physics = PhysicsServer::new();
        physics.set_execution(execution);
        let anchor = physics.create_body(BodyDesc::STATIC, Vec3::ZERO).unwrap();
        let hang = |physics: &mut PhysicsServer, index: u32| {
            let place = Vec3::X * 30.0 * index as f32;
            let bob = physics.thing(BodyDesc::DYNAMIC, place - Vec3::Y, ball(0.2));
            physics.create_joint(Some(anchor), Some(bob), JointDesc::ball().between(place, Vec3::Y)).unwrap();
            bob
        };
        let bobs: Vec<_> = (0..64).map(|index| hang(&mut physics, index)).collect();
        let spare = physics.create_body(BodyDesc::STATIC, Vec3::Y * 50.0).unwrap();
        physics.run(120);
        let start = physics.snapshot();
        for is_corrected in [false, true] {
            physics.restore(&start);
            if is_corrected {
                physics.create_joint(Some(anchor), Some(spare), JointDesc::rope(99.0)).unwrap();
            }
            physics.step();
            physics.apply_impulse(bobs[0], Vec3::Z, None).unwrap();
            physics.step();
        }
        physics.save_solver()
    });
    assert!(solvers[0] == solvers[1]);
}

#[test]
fn a_pool_of_bodies_with_nothing_solid_costs_no_more_for_being_in_one_place() {
    let [stacked, spread] = [0.0, 5.0].map(|spacing| {
        let mut physics = PhysicsServer::new();
        physics.set_execution(PLAIN);
        for index in 0..1000 {
            physics.create_body(WEIGHTLESS, Vec3::X * spacing * index as f32).unwrap();
        }
        bytes_allocated_by(|| physics.step())
    });
    assert!(stacked < 2 * spread, "{stacked} bytes, and {spread} when spread out");
}

#[test]
fn old_results_are_let_go_once_everything_sleeps() {
    let (mut physics, _) = field(200, 3.0);
    physics.set_execution(Execution { reuses_results: true, ..PLAIN });
    let mut play = |ticks: u32| {
        for _ in 0..ticks {
            physics.step();
            physics.snapshot();
        }
    };
    let mut while_awake = 0;
    let in_the_end = bytes_kept_by(|| {
        while_awake = bytes_kept_by(|| play(20));
        play(400);
    });
    assert!(in_the_end < while_awake / 4, "{in_the_end} of {while_awake} bytes");
}

#[test]
fn a_body_falls_asleep_on_time_though_its_solver_is_replaced() {
    let [alone, in_a_crowd] = [0, 200].map(|count| {
        let mut physics = PhysicsServer::new();
        physics.floor();
        let place = |index: u32| at((index % 15) as f32 * 1.1, 0.5, (index / 15) as f32 * 1.1);
        let body = physics.cube(place(0));
        let crowd: Vec<_> = (1..=count).map(|index| physics.cube(place(index))).collect();
        physics.run(15);
        for other in crowd {
            physics.free_body(other).unwrap();
        }
        while !physics.asleep(body) && physics.tick() < 200 {
            physics.step();
        }
        physics.tick()
    });
    assert!(in_a_crowd.abs_diff(alone) <= 2, "at tick {in_a_crowd}, and {alone} when alone");
}
