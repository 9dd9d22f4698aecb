//! The funnel algorithm, which pulls a path taut through a row of portals.

use ridge_data::Vec3;

use crate::planar::{closest_on_segment, triangle_area, xz};

/// A portal that is within this many metres of the start counts as passed. Its ends would open the funnel to 180°.
const ON_PORTAL: f32 = 1e-3;

/// An end of a portal, round which a path turns.
#[derive(Clone, Copy)]
pub(crate) struct PathCorner {
    pub point: Vec3,
    /// The number of portals up to and including this one.
    pub portals_passed: usize,
    pub on_left: bool,
}

/// Where the shortest path from `start` through the portals to `end` first turns, unless it goes straight there. Each
/// portal is its right end and then its left.
pub(crate) fn first_corner(start: Vec3, portals: impl Iterator<Item = [Vec3; 2]>, end: Vec3) -> Option<PathCorner> {
    let mut portals = portals.chain([[end; 2]]).zip(1..).map(|([right, left], portals_passed)| {
        let right = PathCorner { point: right, portals_passed, on_left: false };
        let left = PathCorner { point: left, portals_passed, on_left: true };
        [right, left]
    });
    let stands_on = |[right, left]: &[PathCorner; 2]| {
        let closest = closest_on_segment([right.point, left.point], xz(start));
        xz(closest - start).length_squared() < ON_PORTAL * ON_PORTAL
    };
    // This is positive if `corner` is left of the ray from the start through `side`.
    let leftwards = |side: PathCorner, corner: PathCorner| triangle_area(start, side.point, xz(corner.point));

    let [mut right, mut left] = portals.find(|portal| !stands_on(portal))?;
    for [next_right, next_left] in portals {
        if leftwards(right, next_right) >= 0.0 {
            if leftwards(left, next_right) > 0.0 {
                return Some(left);
            }
            right = next_right;
        }
        if leftwards(left, next_left) <= 0.0 {
            if leftwards(right, next_left) < 0.0 {
                return Some(right);
            }
            left = next_left;
        }
    }
    None
}
