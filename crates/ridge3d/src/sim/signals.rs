//! The events that the rules raise.

use ridge_data::digest;
use ridge_value::FieldNames;
use rpds::VectorSync;
use serde::Serialize;

use super::events::Event;
use super::part::Part;

#[derive(Clone, Default)]
pub(crate) struct Signals {
    /// For the coming step.
    pub raised: SignalList,
    /// Those that the last step delivered.
    pub delivered: SignalList,
}

impl Signals {
    /// What the delivered signals add to the world's checksum, by exclusive or.
    pub fn delivered_checksum(&self) -> u64 {
        self.delivered.checksum
    }

    pub fn deliver(&mut self) {
        self.delivered = std::mem::take(&mut self.raised);
    }
}

impl Part for Signals {
    type Snapshot = Self;

    fn snapshot(&mut self) -> Self {
        self.clone()
    }

    fn restore(&mut self, snapshot: &Self) {
        self.clone_from(snapshot);
    }

    fn checksum_terms(&self, _: Option<&FieldNames>) -> impl Serialize {
        self.raised.len()
    }

    fn optional_checksum(&self) -> u64 {
        self.raised.checksum ^ self.delivered.checksum
    }
}

/// Signals in order. Clones share them, so a snapshot after each one does not copy those before it.
#[derive(Clone, Default)]
pub(crate) struct SignalList {
    /// `None` while it is empty, as it mostly is, since an empty vector allocates.
    events: Option<VectorSync<Event>>,
    checksum: u64,
}

impl SignalList {
    pub fn push(&mut self, signal: Event) {
        self.checksum = digest(&(self.checksum, &signal));
        self.events.get_or_insert_default().push_back_mut(signal);
    }

    pub fn len(&self) -> usize {
        self.events.as_ref().map_or(0, VectorSync::len)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().flatten()
    }
}
