//! A source whose files can be changed, held up and made to fail.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use ridge_asset::{Assets, Bytes, Source};

use crate::documents::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    IoError,
    Panic,
    Garbage,
    /// The read waits until the fault is lifted.
    Stall,
}

#[derive(Default)]
struct File {
    bytes: Bytes,
    stamp: u64,
    reads: usize,
    fault: Option<Fault>,
}

#[derive(Default)]
pub struct Shelf {
    files: Mutex<BTreeMap<PathBuf, File>>,
    changed: Condvar,
}

impl Shelf {
    /// With the scenes `a/one.gltf` and `a/two.gltf`, which refer to the same files.
    pub fn stocked() -> (Arc<Self>, Assets) {
        let shelf = Arc::new(Self::default());
        for (path, bytes) in references() {
            shelf.put(path, bytes);
        }
        for path in ["a/one.gltf", "a/two.gltf"] {
            shelf.put(path, furnished().to_string());
        }
        (shelf.clone(), Assets::from_source(shelf))
    }

    pub fn put(&self, path: &str, bytes: impl Into<Bytes>) {
        self.edit(path, |file| (file.bytes, file.stamp) = (bytes.into(), file.stamp + 1));
    }

    pub fn set_fault(&self, path: &str, fault: Option<Fault>) {
        self.edit(path, |file| file.fault = fault);
    }

    pub fn reads(&self, path: &str) -> usize {
        self.edit(path, |file| file.reads)
    }

    fn edit<R>(&self, path: &str, edit: impl FnOnce(&mut File) -> R) -> R {
        let result = edit(self.files.lock().unwrap().entry(path.into()).or_default());
        self.changed.notify_all();
        result
    }
}

impl Source for Shelf {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let mut files = self.files.lock().unwrap();
        files.get_mut(path).ok_or(io::ErrorKind::NotFound)?.reads += 1;
        let files = self.changed.wait_while(files, |files| files[path].fault == Some(Fault::Stall)).unwrap();
        let (bytes, fault) = (files[path].bytes.clone(), files[path].fault);
        drop(files);
        match fault {
            Some(Fault::IoError) => Err(io::Error::other("the disk is on fire")),
            Some(Fault::Panic) => std::panic::resume_unwind(Box::new("the source is broken")),
            Some(Fault::Garbage) => Ok(bytes.slice(..bytes.len() / 2)),
            _ => Ok(bytes),
        }
    }

    fn stamp(&self, path: &Path) -> u64 {
        self.files.lock().unwrap().get(path).map_or(0, |file| file.stamp)
    }
}

/// Waits for what other threads are sure to bring about.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came about");
        std::thread::yield_now();
    }
}
