use rapier3d::parry::mass_properties::MassProperties as Native;
use ridge_data::{Axes, BodyHandle, BodyKind, Inertia, Mat3, Vec3};

use crate::objects::Objects;
use crate::{inertia, native};

/// How a body's mass lies, from its description and its colliders. Zero means infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MassProperties {
    /// In kilograms.
    pub mass: f32,
    /// In the body's space.
    pub center_of_mass: Vec3,
    /// About that centre.
    pub inertia: Inertia,
}

impl From<Native> for MassProperties {
    fn from(native: Native) -> Self {
        let inertia =
            Inertia { moments: native.principal_inertia(), orientation: native.principal_inertia_local_frame };
        Self { mass: native.mass(), center_of_mass: native.local_com, inertia }
    }
}

/// How a body answers an impulse, in world space. The default is no answer at all.
#[derive(Clone, Copy)]
pub(crate) struct Response {
    pub center: Vec3,
    pub inverse_mass: Vec3,
    pub inverse_inertia: Mat3,
}

impl Default for Response {
    fn default() -> Self {
        Self { center: Vec3::ZERO, inverse_mass: Vec3::ZERO, inverse_inertia: Mat3::ZERO }
    }
}

impl Objects {
    /// Worked out when it is needed, so that adding many colliders to a body is not quadratic.
    pub fn mass_of(&self, handle: BodyHandle) -> Native {
        let body = &self.bodies[handle];
        let colliders = body.colliders.iter().map(|&collider| &self.colliders[collider]);
        let parts = colliders.filter(|collider| collider.desc.enabled && !collider.desc.sensor).map(|collider| {
            let mut part = self.geometry(collider).mass();
            part.set_mass(part.mass() * collider.desc.density, true);
            part.transform_by(&native::pose(collider.desc.pose))
        });
        let mut total = inertia::sum(parts);
        let usable =
            total.inv_mass.is_normal() && total.inv_principal_inertia.is_finite() && total.local_com.is_finite();
        if !usable {
            // As a ball of one kilogram, one metre across.
            total = Native::new(Vec3::ZERO, 1.0, Vec3::splat(0.1));
        }
        if let Some(mass) = body.desc.mass {
            total.set_mass(mass, true);
        }
        let center = body.desc.center_of_mass.unwrap_or(total.local_com);
        let Some(Inertia { moments, orientation }) = body.desc.inertia else {
            return Native { local_com: center, ..total };
        };
        Native::with_principal_inertia_frame(center, total.mass(), moments, orientation.normalize())
    }

    pub fn response_of(&self, handle: BodyHandle) -> Response {
        let (desc, pose, mass) = (&self.bodies[handle].desc, self.motions[handle].pose, self.mass_of(handle));
        let locked =
            if self.bodies[handle].kind() == BodyKind::Dynamic { desc.locked } else { Axes::LINEAR | Axes::ANGULAR };
        let free = |first: u8| Vec3::from([0, 1, 2].map(|axis| f32::from(!locked.0 >> (first + axis) & 1)));
        let axes = Mat3::from_diagonal(free(3)) * Mat3::from_quat(pose.rotation * mass.principal_inertia_local_frame);
        Response {
            center: pose * mass.local_com,
            inverse_mass: free(0) * mass.inv_mass,
            inverse_inertia: axes * Mat3::from_diagonal(mass.inv_principal_inertia) * axes.transpose(),
        }
    }
}
