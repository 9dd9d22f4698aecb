//! The calls that load files.

use std::path::{Path, PathBuf};

use bytes::Bytes;
use ridge_data::Invalid;

use crate::asset::{Asset, file_recipe};
use crate::cache::{AssetName, Claim, Loader, Recipe, Request};
use crate::memory::Memory;
use crate::options::ImportOptions;
use crate::source::{self, FolderSource, Source};
use crate::template::Template;
use crate::watcher::Watcher;
use crate::{compiled, gltf};

/// Loads files from one source, in the background, and shares them for as long as they are held. Clones are the same
/// cache. A file's references cannot reach outside the source.
#[derive(Clone)]
pub struct Assets {
    loader: Loader,
    textures: bool,
}

impl Assets {
    /// Reads from a folder, the asset root.
    pub fn from_folder(root: impl Into<PathBuf>) -> Self {
        Self::from_source(FolderSource(root.into()))
    }

    /// Reads from (path, contents) pairs, such as those of `include_bytes!`. To add more later, use [`Memory`].
    pub fn from_memory(files: impl IntoIterator<Item = (impl AsRef<Path>, impl Into<Bytes>)>) -> Self {
        let memory = Memory::default();
        for (path, bytes) in files {
            memory.insert(path, bytes);
        }
        Self::from_source(memory)
    }

    /// Reads from a source of your own.
    pub fn from_source(source: impl Source) -> Self {
        Self { loader: Loader::new(source), textures: true }
    }

    /// Leaves images unread, for a server that draws nothing. The simulation and its checksums stay the same.
    pub fn without_textures(self) -> Self {
        Self { textures: false, ..self }
    }

    /// Starts no thread: a load is done by whoever first waits for it or polls it. Where threads cannot be started, as
    /// on the web, that happens without this call.
    pub fn without_threads(self) -> Self {
        Self { loader: self.loader.without_threads(), ..self }
    }

    /// Starts loading a glTF, GLB or compiled file: its default scene, else its first.
    ///
    /// A scene that is held, and whose files have not changed, is not read again.
    pub fn load(&self, path: impl AsRef<Path>) -> Request<Template> {
        self.request_scene(path.as_ref(), None)
    }

    /// [`Assets::load`] for another of a file's [scenes](crate::Scene::scenes), by its name or its index in digits.
    pub fn load_scene(&self, path: impl AsRef<Path>, scene: &str) -> Request<Template> {
        self.request_scene(path.as_ref(), Some(scene.into()))
    }

    /// Starts loading any other kind of asset.
    pub fn load_as<T: Asset>(&self, path: impl AsRef<Path>) -> Request<Claim<T>> {
        file_recipe(path.as_ref()).request(&self.loader, path.as_ref(), |claim| claim)
    }

    /// Follows all that is held, now or later, for hot reload.
    pub fn watch(&self) -> Watcher {
        Watcher::new(self.loader.clone())
    }

    /// What is held or loading, sorted: files by path, and meshes and embedded images by `#` and a hash. When every
    /// request and claim has been dropped, this is empty.
    pub fn held(&self) -> Vec<String> {
        self.loader.held()
    }

    fn request_scene(&self, requested: &Path, scene: Option<String>) -> Request<Template> {
        let path = source::cache_path(requested);
        let options = ImportOptions { textures: self.textures, scene };
        let recipe = Recipe::new(AssetName::File(path.clone()), options.clone(), move |context| {
            let bytes = context.read(&path)?;
            let import = if compiled::FORMAT.recognises(&bytes) { compiled::import } else { gltf::import };
            import(context, &path, bytes, &options).map_err(Invalid::blame_file)
        });
        recipe.request(&self.loader, requested, Template)
    }
}
