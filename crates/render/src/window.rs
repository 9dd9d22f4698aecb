//! A window's surface: configuring it, and getting the texture of each frame.

use wgpu::{CurrentSurfaceTexture, TextureFormat};

use crate::error::{RenderError, Result};

pub(crate) struct WindowSurface {
    pub surface: wgpu::Surface<'static>,
    size: [u32; 2],
    /// This is false until the surface has been configured for the current size and device.
    pub configured: bool,
}

impl WindowSurface {
    pub fn new(surface: wgpu::Surface<'static>, size: [u32; 2]) -> Self {
        Self { surface, size, configured: false }
    }

    pub fn resize(&mut self, size: [u32; 2]) {
        if self.size != size {
            self.size = size;
            self.configured = false;
        }
    }

    /// The texture to draw the next frame on, or `None` while the window cannot be drawn on.
    pub fn next_texture(
        &mut self,
        adapter: &wgpu::Adapter,
        device: &wgpu::Device,
        max_side: u32,
    ) -> Result<Option<wgpu::SurfaceTexture>> {
        if self.size.contains(&0) {
            return Ok(None);
        }
        if !self.configured {
            self.configure(adapter, device, max_side)?;
        }
        let current = self.surface.get_current_texture();
        self.configured = matches!(
            current,
            CurrentSurfaceTexture::Success(_) | CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded
        );
        match current {
            CurrentSurfaceTexture::Success(texture) | CurrentSurfaceTexture::Suboptimal(texture) => Ok(Some(texture)),
            _ => Ok(None),
        }
    }

    fn configure(&self, adapter: &wgpu::Adapter, device: &wgpu::Device, max_side: u32) -> Result<()> {
        let [width, height] = self.size.map(|side| side.min(max_side));
        let Some(mut config) = self.surface.get_default_config(adapter, width, height) else {
            return Err(RenderError::device("it cannot draw on this window"));
        };
        // Interface libraries blend in gamma space, so a format that is not sRGB serves an overlay best.
        let preferred = [TextureFormat::Bgra8Unorm, TextureFormat::Rgba8Unorm];
        let supported = self.surface.get_capabilities(adapter).formats;
        if let Some(format) = supported.into_iter().find(|format| preferred.contains(format)) {
            config.format = format;
        }
        config.present_mode = wgpu::PresentMode::AutoVsync;
        self.surface.configure(device, &config);
        Ok(())
    }
}
