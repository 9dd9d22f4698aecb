//! The GPU's copies of images, render targets and environments.

use std::collections::BTreeSet;

use ridge_data::{ColorSpace, EnvironmentHandle, TextureDesc, TextureHandle, kind};
use ridge_handle::SideTable;
use wgpu::{TextureFormat, TextureUsages, TextureView};

use super::formats::{COLOR_FORMAT, HDR_FORMAT};
use super::texture_layout::TextureLayout;
use super::upload::{TextureRegion, Upload};
use crate::environment::Cubemap;
use crate::objects::RenderObjects;
use crate::texture::{PixelRect, TextureContent};

pub(super) struct GpuTextures {
    pub views: SideTable<TextureView, kind::Texture>,
    environments: SideTable<TextureView, kind::Environment>,
    /// This is made when it is first needed.
    daylight: Option<TextureView>,
    /// These two are bound where nothing is read.
    pub blank: TextureView,
    pub blank_cube: TextureView,
    pub bytes: u64,
}

impl GpuTextures {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            views: SideTable::new(),
            environments: SideTable::new(),
            daylight: None,
            blank: TextureLayout::image([1, 1], COLOR_FORMAT, 1).create(device),
            blank_cube: TextureLayout::cube(1, COLOR_FORMAT, 1).create(device),
            bytes: 0,
        }
    }

    /// The texture, if it is live and viewports can draw on it.
    pub fn render_target(&self, texture: TextureHandle) -> Option<&TextureView> {
        self.views.get(texture).filter(|view| view.texture().usage().contains(TextureUsages::RENDER_ATTACHMENT))
    }

    /// The environment if it is live, and otherwise the built-in daylight.
    pub fn environment(&mut self, environment: Option<EnvironmentHandle>, upload: &mut Upload) -> TextureView {
        if let Some(view) = environment.and_then(|environment| self.environments.get(environment)) {
            return view.clone();
        }
        self.daylight.get_or_insert_with(|| upload_cubemap(&Cubemap::daylight(), upload)).clone()
    }

    /// Returns the handles that no longer have the GPU texture that they had, so that bind groups can be made again.
    pub fn sync_textures(&mut self, objects: &RenderObjects, upload: &mut Upload) -> BTreeSet<TextureHandle> {
        let mut replaced = BTreeSet::new();
        objects.textures.drain_dirty(|handle, content| {
            let layout = content.as_deref().map(layout_for);
            let mut reused = None;
            if let Some((old_handle, old_view)) = self.views.take_slot(handle.slot()) {
                let old_layout = TextureLayout::of(&old_view);
                self.bytes -= old_layout.bytes();
                if old_handle == handle && layout == Some(old_layout) {
                    reused = Some(old_view);
                } else {
                    replaced.insert(old_handle);
                }
            }
            let is_new = reused.is_none();
            if is_new {
                replaced.insert(handle);
            }
            let Some(layout) = layout else { return };
            let view = reused.unwrap_or_else(|| layout.create(upload.device));
            if let Some(TextureContent::Image(image)) = content {
                if is_new {
                    image.mark_all_dirty();
                }
                for rect in image.take_dirty_rects() {
                    upload_rect(view.texture(), &image.desc, &rect, upload);
                }
            }
            self.bytes += layout.bytes();
            self.views.insert(handle, view).expect("a table's handle is not null");
        });
        replaced
    }

    /// Returns whether any environment has changed.
    pub fn sync_environments(&mut self, objects: &RenderObjects, upload: &mut Upload) -> bool {
        let mut changed = false;
        objects.environments.drain_dirty(|handle, cubemap| {
            changed = true;
            if let Some((_, old_view)) = self.environments.take_slot(handle.slot()) {
                self.bytes -= TextureLayout::of(&old_view).bytes();
            }
            if let Some(cubemap) = cubemap {
                let view = upload_cubemap(cubemap, upload);
                self.bytes += TextureLayout::of(&view).bytes();
                self.environments.insert(handle, view).expect("a table's handle is not null");
            }
        });
        changed
    }
}

fn layout_for(content: &TextureContent) -> TextureLayout {
    match content {
        TextureContent::Target(size) => TextureLayout::attachment(*size, COLOR_FORMAT),
        TextureContent::Image(image) => {
            let desc = &image.desc;
            let format = if desc.color_space == ColorSpace::Srgb { COLOR_FORMAT } else { TextureFormat::Rgba8Unorm };
            TextureLayout::image([desc.width, desc.height], format, desc.levels.len())
        }
    }
}

/// Uploads a rectangle of an image, and what it covers in each mip level.
fn upload_rect(texture: &wgpu::Texture, desc: &TextureDesc, rect: &PixelRect, upload: &mut Upload) {
    for (level, pixels) in desc.levels.iter().enumerate() {
        let [columns, rows] = desc.footprint(rect, level);
        if columns.is_empty() || rows.is_empty() {
            continue;
        }
        let (width, _) = desc.level_size(level);
        let stride = width * 4;
        let bytes = &pixels[rows.start * stride + columns.start * 4..(rows.end - 1) * stride + columns.end * 4];
        upload.write_texture(texture, TextureRegion { level, columns, rows, layers: 1 }, bytes, stride);
    }
}

fn upload_cubemap(cubemap: &Cubemap, upload: &mut Upload) -> TextureView {
    let view = TextureLayout::cube(cubemap.size, HDR_FORMAT, cubemap.levels.len()).create(upload.device);
    for (level, pixels) in cubemap.levels.iter().enumerate() {
        let size = cubemap.size as usize >> level;
        let region = TextureRegion { level, columns: 0..size, rows: 0..size, layers: 6 };
        upload.write_texture(view.texture(), region, bytemuck::cast_slice(pixels), size * size_of_val(&pixels[0]));
    }
    view
}
