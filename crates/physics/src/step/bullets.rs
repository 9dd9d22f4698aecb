//! Bullets against other moving bodies. Rapier sweeps a bullet only against where a body ends the step, and never against
//! another bullet, so two that fly at each other would change places.

use std::collections::BTreeSet;

use ridge_data::{BodyHandle, Bounds, ColliderHandle, Pose, Vec3};

use super::context::{FastBody, StepContext};
use crate::pair_tests;

/// The straight path of one collider through the step.
struct ColliderPath {
    body: BodyHandle,
    collider: ColliderHandle,
    is_bullet: bool,
    body_start: Pose,
    travel: Vec3,
    bounds: Bounds,
}

impl StepContext<'_> {
    /// Takes both bodies of each pair that met back to where they did. They keep their velocities, and the next step
    /// makes the contact. A body is stopped by its first meeting only.
    pub fn stop_bullets_at_moving_bodies(&mut self, movers: &[FastBody]) {
        if !movers.iter().any(|mover| self.objects.bodies[mover.handle].desc.bullet) {
            return;
        }
        let mut paths = self.collider_paths(movers);
        paths.sort_by(|a, b| a.bounds.min.x.total_cmp(&b.bounds.min.x));
        let mut meetings = Vec::new();
        for (index, first) in paths.iter().enumerate() {
            for second in paths[index + 1..].iter().take_while(|second| second.bounds.min.x <= first.bounds.max.x) {
                if let Some(fraction) = self.meeting_time(first, second) {
                    meetings.push((fraction, [first, second]));
                }
            }
        }
        meetings.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut stopped = BTreeSet::new();
        for (fraction, pair) in meetings {
            if pair.iter().any(|path| stopped.contains(&path.body)) {
                continue;
            }
            for ColliderPath { body, body_start, travel, .. } in pair {
                stopped.insert(*body);
                self.objects
                    .move_body(*body, Pose::new(body_start.translation + travel * fraction, body_start.rotation));
            }
        }
    }

    fn collider_paths(&self, movers: &[FastBody]) -> Vec<ColliderPath> {
        let mut paths = Vec::new();
        for &FastBody { handle: body, start_pose: body_start } in movers {
            let row = &self.objects.bodies[body];
            let travel = self.objects.motions[body].pose.translation - body_start.translation;
            for &collider in row.colliders.iter().filter(|&&collider| self.solver.has_collider(collider)) {
                let bounds = self.objects.geometry_on(collider, body_start).bounds().swept(travel);
                paths.push(ColliderPath { body, collider, is_bullet: row.desc.bullet, body_start, travel, bounds });
            }
        }
        paths
    }

    /// The fraction of the step after which two colliders first met, unless the solver has dealt with them.
    fn meeting_time(&self, first: &ColliderPath, second: &ColliderPath) -> Option<f32> {
        let objects = &*self.objects;
        let pair = [first.collider, second.collider];
        let may_meet = (first.is_bullet || second.is_bullet)
            && first.bounds.meets(second.bounds)
            && objects.may_touch(first.collider, second.collider)
            && !pair.iter().any(|&collider| objects.is_one_sided(collider));
        if !may_meet || self.solver.contact(pair).is_some() {
            return None;
        }
        let [moving, obstacle] = [first, second].map(|path| objects.geometry_on(path.collider, path.body_start));
        let hit = pair_tests::sweep(moving, first.travel - second.travel, 1.0, 0.0, obstacle)?;
        (hit.time_of_impact > 0.0).then_some(hit.time_of_impact)
    }
}
