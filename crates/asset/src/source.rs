use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use ridge_data::{Invalid, require};

/// The largest file that is read: 4 GiB, which is also the most that a GLB can be.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 32;

/// Where files come from. Implement it for an archive or a download cache of your own.
pub trait Source: Send + Sync + 'static {
    /// The whole of a file. The path is relative, and has no `.` or `..` in it.
    fn read(&self, path: &Path) -> io::Result<Bytes>;

    /// A number that changes whenever the file is written, made or deleted. It is asked for often, on the caller's
    /// thread, so it must be quick. By default files never change.
    fn stamp(&self, path: &Path) -> u64 {
        let _ = path;
        0
    }
}

impl<S: Source + ?Sized> Source for std::sync::Arc<S> {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        S::read(self, path)
    }

    fn stamp(&self, path: &Path) -> u64 {
        S::stamp(self, path)
    }
}

pub(crate) struct Folder(pub PathBuf);

impl Source for Folder {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let no_root = |cause| io::Error::other(format!("the asset folder {}: {cause}", self.0.display()));
        let (root, path) = (self.0.join(".").canonicalize().map_err(no_root)?, self.0.join(path).canonicalize()?);
        if !path.starts_with(root) {
            return Err(outside_root());
        }
        match std::fs::metadata(&path)? {
            found if !found.is_file() => Err(io::Error::other("it is not a file")),
            found if found.len() > MAX_FILE_BYTES => {
                Err(io::Error::other(format!("it has {} bytes, and the limit is {MAX_FILE_BYTES}", found.len())))
            }
            #[cfg(target_os = "linux")]
            found if found.len() >= 8 << 20 => read_into_huge_pages(&path, found.len() as usize),
            _ => std::fs::read(path).map(Bytes::from),
        }
    }

    fn stamp(&self, path: &Path) -> u64 {
        /// More than a tick of the clock that file systems take their times from.
        const TICK: Duration = Duration::from_millis(20);
        let Ok(found) = std::fs::metadata(self.0.join(path)) else { return 0 };
        let (mut hasher, modified) = (DefaultHasher::new(), found.modified().ok());
        // Another write within this tick would leave the same time, so for now the stamp equals no other.
        let age = modified.and_then(|time| time.elapsed().ok()).filter(|&age| age < TICK);
        (found.len(), modified, age).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (found.ino(), found.ctime(), found.ctime_nsec()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Most of the time in reading a large file goes on page faults, of which this takes one in 512. The file itself is not
/// mapped, since whoever then shortened it would crash the process.
#[cfg(target_os = "linux")]
fn read_into_huge_pages(path: &Path, length: usize) -> io::Result<Bytes> {
    let mut memory = memmap2::MmapMut::map_anon(length)?;
    let _ = memory.advise(memmap2::Advice::HugePage);
    io::Read::read_exact(&mut std::fs::File::open(path)?, &mut memory)?;
    Ok(Bytes::from_owner(memory))
}

fn outside_root() -> io::Error {
    io::Error::other(
        "it is outside the asset root; widen that to a folder that holds it, with --root or Assets::from_folder",
    )
}

/// One spelling for each file. A path that leaves the root stays as it is, to be refused when it is read.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    normalise(path).unwrap_or_else(|_| path.into())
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

/// Names the two things that most often stand where a file should be.
pub(crate) fn refuse_placeholder(bytes: &[u8]) -> Result<(), Invalid> {
    require!(!bytes.is_empty(), "the file is empty");
    require!(
        !bytes.starts_with(b"version https://git-lfs"),
        "it is a Git LFS pointer and not the file itself: run `git lfs pull`"
    );
    Ok(())
}
