use ridge_data::{BodyDesc, JointDesc, ShapeDesc, Vec3};
use ridge_physics::{PhysicsServer, QueryFilter};

use crate::scene::*;

#[test]
fn a_freed_body_comes_back_whole_and_its_successor_leaves_no_ghost() {
    let mut physics = PhysicsServer::new();
    let a = physics.cube(Vec3::NEG_Y);
    let (collider, joint) = (physics.part(a), physics.create_joint(None, Some(a), JointDesc::rope(1.0)).unwrap());
    physics.run(5);
    let (before, checksum) = (physics.snapshot(), physics.checksum());

    physics.free_body(a).unwrap();
    let b = physics.cube(Vec3::X * 10.0);
    assert_eq!(b.slot(), a.slot());
    physics.run(5);
    physics.restore(&before);

    assert_eq!((physics.checksum(), physics.party(collider).unwrap().body), (checksum, Some(a)));
    assert_eq!(physics.joint_bodies(joint).unwrap(), [None, Some(a)]);
    assert!(physics.motion(b).is_err());
    let everything =
        physics.queries().overlaps(&geometry(ball(50.0)), Vec3::ZERO.into(), QueryFilter::default()).unwrap();
    assert_eq!(everything.iter().map(|party| party.collider).collect::<Vec<_>>(), [collider]);
    physics.run(60);
    assert_near(physics.position(a), Vec3::NEG_Y, 0.02);
}

#[test]
fn a_chain_with_a_box_on_it_is_taken_apart_in_every_order_and_rolled_back() {
    for settling in [10, 400] {
        let mut physics = PhysicsServer::new();
        let plank = ShapeDesc::Box { size: at(1.0, 0.2, 1.0) };
        let links = [-1.0, 0.0, 1.0]
            .map(|z| physics.thing(BodyDesc { angular_damping: 5.0, ..BodyDesc::DYNAMIC }, Vec3::Z * z, plank.clone()));
        let hinge = |first: f32, second: f32| JointDesc::hinge().between(Vec3::Z * first, Vec3::Z * second);
        physics.create_joint(None, Some(links[0]), hinge(-1.5, -0.5)).unwrap();
        let joint = physics.create_joint(Some(links[0]), Some(links[1]), hinge(0.5, -0.5)).unwrap();
        physics.create_joint(Some(links[1]), Some(links[2]), hinge(0.5, -0.5)).unwrap();
        physics.create_joint(Some(links[2]), None, hinge(0.5, 1.5)).unwrap();
        let load = physics.thing(BodyDesc::DYNAMIC, Vec3::Y * 0.35, ShapeDesc::cube(0.5));
        physics.run(settling);
        assert_eq!(physics.asleep(load), settling > 100);
        let before = physics.snapshot();
        physics.run(10);
        let undisturbed = physics.checksum();

        for (order, disabling) in (0..120).flat_map(|order| [(order, false), (order, true)]) {
            let mut take_apart = || {
                physics.restore(&before);
                let (mut parts, mut order) =
                    (vec![Some(links[0]), Some(links[1]), Some(links[2]), Some(load), None], order);
                while !parts.is_empty() {
                    let (choice, count) = (order % parts.len(), parts.len());
                    match parts.remove(choice) {
                        Some(body) if disabling => physics.edit_body(body, |desc| desc.enabled = false).unwrap(),
                        Some(body) => physics.free_body(body).unwrap(),
                        None => _ = physics.free_joint(joint),
                    }
                    order /= count;
                    physics.run(2);
                }
                assert_eq!(physics.solver_load(), (0, 0));
                assert_eq!(physics.leaks().is_empty(), !disabling);
                physics.checksum()
            };
            assert_eq!(take_apart(), take_apart());
            physics.restore(&before);
            physics.run(10);
            assert_eq!(physics.checksum(), undisturbed, "order {order}");
        }
    }
}
