//! Drawing one frame: syncing the scene, drawing each viewport, and submitting.

use std::collections::VecDeque;

use ridge_data::{Bounds, CameraDesc, ViewportHandle, kind};
use ridge_handle::SideTable;

use super::device::GpuDevice;
use super::pipelines::PipelineCache;
use super::post_process::PostProcessor;
use super::scene::GpuScene;
use super::stats::FrameStats;
use super::upload::{StagingRing, Upload};
use super::view::{GpuView, ViewInputs};
use crate::error::{RenderError, Result};
use crate::objects::RenderObjects;
use crate::stage_lock::CameraTables;
use crate::viewport::{Target, ViewportDesc};

const MAX_FRAMES_IN_FLIGHT: usize = 2;

/// What a host needs to draw its own pass over a finished frame.
pub struct Overlay<'a> {
    /// The renderer's device. After a loss it is another one.
    pub device: &'a wgpu::Device,
    /// Its queue.
    pub queue: &'a wgpu::Queue,
    /// The frame's commands, which are submitted afterwards.
    pub encoder: &'a mut wgpu::CommandEncoder,
    /// The window's picture. Load it, and do not clear it.
    pub view: &'a wgpu::TextureView,
}

/// All that the renderer keeps on one device.
pub(crate) struct Gpu {
    pub device: GpuDevice,
    pub(super) staging: StagingRing,
    pub(super) scene: GpuScene,
    pub(super) pipelines: PipelineCache,
    /// The viewports that the last frame drew.
    pub(super) views: SideTable<GpuView, kind::Viewport>,
    post_processor: PostProcessor,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Gpu {
    pub fn new(device: GpuDevice, objects: &RenderObjects) -> Self {
        let pipelines = PipelineCache::new(&device.device);
        Self {
            staging: StagingRing::new(&device.device),
            scene: GpuScene::new(&device.device, &pipelines.layouts, objects),
            pipelines,
            views: SideTable::new(),
            post_processor: PostProcessor::new(&device.device),
            in_flight: VecDeque::new(),
            device,
        }
    }

    pub fn draw_frame(
        &mut self,
        objects: &RenderObjects,
        window: Option<&wgpu::TextureView>,
        overlay: impl FnOnce(Overlay),
    ) -> Result<FrameStats> {
        let mut upload = Upload::begin(&self.device, &mut self.staging);
        let stage = objects.stage.lock()?;
        self.scene.sync(objects, &stage, &mut self.pipelines, &mut upload);
        let viewports = viewports_in_draw_order(stage.camera_tables());
        drop(stage);

        let mut drawn_views = SideTable::new();
        for (handle, desc, camera) in viewports {
            let target = match desc.target {
                Target::Window => window.cloned(),
                Target::Texture(texture) => self.scene.textures.render_target(texture).cloned(),
            };
            let Some(target) = target else { continue };
            let (corner, size) = desc.pixels([target.texture().width(), target.texture().height()]);
            if size.contains(&0) {
                continue;
            }
            let inputs = ViewInputs { desc, camera, corner, size, scene_revision: self.scene.revision };
            let mut view = self.views.remove(handle).unwrap_or_else(|| GpuView::new(upload.device));
            view.draw(inputs, &mut self.scene, &mut self.pipelines, &mut upload);
            self.post_processor.run(&view, &target, &mut upload);
            drawn_views.insert(handle, view).expect("a table's handle is not null");
        }
        self.views = drawn_views;

        if let Some(view) = window {
            overlay(Overlay { device: upload.device, queue: upload.queue, encoder: &mut upload.encoder, view });
        }
        let gpu_memory = self.scene.bytes() + self.views.iter().map(|(_, view)| view.bytes()).sum::<u64>();
        let stats = FrameStats { gpu_memory, ..upload.stats };
        self.in_flight.push_back(upload.submit());
        self.limit_frames_in_flight()?;
        Ok(stats)
    }

    /// The box round every visible instance.
    pub fn bounds(&mut self, objects: &RenderObjects) -> Result<Option<Bounds>> {
        let mut upload = Upload::begin(&self.device, &mut self.staging);
        self.scene.sync(objects, &*objects.stage.lock()?, &mut self.pipelines, &mut upload);
        upload.submit();
        Ok(self.scene.instances.culling.bounds())
    }

    fn limit_frames_in_flight(&mut self) -> Result<()> {
        if self.in_flight.len() <= MAX_FRAMES_IN_FLIGHT {
            return Ok(());
        }
        let oldest = wgpu::PollType::Wait { submission_index: self.in_flight.pop_front(), timeout: None };
        match self.device.device.poll(oldest) {
            // A submission that the device refused, as after a loss, leaves nothing to wait for.
            Ok(_) | Err(wgpu::PollError::WrongSubmissionIndex(..)) => Ok(()),
            Err(cause) => Err(RenderError::device(cause)),
        }
    }
}

/// The viewports that have a camera: those on textures and then those on the window, each in slot order.
fn viewports_in_draw_order(tables: &CameraTables) -> Vec<(ViewportHandle, ViewportDesc, CameraDesc)> {
    let mut viewports = Vec::new();
    for (handle, desc) in tables.viewports.iter() {
        if let Some(camera) = tables.cameras.find(desc.camera) {
            viewports.push((handle, *desc, *camera));
        }
    }
    viewports.sort_by_key(|(_, desc, _)| desc.target == Target::Window);
    viewports
}
