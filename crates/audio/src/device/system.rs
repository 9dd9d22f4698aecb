//! The operating system's default sound device, through cpal.

use std::sync::Arc;

use kira::backend::cpal::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use kira::backend::cpal::cpal::{self, DeviceId, ErrorKind, StreamConfig};

use super::driver::{DeviceFeed, SoundDriver};

#[derive(Default)]
pub(crate) struct SystemDriver(Option<OpenDevice>);

struct OpenDevice {
    id: Option<DeviceId>,
    rate: u32,
    /// It plays until it is dropped.
    _stream: cpal::Stream,
}

fn default_device() -> Result<(cpal::Device, StreamConfig), String> {
    // ALSA prints several lines each time that it finds no device. This sends them to a buffer for this thread.
    #[cfg(target_os = "linux")]
    let _messages = alsa::Output::local_error_handler();

    let device = cpal::default_host().default_output_device().ok_or("the system has no default output")?;
    let config = device.default_output_config().map_err(|cause| cause.to_string())?.config();
    Ok((device, config))
}

impl SoundDriver for SystemDriver {
    fn open(&mut self, feed: Arc<DeviceFeed>) -> Result<(), String> {
        let (device, config) = default_device()?;
        feed.set_rate(config.sample_rate);
        let on_data = {
            let feed = feed.clone();
            move |samples: &mut [f32], _: &_| feed.fill(samples, config.channels)
        };
        // A stream survives other errors, such as an underrun. If it does not, the watcher sees it stall.
        let on_error = move |error: cpal::Error| {
            if matches!(error.kind(), ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated) {
                feed.report_failure(error.to_string());
            }
        };
        let stream = device.build_output_stream(config, on_data, on_error, None).map_err(|cause| cause.to_string())?;
        stream.play().map_err(|cause| cause.to_string())?;
        self.0 = Some(OpenDevice { id: device.id().ok(), rate: config.sample_rate, _stream: stream });
        Ok(())
    }

    fn close(&mut self) {
        self.0 = None;
    }

    fn default_has_changed(&self) -> bool {
        // kira reports that on macOS, asking about a device while it plays makes it crackle.
        if cfg!(target_os = "macos") {
            return false;
        }
        match (&self.0, default_device()) {
            (Some(open), Ok((device, config))) => device.id().ok() != open.id || config.sample_rate != open.rate,
            _ => false,
        }
    }
}
