use kira::backend::cpal::CpalBackend;
use kira::backend::{Backend, Renderer};

use crate::Frame;

/// Where the mix goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The default sound device. If there is none, this is `Silent`, and the first update says so.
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

/// Low, since nobody hears it.
pub(crate) const SILENT_RATE: u32 = 8000;

/// kira's end of an [`Output`].
pub(crate) enum Sink {
    Device(Box<CpalBackend>),
    /// The caller's thread runs the mixer.
    Manual(Option<Box<Renderer>>),
}

impl Backend for Sink {
    /// The rate of a manual one.
    type Settings = Option<u32>;
    type Error = String;

    fn setup(rate: Option<u32>, buffer: usize) -> Result<(Self, u32), String> {
        match rate {
            Some(rate) => Ok((Self::Manual(None), rate)),
            None => CpalBackend::setup(Default::default(), buffer)
                .map(|(device, rate)| (Self::Device(device.into()), rate))
                .map_err(|cause| cause.to_string()),
        }
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), String> {
        match self {
            Self::Device(device) => return device.start(renderer).map_err(|cause| cause.to_string()),
            Self::Manual(own) => *own = Some(renderer.into()),
        }
        Ok(())
    }
}

impl Sink {
    /// Does nothing on a device, whose own thread mixes.
    pub fn render(&mut self, frames: &mut [Frame]) {
        if let Self::Manual(Some(renderer)) = self {
            renderer.on_start_processing();
            renderer.process(frames.as_flattened_mut(), 2);
            // Again, so that the positions which handles report are those after these frames.
            renderer.on_start_processing();
        }
    }
}
