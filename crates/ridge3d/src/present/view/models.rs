//! The meshes, textures and materials of templates, in a render server, for as long as anything holds the template.
//!
//! Templates that share a mesh or an image share its copy. A reloaded template takes over the handles of the one
//! before it.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use ridge_render::RenderServer;
use rustc_hash::{FxHashMap, FxHashSet};

use super::refusals::{Refusals, best_effort};
use crate::asset::{Primitive, WeakTemplate};
use crate::{MaterialDesc, MaterialHandle, MeshDesc, MeshHandle, Template, TextureDesc, TextureHandle};

/// Things in the server that several models may use, each with the number that do.
struct RefCounted<K, V>(FxHashMap<K, (V, usize)>);

impl<K, V> Default for RefCounted<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V> RefCounted<K, V> {
    fn acquire(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let (value, users) = self.0.entry(key).or_insert_with(|| (make(), 0));
        *users += 1;
        value
    }

    /// Returns the thing when its last user has gone.
    fn release(&mut self, key: K) -> Option<V> {
        let Entry::Occupied(mut entry) = self.0.entry(key) else { return None };
        let (_, users) = entry.get_mut();
        *users -= 1;
        (*users == 0).then(|| entry.remove().0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ImageKey {
    /// All the versions of an image file have one texture, which shows the newest.
    Asset(u64),
    /// The address of its pixels.
    Pixels(usize),
}

/// Each of these keeps its description, so that nothing else comes to have the address that it is filed under. A handle
/// is `None` if the server refused it.
struct SharedTexture {
    handle: Option<TextureHandle>,
    version: u64,
    _desc: Option<TextureDesc>,
}

struct SharedMesh {
    handle: Option<MeshHandle>,
    _desc: Arc<MeshDesc>,
}

/// What the server has of one template.
struct Model {
    /// Keeps the template's identity from passing to another.
    template: WeakTemplate,
    /// The file that the template comes from.
    asset: Option<u64>,
    /// How many nodes are drawn with it.
    users: usize,
    images: Vec<ImageKey>,
    /// For each of those images.
    textures: Vec<Option<TextureHandle>>,
    /// By the addresses of their descriptions.
    meshes: FxHashSet<usize>,
    materials: Vec<Option<MaterialHandle>>,
}

pub(super) struct Models {
    server: RenderServer,
    by_template: FxHashMap<usize, Model>,
    /// The models that no node uses. Only these can be evicted or taken over.
    idle: FxHashSet<usize>,
    textures: RefCounted<ImageKey, SharedTexture>,
    meshes: RefCounted<usize, SharedMesh>,
}

impl Models {
    pub fn new(server: RenderServer) -> Self {
        Self {
            server,
            by_template: FxHashMap::default(),
            idle: FxHashSet::default(),
            textures: RefCounted::default(),
            meshes: RefCounted::default(),
        }
    }

    /// Counts one more node as drawn from a template.
    pub fn acquire(&mut self, template: &Template, refusals: &mut Refusals) {
        let identity = template.identity();
        if let Some(model) = self.by_template.get_mut(&identity) {
            model.users += 1;
            self.idle.remove(&identity);
        } else {
            let model = self.build(template, refusals);
            self.by_template.insert(identity, model);
        }
    }

    pub fn release(&mut self, identity: usize) {
        let model = self.by_template.get_mut(&identity).expect("it was acquired");
        model.users -= 1;
        if model.users == 0 {
            self.idle.insert(identity);
        }
    }

    /// Of a primitive of a template that has been acquired.
    pub fn handles_of(&self, template: &Template, primitive: &Primitive) -> Option<(MeshHandle, MaterialHandle)> {
        let (mesh, _) = &self.meshes.0[&Arc::as_ptr(&primitive.mesh).addr()];
        mesh.handle.zip(self.by_template[&template.identity()].materials[primitive.material])
    }

    /// A material of an acquired template, whose identity this is, as the server takes it.
    pub fn server_material(&self, identity: usize, desc: &MaterialDesc<usize>) -> MaterialDesc {
        with_texture_handles(desc, &self.by_template[&identity].textures)
    }

    pub fn evict_unheld(&mut self) {
        let unheld: Vec<_> = self.idle.extract_if(|idle| !self.by_template[idle].template.is_held()).collect();
        for identity in unheld {
            let model = self.by_template.remove(&identity).expect("an idle model exists");
            self.free(model);
        }
    }

    /// A model with one user.
    fn build(&mut self, template: &Template, refusals: &mut Refusals) -> Model {
        let asset = template.revision().map(|revision| revision.asset);
        let predecessor = self.idle.extract_if(|idle| asset.is_some() && self.by_template[idle].asset == asset).next();
        let mut predecessor = predecessor.and_then(|identity| self.by_template.remove(&identity));

        let (images, textures): (Vec<_>, Vec<_>) =
            (0..template.textures.len()).map(|index| self.acquire_texture(template, index, refusals)).unzip();
        let mut materials = Vec::new();
        for (index, desc) in template.materials.iter().enumerate() {
            let desc = with_texture_handles(desc, &textures);
            let inherited = predecessor.as_mut().and_then(|model| model.materials.get_mut(index)?.take());
            let made = match inherited {
                Some(handle) if self.server.replace_material(handle, desc.clone()).is_ok() => Ok(handle),
                _ => self.server.create_material(desc),
            };
            materials.push(refusals.check(made, format_args!("{}: material {index}", template.name)));
        }
        let meshes = self.acquire_meshes(template, refusals);
        if let Some(model) = predecessor {
            self.free(model);
        }
        Model { template: template.downgrade(), asset, users: 1, images, textures, meshes, materials }
    }

    fn acquire_meshes(&mut self, template: &Template, refusals: &mut Refusals) -> FxHashSet<usize> {
        let mut addresses = FxHashSet::default();
        for (index, primitives) in template.meshes.iter().enumerate() {
            for Primitive { mesh, .. } in primitives {
                let address = Arc::as_ptr(mesh).addr();
                if addresses.insert(address) {
                    self.meshes.acquire(address, || {
                        let made = self.server.create_mesh(mesh.clone());
                        let handle = refusals.check(made, format_args!("{}: mesh {index}", template.name));
                        SharedMesh { handle, _desc: mesh.clone() }
                    });
                }
            }
        }
        addresses
    }

    fn acquire_texture(
        &mut self,
        template: &Template,
        index: usize,
        refusals: &mut Refusals,
    ) -> (ImageKey, Option<TextureHandle>) {
        let desc = &template.textures[index];
        let revision = template.texture_revision(index);
        let (key, version) = match revision {
            Some(revision) => (ImageKey::Asset(revision.asset), revision.version + 1),
            None => (ImageKey::Pixels(desc.levels.first().map_or(0, |level| level.as_ptr().addr())), 1),
        };
        let blank = || SharedTexture { handle: None, version: 0, _desc: revision.is_none().then(|| desc.clone()) };
        let texture = self.textures.acquire(key, blank);
        if version > texture.version {
            let made = match texture.handle {
                Some(handle) => self.server.replace_texture(handle, desc.clone()).map(|()| handle),
                None => self.server.create_texture(desc.clone()),
            };
            texture.handle =
                refusals.check(made, format_args!("{}: texture {index}", template.name)).or(texture.handle);
            texture.version = version;
        }
        (key, texture.handle)
    }

    fn free(&mut self, Model { images, meshes, materials, .. }: Model) {
        for mesh in meshes.into_iter().filter_map(|address| self.meshes.release(address)?.handle) {
            best_effort(self.server.free_mesh(mesh));
        }
        for material in materials.into_iter().flatten() {
            best_effort(self.server.free_material(material));
        }
        for texture in images.into_iter().filter_map(|key| self.textures.release(key)?.handle) {
            best_effort(self.server.free_texture(texture));
        }
    }
}

/// A map whose texture the server refused is left out.
fn with_texture_handles(desc: &MaterialDesc<usize>, textures: &[Option<TextureHandle>]) -> MaterialDesc {
    let mut desc = desc.with_textures(|&texture| textures[texture].unwrap_or_default());
    desc.maps.retain(|_, map| !map.texture.is_null());
    desc
}

impl Drop for Models {
    fn drop(&mut self) {
        for model in std::mem::take(&mut self.by_template).into_values() {
            self.free(model);
        }
    }
}
