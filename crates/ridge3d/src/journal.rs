//! Which events the user has been told of, and what rollbacks have made of those.

use std::collections::VecDeque;
use std::sync::Arc;

use ridge_data::{NodeHandle, digest};
use rustc_hash::FxHashMap;

use crate::{Event, Key, News, NewsKind, What, World};

/// Events this many ticks old count as confirmed, and are forgotten if nobody has asked for them.
const HORIZON: u64 = 600;

/// A correction often shifts an event a little. Within this many ticks it is still the same one.
pub(crate) const SLACK: u64 = 3;

/// What stays the same of a party when a replay gives it another handle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Who {
    Keyed(Key, Option<u32>),
    Handle(u64),
}

#[derive(Clone)]
struct Entry {
    event: Event,
    parties: [Who; 2],
    /// Zero until it is told.
    id: u64,
}

impl Entry {
    fn identity(&self) -> (std::mem::Discriminant<What>, u64, [Who; 2]) {
        let name = if let What::Signal { name, .. } = &self.event.what { digest(name) } else { 0 };
        let [a, b] = self.parties;
        (std::mem::discriminant(&self.event.what), name, [a.min(b), a.max(b)])
    }
}

/// It is not rewound: it remembers what the user was told of futures that have been rolled away.
#[derive(Default)]
pub(crate) struct Journal {
    /// Events of the present timeline that have been told, by tick, and not yet confirmed.
    told: VecDeque<Entry>,
    /// Those that come after them, and have not been told.
    fresh: VecDeque<Entry>,
    /// Those that were told and then rolled away, in case a replay has them again.
    doubted: Vec<Entry>,
    /// Keyed nodes that were despawned since the last step, whose partings that step reports.
    departed: FxHashMap<NodeHandle, Who>,
    confirmed: u64,
    last_id: u64,
}

impl Journal {
    pub fn rewind(&mut self, tick: u64) {
        let after = |entries: &VecDeque<Entry>| entries.partition_point(|entry| entry.event.tick <= tick);
        self.fresh.truncate(after(&self.fresh));
        self.doubted.extend(self.told.split_off(after(&self.told)));
        self.confirmed = self.confirmed.min(tick);
    }

    fn take_news(&mut self, now: u64) -> Vec<News> {
        let (mut fresh, doubted) = (std::mem::take(&mut self.fresh), std::mem::take(&mut self.doubted));
        let mut candidates = FxHashMap::<_, VecDeque<&Entry>>::default();
        doubted
            .iter()
            .for_each(|entry| candidates.entry((entry.identity(), entry.event.tick)).or_default().push_back(entry));
        let mut claim = |entry: &Entry| {
            let (identity, tick) = (entry.identity(), entry.event.tick);
            let mut nearest_first = (0..=SLACK).flat_map(|shift| [tick.saturating_sub(shift), tick + shift]);
            nearest_first.find_map(|tick| Some(candidates.get_mut(&(identity, tick))?.pop_front()?.id))
        };
        let tell = |kind, entry: &Entry| News { kind, id: entry.id, event: entry.event.clone() };
        let mut added = Vec::new();
        for entry in &mut fresh {
            entry.id = claim(entry).unwrap_or_else(|| {
                self.last_id += 1;
                added.push(News { id: self.last_id, ..tell(NewsKind::Added, entry) });
                self.last_id
            });
        }
        let mut news: Vec<_> =
            candidates.into_values().flatten().map(|entry| tell(NewsKind::Cancelled, entry)).collect();
        news.sort_by_key(|news| news.id);
        news.append(&mut added);
        self.told.append(&mut fresh);
        let settled = self.confirmed.max(now.saturating_sub(HORIZON));
        news.extend(
            std::iter::from_fn(|| self.told.pop_front_if(|entry| entry.event.tick <= settled))
                .map(|entry| tell(NewsKind::Confirmed, &entry)),
        );
        news
    }
}

/// # News
impl World {
    /// What has been added, cancelled and confirmed since the last call. Call it once a frame, after any replay.
    ///
    /// An event is added once however often it is replayed, also if that shifts it by up to three ticks or gives a
    /// keyed spawn other handles. This changes no simulation state.
    pub fn news(&mut self) -> Vec<News> {
        self.journal.take_news(self.tick())
    }

    /// Promises that the world will not be rolled back to before a tick, which confirms the events up to it.
    pub fn confirm(&mut self, tick: u64) {
        self.journal.confirmed = self.journal.confirmed.max(tick.min(self.tick()));
    }

    pub(crate) fn who(&self, node: NodeHandle) -> Who {
        let keyed = self
            .nodes
            .find(node)
            .and_then(|node| node.origin)
            .and_then(|(spawn, at)| Some(Who::Keyed(self.spawns[spawn].key?, at)));
        keyed.or_else(|| self.journal.departed.get(&node).copied()).unwrap_or(Who::Handle(node.to_bits()))
    }

    /// The node that is known so now, which may have been despawned.
    #[cfg(feature = "audio")]
    pub(crate) fn node_named(&self, who: Who) -> Option<NodeHandle> {
        match who {
            Who::Keyed(key, at) => {
                self.spawns[*self.loose.keys.get(&key)?].nodes.get(at.map_or(0, |at| 1 + at as usize)).copied()
            }
            Who::Handle(bits) => NodeHandle::from_bits(bits).ok(),
        }
    }

    pub(crate) fn note_departure(&mut self, node: NodeHandle) {
        if let keyed @ Who::Keyed(..) = self.who(node) {
            self.journal.departed.insert(node, keyed);
        }
    }

    pub(crate) fn log_events(&mut self) {
        let signals = if self.loose.signals.is_empty() {
            Vec::new()
        } else {
            Arc::unwrap_or_clone(std::mem::take(&mut self.loose.signals))
        };
        let colliders = self.physics.events().iter().map(|event| event.parties.map(|party| party.collider.to_bits()));
        let all = signals.into_iter().map(|signal| (signal, [0; 2])).chain(self.events().zip(colliders));
        let entry = |(event, colliders): (Event, [u64; 2])| {
            let parties =
                [0, 1].map(|side| event.nodes[side].map_or(Who::Handle(colliders[side]), |node| self.who(node)));
            Entry { event: Event { tick: self.tick(), ..event }, parties, id: 0 }
        };
        let (entries, oldest): (Vec<_>, _) = (all.map(entry).collect(), self.tick().saturating_sub(HORIZON));
        self.journal.fresh.extend(entries);
        while self.journal.fresh.pop_front_if(|entry| entry.event.tick <= oldest).is_some() {}
        self.journal.departed.clear();
    }
}
