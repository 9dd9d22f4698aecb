use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kira::effect::filter::{FilterBuilder, FilterHandle, FilterMode};
use kira::effect::reverb::{ReverbBuilder, ReverbHandle};
use kira::effect::{Effect, EffectBuilder};
use kira::track::{TrackBuilder, TrackHandle};
use kira::{Mix, Tween};
use ridge_data::{BusHandle, Invalid, Number, require};

use crate::playback::{SMOOTH, decibels, over};
use crate::{AudioServer, MAX_VOICES, Result};

/// The most buses under one, and the most levels of them.
const MAX_CHILDREN: usize = 128;
const MAX_DEPTH: usize = 32;

/// Keeps some frequencies, by a cutoff in hertz.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BusFilter {
    /// Those below it, as under water.
    LowPass(f32),
    /// Those near it, as over a telephone.
    BandPass(f32),
    /// Those above it.
    HighPass(f32),
}

/// The echoes of a room. Each number is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reverb {
    /// How long they last; by default 0.7.
    pub size: f32,
    /// How soon their high frequencies die; by default 0.3.
    pub damping: f32,
    /// Their share of what is heard; by default 0.3.
    pub mix: f32,
}

impl Default for Reverb {
    fn default() -> Self {
        Self { size: 0.7, damping: 0.3, mix: 0.3 }
    }
}

/// What a bus does to all that plays through it: the filter, then the reverb, then the volume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BusDesc {
    /// A factor on the samples; by default 1.
    pub volume: f32,
    /// Silences it, and keeps its volume for later. Its voices play on.
    pub muted: bool,
    /// None by default.
    pub filter: Option<BusFilter>,
    /// None by default.
    pub reverb: Option<Reverb>,
}

impl Default for BusDesc {
    fn default() -> Self {
        Self { volume: 1.0, muted: false, filter: None, reverb: None }
    }
}

impl BusDesc {
    fn gain(&self) -> f32 {
        if self.muted { 0.0 } else { self.volume }
    }

    fn cutoff(&self) -> Option<(FilterMode, f32)> {
        self.filter.map(|filter| match filter {
            BusFilter::LowPass(hertz) => (FilterMode::LowPass, hertz),
            BusFilter::BandPass(hertz) => (FilterMode::BandPass, hertz),
            BusFilter::HighPass(hertz) => (FilterMode::HighPass, hertz),
        })
    }

    fn check(&self) -> Result<(), Invalid> {
        self.volume.within(0.0..=100.0, "a volume")?;
        self.cutoff().map(|cutoff| cutoff.1).within(10.0..=24_000.0, "a filter's cutoff")?;
        self.reverb.map_or(Ok(()), |Reverb { size, damping, mix }| {
            [size, damping, mix].within(0.0..=1.0, "a number of a reverb")
        })
    }
}

/// An effect that costs next to nothing until it is first wanted. kira can add effects to a track only as it is made.
struct Dormant {
    effect: Box<dyn Effect>,
    awake: Arc<AtomicBool>,
}

impl Effect for Dormant {
    fn init(&mut self, sample_rate: u32, internal_buffer_size: usize) {
        self.effect.init(sample_rate, internal_buffer_size);
    }

    fn on_change_sample_rate(&mut self, sample_rate: u32) {
        self.effect.on_change_sample_rate(sample_rate);
    }

    fn on_start_processing(&mut self) {
        self.effect.on_start_processing();
    }

    fn process(&mut self, input: &mut [kira::Frame], dt: f64, info: &kira::info::Info) {
        // A stream's samples are not checked on loading, and one that is not a number would ring in here for ever.
        input
            .iter_mut()
            .filter(|frame| !(frame.left + frame.right).is_finite())
            .for_each(|frame| *frame = kira::Frame::ZERO);
        if self.awake.load(Relaxed) {
            self.effect.process(input, dt, info);
        }
    }
}

fn add_dormant<B: EffectBuilder>(track: &mut TrackBuilder, builder: B) -> (B::Handle, Arc<AtomicBool>) {
    let ((effect, handle), awake) = (builder.build(), Arc::<AtomicBool>::default());
    track.add_built_effect(Box::new(Dormant { effect, awake: awake.clone() }));
    (handle, awake)
}

pub(crate) struct Bus {
    desc: BusDesc,
    parent: Option<BusHandle>,
    pub track: TrackHandle,
    filter: (FilterHandle, Arc<AtomicBool>),
    reverb: (ReverbHandle, Arc<AtomicBool>),
}

impl Bus {
    pub fn new<E>(
        desc: BusDesc,
        parent: Option<BusHandle>,
        add: impl FnOnce(TrackBuilder) -> Result<TrackHandle, E>,
    ) -> Result<Self, Invalid> {
        // With room for as many again that are fading out.
        let track = TrackBuilder::new().sound_capacity(2 * MAX_VOICES).sub_track_capacity(2 * MAX_CHILDREN);
        let mut track = track.volume(decibels(desc.gain())).persist_until_sounds_finish(true);
        let filter = add_dormant(&mut track, FilterBuilder::new().mix(Mix::DRY));
        let reverb = add_dormant(&mut track, ReverbBuilder::new().mix(Mix::DRY));
        let track =
            add(track).map_err(|_| Invalid("too many freed buses are still fading out: update or mix first".into()))?;
        let mut bus = Self { desc, parent, track, filter, reverb };
        bus.set_effects(Tween { duration: Default::default(), ..Tween::default() });
        Ok(bus)
    }

    fn set_effects(&mut self, tween: Tween) {
        let (filter, reverb) = (&mut self.filter.0, &mut self.reverb.0);
        filter.set_mix(if self.desc.filter.is_some() { Mix::WET } else { Mix::DRY }, tween);
        reverb.set_mix(Mix(self.desc.reverb.map_or(0.0, |reverb| reverb.mix)), tween);
        if let Some((mode, hertz)) = self.desc.cutoff() {
            filter.set_mode(mode);
            filter.set_cutoff(f64::from(hertz), tween);
            self.filter.1.store(true, Relaxed);
        }
        if let Some(Reverb { size, damping, .. }) = self.desc.reverb {
            // At a feedback of 1 it would never die away.
            reverb.set_feedback(f64::from(0.6 + 0.38 * size), tween);
            reverb.set_damping(f64::from(damping), tween);
            self.reverb.1.store(true, Relaxed);
        }
    }
}

/// # Buses
impl AudioServer {
    /// The bus that all others lead to, and that voices play through by default. It lasts as long as the server.
    pub fn master_bus(&self) -> BusHandle {
        self.master
    }

    /// Makes a bus that plays through another.
    #[track_caller]
    pub fn create_bus(&mut self, parent: BusHandle, desc: BusDesc) -> Result<BusHandle> {
        self.buses.get(parent)?;
        desc.check()?;
        require!(self.chain(parent).count() < MAX_DEPTH, "buses can be {MAX_DEPTH} deep");
        let children = self.buses.iter().filter(|(_, bus)| bus.parent == Some(parent)).count();
        require!(children < MAX_CHILDREN, "a bus can have {MAX_CHILDREN} others under it");
        let bus = Bus::new(desc, Some(parent), |track| self.buses[parent].track.add_sub_track(track))?;
        Ok(self.buses.insert_digested(self.salt, bus)?)
    }

    /// A bus's description.
    pub fn bus(&self, bus: BusHandle) -> Result<&BusDesc> {
        Ok(&self.buses.get(bus)?.desc)
    }

    /// Changes a bus, unless the result is refused.
    pub fn edit_bus(&mut self, bus: BusHandle, edit: impl FnOnce(&mut BusDesc)) -> Result<()> {
        self.fade_bus(bus, SMOOTH, edit)
    }

    /// [`AudioServer::edit_bus`], over some seconds.
    pub fn fade_bus(&mut self, bus: BusHandle, seconds: f32, edit: impl FnOnce(&mut BusDesc)) -> Result<()> {
        let mut desc = *self.bus(bus)?;
        edit(&mut desc);
        desc.check().and(seconds.not_negative("the length of a fade"))?;
        let bus = &mut self.buses[bus];
        let old = std::mem::replace(&mut bus.desc, desc);
        if old.gain() != desc.gain() {
            bus.track.set_volume(decibels(desc.gain()), over(seconds));
        }
        if (old.filter, old.reverb) != (desc.filter, desc.reverb) {
            bus.set_effects(over(seconds));
        }
        Ok(())
    }

    /// Frees a bus that has none under it, and stops its voices.
    pub fn free_bus(&mut self, bus: BusHandle) -> Result<()> {
        require!(self.buses.get(bus)?.parent.is_some(), "the master bus cannot be freed");
        require!(self.buses.iter().all(|(_, other)| other.parent != Some(bus)), "{bus:?} still has buses under it");
        self.stop_where(|desc| desc.bus == Some(bus));
        Ok(self.buses.remove(bus).map(drop)?)
    }

    /// The factor on what plays through a bus, by the time that it is heard.
    pub(crate) fn bus_gain(&self, bus: BusHandle) -> f32 {
        self.chain(bus).map(|bus| bus.desc.gain()).product()
    }

    fn chain(&self, bus: BusHandle) -> impl Iterator<Item = &Bus> {
        std::iter::successors(Some(&self.buses[bus]), |bus| bus.parent.map(|parent| &self.buses[parent]))
    }
}
