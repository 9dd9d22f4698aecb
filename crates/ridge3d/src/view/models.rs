//! The meshes, textures and materials of templates, in a render server, for as long as anything holds the template.

use std::sync::Arc;

use ridge_asset::{Template, WeakTemplate};
use ridge_data::{Invalid, MaterialHandle, MeshHandle, TextureHandle};
use ridge_render::{RenderError, RenderServer};
use rustc_hash::FxHashMap;

pub(super) struct Model {
    /// Keeps the template's identity from passing to another.
    template: WeakTemplate,
    textures: Vec<Option<TextureHandle>>,
    materials: Vec<Option<MaterialHandle>>,
    meshes: FxHashMap<usize, Option<MeshHandle>>,
}

impl Model {
    /// What the server refuses, such as a texture that is too large, is left out and reported.
    fn new(template: &Template, server: &RenderServer, refusal: &mut Option<Invalid>) -> Self {
        fn kept<T>(
            made: Result<T, RenderError>,
            what: impl FnOnce() -> String,
            refusal: &mut Option<Invalid>,
        ) -> Option<T> {
            made.map_err(|cause| refusal.get_or_insert_with(|| Invalid(format!("{}: {cause}", what())))).ok()
        }
        let name = &template.name;
        let textures =
            template.textures.iter().zip(0..).map(|(desc, at)| {
                kept(server.create_texture(desc.clone()), || format!("{name}: texture {at}"), refusal)
            });
        let textures: Vec<_> = textures.collect();
        let materials = template.materials.iter().zip(0..).map(|(desc, at)| {
            let mut desc = desc.with_textures(|&texture| textures[texture].unwrap_or_default());
            desc.maps.retain(|_, map| !map.texture.is_null());
            kept(server.create_material(desc), || format!("{name}: material {at}"), refusal)
        });
        let (materials, mut meshes) = (materials.collect(), FxHashMap::default());
        for (part, at) in
            template.meshes.iter().zip(0..).flat_map(|(parts, at)| parts.iter().map(move |part| (part, at)))
        {
            meshes.entry(Arc::as_ptr(&part.mesh).addr()).or_insert_with(|| {
                kept(server.create_mesh(part.mesh.clone()), || format!("{name}: mesh {at}"), refusal)
            });
        }
        Self { template: template.downgrade(), textures, materials, meshes }
    }

    pub fn part(&self, part: &ridge_asset::Primitive) -> Option<(MeshHandle, MaterialHandle)> {
        self.meshes[&Arc::as_ptr(&part.mesh).addr()].zip(self.materials[part.material])
    }

    fn free(&self, server: &RenderServer) {
        self.meshes.values().flatten().for_each(|&mesh| _ = server.free_mesh(mesh));
        self.materials.iter().flatten().for_each(|&material| _ = server.free_material(material));
        self.textures.iter().flatten().for_each(|&texture| _ = server.free_texture(texture));
    }
}

pub(super) struct Models {
    server: RenderServer,
    by_template: FxHashMap<usize, Model>,
}

impl Models {
    pub fn new(server: RenderServer) -> Self {
        Self { server, by_template: FxHashMap::default() }
    }

    pub fn of(&mut self, template: &Template, refusal: &mut Option<Invalid>) -> &Model {
        self.by_template.entry(template.identity()).or_insert_with(|| Model::new(template, &self.server, refusal))
    }

    pub fn evict_unheld(&mut self) {
        self.by_template
            .extract_if(|_, model| !model.template.is_held())
            .for_each(|(_, model)| model.free(&self.server));
    }
}

impl Drop for Models {
    fn drop(&mut self) {
        self.by_template.values().for_each(|model| model.free(&self.server));
    }
}
