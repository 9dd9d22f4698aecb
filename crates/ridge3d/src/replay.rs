//! A match as its start and its inputs, which is all that a deterministic world needs to play it again.

use std::collections::BTreeMap;
use std::path::Path;

use ridge_data::stored::{self, Format, FormatError, HEADER};
use ridge_data::{Invalid, require};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Load, Result, Snapshot, Template, Trust, World};

const FORMAT: Format = Format { name: "recording", magic: *b"RIDGEREC", version: 1, max_bytes: 1 << 32 };

/// Ticks between the checksums that a recording keeps.
const CHECK_PERIOD: u64 = 30;
/// A replay keeps snapshots to seek by. They are at least this many ticks apart, and spread out to be at most so many.
const KEYFRAME_PERIOD: u64 = 120;
const MAX_KEYFRAMES: u64 = 256;

/// Every player's input for each tick of a match, with the saves that it started and restarted from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording<I> {
    first_tick: u64,
    /// By tick. Each is loaded without its solver's caches, as the match itself loaded it.
    starts: BTreeMap<u64, ciborium::Value>,
    inputs: Vec<Vec<I>>,
    /// By tick.
    #[serde(default)]
    checksums: BTreeMap<u64, u64>,
}

impl<I> Default for Recording<I> {
    fn default() -> Self {
        Self { first_tick: 0, starts: BTreeMap::new(), inputs: Vec::new(), checksums: BTreeMap::new() }
    }
}

impl<I> Recording<I> {
    /// Starts recording from a world as it is. The world's solver is emptied, as that of a replay will be, so that
    /// the two go on alike.
    pub fn start(world: &mut World) -> Result<Self> {
        let (mut recording, save) = (Self::default(), world.save_for_peer()?);
        recording.restart(world, save, &[])?;
        Ok(recording)
    }

    /// Plays and records one tick: it calls the game's rules with the inputs, and steps. After a rewind, what had been
    /// recorded of the future is dropped. If the rules fail, what they did is undone.
    pub fn step(
        &mut self,
        world: &mut World,
        inputs: Vec<I>,
        rules: impl FnOnce(&mut World, &[I]) -> Result<()>,
    ) -> Result<()> {
        let (tick, ticks) = (world.tick(), self.ticks());
        require!(
            ticks.contains(&tick) && !self.starts.is_empty(),
            "tick {tick} is outside the recording, which holds {ticks:?}"
        );
        world.atomically(|world| rules(world, &inputs))?;
        world.step();
        self.end_at(tick);
        self.push(inputs, || world.checksum());
        Ok(())
    }

    /// Adds the inputs that lead to the next tick, which has this checksum.
    pub(crate) fn push(&mut self, inputs: Vec<I>, checksum: impl FnOnce() -> u64) {
        self.inputs.push(inputs);
        let tick = *self.ticks().end();
        self.checksums.extend(tick.is_multiple_of(CHECK_PERIOD).then(|| (tick, checksum())));
    }

    fn end_at(&mut self, tick: u64) {
        self.inputs.truncate((tick - self.first_tick) as usize);
        self.starts.split_off(&(tick + 1));
        self.checksums.split_off(&(tick + 1));
    }

    /// The first tick and the last.
    pub fn ticks(&self) -> std::ops::RangeInclusive<u64> {
        self.first_tick..=self.first_tick + self.inputs.len() as u64
    }

    /// Loads a save, and has the recording go on from it. A save from beyond its end starts it afresh.
    pub(crate) fn restart(&mut self, world: &mut World, save: Vec<u8>, templates: &[Template]) -> Result<()> {
        world.load(&save, Load { templates, ..Load::new(Trust::Untrusted) })?;
        if self.starts.is_empty() || !self.ticks().contains(&world.tick()) {
            *self = Self { first_tick: world.tick(), ..Self::default() };
        }
        self.end_at(world.tick());
        self.starts.insert(world.tick(), save.into());
        Ok(())
    }

    /// The recording as a file's contents.
    pub fn to_bytes(&self) -> Result<Vec<u8>>
    where
        I: Serialize,
    {
        let mut file = vec![0; HEADER];
        ciborium::into_writer(self, &mut file)
            .map_err(|cause| Invalid(format!("an input cannot be saved: {cause}")))?;
        FORMAT.seal(&mut file)?;
        Ok(file)
    }

    /// Reads what [`Recording::to_bytes`] gave.
    pub fn from_bytes(file: &[u8]) -> Result<Self>
    where
        I: DeserializeOwned,
    {
        let recording: Self =
            ciborium::from_reader(FORMAT.open(file)?.1).map_err(|cause| FormatError::Damaged(cause.to_string()))?;
        require!(
            recording.first_tick < u64::MAX / 2 && recording.starts.contains_key(&recording.first_tick),
            "the recording has no start"
        );
        Ok(recording)
    }

    /// Writes [`Recording::to_bytes`] to a file, by rename.
    pub fn save_file(&self, path: impl AsRef<Path>) -> Result<()>
    where
        I: Serialize,
    {
        stored::write_file(path.as_ref(), &self.to_bytes()?).map_err(Error::in_file(path.as_ref()))
    }

    /// [`Recording::from_bytes`] from a file.
    pub fn load_file(path: impl AsRef<Path>) -> Result<Self>
    where
        I: DeserializeOwned,
    {
        let file = FORMAT.read_file(path.as_ref()).map_err(Error::in_file(path.as_ref()))?;
        Self::from_bytes(&file).map_err(Error::in_file(path.as_ref()))
    }
}

/// Plays a [`Recording`] into a world, and seeks in it.
pub struct Replay<I> {
    recording: Recording<I>,
    templates: Vec<Template>,
    keyframes: BTreeMap<u64, Snapshot>,
    /// Where it last left the world.
    at: Option<u64>,
}

impl<I> Replay<I> {
    /// `templates` are the scenes from files that the match starts with.
    pub fn new(recording: Recording<I>, templates: &[Template]) -> Self {
        Self { recording, templates: templates.into(), keyframes: BTreeMap::new(), at: None }
    }

    /// What it plays.
    pub fn recording(&self) -> &Recording<I> {
        &self.recording
    }

    /// Puts the world at a tick, earlier or later, by the game's rules, which are called before each step. To play
    /// on, seek to the next tick. Going back costs at most 120 steps, or a 256th of a long recording.
    ///
    /// It is an error if the world turns out otherwise than it did, as under other rules.
    pub fn seek(
        &mut self,
        world: &mut World,
        tick: u64,
        mut rules: impl FnMut(&mut World, &[I]) -> Result<()>,
    ) -> Result<()> {
        let ticks = self.recording.ticks();
        require!(ticks.contains(&tick), "tick {tick} is outside the recording, which holds {ticks:?}");
        let (&start, save) = self.recording.starts.range(..=tick).next_back().expect("it starts at its first tick");
        let keyframe = self.keyframes.range(start..=tick).next_back();
        let nearest = keyframe.map_or(start, |(&tick, _)| tick);
        let on_the_way =
            self.at.take().is_some_and(|at| at == world.tick() && (nearest..=tick).contains(&at) && keyframe.is_some());
        match keyframe {
            _ if on_the_way => {}
            Some((_, snapshot)) => world.restore(snapshot),
            None => {
                world.load(
                    save.as_bytes().map_or(&[], Vec::as_slice),
                    Load { templates: &self.templates, ..Load::new(Trust::Untrusted) },
                )?;
                require!(world.tick() == start, "the recording's save for tick {start} is of tick {}", world.tick());
                self.keyframes.insert(start, world.snapshot());
            }
        }
        let period = KEYFRAME_PERIOD.max((ticks.end() - ticks.start()) / MAX_KEYFRAMES);
        for now in world.tick()..tick {
            rules(world, &self.recording.inputs[(now - ticks.start()) as usize])?;
            world.step();
            require!(
                self.recording.checksums.get(&world.tick()).is_none_or(|&checksum| checksum == world.checksum()),
                "by tick {} the replay differs from the recording: the rules or Ridge's version are not the same",
                world.tick()
            );
            if world.tick().is_multiple_of(period) {
                self.keyframes.insert(world.tick(), world.snapshot());
            }
        }
        self.at = Some(tick);
        Ok(())
    }
}
