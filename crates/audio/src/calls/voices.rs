//! The calls that start, change and stop voices.

use ridge_data::{Number, Pose, VoiceHandle};

use crate::error::Result;
use crate::server::AudioServer;
use crate::units::MIN_FADE;
use crate::voice::{Voice, VoiceDesc};

/// # Voices
impl AudioServer {
    /// Starts a voice. Its handle goes stale when it ends, which is at once if it starts past the end of its sound or
    /// is the one that the limit drops.
    #[track_caller]
    pub fn play(&mut self, desc: VoiceDesc) -> Result<VoiceHandle> {
        self.check_voice(&desc)?;
        let voice = Voice { desc, playback: None, time: desc.from.into(), started: false };
        let handle = self.voices.insert_digested(self.salt, voice)?;
        // Virtual voices have already lost to the audible ones, and there can be any number of them.
        let mut candidates = std::mem::take(&mut self.audible);
        candidates.retain(|&candidate| self.voices.contains(candidate));
        candidates.push(handle);
        self.choose_audible(candidates);
        Ok(handle)
    }

    /// Whether a handle names a voice that has not ended.
    pub fn is_playing(&self, voice: VoiceHandle) -> bool {
        self.voices.contains(voice)
    }

    /// A voice's description.
    pub fn voice(&self, voice: VoiceHandle) -> Result<&VoiceDesc> {
        Ok(&self.voices.get(voice)?.desc)
    }

    /// The seconds into its sound that a voice was at in the last update.
    pub fn voice_time(&self, voice: VoiceHandle) -> Result<f64> {
        Ok(self.voices.get(voice)?.time)
    }

    /// Changes a voice, unless the result is refused.
    pub fn edit_voice(&mut self, voice: VoiceHandle, edit: impl FnOnce(&mut VoiceDesc)) -> Result<()> {
        self.fade_voice(voice, MIN_FADE, edit)
    }

    /// [`AudioServer::edit_voice`], with its volume changing over some seconds.
    pub fn fade_voice(&mut self, handle: VoiceHandle, seconds: f32, edit: impl FnOnce(&mut VoiceDesc)) -> Result<()> {
        let old = *self.voice(handle)?;
        let mut new = old;
        edit(&mut new);
        self.check_voice(&new)?;
        seconds.not_negative("the length of a fade")?;
        let voice = &mut self.voices[handle];
        voice.desc = new;
        if old.sound != new.sound || old.bus != new.bus {
            self.restart_voices(|other, _| other == handle);
        } else if let Some(playback) = &mut voice.playback {
            playback.set_params(new.params(self.listener), seconds);
        }
        Ok(())
    }

    /// Jumps to a time in a voice's sound. Past the end, a loop wraps round and any other voice ends.
    pub fn seek_voice(&mut self, handle: VoiceHandle, seconds: f32) -> Result<()> {
        seconds.not_negative("a time")?;
        self.voices.get_mut(handle)?.time = seconds.into();
        self.restart_voices(|other, _| other == handle);
        Ok(())
    }

    /// Frees a voice, which is heard to fade out over some seconds.
    pub fn stop_voice(&mut self, voice: VoiceHandle, fade: f32) -> Result<()> {
        fade.not_negative("the length of a fade")?;
        self.voices.remove(voice)?.silence(fade);
        Ok(())
    }

    /// Puts the ears somewhere. They face along the pose's -Z, as a camera does.
    pub fn set_listener(&mut self, pose: impl Into<Pose>) -> Result<()> {
        let pose = pose.into().checked()?;
        if pose == self.listener {
            return Ok(());
        }
        self.listener = pose;
        for (_, voice) in self.voices.iter_mut() {
            if let Some(playback) = &mut voice.playback {
                playback.set_params(voice.desc.params(pose), MIN_FADE);
            }
        }
        Ok(())
    }

    /// Refuses what [`AudioServer::play`] would, for a description that is kept for later.
    pub fn check_voice(&self, desc: &VoiceDesc) -> Result<()> {
        self.sounds.get(desc.sound)?;
        if let Some(bus) = desc.bus {
            self.buses.get(bus)?;
        }
        Ok(desc.check()?)
    }

    pub(super) fn stop_voices(&mut self, filter: impl Fn(&VoiceDesc) -> bool) {
        let stopped: Vec<_> =
            self.voices.iter().filter(|(_, voice)| filter(&voice.desc)).map(|(handle, _)| handle).collect();
        for handle in stopped {
            self.end_voice(handle);
        }
    }

    /// Fades voices out, and in again from the times that they are at.
    pub(super) fn restart_voices(&mut self, filter: impl Fn(VoiceHandle, &VoiceDesc) -> bool) {
        for (handle, voice) in self.voices.iter_mut() {
            if filter(handle, &voice.desc) {
                voice.silence(MIN_FADE);
            }
        }
        self.apply_voice_limit();
    }
}
