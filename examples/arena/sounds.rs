//! What the game sounds like. The sounds are made here, so that the example needs no files.

use std::f32::consts::TAU;

use ridge3d::audio::{Output, Sound, VoiceDesc};
use ridge3d::libm::{expf, sinf};
use ridge3d::{Cue, News, Pose, Random, Result, SoundHandle, Speakers, Vec3, What, World};

use crate::game::Bot;

const RATE: u32 = 44_100;

pub struct Sounds {
    speakers: Speakers,
    knock: SoundHandle,
    shot: SoundHandle,
    hit: SoundHandle,
    hum: SoundHandle,
}

impl Sounds {
    pub fn new(output: Output) -> Result<Self> {
        let (mut speakers, mut noise) = (Speakers::new(output)?, Random::with_seed(1));
        speakers.audio().set_listener(Pose::looking_at(Vec3::new(0.0, 5.0, 4.0), Vec3::ZERO))?;
        let mut make = |seconds: f32, wave: &mut dyn FnMut(f32) -> f32| -> Result<_> {
            let frames = (0..(seconds * RATE as f32) as u32).map(|at| [wave(at as f32 / RATE as f32); 2]);
            Ok(speakers.audio().create_sound(Sound::from_samples(RATE, frames)?)?)
        };
        Ok(Self {
            knock: make(0.25, &mut |t| {
                0.6 * sinf(TAU * 140.0 * t) * expf(-25.0 * t) + noise.within(-0.4..0.4) * expf(-90.0 * t)
            })?,
            shot: make(0.25, &mut |t| 0.5 * sinf(TAU * 900.0 * t * (1.0 - 1.8 * t)) * expf(-20.0 * t))?,
            hit: make(0.5, &mut |t| 0.4 * (sinf(TAU * 880.0 * t) + sinf(TAU * 1320.0 * t)) * expf(-10.0 * t))?,
            hum: make(1.0, &mut |t| 0.1 * sinf(TAU * 110.0 * t) + 0.05 * sinf(TAU * 223.0 * t))?,
            speakers,
        })
    }

    /// Call it once a frame, after any rollback.
    pub fn play(&mut self, world: &World, news: &[News], elapsed: std::time::Duration) -> Result<()> {
        let at = |sound, point| VoiceDesc { position: Some(point), ..VoiceDesc::new(sound) };
        self.speakers.hear(world, news, |event| match &event.what {
            What::Touched(contact) if contact.impulse > 2.0 => {
                Some(VoiceDesc { volume: (contact.impulse / 20.0).min(2.0), ..at(self.knock, contact.point) }.into())
            }
            What::Signal { name, point } if name == "shot" => {
                Some(Cue { voice: at(self.shot, *point), node: event.nodes[0] })
            }
            What::Signal { name, point } if name == "hit" => Some(at(self.hit, *point).into()),
            _ => None,
        })?;
        self.speakers.sustain(world, world.each::<Bot>()?.map(|(bot, _)| (bot, VoiceDesc::new(self.hum))))?;
        self.speakers.follow(world, elapsed).into_iter().for_each(|notice| eprintln!("warning: {notice}"));
        Ok(())
    }

    /// The next frames of an offline mix.
    pub fn mix(&mut self, frames: &mut [[f32; 2]]) -> Result<()> {
        Ok(self.speakers.audio().mix(frames)?)
    }
}
