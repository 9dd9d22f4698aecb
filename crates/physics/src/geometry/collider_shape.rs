//! The shape that Rapier holds for a collider. Rapier shows a dispatcher nothing but two shapes, so each says whose it
//! is.

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{FeatureId, Shape, ShapeType, SharedShape, TypedShape};
use ridge_data::{ColliderDesc, ColliderHandle, Vec3};

use super::Geometry;
use super::forwarding::{forward, forward_queries};

#[derive(Clone)]
pub(crate) struct ColliderShape {
    pub collider: ColliderHandle,
    pub geometry: Geometry,
    pub desc: ColliderDesc,
    can_move: bool,
    /// These two are the geometry's. Rapier asks for them several times in a step, and this saves a miss of the cache.
    native: SharedShape,
    pub radius: f32,
}

impl ColliderShape {
    pub fn new(collider: ColliderHandle, geometry: &Geometry, desc: ColliderDesc, can_move: bool) -> Self {
        let (native, radius) = (geometry.native().clone(), geometry.radius());
        Self { collider, geometry: geometry.clone(), desc, can_move, native, radius }
    }

    #[inline]
    pub fn inner(&self) -> &dyn Shape {
        &*self.native
    }

    /// Whether a pair's loads are kept in this collider's space: that of the one that moves, or else of the later one.
    /// The rule does not depend on shapes, which may change while the loads are parked.
    #[inline]
    pub fn carries_loads_with(&self, other: &Self) -> bool {
        (self.can_move, self.collider) > (other.can_move, other.collider)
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
