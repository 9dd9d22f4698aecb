//! glTF 2.0 to a [`Template`].

mod accessor;
mod animation;
mod container;
mod hints;
mod json;
mod material;
mod mesh;
mod nodes;
mod physics;

use std::sync::atomic::AtomicUsize;

use bytes::Bytes;
use ridge_data::{Invalid, require};

pub(crate) use container::refuse_placeholder;

use crate::assets::Files;
use crate::error::Result;
use crate::{Scene, Template};

const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_implicit_shapes",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_physics_rigid_bodies",
    "KHR_texture_transform",
];

/// A file that needs one of these still shows the right shapes in nearly the right colours.
const NOT_DRAWN: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_transmission",
    "KHR_materials_variants",
    "KHR_materials_volume",
];

struct Document<'a> {
    json: json::Root,
    buffers: Vec<Bytes>,
    files: &'a Files<'a>,
    /// How many more numbers may be unpacked.
    allowance: AtomicUsize,
}

/// Follows an index from the file.
fn item<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Invalid(format!("{what} {index} does not exist: there are {}", list.len())))
}

pub(crate) fn import(files: &Files, file: Bytes, with_textures: bool) -> Result<Template> {
    let (json, binary) = container::parse(file)?;
    for name in json.extensions_required.iter().map(String::as_str) {
        require!(
            SUPPORTED.contains(&name) || NOT_DRAWN.contains(&name),
            "it requires the extension {name:?}, which Ridge does not read"
        );
    }
    let listed = |name: &&&str| json.extensions_used.iter().chain(&json.extensions_required).any(|used| used == *name);
    let warnings = NOT_DRAWN.iter().filter(listed).map(|name| format!("{name} is not drawn")).collect();
    let mut scene = Scene { name: files.path.to_string_lossy().into(), from_file: true, warnings, ..Scene::default() };

    let buffers = container::buffers(&json, binary, files)?;
    let allowance = buffers
        .iter()
        .fold(accessor::SPARE_NUMBERS, |sum, buffer| sum.saturating_add(buffer.len().saturating_mul(64)))
        .into();
    let document = Document { json, buffers, files, allowance };
    let wanted = material::import(&document, &mut scene, with_textures)?;
    files.job.expect(document.json.meshes.len());
    scene.textures = material::decode(&document, &wanted)?;
    mesh::import(&document, &mut scene)?;
    let places = nodes::import(&document, &mut scene)?;
    animation::import(&document, &places, &mut scene)?;
    scene.check()?;
    physics::import(&document, &places, &mut scene)?;
    hints::import(&document, &places, &mut scene)?;
    Template::new(scene)
}
