//! The calls on nodes: their names, their tree, their poses and their physics.

use ridge_data::{Affine3A, BodyHandle, ColliderHandle, Invalid, NodeHandle, Transform};
use ridge_physics::Party;

use super::World;
use crate::Result;
use crate::sim::attachments::calls;
use crate::sim::events;
use crate::sim::nodes::names::is_at_path;
use crate::sim::part::lock;

/// # Nodes
///
/// A node's pose has one source at a time: its agent, else a clip, else its body, else its parent. A body from
/// [`World::attach_body`] comes before a clip. Whatever the source, its colliders are where it is.
impl World {
    /// Whether a handle names a node.
    pub fn contains(&self, node: NodeHandle) -> bool {
        self.state.nodes.contains(node)
    }

    /// Every node, in slot order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeHandle> {
        self.state.nodes.table().iter().map(|(handle, _)| handle)
    }

    /// A node's name. A spawn's root is named after its template.
    pub fn name(&self, node: NodeHandle) -> Result<Option<&str>> {
        self.state.nodes.get(node)?;
        Ok(self.state.nodes.name(node))
    }

    /// Renames a node. Names are rewound and saved, but are not in the checksum.
    pub fn set_name(&mut self, node: NodeHandle, name: &str) -> Result<()> {
        Ok(self.state.nodes.set_name(node, name)?)
    }

    /// The node with a name, or at the end of a path of names such as `"Car/Axle/Wheel"`, which may start at any
    /// depth. Of several, it is the one in the lowest slot.
    pub fn find(&self, path: &str) -> Result<NodeHandle> {
        let found = lock(&self.names).find(&self.state.nodes, path);
        found.ok_or_else(|| Invalid::not_found(format!("no node is named {path:?}")).into())
    }

    /// [`World::find`] at or below one node, such as the root of a spawn. Of several, it is the first from the top.
    pub fn find_in(&self, top: NodeHandle, path: &str) -> Result<NodeHandle> {
        let nodes = &self.state.nodes;
        let found = self.descendants(top)?.find(|&node| is_at_path(nodes, node, path));
        found.ok_or_else(|| Invalid::not_found(format!("no node in {} is named {path:?}", nodes.describe(top))).into())
    }

    /// A node's parent.
    pub fn parent(&self, node: NodeHandle) -> Result<Option<NodeHandle>> {
        Ok(self.state.nodes.get(node)?.parent())
    }

    /// A node's children, in the order in which they were added.
    pub fn children(&self, node: NodeHandle) -> Result<impl Iterator<Item = NodeHandle>> {
        Ok(self.state.nodes.children(self.state.nodes.get(node)?).map(|(child, _)| child))
    }

    /// A node and all below it, each parent before its children.
    pub fn descendants(&self, top: NodeHandle) -> Result<impl Iterator<Item = NodeHandle>> {
        self.state.nodes.get(top)?;
        Ok(self.state.nodes.descendants(top))
    }

    /// Puts a node under another, or under none, and leaves it where it is in the world. Colliders with no body of
    /// their own become part of the nearest body above.
    ///
    /// What a clip sets of the node's own transform is from then on in the new parent's space.
    pub fn set_parent(&mut self, node: NodeHandle, parent: Option<NodeHandle>) -> Result<()> {
        calls::set_parent(&mut self.state, node, parent)
    }

    /// Whether a node is set to be drawn. It is drawn only if all those above it are too.
    pub fn is_visible(&self, node: NodeHandle) -> Result<bool> {
        Ok(self.state.nodes.get(node)?.visible)
    }

    /// Shows or hides a node and all below it. Their colliders stay as they are.
    pub fn set_visible(&mut self, node: NodeHandle, visible: bool) -> Result<()> {
        self.state.nodes.get(node)?;
        self.state.nodes[node].visible = visible;
        Ok(())
    }

    /// A node's transform in its parent's space, whatever its source.
    pub fn transform(&self, node: NodeHandle) -> Result<Transform> {
        Ok(self.state.poses().local_transform(node)?)
    }

    /// A node's transform in world space. Shear, which uneven scales above it can make, is lost.
    pub fn world_transform(&self, node: NodeHandle) -> Result<Transform> {
        Ok(self.state.poses().placement(node)?.transform)
    }

    /// A node's transform in world space, exactly as it is drawn.
    pub fn world_matrix(&self, node: NodeHandle) -> Result<Affine3A> {
        Ok(self.state.poses().world_matrix(node)?)
    }

    /// Moves a node in its parent's space. All below it comes along, and bodies among that are teleported. A node's
    /// agent is put on the nearest ground. It is an error to change what a clip is setting.
    ///
    /// Drawing between ticks shows a node without a body on its way there. To jump, use [`World::teleport`].
    pub fn set_transform(&mut self, node: NodeHandle, transform: impl Into<Transform>) -> Result<()> {
        calls::set_transform(&mut self.state, node, transform.into())
    }

    /// [`World::set_transform`], with no smear across the jump when drawing between ticks.
    pub fn teleport(&mut self, node: NodeHandle, transform: impl Into<Transform>) -> Result<()> {
        self.set_transform(node, transform)?;
        self.state.nodes[node].teleported = Some(self.tick());
        Ok(())
    }

    /// The body of a node, for the calls of [`World::physics_mut`]. The root of a spawn stands for its only body.
    pub fn body(&self, node: NodeHandle) -> Result<BodyHandle> {
        calls::body_of(&self.state, node)
    }

    /// Makes a node that has no body go where a body of your own making goes, such as a character. The body then
    /// belongs to the node: hits on it name the node, and despawning frees it. Colliders at and below the node join it.
    pub fn attach_body(&mut self, node: NodeHandle, body: BodyHandle) -> Result<()> {
        calls::attach_body(&mut self.state, node, body)
    }

    /// The colliders and triggers that a node's template gave it.
    pub fn colliders(&self, node: NodeHandle) -> Result<&[ColliderHandle]> {
        Ok(self.state.nodes.get(node)?.colliders())
    }

    /// The node that a hit or a contact is on, if it is on one. It may have been despawned since.
    pub fn node_of(&self, party: Party) -> Option<NodeHandle> {
        events::node_of(party)
    }
}
