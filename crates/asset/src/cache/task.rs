//! The loading of one version of one asset, which any thread may run and any number may wait for.

use std::any::Any;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak};
use std::task::Waker;
use std::time::Duration;

use super::stamps::FileStamps;
use crate::error::Result;
use crate::lock::lock;
use crate::source::Source;

/// An asset of any type.
pub(crate) type AnyAsset = Arc<dyn Any + Send + Sync>;

/// The work of a task. It is given a weak reference, so that it can report progress and notice cancellation.
pub(super) type LoadJob = Box<dyn FnOnce(&Weak<LoadTask>) -> LoadOutcome + Send>;

/// One version of an asset: queued, loading or finished.
pub(crate) struct LoadTask {
    /// Keeps the asset's entry in the cache.
    _entry: Arc<dyn Send + Sync>,
    pub asset_id: u64,
    pub version: u64,
    /// The thread that takes the job runs it.
    job: Mutex<Option<LoadJob>>,
    outcome: OnceLock<LoadOutcome>,
    completion: Arc<Completion>,
    pub steps_done: AtomicUsize,
    pub steps_total: AtomicUsize,
}

pub(crate) struct LoadOutcome {
    pub result: Result<AnyAsset>,
    pub stamps: FileStamps,
}

/// Wakes those who wait for a task. It is a separate allocation so that the worker can release the task before it wakes
/// anyone. A claim that is then dropped is the last owner, and evicts the asset at once.
struct Completion {
    /// `None` once the task has finished.
    wakers: Mutex<Option<Vec<Waker>>>,
    finished: Condvar,
}

impl Completion {
    fn notify(&self) {
        let wakers = lock(&self.wakers).take();
        self.finished.notify_all();
        for waker in wakers.unwrap_or_default() {
            waker.wake();
        }
    }
}

impl LoadTask {
    pub(super) fn new(entry: Arc<dyn Send + Sync>, asset_id: u64, version: u64, job: LoadJob) -> Arc<Self> {
        Arc::new(Self {
            _entry: entry,
            asset_id,
            version,
            job: Mutex::new(Some(job)),
            outcome: OnceLock::new(),
            completion: Arc::new(Completion { wakers: Mutex::new(Some(Vec::new())), finished: Condvar::new() }),
            steps_done: AtomicUsize::new(0),
            steps_total: AtomicUsize::new(0),
        })
    }

    pub fn has_started(&self) -> bool {
        lock(&self.job).is_none()
    }

    pub fn has_finished(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Whether a new request can share the task: it is unfinished, or it succeeded and its files have not changed.
    pub fn is_reusable(&self, source: &dyn Source) -> bool {
        self.outcome.get().is_none_or(|outcome| outcome.result.is_ok() && outcome.stamps.are_current(source))
    }

    /// Runs the job on this thread, unless another thread has taken it or the task has been cancelled.
    pub fn run(this: &Weak<Self>) {
        let Some(job) = this.upgrade().and_then(|task| lock(&task.job).take()) else { return };
        let outcome = job(this);
        let Some(task) = this.upgrade() else { return };
        let completion = task.completion.clone();
        task.outcome.get_or_init(|| outcome);
        drop(task);
        completion.notify();
    }
}

/// A share in a task, for waiting on it. The task is cancelled when its last owner is dropped.
pub(crate) struct LoadTicket {
    pub task: Arc<LoadTask>,
    /// Whether some thread will run the task. If none will, the first call that polls it does.
    pub has_worker: bool,
}

impl LoadTicket {
    /// Runs the task on this thread, if no other has started it.
    pub fn run_here(&self) {
        LoadTask::run(&Arc::downgrade(&self.task));
    }

    /// The outcome, if the task has finished. If it has not, the waker is woken when it does.
    pub fn poll(&self, waker: Option<&Waker>) -> Option<&LoadOutcome> {
        if !self.has_worker {
            self.run_here();
        }
        let mut wakers = lock(&self.task.completion.wakers);
        let Some(wakers) = &mut *wakers else { return self.task.outcome.get() };
        if let Some(waker) = waker
            && !wakers.iter().any(|known| known.will_wake(waker))
        {
            wakers.push(waker.clone());
        }
        None
    }

    pub fn finishes_within(&self, timeout: Duration) -> bool {
        if self.poll(None).is_some() {
            return true;
        }
        let Completion { wakers, finished } = &*self.task.completion;
        let waited = finished.wait_timeout_while(lock(wakers), timeout, |wakers| wakers.is_some());
        let (wakers, _) = waited.unwrap_or_else(PoisonError::into_inner);
        wakers.is_none()
    }

    pub fn wait(&self) -> &LoadOutcome {
        self.run_here();
        let Completion { wakers, finished } = &*self.task.completion;
        drop(finished.wait_while(lock(wakers), |wakers| wakers.is_some()));
        self.task.outcome.get().expect("the outcome is set before the waiters are woken")
    }
}
