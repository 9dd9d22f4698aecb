//! The mass properties of a body, from its description and its colliders.

use rapier3d::parry::mass_properties::MassProperties as NativeMass;
use ridge_data::{Axes, BodyHandle, BodyKind, Inertia, Mat3, Vec3};

use crate::joint_angles::axis_vector;
use crate::objects::Objects;
use crate::{inertia, native};

/// A body's mass properties, from its description and its colliders. Zero means infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    /// In kilograms.
    pub mass: f32,
    /// In the body's space.
    pub center_of_mass: Vec3,
    /// About that centre.
    pub inertia: Inertia,
}

impl From<NativeMass> for MassProperties {
    fn from(native: NativeMass) -> Self {
        let inertia =
            Inertia { moments: native.principal_inertia(), orientation: native.principal_inertia_local_frame };
        Self { mass: native.mass(), center_of_mass: native.local_com, inertia }
    }
}

/// A body's inverse mass and inertia in world space. They are zero on the axes that an impulse cannot move.
pub(crate) struct InverseMass {
    pub center: Vec3,
    pub mass: Vec3,
    pub inertia: Mat3,
}

impl Objects {
    /// The mass is worked out when it is needed, so that adding many colliders to a body is not quadratic.
    pub fn mass_of(&self, handle: BodyHandle) -> NativeMass {
        let body = &self.bodies[handle];
        let colliders = body.colliders.iter().map(|&collider| &self.colliders[collider]);
        let parts = colliders.filter(|collider| collider.desc.enabled && !collider.desc.sensor).map(|collider| {
            let mut part = self.geometry(collider).mass();
            part.set_mass(part.mass() * collider.desc.density, true);
            part.transform_by(&native::pose(collider.desc.pose))
        });
        let mut total = inertia::sum(parts);
        let is_usable =
            total.inv_mass.is_normal() && total.inv_principal_inertia.is_finite() && total.local_com.is_finite();
        if !is_usable {
            // A body with no mass of its own gets that of a ball of one kilogram, one metre across.
            total = NativeMass::new(Vec3::ZERO, 1.0, Vec3::splat(0.1));
        }
        if let Some(mass) = body.desc.mass {
            total.set_mass(mass, true);
        }
        let center = body.desc.center_of_mass.unwrap_or(total.local_com);
        let Some(Inertia { moments, orientation }) = body.desc.inertia else {
            return NativeMass { local_com: center, ..total };
        };
        NativeMass::with_principal_inertia_frame(center, total.mass(), moments, orientation.normalize())
    }

    /// Each component is 1 if the body can be moved along that axis, and otherwise 0.
    pub fn free_axes_of(&self, handle: BodyHandle) -> Vec3 {
        axis_vector(Axes(!self.locked_axes_of(handle).0 & Axes::LINEAR.0))
    }

    fn locked_axes_of(&self, handle: BodyHandle) -> Axes {
        let body = &self.bodies[handle];
        if body.kind() == BodyKind::Dynamic { body.desc.locked } else { Axes::LINEAR | Axes::ANGULAR }
    }

    pub fn inverse_mass_of(&self, handle: BodyHandle) -> InverseMass {
        let pose = self.motions[handle].pose;
        let mass = self.mass_of(handle);
        let free_turns = axis_vector(Axes(!self.locked_axes_of(handle).0 & Axes::ANGULAR.0));
        let axes =
            Mat3::from_diagonal(free_turns) * Mat3::from_quat(pose.rotation * mass.principal_inertia_local_frame);
        InverseMass {
            center: pose * mass.local_com,
            mass: self.free_axes_of(handle) * mass.inv_mass,
            inertia: axes * Mat3::from_diagonal(mass.inv_principal_inertia) * axes.transpose(),
        }
    }
}
