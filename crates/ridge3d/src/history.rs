use std::ops::RangeInclusive;

use ridge_data::Invalid;

use crate::{Result, Snapshot, World};

/// # History
impl World {
    /// Keeps a snapshot of the present and of each of the last `ticks` ticks from now on. Zero keeps none.
    pub fn keep_history(&mut self, ticks: usize) {
        self.history_length = if ticks == 0 { 0 } else { ticks.saturating_add(1) };
        self.remember();
    }

    /// The ticks that [`World::rewind_to`] can reach.
    pub fn history(&self) -> Option<RangeInclusive<u64>> {
        Some(self.history.front()?.tick()..=self.history.back()?.tick())
    }

    /// The world as the step to a tick in its history left it.
    pub fn snapshot_at(&self, tick: u64) -> Result<&Snapshot> {
        let found = self.history.binary_search_by_key(&tick, Snapshot::tick).map(|at| &self.history[at]);
        let kept = || {
            self.history().map_or("no history is kept: call keep_history".into(), |kept| {
                format!("the history holds ticks {kept:?}")
            })
        };
        Ok(found.map_err(|_| Invalid(format!("tick {tick} is out of reach, since {}", kept())))?)
    }

    /// Goes to a tick in the history. The later ones stay in reach until the next step.
    pub fn rewind_to(&mut self, tick: u64) -> Result<()> {
        self.go_to(&self.snapshot_at(tick)?.clone());
        Ok(())
    }

    /// Makes the present the last entry of the history, which has no gaps.
    pub(crate) fn remember(&mut self) {
        let tick = self.tick();
        self.history.truncate(self.history.partition_point(|snapshot| snapshot.tick() < tick));
        if self.history.back().is_some_and(|last| last.tick() + 1 != tick) {
            self.history.clear();
        }
        if self.history_length > 0 {
            let snapshot = self.snapshot();
            self.history.push_back(snapshot);
        }
        self.history.drain(..self.history.len().saturating_sub(self.history_length));
    }
}
