//! Finding the instance and the point that a viewport shows at a pixel.

use bytemuck::{Pod, Zeroable};
use ridge_data::{InstanceHandle, Mat4, Vec2, Vec3, ViewportHandle};

use super::draws::{DrawLists, EyeUniform};
use super::formats::{DEPTH_FORMAT, PICKING_FORMAT};
use super::frame::Gpu;
use super::pipelines::PassKind;
use super::readback::read_texture;
use super::texture_layout::TextureLayout;
use super::upload::Upload;
use super::view::{GpuView, ViewInputs, begin_pass, eye_position};
use crate::error::Result;

/// What is at a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picked {
    /// The nearest instance there. It may have been freed since the frame.
    pub instance: InstanceHandle,
    /// The point on its surface, in world space.
    pub point: Vec3,
}

/// What `identify` in `passes.wgsl` writes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PickingPixel {
    point: Vec3,
    /// This is zero where nothing was drawn.
    slot_plus_one: u32,
}

impl Gpu {
    /// Draws one pixel of a viewport again, with a frustum that holds nothing else, and with slots for colours.
    pub fn pick(&mut self, viewport: ViewportHandle, pixel: [u32; 2]) -> Result<Option<Picked>> {
        let Some(ViewInputs { camera, corner, size, .. }) = self.views.get(viewport).and_then(GpuView::inputs) else {
            return Ok(None);
        };
        let is_inside = (0..2).all(|axis| (corner[axis]..corner[axis] + size[axis]).contains(&pixel[axis]));
        if !is_inside {
            return Ok(None);
        }
        let to_vector = |[x, y]: [u32; 2]| Vec2::new(x as f32, y as f32);
        let size = to_vector(size);
        let center = ((to_vector(pixel) - to_vector(corner) + 0.5) / size * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let zoom = Mat4::from_scale(size.extend(1.0)) * Mat4::from_translation(-center.extend(0.0));
        let eye = EyeUniform::new(zoom * camera.clip_from_world(size.x / size.y), eye_position(&camera));

        let mut upload = Upload::begin(&self.device, &mut self.staging);
        let mut draws = DrawLists::new(upload.device);
        draws.add_pass(PassKind::Picking, eye, &self.scene, &mut self.pipelines, &mut upload);
        draws.upload(&self.scene, &self.pipelines.layouts, &mut upload);
        let color = TextureLayout::attachment([1, 1], PICKING_FORMAT).create(upload.device);
        let depth = TextureLayout::attachment([1, 1], DEPTH_FORMAT).create(upload.device);
        let attachment = wgpu::RenderPassColorAttachment {
            view: &color,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        draws.record(0, |_| true, &self.scene, &mut begin_pass(&mut upload.encoder, &[Some(attachment)], &depth));

        let PickingPixel { point, slot_plus_one } =
            bytemuck::pod_read_unaligned(&read_texture(color.texture(), upload)?);
        let instance = slot_plus_one.checked_sub(1).and_then(|slot| self.scene.instances.at_slot(slot as usize));
        Ok(instance.map(|instance| Picked { instance, point }))
    }
}
