//! The speakers, which follow the world's events, and voices and buses beside theirs.

use std::time::Duration;

use ridge3d::audio::{BusDesc, BusFilter, Output, Reverb, Sound, VoiceDesc};
use ridge3d::{BusHandle, SoundHandle, Speakers, VoiceHandle, World};

use crate::dice::Dice;

const RATE: u32 = 8000;

pub struct Mixer {
    speakers: Speakers,
    knock: SoundHandle,
    /// Every handle of this round. Those that have been freed stay, to be tried again.
    made: (Vec<SoundHandle>, Vec<VoiceHandle>, Vec<BusHandle>),
}

fn tone(frames: usize, level: f32) -> Result<Sound, ridge3d::Invalid> {
    Sound::from_samples(RATE, (0..frames).map(|at| [level * (at % 20) as f32 / 20.0; 2]))
}

impl Mixer {
    pub fn new() -> Self {
        let mut speakers = Speakers::new(Output::Offline { rate: RATE }).unwrap();
        let knock = speakers.create_sound(tone(400, 0.1).unwrap().into()).unwrap();
        Self { speakers, knock, made: Default::default() }
    }

    pub fn act(&mut self, dice: &mut Dice) {
        let (audio, (sounds, voices, buses)) = (self.speakers.audio(), &mut self.made);
        let (sound, voice) = (dice.handle(sounds.clone()), dice.handle(voices.clone()));
        let (bus, samples) = (
            dice.handle(buses.iter().copied().chain([audio.master_bus()])),
            tone(dice.below(2000), dice.number(0.0, 1.0)),
        );
        let _ = match (dice.below(16), samples) {
            (0..2, Ok(samples)) => audio.create_sound(samples).map(|sound| sounds.push(sound)),
            (2, Ok(samples)) => audio.replace_sound(sound, samples),
            (3, _) => audio.free_sound(sound),
            (4, _) => {
                let (filter, reverb) =
                    (Some(BusFilter::LowPass(dice.number(100.0, 3000.0))), dice.one_in(3).then(Reverb::default));
                audio.create_bus(bus, BusDesc { filter, reverb, ..BusDesc::default() }).map(|bus| buses.push(bus))
            }
            (5, _) => audio.fade_bus(bus, dice.number(0.0, 0.1), |bus| bus.volume = dice.number(0.0, 1.0)),
            (6, _) => audio.free_bus(bus),
            (7, _) => audio.set_voice_limit(dice.below(12)),
            (8, _) => audio.edit_voice(voice, |voice| voice.pitch = dice.number(0.5, 2.0)),
            (9, _) => audio.seek_voice(voice, dice.number(0.0, 0.3)),
            (10, _) => audio.stop_voice(voice, dice.number(0.0, 0.1).min(0.2)),
            _ => {
                let (position, looping) = (Some(dice.point()), dice.one_in(2));
                audio
                    .play(VoiceDesc { bus: Some(bus), position, looping, ..VoiceDesc::new(sound) })
                    .map(|new| voices.push(new))
            }
        };
    }

    pub fn frame(&mut self, world: &mut World) {
        let (news, knock, mut frames) = (world.news(), VoiceDesc::new(self.knock), [[0.0; 2]; 130]);
        self.speakers.hear(world, &news, |_| Some(knock.into())).unwrap();
        self.speakers.sustain(world, world.each::<Vec<u64>>().unwrap().map(|(node, _)| (node, knock))).unwrap();
        assert_eq!(self.speakers.follow(world, Duration::from_millis(16)), None);
        self.speakers.audio().mix(&mut frames).unwrap();
        assert!(frames.as_flattened().iter().all(|sample| sample.is_finite()), "the mix is not a number");
    }

    /// The world is empty by now.
    pub fn clear(&mut self, world: &mut World) {
        let ((sounds, _, buses), audio) = (std::mem::take(&mut self.made), self.speakers.audio());
        sounds.into_iter().for_each(|sound| _ = audio.free_sound(sound));
        buses.into_iter().rev().for_each(|bus| _ = audio.free_bus(bus));
        (0..20).for_each(|_| self.frame(world));
        // kira drops what has been freed under a bus when the next thing is put there.
        let audio = self.speakers.audio();
        audio.create_bus(audio.master_bus(), BusDesc::default()).and_then(|bus| audio.free_bus(bus)).unwrap();
        let leaks = audio.leaks();
        assert_eq!(leaks.0.len(), 1, "only the knock should be left: {leaks}");
    }
}
