//! Finding the instances in view, at a cost set by what is in view and what is moving.
//!
//! Instances at rest are in a tree. One that moves leaves the tree for a plain list, where moving again costs
//! nothing, and goes back when it has been still for some frames.

use std::cell::Cell;

use ridge_data::{Bounds, BoundsTree, InstanceHandle, Mat4, Vec3, Vec4, kind};
use ridge_handle::SideTable;

/// More than the frames between two steps of a simulation, on a fast display.
const FRAMES_TO_REST: u32 = 8;

#[derive(Clone, Copy)]
enum Place {
    Tree(Bounds),
    List(u32),
}

struct Mover {
    handle: InstanceHandle,
    bounds: Bounds,
    still_frames: u32,
}

#[derive(Default)]
pub(super) struct Space {
    places: SideTable<Place, kind::Instance>,
    tree: BoundsTree<kind::Instance>,
    movers: Vec<Mover>,
    pub count: usize,
}

impl Space {
    /// With no bounds, the instance is nowhere.
    #[inline]
    pub fn set(&mut self, handle: InstanceHandle, bounds: Option<Bounds>) {
        let place = match (self.places.get(handle).copied(), bounds) {
            (None, None) => return,
            (Some(Place::Tree(old)), Some(bounds)) if old == bounds => return,
            (Some(Place::List(at)), Some(bounds)) => {
                return self.movers[at as usize] = Mover { handle, bounds, still_frames: 0 };
            }
            (None, Some(bounds)) => {
                self.count += 1;
                self.tree.insert(handle, bounds);
                Place::Tree(bounds)
            }
            (Some(Place::Tree(old)), Some(bounds)) => {
                self.tree.remove(handle, old);
                self.movers.push(Mover { handle, bounds, still_frames: 0 });
                Place::List(self.movers.len() as u32 - 1)
            }
            (Some(old), None) => {
                self.count -= 1;
                self.places.remove(handle);
                return match old {
                    Place::Tree(old) => self.tree.remove(handle, old),
                    Place::List(at) => self.unlist(at as usize),
                };
            }
        };
        let _ = self.places.insert(handle, place);
    }

    pub fn end_frame(&mut self) {
        for at in (0..self.movers.len()).rev() {
            self.movers[at].still_frames += 1;
            if let Mover { handle, bounds, still_frames: FRAMES_TO_REST.. } = self.movers[at] {
                self.unlist(at);
                self.tree.insert(handle, bounds);
                let _ = self.places.insert(handle, Place::Tree(bounds));
            }
        }
    }

    pub fn bounds(&self) -> Option<Bounds> {
        self.movers.iter().map(|mover| mover.bounds).chain(self.tree.bounds()).reduce(Bounds::union)
    }

    pub fn center_of(&self, handle: InstanceHandle) -> Vec3 {
        match self.places.get(handle) {
            Some(Place::Tree(bounds)) => bounds.center(),
            Some(Place::List(at)) => self.movers[*at as usize].bounds.center(),
            None => Vec3::ZERO,
        }
    }

    /// Reports the instances that may be inside a frustum, and returns how many boxes it tested.
    pub fn search(&self, frustum: &Frustum, mut found: impl FnMut(InstanceHandle)) -> usize {
        let tested = Cell::new(self.movers.len());
        let wanted = |bounds| {
            tested.update(|tested| tested + 1);
            frustum.meets(bounds)
        };
        self.tree.search(wanted, &mut found);
        self.movers.iter().filter(|mover| frustum.meets(mover.bounds)).for_each(|mover| found(mover.handle));
        tested.get()
    }

    fn unlist(&mut self, at: usize) {
        self.movers.swap_remove(at);
        if let Some(moved) = self.movers.get(at) {
            let _ = self.places.insert(moved.handle, Place::List(at as u32));
        }
    }
}

/// Six planes that face inwards.
pub(super) struct Frustum([Vec4; 6]);

impl Frustum {
    pub fn new(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        Self([w + x, w - x, w + y, w - y, w - z, z])
    }

    #[inline]
    pub fn meets(&self, bounds: Bounds) -> bool {
        self.0.iter().all(|plane| {
            Vec3::select(plane.truncate().cmpge(Vec3::ZERO), bounds.max, bounds.min).extend(1.0).dot(*plane) >= 0.0
        })
    }
}
