//! The section with the spawns, their keys and their clocks.

use ridge_data::stored::{Comparer, Record, SectionWriter, Sections};
use ridge_data::{ContentHash, kind, records};
use ridge_handle::Table;
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::animation::clock::{Clock, Clocks, Fade};
use crate::sim::spawns::{Key, Spawn, Spawns};

pub const SECTION: &str = "spawns";

/// `T` is the hash of its template, except in saves before version 4.
#[derive(Serialize, Deserialize)]
pub struct SpawnRecord<T = ContentHash> {
    pub template: T,
    pub key: Option<(u64, u64)>,
    pub clocks: ClocksRecord,
}

records! {
    pub struct ClockRecord for Clock { clip: u32, from: f32, since: f64, speed: f32, looping: bool };
    pub struct FadeRecord for Fade { from: Option<ClockRecord>, since: f64, length: f32 };
    pub struct ClocksRecord for Clocks { playing: Option<ClockRecord>, fade: Option<FadeRecord> };
}

impl StoredPart for Spawns {
    type Saved = Table<SpawnRecord, kind::Spawn>;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        let record = |spawn: &Spawn| SpawnRecord {
            template: spawn.template.hash(),
            key: spawn.key.map(|Key(first, second)| (first, second)),
            clocks: Record::freeze(&spawn.clocks),
        };
        file.record(SECTION, &self.table().map(record));
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<Self::Saved> {
        Ok(file.record(SECTION)?)
    }

    fn load(saved: Self::Saved, context: &LoadContext) -> Result<Self> {
        let mut scenes = context.scenes.iter();
        Self::from_table(saved.map(|record| {
            let template = scenes.next().expect("each spawn has a scene").template.clone();
            Spawn::new(template, record.key.map(|(first, second)| Key(first, second)), record.clocks.thaw())
        }))
    }

    fn compare(saves: [&Self::Saved; 2], differ: &mut Differ) {
        let readable = |spawn: &SpawnRecord| SpawnRecord {
            template: spawn.template.to_string(),
            key: spawn.key,
            clocks: spawn.clocks.clone(),
        };
        differ.tables("", saves.map(|save| save.map(readable)).each_ref());
    }
}
