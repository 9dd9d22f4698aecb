//! A hull that meets other shapes with the faces of a [`Polyhedron`], and not with Parry's.

use std::sync::Arc;

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{ConvexPolyhedron, FeatureId, PolygonalFeatureMap};
use rapier3d::parry::shape::{Shape, ShapeType, SharedShape, SupportMap, TypedShape};
use ridge_data::Vec3;

use super::forwarding::{forward, forward_queries};
use super::polyhedron::Polyhedron;

#[derive(Clone)]
pub(crate) struct HullShape {
    /// Parry needs only the vertices, for bounds, rays and sweeps.
    vertices: ConvexPolyhedron,
    hull: Arc<Polyhedron>,
}

impl HullShape {
    pub fn shared(hull: Polyhedron) -> Option<SharedShape> {
        let vertices = ConvexPolyhedron::from_convex_mesh(hull.vertices.clone(), &[])?;
        Some(SharedShape::new(Self { vertices, hull: hull.into() }))
    }

    /// The faces of a shape, if it is a hull.
    pub fn polyhedron(shape: &dyn Shape) -> Option<&Polyhedron> {
        Some(&shape.as_shape::<Self>()?.hull)
    }

    fn inner(&self) -> &dyn Shape {
        &self.vertices
    }
}

forward_queries!(HullShape);

impl Shape for HullShape {
    forward! { Shape:
        fn compute_local_aabb() -> Aabb;
        fn compute_aabb(pose: &Pose) -> Aabb;
        fn compute_local_bounding_sphere() -> BoundingSphere;
        fn scale_dyn(scale: Vec3, subdivisions: u32) -> Option<Box<dyn Shape>>;
        fn as_typed_shape() -> TypedShape<'_>;
        fn ccd_thickness() -> f32;
        fn ccd_angular_thickness() -> f32;
        fn is_convex() -> bool;
        fn as_support_map() -> Option<&dyn SupportMap>;
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn mass_properties(&self, density: f32) -> MassProperties {
        let mut mass = self.hull.mass;
        mass.set_mass(mass.mass() * density, true);
        mass
    }

    fn feature_normal_at_point(&self, _: u32, _: FeatureId, _: Vec3) -> Option<Vec3> {
        None
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f32)> {
        Some((&*self.hull, 0.0))
    }
}
