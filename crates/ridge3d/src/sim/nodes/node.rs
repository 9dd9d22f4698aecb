//! What the world keeps of one node.

use ridge_data::{BodyHandle, ColliderHandle, JointHandle, Mat3, NodeHandle, SpawnHandle, Transform, Vec3, digest};
use serde::Serialize;
use smallvec::SmallVec;

/// A node's name is its label in the table, so errors and reports give it.
#[derive(Clone)]
pub(crate) struct Node {
    /// In its parent's space, before animation. If the node has an agent, it is in world space. If a body leads the
    /// node, only the scale is used, and is in world space.
    pub transform: Transform,
    pub visible: bool,
    pub origin: Option<NodeOrigin>,
    pub links: TreeLinks,
    pub(super) physics: Option<Box<NodePhysics>>,

    // The rest is in neither checksums nor saves.
    /// An agent of the navigation server has this node as its owner.
    pub has_agent: bool,
    /// It or a node below it has physics.
    pub(super) carries_physics: bool,
    /// The tick of its last teleport. This is for drawing, which must not smear across one.
    pub teleported: Option<u64>,
}

impl Node {
    pub fn new(transform: Transform, origin: Option<NodeOrigin>) -> Self {
        Self {
            transform,
            visible: true,
            origin,
            links: TreeLinks::default(),
            physics: None,
            has_agent: false,
            carries_physics: false,
            teleported: None,
        }
    }

    /// A node of a save. [`Nodes::from_table`](super::Nodes::from_table) checks it.
    pub fn stored(self, links: TreeLinks, physics: Option<NodePhysics>) -> Self {
        Self { links, physics: physics.map(Box::new), ..self }
    }

    #[inline]
    pub fn parent(&self) -> Option<NodeHandle> {
        non_null(self.links.parent)
    }

    #[inline]
    pub fn physics(&self) -> Option<&NodePhysics> {
        self.physics.as_deref()
    }

    #[inline]
    pub fn carries_physics(&self) -> bool {
        self.carries_physics
    }

    #[inline]
    pub fn body(&self) -> Option<NodeBody> {
        self.physics()?.body
    }

    pub fn colliders(&self) -> &[ColliderHandle] {
        self.physics().map_or(&[], |physics| &physics.colliders)
    }

    /// The body whose pose is this node's.
    #[inline]
    pub fn leading_body(&self) -> Option<BodyHandle> {
        self.body().filter(|body| body.leads).map(|body| body.handle)
    }

    /// Whether its pose comes from its body or its agent, and so owes nothing to its parent or a clip.
    #[inline]
    pub fn is_in_world_space(&self) -> bool {
        self.has_agent || self.leading_body().is_some()
    }

    /// Its term in the checksum. Shear counts where there is any.
    pub fn digest(&self) -> u64 {
        let physics = self.physics().map(|NodePhysics { body, colliders, scale, joints, shear: _ }| {
            (body.map(|body| body.handle), body.is_some_and(|body| !body.leads), colliders, scale, joints)
        });
        let plain = digest(&(self.transform, self.visible, self.links, self.origin, physics));
        self.physics().filter(|physics| physics.is_sheared()).map_or(plain, |physics| digest(&(plain, physics.shear)))
    }
}

/// Where in which spawn a node came from.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct NodeOrigin {
    pub spawn: SpawnHandle,
    /// Its index in the template. A spawn's root has none.
    pub index: Option<u32>,
}

/// A node's place in the tree. Children are a linked list, so that adding or removing one writes three nodes, however
/// many siblings it has. A link is null where there is no such node.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct TreeLinks {
    pub parent: NodeHandle,
    pub first_child: NodeHandle,
    pub next: NodeHandle,
    /// The first child's is the last child.
    pub previous: NodeHandle,
}

#[inline]
pub(super) fn non_null(node: NodeHandle) -> Option<NodeHandle> {
    Some(node).filter(|node| !node.is_null())
}

/// What a node has in the physics server.
#[derive(Clone, Default)]
pub(crate) struct NodePhysics {
    pub body: Option<NodeBody>,
    /// One for each of its template's.
    pub colliders: SmallVec<ColliderHandle, 1>,
    /// The node's scale in the world when their shapes were last made.
    pub scale: Vec3,
    /// And its shear then.
    pub shear: Mat3,
    /// Some may have been freed.
    pub joints: Vec<JointHandle>,
}

impl NodePhysics {
    pub fn is_sheared(&self) -> bool {
        self.shear != Mat3::IDENTITY
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NodeBody {
    pub handle: BodyHandle,
    pub origin: BodyOrigin,
    /// The node is where the body is. Otherwise the body is driven: it goes where the node does.
    pub leads: bool,
}

impl NodeBody {
    pub fn new(handle: BodyHandle, origin: BodyOrigin) -> Self {
        Self { handle, origin, leads: origin != BodyOrigin::Follower }
    }
}

/// Why a node has a body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BodyOrigin {
    /// Its template gave it one, which leads unless a clip or an agent has taken it over.
    Template,
    /// The user attached one, which leads unless the node has an agent.
    User,
    /// It needed one for its colliders to push things, or to be joined to. That never leads.
    Follower,
}
