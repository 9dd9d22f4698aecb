//! Where colliders are, for every one that Rapier's own broad phase cannot answer for.
//!
//! An active collider is filed here unless it is solid, on a body in the solver, and unmoved since the last step.
//! So a step that only moves awake bodies writes nothing here. The trees' shapes follow from their contents, and
//! what is found in them is sorted before it is used, so the index is derived state and is never stored.

use ridge_data::kind::Collider;
use ridge_data::{Bounds, BoundsTree, ColliderHandle};
use ridge_handle::{Rows, Snapshot, Table};

#[derive(Clone, Default)]
pub(crate) struct Trees {
    pub solids: BoundsTree<Collider>,
    pub sensors: BoundsTree<Collider>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Entry {
    bounds: Bounds,
    sensor: bool,
}

#[derive(Default)]
pub(crate) struct Index {
    pub trees: Trees,
    entries: Table<Entry, Collider>,
}

#[derive(Clone)]
pub(crate) struct IndexSnapshot {
    trees: Trees,
    entries: Snapshot<Entry, Collider>,
}

impl Index {
    pub fn file(&mut self, handle: ColliderHandle, bounds: Bounds, sensor: bool) {
        if self.entries.find(handle) != Some(&Entry { bounds, sensor }) {
            self.unfile(handle);
            self.tree(sensor).insert(handle, bounds);
            self.entries.insert_at(handle, Entry { bounds, sensor }).expect("a freed collider is unfiled");
        }
    }

    pub fn unfile(&mut self, handle: ColliderHandle) {
        if let Some(&Entry { bounds, sensor }) = self.entries.find(handle) {
            self.tree(sensor).remove(handle, bounds);
            let _ = self.entries.remove(handle);
        }
    }

    pub fn bounds(&self, handle: ColliderHandle) -> Option<Bounds> {
        self.entries.find(handle).map(|entry| entry.bounds)
    }

    pub fn snapshot(&mut self) -> IndexSnapshot {
        IndexSnapshot { trees: self.trees.clone(), entries: self.entries.snapshot() }
    }

    pub fn restore(&mut self, snapshot: &IndexSnapshot) {
        self.trees = snapshot.trees.clone();
        self.entries.restore(&snapshot.entries);
    }

    pub fn compact(&mut self) {
        self.entries.compact();
    }

    pub fn view(&self) -> (&Trees, Rows<'_, Entry, Collider>) {
        (&self.trees, Rows::Table(&self.entries))
    }

    fn tree(&mut self, sensor: bool) -> &mut BoundsTree<Collider> {
        if sensor { &mut self.trees.sensors } else { &mut self.trees.solids }
    }
}

impl IndexSnapshot {
    pub fn view(&self) -> (&Trees, Rows<'_, Entry, Collider>) {
        (&self.trees, Rows::Snapshot(&self.entries))
    }
}

/// The handles in a tree whose bounds meet a box, in slot order.
pub(crate) fn within(tree: &BoundsTree<Collider>, region: Bounds) -> Vec<ColliderHandle> {
    let mut found = Vec::new();
    tree.search(|bounds| bounds.meets(region), |handle| found.push(handle));
    found.sort_unstable();
    found
}
