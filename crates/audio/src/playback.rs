//! One of kira's playing sounds, decoded or streamed, in Ridge's units.

use kira::Panning;
use kira::sound::static_sound::StaticSoundHandle;
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle};
use kira::sound::{PlaybackState, Region};
use kira::track::TrackHandle;
use ridge_data::Invalid;

use crate::sound::{Sound, SoundSource};
use crate::stream::StreamDecoder;
use crate::units::{MIN_FADE, decibels, tween};

/// How a voice is to sound, with its distance and direction worked in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct PlaybackParams {
    pub gain: f32,
    pub pan: f32,
    pub pitch: f32,
    pub looping: bool,
}

impl PlaybackParams {
    fn loop_region(&self) -> Option<Region> {
        self.looping.then(|| (..).into())
    }
}

enum KiraSound {
    Decoded(StaticSoundHandle),
    Streamed(StreamingSoundHandle<Invalid>),
}

/// kira's two kinds of sound have the same methods, but no trait for them.
macro_rules! with_either {
    ($sound:expr, $name:ident => $call:expr) => {
        match $sound {
            KiraSound::Decoded($name) => $call,
            KiraSound::Streamed($name) => $call,
        }
    };
}

pub(crate) struct Playback {
    sound: KiraSound,
    params: PlaybackParams,
}

impl Playback {
    /// Starts `from` some seconds into the sound. Returns `None` if the track is full.
    pub fn start(
        track: &mut TrackHandle,
        sound: &Sound,
        params: PlaybackParams,
        from: f64,
        fade_in: f32,
    ) -> Option<Self> {
        macro_rules! play {
            ($data:expr) => {
                track.play(
                    $data
                        .start_position(from)
                        .loop_region(params.loop_region())
                        .playback_rate(f64::from(params.pitch))
                        .volume(decibels(params.gain))
                        .panning(Panning(params.pan))
                        .fade_in_tween((fade_in > 0.0).then(|| tween(fade_in))),
                )
            };
        }
        let sound = match &sound.0 {
            SoundSource::Decoded(data) => KiraSound::Decoded(play!(data).ok()?),
            SoundSource::Streamed { file, .. } => {
                let decoder = StreamDecoder::open(file).expect("the same bytes were opened when the sound was made");
                KiraSound::Streamed(play!(StreamingSoundData::from_decoder(decoder)).ok()?)
            }
        };
        Some(Self { sound, params })
    }

    /// The gain changes over `gain_seconds`, and the rest as quickly as it can without a click.
    pub fn set_params(&mut self, new: PlaybackParams, gain_seconds: f32) {
        let old = std::mem::replace(&mut self.params, new);
        with_either!(&mut self.sound, sound => {
            if old.gain != new.gain {
                sound.set_volume(decibels(new.gain), tween(gain_seconds));
            }
            if old.pan != new.pan {
                sound.set_panning(Panning(new.pan), tween(MIN_FADE));
            }
            if old.pitch != new.pitch {
                sound.set_playback_rate(f64::from(new.pitch), tween(MIN_FADE));
            }
            if old.looping != new.looping {
                sound.set_loop_region(new.loop_region());
            }
        });
    }

    /// The seconds into the sound that the mixer has got to.
    pub fn position(&self) -> f64 {
        with_either!(&self.sound, sound => sound.position())
    }

    pub fn has_ended(&self) -> bool {
        with_either!(&self.sound, sound => sound.state() == PlaybackState::Stopped)
    }

    /// An error in decoding a stream, which ends it.
    pub fn take_error(&mut self) -> Option<Invalid> {
        match &mut self.sound {
            KiraSound::Decoded(_) => None,
            KiraSound::Streamed(stream) => stream.pop_error(),
        }
    }

    pub fn stop(mut self, fade_out: f32) {
        with_either!(&mut self.sound, sound => sound.stop(tween(fade_out)));
    }
}
