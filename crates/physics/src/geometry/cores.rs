//! Balls that lie well inside the convex pieces of a shape.

use rapier3d::parry::shape::Shape;
use ridge_data::Vec3;
use smallvec::SmallVec;

use super::hull_shape::HullShape;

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
    SmallVec::from([Core { center: inner_point(shape), radius: shape.ccd_thickness() / 2.0 }])
}

/// A point well inside a convex shape.
pub(crate) fn inner_point(shape: &dyn Shape) -> Vec3 {
    HullShape::polyhedron(shape).map_or(Vec3::ZERO, |hull| hull.mass.local_com)
}
