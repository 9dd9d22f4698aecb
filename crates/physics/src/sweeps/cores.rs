//! Whether the middle of a fast body has passed into a static collider.

use rapier3d::parry::query::Ray;
use ridge_data::{Bounds, ColliderHandle, Vec3};

use super::{BodyPath, Sweeper};
use crate::geometry::{Core, cores};
use crate::ray_casts;
use crate::touches::ColliderPair;

/// A body that can move only nearly along a surface is not sent farther than this share allows to get clear of it.
const LEAST_FREE_SHARE: f32 = 0.1;

/// How a body's core passed into a static collider.
pub(crate) struct Crossing {
    /// Of the step.
    fraction: f32,
    /// The surface's, without its parts along the body's locked axes.
    pub normal: Vec3,
    /// What takes the body from its pose after the step to where the core is just clear.
    pub correction: Vec3,
    /// The two were already in contact, and the contact did not hold.
    pub was_touching: bool,
}

impl<Touching: Fn(ColliderPair) -> bool> Sweeper<'_, Touching> {
    /// A sweep lets a body sink a little into what it touches, and a weight can press it in, so a thin one can get
    /// through. This follows the core of each of its pieces with a ray. While that stays in front of a surface, contacts
    /// push the right way.
    pub fn first_crossing(&self, path: BodyPath) -> Option<Crossing> {
        let crossings = self.objects.solids_of(path.body).flat_map(|own| self.crossings(path, own));
        crossings.min_by(|a, b| a.fraction.total_cmp(&b.fraction))
    }

    fn crossings(&self, path: BodyPath, own: ColliderHandle) -> Vec<Crossing> {
        let objects = self.objects;
        let collider = &objects.colliders[own];
        let shape = objects.geometry_on(own, path.start);
        let mut crossings = Vec::new();
        for Core { center, radius } in cores(&**objects.geometry(collider).native()) {
            let [start, end] = [path.start, path.end].map(|pose| pose * (collider.desc.pose * center));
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
                    let was_touching = (self.is_touching)([own, other]);
                    let point = start + direction * hit.time_of_impact;
                    let free_axes = objects.free_axes_of(path.body);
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
