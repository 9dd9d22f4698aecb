//! Sensors never enter a solver. They are tested after the step, where the bodies have ended up, and only for
//! colliders that have moved or changed: a body asleep inside a sensor stays inside it at no cost. A sensor that moves
//! is tested against what is parked only near its surface.

use ridge_data::{BodyHandle, Bounds, ColliderHandle, Pose};

use super::context::{MovedBody, StepContext};
use crate::groups::QUERY_MARGIN;
use crate::pair_tests::{self, CONTACT_GAP, PosedGeometry};
use crate::queries::{Queries, QueryFilter};
use crate::sweeps::swing_between;
use crate::touches::{ColliderPair, Touch};

/// How a convex sensor has moved since its touches were last brought up to date.
struct SensorMove<'a> {
    from: PosedGeometry<'a>,
    to: PosedGeometry<'a>,
    /// No point of its way is farther than this from where it ended.
    distance: f32,
}

impl SensorMove<'_> {
    /// Whether all of a box has stayed inside the sensor, or has stayed outside.
    fn leaves_alone(&self, bounds: Bounds) -> bool {
        let (center, radius) = (bounds.center(), bounds.size().length() / 2.0 + CONTACT_GAP);
        let depth_in = |sensor: PosedGeometry| {
            let nearest = sensor.native_shape().project_point(&sensor.native_pose(), center, false);
            nearest.point.distance(center) * if nearest.is_inside { 1.0 } else { -1.0 }
        };
        let depth = depth_in(self.to);
        depth < -radius - self.distance || (depth > radius && depth_in(self.from) > radius)
    }
}

impl StepContext<'_> {
    pub fn update_sensors(&mut self, fast_bodies: &[MovedBody], sensing_bodies: &[BodyHandle]) {
        let mut colliders = std::mem::take(&mut self.sensor_candidates);
        colliders.extend(sensing_bodies.iter().flat_map(|&body| &self.objects.bodies[body].colliders));
        for &collider in &colliders {
            if self.objects.colliders[collider].desc.sensor {
                self.objects.update_index(collider);
            }
        }
        if self.objects.index.has_sensors() {
            let mut entered = Vec::new();
            for body in fast_bodies {
                for collider in self.objects.colliders_of(body.handle) {
                    self.begin_touches_on_path(collider, body.start_pose, &mut entered);
                    colliders.push(collider);
                }
            }
            // Those that flew through leave again.
            for pair in entered {
                self.update_overlap(pair);
            }
            // These have been put somewhere after the solvers ran. They are in the index, so a sensor's move would skip them.
            colliders.extend(self.objects.globals.pending.colliders.to_vec().into_iter().map(|(moved, ())| moved));
        }
        colliders.sort_unstable();
        colliders.dedup();
        for collider in colliders {
            self.update_overlaps(collider);
        }
        for &body in sensing_bodies {
            let index = self.groups.member_index(body).expect("a body that has moved is a member");
            self.groups.members[index].sensed_at = Some(self.objects.motions[body].pose);
        }
    }

    /// Has a solid collider enter each sensor on its path, or a sensor take in each solid collider on its own.
    fn begin_touches_on_path(
        &mut self,
        handle: ColliderHandle,
        body_start_pose: Pose,
        entered: &mut Vec<ColliderPair>,
    ) {
        let objects = &*self.objects;
        let collider = &objects.colliders[handle];
        if !objects.is_enabled(collider) {
            return;
        }
        let start = objects.geometry_on(handle, body_start_pose);
        let travel = objects.pose_of(collider).translation - start.pose.translation;
        let sensor_move =
            self.move_of(handle).map(|known| SensorMove { distance: known.distance + travel.length(), ..known });
        let mut met = self.counterparts_in(handle, start.bounds().swept(travel), sensor_move.as_ref());
        met.retain(|&other| {
            objects.touches.get([handle, other]).is_none()
                && objects.may_touch(handle, other)
                && pair_tests::sweep(start, travel, 1.0, 0.0, objects.posed_geometry(other))
                    .is_some_and(|hit| hit.time_of_impact > 0.0)
        });
        for other in met {
            self.begin_touch(handle, other);
            entered.push([handle, other]);
        }
    }

    fn begin_touch(&mut self, handle: ColliderHandle, other: ColliderHandle) {
        let touch = if self.objects.colliders[handle].desc.sensor { Touch::Senses } else { Touch::Sensed };
        self.objects.update_touch([handle, other], Some(touch), &mut self.events);
    }

    /// The move of a convex sensor that was tested in the last step, if it is short for the sensor's size. A sensor that
    /// was changed in any other way has had its body made a new member, which has not been tested.
    fn move_of(&self, handle: ColliderHandle) -> Option<SensorMove<'_>> {
        let objects = &*self.objects;
        let collider = &objects.colliders[handle];
        let body = collider.body.filter(|_| collider.desc.sensor && objects.geometry(collider).native().is_convex())?;
        let member = &self.groups.members[self.groups.member_index(body)?];
        let (from, to) = (member.sensed_at?, objects.motions[body].pose);
        let swing = swing_between(from, to, member.extent.radius);
        let distance = from.translation.distance(to.translation) + swing;
        let [from, to] = [from, to].map(|pose| objects.geometry_on(handle, pose));
        (distance < to.geometry.radius()).then_some(SensorMove { from, to, distance })
    }

    /// The solid colliders in a region if this one is a sensor, and otherwise the sensors. Parked ones that the
    /// sensor's move leaves alone are left out.
    fn counterparts_in(
        &self,
        handle: ColliderHandle,
        region: Bounds,
        sensor_move: Option<&SensorMove>,
    ) -> Vec<ColliderHandle> {
        if !self.objects.colliders[handle].desc.sensor {
            return self.objects.index.sensors_in(region);
        }
        let is_skipped = |bounds| sensor_move.is_some_and(|known| known.leaves_alone(bounds));
        Queries::present(self.objects, self.groups).near_except(region, is_skipped, QueryFilter::default())
    }

    /// Brings the sensor touches of one collider up to date.
    fn update_overlaps(&mut self, handle: ColliderHandle) {
        let objects = &*self.objects;
        let is_active = objects.is_enabled(&objects.colliders[handle]) && objects.index.has_sensors();
        let others = if is_active && let Some(known) = self.move_of(handle) {
            // A body that has left, and has not been tested as a fast one, is still near.
            let region = known.from.bounds().union(known.to.bounds()).grown(QUERY_MARGIN);
            self.counterparts_in(handle, region, Some(&known))
        } else {
            let recorded = objects.touches.of(handle).filter(|(_, touch)| !touch.is_solid()).map(|(other, _)| other);
            let mut others: Vec<_> = recorded.collect();
            if is_active {
                others.extend(self.counterparts_in(handle, objects.bounds_of(handle), None));
            }
            others.sort_unstable();
            others.dedup();
            others
        };
        for other in others {
            self.update_overlap([handle, other]);
        }
    }

    fn update_overlap(&mut self, [handle, other]: ColliderPair) {
        let objects = &*self.objects;
        // Both colliders of a pair test it with the sensor first, so that they round alike and agree.
        let [sensor, solid] = if objects.colliders[handle].desc.sensor { [handle, other] } else { [other, handle] };
        let [sensor_row, solid_row] = [sensor, solid].map(|collider| &objects.colliders[collider]);
        let overlaps = sensor_row.desc.sensor
            && objects.is_enabled(sensor_row)
            && objects.is_enabled(solid_row)
            && objects.may_touch(sensor, solid)
            && objects.bounds_of(sensor).meets(objects.bounds_of(solid))
            && objects.are_within(sensor, solid, 0.0);
        if overlaps {
            self.begin_touch(handle, other);
        } else if objects.touches.get([handle, other]).is_some_and(|touch| !touch.is_solid()) {
            self.objects.update_touch([handle, other], None, &mut self.events);
        }
    }
}
