//! The server's side of a sound device: it says when the device goes and comes, and keeps time while there is none.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::driver::{DeviceFeed, SoundDriver};
use super::watcher::{DeviceWatcher, POLL_INTERVAL};
use crate::mixer::{Mixer, lock};

/// The most seconds that are made up for when a device turns out to have been lost a while ago.
const MAX_CATCH_UP: f64 = 5.0;

pub(crate) struct DeviceConnection {
    mixer: Arc<Mixer>,
    feed: Arc<DeviceFeed>,
    watcher: Arc<Mutex<DeviceWatcher>>,
    /// Without a thread, as on the web, updates poll the watcher.
    thread: Option<WatcherThread>,
    seconds_since_poll: f64,
    /// Whether the device was playing at the last update.
    is_playing: bool,
    buffers_seen: u64,
    /// The seconds of the updates since the device last took samples.
    unmixed_seconds: f64,
}

struct WatcherThread {
    /// Dropping this ends the thread.
    stop: Sender<()>,
    handle: JoinHandle<()>,
}

impl DeviceConnection {
    /// Tries once to open the device before it returns.
    pub fn open(driver: impl SoundDriver + 'static, mixer: Arc<Mixer>) -> Self {
        let feed = Arc::new(DeviceFeed::new(mixer.clone()));
        let watcher = Arc::new(Mutex::new(DeviceWatcher::new(Box::new(driver), feed.clone())));
        lock(&watcher).poll();
        Self {
            is_playing: feed.problem().is_none(),
            mixer,
            feed,
            watcher,
            thread: None,
            seconds_since_poll: 0.0,
            buffers_seen: 0,
            unmixed_seconds: 0.0,
        }
    }

    /// Moves the polling to a thread, if one can be started, since opening a device can take longer than a frame.
    pub fn watch_in_background(&mut self) {
        let watcher = self.watcher.clone();
        let (stop, stopped) = mpsc::channel();
        let spawned = std::thread::Builder::new().name("ridge sound device".into()).spawn(move || {
            while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                lock(&watcher).poll();
            }
        });
        self.thread = spawned.ok().map(|handle| WatcherThread { stop, handle });
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    /// What to tell the player if there was no device to begin with.
    pub fn first_notice(&self) -> Option<String> {
        let cause = self.feed.problem().filter(|_| !self.is_playing)?;
        Some(format!("there is no sound device, so nothing will be heard: {cause}"))
    }

    /// Mixes into nothing while there is no device. Returns a notice if the device has gone or come since last time.
    pub fn update(&mut self, seconds: f64) -> Option<String> {
        if self.thread.is_none() {
            self.seconds_since_poll += seconds;
            if self.seconds_since_poll >= POLL_INTERVAL.as_secs_f64() {
                self.seconds_since_poll = 0.0;
                lock(&self.watcher).poll();
            }
        }

        let buffers = self.feed.buffers_filled();
        self.unmixed_seconds = if buffers == self.buffers_seen { self.unmixed_seconds + seconds } else { 0.0 };
        self.buffers_seen = buffers;

        let problem = self.feed.problem();
        if problem.is_some() {
            self.mixer.skip(self.unmixed_seconds.min(MAX_CATCH_UP));
            self.unmixed_seconds = 0.0;
        }
        if self.is_playing == problem.is_none() {
            return None;
        }
        self.is_playing = problem.is_none();
        Some(match problem {
            Some(cause) => format!("the sound device was lost, so nothing will be heard until one is found: {cause}"),
            None => "a sound device was found, and is playing".into(),
        })
    }
}

impl Drop for DeviceConnection {
    /// The stream closes with the last reference to the watcher, so nothing is heard once the server is gone.
    fn drop(&mut self) {
        if let Some(WatcherThread { stop, handle }) = self.thread.take() {
            drop(stop);
            // If a driver panicked on the thread, that has been printed and there is nothing more to do.
            drop(handle.join());
        }
    }
}
