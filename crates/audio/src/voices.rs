use ridge_data::{BusHandle, Invalid, Number, Pose, SoundHandle, Vec3, VoiceHandle};

use crate::playback::{Playback, SMOOTH, Setting};
use crate::{AudioServer, Result};

/// How a voice with a position gets quieter with distance, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Falloff {
    /// Within this it is at full volume, and beyond it that halves as the distance doubles; by default 2.
    pub near: f32,
    /// It fades out over the last quarter of this; by default 100.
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
    /// Changing this carries on from the same time in the other sound.
    pub sound: SoundHandle,
    /// By default the master.
    pub bus: Option<BusHandle>,
    /// A factor on the samples; by default 1. A thousandth is silence.
    pub volume: f32,
    /// A factor on its speed, and so on its pitch; by default 1.
    pub pitch: f32,
    /// It starts again at its end, until it is stopped.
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

    fn check(&self) -> Result<(), Invalid> {
        self.volume.within(0.0..=100.0, "a volume").and(self.pitch.within(0.01..=16.0, "a pitch"))?;
        self.position
            .finite("a voice's position")
            .and([self.from, self.fade_in].not_negative("a voice's start or fade"))?;
        self.falloff
            .near
            .sizable("the near distance")
            .and(self.falloff.far.within(self.falloff.near..=f32::MAX, "the far distance"))
    }

    fn setting(&self, listener: Pose) -> Setting {
        let (Falloff { near, far }, heard) =
            (self.falloff, self.position.map(|position| listener.inverse() * position));
        let (share, pan) = heard.map_or((1.0, 0.0), |heard| {
            // What is very near is all round the head, and so does not flip from ear to ear as it passes.
            let distance = heard.length().max(near);
            (near / distance * (4.0 - 4.0 * heard.length() / far).clamp(0.0, 1.0), 0.9 * heard.x / distance)
        });
        Setting { gain: self.volume * share, pan, pitch: self.pitch, looping: self.looping }
    }
}

pub(crate) struct Voice {
    desc: VoiceDesc,
    /// `None` for a loop that the limit has silenced, which only keeps time.
    playback: Option<Playback>,
    /// In the sound, in seconds.
    time: f64,
    /// It has been heard, or has kept time. Otherwise it begins as described.
    begun: bool,
}

/// # Voices
impl AudioServer {
    /// Starts a voice. Its handle goes stale when it ends, which is at once if it starts past the end of its sound or
    /// is the one that the limit drops.
    #[track_caller]
    pub fn play(&mut self, desc: VoiceDesc) -> Result<VoiceHandle> {
        self.check_voice(&desc)?;
        let voice = Voice { desc, playback: None, time: desc.from.into(), begun: false };
        let handle = self.voices.insert_digested(self.salt, voice)?;
        // Silent loops have already lost to those that are heard, and there can be any number of them.
        let mut rivals = std::mem::take(&mut self.heard);
        rivals.retain(|&rival| self.voices.contains(rival));
        rivals.push(handle);
        self.allot_among(rivals);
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
        self.fade_voice(voice, SMOOTH, edit)
    }

    /// [`AudioServer::edit_voice`], with its volume changing over some seconds.
    pub fn fade_voice(&mut self, handle: VoiceHandle, seconds: f32, edit: impl FnOnce(&mut VoiceDesc)) -> Result<()> {
        let (old, mut desc) = (*self.voice(handle)?, *self.voice(handle)?);
        edit(&mut desc);
        self.check_voice(&desc)?;
        seconds.not_negative("the length of a fade")?;
        let voice = &mut self.voices[handle];
        voice.desc = desc;
        if (old.sound, old.bus) != (desc.sound, desc.bus) {
            self.restart_where(|other, _| other == handle);
        } else if let Some(playback) = &mut voice.playback {
            playback.set(desc.setting(self.listener), seconds);
        }
        Ok(())
    }

    /// Jumps to a time in a voice's sound. Past the end, a loop wraps round and any other voice ends.
    pub fn seek_voice(&mut self, handle: VoiceHandle, seconds: f32) -> Result<()> {
        seconds.not_negative("a time")?;
        self.voices.get_mut(handle)?.time = seconds.into();
        self.restart_where(|other, _| other == handle);
        Ok(())
    }

    /// Frees a voice, which is heard to fade out over some seconds.
    pub fn stop_voice(&mut self, voice: VoiceHandle, fade: f32) -> Result<()> {
        fade.not_negative("the length of a fade")?;
        self.voices.remove(voice)?.playback.into_iter().for_each(|playback| playback.stop(fade));
        Ok(())
    }

    /// Puts the ears somewhere. They face along the pose's -Z, as a camera does.
    pub fn set_listener(&mut self, pose: impl Into<Pose>) -> Result<()> {
        let pose = pose.into().checked()?;
        if std::mem::replace(&mut self.listener, pose) != pose {
            for (_, Voice { desc, playback, .. }) in self.voices.iter_mut() {
                playback.iter_mut().for_each(|playback| playback.set(desc.setting(pose), SMOOTH));
            }
        }
        Ok(())
    }

    /// Refuses what [`AudioServer::play`] would, for a description that is kept for later.
    pub fn check_voice(&self, desc: &VoiceDesc) -> Result<()> {
        self.sounds.get(desc.sound)?;
        desc.bus.map(|bus| self.buses.get(bus)).transpose()?;
        Ok(desc.check()?)
    }

    pub(crate) fn stop_where(&mut self, doomed: impl Fn(&VoiceDesc) -> bool) {
        let voices: Vec<_> =
            self.voices.iter().filter(|(_, voice)| doomed(&voice.desc)).map(|(handle, _)| handle).collect();
        voices.into_iter().for_each(|voice| _ = self.stop_voice(voice, SMOOTH));
    }

    /// Fades voices out, and in again from the times that they are at.
    pub(crate) fn restart_where(&mut self, changed: impl Fn(VoiceHandle, &VoiceDesc) -> bool) {
        for (_, voice) in self.voices.iter_mut().filter(|(handle, voice)| changed(*handle, &voice.desc)) {
            voice.playback.take().into_iter().for_each(|playback| playback.stop(SMOOTH));
        }
        self.allot();
    }

    /// Notes how far each voice has got in some seconds, and frees those that have ended.
    pub(crate) fn keep_time(&mut self, seconds: f64) {
        let mut ended = Vec::new();
        for (handle, voice) in self.voices.iter_mut() {
            voice.begun = true;
            let Some(playback) = &mut voice.playback else {
                voice.time += seconds * f64::from(voice.desc.pitch);
                continue;
            };
            voice.time = playback.position();
            if let Some(cause) = playback.take_fault() {
                self.notice.get_or_insert_with(|| format!("{:?} ended early: {cause}", voice.desc.sound));
            }
            ended.extend(playback.has_ended().then_some(handle));
        }
        ended.into_iter().for_each(|voice| _ = self.voices.remove(voice));
        self.allot();
    }

    /// Has the most audible voices heard, up to the limit. Of the rest, loops keep time in silence and others end.
    pub(crate) fn allot(&mut self) {
        if self.voices.len() <= self.limit && self.voices.iter().all(|(_, voice)| voice.playback.is_some()) {
            return;
        }
        self.allot_among(self.voices.iter().map(|(handle, _)| handle).collect());
    }

    fn allot_among(&mut self, rivals: Vec<VoiceHandle>) {
        let loudness = |voice: &Voice| {
            // A loop that is heard keeps its place against one about as loud, or the two would take turns.
            let bias = if voice.desc.looping && voice.playback.is_some() { 1.2 } else { 1.0 };
            bias * voice.desc.setting(self.listener).gain * self.bus_gain(voice.desc.bus.unwrap_or(self.master))
        };
        let mut ranked: Vec<_> = rivals
            .into_iter()
            .map(|handle| (loudness(&self.voices[handle]), self.voices[handle].time, handle))
            .collect();
        // Of equally loud ones, the one that is least far in has the most left to say.
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        self.heard.clear();
        for (.., handle) in ranked {
            let outcome = if self.heard.len() < self.limit { self.sound_out(handle) } else { Some(false) };
            if outcome == Some(true) {
                self.heard.push(handle);
            } else if outcome.is_some() && self.voices[handle].desc.looping {
                self.voices[handle].playback.take().into_iter().for_each(|playback| playback.stop(SMOOTH));
            } else {
                let _ = self.stop_voice(handle, SMOOTH);
            }
        }
    }

    /// Returns whether the voice is now heard, or `None` if its sound cannot be decoded.
    fn sound_out(&mut self, handle: VoiceHandle) -> Option<bool> {
        let Voice { desc, playback: None, time, begun } = self.voices[handle] else { return Some(true) };
        let sound = self.playable(desc.sound)?;
        let time = if desc.looping { time % sound.seconds() } else { time };
        // Coming in part of the way through would click.
        let fade = if begun { SMOOTH } else { desc.fade_in.max(if time > 0.0 { SMOOTH } else { 0.0 }) };
        let track = &mut self.buses[desc.bus.unwrap_or(self.master)].track;
        let playback =
            (time < sound.seconds()).then(|| Playback::start(track, &sound.0, desc.setting(self.listener), time, fade));
        let voice = &mut self.voices[handle];
        (voice.playback, voice.time) = (playback.flatten(), time);
        Some(voice.playback.is_some())
    }
}
