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
    let mut shell = Shell { title, frame, open: None, outcome: Ok(()) };
    events.run_app(&mut shell)?;
    shell.outcome
}

struct Shell<'a, F> {
    title: &'a str,
    frame: F,
    open: Option<Open>,
    outcome: Result<()>,
}

struct Open {
    view: View,
    input: egui_winit::State,
    /// With the device that it was made on.
    painter: Option<(wgpu::Device, egui_wgpu::Renderer)>,
    last_frame: Instant,
    window: Arc<Window>,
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

impl Open {
    fn new(events: &ActiveEventLoop, title: &str) -> Result<Self> {
        let attributes =
            Window::default_attributes().with_title(title).with_inner_size(winit::dpi::LogicalSize::new(1120, 700));
        let window = Arc::new(events.create_window(attributes)?);
        let mut view = View::for_window(window.clone(), window.inner_size().width, window.inner_size().height)?;
        if view.renderer().adapter().is_some_and(|adapter| adapter.device_type == wgpu::DeviceType::Cpu) {
            view.edit_viewport(|viewport| (viewport.msaa, viewport.shadow_size) = (1, 1024))?;
        }
        Ok(Self { view, input: new_input(&window), painter: None, last_frame: Instant::now(), window })
    }

    fn redraw(&mut self, frame: &mut impl FnMut(&mut View, &egui::Context, Duration) -> Result<()>) -> Result<()> {
        // egui sends its font once, so after the device is lost it has to start again too.
        if self.painter.take_if(|painter| painter.0 != *self.view.renderer().device().0).is_some() {
            self.input = new_input(&self.window);
        }
        let (context, mut outcome) = (self.input.egui_ctx().clone(), Ok(()));
        let mut elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        let mut output = context.run_pass(self.input.take_egui_input(&self.window), |context| {
            outcome = std::mem::replace(&mut outcome, Ok(()))
                .and_then(|()| frame(&mut self.view, context, std::mem::take(&mut elapsed)));
        });
        self.input.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let (mut textures, shapes) = (std::mem::take(&mut output.textures_delta), std::mem::take(&mut output.shapes));
        let (set, free) = (std::mem::take(&mut textures.set), std::mem::take(&mut textures.free));
        let (jobs, mut painted) = (context.tessellate(shapes, output.pixels_per_point), false);
        outcome?;

        self.view.renderer().render_with(|Overlay { device, queue, encoder, view }| {
            let target = view.texture();
            let (_, painter) = self.painter.get_or_insert_with(|| {
                (device.clone(), egui_wgpu::Renderer::new(device, target.format(), Default::default()))
            });
            let screen = egui_wgpu::ScreenDescriptor {
                size_in_pixels: [target.width(), target.height()],
                pixels_per_point: output.pixels_per_point,
            };
            set.iter().for_each(|(&id, deltas)| {
                deltas.iter().for_each(|delta| painter.update_texture(device, queue, id, delta))
            });
            queue.submit(painter.update_buffers(device, queue, encoder, &jobs, &screen));
            let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
            let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
            let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(attachment)],
                ..Default::default()
            });
            painter.render(&mut pass.forget_lifetime(), &jobs, &screen);
            free.iter().for_each(|id| painter.free_texture(id));
            painted = true;
        })?;
        if !painted {
            // The window is hidden, so nothing paces the loop, and any change to the font was not uploaded.
            std::thread::sleep(Duration::from_millis(10));
            if !set.is_empty() {
                (self.painter, self.input) = (None, new_input(&self.window));
            }
        }
        Ok(())
    }
}

impl<F: FnMut(&mut View, &egui::Context, Duration) -> Result<()>> Shell<'_, F> {
    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(open) = &mut self.open else { return Ok(()) };
        let _ = open.input.on_window_event(&open.window, &event);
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

impl<F: FnMut(&mut View, &egui::Context, Duration) -> Result<()>> ApplicationHandler for Shell<'_, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.open.is_none() {
            let opened = Open::new(events, self.title).map(|open| self.open = Some(open));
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
