//! `ridge view`: opens a scene in a window.

use ridge_cli::Result;
use ridge_cli::viewer::Viewer;

use crate::{framing, scene};

#[derive(clap::Args)]
pub struct ViewArguments {
    #[command(flatten)]
    scene: scene::SceneArguments,
    /// Applies the scene's own environment, sky, exposure and camera
    #[arg(long)]
    stage: bool,
}

pub fn run(ViewArguments { scene, stage }: &ViewArguments) -> Result<()> {
    let loading = scene.start(true)?;
    let watcher = Some(loading.assets.watch());
    let template = scene.finish(loading)?;
    let (mut world, root) = scene.spawn(&template, None)?;
    if !template.clips.is_empty() {
        world.play(root, 0, Default::default())?;
    }
    let title = template.name.clone();
    let light_scale = framing::light_scale(&template);
    // From here on only the world holds it, so that a reload frees it.
    drop(template);
    Viewer { light_scale, watcher, stage: stage.then_some(root), ..Viewer::default() }.run(&title, world)
}
