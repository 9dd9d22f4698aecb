//! Snapshots by tick. The world, matches and replays each keep their past in one of these.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use ridge_physics::RollbackDepth;

use super::snapshot::Snapshot;

/// Snapshots of one timeline in order of tick, each with a note of your own, such as the inputs that led to it. There
/// may be gaps between them.
///
/// Where there is one for every tick, those that are older than recent rollbacks have needed are thinned, unless you hold a
/// clone of them. Such a one takes a small part of the memory and answers the same questions, and restoring it costs up
/// to 24 steps of the physics.
pub struct History<T = ()> {
    entries: VecDeque<(Snapshot, T)>,
    /// How far back snapshots are left whole. Only those of consecutive ticks are thinned, so entries count as ticks.
    depth: RollbackDepth,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), depth: RollbackDepth::default() }
    }
}

impl<T> History<T> {
    /// Makes a snapshot the last. Those at and after its tick are dropped, as a future that did not happen.
    pub fn push(&mut self, snapshot: Snapshot, note: T) {
        self.truncate(self.count_before(snapshot.tick()));
        self.entries.push_back((snapshot, note));
        self.depth.note_step();
        let whole_count = self.depth.ticks() as usize + 1;
        if let Some(previous) = self.entries.len().checked_sub(whole_count + 2) {
            let mut pair = self.entries.range_mut(previous..).map(|(snapshot, _)| snapshot);
            if let (Some(previous), Some(aged)) = (pair.next(), pair.next()) {
                aged.thin(previous);
            }
        }
    }

    /// Adds a snapshot of the same timeline among the others, in place of any at its tick.
    pub fn insert(&mut self, snapshot: Snapshot, note: T) {
        let index = self.count_before(snapshot.tick());
        match self.entries.get_mut(index) {
            Some(entry) if entry.0.tick() == snapshot.tick() => *entry = (snapshot, note),
            _ => self.entries.insert(index, (snapshot, note)),
        }
    }

    /// The snapshot at a tick.
    pub fn get(&self, tick: u64) -> Option<(&Snapshot, &T)> {
        self.at_or_before(tick).filter(|(snapshot, _)| snapshot.tick() == tick)
    }

    /// The latest snapshot that is not after a tick.
    pub fn at_or_before(&self, tick: u64) -> Option<(&Snapshot, &T)> {
        let (snapshot, note) = self.entries.get(self.count_up_to(tick).checked_sub(1)?)?;
        Some((snapshot, note))
    }

    /// The first tick and the last.
    pub fn ticks(&self) -> Option<RangeInclusive<u64>> {
        Some(self.entries.front()?.0.tick()..=self.entries.back()?.0.tick())
    }

    /// Every snapshot, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Snapshot, &T)> {
        self.entries.iter().map(|(snapshot, note)| (snapshot, note))
    }

    /// Drops the snapshots before a tick.
    pub fn forget_before(&mut self, tick: u64) {
        self.entries.drain(..self.count_before(tick));
    }

    /// Drops the snapshots after a tick.
    pub fn forget_after(&mut self, tick: u64) {
        self.truncate(self.count_up_to(tick));
    }

    /// Drops them all.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    fn truncate(&mut self, count: usize) {
        self.depth.note_rollback((self.entries.len() - count) as u64);
        self.entries.truncate(count);
    }

    fn count_before(&self, tick: u64) -> usize {
        self.entries.partition_point(|(snapshot, _)| snapshot.tick() < tick)
    }

    fn count_up_to(&self, tick: u64) -> usize {
        self.entries.partition_point(|(snapshot, _)| snapshot.tick() <= tick)
    }
}
