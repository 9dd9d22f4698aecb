//! A voice: its description, how the listener hears it, and its state.

use ridge_data::{BusHandle, Invalid, Number, Pose, SoundHandle, Vec3};

use crate::playback::{Playback, PlaybackParams};

/// How a voice with a position gets quieter with distance, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Falloff {
    /// The voice is at full volume within this, and beyond it the volume halves as the distance doubles; by default 2.
    pub near: f32,
    /// The voice fades out over the last quarter of this; by default 100.
    pub far: f32,
}

impl Default for Falloff {
    fn default() -> Self {
        Self { near: 2.0, far: 100.0 }
    }
}

/// How a sound is played.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VoiceDesc {
    /// If this is changed, the voice carries on from the same time in the other sound.
    pub sound: SoundHandle,
    /// The bus that it plays through; by default the master.
    pub bus: Option<BusHandle>,
    /// A factor on the samples; by default 1. A thousandth is silence.
    pub volume: f32,
    /// A factor on its speed, and so on its pitch; by default 1.
    pub pitch: f32,
    /// Whether it starts again at its end, until it is stopped.
    pub looping: bool,
    /// Where it is in the world. Without this it is heard as it is, in both ears.
    pub position: Option<Vec3>,
    /// Applies only if it has a position.
    pub falloff: Falloff,
    /// The seconds into the sound at which it starts.
    pub from: f32,
    /// The seconds over which it fades in.
    pub fade_in: f32,
}

impl VoiceDesc {
    /// Once through, with every default.
    pub fn new(sound: SoundHandle) -> Self {
        Self {
            sound,
            bus: None,
            volume: 1.0,
            pitch: 1.0,
            looping: false,
            position: None,
            falloff: Falloff::default(),
            from: 0.0,
            fade_in: 0.0,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.volume.within(0.0..=100.0, "a volume")?;
        self.pitch.within(0.01..=16.0, "a pitch")?;
        self.position.finite("a voice's position")?;
        [self.from, self.fade_in].not_negative("a voice's start or fade")?;
        self.falloff.near.sizable("the near distance")?;
        self.falloff.far.within(self.falloff.near..=f32::MAX, "the far distance")
    }

    pub(crate) fn params(&self, listener: Pose) -> PlaybackParams {
        let mut params = PlaybackParams { gain: self.volume, pan: 0.0, pitch: self.pitch, looping: self.looping };
        if let Some(position) = self.position {
            let Falloff { near, far } = self.falloff;
            let relative = listener.inverse() * position;
            // A voice that is very near is all round the head, so it does not flip from ear to ear as it passes.
            let distance = relative.length().max(near);
            let fade_out = (4.0 - 4.0 * relative.length() / far).clamp(0.0, 1.0);
            params.gain *= near / distance * fade_out;
            params.pan = 0.9 * relative.x / distance;
        }
        params
    }
}

pub(crate) struct Voice {
    pub desc: VoiceDesc,
    /// This is `None` for a virtual voice: a loop that the limit has silenced, and that only keeps time.
    pub playback: Option<Playback>,
    /// The seconds into the sound.
    pub time: f64,
    /// Whether any time has passed for it. Until then, it fades in as its description says.
    pub started: bool,
}

impl Voice {
    /// Fades the voice out, if it is audible, and leaves it virtual.
    pub fn silence(&mut self, fade_out: f32) {
        if let Some(playback) = self.playback.take() {
            playback.stop(fade_out);
        }
    }
}
