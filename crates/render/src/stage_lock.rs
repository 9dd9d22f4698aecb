//! The tables of the stage, and the lock that guards them.

use std::hash::{BuildHasher, RandomState};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use ridge_data::{CameraDesc, Invalid, LightDesc, kind};
use ridge_handle::Table;

use crate::instance::{InstanceDesc, SkeletonDesc};
use crate::store::lock;
use crate::viewport::ViewportDesc;

/// The part of the stage that only the holder of the lock can read.
#[derive(Default)]
pub(crate) struct StageTables {
    pub instances: Table<InstanceDesc, kind::Instance>,
    pub skeletons: Table<SkeletonDesc, kind::Skeleton>,
    pub lights: Table<LightDesc, kind::Light>,
    pub time: f32,
}

/// The part of the stage that can be read at any time. Only the holder of the lock changes it.
#[derive(Default)]
pub(crate) struct CameraTables {
    pub cameras: Table<CameraDesc, kind::Camera>,
    pub viewports: Table<ViewportDesc, kind::Viewport>,
}

/// A mutex round the stage that knows which thread holds it, so that thread is refused rather than left to hang.
pub(crate) struct StageLock {
    tables: Mutex<StageTables>,
    /// This mutex is held for one read or write, and never while a caller's code runs. The `Arc` is cloned only by the
    /// [`StageGuard`], to lend out references.
    camera_tables: Mutex<Arc<CameraTables>>,
    /// The [`thread_token`] of the holder, or [`NO_THREAD`]. A thread only compares this with its own token, which no
    /// other thread writes, so relaxed ordering is enough.
    holder: AtomicUsize,
    /// This goes into every handle, so that servers refuse each other's.
    salt: u64,
}

const NO_THREAD: usize = 0;

/// A number that no other live thread has. It is cheaper than a `ThreadId`, and fits in an atomic.
#[inline]
fn thread_token() -> usize {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor).addr())
}

/// The error for a thread that needs the lock while it holds it.
#[cold]
pub(crate) fn already_held() -> Invalid {
    Invalid("this thread already holds the render server's Stage: drop the Stage first".into())
}

impl StageLock {
    pub fn new() -> Self {
        Self {
            tables: Mutex::default(),
            camera_tables: Mutex::default(),
            holder: AtomicUsize::new(NO_THREAD),
            salt: RandomState::new().hash_one(0),
        }
    }

    /// Fails if the calling thread holds the lock.
    #[inline]
    pub fn check_not_held(&self) -> Result<(), Invalid> {
        if self.holder.load(Relaxed) == thread_token() { Err(already_held()) } else { Ok(()) }
    }

    /// Waits for other threads, and fails if the calling thread holds the lock.
    #[inline]
    pub fn lock(&self) -> Result<StageGuard<'_>, Invalid> {
        self.lock_unless_held().ok_or_else(already_held)
    }

    /// [`StageLock::lock`], with `None` for its error.
    #[inline]
    pub fn lock_unless_held(&self) -> Option<StageGuard<'_>> {
        let token = thread_token();
        if self.holder.load(Relaxed) == token {
            return None;
        }
        let tables = lock(&self.tables);
        self.holder.store(token, Relaxed);
        Some(StageGuard { lent: OnceLock::new(), tables, owner: self })
    }

    /// Reads the cameras and viewports, whoever holds the lock.
    pub fn read_camera_tables<R>(&self, read: impl FnOnce(&CameraTables) -> R) -> R {
        read(&lock(&self.camera_tables))
    }
}

/// The held lock. It dereferences to the [`StageTables`].
pub(crate) struct StageGuard<'a> {
    /// This is declared before `tables`, so that it is dropped before the next holder can start.
    lent: OnceLock<Arc<CameraTables>>,
    tables: MutexGuard<'a, StageTables>,
    owner: &'a StageLock,
}

impl StageGuard<'_> {
    pub fn salt(&self) -> u64 {
        self.owner.salt
    }

    pub fn camera_tables(&self) -> &CameraTables {
        self.lent.get_or_init(|| lock(&self.owner.camera_tables).clone())
    }

    pub fn camera_tables_mut(&mut self) -> CameraTablesGuard<'_> {
        self.lent.take();
        CameraTablesGuard(lock(&self.owner.camera_tables))
    }
}

impl Deref for StageGuard<'_> {
    type Target = StageTables;

    #[inline]
    fn deref(&self) -> &StageTables {
        &self.tables
    }
}

impl DerefMut for StageGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut StageTables {
        &mut self.tables
    }
}

impl Drop for StageGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.owner.holder.store(NO_THREAD, Relaxed);
    }
}

/// Write access to the cameras and viewports. No code of the caller's may run while this is held.
pub(crate) struct CameraTablesGuard<'a>(MutexGuard<'a, Arc<CameraTables>>);

impl Deref for CameraTablesGuard<'_> {
    type Target = CameraTables;

    fn deref(&self) -> &CameraTables {
        &self.0
    }
}

impl DerefMut for CameraTablesGuard<'_> {
    fn deref_mut(&mut self) -> &mut CameraTables {
        Arc::get_mut(&mut self.0).expect("only the stage's guard clones the tables, and it has dropped its clone")
    }
}
