//! Tests on the mixed samples. The `tone` files are half a second of 440 Hz at half of full scale, from oggenc, LAME
//! and flac. The `sweep` files are 12.3 s long, from sox.

use std::ops::Range;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ridge_audio::*;
use ridge_data::{ErrorKind, Pose, SoundHandle, Vec2, Vec3, VoiceHandle};

const RATE: u32 = 8000;
/// A test that waits for a thread fails after this long, and does not hang.
const HUNG_AFTER: Duration = Duration::from_secs(120);

fn server() -> AudioServer {
    AudioServer::new(Output::Offline { rate: RATE }).unwrap()
}

fn frames(seconds: f32, wave: impl Fn(f32) -> f32) -> Vec<Frame> {
    (0..(seconds * RATE as f32) as u32).map(|at| [wave(at as f32 / RATE as f32); 2]).collect()
}

fn add(audio: &mut AudioServer, seconds: f32, wave: impl Fn(f32) -> f32) -> SoundHandle {
    audio.create_sound(Sound::from_samples(RATE, frames(seconds, wave)).unwrap()).unwrap()
}

/// A sound whose samples are a tenth of their time, so that a mix tells where in it a voice is.
fn clock(audio: &mut AudioServer) -> SoundHandle {
    add(audio, 2.0, |time| time / 10.0)
}

fn tone(hertz: f32) -> impl Fn(f32) -> f32 {
    move |time| 0.5 * Vec2::from_angle(std::f32::consts::TAU * hertz * time).y
}

fn mix(audio: &mut AudioServer, seconds: f32) -> Vec<Frame> {
    let mut mixed = vec![[0.0; 2]; (seconds * RATE as f32) as usize];
    mixed.chunks_mut(80).for_each(|part| audio.mix(part).unwrap());
    mixed
}

#[track_caller]
fn assert_level(audio: &mut AudioServer, after: f32, expected: f32) {
    let found = *mix(audio, after).last().unwrap();
    assert!(found.iter().all(|found| (found - expected).abs() < 0.002), "{found:?} is not {expected}");
}

fn peak(frames: &[Frame]) -> f32 {
    frames.iter().fold(0.0, |peak, frame| frame[0].abs().max(peak))
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T, impl std::fmt::Display>, words: &str) {
    let message = outcome.err().expect("it should be refused").to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

fn wav(frames: &[Frame]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    write_wav(folder.path().join("a.wav"), RATE, frames)
        .and_then(|()| std::fs::read(folder.path().join("a.wav")))
        .unwrap()
}

#[test]
fn a_voice_has_volume_pitch_loop_seek_and_an_end() {
    let mut audio = server();
    let sound = clock(&mut audio);
    let voice = audio.play(VoiceDesc { from: 0.5, ..VoiceDesc::new(sound) }).unwrap();
    assert_level(&mut audio, 0.5, 0.1);
    assert!((audio.voice_time(voice).unwrap() - 1.0).abs() < 0.01);
    audio.edit_voice(voice, |desc| (desc.volume, desc.pitch, desc.looping) = (2.0, 2.0, true)).unwrap();
    assert_level(&mut audio, 0.75, 0.1);
    audio.edit_voice(voice, |desc| (desc.volume, desc.pitch, desc.looping) = (1.0, 1.0, false)).unwrap();
    audio.seek_voice(voice, 1.5).unwrap();
    assert_level(&mut audio, 0.25, 0.175);
    assert_level(&mut audio, 0.3, 0.0);
    assert_refused(audio.seek_voice(voice, 0.0), "Voice");

    let late = audio.play(VoiceDesc { from: 3.0, ..VoiceDesc::new(sound) }).unwrap();
    assert!(!audio.is_playing(late));
    audio.free_sound(sound).unwrap();
    assert!(audio.leaks().is_empty());
}

#[test]
fn fades_are_gradual_and_take_their_time() {
    let mut audio = server();
    let sound = add(&mut audio, 9.0, |_| 0.5);
    let voice = audio.play(VoiceDesc { fade_in: 1.0, ..VoiceDesc::new(sound) }).unwrap();
    let rising = mix(&mut audio, 1.0);
    assert!(rising.is_sorted() && rising[4000][0] < 0.1 && rising[7999][0] > 0.49);
    audio.fade_voice(voice, 1.0, |desc| desc.volume = 0.25).unwrap();
    assert_level(&mut audio, 0.5, 0.25);
    assert_level(&mut audio, 0.6, 0.125);
    audio.stop_voice(voice, 0.5).unwrap();
    let falling = mix(&mut audio, 0.6);
    assert!(
        !audio.is_playing(voice)
            && falling.iter().rev().is_sorted()
            && falling[400][0] > 0.05
            && falling[4400][0] == 0.0
    );
}

#[test]
fn buses_multiply_mute_and_are_freed_from_the_leaves() {
    let mut audio = server();
    let (sound, half) = (add(&mut audio, 9.0, |_| 0.8), BusDesc { volume: 0.5, ..Default::default() });
    let effects = audio.create_bus(audio.master_bus(), half).unwrap();
    let steps = audio.create_bus(effects, half).unwrap();
    let voice = audio.play(VoiceDesc { bus: Some(steps), ..VoiceDesc::new(sound) }).unwrap();
    assert_level(&mut audio, 0.1, 0.2);
    for (muted, level) in [(true, 0.0), (false, 0.2)] {
        audio.edit_bus(audio.master_bus(), |bus| bus.muted = muted).unwrap();
        assert_level(&mut audio, 0.1, level);
    }
    audio.edit_voice(voice, |desc| desc.bus = Some(effects)).unwrap();
    assert_level(&mut audio, 0.1, 0.4);

    assert_refused(audio.free_bus(effects), "under it");
    assert_refused(audio.free_bus(audio.master_bus()), "master");
    assert_refused(audio.edit_bus(effects, |bus| bus.volume = f32::NAN), "volume");
    assert_refused(server().play(VoiceDesc::new(sound)), "Sound");
    audio.free_bus(steps).and(audio.free_bus(effects)).unwrap();
    assert_level(&mut audio, 0.1, 0.0);
    assert_eq!(audio.leaks().0.len(), 1, "{}", audio.leaks());
}

#[test]
fn a_filter_keeps_its_band_and_a_reverb_rings_on() {
    for (filter, passed) in [
        (None, [true; 3]),
        (Some(BusFilter::LowPass(150.0)), [true, false, false]),
        (Some(BusFilter::HighPass(2000.0)), [false, false, true]),
        (Some(BusFilter::BandPass(600.0)), [false, true, false]),
    ] {
        let mut audio = server();
        audio.edit_bus(audio.master_bus(), |bus| bus.filter = filter).unwrap();
        let passes = |hertz| {
            let sound = add(&mut audio, 0.3, tone(hertz));
            audio.play(VoiceDesc::new(sound)).unwrap();
            peak(&mix(&mut audio, 0.4)[800..2000]) > 0.2
        };
        assert_eq!([50.0, 600.0, 3100.0].map(passes), passed, "{filter:?}");
    }
    for reverb in [None, Some(Reverb::default())] {
        let mut audio = server();
        let (sound, bus) = (
            add(&mut audio, 0.1, tone(300.0)),
            audio.create_bus(audio.master_bus(), BusDesc { reverb, ..Default::default() }),
        );
        audio.play(VoiceDesc { bus: bus.ok(), ..VoiceDesc::new(sound) }).unwrap();
        assert_eq!(peak(&mix(&mut audio, 0.5)[2000..]) > 0.005, reverb.is_some());
    }
}

#[test]
fn distance_and_direction_follow_the_listener() {
    let mut audio = server();
    let sound = add(&mut audio, 9.0, |_| 0.4);
    audio.play(VoiceDesc { position: Some(Vec3::NEG_Z * 8.0), ..VoiceDesc::new(sound) }).unwrap();
    for (z, level) in [(0.0, 0.1), (-4.0, 0.2), (-7.0, 0.4), (-8.0, 0.4), (93.0, 0.0)] {
        audio.set_listener(Vec3::Z * z).unwrap();
        assert_level(&mut audio, 0.1, level);
    }
    for (facing, louder) in [(Vec3::NEG_X, 1), (Vec3::X, 0)] {
        audio.set_listener(Pose::looking_at(Vec3::ZERO, facing)).unwrap();
        let ears = mix(&mut audio, 0.1)[799];
        assert!(ears[louder] > 3.0 * ears[1 - louder] && ears[1 - louder] > 0.0, "{ears:?}");
    }
}

#[test]
fn the_limit_drops_the_least_audible_and_a_loop_comes_back_in_time() {
    let mut audio = server();
    let (clock, flat) = (clock(&mut audio), add(&mut audio, 0.5, |_| 0.1));
    audio.set_voice_limit(2).unwrap();
    let faint = audio.play(VoiceDesc { looping: true, volume: 0.5, ..VoiceDesc::new(clock) }).unwrap();
    let far = VoiceDesc { position: Some(Vec3::Z * 20.0), volume: 6.0, ..VoiceDesc::new(flat) };
    let voices = [far, VoiceDesc { volume: 3.0, ..VoiceDesc::new(flat) }, VoiceDesc::new(flat), far]
        .map(|desc| audio.play(desc).unwrap());
    assert_eq!(voices.map(|voice| audio.is_playing(voice)), [false, true, true, false]);
    assert_level(&mut audio, 0.25, 0.4);
    assert_level(&mut audio, 2.75, 0.05);
    assert!(audio.is_playing(faint));
}

#[test]
fn a_replaced_sound_carries_on_from_the_same_time_unless_it_has_shrunk() {
    let mut audio = server();
    let sound = add(&mut audio, 2.0, |_| 0.9);
    let voice = audio.play(VoiceDesc::new(sound)).unwrap();
    assert_level(&mut audio, 1.0, 0.9);
    for (seconds, level) in [(2.0, 0.125), (1.0, 0.0)] {
        audio.replace_sound(sound, Sound::from_samples(RATE, frames(seconds, |time| time / 10.0)).unwrap()).unwrap();
        assert_level(&mut audio, 0.25, level);
    }
    assert!(!audio.is_playing(voice));
}

fn files() -> [Vec<u8>; 4] {
    let stored: [&[u8]; 3] =
        [include_bytes!("files/tone.ogg"), include_bytes!("files/tone.mp3"), include_bytes!("files/tone.flac")];
    [wav(&frames(0.5, tone(440.0))), stored[0].into(), stored[1].into(), stored[2].into()]
}

#[test]
fn every_format_gives_its_tone() {
    for (format, file) in files().into_iter().enumerate() {
        let (mut audio, sound) = (server(), Sound::decode(file).unwrap());
        assert!((sound.seconds() - 0.5).abs() < 0.01 && !sound.is_streamed(), "format {format}: {sound:?}");
        let sound = audio.create_sound(sound).unwrap();
        audio.play(VoiceDesc::new(sound)).unwrap();
        let mixed = &mix(&mut audio, 0.5)[1000..3000];
        let cycles = mixed.array_windows().filter(|[a, b]| a[0] < 0.0 && b[0] >= 0.0).count();
        assert!(
            cycles.abs_diff(110) <= 1 && (peak(mixed) - 0.5).abs() < 0.06,
            "format {format}: {cycles}, {}",
            peak(mixed)
        );
    }
}

#[test]
fn damaged_files_are_refused_without_a_panic() {
    assert_refused(Sound::decode("a text"), "not whole WAV");
    assert_refused(Sound::decode(wav(&[[f32::NAN; 2]])), "a sample is NaN");
    for (format, file) in files().into_iter().enumerate() {
        assert!(Sound::decode(file[..file.len() / 2].to_vec()).is_err(), "format {format}");
        for seed in 0..std::env::var("RIDGE_SEEDS").map_or(300, |count| count.parse().unwrap()) {
            let (mut file, mut random) = (file.clone(), fastrand::Rng::with_seed(seed));
            let at = random.usize(..if seed % 2 == 0 { 100 } else { file.len() });
            file[at] = if random.bool() { 0 } else { random.u8(..) };
            assert!(Sound::decode(file).ok().is_none_or(|sound| sound.seconds() > 0.0));
        }
    }
}

#[test]
fn a_long_sound_is_streamed_and_mixes_offline_with_no_gaps() {
    let file = wav(&frames(20.0, |time| time / 100.0));
    assert!(Sound::decode(file[..file.len() - 9000].to_vec()).is_err());
    let (long, mut audio) = (Sound::decode(file).unwrap(), server());
    assert!(long.is_streamed());
    let sound = audio.create_sound(long.clone()).unwrap();
    audio.play(VoiceDesc { from: 2.0, ..VoiceDesc::new(sound) }).unwrap();
    assert_level(&mut audio, 15.0, 0.17);

    let mut live = AudioServer::new(Output::Silent).unwrap();
    let sound = live.create_sound(long).unwrap();
    let (voice, mut latest) = (live.play(VoiceDesc { from: 19.0, ..VoiceDesc::new(sound) }).unwrap(), 0.0);
    while let Ok(time) = live.voice_time(voice) {
        latest = time.max(latest);
        assert_eq!(live.update(Duration::from_millis(20)), None);
    }
    assert!(latest > 19.9 && live.sound(sound).unwrap().is_streamed());
}

#[test]
fn with_no_device_it_says_so_once_and_voices_still_end() {
    let mut audio = AudioServer::new(Output::Device).unwrap();
    let notices: Vec<_> = (0..3).filter_map(|_| audio.update(Duration::ZERO)).collect();
    assert_eq!(notices.len(), usize::from(audio.output() == Output::Silent), "{notices:?}");
    assert_refused(audio.mix(&mut []), "offline");

    let mut audio = AudioServer::new(Output::Silent).unwrap();
    let sound = clock(&mut audio);
    let voice = audio.play(VoiceDesc::new(sound)).unwrap();
    let frames = (1..200).find(|_| audio.update(Duration::from_millis(20)).is_none() && !audio.is_playing(voice));
    assert!(matches!(frames, Some(100..=102)), "{frames:?}");
}

#[test]
fn random_calls_mix_to_the_sum_of_the_loudest_voices() {
    for seed in 0..20 {
        let (mut audio, mut random, mut model) = (server(), fastrand::Rng::with_seed(seed), Vec::new());
        let (sound, bus) =
            (add(&mut audio, 0.07, |_| 0.01), audio.create_bus(audio.master_bus(), BusDesc::default()).unwrap());
        let mut limit = 64;
        for _ in 0..100 {
            // Far enough apart that the bias towards those that are heard decides nothing.
            let (volume, at) = (f32::from(1u8 << random.u8(..4)), random.usize(..model.len().max(1)));
            let desc = VoiceDesc { volume, looping: true, bus: random.bool().then_some(bus), ..VoiceDesc::new(sound) };
            match random.u8(..6) {
                0 | 1 => model.push((audio.play(desc).unwrap(), volume)),
                2 => {
                    limit = random.usize(..8);
                    audio.set_voice_limit(limit).unwrap();
                }
                _ if model.is_empty() => {}
                3 => audio.stop_voice(model.swap_remove(at).0, 0.0).unwrap(),
                4 => audio.seek_voice(model[at].0, random.f32()).unwrap(),
                _ => {
                    model[at].1 = volume;
                    audio.edit_voice(model[at].0, |old| *old = desc).unwrap();
                }
            }
            model.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_level(&mut audio, 0.06, model.iter().take(limit).map(|voice| voice.1 * 0.01).sum());
        }
        audio.free_sound(sound).and(audio.free_bus(bus)).unwrap();
        assert!(audio.leaks().is_empty());
    }
}

/// The bytes of a file. They drop the sender when the last thread lets go of them.
struct WatchedFile {
    bytes: &'static [u8],
    _alive: mpsc::Sender<()>,
}

impl AsRef<[u8]> for WatchedFile {
    fn as_ref(&self) -> &[u8] {
        self.bytes
    }
}

/// Updates until a voice is in a range of its sound. A stream waits for its thread, so any number may be needed.
#[track_caller]
fn update_until(audio: &mut AudioServer, voice: VoiceHandle, seconds: Range<f64>) {
    let deadline = Instant::now() + HUNG_AFTER;
    while !seconds.contains(&audio.voice_time(voice).unwrap()) {
        assert_eq!(audio.update(Duration::from_millis(20)), None);
        assert!(Instant::now() < deadline, "it is stuck at {:?} s", audio.voice_time(voice));
        std::thread::yield_now();
    }
}

#[test]
fn a_streamed_loop_that_starts_in_the_middle_wraps_round_and_its_threads_end() {
    let files: [&[u8]; 3] =
        [include_bytes!("files/sweep.ogg"), include_bytes!("files/sweep.mp3"), include_bytes!("files/sweep.flac")];
    for bytes in files {
        let (alive, released) = mpsc::channel();
        let long = Sound::decode(bytes::Bytes::from_owner(WatchedFile { bytes, _alive: alive })).unwrap();
        assert!(long.is_streamed());
        let mut audio = AudioServer::new(Output::Silent).unwrap();
        let sound = audio.create_sound(long.clone()).unwrap();
        let voice = audio.play(VoiceDesc { from: 11.5, looping: true, ..VoiceDesc::new(sound) }).unwrap();
        update_until(&mut audio, voice, 0.0..1.0);

        audio.seek_voice(voice, 7.7).unwrap();
        update_until(&mut audio, voice, 0.0..1.0);

        update_until(&mut audio, voice, 9.0..10.0);
        audio.replace_sound(sound, long).unwrap();
        update_until(&mut audio, voice, 0.0..1.0);

        update_until(&mut audio, voice, 9.0..10.0);
        audio.set_voice_limit(0).unwrap();
        audio.update(Duration::from_secs(1));
        audio.set_voice_limit(1).unwrap();
        update_until(&mut audio, voice, 0.0..1.0);

        drop(audio);
        assert_eq!(released.recv_timeout(HUNG_AFTER), Err(mpsc::RecvTimeoutError::Disconnected));
    }
}

const FILTER_LEVEL: f32 = 0.1;

/// A server that loops a second of samples through a filter, and has played long enough for the filter to settle.
fn filtered_loop(rate: u32, samples: &[f32], filter: Option<BusFilter>) -> AudioServer {
    let mut audio = AudioServer::new(Output::Offline { rate }).unwrap();
    let bus = audio.master_bus();
    audio.edit_bus(bus, |bus| bus.filter = filter).unwrap();
    let sound = Sound::from_samples(rate, samples.iter().map(|&sample| [sample * FILTER_LEVEL; 2])).unwrap();
    let sound = audio.create_sound(sound).unwrap();
    audio.play(VoiceDesc { looping: true, ..VoiceDesc::new(sound) }).unwrap();
    peak_gain(&mut audio, rate / 4);
    audio
}

/// The peak of the next frames, as a factor on the peak of what is played.
fn peak_gain(audio: &mut AudioServer, frames: u32) -> f32 {
    let mut mixed = vec![[0.0; 2]; frames as usize];
    audio.mix(&mut mixed).unwrap();
    assert!(mixed.as_flattened().iter().all(|sample| sample.is_finite()));
    peak(&mixed) / FILTER_LEVEL
}

fn sine(rate: u32, hertz: u32) -> Vec<f32> {
    let phase = |frame: u32| (u64::from(frame) * u64::from(hertz) % u64::from(rate)) as f32 / rate as f32;
    (0..rate).map(|frame| Vec2::from_angle(std::f32::consts::TAU * phase(frame)).x).collect()
}

#[test]
fn a_filter_that_opens_closes_or_changes_kind_makes_no_burst() {
    use BusFilter::{BandPass, HighPass, LowPass};
    let pairs = [
        [Some(LowPass(24_000.0)), Some(LowPass(400.0))],
        [Some(HighPass(24_000.0)), Some(HighPass(10.0))],
        [Some(BandPass(24_000.0)), Some(BandPass(400.0))],
        [Some(LowPass(24_000.0)), Some(HighPass(400.0))],
        [None, Some(LowPass(24_000.0))],
        [None, Some(HighPass(10.0))],
    ];
    for rate in [8000, 22_050, 44_100, 48_000, 96_000] {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = (0..rate).map(|_| random.f32() * 2.0 - 1.0).collect();
        // No frequency is amplified. But a filter shifts phases, so noise has higher peaks even at a fixed cutoff.
        let signals = [(sine(rate, 220), 1.01), (sine(rate, 3000), 1.01), (sine(rate, rate / 2), 1.01), (noise, 1.6)];
        for (samples, limit) in signals {
            for [from, to] in pairs.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]) {
                for seconds in [0.0, 0.2] {
                    let mut audio = filtered_loop(rate, &samples, from);
                    audio.fade_bus(audio.master_bus(), seconds, |bus| bus.filter = to).unwrap();
                    let gain = peak_gain(&mut audio, rate / 4);
                    assert!(gain < limit, "{from:?} to {to:?} in {seconds} s at {rate} Hz peaks at {gain}");
                }
            }
        }
    }
}

/// A critically damped filter, at r times its cutoff, has gains of 1, r and r² over 1 + r².
#[test]
fn a_filter_has_the_response_of_two_equal_poles() {
    let rate = 48_000;
    for hertz in [125, 500, 1000] {
        let ratio = hertz as f32 / 500.0;
        for (filter, numerator) in [
            (BusFilter::LowPass(500.0), 1.0),
            (BusFilter::BandPass(500.0), ratio),
            (BusFilter::HighPass(500.0), ratio * ratio),
        ] {
            let gain = peak_gain(&mut filtered_loop(rate, &sine(rate, hertz), Some(filter)), rate / 10);
            assert!((gain - numerator / (1.0 + ratio * ratio)).abs() < 0.005, "{filter:?} at {hertz} Hz: {gain}");
        }
    }
    let open = peak_gain(&mut filtered_loop(rate, &sine(rate, 20_000), Some(BusFilter::LowPass(24_000.0))), 1000);
    assert!((open - 1.0).abs() < 1e-3, "{open}");
}

#[track_caller]
fn assert_kind<T>(outcome: Result<T, impl Into<AudioError>>, expected: ErrorKind) {
    let error: AudioError = outcome.err().expect("it should be refused").into();
    assert_eq!(error.kind(), expected, "{error}");
}

#[test]
fn errors_have_kinds() {
    let whole = wav(&frames(1.0, tone(440.0)));
    for file in [b"a text".to_vec(), wav(&[[f32::NAN; 2]]), wav(&[]), whole[..whole.len() / 2].to_vec()] {
        assert_kind(Sound::decode(file), ErrorKind::BadFile);
    }
    assert_kind(Sound::from_samples(RATE, [[f32::NAN; 2]]), ErrorKind::BadArgument);
    assert_kind(AudioServer::new(Output::Offline { rate: 1 }), ErrorKind::BadArgument);

    let mut audio = server();
    assert_kind(audio.set_voice_limit(MAX_VOICES + 1), ErrorKind::OverLimit);
    let mut deepest = audio.master_bus();
    for _ in 1..32 {
        deepest = audio.create_bus(deepest, BusDesc::default()).unwrap();
    }
    assert_kind(audio.create_bus(deepest, BusDesc::default()), ErrorKind::OverLimit);
    audio.free_bus(deepest).unwrap();
    assert_kind(audio.bus(deepest), ErrorKind::StaleHandle);
}

#[test]
fn a_server_can_be_sent_to_another_thread() {
    let audio = server();
    assert!(std::thread::spawn(move || audio.leaks().is_empty()).join().unwrap());
}
