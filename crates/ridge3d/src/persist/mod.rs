//! What outlives a process: saves, their migrations, diffs and recordings.
//!
//! A file is [tagged sections](ridge_data::stored::Sections) of frozen [records](ridge_data::stored::Record), in a
//! [`container`]. Each part of the state writes and reads its own sections, in [`parts`]. New state is a new section,
//! which older files simply lack. What the state names by hash is in [`geometry`] and [`scenes`].

mod container;
pub mod diff;
mod geometry;
mod linking;
pub mod load;
mod migration;
mod parts;
pub mod patching;
pub mod recording;
pub mod replay;
pub mod save;
mod scenes;
