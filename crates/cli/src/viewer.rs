//! The window of `ridge view`: its controls, hot reload, and playing and scrubbing through the world's history.

use std::time::Duration;

use egui::Key;
use ridge3d::physics::DebugKind;
use ridge3d::render::InstanceDesc;
use ridge3d::{BodyDesc, Bounds, CameraDesc, FixedStep, MaterialDesc, MeshDesc, MeshHandle, SceneBuilder, ShapeDesc};
use ridge3d::{NodeHandle, Progress, Template, Topology, Vec2, Vec3, View, Watcher, World};

use crate::nav_overlay::NavOverlay;
use crate::orbit::Orbit;
use crate::{Result, window};

const HELP: &str = "Drag to orbit, right-drag to pan, scroll to zoom, click to throw.   \
                    Space: pause.   Arrow keys: step.   C: colliders.   N: navigation.";

/// Half a minute at the default rate.
const HISTORY_TICKS: usize = 1800;

/// How a world is first shown.
pub struct Viewer {
    /// The camera, and the point that it orbits. By default, one that sees everything.
    pub camera: Option<(CameraDesc, Vec3)>,
    /// A factor on the scene's own lights.
    pub light_scale: f32,
    /// Reloads the world's scenes when their files are saved.
    pub watcher: Option<Watcher>,
    /// A spawn whose stage is applied.
    pub stage: Option<NodeHandle>,
    /// Sets up anything more on the view, such as its sun or fog.
    pub dress: fn(&mut View) -> ridge3d::Result<()>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { camera: None, light_scale: 1.0, watcher: None, stage: None, dress: |_| Ok(()) }
    }
}

impl Viewer {
    /// Shows a world until the window is closed.
    pub fn run(mut self, title: &str, mut world: World) -> Result<()> {
        world.keep_history(HISTORY_TICKS);
        // The state needs the window's view, so it is made in the first frame.
        let mut state: Option<ViewerState> = None;
        window::run(&format!("{title} - Ridge"), |view, context, elapsed| {
            match &mut state {
                Some(state) => state.frame(&mut world, view, context, elapsed)?,
                None => state = Some(ViewerState::new(&mut self, &world, view)?),
            }
            Ok(())
        })
    }
}

/// What the user asked for in one frame, by key or on the toolbar.
struct FrameInput {
    /// The tick to show.
    tick: u64,
    toggle_pause: bool,
    single_step: bool,
    /// Throw a ball at the middle of the window.
    throw_ahead: bool,
}

struct ViewerState {
    orbit: Orbit,
    clock: FixedStep,
    paused: bool,
    show_colliders: bool,
    collider_lines: MeshHandle,
    show_navigation: bool,
    nav_overlay: NavOverlay,
    ball: Template,
    scene_radius: f32,
    watcher: Option<Watcher>,
    stage: Option<NodeHandle>,
    /// The scene as it was last reloaded.
    latest_template: Option<Template>,
    /// The world may be back at a tick from before that reload, which must then be applied again before a step.
    rewound_since_reload: bool,
    /// The error on the toolbar, such as why the last version of the file is not shown.
    error_message: Option<String>,
}

impl ViewerState {
    fn new(viewer: &mut Viewer, world: &World, view: &mut View) -> Result<Self> {
        view.mirror().light_scale = viewer.light_scale;
        view.follow(world, 1.0)?;
        (viewer.dress)(view)?;
        let bounds = view.renderer().bounds()?.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE));
        if let Some(stage) = viewer.stage {
            view.apply_stage(world, stage)?;
        }
        // By default the camera orbits the point ahead of it that is as far away as the middle of the scene.
        let pose = view.camera()?.pose;
        let ahead = pose * (Vec3::NEG_Z * pose.translation.distance(bounds.center()));
        let (camera, focus) = viewer.camera.unwrap_or((view.camera()?, ahead));
        view.set_camera(camera)?;
        let orbit = Orbit::from_pose(camera.pose, focus);
        let scene_radius = (orbit.distance / 2.5).clamp(0.01, 1e4);

        let server = view.renderer().server();
        let collider_lines = server.create_mesh(MeshDesc::default())?;
        let unlit = server.create_material(MaterialDesc { unlit: true, ..Default::default() })?;
        server.stage().create_instance(InstanceDesc::new(collider_lines, unlit))?;
        Ok(Self {
            orbit,
            clock: FixedStep::default(),
            paused: false,
            show_colliders: false,
            collider_lines,
            show_navigation: false,
            nav_overlay: NavOverlay::new(server)?,
            ball: ball_template(world, scene_radius / 25.0)?,
            scene_radius,
            watcher: viewer.watcher.take(),
            stage: viewer.stage,
            latest_template: None,
            rewound_since_reload: false,
            error_message: None,
        })
    }

    fn frame(&mut self, world: &mut World, view: &mut View, context: &egui::Context, elapsed: Duration) -> Result<()> {
        self.reload_changed_files(world, view, elapsed);
        let mut input = self.read_keys(world, context);
        let bake_progress = self.update_nav_overlay(world, view);
        self.show_toolbar(world, context, bake_progress, &mut input);

        if input.tick != world.tick() {
            world.rewind_to(input.tick)?;
            self.paused = true;
            self.rewound_since_reload = true;
        }
        if input.toggle_pause {
            self.paused = !self.paused;
        }
        if input.single_step {
            self.paused = true;
        }
        self.orbit.steer(context);
        view.set_camera(self.orbit.camera(view.camera()?))?;
        view.edit_viewport(|viewport| viewport.shadow_distance = 3.0 * self.orbit.distance.max(self.scene_radius))?;
        if let Some(pixel) = throw_target(context, input.throw_ahead) {
            self.throw(world, view, pixel)?;
        }

        let ticks_due = if self.paused { u32::from(input.single_step) } else { self.clock.ticks_due(world, elapsed) };
        for _ in 0..ticks_due {
            self.step(world)?;
        }
        self.update_collider_lines(world, view)?;
        // Collider lines are those of the last tick, so the meshes are not interpolated while they are shown.
        let blend = if self.paused || self.show_colliders { 1.0 } else { self.clock.blend() };
        // A reloaded scene may hold more than the device can draw. The view leaves that out, and the window stays open.
        if let Err(cause) = view.follow(world, blend) {
            self.report_error(&cause);
        }
        Ok(())
    }

    fn read_keys(&mut self, world: &World, context: &egui::Context) -> FrameInput {
        let pressed = |key| context.input(|input| input.key_pressed(key));
        if pressed(Key::C) {
            self.show_colliders = !self.show_colliders;
        }
        if pressed(Key::N) {
            self.show_navigation = !self.show_navigation;
        }
        let mut tick = world.tick();
        if pressed(Key::ArrowLeft) && world.history().is_some_and(|history| tick > *history.start()) {
            tick -= 1;
        }
        FrameInput {
            tick,
            toggle_pause: pressed(Key::Space),
            single_step: pressed(Key::ArrowRight),
            throw_ahead: pressed(Key::T),
        }
    }

    /// Returns how far the overlay's bake has got, while there is one.
    fn update_nav_overlay(&mut self, world: &World, view: &mut View) -> Option<Progress> {
        match self.nav_overlay.update(self.show_navigation, world, view.renderer().server()) {
            Ok(progress) => progress,
            Err(cause) => {
                self.report_error(&cause);
                None
            }
        }
    }

    /// Draws the toolbar, and adds what was done on it to `input`.
    fn show_toolbar(
        &mut self,
        world: &World,
        context: &egui::Context,
        bake_progress: Option<Progress>,
        input: &mut FrameInput,
    ) {
        let history = world.history().unwrap_or(world.tick()..=world.tick());
        let navigation_label = match bake_progress {
            Some(Progress { done, total }) => format!("Baking {done}/{total}"),
            None => "Navigation".into(),
        };
        let slider_width = (context.content_rect().width() - 660.0).max(60.0);
        let area = egui::Area::new(egui::Id::unique("controls")).anchor(egui::Align2::CENTER_BOTTOM, [0.0, -10.0]);
        area.show(context, |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.horizontal(|ui| {
                    let play = egui::Button::new(if self.paused { "Play" } else { "Pause" });
                    input.toggle_pause |= ui.add_sized([52.0, 18.0], play).clicked();
                    input.single_step |= ui.button("Step").clicked();
                    input.throw_ahead |= ui.button("Throw").clicked();
                    ui.checkbox(&mut self.show_colliders, "Colliders");
                    ui.checkbox(&mut self.show_navigation, navigation_label);
                    ui.spacing_mut().slider_width = slider_width;
                    ui.add(egui::Slider::new(&mut input.tick, history).show_value(false));
                    ui.monospace(format!("tick {:<6} {:016x}", world.tick(), world.checksum()));
                });
                ui.weak(HELP);
                if let Some(message) = &self.error_message {
                    ui.colored_label(ui.visuals().error_fg_color, message);
                }
            });
        });
        // No widget keeps the focus, or it would take the space bar and the arrow keys for itself.
        context.memory_mut(|memory| {
            if let Some(widget) = memory.focused() {
                memory.surrender_focus(widget);
            }
        });
    }

    fn reload_changed_files(&mut self, world: &mut World, view: &mut View, elapsed: Duration) {
        let Some(watcher) = &mut self.watcher else { return };
        for reload in watcher.poll(elapsed) {
            self.error_message = None;
            self.nav_overlay.refresh();
            let applied = match reload {
                Ok(reloaded) => self.apply_reload(world, view, reloaded.template()),
                Err(cause) => Err(cause.into()),
            };
            if let Err(cause) = applied {
                self.report_error(&cause);
            }
        }
    }

    /// `template` is `None` if the file was not a scene, as a stage's environment is not.
    fn apply_reload(&mut self, world: &mut World, view: &mut View, template: Option<Template>) -> ridge3d::Result<()> {
        if let Some(template) = template {
            world.reload(&template)?;
            self.latest_template = Some(template);
            self.rewound_since_reload = false;
        }
        if let Some(stage) = self.stage {
            view.apply_stage(world, stage)?;
        }
        Ok(())
    }

    fn report_error(&mut self, cause: &ridge3d::Error) {
        crate::tell("error", cause);
        self.error_message = Some(cause.to_string());
    }

    /// Steps on the latest version of the scene, and shortens the history if it would fill the memory.
    fn step(&mut self, world: &mut World) -> Result<()> {
        if std::mem::take(&mut self.rewound_since_reload)
            && let Some(template) = &self.latest_template
            && let Err(cause) = world.reload(template)
        {
            self.report_error(&cause);
        }
        world.step();
        Ok(())
    }

    /// Lobs a ball so that it lands on what is drawn at a pixel.
    fn throw(&mut self, world: &mut World, view: &mut View, pixel: Vec2) -> Result<()> {
        const FLIGHT_SECONDS: f32 = 0.6;
        let (eye, direction) = view.ray_through(pixel)?;
        let goal = match view.pick(pixel.x as u32, pixel.y as u32)? {
            Some((_, point)) => point,
            None => eye + direction * self.orbit.distance,
        };
        let start = eye.lerp(goal, 0.2);
        let gravity = world.physics().settings().gravity;
        let velocity = (goal - start) / FLIGHT_SECONDS - gravity * FLIGHT_SECONDS / 2.0;

        let root = world.spawn(&self.ball, start)?;
        let body = world.body(root)?;
        world.physics_mut().set_velocity(body, velocity, Vec3::ZERO)?;
        self.paused = false;
        Ok(())
    }

    fn update_collider_lines(&self, world: &World, view: &mut View) -> Result<()> {
        let eye = view.camera()?.pose.translation;
        let server = view.renderer().server();
        if !self.show_colliders && server.mesh(self.collider_lines)?.positions.is_empty() {
            return Ok(());
        }
        let lines = if self.show_colliders {
            world.physics().debug_lines(Bounds::around(self.orbit.focus, Vec3::splat(self.orbit.distance)))
        } else {
            Vec::new()
        };
        // The lines are moved a little towards the eye, so that the surfaces that they lie on do not hide them.
        let positions = lines.iter().flat_map(|line| line.ends).map(|end| end.lerp(eye, 0.004)).collect();
        let colors = lines.iter().flat_map(|line| [line_color(line.kind).extend(1.0); 2]).collect();
        let mesh = MeshDesc { topology: Topology::Lines, positions, colors, ..Default::default() };
        Ok(server.replace_mesh(self.collider_lines, mesh)?)
    }
}

/// The ball to throw. It is twice as heavy as the heaviest body, so that it moves whatever it hits.
fn ball_template(world: &World, radius: f32) -> Result<Template> {
    let mut heaviest: f32 = 0.5;
    for body in world.physics().bodies() {
        heaviest = heaviest.max(world.physics().mass_properties(body)?.mass);
    }
    let material = MaterialDesc { roughness: 0.3, ..MaterialDesc::color(0.9, 0.12, 0.05) };
    let body = BodyDesc { mass: Some(2.0 * heaviest), bullet: true, angular_damping: 0.5, ..BodyDesc::DYNAMIC };
    let mut scene = SceneBuilder::new("ball");
    scene.node("Ball", Vec3::ZERO).solid(ShapeDesc::Sphere { radius }, material).body(body);
    Ok(scene.build()?)
}

/// The pixel to throw a ball at in this frame, if any: that of a click on the scene, or else the middle of the window.
fn throw_target(context: &egui::Context, throw_ahead: bool) -> Option<Vec2> {
    let click = context.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
    let point = match click {
        Some(point) if !context.is_pointer_over_egui() => point,
        _ if throw_ahead => context.content_rect().center(),
        _ => return None,
    };
    Some(Vec2::new(point.x, point.y) * context.pixels_per_point())
}

fn line_color(kind: DebugKind) -> Vec3 {
    match kind {
        DebugKind::Static => Vec3::splat(0.02),
        DebugKind::Asleep => Vec3::new(0.0, 0.2, 1.0),
        DebugKind::Awake => Vec3::new(0.0, 0.9, 0.1),
        DebugKind::Sensor => Vec3::new(1.0, 0.8, 0.0),
        DebugKind::Joint => Vec3::new(0.9, 0.0, 0.9),
        DebugKind::Contact => Vec3::X,
    }
}
