//! A wrapper that sends a shape down Parry's general paths, round two faults in its special ones.
//!
//! - Parry takes the first four corners of a hull's face for a contact. On the end of a barrel those are a sliver, so
//!   the barrel tips over and can drop through a mesh. A wrapped hull gives four that span the face.
//! - Parry finds no contact between a mesh and a height field, though it does for any other composite shape.

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::{Aabb, BoundingSphere};
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::query::{PointProjection, PointQuery, Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::{CompositeShape, Shape, ShapeType, SharedShape, SupportMap, TypedShape};
use rapier3d::parry::shape::{ConvexPolyhedron, FeatureId, PackedFeatureId, PolygonalFeature, PolygonalFeatureMap};
use ridge_data::Vec3;

/// The index with the highest score.
pub(crate) fn best(count: usize, score: impl Fn(usize) -> f32) -> usize {
    (0..count).map(|at| (at, score(at))).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0)
}

#[derive(Clone)]
pub(crate) struct Adapter(SharedShape);

impl Adapter {
    pub fn wrap(shape: SharedShape) -> SharedShape {
        SharedShape::new(Self(shape))
    }

    fn hull(&self) -> &ConvexPolyhedron {
        self.0.as_convex_polyhedron().expect("only a hull is offered as a feature map")
    }

    /// The face that looks most along `direction`, by four corners of which the first scores highest.
    fn face(&self, direction: Vec3, score: impl Fn(Vec3) -> f32, out: &mut PolygonalFeature) {
        let hull = self.hull();
        let number = best(hull.faces().len(), |at| hull.faces()[at].normal.dot(direction));
        let face = &hull.faces()[number];
        let (first, count) = (face.first_vertex_or_edge as usize, face.num_vertices_or_edges as usize);
        let vertex = |at: usize| hull.vertices_adj_to_face()[first + at % count];
        let point = |at: usize| hull.points()[vertex(at) as usize];
        let mut corners = [0, 1, 2, 3];
        if count > 4 {
            let a = best(count, |at| score(point(at)));
            let c = a + 2 + best(count - 3, |at| point(a + 2 + at).distance_squared(point(a)));
            let widest = |from: usize, to: usize| {
                from + 1
                    + best(to - from - 1, |at| {
                        (point(from + 1 + at) - point(a)).cross(point(c) - point(a)).length_squared()
                    })
            };
            corners = [a, widest(a, c), c, widest(c, a + count)];
        }
        for (place, &at) in corners.iter().enumerate().take(count) {
            (out.vertices[place], out.vids[place]) = (point(at), PackedFeatureId::vertex(vertex(at)));
            out.eids[place] = PackedFeatureId::edge(hull.edges_adj_to_face()[first + at % count]);
        }
        (out.fid, out.num_vertices) = (PackedFeatureId::face(number as u32), count.min(4));
    }
}

impl PolygonalFeatureMap for Adapter {
    fn local_support_feature(&self, direction: Vec3, out: &mut PolygonalFeature) {
        self.face(direction, |corner| corner.dot(direction), out);
    }

    fn local_support_feature_toward(&self, direction: Vec3, point: Vec3, out: &mut PolygonalFeature) {
        self.face(direction, |corner| -corner.distance_squared(point), out);
    }

    fn is_convex_polyhedron(&self) -> bool {
        true
    }
}

/// Implements methods by calling those of the inner shape.
macro_rules! forward {
    ($trait:ident: $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(fn $name(&self, $($argument: $type),*) -> $result { $trait::$name(&*self.0, $($argument),*) })+
    };
}

impl SupportMap for Adapter {
    fn local_support_point(&self, direction: Vec3) -> Vec3 {
        self.hull().local_support_point(direction)
    }
}

impl RayCast for Adapter {
    forward! {
        RayCast: fn cast_local_ray_and_get_normal(ray: &Ray, reach: f32, solid: bool) -> Option<RayIntersection>;
    }
}

impl PointQuery for Adapter {
    forward! { PointQuery:
        fn project_local_point(point: Vec3, solid: bool) -> PointProjection;
        fn project_local_point_and_get_feature(point: Vec3) -> (PointProjection, FeatureId);
    }
}

impl Shape for Adapter {
    forward! { Shape:
        fn compute_local_aabb() -> Aabb;
        fn compute_aabb(pose: &Pose) -> Aabb;
        fn compute_local_bounding_sphere() -> BoundingSphere;
        fn scale_dyn(scale: Vec3, subdivisions: u32) -> Option<Box<dyn Shape>>;
        fn mass_properties(density: f32) -> MassProperties;
        fn as_typed_shape() -> TypedShape<'_>;
        fn ccd_thickness() -> f32;
        fn ccd_angular_thickness() -> f32;
        fn is_convex() -> bool;
        fn as_support_map() -> Option<&dyn SupportMap>;
        fn as_composite_shape() -> Option<&(dyn CompositeShape + Sync)>;
        fn feature_normal_at_point(part: u32, feature: FeatureId, point: Vec3) -> Option<Vec3>;
    }

    fn clone_dyn(&self) -> Box<dyn Shape> {
        Box::new(self.clone())
    }

    fn shape_type(&self) -> ShapeType {
        ShapeType::Custom
    }

    fn as_polygonal_feature_map(&self) -> Option<(&dyn PolygonalFeatureMap, f32)> {
        self.0.as_convex_polyhedron().map(|_| (self as _, 0.0))
    }
}
