//! Which nodes an animation moves the physics of, and the bodies that are added so that it can.

use ridge_data::{BodyDesc, BodyKind, Clip, Property};

use crate::{Scene, SceneBody};

impl Scene {
    /// For each node, the nearest at or above it that is `wanted`.
    fn nearest(&self, wanted: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut at = 0..;
        self.accumulate(|above, _| at.next().filter(|&at| wanted(at)).or(above.flatten()))
    }

    /// For each node, the nearest at or above it that one of the clips moves.
    fn moved_by(&self, clips: &[Clip]) -> Vec<Option<usize>> {
        let mut moved = vec![false; self.nodes.len()];
        let channels =
            clips.iter().flat_map(|clip| &clip.channels).filter(|channel| channel.property != Property::Weights);
        channels.for_each(|channel| moved[channel.node as usize] = true);
        self.nearest(|at| moved[at])
    }

    /// An animated collider needs a kinematic body to push things with, and a joined static one needs a static body,
    /// so that it does not collide with what it is joined to.
    pub(crate) fn add_followers(&mut self) {
        let follower = |desc| SceneBody { desc, follows: true, ..SceneBody::default() };
        let (bodies, moved) = (self.nearest(|at| self.nodes[at].body.is_some()), self.moved_by(&self.clips));
        let joined: Vec<usize> = self.joints.iter().flat_map(|joint| joint.nodes).map(|node| node as usize).collect();
        let solid: Vec<usize> = (0..self.nodes.len()).filter(|&at| !self.nodes[at].colliders.is_empty()).collect();
        for mover in solid.iter().chain(&joined).filter(|&&at| bodies[at].is_none()).filter_map(|&at| moved[at]) {
            self.nodes[mover].body = Some(follower(BodyDesc::KINEMATIC));
        }
        let (bodies, solid) =
            (self.nearest(|at| self.nodes[at].body.is_some()), self.nearest(|at| !self.nodes[at].colliders.is_empty()));
        for at in joined.into_iter().filter(|&at| bodies[at].is_none()) {
            self.nodes[solid[at].unwrap_or(at)].body = Some(follower(BodyDesc::STATIC));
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
