//! The meshes, textures and materials of templates, in a render server, for as long as anything holds the template.
//!
//! Templates that share a mesh or an image share its copy. A reloaded template takes over the handles of the one
//! before it.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use ridge_asset::{Primitive, Template, WeakTemplate};
use ridge_data::{Invalid, MaterialHandle, MeshDesc, MeshHandle, TextureDesc, TextureHandle};
use ridge_render::{RenderError, RenderServer};
use rustc_hash::{FxHashMap, FxHashSet};

/// Things in the server that several models may use, each with the number that do.
struct Counted<K, V>(FxHashMap<K, (V, usize)>);

impl<K, V> Default for Counted<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Hash + Eq, V> Counted<K, V> {
    fn acquire(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let (value, users) = self.0.entry(key).or_insert_with(|| (make(), 0));
        *users += 1;
        value
    }

    /// Returns the thing when its last user has gone.
    fn release(&mut self, key: K) -> Option<V> {
        let Entry::Occupied(mut entry) = self.0.entry(key) else { return None };
        entry.get_mut().1 -= 1;
        (entry.get().1 == 0).then(|| entry.remove().0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ImageKey {
    /// All the versions of an image file have one texture, which shows the newest.
    Asset(u64),
    /// The address of its pixels.
    Pixels(usize),
}

/// Each keeps its description, so that nothing else comes to have the address that it is filed under. A handle is
/// `None` if the server refused it.
struct Texture {
    handle: Option<TextureHandle>,
    version: u64,
    _desc: Option<TextureDesc>,
}

struct Mesh {
    handle: Option<MeshHandle>,
    _desc: Arc<MeshDesc>,
}

struct Model {
    /// Keeps the template's identity from passing to another.
    template: WeakTemplate,
    /// The file that the template comes from.
    asset: Option<u64>,
    /// The nodes that are drawn with it.
    users: usize,
    images: Vec<ImageKey>,
    meshes: FxHashSet<usize>,
    materials: Vec<Option<MaterialHandle>>,
}

pub(super) struct Models {
    server: RenderServer,
    by_template: FxHashMap<usize, Model>,
    /// The models that no node uses. Only these can be evicted or taken over.
    idle: FxHashSet<usize>,
    textures: Counted<ImageKey, Texture>,
    meshes: Counted<usize, Mesh>,
    /// The first thing that the server refused, such as a texture that is too large, and that was left out.
    pub refusal: Option<Invalid>,
}

fn kept<T>(made: Result<T, RenderError>, what: impl FnOnce() -> String, refusal: &mut Option<Invalid>) -> Option<T> {
    made.map_err(|cause| refusal.get_or_insert_with(|| Invalid(format!("{}: {cause}", what())))).ok()
}

impl Models {
    pub fn new(server: RenderServer) -> Self {
        let (by_template, idle, textures, meshes, refusal) = Default::default();
        Self { server, by_template, idle, textures, meshes, refusal }
    }

    /// What was made, or else notes the refusal.
    pub fn keep<T>(&mut self, made: Result<T, RenderError>, what: impl FnOnce() -> String) -> Option<T> {
        kept(made, what, &mut self.refusal)
    }

    /// Counts one more node as drawn from a template.
    pub fn acquire(&mut self, template: &Template) {
        let identity = template.identity();
        if !self.by_template.contains_key(&identity) {
            let model = self.build(template);
            self.by_template.insert(identity, model);
        }
        self.by_template.entry(identity).and_modify(|model| model.users += 1);
        self.idle.remove(&identity);
    }

    pub fn release(&mut self, identity: usize) {
        self.by_template.entry(identity).and_modify(|model| {
            model.users -= 1;
            self.idle.extend((model.users == 0).then_some(identity));
        });
    }

    /// Of a template that has been acquired.
    pub fn part(&self, template: &Template, part: &Primitive) -> Option<(MeshHandle, MaterialHandle)> {
        let material = self.by_template[&template.identity()].materials[part.material];
        self.meshes.0[&Arc::as_ptr(&part.mesh).addr()].0.handle.zip(material)
    }

    pub fn evict_unheld(&mut self) {
        let unheld: Vec<_> = self.idle.extract_if(|idle| !self.by_template[idle].template.is_held()).collect();
        for identity in unheld {
            self.by_template.remove(&identity).into_iter().for_each(|model| self.free(model));
        }
    }

    fn build(&mut self, template: &Template) -> Model {
        let (name, asset) = (&template.name, template.revision().map(|revision| revision.asset));
        let predecessor = self.idle.extract_if(|idle| asset.is_some() && self.by_template[idle].asset == asset).next();
        let mut predecessor = predecessor.and_then(|identity| self.by_template.remove(&identity));

        let (images, textures): (Vec<_>, Vec<_>) =
            (0..template.textures.len()).map(|at| self.texture(template, at)).unzip();
        let Self { server, refusal, .. } = self;
        let materials = template.materials.iter().enumerate().map(|(at, desc)| {
            let mut desc = desc.with_textures(|&texture| textures[texture].unwrap_or_default());
            desc.maps.retain(|_, map| !map.texture.is_null());
            let inherited = predecessor.as_mut().and_then(|model| model.materials.get_mut(at)?.take());
            let made = match inherited.filter(|&old| server.replace_material(old, desc.clone()).is_ok()) {
                Some(handle) => Ok(handle),
                None => server.create_material(desc),
            };
            kept(made, || format!("{name}: material {at}"), refusal)
        });
        let (materials, mut meshes) = (materials.collect(), FxHashSet::default());
        for (at, Primitive { mesh, .. }) in
            template.meshes.iter().enumerate().flat_map(|(at, parts)| parts.iter().map(move |part| (at, part)))
        {
            if meshes.insert(Arc::as_ptr(mesh).addr()) {
                self.meshes.acquire(Arc::as_ptr(mesh).addr(), || Mesh {
                    handle: kept(server.create_mesh(mesh.clone()), || format!("{name}: mesh {at}"), refusal),
                    _desc: mesh.clone(),
                });
            }
        }
        predecessor.into_iter().for_each(|model| self.free(model));
        Model { template: template.downgrade(), asset, users: 0, images, meshes, materials }
    }

    fn texture(&mut self, template: &Template, at: usize) -> (ImageKey, Option<TextureHandle>) {
        let (desc, revision) = (&template.textures[at], template.texture_revision(at));
        let pixels = ImageKey::Pixels(desc.levels.first().map_or(0, |level| level.as_ptr().addr()));
        let (key, version) = revision.map_or((pixels, 1), |known| (ImageKey::Asset(known.asset), known.version + 1));
        let blank = || Texture { handle: None, version: 0, _desc: revision.is_none().then(|| desc.clone()) };
        let texture = self.textures.acquire(key, blank);
        if version > texture.version {
            let made = match texture.handle {
                Some(handle) => self.server.replace_texture(handle, desc.clone()).map(|()| handle),
                None => self.server.create_texture(desc.clone()),
            };
            let made = kept(made, || format!("{}: texture {at}", template.name), &mut self.refusal);
            (texture.handle, texture.version) = (made.or(texture.handle), version);
        }
        (key, texture.handle)
    }

    fn free(&mut self, Model { images, meshes, materials, .. }: Model) {
        let server = &self.server;
        meshes
            .into_iter()
            .filter_map(|key| self.meshes.release(key)?.handle)
            .for_each(|mesh| _ = server.free_mesh(mesh));
        materials.into_iter().flatten().for_each(|material| _ = server.free_material(material));
        let textures = images.into_iter().filter_map(|key| self.textures.release(key)?.handle);
        textures.for_each(|texture| _ = server.free_texture(texture));
    }
}

impl Drop for Models {
    fn drop(&mut self) {
        std::mem::take(&mut self.by_template).into_values().for_each(|model| self.free(model));
    }
}
