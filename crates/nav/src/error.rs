use ridge_data::{Invalid, NavMapHandle, Vec3};
use ridge_handle::HandleError;

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NavError {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] HandleError),
    /// An argument is out of range.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The map has no mesh yet.
    #[error("{0:?} is not ready: it has not been given a mesh")]
    NotReady(NavMapHandle),
    /// No ground that is switched on is near a point.
    #[error("{point} is off the mesh: no walkable ground is within {reach} m")]
    OffMesh {
        /// Which point.
        point: Vec3,
        /// How far was searched.
        reach: f32,
    },
    /// Both points are on the mesh, and no way leads from one to the other.
    #[error("{to} is unreachable from {from}")]
    Unreachable {
        /// On the mesh.
        from: Vec3,
        /// On the mesh.
        to: Vec3,
    },
}

impl NavError {
    /// What sort of error it is.
    pub fn kind(&self) -> ridge_data::ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
            Self::NotReady(_) => ridge_data::ErrorKind::Unavailable,
            Self::OffMesh { .. } | Self::Unreachable { .. } => ridge_data::ErrorKind::NotFound,
        }
    }
}
