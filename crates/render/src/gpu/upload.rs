//! Getting bytes to the GPU.
//!
//! Edits go through a ring of staging chunks, each of which is used again only when the GPU has finished reading it.
//! What would swell the ring, such as a whole new mesh, goes through staging memory that is freed after one use.

use std::ops::Range;

use wgpu::BufferUsages;

use super::FrameStats;
use super::pipelines::bind;
use crate::device::{Device, storage_bytes};

const CHUNK_BYTES: u64 = 1 << 20;
const RING_BYTES_PER_FRAME: u64 = 4 * CHUNK_BYTES;

/// From this many separate runs on, a buffer is patched by a shader. Each copy is recorded, validated and fenced off
/// from the next, which costs a real GPU microseconds.
const FEWEST_SCATTERED: usize = 24;

pub(super) struct Ring {
    belt: wgpu::util::StagingBelt,
    /// Compiled when it is first needed.
    scatter: Option<wgpu::ComputePipeline>,
}

impl Ring {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { belt: wgpu::util::StagingBelt::new(device.clone(), CHUNK_BYTES), scatter: None }
    }
}

/// One submission in the making. Within it, no byte of a buffer is written twice.
pub(super) struct Upload<'a> {
    pub device: &'a wgpu::Device,
    pub queue: &'a wgpu::Queue,
    pub sample_counts: &'a [u32],
    pub encoder: wgpu::CommandEncoder,
    pub stats: FrameStats,
    ring: &'a mut Ring,
    through_ring: u64,
}

impl<'a> Upload<'a> {
    pub fn begin(Device { device, queue, sample_counts, .. }: &'a Device, ring: &'a mut Ring) -> Self {
        let encoder = device.create_command_encoder(&Default::default());
        Self { device, queue, sample_counts, encoder, stats: FrameStats::default(), ring, through_ring: 0 }
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: size.max(16),
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn write<T: bytemuck::NoUninit>(&mut self, buffer: &wgpu::Buffer, offset: u64, data: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) else { return };
        self.stats.bytes_uploaded += size.get();
        if size.get() <= CHUNK_BYTES && self.through_ring + size.get() <= RING_BYTES_PER_FRAME {
            self.through_ring += size.get();
            self.ring.belt.write_buffer(&mut self.encoder, buffer, offset, size).copy_from_slice(bytes);
        } else {
            self.queue.write_buffer(buffer, offset, bytes);
        }
    }

    /// Writes some elements of `data` to the same places in a storage buffer, with one copy and one dispatch.
    fn scatter<T: bytemuck::NoUninit>(&mut self, buffer: &wgpu::Buffer, data: &[T], runs: &[Range<usize>]) {
        const QUAD: usize = 16;
        const { assert!(size_of::<T>().is_multiple_of(QUAD)) };
        let count: usize = runs.iter().map(Range::len).sum();
        let mut packet = vec![count as u32, (size_of::<T>() / QUAD) as u32, 0, 0];
        packet.extend(runs.iter().flat_map(Range::clone).map(|place| place as u32));
        packet.resize(packet.len().next_multiple_of(4), 0);
        runs.iter().for_each(|run| packet.extend_from_slice(bytemuck::cast_slice(&data[run.clone()])));
        let source = self.buffer(size_of_val(&*packet) as u64, BufferUsages::STORAGE);
        self.write(&source, 0, &packet);

        let pipeline = self.ring.scatter.get_or_insert_with(|| {
            self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &self.device.create_shader_module(wgpu::include_wgsl!("../shaders/scatter.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        });
        let resources = [&source, buffer].map(wgpu::Buffer::as_entire_binding);
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind(self.device, &pipeline.get_bind_group_layout(0), resources), &[]);
        pass.dispatch_workgroups(count.div_ceil(64).min(4096) as u32, 1, 1);
    }

    /// Writes a box of one level, from rows that are `stride` bytes apart.
    pub fn write_texture(
        &mut self,
        texture: &wgpu::Texture,
        level: usize,
        corner: [usize; 2],
        size: [usize; 3],
        bytes: &[u8],
        stride: usize,
    ) {
        let [width, height, depth_or_array_layers] = size.map(|side| side as u32);
        let origin = wgpu::Origin3d { x: corner[0] as u32, y: corner[1] as u32, z: 0 };
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride as u32), rows_per_image: Some(height) };
        let place = wgpu::TexelCopyTextureInfo { mip_level: level as u32, origin, ..texture.as_image_copy() };
        self.queue.write_texture(place, bytes, layout, wgpu::Extent3d { width, height, depth_or_array_layers });
        self.stats.bytes_uploaded +=
            size.iter().product::<usize>() as u64 * u64::from(texture.format().block_copy_size(None).unwrap_or(0));
    }

    pub fn submit(self) -> wgpu::SubmissionIndex {
        self.ring.belt.finish();
        let submission = self.queue.submit([self.encoder.finish()]);
        self.ring.belt.recall();
        submission
    }
}

/// The room for `needed` elements: the present room if that is neither too small nor four times too large, and
/// otherwise a power of two.
pub(super) fn room_for(needed: u64, present: u64) -> u64 {
    if needed <= present && present <= 4 * needed.max(256) { present } else { needed.next_power_of_two() }
}

/// A buffer whose size follows what it has to hold.
pub(super) struct Elastic {
    pub buffer: wgpu::Buffer,
    usage: BufferUsages,
}

impl Elastic {
    pub fn new(device: &wgpu::Device, usage: BufferUsages) -> Self {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: 512,
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        Self { buffer: device.create_buffer(&descriptor), usage }
    }

    /// Returns whether it is now another buffer, which is empty.
    pub fn fit(&mut self, bytes: usize, upload: &Upload) -> bool {
        let size = room_for(bytes.max(512) as u64, self.buffer.size()).min(storage_bytes(upload.device));
        let resized = size != self.buffer.size();
        if resized {
            self.buffer = upload.buffer(size, self.usage);
        }
        resized
    }

    /// Replaces all that it holds.
    pub fn fill<T: bytemuck::NoUninit>(&mut self, data: &[T], upload: &mut Upload) {
        self.fit(size_of_val(data), upload);
        upload.write(&self.buffer, 0, data);
    }

    /// Makes it equal `data`, of which only the elements at the ascending `changed` ranges are new to it.
    pub fn patch<T: bytemuck::NoUninit>(
        &mut self,
        data: &[T],
        changed: impl IntoIterator<Item = Range<usize>>,
        upload: &mut Upload,
    ) {
        if self.fit(size_of_val(data), upload) {
            return upload.write(&self.buffer, 0, data);
        }
        let mut runs: Vec<Range<usize>> = Vec::new();
        for range in changed.into_iter().filter(|range| range.end <= data.len()) {
            match runs.last_mut() {
                Some(run) if range.start <= run.end => run.end = run.end.max(range.end),
                _ => runs.push(range),
            }
        }
        // So that the packet, which also holds each element's place, is no larger than a buffer may be.
        let sparse = runs.iter().map(Range::len).sum::<usize>() <= data.len() / 4 * 3;
        if runs.len() < FEWEST_SCATTERED {
            runs.into_iter()
                .for_each(|run| upload.write(&self.buffer, (run.start * size_of::<T>()) as u64, &data[run]));
        } else if sparse {
            upload.scatter(&self.buffer, data, &runs);
        } else {
            upload.write(&self.buffer, 0, data);
        }
    }
}
