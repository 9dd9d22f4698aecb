//! Everything that changes a shared table, under its lock.
//!
//! What a reader may be looking at is never overwritten. It is unlinked and queued, and its memory, its slot
//! included, is used again only when its epoch has passed.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::SharedTable;
use super::page::{ELSEWHERE, PAGE, PAGES, Page, Slot, VACANT};
use super::sync::MutexGuard;
use crate::free::FreeSlots;
use crate::note::{Note, Notes};
use crate::{Handle, HandleError, Kind, Problem, validator};

/// Unlinked things that trigger a collection. Each collection interrupts the running readers once.
const BATCH: usize = 1024;

enum Unlinked<T> {
    /// The value that lies in this slot.
    Value(u32),
    /// A replacement.
    Boxed(*mut Slot<T>),
    /// The slot itself, and with it any value that still lies there.
    Slot {
        slot: u32,
        filled: bool,
    },
    Page(*mut Page<T>),
}

/// What only writers need to know.
pub(super) struct Books<T> {
    /// How many objects each slot has held.
    counts: Vec<u32>,
    /// How many slots of each page are not free.
    taken: Vec<u32>,
    free: FreeSlots,
    pub live: usize,
    pub notes: Notes,
    /// With the epoch of each, oldest first.
    queue: VecDeque<(u64, Unlinked<T>)>,
    queued_since_collection: usize,
}

impl<T> Default for Books<T> {
    fn default() -> Self {
        let (counts, taken, free, notes, queue) = Default::default();
        Self { counts, taken, free, live: 0, notes, queue, queued_since_collection: 0 }
    }
}

pub(super) struct Writer<'a, T, K> {
    pub table: &'a SharedTable<T, K>,
    pub books: MutexGuard<'a, Books<T>>,
}

impl<'a, T, K> Writer<'a, T, K> {
    pub fn slots(&self) -> usize {
        self.books.counts.len()
    }

    pub fn room(&self) -> usize {
        PAGE * PAGES - self.slots() + self.books.free.len()
    }

    pub fn bytes(&self) -> usize {
        let books = &*self.books;
        let pages = (0..books.taken.len()).filter(|number| self.page(number * PAGE).is_some()).count();
        let queue = books.queue.capacity() * size_of::<(u64, Unlinked<T>)>();
        let lists = (books.counts.capacity() + books.taken.capacity()) * 4 + books.free.bytes() + books.notes.bytes();
        pages * size_of::<Page<T>>() + PAGES * size_of::<usize>() + queue + lists
    }

    #[inline]
    fn page(&self, slot: usize) -> Option<&'a Page<T>> {
        // SAFETY: the lock is held, and no caller keeps the page beyond its own use of this writer.
        unsafe { self.table.directory.page(slot) }
    }

    #[inline]
    fn key(&self, slot: usize) -> u64 {
        self.page(slot).map_or(VACANT, |page| page.slots[slot % PAGE].key.load(Relaxed))
    }

    /// The handle that is live or reserved in a slot.
    pub fn handle_at(&self, slot: usize) -> Option<Handle<K>> {
        Some(self.key(slot)).filter(|&key| key != VACANT).map(|key| Handle::unchecked(key & !ELSEWHERE))
    }

    #[inline]
    fn queue(&mut self, unlinked: Unlinked<T>) {
        self.books.queue.push_back((self.table.epochs.current(), unlinked));
        self.books.queued_since_collection += 1;
    }

    #[inline]
    pub fn unlink_object(&mut self, slot: usize) {
        let page = self.page(slot).expect("a taken slot has a page");
        let filled = self.key(slot) & ELSEWHERE == 0;
        page.slots[slot % PAGE].key.store(VACANT, Release);
        // The link to a replacement stays until the slot is freed: a reader that saw the key may be about to follow it.
        let boxed = if filled { ptr::null_mut() } else { page.replacements[slot % PAGE].load(Relaxed) };
        if !boxed.is_null() {
            self.queue(Unlinked::Boxed(boxed));
        }
        self.queue(Unlinked::Slot { slot: slot as u32, filled });
        self.books.live -= 1;
    }

    /// Ends a write. Values are dropped after the lock is released, so a destructor may panic or use the table.
    #[inline]
    pub fn finish(self) {
        if self.books.queued_since_collection >= BATCH {
            self.collect();
        }
    }

    pub fn collect(mut self) {
        let values = if self.books.queue.is_empty() { Vec::new() } else { self.release(self.table.epochs.advance()) };
        drop(self);
        drop(values);
    }

    /// Frees what was unlinked before `epoch`, which no reader can see, and returns the values among it.
    pub fn release(&mut self, epoch: u64) -> Vec<T> {
        let mut values = Vec::new();
        let mut keep = |value: T| values.extend(std::mem::needs_drop::<T>().then_some(value));
        self.books.queued_since_collection = 0;
        while let Some((_, unlinked)) = self.books.queue.pop_front_if(|entry| entry.0 < epoch) {
            let (slot, filled) = match unlinked {
                Unlinked::Value(slot) => (slot as usize, true),
                Unlinked::Slot { slot, filled } => (slot as usize, filled),
                Unlinked::Boxed(boxed) => {
                    // SAFETY: `replace` filled and boxed it, it is queued once, and no reader can see it.
                    keep(unsafe { Box::from_raw(boxed).value.into_inner().assume_init() });
                    continue;
                }
                Unlinked::Page(page) => {
                    // SAFETY: the directory handed the box over, and no reader can see it.
                    drop(unsafe { Box::from_raw(page) });
                    continue;
                }
            };
            let page = self.page(slot).expect("a taken slot has a page");
            if filled {
                // SAFETY: the slot was filled, its value is queued once, and no reader can see it.
                keep(page.slots[slot % PAGE].value.with_mut(|value| unsafe { (*value).assume_init_read() }));
            }
            if matches!(unlinked, Unlinked::Slot { .. }) {
                page.replacements[slot % PAGE].store(ptr::null_mut(), Relaxed);
                self.books.taken[slot / PAGE] -= 1;
                if self.books.counts[slot] != validator::LAST {
                    self.books.free.insert(slot);
                }
            }
        }
        values
    }

    pub fn unlink_empty_pages(&mut self) {
        for number in 0..self.books.taken.len() {
            if self.books.taken[number] == 0 && self.page(number * PAGE).is_some() {
                self.queue(Unlinked::Page(self.table.directory.unlink(number)));
            }
        }
        let used = (0..self.slots()).rfind(|&slot| self.key(slot) != VACANT).map_or(0, |last| last + 1);
        self.books.notes.shrink_to(used);
        self.books.counts.shrink_to_fit();
        self.books.queue.shrink_to_fit();
    }
}

impl<T, K: Kind> Writer<'_, T, K> {
    /// Takes a slot and returns its handle. The slot stays vacant to readers until it is reserved or filled.
    #[inline]
    #[track_caller]
    pub fn take_slot(&mut self) -> Result<Handle<K>, HandleError> {
        let slot = match self.books.free.take_lowest() {
            Some(slot) => slot,
            None if self.room() > 0 => {
                let books = &mut *self.books;
                books.counts.push(0);
                books.taken.resize(books.counts.len().div_ceil(PAGE), 0);
                books.counts.len() - 1
            }
            None => return Err(HandleError::full::<K>()),
        };
        if self.page(slot).is_none() {
            self.table.directory.link(slot / PAGE);
        }
        let books = &mut *self.books;
        books.counts[slot] += 1;
        books.taken[slot / PAGE] += 1;
        books.live += 1;
        books.notes.set(slot, Note::here());
        Ok(Handle::new(slot, validator::rotated(books.counts[slot], self.table.origin)))
    }

    #[track_caller]
    pub fn reserve(&mut self) -> Result<Handle<K>, HandleError> {
        let handle = self.take_slot()?;
        let page = self.page(handle.slot()).expect("a taken slot has a page");
        page.slots[handle.slot() % PAGE].key.store(handle.to_bits() | ELSEWHERE, Release);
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
        let slot = &self.page(handle.slot()).expect("a taken slot has a page").slots[handle.slot() % PAGE];
        // SAFETY: the key has not matched a handle since the slot was freed, so no reader looks at the value.
        slot.value.with_mut(|place| unsafe { place.cast::<T>().write(value) });
        slot.key.store(handle.to_bits(), Release);
    }

    /// Whether a handle has a value, or is only reserved.
    #[inline]
    pub fn is_ready(&self, handle: Handle<K>) -> Result<bool, HandleError> {
        match (self.key(handle.slot()) ^ handle.to_bits(), self.page(handle.slot())) {
            (0, _) => Ok(true),
            (ELSEWHERE, Some(page)) => Ok(!page.replacements[handle.slot() % PAGE].load(Relaxed).is_null()),
            _ => Err(self.refusal(handle)),
        }
    }

    /// Replaces the value of a handle that has one.
    pub fn replace(&mut self, handle: Handle<K>, value: T) {
        let (page, at) = (self.page(handle.slot()).expect("a taken slot has a page"), handle.slot() % PAGE);
        let old = page.replacements[at].load(Relaxed);
        page.replacements[at].store(Box::into_raw(Box::new(Slot::new(MaybeUninit::new(value)))), Release);
        page.slots[at].key.store(handle.to_bits() | ELSEWHERE, Release);
        self.queue(if old.is_null() { Unlinked::Value(handle.slot() as u32) } else { Unlinked::Boxed(old) });
    }

    #[cold]
    fn refusal(&self, handle: Handle<K>) -> HandleError {
        let count = validator::rotated(handle.validator(), !self.table.origin);
        match self.books.counts.get(handle.slot()) {
            Some(&latest) if count <= latest => {
                let label = self.books.notes.label(handle.slot()).filter(|_| count == latest);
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
        table.writer().books.counts[0] = validator::LAST - 1;

        let last = table.insert(Thing).unwrap();
        assert_eq!(last.slot(), 0);
        assert_ne!(last, first);
        table.remove(last).unwrap();
        table.collect();
        assert_eq!(table.insert(Thing).unwrap().slot(), 1);
    }
}
