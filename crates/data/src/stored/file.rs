use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Writes a file beside its place and renames it there, so that the path always holds the old file or the new.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link is followed, so that it is its target that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = std::fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // Renaming would replace a pipe or a device such as /dev/null.
        return std::fs::write(path, bytes);
    }
    let fill = |mut file: &File| {
        old.as_ref().map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.write_all(bytes).and_then(|()| file.sync_all())
    };
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut namer = tempfile::Builder::new();
    namer.prefix(".ridge-");
    #[cfg(target_os = "linux")]
    if let Some(unnamed) = Unnamed::open(folder) {
        fill(&unnamed.file)?;
        return Ok(namer.make_in(folder, |name| unnamed.link(name))?.persist(path)?);
    }
    let named = namer.make_in(folder, |name| File::create_new(name))?;
    fill(named.as_file())?;
    Ok(named.persist(path).map(drop)?)
}

/// A file that gets its name only when it is whole, so that a process which is killed leaves nothing behind.
#[cfg(target_os = "linux")]
struct Unnamed {
    file: File,
    in_proc: std::path::PathBuf,
}

#[cfg(target_os = "linux")]
impl Unnamed {
    /// Not every file system has them.
    fn open(folder: &Path) -> Option<Self> {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        let in_proc = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file)).into();
        Some(Self { file, in_proc }).filter(|unnamed| unnamed.in_proc.exists())
    }

    fn link(&self, name: &Path) -> io::Result<()> {
        use rustix::fs::{AtFlags, CWD};
        Ok(rustix::fs::linkat(CWD, &self.in_proc, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}
