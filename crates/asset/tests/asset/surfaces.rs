//! Static friction and one-sided planes from glTF, and surfaces in stored scenes.

use ridge_asset::{SceneBuilder, Template};
use ridge_data::stored::{HEADER, Sections};
use ridge_data::{ColliderDesc, ShapeDesc, Surface, Vec3};
use serde_json::{Value, json};

use crate::documents::*;

/// The collider of a file that has one, made of this plane and this material.
fn imported(plane: Value, material: Value, scale: [f32; 3]) -> ColliderDesc {
    let collider = json!({ "geometry": { "shape": 0 }, "physicsMaterial": 0 });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "scale": scale, "extensions": { "KHR_physics_rigid_bodies": { "collider": collider } } }],
        "extensions": {
            "KHR_implicit_shapes": { "shapes": [{ "type": "plane", "plane": plane }] },
            "KHR_physics_rigid_bodies": { "physicsMaterials": [material] },
        },
    });
    load(document.to_string()).unwrap().nodes[0].colliders[0].desc
}

#[test]
fn static_friction_is_kept_where_it_is_the_greater() {
    let frictions = |material| {
        let surface = imported(json!({}), material, [1.0; 3]).surface;
        (surface.static_friction, surface.friction)
    };
    assert_eq!(frictions(json!({ "staticFriction": 1.0, "dynamicFriction": 0.5 })), (Some(1.0), 0.5));
    assert_eq!(frictions(json!({ "staticFriction": 0.5, "dynamicFriction": 0.5 })), (None, 0.5));
    assert_eq!(frictions(json!({ "dynamicFriction": 0.1 })), (None, 0.1));
}

#[test]
fn a_bounded_plane_is_solid_from_its_front_unless_it_is_double_sided() {
    let side = |plane, scale| imported(plane, json!({}), scale).solid_side;
    assert_eq!(side(json!({ "sizeX": 4, "sizeZ": 4 }), [1.0; 3]), Some(Vec3::Y));
    assert_eq!(side(json!({ "sizeX": 4 }), [1.0, 2.0, 1.0]), Some(Vec3::Y));
    assert_eq!(side(json!({ "sizeX": 4, "sizeZ": 4, "doubleSided": true }), [1.0; 3]), None);
    assert_eq!(side(json!({}), [1.0; 3]), None);
}

#[test]
fn surfaces_are_hashed_and_stored_only_by_a_scene_that_has_them() {
    let scene = |desc| {
        let mut scene = SceneBuilder::new("belt");
        scene.node("Belt", Vec3::ZERO).collider(ShapeDesc::cube(1.0), ColliderDesc::default());
        scene.collider(ShapeDesc::cube(2.0), desc).build().unwrap()
    };
    let surface =
        Surface { static_friction: Some(0.9), rolling_resistance: 0.1, velocity: Vec3::X, ..Surface::default() };
    let desc = ColliderDesc { surface, solid_side: Some(Vec3::Z), ..Default::default() };
    let plain = scene(ColliderDesc::default());
    let source = scene(desc);
    assert_ne!(source.hash(), plain.hash());
    assert!(Sections::new(&plain.compile().unwrap()[HEADER..]).unwrap().bytes("surfaces").is_none());

    let geometry = |hash| source.geometries().find(|geometry| geometry.hash() == hash).cloned();
    let packed = [source.pack(), source.pack_without_looks(), source.pack_outline()];
    let unpacked = packed.map(|bytes| Template::unpack("belt", bytes.into(), geometry).unwrap());
    for stored in unpacked.into_iter().chain([load(source.compile().unwrap()).unwrap()]) {
        let descs: Vec<_> = stored.nodes[0].colliders.iter().map(|collider| collider.desc).collect();
        assert_eq!((descs, stored.hash()), (vec![ColliderDesc::default(), desc], source.hash()));
    }
}
