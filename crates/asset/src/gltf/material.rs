use std::collections::BTreeMap;

use ridge_data::glam::Affine2;
use ridge_data::{AlphaMode, ColorSpace, Map, MapKind, MaterialDesc, Sampler, Wrap};

use super::textures::Textures;
use super::{Document, item, json};
use crate::Scene;
use crate::error::{Context, Result};

/// Imports the materials, with glTF's default after them, and starts on the images that they use.
pub(super) fn import(document: &Document, scene: &mut Scene) -> Result<Textures> {
    let (mut textures, with_textures) = (Textures::default(), document.options.textures);
    for (at, material) in document.json.materials.iter().chain([&json::Material::default()]).enumerate() {
        let (mut desc, uses) = factors(material);
        for (kind, used) in
            uses.into_iter().filter_map(|(kind, used)| Some((kind, used.as_ref().filter(|_| with_textures)?)))
        {
            match map(document, kind, used, &mut textures).within(|| format!("material {at}"))? {
                Ok(map) => _ = desc.maps.insert(kind, map),
                Err(reason) => scene.warnings.push(format!("the {kind:?} map of material {at} is not drawn: {reason}")),
            }
        }
        scene.materials.push(desc);
    }
    Ok(textures)
}

fn factors(material: &json::Material) -> (MaterialDesc<usize>, BTreeMap<MapKind, &Option<json::TextureUse>>) {
    let pbr = &material.pbr_metallic_roughness;
    let json::MaterialExtensions { unlit, emissive, clearcoat, sheen, specular, ior, glossy } = &material.extensions;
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
    let mut uses = BTreeMap::from([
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
    if let Some(glossy) = glossy {
        (desc.base_color, desc.specular_color, desc.glossiness) =
            (glossy.diffuse_factor, glossy.specular_factor, Some(glossy.glossiness_factor));
        uses.remove(&MapKind::MetallicRoughness);
        uses.extend([
            (MapKind::BaseColor, &glossy.diffuse_texture),
            (MapKind::SpecularColor, &glossy.specular_glossiness_texture),
        ]);
    }
    (desc, uses)
}

/// The inner error is the reason why a legal map is left out.
fn map(
    document: &Document,
    kind: MapKind,
    used: &json::TextureUse,
    textures: &mut Textures,
) -> Result<Result<Map<usize>, &'static str>> {
    let (texture, transform) = (item(&document.json.textures, used.index, "texture")?, &used.extensions.transform);
    let Some(image) = texture.source.or(texture.extensions.webp.source).or(texture.extensions.basis.source) else {
        return Ok(Err("it has no image in a format that Ridge reads"));
    };
    let uv_set @ 0..=1 = transform.tex_coord.unwrap_or(used.tex_coord) else {
        return Ok(Err("it needs a third set of texture coordinates"));
    };
    let unset = json::Sampler::default();
    let sampler = texture.sampler.map_or(Ok(&unset), |sampler| item(&document.json.samplers, sampler, "sampler"))?;
    let wrap = |mode| match mode {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    };
    let color_space = if kind.is_color() { ColorSpace::Srgb } else { ColorSpace::Linear };
    Ok(Ok(Map {
        texture: textures.want(document, image, color_space)?,
        sampler: Sampler {
            wrap: [wrap(sampler.wrap_s), wrap(sampler.wrap_t)],
            nearest_magnified: sampler.mag_filter == 9728,
            nearest_minified: matches!(sampler.min_filter, 9728 | 9984 | 9986),
            without_mipmaps: matches!(sampler.min_filter, 9728 | 9729),
        },
        uv_set: uv_set as u8,
        // V runs down the image, so an anticlockwise turn of the coordinates is a negative angle.
        transform: Affine2::from_scale_angle_translation(transform.scale, -transform.rotation, transform.offset),
    }))
}
