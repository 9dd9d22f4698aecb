//! The broad phase of the colliders that Rapier's own cannot answer for.
//!
//! An enabled collider is indexed here unless it is solid, on a body in the solver, and unmoved since the last step.
//! So a step that only moves awake bodies writes nothing here. The trees' shapes follow from their contents, and
//! what is found in them is sorted before it is used, so the index is derived state and is never stored.

use ridge_data::kind::Collider;
use ridge_data::{Bounds, BoundsTree, ColliderHandle};
use ridge_handle::{Rows, Snapshot, Table};

#[derive(Clone, Default)]
pub(crate) struct ColliderTrees {
    pub solids: BoundsTree<Collider>,
    pub sensors: BoundsTree<Collider>,
}

/// Where a collider is in the trees.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ColliderProxy {
    bounds: Bounds,
    sensor: bool,
}

#[derive(Default)]
pub(crate) struct ColliderIndex {
    trees: ColliderTrees,
    proxies: Table<ColliderProxy, Collider>,
}

#[derive(Clone)]
pub(crate) struct ColliderIndexSnapshot {
    trees: ColliderTrees,
    proxies: Snapshot<ColliderProxy, Collider>,
}

/// The index or a snapshot of it, for queries.
#[derive(Clone, Copy)]
pub(crate) struct ColliderIndexView<'a> {
    pub trees: &'a ColliderTrees,
    pub proxies: Rows<'a, ColliderProxy, Collider>,
}

impl ColliderIndex {
    /// Adds a collider, or moves one that is there.
    pub fn insert(&mut self, handle: ColliderHandle, bounds: Bounds, sensor: bool) {
        let proxy = ColliderProxy { bounds, sensor };
        if self.proxies.find(handle) != Some(&proxy) {
            self.remove(handle);
            self.tree_mut(sensor).insert(handle, bounds);
            self.proxies.insert_at(handle, proxy).expect("a collider leaves the index before its slot is reused");
        }
    }

    /// Takes a collider out, if it is there.
    pub fn remove(&mut self, handle: ColliderHandle) {
        if self.proxies.contains(handle) {
            let proxy = self.proxies.remove(handle).expect("the proxy was just found");
            self.tree_mut(proxy.sensor).remove(handle, proxy.bounds);
        }
    }

    pub fn bounds(&self, handle: ColliderHandle) -> Option<Bounds> {
        self.proxies.find(handle).map(|proxy| proxy.bounds)
    }

    /// The solid colliders whose bounds meet a box, in slot order.
    pub fn solids_in(&self, region: Bounds) -> Vec<ColliderHandle> {
        search_sorted(&self.trees.solids, region)
    }

    /// The sensors whose bounds meet a box, in slot order.
    pub fn sensors_in(&self, region: Bounds) -> Vec<ColliderHandle> {
        search_sorted(&self.trees.sensors, region)
    }

    pub fn has_sensors(&self) -> bool {
        self.trees.sensors.bounds().is_some()
    }

    pub fn snapshot(&mut self) -> ColliderIndexSnapshot {
        ColliderIndexSnapshot { trees: self.trees.clone(), proxies: self.proxies.snapshot() }
    }

    pub fn restore(&mut self, snapshot: &ColliderIndexSnapshot) {
        self.trees = snapshot.trees.clone();
        self.proxies.restore(&snapshot.proxies);
    }

    pub fn compact(&mut self) {
        self.proxies.compact();
    }

    pub fn view(&self) -> ColliderIndexView<'_> {
        ColliderIndexView { trees: &self.trees, proxies: Rows::Table(&self.proxies) }
    }

    fn tree_mut(&mut self, sensor: bool) -> &mut BoundsTree<Collider> {
        if sensor { &mut self.trees.sensors } else { &mut self.trees.solids }
    }
}

impl ColliderIndexSnapshot {
    pub fn view(&self) -> ColliderIndexView<'_> {
        ColliderIndexView { trees: &self.trees, proxies: Rows::Snapshot(&self.proxies) }
    }
}

fn search_sorted(tree: &BoundsTree<Collider>, region: Bounds) -> Vec<ColliderHandle> {
    let mut found = Vec::new();
    tree.search(|bounds| bounds.meets(region), |handle| found.push(handle));
    found.sort_unstable();
    found
}
