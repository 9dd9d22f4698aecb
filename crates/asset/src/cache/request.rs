//! The user's handle on a load that may not have finished.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::Duration;

use ridge_data::Progress;

use super::task::{AnyAsset, LoadOutcome, LoadTask, LoadTicket};
use crate::error::AssetError;

/// A load in progress. Wait for it, poll it from a game loop, or await it on any executor.
///
/// Dropping it cancels it alone. The work stops when no other request wants the same file.
#[must_use = "dropping a request cancels it"]
pub struct Request<T> {
    file: PathBuf,
    ticket: LoadTicket,
    wrap: Box<dyn Fn(Arc<LoadTask>, AnyAsset) -> T + Send + Sync>,
}

impl<T> Request<T> {
    pub(super) fn new(
        file: PathBuf,
        ticket: LoadTicket,
        wrap: impl Fn(Arc<LoadTask>, AnyAsset) -> T + Send + Sync + 'static,
    ) -> Self {
        Self { file, ticket, wrap: Box::new(wrap) }
    }

    /// How far it has got, in files, meshes and images. The total grows as it finds out what it needs.
    pub fn progress(&self) -> Progress {
        let LoadTask { steps_done, steps_total, .. } = &*self.ticket.task;
        Progress { done: steps_done.load(Relaxed), total: steps_total.load(Relaxed) }
    }

    /// Whether [`Request::wait`] would return at once. With no threads, asking does the work.
    pub fn is_finished(&self) -> bool {
        self.ticket.poll(None).is_some()
    }

    /// Blocks until it is finished or the time is up, and says which.
    pub fn finishes_within(&self, time: Duration) -> bool {
        self.ticket.finishes_within(time)
    }

    /// Blocks until it is finished.
    pub fn wait(self) -> Result<T, AssetError> {
        self.result(self.ticket.wait())
    }

    fn result(&self, outcome: &LoadOutcome) -> Result<T, AssetError> {
        match outcome.result.clone() {
            Ok(value) => Ok((self.wrap)(self.ticket.task.clone(), value)),
            Err(cause) => Err(AssetError::new(self.file.clone(), cause)),
        }
    }
}

impl<T> Future for Request<T> {
    type Output = Result<T, AssetError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.ticket.poll(Some(context.waker())) {
            Some(outcome) => Poll::Ready(self.result(outcome)),
            None => Poll::Pending,
        }
    }
}
