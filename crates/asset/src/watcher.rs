//! Hot reload, by polling stamps. Unlike the system's notifications, that sees every way of saving a file, works on
//! shared folders and on any [`Source`](crate::Source), and needs no thread.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::asset::Asset;
use crate::cache::{AnyAsset, AssetName, CacheEntry, Claim, FileStamps, LoadTask, LoadTicket, Loader};
use crate::error::AssetError;
use crate::template::Template;

/// The time between two checks of a file. A change is loaded once two checks in a row agree.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// A poll stops after checking about this many files, so a large project notices a change later and drops no frame.
const FILES_PER_POLL: usize = 256;

/// A new version of an asset that is in use. It reaches nothing until you pass it on.
pub struct Reloaded {
    file: PathBuf,
    task: Arc<LoadTask>,
    value: AnyAsset,
}

impl Reloaded {
    /// The file that was loaded, which may not be the one that changed.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The new version, if this is a scene.
    pub fn template(&self) -> Option<Template> {
        self.claim().map(Template)
    }

    /// The new version, if it is of this type.
    pub fn get<T: Asset>(&self) -> Option<Claim<T>> {
        self.claim()
    }

    fn claim<T: Send + Sync + 'static>(&self) -> Option<Claim<T>> {
        self.value.is::<T>().then(|| Claim::new(self.task.clone(), self.value.clone()))
    }
}

/// Follows every file that was read for an asset, for as long as any version of that asset is held.
pub struct Watcher {
    loader: Loader,
    /// In order of `next_check`.
    queue: VecDeque<WatchedAsset>,
    /// The ids of the assets in the queue.
    watched_ids: HashSet<u64>,
    /// The loader's count of watched loads when the cache was last searched for new assets.
    seen_loads: u64,
    clock: Duration,
}

struct WatchedAsset {
    id: u64,
    entry: Weak<CacheEntry>,
    next_check: Duration,
    /// The files behind the last version or error that the user was given.
    reported: FileStamps,
    /// The stamps that the last check found, if they differed from `reported`.
    changed: Option<FileStamps>,
    reload: Option<LoadTicket>,
}

impl Watcher {
    pub(crate) fn new(loader: Loader) -> Self {
        Self { loader, queue: VecDeque::new(), watched_ids: HashSet::new(), seen_loads: 0, clock: Duration::ZERO }
    }

    /// Call this once a frame, with the time since the last call. It returns each new version that has been loaded
    /// whole, and the error of each broken save, once.
    pub fn poll(&mut self, elapsed: Duration) -> Vec<Result<Reloaded, AssetError>> {
        self.clock = self.clock.saturating_add(elapsed.min(CHECK_INTERVAL));
        self.watch_new_assets();
        let mut results = Vec::new();
        let mut files_checked = 0;
        while files_checked < FILES_PER_POLL
            && let Some(mut asset) = self.queue.pop_front_if(|asset| asset.next_check <= self.clock)
        {
            let Some(entry) = asset.entry.upgrade() else {
                self.watched_ids.remove(&asset.id);
                continue;
            };
            files_checked += asset.reported.file_count();
            if let Some(result) = asset.check(&entry, &self.loader) {
                results.push(result);
            }
            asset.next_check = self.clock + CHECK_INTERVAL;
            self.queue.push_back(asset);
        }
        results
    }

    fn watch_new_assets(&mut self) {
        let loads = self.loader.watched_loads();
        if loads == self.seen_loads {
            return;
        }
        self.seen_loads = loads;
        for entry in self.loader.entries() {
            if self.watched_ids.contains(&entry.id) {
                continue;
            }
            let Some(reported) = entry.watched_files() else { continue };
            self.watched_ids.insert(entry.id);
            self.queue.push_back(WatchedAsset {
                id: entry.id,
                entry: Arc::downgrade(&entry),
                next_check: self.clock + CHECK_INTERVAL,
                reported,
                changed: None,
                reload: None,
            });
        }
    }
}

impl WatchedAsset {
    /// Starts a reload if the files have changed, and returns the result of one that has finished.
    fn check(&mut self, entry: &Arc<CacheEntry>, loader: &Loader) -> Option<Result<Reloaded, AssetError>> {
        let AssetName::File(file) = entry.name() else { return None };
        if self.reload.is_none() {
            if !self.has_settled_change(loader) {
                return None;
            }
            self.reload = loader.reload(entry);
        }
        let finished = self.reload.take_if(|ticket| ticket.poll(None).is_some())?;
        let outcome = finished.wait();
        let stamps_before_load = self.changed.take()?;
        // A file that was written while it was read may be neither version. It is read again when it has settled.
        if !outcome.stamps.are_current(loader.source()) {
            return None;
        }
        self.reported = outcome.stamps.clone();
        match outcome.result.clone() {
            Ok(value) => Some(Ok(Reloaded { file: file.clone(), task: finished.task, value })),
            Err(cause) => {
                // A load that failed did not reach all of the files, and the fix may be made in one of the others.
                self.reported.add_all(&stamps_before_load);
                Some(Err(AssetError::new(file.clone(), cause)))
            }
        }
    }

    /// Whether the files differ from what was last reported, and are the same as at the last check.
    fn has_settled_change(&mut self, loader: &Loader) -> bool {
        let now = self.reported.refreshed(loader.source());
        if now == self.reported {
            self.changed = None;
            return false;
        }
        let settled = self.changed.as_ref() == Some(&now);
        self.changed = Some(now);
        settled
    }
}
