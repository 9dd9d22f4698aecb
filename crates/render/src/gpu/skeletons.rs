//! All skeletons lie in one buffer, so that instances with different ones are still drawn together.

use std::ops::Range;

use rangemap::RangeSet;
use ridge_data::{Affine3A, Mat4, SkeletonHandle, Vec4, kind};
use ridge_handle::{Cursor, SideTable};

use super::growable_buffer::GrowableBuffer;
use super::upload::Upload;
use crate::instance::SkeletonDesc;
use crate::stage_lock::StageTables;

pub(super) struct GpuSkeletons {
    /// The part of `data` that each skeleton has.
    ranges: SideTable<Range<usize>, kind::Skeleton>,
    /// `poses` in `vertex.wgsl`. No skeleton starts at zero, which stands for none.
    data: Vec<Vec4>,
    free_ranges: RangeSet<usize>,
    pub buffer: GrowableBuffer,
    cursor: Cursor,
}

/// A matrix as the shaders take it.
#[inline]
pub(super) fn matrix_rows(matrix: &Affine3A) -> [Vec4; 3] {
    let matrix = Mat4::from(*matrix);
    [matrix.row(0), matrix.row(1), matrix.row(2)]
}

impl GpuSkeletons {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            ranges: SideTable::new(),
            data: vec![Vec4::ZERO],
            free_ranges: RangeSet::new(),
            buffer: GrowableBuffer::new(device, wgpu::BufferUsages::STORAGE),
            cursor: Cursor::default(),
        }
    }

    /// Where a skeleton starts in the buffer, or zero if it was freed.
    pub fn offset_of(&self, skeleton: SkeletonHandle) -> u32 {
        self.ranges.get(skeleton).map_or(0, |range| range.start as u32)
    }

    /// Returns the skeletons that were made, changed or freed.
    pub fn sync(&mut self, stage: &StageTables, upload: &mut Upload) -> Vec<SkeletonHandle> {
        let mut changed = Vec::new();
        let mut written = Vec::new();
        for change in stage.skeletons.changes(&mut self.cursor) {
            let mut kept_range = None;
            if let Some((old_handle, old_range)) = self.ranges.take_slot(change.slot) {
                if change.now.is_none_or(|(handle, _)| handle != old_handle) {
                    changed.push(old_handle);
                }
                if change.now.is_some_and(|(_, desc)| packed_length(desc) == old_range.len()) {
                    kept_range = Some(old_range);
                } else {
                    self.free_ranges.insert(old_range);
                }
            }
            let Some((handle, desc)) = change.now else { continue };
            let range = kept_range.unwrap_or_else(|| self.allocate(packed_length(desc)));
            pack(desc, &mut self.data[range.clone()]);
            written.push(range.clone());
            changed.push(handle);
            self.ranges.insert(handle, range).expect("a table's handle is not null");
        }
        if let Some(last) = self.free_ranges.last().cloned()
            && last.end == self.data.len()
        {
            self.data.truncate(last.start);
            self.free_ranges.remove(last);
        }
        written.sort_unstable_by_key(|range| range.start);
        self.buffer.patch(&self.data, written, upload);
        changed
    }

    /// Takes the first free range that is long enough, or else grows the data.
    fn allocate(&mut self, length: usize) -> Range<usize> {
        let first_fit = self.free_ranges.iter().find(|free| free.len() >= length);
        let start = first_fit.map_or(self.data.len(), |free| free.start);
        self.free_ranges.remove(start..start + length);
        self.data.resize(self.data.len().max(start + length), Vec4::ZERO);
        start..start + length
    }
}

fn packed_length(desc: &SkeletonDesc) -> usize {
    1 + 3 * desc.joints.len() + desc.weights.len().div_ceil(4)
}

/// Writes the counts of the joints and weights, three rows for each joint, and then the weights in fours.
fn pack(desc: &SkeletonDesc, packed: &mut [Vec4]) {
    packed[0] = Vec4::new(desc.joints.len() as f32, desc.weights.len() as f32, 0.0, 0.0);
    let (joints, weights) = packed[1..].split_at_mut(3 * desc.joints.len());
    for (rows, joint) in joints.as_chunks_mut().0.iter_mut().zip(&desc.joints) {
        *rows = matrix_rows(joint);
    }
    weights.fill(Vec4::ZERO);
    bytemuck::cast_slice_mut(weights)[..desc.weights.len()].copy_from_slice(&desc.weights);
}
