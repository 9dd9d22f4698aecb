//! The record of which files a load read, by which a change to any of them is noticed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::source::Source;

/// The files that a load tried to read, each with its [stamp](Source::stamp) from just before the read.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct FileStamps(BTreeMap<PathBuf, u64>);

impl FileStamps {
    pub fn file_count(&self) -> usize {
        self.0.len()
    }

    /// Adds a file. One that is already listed keeps its earlier stamp.
    pub fn add(&mut self, path: PathBuf, stamp: u64) {
        self.0.entry(path).or_insert(stamp);
    }

    pub fn add_all(&mut self, other: &Self) {
        for (path, &stamp) in &other.0 {
            self.add(path.clone(), stamp);
        }
    }

    /// The same files with the stamps that they have now.
    pub fn refreshed(&self, source: &dyn Source) -> Self {
        Self(self.0.keys().map(|path| (path.clone(), source.stamp(path))).collect())
    }

    /// Whether none of the files has changed.
    pub fn are_current(&self, source: &dyn Source) -> bool {
        self.0.iter().all(|(path, &stamp)| source.stamp(path) == stamp)
    }
}
