//! Threads that live only while there is something to load.
//!
//! A load that waits for another does that one's work itself if no thread has begun it, so the pool cannot be starved.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::load::Load;
use super::lock;

/// Reading blocks, so even a small machine gets this many.
const FEWEST_THREADS: usize = 4;

pub(super) struct Pool {
    most_threads: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Weak<Load>>,
    threads: usize,
}

impl Default for Pool {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { most_threads: cores.max(FEWEST_THREADS), state: Mutex::default() }
    }
}

impl Pool {
    /// Returns false if there is no thread and none can be started, as on the web.
    pub fn submit(self: &Arc<Self>, load: &Arc<Load>) -> bool {
        let (mut state, pool) = (lock(&self.state), self.clone());
        if state.threads < self.most_threads {
            let started = std::thread::Builder::new().name("ridge load".into()).spawn(move || {
                while let Some(load) = pool.next() {
                    Load::run(&load);
                }
            });
            state.threads += usize::from(started.is_ok());
        }
        let attended = state.threads > 0;
        state.queue.extend(attended.then(|| Arc::downgrade(load)));
        attended
    }

    /// With `None`, the calling thread no longer counts.
    fn next(&self) -> Option<Weak<Load>> {
        let mut state = lock(&self.state);
        let next = state.queue.pop_front();
        state.threads -= usize::from(next.is_none());
        next
    }
}
