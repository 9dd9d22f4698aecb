use std::time::Duration;

use ridge3d::physics::QueryFilter;
use ridge3d::*;

use crate::model::colliders::assert_colliders_follow_nodes;
use crate::scene::*;

/// One call, chosen by a seed and the state alone, and sometimes a step. The call is refused only with cause.
pub fn meddle(world: &mut World, templates: &[Template], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let nodes: Vec<_> = world.nodes().collect();
    let [node, other] = [(); 2].map(|()| random.choice(&nodes).copied());
    let at = Vec3::new(random.f32(), random.f32(), random.f32()) * 4.0;
    match (random.u8(..14), node) {
        (0..3, _) | (_, None) => {
            let template = random.choice(templates).unwrap();
            let key = Key(0, random.u64(..30));
            let is_taken = world.nodes().any(|node| world.key(node).unwrap() == Some(key));
            assert_eq!(world.spawn_keyed(template, at, key).is_err(), is_taken);
        }
        (3 | 4, Some(node)) => world.despawn(node).unwrap(),
        (5, Some(node)) => {
            let parent = other.filter(|_| random.bool());
            let is_circular = world.descendants(node).unwrap().any(|below| Some(below) == parent);
            assert_eq!(world.set_parent(node, parent).is_err(), is_circular);
        }
        (6, Some(node)) => {
            let wanted = Transform { scale: Vec3::splat(random.u8(1..3).into()), ..at.into() };
            match world.set_transform(node, wanted) {
                Ok(()) => assert_near(world.transform(node).unwrap().translation, at),
                refusal => assert_refused(refusal, "a clip sets"),
            }
        }
        (7, Some(node)) => {
            let had_health = world.has::<Health>(node);
            let health = Health { points: random.u32(..), hurt_by: other.unwrap_or_default() };
            assert_eq!(world.insert(node, health).unwrap().is_some(), had_health);
        }
        (8, Some(node)) => {
            let had_health = world.has::<Health>(node);
            assert_eq!(world.remove::<Health>(node).unwrap().is_some(), had_health);
        }
        (9, Some(node)) => {
            let clip = random.usize(..4);
            let clips = world.observe().node(node).unwrap().spawn().map_or(0, |spawn| spawn.template().clips.len());
            let play = Play { fade: random.f32(), ..Play::default() };
            assert_eq!(world.play(node, clip, play).is_ok(), clip < clips);
        }
        (10, Some(node)) => world.set_visible(node, random.bool()).unwrap(),
        (11, Some(node)) => world.signal("ping", Some(node), at).unwrap(),
        (12, Some(node)) => world.stop(node, random.f32()).unwrap(),
        _ => {
            let roll = world.random().below(9);
            world.resource_mut::<Score>().unwrap().0 += roll;
        }
    }
    assert_colliders_follow_nodes(world);
    if random.bool() {
        world.step();
        assert_colliders_follow_nodes(world);
    }
}

#[test]
fn random_rollbacks_and_reloads_end_where_a_straight_run_does() {
    let templates = [cube(), pendulum(), lift()];
    for seed in seeds(12) {
        let mut straight = busy();
        let mut world = busy();
        let mut random = fastrand::Rng::with_seed(seed);
        for call in (0..150).map(|call| seed * 1000 + call) {
            if random.u8(..4) == 0 {
                let snapshot = world.snapshot();
                for _ in 0..random.u8(..8) {
                    meddle(&mut world, &templates, random.u64(..));
                }
                world.restore(&snapshot);
                assert_colliders_follow_nodes(&world);
            }
            if random.u8(..10) == 0 {
                let save = world.save(Geometries::Named).unwrap();
                world = registered();
                world.load(&save, Load { templates: &templates, exact: true, ..Load::new(Trust::Trusted) }).unwrap();
            }
            meddle(&mut straight, &templates, call);
            meddle(&mut world, &templates, call);
            let differences = || diff(&straight.save_for_peer().unwrap(), &world.save_for_peer().unwrap(), 5);
            assert_eq!(straight.checksum(), world.checksum(), "call {call}: {:?}", differences());
        }
    }
}

#[test]
fn the_destroyed_come_back_and_the_created_go() {
    let mut world = busy();
    let (old, before) = (world.find("Crate 0/Cube").unwrap(), world.snapshot());
    let body = world.body(old).unwrap();
    world.despawn(world.find("Crate 0").unwrap()).unwrap();
    let new = world.spawn(&cube(), Vec3::Y * 30.0).unwrap();
    let is_seen = |world: &World| {
        world.physics().queries().closest_point(Vec3::Y * 30.0, 2.0, QueryFilter::default()).unwrap().is_some()
    };
    assert!(is_seen(&world));

    world.restore(&before);
    assert_eq!(world.body(old).unwrap(), body);
    assert_eq!(world.get::<Health>(world.find("Crate 0").unwrap()).unwrap().points, 10);
    assert!(world.transform(new).is_err() && !is_seen(&world));
}

#[test]
fn the_checksum_covers_components_resources_and_the_generator() {
    let mut world = busy();
    let (node, before, checksum) = (world.find("Crate 0").unwrap(), world.snapshot(), world.checksum());
    let changes: [&dyn Fn(&mut World); 4] = [
        &|world| world.get_mut::<Health>(node).unwrap().points += 1,
        &|world| world.resource_mut::<Score>().unwrap().0 += 1,
        &|world| assert!(world.random().below(9) < 9),
        &|world| world.set_visible(node, false).unwrap(),
    ];
    for change in changes {
        change(&mut world);
        assert_ne!(world.checksum(), checksum);
        world.restore(&before);
        assert_eq!(world.checksum(), checksum);
    }
}

#[test]
fn history_is_bounded_and_reaches_any_recent_tick() {
    let mut world = busy();
    world.keep_history(10);
    let checksums = run(&mut world, 30);
    assert_eq!(world.history(), Some(50..=60));
    assert!(world.rewind_to(49).is_err());
    world.rewind_to(53).unwrap();
    assert_eq!(run(&mut world, 7), checksums[23..]);
    world.keep_history(2);
    assert_eq!(world.history(), Some(58..=60));
}

#[test]
fn the_fixed_step_keeps_the_remainder() {
    let (world, mut clock) = (World::new(), FixedStep::default());
    assert_eq!([10, 10, 30].map(|ms| clock.ticks_due(&world, Duration::from_millis(ms + 1))), [0, 1, 2]);
    assert!((clock.blend() - 0.18).abs() < 0.01);
    assert!(clock.ticks_due(&world, Duration::from_secs(3600)) < 60, "a long pause is not caught up on");
}

#[test]
fn components_that_are_changed_in_bulk_are_rewound() {
    let mut world = busy();
    let (before, checksum) = (world.snapshot(), world.checksum());
    for (_, mut health) in world.each_mut::<Health>().unwrap() {
        health.points = 0;
    }
    assert_ne!(world.checksum(), checksum);
    world.restore(&before);
    assert_eq!(world.each::<Health>().unwrap().map(|(_, health)| health.points).collect::<Vec<_>>(), [10, 11, 12]);
}
