//! Why an audio call was refused.

use ridge_data::{ErrorKind, Invalid};
use ridge_handle::HandleError;

/// The result of a call that can be refused.
pub type Result<T, E = AudioError> = std::result::Result<T, E>;

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AudioError {
    /// A handle names no object, or a table is full. A voice's handle goes stale when the voice ends.
    #[error(transparent)]
    Handle(#[from] HandleError),
    /// An argument is out of range, a limit is passed or a file is damaged.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl AudioError {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
        }
    }
}
