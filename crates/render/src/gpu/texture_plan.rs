use wgpu::{TextureFormat, TextureUsages, TextureView};

/// What a texture is made from; two that are equal can stand for each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TexturePlan {
    pub size: [u32; 2],
    pub format: TextureFormat,
    pub usage: TextureUsages,
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
}

impl TexturePlan {
    /// A texture to draw on and then to sample or copy from.
    pub fn attachment(size: [u32; 2], format: TextureFormat) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        Self { size, format, usage, levels: 1, layers: 1, samples: 1 }
    }

    pub fn image(size: [u32; 2], format: TextureFormat, levels: usize) -> Self {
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
