//! Tests of a server on a mock sound device. Time passes only by updates.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::device::{DeviceConnection, DeviceFeed, SoundDriver};
use crate::{AudioServer, Output, Sound, VoiceDesc};

/// The length of a frame of the game, in seconds.
const FRAME: f64 = 0.02;

#[derive(Default)]
struct MockHardware {
    /// The sample rate of the default device, if there is one.
    default_rate: Option<u32>,
    /// The open stream, with its sample rate.
    stream: Option<(Arc<DeviceFeed>, u32)>,
    /// A device that hangs can be opened, but takes no samples.
    hangs: bool,
}

struct MockDriver(Arc<Mutex<MockHardware>>);

impl SoundDriver for MockDriver {
    fn open(&mut self, feed: Arc<DeviceFeed>) -> Result<(), String> {
        let mut hardware = self.0.lock().unwrap();
        assert!(hardware.stream.is_none(), "the last stream was not closed");
        let rate = hardware.default_rate.ok_or("nothing is plugged in")?;
        feed.set_rate(rate);
        hardware.stream = Some((feed, rate));
        Ok(())
    }

    fn close(&mut self) {
        self.0.lock().unwrap().stream = None;
    }

    fn default_has_changed(&self) -> bool {
        let hardware = self.0.lock().unwrap();
        matches!((&hardware.stream, hardware.default_rate), (Some((_, open)), Some(default)) if *open != default)
    }
}

struct MockGame {
    audio: AudioServer,
    hardware: Arc<Mutex<MockHardware>>,
    /// The last sample that the device played in the last frame, if it played any.
    heard: Option<f32>,
}

impl MockGame {
    /// It starts by playing 20 s whose samples are a hundredth of their time, so that a sample tells the time.
    fn new(default_rate: Option<u32>) -> Self {
        let hardware = Arc::new(Mutex::new(MockHardware { default_rate, ..Default::default() }));
        let driver = MockDriver(hardware.clone());
        let mut audio = AudioServer::with_device(|mixer| DeviceConnection::open(driver, mixer)).unwrap();
        let clock = Sound::from_samples(1000, (0..20_000).map(|frame| [frame as f32 / 1e5; 2])).unwrap();
        let clock = audio.create_sound(clock).unwrap();
        audio.play(VoiceDesc::new(clock)).unwrap();
        Self { audio, hardware, heard: None }
    }

    /// Runs the device and the updates for some seconds, and returns what the updates said.
    fn run(&mut self, seconds: f64) -> Vec<String> {
        let mut notices = Vec::new();
        for _ in 0..(seconds / FRAME).round() as u32 {
            self.heard = self.play_buffer();
            notices.extend(self.audio.update(Duration::from_secs_f64(FRAME)));
        }
        notices
    }

    fn play_buffer(&self) -> Option<f32> {
        let hardware = self.hardware.lock().unwrap();
        let (feed, rate) = hardware.stream.as_ref()?;
        if hardware.hangs || hardware.default_rate.is_none() {
            return None;
        }
        let mut samples = vec![0.0; 2 * (FRAME * f64::from(*rate)) as usize];
        feed.fill(&mut samples, 2);
        samples.last().copied()
    }

    fn plug_in(&mut self, rate: u32) {
        self.hardware.lock().unwrap().default_rate = Some(rate);
    }

    fn unplug(&mut self) {
        let mut hardware = self.hardware.lock().unwrap();
        hardware.default_rate = None;
        hardware.stream.as_ref().unwrap().0.report_failure("it was unplugged".into());
    }

    #[track_caller]
    fn assert_heard_at(&self, seconds: f32) {
        let heard = 100.0 * self.heard.expect("the device should be playing");
        assert!((heard - seconds).abs() < 0.01, "the sound is at {heard} s, and not at {seconds}");
        assert_eq!(self.audio.output(), Output::Device);
    }
}

#[track_caller]
fn assert_one_notice(notices: Vec<String>, words: &str) {
    assert!(matches!(&notices[..], [notice] if notice.contains(words)), "{notices:?} should be one with {words:?}");
}

#[test]
fn a_lost_device_is_reported_and_taken_again_with_no_time_lost() {
    let mut game = MockGame::new(Some(48_000));
    assert!(game.run(1.0).is_empty());
    game.assert_heard_at(1.0);

    for (rate, seconds) in [(44_100, 6.0), (16_000, 11.0)] {
        game.unplug();
        assert_one_notice(game.run(3.0), "it was unplugged");
        assert_eq!(game.audio.output(), Output::Silent);
        game.plug_in(rate);
        assert_one_notice(game.run(2.0), "was found");
        game.assert_heard_at(seconds);
    }
}

#[test]
fn voices_end_on_time_while_the_device_is_lost() {
    let mut game = MockGame::new(Some(8000));
    game.run(1.0);
    game.unplug();
    game.run(18.9);
    assert_eq!(game.audio.voices.len(), 1);
    game.run(0.2);
    assert_eq!(game.audio.voices.len(), 0);
}

#[test]
fn a_device_that_was_missing_at_the_start_is_taken_when_it_appears() {
    let mut game = MockGame::new(None);
    assert_eq!(game.audio.output(), Output::Silent);
    assert_one_notice(game.run(3.0), "there is no sound device");
    game.plug_in(48_000);
    assert_one_notice(game.run(2.0), "was found");
    game.assert_heard_at(5.0);
}

#[test]
fn a_device_that_hangs_with_no_error_counts_as_lost_until_it_plays_again() {
    let mut game = MockGame::new(Some(8000));
    game.run(1.0);
    game.hardware.lock().unwrap().hangs = true;
    assert_one_notice(game.run(12.0), "stopped taking samples");
    game.hardware.lock().unwrap().hangs = false;
    assert_one_notice(game.run(1.0), "was found");
    game.assert_heard_at(14.0);
}

#[test]
fn a_new_default_device_is_followed_with_no_notice() {
    let mut game = MockGame::new(Some(48_000));
    game.run(1.0);
    game.plug_in(16_000);
    assert!(game.run(2.0).is_empty());
    assert_eq!(game.hardware.lock().unwrap().stream.as_ref().unwrap().1, 16_000);
    game.assert_heard_at(3.0);
}

#[test]
fn dropping_the_server_ends_its_thread_and_frees_the_driver() {
    let hardware = Arc::new(Mutex::new(MockHardware::default()));
    let audio = AudioServer::with_device(|mixer| {
        let mut device = DeviceConnection::open(MockDriver(hardware.clone()), mixer);
        device.watch_in_background();
        device
    });
    assert_eq!(Arc::strong_count(&hardware), 2);
    drop(audio);
    assert_eq!(Arc::strong_count(&hardware), 1);
}
