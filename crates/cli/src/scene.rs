//! What every command does first: find a file's asset root, load it and spawn it.

use std::path::{Path, PathBuf};

use ridge_cli::{Result, tell};
use ridge3d::{AssetError, Assets, ClipName, Fit, NodeHandle, Play, Request, Template, Transform, World};

use crate::progress;

#[derive(clap::Args)]
pub struct SceneArguments {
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

/// Returns a function that puts a file's name in front of a message.
pub fn in_file(path: &Path) -> impl Fn(&dyn std::fmt::Display) -> String {
    move |cause| format!("{}: {cause}", path.display())
}

/// The current folder if the file is inside that, and otherwise the file's own.
fn default_root(file: &Path) -> PathBuf {
    match Path::new(".").canonicalize() {
        Ok(current) if file.starts_with(&current) => current,
        _ => file.parent().map(Into::into).unwrap_or_default(),
    }
}

/// A root, and a file's path inside it.
fn locate(file: &Path, root: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let full = file.canonicalize().map_err(|cause| in_file(file)(&cause))?;
    let root = match root {
        Some(root) => root.canonicalize().map_err(|cause| in_file(root)(&cause))?,
        None => default_root(&full),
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

impl SceneArguments {
    /// Refuses to write over the scene itself.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        if let Ok(output_path) = output.canonicalize()
            && self.file.canonicalize().is_ok_and(|source| source == output_path)
        {
            return Err(in_file(output)(&"it is the source, which would be lost").into());
        }
        Ok(())
    }

    /// A message about the scene, with its file's name in front.
    pub fn error(&self, cause: impl std::fmt::Display) -> String {
        in_file(&self.file)(&cause)
    }

    pub fn start(&self, with_textures: bool) -> Result<Loading<Template>> {
        Loading::start(&self.file, self.root.as_deref(), |assets, path| {
            let assets = if with_textures { assets } else { assets.without_textures() };
            match &self.scene {
                Some(scene) => assets.load_scene(&path, scene),
                None => assets.load(&path),
            }
        })
    }

    pub fn load(&self, with_textures: bool) -> Result<Template> {
        self.finish(self.start(with_textures)?)
    }

    /// Waits for the scene, prints its warnings, and applies the options that change it.
    pub fn finish(&self, loading: Loading<Template>) -> Result<Template> {
        let mut template = loading.finish()?;
        for warning in &template.warnings {
            tell("warning", in_file(&self.file)(warning));
        }
        if let Some(name) = &self.colliders {
            let fit = if name == "hull" { Fit::Hull } else { Fit::Mesh };
            template = template.with_colliders(fit).map_err(|cause| self.error(cause))?;
        }
        if let Some(name) = &self.variant {
            template = template.with_variant(name).map_err(|cause| self.error(cause))?;
        }
        Ok(template)
    }

    /// A world with the scene in it, playing a clip if one is named.
    pub fn spawn(&self, template: &Template, clip: Option<(&str, Play)>) -> Result<(World, NodeHandle)> {
        let mut world = World::new();
        let root = world.spawn(template, Transform::IDENTITY).map_err(|cause| self.error(cause))?;
        if let Some((name, play)) = clip {
            world.play(root, clip_name(template, name), play).map_err(|cause| self.error(cause))?;
        }
        Ok((world, root))
    }
}

/// A number is taken as an index, unless it is past the last clip and some clip has it for a name.
fn clip_name<'a>(template: &Template, text: &'a str) -> ClipName<'a> {
    let is_name = template.clips.iter().any(|clip| clip.name.as_deref() == Some(text));
    match text.parse() {
        Ok(index) if index < template.clips.len() || !is_name => ClipName::Index(index),
        _ => ClipName::Name(text),
    }
}
