//! Keeping the middle of a fast body in front of the static colliders that it touches.

use rapier3d::parry::query::Ray;
use ridge_data::{BodyHandle, Bounds, ColliderHandle, Pose, Vec3};

use super::context::{MovedBody, StepContext};
use crate::geometry::{Core, cores};
use crate::ray_casts;

/// A body that can move only nearly along a surface is not sent farther than this share allows to get clear of it.
const LEAST_FREE_SHARE: f32 = 0.1;

/// How a body's core passed into a static collider.
struct Crossing {
    /// Of the step.
    fraction: f32,
    /// The surface's, without its parts along the body's locked axes.
    normal: Vec3,
    /// What takes the body from its pose after the step to where the core is just clear.
    correction: Vec3,
    /// The two were already in contact, and the contact did not hold.
    was_touching: bool,
}

impl StepContext<'_> {
    /// A sweep lets a body sink a little into what it touches, and a weight can press it in, so a thin one can get through.
    /// This follows the core of each of its pieces with a ray. While that stays in front of a surface, contacts push the
    /// right way.
    pub fn keep_cores_outside(&mut self, MovedBody { handle, start_pose, .. }: MovedBody) {
        // In a corner, getting clear of one surface can lead into another.
        for _ in 0..3 {
            let end_pose = self.objects.motions[handle].pose;
            let crossings =
                self.objects.solids_of(handle).flat_map(|own| self.crossings(handle, own, start_pose, end_pose));
            let Some(first) = crossings.min_by(|a, b| a.fraction.total_cmp(&b.fraction)) else { return };
            self.objects.move_body(handle, Pose::new(end_pose.translation + first.correction, end_pose.rotation));
            if first.was_touching {
                let velocity = &mut self.objects.motions[handle].linear_velocity;
                *velocity -= first.normal * velocity.dot(first.normal).min(0.0);
            }
        }
    }

    fn crossings(&self, body: BodyHandle, own: ColliderHandle, start_pose: Pose, end_pose: Pose) -> Vec<Crossing> {
        let objects = &*self.objects;
        let collider = &objects.colliders[own];
        let shape = objects.geometry_on(own, start_pose);
        let free_axes = objects.free_axes_of(body);
        let mut crossings = Vec::new();
        for Core { center, radius } in cores(&**objects.geometry(collider).native()) {
            let [start, end] = [start_pose, end_pose].map(|pose| pose * (collider.desc.pose * center));
            let (direction, length) = (end - start).normalize_and_length();
            if length == 0.0 {
                continue;
            }
            // The ray goes a little farther, or a core that ended on the surface would start the next step behind it.
            let reach = length + radius / 2.0;
            for other in objects.index.statics_in(Bounds::around(start, Vec3::ZERO).swept(direction * reach)) {
                if objects.may_touch(own, other)
                    && let Some(hit) =
                        ray_casts::cast(&Ray::new(start, direction), reach, objects.posed_geometry(other))
                    && hit.time_of_impact > 0.0
                    && objects.is_solid_towards(other, hit.normal)
                    && !self.is_let_through(own, shape, end - start, other)
                {
                    let was_touching = self.groups.contact([own, other], objects).is_some();
                    let point = start + direction * hit.time_of_impact;
                    let (normal, free_share) = (hit.normal * free_axes).normalize_and_length();
                    let outwards = normal / free_share.max(LEAST_FREE_SHARE);
                    // One that was sliding along the surface goes on doing so.
                    let back = if was_touching { outwards * hit.normal.dot(point - end) } else { point - end };
                    let correction = (back + outwards * radius) * free_axes;
                    crossings.push(Crossing {
                        fraction: hit.time_of_impact / length,
                        normal,
                        correction,
                        was_touching,
                    });
                }
            }
        }
        crossings
    }
}
