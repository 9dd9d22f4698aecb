//! Turning the time between frames into ticks.

use std::time::Duration;

use crate::World;

/// Time beyond this in one frame is dropped, so that a slow machine slows the game down and does not fall ever further
/// behind.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

/// Turns the time between frames into whole ticks. It reads no clock: you pass the time in.
///
/// ```
/// # use std::time::Duration;
/// let (mut world, mut clock) = (ridge3d::World::new(), ridge3d::FixedStep::default());
/// for _ in 0..clock.ticks_due(&world, Duration::from_millis(25)) {
///     world.step();
/// }
/// assert_eq!((world.tick(), clock.blend()), (1, 0.5));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct FixedStep {
    /// In ticks.
    owed: f64,
}

impl FixedStep {
    /// Adds the time since the last frame, and returns how many steps to take now.
    pub fn ticks_due(&mut self, world: &World, elapsed: Duration) -> u32 {
        let owed =
            self.owed + elapsed.min(LONGEST_FRAME).as_secs_f64() * f64::from(world.physics().settings().tick_rate);
        self.owed = owed.fract();
        owed as u32
    }

    /// How far to draw between the last two ticks, from 0 to 1.
    pub fn blend(&self) -> f32 {
        self.owed as f32
    }
}
