//! The error of a load, and adding to an error the object that it is about.

use std::fmt::Display;
use std::path::PathBuf;

use ridge_data::{ErrorKind, Invalid};

/// Why a file did not load.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct AssetError {
    /// The file that was asked for.
    pub file: PathBuf,
    /// The object in it, from the outside in, and what is wrong with that.
    pub cause: String,
    /// `NotFound` for a missing file or scene, `OverLimit` for a limit, `BadFile` for malformed contents, `BadArgument`
    /// for a request outside the asset root, and `Unavailable` for any other failure to read.
    pub kind: ErrorKind,
}

impl AssetError {
    pub(crate) fn new(file: PathBuf, cause: Invalid) -> Self {
        Self { file, cause: cause.to_string(), kind: cause.kind() }
    }
}

pub(crate) type Result<T, E = Invalid> = std::result::Result<T, E>;

pub(crate) trait Context<T> {
    /// Puts the name of an object in front of an error's message, and keeps the error's kind.
    fn within<D: Display>(self, object: impl FnOnce() -> D) -> Result<T>;
}

impl<T> Context<T> for Result<T> {
    fn within<D: Display>(self, object: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| cause.within(object()))
    }
}
