use ridge_asset::{SceneNode, Template};
use ridge_data::{Affine3A, BodyHandle, ColliderHandle, Invalid, NodeHandle, SpawnHandle, Transform, digest};
use ridge_physics::Party;
use serde::{Deserialize, Serialize};

use crate::hierarchy::Links;
use crate::solids::Solid;
use crate::{Result, World};

/// A node's name is its label in the table, so errors and reports give it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Node {
    /// In its parent's space, before animation. Of a node that a body leads, only the scale is used, and is the
    /// world's.
    pub transform: Transform,
    pub visible: bool,
    pub links: Links,
    /// The spawn that made it, and its place in the template, unless it is the spawn's root.
    pub origin: Option<(SpawnHandle, Option<u32>)>,
    pub solid: Option<Box<Solid>>,
    /// The tick of its last teleport. This is for drawing, which must not smear across one.
    #[serde(skip)]
    pub teleported: Option<u64>,
}

impl Node {
    pub fn new(transform: Transform) -> Self {
        Self { transform, visible: true, links: Links::default(), origin: None, solid: None, teleported: None }
    }

    /// The body whose pose is this node's.
    #[inline]
    pub fn leader(&self) -> Option<BodyHandle> {
        self.solid.as_ref().filter(|solid| !solid.follows)?.body
    }
}

/// # Nodes
impl World {
    /// Makes an empty node, to group others or to carry components.
    #[track_caller]
    pub fn create_node(&mut self, name: &str, transform: impl Into<Transform>) -> Result<NodeHandle> {
        let transform = transform.into().checked()?;
        let node = self.nodes.insert_digested(digest(&(self.tick(), name, transform)), Node::new(transform))?;
        self.nodes.set_label(node, name)?;
        Ok(node)
    }

    /// Whether a handle names a node.
    pub fn contains(&self, node: NodeHandle) -> bool {
        self.nodes.contains(node)
    }

    /// Every node, in slot order.
    pub fn nodes(&self) -> impl Iterator<Item = NodeHandle> {
        self.nodes.iter().map(|(handle, _)| handle)
    }

    /// The template that a node came from, and what that says of it. `None` for a spawn's root and for an empty node.
    pub fn source(&self, node: NodeHandle) -> Result<Option<(&Template, &SceneNode)>> {
        Ok(self.source_of(self.nodes.get(node)?).map(|(template, at)| (template, &template.nodes[at as usize])))
    }

    /// Whether a node is set to be drawn. It is drawn only if all those above it are too.
    pub fn is_visible(&self, node: NodeHandle) -> Result<bool> {
        Ok(self.nodes.get(node)?.visible)
    }

    /// Shows or hides a node and all below it. Their colliders stay as they are.
    pub fn set_visible(&mut self, node: NodeHandle, visible: bool) -> Result<()> {
        self.nodes.get_mut(node)?.visible = visible;
        Ok(())
    }

    /// A node's transform in its parent's space, as animation and its body have it now.
    pub fn transform(&self, node: NodeHandle) -> Result<Transform> {
        let record = self.nodes.get(node)?;
        Ok(match (record.leader(), record.links.parent()) {
            (Some(_), Some(parent)) => relative(self.world_transform(parent)?, self.own_transform(record, self.time())),
            _ => self.own_transform(record, self.time()),
        })
    }

    /// A node's transform in world space. Shear, which uneven scales above it can make, is lost.
    pub fn world_transform(&self, node: NodeHandle) -> Result<Transform> {
        Ok(self.chain(node)?.into_iter().rev().reduce(Transform::compose).expect("a chain starts with its node"))
    }

    /// A node's transform in world space, exactly as it is drawn.
    pub fn world_matrix(&self, node: NodeHandle) -> Result<Affine3A> {
        Ok(self.chain(node)?.into_iter().rev().fold(Affine3A::IDENTITY, |above, own| above * own.matrix()))
    }

    /// Moves a node in its parent's space. All below it comes along, and bodies among that are teleported.
    ///
    /// Drawing between ticks shows a node without a body on its way there. To jump, use [`World::teleport`].
    pub fn set_transform(&mut self, node: NodeHandle, transform: impl Into<Transform>) -> Result<()> {
        let (record, transform) = (self.nodes.get(node)?, transform.into().checked()?);
        if !self.carries_solids(record) {
            self.nodes[node].transform = transform;
            return Ok(());
        }
        self.relocate(node, record.links.parent(), Some(transform))
    }

    /// [`World::set_transform`], with no smear across the jump when drawing between ticks.
    pub fn teleport(&mut self, node: NodeHandle, transform: impl Into<Transform>) -> Result<()> {
        self.set_transform(node, transform)?;
        self.nodes[node].teleported = Some(self.tick());
        Ok(())
    }

    /// The body of a node, for the calls of [`World::physics_mut`]. The root of a spawn stands for its only body.
    pub fn body(&self, node: NodeHandle) -> Result<BodyHandle> {
        let (record, own) = (self.nodes.get(node)?, |node: &Node| node.solid.as_ref()?.body);
        let members = match (own(record), record.origin) {
            (Some(body), _) => return Ok(body),
            (None, Some((spawn, None))) => &self.spawns[spawn].nodes[..],
            _ => &[],
        };
        let mut bodies = members.iter().filter_map(|&member| own(self.nodes.find(member)?));
        match (bodies.next(), bodies.next()) {
            (Some(body), None) => Ok(body),
            (Some(_), _) => {
                Err(Invalid(format!("{} has several bodies under it: find the node of one", self.describe(node)))
                    .into())
            }
            (None, _) => Err(Invalid(format!("{} has no body", self.describe(node))).into()),
        }
    }

    /// The colliders and triggers that a node's template gave it.
    pub fn colliders(&self, node: NodeHandle) -> Result<&[ColliderHandle]> {
        Ok(self.nodes.get(node)?.solid.as_ref().map_or(&[], |solid| &solid.colliders))
    }

    /// The node that a hit or a contact is on, if it is on one. It may have been despawned since.
    pub fn node_of(&self, party: Party) -> Option<NodeHandle> {
        NodeHandle::from_bits(party.owner).ok().filter(|node| !node.is_null())
    }

    pub(crate) fn describe(&self, node: NodeHandle) -> String {
        self.nodes.label(node).map_or(format!("{node:?}"), |name| format!("{node:?} {name:?}"))
    }

    #[inline]
    pub(crate) fn source_of(&self, node: &Node) -> Option<(&Template, u32)> {
        node.origin.and_then(|(spawn, at)| Some((&self.spawns[spawn].template, at?)))
    }

    /// In world space if a body leads the node, and otherwise in its parent's.
    #[inline]
    pub(crate) fn own_transform(&self, node: &Node, time: f64) -> Transform {
        match node.leader().and_then(|body| self.physics.motion(body).ok()) {
            Some(motion) => Transform::new(motion.pose, node.transform.scale),
            None => self.animated(node, node.transform, time),
        }
    }

    /// Whether there may be a body or a collider at or below a node. It looks only a few levels down.
    #[inline]
    fn carries_solids(&self, node: &Node) -> bool {
        fn within(world: &World, node: &Node, levels: u8) -> bool {
            let mut children = world.siblings(node.links.first_child()).map(|(_, child)| child);
            node.solid.is_some() || children.any(|child| levels == 0 || within(world, child, levels - 1))
        }
        within(self, node, 16)
    }

    /// The own transforms from a node up to the first that is in world space.
    fn chain(&self, node: NodeHandle) -> Result<smallvec::SmallVec<[Transform; 8]>> {
        let above =
            |node: &&Node| node.links.parent().filter(|_| node.leader().is_none()).map(|parent| &self.nodes[parent]);
        Ok(std::iter::successors(Some(self.nodes.get(node)?), above)
            .map(|node| self.own_transform(node, self.time()))
            .collect())
    }
}

/// `inner` in the space of `outer`, where both are in the same space. An axis that `outer` flattens is not scaled.
pub(crate) fn relative(outer: Transform, inner: Transform) -> Transform {
    let unscale = outer.scale.map(|factor| if factor == 0.0 { 1.0 } else { factor.recip() });
    Transform { scale: unscale, ..Transform::IDENTITY }
        .compose(Transform::new(outer.pose().inverse() * inner.pose(), inner.scale))
}
