//! `ridge render`: draws a scene to a PNG file.

use std::path::PathBuf;

use clap::ValueEnum;
use ridge_cli::Result;
use ridge3d::render::{Background, Shading, ToneMap};
use ridge3d::{
    Bounds, CameraDesc, EnvironmentHandle, LARGEST, LightDesc, Panorama, Play, Projection, Vec3, View, World,
};

use crate::framing::{aim, light_scale, subject_bounds, subject_vertices};
use crate::scene::{self, Loading};
use crate::sim;
use crate::values::{background, number, point, size, sun};

#[derive(clap::Args)]
pub struct RenderArguments {
    #[command(flatten)]
    scene: scene::SceneArguments,
    /// The PNG file to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// In pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// Where the camera is [default: where it sees the whole scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<Vec3>,
    /// What the camera looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<Vec3>,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", default_value = "40", value_parser = |text: &str| number(text, 0.01..=179.0))]
    fov: f32,
    /// Simulates this many ticks first
    #[arg(long, value_name = "N", default_value_t = 0)]
    ticks: u64,
    /// Poses the scene by this clip
    #[arg(long, value_name = "INDEX|NAME")]
    animation: Option<String>,
    /// The time in that clip, before any ticks
    #[arg(long, value_name = "S", requires = "animation", value_parser = |text: &str| number(text, 0.0..=LARGEST))]
    time: Option<f32>,
    /// Applies the scene's own environment, sky, exposure and camera
    #[arg(long, conflicts_with_all = ["environment", "background", "eye", "target"])]
    stage: bool,
    /// What colours are made from
    #[arg(long, default_value = "lit")]
    view: ViewMode,
    /// One white directional light, the vector pointing at it
    #[arg(long, value_name = "X,Y,Z,LUX|none", value_parser = sun, allow_hyphen_values = true)]
    sun: Option<LightDesc>,
    /// Image-based light and sky [default: a built-in daylight]
    #[arg(long, value_name = "FILE.hdr|none")]
    environment: Option<PathBuf>,
    /// Replaces the sky, and is not tone-mapped
    #[arg(long, value_name = "#RRGGBB|transparent", value_parser = background)]
    background: Option<Background>,
    /// Khronos PBR Neutral, or a clamp
    #[arg(long, default_value = "neutral")]
    tonemap: ToneMapMode,
    /// Whether the sun casts shadows
    #[arg(long, default_value = "on")]
    shadows: Switch,
    /// Samples in each pixel
    #[arg(long, value_name = "N", default_value = "4", value_parser = ["1", "2", "4", "8", "16"])]
    msaa: String,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ViewMode {
    Lit,
    BaseColor,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ToneMapMode {
    Neutral,
    None,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Switch {
    On,
    Off,
}

pub fn run(arguments: &RenderArguments) -> Result<()> {
    arguments.scene.check_output(&arguments.output)?;
    // The files load while the device opens. An error in the scene is reported before one in the device.
    let loading_scene = arguments.scene.start(true)?;
    let loading_sky = match &arguments.environment {
        Some(path) if path.as_os_str() != "none" => {
            Some(Loading::start(path, None, |assets, path| assets.load_as::<Panorama>(path))?)
        }
        _ => None,
    };
    let [width, height] = arguments.size;
    let view = View::offscreen(width, height);
    let template = arguments.scene.finish(loading_scene)?;
    let mut view = view?;
    let environment = match loading_sky {
        Some(loading) => {
            let sky = loading.finish()?;
            Some(view.renderer().server().create_environment(&sky)?)
        }
        None => None,
    };

    let play = Play { from: arguments.time.unwrap_or(0.0), looping: arguments.ticks > 0, ..Play::default() };
    let clip = arguments.animation.as_deref().map(|name| (name, play));
    let (mut world, root) = arguments.scene.spawn(&template, clip)?;
    match arguments.sun {
        Some(sun) => view.edit_sun(|old| *old = sun)?,
        None => view.mirror().light_scale = light_scale(&template),
    }
    set_viewport(arguments, environment, &mut view)?;
    simulate_and_frame(arguments, &mut world, &mut view)?;
    if arguments.stage {
        view.apply_stage(&world, root)?;
    }

    view.draw(&world)?;
    Ok(view.read_image()?.save(&arguments.output)?)
}

fn set_viewport(arguments: &RenderArguments, environment: Option<EnvironmentHandle>, view: &mut View) -> Result<()> {
    let msaa = arguments.msaa.parse()?;
    let environment_is_off = arguments.environment.is_some() && environment.is_none();
    view.edit_viewport(|viewport| {
        viewport.environment = environment;
        viewport.environment_intensity = if environment_is_off { 0.0 } else { 1.0 };
        viewport.msaa = msaa;
        viewport.shadows = arguments.shadows == Switch::On;
        viewport.background = arguments.background.unwrap_or_default();
        viewport.shading = if arguments.view == ViewMode::Lit { Shading::Lit } else { Shading::BaseColor };
        viewport.tone_map = if arguments.tonemap == ToneMapMode::Neutral { ToneMap::Neutral } else { ToneMap::None };
    })?;
    Ok(())
}

/// Runs the ticks, and places the camera by the scene's bounds before and after them.
fn simulate_and_frame(arguments: &RenderArguments, world: &mut World, view: &mut View) -> Result<()> {
    let projection = Projection::Perspective { fov: arguments.fov.to_radians() };
    view.set_camera(CameraDesc { projection, ..Default::default() })?;
    let before = visible_bounds(world, view)?;
    sim::advance(world, arguments.ticks, 0)?;
    let after = visible_bounds(world, view)?;

    let subject = subject_bounds(before, after);
    let vertices = if arguments.eye.is_none() { subject_vertices(world, view.mirror(), subject) } else { None };
    view.frame(&vertices.unwrap_or(subject.corners().into()))?;
    aim(view, arguments.eye, arguments.target, arguments.size, subject, after)
}

/// The box round all that is drawn, or a small one at the origin if nothing is.
fn visible_bounds(world: &World, view: &mut View) -> Result<Bounds> {
    view.follow(world, 1.0)?;
    Ok(view.renderer().bounds()?.unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ONE)))
}
