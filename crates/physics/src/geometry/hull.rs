//! The collision shape of the convex hull of some points.

use rapier3d::parry::shape::SharedShape;
use ridge_data::{Invalid, Vec3};

use super::hull_shape::HullShape;
use super::indexed_triangles::IndexedTriangles;
use super::polyhedron::{Polyhedron, argmax};
use super::quickhull;

/// The hull's triangles. Flat points, as of a single quad, are given a thickness of a thousandth of their size.
pub(super) fn triangulate(points: &[Vec3]) -> Result<IndexedTriangles, Invalid> {
    // The offset from the first point that is greatest by some measure.
    let greatest_offset = |measure: &dyn Fn(Vec3) -> f32| {
        points[argmax(points.len(), |index| measure(points[index] - points[0]))] - points[0]
    };
    let long_axis = greatest_offset(&Vec3::length_squared);
    let area_normal = greatest_offset(&|offset| offset.cross(long_axis).length_squared()).cross(long_axis);
    let has_area = area_normal.length() > long_axis.length_squared() * 1e-5;
    let Some(normal) = area_normal.try_normalize().filter(|_| has_area) else {
        return Err(Invalid("the points of a hull all lie on one line".into()));
    };
    let min_thickness = long_axis.length() / 1000.0;
    let thickness = greatest_offset(&|offset| offset.dot(normal).abs()).dot(normal).abs();
    let hull = if thickness < min_thickness / 2.0 {
        let extruded = points.iter().flat_map(|&point| [-0.5, 0.5].map(|side| point + normal * min_thickness * side));
        quickhull::convex_hull(&extruded.collect::<Vec<_>>())
    } else {
        quickhull::convex_hull(points)
    };
    hull.ok_or_else(no_hull)
}

/// The quick part of building a hull, once its triangles are known.
pub(super) fn from_triangles(triangles: IndexedTriangles) -> Option<SharedShape> {
    HullShape::shared(Polyhedron::new(triangles)?)
}

pub(super) fn build(points: &[Vec3]) -> Result<SharedShape, Invalid> {
    from_triangles(triangulate(points)?).ok_or_else(no_hull)
}

fn no_hull() -> Invalid {
    Invalid("no convex hull could be made of the points".into())
}

#[cfg(test)]
mod tests {
    use ridge_data::{Quat, ShapeDesc};

    use super::*;

    #[test]
    fn a_hull_is_closed_holds_every_point_and_has_only_true_corners() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
            let turn = Quat::from_scaled_axis(vector() * (seed % 5) as f32);
            let size = vector() + 0.6;
            let shift = vector();
            let (points, corners): (Vec<Vec3>, _) = match seed % 4 {
                0 => (
                    (0..216).map(|at| Vec3::from([at % 6, at / 6 % 6, at / 36].map(|at| at as f32)) * size).collect(),
                    Some(8),
                ),
                1 => (ShapeDesc::cylinder(size.y, size.x).outline(), Some(64)),
                2 => (ShapeDesc::capsule(size.y, size.x).outline(), None),
                _ => ((0..300).map(|_| vector()).collect(), None),
            };
            let points: Vec<_> = points.into_iter().map(|point| turn * point + shift).collect();
            let Polyhedron { vertices, triangles, .. } =
                quickhull::convex_hull(&points).and_then(Polyhedron::new).unwrap();
            assert!(corners.is_none_or(|corners| corners == vertices.len()), "seed {seed}");
            for [a, b, c] in triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])) {
                let normal = (b - a).cross(c - a).normalize();
                assert!(points.iter().all(|point| (point - a).dot(normal) < 1e-3), "seed {seed}");
            }
        }
        assert!(quickhull::convex_hull(&[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::ONE.with_z(0.0)]).is_none());
        assert!(quickhull::convex_hull(&[Vec3::X; 4]).is_none());
    }
}
