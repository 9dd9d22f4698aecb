//! A wrapper that sends a shape down Parry's general paths, round two faults in its special ones.
//!
//! - A hull meets other shapes with the faces of a [`Polyhedron`], and not with Parry's.
//! - Parry finds no contact between a mesh and a height field, though it does for any other composite shape.

use std::sync::Arc;

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{CompositeShape, Shape, ShapeType, SharedShape, SupportMap, TypedShape};
use rapier3d::parry::shape::{ConvexPolyhedron, FeatureId, PolygonalFeatureMap};
use ridge_data::Vec3;

use super::polyhedron::Polyhedron;

#[derive(Clone)]
pub(crate) struct ShapeAdapter {
    inner: SharedShape,
    /// The faces, if the shape is a hull.
    hull: Option<Arc<Polyhedron>>,
}

impl ShapeAdapter {
    pub fn mesh(mesh: SharedShape) -> SharedShape {
        SharedShape::new(Self { inner: mesh, hull: None })
    }

    pub fn hull(hull: Polyhedron) -> Option<SharedShape> {
        // Parry needs only the vertices, for bounds, rays and sweeps.
        let vertices = ConvexPolyhedron::from_convex_mesh(hull.vertices.clone(), &[])?;
        Some(SharedShape::new(Self { inner: SharedShape::new(vertices), hull: Some(hull.into()) }))
    }

    /// The faces of a shape, if it is a hull.
    pub fn polyhedron(shape: &dyn Shape) -> Option<&Polyhedron> {
        shape.as_shape::<Self>()?.hull.as_deref()
    }
}

/// Implements methods by calling those of the inner shape.
macro_rules! forward {
    ($trait:ident: $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(fn $name(&self, $($argument: $type),*) -> $result { $trait::$name(&*self.inner, $($argument),*) })+
    };
}

impl RayCast for ShapeAdapter {
    forward! {
        RayCast: fn cast_local_ray_and_get_normal(ray: &Ray, reach: f32, solid: bool) -> Option<RayIntersection>;
    }
}

impl PointQuery for ShapeAdapter {
    forward! { PointQuery:
        fn project_local_point(point: Vec3, solid: bool) -> PointProjection;
        fn project_local_point_and_get_feature(point: Vec3) -> (PointProjection, FeatureId);
    }
}

impl Shape for ShapeAdapter {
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
        fn as_composite_shape() -> Option<&(dyn CompositeShape + Sync)>;
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn mass_properties(&self, density: f32) -> MassProperties {
        let Some(hull) = &self.hull else { return self.inner.mass_properties(density) };
        let mut mass = hull.mass;
        mass.set_mass(mass.mass() * density, true);
        mass
    }

    fn feature_normal_at_point(&self, part: u32, feature: FeatureId, point: Vec3) -> Option<Vec3> {
        self.inner.as_trimesh()?.feature_normal_at_point(part, feature, point)
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f32)> {
        self.hull.as_deref().map(|hull| (hull as _, 0.0))
    }
}
