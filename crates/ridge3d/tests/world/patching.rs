//! Saves on later versions of their scenes.

use std::collections::BTreeMap;

use ridge3d::asset::SceneJoint;
use ridge3d::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::saves::fuzz_save;
use crate::scene::*;

/// A level as its designer has it.
#[derive(Clone)]
struct Level {
    poster: Vec3,
    door: &'static str,
    floor_size: f32,
    has_statue: bool,
    guard_health: u32,
}

const SHIPPED: Level = Level { poster: Vec3::Y, door: "Door", floor_size: 20.0, has_statue: false, guard_health: 25 };

impl Level {
    fn template(&self) -> Template {
        let mut scene = SceneBuilder::new("level.glb");
        if self.has_statue {
            scene.node("Statue", Vec3::Z * 5.0).collider(ShapeDesc::cube(1.0), ColliderDesc::default());
        }
        let grid = MeshDesc::grid(Vec2::splat(self.floor_size), 4, 4);
        let floor = ShapeDesc::Mesh { triangles: grid.triangles().collect(), vertices: grid.positions };
        scene.node("Floor", Vec3::ZERO).collider(floor, ColliderDesc::default());
        scene.node("Poster", self.poster);
        scene.node(self.door, Vec3::X * 3.0).collider(ShapeDesc::cube(1.0), ColliderDesc::default());
        scene.node("Crate", Vec3::Y * 4.0).collider(ShapeDesc::cube(1.0), ColliderDesc::default());
        scene.body(BodyDesc::DYNAMIC).node("Guard", Vec3::NEG_X * 3.0);
        scene.current().data = data_with(json!({ "health": self.guard_health }));
        scene.scene().from_file = true;
        scene.build().unwrap()
    }
}

fn data_with(extras: Value) -> Option<std::sync::Arc<NodeData>> {
    let document =
        json!({ "asset": { "version": "2.0" }, "scenes": [{ "nodes": [0] }], "nodes": [{ "extras": extras }] });
    let json = document.to_string();
    let file = Assets::from_memory([("guard.gltf", json.into_bytes())]).load("guard.gltf").wait().unwrap();
    file.nodes[0].data.clone()
}

fn game() -> World {
    let mut world = registered();
    world.register::<u32>("hit points").unwrap();
    world.read_extra::<u32>("health").unwrap();
    world
}

/// The crate has landed, the door is open and hurt, and a player's cube is on the floor.
fn played() -> World {
    let mut world = game();
    world.spawn(&SHIPPED.template(), Vec3::ZERO).unwrap();
    world.spawn(&cube(), Vec3::new(0.0, 0.5, -3.0)).unwrap();
    let door = world.find("Door").unwrap();
    world.set_transform(door, Vec3::new(3.0, 2.0, 0.0)).unwrap();
    world.insert(door, Health { points: 3, ..Health::default() }).unwrap();
    run(&mut world, 120);
    world
}

fn load_on(level: Level, save: &[u8]) -> (World, Loaded) {
    let mut world = game();
    let loaded = world.load(save, Load { templates: &[level.template()], ..Load::new(Trust::Trusted) }).unwrap();
    (world, loaded)
}

fn names(world: &World, nodes: &[NodeHandle]) -> Vec<String> {
    nodes.iter().map(|&node| world.name(node).unwrap().unwrap().into()).collect()
}

#[test]
fn a_save_opens_after_a_poster_has_moved() {
    let original = played();
    let save = original.save(Geometries::Named).unwrap();
    let (_, unchanged) = load_on(SHIPPED, &save);
    assert_eq!(unchanged, Loaded { caches_rebuilt: false, patched: Vec::new(), needs_nav_bake: false });

    let (mut world, loaded) = load_on(Level { poster: Vec3::Y * 1.01, ..SHIPPED }, &save);
    let [patched] = &loaded.patched[..] else { panic!("one scene has changed: {loaded:?}") };
    assert_eq!((&*patched.name, patched.matched.len()), ("level.glb", 5));
    assert!(patched.added.is_empty() && patched.removed.is_empty() && !loaded.needs_nav_bake);
    assert!(world.nodes().eq(original.nodes()));
    assert_eq!(place(&world, "Poster"), Vec3::Y * 1.01);
    assert_eq!(place(&world, "Door"), Vec3::new(3.0, 2.0, 0.0));
    assert_eq!(world.get::<Health>(world.find("Door").unwrap()).unwrap().points, 3);
    run(&mut world, 60);
    assert_near(place(&world, "Crate"), Vec3::Y * 0.5);
}

#[test]
fn what_was_added_and_removed_is_reported() {
    let original = played();
    let level = Level { door: "Gate", has_statue: true, ..SHIPPED };
    let (world, loaded) = load_on(level.clone(), &original.save(Geometries::Named).unwrap());
    let patched = &loaded.patched[0];
    assert_eq!(names(&world, &patched.matched), ["Floor", "Poster", "Crate", "Guard"]);
    assert_eq!(names(&world, &patched.added), ["Statue", "Gate"]);
    assert_eq!(patched.removed, [(original.find("Door").unwrap(), "Door".into())]);
    assert_eq!(world.each::<Health>().unwrap().count(), 0);

    // The next save is of the new version.
    let (again, loaded) = load_on(level, &world.save(Geometries::Named).unwrap());
    assert_eq!((loaded.patched, again.checksum()), (Vec::new(), world.checksum()));
}

#[test]
fn a_save_takes_a_changed_mesh_and_leaves_despawned_nodes_gone() {
    let mut original = played();
    original.despawn(original.find("Poster").unwrap()).unwrap();
    for geometries in [Geometries::Named, Geometries::Embedded] {
        let (mut world, _) = load_on(Level { floor_size: 60.0, ..SHIPPED }, &original.save(geometries).unwrap());
        assert_refused(world.find("Poster"), "Poster");
        world.spawn(&cube(), Vec3::new(25.0, 1.0, 0.0)).unwrap();
        run(&mut world, 90);
        for body in world.physics().bodies() {
            assert!((world.physics().motion(body).unwrap().pose.translation.y - 0.5).abs() < 0.02, "{geometries:?}");
        }
    }
}

#[test]
fn a_load_on_a_changed_scene_ends_as_a_hot_reload_does() {
    let level = Level { poster: Vec3::Z, door: "Gate", floor_size: 30.0, has_statue: true, guard_health: 40 };
    let mut reloaded = played();
    let (loaded, _) = load_on(level.clone(), &reloaded.save(Geometries::Named).unwrap());
    reloaded.reload(&level.template()).unwrap();
    let describe = |world: &World| -> Vec<_> {
        let name = |node| world.name(node).unwrap().map(String::from);
        let facts = |node| (name(node), world.world_transform(node).unwrap(), world.get::<u32>(node).ok().copied());
        world.nodes().map(facts).collect()
    };
    assert_eq!(describe(&loaded), describe(&reloaded));
}

#[test]
fn an_exact_load_refuses_a_changed_scene_and_changes_nothing() {
    let (save, mut world) = (played().save(Geometries::Named).unwrap(), game());
    let before = world.checksum();
    for level in [Level { poster: Vec3::Y * 1.01, ..SHIPPED }, Level { guard_health: 9999, ..SHIPPED }] {
        let load = Load { templates: &[level.template()], exact: true, ..Load::new(Trust::Untrusted) };
        assert_refused(world.load(&save, load), "level.glb");
        assert_eq!(world.checksum(), before);
    }
    assert_refused(world.load(&save, Load::new(Trust::Trusted)), "level.glb");
}

#[test]
fn extras_are_in_a_templates_hash() {
    assert_eq!(SHIPPED.template().hash(), SHIPPED.template().hash());
    assert_ne!(SHIPPED.template().hash(), Level { guard_health: 9999, ..SHIPPED }.template().hash());
}

#[cfg(feature = "nav")]
#[test]
fn a_load_says_whether_navigation_needs_baking_again() {
    let mut original = played();
    let mesh = original.bake_nav(nav::BakeDesc::default()).unwrap().wait().unwrap();
    original.nav_mut().create_map(Some(mesh)).unwrap();
    let save = original.save(Geometries::Named).unwrap();
    assert!(!load_on(Level { poster: Vec3::Z, ..SHIPPED }, &save).1.needs_nav_bake);
    assert!(load_on(Level { has_statue: true, ..SHIPPED }, &save).1.needs_nav_bake);
    assert!(load_on(Level { floor_size: 30.0, ..SHIPPED }, &save).1.needs_nav_bake);
}

#[test]
fn fuzzed_saves_on_a_changed_scene_are_refused_or_make_a_world_that_runs() {
    let level = Level { poster: Vec3::Z, door: "Gate", floor_size: 30.0, has_statue: true, guard_health: 40 };
    fuzz_save(&played().save_for_peer().unwrap(), &[level.template()], game, seeds(3000));
}

/// A scene from a file, with one box that is drawn and may be solid.
fn box_file(name: &str, side: f32, is_solid: bool) -> Template {
    let mut scene = SceneBuilder::new(name);
    scene.node("Box", Vec3::ZERO).solid(ShapeDesc::cube(side), MaterialDesc::default());
    scene.current().colliders.retain(|_| is_solid);
    scene.scene().from_file = true;
    scene.build().unwrap()
}

fn top_at(world: &World, x: f32) -> Option<f32> {
    let hit = world.physics().queries().cast_ray(Vec3::new(x, 9.0, 0.1), Vec3::NEG_Y, 20.0, Default::default());
    hit.unwrap().map(|hit| hit.point.y)
}

fn reopened(world: &World, templates: &[Template]) -> World {
    let mut loaded = World::new();
    loaded.load(&world.save(Geometries::Named).unwrap(), Load { templates, ..Load::new(Trust::Trusted) }).unwrap();
    loaded
}

#[test]
fn a_changed_scene_is_not_swapped_for_one_that_is_as_it_was() {
    let mut world = World::new();
    world.spawn(&box_file("red.glb", 1.0, true), Vec3::ZERO).unwrap();
    let patched = reopened(&world, &[box_file("blue.glb", 1.0, true), box_file("red.glb", 2.0, true)]);
    assert_eq!(top_at(&patched, 0.0), Some(1.0));
    assert_eq!(top_at(&reopened(&world, &[box_file("renamed.glb", 1.0, true)]), 0.0), Some(0.5));
}

#[test]
fn the_games_own_shapes_outlast_a_scene_that_had_the_same() {
    let mut world = World::new();
    world.spawn(&box_file("level.glb", 1.0, true), Vec3::ZERO).unwrap();
    let desc = ColliderDesc { pose: (Vec3::X * 5.0).into(), ..ColliderDesc::default() };
    world.physics_mut().add_collider(None, ShapeDesc::cube(1.0), desc).unwrap();
    world.physics_mut().create_shape(ShapeDesc::cube(1.0)).unwrap();
    let patched = reopened(&world, &[box_file("level.glb", 2.0, true)]);
    assert_eq!([0.0, 5.0].map(|x| top_at(&patched, x)), [Some(1.0), Some(0.5)]);
}

#[test]
fn colliders_that_the_game_had_fitted_are_fitted_again() {
    let mut world = World::new();
    world.spawn(&box_file("level.glb", 1.0, false).with_colliders(Fit::Mesh).unwrap(), Vec3::ZERO).unwrap();
    for side in [1.0, 3.0] {
        assert_eq!(top_at(&reopened(&world, &[box_file("level.glb", side, false)]), 0.0), Some(side / 2.0));
    }
}

#[test]
fn a_template_that_is_given_outranks_one_that_is_spawned() {
    let mut world = World::new();
    world.spawn(&box_file("level.glb", 1.0, false).with_colliders(Fit::Mesh).unwrap(), Vec3::ZERO).unwrap();
    let save = world.save(Geometries::Named).unwrap();
    for (side, is_patched) in [(1.0, false), (3.0, true), (5.0, true)] {
        let load = Load { templates: &[box_file("level.glb", side, false)], ..Load::new(Trust::Trusted) };
        assert_eq!(world.load(&save, load).unwrap().caches_rebuilt, is_patched);
        assert_eq!(top_at(&world, 0.0), Some(side / 2.0));
    }
}

/// A version of "level.glb".
fn version(build: impl FnOnce(&mut SceneBuilder) -> &mut SceneBuilder) -> Template {
    let mut scene = SceneBuilder::new("level.glb");
    build(&mut scene).scene().from_file = true;
    scene.build().unwrap()
}

/// A version with one cube, the "Crate".
fn crate_at(transform: impl Into<Transform>, body: BodyDesc) -> Template {
    version(|scene| scene.node("Crate", transform).collider(ShapeDesc::cube(1.0), ColliderDesc::default()).body(body))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Chest {
    gold: u32,
    open: bool,
    lock: Option<Lock>,
    items: BTreeMap<String, Option<Option<u8>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Lock {
    Key { pins: u8, picked: bool },
    Code(u32),
}

fn with_chests() -> World {
    let mut world = World::new();
    world.register::<Chest>("chest").unwrap();
    world.read_extra::<Chest>("chest").unwrap();
    world
}

fn started(template: &Template, name: &str) -> (World, NodeHandle) {
    let mut world = with_chests();
    world.spawn(template, Vec3::ZERO).unwrap();
    let node = world.find(name).unwrap();
    (world, node)
}

/// Copies of a world that have gone over to a new version: by a load of its save, and by a hot reload.
fn loaded_and_reloaded(world: &mut World, new: &Template) -> [World; 2] {
    let load = Load { templates: std::slice::from_ref(new), ..Load::new(Trust::Trusted) };
    let mut loaded = with_chests();
    loaded.load(&world.save(Geometries::Named).unwrap(), load).unwrap();
    with_chests().load(&loaded.save(Geometries::Named).unwrap(), Load { trust: Trust::Untrusted, ..load }).unwrap();
    let mut reloaded = with_chests();
    reloaded.restore(&world.snapshot());
    assert_eq!(reloaded.reload(new).unwrap(), 1);
    [loaded, reloaded]
}

#[test]
fn translation_rotation_and_scale_are_merged_apart() {
    let open = Quat::from_rotation_y(1.5);
    let doors: [fn(Vec3) -> Template; 2] =
        [|at| version(|scene| scene.node("Crate", at)), |at| crate_at(at, BodyDesc::KINEMATIC)];
    for door_at in doors {
        let (mut world, door) = started(&door_at(Vec3::ZERO), "Crate");
        world
            .set_transform(door, Transform { rotation: open, scale: Vec3::splat(2.0), ..Transform::IDENTITY })
            .unwrap();
        for world in loaded_and_reloaded(&mut world, &door_at(Vec3::X)) {
            let merged = world.transform(door).unwrap();
            assert_eq!((merged.translation, merged.scale), (Vec3::X, Vec3::splat(2.0)));
            assert!(merged.rotation.abs_diff_eq(open, 1e-6));
        }
    }
}

#[test]
fn a_pushed_body_keeps_its_place_through_a_new_scale_and_through_rounding() {
    let (mut world, node) = started(&crate_at(Vec3::X, BodyDesc::KINEMATIC), "Crate");
    world.set_transform(node, Vec3::Z * 30.0).unwrap();
    let exported = Transform { scale: Vec3::splat(2.0), ..Transform::from_xyz(1.000_001, 1e-8, 0.0) };
    for world in loaded_and_reloaded(&mut world, &crate_at(exported, BodyDesc::KINEMATIC)) {
        assert_eq!(world.transform(node).unwrap(), Transform { translation: Vec3::Z * 30.0, ..exported });
    }
}

#[test]
fn a_body_that_fell_stays_on_a_load_and_is_put_in_its_new_place_by_a_hot_reload() {
    let (mut world, _) = started(&crate_at(Vec3::ZERO, BodyDesc::DYNAMIC), "Crate");
    let moved = crate_at(Vec3::X, BodyDesc::DYNAMIC);
    world.step();
    assert_eq!(loaded_and_reloaded(&mut world, &moved).map(|world| place(&world, "Crate")), [Vec3::X; 2]);
    run(&mut world, 60);
    let fallen = place(&world, "Crate");
    assert_eq!(loaded_and_reloaded(&mut world, &moved).map(|world| place(&world, "Crate")), [fallen, Vec3::X]);
}

#[test]
fn what_the_game_has_carried_off_takes_no_transform_from_the_file() {
    let table = |x: f32| {
        version(|scene| {
            scene.node("Table", Vec3::X * x).node("Key", Vec3::Y * x).under("Table");
            scene.node("Ring", Vec3::ZERO).under("Key").body(BodyDesc::KINEMATIC);
            scene.node("Gun", Vec3::Z * x).under("Table").body(BodyDesc::KINEMATIC)
        })
    };
    let (mut world, _) = started(&table(1.0), "Table");
    let hand = world.create_node("Hand", Vec3::X * 20.0).unwrap();
    for item in ["Key", "Gun"].map(|name| world.find(name).unwrap()) {
        world.set_parent(item, Some(hand)).unwrap();
        world.set_transform(item, Vec3::ZERO).unwrap();
    }
    for world in loaded_and_reloaded(&mut world, &table(7.0)) {
        assert_eq!(["Key", "Ring", "Gun"].map(|name| place(&world, name)), [Vec3::X * 20.0; 3]);
    }
}

#[test]
fn bodies_and_colliders_are_merged_field_by_field() {
    let gate = |amount: f32| {
        let desc = ColliderDesc { surface: Surface { friction: amount, ..Surface::default() }, ..Default::default() };
        let body = BodyDesc { mass: Some(amount), ..BodyDesc::DYNAMIC };
        version(|scene| scene.node("Gate", Vec3::ZERO).collider(ShapeDesc::cube(1.0), desc).body(body))
    };
    let (mut world, node) = started(&gate(1.0), "Gate");
    let body = world.body(node).unwrap();
    let collider = world.colliders(node).unwrap()[0];
    world.physics_mut().edit_body(body, |desc| desc.gravity_scale = 0.0).unwrap();
    world.physics_mut().edit_collider(collider, |desc| desc.sensor = true).unwrap();
    world.physics_mut().edit_collider(collider, |desc| desc.surface.restitution = 0.5).unwrap();
    for world in loaded_and_reloaded(&mut world, &gate(5.0)) {
        let expected = BodyDesc { mass: Some(5.0), gravity_scale: 0.0, ..BodyDesc::DYNAMIC };
        assert_eq!(*world.physics().body(body).unwrap(), expected);
        let ColliderDesc { sensor, surface, .. } = *world.physics().collider(collider).unwrap();
        assert_eq!((sensor, surface.friction, surface.restitution), (true, 5.0, 0.5));
    }
}

/// A "Lamp" that hangs from a hook by two joints.
fn lamp(hook: Vec3, joint: JointDesc) -> Template {
    version(|scene| {
        scene.node("Beam", Vec3::ZERO).body(BodyDesc::STATIC).node("Hook", hook).under("Beam");
        scene.node("Lamp", Vec3::ZERO).body(BodyDesc::DYNAMIC);
        scene.scene().joints = vec![SceneJoint { nodes: [2, 1], desc: joint }; 2];
        scene
    })
}

#[test]
fn a_changed_joint_keeps_its_handle_and_the_games_edits_and_a_cut_one_stays_cut() {
    let (mut world, _) = started(&lamp(Vec3::Y, JointDesc::ball()), "Lamp");
    let joints: Vec<_> = world.physics().joints().collect();
    world.physics_mut().free_joint(joints[0]).unwrap();
    world.physics_mut().edit_joint(joints[1], |desc| desc.collide = true).unwrap();
    for mut world in loaded_and_reloaded(&mut world, &lamp(Vec3::Y, JointDesc::hinge())) {
        for world in loaded_and_reloaded(&mut world, &lamp(Vec3::X, JointDesc::hinge())) {
            assert!(world.physics().joints().eq([joints[1]]));
            let desc = world.physics().joint(joints[1]).unwrap();
            assert_eq!((&desc.limits, desc.collide), (&JointDesc::hinge().limits, true));
            assert_eq!(desc.frames[1].translation, Vec3::X);
        }
    }
}

fn chest_file(chest: Value) -> Template {
    version(|scene| {
        scene.node("Chest", Vec3::ZERO).current().data = data_with(json!({ "chest": chest }));
        scene
    })
}

#[test]
fn a_component_takes_only_the_fields_that_the_file_changed() {
    let key = |pins: u8| json!({ "Key": { "pins": pins, "picked": false } });
    let file =
        |gold: u32, lock, items| chest_file(json!({ "gold": gold, "open": false, "lock": lock, "items": items }));
    let (mut world, node) = started(&file(5, key(3), json!({ "taken": 1, "cut": 1 })), "Chest");
    let chest = world.get_mut::<Chest>(node).unwrap();
    chest.open = true;
    chest.lock = Some(Lock::Key { pins: 3, picked: true });
    chest.items.remove("taken");
    chest.items.insert("stowed".into(), Some(None));

    let items = BTreeMap::from([("added".into(), Some(Some(4))), ("stowed".into(), Some(None))]);
    for (lock, merged) in [(key(6), Lock::Key { pins: 6, picked: true }), (json!({ "Code": 7 }), Lock::Code(7))] {
        let expected = Chest { gold: 9, open: true, lock: Some(merged), items: items.clone() };
        for world in loaded_and_reloaded(&mut world, &file(9, lock, json!({ "taken": 2, "added": 4 }))) {
            assert_eq!(*world.get::<Chest>(node).unwrap(), expected);
        }
    }

    world.remove::<Chest>(node).unwrap();
    for world in loaded_and_reloaded(&mut world, &file(9, key(3), json!({}))) {
        assert!(!world.has::<Chest>(node));
    }
}

#[test]
fn a_migrated_component_stands_if_the_old_file_no_longer_fits_its_type() {
    let (mut world, node) = started(&chest_file(json!({ "gold": 5, "open": false, "items": {} })), "Chest");
    world.get_mut::<Chest>(node).unwrap().gold = 2;
    let mut later = World::new();
    later.register_with::<u32>("chest", Schema::new().version(2).migrate(1, |old: Chest| old.gold * 100)).unwrap();
    later.read_extra::<u32>("chest").unwrap();
    let load = Load { templates: &[chest_file(json!(500))], ..Load::new(Trust::Trusted) };
    later.load(&world.save(Geometries::Named).unwrap(), load).unwrap();
    assert_eq!(*later.get::<u32>(node).unwrap(), 200);
}

/// Adds a clip that raises some nodes by a metre a second.
fn raising<'a>(scene: &'a mut SceneBuilder, name: &str, nodes: &[u32]) -> &'a mut SceneBuilder {
    let rise = lift().clips[0].channels[0].clone();
    let channels = nodes.iter().map(|&node| Channel { node, ..rise.clone() }).collect();
    scene.scene().clips.push(Clip::new(Some(name.into()), channels));
    scene
}

#[test]
fn a_dynamic_body_whose_clip_is_gone_is_let_go_where_it_is() {
    let file = |clip| version(|scene| raising(scene.node("Crate", Vec3::ZERO).body(BodyDesc::DYNAMIC), clip, &[0]));
    let (mut world, node) = started(&file("rise"), "Crate");
    world.play(node, "rise", Play::default()).unwrap();
    run(&mut world, 60);
    for mut world in loaded_and_reloaded(&mut world, &file("other")) {
        assert_near(place(&world, "Crate"), Vec3::Y);
        run(&mut world, 30);
        assert!(place(&world, "Crate").y < 0.0);
    }
}

#[test]
fn what_was_under_a_removed_node_stays_where_a_clip_had_it() {
    let arm = version(|scene| raising(scene.node("Arm", Vec3::ZERO), "wave", &[0]));
    let with_hand =
        version(|scene| raising(scene.node("Arm", Vec3::ZERO).node("Hand", Vec3::ZERO).under("Arm"), "wave", &[0, 1]));
    let (mut world, hand) = started(&with_hand, "Hand");
    let mut sword = SceneBuilder::new("sword");
    sword.node("Blade", Vec3::X).collider(ShapeDesc::cube(0.1), ColliderDesc::default());
    for held in [world.spawn(&sword.build().unwrap(), Vec3::ZERO), world.create_node("Glow", Vec3::ZERO)] {
        world.set_parent(held.unwrap(), Some(hand)).unwrap();
    }
    world.play(hand, "wave", Play::default()).unwrap();
    run(&mut world, 60);

    // A save lacks the hand's keyframes, so what has no collider keeps only the arm's part of the movement.
    for (mut world, glow_height) in loaded_and_reloaded(&mut world, &arm).into_iter().zip([1.0, 2.0]) {
        assert_near(place(&world, "Blade"), Vec3::new(1.0, 2.0, 0.0));
        assert_near(place(&world, "Glow"), Vec3::Y * glow_height);
        run(&mut world, 30);
        assert_near(place(&world, "Blade"), Vec3::new(1.0, 2.5, 0.0));
    }
}

#[test]
fn a_component_that_became_a_resource_is_named_as_that() {
    let mut with_component = World::new();
    with_component.register::<u32>("score").unwrap();
    let node = with_component.create_node("Player", Vec3::ZERO).unwrap();
    with_component.insert(node, 5_u32).unwrap();
    let mut with_resource = World::new();
    with_resource.register_resource::<u32>("score").unwrap();
    *with_resource.resource_mut::<u32>().unwrap() = 6;

    let saves = [&with_component, &with_resource].map(|world| world.save(Geometries::Named).unwrap());
    for (world, save, now) in
        [(&mut with_resource, &saves[0], "resource"), (&mut with_component, &saves[1], "component")]
    {
        let error = world.load(save, Load::new(Trust::Trusted)).unwrap_err().to_string();
        assert!(error.contains(&format!("\"score\", which is now registered as a {now}")), "{error}");
        assert!(!error.contains("drop_unknown_components"), "{error}");
    }
}
