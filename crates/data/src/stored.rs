//! The header that every stored file starts with, and writing a file so that a crash leaves the old one.
//!
//! | Bytes | Field, little-endian |
//! |---|---|
//! | 0–7 | Magic number |
//! | 8–11 | Version of the format |
//! | 12–19 | Length of the body |
//! | 20–27 | XXH3-64 of the body, seeded with the version |

use std::io::{self, Write};
use std::path::Path;

use ridge_handle::{Kind, Table};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The length of the header.
pub const HEADER: usize = 28;

/// One kind of stored file.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What to call it in messages.
    pub name: &'static str,
    /// Its first bytes.
    pub magic: [u8; 8],
    /// The version that is written. Every earlier one is still read.
    pub version: u32,
    /// The longest body that is accepted.
    pub max_bytes: u64,
}

/// Why stored bytes were refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what the variants are")]
pub enum Refusal {
    #[error("it is not a Ridge {0}")]
    Foreign(&'static str),
    #[error("it is of format version {found}, and this Ridge reads up to {known}: upgrade Ridge")]
    Newer { found: u32, known: u32 },
    #[error("it is oversized: {bytes} bytes, and the limit is {limit}")]
    Oversized { bytes: u64, limit: u64 },
    #[error("it is truncated: {found} bytes of {expected}")]
    Truncated { found: u64, expected: u64 },
    #[error("it is damaged: {0}")]
    Damaged(String),
}

impl Format {
    /// Whether bytes begin as this format does.
    pub fn recognises(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(&self.magic)
    }

    /// Fills in the first [`HEADER`] bytes of `file`, which were left for it, from the body that follows them.
    pub fn seal(&self, file: &mut [u8]) -> Result<(), Refusal> {
        let (header, body) = file.split_at_mut(HEADER);
        self.check_size(body.len() as u64)?;
        let checksum = xxh3_64_with_seed(body, self.version.into());
        let fields: [&[u8]; 4] =
            [&self.magic, &self.version.to_le_bytes(), &(body.len() as u64).to_le_bytes(), &checksum.to_le_bytes()];
        header.copy_from_slice(&fields.concat());
        Ok(())
    }

    /// Checks the header, and returns the version and the body.
    pub fn open<'a>(&self, file: &'a [u8]) -> Result<(u32, &'a [u8]), Refusal> {
        if !self.recognises(file) && !self.magic.starts_with(file) {
            return Err(Refusal::Foreign(self.name));
        }
        let truncated = |body: u64| Refusal::Truncated { found: file.len() as u64, expected: HEADER as u64 + body };
        let (header, body) = file.split_at_checked(HEADER).ok_or(truncated(0))?;
        let field = |at: usize, size: usize| header[at..at + size].iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        let (version, length, checksum) = (field(8, 4) as u32, field(12, 8), field(20, 8));
        if version > self.version {
            return Err(Refusal::Newer { found: version, known: self.version });
        }
        self.check_size(length)?;
        match body.len() as u64 {
            found if found < length => Err(truncated(length)),
            found if found > length => Err(Refusal::Damaged(format!("{} bytes follow its end", found - length))),
            _ if xxh3_64_with_seed(body, version.into()) == checksum => Ok((version, body)),
            _ => Err(Refusal::Damaged("its checksum does not match".into())),
        }
    }

    /// Refuses a body that is over the limit.
    pub fn check_size(&self, bytes: u64) -> Result<(), Refusal> {
        if bytes > self.max_bytes { Err(Refusal::Oversized { bytes, limit: self.max_bytes }) } else { Ok(()) }
    }
}

/// Writes a file beside its place and renames it there, so that the path always holds the old file or the new.
pub fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link is followed, so that it is its target that is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = std::fs::metadata(&path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // Renaming would replace a pipe or a device such as /dev/null.
        return std::fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().prefix(".ridge-").make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Is shown two stored states part by part, to find where they differ.
pub trait Comparer {
    /// A part that is one value.
    fn values<T: Serialize>(&mut self, name: &str, values: [&T; 2]);

    /// A part that is a table of objects. `name` tells apart tables of one kind.
    fn tables<T: Serialize, K: Kind>(&mut self, name: &str, tables: [&Table<T, K>; 2]);
}
