//! Finding the slots that were written since a given time.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU64;

use super::Table;
use crate::{Handle, Kind};

const FAN_OUT: usize = 64;

/// When each slot was last written, and the same for groups of 64 and of 4,096, so that a search skips quiet ranges.
///
/// Snapshots and followers each remember a time, so a write costs the same however many there are.
pub(super) struct Stamps {
    /// A random start: it tells tables apart, and no two tables ever use the same stamp.
    origin: u64,
    clock: u64,
    levels: [Vec<u64>; 3],
}

impl Stamps {
    pub fn new() -> Self {
        let origin = (RandomState::new().hash_one(0) >> 1) | 1;
        Self { origin, clock: origin, levels: Default::default() }
    }

    pub fn now(&self) -> u64 {
        self.clock
    }

    pub fn of(&self, slot: usize) -> u64 {
        self.levels[0].get(slot).copied().unwrap_or(0)
    }

    pub fn add_slot(&mut self) {
        let mut at = self.levels[0].len();
        for level in &mut self.levels {
            level.resize(at + 1, 0);
            at /= FAN_OUT;
        }
    }

    #[inline]
    pub fn touch(&mut self, slot: usize) {
        self.clock += 1;
        self.levels[0][slot] = self.clock;
        self.levels[1][slot / FAN_OUT] = self.clock;
        self.levels[2][slot / FAN_OUT / FAN_OUT] = self.clock;
    }

    /// Lends the stamps out, so that many slots can be borrowed at once and each be stamped only if it is written.
    pub fn share<'a>(&'a mut self) -> impl Fn(usize) -> Stamp<'a> + use<'a> {
        self.clock += 1;
        let time = self.clock;
        let [slots, groups, regions] =
            self.levels.each_mut().map(|level| Cell::from_mut(&mut level[..]).as_slice_of_cells());
        move |slot| Stamp { cells: [&slots[slot], &groups[slot / FAN_OUT], &regions[slot / FAN_OUT / FAN_OUT]], time }
    }

    /// The slots written after `time`, in order.
    pub fn since(&self, time: u64) -> impl Iterator<Item = usize> {
        let [slots, groups, regions] = &self.levels;
        let written = move |level: &[u64], above: usize| {
            let first = above * FAN_OUT;
            let stamps = &level[first..level.len().min(first + FAN_OUT)];
            // All are compared before any is used, so that no load waits on a branch.
            let mut bits = stamps.iter().rfold(0u64, |bits, &stamp| bits << 1 | u64::from(stamp > time));
            std::iter::from_fn(move || {
                let lowest = NonZeroU64::new(bits)?.trailing_zeros();
                bits &= bits - 1;
                Some(first + lowest as usize)
            })
        };
        let regions = (0..regions.len()).filter(move |&region| regions[region] > time);
        regions.flat_map(move |region| written(groups, region)).flat_map(move |group| written(slots, group))
    }

    pub fn shrink_to_fit(&mut self) {
        for level in &mut self.levels {
            level.shrink_to_fit();
        }
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().map(|level| level.capacity() * 8).sum()
    }
}

/// The means to mark one slot as written.
pub(super) struct Stamp<'a> {
    /// One on each level.
    cells: [&'a Cell<u64>; 3],
    time: u64,
}

impl Stamp<'_> {
    #[inline]
    pub fn apply(&self) {
        for cell in self.cells {
            cell.set(self.time);
        }
    }
}

/// How far a follower has read a table's [changes](Table::changes). A new one has seen nothing.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    origin: u64,
    time: u64,
    slots: usize,
}

/// A slot that may differ from when the follower last looked.
pub struct Change<'a, T, K> {
    /// The slot; see [`Handle::slot`].
    pub slot: usize,
    /// What it holds now. The handle may be another than before.
    pub now: Option<(Handle<K>, &'a T)>,
    /// The slot's latest validator, or zero if it has none. Since it decides the next handle, it belongs in a checksum.
    pub validator: u32,
}

impl<T, K: Kind> Table<T, K> {
    /// The slots written, filled, emptied or restored since `cursor` last looked, each once and in order. The cursor
    /// moves to the present at once.
    ///
    /// A cursor that last looked at another table is told of every slot of both, so the follower still ends up right.
    pub fn changes<'a>(&'a self, cursor: &mut Cursor) -> impl Iterator<Item = Change<'a, T, K>> + use<'a, T, K> {
        let now = Cursor { origin: self.stamps.origin, time: self.stamps.clock, slots: self.validators.len() };
        let before = std::mem::replace(cursor, now);
        let same_table = before.origin == self.stamps.origin;
        let time = if same_table { before.time } else { 0 };
        let unknown = if same_table { 0 } else { before.slots };
        (0..unknown).chain(self.stamps.since(time).skip_while(move |&slot| slot < unknown)).map(|slot| Change {
            slot,
            now: self.at_slot(slot),
            validator: self.validators.get(slot).copied().unwrap_or(0),
        })
    }
}
