use std::path::PathBuf;

use ridge_physics::PhysicsError;

/// A refused call. It has changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] ridge_handle::HandleError),
    /// An argument is out of range, or names nothing.
    #[error(transparent)]
    Invalid(#[from] ridge_data::Invalid),
    /// A scene did not load.
    #[error(transparent)]
    Asset(#[from] ridge_asset::AssetError),
    /// Stored bytes are not what they should be.
    #[error(transparent)]
    Stored(#[from] ridge_data::stored::Refusal),
    /// Something could not be drawn.
    #[cfg(feature = "render")]
    #[error(transparent)]
    Render(#[from] ridge_render::RenderError),
    /// A navigation call was refused, or has no answer.
    #[cfg(feature = "nav")]
    #[error(transparent)]
    Nav(#[from] ridge_nav::NavError),
    /// An audio call was refused.
    #[cfg(feature = "audio")]
    #[error(transparent)]
    Audio(#[from] ridge_audio::AudioError),
    /// A file could not be read or written, or what is in it was refused.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which file.
        path: PathBuf,
        /// Why.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    pub(crate) fn in_file<E: std::error::Error + Send + Sync + 'static>(
        path: &std::path::Path,
    ) -> impl FnOnce(E) -> Self {
        |cause| Self::File { path: path.to_owned(), cause: cause.into() }
    }
}

impl From<PhysicsError> for Error {
    fn from(error: PhysicsError) -> Self {
        match error {
            PhysicsError::Handle(error) => error.into(),
            PhysicsError::Invalid(error) => error.into(),
        }
    }
}
