mod ground;
mod mirror;
mod models;

use ridge_asset::Sky;
use ridge_data::{Bounds, CameraDesc, CameraHandle, Invalid, LightDesc, LightHandle, NodeHandle, Pose, Projection};
use ridge_data::{EnvironmentHandle, Vec2, Vec3, ViewportHandle};
use ridge_render::{Background, FrameStats, Image, Renderer, Target, ViewportDesc, wgpu};

pub use mirror::Mirror;

use crate::{Error, Result, World};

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
        let mut stage = server.stage();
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
        if let Some(bounds) = if self.has_camera { None } else { self.renderer.bounds()? } {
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
        Ok(*self.renderer.server().stage().camera(self.camera)?)
    }

    /// Sets its camera.
    pub fn set_camera(&mut self, camera: CameraDesc) -> Result<()> {
        self.renderer.server().stage().edit_camera(self.camera, |old| *old = camera)?;
        self.has_camera = true;
        Ok(())
    }

    /// Aims the camera from the front, the right and above, from as near as leaves all these points in view.
    pub fn frame(&mut self, points: &[Vec3]) -> Result<()> {
        let Some(bounds) = Bounds::of(points.iter().copied()) else { return Ok(()) };
        let (lens, radius) = (self.camera()?, (bounds.size().length() / 2.0).max(1e-6));
        let lens = if let Projection::Perspective { .. } = lens.projection { lens } else { CameraDesc::default() };
        let (turn, spread) =
            (Pose::looking_at(Vec3::new(0.35, 0.62, 1.0), Vec3::ZERO).rotation, lens.half_extent(self.aspect()) * 0.9);
        let seen: Vec<_> = points.iter().map(|point| turn.inverse() * (point - bounds.center())).collect();
        // Each side of the view is a plane that touches a point. The eye is where each opposite pair meets.
        let reach = |axis: usize, side: f32| {
            seen.iter().map(|point| side * point[axis] + spread[axis] * point.z).fold(f32::MIN, f32::max)
        };
        let [across, up] = [0, 1].map(|axis| {
            let (ahead, behind) = (reach(axis, 1.0), reach(axis, -1.0));
            ((ahead - behind) / 2.0, (ahead + behind) / (2.0 * spread[axis]))
        });
        let distance =
            across.1.max(up.1).max(seen.iter().fold(0.0, |nearest, point| point.z.max(nearest)) + radius * 0.1);
        // From farther back than one pair needs, perspective leaves the picture off centre between them.
        let eye = (0..4).fold(Vec3::new(across.0, up.0, distance), |eye, _| {
            let on_screen = Bounds::of(seen.iter().map(|point| (point - eye) / (eye.z - point.z))).unwrap_or(bounds);
            eye + on_screen.center().with_z(0.0) * distance / 2.0
        });
        let pose = Pose::new(bounds.center() + turn * eye, turn);
        self.set_camera(CameraDesc {
            pose,
            near: radius / 100.0,
            far: lens.far.max(distance + radius * 100.0),
            ..lens
        })?;
        self.edit_viewport(|viewport| {
            viewport.shadow_distance = (distance + 1.5 * radius).clamp(1e-5, ridge_data::LARGEST)
        })
    }

    /// Applies the [stage](ridge_asset::SceneStage) of the template that a node was spawned from: whichever of an
    /// environment, a sky, an exposure and a camera that sets. On an error, nothing is changed.
    pub fn apply_stage(&mut self, world: &World, node: NodeHandle) -> Result<()> {
        let spawn = &world.spawns[world.spawn_of(node)?];
        let (stage, server) = (&spawn.template.stage, self.renderer.server().clone());
        let camera = stage.camera.map(|at| {
            let (lens, place) = (spawn.template.nodes[at as usize].camera.unwrap_or_default(), spawn.node(at));
            Ok::<_, Error>(CameraDesc { pose: world.world_transform(place)?.pose() * lens.pose, ..lens }.checked()?)
        });
        let camera = camera.transpose()?;
        let environment = stage.environment.as_ref().map(|sky| server.create_environment(sky)).transpose()?;
        let edited = self.edit_viewport(|viewport| {
            viewport.environment = environment.or(viewport.environment);
            viewport.environment_intensity = stage.environment_intensity.unwrap_or(viewport.environment_intensity);
            viewport.exposure = stage.exposure.unwrap_or(viewport.exposure);
            viewport.background = stage.sky.map_or(viewport.background, |sky| match sky {
                Sky::Environment => Background::Sky,
                Sky::Color(color) => Background::Color(color),
                Sky::Transparent => Background::Transparent,
            });
        });
        let unused = environment.and_then(|new| if edited.is_ok() { self.staged.replace(new) } else { Some(new) });
        let _ = unused.map(|unused| server.free_environment(unused));
        edited.and_then(|()| camera.map_or(Ok(()), |camera| self.set_camera(camera)))
    }

    /// Its viewport's settings.
    pub fn viewport(&self) -> Result<ViewportDesc> {
        Ok(*self.renderer.server().stage().viewport(self.viewport)?)
    }

    /// Changes its viewport: the environment, exposure, shadows, fog, bloom and so on.
    pub fn edit_viewport(&mut self, edit: impl FnOnce(&mut ViewportDesc)) -> Result<()> {
        Ok(self.renderer.server().stage().edit_viewport(self.viewport, edit)?)
    }

    /// Changes its sun, which shines beside any lights of the scenes. An intensity of zero puts it out.
    pub fn edit_sun(&mut self, edit: impl FnOnce(&mut LightDesc)) -> Result<()> {
        Ok(self.renderer.server().stage().edit_light(self.sun, edit)?)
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
        Ok(self
            .renderer
            .pick(self.viewport, x, y)?
            .and_then(|picked| Some((self.mirror.node_of(picked.instance)?, picked.point))))
    }

    /// Tints, cosmetic instances and smoothing.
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
