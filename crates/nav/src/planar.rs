//! Geometry in the XZ plane, as seen from above. "Left" is the side on which the cross product of (x, z) is positive.

use ridge_data::{Vec2, Vec3};

/// Two things that are nearer than this many metres count as touching.
pub const TOLERANCE: f32 = 2e-3;

/// Drops a point's height.
#[inline]
pub fn xz(point: Vec3) -> Vec2 {
    Vec2::new(point.x, point.z)
}

/// Twice the area of the triangle, positive if `point` is left of the line from `from` to `to`.
#[inline]
pub fn triangle_area(from: Vec3, to: Vec3, point: Vec2) -> f32 {
    xz(to - from).perp_dot(point - xz(from))
}

/// Twice the area of a polygon, positive if its inside is left of its edges.
pub fn polygon_area(corners: &[Vec3]) -> f32 {
    edges(corners).map(|[from, to]| triangle_area(from, to, xz(corners[0]))).sum()
}

/// The edges of a polygon, in order.
#[inline]
pub fn edges(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> {
    corners.iter().zip(corners[1..].iter().chain(corners)).map(|(&from, &to)| [from, to])
}

/// The point of a segment that is closest to `point`, as seen from above.
#[inline]
pub fn closest_on_segment([from, to]: [Vec3; 2], point: Vec2) -> Vec3 {
    let along = xz(to - from);
    let fraction = (point - xz(from)).dot(along) / along.length_squared().max(1e-12);
    from + (to - from) * fraction.clamp(0.0, 1.0)
}

/// The point on the boundary of a polygon that is closest to `point`, as seen from above.
pub fn closest_on_boundary(corners: &[Vec3], point: Vec2) -> Vec3 {
    let distance = |candidate: &Vec3| xz(*candidate).distance_squared(point);
    let candidates = edges(corners).map(|edge| closest_on_segment(edge, point));
    candidates.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
}

/// The convex hull of some points, by Andrew's monotone chain.
pub fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull = half_hull(points.iter().copied());
    hull.extend(half_hull(points.iter().copied().rev()));
    hull
}

/// One side of the hull of sorted points, without its last point.
fn half_hull(points: impl Iterator<Item = Vec2>) -> Vec<Vec2> {
    let mut chain: Vec<Vec2> = Vec::new();
    for point in points {
        while let [.., a, b] = chain[..]
            && (b - a).perp_dot(point - a) <= 0.0
        {
            chain.pop();
        }
        chain.push(point);
    }
    chain.pop();
    chain
}
