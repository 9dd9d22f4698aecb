use std::path::PathBuf;

use clap::ValueEnum;
use ridge_cli::Result;
use ridge3d::render::{Background, Shading, ToneMap};
use ridge3d::{Bounds, CameraDesc, ColorSpace, LightDesc, Mirror, Number, Play, Pose, Projection, Vec3, View, World};

use crate::scene::{self, Loading};
use crate::sim;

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
    #[arg(long, value_name = "S", requires = "animation", value_parser = |text: &str| number(text, 0.0..=1e9))]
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

fn number(text: &str, range: std::ops::RangeInclusive<f32>) -> Result<f32> {
    let number: f32 = text.trim().parse()?;
    Ok(number.within(range, "it").map(|()| number)?)
}

pub fn numbers<const N: usize>(text: &str) -> Result<[f32; N]> {
    let numbers: Vec<f32> = text.split(',').map(|part| number(part, -1e9..=1e9)).collect::<Result<_>>()?;
    numbers.try_into().map_err(|_| format!("it needs {N} numbers with commas between them").into())
}

fn point(text: &str) -> Result<Vec3> {
    numbers(text).map(Vec3::from_array)
}

fn size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once(['x', 'X', '×']).ok_or("it needs a width and a height, as in 1280x720")?;
    Ok([width.parse::<std::num::NonZeroU32>()?.get(), height.parse::<std::num::NonZeroU32>()?.get()])
}

fn sun(text: &str) -> Result<LightDesc> {
    let [x, y, z, lux] = if text == "none" { [0.0, 1.0, 0.0, 0.0] } else { numbers(text)? };
    Ok(LightDesc::sun(Vec3::new(x, y, z).try_normalize().ok_or("the vector is zero")?, lux).checked()?)
}

fn background(text: &str) -> Result<Background> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        _ if text == "transparent" => Ok(Background::Transparent),
        Ok([_, rgb @ ..]) if digits.len() == 6 => Ok(Background::Color(rgb.map(ColorSpace::decode_srgb).into())),
        _ => Err("it must be #RRGGBB or transparent".into()),
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // The files load while the device opens.
    let loading = arguments.scene.start(true)?;
    let sky_file = arguments.environment.as_ref().filter(|path| path.as_os_str() != "none");
    let sky = sky_file.map(|path| Loading::start(path, None, |assets, path| assets.load_panorama(path))).transpose()?;
    let view = View::offscreen(arguments.size[0], arguments.size[1]);
    let (template, mut view) = (arguments.scene.finish(loading)?, view?);
    arguments.scene.warn(&template);
    let sky = sky.map(Loading::finish).transpose()?;
    let environment = sky.map(|sky| view.renderer().server().create_environment(&sky)).transpose()?;

    let play = Play { from: arguments.time.unwrap_or(0.0), looping: arguments.ticks > 0, ..Play::default() };
    let (mut world, root) =
        arguments.scene.spawn(&template, arguments.animation.as_deref().map(|name| (name, play)))?;
    match arguments.sun {
        Some(sun) => view.edit_sun(|old| *old = sun)?,
        None => view.mirror().light_scale = scene::light_scale(&template),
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
    aim(&mut view, arguments, subject, after.unwrap_or(empty))?;
    if arguments.stage {
        view.apply_stage(&world, root)?;
    }

    view.draw(&world)?;
    Ok(view.read_image()?.save(&arguments.output)?)
}

/// What to frame: the scene as it ends up, unless things have fallen far out of it.
fn subject(before: Bounds, after: Bounds) -> Bounds {
    let near = before.grown(before.size().length() / 8.0);
    let kept = Bounds {
        min: Vec3::select(after.min.cmpge(near.min), after.min, before.min),
        max: Vec3::select(after.max.cmple(near.max), after.max, before.max),
    };
    if kept.size().min_element() >= 0.0 { kept } else { after }
}

/// The subject's vertices, which frame it more tightly than its box does, unless they are deformed or too many.
fn vertices(world: &World, mirror: &Mirror, subject: Bounds) -> Option<Vec<Vec3>> {
    const MOST: usize = 2_000_000;
    let (mut points, mut count) = (Vec::new(), 0);
    for node in world.nodes() {
        let Some((template, source)) = world.source(node).ok()? else { continue };
        for mesh in source.mesh.iter().flat_map(|&mesh| &template.meshes[mesh]).map(|part| &part.mesh) {
            count += mesh.index_count();
            if source.skin.is_some() || !mesh.targets.is_empty() || count > MOST {
                return None;
            }
            let matrix = mirror.shown(node)?;
            let placed =
                (0..mesh.index_count()).map(|at| matrix.transform_point3(mesh.positions[mesh.index(at) as usize]));
            points.extend(placed.filter(|&point| subject.distance_to(point) <= subject.size().length() * 1e-3));
        }
    }
    Some(points).filter(|points| !points.is_empty())
}

fn aim(view: &mut View, arguments: &Arguments, subject: Bounds, everything: Bounds) -> Result<()> {
    let (framed, target) = (view.camera()?, arguments.target.unwrap_or(subject.center()));
    let eye = arguments.eye.unwrap_or(framed.pose.translation + target - subject.center());
    if arguments.eye.is_some() && eye == target {
        return Err("the eye is at the target, so the camera faces no way".into());
    }
    let pose =
        if arguments.eye.is_some() { Pose::looking_at(eye, target) } else { Pose::new(eye, framed.pose.rotation) };
    let farthest = |bounds: Bounds| bounds.corners().iter().map(|corner| corner.distance(eye)).fold(1e-4, f32::max);
    // The corners of the near plane are farther from the eye than the plane is.
    let slant = (1.0 + framed.half_extent(arguments.size[0] as f32 / arguments.size[1] as f32).length_squared()).sqrt();
    let near = (0.9 * everything.distance_to(eye) / slant).max(farthest(subject) * 1e-4);
    view.set_camera(CameraDesc { pose, near, far: 1.1 * farthest(everything).max(near), ..framed })?;
    Ok(view.edit_viewport(|viewport| viewport.shadow_distance = (1.1 * farthest(subject)).min(ridge3d::LARGEST))?)
}
