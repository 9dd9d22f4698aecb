//! How a character's capsule gets through the world: up by the height of a step, across, and down again. If that
//! lands it on something too steep or too high, it goes across at its own level instead.

use ridge_data::{BodyHandle, BodyKind, ColliderHandle, Pose, Vec3};

use crate::pairs::{self, Placed};
use crate::{CharacterDesc, Hit, PhysicsServer, QueryFilter};

/// The gap that a character keeps to what it walks on and into. It is inside the solver's contact distance.
pub(crate) const SKIN: f32 = 0.01;

/// The most surfaces that one slide is turned by.
const BOUNCES: usize = 4;

pub(crate) struct Walker<'a> {
    server: &'a PhysicsServer,
    desc: CharacterDesc,
    collider: ColliderHandle,
    /// A body that is no obstacle for now.
    platform: Option<BodyHandle>,
    pub feet: Vec3,
    pub hits: Vec<Hit>,
}

impl<'a> Walker<'a> {
    pub fn new(server: &'a PhysicsServer, desc: CharacterDesc, collider: ColliderHandle, feet: Vec3) -> Self {
        Self { server, desc, collider, platform: None, feet, hits: Vec::new() }
    }

    /// Goes along with a platform that has already moved, and so may be in the way.
    pub fn ride(&mut self, platform: BodyHandle, shift: Vec3) {
        self.platform = Some(platform);
        self.slide(shift, false);
        self.platform = None;
    }

    /// Moves as far as it can, and returns the ground that it ends on.
    pub fn walk(&mut self, displacement: Vec3) -> Option<Hit> {
        self.get_clear();
        let (across, fall) = (displacement.with_y(0.0), -displacement.y);
        if fall < 0.0 {
            self.slide(Vec3::Y * displacement.y, false);
            self.slide(across, true);
            return None;
        }
        let standing = self.cast(Vec3::NEG_Y, SKIN).and_then(|hit| self.foothold(hit));
        if let Some(from) = standing.filter(|_| across != Vec3::ZERO) {
            let (feet, hits) = (self.feet, self.hits.len());
            if let Some(ground) = self.stride(across, fall, from) {
                return Some(ground);
            }
            self.feet = feet;
            self.hits.truncate(hits);
        }
        self.slide(across, true);
        let snap = if standing.is_some() { self.desc.snap_distance } else { 0.0 };
        self.land(fall.max(snap) + SKIN).or_else(|| {
            self.slide(Vec3::NEG_Y * fall, false);
            self.land(SKIN)
        })
    }

    /// Up, across and down.
    fn stride(&mut self, across: Vec3, fall: f32, from: Hit) -> Option<Hit> {
        let height = self.desc.step_height.max(2.0 * SKIN);
        let lift = self.cast(Vec3::Y, height).map_or(height, |ceiling| ceiling.distance);
        self.feet.y += lift;
        self.slide(across, true);
        let ground = self.land(lift + fall.max(self.desc.snap_distance) + SKIN)?;
        // The capsule's round end would let it onto ledges that are higher than it was lifted.
        let incline = ground.normal.with_y(0.0).length() / ground.normal.y.max(1e-3);
        let run = (ground.point - from.point).with_y(0.0).length();
        (ground.point.y - from.point.y <= height + run * incline + 1e-3).then_some(ground)
    }

    /// Drops onto ground that it can stand on, if that is the first thing within `depth`.
    fn land(&mut self, depth: f32) -> Option<Hit> {
        let hit = self.cast(Vec3::NEG_Y, depth)?;
        let ground = self.foothold(hit)?;
        self.feet.y -= hit.distance;
        Some(ground)
    }

    /// What the capsule would stand on where it hit, if that is not too steep.
    fn foothold(&self, hit: Hit) -> Option<Hit> {
        // On an edge, the capsule's normal is not that of the tread, which lies just beyond the edge.
        let beyond = hit.point - hit.normal.with_y(0.0).normalize_or_zero() * SKIN + Vec3::Y * 3.0 * SKIN;
        let accept = |other| self.is_obstacle(other);
        let cast = || {
            self.server
                .queries()
                .cast_ray(beyond, Vec3::NEG_Y, 6.0 * SKIN, QueryFilter::accepting(&accept))
                .ok()
                .flatten()
        };
        let tread = (hit.normal.y < 0.9999)
            .then(cast)
            .flatten()
            .filter(|tread| tread.distance > 0.0 && tread.normal.y > hit.normal.y);
        Some(Hit { normal: tread.map_or(hit.normal, |tread| tread.normal), ..hit })
            .filter(|ground| self.is_gentle(ground.normal))
    }

    fn is_gentle(&self, normal: Vec3) -> bool {
        normal.y >= libm::cosf(self.desc.max_slope) - 1e-3
    }

    /// Moves, turning along each surface that it meets. When `walking`, steep ones count as upright walls.
    fn slide(&mut self, mut remaining: Vec3, walking: bool) {
        let (wanted, mut last_normal) = (remaining, None::<Vec3>);
        for _ in 0..BOUNCES {
            let (direction, length) = remaining.normalize_and_length();
            if length < 1e-6 || remaining.dot(wanted) <= 0.0 {
                return;
            }
            let Some(hit) = self.cast(direction, length) else { return self.feet += remaining };
            self.feet += direction * hit.distance;
            self.hits.push(hit);
            if !walking && wanted.y < 0.0 && self.platform.is_none() && self.is_gentle(hit.normal) {
                return;
            }
            let wall = walking && !self.is_gentle(hit.normal);
            let normal = if wall { hit.normal.with_y(0.0).normalize_or(-direction) } else { hit.normal };
            remaining = (direction * (length - hit.distance)).reject_from_normalized(normal);
            if let Some(crease) =
                last_normal.filter(|last| last.dot(remaining) < 0.0).and_then(|last| last.cross(normal).try_normalize())
            {
                remaining = remaining.project_onto_normalized(crease);
            }
            // Leaning a little away keeps rounding from hitting the same surface again.
            remaining += normal * remaining.length() * 2e-3;
            last_normal = Some(normal);
        }
    }

    /// Leaves what has moved into the capsule. The solver moves dynamic bodies out of it instead.
    fn get_clear(&mut self) {
        let (objects, queries, (capsule, pose)) = (&self.server.objects, self.server.queries(), self.capsule());
        let accept = |other| self.is_obstacle(other) && objects.kind_of(&objects.colliders[other]) != BodyKind::Dynamic;
        for other in queries.near(capsule.bounds(pose).grown(SKIN), QueryFilter::accepting(&accept)) {
            if let Some(overlap) = pairs::contact(self.capsule(), queries.placed(other), SKIN / 2.0) {
                self.feet += overlap.normal2 * (SKIN - overlap.dist).min(self.desc.radius);
            }
        }
    }

    fn cast(&self, direction: Vec3, reach: f32) -> Option<Hit> {
        let accept = |other| self.is_obstacle(other);
        self.server.queries().approach(self.capsule(), direction, reach, SKIN, QueryFilter::accepting(&accept))
    }

    fn capsule(&self) -> Placed<'a> {
        let objects = &self.server.objects;
        (objects.geometry(&objects.colliders[self.collider]), Pose::from(self.feet + Vec3::Y * self.desc.height / 2.0))
    }

    fn is_obstacle(&self, other: ColliderHandle) -> bool {
        let colliders = &self.server.objects.colliders;
        let (own, theirs) = (&colliders[self.collider], &colliders[other]);
        let ridden = self.platform.is_some() && theirs.body == self.platform;
        own.body != theirs.body && !ridden && own.desc.filter.meets(theirs.desc.filter) && !own.ignored.contains(&other)
    }
}
