//! Instances live in one buffer, each at its slot, and are written only when they change.

use std::collections::BTreeSet;

use bytemuck::Zeroable;
use half::f16;
use ridge_data::{Bounds, InstanceHandle, MaterialHandle, MeshHandle, SkeletonHandle, kind};
use ridge_handle::{Cursor, SideTable};
use rustc_hash::FxHashMap;

use super::culling::CullingIndex;
use super::formats::InstanceRecord;
use super::growable_buffer::GrowableBuffer;
use super::meshes::GpuMeshes;
use super::skeletons::{GpuSkeletons, matrix_rows};
use super::upload::Upload;
use crate::instance::InstanceDesc;
use crate::stage_lock::StageTables;

/// What instances must share to be drawn in one call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BatchKey {
    pub mesh: MeshHandle,
    pub material: MaterialHandle,
    /// The transform is a reflection, so the triangles wind the other way.
    pub mirrored: bool,
    pub casts_shadows: bool,
}

impl BatchKey {
    #[inline]
    fn of(desc: &InstanceDesc) -> Self {
        let mirrored = desc.transform.matrix3.determinant() < 0.0;
        Self { mesh: desc.mesh, material: desc.material, mirrored, casts_shadows: desc.casts_shadows }
    }
}

pub(super) struct InstanceBatch {
    pub key: BatchKey,
    members: Vec<InstanceHandle>,
}

/// The batch and the skeleton that an instance is listed under.
#[derive(Clone, Copy)]
struct BatchMembership {
    batch: u32,
    index_in_batch: u32,
    skeleton: Option<SkeletonHandle>,
}

/// What an instance's record and bounds are derived from.
#[derive(Clone, Copy)]
pub(super) struct InstanceSources<'a> {
    pub stage: &'a StageTables,
    pub meshes: &'a GpuMeshes,
    pub skeletons: &'a GpuSkeletons,
}

impl InstanceSources<'_> {
    /// The instance's box in the world, or `None` if it draws nothing.
    #[inline]
    fn world_bounds(&self, desc: &InstanceDesc) -> Option<Bounds> {
        let mesh = self.meshes.table.get(desc.mesh)?;
        if !desc.visible || mesh.drawn_elements() == 0 {
            return None;
        }
        let skeleton = desc.skeleton.and_then(|skeleton| self.stage.skeletons.find(skeleton));
        Some(mesh.bounds.posed(skeleton)?.transformed(&desc.transform))
    }

    #[inline]
    fn record(&self, desc: &InstanceDesc) -> InstanceRecord {
        InstanceRecord {
            rows: matrix_rows(&desc.transform),
            tint: desc.tint.to_array().map(f16::from_f32),
            skeleton_offset: desc.skeleton.map_or(0, |skeleton| self.skeletons.offset_of(skeleton)),
            is_written: 1,
        }
    }
}

pub(super) struct GpuInstances {
    memberships: SideTable<BatchMembership, kind::Instance>,
    /// What `buffer` holds.
    records: Vec<InstanceRecord>,
    pub buffer: GrowableBuffer,
    pub culling: CullingIndex,
    /// A batch with no members is listed in `free_batches`.
    pub batches: Vec<InstanceBatch>,
    free_batches: Vec<u32>,
    batch_by_key: FxHashMap<BatchKey, u32>,
    batches_by_mesh: BTreeSet<(MeshHandle, u32)>,
    instances_by_skeleton: BTreeSet<(SkeletonHandle, InstanceHandle)>,
    cursor: Cursor,
}

impl GpuInstances {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            memberships: SideTable::new(),
            records: Vec::new(),
            buffer: GrowableBuffer::new(device, wgpu::BufferUsages::STORAGE),
            culling: CullingIndex::default(),
            batches: Vec::new(),
            free_batches: Vec::new(),
            batch_by_key: FxHashMap::default(),
            batches_by_mesh: BTreeSet::new(),
            instances_by_skeleton: BTreeSet::new(),
            cursor: Cursor::default(),
        }
    }

    pub fn at_slot(&self, slot: usize) -> Option<InstanceHandle> {
        self.memberships.at_slot(slot).map(|(handle, _)| handle)
    }

    /// The index in `batches` of an instance that culling found.
    #[inline]
    pub fn batch_of(&self, instance: InstanceHandle) -> usize {
        self.memberships.get(instance).expect("every instance in the culling index has a batch").batch as usize
    }

    /// Returns whether any instance has changed.
    pub fn sync(
        &mut self,
        sources: InstanceSources,
        reshaped_meshes: &[MeshHandle],
        changed_skeletons: &[SkeletonHandle],
        upload: &mut Upload,
    ) -> bool {
        let dirty_slots = self.dirty_slots(sources.stage, reshaped_meshes, changed_skeletons);
        let mut slots_to_upload = Vec::with_capacity(dirty_slots.len());
        for &slot in &dirty_slots {
            if self.sync_slot(slot, sources) {
                slots_to_upload.push(slot);
            }
        }
        while !self.records.is_empty() && self.at_slot(self.records.len() - 1).is_none() {
            self.records.pop();
        }
        self.culling.end_frame();

        let bytes_before = upload.stats.bytes_uploaded;
        self.buffer.patch(&self.records, slots_to_upload.into_iter().map(|slot| slot..slot + 1), upload);
        upload.stats.instance_bytes_uploaded += upload.stats.bytes_uploaded - bytes_before;
        !dirty_slots.is_empty()
    }

    /// The ascending slots of the instances that were edited, or whose mesh or skeleton was.
    fn dirty_slots(
        &mut self,
        stage: &StageTables,
        reshaped_meshes: &[MeshHandle],
        changed_skeletons: &[SkeletonHandle],
    ) -> Vec<usize> {
        let mut slots: Vec<usize> = stage.instances.changes(&mut self.cursor).map(|change| change.slot).collect();
        let edited = slots.len();
        for &mesh in reshaped_meshes {
            for &(_, batch) in self.batches_by_mesh.range((mesh, 0)..=(mesh, u32::MAX)) {
                slots.extend(self.batches[batch as usize].members.iter().map(|instance| instance.slot()));
            }
        }
        for &skeleton in changed_skeletons {
            let from_skeleton = self.instances_by_skeleton.range((skeleton, InstanceHandle::NULL)..);
            let users = from_skeleton.take_while(|(used, _)| *used == skeleton);
            slots.extend(users.map(|(_, instance)| instance.slot()));
        }
        if slots.len() > edited {
            slots.sort_unstable();
            slots.dedup();
        }
        slots
    }

    /// Updates a slot's batch, bounds and record, and returns whether the record has to be uploaded.
    #[inline]
    fn sync_slot(&mut self, slot: usize, sources: InstanceSources) -> bool {
        let Some((handle, desc)) = sources.stage.instances.at_slot(slot) else {
            self.unregister(slot);
            return false;
        };
        let key = BatchKey::of(desc);
        let is_registered = self
            .memberships
            .get(handle)
            .is_some_and(|old| self.batches[old.batch as usize].key == key && old.skeleton == desc.skeleton);
        if !is_registered {
            self.unregister(slot);
            self.register(handle, key, desc.skeleton);
        }
        match sources.world_bounds(desc) {
            Some(bounds) => self.culling.set(handle, bounds),
            None => self.culling.remove(handle),
        }

        if self.records.len() <= slot {
            self.records.resize(slot + 1, InstanceRecord::zeroed());
        }
        let record = sources.record(desc);
        std::mem::replace(&mut self.records[slot], record) != record
    }

    /// Lists an instance under its batch and its skeleton.
    fn register(&mut self, handle: InstanceHandle, key: BatchKey, skeleton: Option<SkeletonHandle>) {
        let batch = match self.batch_by_key.get(&key) {
            Some(&batch) => batch,
            None => self.create_batch(key),
        };
        let members = &mut self.batches[batch as usize].members;
        let membership = BatchMembership { batch, index_in_batch: members.len() as u32, skeleton };
        members.push(handle);
        self.memberships.insert(handle, membership).expect("a table's handle is not null");
        if let Some(skeleton) = skeleton {
            self.instances_by_skeleton.insert((skeleton, handle));
        }
    }

    /// Takes whichever instance was last in a slot out of every list.
    fn unregister(&mut self, slot: usize) {
        let Some((handle, membership)) = self.memberships.take_slot(slot) else { return };
        self.culling.remove(handle);
        if let Some(skeleton) = membership.skeleton {
            self.instances_by_skeleton.remove(&(skeleton, handle));
        }
        let members = &mut self.batches[membership.batch as usize].members;
        members.swap_remove(membership.index_in_batch as usize);
        if let Some(&swapped) = members.get(membership.index_in_batch as usize) {
            let swapped = self.memberships.get_mut(swapped).expect("every member of a batch has a membership");
            swapped.index_in_batch = membership.index_in_batch;
        } else if members.is_empty() {
            self.free_batch(membership.batch);
        }
    }

    fn create_batch(&mut self, key: BatchKey) -> u32 {
        let index = if let Some(index) = self.free_batches.pop() {
            self.batches[index as usize].key = key;
            index
        } else {
            self.batches.push(InstanceBatch { key, members: Vec::new() });
            self.batches.len() as u32 - 1
        };
        self.batch_by_key.insert(key, index);
        self.batches_by_mesh.insert((key.mesh, index));
        index
    }

    fn free_batch(&mut self, index: u32) {
        let batch = &mut self.batches[index as usize];
        batch.members.shrink_to_fit();
        self.batch_by_key.remove(&batch.key);
        self.batches_by_mesh.remove(&(batch.key.mesh, index));
        self.free_batches.push(index);
    }
}
