//! The GPU's copy of the server's objects.

use ridge_data::LightDesc;
use ridge_handle::Cursor;

use super::bindings::BindGroupLayouts;
use super::instances::{GpuInstances, InstanceSources};
use super::materials::GpuMaterials;
use super::meshes::GpuMeshes;
use super::pipelines::PipelineCache;
use super::skeletons::GpuSkeletons;
use super::textures::GpuTextures;
use super::upload::Upload;
use crate::objects::RenderObjects;
use crate::stage_lock::StageTables;

pub(super) struct GpuScene {
    pub textures: GpuTextures,
    pub meshes: GpuMeshes,
    pub materials: GpuMaterials,
    pub skeletons: GpuSkeletons,
    pub instances: GpuInstances,
    pub lights: Vec<LightDesc>,
    light_cursor: Cursor,
    pub time: f32,
    /// This counts the frames in which something changed. While it stays the same, views keep their draws and shadow
    /// maps.
    pub revision: u64,
}

impl GpuScene {
    /// An empty scene, whose first sync uploads every object.
    pub fn new(device: &wgpu::Device, layouts: &BindGroupLayouts, objects: &RenderObjects) -> Self {
        objects.textures.mark_all_dirty();
        objects.environments.mark_all_dirty();
        objects.meshes.mark_all_dirty();
        objects.shaders.mark_all_dirty();
        objects.materials.mark_all_dirty();
        Self {
            textures: GpuTextures::new(device),
            meshes: GpuMeshes::new(device, layouts),
            materials: GpuMaterials::default(),
            skeletons: GpuSkeletons::new(device),
            instances: GpuInstances::new(device),
            lights: Vec::new(),
            light_cursor: Cursor::default(),
            time: 0.0,
            revision: 0,
        }
    }

    /// Uploads what has changed. Each kind of object is synced after those that it refers to.
    pub fn sync(
        &mut self,
        objects: &RenderObjects,
        stage: &StageTables,
        pipelines: &mut PipelineCache,
        upload: &mut Upload,
    ) {
        let bytes_before = upload.stats.bytes_uploaded;
        let replaced_textures = self.textures.sync_textures(objects, upload);
        let mut changed = self.textures.sync_environments(objects, upload);
        let reshaped_meshes = self.meshes.sync(objects, &pipelines.layouts, upload);
        changed |= !reshaped_meshes.is_empty();
        changed |= pipelines.sync_shaders(objects, upload.device);
        changed |= self.materials.sync(objects, &replaced_textures, &self.textures, &pipelines.layouts, upload);
        let changed_skeletons = self.skeletons.sync(stage, upload);
        let sources = InstanceSources { stage, meshes: &self.meshes, skeletons: &self.skeletons };
        changed |= self.instances.sync(sources, &reshaped_meshes, &changed_skeletons, upload);
        if stage.lights.changes(&mut self.light_cursor).next().is_some() {
            self.lights = stage.lights.iter().map(|(_, light)| *light).collect();
            changed = true;
        }
        // A custom shader's alpha can depend on the time, and shadow maps depend on the alpha.
        changed |= self.time != stage.time && pipelines.has_custom_shaders();
        self.time = stage.time;
        if changed || upload.stats.bytes_uploaded != bytes_before {
            self.revision += 1;
        }
    }

    pub fn bytes(&self) -> u64 {
        self.textures.bytes
            + self.meshes.bytes
            + self.materials.bytes()
            + self.skeletons.buffer.bytes()
            + self.instances.buffer.bytes()
    }
}
