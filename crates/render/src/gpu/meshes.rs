//! A mesh is one buffer with its streams end to end, each with spare capacity, so that any range of any of them can be
//! written alone.

use std::collections::BTreeSet;
use std::ops::Range;

use ridge_data::{MeshDesc, MeshHandle, Topology, kind};
use ridge_handle::SideTable;
use wgpu::BufferUsages;

use super::bindings::{BindGroupLayouts, create_bind_group};
use super::growable_buffer::capacity_for;
use super::upload::{Upload, create_buffer};
use crate::deformation::DeformationLayout;
use crate::mesh::EditableMesh;
use crate::mesh_bounds::PosableBounds;
use crate::objects::RenderObjects;
use crate::streams::{MeshStream, StreamSet};

/// A mesh keeps capacity that it does not use for this many frames, in case it grows again.
const FRAMES_BEFORE_SHRINK: u32 = 60;

/// The length or the capacity of a mesh.
#[derive(Clone, Copy, PartialEq)]
struct ElementCounts {
    vertices: u64,
    indices: u64,
}

impl ElementCounts {
    fn bytes(self, streams: StreamSet) -> u64 {
        self.vertices * streams.vertex_bytes() as u64 + self.indices * MeshStream::Indices.stride() as u64
    }
}

#[derive(Clone)]
pub(super) struct GpuDeformation {
    layout: DeformationLayout,
    buffer: wgpu::Buffer,
    pub group: wgpu::BindGroup,
}

pub(super) struct GpuMesh {
    pub buffer: wgpu::Buffer,
    pub streams: StreamSet,
    pub topology: Topology,
    length: ElementCounts,
    capacity: ElementCounts,
    /// The frames for which the mesh has been oversized.
    oversized_frames: u32,
    pub deformation: Option<GpuDeformation>,
    pub bounds: PosableBounds,
}

impl GpuMesh {
    pub fn is_indexed(&self) -> bool {
        self.streams.contains(MeshStream::Indices)
    }

    pub fn deformation_layout(&self) -> DeformationLayout {
        self.deformation.as_ref().map(|deformation| deformation.layout).unwrap_or_default()
    }

    /// The bytes of the buffer that a stream's elements fill.
    pub fn byte_range(&self, stream: MeshStream) -> Range<u64> {
        let start = self.capacity.vertices * self.streams.before(stream).vertex_bytes() as u64;
        let count = match stream {
            _ if !self.streams.contains(stream) => 0,
            MeshStream::Indices => self.length.indices,
            _ => self.length.vertices,
        };
        start..start + count * stream.stride() as u64
    }

    /// How many indices or vertices are drawn.
    pub fn drawn_elements(&self) -> u32 {
        if self.is_indexed() { self.length.indices as u32 } else { self.length.vertices as u32 }
    }

    fn bytes(&self) -> u64 {
        self.buffer.size() + self.deformation.as_ref().map_or(0, |deformation| deformation.buffer.size())
    }

    /// Whether the mesh has far more capacity than it needs.
    fn is_oversized(&self) -> bool {
        capacity_for(self.length.vertices, self.capacity.vertices) < self.capacity.vertices
            || capacity_for(self.length.indices, self.capacity.indices) < self.capacity.indices
    }

    /// Whether the two would be culled and drawn alike, whatever their streams hold.
    fn has_same_shape(&self, other: &Self) -> bool {
        self.streams == other.streams
            && self.deformation_layout() == other.deformation_layout()
            && self.topology == other.topology
            && self.length == other.length
            && self.bounds == other.bounds
    }

    /// The capacity that this mesh should have once its length has changed.
    fn next_capacity(&self, length: ElementCounts) -> ElementCounts {
        let may_shrink = self.oversized_frames >= FRAMES_BEFORE_SHRINK;
        let next =
            |needed, current| if needed > current || may_shrink { capacity_for(needed, current) } else { current };
        ElementCounts {
            vertices: next(length.vertices, self.capacity.vertices),
            indices: next(length.indices, self.capacity.indices),
        }
    }

    /// Uploads a mesh, and leaves it with nothing dirty. If the buffer of its `old` copy still suits, only the dirty
    /// ranges are written.
    fn upload(old: Option<&Self>, mesh: &mut EditableMesh, layouts: &BindGroupLayouts, upload: &mut Upload) -> Self {
        let streams = mesh.streams;
        let length = ElementCounts {
            vertices: mesh.count(MeshStream::Positions) as u64,
            indices: mesh.count(MeshStream::Indices) as u64,
        };
        // Most meshes never change, so a new one gets no spare capacity.
        let mut capacity = old.map_or(length, |old| old.next_capacity(length));
        if capacity.bytes(streams) > upload.device.limits().max_buffer_size {
            capacity = length;
        }

        let reused = old.filter(|old| old.capacity == capacity && old.streams == streams);
        let usage = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::COPY_SRC;
        let buffer = match reused {
            Some(old) => old.buffer.clone(),
            None => upload.create_buffer(capacity.bytes(streams), usage),
        };
        let deformation = match old {
            Some(old) if !mesh.deformation_dirty => old.deformation.clone(),
            _ => upload_deformation(&mesh.desc, layouts, upload),
        };
        // Measuring a skin or morph targets visits every vertex, so an edit of colours or normals is spared it.
        let bounds = match reused {
            Some(old) if old.length == length && !mesh.has_dirty_geometry() => old.bounds.clone(),
            _ => PosableBounds::of(mesh),
        };
        let topology = mesh.desc.topology;
        let mut new = Self { buffer, streams, topology, length, capacity, oversized_frames: 0, deformation, bounds };
        if let Some(old) = reused
            && new.is_oversized()
        {
            new.oversized_frames = old.oversized_frames;
        }

        for stream in MeshStream::ALL {
            let bytes = stream.bytes(&mesh.desc);
            let offset = new.byte_range(stream).start;
            if reused.is_none() {
                upload.write(&new.buffer, offset, bytes);
                continue;
            }
            for elements in mesh.dirty_ranges(stream) {
                let range = elements.start * stream.stride()..elements.end * stream.stride();
                upload.write(&new.buffer, offset + range.start as u64, &bytes[range]);
            }
        }
        mesh.mark_clean();
        new
    }
}

/// Uploads `Deformation` of `vertex.wgsl`, if the mesh has any.
fn upload_deformation(desc: &MeshDesc, layouts: &BindGroupLayouts, upload: &mut Upload) -> Option<GpuDeformation> {
    let layout = DeformationLayout::of(desc);
    if layout.is_empty() {
        return None;
    }
    let header = [desc.positions.len() as u32, desc.targets.len() as u32];
    let numbers = layout.pack(desc);
    let header_bytes = size_of_val(&header) as u64;
    let buffer = upload.create_buffer(header_bytes + size_of_val(&*numbers) as u64, BufferUsages::STORAGE);
    upload.write(&buffer, 0, &header);
    upload.write(&buffer, header_bytes, &numbers);
    let group = create_bind_group(upload.device, &layouts.deformation, [buffer.as_entire_binding()]);
    Some(GpuDeformation { layout, buffer, group })
}

pub(super) struct GpuMeshes {
    pub table: SideTable<GpuMesh, kind::Mesh>,
    oversized: BTreeSet<MeshHandle>,
    /// This is read, with a stride of zero, for the streams that a mesh lacks.
    pub zeros: wgpu::Buffer,
    pub no_deformation: wgpu::BindGroup,
    pub bytes: u64,
}

impl GpuMeshes {
    pub fn new(device: &wgpu::Device, layouts: &BindGroupLayouts) -> Self {
        let zeros = create_buffer(device, 16, BufferUsages::VERTEX | BufferUsages::STORAGE);
        let no_deformation = create_bind_group(device, &layouts.deformation, [zeros.as_entire_binding()]);
        Self { table: SideTable::new(), oversized: BTreeSet::new(), zeros, no_deformation, bytes: 0 }
    }

    /// Returns the meshes that were made, freed, or changed in anything but the contents of their streams.
    pub fn sync(
        &mut self,
        objects: &RenderObjects,
        layouts: &BindGroupLayouts,
        upload: &mut Upload,
    ) -> Vec<MeshHandle> {
        self.age_oversized(objects);
        let mut reshaped = Vec::new();
        let bytes_before = upload.stats.bytes_uploaded;
        objects.meshes.drain_dirty(|handle, mesh| {
            let mut old = None;
            if let Some((old_handle, old_mesh)) = self.table.take_slot(handle.slot()) {
                self.bytes -= old_mesh.bytes();
                self.oversized.remove(&old_handle);
                if old_handle == handle {
                    old = Some(old_mesh);
                } else {
                    reshaped.push(old_handle);
                }
            }
            let Some(mesh) = mesh else {
                reshaped.push(handle);
                return;
            };
            let new = GpuMesh::upload(old.as_ref(), mesh, layouts, upload);
            if old.is_none_or(|old| !old.has_same_shape(&new)) {
                reshaped.push(handle);
            }
            if new.is_oversized() {
                self.oversized.insert(handle);
            }
            self.bytes += new.bytes();
            self.table.insert(handle, new).expect("a table's handle is not null");
        });
        upload.stats.mesh_bytes_uploaded += upload.stats.bytes_uploaded - bytes_before;
        reshaped
    }

    /// Marks dirty the meshes that have been oversized for long enough, so that the sync gives them smaller buffers.
    fn age_oversized(&mut self, objects: &RenderObjects) {
        for &handle in &self.oversized {
            let mesh = self.table.get_mut(handle).expect("a mesh leaves the oversized set when it leaves the table");
            mesh.oversized_frames += 1;
            if mesh.oversized_frames >= FRAMES_BEFORE_SHRINK {
                objects.meshes.mark_dirty_if_live(handle);
            }
        }
    }
}
