//! A mesh is one buffer with its streams end to end, each with room to grow, so that any range of any of them can be
//! written alone.

use std::collections::BTreeSet;
use std::ops::Range;

use ridge_data::{Bounds, MeshDesc, MeshHandle, Topology, Vec3, kind};
use ridge_handle::SideTable;
use wgpu::BufferUsages;

use super::pipelines::{Layouts, bind};
use super::upload::{Upload, room_for};
use crate::SkeletonDesc;
use crate::mesh::{INDICES, JOINTS, MORPH_STRIDE, Mesh, POSITIONS, STREAMS, STRIDES, WEIGHTS, streams, vertex_bytes};
use crate::server::Shared;

/// Frames for which a mesh keeps room that it does not use, in case it grows again.
const PATIENCE: u32 = 60;

/// In [`GpuMesh::streams`], beside the bits of the streams.
const HAS_TARGETS: u16 = 1 << STREAMS;

pub(super) struct GpuMesh {
    pub buffer: wgpu::Buffer,
    pub streams: u16,
    pub topology: Topology,
    /// Of vertices and of indices.
    pub counts: [usize; 2],
    room: [u64; 2],
    idle_frames: u32,
    pub targets: Option<(wgpu::Buffer, wgpu::BindGroup)>,
    pub extent: Extent,
}

impl GpuMesh {
    pub fn has(&self, stream: usize) -> bool {
        self.streams >> stream & 1 == 1
    }

    /// The bytes of the buffer that a stream's elements fill.
    pub fn place(&self, stream: usize) -> Range<u64> {
        let start = self.room[0] * vertex_bytes(self.streams & ((1 << stream) - 1)) as u64;
        start..start + if self.has(stream) { (self.counts[stream / INDICES] * STRIDES[stream]) as u64 } else { 0 }
    }

    /// How many indices or vertices are drawn.
    pub fn elements(&self) -> u32 {
        self.counts[usize::from(self.has(INDICES))] as u32
    }

    fn bytes(&self) -> u64 {
        self.buffer.size() + self.targets.as_ref().map_or(0, |targets| targets.0.size())
    }
}

/// Enough of a mesh to bound it in any pose.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Extent {
    rest: Option<Bounds>,
    /// Of the vertices that each joint moves.
    joints: Vec<Option<Bounds>>,
    /// Of each target's offsets.
    targets: Vec<Bounds>,
}

impl Extent {
    fn of(mesh: &Mesh) -> Self {
        let (desc, mut joints) = (&mesh.desc, Vec::<Option<Bounds>>::new());
        for ((&position, indices), weights) in desc.positions.iter().zip(&desc.joints).zip(&desc.weights) {
            for (&joint, _) in indices.iter().zip(weights.to_array()).filter(|(_, weight)| *weight != 0.0) {
                joints.resize(joints.len().max(usize::from(joint) + 1), None);
                let point = Bounds::around(position, Vec3::ZERO);
                joints[usize::from(joint)] =
                    Some(joints[usize::from(joint)].map_or(point, |bounds| bounds.union(point)));
            }
        }
        let targets = desc
            .targets
            .iter()
            .filter_map(|target| Bounds::of(target.positions.iter().copied().chain([Vec3::ZERO])))
            .collect();
        Self { rest: mesh.bounds(), joints, targets }
    }

    pub fn posed(&self, skeleton: Option<&SkeletonDesc>) -> Option<Bounds> {
        let Some(SkeletonDesc { joints, weights }) = skeleton else { return self.rest };
        let morph = |bounds: Bounds| {
            self.targets.iter().zip(weights).fold(bounds, |bounds, (offsets, &weight)| {
                let (a, b) = (offsets.min * weight, offsets.max * weight);
                Bounds { min: bounds.min + a.min(b), max: bounds.max + a.max(b) }
            })
        };
        // A skinned vertex is a mean of where its joints would each put it, so it lies within their boxes' union.
        let skinned = self
            .joints
            .iter()
            .enumerate()
            .filter_map(|(at, bounds)| Some(morph((*bounds)?).transformed(joints.get(at).or(joints.last())?)));
        skinned.reduce(Bounds::union).or(self.rest.map(morph))
    }
}

pub(super) struct Meshes {
    pub table: SideTable<GpuMesh, kind::Mesh>,
    /// Those with far more room than they need.
    roomy: BTreeSet<MeshHandle>,
    /// Read, with a stride of zero, for the streams that a mesh lacks.
    pub zeros: wgpu::Buffer,
    pub no_targets: wgpu::BindGroup,
    pub bytes: u64,
}

impl Meshes {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let usage = BufferUsages::VERTEX | BufferUsages::STORAGE;
        let zeros =
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false });
        let no_targets = bind(device, &layouts.targets, [zeros.as_entire_binding()]);
        Self { table: SideTable::new(), roomy: BTreeSet::new(), zeros, no_targets, bytes: 0 }
    }

    /// Returns the meshes that have come, gone, or changed in anything but the contents of their streams.
    pub fn follow(&mut self, shared: &Shared, layouts: &Layouts, upload: &mut Upload) -> Vec<MeshHandle> {
        self.roomy.retain(|&handle| {
            let Some(mesh) = self.table.get_mut(handle) else { return false };
            mesh.idle_frames += 1;
            // An edit that changes nothing brings the mesh up below, where it is given a smaller buffer.
            mesh.idle_frames < PATIENCE || shared.meshes.edit(handle, |_| Ok(())).is_ok()
        });
        let (mut reshaped, uploaded) = (Vec::new(), upload.stats.bytes_uploaded);
        shared.meshes.drain(|handle, now| {
            let (old_handle, old) = self.table.take_slot(handle.slot()).unzip();
            self.bytes -= old.as_ref().map_or(0, GpuMesh::bytes);
            let old = old.filter(|_| old_handle == Some(handle));
            let outline = |mesh: &GpuMesh| (mesh.streams, mesh.topology, mesh.counts, mesh.extent.clone());
            let (before, new) = (old.as_ref().map(outline), now.map(|mesh| update(old, mesh, layouts, upload)));
            if before.is_none() || before != new.as_ref().map(outline) {
                reshaped.extend(old_handle.into_iter().filter(|&old| old != handle).chain([handle]));
            }
            self.roomy.remove(&handle);
            if let Some(new) = new {
                self.roomy.extend(new.is_roomy().then_some(handle));
                self.bytes += new.bytes();
                let _ = self.table.insert(handle, new);
            }
        });
        upload.stats.mesh_bytes_uploaded += upload.stats.bytes_uploaded - uploaded;
        reshaped
    }
}

impl GpuMesh {
    fn is_roomy(&self) -> bool {
        (0..2).any(|at| room_for(self.counts[at] as u64, self.room[at]) < self.room[at])
    }
}

fn update(old: Option<GpuMesh>, mesh: &mut Mesh, layouts: &Layouts, upload: &mut Upload) -> GpuMesh {
    let (counts, desc) = ([mesh.count(0), mesh.count(INDICES)], mesh.desc.clone());
    let present = mesh.present | if desc.targets.is_empty() { 0 } else { HAS_TARGETS };
    let exact = counts.map(|count| count as u64);
    let size = |room: [u64; 2]| room[0] * vertex_bytes(present) as u64 + room[1] * 4;
    // Most meshes never change, so a new one gets no room to spare.
    let room = old.as_ref().map_or(exact, |old| {
        [0, 1].map(|at| {
            if old.idle_frames < PATIENCE && exact[at] <= old.room[at] {
                old.room[at]
            } else {
                room_for(exact[at], old.room[at])
            }
        })
    });
    let room = if size(room) <= upload.device.limits().max_buffer_size { room } else { exact };

    let kept = old.as_ref().filter(|old| (old.room, old.streams) == (room, present));
    let usage = BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::COPY_SRC;
    let buffer = kept.map_or_else(|| upload.buffer(size(room), usage), |old| old.buffer.clone());
    let retargeted = std::mem::take(&mut mesh.targets_pending);
    let targets = match (retargeted, &old) {
        (false, Some(old)) => old.targets.clone(),
        _ => (!desc.targets.is_empty()).then(|| upload_targets(&desc, layouts, upload)),
    };
    // Measuring a skin or morph targets takes every vertex, so an edit of colours or normals is spared it.
    let in_place = [POSITIONS, JOINTS, WEIGHTS].iter().all(|&stream| mesh.pending[stream].is_empty());
    let extent = kept.filter(|old| in_place && !retargeted && old.counts == counts).map(|old| old.extent.clone());
    let mut new = GpuMesh {
        buffer,
        streams: present,
        topology: desc.topology,
        counts,
        room,
        idle_frames: 0,
        targets,
        extent: extent.unwrap_or_else(|| Extent::of(mesh)),
    };
    new.idle_frames = kept.filter(|_| new.is_roomy()).map_or(0, |old| old.idle_frames);

    for (stream, bytes) in streams(&desc).into_iter().enumerate() {
        let (pending, start, stride) =
            (std::mem::take(&mut mesh.pending[stream]), new.place(stream).start, STRIDES[stream]);
        match kept {
            Some(_) => pending.into_iter().for_each(|range| {
                upload.write(
                    &new.buffer,
                    start + (range.start * stride) as u64,
                    &bytes[range.start * stride..range.end * stride],
                )
            }),
            None => upload.write(&new.buffer, start, bytes),
        }
    }
    new
}

fn upload_targets(desc: &MeshDesc, layouts: &Layouts, upload: &mut Upload) -> (wgpu::Buffer, wgpu::BindGroup) {
    let vertices = desc.positions.len();
    let offsets = desc.targets.iter().flat_map(|target| {
        (0..vertices)
            .map(|at| [&target.positions, &target.normals].map(|list| list.get(at).copied().unwrap_or_default()))
    });
    let buffer = upload.buffer((8 + vertices * desc.targets.len() * MORPH_STRIDE) as u64, BufferUsages::STORAGE);
    upload.write(&buffer, 0, &[vertices as u32, desc.targets.len() as u32]);
    upload.write(&buffer, 8, &offsets.collect::<Vec<[Vec3; 2]>>());
    let group = bind(upload.device, &layouts.targets, [buffer.as_entire_binding()]);
    (buffer, group)
}
