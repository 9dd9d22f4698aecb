use std::path::{Path, PathBuf};

use bytes::Bytes;
use ridge_data::{Invalid, Panorama};

use crate::cache::{Loader, Name, Recipe};
use crate::gltf::{self, Options};
use crate::source::{self, Folder, Source};
use crate::{Claim, Memory, Request, Template, Watcher, compiled, images};

/// Something that is made from one file, such as a sound or a table of your own. See [`Assets::load_as`].
pub trait Asset: Send + Sync + Sized + 'static {
    /// Makes it from the whole of the file. This runs in the background, and a panic in it becomes an error.
    fn decode(file: Bytes) -> Result<Self, Invalid>;
}

/// A Radiance HDR image.
impl Asset for Panorama {
    fn decode(file: Bytes) -> Result<Self, Invalid> {
        images::decode_panorama(&file)
    }
}

/// WAV, Ogg Vorbis, FLAC or MP3.
#[cfg(feature = "audio")]
impl Asset for ridge_audio::Sound {
    fn decode(file: Bytes) -> Result<Self, Invalid> {
        source::refuse_placeholder(&file).and_then(|()| Self::decode(file))
    }
}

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
        Self::from_source(Folder(root.into()))
    }

    /// Reads from (path, contents) pairs, such as those of `include_bytes!`. To add more later, use [`Memory`].
    pub fn from_memory(files: impl IntoIterator<Item = (impl AsRef<Path>, impl Into<Bytes>)>) -> Self {
        let memory = Memory::default();
        files.into_iter().for_each(|(path, bytes)| memory.insert(path, bytes));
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
    pub fn without_threads(mut self) -> Self {
        self.loader.threads = false;
        self
    }

    /// Starts loading a glTF, GLB or compiled file: its default scene, else its first.
    ///
    /// A scene that is held, and whose files have not changed, is not read again.
    pub fn load(&self, path: impl AsRef<Path>) -> Request<Template> {
        self.scene(path.as_ref(), None)
    }

    /// [`Assets::load`] for another of a file's [scenes](crate::Scene::scenes), by its name or its index in digits.
    pub fn load_scene(&self, path: impl AsRef<Path>, scene: &str) -> Request<Template> {
        self.scene(path.as_ref(), Some(scene.into()))
    }

    /// Starts loading any other kind of asset.
    pub fn load_as<T: Asset>(&self, path: impl AsRef<Path>) -> Request<Claim<T>> {
        self.loader.request(path.as_ref().into(), whole_file(path.as_ref()), |claim| claim)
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

    fn scene(&self, asked: &Path, scene: Option<String>) -> Request<Template> {
        let (path, options) = (source::tidy(asked), Options { textures: self.textures, scene });
        let recipe = Recipe::new(Name::File(path.clone()), options.clone(), move |files| {
            let bytes = files.read(&path).map_err(|cause| Invalid(cause.to_string()))?;
            let import = if compiled::FORMAT.recognises(&bytes) { compiled::import } else { gltf::import };
            import(files, &path, bytes, &options)
        });
        self.loader.request(asked.into(), recipe, Template)
    }
}

pub(crate) fn whole_file<T: Asset>(path: &Path) -> Recipe<T> {
    let path = source::tidy(path);
    Recipe::new(Name::File(path.clone()), (), move |files| {
        T::decode(files.read(&path).map_err(|cause| Invalid(cause.to_string()))?)
    })
}
