//! Sensors never enter the solver. They are tested after the step, where the bodies have ended up, and only for
//! colliders that have moved or changed: a body asleep inside a sensor stays inside it at no cost.

use ridge_data::{BodyHandle, ColliderHandle, Pose};

use super::Step;
use crate::touches::Touch;
use crate::{Queries, QueryFilter, index, pairs};

impl Step<'_> {
    pub(super) fn update_sensors(&mut self, travellers: &[(BodyHandle, Pose)]) {
        let mut colliders = std::mem::take(&mut self.to_sense);
        for &collider in &colliders {
            if self.objects.colliders[collider].desc.sensor {
                self.objects.refile(collider);
            }
        }
        if self.objects.index.trees.sensors.bounds().is_some() {
            for &(body, from) in travellers {
                for collider in self.objects.colliders_of(body) {
                    self.sense_passage(collider, from);
                    colliders.push(collider);
                }
            }
        }
        colliders.sort_unstable();
        colliders.dedup();
        colliders.into_iter().for_each(|collider| self.sense(collider));
    }

    /// Has a collider enter each sensor on its way. `sense` then has it leave those that it flew right through.
    fn sense_passage(&mut self, own: ColliderHandle, body_from: Pose) {
        if !self.solver.holds(own) {
            return;
        }
        let (objects, collider) = (&*self.objects, &self.objects.colliders[own]);
        let start = (objects.geometry(collider), body_from * collider.desc.pose);
        let travel = objects.pose_of(collider).translation - start.1.translation;
        let mut passed = index::within(&objects.index.trees.sensors, start.0.bounds(start.1).swept(travel));
        passed.retain(|&sensor| {
            let placed = (objects.geometry(&objects.colliders[sensor]), objects.pose_of(&objects.colliders[sensor]));
            objects.touches.get([own, sensor]).is_none()
                && objects.may_touch(own, sensor)
                && pairs::sweep(start, travel, 1.0, 0.0, placed).is_some_and(|hit| hit.time_of_impact > 0.0)
        });
        for sensor in passed {
            self.objects.update_touch([own, sensor], Some(Touch::Sensed), &mut self.events);
        }
    }

    /// Brings the sensor touches of one collider up to date.
    fn sense(&mut self, own: ColliderHandle) {
        let (objects, collider) = (&*self.objects, &self.objects.colliders[own]);
        let mut inside = Vec::new();
        if objects.is_active(collider) && objects.index.trees.sensors.bounds().is_some() {
            let bounds = objects.bounds_of(collider);
            inside = match collider.desc.sensor {
                true => Queries::present(objects, self.solver).near(bounds, QueryFilter::default()),
                false => index::within(&objects.index.trees.sensors, bounds),
            };
            // Both sides ask in the same order, so that they round alike and agree.
            inside.retain(|&other| {
                objects.may_touch(own, other) && objects.are_within(own.min(other), own.max(other), 0.0)
            });
        }
        let before =
            objects.touches.of(own).filter(|(_, touch)| !matches!(touch, Touch::Solid(_))).map(|(other, _)| other);
        let left: Vec<_> = before.filter(|other| inside.binary_search(other).is_err()).collect();
        let touch = if collider.desc.sensor { Touch::Senses } else { Touch::Sensed };
        for (other, now) in
            left.into_iter().map(|other| (other, None)).chain(inside.into_iter().map(|other| (other, Some(touch))))
        {
            self.objects.update_touch([own, other], now, &mut self.events);
        }
    }
}
