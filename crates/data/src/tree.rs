//! A bounding volume hierarchy that is a radix tree over Morton codes. It needs no balancing, its shape depends on
//! its contents and not on their history, and clones share everything that they have not changed.

use std::sync::Arc;

use glam::Vec3;
use ridge_handle::Handle;

use crate::Bounds;

/// Handles by their bounds. Cloning costs a reference count; an insertion or removal copies one path at most.
pub struct BoundsTree<K>(Option<Subtree<K>>);

struct Subtree<K> {
    bounds: Bounds,
    root: BvhNode<K>,
}

enum BvhNode<K> {
    Leaf(Handle<K>),
    Internal(Arc<InternalNode<K>>),
}

struct InternalNode<K> {
    /// A key that agrees with all the keys below this node in every bit above `split_bit`.
    prefix: u128,
    /// The highest bit in which the keys below this node differ. It chooses the child.
    split_bit: u32,
    children: [Subtree<K>; 2],
}

impl<K> InternalNode<K> {
    fn shares_prefix(&self, key: u128) -> bool {
        (self.prefix ^ key) >> self.split_bit <= 1
    }

    fn child_for(&self, key: u128) -> usize {
        (key >> self.split_bit & 1) as usize
    }
}

/// A key has three parts. The highest is a size class, so that huge boxes do not swell the subtrees of small ones. Next
/// is the Morton code of the centre, to the millimetre within 2,000 km. The slot comes last and makes the key unique.
fn sort_key<K>(handle: Handle<K>, bounds: Bounds) -> u128 {
    let size_class = (bounds.size().max_element() as u32).max(1).ilog2() / 3;
    // Flipping the sign bit puts negative coordinates before positive ones.
    let quantise = |coordinate: f32| ((coordinate * 1024.0) as i32).cast_unsigned() ^ (1 << 31);
    let Vec3 { x, y, z } = bounds.center();
    let morton = spread_bits(quantise(x)) << 2 | spread_bits(quantise(z)) << 1 | spread_bits(quantise(y));
    u128::from(size_class) << 120 | morton << 24 | handle.slot() as u128
}

/// Puts two zero bits after each bit.
fn spread_bits(bits: u32) -> u128 {
    let spread_half = |half: u32| {
        let mut bits = u64::from(half);
        bits = (bits | bits << 16) & 0xFF00_00FF;
        bits = (bits | bits << 8) & 0xF0_0F00_F00F;
        bits = (bits | bits << 4) & 0xC30_C30C_30C3;
        bits = (bits | bits << 2) & 0x2492_4924_9249;
        u128::from(bits)
    };
    spread_half(bits >> 16) << 48 | spread_half(bits & 0xFFFF)
}

impl<K> Subtree<K> {
    fn insert(&mut self, leaf: Self, key: u128) {
        let bounds = self.bounds.union(leaf.bounds);
        let prefix = match &mut self.root {
            BvhNode::Internal(node) if node.shares_prefix(key) => {
                self.bounds = bounds;
                let child = node.child_for(key);
                return Arc::make_mut(node).children[child].insert(leaf, key);
            }
            BvhNode::Internal(node) => node.prefix,
            BvhNode::Leaf(handle) => sort_key(*handle, self.bounds),
        };
        // The leaf does not belong below this subtree, so the two become siblings.
        let split_bit = (prefix ^ key).checked_ilog2().expect("a handle is in the tree once");
        let children = if key > prefix { [self.clone(), leaf] } else { [leaf, self.clone()] };
        *self = Self { bounds, root: BvhNode::Internal(Arc::new(InternalNode { prefix, split_bit, children })) };
    }

    /// Returns true if this subtree is the leaf itself, which its parent must then drop.
    fn remove(&mut self, handle: Handle<K>, key: u128) -> bool {
        let node = match &mut self.root {
            BvhNode::Leaf(found) => return *found == handle,
            BvhNode::Internal(node) => Arc::make_mut(node),
        };
        let child = node.child_for(key);
        if node.children[child].remove(handle, key) {
            *self = node.children[1 - child].clone();
        } else {
            self.bounds = node.children[0].bounds.union(node.children[1].bounds);
        }
        false
    }

    fn search(&self, wanted: &impl Fn(Bounds) -> bool, found: &mut impl FnMut(Handle<K>)) {
        match &self.root {
            BvhNode::Leaf(handle) => found(*handle),
            BvhNode::Internal(node) => {
                for child in &node.children {
                    if wanted(child.bounds) {
                        child.search(wanted, found);
                    }
                }
            }
        }
    }

    fn nearest(&self, limit: &mut f32, distance: &impl Fn(Bounds) -> f32, found: &mut impl FnMut(Handle<K>) -> f32) {
        match &self.root {
            BvhNode::Leaf(handle) => *limit = limit.min(found(*handle)),
            BvhNode::Internal(node) => {
                let distances = [distance(node.children[0].bounds), distance(node.children[1].bounds)];
                let nearer = usize::from(distances[1] < distances[0]);
                for child in [nearer, 1 - nearer] {
                    if distances[child] <= *limit {
                        node.children[child].nearest(limit, distance, found);
                    }
                }
            }
        }
    }
}

impl<K> BoundsTree<K> {
    /// Adds a handle that is not in the tree.
    pub fn insert(&mut self, handle: Handle<K>, bounds: Bounds) {
        let leaf = Subtree { bounds, root: BvhNode::Leaf(handle) };
        match &mut self.0 {
            Some(root) => root.insert(leaf, sort_key(handle, bounds)),
            None => self.0 = Some(leaf),
        }
    }

    /// Removes a handle, given the bounds that it was inserted with.
    pub fn remove(&mut self, handle: Handle<K>, bounds: Bounds) {
        if let Some(root) = &mut self.0
            && root.remove(handle, sort_key(handle, bounds))
        {
            self.0 = None;
        }
    }

    /// The box round everything.
    pub fn bounds(&self) -> Option<Bounds> {
        self.0.as_ref().map(|root| root.bounds)
    }

    /// Reports each handle whose bounds are `wanted`. A box that holds a wanted one must be wanted too.
    pub fn search(&self, wanted: impl Fn(Bounds) -> bool, mut found: impl FnMut(Handle<K>)) {
        if let Some(root) = &self.0
            && wanted(root.bounds)
        {
            root.search(&wanted, &mut found);
        }
    }

    /// Reports handles, near ones first, as long as the `distance` to their bounds is within a finite `limit`.
    /// `found` returns the true distance, to which the limit shrinks. Ties are all reported.
    pub fn nearest(&self, mut limit: f32, distance: impl Fn(Bounds) -> f32, mut found: impl FnMut(Handle<K>) -> f32) {
        if let Some(root) = &self.0
            && distance(root.bounds) <= limit
        {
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

impl<K> Clone for Subtree<K> {
    fn clone(&self) -> Self {
        let root = match &self.root {
            BvhNode::Leaf(handle) => BvhNode::Leaf(*handle),
            BvhNode::Internal(node) => BvhNode::Internal(node.clone()),
        };
        Self { bounds: self.bounds, root }
    }
}

impl<K> Clone for InternalNode<K> {
    fn clone(&self) -> Self {
        Self { prefix: self.prefix, split_bit: self.split_bit, children: self.children.clone() }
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
        assert!((0..32).all(|bit| spread_bits(1 << bit) == 1 << (3 * bit)));
        assert_eq!(spread_bits(u32::MAX).count_ones(), 32);
    }

    #[test]
    fn random_edits_and_old_clones_match_a_list() {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut random_box = move || {
            let reach = rng.choice([0.0, 20.0, 20.0, 1e8]).unwrap();
            let size = rng.choice([0.0, 2.0, 300.0]).unwrap();
            Bounds::around((Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * reach, Vec3::splat(rng.f32() * size))
        };
        let mut table = Table::<(), Collider>::new();
        let handles: Vec<_> = (0..300).map(|_| table.insert(()).unwrap()).collect();
        let mut rng = fastrand::Rng::with_seed(4);
        let mut past = Vec::new();
        let mut tree = BoundsTree::default();
        let mut model = BTreeMap::new();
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
            let probe = random_box();
            let mut found = BTreeSet::new();
            tree.search(|bounds| bounds.meets(probe), |handle| assert!(found.insert(handle)));
            assert!(found.iter().eq(model.keys().filter(|handle| model[handle].meets(probe))));

            let distance = |bounds: Bounds| bounds.distance_to(probe.min);
            let mut least = f32::MAX;
            tree.nearest(f32::MAX, distance, |handle| {
                least = least.min(distance(model[&handle]));
                least
            });
            assert_eq!(least, model.values().copied().map(distance).fold(f32::MAX, f32::min));
            assert_eq!(tree.bounds(), model.values().copied().reduce(Bounds::union));
        }
    }
}
