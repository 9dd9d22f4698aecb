//! Opening audio files, checking them, and decoding them whole.

use std::fmt;
use std::io::Cursor;

use bytes::Bytes;
use kira::sound::static_sound::StaticSoundData;
use ridge_data::{Invalid, Number, require};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::Timestamp;

use crate::samples::check_rate;

/// The longest sound, which is four hours.
const MAX_SECONDS: f64 = 14_400.0;

/// The packets of a file's audio track.
pub(crate) struct Demuxer {
    reader: Box<dyn FormatReader>,
    track_id: u32,
    pub codec: AudioCodecParameters,
    pub rate: u32,
    /// The length that the file's header gives, if it gives one.
    pub stated_frames: Option<u64>,
}

impl Demuxer {
    pub fn open(file: &Bytes) -> Result<Self, Invalid> {
        let source = MediaSourceStream::new(Box::new(Cursor::new(file.clone())), Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Default::default(), source, Default::default(), Default::default())
            .map_err(unreadable)?;
        let track = reader.default_track(TrackType::Audio).ok_or_else(|| unreadable("it has no audio"))?;
        let codec = track.codec_params.as_ref().and_then(|codec| codec.audio());
        let codec = codec.ok_or_else(|| unreadable("its codec is unknown"))?.clone();

        let channels = codec.channels.as_ref().map_or(1, |channels| channels.count());
        require!(channels <= 2, OverLimit, "it has {channels} channels, and Ridge plays one or two");
        let rate = codec.sample_rate.unwrap_or(0);
        check_rate(rate).map_err(Invalid::blame_file)?;
        Ok(Self { track_id: track.id, stated_frames: track.num_frames, codec, rate, reader })
    }

    /// Returns `None` at the end of the file.
    pub fn next_packet(&mut self) -> Result<Option<Packet>, Invalid> {
        while let Some(packet) = self.reader.next_packet().map_err(unreadable)? {
            if packet.track_id == self.track_id {
                return Ok(Some(packet));
            }
        }
        Ok(None)
    }

    /// Goes to a packet that starts at or before a timestamp, which counts frames.
    pub fn seek(&mut self, timestamp: i64) -> Result<(), Invalid> {
        let target = SeekTo::Timestamp { ts: Timestamp::new(timestamp), track_id: self.track_id };
        self.reader.seek(SeekMode::Accurate, target).map_err(unreadable)?;
        Ok(())
    }
}

/// The seconds in a file, from a walk through its packets that decodes none. So a file that is cut short is refused
/// when it is loaded, and not half-way through being played.
pub(crate) fn measure(file: &Bytes) -> Result<f64, Invalid> {
    let mut demuxer = Demuxer::open(file)?;
    let mut frames = 0u64;
    while let Some(packet) = demuxer.next_packet()? {
        frames = frames.saturating_add(packet.dur.get());
    }
    let seconds = frames as f64 / f64::from(demuxer.rate);
    let stated = demuxer.stated_frames.unwrap_or(0) as f64 / f64::from(demuxer.rate);
    require!(seconds + 0.1 >= stated * 0.99, BadFile, "it is truncated: {seconds:.1} s of {stated:.1}");
    require!(seconds <= MAX_SECONDS, OverLimit, "it lasts {seconds:.0} s, and the limit is {MAX_SECONDS}");
    Ok(seconds)
}

pub(crate) fn decode_whole(file: &Bytes) -> Result<StaticSoundData, Invalid> {
    let data = StaticSoundData::from_cursor(Cursor::new(file.clone())).map_err(unreadable)?;
    check_samples(&data).map_err(Invalid::blame_file)?;
    Ok(data)
}

pub(crate) fn check_samples(data: &StaticSoundData) -> Result<(), Invalid> {
    check_rate(data.sample_rate)?;
    require!(!data.frames.is_empty(), "it has no samples");
    for frame in data.frames.iter() {
        [frame.left, frame.right].within(-1000.0..=1000.0, "a sample")?;
    }
    Ok(())
}

pub(crate) fn unreadable(cause: impl fmt::Display) -> Invalid {
    Invalid::bad_file(format!("it is not whole WAV, Ogg Vorbis, FLAC or MP3: {cause}"))
}
