//! Importing, from documents that the tests write.

use ridge_asset::{AssetError, Fit};
use ridge_data::{LightKind, ShapeDesc, Vec3};
use serde_json::{Value, json};

use crate::documents::*;

#[test]
fn a_scene_comes_with_its_hierarchy_looks_and_physics() {
    let cart = load(document().to_string()).unwrap();
    let node = |name| cart.nodes.iter().find(|node| node.name.as_deref() == Some(name)).unwrap();
    let bounds = cart.bounds().unwrap();
    assert_eq!((cart.triangles(), bounds.min, bounds.max), (1, Vec3::Y * 2.0, Vec3::new(2.0, 4.0, 0.0)));
    assert_eq!(cart.materials[cart.meshes[0][0].material].base_color.y, 0.5);
    assert_eq!((node("Cart").body.unwrap().desc.mass, node("Cart").colliders.len()), (Some(3.0), 1));
    assert_eq!(node("Lamp").light.map(|light| (light.kind, light.intensity)), Some((LightKind::Point, 5.0)));
    assert_eq!((cart.joints.len(), cart.clips[0].duration), (1, 1.0));
}

#[test]
fn the_hash_follows_what_is_simulated_and_not_how_the_file_was_saved() {
    let (hash, pretty) = (load(document().to_string()).unwrap().hash(), format!("{:#}", document()));
    assert_eq!(load(format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n"))).unwrap().hash(), hash);
    assert_eq!(load(with("/materials/0", json!({}))).unwrap().hash(), hash);
    assert_ne!(load(with("/nodes/0/translation/1", json!(3))).unwrap().hash(), hash);

    let mut json = with("/buffers/0", json!({ "byteLength": 40 })).into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let number = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", number(2), number(68 + json.len()), number(json.len()), *b"JSON"];
    let glb = [header.as_flattened(), &json, &number(40), b"BIN\0", &buffer()].concat();
    assert_eq!(load(glb.clone()).unwrap().hash(), hash);
    assert!((0..glb.len()).step_by(7).all(|end| load(&glb[..end]).is_err()));
}

#[test]
fn an_error_names_the_file_and_the_object() {
    for (pointer, value, words) in [
        ("/accessors/0/count", json!(1000), "accessor 0"),
        ("/nodes/1/mesh", json!(7), "node 1: mesh 7"),
        ("/nodes/0/translation", json!("up"), "nodes[0].translation"),
        ("/nodes/0/children", json!([0]), "node 0"),
        ("/buffers/0/uri", json!("absent.bin"), "absent.bin"),
        ("/buffers/0/uri", json!("../../secret.bin"), "outside"),
        ("/extensions/KHR_implicit_shapes/shapes/0/sphere/radius", json!(-1), "radius"),
    ] {
        let message = load(with(pointer, value)).unwrap_err().to_string();
        assert!(message.contains("cart.gltf") && message.contains(words), "{message:?} lacks {words:?}");
    }
}

/// Whether the node is drawn, its collider, and its body's mass.
type Physique = (bool, Option<Fit>, Option<Option<f32>>);

fn hinted(name: &str, extras: Value) -> Result<Physique, AssetError> {
    let scene = load(with("/nodes/2", json!({ "name": name, "mesh": 0, "extras": extras })))?;
    let node = scene.nodes.iter().find(|node| node.name.as_deref() == Some(name)).unwrap();
    let is_hull = node.colliders.first().map(|collider| matches!(collider.geometry.desc(), ShapeDesc::Hull { .. }));
    let mass = node.body.filter(|body| !body.follows).map(|body| body.desc.mass);
    Ok((node.mesh.is_some(), is_hull.map(|hull| if hull { Fit::Hull } else { Fit::Mesh }), mass))
}

#[test]
fn names_and_extras_give_colliders_and_bodies() {
    for (name, extras, expected) in [
        ("Floor-col", json!(null), (true, Some(Fit::Mesh), None)),
        ("Rock-ConvCol.012", json!("a note"), (true, Some(Fit::Hull), None)),
        ("Ramp-colonly", json!([1]), (false, Some(Fit::Mesh), None)),
        ("Crate-rigid", json!({ "mass": "heavy" }), (true, Some(Fit::Hull), Some(None))),
        ("Wall-column", json!({}), (true, None, None)),
        ("Wall-convcol", json!({ "ridge_collider": "mesh" }), (true, Some(Fit::Mesh), None)),
        ("Barrel", json!({ "ridge_mass": 40 }), (true, Some(Fit::Hull), Some(Some(40.0)))),
    ] {
        assert_eq!(hinted(name, extras).unwrap(), expected, "{name}");
    }
    for (extras, words) in [(json!({ "ridge_collider": "box" }), "hull"), (json!({ "ridge_mass": -1 }), "mass")] {
        let message = hinted("Barrel", extras).unwrap_err().to_string();
        assert!(message.contains("Barrel") && message.contains(words), "{message}");
    }
}

#[test]
fn only_meshes_with_no_collider_above_them_are_fitted() {
    let scene = load(with("/nodes/2", json!({ "mesh": 0, "scale": [3, 3, 3] }))).unwrap();
    let fitted = scene.with_colliders(Fit::Mesh).unwrap();
    assert_eq!(fitted.nodes.iter().map(|node| node.colliders.len()).collect::<Vec<_>>(), [1, 0, 1]);
    assert_eq!(fitted.nodes[2].colliders[0].geometry.desc().outline()[1], Vec3::X * 3.0);
    assert_ne!(fitted.hash(), scene.hash());
    assert_eq!(fitted.with_colliders(Fit::Hull).unwrap().hash(), fitted.hash());
}

fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (format!("{path}/{key}"), child)).collect(),
        Value::Array(items) => items.iter().zip(0..).map(|(child, at)| (format!("{path}/{at}"), child)).collect(),
        _ => Vec::new(),
    };
    children.into_iter().flat_map(|(path, child)| pointers(child, &path).into_iter().chain([path])).collect()
}

#[test]
fn no_wrong_value_in_any_field_causes_a_panic() {
    let values = json!([null, 0, 1, 2, -1, 4_000_000_000u64, u64::MAX, 1e38, 1e-40, "", [], {}]);
    let document = extended();
    for pointer in pointers(&document, "") {
        for value in values.as_array().unwrap() {
            match load(edited(document.clone(), &pointer, value.clone())) {
                Ok(template) => assert!(template.bounds().is_none_or(|bounds| !bounds.min.is_nan())),
                Err(cause) => assert!(!cause.to_string().contains("panic"), "{pointer} = {value}: {cause}"),
            }
        }
    }
}

#[test]
fn a_hint_on_an_instanced_node_applies_to_each_instance() {
    let mut document = document();
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    document["nodes"][2] = json!({ "name": "Rock-colonly", "mesh": 0, "extensions": instancing });
    let memory = std::sync::Arc::new(ridge_asset::Memory::default());
    memory.insert("./rocks.gltf", document.to_string());
    memory.insert("my data.bin", buffer());
    let template = ridge_asset::Assets::from_source(memory.clone()).load("rocks.gltf").wait().unwrap();
    let instances = template.nodes.iter().filter(|node| node.index.is_none());
    assert_eq!(instances.map(|node| (node.mesh, node.colliders.len())).collect::<Vec<_>>(), [(None, 1); 3]);
    assert!(memory.remove("./rocks.gltf") && !memory.remove("rocks.gltf"));
}

#[test]
fn a_bad_mesh_made_in_code_and_a_missing_folder_are_named() {
    let mesh = ridge_data::MeshDesc { indices: Some(vec![0, 1, 2]), ..Default::default() };
    let refusal = ridge_asset::SceneBuilder::new("bad").mesh(mesh, Default::default()).build().unwrap_err();
    assert!(refusal.to_string().starts_with("mesh 0: index 2"), "{refusal}");
    let refusal = ridge_asset::Assets::from_folder("asetts").load("level.glb").wait().unwrap_err();
    assert!(refusal.to_string().contains("asetts"), "{refusal}");
}

#[test]
fn a_builder_shares_only_materials_that_are_equal() {
    let mut scene = ridge_asset::SceneBuilder::new("lamps");
    for glow in [1.0, 2.0, 1.0] {
        let material = ridge_data::MaterialDesc { parameters: [[glow; 4].into(); 4], ..Default::default() };
        scene.node("Lamp", ridge_data::Vec3::ZERO).mesh(ridge_data::MeshDesc::sphere(1.0), material);
    }
    assert_eq!(scene.build().unwrap().nodes.iter().map(|node| node.mesh.unwrap()).collect::<Vec<_>>(), [0, 1, 0]);
}
