use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;

/// The largest file that is read: 4 GiB, which is also the most that a GLB can be.
pub const MAX_FILE_BYTES: u64 = 1 << 32;

/// Where files come from. Implement it for an archive or a download cache of your own.
pub trait Source: Send + Sync + 'static {
    /// The whole of a file. The path is relative, and has no `.` or `..` in it.
    fn read(&self, path: &Path) -> io::Result<Bytes>;
}

pub(crate) struct Folder(pub PathBuf);

impl Source for Folder {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let path = self.0.join(path).canonicalize()?;
        if !path.starts_with(self.0.join(".").canonicalize()?) {
            return Err(outside_root());
        }
        match std::fs::metadata(&path)? {
            found if !found.is_file() => Err(io::Error::other("it is not a file")),
            found if found.len() > MAX_FILE_BYTES => {
                Err(io::Error::other(format!("it has {} bytes, and the limit is {MAX_FILE_BYTES}", found.len())))
            }
            _ => std::fs::read(path).map(Bytes::from),
        }
    }
}

impl Source for BTreeMap<PathBuf, Bytes> {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        self.get(path).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

fn outside_root() -> io::Error {
    io::Error::other(
        "it is outside the asset root; widen that to a folder that holds it, with --root or Assets::from_folder",
    )
}

/// Resolves `.` and `..`, refusing a path that leaves the root.
pub(crate) fn normalise(path: &Path) -> io::Result<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut inside, component| {
        match component {
            Component::Normal(name) => inside.push(name),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            _ => return Err(outside_root()),
        }
        Ok(inside)
    })
}
