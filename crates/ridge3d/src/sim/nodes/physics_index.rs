//! The paths from any node down to the bodies and colliders below it, so that moving a node never looks at the rest.

use ridge_data::NodeHandle;
use rpds::RedBlackTreeSetSync;

use super::{NodePhysics, Nodes};

/// It follows from the nodes. Clones share it.
#[derive(Clone, Default)]
pub(super) struct PhysicsIndex {
    /// Each parent and child where the child carries physics.
    branches: RedBlackTreeSetSync<(NodeHandle, NodeHandle)>,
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
