//! Rollback-aware sound, on the mixed samples.

use ridge3d::audio::{Output, Sound, VoiceDesc};
use ridge3d::*;

use crate::scene::*;

const RATE: u32 = 6000;

/// A game whose every signal, and every node with `Health`, plays a sound of one second that falls from 0.5 to 0.4. So a
/// sample tells how many are playing, and how far in.
struct Game {
    world: World,
    speakers: Speakers,
    sound: SoundHandle,
}

impl Game {
    fn new() -> Self {
        let mut speakers = Speakers::new(Output::Offline { rate: RATE }).unwrap();
        let ramp = Sound::from_samples(RATE, (0..RATE).map(|at| [0.5 - 0.1 * at as f32 / RATE as f32; 2])).unwrap();
        Self { world: registered(), sound: speakers.create_sound(ramp.into()).unwrap(), speakers }
    }

    /// Steps to a tick, with a signal in the step to `signal`.
    fn simulate(&mut self, until: u64, signal: Option<u64>) {
        while self.world.tick() < until {
            if signal == Some(self.world.tick() + 1) {
                self.world.signal("bang", None, Vec3::ZERO).unwrap();
            }
            self.world.step();
        }
    }

    /// A sixtieth of a second of sound.
    fn frame(&mut self) -> [[f32; 2]; 100] {
        let (news, voice, mut mixed) = (self.world.news(), VoiceDesc::new(self.sound), [[0.0; 2]; 100]);
        self.speakers.hear(&self.world, &news, |event| Some(Cue { voice, node: event.nodes[0] })).unwrap();
        self.speakers
            .sustain(&self.world, self.world.each::<Health>().unwrap().map(|(node, _)| (node, voice)))
            .unwrap();
        assert_eq!(self.speakers.follow(&self.world, Default::default()), None);
        self.speakers.audio().mix(&mut mixed).unwrap();
        mixed
    }

    /// The left channel of a frame for each tick up to one.
    fn play(&mut self, until: u64, signal: Option<u64>) -> Vec<f32> {
        let ticks = self.world.tick() + 1..=until;
        let frame = |tick| {
            self.simulate(tick, signal);
            self.frame().map(|frame| frame[0])
        };
        ticks.flat_map(frame).collect()
    }

    /// Both ears, once any fade is over.
    fn settled(&mut self) -> [f32; 2] {
        (0..6).map(|_| self.frame()[99]).last().unwrap()
    }
}

#[test]
fn a_sound_that_is_replayed_three_times_is_heard_once() {
    let straight = Game::new().play(90, Some(5));
    assert!(straight[399] == 0.0 && straight[410] > 0.499 && straight[6500] == 0.0);

    let mut game = Game::new();
    let (start, mut mixed) = (game.world.snapshot(), Vec::new());
    for until in [7, 9, 12] {
        mixed.extend(game.play(until, Some(5)));
        game.world.restore(&start);
        game.simulate(until, Some(5));
    }
    mixed.extend(game.play(90, None));
    assert_eq!(mixed, straight);
}

#[test]
fn a_sound_that_a_rollback_cancels_fades_out() {
    let mut game = Game::new();
    let start = game.world.snapshot();
    game.play(10, Some(5));
    game.world.restore(&start);
    game.simulate(10, None);
    let after = game.play(20, None);
    assert!(after[0] > 0.45 && after[500..].iter().all(|&sample| sample == 0.0));
    assert!(after.array_windows().all(|[a, b]| (0.0..0.02).contains(&(a - b))), "it should not click");
}

#[test]
fn a_sound_that_a_rollback_discovers_starts_where_it_would_be() {
    for now in [6, 35, 80] {
        let (straight, mut game) = (Game::new().play(90, Some(5)), Game::new());
        let start = game.world.snapshot();
        game.play(now, None);
        game.world.restore(&start);
        game.simulate(now, Some(5));
        // After the few milliseconds in which it fades in.
        let (late, expected) = (&game.play(90, None)[200..], &straight[now as usize * 100 + 200..]);
        let differing = late.iter().zip(expected).filter(|(late, expected)| (*late - *expected).abs() > 2e-4).count();
        assert!(differing <= 2, "{differing} samples differ when it is found at tick {now}");
    }
}

#[test]
fn a_sound_from_earlier_in_a_long_frame_keeps_its_attack() {
    let mut game = Game::new();
    game.frame();
    game.simulate(4, Some(1));
    assert!(game.frame()[5][0] > 0.4995);
}

#[test]
fn a_loop_follows_its_node_through_despawn_and_restore() {
    let mut game = Game::new();
    let (empty, node) = (game.world.snapshot(), game.world.create_node("Engine", Vec3::X * 2.0).unwrap());
    game.world.insert(node, Health::default()).unwrap();
    game.play(130, None);
    let ([left, right], running) = (game.settled(), game.world.snapshot());
    assert!(right > 0.5 && right > 3.0 * left);

    game.world.set_transform(node, Vec3::NEG_X * 8.0).unwrap();
    let [left, right] = game.settled();
    assert!((0.1..0.2).contains(&left) && left > 3.0 * right);
    game.world.despawn(node).unwrap();
    assert_eq!(game.settled(), [0.0; 2]);
    game.world.restore(&running);
    assert!(game.settled()[1] > 0.5);

    game.speakers.listener = Some(game.world.create_node("Ears", Vec3::X * 10.0).unwrap());
    assert!((0.1..0.2).contains(&game.settled()[0]));
    game.world.restore(&empty);
    assert_eq!((game.settled(), game.speakers.audio().usage()[1].live), ([0.0; 2], 0));
}

#[test]
fn a_saved_sound_is_reloaded_under_its_handle_and_freeing_it_evicts_it() {
    let folder = tempfile::tempdir().unwrap();
    let save = |level| audio::write_wav(folder.path().join("hum.wav"), RATE, &[[level; 2]; 600]).unwrap();
    save(0.1);
    let (assets, mut game) = (Assets::from_folder(folder.path()).without_threads(), Game::new());
    let (sound, mut watcher) =
        (game.speakers.create_sound(assets.load_as("hum.wav").wait().unwrap()).unwrap(), assets.watch());
    game.speakers.audio().play(VoiceDesc { looping: true, ..VoiceDesc::new(sound) }).unwrap();
    assert!((game.settled()[0] - 0.1).abs() < 1e-4);

    save(0.3);
    let reloaded = std::iter::repeat_with(|| watcher.poll(std::time::Duration::from_secs(1))).flatten().next();
    game.speakers.reload(&reloaded.unwrap().unwrap().get().unwrap());
    assert!((game.settled()[0] - 0.3).abs() < 1e-4);
    game.speakers.audio().free_sound(sound).unwrap();
    assert_eq!((game.settled(), assets.held()), ([0.0; 2], vec![]));
}
