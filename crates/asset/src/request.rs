use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::pin::Pin;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use ridge_data::{Invalid, require};

use crate::AssetError;

/// How far a load has got, in meshes and images. `total` is zero until the file has been parsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// How many are finished.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

/// What a running import shares with its request.
#[derive(Default)]
pub(crate) struct Job {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

impl Job {
    pub fn expect(&self, steps: usize) {
        self.total.fetch_add(steps, Relaxed);
    }

    /// Counts a step, and fails if nobody wants the result any more.
    pub fn advance(&self) -> Result<(), Invalid> {
        self.done.fetch_add(1, Relaxed);
        require!(!self.cancelled.load(Relaxed), "the load was cancelled");
        Ok(())
    }
}

struct Mailbox<T> {
    outcome: Option<Result<T, AssetError>>,
    waker: Option<Waker>,
}

struct Shared<T> {
    job: Job,
    mailbox: Mutex<Mailbox<T>>,
    delivered: Condvar,
}

impl<T> Shared<T> {
    fn mailbox(&self) -> MutexGuard<'_, Mailbox<T>> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, outcome: Result<T, AssetError>) {
        let waker = {
            let mut mailbox = self.mailbox();
            mailbox.outcome = Some(outcome);
            mailbox.waker.take()
        };
        self.delivered.notify_all();
        waker.into_iter().for_each(Waker::wake);
    }
}

/// A load in progress. Wait for it, poll it from a game loop, or await it on any executor. Dropping it cancels it.
#[must_use = "dropping a request cancels it"]
pub struct Request<T>(Arc<Shared<T>>);

impl<T: Send + 'static> Request<T> {
    pub(crate) fn start(file: &Path, work: impl FnOnce(&Job) -> Result<T, Invalid> + Send + 'static) -> Self {
        let mailbox = Mutex::new(Mailbox { outcome: None, waker: None });
        let shared = Arc::new(Shared { job: Job::default(), mailbox, delivered: Condvar::new() });
        let (worker, name) = (shared.clone(), file.to_owned());
        let started = std::thread::Builder::new().name("ridge load".into()).spawn(move || {
            // A source or a decoder that panics must not leave the request waiting for ever.
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&worker.job)));
            let outcome = outcome.unwrap_or_else(|_| Err(Invalid("reading it panicked".into())));
            worker.deliver(outcome.map_err(|Invalid(cause)| AssetError { file: name, cause }));
        });
        if let Err(cause) = started {
            shared.deliver(Err(AssetError {
                file: file.to_owned(),
                cause: format!("no thread could be started: {cause}"),
            }));
        }
        Self(shared)
    }
}

impl<T> Request<T> {
    /// How far it has got.
    pub fn progress(&self) -> Progress {
        Progress { done: self.0.job.done.load(Relaxed), total: self.0.job.total.load(Relaxed) }
    }

    /// Whether [`Request::wait`] would return at once.
    pub fn is_finished(&self) -> bool {
        self.finishes_within(Duration::ZERO)
    }

    /// Blocks until it is finished or the time is up, and says which.
    pub fn finishes_within(&self, time: Duration) -> bool {
        let waited = self.0.delivered.wait_timeout_while(self.0.mailbox(), time, |mailbox| mailbox.outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.outcome.is_some()
    }

    /// Blocks until it is finished.
    pub fn wait(self) -> Result<T, AssetError> {
        let waited = self.0.delivered.wait_while(self.0.mailbox(), |mailbox| mailbox.outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).outcome.take().expect("it was waited for")
    }
}

impl<T> Future for Request<T> {
    type Output = Result<T, AssetError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let mut mailbox = self.0.mailbox();
        mailbox.waker = Some(context.waker().clone());
        mailbox.outcome.take().map_or(Poll::Pending, Poll::Ready)
    }
}

impl<T> Drop for Request<T> {
    fn drop(&mut self) {
        self.0.job.cancelled.store(true, Relaxed);
    }
}
