use rapier3d::parry::shape::{ConvexPolyhedron, SharedShape};
use ridge_data::{Invalid, Vec3};

use crate::adapter::{Adapter, best};
use crate::quickhull;

pub(crate) type Surface = (Vec<Vec3>, Vec<[u32; 3]>);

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
pub(crate) fn from_surface((vertices, triangles): Surface) -> Option<SharedShape> {
    let built = ConvexPolyhedron::from_convex_mesh(vertices, &triangles).filter(|built| !built.faces().is_empty())?;
    Some(Adapter::wrap(SharedShape::new(built)))
}

/// Whether each edge is run along once in each direction. Parry panics on some surfaces that are not so.
pub(crate) fn is_closed(triangles: &[[u32; 3]]) -> bool {
    let mut edges: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    edges.sort_unstable();
    edges.is_sorted_by(|a, b| a < b)
        && edges.iter().all(|&(from, to)| from != to && edges.binary_search(&(to, from)).is_ok())
}

pub(crate) fn build(points: &[Vec3]) -> Result<SharedShape, Invalid> {
    from_surface(surface(points)?).ok_or_else(no_hull)
}

fn no_hull() -> Invalid {
    Invalid("no convex hull could be made of the points".into())
}
