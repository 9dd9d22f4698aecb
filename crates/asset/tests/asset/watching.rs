use std::time::Duration;

use ridge_asset::{AssetError, Assets, Template, Watcher};
use serde_json::json;

use crate::documents::*;
use crate::shelf::{Fault, Shelf, eventually};

const LOOK: Duration = Duration::from_millis(100);

fn news(watcher: &mut Watcher, looks: usize) -> Vec<Result<Template, AssetError>> {
    let news = (0..looks).flat_map(|_| watcher.poll(LOOK));
    news.map(|news| news.map(|reloaded| reloaded.template().unwrap())).collect()
}

fn grey(template: &Template) -> u8 {
    template.textures[0].levels[0][0]
}

#[test]
fn an_image_reloads_every_scene_that_uses_it_and_is_read_once() {
    let (shelf, assets) = Shelf::stocked();
    let assets = assets.without_threads();
    let mut watcher = assets.watch();
    let old = ["a/one.gltf", "a/two.gltf"].map(|path| assets.load(path).wait().unwrap());
    assert!(news(&mut watcher, 5).is_empty());

    shelf.put("a/paint.png", png(200));
    let new: Vec<_> = news(&mut watcher, 5).into_iter().map(Result::unwrap).collect();
    assert_eq!((new.iter().map(grey).collect::<Vec<_>>(), grey(&old[0])), (vec![200, 200], 100));
    assert_eq!((shelf.reads("a/paint.png"), shelf.reads("a/sky.hdr")), (2, 1));
    assert_eq!(new.iter().filter_map(|new| old[0].reloaded(new)).count(), 1);

    drop((old, new));
    shelf.put("a/paint.png", png(1));
    assert!(news(&mut watcher, 5).is_empty() && assets.held().is_empty());
}

#[test]
fn a_save_in_pieces_is_loaded_when_whole_and_a_broken_one_is_reported_once() {
    let (shelf, assets) = Shelf::stocked();
    let assets = assets.without_threads();
    let (_held, mut watcher) = (assets.load("a/one.gltf").wait().unwrap(), assets.watch());
    let text = edited(furnished(), "/images/0/uri", json!("new.png"));
    for tenth in 0..=10 {
        shelf.put("a/one.gltf", text[..text.len() * tenth / 10].to_owned());
        assert!(news(&mut watcher, 1).is_empty());
    }
    let [broken] = news(&mut watcher, 10).try_into().unwrap();
    assert_refused(broken, "a/one.gltf: image 0 \"new.png\"");

    // The mend is a file that no good version ever read.
    shelf.put("a/new.png", png(9));
    let [mended] = news(&mut watcher, 10).try_into().unwrap();
    assert_eq!(grey(&mended.unwrap()), 9);
}

#[test]
fn what_changes_while_it_is_read_is_read_again() {
    let (shelf, assets) = Shelf::stocked();
    let (_held, mut watcher) = (assets.load("a/one.gltf").wait().unwrap(), assets.watch());
    shelf.set_fault("a/my data.bin", Some(Fault::Stall));
    shelf.put("a/one.gltf", edited(furnished(), "/nodes/0/name", json!("First")));
    eventually(|| news(&mut watcher, 1).is_empty() && shelf.reads("a/my data.bin") == 2);
    shelf.put("a/one.gltf", edited(furnished(), "/nodes/0/name", json!("Second")));
    shelf.set_fault("a/my data.bin", None);
    let mut told = Vec::new();
    eventually(|| {
        told = news(&mut watcher, 1);
        !told.is_empty()
    });
    assert_eq!(told[0].as_ref().unwrap().nodes[0].name.as_deref(), Some("Second"));
}

#[test]
fn files_on_disk_are_followed_however_they_are_saved() {
    let folder = tempfile::tempdir().unwrap();
    let (inside, image) = (folder.path().join("a"), folder.path().join("a/paint.png"));
    let stock = |grey| {
        std::fs::create_dir(&inside).unwrap();
        let files = references()
            .into_iter()
            .chain([("a/one.gltf", furnished().to_string().into()), ("a/paint.png", png(grey))]);
        files.for_each(|(path, bytes)| std::fs::write(folder.path().join(path), bytes).unwrap());
    };
    stock(100);
    let assets = Assets::from_folder(folder.path());
    let (_held, mut watcher) = (assets.load("a/one.gltf").wait().unwrap(), assets.watch());
    let mut arrives = |shade| eventually(|| news(&mut watcher, 1).iter().flatten().any(|new| grey(new) == shade));

    std::fs::write(&image, png(101)).unwrap();
    assert_eq!(grey(&assets.load("a/one.gltf").wait().unwrap()), 101, "a write straight after a read was missed");
    arrives(101);
    ridge_data::stored::write_file(&image, &png(102)).unwrap();
    arrives(102);
    std::fs::remove_dir_all(&inside).unwrap();
    stock(103);
    arrives(103);
}
