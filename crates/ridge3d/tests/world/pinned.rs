//! Mixed scenes whose outcome is pinned, so that no change of behaviour passes unseen.
//!
//! Peers and saves rely on equal solver tags meaning equal steps. If a pin moves on purpose, change `SOLVER_TAG` too.

use std::hash::Hasher;

use ridge3d::physics::CharacterDesc;
use ridge3d::*;

use crate::scene::*;

const PINNED_SOLVER_TAG: &str = "rapier 0.36.1, parking 7";

struct Pin {
    name: &'static str,
    scene: fn() -> World,
    /// Of every node's pose and every event in each tick. It does not depend on how the state is laid out.
    trajectory: u64,
    checksum: u64,
}

const PINS: &[Pin] = &[
    Pin { name: "stacks", scene: stacks, trajectory: 0xd86f60793f3e1d54, checksum: 0x352f6766b220d097 },
    Pin { name: "joints", scene: joints, trajectory: 0x440e548b7e3014d7, checksum: 0x88abb818f76903c9 },
    Pin { name: "edits", scene: edits, trajectory: 0x38093af4ac5ae2cc, checksum: 0x38f2b18c881be915 },
    Pin { name: "terrain", scene: terrain, trajectory: 0x3b8d7bc85ef0b25d, checksum: 0xfa50adb2d872bfa7 },
    Pin { name: "lifts", scene: lifts, trajectory: 0xd3ffdc2d37b9aa1d, checksum: 0xf827186d8d9d22fb },
    Pin { name: "characters", scene: characters, trajectory: 0x165fb83a97dc4ebf, checksum: 0xfa612f87463b63c5 },
    #[cfg(feature = "nav")]
    Pin {
        name: "agents",
        scene: || crate::navigation::walking().0,
        trajectory: 0xfab365f3ad03a71d,
        checksum: 0x19438841d32b2898,
    },
];

fn stacks() -> World {
    let mut world = with_floor();
    for index in 0..12 {
        let position = Vec3::new((index / 4) as f32 * 1.5 + (index % 4) as f32 * 0.2, 0.6 + (index % 4) as f32, 0.0);
        let node = world.spawn_keyed(&cube(), position, Key(1, index)).unwrap();
        let points = world.random().below(100);
        world.insert(node, Health { points, hurt_by: node }).unwrap();
    }
    world.resource_mut::<Score>().unwrap().0 = 7;
    world.layer("crates").unwrap();
    world
}

fn joints() -> World {
    let mut world = with_floor();
    world.spawn(&pendulum(), Vec3::Y * 1.5).unwrap();
    let root = world.spawn(&cube(), Vec3::new(-1.0, 0.5, 0.0)).unwrap();
    let body = world.body(root).unwrap();
    let motor = JointDesc::hinge().between(Vec3::new(-1.0, 0.8, 0.0), Vec3::ZERO);
    world.physics_mut().create_joint(None, Some(body), motor.with_motor(Motor::spin(Axes::ABOUT_X, 2.0))).unwrap();
    world
}

/// Reparenting, rescaling, despawning and reloading, among sleepers.
fn edits() -> World {
    let mut world = stacks();
    run(&mut world, 150);
    let [first, second, third] = [0, 5, 10].map(|index| world.find_key(Key(1, index)).unwrap());
    let turned = Transform { rotation: Quat::from_rotation_y(0.5), scale: Vec3::splat(0.1), ..(Vec3::Y * 6.0).into() };
    let slab = world.spawn(&floor(), turned).unwrap();
    world.set_parent(slab, Some(world.find_in(first, "Cube").unwrap())).unwrap();
    world.despawn(second).unwrap();
    world.set_transform(third, Transform { scale: Vec3::splat(2.0), ..Transform::from_xyz(6.0, 3.0, 0.0) }).unwrap();
    world.replace_template(world.find_key(Key(1, 11)).unwrap(), &pendulum()).unwrap();
    world
}

fn terrain() -> World {
    let heights = (0..17 * 17).map(|index| (index % 5 + index % 3) as f32 * 0.1).collect();
    let field = ShapeDesc::HeightField { columns: 17, heights, size: Vec2::splat(16.0) };
    let mut scene = SceneBuilder::new("terrain");
    scene.node("Ground", Vec3::ZERO).collider(field, ColliderDesc::default());
    scene.node("Zone", Vec3::Y).collider(ShapeDesc::cube(3.0), ColliderDesc { sensor: true, ..Default::default() });
    let shapes = [ShapeDesc::Sphere { radius: 0.3 }, ShapeDesc::capsule(0.6, 0.2), ShapeDesc::cylinder(0.5, 0.3)];
    for (index, shape) in shapes.into_iter().enumerate() {
        scene.node("Thing", Vec3::new(index as f32 - 1.0, 4.0, 0.3));
        scene.collider(shape, ColliderDesc::default()).body(BodyDesc::DYNAMIC);
    }
    let mut world = World::new();
    world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
    world
}

fn lifts() -> World {
    let mut world = with_floor();
    let lift = world.spawn(&lift(), Vec3::Y * 0.2).unwrap();
    world.spawn(&cube(), Vec3::Y).unwrap();
    world.play(lift, "cubic", Play::default()).unwrap();
    run(&mut world, 40);
    world.play(lift, "linear", Play { fade: 0.5, ..Play::default() }).unwrap();
    world
}

fn characters() -> World {
    let mut world = stacks();
    let body = world.physics_mut().create_character(CharacterDesc::default(), Vec3::NEG_X * 2.0).unwrap();
    let player = world.create_node("Player", Vec3::ZERO).unwrap();
    world.attach_body(player, body).unwrap();
    for _ in 0..60 {
        world.physics_mut().move_character(body, Vec3::new(0.05, -0.05, 0.002)).unwrap();
        world.step();
    }
    world
}

/// FNV-1a, which no upgrade of the standard library can change.
struct Fnv(u64);

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

fn trajectory(world: &mut World) -> u64 {
    let mut hasher = Fnv(0xcbf2_9ce4_8422_2325);
    for _ in 0..100 {
        world.step();
        for node in world.nodes() {
            let Transform { translation, rotation, scale } = world.world_transform(node).unwrap();
            let numbers = [&translation.to_array()[..], &rotation.to_array(), &scale.to_array()].concat();
            // Adding zero makes the two zeros one.
            numbers.iter().for_each(|number| hasher.write(&(number + 0.0).to_le_bytes()));
        }
        for event in world.events() {
            hasher.write(format!("{:?}", event.what).as_bytes());
        }
    }
    hasher.finish()
}

#[test]
fn the_pinned_scenes_end_as_they_did() {
    let mut moved = Vec::new();
    for pin in PINS {
        let mut world = (pin.scene)();
        let (trajectory, checksum) = (trajectory(&mut world), world.checksum());
        if (trajectory, checksum) != (pin.trajectory, pin.checksum) {
            moved.push(format!("{}: trajectory: {trajectory:#018x}, checksum: {checksum:#018x}", pin.name));
        }
    }
    assert!(moved.is_empty(), "behaviour has changed, so it needs a new solver tag and pins:\n{}", moved.join("\n"));
    assert_eq!(ridge_physics::SOLVER_TAG, PINNED_SOLVER_TAG, "pin the scenes again under the new tag");
}
