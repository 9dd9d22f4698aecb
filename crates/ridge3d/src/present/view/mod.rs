//! Drawing a world: [`View`] is a renderer with a camera and a sun, and its [`Mirror`] follows the world.

mod animated_materials;
mod decorations;
mod framing;
mod mirror;
mod models;
mod refusals;
mod skinning;
mod terrain;

use ridge_render::{Background, FrameStats, Image, Renderer, Target, ViewportDesc, wgpu};

pub use mirror::Mirror;

use crate::asset::{SceneStage, Sky};
use crate::observe::SpawnRef;
use crate::{CameraDesc, CameraHandle, EnvironmentHandle, Invalid, LightDesc, LightHandle, NodeHandle, Result};
use crate::{LookSubject, Vec2, Vec3, ViewportHandle, World};

/// Draws a world: a [`Renderer`], a [`Mirror`] of the world in it, and one camera, viewport and sun to start with.
///
/// Until it is given a camera, it frames whatever the first frame with something in it holds.
pub struct View {
    renderer: Renderer,
    mirror: Mirror,
    camera: CameraHandle,
    viewport: ViewportHandle,
    sun: LightHandle,
    size: [u32; 2],
    has_camera: bool,
    /// The node of a stage's camera, until the view is given another camera.
    followed_camera: Option<NodeHandle>,
    /// The environment that it made for a stage.
    staged: Option<EnvironmentHandle>,
}

impl View {
    /// A view that draws on an image of this size, for [`View::read_image`].
    pub fn offscreen(width: u32, height: u32) -> Result<Self> {
        let renderer = Renderer::offscreen()?;
        let target = Target::Texture(renderer.server().create_target(width, height)?);
        Self::new(renderer, target, width, height)
    }

    /// A view that draws on a window, such as an `Arc` of winit's, of this size in pixels.
    pub fn for_window(window: impl Into<wgpu::SurfaceTarget<'static>>, width: u32, height: u32) -> Result<Self> {
        Self::new(Renderer::for_window(window, width, height)?, Target::Window, width, height)
    }

    /// A view on a renderer of your own making, such as one on your own device, with a target of this size.
    pub fn new(renderer: Renderer, target: Target, width: u32, height: u32) -> Result<Self> {
        let server = renderer.server().clone();
        let mut stage = server.try_stage()?;
        let camera = stage.create_camera(CameraDesc::default())?;
        let viewport = stage.create_viewport(ViewportDesc::new(camera, target))?;
        let sun = stage.create_light(LightDesc {
            color: Vec3::new(1.0, 0.95, 0.87),
            ..LightDesc::sun(Vec3::new(-0.55, 0.8, 0.45), 3.0)
        })?;
        Ok(Self {
            mirror: Mirror::new(server.clone()),
            renderer,
            camera,
            viewport,
            sun,
            size: [width, height],
            has_camera: false,
            followed_camera: None,
            staged: None,
        })
    }

    /// Draws the world as it is now, at a cost set by what has changed since the last frame and what is in view.
    pub fn draw(&mut self, world: &World) -> Result<FrameStats> {
        self.follow(world, 1.0)?;
        Ok(self.renderer.render()?)
    }

    /// Takes in the world's changes and draws nothing, for when you go on to call the renderer yourself. `blend` is
    /// how far to show things between the last two ticks, as from [`FixedStep::blend`](crate::FixedStep::blend).
    pub fn follow(&mut self, world: &World, blend: f32) -> Result<()> {
        self.mirror.follow(world, blend)?;
        if let Some(camera) = self.followed_camera.and_then(|node| self.mirror.camera(world, node))
            && camera != self.camera()?
        {
            self.renderer.server().try_stage()?.edit_camera(self.camera, |old| *old = camera)?;
        }
        if !self.has_camera
            && let Some(bounds) = self.renderer.bounds()?
        {
            self.frame(&bounds.corners())?;
        }
        Ok(())
    }

    /// The last frame of an offscreen view.
    pub fn read_image(&mut self) -> Result<Image> {
        match self.viewport()?.target {
            Target::Texture(texture) => Ok(self.renderer.read_image(texture)?),
            Target::Window => Err(Invalid("a window cannot be read back: use an offscreen view".into()).into()),
        }
    }

    /// Tells it the new size of its window, or gives its image another size.
    pub fn resize(&mut self, width: u32, height: u32) -> Result<()> {
        match self.viewport()?.target {
            Target::Texture(texture) => self.renderer.server().resize_target(texture, width, height)?,
            Target::Window => self.renderer.resize(width, height),
        }
        self.size = [width, height];
        Ok(())
    }

    /// Its camera.
    pub fn camera(&self) -> Result<CameraDesc> {
        Ok(self.renderer.server().camera(self.camera)?)
    }

    /// Sets its camera.
    pub fn set_camera(&mut self, camera: CameraDesc) -> Result<()> {
        self.renderer.server().try_stage()?.edit_camera(self.camera, |old| *old = camera)?;
        self.has_camera = true;
        self.followed_camera = None;
        Ok(())
    }

    /// Aims the camera from the front, the right and above, from as near as leaves all these points in view.
    pub fn frame(&mut self, points: &[Vec3]) -> Result<()> {
        let Some(framing) = framing::frame(points, self.camera()?, self.aspect()) else { return Ok(()) };
        self.set_camera(framing.camera)?;
        self.edit_viewport(|viewport| viewport.shadow_distance = framing.shadow_distance)
    }

    /// Applies the [stage](ridge_asset::SceneStage) of the template that a node was spawned from: whichever of an
    /// environment, a sky, an exposure and a camera that sets. On an error, nothing is changed.
    ///
    /// The view then follows that camera as it is moved or animated, until it is given another.
    pub fn apply_stage(&mut self, world: &World, node: NodeHandle) -> Result<()> {
        let node = world.observe().node(node)?;
        let spawn = node.spawn().ok_or_else(|| Invalid(format!("{node} is not from a template")))?;
        let stage = &spawn.template().stage;
        let camera = stage.camera.map(|index| camera_at(world, spawn, index as usize)).transpose()?;
        let server = self.renderer.server().clone();
        let environment = stage.environment.as_ref().map(|sky| server.create_environment(sky)).transpose()?;

        let edited = self.edit_viewport(|viewport| show_stage(viewport, stage, environment));
        let unused = match environment {
            Some(new) if edited.is_ok() => self.staged.replace(new),
            refused => refused,
        };
        if let Some(unused) = unused {
            refusals::best_effort(server.free_environment(unused));
        }
        edited?;
        if let Some(camera) = camera {
            self.set_camera(camera)?;
            self.followed_camera = stage.camera.map(|index| spawn.nodes()[index as usize]);
        }
        Ok(())
    }

    /// Its viewport's settings.
    pub fn viewport(&self) -> Result<ViewportDesc> {
        Ok(self.renderer.server().viewport(self.viewport)?)
    }

    /// Changes its viewport: the environment, exposure, shadows, fog, bloom and so on.
    pub fn edit_viewport(&mut self, edit: impl FnOnce(&mut ViewportDesc)) -> Result<()> {
        Ok(self.renderer.server().try_stage()?.edit_viewport(self.viewport, edit)?)
    }

    /// Changes its sun, which shines beside any lights of the scenes. An intensity of zero puts it out.
    pub fn edit_sun(&mut self, edit: impl FnOnce(&mut LightDesc)) -> Result<()> {
        Ok(self.renderer.server().try_stage()?.edit_light(self.sun, edit)?)
    }

    /// Where a point is in the picture, in pixels from the top left, unless it is behind the camera.
    pub fn world_to_screen(&self, point: Vec3) -> Result<Option<Vec2>> {
        let (corner, size) = self.region()?;
        Ok(self.camera()?.world_to_screen(point, size).map(|pixel| pixel + corner))
    }

    /// The origin and direction of the ray through a point of the picture.
    pub fn ray_through(&self, pixel: Vec2) -> Result<(Vec3, Vec3)> {
        let (corner, size) = self.region()?;
        Ok(self.camera()?.ray_through(pixel - corner, size))
    }

    /// The node that the last frame drew at a pixel, and the point on it.
    pub fn pick(&mut self, x: u32, y: u32) -> Result<Option<(NodeHandle, Vec3)>> {
        let picked = self.renderer.pick(self.viewport, x, y)?;
        Ok(picked.and_then(|picked| Some((self.mirror.node_of(picked.instance)?, picked.point))))
    }

    /// Tints, attached instances and smoothing.
    pub fn mirror(&mut self) -> &mut Mirror {
        &mut self.mirror
    }

    /// The renderer, for overlays, and through its server for more viewports and for things that are not in the world.
    pub fn renderer(&mut self) -> &mut Renderer {
        &mut self.renderer
    }

    fn region(&self) -> Result<(Vec2, Vec2)> {
        let (corner, size) = self.viewport()?.pixels(self.size);
        Ok((Vec2::from(corner.map(|at| at as f32)), Vec2::from(size.map(|side| side.max(1) as f32))))
    }

    fn aspect(&self) -> f32 {
        self.region().map_or(1.0, |(_, size)| size.x / size.y)
    }
}

/// The camera of one of a template's nodes, where that node is now.
fn camera_at(world: &World, spawn: SpawnRef, index: usize) -> Result<CameraDesc> {
    let rest = spawn.template().nodes[index].camera.unwrap_or_default();
    let lens = spawn.look(LookSubject::Node(index as u32), world.time(), rest).checked().unwrap_or(rest);
    let pose = world.world_transform(spawn.nodes()[index])?.pose() * lens.pose;
    Ok(CameraDesc { pose, ..lens }.checked()?)
}

fn show_stage(viewport: &mut ViewportDesc, stage: &SceneStage, environment: Option<EnvironmentHandle>) {
    viewport.environment = environment.or(viewport.environment);
    viewport.environment_intensity = stage.environment_intensity.unwrap_or(viewport.environment_intensity);
    viewport.exposure = stage.exposure.unwrap_or(viewport.exposure);
    viewport.background = match stage.sky {
        Some(Sky::Environment) => Background::Sky,
        Some(Sky::Color(color)) => Background::Color(color),
        Some(Sky::Transparent) => Background::Transparent,
        None => viewport.background,
    };
}
