//! A source whose files are in memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;

use crate::lock::lock;
use crate::source::{Source, cache_path};

/// Files that you hand over, such as downloads. Share it with [`Assets::from_source`](crate::Assets::from_source)
/// through an `Arc`, and a [`Watcher`](crate::Watcher) sees each new version.
#[derive(Default)]
pub struct Memory(Mutex<MemoryFiles>);

#[derive(Default)]
struct MemoryFiles {
    by_path: BTreeMap<PathBuf, MemoryFile>,
    last_stamp: u64,
}

struct MemoryFile {
    contents: Bytes,
    /// No other version of any file has had this stamp.
    stamp: u64,
}

impl Memory {
    /// Adds a file, or a new version of one.
    pub fn insert(&self, path: impl AsRef<Path>, contents: impl Into<Bytes>) {
        let mut files = lock(&self.0);
        files.last_stamp += 1;
        let file = MemoryFile { contents: contents.into(), stamp: files.last_stamp };
        files.by_path.insert(cache_path(path.as_ref()), file);
    }

    /// Forgets a file, and says whether there was one. What was loaded from it stays.
    pub fn remove(&self, path: impl AsRef<Path>) -> bool {
        lock(&self.0).by_path.remove(&cache_path(path.as_ref())).is_some()
    }
}

impl Source for Memory {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no file of this name has been added");
        lock(&self.0).by_path.get(path).map(|file| file.contents.clone()).ok_or_else(missing)
    }

    fn stamp(&self, path: &Path) -> u64 {
        lock(&self.0).by_path.get(path).map_or(0, |file| file.stamp)
    }
}
