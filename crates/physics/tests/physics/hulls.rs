use std::f32::consts::{PI, TAU};

use ridge_data::{BodyDesc, Bounds, ColliderDesc, Motion, Pose, Quat, ShapeDesc, Vec2, Vec3};
use ridge_physics::{Geometry, PhysicsServer};

use crate::scene::*;

/// Of radius 1, from y = -0.5 to 0.5.
fn drum(sides: usize) -> Vec<Vec3> {
    let ring = (0..sides).map(|side| Vec2::from_angle(TAU * side as f32 / sides as f32));
    ring.flat_map(|way| [-0.5, 0.5].map(|y| at(way.x, y, way.y))).collect()
}

/// Spread evenly over a sphere of radius 1, and then squashed.
fn globe(count: usize, height: f32) -> Vec<Vec3> {
    let point = |index: usize| {
        let y = (2 * index + 1) as f32 / count as f32 - 1.0;
        let way = Vec2::from_angle(index as f32 * 2.399_963) * (1.0 - y * y).sqrt();
        at(way.x, y * height, way.y)
    };
    (0..count).map(point).collect()
}

#[test]
fn a_smooth_hull_weighs_and_rests_as_its_solid_does() {
    let (upright, lying) = (Quat::IDENTITY, Quat::from_rotation_x(PI / 2.0));
    let drums =
        [64, 300, 5000].into_iter().flat_map(|sides| [(drum(sides), PI, upright, 0.5), (drum(sides), PI, lying, 1.0)]);
    let globes = [(2000, 0.05), (2000, 1.0), (12_000, 0.3), (30_000, 1.0)]
        .map(|(count, height)| (globe(count, height), PI * height * 4.0 / 3.0, upright, height));
    for (points, volume, turn, height) in drums.chain(globes) {
        let name = format!("{} points at a height of {height}", points.len());
        let (shape, mut physics) = (geometry(ShapeDesc::Hull { points }), PhysicsServer::new());
        let drawn = shape.mesh().positions.chunks(3).map(|at| at[0].dot(at[1].cross(at[2])) / 6.0).sum::<f32>();
        physics.floor();
        let start = Motion::from(Pose::new(Vec3::Y * (height + 0.05), turn));
        let body = physics.create_body(BodyDesc::DYNAMIC, start).unwrap();
        physics.add_collider(Some(body), shape, ColliderDesc { density: 1.0, ..Default::default() }).unwrap();
        let mass = physics.mass_properties(body).unwrap().mass;
        assert!([mass, drawn].iter().all(|have| (have / volume - 1.0).abs() < 0.01), "{name}: {mass} kg, {drawn} m³");
        physics.run(60);
        // It may roll onto the nearest face.
        let moved = physics.position(body) - Vec3::Y * height;
        assert!(moved.y.abs() < 0.005 && moved.length() < 0.1, "{name}: {moved}");
    }
}

#[test]
fn a_fast_hull_far_from_its_origin_stops_at_a_thin_wall() {
    let points = globe(12_000, 1.0).into_iter().map(|point| point * 0.1 + Vec3::Y * 20.0).collect();
    let mut physics = PhysicsServer::new();
    physics.block(at(7.0, 20.0, 0.0), at(0.02, 4.0, 4.0));
    let body = physics.thing(WEIGHTLESS, moving(Vec3::ZERO, Vec3::X * 300.0), ShapeDesc::Hull { points });
    physics.run(5);
    let center = physics.motion(body).unwrap().pose * (Vec3::Y * 20.0);
    assert!((6.0..7.0).contains(&center.x), "{center}");
}

#[test]
fn flat_and_awkward_hulls_are_built() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..400 {
        let size = Vec3::from([(); 3].map(|()| rng.choice([1e-4, 0.01, 1.0, 1.0, 100.0]).unwrap()))
            .with_y([0.0, 1e-6, 1.0, 1.0][round % 4]);
        let turn = Quat::from_rotation_x(rng.f32()) * Quat::from_rotation_z(rng.f32());
        let corners = Bounds::around(Vec3::ZERO, size).corners();
        let points: Vec<_> = (0..40).map(|at| turn * corners[at % 8] * if at < 16 { 1.0 } else { rng.f32() }).collect();
        let sorted = {
            let mut sides = size.to_array();
            sides.sort_by(f32::total_cmp);
            sides
        };
        match Geometry::new(ShapeDesc::Hull { points: points.clone() }) {
            Ok(hull) => {
                assert_near(hull.bounds(Pose::IDENTITY).max, Bounds::of(points).unwrap().max, size.length() / 100.0)
            }
            Err(cause) => assert!(sorted[1] < sorted[2] / 1000.0, "{size}: {cause}"),
        }
    }
}

#[test]
fn a_stored_hull_that_is_not_closed_is_refused() {
    let points = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let (desc, mut damaged) =
        (ShapeDesc::Hull { points: points.clone() }, geometry(ShapeDesc::Hull { points }).structure());
    assert!(Geometry::with_structure(desc.clone(), &damaged).is_ok());
    // The last bytes are the corners of a triangle.
    let end = damaged.len();
    damaged.swap(end - 1, end - 2);
    assert!(Geometry::with_structure(desc, &damaged).is_err());
}

#[test]
fn a_mirrored_shape_has_the_mirrored_points() {
    let cone = ShapeDesc::Cylinder { height: 2.0, bottom_radius: 1.0, top_radius: 0.0 };
    let club = ShapeDesc::Capsule { height: 2.0, bottom_radius: 1.0, top_radius: 0.3 };
    let tilted = Pose::new(Vec3::new(3.0, 1.0, -2.0), Quat::from_scaled_axis(Vec3::new(0.4, 0.9, -0.3)));
    let compound = ShapeDesc::Compound { parts: vec![(tilted, cone.clone()), (Pose::IDENTITY, ShapeDesc::cube(1.0))] };
    let reach =
        |points: Vec<Vec3>, direction: Vec3| points.iter().map(|point| point.dot(direction)).fold(f32::MIN, f32::max);
    for shape in [cone, club, compound] {
        for scale in [[-1.0, 1.0, 1.0], [2.0, -2.0, 2.0], [-1.0, -1.0, 1.0], [-1.0, -3.0, 2.0]].map(Vec3::from) {
            let mirrored = shape.scaled(scale);
            Geometry::new(mirrored.clone()).unwrap();
            for direction in [[1.0, 0.5, 0.0], [-0.3, -1.0, 0.2], [0.2, 0.4, -1.0], [-1.0, 0.7, 0.6]].map(Vec3::from) {
                let expected = reach(shape.outline(), direction * scale);
                let found = reach(mirrored.outline(), direction);
                assert!((found - expected).abs() < 0.05, "{shape:?} by {scale} reaches {found}, not {expected}");
            }
        }
    }
}
