//! The renderer, which owns the device and the window, draws frames, and recovers from their failure.

use ridge_data::{Bounds, MeshDesc, MeshHandle, TextureHandle, ViewportHandle, require};

use crate::error::{RenderError, Result};
use crate::gpu::{FrameStats, Gpu, GpuDevice, Overlay, Picked};
use crate::image::Image;
use crate::server::RenderServer;
use crate::window::WindowSurface;

/// Draws what a [`RenderServer`] holds. It can be moved to a thread of its own.
pub struct Renderer {
    server: RenderServer,
    gpu: Gpu,
    window: Option<WindowSurface>,
    /// This opens another device after a loss. It is `None` if the device is the host's.
    instance: Option<wgpu::Instance>,
}

impl Renderer {
    /// Opens the best device, to draw on textures.
    pub fn offscreen() -> Result<Self> {
        let instance = create_instance();
        Ok(Self::new(GpuDevice::open(&instance, None)?, None, Some(instance)))
    }

    /// Opens the best device that can draw on a window, such as an `Arc` of winit's, of this size in pixels.
    pub fn for_window(window: impl Into<wgpu::SurfaceTarget<'static>>, width: u32, height: u32) -> Result<Self> {
        let instance = create_instance();
        let surface = instance.create_surface(window).map_err(RenderError::no_adapter)?;
        let device = GpuDevice::open(&instance, Some(&surface))?;
        Ok(Self::new(device, Some(WindowSurface::new(surface, [width, height])), Some(instance)))
    }

    /// Uses the host's device, which needs wgpu's default limits and no features. See [`Renderer::render_into`].
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self::new(GpuDevice::from_host(device, queue), None, None)
    }

    fn new(device: GpuDevice, window: Option<WindowSurface>, instance: Option<wgpu::Instance>) -> Self {
        let server = RenderServer::new(device.limits());
        Self { gpu: Gpu::new(device, &server.objects), server, window, instance }
    }

    /// The objects that it draws.
    pub fn server(&self) -> &RenderServer {
        &self.server
    }

    /// Its device and queue. After a loss they are other ones.
    pub fn device(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.gpu.device.device, &self.gpu.device.queue)
    }

    /// The adapter's name and kind, unless the device is the host's.
    pub fn adapter(&self) -> Option<wgpu::AdapterInfo> {
        self.gpu.device.adapter.as_ref().map(wgpu::Adapter::get_info)
    }

    /// Moves to another device of the host's, as after a loss. Every handle keeps working, so it must take as much as
    /// the first did.
    pub fn replace_device(&mut self, device: wgpu::Device, queue: wgpu::Queue) -> Result<()> {
        let device = GpuDevice::from_host(device, queue);
        let old = self.server.limits();
        let new = device.limits();
        let fits = new.texture_side >= old.texture_side
            && new.mesh_bytes >= old.mesh_bytes
            && new.morph_bytes >= old.morph_bytes;
        require!(fits, "the new device has {new:?}, which is less than the old one's {old:?}");
        self.gpu = Gpu::new(device, &self.server.objects);
        self.window = None;
        self.instance = None;
        Ok(())
    }

    /// Tells it the window's new size in pixels. While that is zero, the window's viewports are skipped.
    pub fn resize(&mut self, width: u32, height: u32) {
        if let Some(window) = &mut self.window {
            window.resize([width, height]);
        }
    }

    /// Uploads what has changed and draws every viewport. It does not wait for the GPU, unless that is two frames
    /// behind.
    ///
    /// If the device was lost, it first opens another and uploads everything.
    pub fn render(&mut self) -> Result<FrameStats> {
        self.render_with(|_| {})
    }

    /// [`Renderer::render`], with a pass of the host's own over the window's picture, if there is one to draw.
    pub fn render_with(&mut self, overlay: impl FnOnce(Overlay)) -> Result<FrameStats> {
        self.server.objects.stage.check_not_held()?;
        self.reopen_lost_device()?;
        self.catch_device_errors(|this| {
            let surface_texture = this.next_surface_texture()?;
            let view = surface_texture.as_ref().map(|surface| surface.texture.create_view(&Default::default()));
            let stats = this.gpu.draw_frame(&this.server.objects, view.as_ref(), overlay)?;
            if let Some(surface_texture) = surface_texture {
                this.gpu.device.queue.present(surface_texture);
            }
            Ok(stats)
        })
    }

    /// [`Renderer::render_with`], with a texture of the host's in place of the window. It needs `RENDER_ATTACHMENT`.
    pub fn render_into(&mut self, texture: &wgpu::Texture, overlay: impl FnOnce(Overlay)) -> Result<FrameStats> {
        self.catch_device_errors(|this| {
            this.gpu.draw_frame(&this.server.objects, Some(&texture.create_view(&Default::default())), overlay)
        })
    }

    /// Blocks until the GPU has finished every frame.
    pub fn finish(&self) -> Result<()> {
        self.gpu.device.device.poll(wgpu::PollType::wait_indefinitely()).map_err(RenderError::device)?;
        Ok(())
    }

    /// Reads a texture back, as the last frame left it.
    pub fn read_image(&mut self, texture: TextureHandle) -> Result<Image> {
        self.server.objects.textures.check(texture)?;
        self.catch_device_errors(|this| this.gpu.read_image(texture))
    }

    /// Reads a mesh's vertices and indices back from the GPU, as the last frame left them. This is for tests.
    #[doc(hidden)]
    pub fn read_mesh(&mut self, mesh: MeshHandle) -> Result<MeshDesc> {
        self.server.objects.meshes.check(mesh)?;
        self.catch_device_errors(|this| this.gpu.read_mesh(mesh))
    }

    /// What the last frame drew at a pixel, counted from the top left of the viewport's target.
    pub fn pick(&mut self, viewport: ViewportHandle, x: u32, y: u32) -> Result<Option<Picked>> {
        self.server.viewport(viewport)?;
        self.catch_device_errors(|this| this.gpu.pick(viewport, [x, y]))
    }

    /// The box round every visible instance, as it is now posed.
    pub fn bounds(&mut self) -> Result<Option<Bounds>> {
        self.reopen_lost_device()?;
        self.catch_device_errors(|this| this.gpu.bounds(&this.server.objects))
    }

    /// Runs work on the device. If the device reports an error, everything on it is made again and that error returned.
    fn catch_device_errors<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let device = self.gpu.device.clone();
        let (outcome, error) = device.catch_errors(|| work(self));
        let Some(error) = error else { return outcome };
        // The commands were thrown away, and with them uploads that the server now takes for done. If making things
        // again fails too, the next frame finds out, so the first error is the one to return.
        (self.gpu, _) = device.catch_errors(|| Gpu::new(device.clone(), &self.server.objects));
        Err(error)
    }

    fn reopen_lost_device(&mut self) -> Result<()> {
        let Some(instance) = &self.instance else { return Ok(()) };
        if !self.gpu.device.is_lost() {
            return Ok(());
        }
        let device = GpuDevice::open(instance, self.window.as_ref().map(|window| &window.surface))?;
        self.gpu = Gpu::new(device, &self.server.objects);
        if let Some(window) = &mut self.window {
            window.configured = false;
        }
        Ok(())
    }

    fn next_surface_texture(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let GpuDevice { device, adapter: Some(adapter), .. } = &self.gpu.device else { return Ok(None) };
        let Some(window) = &mut self.window else { return Ok(None) };
        window.next_texture(adapter, device, self.server.limits().texture_side)
    }
}

fn create_instance() -> wgpu::Instance {
    // Validation layers are loaded only with `WGPU_VALIDATION=1`: a debug build is not a reason to be slow.
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    wgpu::Instance::new(descriptor.with_env())
}
