//! Continuous collision detection. A fast body is swept against static colliders, and a bullet against bodies too. One
//! that met something is taken back to where it did, with its velocity, and the next step makes the contact.

use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{BodyHandle, BodyKind, Bounds, BoundsTree, ColliderHandle, Pose, Vec3, kind};

use super::context::{MovedBody, StepContext};
use crate::contacts::{Impact, Sweep};
use crate::native;
use crate::pair_tests::PosedGeometry;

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

impl StepContext<'_> {
    /// A body is stopped by its first meeting only.
    pub fn stop_at_impacts(&mut self, swept_bodies: &[MovedBody], bullet_targets: &[MovedBody]) {
        let mut meetings = self.meetings_of_bullets(bullet_targets);
        for &body in swept_bodies {
            self.find_meetings_with_parked(self.path_of(body), &mut meetings);
        }
        meetings.sort_by(|a, b| a.fraction.total_cmp(&b.fraction));

        let mut stopped = BTreeSet::new();
        for Meeting { fraction, path, obstacle } in meetings {
            if stopped.contains(&path.body) || obstacle.is_some_and(|obstacle| stopped.contains(&obstacle.body)) {
                continue;
            }
            stopped.insert(path.body);
            let mut pose = path.pose_at(fraction);
            match obstacle {
                // A kinematic body cannot be taken back, so it carries the bullet along.
                Some(obstacle) if self.objects.bodies[obstacle.body].kind() == BodyKind::Kinematic => {
                    pose = obstacle.end * obstacle.pose_at(fraction).inverse() * pose;
                }
                Some(obstacle) => {
                    stopped.insert(obstacle.body);
                    self.stop_body(obstacle, obstacle.pose_at(fraction), fraction);
                }
                None => {}
            }
            self.stop_body(path, pose, fraction);
        }
    }

    fn stop_body(&mut self, path: BodyPath, pose: Pose, fraction: f32) {
        let Ok(pose) = pose.checked() else { return };
        let objects = &*self.objects;
        let body = &objects.bodies[path.body];
        // A body in flight would otherwise keep the speed of a fall that it has not made.
        let is_in_flight = body.joints.is_empty() && objects.colliders_touching(path.body).next().is_none();
        let free_axes = objects.inverse_mass_of(path.body).mass.map(|inverse| f32::from(inverse > 0.0));
        let gravity = objects.globals.settings.gravity * body.desc.gravity_scale * free_axes;

        let index = self.solver.body_index(path.body).expect("a body that has moved is in the solver");
        self.solver.active_bodies[index].expect_impact();
        self.objects.move_body(path.body, pose);
        let motion = &mut self.objects.motions[path.body];
        if is_in_flight {
            motion.linear_velocity -= gravity * self.tick_length * (1.0 - fraction);
        }
        // Its energy stays the same only if its spin turns back with it.
        motion.angular_velocity = pose.rotation * (path.end.rotation.inverse() * motion.angular_velocity);
    }

    fn path_of(&self, MovedBody { handle, start_pose }: MovedBody) -> BodyPath {
        let (center, swing_radius) = self.solver.swing_of(handle);
        BodyPath { body: handle, start: start_pose, end: self.objects.motions[handle].pose, center, swing_radius }
    }

    /// The solid colliders of a body, each with the box round its whole way.
    fn swept_colliders(&self, path: BodyPath) -> impl Iterator<Item = (ColliderHandle, Bounds)> {
        let solid = self.objects.bodies[path.body].colliders.iter().filter(|&&own| self.solver.has_collider(own));
        solid.map(move |&own| {
            let [start, end] = [path.start, path.end].map(|pose| self.objects.geometry_on(own, pose).bounds());
            (own, start.union(end).grown(path.bulge()))
        })
    }

    fn find_meetings_with_parked(&self, path: BodyPath, meetings: &mut Vec<Meeting>) {
        let objects = &*self.objects;
        let is_bullet = objects.bodies[path.body].desc.bullet;
        for (own, region) in self.swept_colliders(path) {
            for other in objects.index.solids_in(region) {
                if (objects.is_static(other) || (is_bullet && objects.sleeping_body(other).is_some()))
                    && let Some(fraction) = self.time_of_impact(path, own, None, other)
                {
                    meetings.push(Meeting { fraction, path, obstacle: None });
                }
            }
        }
    }

    fn meetings_of_bullets(&self, bodies: &[MovedBody]) -> Vec<Meeting> {
        let is_bullet = |body: BodyHandle| self.solver.active_body(body).is_bullet;
        let mut bullet_paths = BTreeMap::new();
        let mut bullet_tree = BoundsTree::<kind::Collider>::default();
        for &body in bodies.iter().filter(|body| is_bullet(body.handle)) {
            let path = self.path_of(body);
            for (own, region) in self.swept_colliders(path) {
                bullet_paths.insert(own, path);
                bullet_tree.insert(own, region);
            }
        }

        let mut meetings = Vec::new();
        for &body in bodies {
            let obstacle = self.path_of(body);
            for (other, region) in self.swept_colliders(obstacle) {
                let mut bullets = Vec::new();
                bullet_tree.search(|bounds| bounds.meets(region), |own| bullets.push(own));
                bullets.sort_unstable();
                // Two bullets find each other, and are swept once.
                for own in bullets.into_iter().filter(|&own| own < other || !is_bullet(body.handle)) {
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
        };
        let Impact { fraction, normal } = sweep.first_impact()?;

        let normal = obstacle_at(fraction).pose.rotation * normal;
        let is_solid = objects.is_solid_towards(other, normal) && objects.is_solid_towards(own, -normal);
        (is_solid && (other_path.is_some() || self.can_be_stopped_by(own, moving, travel, other))).then_some(fraction)
    }

    /// `start` is the shape of `own` where it was before the step.
    pub fn can_be_stopped_by(
        &self,
        own: ColliderHandle,
        start: PosedGeometry,
        travel: Vec3,
        other: ColliderHandle,
    ) -> bool {
        self.objects.may_touch(own, other)
            && (!self.objects.passes_through(start, |_| travel, other) || self.solver.contact([own, other]).is_some())
    }
}
