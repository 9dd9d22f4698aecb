//! The check that every collider is where its node is. The soak uses it too.

use ridge3d::physics::Geometry;
use ridge3d::{NodeHandle, Pose, ShapeDesc, Transform, Vec3, World};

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

/// Each of the node's colliders has its template's shape, at the scale at which the node is drawn.
fn assert_colliders_scaled(world: &World, node: NodeHandle) {
    let Some((_, source)) = world.source(node).unwrap() else { return };
    let scale = world.world_transform(node).unwrap().scale;
    let physics = world.physics();
    for (&collider, described) in world.colliders(node).unwrap().iter().zip(&source.colliders) {
        let stretch = scale / described.scale;
        let expected = match described.geometry.desc() {
            // A height field may have been dug since.
            ShapeDesc::HeightField { .. } => continue,
            // A flat hull is given some thickness, which does not scale with it.
            hull @ ShapeDesc::Hull { .. } if stretch != Vec3::ONE => match Geometry::new(hull.scaled(stretch)) {
                Ok(geometry) => size(&geometry),
                Err(_) => continue,
            },
            _ => size(&described.geometry) * stretch.abs(),
        };
        let found = size(physics.shape(physics.collider_shape(collider).unwrap()).unwrap());
        assert!(
            found.distance(expected) <= expected.length() * 1e-3,
            "{node:?} {:?} has a scale of {scale}, so its collider should measure {expected} and not {found}",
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
