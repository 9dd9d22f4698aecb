//! A mesh as the server keeps it: the one copy of its data, and which ranges of that the GPU has yet to see.

use std::ops::Range;
use std::sync::Arc;

use rangemap::RangeSet;
use ridge_data::{Bounds, Invalid, MeshDesc, Number, Vec2, Vec3, Vec4, require};

use crate::deformation::DeformationLayout;
use crate::limits::Limits;
use crate::streams::{MeshStream, StreamSet};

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

impl MeshData<'_> {
    /// Checks the values, for a mesh with this many vertices.
    fn check(self, vertices: usize) -> Result<(), Invalid> {
        let what = "a number in a mesh";
        match self {
            Self::Positions(new) | Self::Normals(new) => new.finite(what),
            Self::Tangents(new) | Self::Colors(new) | Self::Weights(new) => new.finite(what),
            Self::Uvs(new) | Self::SecondUvs(new) => new.finite(what),
            Self::Joints(_) => Ok(()),
            Self::Indices(new) => check_indices(new, vertices),
        }
    }
}

/// This many vertices share a bounding box, so that an edit measures again only what is near it.
const VERTICES_PER_BLOCK: usize = 1024;

pub(crate) struct EditableMesh {
    pub desc: Arc<MeshDesc>,
    /// The mesh keeps its streams even while it has no elements.
    pub streams: StreamSet,
    /// For each stream, the elements that the GPU has yet to see. No range goes beyond the end of its stream.
    dirty: [RangeSet<usize>; MeshStream::COUNT],
    pub deformation_dirty: bool,
    block_bounds: Vec<Bounds>,
}

impl EditableMesh {
    pub fn new(desc: Arc<MeshDesc>, limits: &Limits) -> Result<Self, Invalid> {
        let streams = StreamSet::of(&desc);
        let mut mesh =
            Self { desc, streams, dirty: Default::default(), deformation_dirty: true, block_bounds: Vec::new() };
        mesh.check_size(mesh.count(MeshStream::Positions), mesh.count(MeshStream::Indices), limits)?;
        mesh.desc.check()?;
        for stream in MeshStream::ALL {
            mesh.mark_dirty(stream, 0..mesh.count(stream));
        }
        Ok(mesh)
    }

    /// The elements in a stream.
    pub fn count(&self, stream: MeshStream) -> usize {
        stream.bytes(&self.desc).len() / stream.stride()
    }

    pub fn update(&mut self, first: usize, data: MeshData) -> Result<(), Invalid> {
        data.check(self.count(MeshStream::Positions))?;
        match data {
            MeshData::Positions(new) => self.write(MeshStream::Positions, first, new, |desc| &mut desc.positions),
            MeshData::Normals(new) => self.write(MeshStream::Normals, first, new, |desc| &mut desc.normals),
            MeshData::Tangents(new) => self.write(MeshStream::Tangents, first, new, |desc| &mut desc.tangents),
            MeshData::Uvs(new) => self.write(MeshStream::Uvs, first, new, |desc| &mut desc.uvs[0]),
            MeshData::SecondUvs(new) => self.write(MeshStream::SecondUvs, first, new, |desc| &mut desc.uvs[1]),
            MeshData::Colors(new) => self.write(MeshStream::Colors, first, new, |desc| &mut desc.colors),
            MeshData::Joints(new) => self.write(MeshStream::Joints, first, new, |desc| &mut desc.joints),
            MeshData::Weights(new) => self.write(MeshStream::Weights, first, new, |desc| &mut desc.weights),
            MeshData::Indices(new) => {
                self.write(MeshStream::Indices, first, new, |desc| desc.indices.get_or_insert_default())
            }
        }
    }

    pub fn resize(&mut self, vertices: usize, indices: Option<usize>, limits: &Limits) -> Result<(), Invalid> {
        let index_count = indices.unwrap_or(0);
        let old_vertices = self.count(MeshStream::Positions);
        self.check_size(vertices, index_count, limits)?;
        if vertices < old_vertices {
            let old_indices = self.desc.indices.as_deref().unwrap_or_default();
            check_indices(&old_indices[..old_indices.len().min(index_count)], vertices)?;
        }
        require!(vertices > 0 || index_count == 0, "it cannot have indices and no vertices");

        let old_counts = MeshStream::ALL.map(|stream| self.count(stream));
        self.streams.set(MeshStream::Indices, indices.is_some());
        resize_streams(Arc::make_mut(&mut self.desc), self.streams, vertices, indices);
        self.deformation_dirty |= vertices != old_vertices;
        for (stream, old_count) in MeshStream::ALL.into_iter().zip(old_counts) {
            let count = self.count(stream);
            self.dirty[stream as usize].remove(count..usize::MAX);
            self.mark_dirty(stream, old_count.min(count)..count);
        }
        Ok(())
    }

    /// The box round the vertices, undeformed.
    pub fn bounds(&self) -> Option<Bounds> {
        self.block_bounds.iter().copied().reduce(Bounds::union)
    }

    pub fn dirty_ranges(&self, stream: MeshStream) -> impl Iterator<Item = &Range<usize>> {
        self.dirty[stream as usize].iter()
    }

    /// Whether an edit that the GPU has yet to see could have moved a vertex, in any pose.
    pub fn has_dirty_geometry(&self) -> bool {
        let streams = [MeshStream::Positions, MeshStream::Joints, MeshStream::Weights];
        self.deformation_dirty || streams.into_iter().any(|stream| !self.dirty[stream as usize].is_empty())
    }

    pub fn mark_clean(&mut self) {
        self.dirty = Default::default();
        self.deformation_dirty = false;
    }

    fn write<T: Copy>(
        &mut self,
        stream: MeshStream,
        first: usize,
        new: &[T],
        list: fn(&mut MeshDesc) -> &mut Vec<T>,
    ) -> Result<(), Invalid> {
        let range = first..first.saturating_add(new.len());
        let count = self.count(stream);
        let name = stream.name();
        require!(self.streams.contains(stream), "it has no {name}; replace it with a mesh that has");
        require!(range.end <= count, "{name} {range:?} are outside the mesh, which has {count}");
        list(Arc::make_mut(&mut self.desc))[range.clone()].copy_from_slice(new);
        self.mark_dirty(stream, range);
        Ok(())
    }

    fn mark_dirty(&mut self, stream: MeshStream, range: Range<usize>) {
        if stream == MeshStream::Positions {
            self.measure_blocks(&range);
        }
        if !range.is_empty() {
            self.dirty[stream as usize].insert(range);
        }
    }

    /// Measures again the blocks that hold these vertices, or in which they end.
    fn measure_blocks(&mut self, vertices: &Range<usize>) {
        let positions = &self.desc.positions;
        self.block_bounds.resize(positions.len().div_ceil(VERTICES_PER_BLOCK), Bounds::around(Vec3::ZERO, Vec3::ZERO));
        for block in vertices.start / VERTICES_PER_BLOCK..vertices.end.div_ceil(VERTICES_PER_BLOCK) {
            let points = positions[block * VERTICES_PER_BLOCK..].iter().take(VERTICES_PER_BLOCK);
            self.block_bounds[block] = Bounds::of(points.copied()).expect("every block has a vertex");
        }
    }

    fn check_size(&self, vertices: usize, indices: usize, limits: &Limits) -> Result<(), Invalid> {
        let Limits { mesh_bytes, morph_bytes, .. } = *limits;
        let bytes = vertices as u128 * self.streams.vertex_bytes() as u128
            + indices as u128 * MeshStream::Indices.stride() as u128;
        require!(
            bytes <= mesh_bytes.into(),
            OverLimit,
            "a mesh of {bytes} bytes is over the device's limit of {mesh_bytes}"
        );
        let floats_per_vertex = DeformationLayout::of(&self.desc).floats_per_vertex(self.desc.targets.len());
        let bytes = vertices as u128 * floats_per_vertex as u128 * 4;
        require!(
            bytes <= morph_bytes.into(),
            OverLimit,
            "morph targets and second joints of {bytes} bytes are over the device's limit of {morph_bytes}"
        );
        Ok(())
    }
}

fn check_indices(indices: &[u32], vertices: usize) -> Result<(), Invalid> {
    if let Some(&highest) = indices.iter().max() {
        require!((highest as usize) < vertices, "index {highest} would point past its {vertices} vertices");
    }
    Ok(())
}

fn resize_streams(desc: &mut MeshDesc, streams: StreamSet, vertices: usize, indices: Option<usize>) {
    let length = |stream| if streams.contains(stream) { vertices } else { 0 };
    resize_list(&mut desc.positions, vertices, Vec3::ZERO);
    resize_list(&mut desc.normals, length(MeshStream::Normals), Vec3::ZERO);
    resize_list(&mut desc.tangents, length(MeshStream::Tangents), Vec4::ZERO);
    resize_list(&mut desc.uvs[0], length(MeshStream::Uvs), Vec2::ZERO);
    resize_list(&mut desc.uvs[1], length(MeshStream::SecondUvs), Vec2::ZERO);
    resize_list(&mut desc.colors, length(MeshStream::Colors), Vec4::ONE);
    resize_list(&mut desc.joints, length(MeshStream::Joints), [0; 4]);
    resize_list(&mut desc.weights, length(MeshStream::Weights), Vec4::ZERO);
    if !desc.second_joints.is_empty() {
        resize_list(&mut desc.second_joints, vertices, [0; 4]);
        resize_list(&mut desc.second_weights, vertices, Vec4::ZERO);
    }
    for target in &mut desc.targets {
        for offsets in [&mut target.positions, &mut target.normals, &mut target.tangents] {
            if !offsets.is_empty() {
                resize_list(offsets, vertices, Vec3::ZERO);
            }
        }
    }
    match indices {
        Some(count) => resize_list(desc.indices.get_or_insert_default(), count, 0),
        None => desc.indices = None,
    }
}

/// Resizes a list, and gives back its memory if it has shrunk to less than a quarter.
fn resize_list<T: Clone>(list: &mut Vec<T>, length: usize, filler: T) {
    list.resize(length, filler);
    list.shrink_to(length * 4);
}
