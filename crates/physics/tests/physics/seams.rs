//! Motion over flush pieces equals motion over one.

use ridge_data::{BodyDesc, ColliderDesc, MeshDesc, Motion, Pose, Quat, ShapeDesc, Surface, Vec3};
use ridge_physics::PhysicsServer;

use crate::scene::*;

const TILE: Vec3 = Vec3::new(2.0, 1.0, 8.0);
const FRICTION: f32 = 0.1;

fn slick(pose: impl Into<Pose>) -> ColliderDesc {
    ColliderDesc {
        pose: pose.into(),
        surface: Surface { friction: FRICTION, ..Surface::default() },
        ..Default::default()
    }
}

fn tile_centers() -> impl Iterator<Item = Vec3> {
    (0..15).map(|index| at(index as f32 * TILE.x, -TILE.y / 2.0, 0.0))
}

fn floor_of(pieces: impl IntoIterator<Item = (Vec3, ShapeDesc)>) -> PhysicsServer {
    let mut physics = PhysicsServer::new();
    for (center, shape) in pieces {
        physics.add_collider(None, shape, slick(center)).unwrap();
    }
    physics
}

fn tiled_floors() -> [(&'static str, PhysicsServer); 4] {
    let cuboid = MeshDesc::cuboid(TILE);
    let corners = cuboid.positions.len() as u32;
    let one_mesh = ShapeDesc::Mesh {
        vertices: tile_centers()
            .flat_map(|center| cuboid.positions.iter().map(move |corner| corner + center))
            .collect(),
        triangles: (0..15)
            .flat_map(|tile| cuboid.triangles().map(move |own| own.map(|at| at + tile * corners)))
            .collect(),
    };
    let closed_mesh = ShapeDesc::Mesh { triangles: cuboid.triangles().collect(), vertices: cuboid.positions };
    let parts = tile_centers().map(|center| (center.into(), ShapeDesc::Box { size: TILE })).collect();
    [
        ("boxes", floor_of(tile_centers().map(|center| (center, ShapeDesc::Box { size: TILE })))),
        ("closed meshes", floor_of(tile_centers().map(|center| (center, closed_mesh.clone())))),
        ("closed tiles in one mesh", floor_of([(Vec3::ZERO, one_mesh)])),
        ("a compound", floor_of([(Vec3::ZERO, ShapeDesc::Compound { parts })])),
    ]
}

/// Where a shape that is a metre high is after each step of a slide.
fn slide(physics: &mut PhysicsServer, shape: &ShapeDesc, speed: f32) -> Vec<Vec3> {
    let pose = Pose::new(at(0.013, 0.5, 0.3), Quat::from_rotation_x(std::f32::consts::FRAC_PI_2));
    let body = physics.create_body(BodyDesc::DYNAMIC, Motion { pose, ..moving(Vec3::ZERO, Vec3::X * speed) }).unwrap();
    physics.add_collider(Some(body), shape.clone(), slick(Vec3::ZERO)).unwrap();
    let step = |_| {
        physics.step();
        physics.position(body)
    };
    let path = (0..120).map(step).collect();
    physics.free_body(body).unwrap();
    path
}

#[test]
fn nothing_trips_over_a_seam() {
    let capsule = ShapeDesc::Capsule { height: 1.0, bottom_radius: 0.5, top_radius: 0.5 };
    let mut one_piece = floor_of([(at(14.0, -0.5, 0.0), ShapeDesc::Box { size: TILE.with_x(30.0) })]);
    for (floor, mut physics) in tiled_floors() {
        for shape in [ShapeDesc::cube(1.0), ball(0.5), capsule.clone()] {
            for speed in [1.6, 3.0, 10.0] {
                let expected = slide(&mut one_piece, &shape, speed);
                for (found, expected) in slide(&mut physics, &shape, speed).into_iter().zip(expected) {
                    let is_alike = (found.y - expected.y).abs() < 0.01 && found.distance(expected) < 0.1;
                    assert!(is_alike, "{shape:?} at {speed} m/s on {floor} is at {found}, and not {expected}");
                }
            }
        }
    }
}

#[test]
fn a_step_of_two_centimetres_still_stops_a_crate() {
    let tile = ShapeDesc::Box { size: TILE };
    for speed in [1.3, 2.0, 3.0, 4.0, 5.0] {
        let mut physics = floor_of([(at(0.0, -0.5, 0.0), tile.clone()), (at(2.0, -0.48, 0.0), tile.clone())]);
        let path = slide(&mut physics, &ShapeDesc::cube(1.0), speed);
        let farthest = path.iter().map(|place| place.x).fold(0.0, f32::max);
        let stopped_at = path.windows(2).find(|ticks| ticks[1].x - ticks[0].x < 0.7 * speed / 60.0 && ticks[0].x > 0.4);
        assert!(stopped_at.is_some_and(|ticks| ticks[0].x < 0.52), "at {speed} m/s it went on to {farthest}");
        // Only above 2.2 m/s has it the energy to tip over the step.
        assert!(speed > 2.2 || path.last().unwrap().x < 0.51);
    }
}

#[test]
fn a_crate_in_a_slot_of_its_own_width_stays_on_the_floor() {
    let wall = |z: f32| (at(0.0, 0.0, z), ShapeDesc::Box { size: at(30.0, 4.0, 1.0) });
    let floor = (at(0.0, -0.5, 0.0), ShapeDesc::Box { size: TILE.with_x(30.0) });
    let path = slide(&mut floor_of([floor, wall(-0.7), wall(1.3)]), &ShapeDesc::cube(1.0), 3.0);
    assert!(path.iter().all(|place| (place.y - 0.5).abs() < 0.005 && (place.z - 0.3).abs() < 0.005), "{path:?}");
}

#[test]
fn a_puck_slides_over_the_corners_of_tiles() {
    let corner = |index: u32| at((index / 2) as f32, -0.5, (index % 2) as f32 - 0.5);
    let mut physics = floor_of((0..50).map(|index| (corner(index), ShapeDesc::cube(1.0))));
    for (height, radius) in [(0.025, 0.038), (0.11, 0.14)] {
        for (speed, offset) in [3.0, 5.0, 10.0].into_iter().flat_map(|speed| [0.0, 0.01, 0.03].map(|z| (speed, z))) {
            let start = moving(at(0.0, height / 2.0, offset), Vec3::X * speed);
            let puck = physics.create_body(BodyDesc { linear_damping: 0.0, ..BodyDesc::DYNAMIC }, start).unwrap();
            physics.add_collider(Some(puck), ShapeDesc::cylinder(height, radius), slick(Vec3::ZERO)).unwrap();
            physics.run(120);
            let expected = Vec3::X * (speed - FRICTION * 9.81 * 2.0);
            assert_near(physics.motion(puck).unwrap().linear_velocity, expected, 0.05 * speed);
            physics.free_body(puck).unwrap();
        }
    }
}
