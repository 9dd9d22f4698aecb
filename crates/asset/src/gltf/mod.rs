//! glTF 2.0 to a [`Template`](crate::Template).

mod accessor;
mod animation;
mod container;
mod draco;
mod hints;
mod json;
mod list;
mod material;
mod mesh;
mod meshopt;
mod nodes;
mod physics;
mod stage;
mod textures;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bytes::Bytes;
use ridge_data::{Invalid, TextureDesc, require};

use crate::allowance::Allowance;
use crate::cache::Files;
use crate::error::Result;
use crate::template::{Origin, Parts, Sealed};
use crate::{Claim, Scene};

const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_implicit_shapes",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_physics_rigid_bodies",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// A file that needs one of these still shows the right shapes in nearly the right colours.
const NOT_DRAWN: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_transmission",
    "KHR_materials_volume",
];

/// What of a file to import.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub textures: bool,
    /// By name or index, in place of the default one.
    pub scene: Option<String>,
}

impl Options {
    /// A scene that is named after its file.
    pub fn blank_scene(&self, path: &Path) -> Scene {
        let chosen = self.scene.as_ref().map_or(String::new(), |scene| format!("#{scene}"));
        Scene { name: format!("{}{chosen}", path.display()).into(), from_file: true, ..Scene::default() }
    }
}

struct Document<'a> {
    json: json::Root,
    path: &'a Path,
    options: &'a Options,
    files: &'a Files,
    buffers: Vec<Claim<Bytes>>,
    /// For each buffer view, what it decompresses to.
    expanded: Vec<OnceCell<Result<Bytes>>>,
    allowance: Allowance,
    /// For each mesh, the most morph targets that a primitive of it has.
    targets: Vec<usize>,
}

/// Follows an index from the file.
fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Invalid(format!("{what} {index} does not exist: there are {}", list.len())))
}

/// Refuses what cannot be done without, and warns of what is left out.
fn check_extensions(json: &json::Root) -> Result<Vec<String>> {
    let is_read = |name: &str| SUPPORTED.contains(&name);
    for name in json.extensions_required.iter().map(String::as_str) {
        require!(
            is_read(name) || NOT_DRAWN.contains(&name),
            "it requires the extension {name:?}, which Ridge does not read"
        );
    }
    let listed: BTreeSet<_> = json.extensions_used.iter().chain(&json.extensions_required).collect();
    let left_out = listed.into_iter().filter(|name| name.contains("_materials_") && !is_read(name));
    Ok(left_out.map(|name| format!("{} is not drawn", name.escape_debug())).collect())
}

fn choose_scene<'a>(json: &'a json::Root, names: &[String], asked: Option<&str>) -> Result<Option<&'a json::Scene>> {
    let Some(asked) = asked else {
        return Ok(json.scene.map(|at| item(&json.scenes, at, "scene")).transpose()?.or(json.scenes.first()));
    };
    let found = names.iter().position(|name| name == asked).or(asked.parse().ok()).and_then(|at| json.scenes.get(at));
    require!(found.is_some(), "it has no scene {asked:?}; it has {}: {names:?}", names.len());
    Ok(found)
}

pub(crate) fn import(files: &Files, path: &Path, file: Bytes, options: &Options) -> Result<Sealed> {
    let (json, binary) = container::parse(file)?;
    let scenes = json.scenes.iter().map(|scene| scene.name.clone().unwrap_or_default()).collect();
    let mut scene = Scene { warnings: check_extensions(&json)?, scenes, ..options.blank_scene(path) };

    let buffers = container::buffers(&json, binary, path, files)?;
    let distinct: BTreeMap<_, _> = buffers.iter().map(|buffer| (buffer.as_ptr(), buffer.len())).collect();
    let allowance = Allowance::for_bytes(distinct.into_values().fold(0, usize::saturating_add));
    let targets =
        |mesh: &json::Mesh| mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0);
    let targets = json.meshes.iter().map(targets).collect();
    let expanded = vec![OnceCell::new(); json.buffer_views.len()];
    let document = Document { json, path, options, files, buffers, expanded, allowance, targets };
    let chosen = choose_scene(&document.json, &scene.scenes, options.scene.as_deref())?;

    // Other threads decode the images while this one does the rest.
    let images = material::import(&document, &mut scene)?;
    let mut parts = Parts { meshes: mesh::import(&document, &mut scene)?, ..Parts::default() };
    let places = nodes::import(&document, chosen.map_or(&[], |chosen| &chosen.nodes), &mut scene)?;
    animation::import(&document, &places, &mut scene)?;
    chosen.map_or(Ok(()), |chosen| stage::import(&document, chosen, &mut scene, &mut parts))?;
    parts.images = images.finish(&document)?;
    scene.textures = parts.images.iter().map(|image| TextureDesc::clone(image)).collect();
    scene.check()?;
    physics::import(&document, &places, &mut scene)?;
    hints::import(&document, &places, &mut scene)?;
    Sealed::new(scene, Origin::Parts(parts))
}
