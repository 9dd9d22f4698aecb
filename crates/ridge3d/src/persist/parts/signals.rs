//! The section with the signals of the last step and of the next.

use ridge_asset::Bytes;
use ridge_data::stored::{Comparer, SectionWriter, Sections};
use ridge_data::{NodeHandle, Number, Vec3};
use serde::{Deserialize, Serialize};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;
use crate::sim::events::{Event, Payload, What};
use crate::sim::signals::{SignalList, Signals};

pub const SECTION: &str = "signals";

#[derive(Serialize, Deserialize)]
pub struct SignalsRecord {
    pub raised: Vec<SignalRecord>,
    pub delivered: Vec<SignalRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct SignalRecord {
    pub name: String,
    pub node: Option<NodeHandle>,
    pub point: Vec3,
    pub payload: Bytes,
}

impl StoredPart for Signals {
    type Saved = SignalsRecord;
    const IS_GAMES_OWN: bool = true;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        file.record(SECTION, &SignalsRecord { raised: freeze(&self.raised), delivered: freeze(&self.delivered) });
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<SignalsRecord> {
        Ok(file.record(SECTION)?)
    }

    fn load(saved: SignalsRecord, context: &LoadContext) -> Result<Self> {
        Ok(Self {
            raised: thaw(saved.raised, context.tick.saturating_add(1))?,
            delivered: thaw(saved.delivered, context.tick)?,
        })
    }

    fn compare(saves: [&SignalsRecord; 2], differ: &mut Differ) {
        differ.values("signals", saves);
    }
}

fn freeze(signals: &SignalList) -> Vec<SignalRecord> {
    let record = |event: &Event| {
        let What::Signal { name, point } = &event.what else { unreachable!("the list holds only signals") };
        SignalRecord { name: name.clone(), node: event.nodes[0], point: *point, payload: event.payload.0.clone() }
    };
    signals.iter().map(record).collect()
}

fn thaw(records: Vec<SignalRecord>, tick: u64) -> Result<SignalList> {
    let mut signals = SignalList::default();
    for SignalRecord { name, node, point, payload } in records {
        point.finite("a signal's point")?;
        signals.push(Event {
            tick,
            what: What::Signal { name, point },
            nodes: [node, None],
            payload: Payload(payload),
        });
    }
    Ok(signals)
}
