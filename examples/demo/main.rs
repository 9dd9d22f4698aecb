//! A wrecking ball brings a tower down. The world is rewound and replayed, and ends on the same checksum.

mod scene;

use std::path::PathBuf;

use clap::Parser;
use ridge_cli::Result;
use ridge_cli::viewer::Viewer;
use ridge3d::render::Fog;
use ridge3d::{CameraDesc, LightDesc, Transform, Vec3, View, World};

const TICKS: u64 = 300;
const PICTURE_TICK: u64 = 150;
const FOCUS: Vec3 = Vec3::new(0.9, 4.3, 0.0);

#[derive(Parser)]
struct DemoArguments {
    /// Where to write the picture
    picture: PathBuf,
    /// Opens the scene in a window afterwards
    #[arg(long)]
    window: bool,
}

fn set_sun_and_fog(view: &mut View) -> ridge3d::Result<()> {
    let warm_sun = LightDesc { color: Vec3::new(1.0, 0.9, 0.76), ..LightDesc::sun(Vec3::new(-0.75, 0.62, 0.5), 3.4) };
    view.edit_sun(|sun| *sun = warm_sun)?;
    view.edit_viewport(|viewport| {
        viewport.fog = Some(Fog { color: Vec3::new(0.62, 0.68, 0.74), density: 0.002 });
        viewport.shadow_distance = 70.0;
    })
}

fn step_to(world: &mut World, tick: u64) {
    while world.tick() < tick {
        world.step();
    }
}

fn report(world: &World, what: &str) {
    println!("{what:<14} tick {:>3}  checksum {:016x}", world.tick(), world.checksum());
}

fn main() -> Result<()> {
    let arguments = DemoArguments::parse();
    let mut world = World::new();
    world.spawn(&scene::wrecking_yard()?, Transform::IDENTITY)?;
    let start = world.snapshot();
    report(&world, "built");

    step_to(&mut world, TICKS);
    report(&world, "knocked down");
    let first_run = world.checksum();

    world.restore(&start);
    report(&world, "rewound");

    step_to(&mut world, PICTURE_TICK);
    let midway = world.snapshot();
    step_to(&mut world, TICKS);
    report(&world, "replayed");
    if world.checksum() != first_run {
        return Err("the replay differs from the first run".into());
    }

    let camera = CameraDesc { near: 1.0, ..CameraDesc::looking_at(Vec3::new(3.5, 5.2, 16.5), FOCUS) };
    let mut view = View::offscreen(1280, 720)?;
    set_sun_and_fog(&mut view)?;
    view.set_camera(camera)?;
    world.restore(&midway);
    view.draw(&world)?;
    view.read_image()?.save(&arguments.picture)?;
    println!("tick {PICTURE_TICK} is in {}", arguments.picture.display());

    if arguments.window {
        world.restore(&start);
        let viewer = Viewer { camera: Some((camera, FOCUS)), dress: set_sun_and_fog, ..Viewer::default() };
        viewer.run("Demo", world)?;
    }
    Ok(())
}
