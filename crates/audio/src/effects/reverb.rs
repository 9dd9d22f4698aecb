//! kira's reverb, bypassed until it is first turned on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kira::effect::reverb::{ReverbBuilder, ReverbHandle};
use kira::effect::{Effect, EffectBuilder};
use kira::info::Info;
use kira::track::TrackBuilder;
use kira::{Frame, Mix, Tween};

pub(crate) struct ReverbControl {
    handle: ReverbHandle,
    in_use: Arc<AtomicBool>,
}

impl ReverbControl {
    /// Adds a reverb that is off.
    pub fn add_to(track: &mut TrackBuilder) -> Self {
        let (reverb, handle) = ReverbBuilder::new().mix(Mix::DRY).build();
        let in_use = Arc::new(AtomicBool::new(false));
        track.add_built_effect(Box::new(LazyReverb { reverb, in_use: in_use.clone() }));
        Self { handle, in_use }
    }

    /// Each number is from 0 to 1.
    pub fn turn_on(&mut self, size: f32, damping: f32, mix: f32, tween: Tween) {
        // At a feedback of 1 the echoes would never die away.
        self.handle.set_feedback(f64::from(0.6 + 0.38 * size), tween);
        self.handle.set_damping(f64::from(damping), tween);
        self.handle.set_mix(Mix(mix), tween);
        self.in_use.store(true, Relaxed);
    }

    pub fn turn_off(&mut self, tween: Tween) {
        self.handle.set_mix(Mix::DRY, tween);
    }
}

struct LazyReverb {
    reverb: Box<dyn Effect>,
    in_use: Arc<AtomicBool>,
}

impl Effect for LazyReverb {
    fn init(&mut self, sample_rate: u32, internal_buffer_size: usize) {
        self.reverb.init(sample_rate, internal_buffer_size);
    }

    fn on_change_sample_rate(&mut self, sample_rate: u32) {
        self.reverb.on_change_sample_rate(sample_rate);
    }

    fn on_start_processing(&mut self) {
        self.reverb.on_start_processing();
    }

    fn process(&mut self, input: &mut [Frame], dt: f64, info: &Info) {
        if self.in_use.load(Relaxed) {
            self.reverb.process(input, dt, info);
        }
    }
}
