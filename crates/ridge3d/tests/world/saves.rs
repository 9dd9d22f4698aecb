use ridge_data::stored::{Format, HEADER};
use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::scene::*;

/// The file with its length and checksum made right again, under any version.
fn resealed(mut file: Vec<u8>, version: u32) -> Vec<u8> {
    let magic = *file.first_chunk().unwrap();
    Format { name: "file", magic, version, max_bytes: u64::MAX }.seal(&mut file).unwrap();
    file
}

fn version_of(file: &[u8]) -> u32 {
    u32::from_le_bytes(*file[8..].first_chunk().unwrap())
}

/// The sections of a save or a recording, which follow its header and their own length.
pub fn sections(file: &[u8]) -> Vec<u8> {
    let (length, block) = file[HEADER..].split_first_chunk().unwrap();
    lz4_flex::block::decompress(block, u64::from_le_bytes(*length) as usize).unwrap()
}

/// A sound file of the same sort, with other sections.
pub fn with_sections(file: &[u8], sections: &[u8]) -> Vec<u8> {
    let length = (sections.len() as u64).to_le_bytes();
    resealed([&file[..HEADER], &length, &lz4_flex::block::compress(sections)].concat(), version_of(file))
}

/// Damages a byte or two.
pub fn mutate(mut bytes: Vec<u8>, seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..random.u8(1..3) {
        let at = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => drop(bytes.drain(at..=at)),
            1 => bytes.insert(at, random.u8(..)),
            2..5 => bytes[at] ^= 1 << random.u8(..8),
            _ => bytes[at] = random.choice([0, 1, 2, 0x7f, 0x80, 0xff]).unwrap(),
        }
    }
    bytes
}

/// Damages what is inside a save of any version, where its checksum would not let damage through.
fn mutate_save(save: &[u8], seed: u64) -> Vec<u8> {
    // Some damage goes to the compressed form.
    if version_of(save) >= 4 && !seed.is_multiple_of(8) {
        return with_sections(save, &mutate(sections(save), seed));
    }
    resealed([&save[..HEADER], &mutate(save[HEADER..].to_vec(), seed)].concat(), version_of(save))
}

/// Damaged copies of a save are refused and change nothing, or make a world that runs.
pub fn fuzz_save(save: &[u8], templates: &[Template], new_world: fn() -> World, seeds: std::ops::Range<u64>) {
    let mut opened = 0;
    for seed in seeds {
        let (file, mut world) = (mutate_save(save, seed), new_world());
        let exercise = std::panic::AssertUnwindSafe(|| {
            let differences = diff(save, &file, 3);
            let empty = world.checksum();
            if world.load(&file, Load { templates, ..Load::new(Trust::Untrusted) }).is_err() {
                return assert_eq!(world.checksum(), empty);
            }
            assert!(differences.unwrap().len() <= 3);
            opened += 1;
            run(&mut world, 3);
            for node in world.nodes().collect::<Vec<_>>() {
                if world.contains(node) {
                    world.world_transform(node).unwrap();
                    world.despawn(node).unwrap();
                }
            }
            world.step();
        });
        assert!(std::panic::catch_unwind(exercise).is_ok(), "seed {seed}");
    }
    assert!(opened > 0, "the fuzzer never got past the checks");
}

fn trusted() -> Load<'static> {
    Load::new(Trust::Trusted)
}

#[test]
fn fresh_and_used_worlds_resume_from_between_a_call_and_a_step() {
    let mut world = busy();
    let body = world.body(world.find("Crate 2/Cube").unwrap()).unwrap();
    world.physics_mut().apply_force(body, Vec3::X * 900.0, None).unwrap();
    world.despawn(world.find("Crate 0").unwrap()).unwrap();
    world.spawn(&cube(), Vec3::Y * 5.0).unwrap();
    let save = world.save(Geometries::Named).unwrap();
    let expected = run(&mut world, 90);
    for mut other in [registered(), world] {
        assert!(!other.load(&save, trusted()).unwrap().caches_rebuilt);
        assert_eq!(other.save(Geometries::Named).unwrap(), save);
        assert_eq!(run(&mut other, 90), expected);
    }
}

fn terrain(cells: u32) -> Template {
    let grid = MeshDesc::grid(Vec2::splat(cells as f32), cells, cells);
    let shape = ShapeDesc::Mesh { triangles: grid.triangles().collect(), vertices: grid.positions };
    let mut scene = SceneBuilder::new("terrain.glb");
    scene.node("Terrain", Vec3::ZERO).collider(shape, ColliderDesc::default()).scene().from_file = true;
    scene.build().unwrap()
}

#[test]
fn named_geometry_adds_no_bytes_and_must_be_supplied() {
    let on = |terrain: &Template| {
        let mut world = registered();
        world.spawn(terrain, Vec3::ZERO).and(world.spawn(&cube(), Vec3::Y * 0.5)).unwrap();
        run(&mut world, 5);
        world
    };
    let (small, large) = ([terrain(10)], [terrain(200)]);
    let saves = [&small, &large].map(|terrain| on(&terrain[0]).save(Geometries::Named).unwrap());
    // The cube touches other triangles, and that is all. The large terrain itself is over a megabyte.
    assert!(saves[1].len() < saves[0].len() + 1000, "{} and {}", saves[0].len(), saves[1].len());

    let mut world = registered();
    assert_refused(world.load(&saves[1], Load { templates: &small, exact: true, ..trusted() }), "terrain.glb");
    world.load(&saves[1], Load { templates: &large, ..trusted() }).unwrap();
    let mut bare = registered();
    bare.load(&world.save(Geometries::Embedded).unwrap(), trusted()).unwrap();
    assert_eq!(run(&mut bare, 30), run(&mut world, 30));
}

#[test]
fn a_bad_file_is_refused_with_its_cause_and_changes_nothing() {
    let mut world = busy();
    let save = world.save(Geometries::Named).unwrap();
    run(&mut world, 5);
    let before = world.save(Geometries::Named).unwrap();
    let with = |at: usize, byte: u8| [&save[..at], &[save[at] ^ byte], &save[at + 1..]].concat();
    for (file, cause) in [
        (with(500, 1), "damaged"),
        (save[..save.len() - 1].to_vec(), "truncated"),
        (Vec::new(), "truncated"),
        (with(19, 1), "oversized"),
        (resealed(save.clone(), 5), "upgrade"),
        (b"glTF and so on".to_vec(), "not a Ridge snapshot"),
        (include_bytes!("stored/v1.rec").to_vec(), "RIDGEREC"),
    ] {
        assert_refused(world.load(&file, trusted()), cause);
        assert_eq!(world.save(Geometries::Named).unwrap(), before);
    }
    assert_refused(World::new().load(&save, trusted()), "health");
    assert_refused(world.load_file("absent.snap", trusted()), "absent.snap");
}

#[test]
fn fuzzed_saves_are_refused_or_make_a_world_that_runs() {
    fuzz_save(&busy().save_for_peer().unwrap(), &[], registered, seeds(4000));
    fuzz_save(include_bytes!("stored/v1.snap"), &[], registered, seeds(1000));
}

#[track_caller]
fn assert_is_busy(world: &World) {
    let physics = world.physics();
    let counts =
        [world.nodes().count(), physics.bodies().count(), physics.colliders().count(), physics.joints().count()];
    assert_eq!((world.tick(), counts), (30, [17, 6, 6, 1]));
    for at in 0..3 {
        let node = world.find(&format!("Crate {at}")).unwrap();
        let health = world.get::<Health>(node).unwrap();
        assert_eq!((world.find_key(Key(1, at)), health.points), (Some(node), 10 + at as u32));
        assert_eq!(world.playing(health.hurt_by).unwrap().unwrap().time, 0.5);
    }
    assert_eq!(world.resource::<Score>().unwrap().0, 7);
    assert_near(place(world, "Deck"), Vec3::new(5.0, 0.5, 0.0));
}

#[test]
fn another_solvers_save_keeps_every_object() {
    let (original, mut world) = (busy(), registered());
    let save = original.save(Geometries::Named).unwrap();
    let mut file = sections(&save);
    let tag = file.windows(6).position(|bytes| bytes == b"rapier").unwrap();
    file[tag..tag + 6].copy_from_slice(b"sabre2");
    assert!(world.load(&with_sections(&save, &file), trusted()).unwrap().caches_rebuilt);
    assert_is_busy(&world);
    assert!(world.nodes().eq(original.nodes()) && world.physics().bodies().eq(original.physics().bodies()));
    assert_eq!(world.checksum(), original.checksum());
    run(&mut world, 60);
    assert!((place(&world, "Crate 0/Cube").y - 0.5).abs() < 0.05);
}

#[test]
fn a_save_opens_after_a_component_gains_a_field() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Armoured {
        armour: f32,
        points: u32,
        hurt_by: NodeHandle,
    }
    let mut world = World::new();
    world.register::<Armoured>("health").and(world.register_resource::<Score>("score")).unwrap();
    world.load(&busy().save(Geometries::Named).unwrap(), trusted()).unwrap();
    let health = world.get::<Armoured>(world.find("Crate 2").unwrap()).unwrap();
    assert_eq!((health.points, health.armour), (12, 0.0));
    assert!(world.contains(health.hurt_by));
}

#[test]
fn a_diff_names_the_object_the_field_and_both_values() {
    let mut world = busy();
    let before = world.save(Geometries::Named).unwrap();
    assert_eq!(diff(&before, &before, 9).unwrap(), []);
    world.get_mut::<Health>(world.find("Crate 1").unwrap()).unwrap().points = 3;
    let [difference] = &diff(&before, &world.save(Geometries::Named).unwrap(), 9).unwrap()[..] else { panic!() };
    assert!(difference.object.contains("Crate 1") && difference.field.contains("points"), "{difference}");
    assert_eq!(difference.values, ["11", "3"]);
}

pub fn add_up(world: &mut World, inputs: &[u32]) -> Result<()> {
    world.resource_mut::<Score>().map(|score| score.0 += inputs.iter().sum::<u32>())
}

#[test]
fn files_of_version_1_open() {
    let mut world = registered();
    world.load(include_bytes!("stored/v1.snap"), trusted()).unwrap();
    assert_is_busy(&world);

    let mut replay = Replay::new(Recording::from_bytes(include_bytes!("stored/v1.rec")).unwrap(), &[]);
    for (tick, score) in [(40, 62), (32, 10)] {
        replay.seek(&mut world, tick, add_up).unwrap();
        assert_eq!(world.resource::<Score>().unwrap().0, score);
    }
    assert!(replay.seek(&mut world, 41, add_up).is_err());
}

fn colors(world: &World) -> Vec<Vec4> {
    let drawn = world.nodes().filter_map(|node| world.source(node).unwrap()).filter(|(_, node)| node.mesh.is_some());
    drawn.map(|(template, _)| template.materials[0].base_color).collect()
}

#[test]
fn scenes_made_in_code_keep_their_looks_though_they_share_a_name() {
    let painted =
        |red| SceneBuilder::new("box").solid(ShapeDesc::cube(1.0), MaterialDesc::color(red, 0.0, 0.0)).build();
    let (templates, mut world) = ([0.25, 0.5, 0.25].map(|red| painted(red).unwrap()), World::new());
    templates.iter().for_each(|template| _ = world.spawn(template, Vec3::ZERO).unwrap());
    let save = world.save(Geometries::Named).unwrap();
    for (file, known) in [(&save[..], 0), (&save, 1), (&save, 3), (include_bytes!("stored/v3.snap"), 0)] {
        let mut loaded = World::new();
        loaded.load(file, Load { templates: &templates[..known], ..Load::new(Trust::Untrusted) }).unwrap();
        assert_eq!((colors(&loaded), loaded.checksum()), (colors(&world), world.checksum()));
        let first = loaded.nodes().find_map(|node| loaded.source(node).unwrap()).unwrap().0;
        assert_eq!(first.identity() == templates[0].identity(), known > 0);
    }
}

#[test]
fn a_small_file_cannot_unpack_to_a_huge_one() {
    let mut world = World::new();
    world.register_resource::<Vec<u8>>("fog").unwrap();
    *world.resource_mut().unwrap() = vec![0u8; 48 << 20];
    let save = world.save_for_peer().unwrap();
    assert!((2 << 20..3 << 20).contains(&save.len()), "{}", save.len());
    world.load(&save, Load::new(Trust::Untrusted)).unwrap();
    assert_eq!(world.resource::<Vec<u8>>().unwrap().len(), 48 << 20);

    let bomb = with_sections(&save, &vec![1; 48 << 20]);
    assert_refused(world.load(&bomb, Load::new(Trust::Untrusted)), "does not decompress");
}
