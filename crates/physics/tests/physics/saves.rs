//! The stored layout, against bytes that are written out here by postcard's specification.

use ridge_data::stored::{Comparer, SectionWriter, Sections};
use ridge_data::{BodyKind, ContentHash, ErrorKind, Pose, ShapeDesc, Vec3, digest};
use ridge_handle::{Kind, Table};
use ridge_physics::{PhysicsServer, SavedPhysics};
use serde::Serialize;

use crate::scene::*;

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// The `"physics"` section of a world with no objects, and with these bytes as its list of pending colliders.
fn empty_world(pending_colliders: &[u8]) -> Vec<u8> {
    let settings = [floats(&[0.0, -9.81, 0.0, 60.0]), vec![4]].concat();
    let pending = [&[0], pending_colliders, &[0, 0]].concat();
    let events_tables_and_touches = vec![0; 8];
    [vec![0], settings, pending, events_tables_and_touches].concat()
}

#[test]
fn geometry_is_named_by_the_hash_of_its_record() {
    let sphere = [vec![0], floats(&[2.0])].concat();
    assert_eq!(geometry(ball(2.0)).hash(), ContentHash::of_bytes(&sphere));
    let compound = [vec![8, 1], floats(&[0.0, 3.0, 0.0, 0.0, 0.0, 0.0, 1.0]), sphere].concat();
    let parts = vec![(Pose::from(Vec3::Y * 3.0), ball(2.0))];
    assert_eq!(geometry(ShapeDesc::Compound { parts }).hash(), ContentHash::of_bytes(&compound));
}

#[test]
fn an_older_save_loses_its_pending_freed_objects() {
    assert_eq!(postcard::to_vec(&PhysicsServer::new().save()).unwrap(), empty_world(&[0]));

    let freed = postcard::to_vec(&vec![PhysicsServer::new().floor()]).unwrap();
    let loaded = PhysicsServer::load(postcard::from_bytes(&empty_world(&freed)).unwrap(), |_| None, None).unwrap();
    assert_eq!(postcard::to_vec(&loaded.save()).unwrap(), empty_world(&[0]));
    assert_eq!(loaded.checksum(), PhysicsServer::new().checksum());
}

#[test]
fn a_driven_body_that_does_not_exist_is_a_bad_file() {
    let mut file = SectionWriter::default();
    file.bytes("physics", &empty_world(&[0]));
    file.record("physics.driven", &vec![(PhysicsServer::new().cube(Vec3::ZERO), 1u8)]);
    let read = SavedPhysics::read(&mut Sections::new(&file.0).unwrap());
    assert_eq!(read.err().unwrap().kind(), ErrorKind::BadFile);
}

/// Lists the parts that differ.
struct DifferingParts(Vec<String>);

impl Comparer for DifferingParts {
    fn values<T: Serialize>(&mut self, name: &str, [first, second]: [&T; 2]) {
        if digest(first) != digest(second) {
            self.0.push(name.into());
        }
    }

    fn tables<T: Serialize, K: Kind>(&mut self, name: &str, tables: [&Table<T, K>; 2]) {
        self.values(format!("{} {name}", K::NAME).trim(), tables);
    }
}

#[test]
fn a_comparer_is_shown_which_bodies_are_driven() {
    let mut physics = PhysicsServer::new();
    let body = physics.cube(Vec3::ZERO);
    let undriven = physics.save();
    physics.drive_body(body, Some(BodyKind::Dynamic)).unwrap();
    let mut parts = DifferingParts(Vec::new());
    SavedPhysics::compare([&undriven, &physics.save()], &mut parts);
    assert_eq!(parts.0, ["Body"]);
}

#[test]
fn a_save_made_just_after_a_shape_was_replaced_goes_on_bit_for_bit() {
    for (width, level) in [0.98, 1.02].into_iter().flat_map(|width| (0..4).map(move |level| (width, level))) {
        let mut physics = PhysicsServer::new();
        physics.floor();
        let stack = physics.stack(0.0, 0.0);
        physics.run(10);
        let shape = physics.collider_shape(physics.part(stack[level])).unwrap();
        physics.replace_shape(shape, ShapeDesc::Box { size: at(width, 1.0, width) }).unwrap();
        let mut loaded = reload(&physics, true);
        physics.run(5);
        loaded.run(5);
        assert_eq!(loaded.checksum(), physics.checksum());
    }
}
