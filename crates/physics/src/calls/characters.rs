//! The calls on characters. A character is a kinematic capsule that a [`CharacterMover`] sweeps through the world.

use ridge_data::{
    BodyDesc, BodyHandle, BodyKind, ColliderDesc, ColliderHandle, ErrorKind, Invalid, Number, Pose, Quat,
};
use ridge_data::{ShapeDesc, Vec3};

use crate::character::{Character, CharacterDesc};
use crate::character_mover::CharacterMover;
use crate::error::Result;
use crate::queries::Hit;
use crate::server::PhysicsServer;

/// What came of a character's move.
#[derive(Clone, Debug, PartialEq)]
pub struct CharacterMove {
    /// How far it got, apart from being carried.
    pub moved: Vec3,
    /// How far the body or the conveyor that it stood on took it since its last move.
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
        self.objects.colliders.check_room(1)?;
        self.objects.shapes.check_room(1)?;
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
            self.objects.move_with_towed(body, pose);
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
        let mut mover = CharacterMover::new(&self.objects, self.queries(), desc, collider, start.translation);

        if let Some((platform, old_pose)) = footing
            && let Some(motion) = self.objects.motions.find(platform)
            && motion.pose != old_pose
        {
            mover.ride(platform, motion.pose * (old_pose.inverse() * start.translation) - start.translation);
        }
        let mut carried = mover.feet - start.translation;
        let ground = mover.walk(displacement);
        let walked_to = mover.feet;
        let ground = ground.and_then(|ground| mover.ride_surface(ground));
        carried += mover.feet - walked_to;
        let CharacterMover { feet, hits, .. } = mover;
        let moved = feet - start.translation - carried;

        // A character that stands still lets itself, and what leans on it, fall asleep.
        if feet.distance_squared(start.translation) > 1e-8 || carried != Vec3::ZERO {
            self.objects.move_with_towed(body, Pose::new(feet, start.rotation));
        }
        let platform = ground.and_then(|ground| self.objects.movable_body(ground.on.collider));
        let footing = platform.map(|platform| (platform, self.objects.motions[platform].pose));
        if footing != self.objects.characters[body].footing {
            self.objects.characters[body].footing = footing;
        }
        let velocity = displacement * self.settings().tick_rate;
        for hit in &hits {
            self.push_dynamic_body(hit, velocity, desc.mass);
        }
        Ok(CharacterMove { moved, carried, ground, hits })
    }

    /// A character that the caller may move, and its capsule.
    fn character(&self, body: BodyHandle) -> Result<(Character, ColliderHandle)> {
        self.refuse_if_driven(body)?;
        let colliders = &self.objects.colliders;
        let solids = self.body_colliders(body)?.iter().copied().filter(|&collider| !colliders[collider].desc.sensor);
        // The capsule has no owner, unlike the colliders of a node that the character is attached to.
        let capsule = solids.min_by_key(|&collider| colliders[collider].owner != 0);
        match (self.objects.characters.find(body), capsule) {
            (Some(&character), Some(capsule)) => Ok((character, capsule)),
            _ => Err(Invalid(format!("{body:?} is not a character")).into()),
        }
    }

    /// Gives a body the impulse of a horizontal, inelastic collision with the character.
    fn push_dynamic_body(&mut self, hit: &Hit, character_velocity: Vec3, character_mass: f32) {
        let Some(body) = hit.on.body else { return };
        let Some(direction) = (-hit.normal.with_y(0.0)).try_normalize() else { return };
        let is_underfoot = hit.normal.y >= 0.7;
        if self.objects.bodies[body].kind() != BodyKind::Dynamic || is_underfoot || character_mass == 0.0 {
            return;
        }
        let closing_speed = (character_velocity - self.objects.motions[body].linear_velocity).dot(direction);
        let inverse_mass_sum = self.objects.inverse_mass_of(body).mass.max_element() + 1.0 / character_mass;
        if closing_speed > 0.0
            && let Err(refusal) = self.apply_impulse(body, direction * closing_speed / inverse_mass_sum, None)
        {
            // An impulse that would take the body's velocity out of range is left out, and the move stands.
            debug_assert_eq!(refusal.kind(), ErrorKind::BadArgument, "a body that was hit is alive");
        }
    }
}
