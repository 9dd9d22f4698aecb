//! From the start of an edit to the finished frame, at 320 × 180 with one sun, no shadows and no MSAA.
//! `SHOT=folder` saves both sides' last frames.

use std::path::PathBuf;
use std::process::Command;

use ridge3d::render::{Background, InstanceDesc, MeshData, RenderServer};
use ridge3d::{CameraDesc, ColorSpace, LightDesc, MaterialDesc, MeshDesc, SceneBuilder, Vec2, Vec3, View, World};

use crate::Result;
use crate::report::{Report, median, milliseconds};

pub fn shot(side: &str, name: &str) -> Option<PathBuf> {
    std::env::var_os("SHOT").map(|folder| PathBuf::from(folder).join(format!("{name}-{side}.png")))
}

pub fn bevy_command() -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name("bevy-baseline")))
}

/// The time that Bevy's side prints.
pub fn bevy(command: &mut Command) -> Result<f64> {
    let output = command.output()?;
    let time = std::str::from_utf8(&output.stdout)?.split_whitespace().nth(1);
    Ok(time.ok_or_else(|| format!("Bevy failed: {}", String::from_utf8_lossy(&output.stderr)))?.parse()?)
}

pub fn view([width, height]: [u32; 2], eye: Vec3, focus: Vec3) -> Result<View> {
    let mut view = View::offscreen(width, height)?;
    let projection = ridge3d::Projection::Perspective { fov: 45f32.to_radians() };
    view.set_camera(CameraDesc { projection, near: 0.1, far: 1000.0, ..CameraDesc::looking_at(eye, focus) })?;
    view.edit_sun(|sun| *sun = LightDesc::sun(Vec3::new(1.0, 2.0, 1.5), 6.0))?;
    view.edit_viewport(|viewport| {
        (viewport.msaa, viewport.shadows, viewport.environment_intensity) = (1, false, 0.0);
        viewport.background = Background::Color([43, 44, 47].map(ColorSpace::decode_srgb).into());
    })?;
    Ok(view)
}

/// The medians of 40 frames, after 10: until the frame is submitted, and until it is finished.
fn time(name: &str, mut view: View, mut world: World, mut edit: impl FnMut(&mut World, usize)) -> Result<[f64; 2]> {
    let frame = |frame| {
        let submitted = milliseconds(|| {
            edit(&mut world, frame);
            view.draw(&world).unwrap();
        });
        (submitted, submitted + milliseconds(|| view.renderer().finish().unwrap()))
    };
    let (submitted, finished) = (0..50).map(frame).skip(10).unzip();
    if let Some(path) = shot("ridge", name) {
        view.read_image()?.save(path)?;
    }
    Ok([submitted, finished].map(median))
}

/// Bevy's `Color::hsl(hue, 0.7, 0.5)`.
fn paint(hue: f32) -> MaterialDesc<usize> {
    let [red, green, blue] = [0.0, 8.0, 4.0].map(|offset: f32| {
        let turn = (offset + hue / 30.0) % 12.0;
        ColorSpace::decode_srgb((255.0 * (0.5 - 0.35 * (turn - 3.0).min(9.0 - turn).clamp(-1.0, 1.0))) as u8)
    });
    MaterialDesc::color(red, green, blue)
}

/// A square field of unit cubes, 3 m apart, seen from just above its centre. They are nodes of a `World`.
fn cubes(name: &str, count: usize, moving_every: usize) -> Result<[f64; 2]> {
    let cube = |at| {
        SceneBuilder::new("cube")
            .node("", Vec3::ZERO)
            .mesh(MeshDesc::cuboid(Vec3::ONE), paint(at as f32 * 22.5))
            .build()
    };
    let (mut world, cubes) = (World::new(), (0..16).map(cube).collect::<std::result::Result<Vec<_>, _>>()?);
    let side = (count as f32).sqrt().ceil() as usize;
    let along = |at: usize| (at as f32 - side as f32 / 2.0) * 3.0;
    let place = |at: usize, y: f32| Vec3::new(along(at % side), y, along(at / side));
    let nodes =
        (0..count).map(|at| world.spawn(&cubes[at % 16], place(at, 0.0))).collect::<ridge3d::Result<Vec<_>>>()?;
    time(name, view([320, 180], Vec3::Y * 12.0, Vec3::NEG_Z * 20.0)?, world, |world, frame| {
        for at in (0..count).step_by(moving_every) {
            world.set_transform(nodes[at], place(at, ridge3d::libm::sinf(frame as f32 * 0.1))).unwrap();
        }
    })
}

/// A 512 × 512 grid of which another 1% of the positions changes each frame. Only four rows are drawn, so that a
/// software rasteriser does not hide the cost of the update.
fn mesh() -> Result<[f64; 2]> {
    const SIDE: u32 = 512;
    let mut view = view([320, 180], Vec3::new(0.0, 6.0, 8.0), Vec3::ZERO)?;
    let uvs: Vec<_> = (0..SIDE * SIDE).map(|at| Vec2::new((at % SIDE) as f32, (at / SIDE) as f32) / 511.0).collect();
    let mut positions: Vec<_> = uvs.iter().map(|uv| Vec3::new(uv.x - 0.5, 0.0, uv.y - 0.5) * 10.0).collect();
    let corners = (0..4 * 511).map(|at| at / 511 * SIDE + at % 511);
    let server: RenderServer = view.renderer().server().clone();
    let mesh = server.create_mesh(MeshDesc {
        positions: positions.clone(),
        normals: vec![Vec3::Y; uvs.len()],
        uvs: [uvs, Vec::new()],
        indices: Some(corners.flat_map(|v| [v + SIDE + 1, v + 1, v + SIDE, v, v + SIDE, v + 1]).collect()),
        ..MeshDesc::default()
    })?;
    let material = server.create_material(MaterialDesc::color(1.0, 1.0, 1.0))?;
    server.stage().create_instance(InstanceDesc::new(mesh, material))?;
    let run = positions.len() / 100;
    time("mesh", view, World::new(), |_, frame| {
        let edited = &mut positions[frame * run..][..run];
        edited.iter_mut().for_each(|position| position.y += 0.1);
        server.update_mesh(mesh, frame * run, MeshData::Positions(edited)).unwrap();
    })
}

pub fn run(report: &Report) -> Result {
    let row = |name: &str, required, ridge: fn() -> Result<[f64; 2]>| -> Result {
        let row = format!("render/{name}");
        if report.wants(&row) {
            let [submitted, finished] = ridge()?;
            let peer = bevy(bevy_command()?.arg(name).envs(shot("bevy", name).map(|path| ("SHOT", path))))?;
            report.row(&row, [finished, peer], "ms", required);
            report.note(format_args!("Ridge has submitted the frame after {submitted:.2} ms"));
        }
        Ok(())
    };
    row("static", 3.0, || cubes("static", 100_000, 100))?;
    row("moving", 3.0, || cubes("moving", 10_000, 1))?;
    row("mesh", 4.0, mesh)
}
