//! When a collider that is solid from one side only stops a shape.
//!
//! It stops what arrives on a part of it that faces its solid side. A shape that came from elsewhere is too deep in it
//! by the time that it reaches such a part, and so passes until it is clear. The rule needs no memory of the past.

use rapier3d::parry::query::{Contact, Ray};
use ridge_data::{ColliderHandle, Pose, Vec3};

use crate::geometry::{Piece, everywhere, for_each_piece};
use crate::objects::Objects;
use crate::pair_tests::{self, CONTACT_GAP, PosedGeometry};
use crate::ray_casts;

/// The least cosine between a normal and the solid side. It keeps rounding from making a box's upright sides solid.
const MIN_FACING: f32 = 0.05;

/// How far, in metres, a shape may have sunk into the solid side beyond what its speed explains, and still be held.
const MAX_SINKING: f32 = 0.02;

/// The same as a share of the shape's thickness, for shapes that are so large that this is more.
const MAX_SINKING_SHARE: f32 = 0.1;

/// A shape that draws away by more than this in a move, in metres, is leaving and needs no contact.
const LEAVING_TRAVEL: f32 = 1e-3;

impl Objects {
    pub fn is_one_sided(&self, collider: ColliderHandle) -> bool {
        self.colliders[collider].desc.solid_side.is_some()
    }

    /// Whether a collider is solid where it has this outward normal, in world space.
    pub fn is_solid_towards(&self, collider: ColliderHandle, normal: Vec3) -> bool {
        let collider = &self.colliders[collider];
        let Some(side) = collider.desc.solid_side else { return true };
        normal.dot(self.pose_of(collider).rotation * side.normalize()) > MIN_FACING
    }

    /// Whether a mesh has more of itself on the solid side of a point. The bottom of a closed one is no floor.
    fn is_covered(&self, collider: ColliderHandle, point: Vec3) -> bool {
        let obstacle = self.posed_geometry(collider);
        let Some(side) = self.colliders[collider].desc.solid_side else { return false };
        let outwards = obstacle.pose.rotation * side.normalize();
        obstacle.native_shape().as_trimesh().is_some()
            && ray_casts::cast(&Ray::new(point + outwards * MAX_SINKING, outwards), f32::MAX, obstacle).is_some()
    }

    /// Whether a shape passes through a collider during a move. `travel_at` gives how far the move takes a point of the
    /// shape, relative to the collider.
    pub fn passes_through(
        &self,
        shape: PosedGeometry,
        travel_at: impl Fn(Vec3) -> Vec3,
        collider: ColliderHandle,
    ) -> bool {
        if !self.is_one_sided(collider) {
            return false;
        }
        let obstacle = self.posed_geometry(collider);
        let travel = travel_at(shape.pose.translation);
        let meets_solid_side = |start: PosedGeometry| {
            let hit = pair_tests::sweep(start, travel, 1.0, 0.0, obstacle)?;
            let is_solid = self.is_solid_towards(collider, obstacle.pose.rotation * hit.normal2);
            Some(is_solid && !self.is_covered(collider, obstacle.pose * hit.witness2))
        };
        let Some(contact) = pair_tests::contact(shape, obstacle, CONTACT_GAP) else {
            // A shape whose sweep hits nothing may still swing into the collider, unless it comes from behind.
            let may_swing_in = || !self.is_solid_towards(collider, travel.normalize_or_zero());
            return !meets_solid_side(shape).unwrap_or_else(may_swing_in);
        };

        let approach = -travel_at(contact.point1).dot(contact.normal2);
        let is_leaving = approach.max(-travel.dot(contact.normal2)) < -LEAVING_TRAVEL;
        let thickness = 2.0 * shape.native_shape().ccd_thickness();
        // A contact is found up to a step late. The margin is for a shape that has turned or slowed meanwhile.
        let max_depth = MAX_SINKING.max(MAX_SINKING_SHARE * thickness) + 1.5 * approach.max(0.0);
        if self.is_covered(collider, contact.point2) {
            return true;
        }
        let depth = if shape.native_shape().is_convex() { -contact.dist } else { depth_behind(shape, &contact) };
        if !is_leaving && depth <= max_depth && self.is_solid_towards(collider, contact.normal2) {
            return false;
        }
        // The normal of a deep contact says little about where a fast shape came from, so its last move is made again.
        let earlier = PosedGeometry { pose: Pose::new(shape.pose.translation - travel, shape.pose.rotation), ..shape };
        pair_tests::are_within(earlier, obstacle, 0.0) || meets_solid_side(earlier) != Some(true)
    }
}

/// How far any piece of a shape reaches behind the plane of a contact.
fn depth_behind(shape: PosedGeometry, contact: &Contact) -> f32 {
    let mut depth = -contact.dist;
    for_each_piece(shape.native_shape(), everywhere, &mut |piece: Piece| {
        let lowest = piece.convex().support_point(&piece.placed(&shape.native_pose()), -contact.normal2);
        depth = depth.max(contact.normal2.dot(contact.point2 - lowest));
    });
    depth
}
