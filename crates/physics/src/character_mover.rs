//! How a character's capsule gets through the world: up by the height of a step, across, and down again. If that
//! lands it on something too steep or too high, it slides across at its own level instead.

use ridge_data::{BodyHandle, BodyKind, ColliderHandle, Pose, Vec3};

use crate::character::{CharacterDesc, SKIN_WIDTH};
use crate::objects::Objects;
use crate::pair_tests::{self, PosedGeometry};
use crate::queries::{Hit, Queries, QueryFilter};

/// The most surfaces that deflect one slide.
const MAX_SLIDE_ITERATIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum SlideMode {
    /// The character walks, and steep surfaces count as upright walls.
    Walking,
    /// The character rises, falls or is carried, and slides along surfaces as they are.
    Free,
}

/// One move of one character. It changes nothing in the world.
pub(crate) struct CharacterMover<'a> {
    objects: &'a Objects,
    queries: Queries<'a>,
    desc: CharacterDesc,
    collider: ColliderHandle,
    /// The body that is carrying the character just now, and so is no obstacle.
    platform: Option<BodyHandle>,
    pub feet: Vec3,
    pub hits: Vec<Hit>,
}

impl<'a> CharacterMover<'a> {
    pub fn new(
        objects: &'a Objects,
        queries: Queries<'a>,
        desc: CharacterDesc,
        collider: ColliderHandle,
        feet: Vec3,
    ) -> Self {
        Self { objects, queries, desc, collider, platform: None, feet, hits: Vec::new() }
    }

    /// Goes along with a platform that has already moved, and so may be in the way.
    pub fn ride(&mut self, platform: BodyHandle, shift: Vec3) {
        self.platform = Some(platform);
        self.slide(shift, SlideMode::Free);
        self.platform = None;
    }

    /// Goes along with the surface of the ground for one tick, if that is a conveyor, and returns the ground there.
    pub fn ride_surface(&mut self, ground: Hit) -> Option<Hit> {
        let collider = &self.objects.colliders[ground.on.collider];
        if collider.desc.surface.velocity == Vec3::ZERO {
            return Some(ground);
        }
        let velocity = self.objects.pose_of(collider).rotation * collider.desc.surface.velocity;
        let shift = velocity.reject_from_normalized(ground.normal) * self.objects.globals.settings.tick_length();
        self.walk(shift.with_y(0.0))
    }

    /// Moves the character as far as it can go, and returns the ground that it ends on.
    pub fn walk(&mut self, displacement: Vec3) -> Option<Hit> {
        self.depenetrate();
        let horizontal = displacement.with_y(0.0);
        let fall = -displacement.y;
        if fall < 0.0 {
            self.slide(Vec3::Y * displacement.y, SlideMode::Free);
            self.slide(horizontal, SlideMode::Walking);
            return None;
        }
        let start_ground = self.cast(Vec3::NEG_Y, SKIN_WIDTH).and_then(|hit| self.walkable_ground(hit));
        if let Some(start_ground) = start_ground
            && horizontal != Vec3::ZERO
        {
            let start_feet = self.feet;
            let hit_count = self.hits.len();
            if let Some(ground) = self.step_up_and_over(horizontal, fall, start_ground) {
                return Some(ground);
            }
            self.feet = start_feet;
            self.hits.truncate(hit_count);
        }
        self.slide(horizontal, SlideMode::Walking);
        let snap_distance = if start_ground.is_some() { self.desc.snap_distance } else { 0.0 };
        if let Some(ground) = self.snap_to_ground(fall.max(snap_distance) + SKIN_WIDTH) {
            return Some(ground);
        }
        self.slide(Vec3::NEG_Y * fall, SlideMode::Free);
        self.snap_to_ground(SKIN_WIDTH)
    }

    /// Moves up, across and down. `None` means that the move has to be undone.
    fn step_up_and_over(&mut self, horizontal: Vec3, fall: f32, start_ground: Hit) -> Option<Hit> {
        let step_height = self.desc.step_height.max(2.0 * SKIN_WIDTH);
        let lift = self.cast(Vec3::Y, step_height).map_or(step_height, |ceiling| ceiling.distance);
        self.feet.y += lift;
        self.slide(horizontal, SlideMode::Walking);
        let ground = self.snap_to_ground(lift + fall.max(self.desc.snap_distance) + SKIN_WIDTH)?;
        // The capsule's round end would let it onto ledges that are higher than it was lifted.
        let incline = ground.normal.with_y(0.0).length() / ground.normal.y.max(1e-3);
        let run = (ground.point - start_ground.point).with_y(0.0).length();
        let rise = ground.point.y - start_ground.point.y;
        (rise <= step_height + run * incline + 1e-3).then_some(ground)
    }

    /// Drops onto walkable ground, if that is the first thing within `depth`.
    fn snap_to_ground(&mut self, depth: f32) -> Option<Hit> {
        let hit = self.cast(Vec3::NEG_Y, depth)?;
        let ground = self.walkable_ground(hit)?;
        self.feet.y -= hit.distance;
        Some(ground)
    }

    /// What the capsule would stand on where it hit, if that is not too steep.
    fn walkable_ground(&self, mut hit: Hit) -> Option<Hit> {
        // On the edge of a stair, the capsule's normal is not that of the tread, which lies just beyond the edge.
        if hit.normal.y < 0.9999 {
            let origin =
                hit.point - hit.normal.with_y(0.0).normalize_or_zero() * SKIN_WIDTH + Vec3::Y * 3.0 * SKIN_WIDTH;
            let accept = |other| self.is_obstacle(other);
            // A ray from beyond the range of numbers is refused, and then the capsule's normal stands.
            if let Ok(Some(tread)) =
                self.queries.cast_ray(origin, Vec3::NEG_Y, 6.0 * SKIN_WIDTH, QueryFilter::accepting(&accept))
                && tread.distance > 0.0
                && tread.normal.y > hit.normal.y
            {
                hit.normal = tread.normal;
            }
        }
        self.is_walkable(hit.normal).then_some(hit)
    }

    fn is_walkable(&self, normal: Vec3) -> bool {
        normal.y >= libm::cosf(self.desc.max_slope) - 1e-3
    }

    /// Collide and slide: moves the character, deflecting it along each surface that it meets.
    fn slide(&mut self, displacement: Vec3, mode: SlideMode) {
        let is_falling = mode == SlideMode::Free && displacement.y < 0.0 && self.platform.is_none();
        let mut remaining = displacement;
        let mut last_normal: Option<Vec3> = None;
        for _ in 0..MAX_SLIDE_ITERATIONS {
            let (direction, length) = remaining.normalize_and_length();
            if length < 1e-6 || remaining.dot(displacement) <= 0.0 {
                return;
            }
            let Some(hit) = self.cast(direction, length) else {
                self.feet += remaining;
                return;
            };
            self.feet += direction * hit.distance;
            self.hits.push(hit);
            if is_falling && self.is_walkable(hit.normal) {
                return;
            }
            let is_wall = mode == SlideMode::Walking && !self.is_walkable(hit.normal);
            let normal = if is_wall { hit.normal.with_y(0.0).normalize_or(-direction) } else { hit.normal };
            remaining = (direction * (length - hit.distance)).reject_from_normalized(normal);
            if let Some(last_normal) = last_normal
                && last_normal.dot(remaining) < 0.0
                && let Some(crease) = last_normal.cross(normal).try_normalize()
            {
                remaining = remaining.project_onto_normalized(crease);
            }
            // Aiming a little away from the surface keeps rounding errors from hitting it again.
            remaining += normal * remaining.length() * 2e-3;
            last_normal = Some(normal);
        }
    }

    /// Moves the capsule out of what has moved into it. The solver moves dynamic bodies out of the capsule instead.
    fn depenetrate(&mut self) {
        let objects = self.objects;
        let accept = |other| self.is_obstacle(other) && objects.kind_of(&objects.colliders[other]) != BodyKind::Dynamic;
        for other in self.queries.near(self.capsule().bounds().grown(SKIN_WIDTH), QueryFilter::accepting(&accept)) {
            if !self.passes_through(other)
                && let Some(overlap) =
                    pair_tests::contact(self.capsule(), objects.posed_geometry(other), SKIN_WIDTH / 2.0)
            {
                self.feet += overlap.normal2 * (SKIN_WIDTH - overlap.dist).min(self.desc.radius);
            }
        }
    }

    fn cast(&self, direction: Vec3, reach: f32) -> Option<Hit> {
        let accept = |other| self.is_obstacle(other) && self.is_solid_along(other, direction, reach);
        self.queries.cast_shape_with_gap(self.capsule(), direction, reach, SKIN_WIDTH, QueryFilter::accepting(&accept))
    }

    /// Whether a cast may hit a collider: it must not meet a one-sided one from the wrong side, or start inside it.
    fn is_solid_along(&self, other: ColliderHandle, direction: Vec3, reach: f32) -> bool {
        if !self.objects.is_one_sided(other) {
            return true;
        }
        let obstacle = self.objects.posed_geometry(other);
        let Some(hit) = pair_tests::sweep(self.capsule(), direction, reach, SKIN_WIDTH, obstacle) else { return false };
        let is_inside = pair_tests::are_within(self.capsule(), obstacle, 0.0) && self.passes_through(other);
        !is_inside && self.objects.is_solid_towards(other, obstacle.pose.rotation * hit.normal2)
    }

    /// Whether a collider that the capsule overlaps is one-sided, and has not just moved its solid side into it.
    fn passes_through(&self, other: ColliderHandle) -> bool {
        let objects = self.objects;
        let velocity = objects.colliders[other].body.map_or(Vec3::ZERO, |body| objects.motions[body].linear_velocity);
        objects.passes_through(self.capsule(), |_| -velocity * objects.globals.settings.tick_length(), other)
    }

    fn capsule(&self) -> PosedGeometry<'a> {
        let geometry = self.objects.geometry(&self.objects.colliders[self.collider]);
        PosedGeometry { geometry, pose: Pose::from(self.feet + Vec3::Y * self.desc.height / 2.0) }
    }

    fn is_obstacle(&self, handle: ColliderHandle) -> bool {
        let own = &self.objects.colliders[self.collider];
        let other = &self.objects.colliders[handle];
        let is_platform = self.platform.is_some() && other.body == self.platform;
        !self.objects.are_one_assembly(own.body, other.body)
            && !is_platform
            && own.desc.meets(&other.desc)
            && !own.ignored.contains(&handle)
    }
}
