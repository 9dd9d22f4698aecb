//! Why a value cannot be written or read, with what the game's author can do about it.

use std::fmt::{self, Display};

use ridge_data::{ErrorKind, Invalid};
use serde::de::{Expected, Unexpected};

/// Boxed, because every frame of a deep recursion holds several results.
#[derive(Debug)]
pub(crate) struct ValueError(Box<Located>);

#[derive(Debug)]
struct Located {
    cause: Cause,
    path: String,
}

#[derive(Debug)]
pub(crate) enum Cause {
    /// The bytes are not in the format.
    Damaged(&'static str),
    TooDeep {
        limit: usize,
    },
    OutOfStack {
        limit: usize,
    },
    MissingField(&'static str),
    DuplicateField(&'static str),
    /// No field takes what is stored at the error's path.
    Unclaimed,
    /// A map or a set would keep only one of several stored entries.
    Merged,
    /// A value that is being saved would load as another.
    Altered,
    UnknownVariant(String),
    WrongLength {
        stored: usize,
        expected: String,
    },
    WrongType(String),
    WrongValue(String),
    /// A message from the type's own code.
    Custom(String),
}

impl ValueError {
    #[cold]
    pub fn new(cause: Cause) -> Self {
        Self(Box::new(Located { cause, path: String::new() }))
    }

    #[cold]
    pub fn damaged(how: &'static str) -> Self {
        Self::new(Cause::Damaged(how))
    }

    #[cold]
    pub fn rounded(number: impl Display, target: &str) -> Self {
        Self::new(Cause::WrongValue(format!("{number} is stored, which an {target} cannot hold exactly")))
    }

    pub fn at(mut self, path: String) -> Self {
        self.0.path = path;
        self
    }

    pub fn path(&self) -> &str {
        &self.0.path
    }

    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The error of a call, which is of `kind` unless a limit was passed.
    pub fn into_invalid(self, kind: ErrorKind) -> Invalid {
        let over_limit = matches!(self.cause(), Cause::TooDeep { .. } | Cause::OutOfStack { .. });
        Invalid::new(if over_limit { ErrorKind::OverLimit } else { kind }, self.to_string())
    }
}

impl From<ValueError> for Invalid {
    fn from(error: ValueError) -> Self {
        error.into_invalid(ErrorKind::BadFile)
    }
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MIGRATE: &str = "raise the version and add a migration";
        let Located { cause, path } = &*self.0;
        let place = if path.is_empty() { String::new() } else { format!("at `{path}`, ") };
        match cause {
            Cause::Damaged(how) => write!(f, "the stored value is damaged: {how}"),
            Cause::TooDeep { limit } => write!(f, "the value is nested more than {limit} levels deep"),
            Cause::OutOfStack { limit } => {
                write!(f, "the value is nested so deep that reading it needs more than {} kB of stack", limit >> 10)
            }
            Cause::MissingField(name) => {
                let dot = if path.is_empty() { "" } else { "." };
                write!(f, "`{path}{dot}{name}` is not stored: add `#[serde(default)]` to the field `{name}`")
            }
            Cause::DuplicateField(name) => write!(f, "{place}the field `{name}` is stored twice"),
            Cause::Unclaimed => {
                let name = path.rsplit('.').next().unwrap_or_default();
                write!(f, "`{path}` is stored, but no field takes it: ")?;
                if name.parse::<usize>().is_err() {
                    write!(f, "add `#[serde(alias = {name:?})]` to the field that it became, ")?;
                }
                write!(f, "discard it with `.dropped({path:?})`, or {MIGRATE}")
            }
            Cause::Merged => {
                write!(f, "{place}several stored entries would become one in a map or a set: {MIGRATE}")
            }
            Cause::Altered => write!(
                f,
                "{place}it would load as another value: look for an untagged enum whose earlier variant also fits, \
                 or a `skip_serializing_if` that disagrees with the field's default"
            ),
            Cause::UnknownVariant(name) => write!(
                f,
                "{place}the stored variant `{name}` does not exist: \
                 add `#[serde(alias = {name:?})]` to the variant that it became, or {MIGRATE}"
            ),
            Cause::WrongLength { stored, expected } => write!(
                f,
                "{place}{stored} elements are stored for {expected}: \
                 add `#[serde(default)]` to a new last field, or {MIGRATE}"
            ),
            Cause::WrongType(message) | Cause::WrongValue(message) => write!(f, "{place}{message}: {MIGRATE}"),
            Cause::Custom(message) => write!(f, "{place}{message}"),
        }
    }
}

impl std::error::Error for ValueError {}

impl serde::ser::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(Cause::Custom(message.to_string()))
    }
}

impl serde::de::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        serde::ser::Error::custom(message)
    }

    fn invalid_type(stored: Unexpected, expected: &dyn Expected) -> Self {
        Self::new(Cause::WrongType(format!("{stored} is stored where {expected} is expected")))
    }

    fn invalid_value(stored: Unexpected, expected: &dyn Expected) -> Self {
        Self::new(Cause::WrongValue(format!("{stored} is stored, which does not fit {expected}")))
    }

    fn invalid_length(stored: usize, expected: &dyn Expected) -> Self {
        Self::new(Cause::WrongLength { stored, expected: expected.to_string() })
    }

    fn unknown_variant(name: &str, _: &'static [&'static str]) -> Self {
        Self::new(Cause::UnknownVariant(name.into()))
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(Cause::MissingField(name))
    }

    fn duplicate_field(name: &'static str) -> Self {
        Self::new(Cause::DuplicateField(name))
    }
}
