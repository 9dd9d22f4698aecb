//! Locking that ignores poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock in this crate is held while a source, a decoder or an asset's `Drop` could panic half-way through a change,
/// so what a poisoned lock guards is still consistent.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
