//! Hot reload, by looking at stamps. Unlike the system's notifications, that sees every way of saving a file, works on
//! shared folders and on any [`Source`](crate::Source), and needs no thread.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::files::Reads;
use super::load::{Load, Wanted};
use super::{Claim, Entry, Erased, Loader, Name, lock};
use crate::{Asset, AssetError, Template};

/// The time between two looks at a file. A change is loaded once two looks in a row agree.
const INTERVAL: Duration = Duration::from_millis(100);

/// A poll stops after about this many looks, so that a large project takes longer to notice and drops no frame.
const LOOKS_PER_POLL: usize = 256;

/// A new version of an asset that is in use. It reaches nothing until you pass it on.
pub struct Reloaded {
    file: PathBuf,
    load: Arc<Load>,
    value: Erased,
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
        self.value.is::<T>().then(|| Claim::new(self.load.clone(), self.value.clone()))
    }
}

/// Follows every file that was read for an asset, for as long as any version of that asset is held.
pub struct Watcher {
    loader: Loader,
    /// In order of `due`.
    queue: VecDeque<Watched>,
    known: HashSet<u64>,
    arrivals: u64,
    clock: Duration,
}

struct Watched {
    id: u64,
    entry: Weak<Entry>,
    due: Duration,
    /// What the last version or error that the user was told of came from.
    told: Reads,
    /// What the last look found, if that was something else.
    changed: Option<Reads>,
    loading: Option<Wanted>,
}

impl Watcher {
    pub(crate) fn new(loader: Loader) -> Self {
        let (queue, known, arrivals, clock) = Default::default();
        Self { loader, queue, known, arrivals, clock }
    }

    /// Call this once a frame, with the time since the last call. It returns each new version that has been loaded
    /// whole, and the error of each broken save, once.
    pub fn poll(&mut self, elapsed: Duration) -> Vec<Result<Reloaded, AssetError>> {
        self.clock = self.clock.saturating_add(elapsed.min(INTERVAL));
        self.enrol();
        let (mut news, mut looks) = (Vec::new(), 0);
        while looks < LOOKS_PER_POLL
            && let Some(mut watched) = self.queue.pop_front_if(|watched| watched.due <= self.clock)
        {
            let Some(entry) = watched.entry.upgrade() else {
                self.known.remove(&watched.id);
                continue;
            };
            looks += watched.told.0.len();
            news.extend(watched.look(entry, &self.loader));
            self.queue.push_back(Watched { due: self.clock + INTERVAL, ..watched });
        }
        news
    }

    fn enrol(&mut self) {
        let arrivals = self.loader.cache.arrivals.load(Relaxed);
        if std::mem::replace(&mut self.arrivals, arrivals) == arrivals {
            return;
        }
        let entries: Vec<_> = lock(&self.loader.cache.entries).values().filter_map(Weak::upgrade).collect();
        for entry in entries {
            let Some(told) = lock(&entry.reads).as_ref().filter(|_| self.known.insert(entry.id)).cloned() else {
                continue;
            };
            let (id, entry, due) = (entry.id, Arc::downgrade(&entry), self.clock + INTERVAL);
            self.queue.push_back(Watched { id, entry, due, told, changed: None, loading: None });
        }
    }
}

impl Watched {
    fn look(&mut self, entry: Arc<Entry>, loader: &Loader) -> Option<Result<Reloaded, AssetError>> {
        let (source, Name::File(file)) = (&*loader.cache.source, entry.key.name.clone()) else { return None };
        if self.loading.is_none() {
            let now = Some(self.told.restamped(source)).filter(|now| *now != self.told);
            if now.is_none() || self.changed != now {
                self.changed = now;
                return None;
            }
            self.loading = Some(loader.begin(entry.clone(), entry.watched.get()?.clone()));
        }
        let loading = self.loading.take_if(|loading| loading.poll(None).is_some())?;
        let (outcome, seen) = (loading.wait(), self.changed.take()?);
        // What was being written while it was read may be neither version. It is read again when it has settled.
        if outcome.reads.restamped(source) != outcome.reads {
            return None;
        }
        self.told = outcome.reads.clone();
        Some(match outcome.result.clone() {
            Ok(value) => Ok(Reloaded { file, load: loading.load, value }),
            Err(cause) => {
                // A load that failed stopped short of some files, and the mend may be in one of those.
                seen.0.into_iter().for_each(|(path, stamp)| _ = self.told.0.entry(path).or_insert(stamp));
                Err(AssetError::new(file, cause))
            }
        })
    }
}
