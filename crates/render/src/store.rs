use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ridge_handle::{Handle, Kind, SharedTable};

use crate::Result;

/// No call panics while it holds one of the server's locks half-way through a change.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Large objects that any thread may change, each under a lock of its own, and which of them the GPU has yet to see.
pub(crate) struct Store<T, K> {
    pub table: SharedTable<Mutex<T>, K>,
    /// The latest handle of each slot that has changed, so this stays small however long no frame is drawn.
    ///
    /// A slot is marked under a guard, which keeps it from being reused first.
    changed: Mutex<BTreeMap<usize, Handle<K>>>,
}

impl<T, K> Default for Store<T, K> {
    fn default() -> Self {
        Self { table: SharedTable::default(), changed: Mutex::default() }
    }
}

impl<T, K: Kind> Store<T, K> {
    #[track_caller]
    pub fn insert(&self, value: T) -> Result<Handle<K>> {
        let _guard = self.table.read();
        let handle = self.table.insert(Mutex::new(value))?;
        self.mark(handle);
        Ok(handle)
    }

    pub fn check(&self, handle: Handle<K>) -> Result<()> {
        Ok(self.table.read().get(handle).map(drop)?)
    }

    pub fn read<R>(&self, handle: Handle<K>, read: impl FnOnce(&T) -> R) -> Result<R> {
        Ok(read(&lock(self.table.read().get(handle)?)))
    }

    pub fn edit(&self, handle: Handle<K>, edit: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let guard = self.table.read();
        edit(&mut lock(guard.get(handle)?))?;
        self.mark(handle);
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
        self.mark(handle);
        drop(guard);
        self.table.collect();
        Ok(())
    }

    /// Shows the follower each slot that has changed, with what it now holds.
    pub fn drain(&self, mut follow: impl FnMut(Handle<K>, Option<&mut T>)) {
        let changed = std::mem::take(&mut *lock(&self.changed));
        changed
            .into_values()
            .for_each(|handle| follow(handle, self.table.read().get(handle).ok().map(lock).as_deref_mut()));
        self.table.collect();
    }

    /// For a follower that starts afresh.
    pub fn mark_all(&self) {
        let _guard = self.table.read();
        self.table.handles().into_iter().for_each(|handle| self.mark(handle));
    }

    fn mark(&self, handle: Handle<K>) {
        lock(&self.changed).insert(handle.slot(), handle);
    }
}
