//! The window of `ridge view`.

use std::collections::BTreeMap;
use std::time::Duration;

use egui::Key;
use ridge3d::physics::DebugKind;
use ridge3d::render::InstanceDesc;
use ridge3d::{BodyDesc, Bounds, CameraDesc, FixedStep, MaterialDesc, MeshDesc, MeshHandle, SceneBuilder, ShapeDesc};
use ridge3d::{NodeHandle, Template, Topology, Vec2, Vec3, View, Watcher, World};

use crate::nav_overlay::NavOverlay;
use crate::orbit::Orbit;
use crate::{Result, window};

const HELP: &str = "Drag to orbit, right-drag to pan, scroll to zoom, click to throw.   \
                    Space: pause.   Arrow keys: step.   C: colliders.   N: navigation.";

/// Half a minute at the default rate.
const HISTORY_TICKS: usize = 1800;

/// The most awake bodies in the history, summed over its ticks. Each takes a few kilobytes.
const HISTORY_LOAD: usize = 200_000;

/// How a world is first shown.
pub struct Viewer {
    /// By default, one that sees everything.
    pub camera: Option<(CameraDesc, Vec3)>,
    /// A factor on the scene's own lights.
    pub light_scale: f32,
    /// Reloads the world's scenes when their files are saved.
    pub watcher: Option<Watcher>,
    /// A spawn whose stage is applied.
    pub stage: Option<NodeHandle>,
    /// Anything more to set on the view.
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
        let mut session = None;
        window::run(&format!("{title} - Ridge"), |view, context, elapsed| match &mut session {
            Some(session) => Session::frame(session, &mut world, view, context, elapsed),
            None => Session::new(&mut self, &world, view).map(|new| session = Some(new)),
        })
    }
}

struct Session {
    orbit: Orbit,
    clock: FixedStep,
    paused: bool,
    outlined: bool,
    outlines: MeshHandle,
    navigation: (bool, NavOverlay),
    ball: Template,
    /// The radius of the scene.
    size: f32,
    /// The bodies that were awake in each tick of the history.
    loads: BTreeMap<u64, usize>,
    watcher: Option<Watcher>,
    stage: Option<NodeHandle>,
    /// The last version that was saved, and whether the world may have been rewound to before it.
    newest: Option<(Template, bool)>,
    /// Why the last save is not shown.
    trouble: Option<String>,
}

impl Session {
    fn new(viewer: &mut Viewer, world: &World, view: &mut View) -> Result<Self> {
        view.mirror().light_scale = viewer.light_scale;
        view.follow(world, 1.0).and_then(|()| (viewer.dress)(view))?;
        let bounds = view.renderer().bounds()?.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE));
        viewer.stage.map_or(Ok(()), |node| view.apply_stage(world, node))?;
        // The orbit is round the point ahead that is as far away as the middle of the scene.
        let pose = view.camera()?.pose;
        let ahead = pose * (Vec3::NEG_Z * pose.translation.distance(bounds.center()));
        let (camera, subject) = viewer.camera.unwrap_or((view.camera()?, ahead));
        view.set_camera(camera)?;
        let orbit = Orbit::from_pose(camera.pose, subject);
        let size = (orbit.distance / 2.5).clamp(0.01, 1e4);

        let server = view.renderer().server();
        let (outlines, unlit) = (
            server.create_mesh(MeshDesc::default())?,
            server.create_material(MaterialDesc { unlit: true, ..Default::default() })?,
        );
        server.stage().create_instance(InstanceDesc::new(outlines, unlit))?;
        let navigation = (false, NavOverlay::new(server)?);
        // A ball is as heavy as the heaviest thing that it might hit.
        let masses = world.physics().bodies().filter_map(|body| world.physics().mass_properties(body).ok());
        let mass = Some(2.0 * masses.map(|properties| properties.mass).fold(0.5, f32::max));
        let ball = SceneBuilder::new("ball")
            .node("Ball", Vec3::ZERO)
            .solid(
                ShapeDesc::Sphere { radius: size / 25.0 },
                MaterialDesc { roughness: 0.3, ..MaterialDesc::color(0.9, 0.12, 0.05) },
            )
            .body(BodyDesc { mass, bullet: true, angular_damping: 0.5, ..BodyDesc::DYNAMIC })
            .build()?;
        let ((clock, loads, newest, trouble), watcher, stage) =
            (Default::default(), viewer.watcher.take(), viewer.stage);
        Ok(Self {
            orbit,
            clock,
            paused: false,
            outlined: false,
            outlines,
            navigation,
            ball,
            size,
            loads,
            watcher,
            stage,
            newest,
            trouble,
        })
    }

    fn frame(&mut self, world: &mut World, view: &mut View, context: &egui::Context, elapsed: Duration) -> Result<()> {
        self.reload(world, view, elapsed);
        let pressed = |key| context.input(|input| input.key_pressed(key));
        let (mut tick, history) = (world.tick(), world.history().unwrap_or(0..=0));
        let (mut toggle, mut step, mut throw_ahead) = (pressed(Key::Space), pressed(Key::ArrowRight), pressed(Key::T));
        tick -= u64::from(pressed(Key::ArrowLeft) && tick > *history.start());
        self.outlined ^= pressed(Key::C);
        self.navigation.0 ^= pressed(Key::N);
        let baking = self.navigation.1.update(self.navigation.0, world, view.renderer().server());
        let baking = baking.inspect_err(|cause| self.complain(cause)).unwrap_or_default();

        let width = context.content_rect().width();
        let bar = egui::Area::new(egui::Id::unique("controls")).anchor(egui::Align2::CENTER_BOTTOM, [0.0, -10.0]);
        bar.show(context, |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                ui.horizontal(|ui| {
                    let play = egui::Button::new(if self.paused { "Play" } else { "Pause" });
                    toggle |= ui.add_sized([52.0, 18.0], play).clicked();
                    step |= ui.button("Step").clicked();
                    throw_ahead |= ui.button("Throw").clicked();
                    ui.checkbox(&mut self.outlined, "Colliders");
                    let label = baking.map_or("Navigation".into(), |ridge3d::Progress { done, total }| {
                        format!("Baking {done}/{total}")
                    });
                    ui.checkbox(&mut self.navigation.0, label);
                    ui.spacing_mut().slider_width = (width - 660.0).max(60.0);
                    ui.add(egui::Slider::new(&mut tick, history.clone()).show_value(false));
                    ui.monospace(format!("tick {:<6} {:016x}", world.tick(), world.checksum()));
                });
                ui.weak(HELP);
                if let Some(trouble) = &self.trouble {
                    ui.colored_label(ui.visuals().error_fg_color, trouble);
                }
            });
        });
        // The keys are the viewer's, and not those of whichever widget was last used.
        context.memory_mut(|memory| memory.focused().map(|widget| memory.surrender_focus(widget)));

        if tick != world.tick() {
            world.rewind_to(tick)?;
            self.paused = true;
            self.newest.iter_mut().for_each(|(_, rewound)| *rewound = true);
        }
        self.paused = (self.paused ^ toggle) || step;
        self.orbit.steer(context);
        view.set_camera(self.orbit.camera(view.camera()?))?;
        view.edit_viewport(|viewport| viewport.shadow_distance = 3.0 * self.orbit.distance.max(self.size))?;

        let click = context.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.primary_clicked()));
        let aim =
            click.filter(|_| !context.is_pointer_over_egui()).or(throw_ahead.then(|| context.content_rect().center()));
        if let Some(aim) = aim {
            self.throw(world, view, Vec2::new(aim.x, aim.y) * context.pixels_per_point())?;
        }
        let due = if self.paused { u32::from(step) } else { self.clock.ticks_due(world, elapsed) };
        if let Some((newest, rewound @ true)) = self.newest.as_mut().filter(|_| due > 0) {
            *rewound = false;
            world.reload(newest).map(drop).unwrap_or_else(|cause| self.complain(&cause));
        }
        (0..due).for_each(|_| self.step(world));
        self.outline(world, view)?;
        // What a save brings may be more than the device takes. That is left out, and is no reason to close.
        let followed = view.follow(world, if self.paused || self.outlined { 1.0 } else { self.clock.blend() });
        followed.unwrap_or_else(|cause| self.complain(&cause));
        Ok(())
    }

    fn reload(&mut self, world: &mut World, view: &mut View, elapsed: Duration) {
        for news in self.watcher.as_mut().map(|watcher| watcher.poll(elapsed)).unwrap_or_default() {
            self.trouble = None;
            self.navigation.1.refresh();
            let applied = news.map_err(Into::into).and_then(|reloaded| {
                if let Some(template) = reloaded.template() {
                    world.reload(&template)?;
                    self.newest = Some((template, false));
                }
                self.stage.map_or(Ok(()), |node| view.apply_stage(world, node))
            });
            applied.unwrap_or_else(|cause| self.complain(&cause));
        }
    }

    fn complain(&mut self, cause: &ridge3d::Error) {
        crate::tell("error", cause);
        self.trouble = Some(cause.to_string());
    }

    /// Steps, and shortens the history while so much is moving that it would fill the memory.
    fn step(&mut self, world: &mut World) {
        world.step();
        let kept = *world.history().unwrap_or(0..=0).start()..world.tick();
        self.loads.retain(|tick, _| kept.contains(tick));
        self.loads.insert(world.tick(), world.physics().solver_load().0);
        let mut total = 0;
        let affordable = self.loads.values().rev().position(|load| {
            total += load;
            total > HISTORY_LOAD
        });
        world.keep_history(affordable.map_or(HISTORY_TICKS, |ticks| ticks.clamp(1, HISTORY_TICKS)));
    }

    /// Lobs a ball so that it lands on what is drawn at a pixel.
    fn throw(&mut self, world: &mut World, view: &mut View, pixel: Vec2) -> Result<()> {
        const FLIGHT: f32 = 0.6;
        let (eye, direction) = view.ray_through(pixel)?;
        let goal = view
            .pick(pixel.x as u32, pixel.y as u32)?
            .map_or(eye + direction * self.orbit.distance, |(_, point)| point);
        let start = eye.lerp(goal, 0.2);
        let root = world.spawn(&self.ball, start)?;
        let (body, gravity) = (world.body(root)?, world.physics().settings().gravity);
        world.physics_mut().set_velocity(body, (goal - start) / FLIGHT - gravity * FLIGHT / 2.0, Vec3::ZERO)?;
        self.paused = false;
        Ok(())
    }

    fn outline(&self, world: &World, view: &mut View) -> Result<()> {
        let (eye, server) = (view.camera()?.pose.translation, view.renderer().server());
        if !self.outlined && server.mesh(self.outlines)?.positions.is_empty() {
            return Ok(());
        }
        let lines = if self.outlined {
            world.physics().debug_lines(Bounds::around(self.orbit.focus, Vec3::splat(self.orbit.distance)))
        } else {
            Vec::new()
        };
        let color = |kind| match kind {
            DebugKind::Static => Vec3::splat(0.02),
            DebugKind::Asleep => Vec3::new(0.0, 0.2, 1.0),
            DebugKind::Awake => Vec3::new(0.0, 0.9, 0.1),
            DebugKind::Sensor => Vec3::new(1.0, 0.8, 0.0),
            DebugKind::Joint => Vec3::new(0.9, 0.0, 0.9),
            DebugKind::Contact => Vec3::X,
        };
        // Drawn a little towards the eye, so that the surfaces that they lie on do not hide them.
        let positions = lines.iter().flat_map(|line| line.ends).map(|end| end.lerp(eye, 0.004)).collect();
        let colors = lines.iter().flat_map(|line| [color(line.kind).extend(1.0); 2]).collect();
        Ok(server.replace_mesh(
            self.outlines,
            MeshDesc { topology: Topology::Lines, positions, colors, ..Default::default() },
        )?)
    }
}
