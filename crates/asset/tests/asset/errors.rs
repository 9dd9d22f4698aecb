//! The kind of each error.

use ridge_asset::{Assets, SceneBuilder};
use ridge_data::ErrorKind::{BadArgument, BadFile, NotFound, OverLimit, Unavailable};
use ridge_data::{Panorama, Vec3};
use serde_json::json;

use crate::documents::*;
use crate::shelf::{Fault, Shelf};

#[test]
fn a_wrong_field_has_the_kind_of_its_cause() {
    let huge_accessor = json!({ "componentType": 5126, "count": 1u64 << 30, "type": "VEC3" });
    let deep_json = (0..200).fold(json!(0), |inner, _| json!([inner]));
    for (pointer, value, kind) in [
        ("/buffers/0/uri", json!("absent.bin"), NotFound),
        ("/buffers/0/uri", json!("absent%20too.bin"), NotFound),
        ("/images/0/uri", json!("absent.png"), NotFound),
        ("/scenes/0/extras/ridge_environment", json!("absent.hdr"), NotFound),
        ("/accessors/0", huge_accessor, OverLimit),
        ("/nodes/3/extensions/MY_door", deep_json, OverLimit),
        ("/buffers/0/uri", json!("../../elsewhere.bin"), BadFile),
        ("/buffers/0/uri", json!("data:;base64,?"), BadFile),
        ("/images/0/uri", json!("my data.bin"), BadFile),
        ("/nodes/1/mesh", json!(7), BadFile),
        ("/nodes/0/translation", json!("up"), BadFile),
        ("/scenes/0/extras/ridge_camera", json!("Nobody"), BadFile),
        ("/extensions/KHR_implicit_shapes/shapes/0/sphere/radius", json!(-1), BadFile),
    ] {
        let error = load(edited(furnished(), pointer, value)).unwrap_err();
        assert_eq!(error.kind, kind, "{pointer}: {error}");
    }
}

#[test]
fn a_limit_gives_the_size_and_the_limit() {
    // 2^28 elements of 12 bytes, against 2^30 bytes and 256 for each of the buffer's 40.
    let error = load(with("/accessors/0", json!({ "componentType": 5126, "count": 1 << 28, "type": "VEC3" })));
    assert_refused(error, "it would unpack to at least 3.2 GB; the limit for a file of its size is 1.1 GB");
}

#[test]
fn too_many_collision_systems_objects_or_pixels_are_over_a_limit() {
    let mut layered = document();
    let systems: Vec<String> = (0..32).map(|number| number.to_string()).collect();
    layered["extensions"]["KHR_physics_rigid_bodies"]["collisionFilters"] = json!([{ "collisionSystems": systems }]);
    layered["nodes"][0]["extensions"]["KHR_physics_rigid_bodies"]["collider"]["collisionFilter"] = json!(0);
    assert_eq!(load(layered.to_string()).unwrap_err().kind, OverLimit);

    let long = format!(r#"{{"asset": {{"version": "2.0"}}, "samplers": [{}{{}}]}}"#, "{},".repeat(4_000_000));
    assert_eq!(load(long).unwrap_err().kind, OverLimit);

    let wide = Assets::from_memory([("sky.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 20000\n")]);
    assert_eq!(wide.load_as::<Panorama>("sky.hdr").wait().unwrap_err().kind, OverLimit);
}

#[test]
fn what_is_asked_for_and_absent_is_not_found() {
    let template = load(furnished().to_string()).unwrap();
    for assets in [assets(furnished().to_string()), assets(template.compile().unwrap())] {
        assert_eq!(assets.load("absent.gltf").wait().unwrap_err().kind, NotFound);
        assert_eq!(assets.load_as::<Panorama>("absent.hdr").wait().unwrap_err().kind, NotFound);
        assert_eq!(assets.load_scene("a/cart.gltf", "Cellar").wait().unwrap_err().kind, NotFound);
    }
    assert_eq!(template.with_variant("gold").unwrap_err().kind(), NotFound);
    let orphan = SceneBuilder::new("orphan").node("Child", Vec3::ZERO).under("Nobody").build();
    assert_eq!(orphan.unwrap_err().kind(), NotFound);
}

#[test]
fn a_folder_tells_missing_from_oversized_from_unreadable() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("inner")).unwrap();
    std::fs::File::create(folder.path().join("huge.glb")).unwrap().set_len(5 << 30).unwrap();
    let assets = Assets::from_folder(folder.path());
    for (path, kind) in
        [("absent.glb", NotFound), ("huge.glb", OverLimit), ("inner", Unavailable), ("../level.glb", BadArgument)]
    {
        assert_eq!(assets.load(path).wait().unwrap_err().kind, kind, "{path}");
    }
    assert_eq!(Assets::from_folder(folder.path().join("absent")).load("a.glb").wait().unwrap_err().kind, NotFound);
}

#[test]
fn a_source_that_fails_is_unavailable_and_one_that_garbles_gives_a_bad_file() {
    for path in ["a/one.gltf", "a/my data.bin", "a/paint.png", "a/sky.hdr"] {
        for (fault, kind) in [(Fault::IoError, Unavailable), (Fault::Panic, Unavailable), (Fault::Garbage, BadFile)] {
            let (shelf, assets) = Shelf::stocked();
            shelf.set_fault(path, Some(fault));
            assert_eq!(assets.load("a/one.gltf").wait().unwrap_err().kind, kind, "{path}, {fault:?}");
        }
    }
}

#[test]
fn a_wrong_number_in_code_is_a_bad_argument() {
    assert_eq!(SceneBuilder::new("lost").node("Node", Vec3::NAN).build().unwrap_err().kind(), BadArgument);
}
