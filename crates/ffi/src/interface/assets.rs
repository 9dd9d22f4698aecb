//! The calls for files, templates and hot reload.

use ridge_data::{Invalid, require};
use ridge3d::asset::Bytes;
use ridge3d::{Fit, MaterialDesc, RequestHandle, SceneBuilder, Template, TemplateHandle, Vec3};

use super::physics::{BodyDesc, ColliderDesc, ShapeDesc};
use crate::abi::Flag;
use crate::seconds::to_duration;
use crate::{Result, Runtime, functions, structs};

impl Runtime {
    fn add_template(&mut self, template: Template) -> Result<TemplateHandle> {
        Ok(self.library.templates.insert_digested(self.salt, template)?)
    }

    /// Gives a reloaded file to the sounds, the world and the host's templates. If it is refused, nothing has changed.
    fn apply_reload(&mut self, reloaded: &ridge3d::asset::Reloaded) -> Result {
        #[cfg(feature = "native")]
        if let Some(audio) = &mut self.audio
            && let Some(sound) = reloaded.get()
        {
            audio.speakers.reload(&sound);
        }
        let Some(newer) = reloaded.template() else { return Ok(()) };
        let mut replacements = Vec::new();
        for (handle, old) in self.library.templates.iter() {
            if let Some(new) = old.reloaded(&newer) {
                replacements.push((handle, new?));
            }
        }
        self.world.reload(&newer)?;
        for (handle, new) in replacements {
            self.library.templates[handle] = new;
        }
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
        std::fs::read_dir(folder).map_err(|cause| Invalid::from(cause).within(folder))?;
        ridge.library.use_folder(folder);
    }

    /// Hands over a file, such as one that was downloaded, or a new version of one.
    fn add_file(ridge, path: &str, contents[size]: &[u8]) {
        let Some(files) = &ridge.library.added_files else {
            return Err(Invalid("a folder is in use, so no file can be added".into()).into());
        };
        files.insert(path, Bytes::copy_from_slice(contents));
    }

    /// Forgets a file that was added. What was loaded from it stays.
    fn remove_file(ridge, path: &str) {
        let removed = ridge.library.added_files.as_ref().is_some_and(|files| files.remove(path));
        require!(removed, NotFound, "no file named {path:?} has been added");
    }

    /// Loads a glTF, GLB or compiled scene, and waits for it.
    fn load_template(ridge, path: &str) -> TemplateHandle {
        ridge.add_template(ridge.library.assets.load(path).wait()?)?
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
        ridge.add_template(template)?
    }

    /// Frees a request, and stops its work unless another wants the same file.
    fn cancel_load(ridge, request: RequestHandle) {
        drop(ridge.library.requests.remove(request)?);
    }

    /// Makes a template of one node, with a collider and a mesh of one colour. A static body is left out.
    fn create_solid(
        ridge, name: &str, shape: ShapeDesc, body: BodyDesc, collider: ColliderDesc, color: Vec3
    ) -> TemplateHandle {
        let shape = ridge3d::ShapeDesc::try_from(shape)?;
        let body = ridge3d::BodyDesc::try_from(body)?;
        let mesh = ridge3d::physics::Geometry::new(shape.clone())?.mesh();
        let material = MaterialDesc::color(color.x, color.y, color.z);
        let mut scene = SceneBuilder::new(name);
        scene.node(name, Vec3::ZERO).mesh(mesh, material).collider(shape, collider.into());
        if body.kind != ridge3d::BodyKind::Static {
            scene.body(body);
        }
        ridge.add_template(scene.build()?)?
    }

    /// Another template, in which every mesh with no collider has one: its triangles, or its convex hull.
    fn with_colliders(ridge, scene: TemplateHandle, hulls: bool) -> TemplateHandle {
        ridge.add_template(ridge.template(scene)?.with_colliders(if hulls { Fit::Hull } else { Fit::Mesh })?)?
    }

    /// Another template, in the materials of a variant.
    fn with_variant(ridge, scene: TemplateHandle, variant: &str) -> TemplateHandle {
        ridge.add_template(ridge.template(scene)?.with_variant(variant)?)?
    }

    /// Lets go of a template. Spawns and snapshots keep what they need of it.
    fn free_template(ridge, scene: TemplateHandle) {
        ridge.library.templates.remove(scene)?;
    }

    /// Hot reload: call it between ticks, with the seconds since the last call. It applies what has been saved to the
    /// world, the templates and the sounds, and returns a line for each broken save.
    fn reload_changed(ridge, seconds: f64) -> String {
        let mut failures = String::new();
        for reload in ridge.library.watcher.poll(to_duration(seconds)?) {
            let applied = match reload {
                Ok(reloaded) => ridge.apply_reload(&reloaded),
                Err(cause) => Err(cause.into()),
            };
            if let Err(cause) = applied {
                failures += &format!("{cause}\n");
            }
        }
        failures
    }
}
