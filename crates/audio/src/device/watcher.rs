//! Keeping a stream open on the default device: it is closed when it fails, and opened again whenever it is not open.

use std::sync::Arc;
use std::time::Duration;

use super::driver::{DeviceFeed, SoundDriver};

/// The time between calls to [`DeviceWatcher::poll`].
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// Some streams die with no error. One that has asked for no samples in this many polls counts as lost.
const MAX_IDLE_POLLS: u32 = 6;

pub(super) struct DeviceWatcher {
    driver: Box<dyn SoundDriver>,
    feed: Arc<DeviceFeed>,
    is_open: bool,
    buffers_seen: u64,
    idle_polls: u32,
}

impl DeviceWatcher {
    pub fn new(driver: Box<dyn SoundDriver>, feed: Arc<DeviceFeed>) -> Self {
        Self { driver, feed, is_open: false, buffers_seen: 0, idle_polls: 0 }
    }

    pub fn poll(&mut self) {
        if self.is_open {
            self.check_stream();
        }
        if !self.is_open {
            self.open();
        }
    }

    fn check_stream(&mut self) {
        let buffers = self.feed.buffers_filled();
        self.idle_polls = if buffers == self.buffers_seen { self.idle_polls + 1 } else { 0 };
        self.buffers_seen = buffers;

        let stalled = self.idle_polls >= MAX_IDLE_POLLS;
        if stalled || self.feed.is_broken() || self.driver.default_has_changed() {
            self.driver.close();
            self.is_open = false;
        }
        if stalled {
            self.feed.disconnect("it has stopped taking samples".into());
        }
    }

    fn open(&mut self) {
        self.feed.clear_failure();
        self.idle_polls = 0;
        match self.driver.open(self.feed.clone()) {
            Ok(()) => self.is_open = true,
            Err(cause) => self.feed.disconnect(cause),
        }
    }
}
