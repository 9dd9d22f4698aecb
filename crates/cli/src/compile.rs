use std::path::PathBuf;

use ridge_cli::Result;

use crate::scene::{self, in_file};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    scene: scene::Arguments,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub fn run(Arguments { scene, output }: &Arguments) -> Result<()> {
    if output.canonicalize().is_ok_and(|output| scene.file.canonicalize().is_ok_and(|source| source == output)) {
        return Err(in_file(output)(&"it is the source, which would be lost").into());
    }
    let file = scene.load(true)?.compile().map_err(|cause| in_file(&scene.file)(&cause))?;
    Ok(ridge3d::stored::write_file(output, &file).map_err(|cause| in_file(output)(&cause))?)
}
