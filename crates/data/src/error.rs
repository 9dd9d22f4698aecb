use ridge_handle::{HandleError, Problem};

/// What sort of error a call returned, for a caller that handles some and reports the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// What was asked for does not exist: a name, a file, a component, a path, a tick of the history.
    NotFound,
    /// A handle names an object that was freed or rolled away, or that is another table's.
    StaleHandle,
    /// An argument is out of range, null or of the wrong kind, or the call does not suit the object as it is now.
    BadArgument,
    /// A size, count or depth is past a stated limit.
    OverLimit,
    /// A file or a save is damaged, of another format, or does not fit what it is loaded into.
    BadFile,
    /// Something outside Ridge failed or is not there yet: the disk, a device, a peer.
    Unavailable,
    /// A replay turned out otherwise than the run that it repeats.
    Desync,
}

impl From<&HandleError> for ErrorKind {
    fn from(error: &HandleError) -> Self {
        match error.problem() {
            Problem::Stale | Problem::Foreign => Self::StaleHandle,
            Problem::Full => Self::OverLimit,
            Problem::NotReady => Self::Unavailable,
            _ => Self::BadArgument,
        }
    }
}

impl From<&std::io::Error> for ErrorKind {
    fn from(error: &std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => Self::NotFound,
            std::io::ErrorKind::FileTooLarge => Self::OverLimit,
            std::io::ErrorKind::InvalidData => Self::BadFile,
            std::io::ErrorKind::InvalidInput => Self::BadArgument,
            _ => Self::Unavailable,
        }
    }
}

/// Why a call was refused: a [kind](ErrorKind), and a message with the value and the limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    kind: ErrorKind,
    message: String,
}

/// An error of the commonest kind, [`ErrorKind::BadArgument`].
#[expect(non_snake_case, reason = "it is the type's plain constructor")]
pub fn Invalid(message: String) -> Invalid {
    Invalid::new(ErrorKind::BadArgument, message)
}

impl Invalid {
    /// An error of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// An error of the kind [`ErrorKind::NotFound`].
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// An error of the kind [`ErrorKind::OverLimit`].
    pub fn over_limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::OverLimit, message)
    }

    /// An error of the kind [`ErrorKind::BadFile`].
    pub fn bad_file(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadFile, message)
    }

    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, with the object that it is about in front of its message.
    pub fn within(self, object: impl std::fmt::Display) -> Self {
        Self::new(self.kind, format!("{object}: {}", self.message))
    }

    /// The same error for a value that was read from a file, and so is the file's fault and not the caller's.
    pub fn blame_file(self) -> Self {
        match self.kind {
            ErrorKind::BadArgument | ErrorKind::StaleHandle => Self::bad_file(self.message),
            _ => self,
        }
    }
}

impl From<std::io::Error> for Invalid {
    fn from(error: std::io::Error) -> Self {
        Self::new((&error).into(), error.to_string())
    }
}

/// Returns an [`Invalid`](struct@Invalid), with a message made as by `format!`, unless the condition holds. Its kind is
/// the [`ErrorKind`] that is named before the message, or else `BadArgument`.
#[macro_export]
macro_rules! require {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::Invalid::new($crate::ErrorKind::$kind, format!($($message)+)).into());
        }
    };
    ($holds:expr, $($message:tt)+) => {
        $crate::require!($holds, BadArgument, $($message)+)
    };
}
