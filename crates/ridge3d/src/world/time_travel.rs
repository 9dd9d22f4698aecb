//! The calls on the timeline: snapshots, history, events and news.

use std::ops::RangeInclusive;

use ridge_data::{NodeHandle, Number, Vec3};
use serde::Serialize;

use super::World;
use crate::Result;
use crate::sim::events::{Event, Payload, What};
use crate::sim::step;
use crate::timeline::Lineage;
use crate::timeline::journal::News;
use crate::timeline::snapshot::Snapshot;

/// # Snapshots, history and events
///
/// History and news describe one timeline: the one that led to the present state.
impl World {
    /// Records everything.
    pub fn snapshot(&mut self) -> Snapshot {
        self.timeline.snapshot(&mut self.state)
    }

    /// Goes to a snapshot: earlier or later, of another branch, or of another world. Every handle that was valid then
    /// names the same object again, and the same calls give the same bits.
    ///
    /// The history keeps only what is known to have led to the snapshot. A component that this world has not registered
    /// comes with it.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.timeline.restore(&mut self.state, snapshot);
    }

    /// Keeps a snapshot of the present and of each of the last `ticks` ticks from now on. Zero keeps none. After a
    /// rewind, as many later ticks stay in reach too.
    pub fn keep_history(&mut self, ticks: usize) {
        self.timeline.set_history_length(&mut self.state, ticks as u64);
    }

    /// The ticks that [`World::rewind_to`] can reach.
    pub fn history(&self) -> Option<RangeInclusive<u64>> {
        self.timeline.kept_ticks()
    }

    /// The world as the step to a tick in its history left it.
    pub fn snapshot_at(&self, tick: u64) -> Result<&Snapshot> {
        self.timeline.snapshot_at(tick)
    }

    /// Goes to a tick in the history. The later ones stay in reach until the next step.
    pub fn rewind_to(&mut self, tick: u64) -> Result<()> {
        let snapshot = self.snapshot_at(tick)?.clone();
        self.timeline.jump(&mut self.state, &snapshot);
        Ok(())
    }

    /// The signals, contacts and sensor crossings of the last step, for your rules. They are state, and a replay has
    /// them again. For sounds and sparks, use [`World::news`].
    pub fn events(&self) -> impl Iterator<Item = Event> {
        step::events(&self.state)
    }

    /// Raises an event of your own in the coming step, such as a shot.
    pub fn signal(&mut self, name: &str, node: Option<NodeHandle>, point: Vec3) -> Result<()> {
        self.raise(name, node, point, Payload::default())
    }

    /// [`World::signal`] with a value, which [`Payload::read`] gives back.
    pub fn signal_with(
        &mut self,
        name: &str,
        node: Option<NodeHandle>,
        point: Vec3,
        payload: &impl Serialize,
    ) -> Result<()> {
        self.raise(name, node, point, Payload::new(payload)?)
    }

    /// What has been added, cancelled and confirmed since the last call. Call it once a frame, after any replay.
    ///
    /// An event is added once however often it is replayed, also if that shifts it by up to three ticks and a metre, or
    /// gives a keyed spawn other handles. One that is shifted farther, or has another payload, is cancelled and added
    /// anew. This changes no simulation state.
    pub fn news(&mut self) -> Vec<News> {
        self.timeline.take_news(self.state.tick())
    }

    /// Promises that the world will not be rolled back to before a tick, which confirms the events up to it.
    pub fn confirm(&mut self, tick: u64) {
        self.timeline.confirm(tick.min(self.state.tick()));
    }

    /// The checksum as recordings of version 1 have it.
    pub(crate) fn checksum_without_delivered_signals(&self) -> u64 {
        self.checksum() ^ self.state.signals.delivered_checksum()
    }

    pub(crate) fn lineage(&self) -> &Lineage {
        self.timeline.lineage()
    }

    /// Runs the game's rules, and undoes what they did if they fail.
    pub(crate) fn atomically(&mut self, rules: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.snapshot();
        rules(self).inspect_err(|_| {
            if self.lineage().is_after_same_step_as(before.lineage()) {
                self.state.restore(before.state());
            } else {
                self.restore(&before);
            }
        })
    }

    fn raise(&mut self, name: &str, node: Option<NodeHandle>, point: Vec3, payload: Payload) -> Result<()> {
        if let Some(node) = node {
            self.state.nodes.get(node)?;
        }
        point.finite("a signal's point")?;
        let what = What::Signal { name: name.into(), point };
        self.state.signals.raised.push(Event { tick: self.tick() + 1, what, nodes: [node, None], payload });
        Ok(())
    }
}
