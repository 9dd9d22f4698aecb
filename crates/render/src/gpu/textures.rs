use std::collections::BTreeSet;

use ridge_data::{ColorSpace, EnvironmentHandle, TextureDesc, TextureHandle, kind};
use ridge_handle::SideTable;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::texture_plan::TexturePlan;
use super::upload::Upload;
use super::{COLOR, GLOW};
use crate::environment::Cubemap;
use crate::server::{Shared, Texture};

pub(super) struct Textures {
    pub views: SideTable<TextureView, kind::Texture>,
    environments: SideTable<TextureView, kind::Environment>,
    /// Made when it is first needed.
    daylight: Option<TextureView>,
    /// What is bound where nothing is read.
    pub blank: TextureView,
    pub blank_cube: TextureView,
    pub bytes: u64,
}

impl Textures {
    pub fn new(device: &wgpu::Device) -> Self {
        let blank = TexturePlan::image([1, 1], COLOR, 1);
        let (views, environments, blank_cube) =
            (SideTable::new(), SideTable::new(), TexturePlan { layers: 6, ..blank }.create(device));
        Self { views, environments, daylight: None, blank: blank.create(device), blank_cube, bytes: 0 }
    }

    pub fn target(&self, texture: TextureHandle) -> Option<&TextureView> {
        self.views.get(texture).filter(|view| view.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT))
    }

    pub fn environment(&mut self, environment: Option<EnvironmentHandle>, upload: &mut Upload) -> TextureView {
        let own = environment.and_then(|environment| self.environments.get(environment));
        own.unwrap_or_else(|| self.daylight.get_or_insert_with(|| cube(&Cubemap::daylight(), upload))).clone()
    }

    /// Returns the handles that no longer have the texture that they had, and whether any environment has changed.
    pub fn follow(&mut self, shared: &Shared, upload: &mut Upload) -> (BTreeSet<TextureHandle>, bool) {
        let (mut swapped, mut new_sky) = (BTreeSet::new(), false);
        shared.textures.drain(|handle, now| {
            let (old_handle, mut view) = self.views.take_slot(handle.slot()).unzip();
            self.bytes -= view.as_ref().map_or(0, |view| TexturePlan::of(view).bytes());
            view.take_if(|_| old_handle != Some(handle));
            let wanted = now.as_deref().map(|texture| match texture {
                Texture::Target(size) => TexturePlan::attachment(*size, COLOR),
                Texture::Image(desc, _) => {
                    let format = if desc.color_space == ColorSpace::Srgb { COLOR } else { TextureFormat::Rgba8Unorm };
                    TexturePlan::image([desc.width, desc.height], format, desc.levels.len())
                }
            });
            let is_new = TexturePlan::keep(wanted, &mut view, upload.device);
            swapped.extend(old_handle.into_iter().chain([handle]).filter(|_| is_new || view.is_none()));
            let Some(view) = view else { return };
            if let Some(Texture::Image(desc, pending)) = now {
                let whole = [0..desc.width as usize, 0..desc.height as usize];
                let regions = pending.replace(Vec::new()).filter(|_| !is_new).unwrap_or_else(|| vec![whole]);
                regions.iter().for_each(|region| write(view.texture(), desc, region, upload));
            }
            self.bytes += TexturePlan::of(&view).bytes();
            let _ = self.views.insert(handle, view);
        });
        shared.environments.drain(|handle, now| {
            new_sky = true;
            self.bytes -=
                self.environments.take_slot(handle.slot()).map_or(0, |(_, view)| TexturePlan::of(&view).bytes());
            if let Some(view) = now.map(|cubemap| cube(cubemap, upload)) {
                self.bytes += TexturePlan::of(&view).bytes();
                let _ = self.environments.insert(handle, view);
            }
        });
        (swapped, new_sky)
    }
}

fn write(texture: &wgpu::Texture, desc: &TextureDesc, region: &[std::ops::Range<usize>; 2], upload: &mut Upload) {
    for (level, pixels) in desc.levels.iter().enumerate() {
        let ([columns, rows], stride) = (desc.footprint(region, level), desc.level_size(level).0 * 4);
        if !columns.is_empty() && !rows.is_empty() {
            let bytes = &pixels[rows.start * stride + columns.start * 4..(rows.end - 1) * stride + columns.end * 4];
            upload.write_texture(
                texture,
                level,
                [columns.start, rows.start],
                [columns.len(), rows.len(), 1],
                bytes,
                stride,
            );
        }
    }
}

fn cube(cubemap: &Cubemap, upload: &mut Upload) -> TextureView {
    let view = TexturePlan { layers: 6, ..TexturePlan::image([cubemap.size; 2], GLOW, cubemap.levels.len()) }
        .create(upload.device);
    for (level, pixels) in cubemap.levels.iter().enumerate() {
        let size = cubemap.size as usize >> level;
        upload.write_texture(view.texture(), level, [0, 0], [size, size, 6], bytemuck::cast_slice(pixels), size * 8);
    }
    view
}
