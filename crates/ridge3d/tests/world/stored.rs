//! Files that earlier versions of Ridge wrote. Each `.txt` is what that version said of the save beside it.

use std::collections::BTreeMap;
use std::fmt::Write;

use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::saves::fuzz_save;
use crate::scene::*;

const V3_MIXED: &[u8] = include_bytes!("stored/v3-mixed.snap");
const V3_NAMED: &[u8] = include_bytes!("stored/v3-named.snap");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Item {
    #[default]
    Key,
    Potion(f32),
    Sword {
        sharpness: u8,
        name: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Inventory {
    counts: BTreeMap<String, u32>,
    items: Vec<Item>,
    equipped: Option<Item>,
    map: Vec<u8>,
    home: Vec3,
}

fn with_inventories() -> World {
    let mut world = registered();
    world.register::<Inventory>("inventory").unwrap();
    world
}

fn yard_file() -> Template {
    edited_yard(&[])
}

fn edited_yard(edits: &[(&str, &str)]) -> Template {
    let text = edits.iter().fold(include_str!("stored/yard.gltf").to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    Assets::from_memory([("yard.gltf", text.into_bytes())]).load("yard.gltf").wait().unwrap()
}

#[track_caller]
fn assert_described_by(world: &World, expected: &str) {
    let found = describe(world);
    for (found, expected) in found.lines().zip(expected.lines()) {
        assert_eq!(found, expected);
    }
    assert_eq!(found.lines().count(), expected.lines().count());
}

/// All that can be asked of a world, with poses to a tenth of a millimetre.
fn describe(world: &World) -> String {
    let physics = world.physics();
    let mut text = format!("tick {} time {:.4} {:?}\n", world.tick(), world.time(), world.resource::<Score>().unwrap());
    let rounded = |vector: Vec3| (vector * 1e4).round() / 1e4 + Vec3::ZERO;
    for node in world.nodes() {
        let place = world.world_transform(node).unwrap();
        let (position, forward) = (rounded(place.translation), rounded(place.rotation * Vec3::Z));
        write!(text, "{node:?} {:?} under {:?}", world.name(node).unwrap(), world.parent(node).unwrap()).unwrap();
        write!(text, " at {position} {forward} {} {}", rounded(place.scale), world.is_visible(node).unwrap()).unwrap();
        write!(text, " {:?} {:?}", world.key(node).unwrap(), world.playing(node).ok().flatten()).unwrap();
        write!(text, " {:?}", world.source(node).unwrap().and_then(|(_, source)| source.mesh)).unwrap();
        writeln!(text, " {:?} {:?}", world.get::<Health>(node).ok(), world.get::<Inventory>(node).ok()).unwrap();
    }
    for body in physics.bodies() {
        let Motion { pose, linear_velocity, angular_velocity, .. } = *physics.motion(body).unwrap();
        let numbers = [pose.translation, linear_velocity, angular_velocity].map(rounded);
        writeln!(text, "{body:?} {numbers:?} {:?}", physics.body(body).unwrap().mass).unwrap();
    }
    for collider in physics.colliders() {
        let position = rounded(physics.collider_pose(collider).unwrap().translation);
        let (party, friction) =
            (physics.party(collider).unwrap(), physics.collider(collider).unwrap().surface.friction);
        writeln!(text, "{collider:?} of {:?} at {position} {friction}", world.node_of(party)).unwrap();
    }
    for joint in physics.joints() {
        writeln!(text, "{joint:?} {:?}", physics.joint_bodies(joint).unwrap()).unwrap();
    }
    for agent in world.nav().agents() {
        let state = world.nav().agent_state(agent).unwrap();
        writeln!(text, "{agent:?} at {} to {:?} {:?}", state.position, state.goal, state.status).unwrap();
    }
    text
}

fn add_up(world: &mut World, inputs: &[u8]) -> Result<()> {
    world.resource_mut::<Score>().map(|score| score.0 += inputs.iter().map(|&input| u32::from(input)).sum::<u32>())
}

#[test]
fn mixed_saves_of_versions_3_and_4_open_whole_and_go_on() {
    let saves = [V3_MIXED, include_bytes!("stored/v4-mixed.snap")];
    for (save, trust) in saves.into_iter().flat_map(|save| [(save, Trust::Trusted), (save, Trust::Untrusted)]) {
        let mut world = with_inventories();
        world.load(save, Load { templates: &[yard_file()], ..Load::new(trust) }).unwrap();
        assert_described_by(&world, include_str!("stored/v3-mixed.txt"));

        // A force of 600 N on a kilogram, and a signal, were waiting for the next step.
        let pushed = world.body(world.find("Pushed").unwrap()).unwrap();
        world.step();
        assert!((world.physics().motion(pushed).unwrap().linear_velocity.x - 10.0).abs() < 0.01);
        let is_shot = |news: &News| matches!(&news.event.what, What::Signal { name, .. } if name == "shot");
        assert_eq!(world.news().iter().filter(|news| is_shot(news)).count(), 1);

        let player = world.body(world.find("Player").unwrap()).unwrap();
        assert!(world.physics_mut().move_character(player, Vec3::NEG_Y * 0.1).unwrap().ground.is_some());
        run(&mut world, 240);
        assert_near(place(&world, "Fading/Deck"), Vec3::new(4.0, 0.0, -12.0));
        assert!(place(&world, "Walker").distance(Vec3::X * 5.0) < 0.06);
        assert!(place(&world, "Ghost").distance(Vec3::NEG_X * 5.0) < 0.06);

        // The clip had made its body kinematic.
        world.stop(world.find("Hoisted").unwrap(), 0.0).unwrap();
        run(&mut world, 120);
        assert!(place(&world, "Hoisted/Deck").y < 0.2);
    }
}

#[test]
fn a_save_of_version_3_finds_its_scene_in_a_file() {
    let mut world = with_inventories();
    let load = Load { templates: &[yard_file()], ..Load::new(Trust::Trusted) };
    world.load(V3_NAMED, load).unwrap();
    assert_described_by(&world, include_str!("stored/v3-named.txt"));
}

#[test]
fn a_recorded_match_with_a_late_joiner_replays() {
    let recording = Recording::from_bytes(include_bytes!("stored/v1-match.rec")).unwrap();
    let (mut world, last) = (with_inventories(), *recording.ticks().end());
    assert_eq!(recording.other_engine(), Some("an earlier Ridge"));
    let mut replay = Replay::new(recording, &[]);
    replay.seek(&mut world, last, add_up).unwrap();
    assert_eq!(replay.first_drift(), None);

    // The cube has just landed, and how far it rocks is the solver's own affair.
    let cube_lines = ["Node 3v", "Node 4v", "Body 0v", "Collider 1v"];
    let without_cube = |text: &str| {
        let kept = text.lines().filter(|line| !cube_lines.iter().any(|start| line.starts_with(start)));
        kept.map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(without_cube(&describe(&world)), without_cube(include_str!("stored/v1-match.txt")));
    assert_near(place(&world, "Cube"), Vec3::Y * 0.5);
    assert_near(place(&world, "Cube/Tag"), Vec3::Y * 1.5);
}

#[test]
fn a_save_of_version_3_keeps_its_values_on_a_scene_that_imports_otherwise() {
    let yard = edited_yard(&[(r#""worth": 5"#, r#""worth": 6"#), ("[-2, 0.75, -2]", "[-2, 0.75, -2.5]")]);
    let mut world = with_inventories();
    let load = Load { templates: &[yard], ..Load::new(Trust::Trusted) };
    assert_refused(world.load(V3_NAMED, Load { exact: true, ..load }), "yard.gltf");
    let loaded = world.load(V3_NAMED, load).unwrap();
    assert_eq!(loaded.patched[0].matched.len(), 4);
    assert_described_by(&world, include_str!("stored/v3-named.txt"));
}

fn yard_with_a_statue_for_its_wall() -> Template {
    edited_yard(&[("Wall-convcol", "Statue-convcol"), (r#""nodes": [0, 1, 2, 3]"#, r#""nodes": [3, 2, 1, 0]"#)])
}

#[test]
fn a_save_of_version_3_is_matched_by_the_names_of_its_nodes() {
    let mut world = with_inventories();
    let load = Load { templates: &[yard_with_a_statue_for_its_wall()], ..Load::new(Trust::Trusted) };
    let [patched] = &world.load(V3_NAMED, load).unwrap().patched[..] else { panic!("one scene has changed") };
    assert_eq!(patched.added, [world.find("Statue-convcol").unwrap()]);
    assert_eq!((patched.matched.len(), &*patched.removed[0].1), (3, "Wall-convcol"));
    assert_near(place(&world, "Barrel-rigid"), Vec3::new(4.0, 1.1, -4.0));
    assert_eq!(world.physics().colliders().count(), 4);

    // The barrel stays on the lift, which rises by 2.3 m.
    world.play(world.find("yard.gltf").unwrap(), "lift", Play::default()).unwrap();
    run(&mut world, 119);
    assert!((place(&world, "Barrel-rigid").y - 3.4).abs() < 0.1);
}

#[test]
fn a_save_of_version_3_loses_a_collider_that_its_scene_has_lost() {
    let mut yard = asset::Scene::clone(&yard_file());
    yard.nodes[1].colliders.clear();
    let mut world = with_inventories();
    let load = |world: &mut World, yard: &asset::Scene| {
        world.load(V3_NAMED, Load { templates: &[Template::new(yard.clone()).unwrap()], ..Load::new(Trust::Trusted) })
    };
    load(&mut world, &yard).unwrap();
    assert_eq!(
        (world.physics().colliders().count(), world.colliders(world.find("Wall-convcol").unwrap()).unwrap()),
        (3, &[][..])
    );

    for node in &mut yard.nodes {
        node.colliders.clear();
    }
    assert_refused(load(&mut with_inventories(), &yard), "fitted");
}

#[test]
fn an_embedded_save_of_version_3_keeps_its_components_on_a_changed_scene() {
    let mut world = with_inventories();
    world.register::<u32>("worth").and(world.read_extra::<u32>("worth")).unwrap();
    let yard = edited_yard(&[("[-2, 0.75, -2]", "[-2, 0.75, -2.5]")]);
    let save = include_bytes!("stored/v3-embedded.snap");
    let loaded = world.load(save, Load { templates: &[yard], ..Load::new(Trust::Trusted) }).unwrap();
    assert_eq!(loaded.patched.len(), 1);
    assert_near(place(&world, "Wall-convcol"), Vec3::new(-2.0, 0.75, -2.5));
    assert_eq!(*world.get::<u32>(world.find("Barrel-rigid").unwrap()).unwrap(), 1);
}

#[test]
fn a_despawned_node_of_version_3_stays_gone_and_hides_no_new_one() {
    let names_on = |yard: Template| {
        let mut world = World::new();
        let load = Load { templates: &[yard], ..Load::new(Trust::Trusted) };
        world.load(include_bytes!("stored/v3-no-wall.snap"), load).unwrap();
        ["Wall-convcol", "Statue"].map(|name| world.find(name).is_ok())
    };
    assert_eq!(names_on(edited_yard(&[("[4, 1.5, -4]", "[4, 1.6, -4]")])), [false, false]);
    let statue = (r#"{"worth": 5}}"#, r#"{"worth": 5}}, {"name": "Statue"}"#);
    assert_eq!(names_on(edited_yard(&[statue, ("[0, 1, 2, 3]", "[0, 1, 2, 3, 4]")])), [false, true]);
    // Either of the two could be the one that was despawned.
    let before_the_wall = (r#"{"name": "Wall"#, r#"{"name": "Statue"}, {"name": "Wall"#);
    assert_eq!(names_on(edited_yard(&[before_the_wall, ("[0, 1, 2, 3]", "[0, 1, 2, 3, 4]")])), [true, true]);
}

#[test]
fn fuzzed_saves_of_version_3_are_refused_or_make_a_world_that_runs() {
    fuzz_save(V3_MIXED, &[yard_file()], with_inventories, seeds(1500));
    fuzz_save(V3_NAMED, &[yard_with_a_statue_for_its_wall()], with_inventories, seeds(2000));
    fuzz_save(include_bytes!("stored/v4-mixed.snap"), &[yard_file()], with_inventories, seeds(1500));
}
