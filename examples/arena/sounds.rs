//! What the game sounds like. The sounds are made here, so that the example needs no files.

use std::f32::consts::TAU;
use std::time::Duration;

use ridge3d::audio::{Output, Sound, VoiceDesc};
use ridge3d::libm::{expf, sinf};
use ridge3d::{Cue, News, Pose, Random, Result, SoundHandle, Speakers, Vec3, What, World};

use crate::game::Bot;

const SAMPLE_RATE: u32 = 44_100;

pub struct Sounds {
    speakers: Speakers,
    knock: SoundHandle,
    shot: SoundHandle,
    hit: SoundHandle,
    hum: SoundHandle,
}

/// Makes a sound from a function that gives the sample at each time in seconds.
fn synthesize(speakers: &mut Speakers, seconds: f32, mut wave: impl FnMut(f32) -> f32) -> Result<SoundHandle> {
    let frame_count = (seconds * SAMPLE_RATE as f32) as u32;
    let frames = (0..frame_count).map(|frame| [wave(frame as f32 / SAMPLE_RATE as f32); 2]);
    Ok(speakers.audio().create_sound(Sound::from_samples(SAMPLE_RATE, frames)?)?)
}

impl Sounds {
    pub fn new(output: Output) -> Result<Self> {
        let mut speakers = Speakers::new(output)?;
        speakers.audio().set_listener(Pose::looking_at(Vec3::new(0.0, 5.0, 4.0), Vec3::ZERO))?;

        let mut noise = Random::with_seed(1);
        let knock = |t: f32| 0.6 * sinf(TAU * 140.0 * t) * expf(-25.0 * t) + noise.within(-0.4..0.4) * expf(-90.0 * t);
        let shot = |t: f32| 0.5 * sinf(TAU * 900.0 * t * (1.0 - 1.8 * t)) * expf(-20.0 * t);
        let hit = |t: f32| 0.4 * (sinf(TAU * 880.0 * t) + sinf(TAU * 1320.0 * t)) * expf(-10.0 * t);
        let hum = |t: f32| 0.1 * sinf(TAU * 110.0 * t) + 0.05 * sinf(TAU * 223.0 * t);
        Ok(Self {
            knock: synthesize(&mut speakers, 0.25, knock)?,
            shot: synthesize(&mut speakers, 0.25, shot)?,
            hit: synthesize(&mut speakers, 0.5, hit)?,
            hum: synthesize(&mut speakers, 1.0, hum)?,
            speakers,
        })
    }

    /// Call it once a frame, after any rollback.
    pub fn play(&mut self, world: &World, news: &[News], elapsed: Duration) -> Result<()> {
        let voice_at = |sound, point| VoiceDesc { position: Some(point), ..VoiceDesc::new(sound) };
        self.speakers.hear(world, news, |event| match &event.what {
            What::Touched(contact) if contact.impulse > 2.0 => {
                let volume = (contact.impulse / 20.0).min(2.0);
                Some(VoiceDesc { volume, ..voice_at(self.knock, contact.point) }.into())
            }
            What::Signal { name, point } if name == "shot" => {
                Some(Cue { voice: voice_at(self.shot, *point), node: event.nodes[0] })
            }
            What::Signal { name, point } if name == "hit" => Some(voice_at(self.hit, *point).into()),
            _ => None,
        })?;
        // Every bot hums for as long as it exists.
        let hums = world.each::<Bot>()?.map(|(bot, _)| (bot, VoiceDesc::new(self.hum)));
        self.speakers.sustain(world, hums)?;
        if let Some(notice) = self.speakers.follow(world, elapsed) {
            eprintln!("warning: {notice}");
        }
        Ok(())
    }

    /// The next frames of an offline mix.
    pub fn mix(&mut self, frames: &mut [[f32; 2]]) -> Result<()> {
        Ok(self.speakers.audio().mix(frames)?)
    }
}
