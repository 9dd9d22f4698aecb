//! Narrow-phase tests between two shapes: contact, overlap and sweep.

use rapier3d::math::Pose as NativePose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::{self, Ray, ShapeCastHit, ShapeCastOptions};
use rapier3d::parry::shape::Shape;
use ridge_data::{Bounds, Pose, Vec3};

use crate::geometry::{Geometry, Terrain};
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

    pub fn native_pose(self) -> NativePose {
        native::pose(self.pose)
    }
}

/// The nearest points of two shapes, if they are within a distance. Shapes that Parry cannot compare have none.
pub(crate) fn contact(a: PosedGeometry, b: PosedGeometry, gap: f32) -> Option<query::Contact> {
    contact_of_shapes([&a.native_pose(), &b.native_pose()], [a.native_shape(), b.native_shape()], gap)
}

/// Parry does not know a height field of Ridge's, and is asked about its triangles.
fn contact_of_shapes(poses: [&NativePose; 2], [a, b]: [&dyn Shape; 2], gap: f32) -> Option<query::Contact> {
    let Some(field) = b.as_shape::<Terrain>() else {
        if a.as_shape::<Terrain>().is_some() {
            return contact_of_shapes([poses[1], poses[0]], [b, a], gap).map(query::Contact::flipped);
        }
        return query::contact(poses[0], a, poses[1], b, gap).ok()?;
    };
    let mut deepest: Option<query::Contact> = None;
    field.for_each_triangle(&a.compute_aabb(&poses[1].inv_mul(poses[0])).loosened(gap), |_, triangle| {
        let found = contact_of_shapes(poses, [a, triangle], gap);
        deepest = deepest.into_iter().chain(found).min_by(|a, b| a.dist.total_cmp(&b.dist));
    });
    deepest
}

pub(crate) fn are_within(a: PosedGeometry, b: PosedGeometry, gap: f32) -> bool {
    // The intersection test is quicker, but Parry lacks it for some pairs.
    if gap == 0.0
        && !a.geometry.is_height_field()
        && !b.geometry.is_height_field()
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
    let mut hit = sweep_shapes([&start, &obstacle.native_pose()], [shape, obstacle.native_shape()], velocity, options)?;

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

/// The first shape moves. Over a height field its way is taken a stretch at a time, so that a long one meets only the
/// cells along it.
fn sweep_shapes(
    poses: [&NativePose; 2],
    [moving, obstacle]: [&dyn Shape; 2],
    velocity: Vec3,
    options: ShapeCastOptions,
) -> Option<ShapeCastHit> {
    let Some(field) = obstacle.as_shape::<Terrain>() else {
        if moving.as_shape::<Terrain>().is_some() {
            return sweep_shapes([poses[1], poses[0]], [obstacle, moving], -velocity, options)
                .map(ShapeCastHit::swapped);
        }
        return query::cast_shapes(poses[0], velocity, moving, poses[1], Vec3::ZERO, obstacle, options).ok()?;
    };
    let start = moving.compute_aabb(&poses[1].inv_mul(poses[0])).loosened(options.target_distance);
    let way = Ray::new(start.center(), poses[1].rotation.inverse() * velocity);
    let over_field = field.compute_local_aabb().add_half_extents(start.half_extents());
    let (entry, exit) = over_field.clip_ray_parameters(&way)?;
    let exit = exit.min(options.max_time_of_impact);
    if exit < entry {
        return None;
    }
    let stretch = start.extents().max_element().max(field.cell_size().min_element());
    let count = (((exit - entry) * way.dir.with_y(0.0).length() / stretch) as u32).saturating_add(1);

    let mut first: Option<ShapeCastHit> = None;
    for index in 0..count {
        let times = [index, index + 1].map(|index| entry + (exit - entry) * index as f32 / count as f32);
        if first.is_some_and(|hit| hit.time_of_impact < times[0]) {
            break;
        }
        let [from, to] = times.map(|time| start.translated(way.dir * time));
        field.for_each_triangle(&from.merged(&to), |_, triangle| {
            let found = sweep_shapes(poses, [moving, triangle], velocity, options);
            first = first.into_iter().chain(found).min_by(|a, b| a.time_of_impact.total_cmp(&b.time_of_impact));
        });
    }
    first
}
