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

// In layers, each of which uses only those before it:
// - audio data: `samples`, `decoding`, `stream`, `sound`, `wav`
// - what kira plays: `units`, `effects`, `bus`, `playback`, `voice`
// - where the mix goes: `mixer`, `device`, `output`
// - the server: `server`, `calls`
mod bus;
mod calls;
mod decoding;
mod device;
#[cfg(test)]
mod device_tests;
mod effects;
mod error;
mod mixer;
mod output;
mod playback;
mod samples;
mod server;
mod sound;
mod stream;
mod units;
mod voice;
mod wav;

pub use bus::{BusDesc, MAX_VOICES, Reverb};
pub use effects::BusFilter;
pub use error::{AudioError, Result};
pub use output::Output;
pub use samples::Frame;
pub use server::AudioServer;
pub use sound::Sound;
pub use voice::{Falloff, VoiceDesc};
pub use wav::write_wav;
