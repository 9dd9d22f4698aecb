//! Playing on a sound device that may be missing, be lost or come back.

mod connection;
mod driver;
mod system;
mod watcher;

pub(crate) use connection::DeviceConnection;
#[cfg(test)]
pub(crate) use driver::{DeviceFeed, SoundDriver};
pub(crate) use system::SystemDriver;
