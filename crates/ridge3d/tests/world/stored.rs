//! Files that earlier versions of Ridge wrote. Each `.txt` is what that version said of the save beside it.

use std::collections::BTreeMap;
use std::fmt::Write;

use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::scene::*;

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
    Assets::from_memory([("yard.gltf", &include_bytes!("stored/yard.gltf")[..])]).load("yard.gltf").wait().unwrap()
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
fn a_mixed_save_of_version_3_opens_whole_and_goes_on() {
    for trust in [Trust::Trusted, Trust::Untrusted] {
        let mut world = with_inventories();
        world
            .load(include_bytes!("stored/v3-mixed.snap"), Load { templates: &[yard_file()], ..Load::new(trust) })
            .unwrap();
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
    world.load(include_bytes!("stored/v3-named.snap"), load).unwrap();
    assert_described_by(&world, include_str!("stored/v3-named.txt"));
}

#[test]
fn a_recorded_match_with_a_late_joiner_replays() {
    let recording = Recording::from_bytes(include_bytes!("stored/v1-match.rec")).unwrap();
    let (mut world, last) = (with_inventories(), *recording.ticks().end());
    Replay::new(recording, &[]).seek(&mut world, last, add_up).unwrap();
    assert_described_by(&world, include_str!("stored/v1-match.txt"));
}
