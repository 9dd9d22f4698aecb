//! Saves on later versions of their scenes.

use ridge3d::*;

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
        scene.current().data = data_with(self.guard_health);
        scene.scene().from_file = true;
        scene.build().unwrap()
    }
}

fn data_with(health: u32) -> Option<std::sync::Arc<NodeData>> {
    let json = format!(
        r#"{{"asset":{{"version":"2.0"}},"scenes":[{{"nodes":[0]}}],"nodes":[{{"extras":{{"health":{health}}}}}]}}"#
    );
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
