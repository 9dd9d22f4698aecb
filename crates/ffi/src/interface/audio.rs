use std::collections::BTreeMap;

use ridge3d::audio::{self, AudioServer, BusFilter, Falloff, Frame, Output, Reverb, Sound};
use ridge3d::{BusHandle, Cue, News, NodeHandle, Pose, SoundHandle, Speakers, Vec3, VoiceHandle, What, World, kind};

use crate::abi::{Flag, Token, grouped};
use crate::{Result, Runtime, enums, functions, structs};

enums! {
    /// Which frequencies a bus keeps, by its cutoff.
    FilterKind { All, LowPass, BandPass, HighPass }
}

impl Audio {
    fn drop_cues(&mut self, doomed: impl Fn(&ridge3d::audio::VoiceDesc) -> bool) {
        self.signals.retain(|_, voice| !doomed(voice));
        self.impacts.take_if(|impacts| doomed(&impacts.0));
    }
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
        let Self { volume, pitch, from, fade_in, .. } = self;
        let (sound, bus, falloff) =
            (self.sound.get()?, self.bus.optional()?, Falloff { near: self.near_distance, far: self.far_distance });
        let (looping, position) = (self.looping.get(), self.placed.get().then_some(self.position));
        Ok(audio::VoiceDesc { sound, bus, volume, pitch, looping, position, falloff, from, fade_in })
    }
}

impl BusDesc {
    fn convert(self) -> Result<audio::BusDesc> {
        let [low, band, high] =
            [BusFilter::LowPass, BusFilter::BandPass, BusFilter::HighPass].map(|filter| Some(filter(self.cutoff)));
        let reverb =
            (self.reverb != 0.0).then_some(Reverb { size: self.room_size, mix: self.reverb, ..Reverb::default() });
        Ok(audio::BusDesc {
            volume: self.volume,
            muted: self.muted.get(),
            filter: self.filter.pick([None, low, band, high])?,
            reverb,
        })
    }
}

/// Speakers, with their cues as data, since no function of the host's is ever called.
pub(crate) struct Audio {
    pub speakers: Speakers,
    signals: BTreeMap<String, audio::VoiceDesc>,
    /// With the impulse at which it has its full volume.
    impacts: Option<(audio::VoiceDesc, f32)>,
    /// Why a cue was not played, for the next update to say.
    trouble: Option<String>,
}

impl Audio {
    pub fn hear(&mut self, world: &World, news: &[News]) {
        let heard = self.speakers.hear(world, news, |event| match &event.what {
            What::Signal { name, point } => Some(Cue {
                voice: audio::VoiceDesc { position: Some(*point), ..*self.signals.get(name)? },
                node: event.nodes[0],
            }),
            What::Touched(touch) => {
                self.impacts.filter(|(_, full)| touch.impulse >= full / 20.0).map(|(voice, full)| {
                    audio::VoiceDesc {
                        position: Some(touch.point),
                        volume: voice.volume * (touch.impulse / full).min(1.0),
                        ..voice
                    }
                    .into()
                })
            }
            _ => None,
        });
        self.trouble = heard.err().map(|cause| format!("a cue was not played: {cause}")).or(self.trouble.take());
    }
}

fn open(audio: &mut Option<Audio>) -> Result<&mut Audio> {
    Ok(audio.as_mut().ok_or("audio is not open: call open_audio first")?)
}

impl Runtime {
    fn mixer(&mut self) -> Result<&mut AudioServer> {
        Ok(open(&mut self.audio)?.speakers.audio())
    }
}

functions! {
    /// Opens the sound device or, with a rate that is not zero, an offline mix of that many frames a second.
    fn open_audio(ridge, offline_rate: u32) {
        ridge3d::require!(ridge.audio.is_none(), "audio is already open");
        let speakers = Speakers::new(if offline_rate == 0 { Output::Device } else { Output::Offline { rate: offline_rate } })?;
        ridge.audio = Some(Audio { speakers, signals: BTreeMap::new(), impacts: None, trouble: None });
    }

    /// Call this once a frame, after `news`, with the seconds since the last call. It returns, once, anything that the
    /// player should be told, such as that there is no device.
    fn update_audio(ridge, seconds: f64) -> String {
        let audio = open(&mut ridge.audio)?;
        audio.speakers.follow(&ridge.world, super::duration(seconds)?).or_else(|| audio.trouble.take()).unwrap_or_default()
    }

    /// Fills a buffer with the next frames of an offline mix, the left sample of each first.
    fn mix(ridge, samples[size]: &mut [f32]) {
        let (frames, []) = samples.as_chunks_mut() else { Err("a buffer of frames has an odd number of samples")? };
        ridge.mixer()?.mix(frames)?;
    }

    /// Loads WAV, Ogg Vorbis, FLAC or MP3, and waits for it.
    fn load_sound(ridge, path: &str) -> SoundHandle {
        open(&mut ridge.audio)?.speakers.create_sound(ridge.library.assets.load_as(path).wait()?)?
    }

    /// Makes a sound from frames of a left and a right sample.
    fn create_sound(ridge, rate: u32, samples[size]: &[f32]) -> SoundHandle {
        ridge.mixer()?.create_sound(Sound::from_samples(rate, grouped::<Frame>(samples)?.iter().copied())?)?
    }

    /// Frees a sound, with its voices and cues.
    fn free_sound(ridge, sound: SoundHandle) {
        let audio = open(&mut ridge.audio)?;
        audio.speakers.audio().free_sound(sound)?;
        audio.drop_cues(|voice| voice.sound == sound);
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
        let audio = open(&mut ridge.audio)?;
        audio.speakers.audio().free_bus(bus)?;
        audio.drop_cues(|voice| voice.bus == Some(bus));
    }

    /// Puts the ears at a pose, facing along its -Z. With a node that is not zero, they follow that from then on.
    fn set_listener(ridge, pose: Pose, node: Option<NodeHandle>) {
        ridge.mixer()?.set_listener(pose)?;
        open(&mut ridge.audio)?.speakers.listener = node;
    }

    /// Has each signal of a name heard at its point or its node, once however often it is replayed.
    fn cue_signal(ridge, name: &str, desc: VoiceDesc) {
        ridge.mixer()?.check_voice(&desc.convert()?)?;
        open(&mut ridge.audio)?.signals.insert(name.into(), desc.convert()?);
    }

    /// Has each touch heard in proportion to its impulse, up to a full one. Under a twentieth of that it is silent.
    fn cue_impacts(ridge, desc: VoiceDesc, full_impulse: f32) {
        ridge3d::Number::sizable(&full_impulse, "a full impulse")?;
        ridge.mixer()?.check_voice(&desc.convert()?)?;
        open(&mut ridge.audio)?.impacts = Some((desc.convert()?, full_impulse));
    }

    /// Says which nodes are looping which sounds now. Call it every frame: those that are no longer listed fade out.
    fn sustain(ridge, nodes[node_count]: &[Token<kind::Node>], voices[voice_count]: &[VoiceDesc]) {
        ridge3d::require!(nodes.len() == voices.len(), "there are {} voices for {} nodes", voices.len(), nodes.len());
        let loops = nodes.iter().zip(voices).map(|(node, voice)| Ok((node.get()?, voice.convert()?))).collect::<Result<Vec<_>>>()?;
        open(&mut ridge.audio)?.speakers.sustain(&ridge.world, loops)?;
    }
}
