//! Keeping fast bodies out of static colliders, where Rapier's own sweep does not.

use rapier3d::parry::query::Ray;
use ridge_data::{Bounds, ColliderHandle, Pose, ShapeDesc, Vec3};

use super::context::{FastBody, StepContext};
use crate::geometry::{Core, cores};
use crate::pair_tests::{self, PosedGeometry};
use crate::ray_casts;

/// How a body's core passed into a static collider.
struct Crossing {
    /// Of the step.
    fraction: f32,
    normal: Vec3,
    /// What takes the body from its pose after the step to where the core is just clear.
    correction: Vec3,
    /// The two were already in contact, and the contact did not hold.
    was_touching: bool,
}

impl StepContext<'_> {
    /// A body that is struck can leave the region that it queried. Rapier would have stopped it at the first static
    /// collider on the way, with its velocity kept for the next step to deal with; this does the same for parked ones.
    pub fn stop_at_parked_colliders(&mut self, FastBody { handle, start_pose }: FastBody) {
        let objects = &*self.objects;
        let travel = objects.motions[handle].pose.translation - start_pose.translation;
        let mut fraction = 1.0f32;
        for &own in objects.bodies[handle].colliders.iter().filter(|&&own| self.solver.has_collider(own)) {
            let start = objects.geometry_on(own, start_pose);
            for other in objects.index.solids_in(start.bounds().swept(travel)) {
                let obstacle = objects.posed_geometry(other);
                let is_parked = !self.solver.has_collider(other);
                // Rapier cannot sweep a cylinder or a cone against a height field, so those are checked here as well.
                let may_be_missed = is_parked || matches!(obstacle.geometry.desc(), ShapeDesc::HeightField { .. });
                if may_be_missed
                    && objects.is_static(other)
                    && self.can_be_stopped_by(own, start, travel, other)
                    && let Some(hit) = pair_tests::sweep(start, travel, fraction, 0.0, obstacle)
                {
                    let depth = (hit.time_of_impact - 1.0) * travel.dot(obstacle.pose.rotation * hit.normal2);
                    if is_parked || (hit.time_of_impact > 0.0 && depth > start.native_shape().ccd_thickness()) {
                        fraction = hit.time_of_impact;
                    }
                }
            }
        }
        if fraction < 1.0 {
            self.objects.move_body(handle, Pose::new(start_pose.translation + travel * fraction, start_pose.rotation));
        }
    }

    /// Rapier does not sweep a body against what it already touches, so one that spins or is thin can still get through.
    /// This follows the core of each of its pieces with a ray. While that stays in front of a surface, contacts push the
    /// right way.
    pub fn keep_cores_outside(&mut self, FastBody { handle, start_pose }: FastBody) {
        // In a corner, getting clear of one surface can lead into another.
        for _ in 0..3 {
            let end_pose = self.objects.motions[handle].pose;
            let colliders = self.objects.bodies[handle].colliders.iter().filter(|&&own| self.solver.has_collider(own));
            let crossings = colliders.flat_map(|&own| self.crossings(own, start_pose, end_pose));
            let Some(first) = crossings.min_by(|a, b| a.fraction.total_cmp(&b.fraction)) else { return };
            self.objects.move_body(handle, Pose::new(end_pose.translation + first.correction, end_pose.rotation));
            if first.was_touching {
                let velocity = &mut self.objects.motions[handle].linear_velocity;
                *velocity -= first.normal * velocity.dot(first.normal).min(0.0);
            }
        }
    }

    /// `start` is the shape of `own` where it was before the step.
    fn can_be_stopped_by(
        &self,
        own: ColliderHandle,
        start: PosedGeometry,
        travel: Vec3,
        other: ColliderHandle,
    ) -> bool {
        self.objects.may_touch(own, other)
            && (!self.objects.passes_through(start, |_| travel, other) || self.solver.contact([own, other]).is_some())
    }

    fn crossings(&self, own: ColliderHandle, start_pose: Pose, end_pose: Pose) -> Vec<Crossing> {
        let objects = &*self.objects;
        let collider = &objects.colliders[own];
        let shape = objects.geometry_on(own, start_pose);
        let mut crossings = Vec::new();
        for Core { center, radius } in cores(&**objects.geometry(collider).native()) {
            let [start, end] = [start_pose, end_pose].map(|pose| pose * (collider.desc.pose * center));
            let (direction, length) = (end - start).normalize_and_length();
            if length == 0.0 {
                continue;
            }
            for other in objects.index.solids_in(Bounds { min: start.min(end), max: start.max(end) }) {
                if objects.is_static(other)
                    && let Some(hit) =
                        ray_casts::cast(&Ray::new(start, direction), length, objects.posed_geometry(other))
                    && hit.time_of_impact > 0.0
                    && objects.is_solid_towards(other, hit.normal)
                    && self.can_be_stopped_by(own, shape, end - start, other)
                {
                    let was_touching = self.solver.contact([own, other]).is_some();
                    let point = start + direction * hit.time_of_impact;
                    // One that was sliding along the surface goes on doing so.
                    let place = if was_touching { end + hit.normal * hit.normal.dot(point - end) } else { point };
                    let correction = place + hit.normal * radius - end;
                    crossings.push(Crossing {
                        fraction: hit.time_of_impact / length,
                        normal: hit.normal,
                        correction,
                        was_touching,
                    });
                }
            }
        }
        crossings
    }
}
