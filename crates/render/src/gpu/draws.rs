//! From what a frustum holds to draw calls: one for all the instances of each look, and blended ones from back to
//! front.

use std::ops::Range;

use ridge_data::{InstanceHandle, Mat4, Topology, Vec4};

use super::culling::Frustum;
use super::instances::Look;
use super::materials::Traits;
use super::pipelines::{Key, Layouts, Pass, Pipelines, bind};
use super::scene::Scene;
use super::upload::{Elastic, Upload};
use crate::mesh::INDICES;

/// `Eye` in `vertex.wgsl`, as far apart as any device needs dynamic offsets to be.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Eye {
    pub clip_from_world: Mat4,
    pub position: Vec4,
    /// The time, and then padding.
    rest: [Vec4; 11],
}

impl Eye {
    pub fn new(clip_from_world: Mat4, position: Vec4) -> Self {
        Self { clip_from_world, position, rest: [Vec4::ZERO; 11] }
    }
}

pub(super) struct Draw {
    pipeline: wgpu::RenderPipeline,
    look: Look,
    pub blended: bool,
    /// In the list of drawn slots.
    turns: Range<u32>,
}

/// The draws of some passes, each from its own eye, and the buffers that they read.
pub(super) struct Draws {
    pub passes: Vec<Vec<Draw>>,
    eyes: Vec<Eye>,
    slots: Vec<u32>,
    eye_buffer: Elastic,
    slot_buffer: Elastic,
    /// What the buffers hold.
    sent: (Vec<Eye>, Vec<u32>),
    group: Option<([wgpu::Buffer; 4], wgpu::BindGroup)>,
    /// For each look, its instances in view. It is empty between passes.
    buckets: Vec<Vec<InstanceHandle>>,
}

impl Draws {
    pub fn new(device: &wgpu::Device) -> Self {
        let (passes, eyes, slots, sent, group, buckets) = Default::default();
        let [eye_buffer, slot_buffer] =
            [wgpu::BufferUsages::UNIFORM, wgpu::BufferUsages::STORAGE].map(|usage| Elastic::new(device, usage));
        Self { passes, eyes, slots, eye_buffer, slot_buffer, sent, group, buckets }
    }

    pub fn clear(&mut self) {
        self.passes.clear();
        self.eyes.clear();
        self.slots.clear();
    }

    pub fn bytes(&self) -> u64 {
        self.eye_buffer.buffer.size() + self.slot_buffer.buffer.size()
    }

    /// Culls for one more pass, and returns how many instances that draws.
    pub fn add_pass(
        &mut self,
        pass: Pass,
        eye: Eye,
        scene: &Scene,
        pipelines: &mut Pipelines,
        upload: &mut Upload,
    ) -> usize {
        let (instances, first, mut seen) = (&scene.instances, self.slots.len(), Vec::new());
        self.buckets.resize(instances.looks.len(), Vec::new());
        upload.stats.bounds_tested += instances.space.search(&Frustum::new(eye.clip_from_world), |instance| {
            let look = instances.look_of(instance) as usize;
            seen.extend(self.buckets[look].is_empty().then_some(look));
            self.buckets[look].push(instance);
        });
        let keyed = seen
            .iter()
            .map(|&number| (instances.looks[number].0, number))
            .filter_map(|(look, number)| Some((key(pass, look, scene)?, look, number)));
        let mut keyed: Vec<_> = keyed.collect();
        keyed.sort_unstable_by_key(|&(key, look, _)| (key, look.material, look.mesh));

        let (mut draws, mut blended) = (Vec::new(), Vec::new());
        for (key, look, number) in keyed {
            let (pipeline, members, start) =
                (pipelines.get(key, upload.device), &mut self.buckets[number], self.slots.len() as u32);
            if key.traits.blended {
                // Before the division by `w`, depth falls steadily with distance, also behind the eye.
                let nearness =
                    |instance| eye.clip_from_world.row(2).truncate().dot(instances.space.center_of(instance));
                blended.extend(members.iter().map(|&instance| (nearness(instance), instance, look, pipeline.clone())));
            } else {
                // In slot order, so that the picture does not depend on which instances have lately moved.
                self.slots.extend(members.iter().map(|instance| instance.slot() as u32));
                self.slots[start as usize..].sort_unstable();
                draws.push(Draw { pipeline, look, blended: false, turns: start..self.slots.len() as u32 });
            }
        }
        blended.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for run in blended.chunk_by(|a, b| a.2 == b.2) {
            let start = self.slots.len() as u32;
            self.slots.extend(run.iter().map(|entry| entry.1.slot() as u32));
            draws.push(Draw {
                pipeline: run[0].3.clone(),
                look: run[0].2,
                blended: true,
                turns: start..self.slots.len() as u32,
            });
        }
        seen.into_iter().for_each(|look| self.buckets[look].clear());
        self.passes.push(draws);
        self.eyes.push(eye);
        self.slots.len() - first
    }

    /// Uploads what differs from the last time.
    pub fn send(&mut self, scene: &Scene, layouts: &Layouts, upload: &mut Upload) {
        self.eyes.iter_mut().for_each(|eye| eye.rest[0].x = scene.time);
        if self.sent.0 != self.eyes {
            self.eye_buffer.fill(&self.eyes, upload);
            self.sent.0.clone_from(&self.eyes);
        }
        if self.sent.1 != self.slots {
            self.slot_buffer.fill(&self.slots, upload);
            self.sent.1.clone_from(&self.slots);
        }
        let buffers = [&self.eye_buffer, &scene.instances.buffer, &self.slot_buffer, &scene.skeletons.buffer]
            .map(|elastic| elastic.buffer.clone());
        if self.group.as_ref().is_none_or(|group| group.0 != buffers) {
            let one_eye = wgpu::BufferBinding {
                buffer: &buffers[0],
                offset: 0,
                size: wgpu::BufferSize::new(size_of::<Eye>() as u64),
            };
            let resources = [wgpu::BindingResource::Buffer(one_eye)]
                .into_iter()
                .chain(buffers[1..].iter().map(wgpu::Buffer::as_entire_binding));
            self.group = Some((buffers.clone(), bind(upload.device, &layouts.geometry, resources)));
        }
    }

    /// Records those of a pass's draws that are `wanted`, and returns how many those are.
    pub fn record(
        &self,
        number: usize,
        wanted: impl Fn(&Draw) -> bool,
        scene: &Scene,
        pass: &mut wgpu::RenderPass,
    ) -> usize {
        pass.set_bind_group(0, self.group.as_ref().map(|group| &group.1), &[(number * size_of::<Eye>()) as u32]);
        let (mut last, mut count, mut zeroed) = (None::<&Draw>, 0, 0u16);
        for (draw, mesh) in self.passes[number]
            .iter()
            .filter(|draw| wanted(draw))
            .filter_map(|draw| Some((draw, scene.meshes.table.get(draw.look.mesh)?)))
        {
            if last.is_none_or(|last| last.pipeline != draw.pipeline) {
                pass.set_pipeline(&draw.pipeline);
            }
            pass.set_bind_group(1, &scene.materials.get(draw.look.material).group, &[]);
            if last.is_none_or(|last| last.look.mesh != draw.look.mesh) {
                pass.set_bind_group(
                    2,
                    mesh.targets.as_ref().map_or(&scene.meshes.no_targets, |targets| &targets.1),
                    &[],
                );
                for stream in (0..INDICES).filter(|&stream| mesh.has(stream) || zeroed >> stream & 1 == 0) {
                    let source = if mesh.has(stream) {
                        mesh.buffer.slice(mesh.place(stream))
                    } else {
                        scene.meshes.zeros.slice(..)
                    };
                    pass.set_vertex_buffer(stream as u32, source);
                }
                zeroed = !mesh.streams;
                if mesh.has(INDICES) {
                    pass.set_index_buffer(mesh.buffer.slice(mesh.place(INDICES)), wgpu::IndexFormat::Uint32);
                }
            }
            match mesh.has(INDICES) {
                true => pass.draw_indexed(0..mesh.elements(), 0, draw.turns.clone()),
                false => pass.draw(0..mesh.elements(), draw.turns.clone()),
            }
            (last, count) = (Some(draw), count + 1);
        }
        count
    }
}

/// The pipeline for a look in a pass, if it is drawn in that pass.
fn key(pass: Pass, look: Look, scene: &Scene) -> Option<Key> {
    let (mesh, traits) = (scene.meshes.table.get(look.mesh)?, scene.materials.get(look.material).traits);
    let key = Key { pass, traits, streams: mesh.streams, topology: mesh.topology, mirrored: look.mirrored };
    if pass != Pass::Shadow {
        return Some(key);
    }
    // A wall with one side blocks the light from both, and solid casters need nothing else of their materials.
    let traits = Traits { double_sided: true, ..if traits.masked { traits } else { Traits::default() } };
    (look.casts_shadows && !key.traits.blended && mesh.topology == Topology::Triangles).then_some(Key {
        traits,
        mirrored: false,
        ..key
    })
}
