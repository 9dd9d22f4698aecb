//! Meshes and material variants. Equal vertex data is read once, and shared through the cache.

use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{ContentHash, MeshDesc};

use super::document::{GltfDocument, lookup};
use super::draco::{self, DracoMesh};
use super::json::GltfPrimitive;
use super::primitive::PrimitiveReader;
use crate::cache::{AssetName, Claim, Dependency, Recipe};
use crate::error::{Context, Result};
use crate::records::{DeformationRecord, MeshRecord};
use crate::scene::{Primitive, Scene, Variant};

/// A primitive that has positions, and so is imported.
struct PendingPrimitive<'a> {
    mesh: usize,
    index: usize,
    source: &'a GltfPrimitive,
    draco: Option<Dependency<DracoMesh>>,
}

/// All that decides a primitive's vertex data. Exporters repeat a primitive for each material that a mesh is given.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct VertexDataKey<'a> {
    attributes: &'a BTreeMap<String, usize>,
    indices: Option<usize>,
    mode: u32,
    targets: &'a [BTreeMap<String, usize>],
    draco_view: Option<usize>,
}

struct MeshImporter<'a> {
    document: &'a GltfDocument<'a>,
    imported: BTreeMap<VertexDataKey<'a>, Claim<Arc<MeshDesc>>>,
}

/// Returns the claims by which other scenes, and later versions of this one, share equal meshes.
pub(super) fn import(document: &GltfDocument, scene: &mut Scene) -> Result<Vec<Claim<Arc<MeshDesc>>>> {
    let pending = start_primitives(document)?;
    for variant in &document.json.extensions.variants.variants {
        scene.variants.push(Variant { name: variant.name.clone(), ..Variant::default() });
    }
    scene.meshes.resize(document.json.meshes.len(), Vec::new());
    let mut importer = MeshImporter { document, imported: BTreeMap::new() };
    for primitive in pending {
        let PendingPrimitive { mesh, index, .. } = primitive;
        importer.add_primitive(primitive, scene).within(|| describe(mesh, index))?;
    }
    Ok(importer.imported.into_values().collect())
}

fn describe(mesh: usize, primitive: usize) -> String {
    format!("mesh {mesh}, primitive {primitive}")
}

/// Lists the primitives, and starts decompressing on other threads those that use Draco.
fn start_primitives<'a>(document: &'a GltfDocument) -> Result<Vec<PendingPrimitive<'a>>> {
    let mut pending = Vec::new();
    for (mesh, source_mesh) in document.json.meshes.iter().enumerate() {
        for (index, source) in source_mesh.primitives.iter().enumerate() {
            if !source.attributes.contains_key("POSITION") {
                continue;
            }
            let mut primitive = PendingPrimitive { mesh, index, source, draco: None };
            if let Some(extension) = &source.extensions.draco {
                let recipe = draco::recipe(document, source, extension).within(|| describe(mesh, index))?;
                primitive.draco = Some(document.context.start(recipe));
            }
            pending.push(primitive);
        }
    }
    Ok(pending)
}

impl<'a> MeshImporter<'a> {
    fn add_primitive(&mut self, primitive: PendingPrimitive<'a>, scene: &mut Scene) -> Result<()> {
        let PendingPrimitive { mesh, source, draco, .. } = primitive;
        let materials = &self.document.json.materials;
        let index_in_scene = scene.meshes[mesh].len();
        for mapping in &source.extensions.variants.mappings {
            for &variant in &mapping.variants {
                lookup(&scene.variants, variant, "variant")?;
                lookup(materials, mapping.material, "material")?;
                scene.variants[variant].materials.insert((mesh, index_in_scene), mapping.material);
            }
        }
        let vertex_data = self.vertex_data(source, draco)?;
        if let Some(material) = source.material {
            lookup(materials, material, "material")?;
        }
        // glTF's default material comes after the file's own.
        let material = source.material.unwrap_or(materials.len());
        scene.meshes[mesh].push(Primitive { mesh: vertex_data, material });
        Ok(())
    }

    fn vertex_data(
        &mut self,
        source: &'a GltfPrimitive,
        draco: Option<Dependency<DracoMesh>>,
    ) -> Result<Arc<MeshDesc>> {
        let key = VertexDataKey {
            attributes: &source.attributes,
            indices: source.indices,
            mode: source.mode,
            targets: &source.targets,
            draco_view: source.extensions.draco.as_ref().map(|draco| draco.buffer_view),
        };
        if let Some(claim) = self.imported.get(&key) {
            return Ok(Arc::clone(claim));
        }
        let context = self.document.context;
        let draco = draco.map(|decoding| context.wait(decoding)).transpose()?;
        let reader = PrimitiveReader { document: self.document, primitive: source, draco: draco.as_deref() };
        let mesh = Arc::new(reader.read()?);
        let arrays = MeshRecord::new(&mesh, ContentHash::of_bytes);
        let deformation = DeformationRecord::new(&mesh, ContentHash::of_bytes);
        let name = AssetName::Content(ContentHash::of(&(arrays, deformation)));
        let claim = context.load_here(Recipe::new(name, (), move |_| Ok(mesh.clone())))?;
        let shared = Arc::clone(&claim);
        self.imported.insert(key, claim);
        Ok(shared)
    }
}
