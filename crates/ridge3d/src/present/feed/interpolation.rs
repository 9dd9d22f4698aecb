//! Showing nodes on their way from one tick to the next.

use super::smoothing::{Smoothing, VisualError};
use super::tracked::{Change, Elapsed, TrackedNode, TrackedNodes};
use crate::{Affine3A, NodeHandle, Transform};

/// One for each node that is not shown exactly where it is.
#[derive(Default)]
pub(super) struct Interpolations(Vec<NodeInterpolation>);

pub(super) struct NodeInterpolation {
    node: NodeHandle,
    /// Its world matrix at the tick before the last one seen.
    from: Affine3A,
    shown: Affine3A,
    error: VisualError,
    /// In this poll.
    has_moved: bool,
}

impl Interpolations {
    #[inline]
    pub fn shown(&self, index: u32) -> Affine3A {
        self.0[index as usize].shown
    }

    /// Has an interpolation go on for a node's new handle.
    pub fn hand_over(&mut self, index: u32, node: NodeHandle) {
        self.0[index as usize].node = node;
    }

    /// A node's interpolation. A new one starts at rest at `matrix`.
    #[inline]
    pub fn of(&mut self, node: NodeHandle, tracked: &mut TrackedNode, matrix: Affine3A) -> &mut NodeInterpolation {
        let index = *tracked.interpolation.get_or_insert_with(|| {
            self.0.push(NodeInterpolation {
                node,
                from: matrix,
                shown: matrix,
                error: VisualError::NONE,
                has_moved: true,
            });
            self.0.len() as u32 - 1
        });
        &mut self.0[index as usize]
    }

    /// Works out where each node is shown, reports those that have moved, and drops those that have arrived.
    pub fn show(&mut self, elapsed: Elapsed, blend: f32, smoothing: Smoothing, tracked: &mut TrackedNodes) {
        let mut old_indices = 0..;
        let mut new_indices = 0..;
        self.0.retain_mut(|interpolation| {
            let index = old_indices.next();
            let node = tracked.nodes.get_mut(interpolation.node).filter(|node| node.interpolation == index);
            let Some(node) = node else { return false };
            if interpolation.show(node.matrix, elapsed, blend, smoothing) {
                tracked.changes.push(Change::Moved(interpolation.node));
            }
            let has_arrived = interpolation.from == node.matrix && interpolation.error == VisualError::NONE;
            node.interpolation = if has_arrived { None } else { new_indices.next() };
            !has_arrived
        });
    }
}

impl NodeInterpolation {
    #[inline]
    pub fn jump_to(&mut self, matrix: Affine3A) {
        self.has_moved = true;
        self.from = matrix;
        self.error = VisualError::NONE;
    }

    /// `before` is its matrix at the last poll.
    #[inline]
    pub fn move_to(&mut self, before: Affine3A, now: Affine3A, elapsed: Elapsed, smoothing: Smoothing) {
        self.has_moved = true;
        if elapsed.was_corrected {
            // Its error is the difference from where it would be, had it gone on as it was going.
            let stride = before.translation - self.from.translation;
            let expected = Affine3A { translation: before.translation + stride * elapsed.ticks, ..before };
            self.error.add_correction(expected, now, smoothing);
            self.from = Affine3A { translation: now.translation - stride, ..now };
        } else if elapsed.ticks > 0.0 {
            self.from = between(before, now, 1.0 - elapsed.ticks.recip());
        } else if self.from == before {
            self.from = now;
        }
    }

    /// Returns whether it has to be drawn anew.
    #[inline]
    fn show(&mut self, matrix: Affine3A, elapsed: Elapsed, blend: f32, smoothing: Smoothing) -> bool {
        let has_moved = std::mem::take(&mut self.has_moved);
        if !has_moved && (elapsed.ticks > 0.0 || elapsed.was_cut) {
            self.from = matrix;
        }
        if elapsed.was_cut {
            self.error = VisualError::NONE;
        }
        let shown = self.error.decay_and_apply(between(self.from, matrix, blend), smoothing);
        std::mem::replace(&mut self.shown, shown) != shown || has_moved
    }
}

#[inline]
fn between(from: Affine3A, to: Affine3A, share: f32) -> Affine3A {
    match share {
        1.0.. => to,
        ..=0.0 => from,
        _ if from.matrix3 == to.matrix3 => Affine3A { translation: from.translation.lerp(to.translation, share), ..to },
        _ => Transform::from_matrix(from).lerp(Transform::from_matrix(to), share).matrix(),
    }
}
