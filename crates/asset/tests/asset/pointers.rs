//! `KHR_animation_pointer`. A property that is animated to a value must look as if the file had that value.

use ridge_asset::Template;
use ridge_data::{Look, LookSubject, Property, Visibility};
use serde_json::{Value, json};

use crate::documents::*;

const TRANSFORM: &str = "extensions/KHR_texture_transform";

/// A document with a value for every property that can be animated. Material 1 is glossy, and camera 1 is orthographic.
fn stocked() -> Value {
    let transform = json!({ "KHR_texture_transform": { "offset": [0.1, 0.2], "rotation": 0.3, "scale": [2, 3] } });
    let map = json!({ "index": 0, "extensions": transform });
    let scaled_map = json!({ "index": 0, "scale": 2, "extensions": transform });
    let mut document = furnished();
    document["materials"][0] = json!({
        "pbrMetallicRoughness": {
            "baseColorFactor": [1, 1, 1, 1], "metallicFactor": 0, "roughnessFactor": 0,
            "baseColorTexture": map, "metallicRoughnessTexture": map,
        },
        "alphaMode": "MASK", "alphaCutoff": 0.1, "emissiveFactor": [1, 0.1, 0], "emissiveTexture": map,
        "normalTexture": scaled_map, "occlusionTexture": { "index": 0, "strength": 1, "extensions": transform },
        "extensions": {
            "KHR_materials_emissive_strength": { "emissiveStrength": 4 },
            "KHR_materials_ior": { "ior": 2 },
            "KHR_materials_clearcoat": {
                "clearcoatFactor": 1, "clearcoatRoughnessFactor": 1,
                "clearcoatTexture": map, "clearcoatRoughnessTexture": map, "clearcoatNormalTexture": scaled_map,
            },
            "KHR_materials_sheen": {
                "sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 1,
                "sheenColorTexture": map, "sheenRoughnessTexture": map,
            },
            "KHR_materials_specular": {
                "specularFactor": 1, "specularColorFactor": [1, 1, 1],
                "specularTexture": map, "specularColorTexture": map,
            },
        },
    });
    document["materials"][1] = json!({ "extensions": { "KHR_materials_pbrSpecularGlossiness": {
        "diffuseFactor": [1, 1, 1, 1], "specularFactor": [1, 1, 1], "glossinessFactor": 1,
        "diffuseTexture": map, "specularGlossinessTexture": map,
    }}});
    document["extensions"]["KHR_lights_punctual"]["lights"][0] = json!({
        "type": "spot", "color": [1, 1, 1], "intensity": 5, "range": 9,
        "spot": { "innerConeAngle": 0.1, "outerConeAngle": 1 },
    });
    document["cameras"] = json!([
        { "perspective": { "yfov": 1, "aspectRatio": 2, "znear": 0.1, "zfar": 9 } },
        { "orthographic": { "xmag": 4, "ymag": 2, "znear": 0.1, "zfar": 9 } },
    ]);
    // Two nodes share the light.
    document["nodes"][4]["extensions"] = document["nodes"][2]["extensions"].clone();
    document["nodes"][5]["camera"] = json!(1);
    document
}

/// The pointer to each number or vector in a value, with its width.
fn numeric_properties(value: &Value, path: String, found: &mut Vec<(String, usize)>) {
    match value {
        Value::Number(_) if !path.ends_with("/index") => found.push((path, 1)),
        Value::Array(items) if items[0].is_number() => found.push((path, items.len())),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                numeric_properties(item, format!("{path}/{index}"), found);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                numeric_properties(field, format!("{path}/{key}"), found);
            }
        }
        _ => {}
    }
}

fn at_time<L: Look>(scene: &Template, subject: LookSubject, mut look: L, time: f32) -> L {
    for channel in scene.look_channels_of(0, subject) {
        channel.apply(time, &mut look);
    }
    look
}

/// Every material, light and camera, halfway through the pointers.
fn looks(scene: &Template) -> String {
    let mut text = String::new();
    for (index, material) in scene.materials.iter().enumerate() {
        text += &format!("{:.5?}", at_time(scene, LookSubject::Material(index), material.clone(), 1.0));
    }
    for (index, node) in (0..).zip(&scene.nodes) {
        let light = node.light.map(|light| at_time(scene, LookSubject::Node(index), light, 1.0));
        let camera = node.camera.map(|camera| at_time(scene, LookSubject::Node(index), camera, 1.0));
        text += &format!("{light:.5?}{camera:.5?}");
    }
    text
}

#[test]
fn every_number_of_a_material_light_or_camera_can_be_animated() {
    let document = stocked();
    let mut properties = Vec::new();
    for list in ["/materials", "/cameras", "/extensions/KHR_lights_punctual/lights"] {
        numeric_properties(document.pointer(list).unwrap(), list.into(), &mut properties);
    }
    assert_eq!(properties.len(), 74);
    let at_rest = looks(&load(document.to_string()).unwrap());
    for (pointer, width) in properties {
        let mut animated = document.clone();
        add_pointer(&mut animated, &pointer, &[0.25; 4][..width], &[0.75, 0.25, 1.25, 0.5][..width]);
        let halfway = if width == 1 { json!(0.5) } else { json!([0.5, 0.25, 0.75, 0.375][..width]) };
        let expected = looks(&load(edited(document.clone(), &pointer, halfway)).unwrap());
        assert_eq!(looks(&load(animated.to_string()).unwrap()), expected, "{pointer}");
        assert_ne!(expected, at_rest, "{pointer}");
    }
}

#[test]
fn properties_that_make_one_value_can_be_animated_together() {
    let mut animated = stocked();
    let mut expected = stocked();
    for (path, value) in [
        ("extensions/KHR_materials_emissive_strength/emissiveStrength".to_string(), &[3.0][..]),
        ("emissiveFactor".to_string(), &[0.0, 0.5, 1.0]),
        (format!("normalTexture/{TRANSFORM}/rotation"), &[1.0]),
        (format!("normalTexture/{TRANSFORM}/scale"), &[5.0, 7.0]),
    ] {
        let pointer = format!("/materials/0/{path}");
        add_pointer(&mut animated, &pointer, value, value);
        *expected.pointer_mut(&pointer).unwrap() = if value.len() == 1 { json!(value[0]) } else { json!(value) };
    }
    assert_eq!(looks(&load(animated.to_string()).unwrap()), looks(&load(expected.to_string()).unwrap()));
}

#[test]
fn a_pointer_to_a_pose_is_an_ordinary_channel() {
    for (path, width) in [("translation", 3), ("rotation", 4), ("scale", 3), ("weights", 1)] {
        let mut document = document();
        add_pointer(&mut document, &format!("/nodes/1/{path}"), &[0.5; 4][..width], &[1.0; 4][..width]);
        let ordinary = json!({ "node": 1, "path": path });
        let expected = load(edited(document.clone(), "/animations/0/channels/1/target", ordinary)).unwrap();
        let scene = load(document.to_string()).unwrap();
        assert_eq!((&scene.clips, scene.hash()), (&expected.clips, expected.hash()));
        assert_eq!(scene.clips[0].channels.len(), 2);
    }
}

#[test]
fn a_mesh_s_weights_reach_the_nodes_that_have_none_of_their_own() {
    let mut document = extended();
    document["nodes"][4]["weights"] = json!([0.25, 0.25]);
    let scene = load(document.to_string()).unwrap();
    let weights = |node: u32| at_time(&scene, LookSubject::Node(node), scene.nodes[node as usize].weights.clone(), 1.0);
    assert_eq!([1, 4, 5].map(weights), [[0.0, 0.5], [0.25, 0.25], [0.0, 0.5]]);

    add_pointer(&mut document, "/meshes/0/weights", &[0.0, 0.0], &[1.0, 1.0]);
    let scene = load(document.to_string()).unwrap();
    let morphs = scene.clips[0].channels.iter().filter(|channel| channel.property == Property::Weights);
    assert_eq!(morphs.map(|channel| channel.node).collect::<Vec<_>>(), [1, 5]);
}

#[test]
fn any_number_but_zero_is_visible() {
    let mut document = document();
    add_pointer(&mut document, "/nodes/1/extensions/KHR_node_visibility/visible", &[0.0], &[0.1]);
    document["animations"][0]["samplers"][1]["interpolation"] = json!("STEP");
    let scene = load(document.to_string()).unwrap();
    let is_visible = |time| at_time(&scene, LookSubject::Node(1), Visibility::new(true), time).is_visible();
    assert_eq!([0.0, 1.9, 2.0].map(is_visible), [false, false, true]);
}

#[test]
fn a_look_is_in_the_hash_only_by_the_length_that_it_gives_its_clip() {
    let with_pointer = |pointer: &str, to: f32| {
        let mut document = stocked();
        add_pointer(&mut document, pointer, &[0.0], &[to]);
        assets(document.to_string())
    };
    let load = |assets: ridge_asset::Assets| assets.load("a/cart.gltf").wait().unwrap();
    let scene = load(with_pointer("/materials/0/alphaCutoff", 1.0));
    assert_eq!(scene.clips[0].duration, 2.0);
    assert_eq!(load(with_pointer("/cameras/0/perspective/yfov", 0.5)).hash(), scene.hash());
    let rotation = format!("/materials/0/normalTexture/{TRANSFORM}/rotation");
    assert_eq!(load(with_pointer(&rotation, 1.0).without_textures()).hash(), scene.hash());

    let unknown = load(with_pointer("/nodes/0/extras/mood", 1.0));
    assert_eq!(unknown.warnings, ["animation 0 targets \"/nodes/0/extras/mood\", which is not animated"]);
    assert_eq!(unknown.hash(), scene.hash());
}

#[test]
fn a_wrong_pointer_names_its_channel() {
    for (pointer, words) in [
        ("/materials/9/alphaCutoff", "channel 1: material 9 does not exist"),
        ("/cameras/9/perspective/yfov", "channel 1: camera 9 does not exist"),
        ("/materials/0/emissiveFactor", "channel 1: 2 numbers do not fit 2 keys of Emissive"),
    ] {
        let mut document = stocked();
        add_pointer(&mut document, pointer, &[0.0], &[1.0]);
        assert_refused(load(document.to_string()), words);
    }
}
