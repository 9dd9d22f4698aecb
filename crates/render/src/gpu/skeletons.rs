//! All skeletons lie in one buffer, so that instances with different ones are still drawn together.

use std::ops::Range;

use rangemap::RangeSet;
use ridge_data::{Affine3A, Mat4, SkeletonHandle, Vec4, kind};
use ridge_handle::{Cursor, SideTable};

use super::upload::{Elastic, Upload};
use crate::stage_lock::StageTables;

pub(super) struct Skeletons {
    places: SideTable<Range<usize>, kind::Skeleton>,
    /// `poses` in `vertex.wgsl`. Nothing starts at zero, which stands for no skeleton.
    data: Vec<Vec4>,
    gaps: RangeSet<usize>,
    pub buffer: Elastic,
    seen: Cursor,
}

/// A matrix as the shaders take it.
#[inline]
pub(super) fn rows(matrix: &Affine3A) -> [Vec4; 3] {
    let matrix = Mat4::from(*matrix);
    [matrix.row(0), matrix.row(1), matrix.row(2)]
}

impl Skeletons {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = Elastic::new(device, wgpu::BufferUsages::STORAGE);
        Self {
            places: SideTable::new(),
            data: vec![Vec4::ZERO],
            gaps: RangeSet::new(),
            buffer,
            seen: Cursor::default(),
        }
    }

    pub fn start(&self, skeleton: SkeletonHandle) -> u32 {
        self.places.get(skeleton).map_or(0, |place| place.start as u32)
    }

    /// Returns the skeletons that have changed or gone.
    pub fn follow(&mut self, stage: &StageTables, upload: &mut Upload) -> Vec<SkeletonHandle> {
        let (mut changed, mut written) = (Vec::new(), Vec::new());
        for change in stage.skeletons.changes(&mut self.seen) {
            let length = change.now.map(|(_, desc)| 1 + 3 * desc.joints.len() + desc.weights.len().div_ceil(4));
            let (old_handle, mut place) = self.places.take_slot(change.slot).unzip();
            self.gaps.extend(place.take_if(|place| Some(place.len()) != length));
            changed.extend(old_handle.filter(|&old| change.now.is_none_or(|now| now.0 != old)));
            let Some(((handle, desc), length)) = change.now.zip(length) else { continue };

            let place = place.unwrap_or_else(|| self.allocate(length));
            let weights = desc
                .weights
                .chunks(4)
                .map(|four| Vec4::from_array(std::array::from_fn(|at| four.get(at).copied().unwrap_or(0.0))));
            let header = Vec4::new(desc.joints.len() as f32, desc.weights.len() as f32, 0.0, 0.0);
            let content = [header].into_iter().chain(desc.joints.iter().flat_map(rows)).chain(weights);
            self.data[place.clone()].iter_mut().zip(content).for_each(|(old, new)| *old = new);
            written.push(place.clone());
            changed.push(handle);
            let _ = self.places.insert(handle, place);
        }
        if let Some(tail) = self.gaps.last().cloned().filter(|gap| gap.end == self.data.len()) {
            self.data.truncate(tail.start);
            self.gaps.remove(tail);
        }
        written.sort_unstable_by_key(|place| place.start);
        self.buffer.patch(&self.data, written, upload);
        changed
    }

    fn allocate(&mut self, length: usize) -> Range<usize> {
        let start = self.gaps.iter().find(|gap| gap.len() >= length).map_or(self.data.len(), |gap| gap.start);
        self.gaps.remove(start..start + length);
        self.data.resize(self.data.len().max(start + length), Vec4::ZERO);
        start..start + length
    }
}
