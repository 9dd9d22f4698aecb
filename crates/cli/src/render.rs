use std::path::PathBuf;

use clap::ValueEnum;
use ridge_cli::Result;
use ridge3d::render::{Background, Shading, ToneMap};
use ridge3d::{Bounds, CameraDesc, LARGEST, LightDesc, Panorama, Play, Projection, Vec3, View};

use crate::framing::{aim, light_scale, subject, vertices};
use crate::scene::{self, Loading};
use crate::sim;
use crate::values::{background, number, point, size, sun};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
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

pub fn run(arguments: &Arguments) -> Result<()> {
    arguments.scene.spare(&arguments.output)?;
    // The files load while the device opens.
    let loading = arguments.scene.start(true)?;
    let sky_file = arguments.environment.as_ref().filter(|path| path.as_os_str() != "none");
    let sky =
        sky_file.map(|path| Loading::start(path, None, |assets, path| assets.load_as::<Panorama>(path))).transpose()?;
    let view = View::offscreen(arguments.size[0], arguments.size[1]);
    let (template, mut view) = (arguments.scene.finish(loading)?, view?);
    let sky = sky.map(Loading::finish).transpose()?;
    let environment = sky.map(|sky| view.renderer().server().create_environment(&sky)).transpose()?;

    let play = Play { from: arguments.time.unwrap_or(0.0), looping: arguments.ticks > 0, ..Play::default() };
    let (mut world, root) =
        arguments.scene.spawn(&template, arguments.animation.as_deref().map(|name| (name, play)))?;
    match arguments.sun {
        Some(sun) => view.edit_sun(|old| *old = sun)?,
        None => view.mirror().light_scale = light_scale(&template),
    }
    let msaa = arguments.msaa.parse()?;
    view.edit_viewport(|viewport| {
        (viewport.environment, viewport.msaa, viewport.shadows) = (environment, msaa, arguments.shadows == Switch::On);
        viewport.environment_intensity = f32::from(arguments.environment.is_none() || environment.is_some());
        viewport.background = arguments.background.unwrap_or_default();
        viewport.shading = if arguments.view == ViewMode::Lit { Shading::Lit } else { Shading::BaseColor };
        viewport.tone_map = if arguments.tonemap == ToneMapMode::Neutral { ToneMap::Neutral } else { ToneMap::None };
    })?;
    view.set_camera(CameraDesc {
        projection: Projection::Perspective { fov: arguments.fov.to_radians() },
        ..Default::default()
    })?;

    view.follow(&world, 1.0)?;
    let before = view.renderer().bounds()?;
    sim::advance(&mut world, arguments.ticks, 0)?;
    view.follow(&world, 1.0)?;
    let after = view.renderer().bounds()?;
    let empty = Bounds::around(Vec3::ZERO, Vec3::ONE);
    let subject = subject(before.unwrap_or(empty), after.unwrap_or(empty));
    let vertices = arguments.eye.is_none().then(|| vertices(&world, view.mirror(), subject)).flatten();
    view.frame(&vertices.unwrap_or(subject.corners().into()))?;
    aim(&mut view, [arguments.eye, arguments.target], arguments.size, subject, after.unwrap_or(empty))?;
    if arguments.stage {
        view.apply_stage(&world, root)?;
    }

    view.draw(&world)?;
    Ok(view.read_image()?.save(&arguments.output)?)
}
