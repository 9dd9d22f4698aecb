//! Writing a mix to a WAV file.

use std::io::{self, Cursor, ErrorKind};
use std::path::Path;

use crate::samples::{Frame, check_rate};

/// A WAV file states its size in 32 bits. This leaves room for the header.
const MAX_SAMPLE_BYTES: usize = u32::MAX as usize - 100;

/// Writes frames as a WAV file of 32-bit floats, by rename.
pub fn write_wav(path: impl AsRef<Path>, rate: u32, frames: &[Frame]) -> io::Result<()> {
    check_rate(rate).map_err(|cause| io::Error::new(ErrorKind::InvalidInput, cause))?;
    if size_of_val(frames) > MAX_SAMPLE_BYTES {
        return Err(io::Error::new(ErrorKind::FileTooLarge, "a WAV file holds at most 4 GiB"));
    }
    let file = encode_wav(rate, frames).map_err(io::Error::other)?;
    ridge_data::stored::write_file(path.as_ref(), &file)
}

pub(crate) fn encode_wav(rate: u32, frames: &[Frame]) -> hound::Result<Vec<u8>> {
    let format = hound::WavSpec {
        channels: 2,
        sample_rate: rate,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, format)?;
    for &sample in frames.as_flattened() {
        writer.write_sample(sample)?;
    }
    writer.finalize()?;
    Ok(file.into_inner())
}
