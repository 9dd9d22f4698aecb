//! Where a runtime's files come from, and the templates and loads that the host holds handles to.

use std::sync::Arc;

use ridge_handle::Table;
use ridge3d::asset::Memory;
use ridge3d::{Assets, Request, Template, Watcher, kind};

pub(crate) struct HostAssets {
    pub assets: Assets,
    /// The files that the host has added. This is `None` once a folder is in use.
    pub added_files: Option<Arc<Memory>>,
    pub watcher: Watcher,
    pub templates: Table<Template, kind::Template>,
    pub requests: Table<Request<Template>, kind::Request>,
}

impl HostAssets {
    pub fn new() -> Self {
        let added_files = Arc::<Memory>::default();
        let assets = for_this_build(Assets::from_source(added_files.clone()));
        Self {
            watcher: assets.watch(),
            assets,
            added_files: Some(added_files),
            templates: Table::new(),
            requests: Table::new(),
        }
    }

    pub fn use_folder(&mut self, folder: &str) {
        self.assets = for_this_build(Assets::from_folder(folder));
        self.watcher = self.assets.watch();
        self.added_files = None;
    }
}

/// A build that cannot draw has no use for images.
fn for_this_build(assets: Assets) -> Assets {
    if cfg!(feature = "native") { assets } else { assets.without_textures() }
}
