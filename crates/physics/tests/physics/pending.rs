//! The cost and the contents of what calls leave for the next step.

use ridge_data::{BodyDesc, BodyHandle, JointDesc, Vec3};
use ridge_physics::{EventKind, PhysicsServer};

use crate::allocations::bytes_allocated_by;
use crate::scene::*;

fn cube_in_grid(physics: &mut PhysicsServer, index: usize) -> BodyHandle {
    physics.cube(at((index % 64) as f32 * 2.0, 0.5, (index / 64) as f32 * 2.0))
}

#[test]
fn a_snapshot_after_each_spawn_costs_the_same_however_many_came_before() {
    let [few, many] = [2000, 4000].map(|count| {
        let mut physics = PhysicsServer::new();
        let mut undo_stack = Vec::new();
        bytes_allocated_by(|| {
            for index in 0..count {
                cube_in_grid(&mut physics, index);
                undo_stack.push(physics.snapshot());
            }
        })
    });
    assert!(many < few * 9 / 4, "2,000 cubes allocate {few} bytes, and 4,000 allocate {many}");
}

#[test]
fn a_call_between_a_restore_and_a_snapshot_copies_little_of_what_is_pending() {
    let [few, many] = [500, 8000].map(|count| {
        let mut physics = PhysicsServer::new();
        physics.floor();
        let bodies: Vec<_> =
            (0..count).map(|index| physics.cube(at(index as f32 % 90.0, 0.25, (index / 90) as f32) * 2.0)).collect();
        physics.step();
        for &body in &bodies[count / 2..] {
            physics.free_body(body).unwrap();
        }
        for &body in &bodies[..count / 2] {
            physics.apply_force(body, Vec3::X, None).unwrap();
        }
        assert_eq!(physics.queued_events(), count / 2);
        let before = physics.snapshot();
        physics.checksum();
        bytes_allocated_by(|| {
            physics.apply_force(bodies[1], Vec3::X, None).unwrap();
            physics.free_body(bodies[0]).unwrap();
            physics.checksum();
            physics.snapshot();
            physics.restore(&before);
        })
    });
    assert!(many < 2 * few, "{few} bytes among 500 pending bodies, and {many} among 8,000");
}

#[test]
fn objects_that_come_and_go_between_two_steps_leave_nothing_pending() {
    let [once, often] = [1, 5000].map(|count| {
        let mut physics = PhysicsServer::new();
        for _ in 0..count {
            let body = physics.cube(Vec3::ZERO);
            physics.create_joint(None, Some(body), JointDesc::rope(1.0)).unwrap();
            physics.apply_force(body, Vec3::X, None).unwrap();
            physics.free_body(body).unwrap();
        }
        assert_eq!(physics.touched_bodies().count(), 0);
        save_bytes(&physics).len() + physics.save_solver().len()
    });
    // Five tables each keep one validator, which takes from one to five bytes.
    assert!(often <= once + 5 * 4, "{once} bytes after one body, and {often} after 5,000");
}

#[test]
fn the_checksum_covers_what_is_pending_and_not_the_order_of_the_calls() {
    let mut physics = PhysicsServer::new();
    let bodies: Vec<_> = (0..300).map(|index| cube_in_grid(&mut physics, index)).collect();
    physics.step();
    let start = physics.snapshot();
    let mut checksum_after = |pushed: &mut dyn Iterator<Item = &BodyHandle>, force: Vec3| {
        physics.restore(&start);
        for &body in pushed {
            physics.apply_force(body, force, None).unwrap();
            physics.checksum();
        }
        reload(&physics, false).checksum()
    };
    let forwards = checksum_after(&mut bodies.iter(), Vec3::X);
    assert_eq!(checksum_after(&mut bodies.iter().rev(), Vec3::X), forwards);
    assert_ne!(checksum_after(&mut bodies.iter(), Vec3::Y), forwards);
    assert_ne!(checksum_after(&mut bodies.iter().skip(1), Vec3::X), forwards);
}

#[test]
fn freed_objects_leave_the_solver_also_after_a_restore_or_a_load() {
    let mut physics = PhysicsServer::new();
    let floor = physics.floor();
    let cube = physics.cube(Vec3::Y * 0.5);
    let doomed = physics.thing(BodyDesc::DYNAMIC, Vec3::splat(9.0), ball(0.5));
    let joint = physics.create_joint(None, Some(cube), JointDesc::rope(0.6)).unwrap();
    physics.run(2);
    let mut cold = reload(&physics, false);
    for server in [&mut physics, &mut cold] {
        server.free_collider(floor).unwrap();
        server.free_joint(joint).unwrap();
        server.free_body(doomed).unwrap();
    }
    assert_eq!(cold.checksum(), physics.checksum(), "the checksum depends on what the solver holds");

    let mut restored = PhysicsServer::new();
    restored.restore(&physics.snapshot());
    for mut server in [reload(&physics, true), restored, cold, physics] {
        let events: Vec<_> = server.run(60).into_iter().map(|(_, event)| event.kind).collect();
        assert_eq!(events, [EventKind::Parted]);
        assert_eq!(server.solver_load(), (1, 1));
        assert_near(server.position(cube), Vec3::Y * (0.5 - 9.81 / 2.0), 0.1);
    }
}
