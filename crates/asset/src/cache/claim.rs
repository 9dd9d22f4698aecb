//! Shared ownership of a loaded asset.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::task::{AnyAsset, LoadTask};

/// Which version of which asset something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision {
    /// The same for all the versions of one file in one cache, and local to the process.
    pub asset: u64,
    /// Greater for a later version.
    pub version: u64,
}

/// A share in an asset, which never changes. The cache keeps the asset until the last share is dropped.
pub struct Claim<T> {
    value: Arc<T>,
    /// `None` for an asset that was made in code.
    task: Option<Arc<LoadTask>>,
}

impl<T: Send + Sync + 'static> Claim<T> {
    pub(crate) fn new(task: Arc<LoadTask>, value: AnyAsset) -> Self {
        Self { value: value.downcast().expect("an asset's type is part of its key"), task: Some(task) }
    }
}

impl<T> Claim<T> {
    /// Where it comes from, unless it was made in code.
    pub fn revision(&self) -> Option<Revision> {
        self.task.as_ref().map(|task| Revision { asset: task.asset_id, version: task.version })
    }

    /// The asset, without the cache's bookkeeping.
    pub(crate) fn shared(&self) -> &Arc<T> {
        &self.value
    }
}

/// An asset that is in no cache.
impl<T> From<T> for Claim<T> {
    fn from(value: T) -> Self {
        Self { value: Arc::new(value), task: None }
    }
}

impl<T> Clone for Claim<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), task: self.task.clone() }
    }
}

impl<T> Deref for Claim<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> fmt::Debug for Claim<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Claim<{}>({:?})", std::any::type_name::<T>(), self.revision())
    }
}
