//! The same scenes in Ridge and in plain Rapier, which parks nothing.

use rapier3d::prelude as rapier;
use ridge_data::{BodyDesc, BodyHandle, Motion, ShapeDesc, Vec3};
use ridge_physics::PhysicsServer;

use crate::scene::*;

#[derive(Default)]
struct Both {
    ridge: PhysicsServer,
    rapier: rapier::PhysicsWorld,
    bodies: Vec<(BodyHandle, rapier::RigidBodyHandle)>,
}

impl Both {
    fn block(&mut self, center: Vec3, size: Vec3) {
        let data = self.ridge.block(center, size).slot() as u128;
        let builder = rapier::ColliderBuilder::cuboid(size.x / 2.0, size.y / 2.0, size.z / 2.0);
        self.rapier.insert_collider(builder.translation(center).friction(0.6).user_data(data), None);
    }

    fn cube(&mut self, motion: Motion) {
        let body = self.ridge.thing(BodyDesc::DYNAMIC, motion, ShapeDesc::cube(1.0));
        let builder =
            rapier::RigidBodyBuilder::dynamic().translation(motion.pose.translation).linvel(motion.linear_velocity);
        let collider = rapier::ColliderBuilder::cuboid(0.5, 0.5, 0.5)
            .friction(0.6)
            .user_data(self.ridge.part(body).slot() as u128);
        self.bodies.push((body, self.rapier.insert(builder, collider).0));
    }

    fn run(&mut self, ticks: u32) {
        self.ridge.run(ticks);
        (0..ticks).for_each(|_| self.rapier.step());
    }

    /// Lanes of sleeping stacks before a wall. A cube slides into some, and another falls on others.
    fn yard() -> Self {
        let mut both = Self::default();
        both.block(at(0.0, -0.5, 0.0), at(400.0, 1.0, 400.0));
        for lane in 0..12 {
            both.block(at(2.0, 0.5, lane as f32 * 4.0), Vec3::ONE);
            (0..=lane % 3).for_each(|level| both.cube(at(0.0, 0.5 + level as f32, lane as f32 * 4.0).into()));
        }
        both.run(90);
        for lane in 0..9 {
            let (z, speed) = (lane as f32 * 4.0, 4.0 + lane as f32 / 4.0);
            both.cube(if lane % 2 == 0 { moving(at(-2.0, 0.5, z), Vec3::X * speed) } else { at(0.1, 3.8, z).into() });
        }
        both.run(20);
        both
    }
}

#[test]
fn things_come_to_rest_where_they_do_in_plain_rapier() {
    let mut both = Both::yard();
    both.run(400);
    let gap = |&(ours, theirs): &(BodyHandle, rapier::RigidBodyHandle)| {
        both.ridge.position(ours).distance(both.rapier.bodies[theirs].translation())
    };
    let mut gaps: Vec<_> = both.bodies.iter().map(gap).collect();
    gaps.sort_by(f32::total_cmp);
    // Collisions magnify any difference, here that a woken stack's contacts start cold.
    assert!(gaps[gaps.len() / 2] < 0.01 && gaps[gaps.len() - 1] < 0.1, "{gaps:?}");
    assert_eq!(both.ridge.solver_load(), (0, 0));
}

#[test]
fn queries_give_the_hits_that_plain_rapier_gives() {
    let (mut both, mut rng) = (Both::yard(), fastrand::Rng::with_seed(5));
    assert!((1..both.bodies.len()).contains(&both.ridge.solver_load().0), "some bodies are awake and some parked");
    for &(ours, theirs) in &both.bodies {
        let pose = both.ridge.motion(ours).unwrap().pose;
        both.rapier.bodies[theirs].set_position(rapier::Pose::from_parts(pose.translation, pose.rotation), false);
    }
    both.rapier.detect_collisions(&(), &());
    let (ours, theirs) = (both.ridge.queries(), both.rapier.query_pipeline());
    let (probe, native) = (geometry(ball(0.7)), rapier::Ball::new(0.7));
    let slot = |collider: rapier::ColliderHandle| both.rapier.colliders[collider].user_data as usize;
    let mut random = |size: Vec3| (at(rng.f32(), rng.f32(), rng.f32()) - 0.5) * size;

    for _ in 0..3000 {
        let (point, direction) = (random(at(10.0, 4.0, 50.0)) + at(0.0, 2.1, 22.0), random(Vec3::ONE).normalize());
        let pose = rapier::Pose::from_translation(point);
        let agree = |slack: f32, ours: Option<ridge_physics::Hit>, theirs: Option<(rapier::ColliderHandle, f32)>| {
            assert_eq!(ours.is_some(), theirs.is_some(), "from {point} along {direction}");
            if let Some((ours, (collider, distance))) = ours.zip(theirs) {
                let slack = if slack > 1e-3 { slack / ours.normal.dot(direction).abs() } else { slack };
                assert!(
                    (ours.distance - distance).abs() < slack
                        && (ours.on.collider.slot() == slot(collider) || ours.distance <= distance + slack),
                    "{ours:?} from {point} along {direction}, and Rapier has {} at {distance}",
                    slot(collider)
                );
            }
        };
        agree(
            1e-4,
            ours.cast_ray(point, direction, 30.0, Default::default()).unwrap(),
            theirs.cast_ray(&rapier::Ray::new(point, direction), 30.0, true),
        );
        let nearest =
            theirs.project_point(point, 1e9, true).map(|(collider, nearest)| (collider, nearest.point.distance(point)));
        agree(1e-4, ours.closest_point(point, 1e9, Default::default()).unwrap(), nearest);

        let mut overlaps: Vec<_> = theirs.intersect_shape(pose, &native).map(|(collider, _)| slot(collider)).collect();
        overlaps.sort_unstable();
        assert!(
            ours.overlaps(&probe, point.into(), Default::default())
                .unwrap()
                .iter()
                .map(|party| party.collider.slot())
                .eq(overlaps.clone())
        );
        if overlaps.is_empty() {
            let options = rapier3d::parry::query::ShapeCastOptions::with_max_time_of_impact(30.0);
            let cast = theirs
                .cast_shape(&pose, direction, &native, options)
                .map(|(collider, hit)| (collider, hit.time_of_impact));
            // Rapier's own shape casts are this far off against the large floor.
            let hit = ours.cast_shape(&probe, point.into(), direction, 30.0, Default::default()).unwrap();
            agree(0.15, hit, cast);
            if let Some(floor) =
                hit.filter(|hit| hit.on.collider.slot() == 0 && direction.y < -0.11 && hit.distance < 30.0)
            {
                assert!((point.y + direction.y * floor.distance - 0.7).abs() < 2e-3, "{floor:?}");
            }
        }
    }
}
