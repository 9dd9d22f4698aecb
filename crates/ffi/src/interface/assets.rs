use std::sync::Arc;

use ridge_handle::Table;
use ridge3d::asset::{Bytes, Memory};
use ridge3d::{
    Assets, Fit, MaterialDesc, Request, RequestHandle, SceneBuilder, Template, TemplateHandle, Vec3, Watcher, kind,
};

use super::physics::{BodyDesc, ColliderDesc, ShapeDesc};
use crate::abi::Flag;
use crate::{Result, Runtime, functions, structs};

pub(crate) struct Library {
    pub assets: Assets,
    /// `None` once a folder is in use.
    handed: Option<Arc<Memory>>,
    watcher: Watcher,
    pub templates: Table<Template, kind::Template>,
    requests: Table<Request<Template>, kind::Request>,
}

impl Default for Library {
    fn default() -> Self {
        let handed = Arc::<Memory>::default();
        let (assets, templates, requests) =
            (drawn_if_possible(Assets::from_source(handed.clone())), Table::new(), Table::new());
        Self { watcher: assets.watch(), assets, handed: Some(handed), templates, requests }
    }
}

/// A build that cannot draw has no use for images.
fn drawn_if_possible(assets: Assets) -> Assets {
    if cfg!(feature = "native") { assets } else { assets.without_textures() }
}

impl Runtime {
    fn keep(&mut self, template: Template) -> Result<TemplateHandle> {
        Ok(self.library.templates.insert_digested(self.salt, template)?)
    }

    fn apply_reload(&mut self, reloaded: &ridge3d::asset::Reloaded) -> Result {
        #[cfg(feature = "native")]
        if let Some((audio, sound)) = self.audio.as_mut().zip(reloaded.get()) {
            audio.speakers.reload(&sound);
        }
        let Some(newer) = reloaded.template() else { return Ok(()) };
        let successors = self
            .library
            .templates
            .iter()
            .filter_map(|(handle, old)| Some(old.reloaded(&newer)?.map(|new| (handle, new))));
        let successors = successors.collect::<std::result::Result<Vec<_>, _>>()?;
        self.world.reload(&newer)?;
        successors.into_iter().for_each(|(handle, new)| self.library.templates[handle] = new);
        Ok(())
    }
}

structs! {
    /// How far a load or a bake has got.
    Progress { done: u32, total: u32, finished: Flag }
}

impl Progress {
    pub(super) fn new(finished: bool, ridge3d::Progress { done, total }: ridge3d::Progress) -> Self {
        Self { done: done as u32, total: total as u32, finished: finished.into() }
    }
}

functions! {
    /// Loads files from a folder from now on, in place of those that were added. It cannot be done on the web.
    fn use_folder(ridge, folder: &str) {
        std::fs::read_dir(folder).map_err(|cause| format!("{folder}: {cause}"))?;
        let library = &mut ridge.library;
        library.assets = drawn_if_possible(Assets::from_folder(folder));
        (library.watcher, library.handed) = (library.assets.watch(), None);
    }

    /// Hands over a file, such as one that was downloaded, or a new version of one.
    fn add_file(ridge, path: &str, contents[size]: &[u8]) {
        let handed = ridge.library.handed.as_ref().ok_or("a folder is in use, so no file can be added")?;
        handed.insert(path, Bytes::copy_from_slice(contents));
    }

    /// Forgets a file that was added. What was loaded from it stays.
    fn remove_file(ridge, path: &str) {
        let removed = ridge.library.handed.as_ref().is_some_and(|handed| handed.remove(path));
        ridge3d::require!(removed, "no file named {path:?} has been added");
    }

    /// Loads a glTF, GLB or compiled scene, and waits for it.
    fn load_template(ridge, path: &str) -> TemplateHandle {
        ridge.keep(ridge.library.assets.load(path).wait()?)?
    }

    /// Starts loading a scene in the background. On the web, the first call on the request does the work.
    fn start_load(ridge, path: &str) -> RequestHandle {
        ridge.library.requests.insert_digested(ridge.salt, ridge.library.assets.load(path))?
    }

    /// How far a load has got.
    fn load_progress(ridge, request: RequestHandle) -> Progress {
        let request = ridge.library.requests.get(request)?;
        Progress::new(request.is_finished(), request.progress())
    }

    /// Waits for a load, and frees its request whether it succeeded or not.
    fn finish_load(ridge, request: RequestHandle) -> TemplateHandle {
        let template = ridge.library.requests.remove(request)?.wait()?;
        ridge.keep(template)?
    }

    /// Frees a request, and stops its work unless another wants the same file.
    fn cancel_load(ridge, request: RequestHandle) {
        drop(ridge.library.requests.remove(request)?);
    }

    /// Makes a template of one node, with a collider and a mesh of one colour. A static body is left out.
    fn create_solid(ridge, name: &str, shape: ShapeDesc, body: BodyDesc, collider: ColliderDesc, color: Vec3) -> TemplateHandle {
        let (mut scene, shape, body) = (SceneBuilder::new(name), shape.try_into()?, ridge3d::BodyDesc::try_from(body)?);
        let mesh = ridge3d::physics::Geometry::new(ridge3d::ShapeDesc::clone(&shape))?.mesh();
        scene.node(name, Vec3::ZERO).mesh(mesh, MaterialDesc::color(color.x, color.y, color.z)).collider(shape, collider.into());
        if body.kind != ridge3d::BodyKind::Static {
            scene.body(body);
        }
        ridge.keep(scene.build()?)?
    }

    /// Another template, in which every mesh with no collider has one: its triangles, or its convex hull.
    fn with_colliders(ridge, scene: TemplateHandle, hulls: bool) -> TemplateHandle {
        ridge.keep(ridge.template(scene)?.with_colliders(if hulls { Fit::Hull } else { Fit::Mesh })?)?
    }

    /// Another template, in the materials of a variant.
    fn with_variant(ridge, scene: TemplateHandle, variant: &str) -> TemplateHandle {
        ridge.keep(ridge.template(scene)?.with_variant(variant)?)?
    }

    /// Lets go of a template. Spawns and snapshots keep what they need of it.
    fn free_template(ridge, scene: TemplateHandle) {
        ridge.library.templates.remove(scene)?;
    }

    /// Hot reload: call it between ticks, with the seconds since the last call. It applies what has been saved to the
    /// world, the templates and the sounds, and returns a line for each broken save.
    fn reload_changed(ridge, seconds: f64) -> String {
        let news = ridge.library.watcher.poll(super::duration(seconds)?);
        let failures = news.into_iter().filter_map(|news| news.map_err(Into::into).and_then(|new| ridge.apply_reload(&new)).err());
        failures.map(|cause| format!("{cause}\n")).collect()
    }
}
