//! A table of large objects that any thread may change, which also lists those that the GPU has yet to see.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ridge_handle::{Handle, Kind, SharedTable};

use crate::error::Result;

/// Locks, and ignores poison: no call panics while it holds one of the server's locks half-way through a change.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Each object is under a lock of its own.
pub(crate) struct ResourceStore<T, K> {
    pub table: SharedTable<Mutex<T>, K>,
    /// The latest handle of each slot that has changed, so this stays small however long no frame is drawn.
    ///
    /// A slot is marked under one of the table's guards, which keeps it from being reused first.
    dirty: Mutex<BTreeMap<usize, Handle<K>>>,
}

impl<T, K: Kind> ResourceStore<T, K> {
    pub fn new() -> Self {
        Self { table: SharedTable::default(), dirty: Mutex::default() }
    }

    #[track_caller]
    pub fn insert(&self, value: T) -> Result<Handle<K>> {
        let _guard = self.table.read();
        let handle = self.table.insert(Mutex::new(value))?;
        self.mark_dirty(handle);
        Ok(handle)
    }

    /// Fails unless the handle is live.
    pub fn check(&self, handle: Handle<K>) -> Result<()> {
        self.table.read().get(handle)?;
        Ok(())
    }

    pub fn read<R>(&self, handle: Handle<K>, read: impl FnOnce(&T) -> R) -> Result<R> {
        Ok(read(&lock(self.table.read().get(handle)?)))
    }

    pub fn edit(&self, handle: Handle<K>, edit: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let guard = self.table.read();
        edit(&mut lock(guard.get(handle)?))?;
        self.mark_dirty(handle);
        Ok(())
    }

    pub fn replace(&self, handle: Handle<K>, new: T) -> Result<()> {
        self.edit(handle, |old| {
            *old = new;
            Ok(())
        })
    }

    pub fn remove(&self, handle: Handle<K>) -> Result<()> {
        let guard = self.table.read();
        self.table.remove(handle)?;
        self.mark_dirty(handle);
        drop(guard);
        self.table.collect();
        Ok(())
    }

    /// Visits each slot that has changed, with its object, or with `None` if that was freed.
    pub fn drain_dirty(&self, mut visit: impl FnMut(Handle<K>, Option<&mut T>)) {
        let dirty = std::mem::take(&mut *lock(&self.dirty));
        for handle in dirty.into_values() {
            let guard = self.table.read();
            let mut object = guard.get(handle).ok().map(lock);
            visit(handle, object.as_deref_mut());
        }
        self.table.collect();
    }

    /// Has the next drain visit every object, as a new device needs.
    pub fn mark_all_dirty(&self) {
        let _guard = self.table.read();
        for handle in self.table.handles() {
            self.mark_dirty(handle);
        }
    }

    /// Has the next drain visit an object. If it was freed, its slot is dirty already.
    pub fn mark_dirty_if_live(&self, handle: Handle<K>) {
        let guard = self.table.read();
        if guard.get(handle).is_ok() {
            self.mark_dirty(handle);
        }
    }

    fn mark_dirty(&self, handle: Handle<K>) {
        lock(&self.dirty).insert(handle.slot(), handle);
    }
}
