use ridge_data::{InstanceHandle, Mat4, Vec2, Vec3, ViewportHandle};

use super::draws::{Draws, Eye};
use super::picture::{Picture, Setting, begin, eye_position};
use super::pipelines::{IDENTITY, Pass};
use super::texture_plan::TexturePlan;
use super::upload::Upload;
use super::{DEPTH, Gpu, readback};
use crate::Result;

/// What is at a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picked {
    /// The nearest instance there. It may have been freed since the frame.
    pub instance: InstanceHandle,
    /// The point on its surface, in world space.
    pub point: Vec3,
}

impl Gpu {
    /// Draws one pixel of a viewport again, with a frustum that holds nothing else, and with slots for colours.
    pub fn pick(&mut self, viewport: ViewportHandle, pixel: [u32; 2]) -> Result<Option<Picked>> {
        let Some(Setting { camera, corner, size, .. }) = self.views.get(viewport).and_then(Picture::setting) else {
            return Ok(None);
        };
        if (0..2).any(|axis| pixel[axis].wrapping_sub(corner[axis]) >= size[axis]) {
            return Ok(None);
        }
        let [pixel, corner, size] = [pixel, corner, size].map(|pair| Vec2::from(pair.map(|number| number as f32)));
        let center = ((pixel - corner + 0.5) / size * 2.0 - 1.0) * Vec2::new(1.0, -1.0);
        let zoom = Mat4::from_scale(size.extend(1.0)) * Mat4::from_translation(-center.extend(0.0));

        let (mut upload, mut draws) = (Upload::begin(&self.device, &mut self.ring), Draws::new(&self.device.device));
        let eye = Eye::new(zoom * camera.clip_from_world(size.x / size.y), eye_position(&camera));
        draws.add_pass(Pass::Picking, eye, &self.scene, &mut self.pipelines, &mut upload);
        draws.send(&self.scene, &self.pipelines.layouts, &mut upload);
        let [view, depth] =
            [IDENTITY, DEPTH].map(|format| TexturePlan::attachment([1, 1], format).create(upload.device));
        let attachment = wgpu::RenderPassColorAttachment {
            view: &view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        draws.record(0, |_| true, &self.scene, &mut begin(&mut upload.encoder, &[Some(attachment)], &depth));

        let [x, y, z, slot]: [u32; 4] = bytemuck::pod_read_unaligned(&readback::texture(view.texture(), upload)?);
        let instance = slot.checked_sub(1).and_then(|slot| self.scene.instances.at_slot(slot as usize));
        Ok(instance.map(|instance| Picked { instance, point: Vec3::from([x, y, z].map(f32::from_bits)) }))
    }
}
