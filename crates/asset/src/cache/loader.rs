//! The table of the assets that are held or loading, and the choice between sharing a task and starting another.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use ridge_data::ContentHash;

use super::pool::ThreadPool;
use super::stamps::FileStamps;
use super::task::{LoadJob, LoadOutcome, LoadTask, LoadTicket};
use crate::lock::lock;
use crate::source::Source;

/// Makes an asset for a task. It is run again for each version of a watched file.
pub(super) type ImportFn = Arc<dyn Fn(&Loader, &Weak<LoadTask>) -> LoadOutcome + Send + Sync>;

/// What an asset is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum AssetName {
    File(PathBuf),
    /// Part of a file, which another file or a later version may have too.
    Content(ContentHash),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CacheKey {
    pub name: AssetName,
    pub asset_type: TypeId,
    /// Whatever else changes the result.
    pub options: String,
}

/// What all the versions of one asset have in common.
pub(crate) struct CacheEntry {
    key: CacheKey,
    /// Random, so that it also differs between caches.
    pub id: u64,
    cache: Weak<AssetCache>,
    versions: Mutex<AssetVersions>,
    /// How to load the asset again. Only what the user asked for has this; dependencies are reloaded through that.
    reimport: OnceLock<ImportFn>,
    /// The files that the last successful load read, if the user asked for the asset.
    stamps: Mutex<Option<FileStamps>>,
}

#[derive(Default)]
struct AssetVersions {
    newest: Weak<LoadTask>,
    count: u64,
}

impl CacheEntry {
    pub fn name(&self) -> &AssetName {
        &self.key.name
    }

    /// The files to watch, once the user has asked for the asset and it has loaded.
    pub fn watched_files(&self) -> Option<FileStamps> {
        lock(&self.stamps).clone()
    }
}

impl Drop for CacheEntry {
    fn drop(&mut self) {
        if let Some(cache) = self.cache.upgrade() {
            let mut entries = lock(&cache.entries);
            // A new request may have put another entry under this key already.
            if entries.get(&self.key).is_some_and(|entry| entry.strong_count() == 0) {
                entries.remove(&self.key);
            }
        }
    }
}

struct AssetCache {
    source: Box<dyn Source>,
    entries: Mutex<HashMap<CacheKey, Weak<CacheEntry>>>,
    pool: Arc<ThreadPool>,
    watched_loads: AtomicU64,
}

/// A cache, and whether its user allows it threads.
#[derive(Clone)]
pub(crate) struct Loader {
    cache: Arc<AssetCache>,
    use_threads: bool,
}

impl Loader {
    pub fn new(source: impl Source) -> Self {
        let cache = AssetCache {
            source: Box::new(source),
            entries: Mutex::default(),
            pool: ThreadPool::new(),
            watched_loads: AtomicU64::new(0),
        };
        Self { cache: Arc::new(cache), use_threads: true }
    }

    /// The same cache, with each task left for whoever first waits for it or polls it.
    pub fn without_threads(&self) -> Self {
        Self { cache: self.cache.clone(), use_threads: false }
    }

    pub fn source(&self) -> &dyn Source {
        &*self.cache.source
    }

    /// The names of all that is held or loading, sorted.
    pub fn held(&self) -> Vec<String> {
        let name = |key: &CacheKey| match &key.name {
            AssetName::File(path) => path.display().to_string(),
            AssetName::Content(hash) => format!("#{hash}"),
        };
        let mut names: Vec<_> = lock(&self.cache.entries).keys().map(name).collect();
        names.sort();
        names
    }

    pub fn entries(&self) -> Vec<Arc<CacheEntry>> {
        lock(&self.cache.entries).values().filter_map(Weak::upgrade).collect()
    }

    /// How many loads of watched assets have succeeded. While it stays the same, there is nothing new to watch.
    pub fn watched_loads(&self) -> u64 {
        self.cache.watched_loads.load(Relaxed)
    }

    /// Loads an asset that the user asked for, and that watchers will follow.
    pub(super) fn load_watched(&self, key: CacheKey, import: ImportFn) -> LoadTicket {
        let entry = self.entry(key);
        entry.reimport.get_or_init(|| import.clone());
        self.join_or_start(&entry, import)
    }

    /// Loads an asset that another import needs.
    pub(super) fn load_dependency(&self, key: CacheKey, import: ImportFn) -> LoadTicket {
        self.join_or_start(&self.entry(key), import)
    }

    /// The newest version of an asset, if it has loaded and its files have not changed since.
    pub(super) fn find_loaded(&self, key: &CacheKey) -> Option<LoadTicket> {
        let entry = lock(&self.cache.entries).get(key).and_then(Weak::upgrade)?;
        let task = lock(&entry.versions).newest.upgrade()?;
        (task.has_finished() && task.is_reusable(self.source())).then(|| LoadTicket { task, has_worker: true })
    }

    /// Loads the newest version of an asset. `None` if the user never asked for it.
    pub fn reload(&self, entry: &Arc<CacheEntry>) -> Option<LoadTicket> {
        Some(self.join_or_start(entry, entry.reimport.get()?.clone()))
    }

    fn entry(&self, key: CacheKey) -> Arc<CacheEntry> {
        let mut entries = lock(&self.cache.entries);
        if let Some(entry) = entries.get(&key).and_then(Weak::upgrade) {
            return entry;
        }
        let entry = Arc::new(CacheEntry {
            key: key.clone(),
            id: RandomState::new().hash_one(0),
            cache: Arc::downgrade(&self.cache),
            versions: Mutex::default(),
            reimport: OnceLock::new(),
            stamps: Mutex::default(),
        });
        entries.insert(key, Arc::downgrade(&entry));
        entry
    }

    /// Joins the newest version unless that failed or its files have changed, and otherwise starts another.
    fn join_or_start(&self, entry: &Arc<CacheEntry>, import: ImportFn) -> LoadTicket {
        let mut versions = lock(&entry.versions);
        let task = match versions.newest.upgrade() {
            Some(task) if task.is_reusable(self.source()) => task,
            _ => {
                let task = LoadTask::new(entry.clone(), entry.id, versions.count, self.job(entry, import));
                versions.newest = Arc::downgrade(&task);
                versions.count += 1;
                task
            }
        };
        drop(versions);
        let has_worker = task.has_started() || (self.use_threads && self.cache.pool.submit(&task));
        LoadTicket { task, has_worker }
    }

    /// The job holds the entry weakly, so that a cancelled asset leaves the cache even while its import still runs.
    fn job(&self, entry: &Arc<CacheEntry>, import: ImportFn) -> LoadJob {
        let loader = self.clone();
        let entry = Arc::downgrade(entry);
        Box::new(move |task| {
            let outcome = import(&loader, task);
            if outcome.result.is_ok()
                && task.strong_count() > 0
                && let Some(entry) = entry.upgrade()
                && entry.reimport.get().is_some()
            {
                *lock(&entry.stamps) = Some(outcome.stamps.clone());
                loader.cache.watched_loads.fetch_add(1, Relaxed);
            }
            outcome
        })
    }
}
