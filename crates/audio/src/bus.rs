//! A bus: its description, and the kira track that does what that says.

use std::time::Duration;

use kira::Tween;
use kira::track::{TrackBuilder, TrackHandle};
use ridge_data::{BusHandle, Invalid, Number};

use crate::effects::{BusFilter, FilterControl, ReverbControl};
use crate::units::{MIN_FADE, decibels, tween};

/// The highest that the [limit on voices](crate::AudioServer::set_voice_limit) can be.
pub const MAX_VOICES: usize = 512;
/// The most buses directly under one bus.
pub(crate) const MAX_CHILDREN: usize = 128;

/// The echoes of a room. Each number is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reverb {
    /// How long the echoes last; by default 0.7.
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
    pub(crate) fn gain(&self) -> f32 {
        if self.muted { 0.0 } else { self.volume }
    }

    pub(crate) fn check(&self) -> Result<(), Invalid> {
        self.volume.within(0.0..=100.0, "a volume")?;
        if let Some(filter) = self.filter {
            filter.cutoff().within(10.0..=24_000.0, "a filter's cutoff")?;
        }
        if let Some(Reverb { size, damping, mix }) = self.reverb {
            [size, damping, mix].within(0.0..=1.0, "a reverb's size, damping or mix")?;
        }
        Ok(())
    }
}

pub(crate) struct Bus {
    pub desc: BusDesc,
    /// Only the master has none.
    pub parent: Option<BusHandle>,
    pub track: TrackHandle,
    filter: FilterControl,
    reverb: ReverbControl,
}

impl Bus {
    /// `add_track` puts the bus's track under that of its parent.
    pub fn new<E>(
        desc: BusDesc,
        parent: Option<BusHandle>,
        add_track: impl FnOnce(TrackBuilder) -> Result<TrackHandle, E>,
    ) -> Result<Self, Invalid> {
        // The capacities leave room for as many voices and buses again that are fading out.
        let mut track = TrackBuilder::new()
            .sound_capacity(2 * MAX_VOICES)
            .sub_track_capacity(2 * MAX_CHILDREN)
            .volume(decibels(desc.gain()))
            .persist_until_sounds_finish(true);
        let filter = FilterControl::add_to(&mut track, desc.filter);
        let reverb = ReverbControl::add_to(&mut track);
        let track = add_track(track)
            .map_err(|_| Invalid::over_limit("too many freed buses are still fading out: update or mix first"))?;
        let mut bus = Self { desc, parent, track, filter, reverb };
        bus.apply_reverb(Tween { duration: Duration::ZERO, ..Tween::default() });
        Ok(bus)
    }

    /// Fades what differs in the new description, and leaves other fades that are under way alone.
    pub fn fade_to(&mut self, desc: BusDesc, seconds: f32) {
        let old = std::mem::replace(&mut self.desc, desc);
        if old.gain() != desc.gain() {
            self.track.set_volume(decibels(desc.gain()), tween(seconds));
        }
        if old.filter != desc.filter {
            self.filter.fade_to(desc.filter, seconds.max(MIN_FADE));
        }
        if old.reverb != desc.reverb {
            self.apply_reverb(tween(seconds));
        }
    }

    fn apply_reverb(&mut self, tween: Tween) {
        match self.desc.reverb {
            Some(Reverb { size, damping, mix }) => self.reverb.turn_on(size, damping, mix, tween),
            None => self.reverb.turn_off(tween),
        }
    }
}
