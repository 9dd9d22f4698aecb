//! What every command does first: find a file's asset root, load it and spawn it.

use std::path::{Path, PathBuf};

use ridge_cli::{Result, tell};
use ridge3d::{AssetError, Assets, ClipName, Fit, NodeHandle, Play, Request, Template, Transform, World};

use crate::progress;

#[derive(clap::Args)]
pub struct Arguments {
    /// A glTF, GLB or compiled file
    pub file: PathBuf,
    /// The folder that the file's references must stay inside [default: the current folder or, for a file outside
    /// that, the file's own]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Which of the file's scenes to use [default: its default one, else its first]
    #[arg(long, value_name = "INDEX|NAME")]
    scene: Option<String>,
    /// Uses the materials of this variant
    #[arg(long, value_name = "NAME")]
    variant: Option<String>,
    /// Makes every mesh solid that has no collider
    #[arg(long, value_name = "FIT", value_parser = ["mesh", "hull"])]
    colliders: Option<String>,
}

pub fn in_file(path: &Path) -> impl Fn(&dyn std::fmt::Display) -> String {
    move |cause| format!("{}: {cause}", path.display())
}

/// A root, and a file's path inside it.
fn locate(file: &Path, root: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let full = file.canonicalize().map_err(|cause| in_file(file)(&cause))?;
    let root = match root {
        Some(root) => root.canonicalize().map_err(|cause| in_file(root)(&cause))?,
        None => Path::new(".")
            .canonicalize()
            .ok()
            .filter(|here| full.starts_with(here))
            .or(full.parent().map(Into::into))
            .unwrap_or_default(),
    };
    let inside = full
        .strip_prefix(&root)
        .map_err(|_| in_file(file)(&format_args!("it is outside the root, {}", root.display())))?;
    Ok((root, inside.into()))
}

/// A load that is under way, whose errors name the file as it was typed.
pub struct Loading<T> {
    file: PathBuf,
    request: Request<T>,
    pub assets: Assets,
}

impl<T> Loading<T> {
    pub fn start(file: &Path, root: Option<&Path>, load: impl FnOnce(Assets, PathBuf) -> Request<T>) -> Result<Self> {
        let (root, inside) = locate(file, root)?;
        let assets = Assets::from_folder(root);
        Ok(Self { file: file.into(), request: load(assets.clone(), inside), assets })
    }

    pub fn finish(self) -> Result<T> {
        Ok(progress::wait(self.request).map_err(|error| AssetError { file: self.file, ..error })?)
    }
}

impl Arguments {
    /// Refuses to write over the scene itself.
    pub fn spare(&self, output: &Path) -> Result<()> {
        match output.canonicalize().is_ok_and(|output| self.file.canonicalize().is_ok_and(|source| source == output)) {
            true => Err(in_file(output)(&"it is the source, which would be lost").into()),
            false => Ok(()),
        }
    }

    pub fn start(&self, with_textures: bool) -> Result<Loading<Template>> {
        Loading::start(&self.file, self.root.as_deref(), |assets, path| {
            let assets = if with_textures { assets } else { assets.without_textures() };
            self.scene.as_ref().map_or_else(|| assets.load(&path), |scene| assets.load_scene(&path, scene))
        })
    }

    pub fn load(&self, with_textures: bool) -> Result<Template> {
        self.finish(self.start(with_textures)?)
    }

    pub fn finish(&self, loading: Loading<Template>) -> Result<Template> {
        let (mut template, blame) = (loading.finish()?, |cause| in_file(&self.file)(&cause));
        template.warnings.iter().for_each(|warning| tell("warning", in_file(&self.file)(warning)));
        if let Some(name) = &self.colliders {
            template = template.with_colliders(if name == "hull" { Fit::Hull } else { Fit::Mesh }).map_err(blame)?;
        }
        Ok(self.variant.as_ref().map_or(Ok(template.clone()), |name| template.with_variant(name)).map_err(blame)?)
    }

    /// A world with the scene in it, playing a clip if one is named.
    pub fn spawn(&self, template: &Template, clip: Option<(&str, Play)>) -> Result<(World, NodeHandle)> {
        let (mut world, blame) = (World::new(), |cause: ridge3d::Error| in_file(&self.file)(&cause));
        let root = world.spawn(template, Transform::IDENTITY).map_err(blame)?;
        if let Some((name, play)) = clip {
            let is_name = template.clips.iter().any(|clip| clip.name.as_deref() == Some(name));
            let index = name.parse().ok().filter(|&index| index < template.clips.len() || !is_name);
            world.play(root, index.map_or(ClipName::Name(name), ClipName::Index), play).map_err(blame)?;
        }
        Ok((world, root))
    }
}
