//! kira's renderer, held so that either a device's thread or the server's can run it.

use std::convert::Infallible;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kira::backend::{Backend, Renderer};
use kira::{AudioManager, AudioManagerSettings};

use crate::samples::Frame;

/// A backend for kira that does nothing but hand the renderer over.
pub(crate) struct ManualBackend(Option<Renderer>);

impl Backend for ManualBackend {
    /// The sample rate.
    type Settings = u32;
    type Error = Infallible;

    fn setup(rate: u32, _internal_buffer_size: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), rate))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

struct MixerState {
    renderer: Renderer,
    rate: u32,
    /// The part of a frame that [`Mixer::skip`] has yet to mix.
    fraction: f64,
}

impl MixerState {
    fn render(&mut self, samples: &mut [f32], channels: u16) {
        self.renderer.on_start_processing();
        self.renderer.process(samples, channels);
        // This second call publishes the sounds' positions after these frames, and not those before.
        self.renderer.on_start_processing();
    }
}

pub(crate) struct Mixer(Mutex<MixerState>);

/// Locks, and ignores poison.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mixer {
    /// Returns a mixer, and the manager that adds tracks to it.
    pub fn new(rate: u32) -> (Self, AudioManager<ManualBackend>) {
        let settings = AudioManagerSettings::<ManualBackend> { backend_settings: rate, ..Default::default() };
        let Ok(mut manager) = AudioManager::new(settings);
        let renderer = manager.backend_mut().0.take().expect("kira starts its backend");
        (Self(Mutex::new(MixerState { renderer, rate, fraction: 0.0 })), manager)
    }

    pub fn set_rate(&self, rate: u32) {
        let mut state = lock(&self.0);
        if state.rate != rate {
            state.rate = rate;
            // Tracks that are still queued for the renderer have to hear of the change too.
            state.renderer.on_start_processing();
            state.renderer.on_change_sample_rate(rate);
        }
    }

    pub fn mix(&self, frames: &mut [Frame]) {
        lock(&self.0).render(frames.as_flattened_mut(), 2);
    }

    /// Mixes for a device's thread, which must never wait. While another thread is mixing, this gives silence.
    pub fn mix_without_waiting(&self, samples: &mut [f32], channels: u16) {
        match self.0.try_lock() {
            Ok(mut state) => state.render(samples, channels),
            Err(_) => samples.fill(0.0),
        }
    }

    /// Mixes some seconds and throws them away.
    pub fn skip(&self, seconds: f64) {
        let mut state = lock(&self.0);
        let frames = state.fraction + seconds * f64::from(state.rate);
        state.fraction = frames.fract();
        state.render(&mut vec![0.0; frames as usize], 1);
    }
}
