//! `ridge compile`: writes a scene as one file, with navigation meshes if they are asked for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ridge_cli::Result;
use ridge_data::{require, stored};
use ridge3d::nav::BakeDesc;
use ridge3d::{NavMeshDesc, World};

use crate::progress::Bar;
use crate::scene::{self, in_file};
use crate::values::agent;

#[derive(clap::Args)]
pub struct CompileArguments {
    #[command(flatten)]
    scene: scene::SceneArguments,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Bakes a navigation mesh for an agent of this size, in metres and degrees. Repeat it for several
    #[arg(long, value_name = "RADIUS,HEIGHT,STEP,SLOPE", value_parser = agent)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "0.4,1.8,0.4,45")]
    nav: Vec<BakeDesc>,
}

fn bake(world: &World, agent: &BakeDesc) -> ridge3d::Result<Arc<NavMeshDesc>> {
    let bake = world.bake_nav(agent.clone())?;
    let mut bar = Bar::new("baking");
    while !bake.is_finished() {
        let progress = bake.progress();
        bar.show(progress.done as u64, progress.total as u64);
        std::thread::sleep(Duration::from_millis(10));
    }
    let mesh = bake.wait()?.desc().clone();
    require!(!mesh.polygons.is_empty(), "no static collider has ground to walk on; try --colliders mesh");
    Ok(mesh)
}

pub fn run(CompileArguments { scene, output, nav }: &CompileArguments) -> Result<()> {
    scene.check_output(output)?;
    let template = scene.load(true)?;
    let compiled = if nav.is_empty() {
        template.compile()
    } else {
        let (world, _) = scene.spawn(&template, None)?;
        let mut meshes = Vec::new();
        for agent in nav {
            meshes.push(bake(&world, agent).map_err(|cause| scene.error(cause))?);
        }
        template.compile_with(meshes)
    };
    let bytes = compiled.map_err(|cause| scene.error(cause))?;
    Ok(stored::write_file(output, &bytes).map_err(|cause| in_file(output)(&cause))?)
}
