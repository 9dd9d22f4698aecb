use ridge3d::*;

use crate::scene::*;

fn landings(world: &mut World) -> Vec<(NewsKind, u64)> {
    let news = world.news().into_iter().filter(|news| matches!(news.event.what, What::Touched(_)));
    news.map(|news| (news.kind, news.id)).collect()
}

#[test]
fn a_replay_neither_repeats_an_event_nor_keeps_one_that_it_undid() {
    let mut world = with_floor();
    let falling = world.spawn(&cube(), Vec3::Y * 0.8).unwrap();
    let start = world.snapshot();
    run(&mut world, 20);
    let [(NewsKind::Added, id)] = landings(&mut world)[..] else { panic!("it should land once") };

    world.restore(&start);
    run(&mut world, 20);
    assert_eq!(landings(&mut world), []);

    world.restore(&start);
    world.despawn(falling).unwrap();
    run(&mut world, 20);
    assert_eq!(landings(&mut world), [(NewsKind::Cancelled, id)]);

    world.restore(&start);
    run(&mut world, 20);
    let [(NewsKind::Added, id)] = landings(&mut world)[..] else { panic!("it should land again") };
    world.confirm(20);
    assert_eq!(landings(&mut world), [(NewsKind::Confirmed, id)]);
}

#[test]
fn a_late_remote_shot_takes_the_slot_of_a_predicted_one() {
    let (mut world, shot, mine, theirs) = (with_floor(), cube(), Key(0, 1), Key(1, 1));
    let start = world.snapshot();
    let predicted = world.spawn_keyed(&shot, Vec3::Y * 0.8, mine).unwrap();
    run(&mut world, 20);
    let [(NewsKind::Added, my_landing)] = landings(&mut world)[..] else { panic!("it should land once") };

    world.restore(&start);
    let remote = world.spawn_keyed(&shot, Vec3::new(5.0, 0.8, 0.0), theirs).unwrap();
    let replayed = world.spawn_keyed(&shot, Vec3::Y * 0.8, mine).unwrap();
    run(&mut world, 20);
    assert_eq!(remote.slot(), predicted.slot());
    assert!(!world.contains(predicted), "the old handle must not pass for the remote shot");
    assert_eq!([mine, theirs].map(|key| world.find_key(key)), [Some(replayed), Some(remote)]);

    let [(NewsKind::Added, their_landing)] = landings(&mut world)[..] else { panic!("only the remote shot is new") };
    world.confirm(20);
    let mut confirmed: Vec<_> = landings(&mut world).iter().map(|news| news.1).collect();
    confirmed.sort();
    assert_eq!(confirmed, [my_landing, their_landing]);
}
