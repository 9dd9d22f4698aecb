//! Balls that lie well inside the convex pieces of a shape.

use rapier3d::parry::shape::{Cone, Shape, TypedShape};
use ridge_data::{Vec2, Vec3};
use smallvec::SmallVec;

use super::hull_shape::HullShape;

/// A triangle has no inside, and counts as having a core of this radius, in metres.
pub(super) const TRIANGLE_CORE_RADIUS: f32 = 0.02;

#[derive(Clone, Copy)]
pub(crate) struct Core {
    pub center: Vec3,
    pub radius: f32,
}

/// One for each convex piece. A mesh has none.
pub(crate) fn cores(shape: &dyn Shape) -> SmallVec<Core, 1> {
    if let Some(compound) = shape.as_compound() {
        let mut placed = SmallVec::new();
        for (pose, part) in compound.shapes() {
            placed.extend(cores(&**part).into_iter().map(|core| Core { center: pose * core.center, ..core }));
        }
        return placed;
    }
    if !shape.is_convex() {
        return SmallVec::new();
    }
    SmallVec::from([Core { center: inner_point(shape), radius: inner_radius(shape) / 2.0 }])
}

/// How far the surface of a convex shape is from its inner point, at the least. Parry's `ccd_thickness` is not that for
/// a coin or a slanted slab.
pub(crate) fn inner_radius(shape: &dyn Shape) -> f32 {
    if let Some(hull) = HullShape::polyhedron(shape) {
        return hull.inner_radius;
    }
    match shape.as_typed_shape() {
        TypedShape::Triangle(_) => 2.0 * TRIANGLE_CORE_RADIUS,
        TypedShape::Cylinder(cylinder) => cylinder.radius.min(cylinder.half_height),
        TypedShape::Cone(&Cone { half_height, radius }) => {
            half_height * radius / Vec2::new(radius, 2.0 * half_height).length()
        }
        _ => shape.ccd_thickness(),
    }
}

/// A point well inside a convex shape.
pub(crate) fn inner_point(shape: &dyn Shape) -> Vec3 {
    if let Some(triangle) = shape.as_triangle() {
        return triangle.center();
    }
    HullShape::polyhedron(shape).map_or(Vec3::ZERO, |hull| hull.mass.local_com)
}
