//! The shape that Rapier holds for a collider. Rapier shows a dispatcher nothing but two shapes, so each says whose it
//! is.

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, ShapeType, SharedShape, TypedShape};
use ridge_data::{ColliderDesc, ColliderHandle, Vec3};

use super::Geometry;
use super::hull_shape::{forward, forward_queries};

#[derive(Clone)]
pub(crate) struct ColliderShape {
    pub collider: ColliderHandle,
    pub geometry: Geometry,
    pub desc: ColliderDesc,
}

impl ColliderShape {
    pub fn shared(collider: ColliderHandle, geometry: &Geometry, desc: ColliderDesc) -> SharedShape {
        SharedShape::new(Self { collider, geometry: geometry.clone(), desc })
    }

    #[inline]
    pub fn inner(&self) -> &dyn Shape {
        &**self.geometry.native()
    }

    /// Whether this is the smaller of a pair, by a rule that gives the opposite for the pair the other way round.
    #[inline]
    pub fn is_smaller_than(&self, other: &Self) -> bool {
        (self.geometry.radius(), self.collider) < (other.geometry.radius(), other.collider)
    }
}

forward_queries!(ColliderShape);

impl Shape for ColliderShape {
    forward! { Shape:
        fn compute_local_aabb() -> Aabb;
        fn compute_aabb(pose: &Pose) -> Aabb;
        fn compute_local_bounding_sphere() -> BoundingSphere;
        fn scale_dyn(scale: Vec3, subdivisions: u32) -> Option<Box<dyn Shape>>;
        fn mass_properties(density: f32) -> MassProperties;
        fn ccd_thickness() -> f32;
        fn ccd_angular_thickness() -> f32;
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_typed_shape(&self) -> TypedShape<'_> {
        TypedShape::Custom(self)
    }
}
