//! The calls for sounds, voices, buses and cues.

use ridge_data::{Invalid, Number, require};
use ridge3d::audio::{self, AudioServer, BusFilter, Falloff, Frame, Output, Reverb, Sound};
use ridge3d::{BusHandle, NodeHandle, Pose, SoundHandle, Speakers, Vec3, VoiceHandle, kind};

use crate::abi::{Flag, Token, grouped};
use crate::host_audio::{HostAudio, ImpactCue};
use crate::seconds::to_duration;
use crate::{Result, Runtime, enums, functions, structs};

enums! {
    /// Which frequencies a bus keeps, by its cutoff.
    FilterKind { All, LowPass, BandPass, HighPass }
}

structs! {
    /// How a sound is played.
    VoiceDesc {
        sound: Token<kind::Sound>,
        /// With zero, the master.
        bus: Token<kind::Bus>,
        volume: f32 = 1f32,
        pitch: f32 = 1f32,
        looping: Flag,
        /// It is at `position`. Otherwise it is heard as it is, in both ears.
        placed: Flag,
        position: Vec3,
        /// Within this it is at full volume.
        near_distance: f32 = 2f32,
        /// Beyond this it is silent.
        far_distance: f32 = 100f32,
        /// The seconds into the sound at which it starts.
        from: f32,
        fade_in: f32,
    }
    /// What a bus does to all that plays through it.
    BusDesc {
        volume: f32 = 1f32,
        muted: Flag,
        filter: FilterKind,
        /// In hertz.
        cutoff: f32 = 1000f32,
        /// The share of echoes in what is heard.
        reverb: f32,
        /// How long they last, from 0 to 1.
        room_size: f32 = Reverb::default().size,
    }
}

impl VoiceDesc {
    fn convert(self) -> Result<audio::VoiceDesc> {
        Ok(audio::VoiceDesc {
            sound: self.sound.get()?,
            bus: self.bus.optional()?,
            volume: self.volume,
            pitch: self.pitch,
            looping: self.looping.get(),
            position: self.placed.get().then_some(self.position),
            falloff: Falloff { near: self.near_distance, far: self.far_distance },
            from: self.from,
            fade_in: self.fade_in,
        })
    }
}

impl BusDesc {
    fn convert(self) -> Result<audio::BusDesc> {
        let cutoff = self.cutoff;
        let filter = self.filter.pick([
            None,
            Some(BusFilter::LowPass(cutoff)),
            Some(BusFilter::BandPass(cutoff)),
            Some(BusFilter::HighPass(cutoff)),
        ])?;
        let reverb =
            (self.reverb != 0.0).then_some(Reverb { size: self.room_size, mix: self.reverb, ..Reverb::default() });
        Ok(audio::BusDesc { volume: self.volume, muted: self.muted.get(), filter, reverb })
    }
}

fn opened(audio: &mut Option<HostAudio>) -> Result<&mut HostAudio> {
    Ok(audio.as_mut().ok_or_else(|| Invalid("audio is not open: call open_audio first".into()))?)
}

impl Runtime {
    fn mixer(&mut self) -> Result<&mut AudioServer> {
        Ok(opened(&mut self.audio)?.speakers.audio())
    }
}

functions! {
    /// Opens the sound device or, with a rate that is not zero, an offline mix of that many frames a second.
    fn open_audio(ridge, offline_rate: u32) {
        require!(ridge.audio.is_none(), "audio is already open");
        let output = if offline_rate == 0 { Output::Device } else { Output::Offline { rate: offline_rate } };
        ridge.audio = Some(HostAudio::new(Speakers::new(output)?));
    }

    /// Call this once a frame, after `news`, with the seconds since the last call. It returns, once, anything that the
    /// player should be told, such as that there is no device.
    fn update_audio(ridge, seconds: f64) -> String {
        let audio = opened(&mut ridge.audio)?;
        let notice = audio.speakers.follow(&ridge.world, to_duration(seconds)?);
        notice.or_else(|| audio.cue_error.take()).unwrap_or_default()
    }

    /// Fills a buffer with the next frames of an offline mix, the left sample of each first.
    fn mix(ridge, samples[size]: &mut [f32]) {
        let (frames, rest) = samples.as_chunks_mut();
        require!(rest.is_empty(), "a buffer of frames has an odd number of samples");
        ridge.mixer()?.mix(frames)?;
    }

    /// Loads WAV, Ogg Vorbis, FLAC or MP3, and waits for it.
    fn load_sound(ridge, path: &str) -> SoundHandle {
        opened(&mut ridge.audio)?.speakers.create_sound(ridge.library.assets.load_as(path).wait()?)?
    }

    /// Makes a sound from frames of a left and a right sample.
    fn create_sound(ridge, rate: u32, samples[size]: &[f32]) -> SoundHandle {
        ridge.mixer()?.create_sound(Sound::from_samples(rate, grouped::<Frame>(samples)?.iter().copied())?)?
    }

    /// Frees a sound, with its voices and cues.
    fn free_sound(ridge, sound: SoundHandle) {
        let audio = opened(&mut ridge.audio)?;
        audio.speakers.audio().free_sound(sound)?;
        audio.remove_cues(|voice| voice.sound == sound);
    }

    /// Starts a voice that is not part of the world, such as music. Its handle goes stale when it ends.
    fn play_sound(ridge, desc: VoiceDesc) -> VoiceHandle {
        ridge.mixer()?.play(desc.convert()?)?
    }

    /// Whether a handle names a voice that has not ended.
    fn is_playing(ridge, voice: VoiceHandle) -> bool {
        ridge.mixer()?.is_playing(voice)
    }

    /// Gives a voice another description, with its volume changing over some seconds.
    fn set_voice_desc(ridge, voice: VoiceHandle, desc: VoiceDesc, fade: f32) {
        let desc = desc.convert()?;
        ridge.mixer()?.fade_voice(voice, fade, |old| *old = desc)?;
    }

    /// Jumps to a time in a voice's sound.
    fn seek_voice(ridge, voice: VoiceHandle, seconds: f32) {
        ridge.mixer()?.seek_voice(voice, seconds)?;
    }

    /// Frees a voice, which fades out over some seconds.
    fn stop_voice(ridge, voice: VoiceHandle, fade: f32) {
        ridge.mixer()?.stop_voice(voice, fade)?;
    }

    /// Sets the most voices that are heard at once, which starts as 64.
    fn set_voice_limit(ridge, limit: u32) {
        ridge.mixer()?.set_voice_limit(limit as usize)?;
    }

    /// The bus that all others lead to.
    fn master_bus(ridge) -> BusHandle {
        ridge.mixer()?.master_bus()
    }

    /// Makes a bus that plays through another.
    fn create_bus(ridge, parent: BusHandle, desc: BusDesc) -> BusHandle {
        ridge.mixer()?.create_bus(parent, desc.convert()?)?
    }

    /// Gives a bus another description, over some seconds.
    fn set_bus_desc(ridge, bus: BusHandle, desc: BusDesc, fade: f32) {
        let desc = desc.convert()?;
        ridge.mixer()?.fade_bus(bus, fade, |old| *old = desc)?;
    }

    /// Frees a bus that has none under it, with its voices and cues.
    fn free_bus(ridge, bus: BusHandle) {
        let audio = opened(&mut ridge.audio)?;
        audio.speakers.audio().free_bus(bus)?;
        audio.remove_cues(|voice| voice.bus == Some(bus));
    }

    /// Puts the ears at a pose, facing along its -Z. With a node that is not zero, they follow that from then on.
    fn set_listener(ridge, pose: Pose, node: Option<NodeHandle>) {
        ridge.mixer()?.set_listener(pose)?;
        opened(&mut ridge.audio)?.speakers.listener = node;
    }

    /// Has each signal of a name heard at its point or its node, once however often it is replayed.
    fn cue_signal(ridge, name: &str, desc: VoiceDesc) {
        let voice = desc.convert()?;
        ridge.mixer()?.check_voice(&voice)?;
        opened(&mut ridge.audio)?.signal_cues.insert(name.into(), voice);
    }

    /// Has each touch heard in proportion to its impulse, up to a full one. Under a twentieth of that it is silent.
    fn cue_impacts(ridge, desc: VoiceDesc, full_impulse: f32) {
        full_impulse.sizable("a full impulse")?;
        let voice = desc.convert()?;
        ridge.mixer()?.check_voice(&voice)?;
        opened(&mut ridge.audio)?.impact_cue = Some(ImpactCue { voice, full_impulse });
    }

    /// Says which nodes are looping which sounds now. Call it every frame: those that are no longer listed fade out.
    fn sustain(ridge, nodes[node_count]: &[Token<kind::Node>], voices[voice_count]: &[VoiceDesc]) {
        require!(nodes.len() == voices.len(), "there are {} voices for {} nodes", voices.len(), nodes.len());
        let mut loops = Vec::new();
        for (node, voice) in nodes.iter().zip(voices) {
            loops.push((node.get()?, voice.convert()?));
        }
        opened(&mut ridge.audio)?.speakers.sustain(&ridge.world, loops)?;
    }
}
