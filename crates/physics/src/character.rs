//! The description of a character, and what is kept of one between moves.

use ridge_data::{BodyHandle, Filter, Invalid, Number, Pose};
use serde::{Deserialize, Serialize};

/// The gap that a character keeps to what it walks on and into. It is less than the solver's contact distance.
pub(crate) const SKIN_WIDTH: f32 = 0.01;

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
        Self {
            height: 1.8,
            radius: 0.35,
            step_height: 0.35,
            max_slope: 50f32.to_radians(),
            snap_distance: 0.3,
            mass: 70.0,
            filter: Filter::default(),
        }
    }
}

impl CharacterDesc {
    /// Refuses numbers that are out of range.
    pub fn check(&self) -> Result<(), Invalid> {
        self.radius.within(2.0 * SKIN_WIDTH..=1e3, "a character's radius")?;
        self.height.within(2.0 * self.radius..=1e4, "a character's height")?;
        [self.step_height, self.snap_distance].within(0.0..=1e4, "a character's step height or snap distance")?;
        self.max_slope.within(0.0..=1.571, "a character's steepest slope")?;
        self.mass.not_negative("a character's mass")
    }
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Character {
    pub desc: CharacterDesc,
    /// The moving body that the character stands on, and that body's pose at the character's last move.
    pub footing: Option<(BodyHandle, Pose)>,
}
