//! No ray passes between two triangles.

use ridge_data::{ColliderDesc, MeshDesc, Pose, Quat, ShapeDesc, Vec2, Vec3};
use ridge_physics::{Hit, PhysicsServer};

use crate::scene::*;

fn with_shape(shape: ShapeDesc, pose: Pose) -> PhysicsServer {
    let mut physics = PhysicsServer::new();
    physics.add_collider(None, shape, ColliderDesc { pose, ..Default::default() }).unwrap();
    physics
}

fn cast(physics: &PhysicsServer, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit> {
    physics.queries().cast_ray(origin, direction, reach, Default::default()).unwrap()
}

fn as_shape(mesh: &MeshDesc) -> ShapeDesc {
    ShapeDesc::Mesh { triangles: mesh.triangles().collect(), vertices: mesh.positions.clone() }
}

fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0
}

#[test]
fn every_ray_at_a_grids_points_hits() {
    let field = ShapeDesc::HeightField { columns: 31, heights: vec![0.0; 31 * 31], size: Vec2::splat(30.0) };
    for shape in [field, as_shape(&MeshDesc::grid(Vec2::splat(30.0), 30, 30)), ShapeDesc::Plane] {
        let physics = with_shape(shape, Pose::IDENTITY);
        for (x, z) in (-30..=30).flat_map(|x| (-30..=30).map(move |z| (x as f32 / 2.0, z as f32 / 2.0))) {
            let hit = cast(&physics, at(x, 2.0, z), Vec3::NEG_Y, 2.0).unwrap_or_else(|| panic!("missed {x}, {z}"));
            assert_eq!((hit.distance, hit.normal), (2.0, Vec3::Y));
            assert_eq!(cast(&physics, at(x, -2.0, z), Vec3::Y, 9.0).unwrap().normal, Vec3::NEG_Y);
            assert_eq!(cast(&physics, at(x, 2.0, z), Vec3::NEG_Y, 1.99), None);
            assert_eq!(cast(&physics, at(x, 2.0, z), Vec3::Y, 9.0), None);
        }
    }
}

#[test]
fn no_ray_leaves_a_closed_mesh_by_an_edge_or_a_vertex() {
    let mut random = fastrand::Rng::with_seed(1);
    for radius in [0.05, 3.0, 700.0] {
        let mut mesh = MeshDesc::sphere(radius);
        // The two sides of its seam, and the vertices at its poles, have to meet exactly.
        for position in &mut mesh.positions {
            *position = (*position / radius * 4096.0).round() / 4096.0 * radius;
        }
        let turn = Quat::from_scaled_axis(random_vector(&mut random));
        let pose = Pose::new(random_vector(&mut random) * radius * 10.0, turn);
        let physics = with_shape(as_shape(&mesh), pose);
        for triangle in mesh.triangles() {
            let [a, b, _] = triangle.map(|corner| pose * mesh.positions[corner as usize]);
            for target in [a, a.midpoint(b), a.lerp(b, random.f32())] {
                let origin = pose * (random_vector(&mut random) * radius / 2.0);
                let hit = cast(&physics, origin, target - origin, f32::INFINITY).expect("the mesh is closed");
                assert_near(hit.point, target, radius * 1e-4);
            }
        }
    }
}

#[test]
fn a_ray_meets_a_height_field_where_it_meets_the_same_triangles_as_a_mesh() {
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (columns, rows) = (random.u32(2..20), random.u32(2..20));
        let heights = (0..columns * rows).map(|_| random.f32() * 3.0).collect();
        let size = Vec2::new(5.0 + random.f32() * 30.0, 5.0 + random.f32() * 30.0);
        let shape = ShapeDesc::HeightField { columns, heights, size };
        let mesh = with_shape(as_shape(&geometry(shape.clone()).mesh()), Pose::IDENTITY);
        let field = with_shape(shape, Pose::IDENTITY);
        let mut hits = 0;
        for _ in 0..500 {
            let origin = random_vector(&mut random) * at(20.0, 6.0, 20.0);
            let direction = random_vector(&mut random) * at(size.x, 3.0, size.y) / 2.0 - origin;
            let [found, expected] = [&field, &mesh].map(|physics| cast(physics, origin, direction, 60.0));
            assert_eq!(found.is_some(), expected.is_some(), "seed {seed}");
            if let Some((found, expected)) = found.zip(expected) {
                assert_near(found.point, expected.point, 1e-2);
                hits += 1;
            }
        }
        assert!(hits > 30, "seed {seed}: {hits}");
    }
}
