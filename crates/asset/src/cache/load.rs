use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError, Weak};
use std::task::Waker;
use std::time::Duration;

use ridge_data::Invalid;

use super::files::{Files, Reads};
use super::{Entry, Erased, Import, Loader, lock};
use crate::Source;
use crate::error::Result;

/// One version of an asset: queued, being made, or made.
pub(super) struct Load {
    pub entry: Arc<Entry>,
    pub version: u64,
    /// Whoever takes this does the work.
    work: Mutex<Option<(Loader, Import)>>,
    outcome: OnceLock<Outcome>,
    signal: Arc<Signal>,
    pub steps_done: AtomicUsize,
    pub steps: AtomicUsize,
}

pub(super) struct Outcome {
    pub result: Result<Erased>,
    pub reads: Reads,
}

/// It is apart from the load so that a worker has let go of that before anyone wakes. A claim that is then dropped is
/// the last owner, and evicts at once.
struct Signal {
    /// `None` once it has been given.
    wakers: Mutex<Option<Vec<Waker>>>,
    given: Condvar,
}

impl Load {
    pub fn new(entry: Arc<Entry>, version: u64, loader: Loader, import: Import) -> Arc<Self> {
        let signal = Arc::new(Signal { wakers: Mutex::new(Some(Vec::new())), given: Condvar::new() });
        let (outcome, steps_done, steps) = Default::default();
        Arc::new(Self { entry, version, work: Mutex::new(Some((loader, import))), outcome, signal, steps_done, steps })
    }

    pub fn is_taken(&self) -> bool {
        lock(&self.work).is_none()
    }

    /// Whether it is under way, or made from files that are still as they were.
    pub fn is_current(&self, source: &dyn Source) -> bool {
        self.outcome
            .get()
            .is_none_or(|outcome| outcome.result.is_ok() && outcome.reads.restamped(source) == outcome.reads)
    }

    /// Does the work, unless another thread has taken it or nobody wants it.
    pub fn run(this: &Weak<Self>) {
        let Some((loader, import)) = this.upgrade().and_then(|load| lock(&load.work).take()) else { return };
        let files = Files::new(loader.clone(), this.clone());
        // A source or a decoder that panics must not leave anyone waiting for ever.
        let result = catch_unwind(AssertUnwindSafe(|| import(&files))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Invalid(format!("reading it panicked: {}", message.unwrap_or("with no message"))))
        });
        let (Some(load), reads) = (this.upgrade(), files.into_reads()) else { return };
        if result.is_ok() {
            loader.note_success(&load.entry, &reads);
        }
        let signal = load.signal.clone();
        load.outcome.get_or_init(|| Outcome { result, reads });
        drop((load, loader, import));
        let wakers = lock(&signal.wakers).take();
        signal.given.notify_all();
        wakers.into_iter().flatten().for_each(Waker::wake);
    }
}

/// An owner's side of a load.
pub(super) struct Wanted {
    pub load: Arc<Load>,
    /// Some thread will do the work. Otherwise it is done by whoever first asks whether it is finished.
    pub attended: bool,
}

impl Wanted {
    /// Does the work on this thread, if none has begun it.
    pub fn help(&self) {
        Load::run(&Arc::downgrade(&self.load));
    }

    /// The outcome if there is one. If not, the waker will hear of it.
    pub fn poll(&self, waker: Option<&Waker>) -> Option<&Outcome> {
        if !self.attended {
            self.help();
        }
        let mut wakers = lock(&self.load.signal.wakers);
        let Some(wakers) = &mut *wakers else { return self.load.outcome.get() };
        wakers.extend(waker.filter(|new| !wakers.iter().any(|known| known.will_wake(new))).cloned());
        None
    }

    pub fn finishes_within(&self, time: Duration) -> bool {
        let Signal { wakers, given } = &*self.load.signal;
        self.poll(None).is_some() || {
            let waited = given.wait_timeout_while(lock(wakers), time, |wakers| wakers.is_some());
            waited.unwrap_or_else(PoisonError::into_inner).0.is_none()
        }
    }

    pub fn wait(&self) -> &Outcome {
        self.help();
        let Signal { wakers, given } = &*self.load.signal;
        drop(given.wait_while(lock(wakers), |wakers| wakers.is_some()));
        self.load.outcome.get().expect("the signal follows the outcome")
    }
}
