//! Sensors never enter the solver. They are tested after the step, where the bodies have ended up, and only for
//! colliders that have moved or changed: a body asleep inside a sensor stays inside it at no cost.

use ridge_data::{Bounds, ColliderHandle, Pose};

use super::context::{MovedBody, StepContext};
use crate::pair_tests;
use crate::queries::{Queries, QueryFilter};
use crate::touches::Touch;

impl StepContext<'_> {
    pub fn update_sensors(&mut self, fast_bodies: &[MovedBody]) {
        let mut colliders = std::mem::take(&mut self.sensor_candidates);
        for &collider in &colliders {
            if self.objects.colliders[collider].desc.sensor {
                self.objects.update_index(collider);
            }
        }
        if self.objects.index.has_sensors() {
            for body in fast_bodies {
                for collider in self.objects.colliders_of(body.handle) {
                    self.begin_touches_on_path(collider, body.start_pose);
                    colliders.push(collider);
                }
            }
        }
        colliders.sort_unstable();
        colliders.dedup();
        for collider in colliders {
            self.update_overlaps(collider);
        }
    }

    /// Has a solid collider enter each sensor on its path, or a sensor take in each solid collider on its own.
    /// `update_overlaps` then ends the touches of those that flew through.
    fn begin_touches_on_path(&mut self, handle: ColliderHandle, body_start_pose: Pose) {
        let objects = &*self.objects;
        let collider = &objects.colliders[handle];
        if !objects.is_enabled(collider) {
            return;
        }
        let start = objects.geometry_on(handle, body_start_pose);
        let travel = objects.pose_of(collider).translation - start.pose.translation;
        let mut met = self.counterparts_in(handle, start.bounds().swept(travel));
        met.retain(|&other| {
            objects.touches.get([handle, other]).is_none()
                && objects.may_touch(handle, other)
                && pair_tests::sweep(start, travel, 1.0, 0.0, objects.posed_geometry(other))
                    .is_some_and(|hit| hit.time_of_impact > 0.0)
        });
        for other in met {
            self.begin_touch(handle, other);
        }
    }

    fn begin_touch(&mut self, handle: ColliderHandle, other: ColliderHandle) {
        let touch = if self.objects.colliders[handle].desc.sensor { Touch::Senses } else { Touch::Sensed };
        self.objects.update_touch([handle, other], Some(touch), &mut self.events);
    }

    /// The solid colliders in a region if this one is a sensor, and otherwise the sensors.
    fn counterparts_in(&self, handle: ColliderHandle, region: Bounds) -> Vec<ColliderHandle> {
        if self.objects.colliders[handle].desc.sensor {
            Queries::present(self.objects, self.solver).near(region, QueryFilter::default())
        } else {
            self.objects.index.sensors_in(region)
        }
    }

    /// Brings the sensor touches of one collider up to date.
    fn update_overlaps(&mut self, handle: ColliderHandle) {
        let overlaps = self.find_overlaps(handle);
        let recorded = self.objects.touches.of(handle).filter(|(_, touch)| !touch.is_solid()).map(|(other, _)| other);
        let ended: Vec<_> = recorded.filter(|other| overlaps.binary_search(other).is_err()).collect();
        for other in ended {
            self.objects.update_touch([handle, other], None, &mut self.events);
        }
        for other in overlaps {
            self.begin_touch(handle, other);
        }
    }

    /// The solid colliders inside a sensor, or the sensors that a solid collider is inside, in slot order.
    fn find_overlaps(&self, handle: ColliderHandle) -> Vec<ColliderHandle> {
        let objects = &*self.objects;
        let collider = &objects.colliders[handle];
        if !objects.is_enabled(collider) || !objects.index.has_sensors() {
            return Vec::new();
        }
        let mut overlaps = self.counterparts_in(handle, objects.bounds_of(handle));
        // Both colliders of a pair test it with the sensor first, so that they round alike and agree.
        overlaps.retain(|&other| {
            let [sensor, solid] = if collider.desc.sensor { [handle, other] } else { [other, handle] };
            objects.may_touch(handle, other) && objects.are_within(sensor, solid, 0.0)
        });
        overlaps
    }
}
