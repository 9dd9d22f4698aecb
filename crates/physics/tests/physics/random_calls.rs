//! Seeded calls of every sort. The calls of a tick follow from the seed, the tick and the state, so a replay makes
//! the same ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use ridge_data::{Axes, BodyDesc, Bounds, ColliderDesc, ColliderHandle, Combine, JointDesc, Limit, Motion, Motor};
use ridge_data::{ShapeDesc, Spring, Vec3};
use ridge_physics::{CharacterDesc, EventKind, PhysicsError, PhysicsServer, QueryFilter, Settings};

use crate::scene::*;

const TICKS: u64 = 300;

pub fn random_call(physics: &mut PhysicsServer, rng: &mut Rng) -> Result<(), PhysicsError> {
    let (bodies, colliders): (Vec<_>, Vec<_>) = (physics.bodies().collect(), physics.colliders().skip(1).collect());
    let [body, other] = [(); 2].map(|()| rng.choice(&bodies).copied().unwrap_or_default());
    let [collider, second] = [(); 2].map(|()| rng.choice(&colliders).copied().unwrap_or_default());
    let joint = rng.choice(physics.joints().collect::<Vec<_>>()).unwrap_or_default();
    let (place, push) =
        (at(rng.f32() * 8.0, 0.5 + rng.f32() * 2.0, rng.f32() * 8.0), at(rng.f32() - 0.5, rng.f32(), rng.f32() - 0.5));
    let mesh = ridge_data::MeshDesc::cuboid(Vec3::ONE);
    let mesh = ShapeDesc::Mesh { triangles: mesh.triangles().collect(), vertices: mesh.positions };
    let shapes =
        [ShapeDesc::cube(1.0), ShapeDesc::cube(0.5), ShapeDesc::cube(1.5), ball(0.4), ShapeDesc::cone(1.0, 0.5), mesh];
    let shape = rng.choice(shapes).unwrap();
    let damped = BodyDesc { linear_damping: 2.0, angular_damping: 4.0, bullet: rng.u8(..) < 30, ..BodyDesc::DYNAMIC };
    let desc = rng.choice([damped, damped, damped, damped, BodyDesc::KINEMATIC, BodyDesc::STATIC]).unwrap();
    let sensor = ColliderDesc { pose: push.into(), sensor: rng.bool(), ..Default::default() };
    let joints = [
        JointDesc::rope(3.0),
        JointDesc::spring(2.0, Spring { stiffness: 30.0, damping: 3.0 }),
        JointDesc::default()
            .with_limit(Limit::new(Axes::ANGULAR, 0.0, 0.5))
            .with_motor(Motor::spin(Axes::ALONG_X, 0.0)),
    ];
    match rng.u32(..27) {
        0..6 => _ = physics.thing(desc, Motion { asleep: rng.u8(..) < 40, ..place.into() }, shape),
        6 => _ = physics.add_collider(None, shape, ColliderDesc { pose: place.into(), ..sensor })?,
        7 => _ = physics.add_collider(Some(body), shape, sensor)?,
        8 => physics.free_body(body)?,
        9 => physics.free_collider(collider)?,
        10 => physics.set_pose(body, place)?,
        11 => {
            physics.apply_impulse(body, push * rng.choice([2.0, 100.0]).unwrap(), (rng.u8(..) < 30).then_some(place))?
        }
        12 => physics.apply_force(body, push * 50.0, None)?,
        13 => physics.edit_body(body, |old| *old = BodyDesc { enabled: rng.u8(..) < 180, ..desc })?,
        14 => physics.edit_collider(collider, |old| *old = ColliderDesc { enabled: rng.u8(..) < 200, ..sensor })?,
        15 => physics.edit_collider(collider, |old| {
            (old.filter.mask, old.surface.friction_combine) = (rng.u32(..4), Some(Combine::Minimum))
        })?,
        16 => physics.replace_shape(physics.collider_shape(collider)?, shape)?,
        17 => physics.set_ignored(collider, second, rng.bool())?,
        18 => _ = physics.create_joint(rng.bool().then_some(other), Some(body), rng.choice(joints).unwrap())?,
        19 => physics.edit_joint(joint, |old| old.collide ^= true)?,
        20 => physics.free_joint(joint)?,
        21 => physics.set_asleep(body, rng.bool())?,
        22 => physics.move_kinematic(body, physics.motion(body)?.pose.translation + push * 0.1)?,
        23 => _ = physics.create_character(CharacterDesc::default(), place)?,
        24 => bodies.iter().for_each(|&body| _ = physics.move_character(body, -push * 0.3)),
        25 => physics.attach_collider(collider, rng.bool().then_some(body), push.into())?,
        _ if rng.u8(..) < 40 => {
            physics.set_settings(Settings { gravity: Vec3::NEG_Y * (5.0 + push.y * 9.0), ..Default::default() })?
        }
        _ => {}
    }
    Ok(())
}

/// Calls come in bursts, with quiet spells in which things fall asleep.
fn calls(physics: &mut PhysicsServer, seed: u64) {
    let mut rng = Rng::with_seed(seed << 32 | physics.tick());
    for _ in 0..if physics.tick() % 100 < 25 { rng.u32(..6) } else { u32::from(rng.u8(..) < 15) } {
        let before = physics.checksum();
        if random_call(physics, &mut rng).is_err() {
            assert_eq!(physics.checksum(), before, "seed {seed}: a refused call changed something");
        }
    }
}

fn start() -> PhysicsServer {
    let mut physics = PhysicsServer::new();
    physics.floor();
    physics
}

#[test]
fn rollbacks_reloads_and_detours_leave_every_checksum_as_it_would_have_been() {
    for seed in 0..seeds() {
        let mut plain = start();
        let mut tick = || {
            calls(&mut plain, seed);
            plain.step();
            (plain.checksum(), plain.events().to_vec())
        };
        let expected: Vec<_> = (0..TICKS).map(|_| tick()).collect();

        let (mut physics, mut rng, mut past) = (start(), Rng::with_seed(seed), Vec::new());
        while physics.tick() < TICKS {
            calls(&mut physics, seed);
            // Snapshots and saves fall between the calls and the step, when the most is pending.
            past.truncate(physics.tick() as usize);
            past.push(physics.snapshot());
            match rng.u32(..30) {
                0 | 1 => {
                    calls(&mut physics, seed + 1000);
                    physics.run(rng.u32(..4));
                    physics.restore(&past[past.len().saturating_sub(rng.usize(1..10))]);
                }
                2 => physics = reload(&physics, true),
                3 => physics.compact(),
                _ => {}
            }
            physics.step();
            let (checksum, events) = &expected[physics.tick() as usize - 1];
            assert_eq!(
                (physics.events(), physics.checksum()),
                (&events[..], *checksum),
                "seed {seed}, tick {}",
                physics.tick()
            );
        }
    }
}

#[test]
fn queries_match_a_search_of_everything_and_events_add_up_to_the_touches() {
    for seed in 0..seeds() {
        let (mut physics, mut rng, mut touching) = (start(), Rng::with_seed(seed), BTreeSet::new());
        for _ in 0..TICKS {
            calls(&mut physics, seed);
            if rng.u32(..50) == 0 {
                physics = reload(&physics, false);
            }
            check_queries(&physics, &mut rng, seed);
            physics.step();
            check_queries(&physics, &mut rng, seed);

            for event in physics.events() {
                let pair = (
                    event.parties.map(|party| party.collider),
                    matches!(event.kind, EventKind::Entered | EventKind::Left),
                );
                let begins = matches!(event.kind, EventKind::Touched(_) | EventKind::Entered);
                assert!(
                    if begins { touching.insert(pair) } else { touching.remove(&pair) },
                    "seed {seed}: {event:?} twice"
                );
            }
            let mut listed = BTreeSet::new();
            for own in physics.colliders() {
                let solid = physics.collider_contacts(own).unwrap().filter(|(other, _)| own < other.collider);
                listed.extend(solid.map(|(other, _)| ([own, other.collider], false)));
                let sensed: Vec<_> = physics.sensed(own).unwrap().map(|other| other.collider).collect();
                assert_eq!(sensed, should_sense(&physics, own), "seed {seed}, tick {}: {own:?}", physics.tick());
                listed.extend(sensed.into_iter().map(|other| ([own, other], true)));
            }
            assert_eq!(touching, listed, "seed {seed}, tick {}", physics.tick());
        }
    }
}

pub fn seeds() -> u64 {
    std::env::var("RIDGE_SEEDS").map_or(25, |seeds| seeds.parse().unwrap())
}

fn is_active(physics: &PhysicsServer, collider: ColliderHandle) -> bool {
    let body = physics.party(collider).unwrap().body;
    physics.collider(collider).unwrap().enabled && body.is_none_or(|body| physics.body(body).unwrap().enabled)
}

fn check_queries(physics: &PhysicsServer, rng: &mut Rng, seed: u64) {
    let region = Bounds::around(at(rng.f32() * 8.0, 1.0, rng.f32() * 8.0), Vec3::splat(rng.f32() * 4.0));
    let bounds = |collider| {
        physics
            .shape(physics.collider_shape(collider).unwrap())
            .unwrap()
            .bounds(physics.collider_pose(collider).unwrap())
    };
    let expected: Vec<_> = physics
        .colliders()
        .filter(|&collider| is_active(physics, collider) && bounds(collider).meets(region))
        .collect();
    assert_eq!(
        physics.queries().near(region, QueryFilter { sensors: true, ..Default::default() }),
        expected,
        "seed {seed}, tick {}",
        physics.tick()
    );
}

fn should_sense(physics: &PhysicsServer, sensor: ColliderHandle) -> Vec<ColliderHandle> {
    let (desc, body) = (physics.collider(sensor).unwrap(), physics.party(sensor).unwrap().body);
    if !desc.sensor || !is_active(physics, sensor) {
        return Vec::new();
    }
    let moves =
        |body: Option<_>| body.is_some_and(|body| physics.body(body).unwrap().kind != ridge_data::BodyKind::Static);
    let shape = physics.shape(physics.collider_shape(sensor).unwrap()).unwrap();
    let overlaps =
        physics.queries().overlaps(shape, physics.collider_pose(sensor).unwrap(), Default::default()).unwrap();
    let counts = |other: &ridge_physics::Party| {
        let allowed = desc.filter.meets(physics.collider(other.collider).unwrap().filter)
            && !physics.is_ignored(sensor, other.collider).unwrap();
        allowed && other.body != body && (moves(body) || moves(other.body))
    };
    overlaps.into_iter().filter(counts).map(|other| other.collider).collect()
}
