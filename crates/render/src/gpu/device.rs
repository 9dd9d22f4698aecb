//! Opening a wgpu device, reading its limits, and catching its errors.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::formats::{COLOR_FORMAT, DEPTH_FORMAT, HDR_FORMAT, InstanceRecord};
use crate::error::{RenderError, Result};
use crate::limits::Limits;

/// A device, and what it can do.
#[derive(Clone)]
pub(crate) struct GpuDevice {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// This is `None` for a host's device, which only the host can make again.
    pub adapter: Option<wgpu::Adapter>,
    /// The MSAA sample counts that every attachment supports, ascending.
    pub sample_counts: Vec<u32>,
    lost: Arc<AtomicBool>,
}

impl GpuDevice {
    /// Opens the best adapter that can draw to the surface. `WGPU_BACKEND` and `WGPU_POWER_PREF` steer the choice.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: surface, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options)).map_err(RenderError::no_adapter)?;
        let required_features = adapter.features() & wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("ridge"),
            required_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(RenderError::no_adapter)?;

        let mut opened = Self::from_host(device, queue);
        let lost = opened.lost.clone();
        opened.device.set_device_lost_callback(move |_, _| lost.store(true, Relaxed));
        if !required_features.is_empty() {
            let is_supported = |count: &u32| {
                [COLOR_FORMAT, HDR_FORMAT, DEPTH_FORMAT]
                    .iter()
                    .all(|&format| adapter.get_texture_format_features(format).flags.sample_count_supported(*count))
            };
            opened.sample_counts = [1, 2, 4, 8, 16].into_iter().filter(is_supported).collect();
        }
        opened.adapter = Some(adapter);
        Ok(opened)
    }

    pub fn from_host(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue, adapter: None, sample_counts: vec![1, 4], lost: Arc::default() }
    }

    pub fn is_lost(&self) -> bool {
        // wgpu reports a loss from within a poll, once the last work has ended.
        self.device.poll(wgpu::PollType::Poll).expect("only a poll that waits can time out or name a wrong submission");
        self.lost.load(Relaxed)
    }

    pub fn limits(&self) -> Limits {
        let limits = self.device.limits();
        let storage_bytes = max_storage_bytes(&self.device);
        let instances = storage_bytes / size_of::<InstanceRecord>() as u64;
        Limits {
            texture_side: limits.max_texture_dimension_2d,
            mesh_bytes: limits.max_buffer_size,
            morph_bytes: storage_bytes - 16,
            instances: instances.min(ridge_handle::CAPACITY as u64) as usize,
        }
    }

    /// Runs work, and also returns the error that wgpu would otherwise have panicked on.
    pub fn catch_errors<T>(&self, work: impl FnOnce() -> T) -> (T, Option<RenderError>) {
        let scopes = [wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
            .map(|filter| self.device.push_error_scope(filter));
        let outcome = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        (outcome, errors.last().map(RenderError::device))
    }
}

/// The most that one storage buffer can hold.
pub(super) fn max_storage_bytes(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3
}
