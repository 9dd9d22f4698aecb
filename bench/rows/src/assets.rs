//! Spawning, starting up and loading, on Khronos's sample models. `CORPUS` names the folder that has them.

use std::path::{Path, PathBuf};
use std::process::Command;

use ridge3d::{Assets, Request, Template, Vec3, World};

use crate::Result;
use crate::render::{bevy, bevy_command, shot, view};
use crate::report::{Report, median, milliseconds, race};

const HELMET: &str = "loaders/DamagedHelmet.glb";

fn model(path: &str) -> Result<PathBuf> {
    let path = PathBuf::from(std::env::var_os("CORPUS").unwrap_or("../shared/corpus".into())).join("models").join(path);
    Ok(path.canonicalize().map_err(|cause| format!("{}: {cause}; set CORPUS", path.display()))?)
}

/// With a cache of its own, so that nothing is shared between runs.
fn load(file: &Path) -> Request<Template> {
    Assets::from_folder(file.parent().unwrap()).load(file.file_name().unwrap())
}

/// 1,000 instances of a loaded scene, until they exist in the world.
fn spawn(file: &Path) -> Result<f64> {
    let template = load(file).wait()?;
    let run = |_| {
        let mut world = World::new();
        milliseconds(|| (0..1000).for_each(|_| _ = world.spawn(&template, Vec3::Z * 5000.0).unwrap()))
    };
    Ok(median((0..5).map(run).collect()))
}

/// The process that `assets/first-picture` times.
pub fn first(file: &Path, out: &Path) -> Result {
    let (request, mut world) = (load(file), World::new());
    let mut view = view([512; 2], Vec3::Z * 3.5, Vec3::ZERO)?;
    // In place of Bevy's ambient light.
    view.edit_viewport(|viewport| viewport.environment_intensity = 0.5)?;
    world.spawn(&request.wait()?, Vec3::ZERO)?;
    view.draw(&world)?;
    Ok(view.read_image()?.save(out)?)
}

fn first_picture(scratch: &Path) -> Result<[f64; 2]> {
    let mut sides = [("ridge", Command::new(std::env::current_exe()?)), ("bevy", bevy_command()?)];
    for (side, command) in &mut sides {
        command.arg("first").arg(model(HELMET)?).arg(shot(side, "first").unwrap_or(scratch.join("first.png")));
    }
    let mut run = |side: usize| milliseconds(|| assert!(sides[side].1.output().unwrap().status.success()));
    let (ridge, peer) = (0..5).map(|_| (run(0), run(1))).unzip();
    Ok([ridge, peer].map(median))
}

fn load_compiled(scratch: &Path) -> Result<[f64; 2]> {
    let (source, compiled) = (model(HELMET)?, scratch.join("helmet.ridge"));
    std::fs::write(&compiled, load(&source).wait()?.compile()?)?;
    Ok(race([&mut || drop(load(&compiled).wait().unwrap()), &mut || drop(gltf::import(&source).unwrap())]))
}

pub fn run(report: &Report) -> Result {
    let scratch = tempfile::tempdir()?;
    let spawn = |path| -> Result<_> {
        let file = model(path)?;
        Ok([spawn(&file)?, bevy(bevy_command()?.arg("spawn").arg(file))?])
    };
    report.measure("assets/spawn-small", 60.0, || spawn("khronos/InterpolationTest/InterpolationTest.gltf"))?;
    report.measure("assets/spawn-large", 120.0, || spawn("khronos/ReciprocatingSaw/ReciprocatingSaw.gltf"))?;
    report.measure("assets/first-picture", 2.0, || first_picture(scratch.path()))?;
    report.measure("assets/load-compiled", 4.0, || load_compiled(scratch.path()))
}
