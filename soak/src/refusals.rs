//! Checks on the results of calls whose handles may have been freed and whose numbers may be extreme.

use ridge3d::{Error, ErrorKind};

/// A call may be refused only for its arguments or for a limit. Returns whether it was.
#[track_caller]
pub fn was_refused(result: Result<(), impl Into<Error>>) -> bool {
    let Err(refusal) = result.map_err(Into::<Error>::into) else { return false };
    let kind = refusal.kind();
    let is_callers_fault = matches!(kind, ErrorKind::StaleHandle | ErrorKind::BadArgument | ErrorKind::OverLimit);
    assert!(is_callers_fault, "a refusal is of the kind {kind:?}: {refusal}");
    true
}

/// Freeing an object may fail only because it has been freed already.
#[track_caller]
pub fn assert_gone(freed: Result<(), impl Into<Error>>) {
    if let Err(refusal) = freed.map_err(Into::<Error>::into) {
        assert_eq!(refusal.kind(), ErrorKind::StaleHandle, "{refusal}");
    }
}
