//! Baking a navigation mesh from triangles, tile by tile and in the background.

mod input;
mod job;
mod tile;
mod tile_grid;

pub use input::{BakeDesc, Ground, RegionDesc};
pub use job::Bake;
