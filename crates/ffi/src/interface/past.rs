//! The calls that ask a snapshot about its moment, without restoring it.

use ridge3d::{Key, NodeHandle, SnapshotHandle, Transform, kind};

use super::components::{component_bytes, holders, resource_bytes};
use super::world::fill_node_poses;
use crate::abi::Token;
use crate::blobs::Blobs;
use crate::functions;

functions! {
    /// A snapshot of a tick in the history, which outlives the history. Free it when it is no longer needed.
    fn snapshot_at(ridge, tick: u64) -> SnapshotHandle {
        ridge.snapshots.insert_digested(ridge.salt, ridge.world.snapshot_at(tick)?.clone())?
    }

    /// The tick at which a snapshot was taken.
    fn past_tick(ridge, snapshot: SnapshotHandle) -> u64 {
        ridge.snapshots.get(snapshot)?.tick()
    }

    /// Whether a handle named a node when a snapshot was taken.
    fn past_contains(ridge, snapshot: SnapshotHandle, node: NodeHandle) -> bool {
        ridge.snapshots.get(snapshot)?.contains(node)
    }

    /// The root of the spawn that had a key then, or zero.
    fn past_find_key(ridge, snapshot: SnapshotHandle, owner: u32, serial: u32) -> Option<NodeHandle> {
        ridge.snapshots.get(snapshot)?.find_key(Key(owner.into(), serial.into()))
    }

    /// A node's parent then, or zero.
    fn past_parent_of(ridge, snapshot: SnapshotHandle, node: NodeHandle) -> Option<NodeHandle> {
        ridge.snapshots.get(snapshot)?.parent(node)?
    }

    /// A node's transform then, in its parent's space.
    fn past_transform_of(ridge, snapshot: SnapshotHandle, node: NodeHandle) -> Transform {
        ridge.snapshots.get(snapshot)?.transform(node)?
    }

    /// A node's transform then, in world space.
    fn past_world_transform_of(ridge, snapshot: SnapshotHandle, node: NodeHandle) -> Transform {
        ridge.snapshots.get(snapshot)?.world_transform(node)?
    }

    /// Fills in seven numbers for each node, as `read_node_poses` would have then.
    fn past_read_node_poses(
        ridge, snapshot: SnapshotHandle, nodes[count]: &[Token<kind::Node>], poses[size]: &mut [f32]
    ) {
        let snapshot = ridge.snapshots.get(snapshot)?;
        fill_node_poses(poses, nodes, |node| snapshot.world_transform(node))?;
    }

    /// Whether a handle named a node that had a component then.
    fn past_has_component(ridge, snapshot: SnapshotHandle, node: NodeHandle, name: &str) -> bool {
        ridge.snapshots.get(snapshot)?.get::<Blobs>(node).is_ok_and(|blobs| blobs.0.contains_key(name))
    }

    /// A node's component then.
    fn past_component(ridge, snapshot: SnapshotHandle, node: NodeHandle, name: &str) -> Vec<u8> {
        let snapshot = ridge.snapshots.get(snapshot)?;
        // A node that did not exist is a stale handle, and not a missing component.
        snapshot.parent(node)?;
        component_bytes(snapshot.get(node).ok(), node, name)?
    }

    /// The nodes that had a component then.
    fn past_nodes_with(ridge, snapshot: SnapshotHandle, name: &str) -> Vec<Token<kind::Node>> {
        holders(ridge.snapshots.get(snapshot)?.each()?, name)
    }

    /// A resource then. One that had not been set is empty.
    fn past_resource(ridge, snapshot: SnapshotHandle, name: &str) -> Vec<u8> {
        resource_bytes(ridge.snapshots.get(snapshot)?.resource()?, name)
    }
}
