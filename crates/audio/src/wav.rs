use std::io::{self, Cursor};
use std::path::Path;

use crate::Frame;

/// Writes frames as a WAV file of 32-bit floats, by rename.
pub fn write_wav(path: impl AsRef<Path>, rate: u32, frames: &[Frame]) -> io::Result<()> {
    crate::sound::check_rate(rate).map_err(io::Error::other)?;
    if size_of_val(frames) > u32::MAX as usize - 100 {
        return Err(io::Error::other("a WAV file holds at most 4 GiB"));
    }
    let format = hound::WavSpec {
        channels: 2,
        sample_rate: rate,
        bits_per_sample: 32,
        sample_format: hound::SampleFormat::Float,
    };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, format).map_err(io::Error::other)?;
    let written = frames.as_flattened().iter().try_for_each(|&sample| writer.write_sample(sample));
    written.and_then(|()| writer.finalize()).map_err(io::Error::other)?;
    ridge_data::stored::write_file(path.as_ref(), file.get_ref())
}
