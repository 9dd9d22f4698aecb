use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ridge_cli::Result;
use ridge3d::nav::BakeDesc;
use ridge3d::{NavMeshDesc, World};

use crate::progress::Bar;
use crate::scene::{self, in_file};
use crate::values::agent;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Bakes a navigation mesh for an agent of this size, in metres and degrees. Repeat it for several
    #[arg(long, value_name = "RADIUS,HEIGHT,STEP,SLOPE", value_parser = agent)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0.4,1.8,0.4,45")]
    nav: Vec<BakeDesc>,
}

fn bake(world: &World, agent: &BakeDesc) -> ridge3d::Result<Arc<NavMeshDesc>> {
    let (bake, mut bar) = (world.bake_nav(agent.clone())?, Bar::new("baking"));
    while !bake.is_finished() {
        bar.show(bake.progress().done as u64, bake.progress().total as u64);
        std::thread::sleep(Duration::from_millis(10));
    }
    let mesh = bake.wait()?.desc().clone();
    ridge3d::require!(!mesh.polygons.is_empty(), "no static collider has ground to walk on; try --colliders mesh");
    Ok(mesh)
}

pub fn run(Arguments { scene, output, nav }: &Arguments) -> Result<()> {
    scene.spare(output)?;
    let (template, blame) = (scene.load(true)?, in_file(&scene.file));
    let file = if nav.is_empty() {
        template.compile()
    } else {
        let (world, _) = scene.spawn(&template, None)?;
        let meshes: ridge3d::Result<_> = nav.iter().map(|agent| bake(&world, agent)).collect();
        template.compile_with(meshes.map_err(|cause| blame(&cause))?)
    };
    let file = file.map_err(|cause| blame(&cause))?;
    Ok(ridge3d::stored::write_file(output, &file).map_err(|cause| in_file(output)(&cause))?)
}
