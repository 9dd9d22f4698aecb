//! The kinds of error that other languages see, and finding the kind of a Rust error.

use std::error::Error;

use ridge_data::Invalid;
use ridge_data::stored::FormatError;
use ridge_handle::HandleError;

use crate::enums;

enums! {
    /// What sort of error a call gave, for a host that handles some and reports the rest.
    ErrorKind { NotFound, StaleHandle, BadArgument, OverLimit, BadFile, Unavailable, Desync, Panic }
}

impl ErrorKind {
    /// The kind of the first error of Ridge's, or of I/O, in a chain of sources. A game's own error or plain text has
    /// none, and counts as `BadArgument`.
    pub fn of(error: &(dyn Error + 'static)) -> Self {
        use ridge_data::ErrorKind as RustKind;
        match std::iter::successors(Some(error), |&error| error.source()).find_map(own_kind) {
            Some(RustKind::NotFound) => Self::NotFound,
            Some(RustKind::StaleHandle) => Self::StaleHandle,
            Some(RustKind::OverLimit) => Self::OverLimit,
            Some(RustKind::BadFile) => Self::BadFile,
            Some(RustKind::Unavailable) => Self::Unavailable,
            Some(RustKind::Desync) => Self::Desync,
            _ => Self::BadArgument,
        }
    }
}

/// The kind of an error, if its type is one that has kinds.
fn own_kind(error: &(dyn Error + 'static)) -> Option<ridge_data::ErrorKind> {
    macro_rules! return_if {
        ($type:ty, $kind:expr) => {
            if let Some(error) = error.downcast_ref::<$type>() {
                return Some($kind(error));
            }
        };
    }
    return_if!(ridge3d::Error, ridge3d::Error::kind);
    return_if!(Invalid, Invalid::kind);
    return_if!(HandleError, ridge_data::ErrorKind::from);
    return_if!(std::io::Error, ridge_data::ErrorKind::from);
    return_if!(FormatError, FormatError::kind);
    return_if!(ridge3d::physics::PhysicsError, ridge3d::physics::PhysicsError::kind);
    return_if!(ridge3d::nav::NavError, ridge3d::nav::NavError::kind);
    #[cfg(feature = "native")]
    return_if!(ridge3d::render::RenderError, ridge3d::render::RenderError::kind);
    #[cfg(feature = "native")]
    return_if!(ridge3d::audio::AudioError, ridge3d::audio::AudioError::kind);
    error.downcast_ref::<ridge3d::AssetError>().map(|error| error.kind)
}
