//! The primitives under the shared table: the real ones, or loom's when its protocol is being checked.

#[cfg(ridge_loom)]
pub(super) use loom::{
    cell::UnsafeCell,
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, fence},
    sync::{Mutex, MutexGuard},
    thread_local,
};
use std::sync::atomic::Ordering::SeqCst;
#[cfg(not(ridge_loom))]
pub(super) use std::{
    sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, fence},
    sync::{Mutex, MutexGuard},
    thread_local,
};

/// The standard cell behind loom's interface.
#[cfg(not(ridge_loom))]
#[repr(transparent)]
pub(super) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(ridge_loom))]
impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(value.into())
    }

    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    #[inline]
    pub fn with<R>(&self, read: impl FnOnce(*const T) -> R) -> R {
        read(self.0.get())
    }

    #[inline]
    pub fn with_mut<R>(&self, write: impl FnOnce(*mut T) -> R) -> R {
        write(self.0.get())
    }
}

/// A full fence in two unequal halves: [`Barrier::light`] on one thread and [`Barrier::heavy`] on another order
/// memory as two `SeqCst` fences would.
///
/// On Linux the light half is free, because `membarrier` has the kernel run the fence on every thread of the process.
#[derive(Clone, Copy)]
pub(super) struct Barrier {
    by_kernel: bool,
}

impl Barrier {
    pub fn new() -> Self {
        Self { by_kernel: kernel::register() }
    }

    #[inline]
    pub fn light(self) {
        if self.by_kernel { std::sync::atomic::compiler_fence(SeqCst) } else { fence(SeqCst) }
    }

    /// False if the kernel refused, as a sandbox entered since may have it do; then nothing is ordered.
    #[must_use]
    pub fn heavy(self) -> bool {
        fence(SeqCst);
        !self.by_kernel || kernel::fence_all_threads()
    }
}

#[cfg(all(target_os = "linux", not(ridge_loom), not(miri)))]
mod kernel {
    use rustix::thread::{MembarrierCommand, membarrier};

    pub fn register() -> bool {
        membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok()
    }

    pub fn fence_all_threads() -> bool {
        membarrier(MembarrierCommand::PrivateExpedited).is_ok()
    }
}

#[cfg(not(all(target_os = "linux", not(ridge_loom), not(miri))))]
mod kernel {
    pub fn register() -> bool {
        false
    }

    pub fn fence_all_threads() -> bool {
        false
    }
}
