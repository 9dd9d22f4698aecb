//! Geometry as seen from above. "Left" is the side on which the 2D cross product of (x, z) is positive.

use ridge_data::{Vec2, Vec3};

/// Nearer than this, in metres, two things touch.
pub const TOUCH: f32 = 2e-3;

#[inline]
pub fn flat(point: Vec3) -> Vec2 {
    Vec2::new(point.x, point.z)
}

/// Twice the area of the triangle, positive if `point` is left of the line from `from` to `to`.
#[inline]
pub fn leftness(from: Vec3, to: Vec3, point: Vec2) -> f32 {
    flat(to - from).perp_dot(point - flat(from))
}

/// The point of a segment that is nearest to a place on the map.
#[inline]
pub fn nearest_on([from, to]: [Vec3; 2], point: Vec2) -> Vec3 {
    let along = flat(to - from);
    let share = (point - flat(from)).dot(along) / along.length_squared().max(1e-12);
    from + (to - from) * share.clamp(0.0, 1.0)
}

/// The sides of a polygon, in order.
#[inline]
pub fn sides(corners: &[Vec3]) -> impl Iterator<Item = [Vec3; 2]> {
    corners.iter().zip(corners[1..].iter().chain(corners)).map(|(&from, &to)| [from, to])
}

/// The point on the outline of a polygon that is nearest to a place on the map.
pub fn nearest_on_outline(corners: &[Vec3], point: Vec2) -> Vec3 {
    let distance = |nearest: &Vec3| flat(*nearest).distance_squared(point);
    let nearest = sides(corners).map(|side| nearest_on(side, point));
    nearest.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
}
