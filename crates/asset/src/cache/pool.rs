//! Threads that live only while there is something to load.
//!
//! A task that waits for another runs that one itself if no thread has started it, so the pool cannot be starved.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use super::task::LoadTask;
use crate::lock::lock;

/// Reading blocks, so even a machine with fewer cores may start this many threads.
const MIN_THREAD_LIMIT: usize = 4;

pub(super) struct ThreadPool {
    max_threads: usize,
    queue: Mutex<TaskQueue>,
}

#[derive(Default)]
struct TaskQueue {
    tasks: VecDeque<Weak<LoadTask>>,
    running_threads: usize,
}

impl ThreadPool {
    pub fn new() -> Arc<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Arc::new(Self { max_threads: cores.max(MIN_THREAD_LIMIT), queue: Mutex::default() })
    }

    /// Queues a task. Returns false if there is no thread and none can be started, as on the web.
    pub fn submit(self: &Arc<Self>, task: &Arc<LoadTask>) -> bool {
        let mut queue = lock(&self.queue);
        if queue.running_threads < self.max_threads {
            let pool = self.clone();
            if std::thread::Builder::new().name("ridge load".into()).spawn(move || pool.work()).is_ok() {
                queue.running_threads += 1;
            }
        }
        if queue.running_threads == 0 {
            return false;
        }
        queue.tasks.push_back(Arc::downgrade(task));
        true
    }

    /// Runs tasks until the queue is empty.
    fn work(&self) {
        loop {
            let mut queue = lock(&self.queue);
            let Some(task) = queue.tasks.pop_front() else {
                queue.running_threads -= 1;
                return;
            };
            drop(queue);
            LoadTask::run(&task);
        }
    }
}
