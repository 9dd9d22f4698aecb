//! The server's public calls, by what they act on.

mod agents;
mod maps;
mod queries;

pub use queries::{Path, Ray};
