//! The window of the `ridge` command, for the examples to share.

mod nav_overlay;
mod orbit;
pub mod viewer;
pub mod window;

use std::io::Write;

/// Anything that ends the program with a message.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when that is full or closed.
pub fn tell(kind: &str, message: impl std::fmt::Display) {
    // If standard error cannot be written, there is nowhere left to report that.
    writeln!(std::io::stderr(), "{kind}: {message}").ok();
}
