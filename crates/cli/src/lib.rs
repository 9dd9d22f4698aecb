//! The window of the `ridge` command, for the examples to share.

mod nav_overlay;
pub mod orbit;
pub mod viewer;
pub mod window;

/// Anything that ends the program with a message.
pub type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;
