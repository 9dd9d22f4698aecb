use std::sync::Arc;

use ridge_asset::{Asset, Bytes, Request, Template};
use ridge_data::Invalid;

use crate::documents::*;
use crate::shelf::{Fault, Shelf, eventually};

const ONE: &str = "a/one.gltf";
const TWO: &str = "a/two.gltf";
const FILES: [&str; 4] = [ONE, "a/my data.bin", "a/paint.png", "a/sky.hdr"];

#[test]
fn requests_share_one_read_and_the_last_release_evicts() {
    let (shelf, assets) = Shelf::stocked();
    shelf.set_fault(ONE, Some(Fault::Stall));
    let [first, second, third] = [ONE, "a/./one.gltf", "b/../a/one.gltf"].map(|path| assets.load(path));
    assert!(!first.is_finished());
    shelf.set_fault(ONE, None);
    let (first, second) = (first.wait().unwrap(), pollster::block_on(second).unwrap());
    assert_eq!(first.identity(), second.identity());
    let (progress, weak) = (third.progress(), first.downgrade());
    assert!(progress.done == progress.total && progress.total >= 3, "{progress:?}");

    drop((first, second));
    assert!(weak.is_held(), "a request that has not been collected holds it too");
    drop(third.wait().unwrap());
    assert_eq!((FILES.map(|path| shelf.reads(path)), weak.is_held(), assets.held()), ([1; 4], false, vec![]));
}

#[test]
fn scenes_share_their_images_and_meshes() {
    let (shelf, assets) = Shelf::stocked();
    let [one, two] = [ONE, TWO].map(|path| assets.load(path).wait().unwrap());
    assert_eq!(shelf.reads("a/paint.png"), 1);
    assert_eq!(one.textures[0].levels[0].as_ptr(), two.textures[0].levels[0].as_ptr());
    assert!(Arc::ptr_eq(&one.meshes[0][0].mesh, &two.meshes[0][0].mesh));
    let variant = two.with_variant("plain").unwrap();
    drop((one, two));
    assert_eq!(assets.held()[1..], ["a/paint.png", "a/sky.hdr", TWO]);
    drop(variant);
    assert!(assets.held().is_empty());
}

#[test]
fn cancelling_at_any_read_stops_the_work_unless_another_waits() {
    for (stalled, path) in FILES.into_iter().enumerate() {
        for shared in [false, true] {
            let (shelf, assets) = Shelf::stocked();
            shelf.set_fault(path, Some(Fault::Stall));
            let (request, other) = (assets.load(ONE), shared.then(|| assets.load(ONE)));
            eventually(|| shelf.reads(path) == 1);
            drop(request);
            shelf.set_fault(path, None);
            if let Some(other) = other {
                assert_eq!((other.wait().unwrap().textures.len(), FILES.map(|path| shelf.reads(path))), (1, [1; 4]));
            }
            // The workers hold the source until they have stopped.
            let (held, sky_was_reached) = (assets.clone(), shared || stalled >= 2);
            eventually(|| held.held().is_empty());
            drop((assets, held));
            eventually(|| Arc::strong_count(&shelf) == 1);
            assert!(sky_was_reached || shelf.reads("a/sky.hdr") == 0, "it went on after {path}");
        }
    }
}

#[test]
fn a_failure_at_any_file_reaches_every_waiter_and_leaves_nothing() {
    for path in FILES {
        for (fault, words) in [(Fault::IoError, "on fire"), (Fault::Panic, "source is broken"), (Fault::Garbage, "")] {
            let (shelf, assets) = Shelf::stocked();
            shelf.put("b.gltf", r#"{ "asset": { "version": "2.0" } }"#);
            shelf.set_fault("b.gltf", Some(Fault::Stall));
            let bystander = assets.load("b.gltf");
            let before = assets.held();

            shelf.set_fault(path, Some(Fault::Stall));
            let [first, second, late] = [(); 3].map(|()| assets.load(ONE));
            eventually(|| shelf.reads(path) == 1);
            shelf.set_fault(path, Some(fault));
            let error = first.wait().unwrap_err();
            assert!(error.to_string().starts_with(ONE) && error.cause.contains(words), "{path}, {fault:?}: {error}");
            assert_eq!(second.wait().unwrap_err(), error);

            // The last of the failed load goes only after a retry has begun.
            shelf.set_fault(path, Some(Fault::Stall));
            let retry = assets.load(ONE);
            assert_eq!(late.wait().unwrap_err(), error);
            let joined = assets.load(ONE);
            shelf.set_fault(path, None);
            assert_eq!(retry.wait().unwrap().identity(), joined.wait().unwrap().identity());
            eventually(|| assets.held() == before);
            shelf.set_fault("b.gltf", None);
            assert!(bystander.wait().is_ok());
        }
    }
}

#[test]
fn with_no_threads_nothing_is_read_until_it_is_polled() {
    let (shelf, assets) = Shelf::stocked();
    let assets = assets.without_threads();
    let (sky, scene, dropped) =
        (assets.load_as::<ridge_data::Panorama>("a/sky.hdr"), assets.load(ONE), assets.load(TWO));
    drop(dropped);
    assert_eq!(shelf.reads(ONE), 0);
    assert!(scene.is_finished());
    assert_eq!(pollster::block_on(sky).unwrap().width, 2);
    assert_eq!((shelf.reads("a/sky.hdr"), shelf.reads(TWO)), (1, 0));
}

struct Number(u32);

impl Asset for Number {
    fn decode(file: Bytes) -> Result<Self, Invalid> {
        String::from_utf8_lossy(&file).parse().map(Self).map_err(|cause| Invalid(format!("{cause}")))
    }
}

#[test]
fn a_held_asset_is_read_again_only_when_its_file_has_changed() {
    let (shelf, assets) = Shelf::stocked();
    shelf.put("n", "1");
    let [old, same] = [(); 2].map(|()| assets.load_as::<Number>("n").wait().unwrap());
    shelf.put("n", "2");
    let new = assets.load_as::<Number>("n").wait().unwrap();
    assert_eq!((old.0, same.0, new.0, shelf.reads("n")), (1, 1, 2, 2));
    let [old, new] = [old, new].map(|claim| claim.revision().unwrap());
    assert!(old.asset == new.asset && old.version < new.version);
    shelf.put("n", "two");
    assert_refused(assets.load_as::<Number>("n").wait(), "n: invalid digit");
}

#[test]
fn the_cache_holds_what_a_plain_count_of_holders_says() {
    enum Holder {
        Waiting(Request<Template>),
        Holding(#[allow(dead_code)] Template),
    }
    for seed in seeds(20) {
        let ((shelf, assets), mut random) = (Shelf::stocked(), fastrand::Rng::with_seed(seed));
        let assets = if seed % 2 == 0 { assets } else { assets.without_threads() };
        let mut holders: Vec<(&str, Holder)> = Vec::new();
        for _ in 0..150 {
            let (path, at) = (if random.bool() { ONE } else { TWO }, random.usize(..holders.len().max(1)));
            match random.u8(..8) {
                0 => shelf.put("a/paint.png", png(random.u8(..))),
                1 => shelf.set_fault(random.choice(FILES).unwrap(), (random.u8(..4) == 0).then_some(Fault::Garbage)),
                2 | 3 => holders.push((path, Holder::Waiting(assets.load(path)))),
                _ if holders.is_empty() => {}
                4 | 5 => drop(holders.swap_remove(at)),
                _ => {
                    if let (path, Holder::Waiting(request)) = holders.swap_remove(at) {
                        holders.extend(request.wait().map(|template| (path, Holder::Holding(template))));
                    }
                }
            }
            let wanted = [ONE, TWO].map(|path| holders.iter().any(|holder| holder.0 == path));
            eventually(|| [ONE, TWO].map(|path| assets.held().iter().any(|held| held == path)) == wanted);
        }
        drop(holders);
        eventually(|| assets.held().is_empty());
    }
}
