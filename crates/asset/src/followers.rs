//! Which nodes an animation moves the physics of, and the bodies that are added so that it can.

use ridge_data::{BodyDesc, BodyKind, Clip, Property};

use crate::scene::{Scene, SceneBody};

impl Scene {
    /// For each node, the nearest node at or above it that `matches`.
    fn nearest(&self, matches: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut nearest: Vec<Option<usize>> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let above = node.parent.and_then(|parent| nearest[parent as usize]);
            nearest.push(if matches(index) { Some(index) } else { above });
        }
        nearest
    }

    /// For each node, the nearest node at or above it that one of the clips moves.
    fn moved_by(&self, clips: &[Clip]) -> Vec<Option<usize>> {
        let mut is_moved = vec![false; self.nodes.len()];
        for channel in clips.iter().flat_map(|clip| &clip.channels) {
            if channel.property != Property::Weights {
                is_moved[channel.node as usize] = true;
            }
        }
        self.nearest(|node| is_moved[node])
    }

    /// Adds the bodies that [follow](SceneBody::follows) their nodes. An animated collider needs a kinematic body to
    /// push things with. A static collider with a joint needs a static body, so that it does not collide with what it
    /// is joined to.
    pub(crate) fn add_followers(&mut self) {
        let follower = |desc| SceneBody { desc, follows: true, ..SceneBody::default() };
        let jointed: Vec<usize> = self.joints.iter().flat_map(|joint| joint.nodes).map(|node| node as usize).collect();
        let colliding: Vec<usize> =
            (0..self.nodes.len()).filter(|&node| !self.nodes[node].colliders.is_empty()).collect();

        let nearest_body = self.nearest(|node| self.nodes[node].body.is_some());
        let nearest_animated = self.moved_by(&self.clips);
        for &node in colliding.iter().chain(&jointed) {
            if nearest_body[node].is_none()
                && let Some(animated) = nearest_animated[node]
            {
                self.nodes[animated].body = Some(follower(BodyDesc::KINEMATIC));
            }
        }

        let nearest_body = self.nearest(|node| self.nodes[node].body.is_some());
        let nearest_collider = self.nearest(|node| !self.nodes[node].colliders.is_empty());
        for node in jointed {
            if nearest_body[node].is_none() {
                self.nodes[nearest_collider[node].unwrap_or(node)].body = Some(follower(BodyDesc::STATIC));
            }
        }
    }

    /// The nodes whose bodies or colliders a clip moves.
    pub(crate) fn nodes_driven_by(&self, clip: &Clip) -> Vec<u32> {
        let (moved, bodies) =
            (self.moved_by(std::slice::from_ref(clip)), self.nearest(|at| self.nodes[at].body.is_some()));
        let scales = clip.channels.iter().any(|channel| channel.property == Property::Scale);
        let driven = |&at: &usize| match (moved[at], self.nodes[at].body) {
            (Some(mover), Some(body)) => mover == at || body.desc.kind != BodyKind::Dynamic,
            // A collider that is moved or stretched within its body.
            (Some(mover), None) => !self.nodes[at].colliders.is_empty() && (scales || Some(mover) > bodies[at]),
            (None, _) => false,
        };
        (0..self.nodes.len()).filter(driven).map(|at| at as u32).collect()
    }
}
