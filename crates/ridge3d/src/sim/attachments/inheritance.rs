//! What a node inherits from those above it: where it is, whether it is being moved, and whose its colliders are.

use ridge_data::{BodyHandle, BodyKind, NodeHandle, Pose, Transform};

use crate::sim::State;
use crate::sim::nodes::{BodyOrigin, Node, NodeBody};
use crate::sim::poses::{Placement, Poses};

/// The placement, the leading body and the owner of colliders that a node passes to its children.
#[derive(Clone, Copy)]
pub(super) struct Inherited {
    pub placement: Placement,
    /// A clip or an agent moves it.
    pub is_moved: bool,
    /// The leading body that it moves with.
    pub leader: Option<BodyHandle>,
    /// Whose its colliders are. With none, they are static.
    pub carrier: Option<Carrier>,
}

/// A node with a body, or one that is about to be given a follower.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub node: NodeHandle,
    pub pose: Pose,
    /// `None` for a follower.
    body: Option<BodyHandle>,
}

impl Carrier {
    /// A dynamic body has to feel what its colliders meet, and a disabled one keeps them from meeting anything.
    fn keeps_animated_colliders(self, state: &State) -> bool {
        let Some(body) = self.body else { return false };
        let is_disabled = state.physics.body(body).is_ok_and(|desc| !desc.enabled);
        is_disabled || state.physics.acting_kind(body).is_ok_and(|kind| kind == BodyKind::Dynamic)
    }
}

impl Inherited {
    const WORLD: Self = Self { placement: Placement::WORLD, is_moved: false, leader: None, carrier: None };

    /// At a live node, or in the world for none. Clips are read at the time of `poses`.
    pub fn at(state: &State, poses: Poses, node: Option<NodeHandle>) -> Self {
        let chain = node.map(|node| poses.chain(node).expect("the node is live")).unwrap_or_default();
        chain
            .into_iter()
            .fold(Self::WORLD, |above, (handle, node)| above.child(state, handle, poses.own_transform(node)))
    }

    /// At a child whose [own transform](Poses::own_transform) is `own`.
    pub fn child(self, state: &State, handle: NodeHandle, own: Transform) -> Self {
        let node = &state.nodes[handle];
        if let Some(body) = node.leading_body() {
            return Self::led_by(body, handle, own);
        }
        let is_animated = !node.has_agent && state.poses().is_animated(node);
        let mut here = if node.has_agent {
            Self { placement: own.into(), is_moved: true, ..Self::WORLD }
        } else {
            Self { placement: self.placement.then(own), is_moved: self.is_moved || is_animated, ..self }
        };
        // A body above does not move with this node's clip, so it could not push or carry as these colliders should.
        if is_animated {
            here.carrier = here.carrier.filter(|carrier| carrier.keeps_animated_colliders(state));
        }

        let own_carrier = |body| Some(Carrier { node: handle, pose: here.placement.pose(), body });
        match node.body() {
            Some(body) if body.origin == BodyOrigin::Follower => {
                here.carrier = here.carrier.filter(|carrier| carrier.body.is_some()).or(own_carrier(None));
            }
            Some(body) if self.keeps_driving(state, node, body, is_animated) => {
                here.carrier = own_carrier(Some(body.handle))
            }
            Some(given_back) => return Self::led_by(given_back.handle, handle, here.placement.transform),
            None if here.is_moved && here.carrier.is_none() && !node.colliders().is_empty() => {
                here.carrier = own_carrier(None);
            }
            None => {}
        }
        here
    }

    pub fn led_by(body: BodyHandle, node: NodeHandle, world: Transform) -> Self {
        let carrier = Carrier { node, pose: world.pose(), body: Some(body) };
        Self { placement: world.into(), is_moved: false, leader: Some(body), carrier: Some(carrier) }
    }

    fn keeps_driving(&self, state: &State, child: &Node, body: NodeBody, is_animated: bool) -> bool {
        child.has_agent || ((is_animated || self.is_moved) && yields_to_animation(state, body, is_animated))
    }
}

/// Whether a body gives way when its node is moved by a clip of its own or, if not `is_animated`, from above. A dynamic
/// body is independent of what is above it, and one that the user attached is the user's to move.
pub(super) fn yields_to_animation(state: &State, body: NodeBody, is_animated: bool) -> bool {
    body.origin == BodyOrigin::Template && (is_animated || !is_dynamic(state, body))
}

pub(super) fn is_dynamic(state: &State, body: NodeBody) -> bool {
    state.physics.body(body.handle).is_ok_and(|desc| desc.kind == BodyKind::Dynamic)
}
