//! Where files come from, and the paths that name them.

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
    fn stamp(&self, _path: &Path) -> u64 {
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

/// The files under a folder on disk.
pub(crate) struct FolderSource(pub PathBuf);

impl Source for FolderSource {
    fn read(&self, path: &Path) -> io::Result<Bytes> {
        let name_folder =
            |cause: io::Error| io::Error::new(cause.kind(), format!("the asset folder {}: {cause}", self.0.display()));
        let root = self.0.join(".").canonicalize().map_err(name_folder)?;
        let path = self.0.join(path).canonicalize()?;
        if !path.starts_with(root) {
            return Err(outside_root());
        }
        let metadata = std::fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let length = metadata.len();
        if length > MAX_FILE_BYTES {
            let message = format!("it has {length} bytes; the limit for a file is {MAX_FILE_BYTES}");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        #[cfg(target_os = "linux")]
        if length >= 8 << 20 {
            return read_into_huge_pages(&path, length as usize);
        }
        std::fs::read(path).map(Bytes::from)
    }

    fn stamp(&self, path: &Path) -> u64 {
        /// More than a tick of the clock that file systems take their times from.
        const CLOCK_TICK: Duration = Duration::from_millis(20);
        let Ok(metadata) = std::fs::metadata(self.0.join(path)) else { return 0 };
        let modified = metadata.modified().ok();
        // Another write within this tick would leave the same time, so until it has passed the stamp keeps changing.
        let age = modified.and_then(|time| time.elapsed().ok()).filter(|&age| age < CLOCK_TICK);
        let mut hasher = DefaultHasher::new();
        (metadata.len(), modified, age).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// Most of the time in reading a large file goes on page faults, of which this takes one in 512. The file itself is not
/// mapped, since whoever then shortened it would crash the process.
#[cfg(target_os = "linux")]
fn read_into_huge_pages(path: &Path, length: usize) -> io::Result<Bytes> {
    let mut memory = memmap2::MmapMut::map_anon(length)?;
    // A kernel without huge pages refuses the advice, and the read is then only slower.
    memory.advise(memmap2::Advice::HugePage).ok();
    io::Read::read_exact(&mut std::fs::File::open(path)?, &mut memory)?;
    Ok(Bytes::from_owner(memory))
}

fn outside_root() -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidInput,
        "it is outside the asset root; widen that to a folder that holds it, with --root or Assets::from_folder",
    )
}

/// The one spelling under which a file is cached. A path that leaves the root is kept, and is refused when it is read.
pub(crate) fn cache_path(path: &Path) -> PathBuf {
    normalise(path).unwrap_or_else(|_| path.into())
}

/// Resolves `.` and `..`, refusing a path that leaves the root.
pub(crate) fn normalise(path: &Path) -> io::Result<PathBuf> {
    let mut inside = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => inside.push(name),
            Component::CurDir => {}
            Component::ParentDir if inside.pop() => {}
            _ => return Err(outside_root()),
        }
    }
    Ok(inside)
}

/// Refuses an empty file and a Git LFS pointer, which are the commonest stand-ins for the real file.
pub(crate) fn refuse_placeholder(bytes: &[u8]) -> Result<(), Invalid> {
    require!(!bytes.is_empty(), BadFile, "the file is empty");
    require!(
        !bytes.starts_with(b"version https://git-lfs"),
        BadFile,
        "it is a Git LFS pointer and not the file itself: run `git lfs pull`"
    );
    Ok(())
}
