//! A stack does not notice that it has left the solver and come back.

use ridge_data::{BodyDesc, BodyHandle, Pose, Quat, ShapeDesc, Vec3};
use ridge_physics::PhysicsServer;

use crate::catalogue::*;
use crate::scene::*;

const WAKEFUL: BodyDesc = BodyDesc { can_sleep: false, ..BodyDesc::DYNAMIC };

/// Each stack on each ground: one of twenty crates, one whose top is heavy, one of barrels, and one of crates that are
/// turned on each other.
fn stacks(desc: BodyDesc) -> Vec<(String, PhysicsServer, Vec<BodyHandle>)> {
    let kinds = [
        ("tall", ShapeDesc::cube(1.0), vec![10.0; 20], 0.0),
        ("top-heavy", ShapeDesc::cube(1.0), vec![10.0, 10.0, 10.0, 500.0], 0.0),
        ("round", ShapeDesc::cylinder(1.0, 0.5), vec![10.0; 6], 0.0),
        ("twisted", ShapeDesc::cube(1.0), vec![10.0; 6], 0.5),
    ];
    let mut stacks = Vec::new();
    for (ground_name, ground, height) in grounds() {
        for (name, shape, masses, twist) in &kinds {
            let mut physics = on_ground(&geometry(ground.clone()), height);
            let place = |(level, &mass): (usize, &f32)| {
                let pose = Pose::new(at(0.2, 0.5 + level as f32, 0.1), Quat::from_rotation_y(twist * level as f32));
                physics.thing(BodyDesc { mass: Some(mass), ..desc }, pose, shape.clone())
            };
            let bodies = masses.iter().enumerate().map(place).collect();
            stacks.push((format!("a {name} stack on a {ground_name}"), physics, bodies));
        }
    }
    stacks
}

/// How far any body gets from where it is now, in a second.
fn shift(physics: &mut PhysicsServer, bodies: &[BodyHandle]) -> f32 {
    let start: Vec<_> = bodies.iter().map(|&body| physics.position(body)).collect();
    let mut farthest = 0.0f32;
    for _ in 0..60 {
        physics.step();
        farthest = bodies
            .iter()
            .zip(&start)
            .map(|(&body, &from)| physics.position(body).distance(from))
            .fold(farthest, f32::max);
    }
    farthest
}

#[test]
fn a_stack_that_is_woken_stands_still_also_after_a_load() {
    for ((case, mut physics, bodies), (_, mut wakeful, twins)) in
        stacks(BodyDesc::DYNAMIC).into_iter().zip(stacks(WAKEFUL))
    {
        while !physics.asleep(bodies[0]) {
            assert!(physics.tick() < 600, "{case} does not sleep");
            physics.step();
            wakeful.step();
        }
        physics.run(60);
        let undisturbed = shift(&mut wakeful, &twins);
        for physics in [&mut reload(&physics, false), &mut physics] {
            physics.apply_impulse(bodies[0], Vec3::X * 1e-6, None).unwrap();
            let moved = shift(physics, &bodies);
            assert!(moved < undisturbed + 0.002, "{case} moved {moved} m, and {undisturbed} m without");
        }
    }
}

#[test]
fn an_awake_stack_stands_still_whatever_makes_its_contacts_anew() {
    for (case, mut physics, bodies) in stacks(WAKEFUL) {
        physics.run(900);
        let start = physics.snapshot();
        let undisturbed = shift(&mut physics, &bodies);
        let assert_still = |cause: &str, physics: &mut PhysicsServer| {
            let moved = shift(physics, &bodies);
            assert!(moved < undisturbed + 0.002, "{case} moved {moved} m after {cause}, and {undisturbed} m without");
        };
        physics.restore(&start);
        assert_still("an untrusted load", &mut reload(&physics, false));

        physics.edit_body(bodies[1], |desc| desc.linear_damping += 1e-3).unwrap();
        assert_still("an edit", &mut physics);

        physics.restore(&start);
        for place in 0..100 {
            physics.cube(at(10.0 + (place % 10) as f32 * 2.0, 0.5, 10.0 + (place / 10) as f32 * 2.0));
        }
        assert_still("other crates fell asleep", &mut physics);
        assert_eq!(physics.solver_load().0, bodies.len());
    }
}

#[test]
fn a_stack_that_is_made_light_in_its_sleep_is_not_thrown_up() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let stack = physics.stack(0.0, 0.0);
    physics.run(120);
    for body in stack {
        physics.edit_body(body, |desc| desc.mass = Some(0.1)).unwrap();
    }
    assert!(shift(&mut physics, &stack) < 0.002);
}
