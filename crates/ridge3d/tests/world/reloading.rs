//! Reloads, codecs and stages.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ridge3d::asset::{Bytes, SceneJoint, Source};
use ridge3d::*;
use serde_json::{Value, json};

use crate::scene::*;

/// A tree of up to ten nodes, whose names overlap with those of any other seed.
fn random_scene(seed: u64) -> Template {
    let (mut random, mut scene) = (fastrand::Rng::with_seed(seed), SceneBuilder::new("level"));
    let mut names: Vec<_> = (0..10).filter(|_| random.u8(..5) > 0).map(|at| (at, format!("N{at}"))).collect();
    names.sort_by_cached_key(|name| (name.0 / 3, random.u8(..)));
    for (at, name) in &names {
        let scale = Vec3::splat(if random.u8(..6) == 0 { 2.0 } else { 1.0 });
        scene.node(name, Transform { scale, ..Transform::from_xyz(*at as f32, f32::from(random.u8(..2)), 0.0) });
        names.iter().filter(|parent| parent.0 + 3 == *at).for_each(|parent| _ = scene.under(&parent.1));
        for _ in 0..random.u8(..3) {
            let surface = Surface { friction: f32::from(random.u8(..2)), ..Surface::default() };
            scene.collider(ShapeDesc::cube(f32::from(random.u8(1..3))), ColliderDesc { surface, ..Default::default() });
        }
        if random.u8(..3) == 0 {
            scene.body(BodyDesc { mass: Some(f32::from(random.u8(1..3))), ..BodyDesc::DYNAMIC });
        }
    }
    for _ in 0..random.u8(..3).min(names.len() as u8) {
        let nodes = [(); 2].map(|()| random.u32(..names.len() as u32));
        scene.scene().joints.push(SceneJoint { nodes, desc: JointDesc::ball() });
    }
    scene.build().unwrap()
}

/// All that is in a world, by name and with no handles.
fn portrait(world: &World) -> (BTreeMap<&str, String>, Vec<String>, usize) {
    let physics = world.physics();
    let name = |node: Option<NodeHandle>| node.and_then(|node| world.name(node).unwrap());
    let body_name = |body: Option<BodyHandle>| {
        name(body.and_then(|body| NodeHandle::from_bits(physics.body_owner(body).unwrap()).ok()))
    };
    let node = |node| {
        let collider = |&collider: &ColliderHandle| {
            let shape = physics.shape(physics.collider_shape(collider).unwrap()).unwrap().desc();
            let (pose, friction) =
                (physics.collider_pose(collider).unwrap(), physics.collider(collider).unwrap().surface.friction);
            format!("{shape:?} {} {friction} {:?}", pose.translation, body_name(physics.party(collider).unwrap().body))
        };
        let colliders: Vec<_> = world.colliders(node).unwrap().iter().map(collider).collect();
        let (place, body) =
            (world.world_transform(node).unwrap(), world.body(node).ok().map(|body| physics.body(body).unwrap()));
        (name(Some(node)).unwrap(), format!("{:?} {place:?} {body:?} {colliders:?}", name(world.parent(node).unwrap())))
    };
    let joint = |joint| format!("{:?} {:?}", physics.joint_bodies(joint).unwrap().map(body_name), physics.joint(joint));
    let mut joints: Vec<_> = physics.joints().map(joint).collect();
    joints.sort();
    (world.nodes().map(node).collect(), joints, world.leaks().0.len())
}

#[test]
fn a_reloaded_spawn_equals_a_fresh_one_and_keeps_its_handles() {
    let place = Transform { scale: Vec3::splat(2.0), ..Transform::from_xyz(0.0, 8.0, 0.0) };
    for seed in seeds(150) {
        let (mut world, mut fresh) = (World::new(), World::new());
        let [first, second, third] = [0, 1, 2].map(|version| random_scene(3 * seed + version));
        world.spawn(&first, place).unwrap();
        let (before, checksum) = (world.snapshot(), world.checksum());
        for newer in [second, third] {
            let roots: Vec<_> =
                ["N0", "N1", "N2"].iter().filter_map(|name| Some((name, world.find(name).ok()?))).collect();
            assert_eq!(world.reload(&newer).unwrap(), 1);
            fresh.restore(&World::new().snapshot());
            fresh.spawn(&newer, place).unwrap();
            assert_eq!(portrait(&world), portrait(&fresh), "seed {seed}");
            assert!(roots.iter().all(|(name, node)| world.find(name).ok().is_none_or(|found| found == *node)));
        }
        let (reloaded, future) = (world.snapshot(), run(&mut world, 3));
        world.restore(&reloaded);
        fresh.load(&world.save(Geometries::Named).unwrap(), Load::new(Trust::Trusted)).unwrap();
        assert_eq!(run(&mut fresh, 3), future, "seed {seed}");
        world.restore(&before);
        assert_eq!(world.checksum(), checksum);
    }
}

#[test]
fn reloads_among_random_calls_leave_a_world_that_saves_and_empties() {
    for seed in seeds(40) {
        let (mut world, mut random) = (registered(), fastrand::Rng::with_seed(seed));
        let mut templates = [random_scene(seed), lift(), cube()];
        for _ in 0..80 {
            if random.u8(..6) == 0 {
                templates[0] = random_scene(random.u64(..));
                let checksum = world.checksum();
                assert!(world.reload(&templates[0]).is_ok() || world.checksum() == checksum);
            } else {
                crate::rewinding::meddle(&mut world, &templates, random.u64(..));
            }
        }
        let mut copy = registered();
        copy.load(&world.save(Geometries::Named).unwrap(), Load::new(Trust::Trusted)).unwrap();
        assert_eq!(run(&mut copy, 2), run(&mut world, 2), "seed {seed}");
        world.nodes().collect::<Vec<_>>().into_iter().for_each(|node| _ = world.despawn(node));
        assert!(world.leaks().is_empty(), "seed {seed}: {}", world.leaks());
    }
}

#[test]
fn a_reload_keeps_what_the_game_did() {
    let yard = |shed: bool| {
        let mut scene = SceneBuilder::new("yard");
        scene.node(if shed { "Shed" } else { "Tree" }, Vec3::X * 9.0);
        scene.node("Crate", Vec3::Y * 5.0).collider(ShapeDesc::cube(1.0), Default::default()).body(BodyDesc::DYNAMIC);
        scene.node("Coin", Vec3::ZERO).node("Sign", Vec3::Z * f32::from(shed)).node("Deck", Vec3::ZERO);
        let mut clips = lift().clips.clone();
        clips.iter_mut().for_each(|clip| clip.channels[0].node = 4);
        clips.rotate_left(shed.into());
        scene.scene().clips = clips;
        scene.build().unwrap()
    };
    let mut world = registered();
    let root = world.spawn(&yard(false), Vec3::ZERO).unwrap();
    let [tree, falling, coin] = ["Tree", "Crate", "Coin"].map(|name| world.find(name).unwrap());
    let nest = world.create_node("Nest", Vec3::X * 9.0).unwrap();
    world
        .set_parent(nest, Some(tree))
        .and(world.despawn(coin))
        .and(world.play(root, "linear", Play::default()))
        .unwrap();
    world.insert(falling, Health { points: 3, hurt_by: root }).unwrap();
    run(&mut world, 30);
    let body = world.body(falling).unwrap();
    let motion = *world.physics().motion(body).unwrap();

    world.reload(&yard(true)).unwrap();
    assert_eq!((world.body(falling).unwrap(), *world.physics().motion(body).unwrap()), (body, motion));
    assert_eq!(world.get::<Health>(falling).unwrap().points, 3);
    assert!(world.find("Coin").is_err() && !world.contains(tree) && world.parent(nest).unwrap() == Some(root));
    let expected = [Vec3::X * 9.0, Vec3::X * 9.0, Vec3::Z, Vec3::Y * 0.5];
    ["Nest", "Shed", "Sign", "Deck"].iter().zip(expected).for_each(|(name, at)| assert_near(place(&world, name), at));
}

#[derive(Default)]
struct Disk(Mutex<BTreeMap<String, (Bytes, u64)>>);

impl Disk {
    /// `level.gltf` and `twin.gltf` each have a square that is painted with `paint.png`.
    fn with_level() -> (Arc<Self>, Assets) {
        let disk = Arc::new(Self::default());
        let corners = [[-1f32, -1.0, 0.0], [1.0, -1.0, 0.0], [-1.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
        disk.put(
            "square.bin",
            corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>(),
        );
        disk.put("sky.hdr", &b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x00\x80\x00\x81"[..]);
        ["level.gltf", "twin.gltf"].iter().for_each(|path| disk.put(path, level(json!(5)).to_string()));
        disk.paint([255, 0, 0]);
        (disk.clone(), Assets::from_source(disk).without_threads())
    }

    fn put(&self, path: &str, bytes: impl Into<Bytes>) {
        let mut files = self.0.lock().unwrap();
        let file = files.entry(path.into()).or_default();
        *file = (bytes.into(), file.1 + 1);
    }

    fn paint(&self, color: [u8; 3]) {
        let mut file = std::io::Cursor::new(Vec::new());
        image::RgbImage::from_pixel(2, 2, color.into()).write_to(&mut file, image::ImageFormat::Png).unwrap();
        self.put("paint.png", file.into_inner());
    }
}

impl Source for Disk {
    fn read(&self, path: &Path) -> std::io::Result<Bytes> {
        Ok(self.0.lock().unwrap()[path.to_str().unwrap()].0.clone())
    }

    fn stamp(&self, path: &Path) -> u64 {
        self.0.lock().unwrap()[path.to_str().unwrap()].1
    }
}

fn level(score: Value) -> Value {
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0, 1], "extras": { "ridge_environment": "sky.hdr", "ridge_exposure": 0.5 } }],
        "nodes": [
            { "name": "Wall-col", "mesh": 0, "extensions": { "MY_health": { "points": 9, "hurt_by": 0 } } },
            { "name": "Eye", "camera": 0, "translation": [0, 0, 6], "extras": { "score": score } },
        ],
        "cameras": [{ "perspective": { "yfov": 1, "znear": 0.1 } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 0, "extensions": {
            "KHR_materials_variants": { "mappings": [{ "material": 1, "variants": [0] }] },
        }}]}],
        "materials": [
            { "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "extensions": { "KHR_materials_unlit": {} } },
            { "pbrMetallicRoughness": { "baseColorFactor": [0, 1, 0, 1] }, "extensions": { "KHR_materials_unlit": {} } },
        ],
        "extensions": { "KHR_materials_variants": { "variants": [{ "name": "green" }] } },
        "textures": [{ "source": 0 }],
        "images": [{ "uri": "paint.png" }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "buffers": [{ "uri": "square.bin" }],
    })
}

fn catch_up(watcher: &mut Watcher, world: &mut World) -> Result<usize> {
    let news: Vec<_> = (0..3).flat_map(|_| watcher.poll(Duration::from_secs(1))).collect();
    news.into_iter().map(|news| world.reload(&news?.template().unwrap())).sum()
}

/// Which of red, green and blue is strongest at a pixel.
fn hue(view: &mut View, world: &World, x: u32) -> usize {
    let pixel = view.draw(world).and_then(|_| view.read_image()).unwrap().pixel(x, 16);
    (0..3).max_by_key(|&channel| pixel[channel]).unwrap()
}

#[test]
fn codecs_give_components_and_one_that_fails_or_panics_changes_nothing() {
    let ((disk, assets), mut world) = (Disk::with_level(), World::new());
    let mut watcher = assets.watch();
    assert_refused(world.read_extra::<Score>("score"), "not registered");
    world.register::<Score>("score").and(world.register::<Health>("health")).and(world.register::<u8>("n")).unwrap();
    world.read_extra::<Score>("score").and(world.read_extension::<Health>("MY_health")).unwrap();
    let unlucky = |data: &NodeData| match data.extra::<u32>("score") {
        Ok(Some(13)) => std::panic::resume_unwind(Box::new(())),
        _ => Ok::<Option<u8>, String>(None),
    };
    world.add_codec(unlucky).unwrap();
    world.spawn(&assets.load("level.gltf").wait().unwrap(), Vec3::ZERO).unwrap();
    let [wall, eye] = ["Wall-col", "Eye"].map(|name| world.find(name).unwrap());
    assert_eq!((world.get::<Health>(wall).unwrap().points, world.get::<Score>(eye).unwrap().0), (9, 5));
    world.get_mut::<Health>(wall).unwrap().points = 1;

    let before = (world.save(Geometries::Named).unwrap(), assets.held());
    for (score, words) in
        [(json!("high"), "node 1 \"Eye\": in its extras, score: invalid type"), (json!(13), "panicked")]
    {
        let mut document = level(score);
        document["nodes"][0]["name"] = json!("Other");
        disk.put("level.gltf", document.to_string());
        assert_refused(catch_up(&mut watcher, &mut world), words);
        assert_refused(world.spawn(&assets.load("level.gltf").wait().unwrap(), Vec3::X), words);
        assert_eq!((world.save(Geometries::Named).unwrap(), assets.held()), before);
    }
    disk.put("level.gltf", level(json!(6)).to_string());
    assert_eq!(catch_up(&mut watcher, &mut world).unwrap(), 1);
    assert_eq!((world.get::<Health>(wall).unwrap().points, world.get::<Score>(eye).unwrap().0), (1, 6));
}

#[test]
fn a_saved_image_changes_under_the_same_handles_and_a_thousand_saves_leave_nothing() {
    let ((disk, assets), mut world, mut view) = (Disk::with_level(), World::new(), View::offscreen(32, 32).unwrap());
    view.set_camera(CameraDesc::looking_at(Vec3::Z * 8.0, Vec3::ZERO)).unwrap();
    let (server, mut watcher) = (view.renderer().server().clone(), assets.watch());
    let empty = server.leaks().0.len();
    let spawn = |(path, x): (_, f32)| world.spawn(&assets.load(path).wait().unwrap(), Vec3::X * x).unwrap();
    let roots = [("level.gltf", -1.5), ("twin.gltf", 1.5)].map(spawn);
    let handles = |view: &mut View, world: &World| {
        roots.map(|root| {
            let instance = view.mirror().instances(world.find_in(root, "Wall-col").unwrap())[0];
            let desc = *server.stage().instance(instance).unwrap();
            (
                instance,
                desc.material,
                desc.mesh,
                server.material(desc.material).unwrap().maps[&MapKind::BaseColor].texture,
            )
        })
    };
    assert_eq!([8, 24].map(|x| hue(&mut view, &world, x)), [0, 0]);
    let (before, checksum, held) = (handles(&mut view, &world), world.checksum(), assets.held());
    assert_eq!((before[0].2, before[0].3), (before[1].2, before[1].3), "the scenes share a mesh and a texture");
    let (in_server, past) = (server.leaks().0.len(), world.snapshot());

    for save in 0..1000 {
        disk.paint([0, 0, 200 + (save % 50) as u8]);
        assert_eq!(catch_up(&mut watcher, &mut world).unwrap(), 2);
        view.follow(&world, 1.0).unwrap();
    }
    assert_eq!([8, 24].map(|x| hue(&mut view, &world, x)), [2, 2]);
    assert_eq!((handles(&mut view, &world), world.checksum()), (before, checksum));
    assert_eq!((assets.held(), server.leaks().0.len()), (held, in_server));

    roots.iter().for_each(|&root| world.despawn(root).unwrap());
    view.draw(&world).unwrap();
    world.restore(&past);
    assert_eq!(view.draw(&world).unwrap().instances_drawn, 2);
    roots.iter().for_each(|&root| world.despawn(root).unwrap());
    drop(past);
    world.compact();
    view.draw(&world).unwrap();
    assert_eq!((assets.held(), server.leaks().0.len()), (vec![], empty));
}

#[test]
fn a_variant_is_switched_live_and_survives_a_reload() {
    let ((disk, assets), mut world, mut view) = (Disk::with_level(), World::new(), View::offscreen(32, 32).unwrap());
    let (template, mut watcher) = (assets.load("level.gltf").wait().unwrap(), assets.watch());
    let (root, before) = (world.spawn(&template, Vec3::ZERO).unwrap(), world.snapshot());
    world.replace_template(root, &template.with_variant("green").unwrap()).unwrap();
    assert_eq!(hue(&mut view, &world, 16), 1);
    disk.put("level.gltf", level(json!(6)).to_string());
    assert_eq!((catch_up(&mut watcher, &mut world).unwrap(), hue(&mut view, &world, 16)), (1, 1));
    world.restore(&before);
    assert_eq!(hue(&mut view, &world, 16), 0);
}

#[test]
fn a_stage_is_applied_on_request_and_whole_or_not_at_all() {
    let ((_, assets), mut world, mut view) = (Disk::with_level(), World::new(), View::offscreen(32, 32).unwrap());
    let root = world.spawn(&assets.load("level.gltf").wait().unwrap(), Vec3::Y).unwrap();
    view.draw(&world).unwrap();
    let state =
        |view: &mut View| (view.viewport().unwrap(), view.camera().unwrap(), view.renderer().server().leaks().0.len());
    let (unstaged, whole) = (state(&mut view), world.snapshot());
    world.despawn(world.find("Eye").unwrap()).unwrap();
    assert!(view.apply_stage(&world, root).is_err());
    assert_eq!(state(&mut view), unstaged);

    world.restore(&whole);
    (0..2).for_each(|_| view.apply_stage(&world, root).unwrap());
    let (viewport, camera, objects) = state(&mut view);
    assert_eq!((viewport.exposure, camera.pose.translation, objects), (0.5, Vec3::new(0.0, 1.0, 6.0), unstaged.2 + 1));
    assert_eq!([1, 16].map(|x| hue(&mut view, &world, x)), [1, 0]);
}
