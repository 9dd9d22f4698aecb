//! Finding nodes by name and by path.

use std::collections::BTreeSet;

use ridge_data::{NodeHandle, digest, kind};
use ridge_handle::{Cursor, SideTable};
use rustc_hash::FxHashMap;

use super::Nodes;

/// The digest of a node's name, and that of its parent's name or `None` for any parent. Digests only narrow a search:
/// each node that they lead to is compared with the path.
type NameKey = (u64, Option<u64>);

/// It follows the nodes when it is asked, so a world that looks nothing up pays nothing for it.
#[derive(Default)]
pub(crate) struct NameIndex {
    cursor: Cursor,
    indexed: SideTable<NameKey, kind::Node>,
    nodes: FxHashMap<NameKey, BTreeSet<NodeHandle>>,
    /// The slots whose names have a slash in them, which makes a path ambiguous.
    slashed: BTreeSet<usize>,
}

impl NameIndex {
    /// The node in the lowest slot that is at the end of a path.
    pub fn find(&mut self, nodes: &Nodes, path: &str) -> Option<NodeHandle> {
        self.follow(nodes);
        let names: Vec<&str> = path.split('/').collect();
        if names.len() > 1 && !self.is_ambiguous(path) {
            return self.find_by_pairs(nodes, &names, path);
        }
        let at_path = |name| self.with_key((digest(name), None)).find(|&node| is_at_path(nodes, node, path));
        suffixes(path).filter_map(at_path).min()
    }

    /// Whether one of the slashes in a path could be part of a name.
    fn is_ambiguous(&self, path: &str) -> bool {
        let is_name = |text: &str| self.nodes.contains_key(&(digest(text), None));
        let starts_with_slashed_name = |rest: &str| {
            let ends = rest.match_indices('/').map(|(end, _)| end).chain([rest.len()]);
            ends.skip(1).any(|end| is_name(&rest[..end]))
        };
        !self.slashed.is_empty() && suffixes(path).any(starts_with_slashed_name)
    }

    /// Searches up from the nodes that have the last two names and down from those that have the rarest two, in turn.
    /// Whichever search ends first has the answer, so a common name costs nothing while another in the path is rare.
    fn find_by_pairs(&self, nodes: &Nodes, names: &[&str], path: &str) -> Option<NodeHandle> {
        let key = |depth: usize| (digest(names[depth]), Some(digest(names[depth - 1])));
        let last = names.len() - 1;
        let rarest = (1..=last).min_by_key(|&depth| self.nodes.get(&key(depth)).map_or(0, BTreeSet::len))?;

        let mut starts = self.with_key(key(rarest));
        let mut below = Vec::new();
        let mut best = None::<NodeHandle>;
        for candidate in self.with_key(key(last)) {
            if is_at_path(nodes, candidate, path) {
                return Some(candidate);
            }
            let (node, depth) = match below.pop() {
                Some(next) => next,
                None => match starts.next() {
                    Some(start) => (start, rarest),
                    None => return best,
                },
            };
            let links = nodes[node].links;
            if depth > rarest && !links.next.is_null() {
                below.push((links.next, depth));
            }
            if depth == last && is_at_path(nodes, node, path) {
                best = Some(best.map_or(node, |best| best.min(node)));
            } else if depth < last && nodes.name(node) == Some(names[depth]) && !links.first_child.is_null() {
                below.push((links.first_child, depth + 1));
            }
        }
        None
    }

    fn with_key(&self, key: NameKey) -> impl Iterator<Item = NodeHandle> {
        self.nodes.get(&key).into_iter().flatten().copied()
    }

    fn follow(&mut self, nodes: &Nodes) {
        let mut renamed = Vec::new();
        for change in nodes.table().changes(&mut self.cursor) {
            let name_before = self.indexed.at_slot(change.slot).map(|(node, key)| (node, key.0));
            self.update(nodes, change.slot);
            let name_now = self.indexed.at_slot(change.slot).map(|(node, key)| (node, key.0));
            if let Some((_, node)) = change.now.filter(|_| name_now != name_before) {
                renamed.push(node);
            }
        }
        // This comes last, since updating a child early would hide that it has been renamed too.
        for (child, _) in renamed.into_iter().flat_map(|node| nodes.children(node)) {
            self.update(nodes, child.slot());
        }
    }

    fn update(&mut self, nodes: &Nodes, slot: usize) {
        let named = nodes.table().at_slot(slot).and_then(|(handle, node)| {
            let name = nodes.name(handle)?;
            let parent_name = node.parent().and_then(|parent| nodes.name(parent));
            Some((handle, name, (digest(name), parent_name.map(digest))))
        });
        if named.map(|(handle, _, key)| (handle, key)) == self.indexed.at_slot(slot).map(|(handle, key)| (handle, *key))
        {
            return;
        }
        if let Some((handle, key)) = self.indexed.take_slot(slot) {
            self.slashed.remove(&slot);
            for key in [key, (key.0, None)] {
                if self.nodes.get_mut(&key).is_some_and(|namesakes| namesakes.remove(&handle) && namesakes.is_empty()) {
                    self.nodes.remove(&key);
                }
            }
        }
        if let Some((handle, name, key)) = named {
            self.indexed.insert(handle, key).expect("a live handle is not null");
            if name.contains('/') {
                self.slashed.insert(slot);
            }
            for key in [key, (key.0, None)] {
                self.nodes.entry(key).or_default().insert(handle);
            }
        }
    }
}

/// A path, and what follows each of its slashes.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1))
}

/// Whether the names of a node and of those above it end with a path.
pub(crate) fn is_at_path(nodes: &Nodes, node: NodeHandle, mut path: &str) -> bool {
    for above in nodes.ancestors(node) {
        let Some(rest) = nodes.name(above).and_then(|name| path.strip_suffix(name)) else { return false };
        if rest.is_empty() {
            return true;
        }
        let Some(rest) = rest.strip_suffix('/') else { return false };
        path = rest;
    }
    false
}
