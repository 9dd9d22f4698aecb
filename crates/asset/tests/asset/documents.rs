//! What the tests load.

use ridge_asset::{AssetError, Assets, Template};
use serde_json::{Value, json};

/// A triangle, and then its three indices.
pub fn buffer() -> Vec<u8> {
    let positions = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes);
    [positions.as_flattened(), &[0, 1, 2, 0]].concat()
}

pub fn document() -> Value {
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 2] }],
        "nodes": [
            { "name": "Cart", "translation": [0, 2, 0], "children": [1], "extensions": { "KHR_physics_rigid_bodies": {
                "motion": { "mass": 3 }, "collider": { "geometry": { "shape": 0 } },
            }}},
            { "name": "Sail", "mesh": 0, "scale": [2, 2, 2], "extensions": { "KHR_physics_rigid_bodies": {
                "joint": { "connectedNode": 2, "joint": 0 },
            }}},
            { "name": "Lamp", "extensions": { "KHR_lights_punctual": { "light": 0 } } },
        ],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "indices": 1, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorFactor": [1, 0.5, 0, 1] } }],
        "animations": [{
            "samplers": [{ "input": 2, "output": 0 }],
            "channels": [{ "sampler": 0, "target": { "node": 2, "path": "translation" } }],
        }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" },
            { "bufferView": 0, "byteOffset": 36, "componentType": 5121, "count": 3, "type": "SCALAR" },
            { "bufferView": 0, "byteOffset": 4, "componentType": 5126, "count": 3, "type": "SCALAR" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 40 }],
        "buffers": [{ "uri": "my%20data.bin", "byteLength": 40 }],
        "extensions": {
            "KHR_lights_punctual": { "lights": [{ "type": "point", "intensity": 5 }] },
            "KHR_implicit_shapes": { "shapes": [{ "type": "sphere", "sphere": { "radius": 0.5 } }] },
            "KHR_physics_rigid_bodies": { "physicsJoints": [{ "limits": [{ "linearAxes": [0, 1, 2], "max": 2 }] }] },
        },
    })
}

/// [`document`] with one of everything else: a texture, a variant, a stage, node data, a skin and fitted colliders.
pub fn furnished() -> Value {
    let mut document = document();
    let stage =
        json!({ "ridge_environment": "sky.hdr", "ridge_exposure": 2, "ridge_sky": [0, 0, 1], "ridge_camera": "Eye" });
    document["scenes"] = json!([{ "nodes": [0, 2, 3, 4, 5], "extras": stage }, { "name": "Lamp only", "nodes": [3] }]);
    document["nodes"].as_array_mut().unwrap().extend([
        json!({
            "name": "Eye", "camera": 0, "extras": { "health": 7 }, "extensions": { "MY_door": { "locked": true } },
        }),
        json!({ "name": "Floor-col", "mesh": 0, "skin": 0 }),
        json!({ "name": "Rock-convcol", "mesh": 0 }),
    ]);
    document["cameras"] = json!([{ "perspective": { "yfov": 1, "znear": 0.1 } }]);
    document["skins"] = json!([{ "joints": [2] }]);
    document["materials"] = json!([{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }, {}]);
    (document["textures"], document["images"]) = (json!([{ "source": 0 }]), json!([{ "uri": "paint.png" }]));
    document["extensions"]["KHR_materials_variants"] = json!({ "variants": [{ "name": "plain" }] });
    document["meshes"][0]["primitives"][0]["extensions"] =
        json!({ "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] } });
    document
}

/// Adds an accessor with a buffer of its own, and returns its index. `kind` is `SCALAR`, `VEC3` or the like.
pub fn add_floats(document: &mut Value, kind: &str, numbers: &[f32]) -> usize {
    let mut push = |list: &str, item: Value| {
        let list = document[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    };
    let bytes = numbers.iter().flat_map(|number| number.to_le_bytes());
    let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
    let buffer = push("buffers", json!({ "uri": format!("data:,{escaped}") }));
    let view = push("bufferViews", json!({ "buffer": buffer, "byteLength": numbers.len() * 4 }));
    let count = numbers.len() / kind.strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
    push("accessors", json!({ "bufferView": view, "componentType": 5126, "count": count, "type": kind }))
}

/// Adds to the first animation a channel of `KHR_animation_pointer`, with keys at 0 and 2 seconds.
pub fn add_pointer(document: &mut Value, pointer: &str, from: &[f32], to: &[f32]) {
    let kind = if from.len() == 1 { "SCALAR".into() } else { format!("VEC{}", from.len()) };
    let input = add_floats(document, "SCALAR", &[0.0, 2.0]);
    let output = add_floats(document, &kind, &[from, to].concat());
    let samplers = document["animations"][0]["samplers"].as_array_mut().unwrap();
    samplers.push(json!({ "input": input, "output": output }));
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    let channel = json!({ "sampler": samplers.len() - 1, "target": target });
    document["animations"][0]["channels"].as_array_mut().unwrap().push(channel);
}

/// Gives the triangle's vertices four joints for each set of weights, numbered from 0.
pub fn add_joint_sets(document: &mut Value, sets: &[[f32; 4]]) {
    for (set, weights) in sets.iter().enumerate() {
        let joints = [0, 1, 2, 3].map(|joint| (set * 4 + joint) as f32);
        for (name, numbers) in [("JOINTS", joints), ("WEIGHTS", *weights)] {
            let accessor = add_floats(document, "VEC4", &numbers.repeat(3));
            document["meshes"][0]["primitives"][0]["attributes"][format!("{name}_{set}")] = json!(accessor);
        }
    }
}

/// [`furnished`] with one of each thing that a compiled scene has an optional section for.
pub fn extended() -> Value {
    let mut document = furnished();
    document["nodes"][1]["extensions"]["KHR_node_visibility"] = json!({ "visible": false });
    document["cameras"][0]["perspective"]["aspectRatio"] = json!(1.5);
    document["samplers"] = json!([{ "minFilter": 9985 }]);
    document["textures"][0]["sampler"] = json!(0);
    add_joint_sets(&mut document, &[[0.15; 4], [0.1; 4]]);
    let tangents = add_floats(&mut document, "VEC4", &[1.0, 0.0, 0.0, 1.0].repeat(3));
    document["meshes"][0]["primitives"][0]["attributes"]["TANGENT"] = json!(tangents);
    document["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }, { "TANGENT": 0 }]);
    let rotation = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/rotation";
    add_pointer(&mut document, rotation, &[0.0], &[1.0]);
    add_pointer(&mut document, "/nodes/1/extensions/KHR_node_visibility/visible", &[0.0], &[1.0]);
    add_pointer(&mut document, "/meshes/0/weights/1", &[0.0], &[1.0]);
    add_pointer(&mut document, "/extensions/KHR_lights_punctual/lights/0/intensity", &[0.0], &[1.0]);
    add_pointer(&mut document, "/cameras/0/perspective/yfov", &[1.0], &[2.0]);
    document
}

pub fn picture(grey: u8, format: image::ImageFormat) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(16, 16, [grey; 3].into()).write_to(&mut file, format).unwrap();
    file.into_inner()
}

pub fn png(grey: u8) -> Vec<u8> {
    picture(grey, image::ImageFormat::Png)
}

/// All that the documents refer to, in the folder `a`.
pub fn references() -> [(&'static str, Vec<u8>); 3] {
    let sky =
        [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n"[..], &[128, 64, 32, 129, 128, 64, 32, 129]].concat();
    [("a/my data.bin", buffer()), ("a/paint.png", png(100)), ("a/sky.hdr", sky)]
}

pub fn assets(file: impl Into<Vec<u8>>) -> Assets {
    Assets::from_memory(references().into_iter().chain([("a/cart.gltf", file.into())])).without_threads()
}

pub fn load(file: impl Into<Vec<u8>>) -> Result<Template, AssetError> {
    assets(file).load("a/cart.gltf").wait()
}

pub fn edited(mut document: Value, pointer: &str, value: Value) -> String {
    *document.pointer_mut(pointer).unwrap() = value;
    document.to_string()
}

pub fn with(pointer: &str, value: Value) -> String {
    edited(document(), pointer, value)
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, impl std::fmt::Display>, words: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// More with `RIDGE_SEEDS`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RIDGE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

/// Changes, drops or repeats a few bytes.
pub fn mutate(bytes: &mut Vec<u8>, from: usize, random: &mut fastrand::Rng) {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(from..bytes.len());
        match random.u8(..12) {
            0 => _ = bytes.remove(at),
            1 => bytes.insert(at, bytes[at]),
            2..6 => bytes[at] = *random.choice(&[0, 1, 2, b'9', 0x7F, 0x80, 0xFF]).unwrap(),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
}
