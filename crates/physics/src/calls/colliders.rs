//! The calls on colliders.

use ridge_data::{BodyHandle, ColliderDesc, ColliderHandle, Pose, ShapeHandle, digest, require};

use super::shapes::IntoGeometry;
use crate::error::Result;
use crate::events::{Contact, Party};
use crate::rows::{Collider, SortedHandles, insert_sorted, remove_sorted};
use crate::server::PhysicsServer;
use crate::touches::Touch;

/// # Colliders
impl PhysicsServer {
    /// Puts a shape on a body or, given none, fixed in the world.
    #[track_caller]
    pub fn create_collider(
        &mut self,
        body: Option<BodyHandle>,
        shape: ShapeHandle,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        self.check_optional_body(body)?;
        let objects = &mut self.objects;
        objects.shapes.get(shape)?;
        let collider = Collider { body, shape, desc: desc.checked()?, ignored: SortedHandles::new(), owner: 0 };
        let handle = objects.colliders.insert_digested(digest(&(objects.globals.tick, &collider)), collider)?;
        objects.shapes[shape].users.insert_mut(handle);
        objects.link_collider(handle);
        Ok(handle)
    }

    /// [`PhysicsServer::create_collider`] with a shape of its own, which is freed with it.
    #[track_caller]
    pub fn add_collider(
        &mut self,
        body: Option<BodyHandle>,
        shape: impl IntoGeometry,
        desc: ColliderDesc,
    ) -> Result<ColliderHandle> {
        self.check_optional_body(body)?;
        desc.checked()?;
        self.objects.colliders.check_room(1)?;
        let shape = self.create_shape(shape)?;
        let collider = self.create_collider(body, shape, desc)?;
        self.release_shape(shape)?;
        Ok(collider)
    }

    /// A collider's parameters.
    pub fn collider(&self, collider: ColliderHandle) -> Result<&ColliderDesc> {
        Ok(&self.objects.colliders.get(collider)?.desc)
    }

    /// Every collider, in slot order.
    pub fn colliders(&self) -> impl Iterator<Item = ColliderHandle> {
        self.objects.colliders.iter().map(|(handle, _)| handle)
    }

    /// The body and the owner of a collider.
    pub fn party(&self, collider: ColliderHandle) -> Result<Party> {
        self.objects.colliders.get(collider)?;
        Ok(self.objects.party(collider))
    }

    /// The shape of a collider.
    pub fn collider_shape(&self, collider: ColliderHandle) -> Result<ShapeHandle> {
        Ok(self.objects.colliders.get(collider)?.shape)
    }

    /// Where a collider is, in world space.
    pub fn collider_pose(&self, collider: ColliderHandle) -> Result<Pose> {
        Ok(self.objects.pose_of(self.objects.colliders.get(collider)?))
    }

    /// Changes a collider's parameters: moves it, disables it, gives it another filter. What that affects wakes.
    /// A collider that has an owner is moved through that.
    pub fn edit_collider(&mut self, collider: ColliderHandle, edit: impl FnOnce(&mut ColliderDesc)) -> Result<()> {
        let mut desc = *self.collider(collider)?;
        edit(&mut desc);
        let desc = desc.checked()?;
        if desc.pose != self.objects.colliders[collider].desc.pose {
            self.refuse_to_move_if_owned(collider)?;
        }
        self.objects.set_collider_desc(collider, desc);
        Ok(())
    }

    /// Gives a collider another shape.
    pub fn set_collider_shape(&mut self, collider: ColliderHandle, shape: ShapeHandle) -> Result<()> {
        let old = self.collider_shape(collider)?;
        self.objects.shapes.get(shape)?;
        self.objects.change_colliders(&[collider], |objects| {
            objects.colliders[collider].shape = shape;
            objects.shapes[old].users.remove_mut(&collider);
            objects.shapes[shape].users.insert_mut(collider);
            objects.free_shape_if_unused(old);
        });
        Ok(())
    }

    /// Moves a collider to another body, or to none, at a pose in that body's space. Its touches end.
    pub fn attach_collider(&mut self, collider: ColliderHandle, body: Option<BodyHandle>, pose: Pose) -> Result<()> {
        self.refuse_to_move_if_owned(collider)?;
        self.write_attachment(collider, body, pose)
    }

    fn refuse_to_move_if_owned(&self, collider: ColliderHandle) -> Result<()> {
        require!(self.objects.colliders.get(collider)?.owner == 0, "{collider:?} is where its node is: move the node");
        Ok(())
    }

    /// [`PhysicsServer::attach_collider`] for any collider, owned or not.
    pub(crate) fn write_attachment(
        &mut self,
        collider: ColliderHandle,
        body: Option<BodyHandle>,
        pose: Pose,
    ) -> Result<()> {
        let row = self.objects.colliders.get(collider)?;
        let desc = ColliderDesc { pose: pose.checked()?, ..row.desc };
        self.check_optional_body(body)?;
        if row.body == body {
            self.objects.set_collider_desc(collider, desc);
            return Ok(());
        }
        // The next step finds whether it is still in the same sensors.
        self.objects.unlink_collider(collider, |touch| touch.is_solid());
        let row = &mut self.objects.colliders[collider];
        row.body = body;
        row.desc = desc;
        self.objects.link_collider(collider);
        Ok(())
    }

    pub(super) fn check_optional_body(&self, body: Option<BodyHandle>) -> Result<()> {
        if let Some(body) = body {
            self.objects.bodies.get(body)?;
        }
        Ok(())
    }

    /// Has two colliders pass through each other, whatever their filters say, or ends that.
    pub fn set_ignored(&mut self, a: ColliderHandle, b: ColliderHandle, ignored: bool) -> Result<()> {
        self.objects.colliders.get_disjoint_mut([a, b])?;
        // Marking one collider is enough to tell the solver. A static one would wake far more, so the other is marked.
        let moving = if self.objects.is_static(a) { b } else { a };
        self.objects.change_colliders(&[moving], |objects| {
            let update = if ignored { insert_sorted } else { remove_sorted };
            update(&mut objects.colliders[a].ignored, b);
            update(&mut objects.colliders[b].ignored, a);
        });
        Ok(())
    }

    /// Whether two colliders are set to pass through each other.
    pub fn is_ignored(&self, a: ColliderHandle, b: ColliderHandle) -> Result<bool> {
        self.objects.colliders.get(b)?;
        Ok(self.objects.colliders.get(a)?.ignored.contains(&b))
    }

    /// The solid colliders that a collider touched in the last step, or when it fell asleep. Normals point at them.
    pub fn collider_contacts(&self, collider: ColliderHandle) -> Result<impl Iterator<Item = (Party, Contact)>> {
        self.objects.colliders.get(collider)?;
        Ok(self.objects.touches.of(collider).filter_map(move |(other, touch)| {
            let Touch::Solid(parked) = touch else { return None };
            Some((self.objects.party(other), self.groups.contact([collider, other], &self.objects).unwrap_or(parked)))
        }))
    }

    /// What was inside a sensor after the last step.
    pub fn sensed(&self, sensor: ColliderHandle) -> Result<impl Iterator<Item = Party>> {
        self.objects.colliders.get(sensor)?;
        let inside = self.objects.touches.of(sensor).filter(|(_, touch)| *touch == Touch::Senses);
        Ok(inside.map(|(other, _)| self.objects.party(other)))
    }

    /// Frees a collider. What rested on it wakes, and the next step reports the end of its touches.
    pub fn free_collider(&mut self, collider: ColliderHandle) -> Result<()> {
        let is_owned = self.objects.colliders.get(collider)?.owner != 0;
        require!(!is_owned, "{collider:?} has an owner, such as a node, and is freed through that");
        self.objects.free_collider(collider);
        Ok(())
    }
}
