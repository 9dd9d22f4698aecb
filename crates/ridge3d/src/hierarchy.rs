//! Children are a linked list through the nodes, so that adding or removing one writes three nodes, however many
//! siblings it has.

use ridge_data::{NodeHandle, require};
use serde::{Deserialize, Serialize};

use crate::nodes::Node;
use crate::{Result, World};

/// Null where there is none. The first child's `previous` is the last child.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Links {
    parent: NodeHandle,
    first_child: NodeHandle,
    next: NodeHandle,
    previous: NodeHandle,
}

#[inline]
fn some(node: NodeHandle) -> Option<NodeHandle> {
    Some(node).filter(|node| !node.is_null())
}

impl Links {
    #[inline]
    pub fn parent(&self) -> Option<NodeHandle> {
        some(self.parent)
    }

    #[inline]
    pub fn first_child(&self) -> Option<NodeHandle> {
        some(self.first_child)
    }

    #[inline]
    pub fn has_children(&self) -> bool {
        !self.first_child.is_null()
    }
}

/// # Hierarchy
impl World {
    /// A node's parent.
    pub fn parent(&self, node: NodeHandle) -> Result<Option<NodeHandle>> {
        Ok(self.nodes.get(node)?.links.parent())
    }

    /// A node's children, in the order in which they were added.
    pub fn children(&self, node: NodeHandle) -> Result<impl Iterator<Item = NodeHandle>> {
        self.nodes.get(node)?;
        Ok(self.children_of(node))
    }

    /// A node and all below it, each parent before its children.
    pub fn descendants(&self, top: NodeHandle) -> Result<impl Iterator<Item = NodeHandle>> {
        self.nodes.get(top)?;
        Ok(std::iter::successors(Some(top), move |&node| {
            let mut upwards = self.ancestors(node).take_while(|&node| node != top);
            some(self.nodes[node].links.first_child)
                .or_else(|| upwards.find_map(|node| some(self.nodes[node].links.next)))
        }))
    }

    /// Puts a node under another, or under none, and leaves it where it is in the world. Colliders with no body of
    /// their own become part of the nearest body above.
    pub fn set_parent(&mut self, node: NodeHandle, parent: Option<NodeHandle>) -> Result<()> {
        self.nodes.get(node)?;
        if let Some(parent) = parent {
            self.nodes.get(parent)?;
            require!(
                self.ancestors(parent).all(|above| above != node),
                "{} cannot be the parent of {}, being at or below it",
                self.describe(parent),
                self.describe(node)
            );
        }
        self.relocate(node, parent, None)
    }

    #[inline]
    pub(crate) fn children_of(&self, node: NodeHandle) -> impl Iterator<Item = NodeHandle> {
        self.siblings(self.nodes[node].links.first_child()).map(|(child, _)| child)
    }

    /// A node and those after it under its parent.
    #[inline]
    pub(crate) fn siblings(&self, mut next: Option<NodeHandle>) -> impl Iterator<Item = (NodeHandle, &Node)> {
        std::iter::from_fn(move || {
            let (handle, node) = next.map(|handle| (handle, &self.nodes[handle]))?;
            next = some(node.links.next);
            Some((handle, node))
        })
    }

    /// From the node itself up.
    pub(crate) fn ancestors(&self, node: NodeHandle) -> impl Iterator<Item = NodeHandle> {
        std::iter::successors(Some(node), |&node| self.nodes[node].links.parent())
    }

    /// Makes a node that has no parent the last child of one.
    pub(crate) fn link(&mut self, node: NodeHandle, parent: NodeHandle) {
        let previous = match some(self.nodes[parent].links.first_child) {
            Some(first) => std::mem::replace(&mut self.nodes[first].links.previous, node),
            None => node,
        };
        if previous == node {
            self.nodes[parent].links.first_child = node
        } else {
            self.nodes[previous].links.next = node
        }
        let links = &mut self.nodes[node].links;
        (links.parent, links.previous) = (parent, previous);
    }

    pub(crate) fn unlink(&mut self, node: NodeHandle) {
        let Links { parent, first_child, next, previous } = self.nodes[node].links;
        let Some(parent) = some(parent) else { return };
        let first = self.nodes[parent].links.first_child;
        if first == node {
            self.nodes[parent].links.first_child = next
        } else {
            self.nodes[previous].links.next = next
        }
        self.nodes[some(next).unwrap_or(first)].links.previous = previous;
        self.nodes[node].links = Links { first_child, ..Links::default() };
    }

    /// Makes sure that loaded links are those of a forest.
    pub(crate) fn check_links(&self) -> Result<()> {
        let mut stack: Vec<_> =
            self.nodes.iter().filter(|(_, node)| node.links.parent.is_null()).map(|(root, _)| root).collect();
        let alone =
            |&root: &NodeHandle| self.nodes[root].links.next.is_null() && self.nodes[root].links.previous.is_null();
        require!(stack.iter().all(alone), "a node with no parent has siblings");
        let mut reached = stack.len();
        while let Some(parent) = stack.pop() {
            let first = self.nodes[parent].links.first_child;
            let mut child = some(first);
            while let Some(now) = child {
                let links = self.nodes.get(now)?.links;
                let linked_back = self.nodes.get(some(links.next).unwrap_or(first))?.links.previous == now;
                reached += 1;
                require!(
                    links.parent == parent && linked_back && reached <= self.nodes.len(),
                    "the links of {now:?} are broken"
                );
                stack.push(now);
                child = some(links.next);
            }
        }
        require!(reached == self.nodes.len(), "some nodes are under no root");
        Ok(())
    }
}
