//! Recording a match, and playing it under the same rules, other rules and another engine.

use ridge3d::*;
use serde::{Deserialize, Serialize};

use crate::saves::{add_up, mutate, sections, with_sections};
use crate::scene::*;

/// From tick 30 to tick 77.
fn recorded() -> (Recording<u32>, World) {
    let mut world = busy();
    let mut recording = Recording::start(&mut world).unwrap();
    for input in 0..47 {
        recording.step(&mut world, vec![input], add_up).unwrap();
    }
    (Recording::from_bytes(&recording.to_bytes().unwrap()).unwrap(), world)
}

/// Rules that give a point too many in the step from a tick.
fn wrong_from(tick: u64) -> impl FnMut(&mut World, &[u32]) -> Result<()> {
    move |world, inputs| add_up(world, &[inputs[0], u32::from(world.tick() == tick)])
}

#[test]
fn a_recording_follows_a_rewind() {
    let mut world = busy();
    world.keep_history(100);
    let mut recording = Recording::start(&mut world).unwrap();
    for input in 0..90 {
        recording.step(&mut world, vec![input], add_up).unwrap();
    }
    world.rewind_to(50).unwrap();
    for _ in 0..45 {
        recording.step(&mut world, vec![1], add_up).unwrap();
    }
    let half_way = |world: &mut World, inputs: &[u32]| add_up(world, inputs).and(world.find("Nobody").map(drop));
    assert_refused(recording.step(&mut world, vec![1], half_way), "Nobody");
    assert_refused(recording.step(&mut World::new(), vec![1], add_up), "outside");
    assert_eq!(recording.ticks(), 30..=95);

    let mut again = registered();
    Replay::new(recording, &[]).seek(&mut again, 95, add_up).unwrap();
    assert_eq!(again.checksum(), world.checksum());
    assert_eq!(again.resource::<Score>().unwrap().0, 7 + (0..20).sum::<u32>() + 45);
    assert_refused(Recording::<u32>::load_file("absent.rec"), "absent.rec");
}

#[test]
fn a_recording_refuses_a_world_on_another_branch() {
    let mut world = busy();
    let mut recording = Recording::start(&mut world).unwrap();
    let start = world.snapshot();
    recording.step(&mut world, vec![1], add_up).unwrap();
    let abandoned = world.snapshot();
    world.restore(&start);
    recording.step(&mut world, vec![2], add_up).unwrap();

    let kept = world.snapshot();
    world.restore(&abandoned);
    assert_refused(recording.step(&mut world, vec![3], add_up), "another branch");
    world.restore(&kept);
    recording.step(&mut world, vec![3], add_up).unwrap();
    let mut again = registered();
    Replay::new(recording, &[]).seek(&mut again, 32, add_up).unwrap();
    assert_eq!(again.resource::<Score>().unwrap().0, 7 + 2 + 3);
}

#[test]
fn other_rules_are_noticed_at_their_tick_up_to_the_last() {
    for tick in [30, 61, 76] {
        let mut replay = Replay::new(recorded().0, &[]);
        let error = replay.seek(&mut registered(), 77, wrong_from(tick)).unwrap_err();
        assert_eq!((error.kind(), replay.first_drift()), (ErrorKind::Desync, Some(tick + 1)), "{error}");
    }
}

#[test]
fn an_unused_field_does_not_break_a_recording() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    struct Armoured {
        points: u32,
        armour: f32,
        hurt_by: NodeHandle,
    }
    let mut world = World::new();
    world.register::<Armoured>("health").unwrap();
    world.register_resource::<Score>("score").unwrap();
    world.register::<String>("a component that nothing has").unwrap();
    let mut replay = Replay::new(recorded().0, &[]);
    replay.seek(&mut world, 77, add_up).unwrap();
    assert_eq!(replay.first_drift(), None);

    let hurt = |world: &mut World, inputs: &[u32]| {
        world.get_mut::<Armoured>(world.find("Crate 0")?)?.points += 1;
        add_up(world, inputs)
    };
    assert_refused(replay.seek(&mut world, 40, hurt), "tick 31");
}

#[test]
fn another_engines_recording_plays_to_its_end_and_reports_its_first_drift() {
    let (recording, original) = recorded();
    assert_eq!(recording.other_engine(), None);
    let file = recording.to_bytes().unwrap();
    let mut body = sections(&file);
    let at = body.windows(6).position(|bytes| bytes == b"Ridge ").unwrap();
    body[at..at + 5].copy_from_slice(b"Older");
    let recording = Recording::<u32>::from_bytes(&with_sections(&file, &body)).unwrap();
    assert!(recording.other_engine().unwrap().starts_with("Older"));

    let (mut replay, mut world) = (Replay::new(recording, &[]), registered());
    replay.seek(&mut world, 77, wrong_from(50)).unwrap();
    assert_eq!((world.tick(), replay.first_drift()), (77, Some(51)));
    assert_eq!(world.resource::<Score>().unwrap().0, original.resource::<Score>().unwrap().0 + 1);
}

#[test]
fn a_recording_of_version_2_opens() {
    let mut replay = Replay::new(Recording::from_bytes(include_bytes!("stored/v2.rec")).unwrap(), &[]);
    let mut world = registered();
    replay.seek(&mut world, 77, add_up).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 7 + (0..47).sum::<u32>());
}

#[test]
fn fuzzed_recordings_are_refused_or_play() {
    let (file, mut opened) = (recorded().0.to_bytes().unwrap(), 0);
    for seed in seeds(1500) {
        let damaged = with_sections(&file, &mutate(sections(&file), seed));
        let play = std::panic::AssertUnwindSafe(|| {
            let Ok(recording) = Recording::<u32>::from_bytes(&damaged) else { return };
            let tick = recording.ticks().take(3).last().unwrap();
            let played = Replay::new(recording, &[]).seek(&mut registered(), tick, |_, _| Ok(()));
            opened += usize::from(played.is_ok());
        });
        assert!(std::panic::catch_unwind(play).is_ok(), "seed {seed}");
    }
    assert!(opened > 0, "the fuzzer never got past the checks");
}
