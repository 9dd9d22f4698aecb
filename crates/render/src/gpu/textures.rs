use std::collections::BTreeSet;

use ridge_data::{ColorSpace, EnvironmentHandle, TextureDesc, TextureHandle, kind};
use ridge_handle::SideTable;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::upload::Upload;
use super::{COLOR, GLOW};
use crate::environment::Cubemap;
use crate::server::{Shared, Texture};

/// What a texture is made from; two that are equal can stand for each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub usage: TextureUsages,
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
}

impl Layout {
    /// A texture to draw on and then to sample or copy from.
    pub fn attachment(size: [u32; 2], format: TextureFormat) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        Self { size, format, usage, levels: 1, layers: 1, samples: 1 }
    }

    fn image(size: [u32; 2], format: TextureFormat, levels: usize) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        Self { usage, levels: levels as u32, ..Self::attachment(size, format) }
    }

    pub fn of(view: &TextureView) -> Self {
        let texture = view.texture();
        let (levels, layers, samples) =
            (texture.mip_level_count(), texture.depth_or_array_layers(), texture.sample_count());
        Self {
            size: [texture.width(), texture.height()],
            format: texture.format(),
            usage: texture.usage(),
            levels,
            layers,
            samples,
        }
    }

    pub fn create(self, device: &wgpu::Device) -> TextureView {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: self.size[0], height: self.size[1], depth_or_array_layers: self.layers },
            mip_level_count: self.levels,
            sample_count: self.samples,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: self.usage,
            view_formats: &[],
        });
        texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: (self.layers == 6).then_some(wgpu::TextureViewDimension::Cube),
            ..Default::default()
        })
    }

    /// Makes `kept` a texture of this layout, or none. Returns whether it was something else.
    pub fn keep(wanted: Option<Self>, kept: &mut Option<TextureView>, device: &wgpu::Device) -> bool {
        let differs = kept.as_ref().map(Self::of) != wanted;
        if differs {
            *kept = wanted.map(|layout| layout.create(device));
        }
        differs
    }

    pub fn bytes(self) -> u64 {
        let pixels: u64 = (0..self.levels)
            .map(|level| self.size.iter().map(|side| u64::from((side >> level).max(1))).product::<u64>())
            .sum();
        pixels * u64::from(self.layers * self.samples * self.format.block_copy_size(None).unwrap_or(4))
    }
}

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
        let blank = Layout::image([1, 1], COLOR, 1);
        let (views, environments, blank_cube) =
            (SideTable::new(), SideTable::new(), Layout { layers: 6, ..blank }.create(device));
        Self { views, environments, daylight: None, blank: blank.create(device), blank_cube, bytes: 0 }
    }

    pub fn target(&self, texture: TextureHandle) -> Option<&TextureView> {
        self.views.get(texture).filter(|view| view.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT))
    }

    pub fn environment(&mut self, environment: Option<EnvironmentHandle>, upload: &mut Upload) -> TextureView {
        let own = environment.and_then(|environment| self.environments.get(environment));
        own.unwrap_or_else(|| self.daylight.get_or_insert_with(|| cube(&Cubemap::daylight(), upload))).clone()
    }

    /// Returns the handles that no longer have the texture that they had.
    pub fn follow(&mut self, shared: &Shared, upload: &mut Upload) -> BTreeSet<TextureHandle> {
        let mut swapped = BTreeSet::new();
        shared.textures.drain(|handle, now| {
            let (old_handle, mut view) = self.views.take_slot(handle.slot()).unzip();
            self.bytes -= view.as_ref().map_or(0, |view| Layout::of(view).bytes());
            view.take_if(|_| old_handle != Some(handle));
            let wanted = now.as_deref().map(|texture| match texture {
                Texture::Target(size) => Layout::attachment(*size, COLOR),
                Texture::Image(desc, _) => {
                    let format = if desc.color_space == ColorSpace::Srgb { COLOR } else { TextureFormat::Rgba8Unorm };
                    Layout::image([desc.width, desc.height], format, desc.levels.len())
                }
            });
            let is_new = Layout::keep(wanted, &mut view, upload.device);
            swapped.extend(old_handle.into_iter().chain([handle]).filter(|_| is_new || view.is_none()));
            let Some(view) = view else { return };
            if let Some(Texture::Image(desc, pending)) = now {
                let whole = [0..desc.width as usize, 0..desc.height as usize];
                let regions = pending.replace(Vec::new()).filter(|_| !is_new).unwrap_or_else(|| vec![whole]);
                regions.iter().for_each(|region| write(view.texture(), desc, region, upload));
            }
            self.bytes += Layout::of(&view).bytes();
            let _ = self.views.insert(handle, view);
        });
        shared.environments.drain(|handle, now| {
            self.bytes -= self.environments.take_slot(handle.slot()).map_or(0, |(_, view)| Layout::of(&view).bytes());
            if let Some(view) = now.map(|cubemap| cube(cubemap, upload)) {
                self.bytes += Layout::of(&view).bytes();
                let _ = self.environments.insert(handle, view);
            }
        });
        swapped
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
    let view =
        Layout { layers: 6, ..Layout::image([cubemap.size; 2], GLOW, cubemap.levels.len()) }.create(upload.device);
    for (level, pixels) in cubemap.levels.iter().enumerate() {
        let size = cubemap.size as usize >> level;
        upload.write_texture(view.texture(), level, [0, 0], [size, size, 6], bytemuck::cast_slice(pixels), size * 8);
    }
    view
}
