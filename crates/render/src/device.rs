use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::gpu::{COLOR, DEPTH, GLOW, INSTANCE_BYTES};
use crate::{Limits, RenderError, Result};

/// A device, and what it can do.
#[derive(Clone)]
pub(crate) struct Device {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// `None` for a host's device, which only the host can make again.
    pub adapter: Option<wgpu::Adapter>,
    /// The counts of samples that every attachment allows, ascending.
    pub sample_counts: Vec<u32>,
    lost: Arc<AtomicBool>,
}

impl Device {
    /// The best adapter that can draw to the surface. `WGPU_BACKEND` and `WGPU_POWER_PREF` steer the choice.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>) -> Result<Self> {
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options =
            wgpu::RequestAdapterOptions { power_preference, compatible_surface: surface, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|cause| RenderError::NoAdapter(cause.to_string()))?;
        let required_features = adapter.features() & wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("ridge"),
            required_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|cause| RenderError::NoAdapter(cause.to_string()))?;

        let mut opened = Self::borrow(device, queue);
        let lost = opened.lost.clone();
        opened.device.set_device_lost_callback(move |_, _| lost.store(true, Relaxed));
        if !required_features.is_empty() {
            let allowed = |count: &u32| {
                [COLOR, GLOW, DEPTH]
                    .iter()
                    .all(|&format| adapter.get_texture_format_features(format).flags.sample_count_supported(*count))
            };
            opened.sample_counts = [1, 2, 4, 8, 16].into_iter().filter(allowed).collect();
        }
        Ok(Self { adapter: Some(adapter), ..opened })
    }

    pub fn borrow(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self { device, queue, adapter: None, sample_counts: vec![1, 4], lost: Arc::default() }
    }

    pub fn is_lost(&self) -> bool {
        // The loss is reported from a poll, once the last work has ended.
        let _ = self.device.poll(wgpu::PollType::Poll);
        self.lost.load(Relaxed)
    }

    pub fn limits(&self) -> Limits {
        let (limits, storage) = (self.device.limits(), storage_bytes(&self.device));
        Limits {
            texture_side: limits.max_texture_dimension_2d,
            mesh_bytes: limits.max_buffer_size,
            morph_bytes: storage - 16,
            instances: (storage / INSTANCE_BYTES).min(ridge_handle::CAPACITY as u64) as usize,
        }
    }

    /// Runs work, and catches what wgpu would panic on.
    pub fn guarded<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> (T, Option<RenderError>) {
        let scopes = [wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::Validation]
            .map(|filter| device.push_error_scope(filter));
        let outcome = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        (outcome, errors.last().map(RenderError::device))
    }
}

/// The most that one storage buffer can hold.
pub(crate) fn storage_bytes(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3
}
