use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;

use crate::Source;
use crate::cache::lock;
use crate::source::tidy;

/// Files that you hand over, such as downloads. Share it with [`Assets::from_source`](crate::Assets::from_source)
/// through an `Arc`, and a [`Watcher`](crate::Watcher) sees each new version.
#[derive(Default)]
pub struct Memory(Mutex<Files>);

#[derive(Default)]
struct Files {
    /// Each with a stamp that no other version has had.
    by_path: BTreeMap<PathBuf, (Bytes, u64)>,
    last_stamp: u64,
}

impl Memory {
    /// Adds a file, or a new version of one.
    pub fn insert(&self, path: impl AsRef<Path>, contents: impl Into<Bytes>) {
        let Files { by_path, last_stamp } = &mut *lock(&self.0);
        *last_stamp += 1;
        by_path.insert(tidy(path.as_ref()), (contents.into(), *last_stamp));
    }

    /// Forgets a file, and says whether there was one. What was loaded from it stays.
    pub fn remove(&self, path: impl AsRef<Path>) -> bool {
        lock(&self.0).by_path.remove(&tidy(path.as_ref())).is_some()
    }
}

impl Source for Memory {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "no file of this name has been added");
        lock(&self.0).by_path.get(path).map(|file| file.0.clone()).ok_or_else(missing)
    }

    fn stamp(&self, path: &Path) -> u64 {
        lock(&self.0).by_path.get(path).map_or(0, |file| file.1)
    }
}
