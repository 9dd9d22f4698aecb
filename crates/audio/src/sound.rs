use std::fmt;
use std::io::Cursor;

use bytes::Bytes;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;
use kira::sound::streaming::StreamingSoundData;
use ridge_data::{Invalid, Number, require};

use crate::Frame;

/// A file of more seconds than this is decoded as it plays.
const LONGEST_DECODED: f64 = 10.0;

/// Audio in one or two channels: immutable, and cheap to clone.
#[derive(Clone)]
pub struct Sound(pub(crate) Data);

#[derive(Clone)]
pub(crate) enum Data {
    Decoded(StaticSoundData),
    Encoded { file: Bytes, seconds: f64 },
}

pub(crate) fn stream(file: &Bytes) -> Result<StreamingSoundData<FromFileError>, Invalid> {
    StreamingSoundData::from_cursor(Cursor::new(file.clone())).map_err(unreadable)
}

pub(crate) fn decode(file: &Bytes) -> Result<StaticSoundData, Invalid> {
    let data = StaticSoundData::from_cursor(Cursor::new(file.clone())).map_err(unreadable)?;
    checked(data)
}

fn unreadable(cause: FromFileError) -> Invalid {
    Invalid(format!("it is not whole WAV, Ogg Vorbis, FLAC or MP3 in one or two channels: {cause}"))
}

pub(crate) fn check_rate(rate: u32) -> Result<(), Invalid> {
    require!((1000..=768_000).contains(&rate), "a sample rate is {rate}, but must be from 1000 to 768000");
    Ok(())
}

/// One sample that is not a number would ring in a filter or a reverb for ever.
fn checked(data: StaticSoundData) -> Result<StaticSoundData, Invalid> {
    check_rate(data.sample_rate)?;
    require!(!data.frames.is_empty(), "it has no samples");
    data.frames.iter().try_for_each(|frame| [frame.left, frame.right].within(-1000.0..=1000.0, "a sample"))?;
    Ok(data)
}

impl Sound {
    /// Reads WAV, Ogg Vorbis, FLAC or MP3, by its content. One of over ten seconds stays encoded, and is streamed.
    pub fn decode(file: impl Into<Bytes>) -> Result<Self, Invalid> {
        let file = file.into();
        // A file that does not state its length cannot be streamed.
        let stated = stream(&file).ok().map(|stream| stream.duration().as_secs_f64());
        match stated.filter(|&seconds| seconds > LONGEST_DECODED) {
            Some(seconds) => Ok(Self(Data::Encoded { file, seconds })),
            None => decode(&file).map(|data| Self(Data::Decoded(data))),
        }
    }

    /// A sound made in code, with this many frames to the second.
    pub fn from_samples(rate: u32, frames: impl IntoIterator<Item = Frame>) -> Result<Self, Invalid> {
        let frames = frames.into_iter().map(|[left, right]| kira::Frame { left, right }).collect();
        let data = StaticSoundData { sample_rate: rate, frames, settings: Default::default(), slice: None };
        checked(data).map(|data| Self(Data::Decoded(data)))
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        match &self.0 {
            Data::Decoded(data) => data.frames.len() as f64 / f64::from(data.sample_rate),
            Data::Encoded { seconds, .. } => *seconds,
        }
    }

    /// Whether it is decoded as it plays.
    pub fn is_streamed(&self) -> bool {
        matches!(self.0, Data::Encoded { .. })
    }
}

impl fmt::Debug for Sound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sound({} s)", self.seconds())
    }
}
