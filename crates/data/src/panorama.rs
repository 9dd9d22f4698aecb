//! An environment map in high dynamic range.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Invalid, Number, require};

/// The light from every direction, as an equirectangular image: u = 0.5 + atan2(z, x) / 2π, with +Y at the top.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Panorama {
    /// The number of pixels in a row.
    pub width: u32,
    /// Linear RGB radiance, row by row.
    pub pixels: Vec<Vec3>,
}

impl Panorama {
    /// The number of rows.
    pub fn height(&self) -> u32 {
        (self.pixels.len() / self.width as usize) as u32
    }

    /// Refuses an empty or ragged image, and radiance that is negative or not finite.
    pub fn check(&self) -> Result<(), Invalid> {
        let count = self.pixels.len();
        let width = self.width as usize;
        require!(count > 0 && count.is_multiple_of(width), "{count} pixels are not whole rows of {width}");
        self.pixels.within(0.0..=f32::MAX, "a panorama's radiance")
    }
}
