//! Getting bytes to the GPU.
//!
//! Edits go through a ring of staging chunks, each of which is used again only when the GPU has finished reading it.
//! What would swell the ring, such as a whole new mesh, goes through staging memory that is freed after one use.

use std::ops::Range;

use wgpu::BufferUsages;

use super::bindings::create_bind_group;
use super::device::GpuDevice;
use super::stats::FrameStats;

const CHUNK_BYTES: u64 = 1 << 20;
const RING_BYTES_PER_FRAME: u64 = 4 * CHUNK_BYTES;

/// What uploads keep from one frame to the next.
pub(super) struct StagingRing {
    belt: wgpu::util::StagingBelt,
    /// This is compiled when it is first needed.
    scatter_pipeline: Option<wgpu::ComputePipeline>,
}

impl StagingRing {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { belt: wgpu::util::StagingBelt::new(device.clone(), CHUNK_BYTES), scatter_pipeline: None }
    }
}

/// A box of texels in one mip level of a texture.
pub(super) struct TextureRegion {
    pub level: usize,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    pub layers: usize,
}

/// One submission while it is being recorded. Within it, no byte of a buffer is written twice.
pub(super) struct Upload<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub sample_counts: &'a [u32],
    pub encoder: wgpu::CommandEncoder,
    pub stats: FrameStats,
    ring: &'a mut StagingRing,
    ring_bytes_used: u64,
}

impl<'a> Upload<'a> {
    pub fn begin(GpuDevice { device, queue, sample_counts, .. }: &'a GpuDevice, ring: &'a mut StagingRing) -> Self {
        let encoder = device.create_command_encoder(&Default::default());
        Self { device, queue, sample_counts, encoder, stats: FrameStats::default(), ring, ring_bytes_used: 0 }
    }

    pub fn create_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        create_buffer(self.device, size, usage)
    }

    pub fn write<T: bytemuck::NoUninit>(&mut self, buffer: &wgpu::Buffer, offset: u64, data: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) else { return };
        self.stats.bytes_uploaded += size.get();
        if size.get() <= CHUNK_BYTES && self.ring_bytes_used + size.get() <= RING_BYTES_PER_FRAME {
            self.ring_bytes_used += size.get();
            self.ring.belt.write_buffer(&mut self.encoder, buffer, offset, size).copy_from_slice(bytes);
        } else {
            self.queue.write_buffer(buffer, offset, bytes);
        }
    }

    /// Writes some runs of `data` to the same indices in a storage buffer, with one copy and one dispatch.
    pub fn scatter<T: bytemuck::NoUninit>(&mut self, buffer: &wgpu::Buffer, data: &[T], runs: &[Range<usize>]) {
        const VEC4_BYTES: usize = 16;
        const { assert!(size_of::<T>().is_multiple_of(VEC4_BYTES)) };
        // `scatter.wgsl` gives the layout of the packet.
        let count: usize = runs.iter().map(Range::len).sum();
        let mut packet = vec![count as u32, (size_of::<T>() / VEC4_BYTES) as u32, 0, 0];
        packet.extend(runs.iter().flat_map(Range::clone).map(|index| index as u32));
        packet.resize(packet.len().next_multiple_of(4), 0);
        for run in runs {
            packet.extend_from_slice(bytemuck::cast_slice(&data[run.clone()]));
        }
        let source = self.create_buffer(size_of_val(&*packet) as u64, BufferUsages::STORAGE);
        self.write(&source, 0, &packet);

        let pipeline = self.ring.scatter_pipeline.get_or_insert_with(|| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &self.device.create_shader_module(wgpu::include_wgsl!("../shaders/scatter.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let resources = [source.as_entire_binding(), buffer.as_entire_binding()];
        let bind_group = create_bind_group(self.device, &pipeline.get_bind_group_layout(0), resources);
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.dispatch_workgroups(count.div_ceil(64).min(4096) as u32, 1, 1);
    }

    /// Writes a region of a texture, from rows that are `stride` bytes apart.
    pub fn write_texture(&mut self, texture: &wgpu::Texture, region: TextureRegion, bytes: &[u8], stride: usize) {
        let TextureRegion { level, columns, rows, layers } = region;
        let origin = wgpu::Origin3d { x: columns.start as u32, y: rows.start as u32, z: 0 };
        let size = wgpu::Extent3d {
            width: columns.len() as u32,
            height: rows.len() as u32,
            depth_or_array_layers: layers as u32,
        };
        let layout = wgpu::TexelCopyBufferLayout {
            offset: 0,
            bytes_per_row: Some(stride as u32),
            rows_per_image: Some(size.height),
        };
        let destination = wgpu::TexelCopyTextureInfo { mip_level: level as u32, origin, ..texture.as_image_copy() };
        self.queue.write_texture(destination, bytes, layout, size);
        let texels = (columns.len() * rows.len() * layers) as u64;
        self.stats.bytes_uploaded += texels * u64::from(texture.format().block_copy_size(None).unwrap_or(0));
    }

    pub fn submit(self) -> wgpu::SubmissionIndex {
        self.ring.belt.finish();
        let submission = self.queue.submit([self.encoder.finish()]);
        self.ring.belt.recall();
        submission
    }
}

/// A buffer of zeros that uploads can write to.
pub(super) fn create_buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size.max(16),
        usage: usage | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    })
}
