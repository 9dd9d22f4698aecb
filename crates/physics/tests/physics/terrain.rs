//! Height fields, against meshes of the same triangles, and what digging them costs.

use ridge_data::{ColliderDesc, Pose, Quat, ShapeDesc, Vec2, Vec3};
use ridge_physics::{Hit, PhysicsServer, QueryFilter};

use crate::allocations::bytes_kept_by;
use crate::catalogue::random_vector;
use crate::scene::*;

#[test]
fn queries_find_a_height_field_where_they_find_a_mesh_of_its_triangles() {
    let mut random = fastrand::Rng::with_seed(0);
    let heights = (0..41 * 33).map(|_| random.f32()).collect();
    let field = ShapeDesc::HeightField { columns: 41, heights, size: Vec2::new(40.0, 24.0) };
    let mesh = field.height_field().unwrap().mesh();
    let mesh = ShapeDesc::Mesh { triangles: mesh.triangles().collect(), vertices: mesh.positions };
    let pose = Pose::new(at(1.0, -2.0, 3.0), Quat::from_scaled_axis(at(0.2, 1.0, 0.1)));
    let worlds = [field, mesh].map(|shape| {
        let mut physics = PhysicsServer::new();
        physics.add_collider(None, shape, ColliderDesc { pose, ..Default::default() }).unwrap();
        physics
    });
    let (probe, filter) = (geometry(ball(0.6)), QueryFilter::default());
    let mut hits = 0;
    for _ in 0..400 {
        let start = pose * (random_vector(&mut random) * at(25.0, 1.0, 15.0) + Vec3::Y * 3.0);
        let direction = pose.rotation * (random_vector(&mut random) * at(1.0, 0.1, 1.0) - Vec3::Y * 0.1);
        let low = pose * (random_vector(&mut random) * at(22.0, 1.5, 14.0));
        let [found, expected] = worlds.each_ref().map(|physics| {
            let queries = physics.queries();
            let distance = |hit: Option<Hit>| hit.map_or(-1.0, |hit| hit.distance);
            [
                distance(queries.cast_ray(start, direction, f32::INFINITY, filter).unwrap()),
                distance(queries.cast_shape(&probe, start.into(), direction, f32::INFINITY, filter).unwrap()),
                distance(queries.closest_point(start, 100.0, filter).unwrap()),
                queries.overlaps(&probe, low.into(), filter).unwrap().len() as f32,
            ]
        });
        hits += usize::from(found[1] > 0.0);
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.02), "{found:?}, and not {expected:?}");
    }
    assert!(hits > 50);
}

#[test]
fn history_keeps_only_what_was_dug_and_gives_each_version_back() {
    const SIDE: usize = 513;
    let mut physics = PhysicsServer::new();
    let field =
        ShapeDesc::HeightField { columns: SIDE as u32, heights: vec![0.0; SIDE * SIDE], size: Vec2::splat(512.0) };
    let ground = physics.add_collider(None, field, ColliderDesc::default()).unwrap();
    physics.cube(Vec3::Y * 20.0);
    let place = |tick: usize| at(tick as f32 * 7.0 - 200.0, 0.0, tick as f32 * 5.0 - 100.0);
    let mut history = vec![physics.snapshot()];
    let kept = bytes_kept_by(|| {
        for tick in 0..40 {
            physics.edit_heights(ground, place(tick), 2.0, |_| -1.0).unwrap();
            physics.step();
            history.push(physics.snapshot());
        }
    });
    // The heights alone take a megabyte.
    assert!(kept < 40 * 50_000, "{kept} bytes");

    for (digs, snapshot) in history.iter().enumerate() {
        for tick in 0..40 {
            let hit = snapshot.queries().cast_ray(place(tick) + Vec3::Y, Vec3::NEG_Y, 5.0, QueryFilter::default());
            assert_eq!(hit.unwrap().unwrap().distance, if tick < digs { 2.0 } else { 1.0 });
        }
    }
    let dug = physics.shape(physics.collider_shape(ground).unwrap()).unwrap();
    assert_eq!(geometry(dug.desc().clone()).hash(), dug.hash());
}

#[test]
fn a_cast_straight_down_is_not_slowed_by_a_pit_far_away() {
    let mut heights = vec![0.0; 9 * 9];
    heights[0] = -1e9;
    let mut physics = PhysicsServer::new();
    let field = ShapeDesc::HeightField { columns: 9, heights, size: Vec2::splat(8.0) };
    physics.add_collider(None, field, ColliderDesc::default()).unwrap();
    let probe = geometry(ball(0.05));
    // From below the surface, it goes all the way down.
    let hit = physics.queries().cast_shape(
        &probe,
        at(3.5, -1.0, 3.5).into(),
        Vec3::NEG_Y,
        f32::INFINITY,
        QueryFilter::default(),
    );
    assert_eq!(hit.unwrap(), None);
}
