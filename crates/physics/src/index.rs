//! The broad phase of the colliders that Rapier's own cannot answer for.
//!
//! An enabled collider is indexed here unless it is solid, on a body in a solver, and unmoved since the last step.
//! So a step that only moves awake bodies writes nothing here. The trees' shapes follow from their contents, and
//! what is found in them is sorted before it is used, so the index is derived state and is never stored.

use ridge_data::kind::Collider;
use ridge_data::{Bounds, BoundsTree, ColliderHandle};
use ridge_handle::{Rows, Snapshot, Table};

#[derive(Clone, Default)]
pub(crate) struct ColliderTrees {
    pub statics: BoundsTree<Collider>,
    pub movables: BoundsTree<Collider>,
    pub sensors: BoundsTree<Collider>,
}

/// Which tree a collider is in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ColliderClass {
    Static,
    /// It is solid, and its body can move.
    Movable,
    Sensor,
}

/// Where a collider is in the trees.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ColliderProxy {
    bounds: Bounds,
    class: ColliderClass,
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
    pub fn insert(&mut self, handle: ColliderHandle, bounds: Bounds, class: ColliderClass) {
        let proxy = ColliderProxy { bounds, class };
        if self.proxies.find(handle) != Some(&proxy) {
            self.remove(handle);
            self.tree_mut(class).insert(handle, bounds);
            self.proxies.insert_at(handle, proxy).expect("a collider leaves the index before its slot is reused");
        }
    }

    /// Takes a collider out, if it is there.
    pub fn remove(&mut self, handle: ColliderHandle) {
        if self.proxies.contains(handle) {
            let proxy = self.proxies.remove(handle).expect("the proxy was just found");
            self.tree_mut(proxy.class).remove(handle, proxy.bounds);
        }
    }

    pub fn bounds(&self, handle: ColliderHandle) -> Option<Bounds> {
        self.proxies.find(handle).map(|proxy| proxy.bounds)
    }

    /// The solid static colliders whose bounds meet a box, in slot order.
    pub fn statics_in(&self, region: Bounds) -> Vec<ColliderHandle> {
        search_sorted(&self.trees.statics, region)
    }

    /// The same in no particular order.
    pub fn search_statics(&self, region: Bounds, found: impl FnMut(ColliderHandle)) {
        self.trees.statics.search(|bounds| bounds.meets(region), found);
    }

    /// The solid colliders of bodies that can move whose bounds meet a box, in slot order.
    pub fn movables_in(&self, region: Bounds) -> Vec<ColliderHandle> {
        search_sorted(&self.trees.movables, region)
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

    fn tree_mut(&mut self, class: ColliderClass) -> &mut BoundsTree<Collider> {
        match class {
            ColliderClass::Static => &mut self.trees.statics,
            ColliderClass::Movable => &mut self.trees.movables,
            ColliderClass::Sensor => &mut self.trees.sensors,
        }
    }
}

impl ColliderIndexSnapshot {
    pub fn view(&self) -> ColliderIndexView<'_> {
        ColliderIndexView { trees: &self.trees, proxies: Rows::Snapshot(&self.proxies) }
    }
}

/// The colliders of a tree whose bounds meet a box, in slot order.
pub(crate) fn search_sorted(tree: &BoundsTree<Collider>, region: Bounds) -> Vec<ColliderHandle> {
    let mut found = Vec::new();
    tree.search(|bounds| bounds.meets(region), |handle| found.push(handle));
    found.sort_unstable();
    found
}
