//! Materials, and how each one samples its textures.

use std::collections::BTreeMap;

use ridge_data::glam::Affine2;
use ridge_data::{AlphaMode, ColorSpace, Map, MapKind, MaterialDesc, Sampler, Wrap};

use super::document::{GltfDocument, lookup};
use super::json::{GltfMaterial, GltfMaterialExtensions, GltfSampler, GltfTextureInfo};
use super::textures::TextureLoader;
use crate::error::{Context, Result};
use crate::scene::Scene;

// A sampler's filters and wrapping modes.
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const NEAREST_MIPMAP_NEAREST: u32 = 9984;
const LINEAR_MIPMAP_NEAREST: u32 = 9985;
const NEAREST_MIPMAP_LINEAR: u32 = 9986;
const CLAMP_TO_EDGE: u32 = 33071;
const MIRRORED_REPEAT: u32 = 33648;

enum ImportedMap {
    Drawn(Map<usize>),
    /// The map is legal, but Ridge cannot draw it, for this reason.
    LeftOut(&'static str),
}

/// Imports the materials, with glTF's default after them, and starts reading the images that they use.
pub(super) fn import(document: &GltfDocument, scene: &mut Scene) -> Result<TextureLoader> {
    let mut textures = TextureLoader::default();
    for (index, material) in document.json.materials.iter().chain([&GltfMaterial::default()]).enumerate() {
        let mut desc = factors(material);
        if document.options.textures {
            for (kind, info) in texture_slots(material) {
                let Some(info) = info else { continue };
                match import_map(document, kind, info, &mut textures).within(|| format!("material {index}"))? {
                    ImportedMap::Drawn(map) => {
                        desc.maps.insert(kind, map);
                    }
                    ImportedMap::LeftOut(reason) => {
                        scene.warnings.push(format!("the {kind:?} map of material {index} is not drawn: {reason}"));
                    }
                }
            }
        }
        scene.materials.push(desc);
    }
    Ok(textures)
}

/// The material without its maps.
fn factors(material: &GltfMaterial) -> MaterialDesc<usize> {
    let pbr = &material.pbr_metallic_roughness;
    let GltfMaterialExtensions { unlit, emissive, clearcoat, sheen, specular, ior, specular_glossiness } =
        &material.extensions;
    let mut desc = MaterialDesc {
        base_color: pbr.base_color_factor,
        metallic: pbr.metallic_factor,
        roughness: pbr.roughness_factor,
        emissive: material.emissive_factor * emissive.emissive_strength,
        normal_scale: material.normal_texture.as_ref().map_or(1.0, |map| map.scale),
        occlusion_strength: material.occlusion_texture.as_ref().map_or(1.0, |map| map.strength),
        clearcoat: clearcoat.clearcoat_factor,
        clearcoat_roughness: clearcoat.clearcoat_roughness_factor,
        clearcoat_normal_scale: clearcoat.clearcoat_normal_texture.as_ref().map_or(1.0, |map| map.scale),
        sheen_color: sheen.sheen_color_factor,
        sheen_roughness: sheen.sheen_roughness_factor,
        specular: specular.specular_factor,
        specular_color: specular.specular_color_factor,
        ior: ior.ior,
        alpha: match material.alpha_mode.as_str() {
            "MASK" => AlphaMode::Mask(material.alpha_cutoff),
            "BLEND" => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        double_sided: material.double_sided,
        unlit: unlit.is_some(),
        ..MaterialDesc::default()
    };
    if let Some(extension) = specular_glossiness {
        desc.base_color = extension.diffuse_factor;
        desc.specular_color = extension.specular_factor;
        desc.glossiness = Some(extension.glossiness_factor);
    }
    desc
}

/// The texture, if any, that the material has for each kind of map.
pub(super) fn texture_slots(material: &GltfMaterial) -> BTreeMap<MapKind, &Option<GltfTextureInfo>> {
    let pbr = &material.pbr_metallic_roughness;
    let GltfMaterialExtensions { clearcoat, sheen, specular, specular_glossiness, .. } = &material.extensions;
    let mut slots = BTreeMap::from([
        (MapKind::BaseColor, &pbr.base_color_texture),
        (MapKind::MetallicRoughness, &pbr.metallic_roughness_texture),
        (MapKind::Normal, &material.normal_texture),
        (MapKind::Occlusion, &material.occlusion_texture),
        (MapKind::Emissive, &material.emissive_texture),
        (MapKind::Clearcoat, &clearcoat.clearcoat_texture),
        (MapKind::ClearcoatRoughness, &clearcoat.clearcoat_roughness_texture),
        (MapKind::ClearcoatNormal, &clearcoat.clearcoat_normal_texture),
        (MapKind::SheenColor, &sheen.sheen_color_texture),
        (MapKind::SheenRoughness, &sheen.sheen_roughness_texture),
        (MapKind::Specular, &specular.specular_texture),
        (MapKind::SpecularColor, &specular.specular_color_texture),
    ]);
    if let Some(extension) = specular_glossiness {
        slots.remove(&MapKind::MetallicRoughness);
        slots.insert(MapKind::BaseColor, &extension.diffuse_texture);
        slots.insert(MapKind::SpecularColor, &extension.specular_glossiness_texture);
    }
    slots
}

fn import_map(
    document: &GltfDocument,
    kind: MapKind,
    info: &GltfTextureInfo,
    textures: &mut TextureLoader,
) -> Result<ImportedMap> {
    let texture = lookup(&document.json.textures, info.index, "texture")?;
    let Some(image) = texture.source.or(texture.extensions.webp.source).or(texture.extensions.basis.source) else {
        return Ok(ImportedMap::LeftOut("it has no image in a format that Ridge reads"));
    };
    let transform = &info.extensions.transform;
    let uv_set = transform.tex_coord.unwrap_or(info.tex_coord);
    if uv_set > 1 {
        return Ok(ImportedMap::LeftOut("it needs a third set of texture coordinates"));
    }
    let sampler = match texture.sampler {
        Some(index) => import_sampler(lookup(&document.json.samplers, index, "sampler")?),
        None => Sampler::default(),
    };
    let color_space = if kind.is_color() { ColorSpace::Srgb } else { ColorSpace::Linear };
    Ok(ImportedMap::Drawn(Map {
        texture: textures.request(document, image, color_space)?,
        sampler,
        uv_set: uv_set as u8,
        // V runs down the image, so an anticlockwise turn of the coordinates is a negative angle.
        transform: Affine2::from_scale_angle_translation(transform.scale, -transform.rotation, transform.offset),
    }))
}

fn import_sampler(sampler: &GltfSampler) -> Sampler {
    let wrap = |mode| match mode {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    Sampler {
        wrap: [wrap(sampler.wrap_s), wrap(sampler.wrap_t)],
        nearest_magnified: sampler.mag_filter == NEAREST,
        nearest_minified: matches!(sampler.min_filter, NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR),
        nearest_mipmap: matches!(sampler.min_filter, NEAREST_MIPMAP_NEAREST | LINEAR_MIPMAP_NEAREST),
        without_mipmaps: matches!(sampler.min_filter, NEAREST | LINEAR),
    }
}
