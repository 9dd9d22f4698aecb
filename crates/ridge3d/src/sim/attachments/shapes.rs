//! The shape and the pose that a node's placement gives its colliders.

use ridge_asset::SceneCollider;
use ridge_data::{ColliderHandle, Mat3, Pose, ShapeDesc, Vec3};
use ridge_physics::{Geometry, PhysicsServer};

use crate::Result;
use crate::sim::nodes::NodePhysics;
use crate::sim::poses::Stretch;

fn same_scale(a: Vec3, b: Vec3) -> bool {
    (a - b).abs().cmple(a.abs() * 1e-4).all()
}

impl Stretch {
    /// Whether two are so alike that shapes need not be built again.
    pub fn is_like(self, other: Self) -> bool {
        same_scale(self.scale, other.scale) && self.shear.abs_diff_eq(other.shear, 1e-4)
    }
}

impl NodePhysics {
    /// That for which its shapes were last made.
    pub fn stretch(&self) -> Stretch {
        Stretch { scale: self.scale, shear: self.shear }
    }

    pub fn set_stretch(&mut self, stretch: Stretch) {
        self.scale = stretch.scale;
        self.shear = stretch.shear;
    }
}

/// A collider's geometry for a node's stretch in the world.
pub(crate) fn geometry_at(collider: &SceneCollider, Stretch { scale, shear }: Stretch) -> Result<Geometry> {
    match ShapeDesc::usable_scale(scale) {
        Some(scale) if !same_scale(scale, collider.scale) || shear != Mat3::IDENTITY => {
            Ok(Geometry::new(collider.geometry.desc().scaled(scale / collider.scale).sheared(shear))?)
        }
        _ => Ok(collider.geometry.clone()),
    }
}

/// A pose in the space of a body, or of the world for none. On a node's own body, that is exactly the origin.
pub(crate) fn offset_on(body: Option<Pose>, pose: Pose) -> Result<Pose> {
    let offset = match body {
        Some(body) if body == pose => Pose::IDENTITY,
        Some(body) => body.inverse() * pose,
        None => pose,
    };
    Ok(offset.checked()?)
}

/// Gives a collider a shape of its own.
pub(crate) fn reshape(physics: &mut PhysicsServer, collider: ColliderHandle, geometry: Geometry) -> Result<()> {
    physics.collider(collider)?;
    let shape = physics.create_shape(geometry)?;
    physics.set_collider_shape(collider, shape)?;
    Ok(physics.release_shape(shape)?)
}
