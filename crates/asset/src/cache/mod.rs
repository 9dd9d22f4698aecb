//! One load for each file, however many want it.
//!
//! Ownership does the bookkeeping. Requests and claims own a [`Load`], and loads own their [`Entry`]; the cache and
//! the workers hold only weak references. So the work stops, and the file is evicted, when the last owner drops.

mod claim;
mod files;
mod load;
mod pool;
mod request;
mod watcher;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use ridge_data::ContentHash;

pub use claim::{Claim, Revision};
pub(crate) use files::{Dependency, Files};
pub use request::Request;
pub use watcher::{Reloaded, Watcher};

use crate::Source;
use crate::error::Result;
use files::Reads;
use load::Load;
use pool::Pool;

type Erased = Arc<dyn Any + Send + Sync>;

/// Makes an asset. It is run again for each version of a watched file.
type Import = Arc<dyn Fn(&Files) -> Result<Erased> + Send + Sync>;

/// No lock here is held while a source, a decoder or an asset's `Drop` could panic half-way through a change.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What an asset is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    File(PathBuf),
    /// Part of a file, which another file or a later version may have too.
    Content(ContentHash),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    name: Name,
    kind: TypeId,
    /// Whatever else changes the result.
    options: String,
}

/// An order for an asset of type `T`.
pub(crate) struct Recipe<T> {
    key: Key,
    import: Import,
    makes: std::marker::PhantomData<fn() -> T>,
}

impl<T: Send + Sync + 'static> Recipe<T> {
    pub fn new(
        name: Name,
        options: impl std::fmt::Debug,
        import: impl Fn(&Files) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self {
            key: Key { name, kind: TypeId::of::<T>(), options: format!("{options:?}") },
            import: Arc::new(move |files| Ok(Arc::new(import(files)?))),
            makes: std::marker::PhantomData,
        }
    }
}

/// What all the versions of one asset have in common.
struct Entry {
    key: Key,
    /// Random, so that it also differs between caches.
    id: u64,
    cache: Weak<Cache>,
    /// The newest version, and how many there have been.
    latest: Mutex<(Weak<Load>, u64)>,
    /// Only what the user asked for is watched. What that depends on is followed through it.
    watched: OnceLock<Import>,
    /// By the last load that succeeded.
    reads: Mutex<Option<Reads>>,
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(cache) = self.cache.upgrade() {
            let mut entries = lock(&cache.entries);
            // A new request may have put another entry here already.
            if entries.get(&self.key).is_some_and(|entry| entry.strong_count() == 0) {
                entries.remove(&self.key);
            }
        }
    }
}

pub(crate) struct Cache {
    source: Box<dyn Source>,
    entries: Mutex<HashMap<Key, Weak<Entry>>>,
    pool: Arc<Pool>,
    /// Counts the watched loads that have succeeded, so that a watcher knows when to look for new ones.
    arrivals: AtomicU64,
}

/// A cache, and whether its user allows it threads.
#[derive(Clone)]
pub(crate) struct Loader {
    cache: Arc<Cache>,
    pub threads: bool,
}

impl Loader {
    pub fn new(source: impl Source) -> Self {
        let (entries, pool, arrivals) = Default::default();
        Self { cache: Arc::new(Cache { source: Box::new(source), entries, pool, arrivals }), threads: true }
    }

    /// Starts a load that a [`Watcher`] follows.
    pub fn request<T: Send + Sync + 'static, U: 'static>(
        &self,
        file: PathBuf,
        Recipe { key, import, .. }: Recipe<T>,
        finish: fn(Claim<T>) -> U,
    ) -> Request<U> {
        let entry = self.entry(key);
        entry.watched.get_or_init(|| import.clone());
        Request::new(file, self.begin(entry, import), move |load, value| finish(Claim::new(load, value)))
    }

    /// The names of all that is held or loading, sorted.
    pub fn held(&self) -> Vec<String> {
        let name = |key: &Key| match &key.name {
            Name::File(path) => path.display().to_string(),
            Name::Content(hash) => format!("#{hash}"),
        };
        let mut names: Vec<_> = lock(&self.cache.entries).keys().map(name).collect();
        names.sort();
        names
    }

    fn entry(&self, key: Key) -> Arc<Entry> {
        let mut entries = lock(&self.cache.entries);
        entries.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (id, cache) = (RandomState::new().hash_one(0), Arc::downgrade(&self.cache));
            let (latest, watched, reads) = Default::default();
            let entry = Arc::new(Entry { key: key.clone(), id, cache, latest, watched, reads });
            entries.insert(key, Arc::downgrade(&entry));
            entry
        })
    }

    /// Joins the newest version unless that failed or its files have changed, and otherwise starts another.
    fn begin(&self, entry: Arc<Entry>, import: Import) -> load::Wanted {
        let load = {
            let mut latest = lock(&entry.latest);
            latest.0.upgrade().filter(|load| load.is_current(&*self.cache.source)).unwrap_or_else(|| {
                let load = Load::new(entry.clone(), latest.1, self.clone(), import);
                *latest = (Arc::downgrade(&load), latest.1 + 1);
                load
            })
        };
        let attended = load.is_taken() || self.threads && self.cache.pool.submit(&load);
        load::Wanted { load, attended }
    }

    fn note_success(&self, entry: &Entry, reads: &Reads) {
        if entry.watched.get().is_some() {
            *lock(&entry.reads) = Some(reads.clone());
            self.cache.arrivals.fetch_add(1, Relaxed);
        }
    }
}
