//! Continuous collision detection. A fast body is swept against static colliders, and a bullet against bodies too. One
//! that met something is taken back to where it did, with its velocity, and the next step makes the contact.
//!
//! A body also counts as a bullet in a step that takes it farther than its own radius.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{BodyHandle, BodyKind, Bounds, BoundsTree, ColliderHandle, Pose, Vec3, kind};

use super::context::{MovedBody, StepContext};
use crate::contacts::{Impact, Sweep};
use crate::native;
use crate::pair_tests::PosedGeometry;

/// A body that is this many times as heavy as one that it meets keeps its whole step, and carries the other along.
const HEAVIER: f32 = 2.0;

/// A body's way through the step: its centre of mass goes straight, and it turns the short way round.
#[derive(Clone, Copy)]
struct BodyPath {
    body: BodyHandle,
    start: Pose,
    end: Pose,
    /// In the body's space.
    center: Vec3,
    /// No point of the body is farther than this from its centre, or zero if turning moves none.
    swing_radius: f32,
    is_bullet: bool,
}

impl BodyPath {
    fn pose_at(&self, fraction: f32) -> Pose {
        let rotation = self.start.rotation.lerp(self.end.rotation, fraction);
        let center = (self.start * self.center).lerp(self.end * self.center, fraction);
        Pose::new(center - rotation * self.center, rotation)
    }

    fn travel(&self) -> Vec3 {
        self.end * self.center - self.start * self.center
    }

    /// An upper bound on the angle that it turns.
    fn turn(&self) -> f32 {
        std::f32::consts::PI * (self.end.rotation * self.start.rotation.inverse()).xyz().length()
    }

    /// How far any point can stray from the line between its ends.
    fn bulge(&self) -> f32 {
        self.swing_radius * (1.0 - self.start.rotation.dot(self.end.rotation).abs()).max(0.0)
    }
}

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
    /// A body is stopped by its first meeting only.
    pub fn stop_at_impacts(&mut self, swept_bodies: &[MovedBody], bullet_targets: &[MovedBody]) {
        let mut meetings = self.meetings_of_bullets(bullet_targets);
        for &body in swept_bodies {
            self.find_meetings_with_parked(self.path_of(body), &mut meetings);
        }
        meetings.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));

        let mut stopped = BTreeSet::new();
        let mut rides = BTreeMap::new();
        for Meeting { fraction, path, obstacle } in meetings {
            let Some(obstacle) = obstacle else {
                if stopped.insert(path.body) {
                    self.move_back_to_impact(path, path.pose_at(fraction), fraction);
                }
                continue;
            };
            let yields_to = |own: BodyPath, other: BodyPath| {
                !stopped.contains(&own.body)
                    && self.mass_in_impact(own.body) <= HEAVIER * self.mass_in_impact(other.body)
            };
            let (rider, carrier) = match (yields_to(path, obstacle), yields_to(obstacle, path)) {
                (false, false) => continue,
                (true, false) => (path, obstacle),
                (false, true) => (obstacle, path),
                (true, true) => {
                    for path in [path, obstacle] {
                        stopped.insert(path.body);
                        self.move_back_to_impact(path, path.pose_at(fraction), fraction);
                    }
                    continue;
                }
            };
            stopped.insert(rider.body);
            rides.insert(rider.body, Ride { rider, carrier, fraction });
        }
        self.carry_riders(rides);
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

    fn path_of(&self, MovedBody { handle, start_pose, extent }: MovedBody) -> BodyPath {
        let end = self.objects.motions[handle].pose;
        BodyPath {
            body: handle,
            start: start_pose,
            end,
            center: extent.center,
            swing_radius: extent.swing_radius + extent.center.length(),
            is_bullet: extent.acts_as_bullet(start_pose, end),
        }
    }

    /// The solid colliders of a body, each with the box round its whole way.
    fn swept_colliders(&self, path: BodyPath) -> impl Iterator<Item = (ColliderHandle, Bounds)> {
        self.objects.solids_of(path.body).map(move |own| {
            let [start, end] = [path.start, path.end].map(|pose| self.objects.geometry_on(own, pose).bounds());
            (own, start.union(end).grown(path.bulge()))
        })
    }

    fn find_meetings_with_parked(&self, path: BodyPath, meetings: &mut Vec<Meeting>) {
        let objects = &*self.objects;
        for (own, region) in self.swept_colliders(path) {
            for other in objects.index.solids_in(region) {
                if (objects.is_static(other) || (path.is_bullet && objects.sleeping_body(other).is_some()))
                    && let Some(fraction) = self.time_of_impact(path, own, None, other)
                {
                    meetings.push(Meeting { fraction, path, obstacle: None });
                }
            }
        }
    }

    fn meetings_of_bullets(&self, bodies: &[MovedBody]) -> Vec<Meeting> {
        let paths: Vec<_> = bodies.iter().map(|&body| self.path_of(body)).collect();
        let mut bullet_paths = BTreeMap::new();
        let mut bullet_tree = BoundsTree::<kind::Collider>::default();
        for &path in paths.iter().filter(|path| path.is_bullet) {
            for (own, region) in self.swept_colliders(path) {
                bullet_paths.insert(own, path);
                bullet_tree.insert(own, region);
            }
        }

        let mut meetings = Vec::new();
        for obstacle in paths {
            for (other, region) in self.swept_colliders(obstacle) {
                let mut bullets = Vec::new();
                bullet_tree.search(|bounds| bounds.meets(region), |own| bullets.push(own));
                bullets.sort_unstable();
                // Two bullets find each other, and are swept once.
                for own in bullets.into_iter().filter(|&own| own < other || !obstacle.is_bullet) {
                    let path = bullet_paths[&own];
                    if let Some(fraction) = self.time_of_impact(path, own, Some(obstacle), other) {
                        meetings.push(Meeting { fraction, path, obstacle: Some(obstacle) });
                    }
                }
            }
        }
        meetings
    }

    /// The fraction of the step after which `own` met `other`. With no path, that stood still.
    fn time_of_impact(
        &self,
        path: BodyPath,
        own: ColliderHandle,
        other_path: Option<BodyPath>,
        other: ColliderHandle,
    ) -> Option<f32> {
        let objects = &*self.objects;
        let moving = objects.geometry_on(own, path.start);
        if !objects.may_touch(own, other) {
            return None;
        }
        let obstacle = objects.posed_geometry(other);
        let obstacle_at =
            |fraction| other_path.map_or(obstacle, |path| objects.geometry_on(other, path.pose_at(fraction)));
        let offset = objects.colliders[own].desc.pose;
        let travel = path.travel() - other_path.map_or(Vec3::ZERO, |path| path.travel());
        let other_turn = other_path.map_or(0.0, |path| path.turn());
        let span =
            moving.pose.translation.distance(obstacle.pose.translation) + travel.length() + moving.geometry.radius();
        let sweep = Sweep {
            moving: moving.native_shape(),
            obstacle: obstacle.native_shape(),
            pose_at: &|fraction| native::pose(obstacle_at(fraction).pose.inverse() * (path.pose_at(fraction) * offset)),
            turn: path.turn() + other_turn,
            bulge: path.bulge() + span * other_turn.min(2.0) / 2.0,
            is_rolling: moving.native_shape().as_ball().is_some()
                && objects.is_static(other)
                && self.groups.contact([own, other], self.objects).is_some(),
        };
        let Impact { fraction, normal } = sweep.first_impact()?;

        let normal = obstacle_at(fraction).pose.rotation * normal;
        let is_solid = objects.is_solid_towards(other, normal) && objects.is_solid_towards(own, -normal);
        let is_let_through = other_path.is_none() && self.is_let_through(own, moving, travel, other);
        (is_solid && !is_let_through).then_some(fraction)
    }

    /// Whether `other` is one-sided, and lets `own` pass. `start` is the shape of `own` where it was before the step.
    pub fn is_let_through(
        &self,
        own: ColliderHandle,
        start: PosedGeometry,
        travel: Vec3,
        other: ColliderHandle,
    ) -> bool {
        self.objects.passes_through(start, |_| travel, other)
            && self.groups.contact([own, other], self.objects).is_none()
    }
}
