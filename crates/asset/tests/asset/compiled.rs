//! Compiled and packed scenes, of every version.

use ridge_asset::{BareScene, Scene, SceneBuilder, Template};
use ridge_data::stored::{Format, HEADER, SectionWriter, Sections};
use ridge_data::{ColliderDesc, ContentHash, ErrorKind, MeshDesc, ShapeDesc, Vec2, Vec3};
use ridge_physics::{Geometry, PhysicsServer, QueryFilter, SOLVER_TAG};

use crate::documents::*;

const VERSION_1: &[u8] = include_bytes!("files/scene-v1.ridge");
const VERSION_2: &[u8] = include_bytes!("files/scene-v2.ridge");

fn source_geometry(hash: ContentHash) -> Option<Geometry> {
    source().geometries().find(|geometry| geometry.hash() == hash).cloned()
}

fn source() -> Template {
    load(furnished().to_string()).unwrap()
}

/// Every field but the names of the scenes in the source's file.
fn contents(template: &Template) -> String {
    format!("{:?}", Scene { scenes: Vec::new(), ..Scene::clone(template) })
}

/// The file with a header that fits its body again, in the version that it had.
fn resealed(mut file: Vec<u8>) -> Vec<u8> {
    let version = file[8].into();
    Format { name: "", magic: *b"RIDGESCN", version, max_bytes: u64::MAX }.seal(&mut file).unwrap();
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
fn every_stored_version_opens() {
    for file in [VERSION_1, VERSION_2] {
        assert_eq!(contents(&load(file).unwrap()), contents(&source()));
    }
}

#[test]
fn without_node_data_the_hash_is_that_of_the_bare_scene_as_version_1_stored_it() {
    let (body, offset) = VERSION_1[HEADER..].split_last_chunk().unwrap();
    let manifest = &body[u64::from_le_bytes(*offset) as usize..];
    let (bare, rest): (BareScene, _) = postcard::take_from_bytes(manifest).unwrap();
    let stored_hash = ContentHash::of_bytes(&manifest[..manifest.len() - rest.len()]);
    assert_eq!(ContentHash::of(&source().bare()), stored_hash);
    assert_eq!(bare.into_template("cart", source_geometry).unwrap().hash(), stored_hash);
}

#[test]
fn a_packed_scene_is_its_source() {
    let unpacked = Template::unpack("a/cart.gltf", source().pack().into(), source_geometry).unwrap();
    let expected = Template::new(Scene { from_file: false, ..Scene::clone(&source()) }).unwrap();
    assert_eq!(contents(&unpacked), contents(&expected));
    assert_eq!(unpacked.pack(), source().pack());
    assert_eq!(Template::unpack("cart", source().pack().into(), |_| None).unwrap_err().kind(), ErrorKind::BadFile);
}

#[test]
fn a_scene_packed_without_looks_keeps_its_hash_and_its_node_data() {
    let source = source();
    let unpacked = Template::unpack("cart", source.pack_without_looks().into(), source_geometry).unwrap();
    assert_eq!(unpacked.hash(), source.hash());
    assert!(source.nodes.iter().any(|node| node.data.is_some()));
    for (node, original) in unpacked.nodes.iter().zip(&source.nodes) {
        assert_eq!(node.data, original.data);
        assert!(node.mesh.is_none() && node.skin.is_none() && node.light.is_none() && node.camera.is_none());
    }
    assert!(unpacked.meshes.is_empty() && unpacked.materials.is_empty() && unpacked.textures.is_empty());
    assert_eq!(unpacked.pack_without_looks(), source.pack_without_looks());
}

#[test]
fn what_the_frozen_records_lack_is_stored_in_sections_of_its_own() {
    let source = load(extended().to_string()).unwrap();
    let geometry = |hash| source.geometries().find(|geometry| geometry.hash() == hash).cloned();
    assert_eq!(contents(&load(source.compile().unwrap()).unwrap()), contents(&source));
    let unpacked = Template::unpack("a/cart.gltf", source.pack().into(), geometry).unwrap();
    assert_eq!(contents(&unpacked), contents(&source).replace("from_file: true", "from_file: false"));

    let bare = Template::unpack("cart", source.pack_without_looks().into(), geometry).unwrap();
    assert_eq!((bare.hash(), bare.nodes[1].hidden, bare.look_channels.len()), (source.hash(), true, 0));
    let textureless = assets(source.compile().unwrap()).without_textures().load("a/cart.gltf").wait().unwrap();
    assert_eq!(textureless.hash(), source.hash());
}

#[test]
fn an_optional_section_is_written_only_by_a_scene_that_needs_it() {
    let files = [source().compile().unwrap(), load(extended().to_string()).unwrap().compile().unwrap()];
    for tag in ["hidden nodes", "deformations", "camera aspects", "nearest mipmaps", "look channels"] {
        let has_section = |file: &Vec<u8>| Sections::new(&file[HEADER..]).unwrap().bytes(tag).is_some();
        assert_eq!(files.each_ref().map(has_section), [false, true], "{tag}");
    }
}

#[test]
fn a_section_from_a_later_release_is_refused_by_name() {
    let mut writer = SectionWriter(source().compile().unwrap());
    writer.bytes("weather", b"rain");
    assert_refused(load(resealed(writer.0)), "section \"weather\"");
}

#[test]
fn large_textures_share_the_bytes_of_the_file() {
    let mut scene = SceneBuilder::new("poster");
    let texture = ridge_data::TextureDesc::new(64, 64, ridge_data::ColorSpace::Srgb, vec![7; 64 * 64 * 4]).unwrap();
    scene.scene().textures.push(texture);
    let file = ridge_asset::Bytes::from(scene.build().unwrap().compile().unwrap());
    let loaded = ridge_asset::Assets::from_memory([("poster", file.clone())]).load("poster").wait().unwrap();
    assert!(file.as_ptr_range().contains(&loaded.textures[0].levels[0].as_ptr()));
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
    let ground = MeshDesc::grid(Vec2::splat(4.0), 3, 3);
    let mut scene = SceneBuilder::new("terrain");
    let terrain = ShapeDesc::Mesh { triangles: ground.triangles().collect(), vertices: ground.positions };
    scene.collider(terrain, ColliderDesc::default());
    scene.collider(ShapeDesc::Hull { points: MeshDesc::cuboid(Vec3::ONE).positions }, ColliderDesc::default());
    let extended = load(extended().to_string()).unwrap().compile().unwrap();
    let files = [source().compile().unwrap(), extended, scene.build().unwrap().compile().unwrap(), VERSION_1.to_vec()];
    let mut opened = 0;
    for seed in seeds(6000) {
        let mut file = files[seed as usize % files.len()].clone();
        mutate(&mut file, HEADER, &mut fastrand::Rng::with_seed(seed));
        let template = match load(resealed(file)) {
            Ok(template) => template,
            Err(cause) => {
                assert!(!cause.cause.contains("panic"), "seed {seed}: {cause}");
                assert!(matches!(cause.kind, ErrorKind::BadFile | ErrorKind::OverLimit), "seed {seed}: {cause}");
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
