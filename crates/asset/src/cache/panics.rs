//! Panics in sources and decoders, which become the errors of their loads.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ridge_data::{ErrorKind, Invalid};

use crate::error::Result;

thread_local! {
    /// Whether this thread is within [`catch_panic`]. A panic hook has no other way to know.
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic into an error, so that a source or a decoder that panics leaves nobody waiting for ever.
pub(super) fn catch_panic<T>(kind: ErrorKind, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_catching = IS_CATCHING.replace(cfg!(panic = "unwind"));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    outcome.unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Invalid::new(kind, format!("reading it panicked: {}", message.unwrap_or("with no message"))))
    })
}

/// Keeps the panics that become the errors of loads from being printed too. Every other panic goes on to the hook that
/// was set before. The hook belongs to the program, so call this once from `main`, after setting any of your own.
pub fn silence_caught_panics() {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_CATCHING.get() {
            previous_hook(panic);
        }
    }));
}
