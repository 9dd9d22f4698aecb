use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use ridge_data::{Invalid, Panorama};

use crate::request::{Job, Request};
use crate::source::{self, Folder, Source};
use crate::{Template, gltf, images};

/// Loads files from one source, in the background. A file's references cannot reach outside that source.
#[derive(Clone)]
pub struct Assets {
    source: Arc<dyn Source>,
    textures: bool,
}

impl Assets {
    /// Reads from a folder, the asset root.
    pub fn from_folder(root: impl Into<PathBuf>) -> Self {
        Self::from_source(Folder(root.into()))
    }

    /// Reads from (path, contents) pairs, such as those of `include_bytes!`.
    pub fn from_memory(files: impl IntoIterator<Item = (impl Into<PathBuf>, impl Into<Bytes>)>) -> Self {
        Self::from_source(
            files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect::<BTreeMap<_, _>>(),
        )
    }

    /// Reads from a source of your own.
    pub fn from_source(source: impl Source) -> Self {
        Self { source: Arc::new(source), textures: true }
    }

    /// Leaves images unread, for a server that draws nothing. The simulation and its checksums stay the same.
    pub fn without_textures(self) -> Self {
        Self { textures: false, ..self }
    }

    /// Starts loading a glTF or GLB file: its default scene, else its first.
    pub fn load(&self, path: impl AsRef<Path>) -> Request<Template> {
        let textures = self.textures;
        self.start(path.as_ref(), move |files, bytes| gltf::import(files, bytes, textures))
    }

    /// Starts loading a Radiance HDR panorama, for an environment.
    pub fn load_panorama(&self, path: impl AsRef<Path>) -> Request<Panorama> {
        self.start(path.as_ref(), |_, bytes| images::decode_panorama(&bytes))
    }

    fn start<T: Send + 'static>(
        &self,
        path: &Path,
        import: impl FnOnce(&Files, Bytes) -> Result<T, Invalid> + Send + 'static,
    ) -> Request<T> {
        let (source, inside) = (self.source.clone(), source::normalise(path));
        Request::start(path, move |job| {
            let unreadable = |cause: std::io::Error| Invalid(cause.to_string());
            let path = inside.map_err(unreadable)?;
            let bytes = source.read(&path).map_err(unreadable)?;
            import(&Files { source: &*source, path: &path, job }, bytes)
        })
    }
}

/// What an importer can reach.
pub(crate) struct Files<'a> {
    source: &'a dyn Source,
    /// The file being imported.
    pub path: &'a Path,
    pub job: &'a Job,
}

impl Files<'_> {
    /// Reads a file by its path from the folder of the one being imported.
    pub fn read_beside(&self, relative: &str) -> std::io::Result<Bytes> {
        self.source.read(&source::normalise(&self.path.parent().unwrap_or(Path::new("")).join(relative))?)
    }
}
