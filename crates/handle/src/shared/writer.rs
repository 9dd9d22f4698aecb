//! Everything that changes a shared table, under its lock.
//!
//! What a reader may be looking at is never overwritten. It is unlinked and retired, and its memory, its slot
//! included, is reclaimed only when its epoch has passed.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::SharedTable;
use super::page::{INDIRECT, MAX_PAGES, PAGE_SLOTS, Page, SharedSlot, VACANT};
use super::sync::MutexGuard;
use crate::free::FreeSlots;
use crate::note::{Note, Notes};
use crate::{Handle, HandleError, Kind, Problem, validator};

/// The number of retired things that triggers a collection. Each collection interrupts the running readers once.
const COLLECT_AFTER: usize = 1024;

/// Something that new readers cannot reach, and that waits until no earlier reader can see it.
enum Retired<T> {
    /// The value that lies in this slot.
    Value(u32),
    /// A value that replaced another.
    Boxed(*mut SharedSlot<T>),
    /// The slot itself, and with it any value that still lies there.
    Slot {
        slot: u32,
        filled: bool,
    },
    Page(*mut Page<T>),
}

/// What only writers need to know.
pub(super) struct WriterState<T> {
    /// How many objects each slot has held.
    generations: Vec<u32>,
    /// How many slots of each page are not free.
    used_in_page: Vec<u32>,
    free: FreeSlots,
    pub live: usize,
    pub notes: Notes,
    /// What has been retired, with the epoch of each, oldest first.
    queue: VecDeque<(u64, Retired<T>)>,
    retired_since_collection: usize,
}

impl<T> Default for WriterState<T> {
    fn default() -> Self {
        Self {
            generations: Vec::new(),
            used_in_page: Vec::new(),
            free: FreeSlots::default(),
            live: 0,
            notes: Notes::default(),
            queue: VecDeque::new(),
            retired_since_collection: 0,
        }
    }
}

pub(super) struct TableWriter<'a, T, K> {
    pub table: &'a SharedTable<T, K>,
    pub state: MutexGuard<'a, WriterState<T>>,
}

impl<'a, T, K> TableWriter<'a, T, K> {
    pub fn slots(&self) -> usize {
        self.state.generations.len()
    }

    pub fn room(&self) -> usize {
        PAGE_SLOTS * MAX_PAGES - self.slots() + self.state.free.len()
    }

    pub fn bytes(&self) -> usize {
        let state = &*self.state;
        let pages = (0..state.used_in_page.len()).filter(|number| self.page(number * PAGE_SLOTS).is_some()).count();
        let queue = state.queue.capacity() * size_of::<(u64, Retired<T>)>();
        let lists = (state.generations.capacity() + state.used_in_page.capacity()) * 4
            + state.free.bytes()
            + state.notes.bytes();
        pages * size_of::<Page<T>>() + MAX_PAGES * size_of::<usize>() + queue + lists
    }

    #[inline]
    fn page(&self, slot: usize) -> Option<&'a Page<T>> {
        // SAFETY: the lock is held, and no caller keeps the page beyond its own use of this writer.
        unsafe { self.table.directory.page(slot) }
    }

    #[inline]
    fn key(&self, slot: usize) -> u64 {
        self.page(slot).map_or(VACANT, |page| page.slots[slot % PAGE_SLOTS].key.load(Relaxed))
    }

    /// The handle that is live or reserved in a slot.
    pub fn handle_at(&self, slot: usize) -> Option<Handle<K>> {
        let key = self.key(slot);
        (key != VACANT).then(|| Handle::unchecked(key & !INDIRECT))
    }

    #[inline]
    fn retire(&mut self, retired: Retired<T>) {
        self.state.queue.push_back((self.table.epochs.current(), retired));
        self.state.retired_since_collection += 1;
    }

    #[inline]
    pub fn retire_object(&mut self, slot: usize) {
        let page = self.page(slot).expect("a taken slot has a page");
        let filled = self.key(slot) & INDIRECT == 0;
        page.slots[slot % PAGE_SLOTS].key.store(VACANT, Release);
        // The link to a replacement stays until the slot is freed: a reader that saw the key may be about to follow it.
        let boxed = if filled { ptr::null_mut() } else { page.replacements[slot % PAGE_SLOTS].load(Relaxed) };
        if !boxed.is_null() {
            self.retire(Retired::Boxed(boxed));
        }
        self.retire(Retired::Slot { slot: slot as u32, filled });
        self.state.live -= 1;
    }

    /// Ends a write. Values are dropped after the lock is released, so a destructor may panic or use the table.
    #[inline]
    pub fn finish(self) {
        if self.state.retired_since_collection >= COLLECT_AFTER {
            self.collect();
        }
    }

    pub fn collect(mut self) {
        let values = if self.state.queue.is_empty() { Vec::new() } else { self.reclaim(self.table.epochs.advance()) };
        drop(self);
        drop(values);
    }

    /// Frees what was retired before `epoch`, which no reader can see, and returns the values among it.
    pub fn reclaim(&mut self, epoch: u64) -> Vec<T> {
        let mut values = Vec::new();
        let mut drop_later = |value: T| {
            if std::mem::needs_drop::<T>() {
                values.push(value);
            }
        };
        self.state.retired_since_collection = 0;
        while let Some((_, retired)) = self.state.queue.pop_front_if(|(retired_in, _)| *retired_in < epoch) {
            let (slot, filled) = match retired {
                Retired::Value(slot) => (slot as usize, true),
                Retired::Slot { slot, filled } => (slot as usize, filled),
                Retired::Boxed(boxed) => {
                    // SAFETY: `replace` filled and boxed it, it is retired once, and no reader can see it.
                    drop_later(unsafe { Box::from_raw(boxed).value.into_inner().assume_init() });
                    continue;
                }
                Retired::Page(page) => {
                    // SAFETY: the directory handed the box over, and no reader can see it.
                    drop(unsafe { Box::from_raw(page) });
                    continue;
                }
            };
            let page = self.page(slot).expect("a taken slot has a page");
            if filled {
                // SAFETY: the slot was filled, its value is retired once, and no reader can see it.
                drop_later(
                    page.slots[slot % PAGE_SLOTS].value.with_mut(|value| unsafe { (*value).assume_init_read() }),
                );
            }
            if matches!(retired, Retired::Slot { .. }) {
                page.replacements[slot % PAGE_SLOTS].store(ptr::null_mut(), Relaxed);
                self.state.used_in_page[slot / PAGE_SLOTS] -= 1;
                if self.state.generations[slot] != validator::LAST {
                    self.state.free.insert(slot);
                }
            }
        }
        values
    }

    pub fn retire_empty_pages(&mut self) {
        for number in 0..self.state.used_in_page.len() {
            if self.state.used_in_page[number] == 0 && self.page(number * PAGE_SLOTS).is_some() {
                self.retire(Retired::Page(self.table.directory.unlink(number)));
            }
        }
        let used = (0..self.slots()).rfind(|&slot| self.key(slot) != VACANT).map_or(0, |last| last + 1);
        self.state.notes.shrink_to(used);
        self.state.generations.shrink_to_fit();
        self.state.queue.shrink_to_fit();
    }
}

impl<T, K: Kind> TableWriter<'_, T, K> {
    /// Takes a slot and returns its handle. The slot stays vacant to readers until it is reserved or filled.
    #[inline]
    #[track_caller]
    pub fn take_slot(&mut self) -> Result<Handle<K>, HandleError> {
        let slot = match self.state.free.take_lowest() {
            Some(slot) => slot,
            None if self.room() > 0 => {
                let state = &mut *self.state;
                state.generations.push(0);
                state.used_in_page.resize(state.generations.len().div_ceil(PAGE_SLOTS), 0);
                state.generations.len() - 1
            }
            None => return Err(HandleError::full::<K>()),
        };
        if self.page(slot).is_none() {
            self.table.directory.link(slot / PAGE_SLOTS);
        }
        let state = &mut *self.state;
        state.generations[slot] += 1;
        state.used_in_page[slot / PAGE_SLOTS] += 1;
        state.live += 1;
        state.notes.set(slot, Note::here());
        Ok(Handle::new(slot, validator::rotated(state.generations[slot], self.table.origin)))
    }

    #[track_caller]
    pub fn reserve(&mut self) -> Result<Handle<K>, HandleError> {
        let handle = self.take_slot()?;
        let page = self.page(handle.slot()).expect("a taken slot has a page");
        page.slots[handle.slot() % PAGE_SLOTS].key.store(handle.to_bits() | INDIRECT, Release);
        Ok(handle)
    }

    #[inline]
    #[track_caller]
    pub fn insert(&mut self, value: T) -> Result<Handle<K>, HandleError> {
        let handle = self.take_slot()?;
        self.publish(handle, value);
        Ok(handle)
    }

    /// Fills the slot of a handle that has had no value yet.
    #[inline]
    pub fn publish(&mut self, handle: Handle<K>, value: T) {
        let slot = &self.page(handle.slot()).expect("a taken slot has a page").slots[handle.slot() % PAGE_SLOTS];
        // SAFETY: the key has not matched a handle since the slot was freed, so no reader looks at the value.
        slot.value.with_mut(|place| unsafe { place.cast::<T>().write(value) });
        slot.key.store(handle.to_bits(), Release);
    }

    /// Whether a handle has a value, or is only reserved.
    #[inline]
    pub fn is_ready(&self, handle: Handle<K>) -> Result<bool, HandleError> {
        let key = self.key(handle.slot());
        if key == handle.to_bits() {
            return Ok(true);
        }
        if key ^ handle.to_bits() == INDIRECT
            && let Some(page) = self.page(handle.slot())
        {
            return Ok(!page.replacements[handle.slot() % PAGE_SLOTS].load(Relaxed).is_null());
        }
        Err(self.lookup_error(handle))
    }

    /// Replaces the value of a handle that has one.
    pub fn replace(&mut self, handle: Handle<K>, value: T) {
        let page = self.page(handle.slot()).expect("a taken slot has a page");
        let index = handle.slot() % PAGE_SLOTS;
        let old = page.replacements[index].load(Relaxed);
        page.replacements[index].store(Box::into_raw(Box::new(SharedSlot::new(MaybeUninit::new(value)))), Release);
        page.slots[index].key.store(handle.to_bits() | INDIRECT, Release);
        self.retire(if old.is_null() { Retired::Value(handle.slot() as u32) } else { Retired::Boxed(old) });
    }

    #[cold]
    fn lookup_error(&self, handle: Handle<K>) -> HandleError {
        let generation = validator::rotated(handle.validator(), !self.table.origin);
        match self.state.generations.get(handle.slot()) {
            Some(&latest) if generation <= latest => {
                let label = self.state.notes.label(handle.slot()).filter(|_| generation == latest);
                HandleError::new(handle, Problem::Stale).labelled(label.cloned())
            }
            _ => HandleError::new(handle, Problem::Foreign),
        }
    }
}

#[cfg(all(test, not(ridge_loom)))]
mod tests {
    use super::*;

    struct Thing;
    crate::kinds! { Thing = 1 }

    #[test]
    fn a_slot_is_retired_when_its_count_runs_out() {
        let table = SharedTable::<Thing>::new();
        let first = table.insert(Thing).unwrap();
        table.remove(first).unwrap();
        table.collect();
        table.writer().state.generations[0] = validator::LAST - 1;

        let last = table.insert(Thing).unwrap();
        assert_eq!(last.slot(), 0);
        assert_ne!(last, first);
        table.remove(last).unwrap();
        table.collect();
        assert_eq!(table.insert(Thing).unwrap().slot(), 1);
    }
}
