//! Which events the game has been told of, and what rollbacks have made of those.

use std::collections::VecDeque;
use std::mem::{Discriminant, discriminant};
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Deref;
use std::sync::Arc;

use ridge_data::glam::IVec3;
use ridge_data::{Vec3, digest};
use rustc_hash::{FxHashMap, FxHashSet};

use super::lineage::{EventLog, HORIZON};
use crate::sim::events::{Event, IdentifiedEvent, What};
use crate::sim::spawns::StableId;

/// A correction often shifts an event a little. Within this many ticks, and this many metres, it is still the same one.
const TICK_TOLERANCE: u64 = 3;
const DISTANCE_TOLERANCE: f32 = 1.0;

/// What has become of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewsKind {
    /// It is new, from a first run or from a replay: start its effect.
    Added,
    /// It was added, and the timeline no longer has it: stop its effect.
    Cancelled,
    /// It was added, and can no longer be rolled back.
    Confirmed,
}

/// A change in what is known to have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct News {
    /// The change.
    pub kind: NewsKind,
    /// The same in every news of one event, to find its effect by.
    pub id: u64,
    /// The event, as it was last simulated.
    pub event: Event,
}

/// An event of a step, which is shared with the log.
struct LoggedEvent {
    step: Arc<[IdentifiedEvent]>,
    index: usize,
}

impl Deref for LoggedEvent {
    type Target = IdentifiedEvent;

    fn deref(&self) -> &IdentifiedEvent {
        &self.step[self.index]
    }
}

/// An event that has been added.
struct Reported {
    id: u64,
    latest: LoggedEvent,
    /// Where it was when it was added, and so where its effect is.
    point: Vec3,
}

impl Reported {
    fn news(&self, kind: NewsKind) -> News {
        News { kind, id: self.id, event: self.latest.event.clone() }
    }
}

/// It is not rewound: it remembers what the game was told of futures that have been rolled away.
#[derive(Default)]
pub(super) struct Journal {
    /// Added and not yet confirmed, in order of tick.
    open: VecDeque<Reported>,
    /// The timeline as it was at the last news.
    reported_log: EventLog,
    reported_tick: u64,
    /// Up to this tick, the present timeline is the one that was reported.
    last_shared_tick: u64,
    /// Up to this tick, the reported timeline has passed the horizon, and so is final.
    last_final_tick: u64,
    /// The game has promised not to roll back to before this tick.
    confirmed_tick: u64,
    last_id: u64,
}

impl Journal {
    pub fn confirm(&mut self, tick: u64) {
        self.confirmed_tick = self.confirmed_tick.max(tick);
    }

    /// A load counts as a restore.
    pub fn before_restore(&mut self, now: u64) {
        self.last_final_tick = self.last_final_tick.max(self.last_shared_tick.min(now.saturating_sub(HORIZON)));
    }

    /// Going back and then forwards again to the same timeline leaves nothing to tell.
    pub fn after_restore(&mut self, log: &EventLog, now: u64) {
        self.confirmed_tick = self.confirmed_tick.min(now);
        self.last_shared_tick = self.last_common_tick(log, now);
    }

    /// Walks back through both logs to the last step that they share.
    fn last_common_tick(&self, log: &EventLog, now: u64) -> u64 {
        let mut common = self.reported_tick.min(now);
        // Ticks that either log has forgotten cannot be compared. They count as shared if they were final.
        let unknown_up_to =
            self.reported_tick.saturating_sub(HORIZON).max(self.last_final_tick.min(now.saturating_sub(HORIZON)));
        while common > unknown_up_to {
            match [&self.reported_log, log].map(|log| log.range(unknown_up_to + 1..=common).next_back()) {
                [None, None] => break,
                [Some((_, reported)), Some((_, present))] if Arc::ptr_eq(reported, present) => break,
                latest => common = latest.into_iter().flatten().map(|(&tick, _)| tick - 1).max().unwrap_or(0),
            }
        }
        common
    }

    pub fn take_news(&mut self, log: &EventLog, now: u64) -> Vec<News> {
        let standing = self.open.partition_point(|reported| reported.latest.event.tick <= self.last_shared_tick);
        let mut rolled_away = RolledAway::new(self.open.split_off(standing));
        let mut fresh = Vec::new();
        for (_, step) in log.range((Excluded(self.last_shared_tick), Unbounded)) {
            fresh.extend((0..step.len()).map(|index| LoggedEvent { step: step.clone(), index }));
        }
        let earlier_runs = rolled_away.pair_with(&fresh);

        let mut added = Vec::new();
        for (latest, earlier) in fresh.into_iter().zip(earlier_runs) {
            self.open.push_back(match earlier {
                Some(earlier) => Reported { latest, ..earlier },
                None => {
                    self.last_id += 1;
                    let reported = Reported { id: self.last_id, point: point_of(&latest), latest };
                    added.push(reported.news(NewsKind::Added));
                    reported
                }
            });
        }
        let mut news: Vec<_> = rolled_away.unpaired().map(|reported| reported.news(NewsKind::Cancelled)).collect();
        news.sort_by_key(|news| news.id);
        news.append(&mut added);

        let final_tick = self.confirmed_tick.max(now.saturating_sub(HORIZON));
        while let Some(reported) = self.open.pop_front_if(|reported| reported.latest.event.tick <= final_tick) {
            news.push(reported.news(NewsKind::Confirmed));
        }
        self.reported_log = log.clone();
        self.reported_tick = now;
        self.last_shared_tick = now;
        self.last_final_tick = 0;
        news
    }
}

/// All that must be equal for two runs of an event to be the same one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    sort: Discriminant<What>,
    /// Of a signal's name and payload.
    contents: u64,
    sides: [StableId; 2],
}

impl Identity {
    fn of(&IdentifiedEvent { ref event, sides: [a, b] }: &IdentifiedEvent) -> Self {
        let contents = if let What::Signal { name, .. } = &event.what { digest(&(name, &event.payload)) } else { 0 };
        Self { sort: discriminant(&event.what), contents, sides: [a.min(b), a.max(b)] }
    }
}

fn point_of(identified: &IdentifiedEvent) -> Vec3 {
    identified.event.point().unwrap_or_default()
}

/// A point within the tolerance of another is in the same cell or in one of the 26 round it.
fn cell_of(point: Vec3) -> IVec3 {
    (point / DISTANCE_TOLERANCE).floor().as_ivec3()
}

/// Events that were added and then rolled away, in case a replay has had them again.
struct RolledAway {
    /// `None` for one that has been paired.
    events: Vec<Option<Reported>>,
    /// Indices into `events`.
    by_place: FxHashMap<(Identity, u64, IVec3), VecDeque<u32>>,
    /// The identities and ticks among those, to rule most searches out.
    identities_and_ticks: FxHashSet<(Identity, u64)>,
}

impl RolledAway {
    fn new(events: VecDeque<Reported>) -> Self {
        let mut rolled_away = Self {
            events: Vec::with_capacity(events.len()),
            by_place: FxHashMap::default(),
            identities_and_ticks: FxHashSet::default(),
        };
        for (reported, index) in events.into_iter().zip(0..) {
            let (identity, tick) = (Identity::of(&reported.latest), reported.latest.event.tick);
            rolled_away.identities_and_ticks.insert((identity, tick));
            rolled_away.by_place.entry((identity, tick, cell_of(reported.point))).or_default().push_back(index);
            rolled_away.events.push(Some(reported));
        }
        rolled_away
    }

    /// Takes the earlier run of each event, if it has one. Those that have shifted least choose first.
    fn pair_with(&mut self, events: &[LoggedEvent]) -> Vec<Option<Reported>> {
        let mut pairs: Vec<_> = events.iter().map(|_| None).collect();
        if self.by_place.is_empty() {
            return pairs;
        }
        for shift in 0..=TICK_TOLERANCE {
            for reach in [0, 1] {
                for (event, pair) in events.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
                    let ticks = [event.event.tick.saturating_sub(shift), event.event.tick + shift];
                    *pair = ticks.into_iter().find_map(|tick| self.take_near(event, tick, reach));
                }
            }
        }
        pairs
    }

    /// Looks in the cells up to `reach` from the event's own.
    fn take_near(&mut self, event: &IdentifiedEvent, tick: u64, reach: i32) -> Option<Reported> {
        let (identity, point) = (Identity::of(event), point_of(event));
        self.identities_and_ticks.get(&(identity, tick))?;
        let steps = -reach..=reach;
        let offsets = steps.clone().flat_map(|x| steps.clone().map(move |y| (x, y)));
        offsets.flat_map(|(x, y)| steps.clone().map(move |z| IVec3::new(x, y, z))).find_map(|offset| {
            let candidates = self.by_place.get_mut(&(identity, tick, cell_of(point).wrapping_add(offset)))?;
            let is_near = |&index: &u32| {
                self.events[index as usize]
                    .as_ref()
                    .is_some_and(|earlier| earlier.point.distance(point) <= DISTANCE_TOLERANCE)
            };
            let index = candidates.remove(candidates.iter().position(is_near)?)?;
            self.events[index as usize].take()
        })
    }

    fn unpaired(self) -> impl Iterator<Item = Reported> {
        self.events.into_iter().flatten()
    }
}
