//! Decoding a file as it plays, to the same samples as decoding it whole, from wherever it starts.
//!
//! kira counts the frames that it is given, and asks for more until it has as many as the sound's length. So a seek
//! must land on the very frame, although a codec drops or garbles the first packets after one. And no chunk may be
//! empty, or kira's thread would ask for ever.

use bytes::Bytes;
use kira::Frame;
use kira::sound::streaming::Decoder;
use ridge_data::Invalid;
use symphonia::core::codecs::audio::AudioDecoder;

use crate::decoding::{Demuxer, unreadable};

/// The frames that are decoded and thrown away before the target of a seek. Vorbis needs one packet of them, and MP3
/// as many as fill its bit reservoir.
const PRE_ROLL: usize = 32_768;
/// The frames in a chunk of silence.
const SILENCE: usize = 1024;

struct DecodedPacket {
    /// The timestamp of its first frame.
    timestamp: i64,
    frames: Vec<Frame>,
}

/// A demuxer with its codec.
struct PacketDecoder {
    demuxer: Demuxer,
    codec: Box<dyn AudioDecoder>,
}

impl PacketDecoder {
    fn open(file: &Bytes) -> Result<Self, Invalid> {
        let demuxer = Demuxer::open(file)?;
        let codec = symphonia::default::get_codecs().make_audio_decoder(&demuxer.codec, &Default::default());
        Ok(Self { demuxer, codec: codec.map_err(unreadable)? })
    }

    /// The next packet that has any frames, or `None` at the end of the file.
    fn next(&mut self) -> Result<Option<DecodedPacket>, Invalid> {
        while let Some(packet) = self.demuxer.next_packet()? {
            let buffer = self.codec.decode(&packet).map_err(unreadable)?;
            if buffer.is_empty() {
                continue;
            }
            let mut samples = Vec::<f32>::new();
            buffer.copy_to_vec_interleaved(&mut samples);
            // With one channel, the first and the last sample of a frame are the same.
            let channels = buffer.num_planes();
            let frames = samples.chunks(channels).map(|frame| Frame::new(frame[0], frame[channels - 1])).collect();
            let timestamp = packet.pts.get().saturating_add_unsigned(packet.trim_start.get());
            return Ok(Some(DecodedPacket { timestamp, frames }));
        }
        Ok(None)
    }
}

pub(crate) struct StreamDecoder {
    file: Bytes,
    packets: PacketDecoder,
    frame_count: usize,
    /// The timestamp of the sound's first frame, which is not zero in every file.
    first_timestamp: i64,
    /// The frame that the next chunk is to start at, if that is not where the last one ended.
    seek_target: Option<usize>,
    /// kira asks again after an error, until the mixer has stopped the sound. It then gets silence.
    failed: bool,
}

impl StreamDecoder {
    pub fn open(file: &Bytes) -> Result<Self, Invalid> {
        let mut packets = PacketDecoder::open(file)?;
        let frame_count = packets.demuxer.stated_frames.and_then(|frames| usize::try_from(frames).ok());
        let frame_count = frame_count.filter(|&count| count > 0).ok_or_else(|| unreadable("it states no length"))?;
        let first_timestamp = packets.next()?.ok_or_else(|| unreadable("it has no samples"))?.timestamp;
        Ok(Self { file: file.clone(), packets, frame_count, first_timestamp, seek_target: Some(0), failed: false })
    }

    pub fn seconds(&self) -> f64 {
        self.frame_count as f64 / f64::from(self.sample_rate())
    }

    fn next_chunk(&mut self) -> Result<Option<Vec<Frame>>, Invalid> {
        let Some(target) = self.seek_target.take() else {
            return Ok(self.packets.next()?.map(|packet| packet.frames));
        };
        let mut position = match self.jump_before(target) {
            Some(position) => position,
            None => {
                self.packets = PacketDecoder::open(&self.file)?;
                0
            }
        };
        while let Some(DecodedPacket { mut frames, .. }) = self.packets.next()? {
            if position + frames.len() > target {
                return Ok(Some(frames.split_off(target - position)));
            }
            position += frames.len();
        }
        Ok(None)
    }

    /// Seeks to some way before a frame, and returns the frame that the next packet starts at. If the target is near
    /// the start, or the file's index misleads, it returns `None` and the file has to be decoded from its start.
    fn jump_before(&mut self, target: usize) -> Option<usize> {
        let early = target.checked_sub(PRE_ROLL)?;
        // A demuxer that has been read from may keep part of a packet across a seek, as that of FLAC does.
        self.packets = PacketDecoder::open(&self.file).ok()?;
        self.packets.demuxer.seek(self.first_timestamp.checked_add_unsigned(early as u64)?).ok()?;
        let packet = self.packets.next().ok()??;
        let start = usize::try_from(packet.timestamp.checked_sub(self.first_timestamp)?).ok()?;
        start.checked_add(packet.frames.len()).filter(|&end| end <= target)
    }
}

impl Decoder for StreamDecoder {
    type Error = Invalid;

    fn sample_rate(&self) -> u32 {
        self.packets.demuxer.rate
    }

    fn num_frames(&self) -> usize {
        self.frame_count
    }

    /// A file that ends before its stated length is padded with silence.
    fn decode(&mut self) -> Result<Vec<Frame>, Invalid> {
        let mut chunk = None;
        if !self.failed {
            chunk = self.next_chunk().inspect_err(|_| self.failed = true)?;
        }
        Ok(chunk.unwrap_or_else(|| vec![Frame::ZERO; SILENCE]))
    }

    /// kira calls this on the thread that starts the voice, so the work is left for the stream's own thread.
    fn seek(&mut self, index: usize) -> Result<usize, Invalid> {
        self.seek_target = Some(index);
        Ok(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decoding::decode_whole;
    use crate::wav::encode_wav;

    /// Sweeps of 12.3 s, from sox. The FLAC has its sweep only in the last second and a half, which keeps it small.
    fn files() -> [(&'static str, Bytes); 4] {
        let ramp: Vec<_> = (0..98_400).map(|frame| [frame as f32 / 1e5, frame as f32 / -1e5]).collect();
        [
            ("Ogg", Bytes::from_static(include_bytes!("../tests/files/sweep.ogg"))),
            ("MP3", Bytes::from_static(include_bytes!("../tests/files/sweep.mp3"))),
            ("FLAC", Bytes::from_static(include_bytes!("../tests/files/sweep.flac"))),
            ("WAV", encode_wav(8000, &ramp).unwrap().into()),
        ]
    }

    fn read(stream: &mut StreamDecoder, count: usize) -> Vec<Frame> {
        let mut frames = Vec::new();
        while frames.len() < count {
            let chunk = stream.decode().unwrap();
            assert!(!chunk.is_empty());
            frames.extend(chunk);
        }
        frames.truncate(count);
        frames
    }

    #[test]
    fn a_stream_gives_the_samples_of_a_whole_decode_from_any_frame() {
        for (format, file) in files() {
            let whole = decode_whole(&file).unwrap().frames;
            let mut stream = StreamDecoder::open(&file).unwrap();
            let length = stream.num_frames();
            assert_eq!(length, whole.len(), "{format}");

            let near_the_end = stream.sample_rate() as usize * 23 / 2;
            let mut starts = vec![near_the_end, 0, 1, PRE_ROLL - 1, PRE_ROLL, PRE_ROLL + 1, length - 1, 0];
            let mut random = fastrand::Rng::with_seed(1);
            starts.extend((0..40).map(|_| random.usize(..length)));
            for start in starts {
                assert_eq!(stream.seek(start), Ok(start));
                let streamed = read(&mut stream, length - start);
                let wrong = streamed.iter().zip(&whole[start..]).position(|(found, expected)| found != expected);
                assert_eq!(wrong, None, "{format} from frame {start}");
            }
        }
    }

    #[test]
    fn a_stream_that_runs_out_gives_silence() {
        for (format, file) in files() {
            let mut stream = StreamDecoder::open(&file).unwrap();
            for start in [stream.num_frames(), stream.num_frames() * 2] {
                stream.seek(start).unwrap();
                assert_eq!(read(&mut stream, 3000), [Frame::ZERO; 3000], "{format} from frame {start}");
            }
        }
    }
}
