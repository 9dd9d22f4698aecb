//! Extensions, and files that other programs wrote.

use ridge_asset::{Fit, Sky};
use ridge_data::{Vec3, Vec4};
use serde_json::json;

use crate::documents::*;

const GRIDS: [&[u8]; 2] = [include_bytes!("files/draco.glb"), include_bytes!("files/meshopt.glb")];
const FLAGS: [&[u8]; 2] = [include_bytes!("files/etc1s.ktx2"), include_bytes!("files/uastc.ktx2")];

fn with_image(image: &[u8]) -> Result<ridge_asset::Template, ridge_asset::AssetError> {
    let texture = json!({ "extensions": { "KHR_texture_basisu": { "source": 0 } } });
    let files = [("a/paint.png", image.into()), ("a/cart.gltf", edited(furnished(), "/textures/0", texture).into())];
    ridge_asset::Assets::from_memory(references().into_iter().chain(files)).load("a/cart.gltf").wait()
}

#[test]
fn draco_and_meshopt_give_every_attribute() {
    for file in GRIDS {
        let scene = load(file).unwrap();
        let mesh = &scene.meshes[0][0].mesh;
        assert_eq!((mesh.positions.len(), scene.triangles()), (16, 18));
        for (at, position) in mesh.positions.iter().enumerate() {
            let cell = (position * 4.0).round();
            assert!(position.abs_diff_eq(cell / 4.0, 1e-3) && mesh.uvs[0][at].abs_diff_eq(position.truncate(), 1e-3));
            assert!(
                mesh.normals[at].abs_diff_eq(Vec3::Z, 0.01)
                    && mesh.colors[at].abs_diff_eq((cell / 3.0).extend(1.0), 1e-6)
            );
            assert_eq!(mesh.joints[at], [cell.x as u16, cell.y as u16 + 4, 0, 0]);
            assert!(mesh.weights[at].abs_diff_eq(Vec4::new(0.75, 0.25, 0.0, 0.0), 0.01));
        }
        let corners = mesh.triangles().map(|triangle| triangle.map(|corner| mesh.positions[corner as usize]));
        assert!(corners.into_iter().all(|[a, b, c]| ((b - a).cross(c - a).z - 1.0 / 16.0).abs() < 1e-3));
    }
}

#[test]
#[cfg_attr(not(feature = "ktx2"), ignore)]
fn both_kinds_of_basis_universal_are_decoded_with_mipmaps() {
    for file in FLAGS {
        let texture = with_image(file).unwrap().textures[0].clone();
        assert_eq!((texture.width, texture.height, texture.levels.len()), (12, 8, 4));
        for (x, y, expected) in [(1, 1, [255, 0, 0, 255]), (1, 6, [0, 0, 255, 255]), (10, 6, [0, 0, 255, 0])] {
            let pixel = &texture.levels[0][(y * 12 + x) * 4..][..4];
            assert!(pixel.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) < 12), "{pixel:?}");
        }
    }
}

#[test]
fn an_image_that_is_cut_short_is_refused() {
    use image::ImageFormat::{Jpeg, Png, WebP};
    for file in [Jpeg, Png, WebP].map(|format| picture(50, format)).iter().map(Vec::as_slice).chain(FLAGS) {
        assert!(with_image(file).is_ok());
        for end in (0..file.len() - 20).step_by(5) {
            assert_refused(with_image(&file[..end]), "paint.png");
        }
    }
}

#[test]
fn damaged_bytes_never_cause_a_panic() {
    let yard = include_bytes!("files/yard.glb");
    for seed in seeds(400) {
        let mut random = fastrand::Rng::with_seed(seed);
        for (at, file) in GRIDS.into_iter().chain([&yard[..]]).chain(FLAGS).enumerate() {
            let mut file = file.to_vec();
            // Half of the runs spare the JSON, so as to reach the decoders.
            let binary = file.windows(4).position(|word| word == b"BIN\0").filter(|_| seed % 2 == 0);
            mutate(&mut file, binary.unwrap_or(0), &mut random);
            match if at < 3 { load(file) } else { with_image(&file) } {
                Ok(template) => assert!(template.compile().is_ok()),
                Err(cause) => assert!(!cause.cause.contains("panic"), "seed {seed}, file {at}: {cause}"),
            }
        }
    }
}

#[test]
fn an_export_from_blender_has_its_physics_data_and_stage() {
    let yard = load(*include_bytes!("files/yard.glb")).unwrap();
    let node = |name| yard.nodes.iter().find(|node| node.name.as_deref() == Some(name)).unwrap();
    let physique = |name| (node(name).colliders.len(), node(name).body.map(|body| body.desc.mass));
    assert_eq!(
        ["Floor-col", "Crate-rigid.001", "Barrel"].map(physique),
        [(1, None), (1, Some(None)), (1, Some(Some(40.0)))]
    );
    assert_eq!(node("Barrel").data.as_ref().unwrap().extra("health"), Ok(Some(25)));
    assert_eq!((yard.stage.exposure, yard.stage.sky), (Some(0.8), Some(Sky::Color(Vec3::new(0.1, 0.2, 0.4)))));
    assert!(yard.nodes[yard.stage.camera.unwrap() as usize].camera.is_some());
}

#[test]
fn a_wrong_stage_names_its_field() {
    for (field, value, words) in [
        ("ridge_exposure", json!(-1), "exposure"),
        ("ridge_sky", json!("blue"), "ridge_sky: expected \"environment\""),
        ("ridge_camera", json!("Lamp"), "\"Lamp\""),
        ("ridge_environment", json!("../../sky.hdr"), "outside the asset root"),
    ] {
        assert_refused(load(edited(furnished(), &format!("/scenes/0/extras/{field}"), value)), words);
    }
}

#[test]
fn variants_and_other_scenes_are_chosen_by_name() {
    let assets = assets(furnished().to_string());
    let base = assets.load("a/cart.gltf").wait().unwrap();
    let plain = base.with_variant("plain").unwrap();
    assert_eq!((base.meshes[0][0].material, plain.meshes[0][0].material, plain.hash()), (0, 1, base.hash()));
    assert_refused(base.with_variant("gold"), "[\"plain\"]");

    let newer = load(edited(furnished(), "/nodes/0/name", json!("Wagon"))).unwrap();
    assert!(plain.reloaded(&newer).is_none(), "a namesake from another cache is not a later version");
    let unfiled = ridge_asset::Template::new(ridge_asset::Scene::clone(&newer)).unwrap();
    let reloaded = plain.with_colliders(Fit::Hull).unwrap().reloaded(&unfiled).unwrap().unwrap();
    assert_eq!((reloaded.meshes[0][0].material, reloaded.hash()), (1, newer.with_colliders(Fit::Hull).unwrap().hash()));

    for scene in ["Lamp only", "1"] {
        assert_eq!(assets.load_scene("a/cart.gltf", scene).wait().unwrap().nodes.len(), 1);
    }
    assert_refused(assets.load_scene("a/cart.gltf", "2").wait(), "[\"\", \"Lamp only\"]");
}

#[test]
fn every_extension_that_is_ignored_is_named() {
    let mut document = furnished();
    let read = ["KHR_materials_sheen", "KHR_node_visibility", "KHR_animation_pointer"];
    let ignored = ["KHR_materials_volume", "ADOBE_materials_thin", "MY_door", "MSFT_lod"];
    document["extensionsUsed"] = json!([&read[..], &ignored].concat());
    document["extensionsRequired"] = json!(read);
    let expected = [
        "ADOBE_materials_thin is not drawn",
        "KHR_materials_volume is not drawn",
        "MSFT_lod is ignored",
        "MY_door is ignored, unless the game reads it from its nodes with `read_extension`",
    ];
    assert_eq!(load(document.to_string()).unwrap().warnings, expected);
}
