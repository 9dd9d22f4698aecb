//! Working out the world matrices and the visibility of dirty nodes, and of all that they carry along.

use super::interpolation::Interpolations;
use super::smoothing::Smoothing;
use super::tracked::{Change, Elapsed, TrackedNode, TrackedNodes};
use crate::observe::{NodeRef, Observer};
use crate::{Affine3A, NodeHandle, Transform, Visibility};

/// A replay may shift a teleport that was already shown by a few ticks, and that is only a correction.
const TELEPORT_TOLERANCE: u64 = 3;

pub(super) struct Propagation<'a> {
    pub observer: Observer<'a>,
    /// The time of the world.
    pub time: f64,
    pub elapsed: Elapsed,
    pub smoothing: Smoothing,
    pub tracked: &'a mut TrackedNodes,
    pub interpolations: &'a mut Interpolations,
}

/// What an update did to a node, and so does to its children.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Unchanged,
    Moved,
    Jumped,
}

impl<'a> Propagation<'a> {
    /// Updates each node after those above it. Each is passed once in a poll, however deep the tree.
    pub fn update_dirty(mut self) {
        let mut dirty = std::mem::take(&mut self.tracked.dirty);
        let mut path = Vec::new();
        let mut stack = Vec::new();
        for node in dirty.drain(..) {
            self.unvisited_ancestors(node, &mut path);
            while let Some(top) = path.pop() {
                if self.tracked.get(top.handle()).is_some_and(|tracked| tracked.dirty) {
                    self.update_subtree(top, &mut stack);
                }
            }
        }
        self.tracked.dirty = dirty;
    }

    /// Adds a node and those above it to `path`, up to one that this poll has passed.
    #[inline]
    fn unvisited_ancestors(&mut self, node: NodeHandle, path: &mut Vec<NodeRef<'a>>) {
        let mut next = Some(node);
        while let Some(handle) = next
            && let Some(tracked) = self.tracked.nodes.get_mut(handle)
            && tracked.visited != self.tracked.poll
        {
            tracked.visited = self.tracked.poll;
            let node = self.observer.node(handle).expect("only live nodes are tracked");
            path.push(node);
            next = node.parent();
        }
    }

    #[inline]
    fn update_subtree(&mut self, top: NodeRef<'a>, stack: &mut Vec<(NodeRef<'a>, Outcome)>) {
        let mut next = Some((top, Outcome::Moved));
        while let Some((node, parent_outcome)) = next {
            let outcome = self.update(node, parent_outcome);
            if outcome != Outcome::Unchanged {
                stack.extend(node.children().map(|child| (child, outcome)));
            }
            next = stack.pop();
        }
    }

    #[inline]
    fn update(&mut self, node: NodeRef, parent_outcome: Outcome) -> Outcome {
        let parent = node.parent().and_then(|parent| self.tracked.get(parent));
        let parent_is_visible = parent.is_none_or(|parent| parent.visible);
        let parent = parent.filter(|_| !node.is_in_world_space());
        let matrix = world_matrix(parent, node.own_transform());
        let parent_jumped = parent.is_some() && parent_outcome == Outcome::Jumped;

        let tracked = self.tracked.nodes.get_mut(node.handle()).expect("every live node is tracked");
        let visible = parent_is_visible && is_shown(tracked, node, self.time);
        let teleported = has_teleported(tracked, node, self.elapsed);
        let jumped = teleported || parent_jumped || tracked.is_new || self.elapsed.was_cut;
        let has_changed = jumped || tracked.is_unreported || tracked.visible != visible || tracked.matrix != matrix;
        tracked.is_new = false;
        tracked.is_unreported = false;
        tracked.dirty = false;
        tracked.visited = self.tracked.poll;
        tracked.visible = visible;
        if !has_changed {
            return Outcome::Unchanged;
        }

        let before = std::mem::replace(&mut tracked.matrix, matrix);
        let moved_between_ticks = self.elapsed.ticks == 0.0 && !self.elapsed.was_corrected;
        if tracked.interpolation.is_none() && (jumped || moved_between_ticks) {
            self.tracked.changes.push(Change::Moved(node.handle()));
        } else {
            let interpolation = self.interpolations.of(node.handle(), tracked, before);
            if jumped {
                interpolation.jump_to(matrix);
            } else {
                interpolation.move_to(before, matrix, self.elapsed, self.smoothing);
            }
        }
        if jumped { Outcome::Jumped } else { Outcome::Moved }
    }
}

#[inline]
fn world_matrix(parent: Option<&TrackedNode>, own: Transform) -> Affine3A {
    match parent {
        Some(parent) if own == Transform::IDENTITY => parent.matrix,
        Some(parent) => parent.matrix * own.matrix(),
        None => own.matrix(),
    }
}

/// Whether a node is set to be drawn, by a clip or else by the game, whatever those above it are.
#[inline]
fn is_shown(tracked: &TrackedNode, node: NodeRef, time: f64) -> bool {
    if tracked.has_animated_looks {
        node.look(time, Visibility::new(node.is_visible())).is_visible()
    } else {
        node.is_visible()
    }
}

/// Also notes the teleport as seen.
#[inline]
fn has_teleported(tracked: &mut TrackedNode, node: NodeRef, elapsed: Elapsed) -> bool {
    let now = node.teleported_at().map_or(0, |tick| tick + 1);
    let before = std::mem::replace(&mut tracked.teleported, now);
    let tolerance = if elapsed.was_corrected && before > 0 { TELEPORT_TOLERANCE } else { 0 };
    now > before + tolerance
}
