//! Finding the nodes that have come and gone.

use rustc_hash::FxHashMap;

use super::interpolation::Interpolations;
use super::tracked::{Change, Elapsed, TrackedNode, TrackedNodes};
use crate::NodeHandle;
use crate::observe::{Cursor, NodeRef, Observer, StableId};

#[derive(Default)]
pub(super) struct Membership {
    cursor: Cursor,
    /// The nodes of keyed spawns, which are known again under other handles.
    keyed: FxHashMap<NodeHandle, StableId>,
}

impl Membership {
    pub fn stable_id(&self, node: NodeHandle) -> StableId {
        self.keyed.get(&node).copied().unwrap_or(StableId::Handle(node.to_bits()))
    }

    /// Reports removals and then additions, and marks the nodes that calls have changed. One that a replay has brought
    /// back under another handle carries on from where it was.
    pub fn sync(
        &mut self,
        world: Observer,
        elapsed: Elapsed,
        tracked: &mut TrackedNodes,
        interpolations: &mut Interpolations,
    ) {
        let mut added = Vec::new();
        let mut departed = FxHashMap::default();
        for (slot, node) in world.changed_nodes(&mut self.cursor) {
            let now = node.map(|node| (node.handle(), node.source().map_or(0, |(template, _)| template.identity())));
            let before = tracked.nodes.at_slot(slot).map(|(handle, old)| (handle, old.template));
            if let Some((handle, _)) = now.filter(|_| now == before)
                && self.stable_id(handle) == world.stable_id(handle)
            {
                tracked.mark_dirty(handle);
                continue;
            }
            if let Some((handle, old)) = tracked.nodes.take_slot(slot) {
                tracked.changes.push(Change::Removed(handle));
                if let Some(id) = self.keyed.remove(&handle).filter(|_| elapsed.was_corrected) {
                    departed.insert(id, old);
                }
            }
            added.extend(now);
        }

        for (handle, template) in added {
            let mut node = TrackedNode::new(template);
            let source = world.node(handle).ok().and_then(NodeRef::source);
            node.has_animated_looks = source.is_some_and(|(template, _)| !template.look_channels.is_empty());
            if let id @ StableId::Keyed(..) = world.stable_id(handle) {
                self.keyed.insert(handle, id);
                if let Some(TrackedNode { matrix, teleported, interpolation, .. }) = departed.remove(&id) {
                    node = TrackedNode { matrix, teleported, interpolation, is_new: false, ..node };
                    if let Some(index) = interpolation {
                        interpolations.hand_over(index, handle);
                    }
                }
            }
            tracked.nodes.insert(handle, node).expect("a live handle is not null");
            tracked.changes.push(Change::Added(handle));
            tracked.mark_dirty(handle);
        }
    }
}
