//! The body of a save or a recording: the length of its sections as 8 bytes, any zeros of padding, and then the sections
//! as one LZ4 block.

use ridge_data::stored::{Format, FormatError, HEADER, SectionWriter};

/// The shortest body that can hold sections of a length. A small file from a stranger must not unpack to a huge one, so
/// a body that compresses further is padded.
fn shortest_body(length: u64) -> u64 {
    const FREE_BYTES: u64 = 16 << 20;
    const LARGEST_RATIO: u64 = 16;
    length.saturating_sub(FREE_BYTES) / LARGEST_RATIO
}

/// A whole file.
pub(crate) fn seal(format: &Format, SectionWriter(sections): SectionWriter) -> Result<Vec<u8>, FormatError> {
    let length = sections.len() as u64;
    format.check_size(length)?;
    let mut file = vec![0; HEADER];
    file.extend(length.to_le_bytes());
    let block = lz4_flex::block::compress(&sections);
    file.resize(file.len() + (shortest_body(length) as usize).saturating_sub(block.len()), 0);
    file.extend(block);
    format.seal(&mut file)?;
    Ok(file)
}

/// The sections in a body.
pub(crate) fn decompress(format: &Format, body: &[u8]) -> Result<Vec<u8>, FormatError> {
    let damaged = || FormatError::Damaged("it does not decompress".into());
    let (length, padded) = body.split_first_chunk().ok_or_else(damaged)?;
    let length = u64::from_le_bytes(*length);
    format.check_size(length)?;
    let plausible = usize::try_from(length).ok().filter(|_| shortest_body(length) <= padded.len() as u64);
    // A block starts with a count of literal bytes, which is not zero.
    let block = &padded[padded.iter().take_while(|&&byte| byte == 0).count()..];
    let sections = plausible.and_then(|length| lz4_flex::block::decompress(block, length).ok());
    sections.filter(|sections| sections.len() as u64 == length).ok_or_else(damaged)
}
