//! The bodies that a scene is given so that its colliders can be animated or joined.

use ridge_data::{BodyDesc, Property};

use crate::scene::{Scene, SceneBody};

impl Scene {
    /// For each node, the nearest node at or above it that `matches`.
    pub(crate) fn nearest(&self, matches: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut nearest: Vec<Option<usize>> = Vec::with_capacity(self.nodes.len());
        for (index, node) in self.nodes.iter().enumerate() {
            let above = node.parent.and_then(|parent| nearest[parent as usize]);
            nearest.push(if matches(index) { Some(index) } else { above });
        }
        nearest
    }

    /// For each node, the nearest node at or above it that a clip moves.
    fn nearest_animated(&self) -> Vec<Option<usize>> {
        let mut is_moved = vec![false; self.nodes.len()];
        for channel in self.clips.iter().flat_map(|clip| &clip.channels) {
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
        let nearest_animated = self.nearest_animated();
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
}
