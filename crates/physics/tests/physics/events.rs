use ridge_data::{BodyDesc, ColliderDesc, Vec3};
use ridge_physics::{Event, EventKind, PhysicsServer};

use crate::scene::*;

fn kinds(events: &[(u64, Event)]) -> Vec<EventKind> {
    events.iter().map(|(_, event)| event.kind).collect()
}

#[test]
fn a_landing_reports_its_point_normal_and_impulse() {
    let mut physics = PhysicsServer::new();
    let floor = physics.floor();
    let body = physics.thing(
        BodyDesc { mass: Some(2.0), ..WEIGHTLESS },
        moving(at(3.0, 1.0, 4.0), Vec3::NEG_Y * 5.0),
        ball(0.5),
    );
    let [(_, Event { kind: EventKind::Touched(contact), parties })] = physics.run(20)[..] else {
        panic!("not one touch")
    };
    assert_eq!((parties[0].collider, parties[1].body), (floor, Some(body)));
    assert_near(contact.point, at(3.0, 0.0, 4.0), 0.02);
    assert_near(contact.normal, Vec3::Y, 1e-3);
    assert!((contact.impulse - 10.0).abs() < 1.0, "{contact:?}");
}

#[test]
fn contacts_are_listed_awake_and_asleep_and_end_when_a_party_is_freed() {
    let mut physics = PhysicsServer::new();
    let (floor, stack) = (physics.floor(), physics.stack(0.0, 0.0));
    for ticks in [25, 60] {
        physics.run(ticks);
        let contacts: Vec<_> = physics.contacts(stack[0]).unwrap().collect();
        assert_eq!(
            contacts.iter().map(|(other, _)| other.collider).collect::<Vec<_>>(),
            [floor, physics.part(stack[1])]
        );
        assert_near(contacts[0].1.normal * contacts[0].1.impulse * 60.0, Vec3::NEG_Y * 4.0 * 9.81, 1.0);
        assert_near(contacts[1].1.point, Vec3::Y, 0.02);
    }
    physics.free_body(stack[3]).unwrap();
    assert_eq!(physics.contacts(stack[2]).unwrap().count(), 1);
    let events = physics.run(90);
    assert_eq!((kinds(&events), events[0].1.parties[1].body), (vec![EventKind::Parted], Some(stack[3])));
}

#[test]
fn a_body_asleep_in_a_sensor_neither_leaves_nor_enters() {
    let mut physics = PhysicsServer::new();
    physics.floor();
    let (sensor, body) = (physics.sensor(Vec3::ZERO, Vec3::splat(4.0)), physics.cube(at(0.0, 0.5, 0.0)));
    assert_eq!(kinds(&physics.run(100))[1..], [EventKind::Entered]);
    assert_eq!((physics.solver_load(), physics.sensed(sensor).unwrap().next().unwrap().body), ((0, 0), Some(body)));
    physics.set_asleep(body, false).unwrap();
    assert_eq!(physics.run(100), []);

    for (height, expected) in [(9.0, EventKind::Left), (0.0, EventKind::Entered)] {
        physics.edit_collider(sensor, |desc| desc.pose.translation.y = height).unwrap();
        assert_eq!((kinds(&physics.run(1)), physics.asleep(body)), (vec![expected], true));
    }
    physics.free_collider(sensor).unwrap();
    assert_eq!(kinds(&physics.run(2)), [EventKind::Left]);
}

#[test]
fn a_replay_across_a_sensor_has_its_events_on_the_same_ticks() {
    let mut physics = PhysicsServer::new();
    physics.sensor(Vec3::ZERO, Vec3::splat(0.2));
    physics.thing(WEIGHTLESS, moving(at(-0.45, 0.0, 0.0), Vec3::X * 6.0), ball(0.1));
    let before = physics.snapshot();
    let first = physics.run(8);
    assert_eq!(
        first.iter().map(|(tick, event)| (*tick, event.kind)).collect::<Vec<_>>(),
        [(3, EventKind::Entered), (7, EventKind::Left)]
    );
    physics.restore(&before);
    assert_eq!(physics.run(8), first);
}

#[test]
fn a_body_that_flies_through_a_sensor_in_one_step_enters_and_leaves() {
    let mut physics = PhysicsServer::new();
    physics.sensor(Vec3::ZERO, at(0.01, 2.0, 2.0));
    physics.thing(WEIGHTLESS, moving(at(-7.0, 0.0, 0.0), Vec3::X * 300.0), ball(0.1));
    assert_eq!(kinds(&physics.run(5)), [EventKind::Entered, EventKind::Left]);
}

#[test]
fn a_moving_sensor_finds_static_sleeping_and_awake_colliders_and_wakes_none() {
    let mut physics = PhysicsServer::new();
    let wall = physics.block(Vec3::X * 3.0, Vec3::ONE);
    let [sleeper, restless] = [(6.0, true), (9.0, false)]
        .map(|(x, can_sleep)| physics.thing(BodyDesc { can_sleep, ..WEIGHTLESS }, Vec3::X * x, ball(0.5)));
    physics.run(60);
    let probe = physics.create_body(BodyDesc::KINEMATIC, moving(Vec3::ZERO, Vec3::X * 6.0)).unwrap();
    physics.add_collider(Some(probe), ball(0.5), ColliderDesc { sensor: true, ..Default::default() }).unwrap();
    let seen: Vec<_> = physics.run(120).iter().map(|(_, event)| (event.parties[1].collider, event.kind)).collect();
    let expected = [wall, physics.part(sleeper), physics.part(restless)]
        .map(|other| [(other, EventKind::Entered), (other, EventKind::Left)]);
    assert_eq!((seen, physics.asleep(sleeper)), (expected.concat(), true));
}
