//! The calls on shapes.

use ridge_data::{Bounds, ColliderHandle, Invalid, Number, ShapeHandle, Vec3, digest, require};

use crate::error::Result;
use crate::geometry::Geometry;
use crate::rows::CollisionShape;
use crate::server::PhysicsServer;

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
        let shape = CollisionShape::new(shape.into_geometry()?, false);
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
        let old = objects.shapes.get(shape)?;
        let geometry = with.into_geometry()?;
        let users: Vec<_> = old.users.iter().copied().collect();
        let changed_region = changed_heights(&geometry, &old.geometry);
        let geometry = geometry.sharing_with(&old.geometry);
        if let Some(changed_region) = changed_region
            && users.iter().all(|&user| objects.is_static(user))
        {
            let Some(changed_region) = changed_region else { return Ok(()) };
            objects.shapes[shape].geometry = geometry;
            for user in users {
                objects.finish_local_change(user, changed_region);
            }
            return Ok(());
        }
        objects.change_colliders(&users, |objects| objects.shapes[shape].geometry = geometry);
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
        center.finite("a point")?;
        radius.not_negative("a radius")?;
        let shape = self.collider_shape(collider)?;
        let pose = self.collider_pose(collider)?;
        let desc = self.shape(shape)?.to_desc();
        let field = desc.height_field();
        let field = field.ok_or_else(|| Invalid(format!("the shape of {collider:?} is not a height field")))?;
        let mut heights = field.heights().to_vec();
        for index in field.points_near(pose.inverse() * center, radius) {
            heights[index] += rise(pose * field.point(index));
        }
        let dug = field.with_heights(heights);
        self.replace_shape(shape, dug)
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
        self.objects.free_shape_if_unused(shape);
        Ok(())
    }
}

/// If two geometries are height fields on one grid, the box round where they differ, if they do.
fn changed_heights(new: &Geometry, old: &Geometry) -> Option<Option<Bounds>> {
    let (new, old) = (new.to_desc(), old.to_desc());
    let (new, old) = (new.height_field()?, old.height_field()?);
    Some(new.bounds_of(old, new.changes_since(old)?))
}
