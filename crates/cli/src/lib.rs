//! The window of the `ridge` command, for the examples to share.

mod nav_overlay;
mod orbit;
pub mod viewer;
pub mod window;

/// Anything that ends the program with a message.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when that is full or closed.
pub fn tell(kind: &str, message: impl std::fmt::Display) {
    let _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{kind}: {message}\n"));
}
