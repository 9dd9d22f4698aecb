//! What a sound driver has to do, and what its threads share with the server.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::mixer::{Mixer, lock};

/// The system's sound devices, or a mock of them. Errors are messages for the player.
pub(crate) trait SoundDriver: Send {
    /// Starts a stream on the default device, which takes its samples from `feed`.
    fn open(&mut self, feed: Arc<DeviceFeed>) -> Result<(), String>;

    /// Ends the stream. It takes no more samples once this has returned.
    fn close(&mut self);

    /// Whether the default is now another device than the open one, or has another sample rate.
    fn default_has_changed(&self) -> bool;
}

/// The mixer as a device sees it, and the signs of whether the device is alive.
pub(crate) struct DeviceFeed {
    mixer: Arc<Mixer>,
    buffers_filled: AtomicU64,
    /// The device has asked for samples since it was last lost.
    connected: AtomicBool,
    /// The stream has reported an error that it cannot recover from.
    broken: AtomicBool,
    /// Why the device was last lost, or could not be opened.
    cause: Mutex<String>,
}

impl DeviceFeed {
    pub(super) fn new(mixer: Arc<Mixer>) -> Self {
        Self {
            mixer,
            buffers_filled: AtomicU64::new(0),
            connected: AtomicBool::new(true),
            broken: AtomicBool::new(false),
            cause: Mutex::default(),
        }
    }

    /// A driver calls this before it starts a stream.
    pub fn set_rate(&self, rate: u32) {
        self.mixer.set_rate(rate);
    }

    /// A stream calls this for each buffer of interleaved samples. It never waits.
    pub fn fill(&self, samples: &mut [f32], channels: u16) {
        self.mixer.mix_without_waiting(samples, channels);
        self.buffers_filled.fetch_add(1, Relaxed);
        if !self.broken.load(Relaxed) {
            self.connected.store(true, Relaxed);
        }
    }

    /// A stream calls this when it cannot go on.
    pub fn report_failure(&self, cause: String) {
        self.broken.store(true, Relaxed);
        self.disconnect(cause);
    }

    pub(super) fn disconnect(&self, cause: String) {
        *lock(&self.cause) = cause;
        self.connected.store(false, Relaxed);
    }

    pub(super) fn is_broken(&self) -> bool {
        self.broken.load(Relaxed)
    }

    pub(super) fn clear_failure(&self) {
        self.broken.store(false, Relaxed);
    }

    pub(super) fn buffers_filled(&self) -> u64 {
        self.buffers_filled.load(Relaxed)
    }

    /// Why nothing is being heard, or `None` while the device plays.
    pub(super) fn problem(&self) -> Option<String> {
        if self.connected.load(Relaxed) {
            return None;
        }
        Some(lock(&self.cause).clone())
    }
}
