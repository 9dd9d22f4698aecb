//! What a request asks of an importer.

use std::path::Path;

use crate::scene::Scene;

#[derive(Clone, Debug)]
pub(crate) struct ImportOptions {
    /// Whether images are read.
    pub textures: bool,
    /// The name or index of a scene to import in place of the file's default one.
    pub scene: Option<String>,
}

impl ImportOptions {
    /// An empty scene that is named after its file.
    pub fn blank_scene(&self, path: &Path) -> Scene {
        let name = match &self.scene {
            Some(scene) => format!("{}#{scene}", path.display()),
            None => path.display().to_string(),
        };
        Scene { name: name.into(), from_file: true, ..Scene::default() }
    }
}
