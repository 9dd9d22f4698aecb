use ridge_data::{BodyKind, Bounds, ColliderHandle, Invalid, Number, ShapeHandle, Vec3, digest, require};

use crate::objects::{Objects, Shape};
use crate::{Geometry, PhysicsServer, Result, index, step};

/// A [`ShapeDesc`](ridge_data::ShapeDesc), or a [`Geometry`] already built from one.
pub trait IntoGeometry {
    /// Builds it, if it is not built.
    fn into_geometry(self) -> Result<Geometry, Invalid>;
}

impl IntoGeometry for Geometry {
    fn into_geometry(self) -> Result<Geometry, Invalid> {
        Ok(self)
    }
}

impl IntoGeometry for ridge_data::ShapeDesc {
    fn into_geometry(self) -> Result<Geometry, Invalid> {
        Geometry::new(self)
    }
}

/// # Shapes
impl PhysicsServer {
    /// Makes a shape for any number of colliders to share.
    #[track_caller]
    pub fn create_shape(&mut self, shape: impl IntoGeometry) -> Result<ShapeHandle> {
        let shape = Shape::new(shape.into_geometry()?, false);
        Ok(self.objects.shapes.insert_digested(digest(&(self.tick(), &shape)), shape)?)
    }

    /// A shape's geometry.
    pub fn shape(&self, shape: ShapeHandle) -> Result<&Geometry> {
        Ok(&self.objects.shapes.get(shape)?.geometry)
    }

    /// Every shape, in slot order.
    pub fn shapes(&self) -> impl Iterator<Item = (ShapeHandle, &Geometry)> {
        self.objects.shapes.iter().map(|(handle, shape)| (handle, &shape.geometry))
    }

    /// Gives a shape new geometry, in every collider that uses it. Whatever rests on the old or meets the new wakes. If
    /// only some heights of static ground have changed, only what is near those does.
    pub fn replace_shape(&mut self, shape: ShapeHandle, with: impl IntoGeometry) -> Result<()> {
        let objects = &mut self.objects;
        let (old, geometry) = (objects.shapes.get(shape)?, with.into_geometry()?);
        let users: Vec<_> = old.users.iter().copied().collect();
        let is_ground = users.iter().all(|&user| objects.kind_of(&objects.colliders[user]) == BodyKind::Static);
        let fields = geometry.desc().height_field().zip(old.geometry.desc().height_field()).filter(|_| is_ground);
        match fields.and_then(|(new, old)| Some(new.bounds_of(old, new.changes_since(old)?))) {
            Some(None) => {}
            Some(Some(changed)) => {
                objects.shapes[shape].geometry = geometry;
                users.into_iter().for_each(|user| objects.disturb(user, changed));
            }
            None => objects.rework(&users, |objects| objects.shapes[shape].geometry = geometry),
        }
        Ok(())
    }

    /// Digs or heaps up a collider's height field. `rise` is given each point of it within `radius` of `center`, as
    /// seen from above, and says how far up that goes. Both are in world space. See [`PhysicsServer::replace_shape`].
    pub fn edit_heights(
        &mut self,
        collider: ColliderHandle,
        center: Vec3,
        radius: f32,
        mut rise: impl FnMut(Vec3) -> f32,
    ) -> Result<()> {
        center.finite("a point").and(radius.not_negative("a radius"))?;
        let (shape, pose) = (self.collider_shape(collider)?, self.collider_pose(collider)?);
        let field = self.shape(shape)?.desc().height_field();
        let field = field.ok_or_else(|| Invalid(format!("the shape of {collider:?} is not a height field")))?;
        let mut heights = field.heights().to_vec();
        field.points_near(pose.inverse() * center, radius).for_each(|at| heights[at] += rise(pose * field.point(at)));
        self.replace_shape(shape, field.with_heights(heights))
    }

    /// Frees a shape that no collider uses.
    pub fn free_shape(&mut self, shape: ShapeHandle) -> Result<()> {
        let users = self.objects.shapes.get(shape)?.users.size();
        require!(users == 0, "{shape:?} is used by {users} colliders: free them first, or release the shape");
        self.release_shape(shape)
    }

    /// Frees a shape as soon as no collider uses it. Until then, its handle works.
    pub fn release_shape(&mut self, shape: ShapeHandle) -> Result<()> {
        self.objects.shapes.get_mut(shape)?.released = true;
        self.objects.free_if_unwanted(shape);
        Ok(())
    }
}

impl Objects {
    pub fn free_if_unwanted(&mut self, handle: ShapeHandle) {
        if self.shapes[handle].released && self.shapes[handle].users.is_empty() {
            let _ = self.shapes.remove(handle);
        }
    }

    /// After a static collider has changed, but only within a box of its own space.
    fn disturb(&mut self, handle: ColliderHandle, changed: Bounds) {
        self.refile(handle);
        self.note_change(handle);
        let region = changed.transformed(&self.pose_of(&self.colliders[handle]).matrix()).grown(step::PARTING_GAP);
        for other in index::within(&self.index.trees.solids, region) {
            let sleeper = self.colliders[other].body.filter(|&body| self.motions[body].asleep);
            sleeper.filter(|_| self.may_touch(handle, other)).into_iter().for_each(|body| self.wake(body));
        }
    }
}
