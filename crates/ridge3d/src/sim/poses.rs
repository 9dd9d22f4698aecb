//! Where nodes are, now or in a snapshot. A node's pose has one source: its body if that leads, else its agent, else its
//! spawn's clips, else its own transform in its parent's space. Poses are worked out when they are read.

use ridge_data::{Affine3A, BodyHandle, Mat3, NodeHandle, Pose, Property, Quat, Transform, Vec3, kind};
use ridge_handle::{HandleError, Rows};
use ridge_physics::{PhysicsServer, PhysicsSnapshot};
use smallvec::SmallVec;

use super::animation::sampling;
use super::nodes::Node;
use super::spawns::Spawn;

#[derive(Clone, Copy)]
pub(crate) struct Poses<'a> {
    pub nodes: Rows<'a, Node, kind::Node>,
    pub spawns: Rows<'a, Spawn, kind::Spawn>,
    pub motions: Motions<'a>,
    /// The time at which clips are read.
    pub time: f64,
}

#[derive(Clone, Copy)]
pub(crate) enum Motions<'a> {
    Present(&'a PhysicsServer),
    Past(&'a PhysicsSnapshot),
}

impl<'a> Poses<'a> {
    #[inline]
    pub fn body_pose(self, body: BodyHandle) -> Pose {
        let motion = match self.motions {
            Motions::Present(server) => server.motion(body),
            Motions::Past(snapshot) => snapshot.motion(body),
        };
        motion.expect("a node's body is freed only with the node").pose
    }

    /// In world space if the node [is](Node::is_in_world_space), and otherwise in its parent's.
    #[inline]
    pub fn own_transform(self, node: &Node) -> Transform {
        match node.leading_body() {
            Some(body) => Transform::new(self.body_pose(body), node.transform.scale),
            None if node.has_agent => node.transform,
            None => self.animate(node, node.transform),
        }
    }

    /// A transform at rest, as the node's clips change it.
    #[inline]
    pub fn animate(self, node: &Node, rest: Transform) -> Transform {
        match self.spawn_and_index(node) {
            Some((spawn, index)) => sampling::transform(&spawn.template, &spawn.clocks, index, self.time, rest),
            None => rest,
        }
    }

    /// The parts of a node's transform that clips are setting, or would be if nothing outranked them.
    pub fn animated_properties(self, node: &Node) -> impl Iterator<Item = Property> + use<'a> {
        self.spawn_and_index(node).into_iter().flat_map(move |(spawn, index)| {
            let clips = spawn.clocks.active_clips(self.time).map(|clip| &spawn.template.clips[clip]);
            let properties = clips.flat_map(move |clip| clip.channels_of(index)).map(|channel| channel.property);
            properties.filter(|&property| sampling::moves_node(property))
        })
    }

    pub fn is_animated(self, node: &Node) -> bool {
        self.animated_properties(node).next().is_some()
    }

    pub fn morph_weights(self, node: &Node) -> Vec<f32> {
        match self.spawn_and_index(node) {
            Some((spawn, index)) => sampling::morph_weights(&spawn.template, &spawn.clocks, index, self.time),
            None => Vec::new(),
        }
    }

    /// A node's transform in its parent's space, whatever its source.
    pub fn local_transform(self, node: NodeHandle) -> Result<Transform, HandleError> {
        let record = self.nodes.get(node)?;
        let own = self.own_transform(record);
        match record.parent() {
            Some(parent) if record.is_in_world_space() => Ok(self.placement(parent)?.localize(own)),
            _ => Ok(own),
        }
    }

    pub fn placement(self, node: NodeHandle) -> Result<Placement, HandleError> {
        let mut transforms = self.chain(node)?.into_iter().map(|(_, node)| self.own_transform(node));
        let top = transforms.next().expect("a chain ends with its node");
        Ok(transforms.fold(Placement::from(top), Placement::then))
    }

    /// The placement of a live parent, or of the world for none.
    pub fn placement_of_parent(self, parent: Option<NodeHandle>) -> Placement {
        parent.map_or(Placement::WORLD, |parent| self.placement(parent).expect("the parent is live"))
    }

    /// A node's transform in world space, exactly as it is drawn.
    pub fn world_matrix(self, node: NodeHandle) -> Result<Affine3A, HandleError> {
        let matrices = self.chain(node)?.into_iter().map(|(_, node)| self.own_transform(node).matrix());
        Ok(matrices.fold(Affine3A::IDENTITY, |above, own| above * own))
    }

    /// The nodes that a node's pose depends on, from the top down to the node itself.
    pub fn chain(self, node: NodeHandle) -> Result<SmallVec<(NodeHandle, &'a Node), 8>, HandleError> {
        let above = |&(_, node): &(NodeHandle, &Node)| {
            node.parent().filter(|_| !node.is_in_world_space()).map(|parent| (parent, self.nodes.at(parent)))
        };
        let mut chain: SmallVec<_, 8> = std::iter::successors(Some((node, self.nodes.get(node)?)), above).collect();
        chain.reverse();
        Ok(chain)
    }

    #[inline]
    fn spawn_and_index(self, node: &Node) -> Option<(&'a Spawn, u32)> {
        let origin = node.origin?;
        let index = origin.index?;
        Some((self.spawns.at(origin.spawn), index))
    }
}

/// The part of a placement that is not rigid: a scale, and then a shear.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stretch {
    pub scale: Vec3,
    pub shear: Mat3,
}

/// Where a node is in the world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    /// Without any shear.
    pub transform: Transform,
    /// The whole of it, if there may be shear, which moves the nodes below.
    sheared: Option<Affine3A>,
}

impl Placement {
    pub const WORLD: Self = Self { transform: Transform::IDENTITY, sheared: None };

    pub fn pose(&self) -> Pose {
        self.transform.pose()
    }

    /// What its colliders' shapes take on.
    pub fn stretch(&self) -> Stretch {
        let shear = self.sheared.map_or(Mat3::IDENTITY, |matrix| self.transform.shear_of(&matrix));
        Stretch { scale: self.transform.scale, shear }
    }

    /// The placement of a child that has this transform.
    pub fn then(self, local: Transform) -> Self {
        let scale = self.transform.scale;
        let adds_shear = scale != Vec3::splat(scale.x) && local.rotation != Quat::IDENTITY;
        if self.sheared.is_none() && !adds_shear {
            return self.transform.compose(local).into();
        }
        let matrix = self.sheared.unwrap_or_else(|| self.transform.matrix()) * local.matrix();
        Self { transform: Transform::from_matrix(matrix), sheared: Some(matrix) }
    }

    /// The transform that puts a child at a place in the world. An axis that is flattened here is not scaled.
    pub fn localize(&self, world: Transform) -> Transform {
        let unscale = self.transform.scale.map(|factor| if factor == 0.0 { 1.0 } else { factor.recip() });
        let unscaled = Transform::new(self.pose().inverse() * world.pose(), world.scale);
        let local = Transform { scale: unscale, ..Transform::IDENTITY }.compose(unscaled);
        match self.sheared.map(|matrix| matrix.inverse()).filter(Affine3A::is_finite) {
            Some(inverse) => Transform { translation: inverse.transform_point3(world.translation), ..local },
            None => local,
        }
    }
}

impl From<Transform> for Placement {
    fn from(transform: Transform) -> Self {
        Self { transform, sheared: None }
    }
}
