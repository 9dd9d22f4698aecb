//! A GPU buffer that grows and shrinks with its contents.

use std::ops::Range;

use wgpu::BufferUsages;

use super::device::max_storage_bytes;
use super::upload::{Upload, create_buffer};

const MIN_BYTES: u64 = 512;

/// A buffer with at least this many separate runs to write is patched by a shader. Each plain copy is recorded,
/// validated and fenced off from the next, which costs a real GPU microseconds.
const MIN_RUNS_TO_SCATTER: usize = 24;

/// The capacity for `needed` elements: the current one if that is neither too small nor four times too large, and
/// otherwise a power of two.
pub(super) fn capacity_for(needed: u64, current: u64) -> u64 {
    if needed <= current && current <= 4 * needed.max(256) { current } else { needed.next_power_of_two() }
}

pub(super) struct GrowableBuffer {
    buffer: wgpu::Buffer,
}

impl GrowableBuffer {
    pub fn new(device: &wgpu::Device, usage: BufferUsages) -> Self {
        Self { buffer: create_buffer(device, MIN_BYTES, usage) }
    }

    /// The current buffer. It is another one after a write that changed the capacity.
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    /// Replaces all of the contents.
    pub fn fill<T: bytemuck::NoUninit>(&mut self, data: &[T], upload: &mut Upload) {
        self.reallocate_for(size_of_val(data), upload);
        upload.write(&self.buffer, 0, data);
    }

    /// Makes the contents equal `data`, which differs from them only in the ascending `changed` ranges.
    pub fn patch<T: bytemuck::NoUninit>(
        &mut self,
        data: &[T],
        changed: impl IntoIterator<Item = Range<usize>>,
        upload: &mut Upload,
    ) {
        if self.reallocate_for(size_of_val(data), upload) {
            upload.write(&self.buffer, 0, data);
            return;
        }
        let runs = merge_ranges(changed.into_iter().filter(|range| range.end <= data.len()));
        // A scatter packet also holds each element's index, so a dense one could be larger than a buffer may be.
        let is_sparse = runs.iter().map(Range::len).sum::<usize>() <= data.len() / 4 * 3;
        if runs.len() < MIN_RUNS_TO_SCATTER {
            for run in runs {
                upload.write(&self.buffer, (run.start * size_of::<T>()) as u64, &data[run]);
            }
        } else if is_sparse {
            upload.scatter(&self.buffer, data, &runs);
        } else {
            upload.write(&self.buffer, 0, data);
        }
    }

    /// Returns whether the buffer had to be replaced by an empty one of another capacity.
    fn reallocate_for(&mut self, bytes: usize, upload: &Upload) -> bool {
        let capacity = capacity_for(MIN_BYTES.max(bytes as u64), self.bytes()).min(max_storage_bytes(upload.device));
        if capacity == self.bytes() {
            return false;
        }
        self.buffer = upload.create_buffer(capacity, self.buffer.usage());
        true
    }
}

/// Joins those of the ascending ranges that touch or overlap.
fn merge_ranges(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match runs.last_mut() {
            Some(run) if range.start <= run.end => run.end = run.end.max(range.end),
            _ => runs.push(range),
        }
    }
    runs
}
