//! What glTF allows and few files use.

use ridge_data::{MapKind, Projection, Property, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use crate::documents::*;

fn contents(file: impl Into<Vec<u8>>) -> String {
    format!("{:?}", *load(file).unwrap())
}

/// The JSON with its integers spelled at random, and with wrong values under keys that come again later.
fn respelled(value: &Value, random: &mut fastrand::Rng) -> String {
    match value {
        Value::Number(number) if number.is_u64() => match random.u8(..5) {
            0 => format!("{number}.0"),
            1 => format!("{:e}", number.as_f64().unwrap()),
            2 => format!("{number}.000E+0"),
            3 => format!("{}e-2", number.as_u64().unwrap() * 100),
            _ => number.to_string(),
        },
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| respelled(item, random)).collect::<Vec<_>>().join(","))
        }
        Value::Object(fields) => {
            let mut members = Vec::new();
            for (key, value) in fields {
                if random.u8(..4) == 0 {
                    let escaped = format!("\\u{:04x}{}", key.as_bytes()[0], &key[1..]);
                    let spelling = if random.bool() { key } else { &escaped };
                    let wrong = random.choice([r#""a\":,}""#, "-1.5", r#"{"a": 1, "a": [{}]}"#, "null"]).unwrap();
                    members.insert(random.usize(..=members.len()), format!("\"{spelling}\"\n: {wrong}"));
                }
                let text = if key == "extras" { value.to_string() } else { respelled(value, random) };
                members.push(format!("{key:?}:{text}"));
            }
            format!("{{{}}}", members.join(" , "))
        }
        _ => value.to_string(),
    }
}

#[test]
fn integers_may_be_written_as_floats_and_the_last_of_a_repeated_key_wins() {
    let document = extended();
    let expected = contents(document.to_string());
    for seed in seeds(100) {
        let text = respelled(&document, &mut fastrand::Rng::with_seed(seed));
        assert_eq!(contents(text.clone()), expected, "seed {seed}: {text}");
    }
}

#[test]
fn respelling_changes_no_extras_and_hides_no_mistake() {
    let with_node = |node: &str| with("/nodes/2", json!("?")).replace("\"?\"", node);
    let scene = load(with_node(r#"{"extras": {"a": [2.0]}, "mesh": 0e0, "translation": [-0.0, 1e1, 0]}"#)).unwrap();
    assert_eq!(scene.nodes[2].data.as_ref().unwrap().extras["a"], "[2.0]");
    assert_eq!(format!("{}", scene.nodes[2].transform.translation), "[-0, 10, 0]");
    for number in ["0.5", "-1.0", "1e30", "1.", "01.0"] {
        assert_refused(load(with_node(&format!(r#"{{"camera": 0.0, "mesh": {number}}}"#))), "nodes[2]");
    }
}

#[test]
fn damaged_text_never_causes_a_panic() {
    let document = extended();
    for seed in seeds(1500) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = respelled(&document, &mut random).into_bytes();
        if random.bool() {
            mutate(&mut text, 0, &mut random);
        } else {
            let at = random.usize(..text.len());
            text[at] = *random.choice(b"{}[]\":,\\/e9").unwrap();
        }
        match load(text) {
            Ok(template) => assert!(template.compile().is_ok()),
            Err(cause) => assert!(!cause.cause.contains("panic"), "seed {seed}: {cause}"),
        }
    }
}

#[test]
fn a_hidden_node_changes_the_hash_and_a_visible_one_does_not() {
    let with_visibility = |extension| {
        let mut document = document();
        document["nodes"][2]["extensions"]["KHR_node_visibility"] = extension;
        load(document.to_string()).unwrap()
    };
    let plain = load(document().to_string()).unwrap();
    assert_eq!(with_visibility(json!({})).hash(), plain.hash());
    let hidden = with_visibility(json!({ "visible": false }));
    assert_eq!(hidden.nodes.iter().map(|node| node.hidden).collect::<Vec<_>>(), [false, false, true]);
    assert_ne!(hidden.hash(), plain.hash());
}

#[test]
fn a_vertex_keeps_its_eight_heaviest_joints() {
    let mesh_with = |sets: &[[f32; 4]]| {
        let mut document = document();
        add_joint_sets(&mut document, sets);
        load(document.to_string()).unwrap().meshes[0][0].mesh.clone()
    };
    assert!(mesh_with(&[[0.25; 4], [0.0; 4]]).second_joints.is_empty(), "a set that moves nothing costs nothing");
    let eight = mesh_with(&[[0.15; 4], [0.1; 4]]);
    assert_eq!((eight.second_joints[2], eight.second_weights[2]), ([4, 5, 6, 7], Vec4::splat(0.1)));

    let twelve = mesh_with(&[[0.05, 0.1, 0.1, 0.1], [0.1, 0.05, 0.05, 0.1], [0.1, 0.1, 0.05, 0.1]]);
    let (joints, weights): (Vec<u16>, Vec<f32>) = twelve.influences(1).unzip();
    assert_eq!(joints, [1, 2, 3, 4, 7, 8, 9, 11]);
    assert!(weights.iter().all(|weight| (weight - 0.125).abs() < 1e-6), "{weights:?}");
}

#[test]
fn a_collider_follows_all_eight_joints() {
    let mut document = document();
    add_joint_sets(&mut document, &[[0.125; 4], [0.125; 4]]);
    let nodes = document["nodes"].as_array_mut().unwrap();
    nodes[2] = json!({ "name": "Flag-col", "mesh": 0, "skin": 0 });
    nodes.extend((0..8).map(|joint| json!({ "translation": [0, 0, if joint == 7 { 16 } else { 0 }] })));
    document["skins"] = json!([{ "joints": (3..11).collect::<Value>() }]);
    let scene = load(document.to_string()).unwrap();
    let corners = scene.nodes[2].colliders[0].geometry.desc().outline();
    assert_eq!(corners.iter().map(|corner| corner.z).collect::<Vec<_>>(), [2.0; 3]);
}

#[test]
fn meshes_that_differ_only_in_their_second_joints_are_not_shared() {
    let files = [0.1, 0.2].map(|weight| {
        let mut document = document();
        add_joint_sets(&mut document, &[[0.1; 4], [weight; 4]]);
        (format!("{weight}.gltf"), document.to_string().into_bytes())
    });
    let assets = ridge_asset::Assets::from_memory(files.into_iter().chain([("my data.bin".into(), buffer())]));
    let scenes = ["0.1.gltf", "0.2.gltf"].map(|file| assets.load(file).wait().unwrap());
    assert_eq!(scenes.map(|scene| scene.meshes[0][0].mesh.second_weights[0].x), [0.1, 0.2]);
}

#[test]
fn morph_targets_have_their_tangents() {
    let scene = load(extended().to_string()).unwrap();
    let targets = &scene.meshes[0][0].mesh.targets;
    assert_eq!((targets[0].tangents.len(), &*targets[1].tangents), (0, &[Vec3::ZERO, Vec3::X, Vec3::Y][..]));
}

#[test]
fn a_weights_animation_reaches_each_instance() {
    let mut document = document();
    document["meshes"][0]["primitives"][0]["targets"] = json!([{ "POSITION": 0 }]);
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    document["nodes"][2] = json!({ "mesh": 0, "extensions": instancing });
    document["animations"][0]["samplers"][0]["output"] = json!(2);
    document["animations"][0]["channels"][0]["target"]["path"] = json!("weights");
    let scene = load(document.to_string()).unwrap();
    let targets: Vec<_> = scene.clips[0].channels.iter().map(|channel| (channel.node, channel.property)).collect();
    assert_eq!(targets, [3, 4, 5].map(|instance| (instance, Property::Weights)));
}

#[test]
fn a_camera_shows_its_whole_frame_in_a_picture_of_any_shape() {
    let camera = |camera| {
        let scene = load(edited(furnished(), "/cameras/0", camera)).unwrap();
        scene.nodes.iter().find_map(|node| node.camera).unwrap()
    };
    let flat = camera(json!({ "orthographic": { "xmag": 4, "ymag": 1, "znear": 0, "zfar": 9 } }));
    assert_eq!(flat.projection, Projection::Orthographic { height: 2.0 });
    let extents = [2.0, 4.0, 8.0].map(|aspect| flat.half_extent(aspect));
    assert_eq!(extents, [Vec2::new(4.0, 2.0), Vec2::new(4.0, 1.0), Vec2::new(8.0, 1.0)]);

    for (aspect, half_extent) in [(json!(2), 2.0), (json!(0.5), 1.0), (json!(0), 1.0), (json!(null), 1.0)] {
        let right_angle = std::f32::consts::FRAC_PI_2;
        let lens = camera(json!({ "perspective": { "yfov": right_angle, "znear": 1, "aspectRatio": aspect } }));
        assert!(lens.half_extent(1.0).abs_diff_eq(Vec2::splat(half_extent), 1e-5), "{aspect}");
    }
}

#[test]
fn each_minifying_filter_is_told_apart() {
    for (filter, expected) in [
        (9728, [true, false, true]),
        (9729, [false, false, true]),
        (9984, [true, true, false]),
        (9985, [false, true, false]),
        (9986, [true, false, false]),
        (9987, [false, false, false]),
    ] {
        let scene = load(edited(extended(), "/samplers/0/minFilter", json!(filter))).unwrap();
        let sampler = scene.materials[0].maps[&MapKind::BaseColor].sampler;
        assert_eq!([sampler.nearest_minified, sampler.nearest_mipmap, sampler.without_mipmaps], expected, "{filter}");
    }
}
