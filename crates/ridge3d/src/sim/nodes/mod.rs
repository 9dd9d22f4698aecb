//! The tree of nodes.

pub mod names;
mod node;
mod physics_index;
mod validation;

use std::ops::{Index, IndexMut};
use std::sync::{Arc, Mutex};

use ridge_data::{NodeHandle, TableChecksum, kind};
use ridge_handle::{HandleError, LeakReport, Rows, Snapshot, Table, Usage};
use ridge_value::FieldNames;
use serde::Serialize;

use super::part::{Part, lock};
use node::non_null;
pub(crate) use node::{BodyOrigin, Node, NodeBody, NodeOrigin, NodePhysics, TreeLinks};
use physics_index::PhysicsIndex;

#[derive(Default)]
pub(crate) struct Nodes {
    table: Table<Node, kind::Node>,
    physics_index: PhysicsIndex,
    checksum: Mutex<TableChecksum>,
}

pub(crate) struct NodesSnapshot {
    table: Snapshot<Node, kind::Node>,
    physics_index: PhysicsIndex,
}

impl NodesSnapshot {
    pub fn rows(&self) -> Rows<'_, Node, kind::Node> {
        Rows::Snapshot(&self.table)
    }
}

impl Nodes {
    #[inline]
    pub fn table(&self) -> &Table<Node, kind::Node> {
        &self.table
    }

    #[inline]
    pub fn rows(&self) -> Rows<'_, Node, kind::Node> {
        Rows::Table(&self.table)
    }

    #[inline]
    pub fn get(&self, node: NodeHandle) -> Result<&Node, HandleError> {
        self.table.get(node)
    }

    #[inline]
    pub fn contains(&self, node: NodeHandle) -> bool {
        self.table.contains(node)
    }

    pub fn name(&self, node: NodeHandle) -> Option<&str> {
        self.table.label(node)
    }

    pub fn set_name(&mut self, node: NodeHandle, name: impl Into<Arc<str>>) -> Result<(), HandleError> {
        self.table.set_label(node, name)
    }

    /// A node's handle and name, for messages.
    pub fn describe(&self, node: NodeHandle) -> String {
        describe(&self.table, node)
    }

    /// Adds a node with no parent. Its handle depends on `salt`.
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, salt: u64, node: Node) -> Result<NodeHandle, HandleError> {
        self.table.insert_digested(salt, node)
    }

    /// Removes a node that has no children.
    pub fn remove_leaf(&mut self, node: NodeHandle) -> Node {
        self.unlink(node);
        self.table.remove(node).expect("it was just unlinked")
    }

    /// Has observers look at a node again.
    pub fn mark_changed(&mut self, node: NodeHandle) {
        if self.contains(node) {
            self.table.index_mut(node);
        }
    }

    #[inline]
    pub fn children(&self, node: &Node) -> impl Iterator<Item = (NodeHandle, &Node)> + use<'_> {
        let mut next = non_null(node.links.first_child);
        std::iter::from_fn(move || {
            let handle = next?;
            let child = &self.table[handle];
            next = non_null(child.links.next);
            Some((handle, child))
        })
    }

    /// From the node itself up.
    pub fn ancestors(&self, node: NodeHandle) -> impl Iterator<Item = NodeHandle> {
        std::iter::successors(Some(node), |&node| self.table[node].parent())
    }

    /// A node and all below it, each parent before its children.
    pub fn descendants(&self, top: NodeHandle) -> impl Iterator<Item = NodeHandle> {
        std::iter::successors(Some(top), move |&node| {
            let mut upwards = self.ancestors(node).take_while(|&above| above != top);
            non_null(self.table[node].links.first_child)
                .or_else(|| upwards.find_map(|above| non_null(self.table[above].links.next)))
        })
    }

    /// Makes a node that has no parent the last child of one.
    pub fn link(&mut self, node: NodeHandle, parent: NodeHandle) {
        let previous = match non_null(self.table[parent].links.first_child) {
            Some(first) => {
                let last = std::mem::replace(&mut self.table[first].links.previous, node);
                self.table[last].links.next = node;
                last
            }
            None => {
                self.table[parent].links.first_child = node;
                node
            }
        };
        let record = &mut self.table[node];
        record.links.parent = parent;
        record.links.previous = previous;
        if record.carries_physics {
            self.index_branch(node);
        }
    }

    /// Takes a node from its parent, if it has one.
    pub fn unlink(&mut self, node: NodeHandle) {
        let TreeLinks { parent, first_child, next, previous } = self.table[node].links;
        if parent.is_null() {
            return;
        }
        if self.table[node].carries_physics {
            self.unindex_branch(node);
        }
        let first = self.table[parent].links.first_child;
        if first == node {
            self.table[parent].links.first_child = next;
        } else {
            self.table[previous].links.next = next;
        }
        self.table[non_null(next).unwrap_or(first)].links.previous = previous;
        self.table[node].links = TreeLinks { first_child, ..TreeLinks::default() };
    }
}

/// For handles that are known to be live.
impl Index<NodeHandle> for Nodes {
    type Output = Node;

    #[inline]
    #[track_caller]
    fn index(&self, node: NodeHandle) -> &Node {
        &self.table[node]
    }
}

impl IndexMut<NodeHandle> for Nodes {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, node: NodeHandle) -> &mut Node {
        &mut self.table[node]
    }
}

impl Part for Nodes {
    type Snapshot = NodesSnapshot;

    fn snapshot(&mut self) -> NodesSnapshot {
        NodesSnapshot { table: self.table.snapshot(), physics_index: self.physics_index.clone() }
    }

    fn restore(&mut self, snapshot: &NodesSnapshot) {
        self.table.restore(&snapshot.table);
        self.physics_index.clone_from(&snapshot.physics_index);
    }

    fn checksum_terms(&self, _: Option<&FieldNames>) -> impl Serialize {
        lock(&self.checksum).sum(&self.table, Node::digest)
    }

    fn compact(&mut self) {
        self.table.compact();
    }

    fn usage(&self) -> Vec<Usage> {
        vec![self.table.usage()]
    }

    fn leaks(&self) -> LeakReport {
        self.table.leaks()
    }
}

/// A node's handle and name, for a message.
pub(crate) fn describe<T>(nodes: &Table<T, kind::Node>, node: NodeHandle) -> String {
    nodes.label(node).map_or(format!("{node:?}"), |name| format!("{node:?} {name:?}"))
}
