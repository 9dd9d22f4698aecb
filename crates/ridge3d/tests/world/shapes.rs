//! Colliders are where their nodes are drawn, under shear and mirrors, and glTF's triggers and filters mean what they say.

use ridge3d::physics::QueryFilter;
use ridge3d::*;
use serde_json::{Value, json};

use crate::scene::*;

/// The height of whatever is under a point.
fn top_at(world: &World, x: f32, z: f32) -> Option<f32> {
    let hit = world.physics().queries().cast_ray(Vec3::new(x, 50.0, z), Vec3::NEG_Y, 100.0, QueryFilter::default());
    hit.unwrap().map(|hit| hit.point.y)
}

fn scaled(scale: Vec3) -> Transform {
    Transform { scale, ..Transform::IDENTITY }
}

/// The node's collider holds just those points that its matrix maps into the shape.
fn assert_covers(world: &World, node: NodeHandle, is_inside: impl Fn(Vec3) -> f32) {
    let matrix = world.world_matrix(node).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let local = (Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5) * 1.4;
        let found =
            world.physics().queries().closest_point(matrix.transform_point3(local), 1e-3, QueryFilter::default());
        let depth = is_inside(local);
        assert!(depth.abs() < 0.03 || found.unwrap().is_some() == (depth > 0.0), "{local} is {depth} inside");
    }
}

#[test]
fn a_collider_takes_on_shear_and_loses_it_again() {
    let in_cube = |point: Vec3| 0.5 - point.abs().max_element();
    let in_ball = |point: Vec3| 0.5 - point.length();
    let compound = ShapeDesc::Compound { parts: vec![(Pose::IDENTITY, ShapeDesc::cube(1.0))] };
    let shapes: [(_, &dyn Fn(Vec3) -> f32); 3] =
        [(ShapeDesc::cube(1.0), &in_cube), (ShapeDesc::Sphere { radius: 0.5 }, &in_ball), (compound, &in_cube)];
    for (shape, is_inside) in shapes {
        let mut scene = SceneBuilder::new("ramp");
        scene.node("Parent", scaled(Vec3::new(8.0, 1.0, -1.0)));
        let turned = Pose::new(Vec3::X, Quat::from_scaled_axis(Vec3::new(0.3, 0.8, 0.1)));
        scene.node("Ramp", turned).under("Parent").collider(shape, ColliderDesc::default());
        let mut world = World::new();
        world.spawn(&scene.build().unwrap(), Vec3::ZERO).unwrap();
        let [parent, ramp] = ["Parent", "Ramp"].map(|name| world.find(name).unwrap());
        assert_covers(&world, ramp, is_inside);

        let sheared = world.snapshot();
        let mut loaded = World::new();
        loaded.load(&world.save(Geometries::Embedded).unwrap(), Load::new(Trust::Untrusted)).unwrap();
        assert_eq!(loaded.checksum(), world.checksum());
        for world in [&mut loaded, &mut world] {
            for scale in [Vec3::new(1.0, 3.0, 0.5), Vec3::ONE] {
                world.set_transform(parent, scaled(scale)).unwrap();
                assert_covers(world, ramp, is_inside);
            }
        }
        world.restore(&sheared);
        assert_covers(&world, ramp, is_inside);
    }
}

#[test]
fn a_mirror_turns_a_height_field_round() {
    let heights = (0..12).map(|index| (index % 4 + 10 * (index / 4)) as f32 / 10.0).collect();
    let field = ShapeDesc::HeightField { columns: 4, heights, size: Vec2::new(3.0, 2.0) };
    let template = SceneBuilder::new("field").node("Field", Vec3::ZERO).solid(field, MaterialDesc::default()).build();
    let template = template.unwrap();
    for signs in [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [1.0, 1.0, -1.0], [-1.0, -1.0, -1.0]].map(Vec3::from) {
        let mut world = World::new();
        world.spawn(&template, scaled(signs)).unwrap();
        let found = top_at(&world, 1.2 * signs.x, 0.7 * signs.z).unwrap();
        assert!((found - 1.97 * signs.y).abs() < 1e-4, "{signs}: {found}");
    }
}

#[test]
fn a_mirror_turns_a_belt_and_a_solid_side_round() {
    let surface = Surface { velocity: Vec3::X, ..Surface::default() };
    let desc = ColliderDesc { surface, solid_side: Some(Vec3::Y), ..Default::default() };
    let belt = SceneBuilder::new("belt").node("Belt", Vec3::ZERO).collider(ShapeDesc::cube(1.0), desc).build().unwrap();
    let mut world = World::new();
    let root = world.spawn(&belt, scaled(Vec3::new(-1.0, 1.0, 1.0))).unwrap();
    let directions = |world: &World| {
        let desc = world.physics().collider(world.colliders(world.find("Belt").unwrap()).unwrap()[0]).unwrap();
        (desc.surface.velocity, desc.solid_side.unwrap())
    };
    assert_eq!(directions(&world), (Vec3::NEG_X, Vec3::Y));
    let longer = ShapeDesc::Box { size: Vec3::new(2.0, 1.0, 1.0) };
    let longer = SceneBuilder::new("belt").node("Belt", Vec3::ZERO).collider(longer, desc).build().unwrap();
    world.replace_template(root, &longer).unwrap();
    assert_eq!(directions(&world), (Vec3::NEG_X, Vec3::Y));
    world.set_transform(root, scaled(Vec3::new(1.0, -2.0, 1.0))).unwrap();
    assert_eq!(directions(&world), (Vec3::X, Vec3::NEG_Y));
}

fn physics(extension: Value) -> Value {
    json!({ "KHR_physics_rigid_bodies": extension })
}

/// Shape 0 is a cube of one metre, and shape 1 a small ball.
fn spawned(nodes: Value, roots: Value, filters: Value) -> World {
    let shapes =
        json!([{ "type": "box", "box": { "size": [1, 1, 1] } }, { "type": "sphere", "sphere": { "radius": 0.1 } }]);
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": roots }],
        "nodes": nodes,
        "extensions": {
            "KHR_implicit_shapes": { "shapes": shapes },
            "KHR_physics_rigid_bodies": { "collisionFilters": filters },
        },
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.gltf"), document.to_string()).unwrap();
    let mut world = World::new();
    world.spawn(&Assets::from_folder(folder.path()).load("scene.gltf").wait().unwrap(), Vec3::ZERO).unwrap();
    world
}

#[test]
fn a_compound_trigger_is_entered_once_and_left_once() {
    let part = |x: f32| json!({ "translation": [x, 0, 0], "extensions": physics(json!({ "trigger": { "geometry": { "shape": 0 } } })) });
    let compound = |parts: Value| physics(json!({ "trigger": { "nodes": parts } }));
    let motion = json!({ "linearVelocity": [6, 0, 0], "gravityFactor": 0 });
    let nodes = json!([
        { "name": "Zone", "scale": [2, 1, 1], "children": [1, 2], "extensions": compound(json!([1, 2])) },
        part(0.0),
        { "translation": [1, 0, 0], "children": [3, 4], "extensions": compound(json!([3, 4])) },
        part(0.0),
        part(1.0),
        {
            "name": "Ball",
            "translation": [-3, 0, 0],
            "extensions": physics(json!({ "motion": motion, "collider": { "geometry": { "shape": 1 } } })),
        },
    ]);
    let mut world = spawned(nodes, json!([0, 5]), json!([]));
    let mut crossings = Vec::new();
    for _ in 0..120 {
        world.step();
        for event in world.events() {
            assert_eq!(event.nodes, ["Zone", "Ball"].map(|name| world.find(name).ok()));
            crossings.push((event.what.clone(), place(&world, "Ball").x.round()));
        }
    }
    assert_eq!(crossings, [(What::Entered, -1.0), (What::Left, 5.0)]);
}

#[test]
fn collision_systems_follow_the_formula_of_the_extension() {
    for (floor, systems, lands) in [
        (json!({ "collideWithSystems": ["a"] }), json!(["a"]), true),
        (json!({ "collideWithSystems": ["a"] }), json!(["a", "b"]), false),
        (json!({ "collideWithSystems": ["a", "b", "c"] }), json!(["a", "b"]), true),
        (json!({ "notCollideWithSystems": ["a"] }), json!(["a", "b"]), true),
        (json!({ "notCollideWithSystems": ["a", "b"] }), json!(["a", "b"]), false),
    ] {
        let collider = |index: usize| json!({ "geometry": { "shape": index }, "collisionFilter": index });
        let ball = physics(json!({ "motion": {}, "collider": collider(1) }));
        let nodes = json!([
            { "extensions": physics(json!({ "collider": collider(0) })) },
            { "name": "Ball", "translation": [0, 1, 0], "extensions": ball },
        ]);
        let mut world = spawned(nodes, json!([0, 1]), json!([floor, { "collisionSystems": systems }]));
        run(&mut world, 60);
        assert_eq!(place(&world, "Ball").y > 0.0, lands, "{systems} on {floor}");
    }
}
