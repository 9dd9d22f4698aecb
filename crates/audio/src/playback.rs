//! One of kira's playing sounds, decoded or streamed, in Ridge's units.

use std::time::Duration;

use kira::sound::static_sound::StaticSoundHandle;
use kira::sound::streaming::StreamingSoundHandle;
use kira::sound::{FromFileError, PlaybackState, Region};
use kira::track::TrackHandle;
use kira::{Decibels, Panning, Tween};

use crate::sound::{self, Data};

/// The seconds that a change takes at least, so that it does not click.
pub(crate) const SMOOTH: f32 = 0.01;

pub(crate) fn over(seconds: f32) -> Tween {
    Tween { duration: Duration::from_secs_f32(seconds.max(SMOOTH)), ..Tween::default() }
}

pub(crate) fn decibels(gain: f32) -> Decibels {
    Decibels((20.0 * libm::log10f(gain)).max(Decibels::SILENCE.0))
}

/// How a voice is to sound.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Setting {
    pub gain: f32,
    pub pan: f32,
    pub pitch: f32,
    pub looping: bool,
}

impl Setting {
    fn region(&self) -> Option<Region> {
        self.looping.then(|| (..).into())
    }
}

enum Handle {
    Decoded(StaticSoundHandle),
    Streamed(StreamingSoundHandle<FromFileError>),
}

/// The two kinds have the same methods, and no trait.
macro_rules! either {
    ($handle:expr, $name:ident => $call:expr) => {
        match $handle {
            Handle::Decoded($name) => $call,
            Handle::Streamed($name) => $call,
        }
    };
}

pub(crate) struct Playback {
    handle: Handle,
    setting: Setting,
}

impl Playback {
    /// `None` if the track is full, or a stream cannot be opened.
    pub fn start(track: &mut TrackHandle, data: &Data, setting: Setting, from: f64, fade: f32) -> Option<Self> {
        macro_rules! play {
            ($data:expr) => {{
                let data =
                    $data.start_position(from).loop_region(setting.region()).playback_rate(f64::from(setting.pitch));
                let data = data.volume(decibels(setting.gain)).panning(Panning(setting.pan));
                track.play(data.fade_in_tween((fade > 0.0).then(|| over(fade)))).ok()?
            }};
        }
        let handle = match data {
            Data::Decoded(data) => Handle::Decoded(play!(data)),
            Data::Encoded { file, .. } => Handle::Streamed(play!(sound::stream(file).ok()?)),
        };
        Some(Self { handle, setting })
    }

    /// `seconds` is for the gain.
    pub fn set(&mut self, new: Setting, seconds: f32) {
        let old = std::mem::replace(&mut self.setting, new);
        either!(&mut self.handle, sound => {
            (old.gain != new.gain).then(|| sound.set_volume(decibels(new.gain), over(seconds)));
            (old.pan != new.pan).then(|| sound.set_panning(Panning(new.pan), over(SMOOTH)));
            (old.pitch != new.pitch).then(|| sound.set_playback_rate(f64::from(new.pitch), over(SMOOTH)));
            (old.looping != new.looping).then(|| sound.set_loop_region(new.region()));
        });
    }

    pub fn position(&self) -> f64 {
        either!(&self.handle, sound => sound.position())
    }

    pub fn has_ended(&self) -> bool {
        either!(&self.handle, sound => sound.state() == PlaybackState::Stopped)
    }

    /// What went wrong in decoding a stream, which ends it.
    pub fn take_fault(&mut self) -> Option<FromFileError> {
        if let Handle::Streamed(stream) = &mut self.handle { stream.pop_error() } else { None }
    }

    pub fn stop(mut self, fade: f32) {
        either!(&mut self.handle, sound => sound.stop(over(fade)));
    }
}
