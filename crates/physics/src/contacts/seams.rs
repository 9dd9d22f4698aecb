//! Contacts with the edge of one static piece, where the next piece carries the same surface on.
//!
//! Each pair of shapes is tested alone, so a crate that slides from one box onto a flush one meets the side of that.

use std::collections::BTreeSet;

use rapier3d::math::Pose as NativePose;
use ridge_data::{Bounds, ColliderHandle, Pose, Vec3};
use smallvec::SmallVec;

use super::face_contact::SAME_DIRECTION;
use super::patches::Patches;
use crate::geometry::{Geometry, inner_point};
use crate::native;
use crate::objects::Objects;
use crate::pair_tests::PosedGeometry;

/// Pieces count as flush within this many metres.
const FLUSH_TOLERANCE: f32 = 0.003;

/// From how far above a contact the surface is looked for.
const PROBE_HEIGHT: f32 = 0.03;

/// Drops the patches in which a shape meets a seam between the pieces of one mesh or compound.
pub(super) fn drop_inner_seams(patches: &mut Patches, ground: &Geometry, moving: &Geometry, pose: &NativePose) {
    // A shape that meets a seam is also on the surface beside it.
    if patches.len() < 2 || ground.native().as_composite_shape().is_none() {
        return;
    }
    let ground = PosedGeometry { geometry: ground, pose: Pose::IDENTITY };
    let moving = PosedGeometry { geometry: moving, pose: native::from_pose(pose) };
    patches.retain(|patch| {
        let points: SmallVec<Vec3, 8> = patch.points.iter().map(|point| point.on_first).collect();
        surface_across_seam(moving, ground, &points, patch.normal, |_| [ground]).is_none()
    });
}

/// If a contact is with a seam between some of `statics`, the normal of the surface that goes on across it. `points` are
/// on the static one, and `normal` leads out of it.
pub(crate) fn seam_between_colliders(
    objects: &Objects,
    statics: &BTreeSet<ColliderHandle>,
    moving: ColliderHandle,
    piece: ColliderHandle,
    points: &[Vec3],
    normal: Vec3,
) -> Option<Vec3> {
    let ground_in = |region| {
        let nearby = objects.index.statics_in(region).into_iter();
        let ground = nearby.filter(|&other| statics.contains(&other) && objects.may_touch(moving, other));
        ground.map(|other| objects.posed_geometry(other))
    };
    surface_across_seam(objects.posed_geometry(moving), objects.posed_geometry(piece), points, normal, ground_in)
}

/// `ground_in` gives all that the surface may be part of in a region.
fn surface_across_seam<'a, Ground: IntoIterator<Item = PosedGeometry<'a>>>(
    moving: PosedGeometry,
    piece: PosedGeometry,
    points: &[Vec3],
    normal: Vec3,
    ground_in: impl FnOnce(Bounds) -> Ground,
) -> Option<Vec3> {
    let middle = points.iter().sum::<Vec3>() / points.len() as f32;
    let inside_shape = middle.lerp(moving.pose * inner_point(moving.native_shape()), 0.25);
    let reach = inside_shape.distance(middle);
    let on_surface = ground_in(Bounds::around(inside_shape, Vec3::splat(reach)))
        .into_iter()
        .map(|ground| ground.native_shape().project_point(&ground.native_pose(), inside_shape, true).point)
        .filter(|point| point.distance(inside_shape) < reach)
        .min_by(|a, b| a.distance(inside_shape).total_cmp(&b.distance(inside_shape)))?;
    // A shape that has sunk that far gives no direction but that of rounding.
    let (up, height) = (inside_shape - on_surface).normalize_and_length();
    if height < 1e-4 {
        return None;
    }
    let is_tilted = up.dot(normal) < SAME_DIRECTION;
    // The nearest point of a large triangle is off by rounding, which close above it is a large angle.
    let is_beyond_rounding = height * up.distance(normal) > piece.geometry.radius() * 1e-6;
    if !is_tilted || !is_beyond_rounding || points.iter().any(|point| up.dot(point - on_surface) > FLUSH_TOLERANCE) {
        return None;
    }
    // The contact is no higher than the surface that the shape is on. It is a seam if the piece is level with that
    // surface there, where a wall or a ramp would rise from it.
    let probe = middle + up * (PROBE_HEIGHT - up.dot(middle - on_surface));
    let top = piece.native_shape().project_point(&piece.native_pose(), probe, true).point;
    (up.dot(top - on_surface).abs() < FLUSH_TOLERANCE).then_some(up)
}
