use std::fmt;
use std::io::Cursor;
use std::sync::Arc;

use bytes::Bytes;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;
use kira::sound::streaming::StreamingSoundData;
use ridge_data::{Invalid, Number, require};
use symphonia::core::formats::TrackType;
use symphonia::core::io::MediaSourceStream;

use crate::Frame;

/// A file of more seconds than this is decoded as it plays.
const LONGEST_DECODED: f64 = 10.0;

/// Four hours.
const LONGEST: f64 = 14_400.0;

/// Audio in one or two channels: immutable, and cheap to clone.
#[derive(Clone)]
pub struct Sound(pub(crate) Data);

#[derive(Clone)]
pub(crate) enum Data {
    Decoded(Arc<StaticSoundData>),
    Encoded { file: Bytes, seconds: f64 },
}

pub(crate) fn stream(file: &Bytes) -> Result<StreamingSoundData<FromFileError>, Invalid> {
    StreamingSoundData::from_cursor(Cursor::new(file.clone())).map_err(unreadable)
}

pub(crate) fn decode(file: &Bytes) -> Result<StaticSoundData, Invalid> {
    let data = StaticSoundData::from_cursor(Cursor::new(file.clone())).map_err(unreadable)?;
    checked(data)
}

/// The seconds in a file, from a walk through its packets that decodes none. So one that is cut short is refused when
/// it is loaded, and not half-way through being played.
fn measure(file: &Bytes) -> Result<f64, Invalid> {
    let source = MediaSourceStream::new(Box::new(Cursor::new(file.clone())), Default::default());
    let probed =
        symphonia::default::get_probe().probe(&Default::default(), source, Default::default(), Default::default());
    let mut reader = probed.map_err(unreadable)?;
    let track = reader.default_track(TrackType::Audio).ok_or(unreadable("it has no audio"))?.clone();
    let format =
        track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or(unreadable("its codec is unknown"))?;
    let (rate, channels) =
        (format.sample_rate.unwrap_or(0), format.channels.as_ref().map_or(1, |channels| channels.count()));
    require!(channels <= 2, "it has {channels} channels, and Ridge plays one or two");
    check_rate(rate)?;
    let mut frames = 0u64;
    while let Some(packet) = reader.next_packet().map_err(unreadable)? {
        frames = frames.saturating_add(if packet.track_id == track.id { packet.dur.get() } else { 0 });
    }
    let [seconds, stated] = [frames, track.num_frames.unwrap_or(0)].map(|frames| frames as f64 / f64::from(rate));
    require!(seconds + 0.1 >= stated * 0.99, "it is truncated: {seconds:.1} s of {stated:.1}");
    require!(seconds <= LONGEST, "it lasts {seconds:.0} s, and the limit is {LONGEST}");
    Ok(seconds)
}

fn unreadable(cause: impl fmt::Display) -> Invalid {
    Invalid(format!("it is not whole WAV, Ogg Vorbis, FLAC or MP3: {cause}"))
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
        let seconds = measure(&file)?;
        // A file that does not state its length cannot be streamed.
        match (seconds > LONGEST_DECODED).then(|| stream(&file).ok()).flatten() {
            Some(stream) => Ok(Self(Data::Encoded { file, seconds: stream.duration().as_secs_f64() })),
            None => decode(&file).map(|data| Self(Data::Decoded(data.into()))),
        }
    }

    /// A sound made in code, with this many frames to the second.
    pub fn from_samples(rate: u32, frames: impl IntoIterator<Item = Frame>) -> Result<Self, Invalid> {
        let frames = frames.into_iter().map(|[left, right]| kira::Frame { left, right }).collect();
        let data = StaticSoundData { sample_rate: rate, frames, settings: Default::default(), slice: None };
        checked(data).map(|data| Self(Data::Decoded(data.into())))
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
