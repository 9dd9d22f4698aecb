//! glTF 2.0 to a [`Template`](crate::Template).

mod accessor;
mod animation;
mod compound_triggers;
mod container;
mod document;
mod draco;
mod extensions;
mod hints;
mod influences;
mod joints;
mod json;
mod list;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod physics;
mod pointer;
mod primitive;
mod spelling;
mod stage;
mod textures;
mod uri;

use std::path::Path;

use bytes::Bytes;
use ridge_data::{TextureDesc, require};

use crate::cache::ImportContext;
use crate::error::Result;
use crate::options::ImportOptions;
use crate::template::{SharedAssets, TemplateData};
use document::{GltfDocument, lookup};
use json::{GltfRoot, GltfScene};

pub(crate) fn import(
    context: &ImportContext,
    path: &Path,
    file: Bytes,
    options: &ImportOptions,
) -> Result<TemplateData> {
    let (json, binary_chunk) = container::parse(file)?;
    let mut scene = options.blank_scene(path);
    scene.warnings = extensions::check(&json)?;
    scene.scenes = json.scenes.iter().map(|scene| scene.name.clone().unwrap_or_default()).collect();
    let document = GltfDocument::new(json, binary_chunk, path, options, context)?;
    let source = choose_scene(&document.json, &scene.scenes, options.scene.as_deref())?;

    // Other threads decode the images while this one does the rest.
    let textures = material::import(&document, &mut scene)?.start_decoding(&document)?;
    let meshes = mesh::import(&document, &mut scene)?;
    let node_map = nodes::import(&document, source.map_or(&[], |source| &source.nodes), &mut scene)?;
    animation::import(&document, &node_map, &mut scene)?;
    let panorama = match source {
        Some(source) => stage::import(&document, source, &mut scene)?,
        None => None,
    };
    let images = textures.wait(&document)?;
    scene.textures = images.iter().map(|image| TextureDesc::clone(image)).collect();

    // Colliders are built from the transforms and the meshes, so those are checked first.
    scene.check()?;
    physics::import(&document, &node_map, &mut scene)?;
    hints::import(&document, &mut scene)?;
    TemplateData::new(scene, SharedAssets { images, meshes, panorama })
}

/// The scene with the requested name or index. Without a request it is the file's default scene, or else its first.
fn choose_scene<'a>(json: &'a GltfRoot, names: &[String], requested: Option<&str>) -> Result<Option<&'a GltfScene>> {
    let Some(requested) = requested else {
        return match json.scene {
            Some(index) => Ok(Some(lookup(&json.scenes, index, "scene")?)),
            None => Ok(json.scenes.first()),
        };
    };
    let index = names.iter().position(|name| name == requested).or(requested.parse().ok());
    let found = index.and_then(|index| json.scenes.get(index));
    require!(found.is_some(), NotFound, "it has no scene {requested:?}; it has {}: {names:?}", names.len());
    Ok(found)
}
