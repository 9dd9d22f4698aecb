//! The calls that let time pass: the update of each frame, and offline mixing.

use std::time::Duration;

use ridge_data::Invalid;

use crate::error::Result;
use crate::output::OpenOutput;
use crate::samples::Frame;
use crate::server::AudioServer;

/// The most seconds that one update counts. After a long pause, that is enough for effects to end.
const MAX_UPDATE: f64 = 1.0;

/// # Time
impl AudioServer {
    /// Call this once a frame, with the time since the last call. It frees the voices that have ended, and applies the
    /// limit. It returns, once each, the things that the player should be told: that there is no sound device, that it
    /// was lost or found, or that a sound could not be decoded.
    pub fn update(&mut self, elapsed: Duration) -> Option<String> {
        let seconds = elapsed.as_secs_f64().min(MAX_UPDATE);
        match &mut self.output {
            OpenOutput::Device(device) => {
                if let Some(notice) = device.update(seconds) {
                    self.notify(notice);
                }
                self.advance_voices(seconds);
            }
            OpenOutput::Silent => {
                self.mixer.skip(seconds);
                self.advance_voices(seconds);
            }
            OpenOutput::Offline { .. } => self.apply_voice_limit(),
        }
        self.notices.pop_front()
    }

    /// Fills a buffer with the next frames of an [offline](crate::Output::Offline) mix.
    pub fn mix(&mut self, frames: &mut [Frame]) -> Result<()> {
        let OpenOutput::Offline { rate } = self.output else {
            return Err(Invalid("only an offline server mixes into a buffer".into()).into());
        };
        self.mixer.mix(frames);
        self.advance_voices(frames.len() as f64 / f64::from(rate));
        Ok(())
    }

    /// Notes how far each voice has got in some seconds, and frees those that have ended.
    fn advance_voices(&mut self, seconds: f64) {
        let mut ended = Vec::new();
        let mut errors = Vec::new();
        for (handle, voice) in self.voices.iter_mut() {
            voice.started = true;
            let Some(playback) = &mut voice.playback else {
                voice.time += seconds * f64::from(voice.desc.pitch);
                continue;
            };
            voice.time = playback.position();
            if playback.has_ended() {
                ended.push(handle);
            }
            if let Some(cause) = playback.take_error() {
                errors.push(format!("{:?} ended early: {cause}", voice.desc.sound));
            }
        }
        for error in errors {
            self.notify(error);
        }
        for handle in ended {
            self.end_voice(handle);
        }
        self.apply_voice_limit();
    }
}
