use ridge3d::physics::QueryFilter;
use ridge3d::*;

use crate::scene::*;

fn playing(clip: &str, play: Play) -> (World, NodeHandle) {
    let mut world = World::new();
    let root = world.spawn(&lift(), Vec3::ZERO).unwrap();
    world.play(root, clip, play).unwrap();
    (world, root)
}

#[test]
fn each_interpolation_has_its_curve() {
    for (clip, height) in [("linear", 0.5), ("step", 0.0), ("cubic", 0.3125)] {
        let (mut world, _) = playing(clip, Play::default());
        run(&mut world, 30);
        assert_near(place(&world, "Deck"), Vec3::Y * height);
    }
}

#[test]
fn clips_loop_end_seek_and_change_speed() {
    let (mut world, root) = playing("linear", Play { looping: true, speed: 2.0, ..Play::default() });
    run(&mut world, 75);
    assert_near(place(&world, "Deck"), Vec3::Y * 0.5);
    world.seek(root, 1.5).unwrap();
    world.set_speed(root, -1.0).unwrap();
    run(&mut world, 30);
    assert_near(place(&world, "Deck"), Vec3::Y);

    world.play(root, "linear", Play { looping: false, ..Play::default() }).unwrap();
    run(&mut world, 200);
    assert_near(place(&world, "Deck"), Vec3::Y * 2.0);
    assert!(world.playing(root).unwrap().unwrap().finished);
    assert_refused(world.play(root, "dance", Play::default()), "dance");
}

#[test]
fn a_cross_fade_blends_and_rewinds() {
    let (mut world, root) = playing("step", Play::default());
    world.play(root, "aside", Play { fade: 1.0, ..Play::default() }).unwrap();
    run(&mut world, 30);
    let halfway = world.snapshot();
    let first = run(&mut world, 40);
    assert_near(place(&world, "Deck"), Vec3::X * 4.0);
    world.restore(&halfway);
    assert_near(place(&world, "Deck"), Vec3::X * 2.0);
    assert_eq!(run(&mut world, 40), first);
}

#[test]
fn an_animated_collider_carries_what_rests_on_it() {
    let (mut world, _) = playing("cubic", Play { looping: false, ..Play::default() });
    world.spawn(&cube(), Vec3::Y * 0.6).unwrap();
    run(&mut world, 180);
    assert_near(place(&world, "Cube"), Vec3::Y * 2.6);
    let hit = world.physics().queries().cast_ray(Vec3::new(1.2, 9.0, 0.0), Vec3::NEG_Y, 20.0, QueryFilter::default());
    assert_near(hit.unwrap().unwrap().point, Vec3::new(1.2, 2.1, 0.0));
}
