//! The paths from any node down to the bodies and colliders below it, so that moving a node never looks at the rest.

use ridge_data::{BodyHandle, NodeHandle};
use rpds::RedBlackTreeSetSync;

use super::{NodePhysics, Nodes};

/// It follows from the nodes. Clones share it.
#[derive(Clone, Default)]
pub(super) struct PhysicsIndex {
    /// Each parent and child where the child carries physics.
    branches: RedBlackTreeSetSync<(NodeHandle, NodeHandle)>,
    /// Each leading body, with a node whose driven body it tows.
    towed: RedBlackTreeSetSync<(BodyHandle, NodeHandle)>,
}

impl Nodes {
    /// A node's physics, which it is given if it has none.
    pub fn physics_mut(&mut self, node: NodeHandle) -> &mut NodePhysics {
        if !self.table[node].carries_physics {
            self.table[node].carries_physics = true;
            self.index_branch(node);
        }
        self.table[node].physics.get_or_insert_default()
    }

    /// The children that have physics at or below them, in slot order.
    pub fn physical_children(&self, parent: NodeHandle) -> impl Iterator<Item = NodeHandle> {
        let branches = self.physics_index.branches.range((parent, NodeHandle::NULL)..);
        branches.take_while(move |branch| branch.0 == parent).map(|branch| branch.1)
    }

    pub fn has_towed_bodies(&self) -> bool {
        !self.physics_index.towed.is_empty()
    }

    /// The nodes whose driven bodies go where a leading body takes them.
    pub fn towed_by(&self, leader: BodyHandle) -> impl Iterator<Item = NodeHandle> {
        let towed = self.physics_index.towed.range((leader, NodeHandle::NULL)..);
        towed.take_while(move |pair| pair.0 == leader).map(|pair| pair.1)
    }

    pub fn set_towed_by(&mut self, node: NodeHandle, leader: Option<BodyHandle>) {
        let Some(mut body) = self.table[node].body().filter(|body| body.towed_by != leader) else { return };
        if let Some(old) = std::mem::replace(&mut body.towed_by, leader) {
            self.physics_index.towed.remove_mut(&(old, node));
        }
        if let Some(new) = leader {
            self.physics_index.towed.insert_mut((new, node));
        }
        self.physics_mut(node).body = Some(body);
    }

    /// Tells the ancestors of a node that it carries physics.
    pub(super) fn index_branch(&mut self, mut node: NodeHandle) {
        while let Some(parent) = self.table[node].parent() {
            self.physics_index.branches.insert_mut((parent, node));
            if self.table[parent].carries_physics {
                return;
            }
            self.table[parent].carries_physics = true;
            node = parent;
        }
    }

    /// Tells the ancestors of a node that its physics is leaving them.
    pub(super) fn unindex_branch(&mut self, mut node: NodeHandle) {
        while let Some(parent) = self.table[node].parent() {
            self.physics_index.branches.remove_mut(&(parent, node));
            if self.table[parent].physics.is_some() || self.physical_children(parent).next().is_some() {
                return;
            }
            self.table[parent].carries_physics = false;
            node = parent;
        }
    }
}
