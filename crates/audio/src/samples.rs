//! Frames and sample rates.

use ridge_data::{Invalid, require};

/// A sample for the left ear, and one for the right. Full scale is from -1 to 1.
pub type Frame = [f32; 2];

pub(crate) fn check_rate(rate: u32) -> Result<(), Invalid> {
    require!((1000..=768_000).contains(&rate), "a sample rate is {rate}, but must be from 1000 to 768000");
    Ok(())
}
