use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::Erased;
use super::load::Load;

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
    load: Option<Arc<Load>>,
}

impl<T: Send + Sync + 'static> Claim<T> {
    pub(super) fn new(load: Arc<Load>, value: Erased) -> Self {
        Self { value: value.downcast().expect("its type is part of its key"), load: Some(load) }
    }
}

impl<T> Claim<T> {
    /// Where it comes from, unless it was made in code.
    pub fn revision(&self) -> Option<Revision> {
        self.load.as_ref().map(|load| Revision { asset: load.entry.id, version: load.version })
    }

    /// The asset, without the cache's bookkeeping.
    pub(crate) fn shared(&self) -> &Arc<T> {
        &self.value
    }
}

/// An asset that is in no cache.
impl<T> From<T> for Claim<T> {
    fn from(value: T) -> Self {
        Self { value: Arc::new(value), load: None }
    }
}

impl<T> Clone for Claim<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), load: self.load.clone() }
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
