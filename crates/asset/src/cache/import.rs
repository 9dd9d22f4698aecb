//! An importer's side of the cache: the recipe for an asset, and what that can reach while it runs.

use std::any::TypeId;
use std::cell::RefCell;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use ridge_data::{ErrorKind, Invalid};

use super::claim::Claim;
use super::loader::{AssetName, CacheKey, ImportFn, Loader};
use super::panics::catch_panic;
use super::request::Request;
use super::stamps::FileStamps;
use super::task::{AnyAsset, LoadOutcome, LoadTask, LoadTicket};
use crate::error::Result;
use crate::source::normalise;

/// How to make an asset of type `T`, and the key that the cache shares it under.
pub(crate) struct Recipe<T> {
    key: CacheKey,
    import: ImportFn,
    asset_type: PhantomData<fn() -> T>,
}

impl<T: Send + Sync + 'static> Recipe<T> {
    /// Two recipes with the same name, options and type must make the same asset.
    pub fn new(
        name: AssetName,
        options: impl Debug,
        import: impl Fn(&ImportContext) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        let run = move |loader: &Loader, task: &Weak<LoadTask>| {
            let context = ImportContext { loader: loader.clone(), task: task.clone(), stamps: RefCell::default() };
            let result = catch_panic(ErrorKind::BadFile, || Ok(Arc::new(import(&context)?) as AnyAsset));
            LoadOutcome { result, stamps: context.stamps.into_inner() }
        };
        Self {
            key: CacheKey { name, asset_type: TypeId::of::<T>(), options: format!("{options:?}") },
            import: Arc::new(run),
            asset_type: PhantomData,
        }
    }

    pub fn name(&self) -> &AssetName {
        &self.key.name
    }

    /// Starts loading for the user. Errors will name `file`, and `wrap` makes the request's result.
    pub fn request<U: 'static>(self, loader: &Loader, file: &Path, wrap: fn(Claim<T>) -> U) -> Request<U> {
        let ticket = loader.load_watched(self.key, self.import);
        Request::new(file.into(), ticket, move |task, asset| wrap(Claim::new(task, asset)))
    }
}

/// Another asset that an import has started to load. Dropping it cancels it.
pub(crate) struct Dependency<T> {
    ticket: LoadTicket,
    asset_type: PhantomData<fn() -> T>,
}

/// An importer's access to files and to other assets. It records every file that is read, for hot reload.
pub(crate) struct ImportContext {
    loader: Loader,
    task: Weak<LoadTask>,
    stamps: RefCell<FileStamps>,
}

impl ImportContext {
    /// Reads a file by its path from the asset root.
    pub fn read(&self, path: &Path) -> Result<Bytes> {
        let source = self.loader.source();
        let path = normalise(path)?;
        catch_panic(ErrorKind::Unavailable, || {
            self.stamps.borrow_mut().add(path.clone(), source.stamp(&path));
            Ok(source.read(&path)?)
        })
    }

    /// Starts loading an asset that other imports may share, as one more step of this import.
    pub fn start<T>(&self, recipe: Recipe<T>) -> Dependency<T> {
        self.start_with(&self.loader, recipe)
    }

    /// Joins the load of an asset that the cache has ready, as one more step of this import. Nothing is started.
    pub fn join_if_loaded<T>(&self, recipe: &Recipe<T>) -> Option<Dependency<T>> {
        let ticket = self.loader.find_loaded(&recipe.key)?;
        self.add_steps(1);
        Some(Dependency { ticket, asset_type: PhantomData })
    }

    /// Keeps an asset in the cache for as long as the result lives. Nothing is started.
    pub fn hold<T>(&self, recipe: &Recipe<T>) -> impl Sized + use<T> {
        self.loader.without_threads().load_dependency(recipe.key.clone(), recipe.import.clone())
    }

    /// Waits for a dependency, and takes its files as this import's own.
    pub fn wait<T: Send + Sync + 'static>(&self, dependency: Dependency<T>) -> Result<Claim<T>> {
        self.task_unless_cancelled()?;
        let outcome = dependency.ticket.wait();
        self.stamps.borrow_mut().add_all(&outcome.stamps);
        let asset = outcome.result.clone()?;
        self.finish_step()?;
        Ok(Claim::new(dependency.ticket.task, asset))
    }

    /// Waits for dependencies in order. This thread first runs any of them that no other thread has started.
    pub fn wait_for_all<T: Send + Sync + 'static>(
        &self,
        dependencies: Vec<Dependency<T>>,
    ) -> impl Iterator<Item = Result<Claim<T>>> {
        for dependency in &dependencies {
            if self.task.strong_count() == 0 {
                break;
            }
            dependency.ticket.run_here();
        }
        dependencies.into_iter().map(|dependency| self.wait(dependency))
    }

    /// Takes an asset from the cache, or makes it on this thread. It is for assets too cheap to be worth another.
    pub fn load_here<T: Send + Sync + 'static>(&self, recipe: Recipe<T>) -> Result<Claim<T>> {
        self.wait(self.start_with(&self.loader.without_threads(), recipe))
    }

    /// Adds to the total that the request's progress shows.
    pub fn add_steps(&self, steps: usize) {
        if let Some(task) = self.task.upgrade() {
            task.steps_total.fetch_add(steps, Relaxed);
        }
    }

    /// Counts a step as done. It fails if the load has been cancelled.
    pub fn finish_step(&self) -> Result<()> {
        self.task_unless_cancelled()?.steps_done.fetch_add(1, Relaxed);
        Ok(())
    }

    fn start_with<T>(&self, loader: &Loader, recipe: Recipe<T>) -> Dependency<T> {
        self.add_steps(1);
        Dependency { ticket: loader.load_dependency(recipe.key, recipe.import), asset_type: PhantomData }
    }

    fn task_unless_cancelled(&self) -> Result<Arc<LoadTask>> {
        self.task.upgrade().ok_or_else(|| Invalid::new(ErrorKind::Unavailable, "the load was cancelled"))
    }
}
