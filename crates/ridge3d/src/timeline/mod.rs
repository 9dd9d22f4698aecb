//! The one timeline that led to the present state: its history, and which of its events the game has been told of.

pub mod history;
pub mod journal;
mod lineage;
pub mod snapshot;

use std::collections::VecDeque;
use std::sync::Mutex;

use ridge_data::Invalid;

use crate::Result;
use crate::sim::State;
use crate::sim::events::IdentifiedEvent;
use crate::sim::part::lock;
use crate::sim::spawns::DepartedNodes;
use history::History;
use journal::{Journal, News};
pub(crate) use lineage::Lineage;
use snapshot::Snapshot;

/// How many of a world's latest saves are known again when they are loaded.
const REMEMBERED_SAVES: usize = 8;

#[derive(Default)]
pub(crate) struct Timeline {
    lineage: Lineage,
    /// It has no gaps. After a rewind it goes on past the present, until the next step.
    history: History<Taken>,
    /// How many ticks before the present it keeps, if any.
    history_length: Option<u64>,
    journal: Journal,
    restores: u64,
    saves: Mutex<VecDeque<RememberedSave>>,
}

/// What a save leaves out, and news needs in order to go on across a load of it.
struct RememberedSave {
    file_checksum: u64,
    lineage: Lineage,
    departed: DepartedNodes,
}

/// When in its tick a snapshot of the history was taken.
#[derive(Clone, Copy, PartialEq)]
enum Taken {
    /// Before any call, so that everything else in that tick comes after it.
    AfterStep,
    Later,
}

impl Timeline {
    pub fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    pub fn restores(&self) -> u64 {
        self.restores
    }

    pub fn snapshot(&self, state: &mut State) -> Snapshot {
        Snapshot::new(state.snapshot(), self.lineage.clone())
    }

    pub fn after_step(&mut self, state: &mut State, events: Vec<IdentifiedEvent>) {
        self.lineage.advance(state.tick(), events);
        self.keep_present(state, Taken::AfterStep);
    }

    /// Goes to a snapshot, and keeps of the history only what is known to have led there.
    pub fn restore(&mut self, state: &mut State, snapshot: &Snapshot) {
        self.jump(state, snapshot);
        let tick = snapshot.tick();
        let lineage = snapshot.lineage();
        let same_step = self.history.get(tick).filter(|(kept, _)| lineage.is_after_same_step_as(kept.lineage()));
        if same_step.is_some_and(|(_, &taken)| taken == Taken::AfterStep) {
            return self.history.forget_after(tick);
        }
        let before = tick.checked_sub(1).and_then(|tick| self.history.get(tick));
        // One that was taken later in its tick may hold calls of another branch.
        let follows =
            before.is_some_and(|(kept, &taken)| taken == Taken::AfterStep && lineage.is_one_step_after(kept.lineage()));
        if !follows {
            self.history.clear();
        }
        self.keep_present(state, Taken::Later);
    }

    /// Goes to a snapshot that the present came from, and leaves the history as it is.
    pub fn jump(&mut self, state: &mut State, snapshot: &Snapshot) {
        self.journal.before_restore(state.tick());
        state.restore(snapshot.state());
        self.arrive(state, snapshot.lineage().clone());
    }

    /// Replaces the state with a loaded one. If this world made the save, the events that led to it still stand.
    pub fn load(&mut self, state: &mut State, loaded: State, file_checksum: u64, caches_rebuilt: bool) {
        self.journal.before_restore(state.tick());
        *state = loaded;
        let saves = lock(&self.saves);
        let saved_at = saves.iter().rev().find(|save| save.file_checksum == file_checksum);
        if let Some(save) = saved_at {
            state.spawns.set_departed(save.departed.clone());
        }
        let lineage = Lineage::loaded(saved_at.map(|save| &save.lineage), caches_rebuilt);
        drop(saves);
        self.arrive(state, lineage);
        self.history.clear();
        self.keep_present(state, Taken::Later);
    }

    pub fn note_save(&self, file_checksum: u64, state: &State, lineage: &Lineage) {
        let mut saves = lock(&self.saves);
        if saves.len() == REMEMBERED_SAVES {
            saves.pop_front();
        }
        saves.push_back(RememberedSave { file_checksum, lineage: lineage.clone(), departed: state.spawns.departed() });
    }

    pub fn set_history_length(&mut self, state: &mut State, ticks: u64) {
        self.history_length = (ticks > 0).then_some(ticks);
        if ticks > 0 && self.history.get(state.tick()).is_some() {
            self.history.forget_before(state.tick().saturating_sub(ticks));
            self.history.forget_after(state.tick().saturating_add(ticks));
        } else {
            self.keep_present(state, Taken::Later);
        }
    }

    pub fn kept_ticks(&self) -> Option<std::ops::RangeInclusive<u64>> {
        self.history.ticks()
    }

    pub fn snapshot_at(&self, tick: u64) -> Result<&Snapshot> {
        self.history.get(tick).map(|(snapshot, _)| snapshot).ok_or_else(|| {
            let reason = match self.history.ticks() {
                Some(kept) => format!("the history holds ticks {kept:?}"),
                None => "no history is kept: call keep_history".into(),
            };
            Invalid::not_found(format!("tick {tick} is out of reach, since {reason}")).into()
        })
    }

    pub fn take_news(&mut self, now: u64) -> Vec<News> {
        self.journal.take_news(self.lineage.events(), now)
    }

    pub fn confirm(&mut self, tick: u64) {
        self.journal.confirm(tick);
    }

    fn arrive(&mut self, state: &State, lineage: Lineage) {
        self.lineage = lineage;
        self.restores += 1;
        self.journal.after_restore(self.lineage.events(), state.tick());
    }

    /// Makes the present the last entry of the history.
    fn keep_present(&mut self, state: &mut State, taken: Taken) {
        let Some(length) = self.history_length else { return self.history.clear() };
        self.history.push(self.snapshot(state), taken);
        self.history.forget_before(state.tick().saturating_sub(length));
    }
}
