//! A mesh as the server keeps it: the one copy of its data, and which ranges of that the GPU has yet to see.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::cast_slice;
use rangemap::RangeSet;
use ridge_data::{Bounds, Invalid, MeshDesc, Number, Vec2, Vec3, Vec4, require};

use crate::Limits;

/// New values for part of a mesh.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "they are the fields of `MeshDesc`")]
pub enum MeshData<'a> {
    Positions(&'a [Vec3]),
    Normals(&'a [Vec3]),
    Tangents(&'a [Vec4]),
    Uvs(&'a [Vec2]),
    SecondUvs(&'a [Vec2]),
    Colors(&'a [Vec4]),
    Joints(&'a [[u16; 4]]),
    Weights(&'a [Vec4]),
    Indices(&'a [u32]),
}

/// The lists that make a mesh, in the order of [`MeshData`]: eight of vertices, and then the indices.
pub(crate) const STREAMS: usize = 9;
pub(crate) const POSITIONS: usize = 0;
pub(crate) const JOINTS: usize = 6;
pub(crate) const WEIGHTS: usize = 7;
pub(crate) const INDICES: usize = 8;
pub(crate) const STRIDES: [usize; STREAMS] = [12, 12, 16, 8, 8, 16, 8, 16, 4];
const NAMES: [&str; STREAMS] =
    ["positions", "normals", "tangents", "UVs", "second UVs", "colours", "joints", "weights", "indices"];

/// Bytes for each vertex of each morph target: a position and a normal.
pub(crate) const MORPH_STRIDE: usize = 24;

/// Vertices that share a box, so that an edit measures again only what is near it.
const BLOCK: usize = 1024;

pub(crate) fn streams(desc: &MeshDesc) -> [&[u8]; STREAMS] {
    [
        cast_slice(&desc.positions),
        cast_slice(&desc.normals),
        cast_slice(&desc.tangents),
        cast_slice(&desc.uvs[0]),
        cast_slice(&desc.uvs[1]),
        cast_slice(&desc.colors),
        cast_slice(&desc.joints),
        cast_slice(&desc.weights),
        cast_slice(desc.indices.as_deref().unwrap_or_default()),
    ]
}

/// The bytes of one vertex, in all the streams that a mesh has.
pub(crate) fn vertex_bytes(present: u16) -> usize {
    (0..INDICES).filter(|stream| present >> stream & 1 == 1).map(|stream| STRIDES[stream]).sum()
}

pub(crate) struct Mesh {
    pub desc: Arc<MeshDesc>,
    /// A bit for each stream that it has, even while it has no elements.
    pub present: u16,
    /// In elements, merged, and never beyond the end of their stream.
    pub pending: [RangeSet<usize>; STREAMS],
    pub targets_pending: bool,
    blocks: Vec<Bounds>,
}

impl Mesh {
    pub fn new(desc: Arc<MeshDesc>, limits: &Limits) -> Result<Self, Invalid> {
        let filled = streams(&desc)
            .iter()
            .enumerate()
            .fold(1, |bits, (stream, bytes)| bits | u16::from(!bytes.is_empty()) << stream);
        let present = filled | u16::from(desc.indices.is_some()) << INDICES;
        let mut mesh = Self { desc, present, pending: Default::default(), targets_pending: true, blocks: Vec::new() };
        mesh.check_size(mesh.count(POSITIONS), mesh.count(INDICES), limits)?;
        mesh.desc.check()?;
        (0..STREAMS).for_each(|stream| mesh.mark(stream, 0..mesh.count(stream)));
        Ok(mesh)
    }

    pub fn count(&self, stream: usize) -> usize {
        streams(&self.desc)[stream].len() / STRIDES[stream]
    }

    pub fn update(&mut self, first: usize, data: MeshData) -> Result<(), Invalid> {
        let vertices = self.count(POSITIONS);
        let what = "a number in a mesh";
        match data {
            MeshData::Positions(new) => {
                new.finite(what).and_then(|()| self.write(POSITIONS, first, new, |desc| &mut desc.positions))
            }
            MeshData::Normals(new) => {
                new.finite(what).and_then(|()| self.write(1, first, new, |desc| &mut desc.normals))
            }
            MeshData::Tangents(new) => {
                new.finite(what).and_then(|()| self.write(2, first, new, |desc| &mut desc.tangents))
            }
            MeshData::Uvs(new) => new.finite(what).and_then(|()| self.write(3, first, new, |desc| &mut desc.uvs[0])),
            MeshData::SecondUvs(new) => {
                new.finite(what).and_then(|()| self.write(4, first, new, |desc| &mut desc.uvs[1]))
            }
            MeshData::Colors(new) => new.finite(what).and_then(|()| self.write(5, first, new, |desc| &mut desc.colors)),
            MeshData::Joints(new) => self.write(JOINTS, first, new, |desc| &mut desc.joints),
            MeshData::Weights(new) => {
                new.finite(what).and_then(|()| self.write(WEIGHTS, first, new, |desc| &mut desc.weights))
            }
            MeshData::Indices(new) => check_indices(new, vertices)
                .and_then(|()| self.write(INDICES, first, new, |desc| desc.indices.get_or_insert_default())),
        }
    }

    pub fn resize(&mut self, vertices: usize, indices: Option<usize>, limits: &Limits) -> Result<(), Invalid> {
        self.check_size(vertices, indices.unwrap_or(0), limits)?;
        let (before, old) = (
            std::array::from_fn::<_, STREAMS, _>(|stream| self.count(stream)),
            self.desc.indices.as_deref().unwrap_or_default(),
        );
        if vertices < before[0] {
            check_indices(&old[..old.len().min(indices.unwrap_or(0))], vertices)?;
        }
        require!(vertices > 0 || indices.unwrap_or(0) == 0, "it cannot have indices and no vertices");

        self.present = self.present & !(1 << INDICES) | u16::from(indices.is_some()) << INDICES;
        let (present, desc) = (self.present, Arc::make_mut(&mut self.desc));
        let length = |stream: usize| if present >> stream & 1 == 1 { vertices } else { 0 };
        fit(&mut desc.positions, vertices, Vec3::ZERO);
        fit(&mut desc.normals, length(1), Vec3::ZERO);
        fit(&mut desc.tangents, length(2), Vec4::ZERO);
        fit(&mut desc.uvs[0], length(3), Vec2::ZERO);
        fit(&mut desc.uvs[1], length(4), Vec2::ZERO);
        fit(&mut desc.colors, length(5), Vec4::ONE);
        fit(&mut desc.joints, length(6), [0; 4]);
        fit(&mut desc.weights, length(7), Vec4::ZERO);
        let offsets = desc.targets.iter_mut().flat_map(|target| [&mut target.positions, &mut target.normals]);
        offsets.filter(|list| !list.is_empty()).for_each(|list| fit(list, vertices, Vec3::ZERO));
        match indices {
            Some(count) => fit(desc.indices.get_or_insert_default(), count, 0),
            None => desc.indices = None,
        }
        self.targets_pending |= vertices != before[0];
        for (stream, before) in before.into_iter().enumerate() {
            let now = self.count(stream);
            self.pending[stream].remove(now..usize::MAX);
            self.mark(stream, before.min(now)..now);
        }
        Ok(())
    }

    /// The box round the vertices, undeformed.
    pub fn bounds(&self) -> Option<Bounds> {
        self.blocks.iter().copied().reduce(Bounds::union)
    }

    fn write<T: Copy>(
        &mut self,
        stream: usize,
        first: usize,
        new: &[T],
        list: fn(&mut MeshDesc) -> &mut Vec<T>,
    ) -> Result<(), Invalid> {
        let (range, count, name) = (first..first.saturating_add(new.len()), self.count(stream), NAMES[stream]);
        require!(self.present >> stream & 1 == 1, "it has no {name}; replace it with a mesh that has");
        require!(range.end <= count, "{name} {range:?} are outside the mesh, which has {count}");
        list(Arc::make_mut(&mut self.desc))[range.clone()].copy_from_slice(new);
        self.mark(stream, range);
        Ok(())
    }

    fn mark(&mut self, stream: usize, range: Range<usize>) {
        if stream == POSITIONS {
            let positions = &self.desc.positions;
            self.blocks.resize(positions.len().div_ceil(BLOCK), Bounds::around(Vec3::ZERO, Vec3::ZERO));
            let touched = self
                .blocks
                .iter_mut()
                .zip(positions.chunks(BLOCK))
                .take(range.end.div_ceil(BLOCK))
                .skip(range.start / BLOCK);
            touched.for_each(|(block, points)| *block = Bounds::of(points.iter().copied()).unwrap_or(*block));
        }
        if !range.is_empty() {
            self.pending[stream].insert(range);
        }
    }

    fn check_size(&self, vertices: usize, indices: usize, limits: &Limits) -> Result<(), Invalid> {
        let bytes = vertices as u128 * vertex_bytes(self.present) as u128 + indices as u128 * 4;
        require!(
            bytes <= limits.mesh_bytes.into(),
            "a mesh of {bytes} bytes is over the device's limit of {}",
            limits.mesh_bytes
        );
        let bytes = (vertices * MORPH_STRIDE) as u128 * self.desc.targets.len() as u128;
        require!(
            bytes <= limits.morph_bytes.into(),
            "morph targets of {bytes} bytes are over the device's limit of {}",
            limits.morph_bytes
        );
        Ok(())
    }
}

fn check_indices(indices: &[u32], vertices: usize) -> Result<(), Invalid> {
    let last = indices.iter().max();
    require!(
        last.is_none_or(|&last| (last as usize) < vertices),
        "index {} would point past its {vertices} vertices",
        last.unwrap_or(&0)
    );
    Ok(())
}

fn fit<T: Clone>(list: &mut Vec<T>, length: usize, filler: T) {
    list.resize(length, filler);
    list.shrink_to(length * 4);
}
