//! `KHR_animation_pointer`: what a JSON pointer names, among the mutable properties of glTF's object model.

use ridge_data::{LookProperty, MapKind, Property};

use super::json::{GltfMaterial, GltfRoot};
use super::material::texture_slots;

/// An object of the file, by its index there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AnimatedObject {
    Node(usize),
    Mesh(usize),
    Material(usize),
    Light(usize),
    Camera(usize),
}

#[derive(Clone, Copy)]
pub(super) enum AnimatedProperty {
    /// What a channel can also target without the extension.
    Pose(Property),
    Look(LookProperty),
}

/// `None` if the pointer is malformed, or names nothing that Ridge animates. The object may not exist.
pub(super) fn resolve(json: &GltfRoot, pointer: &str) -> Option<(AnimatedObject, AnimatedProperty)> {
    if let Some((node, path)) = split(pointer, "/nodes/") {
        return Some((AnimatedObject::Node(node), node_property(path)?));
    }
    if let Some((mesh, path)) = split(pointer, "/meshes/") {
        return Some((AnimatedObject::Mesh(mesh), weights_property(path)?));
    }
    let (object, property) = if let Some((material, path)) = split(pointer, "/materials/") {
        let is_glossy = json.materials.get(material).is_some_and(|it| it.extensions.specular_glossiness.is_some());
        (AnimatedObject::Material(material), material_property(path, is_glossy)?)
    } else if let Some((light, path)) = split(pointer, "/extensions/KHR_lights_punctual/lights/") {
        (AnimatedObject::Light(light), light_property(path)?)
    } else {
        let (camera, path) = split(pointer, "/cameras/")?;
        (AnimatedObject::Camera(camera), camera_property(path)?)
    };
    Some((object, AnimatedProperty::Look(property)))
}

/// The index that follows the path of a list, and the path within that element.
fn split<'a>(pointer: &'a str, list: &str) -> Option<(usize, &'a str)> {
    let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
    Some((index.parse().ok()?, path))
}

pub(super) fn node_property(path: &str) -> Option<AnimatedProperty> {
    match path {
        "translation" => Some(AnimatedProperty::Pose(Property::Translation)),
        "rotation" => Some(AnimatedProperty::Pose(Property::Rotation)),
        "scale" => Some(AnimatedProperty::Pose(Property::Scale)),
        "extensions/KHR_node_visibility/visible" => Some(AnimatedProperty::Look(LookProperty::Visible)),
        _ => weights_property(path),
    }
}

fn weights_property(path: &str) -> Option<AnimatedProperty> {
    if path == "weights" {
        return Some(AnimatedProperty::Pose(Property::Weights));
    }
    let target = path.strip_prefix("weights/")?.parse().ok()?;
    Some(AnimatedProperty::Look(LookProperty::MorphWeight(target)))
}

/// The path of a property that only the material's own model, glossy or metallic, reads.
fn model_path(path: &str, is_glossy: bool) -> Option<&str> {
    path.strip_prefix(if is_glossy {
        "extensions/KHR_materials_pbrSpecularGlossiness/"
    } else {
        "pbrMetallicRoughness/"
    })
}

fn material_property(path: &str, is_glossy: bool) -> Option<LookProperty> {
    if let Some((texture, part)) = path.split_once("/extensions/KHR_texture_transform/") {
        let kind = map_kind(texture, is_glossy)?;
        return match part {
            "offset" => Some(LookProperty::MapOffset(kind)),
            "rotation" => Some(LookProperty::MapRotation(kind)),
            "scale" => Some(LookProperty::MapScale(kind)),
            _ => None,
        };
    }
    if let Some(factor) = model_path(path, is_glossy) {
        return match factor {
            "baseColorFactor" | "diffuseFactor" => Some(LookProperty::BaseColor),
            "metallicFactor" => Some(LookProperty::Metallic),
            "roughnessFactor" => Some(LookProperty::Roughness),
            "specularFactor" => Some(LookProperty::SpecularColor),
            "glossinessFactor" => Some(LookProperty::Glossiness),
            _ => None,
        };
    }
    match path.strip_prefix("extensions/KHR_materials_").unwrap_or(path) {
        "alphaCutoff" => Some(LookProperty::AlphaCutoff),
        "emissiveFactor" => Some(LookProperty::Emissive),
        "normalTexture/scale" => Some(LookProperty::NormalScale),
        "occlusionTexture/strength" => Some(LookProperty::OcclusionStrength),
        "emissive_strength/emissiveStrength" => Some(LookProperty::EmissiveStrength),
        "clearcoat/clearcoatFactor" => Some(LookProperty::Clearcoat),
        "clearcoat/clearcoatRoughnessFactor" => Some(LookProperty::ClearcoatRoughness),
        "clearcoat/clearcoatNormalTexture/scale" => Some(LookProperty::ClearcoatNormalScale),
        "sheen/sheenColorFactor" => Some(LookProperty::SheenColor),
        "sheen/sheenRoughnessFactor" => Some(LookProperty::SheenRoughness),
        "specular/specularFactor" => Some(LookProperty::Specular),
        "specular/specularColorFactor" => Some(LookProperty::SpecularColor),
        "ior/ior" => Some(LookProperty::Ior),
        _ => None,
    }
}

fn map_kind(path: &str, is_glossy: bool) -> Option<MapKind> {
    if let Some(texture) = model_path(path, is_glossy) {
        return match texture {
            "baseColorTexture" | "diffuseTexture" => Some(MapKind::BaseColor),
            "metallicRoughnessTexture" => Some(MapKind::MetallicRoughness),
            "specularGlossinessTexture" => Some(MapKind::SpecularColor),
            _ => None,
        };
    }
    match path.strip_prefix("extensions/KHR_materials_").unwrap_or(path) {
        "normalTexture" => Some(MapKind::Normal),
        "occlusionTexture" => Some(MapKind::Occlusion),
        "emissiveTexture" => Some(MapKind::Emissive),
        "clearcoat/clearcoatTexture" => Some(MapKind::Clearcoat),
        "clearcoat/clearcoatRoughnessTexture" => Some(MapKind::ClearcoatRoughness),
        "clearcoat/clearcoatNormalTexture" => Some(MapKind::ClearcoatNormal),
        "sheen/sheenColorTexture" => Some(MapKind::SheenColor),
        "sheen/sheenRoughnessTexture" => Some(MapKind::SheenRoughness),
        "specular/specularTexture" => Some(MapKind::Specular),
        "specular/specularColorTexture" => Some(MapKind::SpecularColor),
        _ => None,
    }
}

fn light_property(path: &str) -> Option<LookProperty> {
    match path {
        "color" => Some(LookProperty::LightColor),
        "intensity" => Some(LookProperty::LightIntensity),
        "range" => Some(LookProperty::LightRange),
        "spot/innerConeAngle" => Some(LookProperty::InnerConeAngle),
        "spot/outerConeAngle" => Some(LookProperty::OuterConeAngle),
        _ => None,
    }
}

fn camera_property(path: &str) -> Option<LookProperty> {
    match path {
        "perspective/yfov" => Some(LookProperty::FieldOfView),
        "perspective/aspectRatio" => Some(LookProperty::Aspect),
        "orthographic/xmag" => Some(LookProperty::HalfWidth),
        "orthographic/ymag" => Some(LookProperty::HalfHeight),
        "perspective/znear" | "orthographic/znear" => Some(LookProperty::Near),
        "perspective/zfar" | "orthographic/zfar" => Some(LookProperty::Far),
        _ => None,
    }
}

/// Ridge keeps some pairs of glTF's properties as one value, such as the emissive factor times its strength. For one
/// of such a pair this gives the other, with its value in the file. The object exists.
pub(super) fn partner(
    json: &GltfRoot,
    object: AnimatedObject,
    property: LookProperty,
) -> Option<(LookProperty, Vec<f32>)> {
    match (object, property) {
        (AnimatedObject::Material(index), _) => material_partner(&json.materials[index], property),
        (AnimatedObject::Camera(index), LookProperty::HalfHeight) => {
            let xmag = json.cameras[index].orthographic.as_ref()?.xmag;
            (xmag != 0.0).then(|| (LookProperty::HalfWidth, vec![xmag]))
        }
        _ => None,
    }
}

fn material_partner(material: &GltfMaterial, property: LookProperty) -> Option<(LookProperty, Vec<f32>)> {
    let transform = |kind| Some(&texture_slots(material).remove(&kind)?.as_ref()?.extensions.transform);
    match property {
        LookProperty::Emissive => {
            Some((LookProperty::EmissiveStrength, vec![material.extensions.emissive.emissive_strength]))
        }
        LookProperty::EmissiveStrength => Some((LookProperty::Emissive, material.emissive_factor.to_array().into())),
        LookProperty::MapScale(kind) => Some((LookProperty::MapRotation(kind), vec![transform(kind)?.rotation])),
        LookProperty::MapRotation(kind) => {
            Some((LookProperty::MapScale(kind), transform(kind)?.scale.to_array().into()))
        }
        _ => None,
    }
}
