use ridge_asset::{Scene, SceneBuilder, Template};
use ridge_data::stored::{Format, HEADER};
use ridge_data::{ColliderDesc, MeshDesc, ShapeDesc, Vec2, Vec3};
use ridge_physics::{PhysicsServer, QueryFilter, SOLVER_TAG};

use crate::documents::*;

fn source() -> Template {
    load(furnished().to_string()).unwrap()
}

/// Every field but the names of the scenes in the source's file.
fn contents(template: &Template) -> String {
    format!("{:?}", Scene { scenes: Vec::new(), ..Scene::clone(template) })
}

fn resealed(mut file: Vec<u8>) -> Vec<u8> {
    Format { name: "", magic: *b"RIDGESCN", version: 1, max_bytes: u64::MAX }.seal(&mut file).unwrap();
    file
}

#[test]
fn a_compiled_scene_is_its_source_and_compiles_to_the_same_bytes() {
    let file = source().compile().unwrap();
    let compiled = load(file.clone()).unwrap();
    assert_eq!((contents(&compiled), compiled.hash()), (contents(&source()), source().hash()));
    assert_eq!([source(), compiled].map(|template| template.compile().unwrap()), [file.clone(), file.clone()]);

    let bare = assets(file).without_textures().load("a/cart.gltf").wait().unwrap();
    assert_eq!((bare.textures.len(), bare.hash()), (0, source().hash()));
}

#[test]
fn version_1_still_opens() {
    assert_eq!(contents(&load(*include_bytes!("files/scene-v1.ridge")).unwrap()), contents(&source()));
}

#[test]
fn under_another_solver_the_structures_are_built_again() {
    let mut file = source().compile().unwrap();
    let tag = file.windows(SOLVER_TAG.len()).position(|text| text == SOLVER_TAG.as_bytes()).unwrap();
    file[tag] = b'x';
    assert_eq!(load(resealed(file)).unwrap().compile(), source().compile());
}

#[test]
fn any_damage_is_detected() {
    let file = source().compile().unwrap();
    for at in 8..file.len() {
        let mut damaged = file.clone();
        damaged[at] ^= 0x10;
        assert!(load(damaged).is_err(), "byte {at}");
        assert_refused(load(&file[..at]), "truncated");
    }
}

#[test]
fn forged_contents_cause_no_panic_in_loading_or_in_queries() {
    let (ground, mut scene) = (MeshDesc::grid(Vec2::splat(4.0), 3, 3), SceneBuilder::new("terrain"));
    let terrain = ShapeDesc::Mesh { triangles: ground.triangles().collect(), vertices: ground.positions };
    scene.collider(terrain, ColliderDesc::default());
    scene.collider(ShapeDesc::Hull { points: MeshDesc::cuboid(Vec3::ONE).positions }, ColliderDesc::default());
    let (files, mut opened) = ([source(), scene.build().unwrap()].map(|template| template.compile().unwrap()), 0);
    for seed in seeds(4000) {
        let mut file = files[seed as usize % 2].clone();
        mutate(&mut file, HEADER, &mut fastrand::Rng::with_seed(seed));
        let template = match load(resealed(file)) {
            Ok(template) => template,
            Err(cause) => {
                assert!(!cause.cause.contains("panic"), "seed {seed}: {cause}");
                continue;
            }
        };
        let mut physics = PhysicsServer::new();
        template.geometries().for_each(|built| _ = physics.add_collider(None, built.clone(), ColliderDesc::default()));
        let ball = physics.create_body(Default::default(), Vec3::new(0.2, 0.3, 0.0)).unwrap();
        physics.add_collider(Some(ball), ShapeDesc::cube(0.8), ColliderDesc::default()).unwrap();
        ridge_physics::Host::step(&mut physics);
        physics.queries().cast_ray(Vec3::new(0.1, 5.0, 0.1), Vec3::NEG_Y, 10.0, QueryFilter::default()).unwrap();
        opened += usize::from(template.bounds().is_none_or(|bounds| !bounds.min.is_nan()));
    }
    assert!(opened > 0);
}
