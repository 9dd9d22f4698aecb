use rapier3d::parry::shape::SharedShape;
use ridge_data::{Invalid, Vec3};

use crate::adapter::Adapter;
use crate::polyhedron::{Polyhedron, Surface, best};
use crate::quickhull;

/// The hull of some points. Flat ones, as of a single quad, are given a thickness of a thousandth of their size.
pub(crate) fn surface(points: &[Vec3]) -> Result<Surface, Invalid> {
    let farthest =
        |distance: &dyn Fn(Vec3) -> f32| points[best(points.len(), |at| distance(points[at] - points[0]))] - points[0];
    let long = farthest(&Vec3::length_squared);
    let across = farthest(&|offset| offset.cross(long).length_squared()).cross(long);
    let normal = across.try_normalize().filter(|_| across.length() > long.length_squared() * 1e-5);
    let (normal, thin) =
        (normal.ok_or(Invalid("the points of a hull all lie on one line".into()))?, long.length() / 1000.0);
    let surface = if farthest(&|offset| offset.dot(normal).abs()).dot(normal).abs() < thin / 2.0 {
        let sides = points.iter().flat_map(|&point| [-0.5, 0.5].map(|side| point + normal * thin * side));
        quickhull::of(&sides.collect::<Vec<_>>())
    } else {
        quickhull::of(points)
    };
    surface.ok_or_else(no_hull)
}

/// The quick part, once the surface is known.
pub(crate) fn from_surface(surface: Surface) -> Option<SharedShape> {
    Adapter::hull(Polyhedron::new(surface)?)
}

pub(crate) fn build(points: &[Vec3]) -> Result<SharedShape, Invalid> {
    from_surface(surface(points)?).ok_or_else(no_hull)
}

fn no_hull() -> Invalid {
    Invalid("no convex hull could be made of the points".into())
}
