//! The speakers, which follow the world's events, and voices and buses beside theirs.

use std::time::Duration;

use ridge3d::audio::{BusDesc, BusFilter, Output, Reverb, Sound, VoiceDesc};
use ridge3d::{BusHandle, SoundHandle, Speakers, VoiceHandle, World};

use crate::random::Dice;
use crate::refusals::{assert_gone, was_refused};

const RATE: u32 = 8000;

/// Every handle of this round. Those that have been freed stay, to be tried again.
#[derive(Default)]
struct AudioHandles {
    sounds: Vec<SoundHandle>,
    voices: Vec<VoiceHandle>,
    buses: Vec<BusHandle>,
}

pub struct AudioSoak {
    speakers: Speakers,
    /// The sound of every event.
    knock: SoundHandle,
    handles: AudioHandles,
}

fn sawtooth(frames: usize, level: f32) -> Result<Sound, ridge3d::Invalid> {
    Sound::from_samples(RATE, (0..frames).map(|frame| [level * (frame % 20) as f32 / 20.0; 2]))
}

impl AudioSoak {
    pub fn new() -> Self {
        let mut speakers = Speakers::new(Output::Offline { rate: RATE }).unwrap();
        let knock = speakers.create_sound(sawtooth(400, 0.1).unwrap().into()).unwrap();
        Self { speakers, knock, handles: AudioHandles::default() }
    }

    pub fn call(&mut self, dice: &mut Dice) {
        let audio = self.speakers.audio();
        let AudioHandles { sounds, voices, buses } = &mut self.handles;
        let sound = dice.handle(sounds.clone());
        let voice = dice.handle(voices.clone());
        let bus = dice.handle(buses.iter().copied().chain([audio.master_bus()]));
        let samples = sawtooth(dice.below(2000), dice.number(0.0, 1.0));
        let live_before = audio.leaks().0.len();
        let result = match (dice.below(16), samples) {
            (0..2, Ok(samples)) => audio.create_sound(samples).map(|sound| sounds.push(sound)),
            (2, Ok(samples)) => audio.replace_sound(sound, samples),
            (3, _) => audio.free_sound(sound),
            (4, _) => {
                let filter = Some(BusFilter::LowPass(dice.number(100.0, 3000.0)));
                let reverb = dice.one_in(3).then(Reverb::default);
                audio.create_bus(bus, BusDesc { filter, reverb, ..BusDesc::default() }).map(|bus| buses.push(bus))
            }
            (5, _) => audio.fade_bus(bus, dice.number(0.0, 0.1), |bus| bus.volume = dice.number(0.0, 1.0)),
            (6, _) => audio.free_bus(bus),
            (7, _) => audio.set_voice_limit(dice.below(12)),
            (8, _) => audio.edit_voice(voice, |voice| voice.pitch = dice.number(0.5, 2.0)),
            (9, _) => audio.seek_voice(voice, dice.number(0.0, 0.3)),
            (10, _) => audio.stop_voice(voice, dice.number(0.0, 0.1).min(0.2)),
            _ => {
                let position = Some(dice.point());
                let desc = VoiceDesc { bus: Some(bus), position, looping: dice.one_in(2), ..VoiceDesc::new(sound) };
                audio.play(desc).map(|voice| voices.push(voice))
            }
        };
        if was_refused(result) {
            assert_eq!(audio.leaks().0.len(), live_before, "a refused call made or freed an object");
        }
    }

    pub fn frame(&mut self, world: &mut World) {
        let news = world.news();
        let knock = VoiceDesc::new(self.knock);
        self.speakers.hear(world, &news, |_| Some(knock.into())).unwrap();
        self.speakers.sustain(world, world.each::<Vec<u64>>().unwrap().map(|(node, _)| (node, knock))).unwrap();
        assert_eq!(self.speakers.follow(world, Duration::from_millis(16)), None);
        let mut frames = [[0.0; 2]; 130];
        self.speakers.audio().mix(&mut frames).unwrap();
        assert!(frames.as_flattened().iter().all(|sample| sample.is_finite()), "the mix is not a number");
    }

    /// Frees all that this round made. The world is empty by now.
    pub fn clear(&mut self, world: &mut World) {
        let handles = std::mem::take(&mut self.handles);
        for sound in handles.sounds {
            assert_gone(self.speakers.audio().free_sound(sound));
        }
        for bus in handles.buses.into_iter().rev() {
            assert_gone(self.speakers.audio().free_bus(bus));
        }
        for _ in 0..20 {
            self.frame(world);
        }
        // kira drops what has been freed under a bus when the next thing is put there.
        let audio = self.speakers.audio();
        let bus = audio.create_bus(audio.master_bus(), BusDesc::default()).unwrap();
        audio.free_bus(bus).unwrap();
        let leaks = audio.leaks();
        assert_eq!(leaks.0.len(), 1, "only the knock should be left: {leaks}");
    }
}
