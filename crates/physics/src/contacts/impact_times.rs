//! When two shapes that move and turn first meet, by conservative advancement.
//!
//! A plane that separates two convex pieces is found, time is advanced until the moving piece has passed that plane, and
//! so on until the pieces overlap. On a large face the plane is the face's own, so the result is exact there.

use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::parry::query;
use rapier3d::parry::shape::{Shape, Triangle};
use ridge_data::Vec3;

use super::face_contact;
use crate::geometry::{Piece, everywhere, for_each_piece, inner_point, inner_radius};
use crate::pair_tests::CONTACT_GAP;

/// How far a shape has sunk in when it counts as having met another, in metres. Pieces that are flush within less than
/// this stop nothing at their seam.
pub(super) const IMPACT_DEPTH: f32 = 0.005;

/// How much deeper a shape may get in a step into one that it touches, in metres, unless its core is thicker.
const SWING_DEPTH: f32 = 0.03;

/// A depth of less than this many metres is lost in rounding.
const LEAST_DEPTH: f32 = 2e-4;

/// The cosine of the widest angle between the travel and the normal at which an impact is head on.
const HEAD_ON: f32 = 0.7;

/// The sine of the steepest angle at which a rolling ball meets a face, and is not stopped.
const GLANCING: f32 = 0.5;

/// The angle that a shape may turn between two samples of its path.
const SAMPLED_TURN: f32 = 0.4;

const MAX_ADVANCES: usize = 16;

/// The path of one shape through a step, in the space of an obstacle.
pub(crate) struct Sweep<'a> {
    pub moving: &'a dyn Shape,
    pub obstacle: &'a dyn Shape,
    /// The pose after a fraction of the step.
    pub pose_at: &'a dyn Fn(f32) -> Pose,
    /// How far the two turn in the step, in sum.
    pub turn: f32,
    /// No point of the moving shape strays farther than this from the line between its ends.
    pub bulge: f32,
    /// The moving shape is a ball, and is on the obstacle, which is static.
    pub is_rolling: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Impact {
    /// Of the step.
    pub fraction: f32,
    /// Out of the obstacle.
    pub normal: Vec3,
}

impl Sweep<'_> {
    /// The first impact that contacts alone would get wrong, in the obstacle's space.
    pub fn first_impact(&self) -> Option<Impact> {
        let ends = [0.0, 1.0].map(self.pose_at);
        let obstacle_bounds = self.obstacle.compute_local_aabb();
        let mut first: Option<Impact> = None;
        for_each_piece(self.moving, everywhere, &mut |moving: Piece| {
            let [start, end] = ends.map(|pose| moving.shape.compute_aabb(&moving.placed(&pose)));
            let region = start.merged(&end).loosened(self.bulge);
            if !region.intersects(&obstacle_bounds) {
                return;
            }
            let direction = (end.center() - start.center()).normalize_or_zero();
            for_each_piece(self.obstacle, || region, &mut |obstacle: Piece| {
                let pair = PiecePair { sweep: self, moving, obstacle };
                if !pair.stays_clear_of_triangle(&ends)
                    && let Some(impact) = pair.impact(direction)
                    && first.is_none_or(|first| impact.fraction < first.fraction)
                {
                    first = Some(impact);
                }
            });
        });
        first
    }
}

/// A plane that has the obstacle behind it.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub normal: Vec3,
    pub point: Vec3,
}

struct PiecePair<'a> {
    sweep: &'a Sweep<'a>,
    moving: Piece<'a>,
    obstacle: Piece<'a>,
}

impl PiecePair<'_> {
    fn pose_at(&self, time: f32) -> Pose {
        self.obstacle.localize(&self.moving.placed(&(self.sweep.pose_at)(time)))
    }

    /// How far the moving piece is in front of a plane.
    fn clearance(&self, plane: Plane, pose: &Pose) -> f32 {
        plane.normal.dot(self.moving.convex().support_point(pose, -plane.normal) - plane.point)
    }

    /// A quick test that settles most pairs. The ends are the moving shape's poses before and after the step.
    fn stays_clear_of_triangle(&self, ends: &[Pose; 2]) -> bool {
        let Some(triangle) = self.obstacle.shape.as_triangle() else { return false };
        let Some(normal) = triangle.normal() else { return false };
        let poses = ends.map(|pose| self.obstacle.localize(&self.moving.placed(&pose)));
        let side = normal.dot(poses[0] * inner_point(self.moving.shape) - triangle.a).signum();
        let plane = Plane { normal: normal * side, point: triangle.a };
        let least = self.sweep.bulge - self.impact_depth() / 2.0;
        poses.iter().all(|pose| self.clearance(plane, pose) > least)
    }

    fn core_radius(&self) -> f32 {
        (inner_radius(self.moving.shape) / 2.0).max(LEAST_DEPTH)
    }

    fn impact_depth(&self) -> f32 {
        IMPACT_DEPTH.min(self.core_radius())
    }

    /// A plane that the moving piece clears by `wanted`, or else the one that it clears by most.
    fn separating_plane(&self, pose: &Pose, wanted: f32) -> Option<Plane> {
        if let Some((face, is_over_face)) = face_contact::nearest_face(self.obstacle.shape, self.moving.shape, pose)
            && (is_over_face || self.clearance(face, pose) > wanted)
        {
            return Some(face);
        }
        let contact =
            query::contact(&Pose::IDENTITY, self.obstacle.shape, pose, self.moving.shape, f32::MAX).ok()??;
        Some(Plane { normal: contact.normal1, point: contact.point1 })
    }

    /// `direction` is that of the travel. A glancing impact that ends shallow is left to contacts, since stopping a body
    /// costs it the rest of the step.
    fn impact(&self, direction: Vec3) -> Option<Impact> {
        // A ball in a loop would be stopped early in every step. Following its core keeps it on the track instead.
        if self.sweep.is_rolling
            && let Some(normal) = self.obstacle.shape.as_triangle().and_then(Triangle::normal)
            && direction.dot(self.obstacle.placed(&Pose::IDENTITY).rotation * normal).abs() < GLANCING
        {
            return None;
        }
        let core_radius = self.core_radius();
        let meeting = self.first_time_at_depth(self.impact_depth())?;
        let start = self.pose_at(0.0);
        let gap = self.clearance(self.separating_plane(&start, CONTACT_GAP)?, &start);
        if gap < 0.9 * CONTACT_GAP {
            // These have contacts already, but only where they are near. The far end of a pole can still swing in.
            return self.first_time_at_depth(core_radius.max(SWING_DEPTH) + (-gap).max(0.0) * 1.5);
        }
        let is_head_on = -direction.dot(meeting.normal) > HEAD_ON;
        (is_head_on || self.first_time_at_depth(core_radius).is_some()).then_some(meeting)
    }

    fn first_time_at_depth(&self, depth: f32) -> Option<Impact> {
        let tolerance = depth / 4.0;
        let mut time = 0.0;
        for _ in 0..MAX_ADVANCES {
            let pose = self.pose_at(time);
            let plane = self.separating_plane(&pose, tolerance - depth)?;
            if self.clearance(plane, &pose) <= tolerance - depth {
                return Some(Impact {
                    fraction: time,
                    normal: self.obstacle.placed(&Pose::IDENTITY).rotation * plane.normal,
                });
            }
            time = self.next_root(time, tolerance / 2.0, |time| self.clearance(plane, &self.pose_at(time)) + depth)?;
        }
        None
    }

    /// The first time after `start` at which a function falls to zero, if it does within the step.
    fn next_root(&self, start: f32, tolerance: f32, height: impl Fn(f32) -> f32) -> Option<f32> {
        let samples = (self.sweep.turn * (1.0 - start) / SAMPLED_TURN) as u32 + 1;
        let time_of = |sample: u32| start + (1.0 - start) * sample as f32 / samples as f32;
        let crossing = (1..=samples).find(|&sample| height(time_of(sample)) < 0.0)?;

        let mut before = time_of(crossing - 1);
        let mut after = time_of(crossing);
        for round in 0..24 {
            // False position is exact for a shape that does not turn. Bisection makes sure of the rest.
            let share = if round % 2 == 0 { height(before) / (height(before) - height(after)) } else { 0.5 };
            let middle = before + (after - before) * share;
            match height(middle) {
                found if found.abs() <= tolerance => return Some(middle),
                found if found > 0.0 => before = middle,
                _ => after = middle,
            }
        }
        Some(after)
    }
}
