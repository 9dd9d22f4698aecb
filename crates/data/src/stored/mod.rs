//! The header that every stored file starts with, and writing a file so that a crash leaves the old one.
//!
//! | Bytes | Field, little-endian |
//! |---|---|
//! | 0–7 | Magic number |
//! | 8–11 | Version of the format |
//! | 12–19 | Length of the body |
//! | 20–27 | XXH3-64 of the body, seeded with the version |

mod comparer;
pub mod descriptions;
mod file;
mod record;
mod sections;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use comparer::Comparer;
pub use file::write_file;
pub use record::Record;
pub use sections::{SectionWriter, Sections};

use crate::{ErrorKind, Invalid};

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
pub enum FormatError {
    #[error("it is not a Ridge {0}")]
    Foreign(&'static str),
    #[error("it is not a Ridge {0}, but another of Ridge's files, which begins with {1:?}")]
    Mistaken(&'static str, String),
    #[error("it is of format version {found}, and this Ridge reads up to {known}: upgrade Ridge")]
    Newer { found: u32, known: u32 },
    #[error("it is oversized: {bytes} bytes, and the limit is {limit}")]
    Oversized { bytes: u64, limit: u64 },
    #[error("it is truncated: {found} bytes of {expected}")]
    Truncated { found: u64, expected: u64 },
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error("it has a section {0:?} that this build cannot read: upgrade Ridge, or turn on the feature for it")]
    UnknownSection(String),
}

impl FormatError {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        if matches!(self, Self::Oversized { .. }) { ErrorKind::OverLimit } else { ErrorKind::BadFile }
    }
}

impl From<FormatError> for Invalid {
    fn from(error: FormatError) -> Self {
        Self::new(error.kind(), error.to_string())
    }
}

/// The checksum of the body of a file that has been sealed or opened.
pub fn checksum_in_header(file: &[u8]) -> u64 {
    u64::from_le_bytes(*file[..HEADER].last_chunk().expect("the header ends with it"))
}

impl Format {
    /// Whether bytes begin as this format does.
    pub fn recognises(&self, bytes: &[u8]) -> bool {
        bytes.starts_with(&self.magic)
    }

    /// Fills in the first [`HEADER`] bytes of `file`, which were left for it, from the body that follows them.
    pub fn seal(&self, file: &mut [u8]) -> Result<(), FormatError> {
        let (header, body) = file.split_at_mut(HEADER);
        self.check_size(body.len() as u64)?;
        let checksum = xxh3_64_with_seed(body, self.version.into());
        let fields: [&[u8]; 4] =
            [&self.magic, &self.version.to_le_bytes(), &(body.len() as u64).to_le_bytes(), &checksum.to_le_bytes()];
        header.copy_from_slice(&fields.concat());
        Ok(())
    }

    /// Checks the header, and returns the version and the body.
    pub fn open<'a>(&self, file: &'a [u8]) -> Result<(u32, &'a [u8]), FormatError> {
        if !self.recognises(file) && !self.magic.starts_with(file) {
            return Err(match file.get(..8).filter(|magic| magic.starts_with(b"RIDGE")) {
                Some(magic) => FormatError::Mistaken(self.name, String::from_utf8_lossy(magic).into()),
                None => FormatError::Foreign(self.name),
            });
        }
        let truncated = |body: u64| FormatError::Truncated { found: file.len() as u64, expected: HEADER as u64 + body };
        let (header, body) = file.split_at_checked(HEADER).ok_or(truncated(0))?;
        let field = |at: usize, size: usize| header[at..at + size].iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        let (version, length, checksum) = (field(8, 4) as u32, field(12, 8), field(20, 8));
        if version > self.version {
            return Err(FormatError::Newer { found: version, known: self.version });
        }
        self.check_size(length)?;
        match body.len() as u64 {
            found if found < length => Err(truncated(length)),
            found if found > length => Err(FormatError::Damaged(format!("{} bytes follow its end", found - length))),
            _ if xxh3_64_with_seed(body, version.into()) == checksum => Ok((version, body)),
            _ => Err(FormatError::Damaged("its checksum does not match".into())),
        }
    }

    /// A file of this format, once its size and header have been checked.
    pub fn read_file(&self, path: &std::path::Path) -> Result<Vec<u8>, Invalid> {
        self.check_size(std::fs::metadata(path)?.len().saturating_sub(HEADER as u64))?;
        let file = std::fs::read(path)?;
        self.open(&file)?;
        Ok(file)
    }

    /// Refuses a body that is longer than the format allows.
    pub fn check_size(&self, bytes: u64) -> Result<(), FormatError> {
        if bytes > self.max_bytes { Err(FormatError::Oversized { bytes, limit: self.max_bytes }) } else { Ok(()) }
    }
}
