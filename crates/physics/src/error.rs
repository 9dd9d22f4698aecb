//! The error of every call.

use ridge_data::{ErrorKind, Invalid};
use ridge_handle::HandleError;

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PhysicsError {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] HandleError),
    /// A number is out of range, the call does not suit the object, or a save is damaged.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

impl PhysicsError {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
        }
    }
}

pub(crate) type Result<T, E = PhysicsError> = std::result::Result<T, E>;
