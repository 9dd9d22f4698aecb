//! Making textures, and making them again only when their size or format has to change.

use wgpu::{TextureFormat, TextureUsages, TextureView};

/// What a texture is made from. Two textures of one layout can stand for each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TextureLayout {
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub usage: TextureUsages,
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
}

const CUBE_FACES: u32 = 6;

impl TextureLayout {
    /// A texture to draw on and then to sample or copy from.
    pub fn attachment(size: [u32; 2], format: TextureFormat) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        Self { size, format, usage, levels: 1, layers: 1, samples: 1 }
    }

    /// A texture to upload to and then to sample or copy from.
    pub fn image(size: [u32; 2], format: TextureFormat, levels: usize) -> Self {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC;
        Self { size, format, usage, levels: levels as u32, layers: 1, samples: 1 }
    }

    pub fn cube(side: u32, format: TextureFormat, levels: usize) -> Self {
        Self { layers: CUBE_FACES, ..Self::image([side; 2], format, levels) }
    }

    /// The same layout with this many samples, for an attachment that is never sampled or copied.
    pub fn render_only(self, samples: u32) -> Self {
        Self { samples, usage: TextureUsages::RENDER_ATTACHMENT, ..self }
    }

    pub fn of(view: &TextureView) -> Self {
        let texture = view.texture();
        Self {
            size: [texture.width(), texture.height()],
            format: texture.format(),
            usage: texture.usage(),
            levels: texture.mip_level_count(),
            layers: texture.depth_or_array_layers(),
            samples: texture.sample_count(),
        }
    }

    pub fn create(self, device: &wgpu::Device) -> TextureView {
        let [width, height] = self.size;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: self.layers },
            mip_level_count: self.levels,
            sample_count: self.samples,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: self.usage,
            view_formats: &[],
        });
        texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: (self.layers == CUBE_FACES).then_some(wgpu::TextureViewDimension::Cube),
            ..Default::default()
        })
    }

    /// Makes `view` a texture of the wanted layout, or none, unless it already is.
    pub fn ensure(wanted: Option<Self>, view: &mut Option<TextureView>, device: &wgpu::Device) {
        if view.as_ref().map(Self::of) != wanted {
            *view = wanted.map(|layout| layout.create(device));
        }
    }

    pub fn bytes(self) -> u64 {
        let [width, height] = self.size;
        let level_pixels = |level: u32| u64::from((width >> level).max(1)) * u64::from((height >> level).max(1));
        let pixels: u64 = (0..self.levels).map(level_pixels).sum();
        pixels * u64::from(self.layers * self.samples * self.format.block_copy_size(None).unwrap_or(4))
    }
}
