//! What the tests spawn.

use ridge3d::asset::SceneJoint;
use ridge3d::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub points: u32,
    pub hurt_by: NodeHandle,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u32);

pub fn floor() -> Template {
    let slab = ShapeDesc::Box { size: Vec3::new(40.0, 1.0, 40.0) };
    SceneBuilder::new("floor").node("Floor", Vec3::NEG_Y * 0.5).solid(slab, MaterialDesc::default()).build().unwrap()
}

/// A red cube with a body, and a "Tag" a metre above it.
pub fn cube() -> Template {
    let mut scene = SceneBuilder::new("cube");
    scene
        .node("Cube", Vec3::ZERO)
        .solid(ShapeDesc::cube(1.0), MaterialDesc::color(1.0, 0.0, 0.0))
        .body(BodyDesc::DYNAMIC);
    scene.node("Tag", Vec3::Y).under("Cube").build().unwrap()
}

pub fn pendulum() -> Template {
    let mut scene = SceneBuilder::new("pendulum");
    scene.node("Pivot", Vec3::ZERO);
    scene
        .node("Bob", Vec3::X)
        .collider(ShapeDesc::Sphere { radius: 0.2 }, ColliderDesc::default())
        .body(BodyDesc::DYNAMIC);
    scene.node("Hook", Vec3::NEG_X).under("Bob");
    scene.scene().joints.push(SceneJoint { nodes: [0, 2], desc: JointDesc::ball() });
    scene.build().unwrap()
}

/// A "Deck" with a collider and clips of two seconds, most of which raise it by two metres.
pub fn lift() -> Template {
    let mut scene = SceneBuilder::new("lift");
    scene.node("Deck", Vec3::ZERO).solid(ShapeDesc::Box { size: Vec3::new(3.0, 0.2, 3.0) }, MaterialDesc::default());
    let (rest, top) = (Vec3::ZERO, Vec3::Y * 2.0);
    for (name, interpolation, values) in [
        ("linear", Interpolation::Linear, vec![rest, top]),
        ("step", Interpolation::Step, vec![rest, top]),
        ("cubic", Interpolation::CubicSpline, vec![rest, rest, rest, rest, top, rest]),
        ("aside", Interpolation::Linear, vec![Vec3::X * 4.0; 2]),
    ] {
        let values = values.iter().flat_map(Vec3::to_array).collect();
        let channel =
            Channel { node: 0, property: Property::Translation, interpolation, times: vec![0.0, 2.0], values };
        scene.scene().clips.push(Clip::new(Some(name.into()), vec![channel]));
    }
    scene.build().unwrap()
}

pub fn registered() -> World {
    let mut world = World::new();
    world.register::<Health>("health").unwrap();
    world.register_resource::<Score>("score").unwrap();
    world
}

pub fn with_floor() -> World {
    let mut world = registered();
    world.spawn(&floor(), Vec3::ZERO).unwrap();
    world
}

/// Something of every sort, half a second into its fall.
pub fn busy() -> World {
    let (mut world, cube) = (with_floor(), cube());
    let lift = world.spawn(&lift(), Vec3::X * 5.0).unwrap();
    world.play(lift, "linear", Play::default()).unwrap();
    world.spawn(&pendulum(), Vec3::new(-4.0, 3.0, 0.0)).unwrap();
    for at in 0..3 {
        let place = Vec3::new(0.3, 1.1, 0.0) * at as f32 + Vec3::Y * 0.6;
        let node = world.spawn_keyed(&cube, place, Key(1, at)).unwrap();
        world.set_name(node, &format!("Crate {at}")).unwrap();
        world.insert(node, Health { points: 10 + at as u32, hurt_by: lift }).unwrap();
    }
    world.resource_mut::<Score>().unwrap().0 = 7;
    run(&mut world, 30);
    world
}

/// The checksum after each step.
pub fn run(world: &mut World, ticks: usize) -> Vec<u64> {
    let step = |_| {
        world.step();
        world.checksum()
    };
    (0..ticks).map(step).collect()
}

pub fn place(world: &World, path: &str) -> Vec3 {
    world.world_transform(world.find(path).unwrap()).unwrap().translation
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.distance(expected) < 0.02, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// More with `RIDGE_SEEDS`.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("RIDGE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
