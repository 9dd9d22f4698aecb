//! How two shapes lie to each other.

use rapier3d::parry::query::{self, ShapeCastOptions};
use ridge_data::{Pose, Vec3};

use crate::{Geometry, native};

pub(crate) type Placed<'a> = (&'a Geometry, Pose);

/// The nearest points of two shapes, if they are within a distance.
pub(crate) fn contact(a: Placed, b: Placed, gap: f32) -> Option<query::Contact> {
    query::contact(&native::pose(a.1), &**a.0.native(), &native::pose(b.1), &**b.0.native(), gap).ok().flatten()
}

pub(crate) fn are_within(a: Placed, b: Placed, gap: f32) -> bool {
    let quick = || query::intersection_test(&native::pose(a.1), &**a.0.native(), &native::pose(b.1), &**b.0.native());
    match (gap == 0.0).then(quick) {
        Some(Ok(answer)) => answer.intersecting,
        _ => contact(a, b, gap).is_some(),
    }
}

/// When `moving`, going at `velocity` for up to `time`, first comes within `gap` of `still`.
pub(crate) fn sweep(moving: Placed, velocity: Vec3, time: f32, gap: f32, still: Placed) -> Option<query::ShapeCastHit> {
    let options = ShapeCastOptions {
        stop_at_penetration: false,
        target_distance: gap,
        ..ShapeCastOptions::with_max_time_of_impact(time)
    };
    let (from, at, shape) = (native::pose(moving.1), native::pose(still.1), moving.0.native());
    let mut hit =
        query::cast_shapes(&from, velocity, &**shape, &at, Vec3::ZERO, &**still.0.native(), options).ok()??;

    // Against a large floor, GJK stops centimetres short. The plane that it found is good, so finish on that.
    let (point, normal) = (still.1 * hit.witness2, still.1.rotation * hit.normal2);
    let closing = -velocity.dot(normal);
    if let Some(convex) =
        shape.as_support_map().filter(|_| hit.time_of_impact > 0.0 && closing > 0.1 * velocity.length())
    {
        let exact = ((convex.support_point(&from, -normal) - point).dot(normal) - gap) / closing;
        if (exact - hit.time_of_impact).abs() * closing < 0.02 + still.0.radius() * 1e-3 {
            hit.time_of_impact = exact.clamp(0.0, time);
        }
    }
    Some(hit)
}
