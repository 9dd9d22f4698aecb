//! Narrow-phase tests between two shapes: contact, overlap and sweep.

use rapier3d::parry::query::{self, ShapeCastHit, ShapeCastOptions};
use rapier3d::parry::shape::Shape;
use ridge_data::{Bounds, Pose, Vec3};

use crate::geometry::Geometry;
use crate::native;

/// Rapier makes contacts between colliders that are this near at the start of a step.
pub(crate) const CONTACT_GAP: f32 = 0.02;

/// Rapier goes on counting a pair as touching until it has drifted about this far apart.
pub(crate) const PARTING_GAP: f32 = 0.07;

/// A shape in world space.
#[derive(Clone, Copy)]
pub(crate) struct PosedGeometry<'a> {
    pub geometry: &'a Geometry,
    pub pose: Pose,
}

impl<'a> PosedGeometry<'a> {
    #[inline]
    pub fn bounds(self) -> Bounds {
        self.geometry.bounds(self.pose)
    }

    pub fn native_shape(self) -> &'a dyn Shape {
        &**self.geometry.native()
    }

    pub fn native_pose(self) -> rapier3d::math::Pose {
        native::pose(self.pose)
    }
}

/// The nearest points of two shapes, if they are within a distance. Shapes that Parry cannot compare have none.
pub(crate) fn contact(a: PosedGeometry, b: PosedGeometry, gap: f32) -> Option<query::Contact> {
    query::contact(&a.native_pose(), a.native_shape(), &b.native_pose(), b.native_shape(), gap).ok()?
}

pub(crate) fn are_within(a: PosedGeometry, b: PosedGeometry, gap: f32) -> bool {
    // The intersection test is quicker, but Parry lacks it for some pairs.
    if gap == 0.0
        && let Ok(test) =
            query::intersection_test(&a.native_pose(), a.native_shape(), &b.native_pose(), b.native_shape())
    {
        return test.intersecting;
    }
    contact(a, b, gap).is_some()
}

/// When `moving`, going at `velocity` for up to `max_time`, first comes within `gap` of `obstacle`.
pub(crate) fn sweep(
    moving: PosedGeometry,
    velocity: Vec3,
    max_time: f32,
    gap: f32,
    obstacle: PosedGeometry,
) -> Option<ShapeCastHit> {
    let options = ShapeCastOptions {
        stop_at_penetration: false,
        target_distance: gap,
        ..ShapeCastOptions::with_max_time_of_impact(max_time)
    };
    let start = moving.native_pose();
    let shape = moving.native_shape();
    let cast = query::cast_shapes(
        &start,
        velocity,
        shape,
        &obstacle.native_pose(),
        Vec3::ZERO,
        obstacle.native_shape(),
        options,
    );
    let mut hit = cast.ok()??;

    // Against a large floor, GJK stops centimetres short. The plane that it found is good, so the time is taken from
    // that.
    let point = obstacle.pose * hit.witness2;
    let normal = obstacle.pose.rotation * hit.normal2;
    let closing_speed = -velocity.dot(normal);
    if hit.time_of_impact > 0.0
        && closing_speed > 0.1 * velocity.length()
        && let Some(convex) = shape.as_support_map()
    {
        let exact_time = ((convex.support_point(&start, -normal) - point).dot(normal) - gap) / closing_speed;
        if (exact_time - hit.time_of_impact).abs() * closing_speed < 0.02 + obstacle.geometry.radius() * 1e-3 {
            hit.time_of_impact = exact_time.clamp(0.0, max_time);
        }
    }
    Some(hit)
}
