use std::fmt::Display;
use std::path::PathBuf;

use ridge_data::Invalid;

/// Why a file did not load.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct AssetError {
    /// The file that was asked for.
    pub file: PathBuf,
    /// The object in it, from the outside in, and what is wrong with that.
    pub cause: String,
    /// What sort of error it is.
    pub kind: ridge_data::ErrorKind,
}

impl AssetError {
    pub(crate) fn new(file: PathBuf, cause: Invalid) -> Self {
        let cause = cause.blame_file();
        Self { file, cause: cause.to_string(), kind: cause.kind() }
    }
}

pub(crate) type Result<T, E = Invalid> = std::result::Result<T, E>;

pub(crate) trait Context<T> {
    /// Says in which object an error is.
    fn within<D: Display>(self, object: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn within<D: Display>(self, object: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| Invalid(format!("{}: {cause}", object())))
    }
}
