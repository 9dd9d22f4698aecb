use ridge_data::{Bounds, MeshDesc, MeshHandle, TextureHandle, ViewportHandle, require};

use crate::device::Device;
use crate::gpu::Gpu;
use crate::{FrameStats, Image, Picked, RenderError, RenderServer, Result};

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

struct Window {
    surface: wgpu::Surface<'static>,
    size: [u32; 2],
    configured: bool,
}

/// Draws what a [`RenderServer`] holds. It can be moved to a thread of its own.
pub struct Renderer {
    server: RenderServer,
    gpu: Gpu,
    window: Option<Window>,
    /// To open a device again, unless the host has lent its own.
    instance: Option<wgpu::Instance>,
}

impl Renderer {
    /// Opens the best device, to draw on textures.
    pub fn offscreen() -> Result<Self> {
        let instance = Self::instance();
        Ok(Self::new(Device::open(&instance, None)?, None, Some(instance)))
    }

    /// Opens the best device that can draw on a window, such as an `Arc` of winit's, of this size in pixels.
    pub fn for_window(window: impl Into<wgpu::SurfaceTarget<'static>>, width: u32, height: u32) -> Result<Self> {
        let instance = Self::instance();
        let surface = instance.create_surface(window).map_err(|cause| RenderError::NoAdapter(cause.to_string()))?;
        let device = Device::open(&instance, Some(&surface))?;
        Ok(Self::new(device, Some(Window { surface, size: [width, height], configured: false }), Some(instance)))
    }

    /// Uses the host's device, which needs wgpu's default limits and no features. See [`Renderer::render_into`].
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self::new(Device::borrow(device, queue), None, None)
    }

    fn instance() -> wgpu::Instance {
        // Validation layers only on request, with `WGPU_VALIDATION=1`: a debug build is not a reason to be slow.
        wgpu::Instance::new(
            wgpu::InstanceDescriptor {
                flags: wgpu::InstanceFlags::empty(),
                ..wgpu::InstanceDescriptor::new_without_display_handle()
            }
            .with_env(),
        )
    }

    fn new(device: Device, window: Option<Window>, instance: Option<wgpu::Instance>) -> Self {
        let server = RenderServer::new(device.limits());
        Self { gpu: Gpu::new(device, &server.0), server, window, instance }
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
        let device = Device::borrow(device, queue);
        let (old, new) = (self.server.limits(), device.limits());
        let fits = new.texture_side >= old.texture_side
            && new.mesh_bytes >= old.mesh_bytes
            && new.morph_bytes >= old.morph_bytes;
        require!(fits, "the new device has {new:?}, which is less than the old one's {old:?}");
        (self.gpu, self.window, self.instance) = (Gpu::new(device, &self.server.0), None, None);
        Ok(())
    }

    /// Tells it the window's new size in pixels. While that is zero, the window's viewports are skipped.
    pub fn resize(&mut self, width: u32, height: u32) {
        if let Some(window) = self.window.as_mut().filter(|window| window.size != [width, height]) {
            (window.size, window.configured) = ([width, height], false);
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
        self.server.0.stage.check_not_held()?;
        self.recover()?;
        self.guarded(|this| {
            let Some(frame) = this.next_frame()? else { return this.gpu.frame(&this.server.0, None, overlay) };
            let stats =
                this.gpu.frame(&this.server.0, Some(&frame.texture.create_view(&Default::default())), overlay)?;
            this.gpu.device.queue.present(frame);
            Ok(stats)
        })
    }

    /// [`Renderer::render_with`], with a texture of the host's in place of the window. It needs `RENDER_ATTACHMENT`.
    pub fn render_into(&mut self, texture: &wgpu::Texture, overlay: impl FnOnce(Overlay)) -> Result<FrameStats> {
        self.guarded(|this| this.gpu.frame(&this.server.0, Some(&texture.create_view(&Default::default())), overlay))
    }

    /// Blocks until the GPU has finished every frame.
    pub fn finish(&self) -> Result<()> {
        self.gpu.device.device.poll(wgpu::PollType::wait_indefinitely()).map(drop).map_err(RenderError::device)
    }

    /// Reads a texture back, as the last frame left it.
    pub fn read_image(&mut self, texture: TextureHandle) -> Result<Image> {
        self.server.0.textures.check(texture)?;
        self.guarded(|this| this.gpu.read_image(texture))
    }

    /// Reads a mesh's vertices and indices back from the GPU, as the last frame left them. This is for tests.
    #[doc(hidden)]
    pub fn read_mesh(&mut self, mesh: MeshHandle) -> Result<MeshDesc> {
        self.server.0.meshes.check(mesh)?;
        self.guarded(|this| this.gpu.read_mesh(mesh))
    }

    /// What the last frame drew at a pixel, counted from the top left of the viewport's target.
    pub fn pick(&mut self, viewport: ViewportHandle, x: u32, y: u32) -> Result<Option<Picked>> {
        self.server.viewport(viewport)?;
        self.guarded(|this| this.gpu.pick(viewport, [x, y]))
    }

    /// The box round every visible instance, as it is now posed.
    pub fn bounds(&mut self) -> Result<Option<Bounds>> {
        self.recover()?;
        self.guarded(|this| this.gpu.bounds(&this.server.0))
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outcome, fault) = Device::guarded(&self.gpu.device.device.clone(), || work(self));
        let Some(fault) = fault else { return outcome };
        // The commands were thrown away, and with them uploads that the server now takes for done.
        let device = self.gpu.device.clone();
        Device::guarded(&device.device.clone(), || self.gpu = Gpu::new(device, &self.server.0));
        Err(fault)
    }

    fn recover(&mut self) -> Result<()> {
        if let Some(instance) = self.instance.as_ref().filter(|_| self.gpu.device.is_lost()) {
            self.gpu =
                Gpu::new(Device::open(instance, self.window.as_ref().map(|window| &window.surface))?, &self.server.0);
            self.window.iter_mut().for_each(|window| window.configured = false);
        }
        Ok(())
    }

    fn next_frame(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        let (Some(window), Some(adapter)) = (&mut self.window, &self.gpu.device.adapter) else { return Ok(None) };
        let [width, height] = window.size.map(|side| side.min(self.server.0.limits.texture_side));
        if width == 0 || height == 0 {
            return Ok(None);
        }
        if !std::mem::replace(&mut window.configured, true) {
            let config = window
                .surface
                .get_default_config(adapter, width, height)
                .ok_or(RenderError::device("it cannot draw on this window"))?;
            // Interface libraries blend in sRGB's own numbers, so a plain format serves an overlay best.
            let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
            let format =
                window.surface.get_capabilities(adapter).formats.into_iter().find(|format| plain.contains(format));
            let config = wgpu::SurfaceConfiguration {
                format: format.unwrap_or(config.format),
                present_mode: wgpu::PresentMode::AutoVsync,
                ..config
            };
            window.surface.configure(&self.gpu.device.device, &config);
        }
        use wgpu::CurrentSurfaceTexture::{Occluded, Suboptimal, Success, Timeout};
        let current = window.surface.get_current_texture();
        window.configured = matches!(current, Success(_) | Timeout | Occluded);
        Ok(if let Success(frame) | Suboptimal(frame) = current { Some(frame) } else { None })
    }
}
