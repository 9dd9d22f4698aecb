//! From what a frustum holds to draw calls: one for all the instances of each batch, and blended ones from back to
//! front.

use std::ops::Range;

use ridge_data::{InstanceHandle, Mat4, Topology, Vec4};
use wgpu::BufferUsages;

use super::bindings::{BindGroupLayouts, DEFORMATION_GROUP, GEOMETRY_GROUP, MATERIAL_GROUP, create_bind_group};
use super::culling::Frustum;
use super::growable_buffer::GrowableBuffer;
use super::instances::BatchKey;
use super::materials::MaterialFeatures;
use super::meshes::{GpuMesh, GpuMeshes};
use super::pipelines::{PassKind, PipelineCache, PipelineKey};
use super::scene::GpuScene;
use super::upload::Upload;
use crate::streams::{MeshStream, StreamSet};

/// `Eye` in `vertex.wgsl`, padded to 256 bytes, which is the most that a device needs between dynamic offsets.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct EyeUniform {
    clip_from_world: Mat4,
    position: Vec4,
    /// The time is in `x`.
    time: Vec4,
    padding: [Vec4; 10],
}

impl EyeUniform {
    pub fn new(clip_from_world: Mat4, position: Vec4) -> Self {
        Self { clip_from_world, position, time: Vec4::ZERO, padding: [Vec4::ZERO; 10] }
    }
}

pub(super) struct DrawCall {
    pipeline: wgpu::RenderPipeline,
    batch: BatchKey,
    pub blended: bool,
    /// A range of [`DrawLists::slots`].
    instances: Range<u32>,
}

/// A visible instance of a blended material, before those are sorted.
struct BlendedInstance {
    /// This is greater nearer to the eye.
    depth: f32,
    handle: InstanceHandle,
    batch: BatchKey,
    pipeline: wgpu::RenderPipeline,
}

/// A bind group, with the buffers that it was made from.
struct GeometryBindGroup {
    buffers: [wgpu::Buffer; 4],
    group: wgpu::BindGroup,
}

/// The draw calls of some passes, each from its own eye, and the buffers that they read.
pub(super) struct DrawLists {
    passes: Vec<Vec<DrawCall>>,
    eyes: Vec<EyeUniform>,
    /// The slots of the instances that are drawn, in the order of the passes and their calls.
    slots: Vec<u32>,
    eye_buffer: GrowableBuffer,
    slot_buffer: GrowableBuffer,
    uploaded_eyes: Vec<EyeUniform>,
    uploaded_slots: Vec<u32>,
    geometry: Option<GeometryBindGroup>,
    /// For each batch, its instances in view. The lists are empty between passes.
    visible: Vec<Vec<InstanceHandle>>,
}

impl DrawLists {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            passes: Vec::new(),
            eyes: Vec::new(),
            slots: Vec::new(),
            eye_buffer: GrowableBuffer::new(device, BufferUsages::UNIFORM),
            slot_buffer: GrowableBuffer::new(device, BufferUsages::STORAGE),
            uploaded_eyes: Vec::new(),
            uploaded_slots: Vec::new(),
            geometry: None,
            visible: Vec::new(),
        }
    }

    pub fn clear(&mut self) {
        self.passes.clear();
        self.eyes.clear();
        self.slots.clear();
    }

    pub fn bytes(&self) -> u64 {
        self.eye_buffer.bytes() + self.slot_buffer.bytes()
    }

    /// Culls for one more pass, and returns how many instances that draws.
    pub fn add_pass(
        &mut self,
        pass: PassKind,
        eye: EyeUniform,
        scene: &GpuScene,
        pipelines: &mut PipelineCache,
        upload: &mut Upload,
    ) -> usize {
        let slots_before = self.slots.len();
        let visible_batches = self.cull(&eye, scene, upload);
        let mut sorted = Vec::with_capacity(visible_batches.len());
        for &index in &visible_batches {
            let batch = scene.instances.batches[index].key;
            if let Some(key) = pipeline_key(pass, batch, scene) {
                sorted.push((key, batch, index));
            }
        }
        sorted.sort_unstable_by_key(|&(key, batch, _)| (key, batch.material, batch.mesh));

        let mut calls = Vec::new();
        let mut blended = Vec::new();
        // Before the division by `w`, depth falls steadily with distance, also behind the eye.
        let depth_axis = eye.clip_from_world.row(2).truncate();
        for (key, batch, index) in sorted {
            let pipeline = pipelines.get(key, upload.device);
            if key.material.blended {
                for &handle in &self.visible[index] {
                    let depth = depth_axis.dot(scene.instances.culling.center_of(handle));
                    blended.push(BlendedInstance { depth, handle, batch, pipeline: pipeline.clone() });
                }
            } else {
                let start = self.slots.len();
                self.slots.extend(self.visible[index].iter().map(|handle| handle.slot() as u32));
                // Slot order keeps the picture from depending on which instances have lately moved.
                self.slots[start..].sort_unstable();
                let instances = start as u32..self.slots.len() as u32;
                calls.push(DrawCall { pipeline, batch, blended: false, instances });
            }
        }
        self.add_blended(blended, &mut calls);

        for index in visible_batches {
            self.visible[index].clear();
        }
        self.passes.push(calls);
        self.eyes.push(eye);
        self.slots.len() - slots_before
    }

    /// Fills `visible`, and returns the indices of the batches that have an instance in view.
    fn cull(&mut self, eye: &EyeUniform, scene: &GpuScene, upload: &mut Upload) -> Vec<usize> {
        let mut visible_batches = Vec::new();
        self.visible.resize(scene.instances.batches.len(), Vec::new());
        upload.stats.bounds_tested += scene.instances.culling.search(&Frustum::new(eye.clip_from_world), |instance| {
            let batch = scene.instances.batch_of(instance);
            if self.visible[batch].is_empty() {
                visible_batches.push(batch);
            }
            self.visible[batch].push(instance);
        });
        visible_batches
    }

    /// Sorts from back to front, and makes one call for each run of instances that share a batch.
    fn add_blended(&mut self, mut blended: Vec<BlendedInstance>, calls: &mut Vec<DrawCall>) {
        blended.sort_unstable_by(|a, b| a.depth.total_cmp(&b.depth).then(a.handle.cmp(&b.handle)));
        for run in blended.chunk_by(|a, b| a.batch == b.batch) {
            let start = self.slots.len() as u32;
            self.slots.extend(run.iter().map(|instance| instance.handle.slot() as u32));
            let instances = start..self.slots.len() as u32;
            calls.push(DrawCall { pipeline: run[0].pipeline.clone(), batch: run[0].batch, blended: true, instances });
        }
    }

    /// Uploads what differs from the last time.
    pub fn upload(&mut self, scene: &GpuScene, layouts: &BindGroupLayouts, upload: &mut Upload) {
        for eye in &mut self.eyes {
            eye.time.x = scene.time;
        }
        if self.uploaded_eyes != self.eyes {
            self.eye_buffer.fill(&self.eyes, upload);
            self.uploaded_eyes.clone_from(&self.eyes);
        }
        if self.uploaded_slots != self.slots {
            self.slot_buffer.fill(&self.slots, upload);
            self.uploaded_slots.clone_from(&self.slots);
        }
        let buffers = [&self.eye_buffer, &scene.instances.buffer, &self.slot_buffer, &scene.skeletons.buffer]
            .map(|buffer| buffer.raw().clone());
        if self.geometry.as_ref().is_some_and(|geometry| geometry.buffers == buffers) {
            return;
        }
        let [eyes, instances, slots, skeletons] = &buffers;
        let size = wgpu::BufferSize::new(size_of::<EyeUniform>() as u64);
        let resources = [
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: eyes, offset: 0, size }),
            instances.as_entire_binding(),
            slots.as_entire_binding(),
            skeletons.as_entire_binding(),
        ];
        let group = create_bind_group(upload.device, &layouts.geometry, resources);
        self.geometry = Some(GeometryBindGroup { buffers, group });
    }

    /// Records those of a pass's calls that are `wanted`, and returns how many those are.
    pub fn record(
        &self,
        pass_index: usize,
        wanted: impl Fn(&DrawCall) -> bool,
        scene: &GpuScene,
        pass: &mut wgpu::RenderPass,
    ) -> usize {
        let eye_offset = (pass_index * size_of::<EyeUniform>()) as u32;
        pass.set_bind_group(GEOMETRY_GROUP, self.geometry.as_ref().map(|geometry| &geometry.group), &[eye_offset]);
        let mut bound_pipeline = None;
        let mut bound_mesh = None;
        let mut bound_streams = None;
        let mut count = 0;
        for call in self.passes[pass_index].iter().filter(|call| wanted(call)) {
            let Some(mesh) = scene.meshes.table.get(call.batch.mesh) else { continue };
            if bound_pipeline != Some(&call.pipeline) {
                pass.set_pipeline(&call.pipeline);
                bound_pipeline = Some(&call.pipeline);
            }
            pass.set_bind_group(MATERIAL_GROUP, &scene.materials.get(call.batch.material).group, &[]);
            if bound_mesh != Some(call.batch.mesh) {
                bind_mesh(mesh, bound_streams, &scene.meshes, pass);
                bound_mesh = Some(call.batch.mesh);
                bound_streams = Some(mesh.streams);
            }
            if mesh.is_indexed() {
                pass.draw_indexed(0..mesh.drawn_elements(), 0, call.instances.clone());
            } else {
                pass.draw(0..mesh.drawn_elements(), call.instances.clone());
            }
            count += 1;
        }
        count
    }
}

/// Binds a mesh's buffers, and zeros for the streams that it lacks. `previous` is the streams of the mesh before it.
fn bind_mesh(mesh: &GpuMesh, previous: Option<StreamSet>, meshes: &GpuMeshes, pass: &mut wgpu::RenderPass) {
    let deformation = mesh.deformation.as_ref().map_or(&meshes.no_deformation, |deformation| &deformation.group);
    pass.set_bind_group(DEFORMATION_GROUP, deformation, &[]);
    for stream in MeshStream::VERTEX {
        let zeros_are_bound = previous.is_some_and(|previous| !previous.contains(stream));
        if mesh.streams.contains(stream) {
            pass.set_vertex_buffer(stream as u32, mesh.buffer.slice(mesh.byte_range(stream)));
        } else if !zeros_are_bound {
            pass.set_vertex_buffer(stream as u32, meshes.zeros.slice(..));
        }
    }
    if mesh.is_indexed() {
        pass.set_index_buffer(mesh.buffer.slice(mesh.byte_range(MeshStream::Indices)), wgpu::IndexFormat::Uint32);
    }
}

/// The pipeline for a batch in a pass, if it is drawn in that pass.
fn pipeline_key(pass: PassKind, batch: BatchKey, scene: &GpuScene) -> Option<PipelineKey> {
    let mesh = scene.meshes.table.get(batch.mesh)?;
    let mut key = PipelineKey {
        pass,
        material: scene.materials.get(batch.material).features,
        deformation: mesh.deformation_layout(),
        streams: mesh.streams,
        topology: mesh.topology,
        mirrored: batch.mirrored,
    };
    if pass == PassKind::Shadow {
        if !batch.casts_shadows || key.material.blended || mesh.topology != Topology::Triangles {
            return None;
        }
        // Opaque casters need nothing of their materials, and a one-sided wall blocks the light from both sides.
        if !key.material.masked {
            key.material = MaterialFeatures::default();
        }
        key.material.double_sided = true;
        key.mirrored = false;
    }
    Some(key)
}
