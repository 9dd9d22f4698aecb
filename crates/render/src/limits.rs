//! The limits of a device, which calls are checked against.

use ridge_data::{Invalid, require};

/// The most that the device takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Pixels along a side of a texture.
    pub texture_side: u32,
    /// Bytes in one mesh.
    pub mesh_bytes: u64,
    /// Bytes in the morph targets and the second set of joints of one mesh.
    pub morph_bytes: u64,
    /// Live instances.
    pub instances: usize,
}

impl Limits {
    pub(crate) fn check_texture_size(&self, width: u32, height: u32) -> Result<(), Invalid> {
        let limit = self.texture_side;
        let message =
            || format!("a texture is {width} × {height}, and the device takes from 1 to {limit} pixels a side");
        require!(width.min(height) >= 1, "{}", message());
        require!(width.max(height) <= limit, OverLimit, "{}", message());
        Ok(())
    }
}
