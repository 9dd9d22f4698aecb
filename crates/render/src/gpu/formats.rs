//! The formats of attachments and of instance records, which both the device's limits and the passes depend on.
//!
//! A viewport is drawn in these formats whatever its target's is, so that one pipeline serves every target.

use bytemuck::{Pod, Zeroable};
use half::f16;
use ridge_data::Vec4;
use wgpu::TextureFormat;

pub(super) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// For bloom and for environments.
pub(super) const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// The bits of a point in the world, and an instance's slot plus one.
pub(super) const PICKING_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;

/// `Instance` in `vertex.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct InstanceRecord {
    pub rows: [Vec4; 3],
    pub tint: [f16; 4],
    pub skeleton_offset: u32,
    /// This is 1 in every written record, so that even one of zeros differs from a slot that was never uploaded.
    pub is_written: u32,
}
