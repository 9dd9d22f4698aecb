//! History, events and news describe the one timeline that led to the present.

use std::collections::{BTreeMap, BTreeSet};

use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::scene::*;

fn score(world: &World) -> u32 {
    world.resource::<Score>().unwrap().0
}

/// Adds to the score in each tick.
fn play(world: &mut World, points: u32, ticks: usize) {
    for _ in 0..ticks {
        world.resource_mut::<Score>().unwrap().0 += points;
        world.step();
    }
}

fn kinds(world: &mut World) -> Vec<NewsKind> {
    world.news().iter().map(|news| news.kind).collect()
}

fn shoot(world: &mut World, point: Vec3) {
    world.signal("shot", None, point).unwrap();
    world.step();
}

#[test]
fn the_history_of_another_branch_is_out_of_reach() {
    let mut world = registered();
    world.keep_history(100);
    play(&mut world, 1, 50);
    let first_branch = world.snapshot();
    world.rewind_to(20).unwrap();
    play(&mut world, 1000, 30);

    world.restore(&first_branch);
    assert_eq!(world.rewind_to(49).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!((world.tick(), score(&world)), (50, 50));
    play(&mut world, 1, 5);
    assert_eq!(world.history(), Some(50..=55));
}

#[test]
fn restoring_the_same_branch_keeps_its_history() {
    let mut world = registered();
    world.keep_history(100);
    play(&mut world, 1, 30);
    let snapshot = world.snapshot();
    play(&mut world, 1, 20);
    world.restore(&snapshot);
    world.rewind_to(7).unwrap();
    assert_eq!(score(&world), 7);
}

#[test]
fn a_new_length_of_history_after_a_rewind_keeps_the_future() {
    let mut world = registered();
    world.keep_history(100);
    play(&mut world, 1, 50);
    world.rewind_to(20).unwrap();
    world.keep_history(200);
    world.rewind_to(50).unwrap();
    assert_eq!(score(&world), 50);

    world.rewind_to(20).unwrap();
    world.keep_history(5);
    assert_eq!(world.history(), Some(15..=25));
}

#[test]
fn going_back_and_forwards_again_is_no_news() {
    let mut world = registered();
    world.keep_history(100);
    run(&mut world, 10);
    shoot(&mut world, Vec3::ZERO);
    run(&mut world, 10);
    assert_eq!(kinds(&mut world), [NewsKind::Added]);

    world.rewind_to(5).unwrap();
    world.rewind_to(21).unwrap();
    assert_eq!(kinds(&mut world), []);

    // Whoever looks in between is told both ways.
    world.rewind_to(5).unwrap();
    assert_eq!(kinds(&mut world), [NewsKind::Cancelled]);
    world.rewind_to(21).unwrap();
    assert_eq!(kinds(&mut world), [NewsKind::Added]);
}

#[test]
fn an_event_of_an_abandoned_branch_is_cancelled_and_not_confirmed() {
    let mut world = registered();
    let start = world.snapshot();
    run(&mut world, 20);
    let quiet_branch = world.snapshot();
    world.restore(&start);
    shoot(&mut world, Vec3::ZERO);
    run(&mut world, 19);
    assert_eq!(kinds(&mut world), [NewsKind::Added]);

    world.restore(&quiet_branch);
    world.confirm(20);
    assert_eq!(kinds(&mut world), [NewsKind::Cancelled]);
}

#[test]
fn a_signal_that_a_replay_moves_far_is_cancelled_and_added_where_it_now_is() {
    let mut world = registered();
    let start = world.snapshot();
    shoot(&mut world, Vec3::X);
    assert_eq!(kinds(&mut world), [NewsKind::Added]);

    world.restore(&start);
    shoot(&mut world, Vec3::X * 1.4);
    assert_eq!(kinds(&mut world), []);

    world.restore(&start);
    shoot(&mut world, Vec3::X * 50.0);
    let news: Vec<_> = world.news().into_iter().map(|news| (news.kind, news.event.point().unwrap().x)).collect();
    assert_eq!(news, [(NewsKind::Cancelled, 1.4), (NewsKind::Added, 50.0)]);
}

#[test]
fn the_events_of_a_step_have_its_signals_with_their_payloads() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Hit {
        damage: u32,
        by: Option<NodeHandle>,
    }
    let mut world = registered();
    let node = world.create_node("Archer", Vec3::ZERO).unwrap();
    let hit = Hit { damage: 12, by: Some(node) };
    world.signal_with("hit", Some(node), Vec3::Y, &hit).unwrap();
    assert_eq!(world.events().count(), 0);
    let before_the_step = world.save_for_peer().unwrap();
    world.step();
    let (snapshot, after_the_step) = (world.snapshot(), world.save_for_peer().unwrap());

    let assert_has_hit = |world: &World| {
        let [event] = &world.events().collect::<Vec<_>>()[..] else { panic!("there should be one event") };
        assert_eq!(event.what, What::Signal { name: "hit".into(), point: Vec3::Y });
        assert_eq!((event.tick, event.nodes[0]), (1, Some(node)));
        assert_eq!(event.payload.read::<Hit>().unwrap(), hit);
        assert_refused(event.payload.read::<String>(), "String");
    };
    assert_has_hit(&world);
    world.step();
    assert_eq!(world.events().count(), 0);
    world.restore(&snapshot);
    assert_has_hit(&world);

    let mut other = registered();
    other.load(&after_the_step, Load::new(Trust::Untrusted)).unwrap();
    assert_has_hit(&other);
    other.load(&before_the_step, Load::new(Trust::Untrusted)).unwrap();
    other.step();
    assert_has_hit(&other);
}

#[test]
fn a_payload_is_in_the_checksum() {
    let checksum_with = |damage: u32| {
        let mut world = World::new();
        world.signal_with("hit", None, Vec3::ZERO, &damage).unwrap();
        run(&mut world, 1)[0]
    };
    assert_ne!(checksum_with(1), checksum_with(2));
}

#[test]
fn a_snapshot_answers_for_past_poses_and_components() {
    let mut world = registered();
    world.keep_history(120);
    let lift = world.spawn(&lift(), Vec3::X * 5.0).unwrap();
    world.play(lift, "linear", Play::default()).unwrap();
    let (deck, rider) = (world.find("Deck").unwrap(), world.create_node("Rider", Vec3::new(5.0, 1.0, 0.0)).unwrap());
    world.set_parent(rider, Some(deck)).unwrap();
    world.spawn_keyed(&cube(), Vec3::Y * 100.0, Key(1, 1)).unwrap();
    let tag = world.find("Tag").unwrap();
    for tick in 0..90 {
        world.insert(rider, Health { points: 100 - tick, ..Health::default() }).unwrap();
        play(&mut world, 1, 1);
    }
    world.despawn(lift).unwrap();

    // The lift rises a metre a second, and the cube falls from rest.
    let then = world.snapshot_at(60).unwrap();
    assert_near(then.world_transform(rider).unwrap().translation, Vec3::new(5.0, 2.0, 0.0));
    assert_near(then.transform(rider).unwrap().translation, Vec3::Y);
    assert!((then.world_transform(tag).unwrap().translation.y - (101.0 - 9.81 / 2.0)).abs() < 0.1);
    assert_eq!((then.get::<Health>(rider).unwrap().points, then.resource::<Score>().unwrap().0), (41, 60));
    assert_eq!((then.parent(rider).unwrap(), then.find_key(Key(1, 1))), (Some(deck), world.find_key(Key(1, 1))));
    assert_eq!(then.each::<Health>().unwrap().count(), 1);
    assert_eq!(then.get::<Health>(tag).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(!world.contains(rider) && !world.snapshot().contains(rider));
}

#[test]
fn a_restore_brings_components_that_the_world_has_not_registered() {
    let (mut original, mut bare) = (busy(), World::new());
    bare.restore(&original.snapshot());
    assert_eq!(bare.checksum(), original.checksum());
    assert_eq!(bare.get::<Health>(bare.find("Crate 1").unwrap()).unwrap().points, 11);
    assert_eq!(bare.save_for_peer().unwrap(), original.save_for_peer().unwrap());
    bare.register::<Health>("health").unwrap();
    assert_eq!(bare.each::<Health>().unwrap().count(), 3);
}

#[test]
fn names_and_untouched_resources_are_not_in_the_checksum() {
    let named = |name| {
        let mut world = registered();
        (world.create_node(name, Vec3::ZERO).unwrap(), world.checksum())
    };
    assert_eq!(named("Door"), named("Tür"));

    let mut world = registered();
    let before = world.checksum();
    world.resource_mut::<Score>().unwrap();
    assert_eq!(world.checksum(), before);
    world.resource_mut::<Score>().unwrap().0 = 1;
    assert_ne!(world.checksum(), before);
    world.resource_mut::<Score>().unwrap().0 = 0;
    assert_eq!(world.checksum(), before);
}

#[test]
fn a_key_is_free_once_its_root_is_gone() {
    let (mut world, key) = (World::new(), Key(1, 7));
    let root = world.spawn_keyed(&cube(), Vec3::ZERO, key).unwrap();
    let tag = world.find("Tag").unwrap();
    world.set_parent(tag, None).unwrap();
    let while_alive = world.snapshot();
    world.despawn(root).unwrap();
    assert_eq!((world.find_key(key), world.key(tag).unwrap()), (None, None));

    let again = world.spawn_keyed(&cube(), Vec3::ZERO, key).unwrap();
    world.load(&world.save_for_peer().unwrap(), Load::new(Trust::Untrusted)).unwrap();
    assert_eq!(world.find_key(key), Some(again));
    world.restore(&while_alive);
    assert_eq!(world.find_key(key), Some(root));
}

/// The model of a timeline is the list of its moves: the number that each step signalled, or zero.
#[test]
fn history_and_news_follow_a_model_through_random_jumps() {
    for seed in seeds(200) {
        let (mut world, mut random) = (registered(), fastrand::Rng::with_seed(seed));
        world.keep_history(random.usize(1..40));
        let mut moves: Vec<u32> = Vec::new();
        // It goes on past `moves` after a rewind.
        let mut with_future = moves.clone();
        let mut snapshots = vec![(world.snapshot(), moves.clone())];
        let mut effects = BTreeMap::new();
        for number in 1..300 {
            match random.u8(..12) {
                0 => snapshots.push((world.snapshot(), moves.clone())),
                1 => {
                    let (snapshot, its_moves) = random.choice(&snapshots).unwrap();
                    world.restore(snapshot);
                    (moves, with_future) = (its_moves.clone(), its_moves.clone());
                }
                2 | 3 => {
                    let tick = random.usize(..with_future.len() + 2);
                    let is_in_reach = world.history().unwrap().contains(&(tick as u64));
                    assert_eq!(world.rewind_to(tick as u64).is_ok(), is_in_reach, "seed {seed}");
                    if is_in_reach {
                        moves = with_future[..tick].to_vec();
                    }
                }
                4 => world.keep_history(random.usize(1..40)),
                5 | 6 => {
                    for News { kind, id, event } in world.news() {
                        let signalled = event.payload.read::<u32>().unwrap();
                        match kind {
                            NewsKind::Added => assert_eq!(effects.insert(id, signalled), None, "seed {seed}"),
                            NewsKind::Cancelled => assert_eq!(effects.remove(&id), Some(signalled), "seed {seed}"),
                            NewsKind::Confirmed => panic!("seed {seed}: nothing was promised"),
                        }
                    }
                    let expected: BTreeSet<_> = moves.iter().filter(|&&number| number != 0).collect();
                    assert_eq!((effects.values().collect(), effects.len()), (expected.clone(), expected.len()));
                }
                _ => {
                    let number = if random.bool() { number } else { 0 };
                    if number != 0 {
                        world.signal_with("move", None, Vec3::ZERO, &number).unwrap();
                    }
                    play(&mut world, number, 1);
                    moves.push(number);
                    with_future = moves.clone();
                }
            }
            assert_eq!((world.tick(), score(&world)), (moves.len() as u64, moves.iter().sum()), "seed {seed}");
            assert!(world.history().unwrap().contains(&world.tick()), "seed {seed}");
        }
    }
}

#[test]
fn calls_of_another_branch_do_not_stay_in_the_history() {
    let mut world = registered();
    let start = world.snapshot();
    play(&mut world, 1, 1);
    let first_branch = world.snapshot();
    world.restore(&start);
    world.resource_mut::<Score>().unwrap().0 = 2;
    world.keep_history(10);
    world.restore(&first_branch);
    assert_eq!(world.history(), Some(1..=1));
}

#[test]
fn a_new_length_of_history_leaves_the_present_tick_as_its_step_left_it() {
    let mut world = registered();
    world.keep_history(10);
    play(&mut world, 1, 3);
    world.resource_mut::<Score>().unwrap().0 = 99;
    world.keep_history(20);
    world.rewind_to(3).unwrap();
    assert_eq!(score(&world), 3);
}

#[test]
fn news_of_a_despawned_keyed_node_goes_on_across_the_worlds_own_save() {
    let mut world = with_floor();
    let shot = world.spawn_keyed(&cube(), Vec3::Y * 0.5, Key(1, 1)).unwrap();
    run(&mut world, 5);
    world.signal("boom", Some(shot), Vec3::ZERO).and(world.despawn(shot)).unwrap();
    let save = world.save(Geometries::Named).unwrap();
    world.step();
    assert_eq!(kinds(&mut world), [NewsKind::Added; 3]);
    world.load(&save, Load::new(Trust::Trusted)).unwrap();
    world.step();
    assert_eq!(kinds(&mut world), []);
}
