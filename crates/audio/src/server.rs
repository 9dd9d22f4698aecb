//! The server's state, and the calls that are about all of it.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use kira::AudioManager;
use ridge_data::{BusHandle, Pose, SoundHandle, VoiceHandle, kind};
use ridge_handle::{LeakReport, Table, Usage};

use crate::bus::{Bus, BusDesc};
use crate::device::{DeviceConnection, SystemDriver};
use crate::error::Result;
use crate::mixer::{ManualBackend, Mixer};
use crate::output::{OpenOutput, Output};
use crate::samples::check_rate;
use crate::sound::Sound;
use crate::voice::Voice;

/// The sample rate while no device has set one. It is low, since nobody hears the mix.
const SILENT_RATE: u32 = 8000;
const DEFAULT_VOICE_LIMIT: usize = 64;

/// Sounds, voices and buses.
pub struct AudioServer {
    pub(crate) sounds: Table<Sound, kind::Sound>,
    pub(crate) voices: Table<Voice, kind::Voice>,
    pub(crate) buses: Table<Bus, kind::Bus>,
    pub(crate) master: BusHandle,
    pub(crate) listener: Pose,
    pub(crate) voice_limit: usize,
    /// Every voice that is audible, and some that have ended since the limit was last applied.
    pub(crate) audible: Vec<VoiceHandle>,
    /// This goes into every handle, so that servers refuse each other's.
    pub(crate) salt: u64,
    /// What the next updates have to say, oldest first.
    pub(crate) notices: VecDeque<String>,
    pub(crate) output: OpenOutput,
    pub(crate) mixer: Arc<Mixer>,
    /// It owns kira's main track, which the master bus plays through.
    _manager: AudioManager<ManualBackend>,
}

impl AudioServer {
    /// A server with only its master bus. It fails only for a rate that is out of range.
    pub fn new(output: Output) -> Result<Self> {
        match output {
            Output::Device => Self::with_device(|mixer| {
                let mut device = DeviceConnection::open(SystemDriver::default(), mixer);
                device.watch_in_background();
                device
            }),
            Output::Silent => Self::without_device(SILENT_RATE, OpenOutput::Silent),
            Output::Offline { rate } => Self::without_device(rate, OpenOutput::Offline { rate }),
        }
    }

    pub(crate) fn with_device(connect: impl FnOnce(Arc<Mixer>) -> DeviceConnection) -> Result<Self> {
        let mut server = Self::new(Output::Silent)?;
        let device = connect(server.mixer.clone());
        if let Some(notice) = device.first_notice() {
            server.notify(notice);
        }
        server.output = OpenOutput::Device(device);
        Ok(server)
    }

    fn without_device(rate: u32, output: OpenOutput) -> Result<Self> {
        check_rate(rate)?;
        let (mixer, mut manager) = Mixer::new(rate);
        let salt = RandomState::new().hash_one(0);
        let mut buses = Table::new();
        let master = Bus::new(BusDesc::default(), None, |track| manager.add_sub_track(track))?;
        let master = buses.insert_digested(salt, master)?;
        Ok(Self {
            sounds: Table::new(),
            voices: Table::new(),
            buses,
            master,
            listener: Pose::IDENTITY,
            voice_limit: DEFAULT_VOICE_LIMIT,
            audible: Vec::new(),
            salt,
            notices: VecDeque::new(),
            output,
            mixer: Arc::new(mixer),
            _manager: manager,
        })
    }

    ridge_handle::labels! {
        "a sound" in sounds: SoundHandle, label_sound;
        "a voice" in voices: VoiceHandle, label_voice;
        "a bus" in buses: BusHandle, label_bus;
    }

    /// Where the mix went at the last update. A server whose device is missing says [`Output::Silent`].
    pub fn output(&self) -> Output {
        match &self.output {
            OpenOutput::Device(device) if device.is_playing() => Output::Device,
            OpenOutput::Device(_) | OpenOutput::Silent => Output::Silent,
            &OpenOutput::Offline { rate } => Output::Offline { rate },
        }
    }

    /// The use of each table.
    pub fn usage(&self) -> Vec<Usage> {
        vec![self.sounds.usage(), self.voices.usage(), self.buses.usage()]
    }

    /// Everything that is still alive, but for the master bus.
    pub fn leaks(&self) -> LeakReport {
        let mut buses = self.buses.leaks();
        buses.0.retain(|leak| leak.handle != self.master.to_bits());
        [self.sounds.leaks(), self.voices.leaks(), buses].into_iter().collect()
    }

    /// Queues a message for an update to return. A message that is already waiting moves to the back.
    pub(crate) fn notify(&mut self, notice: String) {
        self.notices.retain(|waiting| *waiting != notice);
        self.notices.push_back(notice);
    }
}
