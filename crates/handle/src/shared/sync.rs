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
pub(super) use {
    spin::mutex::{SpinMutex as Mutex, SpinMutexGuard as MutexGuard},
    std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, fence},
    std::thread_local,
};

/// A write is so short that the standard mutex's atomic unlock would be a third of it. This unlocks by a plain store,
/// which wakes nobody, so a waiter sleeps briefly. If it only spun, it could starve a holder of lower priority.
#[cfg(not(ridge_loom))]
#[inline]
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    #[cold]
    fn wait<T>(mutex: &Mutex<T>) {
        for _ in 0..64 {
            std::hint::spin_loop();
            if !mutex.is_locked() {
                return;
            }
        }
        std::thread::sleep(std::time::Duration::from_micros(20));
    }
    loop {
        match mutex.try_lock() {
            Some(guard) => return guard,
            None => wait(mutex),
        }
    }
}

#[cfg(ridge_loom)]
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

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
    has_membarrier: bool,
}

impl Barrier {
    pub fn new() -> Self {
        Self { has_membarrier: kernel::register() }
    }

    #[inline]
    pub fn light(self) {
        if self.has_membarrier { std::sync::atomic::compiler_fence(SeqCst) } else { fence(SeqCst) }
    }

    /// Returns false, having ordered nothing, if the kernel refuses. It may once the process has entered a sandbox.
    #[must_use]
    pub fn heavy(self) -> bool {
        fence(SeqCst);
        !self.has_membarrier || kernel::fence_all_threads()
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
