//! Contacts with the edge of one static piece, where the next piece carries the same surface on.
//!
//! Each pair of shapes is tested alone, so a crate that slides from one box onto a flush one meets the side of that.

use rapier3d::parry::query::Ray;
use ridge_data::{Bounds, ColliderHandle, Vec3};

use super::face_contact::SAME_DIRECTION;
use crate::geometry::inner_point;
use crate::objects::Objects;
use crate::ray_casts;

/// Pieces count as flush within this many metres.
const FLUSH_TOLERANCE: f32 = 0.003;

/// How far past an edge the surface is looked for.
const PROBE_DISTANCE: f32 = 0.01;

/// If a contact is with a seam, the normal of the surface that goes on across it. `points` are on the static collider, and `normal` leads out of it.
pub(crate) fn surface_across_seam(
    objects: &Objects,
    moving: ColliderHandle,
    piece: ColliderHandle,
    points: &[Vec3],
    normal: Vec3,
) -> Option<Vec3> {
    let middle = points.iter().sum::<Vec3>() / points.len() as f32;
    let shape = objects.posed_geometry(moving);
    let inside_shape = middle.lerp(shape.pose * inner_point(shape.native_shape()), 0.25);
    let on_surface = nearest_static_point(objects, moving, inside_shape, middle)?;
    // A shape that has sunk that far gives no direction but that of rounding.
    let (up, height) = (inside_shape - on_surface).normalize_and_length();
    if height < 1e-4 {
        return None;
    }
    // The normal at a seam lies between that of the surface and one along it.
    let is_tilted = (-0.1..SAME_DIRECTION).contains(&up.dot(normal));
    if !is_tilted || points.iter().any(|point| up.dot(point - on_surface) > FLUSH_TOLERANCE) {
        return None;
    }
    // The contact is level with the surface that the shape is on. It is a seam if this piece has that surface too. That
    // can be on either side, since a closed mesh's far wall is met from within.
    let across = normal.reject_from_normalized(up).normalize_or_zero();
    let level = middle - up * up.dot(middle - on_surface);
    let has_surface = [-across, across].into_iter().any(|side| {
        let probe = Ray::new(level + (side + up) * PROBE_DISTANCE, -up);
        ray_casts::cast(&probe, PROBE_DISTANCE + FLUSH_TOLERANCE, objects.posed_geometry(piece))
            .is_some_and(|hit| hit.time_of_impact > PROBE_DISTANCE - FLUSH_TOLERANCE)
    });
    has_surface.then_some(up)
}

/// The point nearest to `from` on any static collider that `moving` can touch, if one is nearer than `known`.
fn nearest_static_point(objects: &Objects, moving: ColliderHandle, from: Vec3, known: Vec3) -> Option<Vec3> {
    let mut reach = from.distance(known);
    let mut nearest = None;
    for other in objects.index.solids_in(Bounds { min: from - reach, max: from + reach }) {
        if objects.is_static(other) && objects.may_touch(moving, other) {
            let other = objects.posed_geometry(other);
            let point = other.native_shape().project_point(&other.native_pose(), from, true).point;
            if point.distance(from) < reach {
                reach = point.distance(from);
                nearest = Some(point);
            }
        }
    }
    nearest
}
