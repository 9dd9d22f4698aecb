//! A table for many threads, whose readers take no lock. Removed values are reclaimed by epochs.

mod epoch;
mod page;
mod sync;
mod writer;

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use crate::{Handle, HandleError, Kind, LeakReport, Problem, Remap, Table, Usage};
use epoch::{EpochPin, Epochs};
use page::{INDIRECT, PAGE_SLOTS, PageDirectory, SharedSlot};
use sync::Mutex;
use writer::{TableWriter, WriterState};

/// Objects by handle, for any number of threads. Lookups take no lock and never wait; writers take turns.
///
/// ```
/// # use ridge_handle::{SharedTable, kinds};
/// struct Texture(&'static str);
/// kinds! { Texture = 1 }
///
/// let textures = SharedTable::<Texture>::new();
/// let wall = textures.insert(Texture("brick"))?;
///
/// let guard = textures.read();
/// let held = guard.get(wall)?;
/// textures.replace(wall, Texture("stone"))?;
/// assert_eq!((held.0, guard.get(wall)?.0), ("brick", "stone"));
/// # Ok::<(), ridge_handle::HandleError>(())
/// ```
///
/// A removed or replaced value is dropped by a later writer, once every [`Guard`] that could have seen it is gone:
/// after each 1,024 such values, on [`SharedTable::collect`], or with the table. A guard that is kept holds them all
/// back, so keep one for a frame or a job and not for good.
pub struct SharedTable<T, K = T> {
    directory: Box<PageDirectory<T>>,
    epochs: Epochs,
    /// Where this table's validators start. It is random, so that tables refuse each other's handles.
    origin: u32,
    state: CachePadded<Mutex<WriterState<T>>>,
    owns: PhantomData<(T, fn() -> K)>,
}

/// Keeps what writers change out of the cache lines that readers load.
#[repr(align(128))]
struct CachePadded<T>(T);

// SAFETY: the raw pointers in the table own values of `T` and nothing that is tied to a thread.
unsafe impl<T: Send, K> Send for SharedTable<T, K> {}
// SAFETY: threads share `&T` through guards, and any writer may drop a `T` that another thread made.
unsafe impl<T: Send + Sync, K> Sync for SharedTable<T, K> {}

impl<T, K> Default for SharedTable<T, K> {
    fn default() -> Self {
        let origin = RandomState::new().hash_one(0) as u32;
        let state = CachePadded(Mutex::new(WriterState::default()));
        Self { directory: PageDirectory::boxed(), epochs: Epochs::new(), origin, state, owns: PhantomData }
    }
}

impl<T, K> SharedTable<T, K> {
    #[inline]
    fn writer(&self) -> TableWriter<'_, T, K> {
        // No destructor runs while the state is half-written, so a panic cannot spoil it.
        TableWriter { table: self, state: sync::lock(&self.state.0) }
    }
}

impl<T, K: Kind> SharedTable<T, K> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts reading. This is cheap enough to do for each lookup, and guards may nest.
    #[inline]
    pub fn read(&self) -> Guard<'_, T, K> {
        Guard { directory: &self.directory, _pin: self.epochs.pin(), kind: PhantomData }
    }

    /// Adds an object.
    #[inline]
    #[track_caller]
    pub fn insert(&self, value: T) -> Result<Handle<K>, HandleError> {
        let mut writer = self.writer();
        if writer.room() == 0 {
            return Err(HandleError::full::<K>());
        }
        writer.insert(value)
    }

    /// Issues a handle whose object comes later, from any thread. Until then, lookups say [`Problem::NotReady`].
    #[track_caller]
    pub fn reserve(&self) -> Result<Handle<K>, HandleError> {
        self.writer().reserve()
    }

    /// Gives a reserved handle its object.
    pub fn fill(&self, handle: Handle<K>, value: T) -> Result<(), HandleError> {
        let mut writer = self.writer();
        if writer.is_ready(handle)? {
            return Err(HandleError::new(handle, Problem::Occupied));
        }
        writer.publish(handle, value);
        Ok(())
    }

    /// Puts new content under the same handle. A reader sees the old value or the new, and may keep using the old.
    pub fn replace(&self, handle: Handle<K>, value: T) -> Result<(), HandleError> {
        let mut writer = self.writer();
        if !writer.is_ready(handle)? {
            return Err(HandleError::new(handle, Problem::NotReady));
        }
        writer.replace(handle, value);
        writer.finish();
        Ok(())
    }

    /// Frees a handle, filled or reserved, at once. Readers that hold its value may keep using that.
    #[inline]
    pub fn remove(&self, handle: Handle<K>) -> Result<(), HandleError> {
        let mut writer = self.writer();
        writer.is_ready(handle)?;
        writer.retire_object(handle.slot());
        writer.finish();
        Ok(())
    }

    /// Moves all of `saved` in under new handles, labels included; if they do not all fit, none.
    #[track_caller]
    pub fn merge(&self, saved: Table<T, K>) -> Result<Remap<K>, HandleError> {
        let mut writer = self.writer();
        if saved.len() > writer.room() {
            return Err(HandleError::full::<K>());
        }
        let mut pairs = Vec::with_capacity(saved.len());
        for (old, label, value) in saved.into_objects() {
            let new = writer.insert(value)?;
            if label.is_some() {
                writer.state.notes.entry(new.slot()).label = label;
            }
            pairs.push((old, new));
        }
        Ok(pairs.into_iter().collect())
    }

    /// Drops now the removed and replaced values that no guard can see.
    pub fn collect(&self) {
        self.writer().collect();
    }

    /// Collects, and gives back each page of 4,096 slots that holds nothing. No handle changes.
    pub fn compact(&self) {
        self.collect();
        let mut writer = self.writer();
        writer.retire_empty_pages();
        writer.collect();
    }

    /// Names an object in errors and leak reports.
    pub fn set_label(&self, handle: Handle<K>, label: impl Into<Arc<str>>) -> Result<(), HandleError> {
        // The conversion is the caller's code, so it runs before the lock is taken.
        let label = label.into();
        let mut writer = self.writer();
        writer.is_ready(handle)?;
        writer.state.notes.entry(handle.slot()).label = Some(label);
        Ok(())
    }

    /// The label of a live object. Like a write, this takes the lock.
    pub fn label(&self, handle: Handle<K>) -> Option<Arc<str>> {
        let writer = self.writer();
        writer.is_ready(handle).ok()?;
        writer.state.notes.label(handle.slot()).cloned()
    }

    /// The number of live handles, reserved ones included.
    pub fn len(&self) -> usize {
        self.writer().state.live
    }

    /// Whether no handle is live.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The live handles, reserved ones included, in slot order.
    pub fn handles(&self) -> Vec<Handle<K>> {
        let writer = self.writer();
        (0..writer.slots()).filter_map(|slot| writer.handle_at(slot)).collect()
    }

    /// How much of the table is in use.
    pub fn usage(&self) -> Usage {
        let writer = self.writer();
        Usage { kind: K::NAME, live: writer.state.live, slots: writer.slots(), bytes: writer.bytes() }
    }

    /// Lists every live handle.
    pub fn leaks(&self) -> LeakReport {
        let writer = self.writer();
        let leak = |slot| Some(writer.state.notes.get(slot).leak(writer.handle_at(slot)?));
        LeakReport((0..writer.slots()).filter_map(leak).collect())
    }
}

impl<T, K> Drop for SharedTable<T, K> {
    fn drop(&mut self) {
        let mut writer = self.writer();
        for slot in 0..writer.slots() {
            if writer.handle_at(slot).is_some() {
                writer.retire_object(slot);
            }
        }
        // Guards borrow the table, so none is left and every epoch has passed.
        drop(writer.reclaim(u64::MAX));
    }
}

/// A thread's view of a [`SharedTable`]. What it has returned stays alive until it is dropped.
pub struct Guard<'a, T, K = T> {
    directory: &'a PageDirectory<T>,
    _pin: EpochPin<'a>,
    kind: PhantomData<fn() -> K>,
}

impl<T, K: Kind> Guard<'_, T, K> {
    /// The object. A handle of another table is reported as [`Problem::Stale`]: telling the two apart takes the lock.
    #[inline]
    pub fn get(&self, handle: Handle<K>) -> Result<&T, HandleError> {
        // SAFETY: the pin lasts as long as the borrow of `self`.
        let page = unsafe { self.directory.page(handle.slot()) };
        let slot = match page.map(|page| &page.slots[handle.slot() % PAGE_SLOTS]) {
            Some(slot) if slot.key.load(Acquire) == handle.to_bits() => slot,
            _ => Self::find_indirect(self.directory, handle).map_err(|problem| HandleError::new(handle, problem))?,
        };
        // SAFETY: a key or a link is published after its value, which then stays untouched while the pin lasts.
        Ok(slot.value.with(|value| unsafe { (*value).assume_init_ref() }))
    }

    /// The slow path of a lookup, for a handle that is stale, is reserved or had its value replaced.
    #[cold]
    #[inline(never)]
    fn find_indirect(directory: &PageDirectory<T>, handle: Handle<K>) -> Result<&SharedSlot<T>, Problem> {
        // SAFETY: the caller is pinned for as long as it uses the result.
        let page = unsafe { directory.page(handle.slot()) }.ok_or(Problem::Stale)?;
        let slot = &page.slots[handle.slot() % PAGE_SLOTS];
        let link = &page.replacements[handle.slot() % PAGE_SLOTS];
        if slot.key.load(Acquire) & !INDIRECT != handle.to_bits() {
            return Err(Problem::Stale);
        }
        // If the key has come to match since the fast path read it, the handle was not ready at that time.
        // SAFETY: the slot is not reused while the pin lasts, so the link is null or to a value of this handle.
        let replacement = unsafe { link.load(Acquire).as_ref() }.ok_or(Problem::NotReady)?;
        // The first replacement takes effect when the key changes. Until then, lookups must agree on the old value.
        Ok(if slot.key.load(Acquire) == handle.to_bits() { slot } else { replacement })
    }
}
