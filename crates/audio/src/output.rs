//! Where the mix goes.

use crate::device::DeviceConnection;

/// Where the mix goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The default sound device. While there is none, this is as `Silent`. [`update`](crate::AudioServer::update) says
    /// when the device is missing or lost, and when one is found.
    Device,
    /// Nowhere, at the pace of the updates. Voices play and end as they would.
    Silent,
    /// Into the buffers that [`AudioServer::mix`](crate::AudioServer::mix) is given, which is how its time passes. The
    /// same calls give the same samples. A long sound is decoded whole when it is first played.
    Offline {
        /// Frames to the second.
        rate: u32,
    },
}

/// An [`Output`] that has been opened.
pub(crate) enum OpenOutput {
    Device(DeviceConnection),
    Silent,
    Offline { rate: u32 },
}
