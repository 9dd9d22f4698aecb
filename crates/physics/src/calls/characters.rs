//! A character is a kinematic capsule that is moved by sweeping it; see [`crate::walker`].

use ridge_data::{BodyDesc, BodyHandle, BodyKind, ColliderDesc, ColliderHandle, Filter, Invalid, Number, Pose, Quat};
use ridge_data::{ShapeDesc, Vec3, require};
use serde::{Deserialize, Serialize};

use crate::objects::Character;
use crate::walker::{SKIN, Walker};
use crate::{Hit, PhysicsServer, Result};

/// A character: an upright capsule whose body's origin is at its feet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CharacterDesc {
    /// From feet to crown; by default 1.8.
    pub height: f32,
    /// By default 0.35.
    pub radius: f32,
    /// The highest ledge that it walks up; by default 0.35.
    pub step_height: f32,
    /// The steepest ground that it stands on and walks up, in radians; by default 50°.
    pub max_slope: f32,
    /// How far it follows ground that drops away, in one move; by default 0.3.
    pub snap_distance: f32,
    /// How hard it pushes dynamic bodies, as a mass; by default 70. With zero it pushes nothing.
    pub mass: f32,
    /// What it meets.
    pub filter: Filter,
}

impl Default for CharacterDesc {
    fn default() -> Self {
        let (max_slope, filter) = (50f32.to_radians(), Filter::default());
        Self { height: 1.8, radius: 0.35, step_height: 0.35, max_slope, snap_distance: 0.3, mass: 70.0, filter }
    }
}

impl CharacterDesc {
    /// Refuses numbers that are out of range.
    pub fn check(&self) -> Result<(), Invalid> {
        self.radius.within(2.0 * SKIN..=1e3, "a character's radius")?;
        self.height.within(2.0 * self.radius..=1e4, "a character's height")?;
        [self.step_height, self.snap_distance].within(0.0..=1e4, "a character's step height or snap distance")?;
        self.max_slope.within(0.0..=1.571, "a character's steepest slope")?;
        self.mass.not_negative("a character's mass")
    }
}

/// What came of a character's move.
#[derive(Clone, Debug, PartialEq)]
pub struct CharacterMove {
    /// How far it got, apart from being carried.
    pub moved: Vec3,
    /// How far the body that it stood on took it since its last move.
    pub carried: Vec3,
    /// What it now stands on, if that is not too steep.
    pub ground: Option<Hit>,
    /// What it ran into, in order.
    pub hits: Vec<Hit>,
}

/// # Characters
impl PhysicsServer {
    /// Makes a kinematic body with a capsule, for [`PhysicsServer::move_character`]. It is freed like any body.
    #[track_caller]
    pub fn create_character(&mut self, desc: CharacterDesc, feet: impl Into<Pose>) -> Result<BodyHandle> {
        desc.check()?;
        self.objects.colliders.check_room(1).and(self.objects.shapes.check_room(1))?;
        let body = self.create_body(BodyDesc::KINEMATIC, feet.into())?;
        let capsule = ShapeDesc::capsule(desc.height - 2.0 * desc.radius, desc.radius);
        let pose = Pose::from(Vec3::Y * desc.height / 2.0);
        self.add_collider(Some(body), capsule, ColliderDesc { pose, filter: desc.filter, ..Default::default() })?;
        self.objects.characters.insert_at(body, Character { desc, footing: None })?;
        Ok(body)
    }

    /// Turns a character on the spot, about +Y.
    pub fn turn_character(&mut self, body: BodyHandle, heading: f32) -> Result<()> {
        self.character(body)?;
        heading.finite("a heading")?;
        let pose = Pose::new(self.objects.motions[body].pose.translation, Quat::from_rotation_y(heading));
        if pose != self.objects.motions[body].pose {
            self.objects.place(body, pose);
        }
        Ok(())
    }

    /// Moves a character at once, as far along `displacement` as it can get. Call it once a tick, with gravity in the
    /// displacement.
    ///
    /// It rides the body that it stands on, slides along walls, climbs steps and gentle slopes, keeps to ground that
    /// drops away, and pushes dynamic bodies.
    pub fn move_character(&mut self, body: BodyHandle, displacement: Vec3) -> Result<CharacterMove> {
        let (Character { desc, footing }, collider) = self.character(body)?;
        displacement.within(-1e4..=1e4, "a character's displacement")?;
        let start = self.objects.motions[body].pose;
        let mut walker = Walker::new(self, desc, collider, start.translation);

        if let Some((platform, then)) = footing
            && let Some(now) = self.objects.motions.find(platform).filter(|now| now.pose != then)
        {
            walker.ride(platform, now.pose * (then.inverse() * start.translation) - start.translation);
        }
        let carried = walker.feet - start.translation;
        let ground = walker.walk(displacement);
        let Walker { feet, hits, .. } = walker;
        let moved = feet - start.translation - carried;

        // A character that stands still lets itself, and what leans on it, fall asleep.
        if feet.distance_squared(start.translation) > 1e-8 || carried != Vec3::ZERO {
            self.objects.place(body, Pose::new(feet, start.rotation));
        }
        let platform = ground.and_then(|ground| ground.on.body).filter(|&under| self.objects.bodies[under].can_move());
        let now = platform.map(|platform| (platform, self.objects.motions[platform].pose));
        if now != self.objects.characters[body].footing {
            self.objects.characters[body].footing = now;
        }
        let velocity = displacement * self.settings().tick_rate;
        hits.iter().for_each(|hit| self.shove(hit, velocity, desc.mass));
        Ok(CharacterMove { moved, carried, ground, hits })
    }

    fn character(&self, body: BodyHandle) -> Result<(Character, ColliderHandle)> {
        self.refuse_if_driven(body)?;
        // Its capsule has no owner. The colliders of a node that it is attached to do.
        let colliders = self.body_colliders(body)?.iter().map(|handle| (handle, &self.objects.colliders[*handle]));
        let solid = colliders.filter(|(_, collider)| !collider.desc.sensor);
        let collider = solid.min_by_key(|(_, collider)| collider.owner != 0).map(|(handle, _)| handle);
        let found = self.objects.characters.find(body).zip(collider);
        require!(found.is_some(), "{body:?} is not a character");
        Ok(found.map(|(character, collider)| (*character, *collider)).expect("checked above"))
    }

    /// Gives a body what it would get from an inelastic, level collision with the character.
    fn shove(&mut self, hit: &Hit, velocity: Vec3, mass: f32) {
        let Some(body) = hit.on.body.filter(|&body| self.objects.bodies[body].kind() == BodyKind::Dynamic) else {
            return;
        };
        let Some(push) = (-hit.normal.with_y(0.0)).try_normalize().filter(|_| hit.normal.y < 0.7 && mass > 0.0) else {
            return;
        };
        let closing = (velocity - self.objects.motions[body].linear_velocity).dot(push);
        let yielding = self.objects.response_of(body).inverse_mass.max_element() + 1.0 / mass;
        if closing > 0.0 {
            // An impulse too great for the body to take is left out.
            let _ = self.apply_impulse(body, push * closing / yielding, None);
        }
    }
}
