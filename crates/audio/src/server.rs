use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use kira::{AudioManager, AudioManagerSettings};
use ridge_data::{BusHandle, Invalid, Pose, SoundHandle, VoiceHandle, kind, require};
use ridge_handle::{LeakReport, Table, Usage};

use crate::buses::Bus;
use crate::output::{SILENT_RATE, Sink};
use crate::sound::{self, Data};
use crate::voices::Voice;
use crate::{BusDesc, Frame, Output, Result, Sound};

/// The highest that the [limit on voices](AudioServer::set_voice_limit) can be.
pub const MAX_VOICES: usize = 512;

/// Sounds, voices and buses.
pub struct AudioServer {
    pub(crate) sounds: Table<Sound, kind::Sound>,
    pub(crate) voices: Table<Voice, kind::Voice>,
    pub(crate) buses: Table<Bus, kind::Bus>,
    pub(crate) master: BusHandle,
    pub(crate) listener: Pose,
    pub(crate) limit: usize,
    /// Every voice that is heard, and some that have ended since.
    pub(crate) heard: Vec<VoiceHandle>,
    /// Goes into every handle, so that servers refuse each other's.
    pub(crate) salt: u64,
    /// What the next update has to say.
    pub(crate) notice: Option<String>,
    output: Output,
    /// The part of a frame that silent updates have yet to mix.
    owed: f64,
    mixer: AudioManager<Sink>,
}

impl AudioServer {
    /// A server with only its master bus. It fails only for a rate that is out of range.
    pub fn new(output: Output) -> Result<Self> {
        let rate = match output {
            Output::Device => None,
            Output::Silent => Some(SILENT_RATE),
            Output::Offline { rate } => sound::check_rate(rate).map(|()| Some(rate))?,
        };
        let AudioManagerSettings { capacities, main_track_builder, internal_buffer_size, .. } =
            AudioManagerSettings::<Sink>::default();
        let settings =
            AudioManagerSettings { capacities, main_track_builder, internal_buffer_size, backend_settings: rate };
        let mut mixer = match AudioManager::<Sink>::new(settings) {
            Ok(mixer) => mixer,
            Err(cause) if output == Output::Device => {
                let notice = Some(format!("there is no sound device, so nothing will be heard: {cause}"));
                return Ok(Self { notice, ..Self::new(Output::Silent)? });
            }
            Err(cause) => return Err(Invalid(cause).into()),
        };
        let (mut buses, salt) = (Table::new(), RandomState::new().hash_one(0));
        let master =
            buses.insert_digested(salt, Bus::new(BusDesc::default(), None, |track| mixer.add_sub_track(track))?)?;
        let (sounds, voices, listener, heard, notice, owed) = Default::default();
        Ok(Self { sounds, voices, buses, master, listener, limit: 64, heard, salt, notice, output, owed, mixer })
    }

    ridge_handle::labels! {
        "a sound" in sounds: SoundHandle, label_sound;
        "a voice" in voices: VoiceHandle, label_voice;
        "a bus" in buses: BusHandle, label_bus;
    }

    /// Where the mix goes.
    pub fn output(&self) -> Output {
        self.output
    }

    /// Call this once a frame, with the time since the last call. It frees the voices that have ended, and applies the
    /// limit. It returns, once, anything that the player should be told, such as that there is no device.
    pub fn update(&mut self, elapsed: Duration) -> Option<String> {
        // After a long pause, a second is enough for effects to end.
        let seconds = elapsed.as_secs_f64().min(1.0);
        match self.output {
            Output::Device => self.keep_time(seconds),
            Output::Silent => {
                let frames = self.owed + seconds * f64::from(SILENT_RATE);
                self.owed = frames.fract();
                self.render(SILENT_RATE, &mut vec![[0.0; 2]; frames as usize]);
            }
            Output::Offline { .. } => self.allot(),
        }
        self.notice.take()
    }

    /// Fills a buffer with the next frames of an [offline](Output::Offline) mix.
    pub fn mix(&mut self, frames: &mut [Frame]) -> Result<()> {
        let Output::Offline { rate } = self.output else {
            return Err(Invalid("only an offline server mixes into a buffer".into()).into());
        };
        self.render(rate, frames);
        Ok(())
    }

    /// Sets the most voices that are heard at once, by default 64. Past it the least audible are dropped, by their
    /// volume, distance and buses. A loop is only silenced, and comes back when there is room.
    pub fn set_voice_limit(&mut self, limit: usize) -> Result<()> {
        require!(limit <= MAX_VOICES, "the limit on voices is {limit}, but can be at most {MAX_VOICES}");
        self.limit = limit;
        self.allot();
        Ok(())
    }

    /// Makes a sound playable.
    #[track_caller]
    pub fn create_sound(&mut self, sound: Sound) -> Result<SoundHandle> {
        Ok(self.sounds.insert_digested(self.salt, sound)?)
    }

    /// What a handle plays.
    pub fn sound(&self, sound: SoundHandle) -> Result<&Sound> {
        Ok(self.sounds.get(sound)?)
    }

    /// Gives a sound other audio. Its voices carry on from the same time in that.
    pub fn replace_sound(&mut self, handle: SoundHandle, sound: Sound) -> Result<()> {
        self.sounds.replace(handle, sound)?;
        self.restart_where(|_, desc| desc.sound == handle);
        Ok(())
    }

    /// Frees a sound, and stops its voices.
    pub fn free_sound(&mut self, sound: SoundHandle) -> Result<()> {
        self.sounds.remove(sound)?;
        self.stop_where(|desc| desc.sound == sound);
        Ok(())
    }

    /// The use of each table.
    pub fn usage(&self) -> Vec<Usage> {
        vec![self.sounds.usage(), self.voices.usage(), self.buses.usage()]
    }

    /// Everything that is still alive, but for the master bus.
    pub fn leaks(&self) -> LeakReport {
        let mut buses = self.buses.leaks();
        buses.0.remove(self.master.slot());
        [self.sounds.leaks(), self.voices.leaks(), buses].into_iter().collect()
    }

    /// A stream is decoded on a thread of its own, which an offline mix would outrun.
    pub(crate) fn playable(&mut self, handle: SoundHandle) -> Option<Sound> {
        if let (Data::Encoded { file, .. }, Output::Offline { .. }) = (&self.sounds[handle].0, self.output) {
            let decoded = sound::decode(file).map_err(|cause| self.notice = Some(format!("{handle:?}: {cause}")));
            self.sounds[handle] = Sound(Data::Decoded(decoded.ok()?.into()));
        }
        Some(self.sounds[handle].clone())
    }

    fn render(&mut self, rate: u32, frames: &mut [Frame]) {
        self.mixer.backend_mut().render(frames);
        self.keep_time(frames.len() as f64 / f64::from(rate));
    }
}
