//! The error of every call.

use std::path::PathBuf;

pub(crate) type Result<T, E = RenderError> = std::result::Result<T, E>;

/// A refused call, or a frame that could not be drawn.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] ridge_handle::HandleError),
    /// A description is out of range or over a limit, or a shader does not compile.
    #[error(transparent)]
    Invalid(#[from] ridge_data::Invalid),
    /// There is nothing to draw with.
    #[error(
        "no usable graphics adapter was found ({0}). Install your GPU's Vulkan driver, or software Vulkan: on Debian \
         and Ubuntu, `sudo apt install mesa-vulkan-drivers libvulkan1`"
    )]
    NoAdapter(String),
    /// The device or the window failed.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// An image could not be saved.
    #[error("{}: {cause}", path.display())]
    Write {
        /// Where it was to go.
        path: PathBuf,
        /// Why it did not.
        cause: std::io::Error,
    },
}

impl RenderError {
    /// What sort of error it is.
    pub fn kind(&self) -> ridge_data::ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
            Self::NoAdapter(_) | Self::Device(_) => ridge_data::ErrorKind::Unavailable,
            Self::Write { cause, .. } => cause.into(),
        }
    }

    pub(crate) fn no_adapter(cause: impl ToString) -> Self {
        Self::NoAdapter(cause.to_string())
    }

    pub(crate) fn device(cause: impl ToString) -> Self {
        Self::Device(cause.to_string())
    }
}
