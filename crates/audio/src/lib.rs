//! Sounds, the voices that play them, and a tree of buses that mixes those, on the sound device or offline.
//!
//! An [`AudioServer`] knows nothing of ticks or worlds. Call [`AudioServer::update`] once a frame.
//!
//! ```
//! use ridge_audio::{AudioServer, Output, Sound, VoiceDesc};
//!
//! let mut audio = AudioServer::new(Output::Offline { rate: 48_000 })?;
//! let hum = audio.create_sound(Sound::from_samples(48_000, [[0.5; 2]; 48_000])?)?;
//! audio.play(VoiceDesc { volume: 0.5, ..VoiceDesc::new(hum) })?;
//!
//! let mut mixed = [[0.0; 2]; 4800];
//! audio.mix(&mut mixed)?;
//! assert!((mixed[2400][0] - 0.25).abs() < 1e-3);
//! # Ok::<(), ridge_audio::AudioError>(())
//! ```

mod buses;
mod error;
mod output;
mod playback;
mod server;
mod sound;
mod voices;
mod wav;

pub use buses::{BusDesc, BusFilter, Reverb};
pub use error::AudioError;
pub use output::Output;
pub use server::{AudioServer, MAX_VOICES};
pub use sound::Sound;
pub use voices::{Falloff, VoiceDesc};
pub use wav::write_wav;

/// A sample for the left ear, and one for the right. Full scale is from -1 to 1.
pub type Frame = [f32; 2];

/// The result of a call that can be refused.
pub type Result<T, E = AudioError> = std::result::Result<T, E>;
