//! A convex shape on a flat face of a triangle or a box.
//!
//! Parry finds the normal with GJK, which on a large face is off by degrees: a log then stops rolling, and a coin is
//! pushed through the floor. Over a face, the normal is the face's own, and needs no search.

use rapier3d::geometry::ContactManifold;
use rapier3d::math::Pose;
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{DefaultQueryDispatcher, PersistentQueryDispatcher, TrackedContact};
use rapier3d::parry::shape::{PackedFeatureId, PolygonalFeature, Shape, SupportMap};
use ridge_data::Vec3;
use smallvec::SmallVec;

use super::impact_times::{IMPACT_DEPTH, Plane};
use crate::geometry::inner_point;
use crate::pair_tests::CONTACT_GAP;

/// Normals count as the same within about a quarter of a degree.
pub(super) const SAME_DIRECTION: f32 = 0.99999;

/// Fills the manifold of two convex shapes.
pub(super) fn convex_manifold(
    pos12: &Pose,
    [first, second]: [&dyn Shape; 2],
    constraints: [Option<&dyn NormalConstraints>; 2],
    prediction: f32,
    manifold: &mut ContactManifold,
) {
    if !generate(pos12, [first, second], constraints, prediction, manifold) {
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(pos12, first, second, constraints[0], constraints[1], prediction, manifold)
            .expect("Parry has contacts for every pair of Ridge's convex shapes");
        // Parry can fail to find a direction for shapes that only just touch at a corner.
        if manifold.local_n1.length_squared() < 0.5 {
            manifold.clear();
        }
    }
}

/// If `flat` is a triangle or a box, the plane of its face towards a convex shape, and whether that lies over the face.
/// One that only grazes an edge, as a crate does the top of a wall below it, does not.
pub(super) fn nearest_face(flat: &dyn Shape, shape: &dyn Shape, pose: &Pose) -> Option<(Plane, bool)> {
    let convex = PlacedConvex::new(shape, *pose)?;
    let face = Face::towards(flat, &convex)?.with_edges();
    let entry = face.entry(&convex, convex.support_point(-face.normal));
    let plane = Plane { normal: face.normal, point: face.polygon.vertices[0] };
    Some((plane, face.edges().all(|(start, outwards)| outwards.dot(entry - start) < -IMPACT_DEPTH)))
}

/// Fills the manifold if one shape lies over a face of the other, and returns whether it has.
fn generate(
    pos12: &Pose,
    shapes: [&dyn Shape; 2],
    constraints: [Option<&dyn NormalConstraints>; 2],
    prediction: f32,
    manifold: &mut ContactManifold,
) -> bool {
    let is_box = shapes.map(|shape| shape.as_cuboid().is_some());
    let is_triangle = shapes.map(|shape| shape.as_triangle().is_some());
    // Two boxes have an exact test of their own. Of a box and a triangle, the first is the larger shape's.
    let flat = match (is_triangle, is_box) {
        ([true, false], _) | ([false, _], [true, false]) => 0,
        ([false, true], _) | ([false, false], [false, true]) => 1,
        _ => return false,
    };
    let flipped = flat == 1;
    let Some(convex) = PlacedConvex::new(shapes[1 - flat], if flipped { pos12.inverse() } else { *pos12 }) else {
        return false;
    };
    let Some(face) = Face::towards(shapes[flat], &convex) else { return false };
    let deepest = convex.support_point(-face.normal);
    let separation = face.height_of(deepest);
    if separation > prediction {
        manifold.clear();
        return true;
    }
    if !allows(constraints[flat], face.normal) {
        return false;
    }
    let face = face.with_edges();
    let is_shallow = separation > -CONTACT_GAP;
    let entry = face.entry(&convex, deepest);
    let is_over_face = face.edges_outside_of(entry).next().is_none();
    if !is_over_face {
        let is_beside = face.edges().any(|(start, out)| out.dot(convex.support_point(-out) - start) > prediction);
        let is_past_flat_edges = face.edges_outside_of(entry).all(|out| face.is_flat_at(out, constraints[flat]));
        // A shape that has sunk deep into the next triangle is that one's to push out.
        if is_beside || (is_past_flat_edges && !is_shallow) {
            manifold.clear();
            return true;
        }
        if !is_past_flat_edges {
            return false;
        }
    }

    let old_points: SmallVec<_, 8> = manifold.points.drain(..).collect();
    convex.clip_to(&face, manifold);
    if is_over_face && manifold.points.iter().all(|point| point.dist > separation + 1e-4) {
        let on_convex = convex.pose.inverse_transform_point(deepest);
        let on_face = deepest - face.normal * separation;
        manifold.points.push(TrackedContact::new(
            on_face,
            on_convex,
            face.polygon.fid,
            PackedFeatureId::UNKNOWN,
            separation,
        ));
    }
    manifold.local_n1 = face.normal;
    manifold.local_n2 = convex.pose.rotation.inverse() * -face.normal;
    if flipped {
        std::mem::swap(&mut manifold.local_n1, &mut manifold.local_n2);
        for point in &mut manifold.points {
            *point = TrackedContact::new(point.local_p2, point.local_p1, point.fid2, point.fid1, point.dist);
        }
    }
    manifold.match_contacts(&old_points);
    true
}

/// Whether a mesh lets one of its triangles push in a direction.
fn allows(constraints: Option<&dyn NormalConstraints>, normal: Vec3) -> bool {
    constraints.is_none_or(|constraints| {
        constraints.project_local_normal(normal).is_some_and(|allowed| allowed.dot(normal) > SAME_DIRECTION)
    })
}

/// A convex shape in the space of the flat one.
struct PlacedConvex<'a> {
    shape: &'a dyn Shape,
    support: &'a dyn SupportMap,
    pose: Pose,
    inner_point: Vec3,
}

impl<'a> PlacedConvex<'a> {
    fn new(shape: &'a dyn Shape, pose: Pose) -> Option<Self> {
        Some(Self { shape, support: shape.as_support_map()?, pose, inner_point: pose * inner_point(shape) })
    }

    fn support_point(&self, direction: Vec3) -> Vec3 {
        self.support.support_point(&self.pose, direction)
    }

    /// Adds the points of its own nearest face or edge that are over a face. A ball has none.
    fn clip_to(&self, face: &Face, manifold: &mut ContactManifold) {
        let Some((features, rounding)) = self.shape.as_polygonal_feature_map() else { return };
        let towards_face = self.pose.rotation.inverse() * -face.normal;
        let mut feature = PolygonalFeature::default();
        features.local_support_feature(towards_face, &mut feature);
        let corners = || feature.vertices[..feature.num_vertices].iter().map(|corner| self.pose * corner);
        if face.edges().all(|(start, outwards)| corners().all(|corner| outwards.dot(corner - start) <= 0.0)) {
            // Clipping takes the face into the shape's space, which is slow, and rounds badly if the face is large.
            for ((corner, on_convex), id) in corners().zip(feature.vertices).zip(feature.vids) {
                let height = face.height_of(corner);
                manifold.points.push(TrackedContact::new(
                    corner - face.normal * height,
                    on_convex,
                    face.polygon.fid,
                    id,
                    height,
                ));
            }
        } else {
            let inverse = self.pose.inverse();
            PolygonalFeature::contacts(
                &self.pose,
                &inverse,
                face.normal,
                towards_face,
                &face.polygon,
                &feature,
                manifold,
                false,
            );
        }
        for point in &mut manifold.points {
            point.local_p2 += towards_face * rounding;
            point.dist -= rounding;
        }
    }
}

struct Face {
    polygon: PolygonalFeature,
    normal: Vec3,
    /// The direction out of the face across the edge that starts at each corner, once those are needed.
    outwards: [Vec3; 4],
}

impl Face {
    /// The side of a triangle that has the middle of the other shape, or the face of a box that it is least behind.
    fn towards(flat: &dyn Shape, convex: &PlacedConvex) -> Option<Self> {
        if let Some(triangle) = flat.as_triangle() {
            let normal = triangle.scaled_normal().try_normalize()?;
            let side = normal.dot(convex.inner_point - triangle.a).signum();
            return Some(Self { polygon: (*triangle).into(), normal: normal * side, outwards: [Vec3::ZERO; 4] });
        }
        let cuboid = flat.as_cuboid()?;
        let normals = [0, 1, 2].map(|axis| Vec3::AXES[axis] * convex.inner_point[axis].signum());
        let heights = Vec3::from(normals.map(|normal| normal.dot(convex.support_point(-normal)))) - cuboid.half_extents;
        let normal = normals[heights.max_position()];
        Some(Self { polygon: cuboid.support_face(normal), normal, outwards: [Vec3::ZERO; 4] })
    }

    fn height_of(&self, point: Vec3) -> f32 {
        self.normal.dot(point - self.polygon.vertices[0])
    }

    /// Where a shape meets the plane, or comes nearest to it. One that reaches far behind the face may pass beside it,
    /// as a pole does that leans on a table, so its deepest point does not tell.
    fn entry(&self, convex: &PlacedConvex, deepest: Vec3) -> Vec3 {
        if self.height_of(deepest) > -CONTACT_GAP {
            return deepest;
        }
        let above = self.height_of(convex.inner_point).max(0.0);
        convex.inner_point.lerp(deepest, above / (above - self.height_of(deepest)))
    }

    fn with_edges(mut self) -> Self {
        let corners = &self.polygon.vertices[..self.polygon.num_vertices];
        let winding = (corners[1] - corners[0]).cross(corners[2] - corners[1]).dot(self.normal).signum();
        let ends = corners[1..].iter().chain(corners);
        for (outwards, (start, end)) in self.outwards.iter_mut().zip(corners.iter().zip(ends)) {
            *outwards = (end - start).cross(self.normal).normalize_or_zero() * winding;
        }
        self
    }

    /// The start of each edge, and the direction out of the face across it.
    fn edges(&self) -> impl Iterator<Item = (Vec3, Vec3)> {
        self.polygon.vertices.into_iter().zip(self.outwards).take(self.polygon.num_vertices)
    }

    /// The outward direction of each edge that a point lies beyond.
    fn edges_outside_of(&self, point: Vec3) -> impl Iterator<Item = Vec3> {
        self.edges().filter(move |&(start, outwards)| outwards.dot(point - start) > 0.0).map(|(_, outwards)| outwards)
    }

    /// Whether the mesh goes on level or upwards past an edge, so that the edge itself can touch nothing.
    fn is_flat_at(&self, outwards: Vec3, constraints: Option<&dyn NormalConstraints>) -> bool {
        let allowed =
            constraints.and_then(|constraints| constraints.project_local_normal((self.normal + outwards).normalize()));
        allowed.is_some_and(|allowed| allowed.dot(self.normal) > SAME_DIRECTION)
    }
}
