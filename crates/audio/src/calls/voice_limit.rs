//! Choosing the voices that are audible. Of the rest, loops become virtual and others end.

use ridge_data::{Invalid, SoundHandle, VoiceHandle, require};

use crate::bus::MAX_VOICES;
use crate::error::Result;
use crate::output::OpenOutput;
use crate::playback::Playback;
use crate::server::AudioServer;
use crate::sound::{Sound, SoundSource};
use crate::units::MIN_FADE;
use crate::voice::Voice;

/// An audible loop counts as this much louder. Otherwise it would take turns with a loop that is about as loud.
const HYSTERESIS: f32 = 1.2;

struct RankedVoice {
    handle: VoiceHandle,
    loudness: f32,
    time: f64,
}

impl AudioServer {
    /// Sets the most voices that are heard at once, by default 64. Past it the least audible are dropped, by their
    /// volume, distance and buses. A loop is only silenced, and comes back when there is room.
    pub fn set_voice_limit(&mut self, limit: usize) -> Result<()> {
        require!(limit <= MAX_VOICES, OverLimit, "the limit on voices is {limit}, but can be at most {MAX_VOICES}");
        self.voice_limit = limit;
        self.apply_voice_limit();
        Ok(())
    }

    pub(super) fn apply_voice_limit(&mut self) {
        if self.voices.len() <= self.voice_limit && self.voices.iter().all(|(_, voice)| voice.playback.is_some()) {
            return;
        }
        self.choose_audible(self.voices.iter().map(|(handle, _)| handle).collect());
    }

    /// Makes the loudest candidates audible, up to the limit. Every audible voice must be among them.
    pub(super) fn choose_audible(&mut self, candidates: Vec<VoiceHandle>) {
        let mut ranked: Vec<_> = candidates.into_iter().map(|handle| self.rank(handle)).collect();
        // Of equally loud voices, the one that is least far into its sound wins.
        ranked.sort_by(|a, b| {
            b.loudness.total_cmp(&a.loudness).then(a.time.total_cmp(&b.time)).then(a.handle.cmp(&b.handle))
        });

        self.audible.clear();
        for RankedVoice { handle, .. } in ranked {
            let has_room = self.audible.len() < self.voice_limit;
            if has_room && let Err(cause) = self.start_playback(handle) {
                self.notify(cause.to_string());
                self.end_voice(handle);
                continue;
            }
            let voice = &mut self.voices[handle];
            if has_room && voice.playback.is_some() {
                self.audible.push(handle);
            } else if voice.desc.looping {
                voice.silence(MIN_FADE);
            } else {
                self.end_voice(handle);
            }
        }
    }

    /// Frees a live voice, with the shortest fade.
    pub(super) fn end_voice(&mut self, handle: VoiceHandle) {
        self.voices.remove(handle).expect("the handle came from the table").silence(MIN_FADE);
    }

    fn rank(&self, handle: VoiceHandle) -> RankedVoice {
        let Voice { desc, playback, time, .. } = &self.voices[handle];
        let bias = if desc.looping && playback.is_some() { HYSTERESIS } else { 1.0 };
        let loudness = bias * desc.params(self.listener).gain * self.total_gain(desc.bus.unwrap_or(self.master));
        RankedVoice { handle, loudness, time: *time }
    }

    /// Gives a voice a playback, unless it has one, is past its end or its bus is full. It fails for a sound that
    /// cannot be decoded.
    fn start_playback(&mut self, handle: VoiceHandle) -> Result<(), Invalid> {
        if self.voices[handle].playback.is_some() {
            return Ok(());
        }
        let desc = self.voices[handle].desc;
        self.decode_if_offline(desc.sound)?;
        let sound = &self.sounds[desc.sound];
        let voice = &mut self.voices[handle];
        if desc.looping {
            voice.time %= sound.seconds();
        }
        if voice.time >= sound.seconds() {
            return Ok(());
        }

        // Coming in part of the way through with no fade would click.
        let fade_in = if voice.started {
            MIN_FADE
        } else if voice.time > 0.0 {
            desc.fade_in.max(MIN_FADE)
        } else {
            desc.fade_in
        };
        let track = &mut self.buses[desc.bus.unwrap_or(self.master)].track;
        voice.playback = Playback::start(track, sound, desc.params(self.listener), voice.time, fade_in);
        Ok(())
    }

    /// A stream is decoded on a thread of its own, which an offline mix would outrun.
    fn decode_if_offline(&mut self, handle: SoundHandle) -> Result<(), Invalid> {
        if let OpenOutput::Offline { .. } = self.output
            && let SoundSource::Streamed { file, .. } = &self.sounds[handle].0
        {
            self.sounds[handle] =
                Sound::decode_whole(file).map_err(|cause| cause.within(format_args!("{handle:?}")))?;
        }
        Ok(())
    }
}
