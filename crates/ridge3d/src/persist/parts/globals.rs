//! The section with the time, the generator and the names of layers.

use ridge_data::stored::{Comparer, SectionWriter, Sections};
use ridge_data::{Filter, require};
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::globals::{Globals, LayerNames};
use crate::sim::random::Random;

pub const SECTION: &str = "globals";

#[derive(Serialize, Deserialize)]
pub struct GlobalsRecord {
    time: f64,
    random: u64,
    layers: Vec<String>,
}

impl StoredPart for Globals {
    type Saved = GlobalsRecord;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        let Self { time, random, layers } = self;
        file.record(SECTION, &GlobalsRecord { time: *time, random: random.0, layers: layers.0.to_vec() });
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<GlobalsRecord> {
        Ok(file.record(SECTION)?)
    }

    fn load(GlobalsRecord { time, random, layers }: GlobalsRecord, _: &LoadContext) -> Result<Self> {
        require!((0.0..1e15).contains(&time), "its time, {time}, is out of range");
        require!(layers.len() <= Filter::NAMED_LAYERS, "it has {} named collision layers", layers.len());
        Ok(Self { time, random: Random(random), layers: LayerNames(layers.into()) })
    }

    fn compare(saves: [&GlobalsRecord; 2], differ: &mut Differ) {
        differ.values("world", saves);
    }
}
