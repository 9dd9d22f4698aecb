//! Why a navigation call was refused.

use ridge_data::{ErrorKind, Invalid, NavMapHandle, Vec3};
use ridge_handle::HandleError;

/// The result of a call that can be refused.
pub type Result<T, E = NavError> = std::result::Result<T, E>;

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NavError {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] HandleError),
    /// An argument is out of range, a name is unknown, a limit is passed or a save is damaged.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The map has no mesh yet.
    #[error("{0:?} is not ready: it has not been given a mesh")]
    NotReady(NavMapHandle),
    /// No ground that is switched on is near a point.
    #[error("{point} is off the mesh: no walkable ground is within {reach} m")]
    OffMesh {
        /// The point that was given.
        point: Vec3,
        /// The distance that was searched, in metres.
        reach: f32,
    },
    /// Both points are on the mesh, and no path leads from one to the other.
    #[error("{to} is unreachable from {from}")]
    Unreachable {
        /// The start, on the mesh.
        from: Vec3,
        /// The goal, on the mesh.
        to: Vec3,
    },
}

impl NavError {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
            Self::NotReady(_) => ErrorKind::Unavailable,
            Self::OffMesh { .. } | Self::Unreachable { .. } => ErrorKind::NotFound,
        }
    }
}
