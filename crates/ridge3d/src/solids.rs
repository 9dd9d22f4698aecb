//! Keeping the bodies and colliders of nodes where the nodes are.
//!
//! A change is first worked out as [`Fit`]s, which can fail, and then applied, which cannot.

use ridge_asset::SceneCollider;
use ridge_data::{BodyHandle, ColliderHandle, JointHandle, NodeHandle, Pose, ShapeDesc, Transform, Vec3, require};
use ridge_physics::{Geometry, Host};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::nodes::relative;
use crate::{Result, World};

/// What a node has in the physics server.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Solid {
    pub body: Option<BodyHandle>,
    /// The body goes where the node does. Otherwise the node is where the body is.
    pub follows: bool,
    /// One for each of its template's.
    pub colliders: SmallVec<[ColliderHandle; 1]>,
    /// The node's scale in the world when their shapes were last made.
    pub scale: Vec3,
    /// Some may have been freed.
    pub joints: Vec<JointHandle>,
}

/// The body that a collider belongs to, and where that is.
pub(crate) type Owner = Option<(BodyHandle, Pose)>;

/// Where a node's body and colliders are to be.
pub(crate) struct Fit {
    pub node: NodeHandle,
    pub place: Transform,
    owner: Option<BodyHandle>,
    offset: Pose,
    /// If the scale has changed.
    shapes: Option<Vec<Geometry>>,
}

fn same_scale(a: Vec3, b: Vec3) -> bool {
    (a - b).abs().cmple(a.abs() * 1e-4).all()
}

/// A collider's geometry for a node's scale in the world.
pub(crate) fn geometry_at(collider: &SceneCollider, scale: Vec3) -> Result<Geometry> {
    Ok(match ShapeDesc::usable_scale(scale).filter(|&scale| !same_scale(scale, collider.scale)) {
        Some(scale) => Geometry::new(collider.geometry.desc().scaled(scale / collider.scale))?,
        None => collider.geometry.clone(),
    })
}

/// Where a node's colliders are on their owner. On the node's own body, that is exactly its origin.
pub(crate) fn offset_on(owner: Option<Pose>, place: Pose) -> Result<Pose> {
    Ok(owner.map_or(place, |owner| if owner == place { Pose::IDENTITY } else { owner.inverse() * place }).checked()?)
}

impl World {
    /// Makes a node that has no body go where a body of your own making goes, such as a character. The body then
    /// belongs to the node: hits on it name the node, and despawning frees it. Colliders at and below the node join it.
    pub fn attach_body(&mut self, node: NodeHandle, body: BodyHandle) -> Result<()> {
        let (record, pose) = (self.nodes.get(node)?, self.physics.motion(body)?.pose);
        require!(
            record.solid.as_ref().is_none_or(|solid| solid.body.is_none()),
            "{} already has a body",
            self.describe(node)
        );
        require!(self.physics.body_owner(body)? == 0, "{body:?} already belongs to a node");
        let old = self.world_transform(node)?;
        let place = Transform::new(pose, old.scale);
        let fits = self.fits(node, old, place, Some((body, pose)))?;
        self.physics.set_body_owner(body, node.to_bits())?;
        let record = &mut self.nodes[node];
        record.transform = Transform::new(Pose::IDENTITY, old.scale);
        record.solid.get_or_insert_with(|| Solid { scale: old.scale, ..Solid::default() }.into()).body = Some(body);
        fits.into_iter().for_each(|fit| self.apply(fit));
        Ok(())
    }

    /// Gives a node a parent and a transform in its space, or with `None` the one that leaves it where it is.
    pub(crate) fn relocate(
        &mut self,
        node: NodeHandle,
        parent: Option<NodeHandle>,
        transform: Option<Transform>,
    ) -> Result<()> {
        let (old, record) = (self.world_transform(node)?, &self.nodes[node]);
        let frame = parent.map_or(Ok(Transform::IDENTITY), |parent| self.world_transform(parent))?;
        let (led, local) = (record.leader().is_some(), transform.unwrap_or_else(|| relative(frame, old)).checked()?);
        let place = if led {
            transform.map_or(old, |_| frame.compose(local))
        } else {
            frame.compose(self.animated(record, local, self.time()))
        };
        let fits = self.fits(node, old, place, parent.and_then(|parent| self.owner_at(parent)))?;

        if parent != self.nodes[node].links.parent() {
            self.unlink(node);
            parent.into_iter().for_each(|parent| self.link(node, parent));
        }
        if !led {
            self.nodes[node].transform = local;
        }
        fits.into_iter().for_each(|fit| self.apply(fit));
        Ok(())
    }

    /// Puts the colliders at and below a node on the right bodies, in the right places and at the right sizes.
    pub(crate) fn refit(&mut self, node: NodeHandle) -> Result<()> {
        let (place, parent) = (self.world_transform(node)?, self.nodes[node].links.parent());
        let fits = self.fits(node, place, place, parent.and_then(|parent| self.owner_at(parent)))?;
        fits.into_iter().for_each(|fit| self.apply(fit));
        Ok(())
    }

    pub(crate) fn reshape(&mut self, collider: ColliderHandle, geometry: Geometry) -> Result<()> {
        let shape = self.physics.create_shape(geometry)?;
        Ok(self.physics.set_collider_shape(collider, shape).and(self.physics.release_shape(shape))?)
    }

    /// The nearest node at or above one that has a body, and that body.
    pub(crate) fn body_above(&self, node: NodeHandle) -> Option<(NodeHandle, BodyHandle)> {
        self.ancestors(node).find_map(|above| Some((above, self.nodes[above].solid.as_ref()?.body?)))
    }

    fn owner_at(&self, node: NodeHandle) -> Owner {
        self.body_above(node).and_then(|(_, body)| Some((body, self.physics.motion(body).ok()?.pose)))
    }

    /// What has to change at and below a node that goes from `old` to `new` in the world.
    fn fits(&self, top: NodeHandle, old: Transform, new: Transform, owner: Owner) -> Result<Vec<Fit>> {
        let (mut fits, mut stack) = (Vec::new(), vec![(top, old, new, owner)]);
        while let Some((node, old, new, owner)) = stack.pop() {
            let solid = self.nodes[node].solid.as_ref();
            let owner = solid.and_then(|solid| solid.body).map(|body| (body, new.pose())).or(owner);
            if solid.is_some() {
                fits.push(self.fit(node, new, owner)?);
            }
            for (child, record) in self.children_of(node).map(|child| (child, &self.nodes[child])) {
                if record.solid.is_some() || record.links.has_children() {
                    let own = self.own_transform(record, self.time());
                    stack.push(match record.leader() {
                        Some(_) => (child, own, if old == new { own } else { new.compose(relative(old, own)) }, owner),
                        None => (child, old.compose(own), new.compose(own), owner),
                    });
                }
            }
        }
        Ok(fits)
    }

    pub(crate) fn fit(&self, node: NodeHandle, place: Transform, owner: Owner) -> Result<Fit> {
        let (record, offset) = (&self.nodes[node], offset_on(owner.map(|owner| owner.1), place.pose())?);
        let rescaled = record.solid.as_ref().is_some_and(|solid| !same_scale(solid.scale, place.scale));
        let sources = self.source_of(record).map_or(&[][..], |(template, at)| &template.nodes[at as usize].colliders);
        let shapes =
            rescaled.then(|| sources.iter().map(|source| geometry_at(source, place.scale)).collect()).transpose()?;
        Ok(Fit { node, place: place.checked()?, owner: owner.map(|owner| owner.0), offset, shapes })
    }

    fn apply(&mut self, fit: Fit) {
        let body = self.nodes[fit.node].solid.as_ref().and_then(|solid| solid.body);
        if let Some(body) =
            body.filter(|&body| self.physics.motion(body).is_ok_and(|motion| motion.pose != fit.place.pose()))
        {
            let _ = self.physics.set_pose(body, fit.place.pose());
        }
        self.apply_to_colliders(fit);
    }

    /// The physics calls here can be refused only if a table is full, and then the old shape stays.
    pub(crate) fn apply_to_colliders(&mut self, Fit { node, place, owner, offset, shapes }: Fit) {
        let Some(solid) = self.nodes[node].solid.clone() else { return };
        for &collider in &solid.colliders {
            let Ok((party, desc)) =
                self.physics.party(collider).and_then(|party| Ok((party, *self.physics.collider(collider)?)))
            else {
                continue;
            };
            // Going to the world and back rounds, and that alone is no reason to wake anything.
            let slack = if owner.is_some() { 1e-6 * (1.0 + place.translation.abs().max_element()) } else { 0.0 };
            let unmoved = desc.pose.translation.abs_diff_eq(offset.translation, slack)
                && desc.pose.rotation.abs_diff_eq(offset.rotation, slack.min(1e-6));
            if party.body != owner || !unmoved {
                let _ = self.physics.move_owned_collider(collider, owner, offset);
            }
        }
        let Some(shapes) = shapes else { return };
        for (&collider, geometry) in solid.colliders.iter().zip(shapes) {
            let _ = self.reshape(collider, geometry);
            if solid.scale == Vec3::ZERO || place.scale == Vec3::ZERO {
                let _ = self.physics.edit_collider(collider, |desc| desc.enabled = place.scale != Vec3::ZERO);
            }
        }
        let record = &mut self.nodes[node];
        record.transform.scale = if record.leader().is_some() { place.scale } else { record.transform.scale };
        record.solid = Some(Solid { scale: place.scale, ..*solid }.into());
    }
}
