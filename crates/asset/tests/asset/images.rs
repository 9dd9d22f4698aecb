//! The limit on a scene's pixels, and decoders that fail.

use ridge_asset::{Asset, AssetError, Assets, Bytes, Template};
use ridge_data::{ErrorKind, Invalid};
use serde_json::{Value, json};

use crate::documents::*;

/// A JPEG file whose header claims 16,384 pixels a side, less `less` rows. It has the data of 16 a side.
fn huge_jpeg(less: u16) -> Vec<u8> {
    let mut file = picture(50, image::ImageFormat::Jpeg);
    let frame = file.windows(2).position(|marker| marker == b"\xFF\xC0").unwrap();
    file[frame + 5..][..4].copy_from_slice([16_384 - less, 16_384].map(u16::to_be_bytes).as_flattened());
    file
}

fn load_gallery(images: Vec<Value>, files: Vec<(String, Vec<u8>)>) -> Result<Template, AssetError> {
    let indices = 0..images.len();
    let document = json!({
        "asset": { "version": "2.0" },
        "textures": indices.clone().map(|image| json!({ "source": image })).collect::<Value>(),
        "materials": indices.map(|texture| json!({ "emissiveTexture": { "index": texture } })).collect::<Value>(),
        "images": images,
    });
    let files = files.into_iter().chain([("gallery.gltf".into(), document.to_string().into())]);
    Assets::from_memory(files).load("gallery.gltf").wait()
}

#[test]
fn too_many_pixels_are_refused_before_any_image_is_decoded() {
    for embedded in [false, true] {
        // The first image has a good header and bad pixels, so decoding it would give another error.
        let mut damaged = png(1);
        damaged.truncate(damaged.len() - 30);
        let mut images = Vec::new();
        let mut files = Vec::new();
        for (index, file) in [damaged].into_iter().chain((0..9).map(huge_jpeg)).enumerate() {
            let escaped: String = file.iter().map(|byte| format!("%{byte:02x}")).collect();
            images.push(json!({ "uri": if embedded { format!("data:,{escaped}") } else { index.to_string() } }));
            files.push((index.to_string(), file));
        }
        let error = load_gallery(images, files).unwrap_err();
        assert_eq!(error.kind, ErrorKind::OverLimit, "{error}");
        assert!(error.cause.starts_with("image 9") && error.cause.ends_with("a scene is 2147483648"), "{error}");
    }
}

#[test]
fn an_image_that_is_listed_many_times_counts_once() {
    let mut file = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(1024, 1024).write_to(&mut file, image::ImageFormat::Png).unwrap();
    let scene = load_gallery(vec![json!({ "uri": "a" }); 2049], vec![("a".into(), file.into_inner())]).unwrap();
    assert_eq!(scene.textures.len(), 2049);
}

#[test]
fn a_panic_that_becomes_an_error_is_not_printed() {
    struct Unreadable;

    impl Asset for Unreadable {
        fn decode(_: Bytes) -> Result<Self, Invalid> {
            panic!("within the decoder");
        }
    }

    // The hook belongs to the whole process, so the test runs again in one of its own.
    if std::env::var_os("RIDGE_TEST_CHILD").is_some() {
        ridge_asset::silence_caught_panics();
        let assets = Assets::from_memory([("file", "text")]);
        for assets in [assets.clone(), assets.without_threads()] {
            assert_refused(assets.load_as::<Unreadable>("file").wait(), "within the decoder");
        }
        panic!("outside the decoder");
    }
    let child = std::process::Command::new(std::env::current_exe().unwrap())
        .args(["a_panic_that_becomes_an_error_is_not_printed", "--nocapture"])
        .env("RIDGE_TEST_CHILD", "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&child.stderr);
    assert!(printed.contains("outside the decoder") && !printed.contains("within the decoder"), "{printed}");
}
