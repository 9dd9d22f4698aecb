//! The GPU's copy of the server's objects.

use ridge_data::LightDesc;
use ridge_handle::Cursor;

use super::instances::Instances;
use super::materials::Materials;
use super::meshes::Meshes;
use super::pipelines::{Layouts, Pipelines};
use super::skeletons::Skeletons;
use super::textures::Textures;
use super::upload::Upload;
use crate::device::Device;
use crate::server::Shared;
use crate::stage_lock::StageTables;

pub(super) struct Scene {
    pub textures: Textures,
    pub meshes: Meshes,
    pub materials: Materials,
    pub skeletons: Skeletons,
    pub instances: Instances,
    pub lights: Vec<LightDesc>,
    lights_seen: Cursor,
    pub time: f32,
    /// Counts the frames in which something changed. While it stands, views keep their draws and shadow maps.
    pub revision: u64,
}

impl Scene {
    pub fn new(device: &Device, layouts: &Layouts, shared: &Shared) -> Self {
        shared.textures.mark_all();
        shared.environments.mark_all();
        shared.meshes.mark_all();
        shared.shaders.mark_all();
        shared.materials.mark_all();
        Self {
            textures: Textures::new(&device.device),
            meshes: Meshes::new(&device.device, layouts),
            materials: Materials::default(),
            skeletons: Skeletons::new(&device.device),
            instances: Instances::new(&device.device),
            lights: Vec::new(),
            lights_seen: Cursor::default(),
            time: 0.0,
            revision: 0,
        }
    }

    /// Each kind follows after those that it refers to.
    pub fn follow(&mut self, shared: &Shared, stage: &StageTables, pipelines: &mut Pipelines, upload: &mut Upload) {
        let uploaded = upload.stats.bytes_uploaded;
        let (swapped_textures, new_sky) = self.textures.follow(shared, upload);
        let reshaped_meshes = self.meshes.follow(shared, &pipelines.layouts, upload);
        let new_shaders = pipelines.follow(shared, upload.device);
        let new_materials =
            self.materials.follow(shared, &swapped_textures, &self.textures, &pipelines.layouts, upload);
        let posed_skeletons = self.skeletons.follow(stage, upload);
        let moved =
            self.instances.follow(stage, (&self.meshes, &reshaped_meshes), (&self.skeletons, &posed_skeletons), upload);
        let new_lights = stage.lights.changes(&mut self.lights_seen).next().is_some();
        if new_lights {
            self.lights = stage.lights.iter().map(|(_, light)| *light).collect();
        }
        // A shader that cuts holes may cut other ones at another time.
        let cut_anew = std::mem::replace(&mut self.time, stage.time) != stage.time && pipelines.has_custom_shaders();
        let changes = [
            upload.stats.bytes_uploaded != uploaded,
            !reshaped_meshes.is_empty(),
            new_sky,
            new_shaders,
            new_materials,
            moved,
            new_lights,
            cut_anew,
        ];
        self.revision += u64::from(changes.contains(&true));
    }

    pub fn bytes(&self) -> u64 {
        self.textures.bytes
            + self.meshes.bytes
            + self.materials.bytes()
            + self.skeletons.buffer.buffer.size()
            + self.instances.buffer.buffer.size()
    }
}
