//! Instances live in one buffer, each at its slot, and are written only when they change.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use half::f16;
use ridge_data::{InstanceHandle, MaterialHandle, MeshHandle, SkeletonHandle, Vec4, kind};
use ridge_handle::{Cursor, SideTable};
use rustc_hash::FxHashMap;

use super::culling::Space;
use super::meshes::Meshes;
use super::skeletons::{Skeletons, rows};
use super::upload::{Elastic, Upload};
use crate::InstanceDesc;
use crate::stage_lock::StageTables;

pub(crate) const INSTANCE_BYTES: u64 = size_of::<Record>() as u64;

/// `Instance` in `vertex.wgsl`.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Record {
    rows: [Vec4; 3],
    tint: [f16; 4],
    skeleton: u32,
    padding: u32,
}

/// What instances must share to be drawn in one call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Look {
    pub mesh: MeshHandle,
    pub material: MaterialHandle,
    /// Its triangles wind the other way.
    pub mirrored: bool,
    pub casts_shadows: bool,
}

#[derive(Clone, Copy)]
struct Known {
    look: u32,
    skeleton: Option<SkeletonHandle>,
    /// Its place among the members of its look.
    rank: u32,
}

pub(super) struct Instances {
    known: SideTable<Known, kind::Instance>,
    records: Vec<Record>,
    pub buffer: Elastic,
    pub space: Space,
    /// Each look with its instances. One with none is in `spare_looks`.
    pub looks: Vec<(Look, Vec<InstanceHandle>)>,
    look_numbers: FxHashMap<Look, u32>,
    spare_looks: Vec<u32>,
    looks_by_mesh: BTreeSet<(MeshHandle, u32)>,
    by_skeleton: BTreeSet<(SkeletonHandle, InstanceHandle)>,
    seen: Cursor,
}

impl Instances {
    pub fn new(device: &wgpu::Device) -> Self {
        let (known, records, space, looks, look_numbers, spare_looks, looks_by_mesh, by_skeleton, seen) =
            Default::default();
        let buffer = Elastic::new(device, wgpu::BufferUsages::STORAGE);
        Self { known, records, buffer, space, looks, look_numbers, spare_looks, looks_by_mesh, by_skeleton, seen }
    }

    pub fn at_slot(&self, slot: usize) -> Option<InstanceHandle> {
        self.known.at_slot(slot).map(|(handle, _)| handle)
    }

    #[inline]
    pub fn look_of(&self, instance: InstanceHandle) -> u32 {
        self.known.get(instance).expect("what is in the space is known").look
    }

    /// Returns whether anything has changed.
    pub fn follow(
        &mut self,
        stage: &StageTables,
        (meshes, reshaped): (&Meshes, &[MeshHandle]),
        (skeletons, posed): (&Skeletons, &[SkeletonHandle]),
        upload: &mut Upload,
    ) -> bool {
        let mut slots: Vec<usize> = stage.instances.changes(&mut self.seen).map(|change| change.slot).collect();
        let written = slots.len();
        for &mesh in reshaped {
            let looks = self.looks_by_mesh.range((mesh, 0)..=(mesh, u32::MAX));
            slots.extend(looks.flat_map(|&(_, look)| &self.looks[look as usize].1).map(|instance| instance.slot()));
        }
        for &skeleton in posed {
            let users =
                self.by_skeleton.range((skeleton, InstanceHandle::NULL)..).take_while(|user| user.0 == skeleton);
            slots.extend(users.map(|user| user.1.slot()));
        }
        if slots.len() > written {
            slots.sort_unstable();
            slots.dedup();
        }

        let changed = !slots.is_empty();
        slots.retain(|&slot| {
            let now = stage.instances.at_slot(slot);
            self.enrol(slot, now);
            let Some((handle, desc)) = now else { return false };
            let skeleton = desc.skeleton.and_then(|skeleton| stage.skeletons.find(skeleton));
            let mesh = meshes.table.get(desc.mesh).filter(|mesh| desc.visible && mesh.elements() > 0);
            self.space.set(
                handle,
                mesh.and_then(|mesh| mesh.extent.posed(skeleton)).map(|bounds| bounds.transformed(&desc.transform)),
            );

            let skeleton = desc.skeleton.map_or(0, |skeleton| skeletons.start(skeleton));
            let record = Record {
                rows: rows(&desc.transform),
                tint: desc.tint.to_array().map(f16::from_f32),
                skeleton,
                padding: 1,
            };
            self.records.resize(self.records.len().max(slot + 1), Record::zeroed());
            std::mem::replace(&mut self.records[slot], record) != record
        });
        while self.records.len().checked_sub(1).is_some_and(|last| self.known.at_slot(last).is_none()) {
            self.records.pop();
        }
        self.space.end_frame();

        let uploaded = upload.stats.bytes_uploaded;
        self.buffer.patch(&self.records, slots.into_iter().map(|slot| slot..slot + 1), upload);
        upload.stats.instance_bytes_uploaded += upload.stats.bytes_uploaded - uploaded;
        changed
    }

    /// Keeps the lists of who has which look and skeleton true for one slot.
    #[inline]
    fn enrol(&mut self, slot: usize, now: Option<(InstanceHandle, &InstanceDesc)>) {
        let now = now.map(|(handle, desc)| {
            let mirrored = desc.transform.matrix3.determinant() < 0.0;
            (
                handle,
                Look { mesh: desc.mesh, material: desc.material, mirrored, casts_shadows: desc.casts_shadows },
                desc.skeleton,
            )
        });
        if now
            == self
                .known
                .at_slot(slot)
                .map(|(handle, known)| (handle, self.looks[known.look as usize].0, known.skeleton))
        {
            return;
        }
        if let Some((handle, known)) = self.known.take_slot(slot) {
            self.space.set(handle, None);
            known.skeleton.map(|skeleton| self.by_skeleton.remove(&(skeleton, handle)));
            let (look, members) = &mut self.looks[known.look as usize];
            members.swap_remove(known.rank as usize);
            if let Some(moved) = members.get(known.rank as usize).and_then(|&moved| self.known.get_mut(moved)) {
                moved.rank = known.rank;
            } else if members.is_empty() {
                *members = Vec::new();
                self.look_numbers.remove(look);
                self.looks_by_mesh.remove(&(look.mesh, known.look));
                self.spare_looks.push(known.look);
            }
        }
        if let Some((handle, look, skeleton)) = now {
            let number = *self.look_numbers.entry(look).or_insert_with(|| {
                let number = self.spare_looks.pop().unwrap_or(self.looks.len() as u32);
                self.looks.resize(self.looks.len().max(number as usize + 1), (look, Vec::new()));
                self.looks[number as usize].0 = look;
                self.looks_by_mesh.insert((look.mesh, number));
                number
            });
            let members = &mut self.looks[number as usize].1;
            let _ = self.known.insert(handle, Known { look: number, skeleton, rank: members.len() as u32 });
            members.push(handle);
            self.by_skeleton.extend(skeleton.map(|skeleton| (skeleton, handle)));
        }
    }
}
