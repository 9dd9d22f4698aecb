//! The body of a save or a recording: the length of its sections as 8 bytes, and then the sections as one LZ4 block.

use ridge_data::stored::{Format, FormatError, HEADER, SectionWriter};

/// No byte of LZ4 stands for more than this many.
const LARGEST_RATIO: u64 = 255;

/// A whole file.
pub(super) fn seal(format: &Format, SectionWriter(sections): SectionWriter) -> Result<Vec<u8>, FormatError> {
    let length = sections.len() as u64;
    check_length(format, length)?;
    let mut file = vec![0; HEADER];
    file.extend(length.to_le_bytes());
    file.extend(lz4_flex::block::compress(&sections));
    format.seal(&mut file)?;
    Ok(file)
}

/// The sections in a body.
pub(super) fn decompress(format: &Format, body: &[u8]) -> Result<Vec<u8>, FormatError> {
    let damaged = || FormatError::Damaged("it does not decompress".into());
    let (length, block) = body.split_first_chunk().ok_or_else(damaged)?;
    let length = u64::from_le_bytes(*length);
    check_length(format, length)?;
    let plausible = usize::try_from(length).ok().filter(|_| length / LARGEST_RATIO <= block.len() as u64);
    let sections = plausible.and_then(|length| lz4_flex::block::decompress(block, length).ok());
    sections.filter(|sections| sections.len() as u64 == length).ok_or_else(damaged)
}

fn check_length(format: &Format, bytes: u64) -> Result<(), FormatError> {
    if bytes > format.max_bytes { Err(FormatError::Oversized { bytes, limit: format.max_bytes }) } else { Ok(()) }
}
