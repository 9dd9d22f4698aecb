//! What outlives a process: saves, their migrations and diffs.
//!
//! A file is [tagged sections](ridge_data::stored::Sections) of frozen [records](ridge_data::stored::Record), in a
//! [`container`]. Each part of the state writes and reads its own sections, in [`parts`]. New state is a new section,
//! which older files simply lack. What the state names by hash is in [`geometry`] and [`scenes`].

pub mod container;
pub mod diff;
mod geometry;
mod linking;
pub mod load;
mod migration;
mod parts;
pub mod patching;
pub mod save;
mod scenes;
