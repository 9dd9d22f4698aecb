//! Finding the instances in view, at a cost set by what is in view and what is moving.
//!
//! Instances at rest are in a bounding volume tree. One that moves leaves the tree for a plain list, where moving again
//! costs nothing, and goes back when it has been still for some frames.

use std::cell::Cell;

use ridge_data::{Bounds, BoundsTree, InstanceHandle, Mat4, Vec3, Vec4, kind};
use ridge_handle::SideTable;

/// This is more than the frames between two steps of a simulation, on a fast display.
const FRAMES_TO_REST: u32 = 8;

#[derive(Clone, Copy)]
enum CullingSlot {
    /// The instance is in the tree, with these bounds.
    Resting(Bounds),
    /// The instance is at this index of the moving list.
    Moving(u32),
}

#[derive(Clone, Copy)]
struct MovingInstance {
    handle: InstanceHandle,
    bounds: Bounds,
    still_frames: u32,
}

/// The world-space bounds of every instance that can be seen.
#[derive(Default)]
pub(super) struct CullingIndex {
    slots: SideTable<CullingSlot, kind::Instance>,
    resting: BoundsTree<kind::Instance>,
    moving: Vec<MovingInstance>,
    pub count: usize,
}

impl CullingIndex {
    /// Adds or moves an instance.
    #[inline]
    pub fn set(&mut self, handle: InstanceHandle, bounds: Bounds) {
        let moved = MovingInstance { handle, bounds, still_frames: 0 };
        match self.slots.get(handle).copied() {
            Some(CullingSlot::Moving(index)) => self.moving[index as usize] = moved,
            Some(CullingSlot::Resting(old)) if old == bounds => {}
            Some(CullingSlot::Resting(old)) => {
                self.resting.remove(handle, old);
                self.set_slot(handle, CullingSlot::Moving(self.moving.len() as u32));
                self.moving.push(moved);
            }
            None => {
                self.count += 1;
                self.add_resting(handle, bounds);
            }
        }
    }

    /// Removes an instance, if it is here.
    pub fn remove(&mut self, handle: InstanceHandle) {
        let Some(slot) = self.slots.remove(handle) else { return };
        self.count -= 1;
        match slot {
            CullingSlot::Resting(bounds) => self.resting.remove(handle, bounds),
            CullingSlot::Moving(index) => self.remove_moving(index as usize),
        }
    }

    /// Returns to the tree the instances that have come to rest.
    pub fn end_frame(&mut self) {
        for index in (0..self.moving.len()).rev() {
            self.moving[index].still_frames += 1;
            let MovingInstance { handle, bounds, still_frames } = self.moving[index];
            if still_frames >= FRAMES_TO_REST {
                self.remove_moving(index);
                self.add_resting(handle, bounds);
            }
        }
    }

    /// The box round every instance.
    pub fn bounds(&self) -> Option<Bounds> {
        self.moving.iter().map(|instance| instance.bounds).chain(self.resting.bounds()).reduce(Bounds::union)
    }

    pub fn center_of(&self, handle: InstanceHandle) -> Vec3 {
        match self.slots.get(handle) {
            Some(CullingSlot::Resting(bounds)) => bounds.center(),
            Some(CullingSlot::Moving(index)) => self.moving[*index as usize].bounds.center(),
            None => Vec3::ZERO,
        }
    }

    /// Reports the instances that may be inside a frustum, and returns how many boxes it tested.
    pub fn search(&self, frustum: &Frustum, mut found: impl FnMut(InstanceHandle)) -> usize {
        let tested_in_tree = Cell::new(0);
        let test = |bounds| {
            tested_in_tree.update(|count| count + 1);
            frustum.intersects(bounds)
        };
        self.resting.search(test, &mut found);
        for instance in &self.moving {
            if frustum.intersects(instance.bounds) {
                found(instance.handle);
            }
        }
        tested_in_tree.get() + self.moving.len()
    }

    fn add_resting(&mut self, handle: InstanceHandle, bounds: Bounds) {
        self.resting.insert(handle, bounds);
        self.set_slot(handle, CullingSlot::Resting(bounds));
    }

    fn remove_moving(&mut self, index: usize) {
        self.moving.swap_remove(index);
        if let Some(swapped) = self.moving.get(index) {
            self.set_slot(swapped.handle, CullingSlot::Moving(index as u32));
        }
    }

    fn set_slot(&mut self, handle: InstanceHandle, slot: CullingSlot) {
        self.slots.insert(handle, slot).expect("a table's handle is not null");
    }
}

/// Six planes that face inwards.
pub(super) struct Frustum([Vec4; 6]);

impl Frustum {
    pub fn new(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w + x, w - x, w + y, w - y, w - z, z])
    }

    /// The test is conservative: a box that is near a corner of the frustum may pass though it is outside.
    #[inline]
    pub fn intersects(&self, bounds: Bounds) -> bool {
        self.0.iter().all(|plane| {
            let innermost_corner = Vec3::select(plane.truncate().cmpge(Vec3::ZERO), bounds.max, bounds.min);
            innermost_corner.extend(1.0).dot(*plane) >= 0.0
        })
    }
}
