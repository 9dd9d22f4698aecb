//! Contacts between shapes of many pieces, merged into one patch for each direction.
//!
//! Parry keeps a manifold for every piece nearby, and Rapier merges them out of Ridge's reach. Merging them here keeps
//! less, and lets seams be dropped and loads be carried over.

use rapier3d::geometry::ContactManifold;
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query::TrackedContact;
use rapier3d::parry::shape::{PackedFeatureId, Shape};
use ridge_data::Vec3;
use smallvec::SmallVec;

use super::face_contact;
use crate::geometry::{Piece, for_each_piece};

/// Contacts are merged if their normals are within five degrees.
pub(crate) const MERGED_NORMALS: f32 = 0.996;

/// Points that are nearer than this many metres count as one.
pub(super) const SAME_POINT: f32 = 0.002;

/// The most points of a manifold that Rapier solves.
pub(super) const MAX_POINTS: usize = 4;

/// Where two shapes meet with one normal, in the space of the first.
pub(super) struct Patch {
    /// Out of the first shape. It is that of the deepest point.
    pub normal: Vec3,
    depth: f32,
    pub points: SmallVec<PatchPoint, 8>,
}

#[derive(Clone, Copy)]
pub(super) struct PatchPoint {
    pub on_first: Vec3,
    on_second: Vec3,
    separation: f32,
}

pub(super) type Patches = SmallVec<Patch, 2>;

/// The patches of two shapes. It is quickest if the first is the larger.
pub(super) fn find(pos12: &Pose, first: &dyn Shape, second: &dyn Shape, prediction: f32) -> Patches {
    let mut patches = Patches::new();
    let mut manifold = ContactManifold::new();
    let around_first = || first.compute_aabb(&pos12.inverse()).loosened(prediction);
    // Each piece of a large mesh would otherwise be tested against a convex shape that it is nowhere near.
    let convex_bounds = (first.is_convex() && !second.is_convex()).then(|| first.compute_local_aabb());
    for_each_piece(second, around_first, &mut |other: Piece| {
        let other_pose = other.placed(pos12);
        let around_other = || other.shape.compute_aabb(&other_pose).loosened(prediction);
        if convex_bounds.is_some_and(|bounds| !bounds.intersects(&around_other())) {
            return;
        }
        for_each_piece(first, around_other, &mut |piece: Piece| {
            // Parry would take what the last pair left as a first guess.
            manifold.points.clear();
            manifold.local_n1 = Vec3::ZERO;
            manifold.local_n2 = Vec3::ZERO;
            let shapes = [piece.shape, other.shape];
            let constraints = [piece.constraints, other.constraints];
            face_contact::convex_manifold(&piece.localize(&other_pose), shapes, constraints, prediction, &mut manifold);
            add_manifold(&mut patches, &manifold, [piece.placed(&Pose::IDENTITY), other_pose]);
        });
    });
    patches.retain(|patch| patch.depth > -prediction);
    patches
}

fn add_manifold(patches: &mut Patches, manifold: &ContactManifold, poses: [Pose; 2]) {
    if manifold.points.is_empty() {
        return;
    }
    let normal = poses[0].rotation * manifold.local_n1;
    let index = patches.iter().position(|patch| patch.normal.dot(normal) > MERGED_NORMALS).unwrap_or_else(|| {
        patches.push(Patch { normal, depth: f32::NEG_INFINITY, points: SmallVec::new() });
        patches.len() - 1
    });
    let patch = &mut patches[index];
    for contact in &manifold.points {
        let point = PatchPoint {
            on_first: poses[0] * contact.local_p1,
            on_second: poses[1] * contact.local_p2,
            separation: contact.dist,
        };
        if -point.separation > patch.depth {
            patch.depth = -point.separation;
            patch.normal = normal;
        }
        patch.points.push(point);
    }
}

impl Patch {
    /// Makes a manifold of the patch. With `flipped`, the patch's first shape is the manifold's second.
    pub fn write_to(&self, manifold: &mut ContactManifold, pos12: &Pose, flipped: bool) {
        let normals = [self.normal, pos12.rotation.inverse() * -self.normal];
        [manifold.local_n1, manifold.local_n2] = if flipped { [normals[1], normals[0]] } else { normals };
        let unknown = PackedFeatureId::UNKNOWN;
        for point in spanning_points(&self.points, self.normal, |point| (point.on_first, point.separation)) {
            let on_second = pos12.inverse_transform_point(point.on_second);
            let contact =
                TrackedContact::flipped(point.on_first, on_second, unknown, unknown, point.separation, flipped);
            manifold.points.push(contact);
        }
    }
}

/// At most four points that span a patch: the deepest, the farthest from that, and the widest on each side of those.
/// `read` gives a point's position and separation.
pub(super) fn spanning_points<T: Copy>(
    points: &[T],
    normal: Vec3,
    read: impl Fn(&T) -> (Vec3, f32),
) -> SmallVec<T, MAX_POINTS> {
    // A point that is far from touching would span much, and bear nothing.
    let is_near = |point: &&T| read(point).1 < crate::pair_tests::CONTACT_GAP;
    let crowded = points.iter().filter(is_near).count() >= MAX_POINTS;
    let candidates = || points.iter().filter(|point| !crowded || is_near(point));
    let best = |score: &dyn Fn(Vec3, f32) -> f32| {
        let scored = candidates().map(|point| (point, read(point))).map(|(point, (at, gap))| (point, score(at, gap)));
        scored.max_by(|a, b| a.1.total_cmp(&b.1))
    };

    let mut kept = SmallVec::new();
    let Some((deepest, _)) = best(&|_, separation| -separation) else { return kept };
    kept.push(*deepest);
    let start = read(deepest).0;
    let Some((farthest, _)) = best(&|at, _| at.distance(start)).filter(|found| found.1 > SAME_POINT) else {
        return kept;
    };
    kept.push(*farthest);
    let across = (read(farthest).0 - start).cross(normal).normalize_or_zero();
    for side in [across, -across] {
        let widest = best(&|at, _| side.dot(at - start)).filter(|found| found.1 > SAME_POINT);
        kept.extend(widest.map(|(point, _)| *point));
    }
    kept
}
