//! The server's calls, by what they act on.

mod buses;
mod sounds;
mod time;
mod voice_limit;
mod voices;
