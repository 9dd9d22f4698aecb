//! A uniform hash grid over the XZ plane, which is built anew in each step.

use ridge_data::Vec3;
use rustc_hash::FxHashMap;

use crate::planar::xz;

pub(super) struct ProximityGrid<T> {
    cell_size: f32,
    items: Vec<T>,
    /// The items of a cell make a linked list. This has the head of each list, and `next` the link of each item.
    heads: FxHashMap<[i32; 2], u32>,
    next: Vec<Option<u32>>,
}

impl<T> ProximityGrid<T> {
    pub fn new(items: Vec<T>, cell_size: f32, position: impl Fn(&T) -> Vec3) -> Self {
        let mut heads = FxHashMap::with_capacity_and_hasher(items.len(), Default::default());
        let mut next = Vec::with_capacity(items.len());
        for (item, index) in items.iter().zip(0..) {
            let old_head = heads.insert(cell_of(position(item), cell_size), index);
            next.push(old_head);
        }
        Self { cell_size, items, heads, next }
    }

    /// Visits all items that are within a distance of a point, and some that are not.
    pub fn visit_near(&self, point: Vec3, distance: f32, mut visit: impl FnMut(&T)) {
        let [min_x, min_z] = cell_of(point - distance, self.cell_size);
        let [max_x, max_z] = cell_of(point + distance, self.cell_size);
        let cell_count = i64::from(max_x - min_x + 1) * i64::from(max_z - min_z + 1);
        if cell_count > self.items.len() as i64 {
            for item in &self.items {
                visit(item);
            }
            return;
        }
        for z in min_z..=max_z {
            for x in min_x..=max_x {
                let mut link = self.heads.get(&[x, z]).copied();
                while let Some(index) = link {
                    visit(&self.items[index as usize]);
                    link = self.next[index as usize];
                }
            }
        }
    }
}

fn cell_of(point: Vec3, cell_size: f32) -> [i32; 2] {
    // The offset makes the coordinates positive, so that truncating rounds them down.
    (xz(point) / cell_size + 1e6).to_array().map(|coordinate| coordinate as i32)
}
