//! What the stages of a poll share: the feed's record of each node, and the changes that they have found.

use ridge_handle::SideTable;

use crate::{Affine3A, NodeHandle, kind};

/// A difference between what was shown and what should be. Within one poll, removals come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The node is gone, or has another template and is added again in the same poll.
    Removed(NodeHandle),
    /// The node is new, or back. [`World::source`](crate::World::source) says which node of which file it is. A `Moved`
    /// follows.
    Added(NodeHandle),
    /// Its [`Feed::matrix`](crate::Feed::matrix) or [`Feed::is_visible`](crate::Feed::is_visible) is new.
    Moved(NodeHandle),
    /// Its [`Feed::morph_weights`](crate::Feed::morph_weights) may be new.
    Morphed(NodeHandle),
}

/// How the world has got on since the last poll.
#[derive(Clone, Copy)]
pub(super) struct Elapsed {
    pub ticks: f32,
    /// It has been restored or loaded.
    pub was_corrected: bool,
    /// It has gone back or far ahead, so nothing is on its way from where it was.
    pub was_cut: bool,
}

/// Kept to two cache lines, since a frame reads one for each node that moves.
#[derive(Clone, Copy)]
pub(super) struct TrackedNode {
    /// In the world, at the last tick seen.
    pub matrix: Affine3A,
    /// The identity of its template, or zero. It tells a handle that has another, as after a load, from the same node.
    pub template: usize,
    /// The tick after the one in which it last teleported; zero for never.
    pub teleported: u64,
    /// The last poll that passed it.
    pub visited: u64,
    /// The index of its interpolation, unless it is shown exactly where it is.
    pub interpolation: Option<u32>,
    pub visible: bool,
    pub dirty: bool,
    /// No `Moved` has been reported for it yet.
    pub is_unreported: bool,
    /// It has no earlier place to come from.
    pub is_new: bool,
    /// Its template has look channels, so a clip may hide or show it.
    pub has_animated_looks: bool,
}

impl TrackedNode {
    pub fn new(template: usize) -> Self {
        Self {
            matrix: Affine3A::IDENTITY,
            template,
            teleported: 0,
            visited: 0,
            interpolation: None,
            visible: false,
            dirty: false,
            is_unreported: true,
            is_new: true,
            has_animated_looks: false,
        }
    }
}

#[derive(Default)]
pub(super) struct TrackedNodes {
    pub nodes: SideTable<TrackedNode, kind::Node>,
    /// Those whose matrices have to be worked out again.
    pub dirty: Vec<NodeHandle>,
    /// Of this poll.
    pub changes: Vec<Change>,
    /// The nodes whose lights, cameras or materials clips may have changed in this poll.
    pub restyled: Vec<NodeHandle>,
    /// The number of this poll.
    pub poll: u64,
}

impl TrackedNodes {
    pub fn begin_poll(&mut self) {
        self.changes.clear();
        self.restyled.clear();
        self.poll += 1;
    }

    #[inline]
    pub fn get(&self, node: NodeHandle) -> Option<&TrackedNode> {
        self.nodes.get(node)
    }

    #[inline]
    pub fn mark_dirty(&mut self, node: NodeHandle) {
        if let Some(tracked) = self.nodes.get_mut(node).filter(|tracked| !tracked.dirty) {
            tracked.dirty = true;
            self.dirty.push(node);
        }
    }
}
