//! A bounding volume hierarchy that is a radix tree over Morton codes. It needs no balancing, its shape depends on
//! its contents and not on their history, and clones share everything that they have not changed.

use std::sync::Arc;

use glam::Vec3;
use ridge_handle::Handle;

use crate::Bounds;

/// Handles by their bounds. Cloning costs a reference count; an insertion or removal copies one path at most.
pub struct BoundsTree<K>(Option<Branch<K>>);

struct Branch<K> {
    bounds: Bounds,
    link: Link<K>,
}

enum Link<K> {
    Leaf(Handle<K>),
    Fork(Arc<Fork<K>>),
}

struct Fork<K> {
    /// A key that agrees with all those below in every bit above `bit`.
    sample: u128,
    /// The highest bit in which the keys below differ. It picks the side.
    bit: u32,
    sides: [Branch<K>; 2],
}

/// From the top: a class of size, so that huge boxes do not swell the branches of small ones; the centre's Morton
/// code, to the millimetre within 2,000 km; and the slot, which makes the key unique.
fn key<K>(handle: Handle<K>, bounds: Bounds) -> u128 {
    let class = (bounds.size().max_element() as u32).max(1).ilog2() / 3;
    let cell = |at: f32| spread(((at * 1024.0) as i32).cast_unsigned() ^ (1 << 31));
    let Vec3 { x, y, z } = bounds.center();
    u128::from(class) << 120 | (cell(x) << 2 | cell(z) << 1 | cell(y)) << 24 | handle.slot() as u128
}

/// Puts two zero bits after each bit.
fn spread(bits: u32) -> u128 {
    let half = |bits: u32| {
        let steps = [(16, 0xFF00_00FF), (8, 0xF0_0F00_F00F), (4, 0xC30_C30C_30C3), (2, 0x2492_4924_9249)];
        u128::from(steps.iter().fold(u64::from(bits), |bits, (shift, mask)| (bits | bits << shift) & mask))
    };
    half(bits >> 16) << 48 | half(bits & 0xFFFF)
}

impl<K> Branch<K> {
    fn insert(&mut self, leaf: Self, leaf_key: u128) {
        let sample = match &mut self.link {
            Link::Fork(fork) if (fork.sample ^ leaf_key) >> fork.bit <= 1 => {
                self.bounds = self.bounds.union(leaf.bounds);
                let fork = Arc::make_mut(fork);
                return fork.sides[(leaf_key >> fork.bit & 1) as usize].insert(leaf, leaf_key);
            }
            Link::Fork(fork) => fork.sample,
            Link::Leaf(handle) => key(*handle, self.bounds),
        };
        let bit = (sample ^ leaf_key).checked_ilog2().expect("a handle is in the tree once");
        let bounds = self.bounds.union(leaf.bounds);
        let sides = if leaf_key > sample { [self.clone(), leaf] } else { [leaf, self.clone()] };
        *self = Self { bounds, link: Link::Fork(Arc::new(Fork { sample, bit, sides })) };
    }

    /// Returns true if this branch is the leaf itself, which its owner must then drop.
    fn remove(&mut self, handle: Handle<K>, leaf_key: u128) -> bool {
        match &mut self.link {
            Link::Leaf(found) => return *found == handle,
            Link::Fork(fork) => {
                let fork = Arc::make_mut(fork);
                let side = (leaf_key >> fork.bit & 1) as usize;
                if fork.sides[side].remove(handle, leaf_key) {
                    *self = fork.sides[1 - side].clone();
                } else {
                    self.bounds = fork.sides[0].bounds.union(fork.sides[1].bounds);
                }
            }
        }
        false
    }

    fn search(&self, wanted: &impl Fn(Bounds) -> bool, found: &mut impl FnMut(Handle<K>)) {
        match &self.link {
            Link::Leaf(handle) => found(*handle),
            Link::Fork(fork) => {
                fork.sides.iter().filter(|side| wanted(side.bounds)).for_each(|side| side.search(wanted, found));
            }
        }
    }

    fn nearest(&self, limit: &mut f32, distance: &impl Fn(Bounds) -> f32, found: &mut impl FnMut(Handle<K>) -> f32) {
        match &self.link {
            Link::Leaf(handle) => *limit = limit.min(found(*handle)),
            Link::Fork(fork) => {
                let distances = [distance(fork.sides[0].bounds), distance(fork.sides[1].bounds)];
                let first = usize::from(distances[1] < distances[0]);
                for side in [first, 1 - first] {
                    if distances[side] <= *limit {
                        fork.sides[side].nearest(limit, distance, found);
                    }
                }
            }
        }
    }
}

impl<K> BoundsTree<K> {
    /// Adds a handle that is not in the tree.
    pub fn insert(&mut self, handle: Handle<K>, bounds: Bounds) {
        let leaf = Branch { bounds, link: Link::Leaf(handle) };
        match &mut self.0 {
            Some(root) => root.insert(leaf, key(handle, bounds)),
            None => self.0 = Some(leaf),
        }
    }

    /// Removes a handle, given the bounds that it was inserted with.
    pub fn remove(&mut self, handle: Handle<K>, bounds: Bounds) {
        self.0.take_if(|root| root.remove(handle, key(handle, bounds)));
    }

    /// The box round everything.
    pub fn bounds(&self) -> Option<Bounds> {
        self.0.as_ref().map(|root| root.bounds)
    }

    /// Reports each handle whose bounds are `wanted`. A box that holds a wanted one must be wanted too.
    pub fn search(&self, wanted: impl Fn(Bounds) -> bool, mut found: impl FnMut(Handle<K>)) {
        if let Some(root) = self.0.as_ref().filter(|root| wanted(root.bounds)) {
            root.search(&wanted, &mut found);
        }
    }

    /// Reports handles, near ones first, as long as the `distance` to their bounds is within a finite `limit`.
    /// `found` returns the true distance, to which the limit shrinks. Ties are all reported.
    pub fn nearest(&self, mut limit: f32, distance: impl Fn(Bounds) -> f32, mut found: impl FnMut(Handle<K>) -> f32) {
        if let Some(root) = self.0.as_ref().filter(|root| distance(root.bounds) <= limit) {
            root.nearest(&mut limit, &distance, &mut found);
        }
    }
}

impl<K> Default for BoundsTree<K> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K> Clone for BoundsTree<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K> Clone for Branch<K> {
    fn clone(&self) -> Self {
        let link = match &self.link {
            Link::Leaf(handle) => Link::Leaf(*handle),
            Link::Fork(fork) => Link::Fork(fork.clone()),
        };
        Self { bounds: self.bounds, link }
    }
}

impl<K> Clone for Fork<K> {
    fn clone(&self) -> Self {
        Self { sample: self.sample, bit: self.bit, sides: self.sides.clone() }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use ridge_handle::Table;

    use super::*;
    use crate::kind::Collider;

    #[test]
    fn bits_are_spread_three_apart() {
        assert!((0..32).all(|bit| spread(1 << bit) == 1 << (3 * bit)));
        assert_eq!(spread(u32::MAX).count_ones(), 32);
    }

    #[test]
    fn random_edits_and_old_clones_match_a_list() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut random_box = move || {
            let (reach, size) = (rng.choice([0.0, 20.0, 20.0, 1e8]).unwrap(), rng.choice([0.0, 2.0, 300.0]).unwrap());
            Bounds::around((Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * reach, Vec3::splat(rng.f32() * size))
        };
        let mut table = Table::<(), Collider>::new();
        let handles: Vec<_> = (0..300).map(|_| table.insert(()).unwrap()).collect();
        let (mut rng, mut past) = (fastrand::Rng::with_seed(4), Vec::new());
        let (mut tree, mut model) = (BoundsTree::default(), BTreeMap::new());
        for _ in 0..5000 {
            let handle = handles[rng.usize(..handles.len())];
            match model.remove(&handle) {
                Some(bounds) => tree.remove(handle, bounds),
                None => tree.insert(handle, *model.entry(handle).or_insert(random_box())),
            }
            match rng.u32(..100) {
                0 => past.push((tree.clone(), model.clone())),
                1 if !past.is_empty() => (tree, model) = past[rng.usize(..past.len())].clone(),
                _ => {}
            }
            let (probe, mut found, mut least) = (random_box(), BTreeSet::new(), f32::MAX);
            tree.search(|bounds| bounds.meets(probe), |handle| assert!(found.insert(handle)));
            assert!(found.iter().eq(model.keys().filter(|handle| model[handle].meets(probe))));

            let distance = |bounds: Bounds| bounds.distance_to(probe.min);
            tree.nearest(f32::MAX, distance, |handle| {
                least = least.min(distance(model[&handle]));
                least
            });
            assert_eq!(least, model.values().copied().map(distance).fold(f32::MAX, f32::min));
            assert_eq!(tree.bounds(), model.values().copied().reduce(Bounds::union));
        }
    }
}
