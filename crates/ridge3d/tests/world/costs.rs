//! Work and size follow what changed. These tests count, and do not time.

use std::cell::Cell;

use ridge3d::*;
use serde::{Deserialize, Serialize, Serializer};

use crate::scene::*;

thread_local! {
    static COPIES_AND_HASHES: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default, Deserialize)]
struct Counted(u32);

impl Clone for Counted {
    fn clone(&self) -> Self {
        COPIES_AND_HASHES.set(COPIES_AND_HASHES.get() + 1);
        Self(self.0)
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        COPIES_AND_HASHES.set(COPIES_AND_HASHES.get() + 1);
        serializer.serialize_newtype_struct("Counted", &self.0)
    }
}

#[test]
fn each_mut_costs_only_what_it_writes() {
    let mut world = World::new();
    world.register::<Counted>("counted").unwrap();
    for number in 0..20_000 {
        let node = world.create_node("", Vec3::ZERO).unwrap();
        world.insert(node, Counted(number)).unwrap();
    }
    let (before, checksum) = (world.snapshot(), world.checksum());
    for (written, most_work) in [(0, 0), (3, 300)] {
        COPIES_AND_HASHES.set(0);
        for (_, mut counted) in world.each_mut::<Counted>().unwrap() {
            if counted.0 < written {
                counted.0 += 1;
            }
        }
        world.snapshot();
        assert_eq!(world.checksum() == checksum, written == 0);
        world.restore(&before);
        assert_eq!(world.checksum(), checksum);
        assert!(COPIES_AND_HASHES.get() <= most_work, "{} for {written} written", COPIES_AND_HASHES.get());
    }
}

#[test]
fn spawns_and_despawns_with_no_step_leave_nothing_in_a_save() {
    let (mut world, cube) = (World::new(), cube());
    for _ in 0..20_000 {
        let root = world.spawn(&cube, Vec3::ZERO).unwrap();
        world.despawn(root).unwrap();
    }
    let bytes = world.save(Geometries::Named).unwrap().len();
    assert!(bytes < 1000, "{bytes}");
}

#[test]
fn clips_that_stand_still_are_not_posed_again_after_a_restore() {
    let (mut world, lift, mut feed) = (World::new(), lift(), Feed::new());
    let roots: Vec<_> = (0..300).map(|at| world.spawn(&lift, Vec3::X * 5.0 * at as f32).unwrap()).collect();
    for pair in roots[1..].as_chunks::<2>().0 {
        world.play(pair[0], "linear", Play { speed: 0.0, ..Play::default() }).unwrap();
        world.play(pair[1], "linear", Play { looping: false, speed: 100.0, ..Play::default() }).unwrap();
    }
    world.play(roots[0], "linear", Play::default()).unwrap();
    run(&mut world, 100);
    let snapshot = world.snapshot();
    for _ in 0..5 {
        world.step();
        feed.poll(&world, 1.0);
    }
    world.restore(&snapshot);
    assert_eq!(feed.poll(&world, 1.0), [Change::Moved(world.find_in(roots[0], "Deck").unwrap())]);
}

#[test]
fn a_path_finds_one_of_many_namesakes_through_renames_and_moves() {
    let (mut world, cube) = (World::new(), cube());
    let roots: Vec<_> = (0..2000).map(|_| world.spawn(&cube, Vec3::ZERO).unwrap()).collect();
    let tag_of = |world: &World, at: usize| world.find_in(roots[at], "Tag").unwrap();
    world.set_name(roots[1500], "door").unwrap();
    assert_eq!(world.find("door/Cube/Tag").unwrap(), tag_of(&world, 1500));
    assert_eq!(world.find("Cube/Tag").unwrap(), tag_of(&world, 0));

    let (snapshot, moved) = (world.snapshot(), tag_of(&world, 7));
    world.set_parent(moved, Some(roots[1500])).unwrap();
    assert_eq!(world.find("door/Tag").unwrap(), moved);
    world.restore(&snapshot);
    assert_eq!(world.find("door/Tag").unwrap_err().kind(), ErrorKind::NotFound);

    let cube = world.find_in(roots[9], "Cube").unwrap();
    world.set_name(roots[9], "tree").and(world.set_name(cube, "Leaf")).unwrap();
    assert_eq!(world.find("Leaf/Tag").unwrap(), tag_of(&world, 9));
}

#[test]
fn a_save_of_many_rigs_is_compressed() {
    let mut rig = SceneBuilder::new("rig.glb");
    for bone in 0..100 {
        rig.node(&format!("mixamorig:Bone{bone}"), Vec3::new(0.01 * bone as f32, 0.1, 0.0));
        rig.current().parent = (bone > 0).then_some(bone / 2);
    }
    rig.scene().from_file = true;
    let (rig, mut world) = (rig.build().unwrap(), World::new());
    for at in 0..16 {
        world.spawn(&rig, Vec3::X * at as f32).unwrap();
    }
    // That is less than the nodes' transforms alone.
    let bytes = world.save(Geometries::Named).unwrap().len();
    assert!(bytes < 16 * 100 * 40, "{bytes}");
}
