//! The check that every collider is where its node is. The soak uses it too.

use ridge3d::physics::Geometry;
use ridge3d::{Bounds, Mat3, NodeHandle, Pose, ShapeDesc, Transform, Vec3, World};

/// Each of the node's colliders is at the place where the node is drawn, and is turned as the node is.
fn assert_colliders_posed(world: &World, node: NodeHandle) {
    let physics = world.physics();
    let colliders = world.colliders(node).unwrap();
    let described = world.source(node).unwrap().map_or(0, |(_, source)| source.colliders.len());
    assert_eq!(colliders.len(), described, "{node:?} lacks colliders of its template, or has others");
    for &collider in colliders {
        assert_eq!(world.node_of(physics.party(collider).unwrap()), Some(node));
        let drawn = Vec3::from(world.world_matrix(node).unwrap().translation);
        // Rounding grows with the lengths involved. The solver moves a body by its centre of mass, however far out.
        let body = physics.party(collider).unwrap().body;
        let center = body.map_or(Vec3::ZERO, |body| physics.mass_properties(body).unwrap().center_of_mass);
        let offset = physics.collider(collider).unwrap().pose.translation;
        let slack = 1e-3 + (drawn.length() + offset.length()) * 1e-4 + center.length() * 1e-6;
        let pose = physics.collider_pose(collider).unwrap();
        let rotation = world.world_transform(node).unwrap().rotation;
        assert!(
            pose.translation.distance(drawn) < slack && pose.rotation.dot(rotation).abs() > 1.0 - 1e-5,
            "{node:?} {:?} is at {drawn}, turned by {rotation}, and its collider is at {pose:?}",
            world.name(node).unwrap()
        );
    }
}

fn size(geometry: &Geometry) -> Vec3 {
    let bounds = geometry.bounds(Pose::IDENTITY);
    bounds.max - bounds.min
}

/// Each of the node's colliders has its template's shape, stretched by the matrix with which the node is drawn.
fn assert_colliders_scaled(world: &World, node: NodeHandle) {
    let Some((_, source)) = world.source(node).unwrap() else { return };
    let unturn = Mat3::from_quat(world.world_transform(node).unwrap().rotation.inverse());
    let stretch = unturn * Mat3::from(world.world_matrix(node).unwrap().matrix3);
    let physics = world.physics();
    for (&collider, described) in world.colliders(node).unwrap().iter().zip(&source.colliders) {
        let shape = described.geometry.desc();
        let points: Vec<_> = shape.outline().into_iter().map(|point| stretch * (point / described.scale)).collect();
        let expected = match shape {
            // A height field may have been dug since, and a plane has no size.
            ShapeDesc::HeightField { .. } | ShapeDesc::Plane => continue,
            // A flat hull is given some thickness, which does not scale with it.
            ShapeDesc::Hull { .. } => match Geometry::new(ShapeDesc::Hull { points }) {
                Ok(geometry) => size(&geometry),
                Err(_) => continue,
            },
            _ => Bounds::of(points).unwrap().size(),
        };
        let found = size(physics.shape(physics.collider_shape(collider).unwrap()).unwrap());
        assert!(
            found.distance(expected) <= expected.length() * 1e-3,
            "{node:?} {:?} is stretched by {stretch}, so its collider should measure {expected} and not {found}",
            world.name(node).unwrap()
        );
    }
}

pub fn assert_colliders_follow_nodes(world: &World) {
    for node in world.nodes().filter(|&node| !is_extreme(world, node)) {
        assert_colliders_posed(world, node);
        assert_colliders_scaled(world, node);
    }
}

/// Whether a node or one above it is so far out, so large or so small that floats cannot place its colliders.
pub fn is_extreme(world: &World, node: NodeHandle) -> bool {
    let mut ancestors = std::iter::successors(Some(node), |&node| world.parent(node).unwrap());
    ancestors.any(|node| {
        let Transform { translation, scale, .. } = world.world_transform(node).unwrap();
        let is_ordinary = translation.length() < 1e3 && scale.abs().min_element() > 1e-3 && scale.length() < 1e3;
        !is_ordinary
    })
}
