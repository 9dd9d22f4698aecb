use std::sync::Arc;

use ridge_data::{Invalid, ShapeHandle, digest, require};

use crate::objects::{Objects, Shape};
use crate::{Geometry, PhysicsServer, Result};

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
        let shape = Shape { geometry: shape.into_geometry()?, released: false, users: 0 };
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

    /// Gives a shape new geometry, in every collider that uses it. Whatever rests on the old or meets the new wakes.
    pub fn replace_shape(&mut self, shape: ShapeHandle, with: impl IntoGeometry) -> Result<()> {
        let objects = &mut self.objects;
        let (count, geometry) = (objects.shapes.get(shape)?.users as usize, with.into_geometry()?);
        let users = objects.colliders.iter().filter(|(_, collider)| collider.shape == shape).take(count);
        let users: Vec<_> = users.map(|(handle, _)| handle).collect();
        objects.rework(&users, |objects| objects.shapes[shape].geometry = geometry);
        Ok(())
    }

    /// Frees a shape that no collider uses.
    pub fn free_shape(&mut self, shape: ShapeHandle) -> Result<()> {
        let users = self.objects.shapes.get(shape)?.users;
        require!(users == 0, "{shape:?} is used by {users} colliders: free them first, or release the shape");
        self.release_shape(shape)
    }

    /// Frees a shape as soon as no collider uses it. Until then, its handle works.
    pub fn release_shape(&mut self, shape: ShapeHandle) -> Result<()> {
        self.objects.shapes.get_mut(shape)?.released = true;
        self.objects.count_users(shape, 0);
        Ok(())
    }

    /// Names a shape in errors and reports.
    pub fn label_shape(&mut self, shape: ShapeHandle, label: impl Into<Arc<str>>) -> Result<()> {
        Ok(self.objects.shapes.set_label(shape, label)?)
    }
}

impl Objects {
    pub fn count_users(&mut self, handle: ShapeHandle, change: i32) {
        let shape = &mut self.shapes[handle];
        shape.users = shape.users.strict_add_signed(change);
        if shape.released && shape.users == 0 {
            let _ = self.shapes.remove(handle);
        }
    }
}
