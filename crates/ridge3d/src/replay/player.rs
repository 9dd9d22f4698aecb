//! Playing a recording, and seeking in it.

use ridge_asset::Template;
use ridge_data::require;

use super::recording::Recording;
use crate::persist::load::{Load, Trust};
use crate::timeline::Lineage;
use crate::timeline::history::History;
use crate::{Result, World};

/// A replay keeps snapshots to seek by. They are at least this many ticks apart, and spread out to be at most so many.
const KEYFRAME_PERIOD: u64 = 120;
const MAX_KEYFRAMES: u64 = 256;

/// Plays a [`Recording`] into a world, and seeks in it.
pub struct Replay<I> {
    recording: Recording<I>,
    templates: Vec<Template>,
    keyframes: History,
    /// Where it last left the world, and the checksum there.
    left_at: Option<(Lineage, u64)>,
    first_drift: Option<u64>,
}

impl<I> Replay<I> {
    /// `templates` are the scenes from files that the match starts with.
    pub fn new(recording: Recording<I>, templates: &[Template]) -> Self {
        Self { recording, templates: templates.into(), keyframes: History::default(), left_at: None, first_drift: None }
    }

    /// What it plays.
    pub fn recording(&self) -> &Recording<I> {
        &self.recording
    }

    /// The earliest tick so far at which the world was not as recorded. From there on it shows what might have been.
    pub fn first_drift(&self) -> Option<u64> {
        self.first_drift
    }

    /// Puts the world at a tick, earlier or later, by the game's rules, which are called before each step. To play
    /// on, seek to the next tick. Going back costs at most 120 steps, or a 256th of a long recording.
    ///
    /// Every tick is compared with the recording. A difference, as under other rules, is an error, unless the recording
    /// was made by [another version](Recording::other_engine) of Ridge: then it plays on, and notes the
    /// [first](Replay::first_drift).
    pub fn seek(
        &mut self,
        world: &mut World,
        tick: u64,
        mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<()> {
        self.recording.check_tick(tick)?;
        self.go_to_before(world, tick)?;
        let ticks = self.recording.ticks();
        let period = KEYFRAME_PERIOD.max((ticks.end() - ticks.start()) / MAX_KEYFRAMES);
        for now in world.tick()..tick {
            rules(world, self.recording.inputs_at(now))?;
            world.step();
            self.compare(world)?;
            if world.tick().is_multiple_of(period) {
                self.keyframes.insert(world.snapshot(), ());
            }
        }
        self.left_at = Some((world.lineage().clone(), world.checksum()));
        Ok(())
    }

    /// Puts the world at the latest known state from which a tick can be reached by stepping.
    fn go_to_before(&mut self, world: &mut World, tick: u64) -> Result<()> {
        let (start, save) = self.recording.start_before(tick);
        let is_as_left = self.left_at.take().is_some_and(|(lineage, checksum)| {
            lineage.is_after_same_step_as(world.lineage()) && checksum == world.checksum()
        });
        match self.keyframes.at_or_before(tick).filter(|(keyframe, _)| keyframe.tick() >= start) {
            Some((keyframe, _)) if is_as_left && (keyframe.tick()..=tick).contains(&world.tick()) => {}
            Some((keyframe, _)) => world.restore(keyframe),
            None => {
                world.load(save, Load { templates: &self.templates, ..Load::new(Trust::Untrusted) })?;
                require!(
                    world.tick() == start,
                    BadFile,
                    "the recording's save for tick {start} is of tick {}",
                    world.tick()
                );
                self.compare(world)?;
                self.keyframes.insert(world.snapshot(), ());
            }
        }
        Ok(())
    }

    fn compare(&mut self, world: &World) -> Result<()> {
        if self.recording.agrees_with(world) {
            return Ok(());
        }
        let tick = world.tick();
        self.first_drift = Some(self.first_drift.map_or(tick, |first| first.min(tick)));
        require!(
            self.recording.other_engine().is_some(),
            Desync,
            "by tick {tick} the replay differs from the recording: \
             the rules, the scenes or the types of components, resources or payloads are not the same"
        );
        Ok(())
    }
}
