//! A match as its start and its inputs, which is all that a deterministic world needs to play it again.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use ridge_asset::Bytes;
use ridge_data::stored::{self, Format, FormatError, SectionWriter, Sections};
use ridge_data::{Invalid, require};
use ridge_value::FieldNames;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::persist::container;
use crate::persist::load::{Load, Trust};
use crate::{Error, Result, World, engine};

const FORMAT: Format = Format { name: "recording", magic: *b"RIDGEREC", version: 2, max_bytes: 1 << 32 };

/// Every player's input for each tick of a match, with the saves that it started and restarted from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording<I> {
    first_tick: u64,
    /// By tick. Each is loaded without its solver's caches, as the match itself loaded it.
    starts: BTreeMap<u64, Bytes>,
    inputs: Vec<Vec<I>>,
    /// By tick. Version 1 has one for every thirtieth, or none.
    checksums: BTreeMap<u64, u64>,
    /// The fields that the game's components had, so that those which they gain are left out of the comparison.
    fields: FieldNames,
    engine: String,
}

/// The body of version 1, which is in CBOR.
#[derive(Deserialize)]
struct RecordingV1<I> {
    first_tick: u64,
    starts: BTreeMap<u64, Bytes>,
    inputs: Vec<Vec<I>>,
    #[serde(default)]
    checksums: BTreeMap<u64, u64>,
}

/// Version 1 did not say what made it.
const ENGINE_OF_VERSION_1: &str = "an earlier Ridge";

impl<I> Default for Recording<I> {
    fn default() -> Self {
        Self {
            first_tick: 0,
            starts: BTreeMap::new(),
            inputs: Vec::new(),
            checksums: BTreeMap::new(),
            fields: FieldNames::default(),
            engine: engine(),
        }
    }
}

impl<I> Recording<I> {
    /// Starts recording from a world as it is. The world's solver is emptied, as that of a replay will be, so that
    /// the two go on alike.
    pub fn start(world: &mut World) -> Result<Self> {
        let mut recording = Self::default();
        let save = world.save_for_peer()?;
        recording.restart(world, save, &[])?;
        Ok(recording)
    }

    /// Plays and records one tick: it calls the game's rules with the inputs, and steps. After a rewind, what had been
    /// recorded of the future is dropped. If the rules fail, what they did is undone.
    ///
    /// The world must be as the recording has it at its tick. One that was restored to another branch, or changed
    /// outside the rules, is refused, since no replay could get there.
    pub fn step(
        &mut self,
        world: &mut World,
        inputs: Vec<I>,
        rules: impl FnOnce(&mut World, &[I]) -> Result<()>,
    ) -> Result<()> {
        let tick = world.tick();
        self.check_tick(tick)?;
        let starts_cold = world.lineage().starts_cold;
        let has_warm_solver = world.physics().solver_load() != (0, 0);
        require!(
            self.agrees_with(world) && !(has_warm_solver && tick == self.first_tick),
            "the world is not as the recording has it at tick {tick}: it is on another branch, or was changed outside the rules"
        );
        // If the world has been loaded since this tick was recorded, a replay has to load it there too.
        let start = (starts_cold && !self.starts.contains_key(&tick)).then(|| world.save_for_peer()).transpose()?;

        world.atomically(|world| rules(world, &inputs))?;
        world.step();
        self.end_at(tick);
        if let Some(save) = start {
            self.starts.insert(tick, save.into());
        } else if has_warm_solver {
            self.starts.remove(&tick);
        }
        self.note_fields(world);
        self.push(inputs, world.checksum());
        Ok(())
    }

    /// Loads a save into a world, untrusted and exactly, and has the recording go on from there. A save from beyond its
    /// end starts it afresh.
    ///
    /// With [`Recording::push`] and [`Recording::note_fields`], this is for netcode that steps the world itself.
    pub fn restart(&mut self, world: &mut World, save: Vec<u8>, templates: &[ridge_asset::Template]) -> Result<()> {
        world.load(&save, Load { templates, exact: true, ..Load::new(Trust::Untrusted) })?;
        let tick = world.tick();
        if self.check_tick(tick).is_err() {
            *self = Self { first_tick: tick, ..Self::default() };
        }
        self.end_at(tick);
        self.starts.insert(tick, save.into());
        self.checksums.insert(tick, world.checksum());
        self.note_fields(world);
        Ok(())
    }

    /// Adds the final inputs that lead to the next tick, and the checksum there.
    pub fn push(&mut self, inputs: Vec<I>, checksum: u64) {
        self.inputs.push(inputs);
        self.checksums.insert(*self.ticks().end(), checksum);
    }

    /// Notes which fields the world's components have. Call it after each step that may later be [pushed](Self::push).
    pub fn note_fields(&mut self, world: &World) {
        world.note_fields(&mut self.fields);
    }

    /// The first tick and the last.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.first_tick..=self.first_tick + self.inputs.len() as u64
    }

    /// The versions of Ridge and its solver that made it, if they are not this build's [`engine`]. Such a recording
    /// still plays, but may [drift](crate::Replay::first_drift).
    pub fn other_engine(&self) -> Option<&str> {
        (self.engine != engine()).then_some(&self.engine)
    }

    /// The recording as a file's contents.
    pub fn to_bytes(&self) -> Result<Vec<u8>>
    where
        I: Serialize,
    {
        let inputs = ridge_value::encode(&self.inputs).map_err(|cause| cause.within("an input cannot be saved"))?;
        let mut file = SectionWriter::default();
        file.record("engine", &self.engine);
        file.record("first_tick", &self.first_tick);
        file.record("starts", &self.starts);
        file.bytes("inputs", &inputs);
        file.record("checksums", &self.checksums);
        file.record("fields", &self.fields);
        Ok(container::seal(&FORMAT, file)?)
    }

    /// Reads what [`Recording::to_bytes`] gave, in this or any earlier version of Ridge.
    pub fn from_bytes(file: &[u8]) -> Result<Self>
    where
        I: DeserializeOwned,
    {
        let recording: Self = match FORMAT.open(file)? {
            (..=1, body) => {
                let RecordingV1 { first_tick, starts, inputs, checksums } =
                    ciborium::from_reader(body).map_err(|cause| FormatError::Damaged(cause.to_string()))?;
                Self { first_tick, starts, inputs, checksums, engine: ENGINE_OF_VERSION_1.into(), ..Self::default() }
            }
            (_, body) => Self::from_sections(Sections::new(&container::decompress(&FORMAT, body)?)?)?,
        };
        require!(
            recording.first_tick < u64::MAX / 2 && recording.starts.contains_key(&recording.first_tick),
            BadFile,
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

    pub(super) fn check_tick(&self, tick: u64) -> Result<(), Invalid> {
        let ticks = self.ticks();
        let is_inside = ticks.contains(&tick) && !self.starts.is_empty();
        require!(is_inside, NotFound, "tick {tick} is outside the recording, which holds {ticks:?}");
        Ok(())
    }

    /// The last start that is not after a tick of the recording.
    pub(super) fn start_before(&self, tick: u64) -> (u64, &[u8]) {
        let (&start, save) = self.starts.range(..=tick).next_back().expect("it starts at its first tick");
        (start, save)
    }

    /// Those that lead on from a tick.
    pub(super) fn inputs_at(&self, tick: u64) -> &[I] {
        &self.inputs[(tick - self.first_tick) as usize]
    }

    /// Whether a world has the checksum that was recorded for its tick, if one was.
    pub(super) fn agrees_with(&self, world: &World) -> bool {
        let Some(&recorded) = self.checksums.get(&world.tick()) else { return true };
        recorded == world.checksum()
            || recorded == world.checksum_of_fields(&self.fields)
            || (self.engine == ENGINE_OF_VERSION_1 && recorded == world.checksum_without_delivered_signals())
    }

    fn end_at(&mut self, tick: u64) {
        self.inputs.truncate((tick - self.first_tick) as usize);
        self.starts.split_off(&(tick + 1));
        self.checksums.split_off(&(tick + 1));
    }

    fn from_sections(mut file: Sections) -> Result<Self>
    where
        I: DeserializeOwned,
    {
        let inputs = ridge_value::decode(file.bytes("inputs").unwrap_or_default());
        let recording = Self {
            first_tick: file.record("first_tick")?,
            starts: file.record("starts")?,
            inputs: inputs.map_err(|cause| cause.within("its inputs cannot be read").blame_file())?,
            checksums: file.record("checksums")?,
            fields: file.record("fields")?,
            engine: file.record("engine")?,
        };
        file.finish()?;
        Ok(recording)
    }
}
