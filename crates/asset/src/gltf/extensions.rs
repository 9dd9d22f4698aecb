//! Which of glTF's extensions Ridge reads.

use std::collections::BTreeSet;

use ridge_data::require;

use super::json::GltfRoot;
use crate::error::Result;

const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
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
    "KHR_node_visibility",
    "KHR_physics_rigid_bodies",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// A file that requires one of these is accepted, since it still shows the right shapes in nearly the right colours.
const NOT_DRAWN: &[&str] = &[
    "KHR_materials_anisotropy",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_iridescence",
    "KHR_materials_transmission",
    "KHR_materials_volume",
];

/// Refuses a file that requires an unsupported extension. Returns a warning for each extension that is ignored.
pub(super) fn check(json: &GltfRoot) -> Result<Vec<String>> {
    for name in json.extensions_required.iter().map(String::as_str) {
        require!(
            SUPPORTED.contains(&name) || NOT_DRAWN.contains(&name),
            BadFile,
            "it requires the extension {name:?}, which Ridge does not read"
        );
    }
    let listed: BTreeSet<_> = json.extensions_used.iter().chain(&json.extensions_required).collect();
    let on_nodes: BTreeSet<_> = json.nodes.iter().flat_map(|node| node.extensions.unknown.keys()).collect();
    let mut warnings = Vec::new();
    for name in listed {
        if SUPPORTED.contains(&name.as_str()) {
            continue;
        }
        let fate = if name.contains("_materials_") {
            "is not drawn"
        } else if on_nodes.contains(name) {
            "is ignored, unless the game reads it from its nodes with `read_extension`"
        } else {
            "is ignored"
        };
        warnings.push(format!("{} {fate}", name.escape_debug()));
    }
    Ok(warnings)
}
