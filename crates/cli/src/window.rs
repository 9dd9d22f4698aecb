//! A window with a [`View`] in it and egui over that. All input arrives through egui.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ridge3d::View;
use ridge3d::render::{Overlay, wgpu};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::Result;

/// Calls `frame` before each frame with the time since the last, until the window is closed or Escape is pressed.
/// It should have the view follow its world; the drawing is done here.
pub fn run(title: &str, frame: impl FnMut(&mut View, &egui::Context, Duration) -> Result<()>) -> Result<()> {
    let events = EventLoop::new()
        .map_err(|cause| format!("no window can be opened ({cause}); `ridge render` needs no display"))?;
    let mut app = WindowApp { title, frame, open: None, outcome: Ok(()) };
    events.run_app(&mut app)?;
    app.outcome
}

struct WindowApp<'a, F> {
    title: &'a str,
    frame: F,
    open: Option<OpenWindow>,
    outcome: Result<()>,
}

struct OpenWindow {
    view: View,
    input: egui_winit::State,
    painter: Option<EguiPainter>,
    last_frame: Instant,
    window: Arc<Window>,
}

/// egui's renderer, with the device that it was made on.
struct EguiPainter {
    device: wgpu::Device,
    renderer: egui_wgpu::Renderer,
}

impl EguiPainter {
    fn new(overlay: &Overlay) -> Self {
        let renderer = egui_wgpu::Renderer::new(overlay.device, overlay.view.texture().format(), Default::default());
        Self { device: overlay.device.clone(), renderer }
    }

    fn paint(
        &mut self,
        Overlay { device, queue, encoder, view }: Overlay,
        primitives: &[egui::ClippedPrimitive],
        textures: &egui::TexturesDelta,
        pixels_per_point: f32,
    ) {
        let size_in_pixels = [view.texture().width(), view.texture().height()];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point };
        for (&id, deltas) in &textures.set {
            for delta in deltas {
                self.renderer.update_texture(device, queue, id, delta);
            }
        }
        queue.submit(self.renderer.update_buffers(device, queue, encoder, primitives, &screen));
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        self.renderer.render(&mut pass.forget_lifetime(), primitives, &screen);
        for id in &textures.free {
            self.renderer.free_texture(id);
        }
    }
}

fn new_input(window: &Window) -> egui_winit::State {
    egui_winit::State::new(
        egui::Context::default(),
        egui::ViewportId::ROOT,
        window,
        Some(window.scale_factor() as f32),
        None,
        None,
    )
}

impl OpenWindow {
    fn new(events: &ActiveEventLoop, title: &str) -> Result<Self> {
        let attributes =
            Window::default_attributes().with_title(title).with_inner_size(winit::dpi::LogicalSize::new(1120, 700));
        let window = Arc::new(events.create_window(attributes)?);
        let mut view = View::for_window(window.clone(), window.inner_size().width, window.inner_size().height)?;
        if view.renderer().adapter().is_some_and(|adapter| adapter.device_type == wgpu::DeviceType::Cpu) {
            view.edit_viewport(|viewport| {
                viewport.msaa = 1;
                viewport.shadow_size = 1024;
            })?;
        }
        Ok(Self { view, input: new_input(&window), painter: None, last_frame: Instant::now(), window })
    }

    fn redraw(&mut self, frame: &mut impl FnMut(&mut View, &egui::Context, Duration) -> Result<()>) -> Result<()> {
        let (device, _) = self.view.renderer().device();
        if self.painter.as_ref().is_some_and(|painter| painter.device != *device) {
            self.restart_egui();
        }
        let context = self.input.egui_ctx().clone();
        let mut elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let mut outcome = Ok(());
        let mut output = context.run_pass(self.input.take_egui_input(&self.window), |context| {
            // egui may run more than one pass in a frame. Only the first is given the time.
            if outcome.is_ok() {
                outcome = frame(&mut self.view, context, std::mem::take(&mut elapsed));
            }
        });
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let outcome = outcome.and_then(|()| self.present(&context, &mut output));
        // egui asserts that changes to its textures are not dropped unseen.
        output.textures_delta.clear();
        outcome
    }

    /// Draws the view, with egui's output over it.
    fn present(&mut self, context: &egui::Context, output: &mut egui::FullOutput) -> Result<()> {
        let primitives = context.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        let mut painted = false;
        self.view.renderer().render_with(|overlay| {
            let painter = self.painter.get_or_insert_with(|| EguiPainter::new(&overlay));
            painter.paint(overlay, &primitives, &output.textures_delta, output.pixels_per_point);
            painted = true;
        })?;
        if !painted {
            // The window is hidden, so nothing paces the loop, and any change to the font was not uploaded.
            std::thread::sleep(Duration::from_millis(10));
            if !output.textures_delta.set.is_empty() {
                self.restart_egui();
            }
        }
        Ok(())
    }

    /// egui sends its font once, so it has to start again whenever the GPU has lost or missed that.
    fn restart_egui(&mut self) {
        self.painter = None;
        self.input = new_input(&self.window);
    }
}

impl<F: FnMut(&mut View, &egui::Context, Duration) -> Result<()>> WindowApp<'_, F> {
    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        // The response asks for a repaint, and every frame is repainted anyway.
        let egui_winit::EventResponse { .. } = open.input.on_window_event(&open.window, &event);
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == winit::keyboard::NamedKey::Escape => {
                events.exit()
            }
            WindowEvent::Resized(size) => open.view.resize(size.width, size.height)?,
            WindowEvent::RedrawRequested => {
                open.redraw(&mut self.frame)?;
                open.window.request_redraw();
            }
            _ => {}
        }
        Ok(())
    }

    fn stop_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() && self.outcome.is_ok() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl<F: FnMut(&mut View, &egui::Context, Duration) -> Result<()>> ApplicationHandler for WindowApp<'_, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.open.is_none() {
            let opened = OpenWindow::new(events, self.title).map(|open| self.open = Some(open));
            self.stop_on_error(events, opened);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let outcome = self.handle(events, event);
        self.stop_on_error(events, outcome);
    }

    /// The surface has to go while the connection to the display is still there.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.open = None;
    }
}
