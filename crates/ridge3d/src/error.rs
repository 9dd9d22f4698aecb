//! The one error type of the world and all that is built on it.

use std::path::{Path, PathBuf};

use ridge_data::{ErrorKind, Invalid};

/// A refused call. It has changed nothing. Match on its [kind](Error::kind), which is the same whichever server refused.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] ridge_handle::HandleError),
    /// An argument is out of range, or names nothing.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// A scene did not load.
    #[error(transparent)]
    Asset(#[from] ridge_asset::AssetError),
    /// Stored bytes are not what they should be.
    #[error(transparent)]
    Stored(#[from] ridge_data::stored::FormatError),
    /// Something could not be drawn.
    #[cfg(feature = "render")]
    #[error(transparent)]
    Render(ridge_render::RenderError),
    /// A question of navigation has no answer.
    #[cfg(feature = "nav")]
    #[error(transparent)]
    Nav(ridge_nav::NavError),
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
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
            Self::Asset(error) => error.kind,
            Self::Stored(error) => error.kind(),
            #[cfg(feature = "render")]
            Self::Render(error) => error.kind(),
            #[cfg(feature = "nav")]
            Self::Nav(error) => error.kind(),
            Self::File { cause, .. } => {
                let own = cause.downcast_ref().map(Self::kind).or(cause.downcast_ref().map(Invalid::kind));
                own.or(cause.downcast_ref::<std::io::Error>().map(Into::into)).unwrap_or(ErrorKind::BadFile)
            }
        }
    }

    pub(crate) fn in_file<E: std::error::Error + Send + Sync + 'static>(path: &Path) -> impl FnOnce(E) -> Self {
        |cause| Self::File { path: path.to_owned(), cause: cause.into() }
    }

    /// The same error for what was read from a file, where a bad handle or number is not the caller's fault.
    pub(crate) fn blame_file(self) -> Self {
        match self.kind() {
            ErrorKind::BadArgument | ErrorKind::StaleHandle => Invalid::bad_file(self.to_string()).into(),
            _ => self,
        }
    }
}

/// As its message, since that is what `main` and `unwrap` print.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

macro_rules! from_server {
    ($server:ident::$error:ident $(, $rest:ident)?) => {
        impl From<$server::$error> for Error {
            fn from(error: $server::$error) -> Self {
                match error {
                    $server::$error::Handle(error) => error.into(),
                    $server::$error::Invalid(error) => error.into(),
                    $(other => Self::$rest(other),)?
                }
            }
        }
    };
}

from_server!(ridge_physics::PhysicsError);
#[cfg(feature = "audio")]
from_server!(ridge_audio::AudioError);
#[cfg(feature = "nav")]
from_server!(ridge_nav::NavError, Nav);
#[cfg(feature = "render")]
from_server!(ridge_render::RenderError, Render);
