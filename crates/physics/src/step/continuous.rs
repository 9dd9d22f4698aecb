//! A fast body is swept against static colliders, and a bullet against bodies too. One
//! that met something is taken back to where it did, with its velocity, and the next step makes the contact.
//!
//! A body also counts as a bullet in a step that takes it farther than its own radius.

use std::collections::BTreeMap;

use ridge_data::{BodyHandle, BodyKind, BoundsTree, Pose, kind};

use super::context::StepContext;
use super::motions::Movers;
use crate::index::search_sorted;
use crate::sweeps::{BodyPath, Sweeper};
use crate::touches::ColliderPair;

/// A body that is this many times as heavy as one that it meets keeps its whole step, and carries the other along.
const HEAVIER: f32 = 2.0;

/// A body met a collider.
struct Meeting {
    fraction: f32,
    path: BodyPath,
    /// That of the collider's body, if it is awake.
    obstacle: Option<BodyPath>,
}

/// A body goes along with another from their meeting on.
struct Ride {
    rider: BodyPath,
    carrier: BodyPath,
    fraction: f32,
}

impl StepContext<'_> {
    pub fn undo_tunnelling(&mut self, Movers { swept, thin, bullets, start_poses, .. }: &Movers) {
        let mut meetings = if bullets.is_empty() { Vec::new() } else { self.meetings_of_bullets(bullets, start_poses) };
        for &path in swept {
            let fraction = self.sweeper().first_impact_on_parked(path);
            meetings.extend(fraction.map(|fraction| Meeting { fraction, path, obstacle: None }));
        }
        let mut unchecked = self.stop_at_impacts(meetings);
        unchecked.extend(swept.iter().chain(thin).map(|&path| (path.body, path)));
        for path in unchecked.into_values() {
            self.keep_cores_outside(path);
        }
    }

    /// A body is stopped by its first meeting only. Returns the paths of those that were.
    fn stop_at_impacts(&mut self, mut meetings: Vec<Meeting>) -> BTreeMap<BodyHandle, BodyPath> {
        meetings.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));

        let mut stopped = BTreeMap::new();
        let mut rides = BTreeMap::new();
        for Meeting { fraction, path, obstacle } in meetings {
            let Some(obstacle) = obstacle else {
                if stopped.insert(path.body, path).is_none() {
                    self.move_back_to_impact(path, path.pose_at(fraction), fraction);
                }
                continue;
            };
            let yields_to = |own: BodyPath, other: BodyPath| {
                !stopped.contains_key(&own.body)
                    && self.mass_in_impact(own.body) <= HEAVIER * self.mass_in_impact(other.body)
            };
            let (rider, carrier) = match (yields_to(path, obstacle), yields_to(obstacle, path)) {
                (false, false) => continue,
                (true, false) => (path, obstacle),
                (false, true) => (obstacle, path),
                (true, true) => {
                    for path in [path, obstacle] {
                        stopped.insert(path.body, path);
                        self.move_back_to_impact(path, path.pose_at(fraction), fraction);
                    }
                    continue;
                }
            };
            stopped.insert(rider.body, rider);
            rides.insert(rider.body, Ride { rider, carrier, fraction });
        }
        self.carry_riders(rides);
        stopped
    }

    /// A carrier may itself be a rider, and is then moved first.
    fn carry_riders(&mut self, mut rides: BTreeMap<BodyHandle, Ride>) {
        while let Some((_, first)) = rides.pop_first() {
            let chain: Vec<_> = std::iter::successors(Some(first), |ride| rides.remove(&ride.carrier.body)).collect();
            for Ride { rider, carrier, fraction } in chain.into_iter().rev() {
                let carrying = self.objects.motions[carrier.body].pose * carrier.pose_at(fraction).inverse();
                self.move_back_to_impact(rider, carrying * rider.pose_at(fraction), fraction);
            }
        }
    }

    fn mass_in_impact(&self, body: BodyHandle) -> f32 {
        let is_dynamic = self.objects.bodies[body].kind() == BodyKind::Dynamic;
        if is_dynamic { self.objects.mass_of(body).mass() } else { f32::INFINITY }
    }

    fn move_back_to_impact(&mut self, path: BodyPath, pose: Pose, fraction: f32) {
        let Ok(pose) = pose.checked() else { return };
        let objects = &*self.objects;
        let body = &objects.bodies[path.body];
        // A body in flight would otherwise keep the speed of a fall that it has not made.
        let is_in_flight = body.joints.is_empty() && objects.colliders_touching(path.body).next().is_none();
        let gravity = objects.globals.settings.gravity * body.desc.gravity_scale * objects.free_axes_of(path.body);

        let index = self.groups.member_index(path.body).expect("a body that has moved is a member");
        self.groups.members[index].was_stopped = true;
        self.objects.move_body(path.body, pose);
        let motion = &mut self.objects.motions[path.body];
        if is_in_flight {
            motion.linear_velocity -= gravity * self.tick_length * (1.0 - fraction);
        }
        // Its energy stays the same only if its spin turns back with it.
        motion.angular_velocity = pose.rotation * (path.end.rotation.inverse() * motion.angular_velocity);
    }

    fn keep_cores_outside(&mut self, mut path: BodyPath) {
        // In a corner, getting clear of one surface can lead into another.
        for _ in 0..3 {
            path.end = self.objects.motions[path.body].pose;
            let Some(crossing) = self.sweeper().first_crossing(path) else { return };
            self.objects.move_body(path.body, Pose::new(path.end.translation + crossing.correction, path.end.rotation));
            if crossing.was_touching {
                let velocity = &mut self.objects.motions[path.body].linear_velocity;
                *velocity -= crossing.normal * velocity.dot(crossing.normal).min(0.0);
            }
        }
    }

    fn sweeper(&self) -> Sweeper<'_, impl Fn(ColliderPair) -> bool> {
        Sweeper { objects: self.objects, is_touching: |pair| self.groups.contact(pair, self.objects).is_some() }
    }

    fn meetings_of_bullets(&self, bullets: &[BodyPath], start_poses: &[Pose]) -> Vec<Meeting> {
        let sweeper = self.sweeper();
        let mut bullet_paths = BTreeMap::new();
        let mut bullet_tree = BoundsTree::<kind::Collider>::default();
        for &path in bullets {
            for (own, region) in sweeper.swept_colliders(path) {
                bullet_paths.insert(own, path);
                bullet_tree.insert(own, region);
            }
        }
        let bullets_in = |region| search_sorted(&bullet_tree, region);

        let mut meetings = Vec::new();
        for (member, &start) in self.groups.members.iter().zip(start_poses) {
            let end = self.objects.motions[member.handle].pose;
            if bullets_in(member.extent.way(start, end)).is_empty() {
                continue;
            }
            let obstacle = member.extent.path(member.handle, start, end);
            for (other, region) in sweeper.swept_colliders(obstacle) {
                // Two bullets find each other, and are swept once.
                for own in bullets_in(region).into_iter().filter(|&own| own < other || !obstacle.is_bullet) {
                    let path = bullet_paths[&own];
                    if let Some(fraction) = sweeper.time_of_impact(path, own, Some(obstacle), other) {
                        meetings.push(Meeting { fraction, path, obstacle: Some(obstacle) });
                    }
                }
            }
        }
        meetings
    }
}
