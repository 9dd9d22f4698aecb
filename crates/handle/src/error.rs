//! Why a table refused a handle.

use std::fmt;
use std::sync::Arc;

use crate::handle::describe;
use crate::{CAPACITY, Handle, Kind};

/// Why a handle was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Problem {
    /// The handle is null.
    Null,
    /// The handle is of the kind named here.
    WrongKind(&'static str),
    /// The number is not a handle of any known kind.
    Malformed,
    /// The object was freed, or made in a future that was rolled away.
    Stale,
    /// This table has not issued the handle.
    Foreign,
    /// The handle is reserved and not filled yet.
    NotReady,
    /// The handle's slot already holds an object.
    Occupied,
    /// The handle was given twice where distinct ones are needed.
    Repeated,
    /// The table holds [`CAPACITY`] objects.
    Full,
}

/// A refused handle. The call that returns this has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct HandleError(Box<HandleErrorDetails>);

/// These are boxed, so that a successful lookup is returned in registers.
#[derive(Clone, Debug, PartialEq, Eq)]
struct HandleErrorDetails {
    kind: &'static str,
    bits: u64,
    problem: Problem,
    label: Option<Arc<str>>,
}

impl HandleError {
    #[cold]
    pub(crate) fn new<K: Kind>(handle: Handle<K>, problem: Problem) -> Self {
        let problem = if handle.is_null() && problem != Problem::Full { Problem::Null } else { problem };
        Self(Box::new(HandleErrorDetails { kind: K::NAME, bits: handle.to_bits(), problem, label: None }))
    }

    #[cold]
    pub(crate) fn full<K: Kind>() -> Self {
        Self::new(Handle::<K>::NULL, Problem::Full)
    }

    pub(crate) fn labelled(mut self, label: Option<Arc<str>>) -> Self {
        self.0.label = label;
        self
    }

    /// What was wrong.
    pub fn problem(&self) -> Problem {
        self.0.problem
    }
}

impl fmt::Display for HandleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let HandleErrorDetails { kind, bits, problem, label } = &*self.0;
        let predicate = match problem {
            Problem::Null => return write!(f, "null handle used as {kind}"),
            Problem::WrongKind(other) => return write!(f, "{other} handle used as {kind}"),
            Problem::Malformed => return write!(f, "{bits:#x} is not a handle, but was used as {kind}"),
            Problem::Full => return write!(f, "the {kind} table is full: it holds at most {CAPACITY} objects"),
            Problem::Stale => "no longer exists",
            Problem::Foreign => "was not issued by this table",
            Problem::NotReady => "is not ready",
            Problem::Occupied => "has a slot that is already filled",
            Problem::Repeated => "was given twice",
        };
        describe(f, kind, *bits)?;
        match label {
            Some(label) => write!(f, " {label:?} {predicate}"),
            None => write!(f, " {predicate}"),
        }
    }
}
