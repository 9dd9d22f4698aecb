//! Everything on the device. All of it is derived from the server's objects by following their changes, so it can be
//! dropped and made again.

mod culling;
mod draws;
mod finish;
mod instances;
mod lights;
mod materials;
mod meshes;
mod picking;
mod picture;
mod pipelines;
mod readback;
mod scene;
mod shadows;
mod skeletons;
mod texture_plan;
mod textures;
mod upload;

use std::collections::VecDeque;

use ridge_data::{Bounds, CameraDesc, ViewportHandle, kind};
use ridge_handle::SideTable;

pub(crate) use instances::INSTANCE_BYTES;
pub use picking::Picked;

use crate::device::Device;
use crate::error::Result;
use crate::server::Shared;
use crate::{Overlay, Target, ViewportDesc};
use finish::Finisher;
use picture::Picture;
use pipelines::Pipelines;
use scene::Scene;
use upload::{Ring, Upload};

/// A viewport is drawn in these formats whatever its target's is, so that pipelines serve every target.
pub(crate) const COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub(crate) const GLOW: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
pub(crate) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

const FRAMES_IN_FLIGHT: usize = 2;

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

pub(crate) struct Gpu {
    pub device: Device,
    ring: Ring,
    scene: Scene,
    pipelines: Pipelines,
    finisher: Finisher,
    views: SideTable<Picture, kind::Viewport>,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Gpu {
    pub fn new(device: Device, shared: &Shared) -> Self {
        let pipelines = Pipelines::new(&device.device);
        let (ring, finisher) = (Ring::new(&device.device), Finisher::new(&device.device));
        let scene = Scene::new(&device, &pipelines.layouts, shared);
        Self { device, ring, scene, pipelines, finisher, views: SideTable::new(), in_flight: VecDeque::new() }
    }

    pub fn frame(
        &mut self,
        shared: &Shared,
        window: Option<&wgpu::TextureView>,
        overlay: impl FnOnce(Overlay),
    ) -> Result<FrameStats> {
        let mut upload = Upload::begin(&self.device, &mut self.ring);
        let viewports: Vec<(ViewportHandle, ViewportDesc, CameraDesc)> = {
            let stage = shared.stage.lock()?;
            self.scene.follow(shared, &stage, &mut self.pipelines, &mut upload);
            let tables = stage.camera_tables();
            tables
                .viewports
                .iter()
                .filter_map(|(handle, desc)| Some((handle, *desc, *tables.cameras.find(desc.camera)?)))
                .collect()
        };

        let mut kept = SideTable::new();
        let (on_window, on_textures): (Vec<_>, Vec<_>) =
            viewports.into_iter().partition(|viewport| viewport.1.target == Target::Window);
        for (handle, desc, camera) in on_textures.into_iter().chain(on_window) {
            let target = match desc.target {
                Target::Window => window.cloned(),
                Target::Texture(texture) => self.scene.textures.target(texture).cloned(),
            };
            let Some(target) = target else { continue };
            let (corner, size) = desc.pixels([target.texture().width(), target.texture().height()]);
            if size.contains(&0) {
                continue;
            }
            let mut view = self.views.remove(handle).unwrap_or_else(|| Picture::new(&upload));
            view.draw(&desc, camera, (corner, size), &mut self.scene, &mut self.pipelines, &mut upload);
            self.finisher.finish(&view, &target, &mut upload);
            let _ = kept.insert(handle, view);
        }
        self.views = kept;

        if let Some(view) = window {
            overlay(Overlay { device: upload.device, queue: upload.queue, encoder: &mut upload.encoder, view });
        }
        let gpu_memory = self.scene.bytes() + self.views.iter().map(|(_, view)| view.bytes()).sum::<u64>();
        let stats = FrameStats { gpu_memory, ..upload.stats };
        self.in_flight.push_back(upload.submit());
        if self.in_flight.len() > FRAMES_IN_FLIGHT {
            let _ = self
                .device
                .device
                .poll(wgpu::PollType::Wait { submission_index: self.in_flight.pop_front(), timeout: None });
        }
        Ok(stats)
    }

    pub fn bounds(&mut self, shared: &Shared) -> Result<Option<Bounds>> {
        let mut upload = Upload::begin(&self.device, &mut self.ring);
        self.scene.follow(shared, &*shared.stage.lock()?, &mut self.pipelines, &mut upload);
        upload.submit();
        Ok(self.scene.instances.space.bounds())
    }
}
