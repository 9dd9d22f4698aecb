//! A sorted map whose clones share every node that neither has changed: a copy-on-write B+ tree with a checksum.

use std::sync::{Arc, OnceLock};

use ridge_data::digest;
use serde::Serialize;

/// The most entries in a leaf, and the most children of a branch. A write after a clone copies one node on each level.
const NODE_CAPACITY: usize = 32;

/// Cloning it costs a reference count. Writes to a map that shares nothing allocate only when a node is full.
#[derive(Clone)]
pub(crate) struct SharedMap<K, V> {
    /// No node is empty.
    root: Option<Arc<MapNode<K, V>>>,
}

#[derive(Clone)]
struct MapNode<K, V> {
    contents: NodeContents<K, V>,
    /// The sum of the digests of all entries below, once it has been asked for. A write clears it.
    checksum: OnceLock<u64>,
}

#[derive(Clone)]
enum NodeContents<K, V> {
    Leaf(Vec<(K, V)>),
    /// Each child has the least key that belongs in it. The first child's key is never read.
    Branch(Vec<(K, Arc<MapNode<K, V>>)>),
}

/// The entries from some key on of the leaf that it belongs in.
struct LeafTail<'a, K, V> {
    entries: &'a [(K, V)],
    /// The least key that belongs in the next leaf.
    next_key: Option<K>,
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        Self { root: None }
    }
}

impl<K: Copy + Ord + Serialize, V: Copy + Default + Serialize> SharedMap<K, V> {
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    pub fn get(&self, key: K) -> Option<&V> {
        let mut node = self.root.as_ref()?;
        loop {
            match &node.contents {
                NodeContents::Leaf(entries) => return Some(&entries[search(entries, key).ok()?].1),
                NodeContents::Branch(children) => node = &children[child_index(children, key)].1,
            }
        }
    }

    /// The entries from a key on, in order.
    pub fn iter_from(&self, first: K) -> impl Iterator<Item = (K, V)> {
        let leaves = std::iter::successors(self.leaf_from(first), |leaf| self.leaf_from(leaf.next_key?));
        leaves.flat_map(|leaf| leaf.entries).copied()
    }

    fn leaf_from(&self, key: K) -> Option<LeafTail<'_, K, V>> {
        let (mut node, mut next_key) = (self.root.as_ref()?, None);
        loop {
            match &node.contents {
                NodeContents::Leaf(entries) => {
                    let entries = &entries[entries.partition_point(|entry| entry.0 < key)..];
                    return Some(LeafTail { entries, next_key });
                }
                NodeContents::Branch(children) => {
                    let index = child_index(children, key);
                    next_key = children.get(index + 1).map(|next| next.0).or(next_key);
                    node = &children[index].1;
                }
            }
        }
    }

    /// The value of a key, to change. A key that is missing is added with the default value.
    pub fn get_or_insert(&mut self, key: K) -> &mut V {
        let root = self.root.get_or_insert_with(|| MapNode::new(NodeContents::Leaf(Vec::new())));
        if root.len() == NODE_CAPACITY {
            let upper_half = MapNode::split(root);
            *root = MapNode::new(NodeContents::Branch(vec![(key, root.clone()), upper_half]));
        }
        // Full nodes are split on the way down, so there is always room for what is added below.
        let mut node = root;
        loop {
            match MapNode::contents_mut(node) {
                NodeContents::Leaf(entries) => {
                    let index = search(entries, key).unwrap_or_else(|index| {
                        entries.insert(index, (key, V::default()));
                        index
                    });
                    return &mut entries[index].1;
                }
                NodeContents::Branch(children) => {
                    let mut index = child_index(children, key);
                    if children[index].1.len() == NODE_CAPACITY {
                        let upper_half = MapNode::split(&mut children[index].1);
                        children.insert(index + 1, upper_half);
                        index = child_index(children, key);
                    }
                    node = &mut children[index].1;
                }
            }
        }
    }

    pub fn remove(&mut self, key: K) {
        if self.get(key).is_some()
            && let Some(root) = &mut self.root
        {
            MapNode::remove(root, key);
            if root.len() == 0 {
                self.root = None;
            }
        }
    }

    /// Every entry, in the order of the keys.
    pub fn to_vec(&self) -> Vec<(K, V)> {
        let mut entries = Vec::new();
        if let Some(root) = &self.root {
            root.append_to(&mut entries);
        }
        entries
    }

    /// A number that depends on the entries alone, and is zero for none. Only changed nodes are digested again.
    pub fn checksum(&self) -> u64 {
        self.root.as_ref().map_or(0, |root| root.checksum())
    }
}

impl<K: Copy + Ord + Serialize, V: Copy + Serialize> MapNode<K, V> {
    fn new(contents: NodeContents<K, V>) -> Arc<Self> {
        Arc::new(Self { contents, checksum: OnceLock::new() })
    }

    fn len(&self) -> usize {
        match &self.contents {
            NodeContents::Leaf(entries) => entries.len(),
            NodeContents::Branch(children) => children.len(),
        }
    }

    /// Copies the node first if another map shares it.
    fn contents_mut(node: &mut Arc<Self>) -> &mut NodeContents<K, V> {
        let node = Arc::make_mut(node);
        node.checksum.take();
        &mut node.contents
    }

    /// Moves the upper half of a full node to a new one, and returns that with its least key.
    fn split(node: &mut Arc<Self>) -> (K, Arc<Self>) {
        const HALF: usize = NODE_CAPACITY / 2;
        match Self::contents_mut(node) {
            NodeContents::Leaf(entries) => (entries[HALF].0, Self::new(NodeContents::Leaf(entries.split_off(HALF)))),
            NodeContents::Branch(children) => {
                (children[HALF].0, Self::new(NodeContents::Branch(children.split_off(HALF))))
            }
        }
    }

    /// Nodes that become empty are dropped. Others are not merged, so a sparse map has a leaf for each entry at worst.
    fn remove(node: &mut Arc<Self>, key: K) {
        match Self::contents_mut(node) {
            NodeContents::Leaf(entries) => entries.retain(|entry| entry.0 != key),
            NodeContents::Branch(children) => {
                let index = child_index(children, key);
                Self::remove(&mut children[index].1, key);
                if children[index].1.len() == 0 {
                    children.remove(index);
                }
            }
        }
    }

    fn append_to(&self, all: &mut Vec<(K, V)>) {
        match &self.contents {
            NodeContents::Leaf(entries) => all.extend_from_slice(entries),
            NodeContents::Branch(children) => {
                for (_, child) in children {
                    child.append_to(all);
                }
            }
        }
    }

    fn checksum(&self) -> u64 {
        *self.checksum.get_or_init(|| match &self.contents {
            NodeContents::Leaf(entries) => entries.iter().map(digest).fold(0, u64::wrapping_add),
            NodeContents::Branch(children) => {
                children.iter().map(|child| child.1.checksum()).fold(0, u64::wrapping_add)
            }
        })
    }
}

fn search<K: Copy + Ord, V>(entries: &[(K, V)], key: K) -> Result<usize, usize> {
    entries.binary_search_by_key(&key, |entry| entry.0)
}

fn child_index<K: Copy + Ord, T>(children: &[(K, T)], key: K) -> usize {
    children[1..].partition_point(|child| child.0 <= key)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_map_and_its_old_clones_agree_with_a_plain_map() {
        for (seed, key_count) in [(0, 10), (1, 100), (2, 5000)] {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut map = SharedMap::<u32, u64>::default();
            let mut model = BTreeMap::new();
            let mut clones = Vec::new();
            for turn in 0..40_000 {
                let key = random.u32(..key_count);
                let is_growing = turn % 20_000 < 6000;
                if random.u8(..100) < if is_growing { 90 } else { 2 } {
                    *map.get_or_insert(key) += turn;
                    *model.entry(key).or_default() += turn;
                } else {
                    map.remove(key);
                    model.remove(&key);
                }
                assert_eq!(map.get(key), model.get(&key));
                assert_eq!(map.is_empty(), model.is_empty());
                if turn % 97 == 0 {
                    assert!(map.iter_from(key).eq(model.range(key..).map(|(&key, &value)| (key, value))));
                    assert_eq!(map.checksum(), model.iter().map(|entry| digest(&entry)).fold(0, u64::wrapping_add));
                    clones.push((map.clone(), Vec::from_iter(model.clone())));
                }
            }
            for (clone, entries) in clones {
                assert_eq!(clone.to_vec(), entries);
            }
        }
    }
}
