use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use ridge_data::Progress;

use super::Erased;
use super::load::{Load, Outcome, Wanted};
use crate::AssetError;

/// A load in progress. Wait for it, poll it from a game loop, or await it on any executor.
///
/// Dropping it cancels it alone. The work stops when no other request wants the same file.
#[must_use = "dropping a request cancels it"]
pub struct Request<T> {
    file: PathBuf,
    wanted: Wanted,
    finish: Box<dyn Fn(Arc<Load>, Erased) -> T + Send + Sync>,
}

impl<T> Request<T> {
    pub(super) fn new(
        file: PathBuf,
        wanted: Wanted,
        finish: impl Fn(Arc<Load>, Erased) -> T + Send + Sync + 'static,
    ) -> Self {
        Self { file, wanted, finish: Box::new(finish) }
    }

    /// How far it has got, in files, meshes and images. The total grows as it finds out what it needs.
    pub fn progress(&self) -> Progress {
        let Load { steps_done, steps, .. } = &*self.wanted.load;
        Progress { done: steps_done.load(Relaxed), total: steps.load(Relaxed) }
    }

    /// Whether [`Request::wait`] would return at once. With no threads, asking does the work.
    pub fn is_finished(&self) -> bool {
        self.wanted.poll(None).is_some()
    }

    /// Blocks until it is finished or the time is up, and says which.
    pub fn finishes_within(&self, time: Duration) -> bool {
        self.wanted.finishes_within(time)
    }

    /// Blocks until it is finished.
    pub fn wait(self) -> Result<T, AssetError> {
        self.deliver(self.wanted.wait())
    }

    fn deliver(&self, outcome: &Outcome) -> Result<T, AssetError> {
        match outcome.result.clone() {
            Ok(value) => Ok((self.finish)(self.wanted.load.clone(), value)),
            Err(cause) => Err(AssetError::new(self.file.clone(), cause)),
        }
    }
}

impl<T> Future for Request<T> {
    type Output = Result<T, AssetError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.wanted.poll(Some(context.waker())).map_or(Poll::Pending, |outcome| Poll::Ready(self.deliver(outcome)))
    }
}
