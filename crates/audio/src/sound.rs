//! The audio that voices play, decoded or still encoded.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use kira::sound::static_sound::StaticSoundData;
use ridge_data::Invalid;

use crate::decoding::{check_samples, decode_whole, measure};
use crate::samples::Frame;
use crate::stream::StreamDecoder;

/// A file of more seconds than this is decoded as it plays.
const STREAM_ABOVE: f64 = 10.0;

/// Audio in one or two channels: immutable, and cheap to clone.
#[derive(Clone)]
pub struct Sound(pub(crate) SoundSource);

#[derive(Clone)]
pub(crate) enum SoundSource {
    Decoded(Arc<StaticSoundData>),
    Streamed { file: Bytes, seconds: f64 },
}

impl Sound {
    /// Reads WAV, Ogg Vorbis, FLAC or MP3, by its content. One of over ten seconds stays encoded, and is streamed.
    pub fn decode(file: impl Into<Bytes>) -> Result<Self, Invalid> {
        let file = file.into();
        // A file that does not state its length cannot be streamed.
        if measure(&file)? > STREAM_ABOVE
            && let Ok(stream) = StreamDecoder::open(&file)
        {
            return Ok(Self(SoundSource::Streamed { file, seconds: stream.seconds() }));
        }
        Self::decode_whole(&file)
    }

    pub(crate) fn decode_whole(file: &Bytes) -> Result<Self, Invalid> {
        Ok(Self(SoundSource::Decoded(decode_whole(file)?.into())))
    }

    /// A sound made in code, with this many frames to the second.
    pub fn from_samples(rate: u32, frames: impl IntoIterator<Item = Frame>) -> Result<Self, Invalid> {
        let frames = frames.into_iter().map(|[left, right]| kira::Frame { left, right }).collect();
        let data = StaticSoundData { sample_rate: rate, frames, settings: Default::default(), slice: None };
        check_samples(&data)?;
        Ok(Self(SoundSource::Decoded(data.into())))
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        match &self.0 {
            SoundSource::Decoded(data) => data.frames.len() as f64 / f64::from(data.sample_rate),
            SoundSource::Streamed { seconds, .. } => *seconds,
        }
    }

    /// Whether it is decoded as it plays.
    pub fn is_streamed(&self) -> bool {
        matches!(self.0, SoundSource::Streamed { .. })
    }
}

impl fmt::Debug for Sound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sound({} s)", self.seconds())
    }
}
