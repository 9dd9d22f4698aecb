//! The rows of a joint's constraints, and how its bodies' masses couple them.

use rapier3d::prelude::RigidBody;
use ridge_data::Vec3;

/// A force and a torque at a joint's anchor, in world space, for each unit of `impulse`.
#[derive(Clone, Copy, Default)]
pub(super) struct JacobianRow {
    pub linear: Vec3,
    pub angular: Vec3,
    pub impulse: f32,
    /// The row locks an axis, and later rows are made orthogonal to it.
    pub is_lock: bool,
}

impl JacobianRow {
    /// The row that pushes along a direction, or turns about it.
    pub fn new(direction: Vec3, is_angular: bool) -> Self {
        if is_angular {
            Self { angular: direction, ..Self::default() }
        } else {
            Self { linear: direction, ..Self::default() }
        }
    }

    /// The speed along this row that a unit impulse along another gives. With itself, that is its inverse mass.
    pub fn inner_product(&self, other: &Self, bodies: [&RigidBody; 2], anchor: Vec3) -> f32 {
        let term = |body: &RigidBody| {
            let mass = body.mass_properties();
            let arm = anchor - body.center_of_mass();
            let torque = |row: &Self| row.angular + arm.cross(row.linear);
            self.linear.dot(mass.effective_inv_mass * other.linear)
                + torque(self).dot(mass.effective_world_inv_inertia.mul_vec(torque(other)))
        };
        bodies.map(term).iter().sum()
    }
}

/// Gram-Schmidt, with the inner product that the bodies' inverse masses give. The rows act at `anchor`.
pub(super) fn orthogonalise(rows: &mut [JacobianRow], bodies: [&RigidBody; 2], anchor: Vec3) {
    for index in 0..rows.len() {
        let pivot = rows[index];
        let norm = pivot.inner_product(&pivot, bodies, anchor);
        if pivot.is_lock && norm > 1e-20 {
            for later in &mut rows[index + 1..] {
                let projection = later.inner_product(&pivot, bodies, anchor) / norm;
                later.linear -= pivot.linear * projection;
                later.angular -= pivot.angular * projection;
            }
        }
    }
}
