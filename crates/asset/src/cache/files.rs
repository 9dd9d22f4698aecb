use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use ridge_data::Invalid;

use super::load::{Load, Wanted};
use super::{Claim, Loader, Recipe};
use crate::Source;
use crate::error::Result;
use crate::source::normalise;

/// The files that a load tried to read, each with its [stamp](Source::stamp) from just before.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Reads(pub BTreeMap<PathBuf, u64>);

impl Reads {
    /// The same files with the stamps that they have now.
    pub fn restamped(&self, source: &dyn Source) -> Self {
        Self(self.0.keys().map(|path| (path.clone(), source.stamp(path))).collect())
    }
}

/// What an importer can reach. Reading through it is what records a dependency.
pub(crate) struct Files {
    loader: Loader,
    load: Weak<Load>,
    reads: RefCell<Reads>,
}

/// Another asset that an import has asked for. Dropping it cancels it.
pub(crate) struct Dependency<T>(Wanted, PhantomData<fn() -> T>);

impl Files {
    pub(super) fn new(loader: Loader, load: Weak<Load>) -> Self {
        Self { loader, load, reads: RefCell::default() }
    }

    pub(super) fn into_reads(self) -> Reads {
        self.reads.into_inner()
    }

    /// Reads a file by its path from the root.
    pub fn read(&self, path: &Path) -> io::Result<Bytes> {
        let (source, path) = (&self.loader.cache.source, normalise(path)?);
        let stamp = source.stamp(&path);
        self.reads.borrow_mut().0.entry(path.clone()).or_insert(stamp);
        source.read(&path)
    }

    /// Starts on an asset that other imports may share, as one more step of this one.
    pub fn start<T>(&self, Recipe { key, import, .. }: Recipe<T>) -> Dependency<T> {
        self.expect(1);
        Dependency(self.loader.begin(self.loader.entry(key), import), PhantomData)
    }

    /// Finishes dependencies in order, having first lent this thread to any that no other has begun.
    pub fn finish_all<T: Send + Sync + 'static>(
        &self,
        dependencies: Vec<Dependency<T>>,
    ) -> impl Iterator<Item = Result<Claim<T>>> {
        dependencies.iter().take_while(|_| self.load.strong_count() > 0).for_each(|dependency| dependency.0.help());
        dependencies.into_iter().map(|dependency| self.finish(dependency))
    }

    pub fn finish<T: Send + Sync + 'static>(&self, Dependency(wanted, _): Dependency<T>) -> Result<Claim<T>> {
        self.wanted()?;
        let outcome = wanted.wait();
        for (path, &stamp) in &outcome.reads.0 {
            self.reads.borrow_mut().0.entry(path.clone()).or_insert(stamp);
        }
        let value = outcome.result.clone()?;
        self.advance().map(|()| Claim::new(wanted.load, value))
    }

    /// Makes a cheap asset here and now, or takes the one that the cache has.
    pub fn share<T: Send + Sync + 'static>(&self, Recipe { key, import, .. }: Recipe<T>) -> Result<Claim<T>> {
        let here = Loader { threads: false, ..self.loader.clone() };
        self.expect(1);
        self.finish(Dependency(here.begin(here.entry(key), import), PhantomData))
    }

    pub fn expect(&self, steps: usize) {
        self.load.upgrade().map(|load| load.steps.fetch_add(steps, Relaxed));
    }

    /// Counts a step, and fails if nobody wants the result any more.
    pub fn advance(&self) -> Result<()> {
        self.wanted().map(|load| _ = load.steps_done.fetch_add(1, Relaxed))
    }

    fn wanted(&self) -> Result<Arc<Load>> {
        self.load.upgrade().ok_or_else(|| Invalid("the load was cancelled".into()))
    }
}
