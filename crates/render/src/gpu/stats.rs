//! The counts that a frame returns.

/// What a frame cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameStats {
    /// Draw calls of meshes, those for shadows included.
    pub draws: usize,
    /// Instances that a camera saw, summed over the viewports.
    pub instances_drawn: usize,
    /// Instances that a camera did not see, summed over the viewports.
    pub instances_culled: usize,
    /// Boxes that were tested against a camera or a shadow map. It does not grow with what is out of view and still.
    pub bounds_tested: usize,
    /// All that was sent to the GPU.
    pub bytes_uploaded: u64,
    /// The part of that which was instances' own data.
    pub instance_bytes_uploaded: u64,
    /// The part of that which was vertices and indices.
    pub mesh_bytes_uploaded: u64,
    /// The size of the buffers and textures that the renderer holds.
    pub gpu_memory: u64,
}
