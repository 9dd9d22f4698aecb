//! Rolling resistance, which Rapier lacks. It is the torque that would stop a body turning within the step, limited to
//! the coefficient times the radius times the load that the contact bore in the last step.

use std::collections::BTreeMap;

use rapier3d::prelude::{ContactManifold, ContactPair, RigidBody};
use ridge_data::{BodyHandle, ShapeDesc, Vec3};

use super::slip::{self, ContactSide};
use super::user_data;
use crate::objects::Objects;

/// A manifold that resists rolling.
struct RollingContact<'a> {
    /// The dynamic body that rolls.
    body: &'a RigidBody,
    other: Option<&'a RigidBody>,
    /// The body's angular velocity, less that of what it rolls on.
    spin: Vec3,
    point: Vec3,
    /// In newton metres.
    max_torque: f32,
    /// Friction ties the body's spin to its velocity.
    grips: bool,
}

/// The torque on each body for the coming step.
pub(super) fn torques(pairs: &[(&ContactPair, [ContactSide; 2])], objects: &Objects) -> BTreeMap<BodyHandle, Vec3> {
    let mut contacts = Vec::new();
    for &(pair, sides) in pairs {
        contacts.extend(slip::solved_manifolds(pair).filter_map(|manifold| rolling_contact(sides, manifold, objects)));
    }
    let mut contact_counts: BTreeMap<BodyHandle, f32> = BTreeMap::new();
    let mut supports: BTreeMap<BodyHandle, Vec<&RollingContact>> = BTreeMap::new();
    let mut between_bodies = Vec::new();
    for contact in &contacts {
        *contact_counts.entry(handle_of(contact.body)).or_default() += 1.0;
        if let Some(other) = contact.other.filter(|other| other.is_dynamic()) {
            *contact_counts.entry(handle_of(other)).or_default() += 1.0;
            between_bodies.push((contact, other));
        } else {
            supports.entry(handle_of(contact.body)).or_default().push(contact);
        }
    }

    let mut torques = BTreeMap::new();
    for (body, contacts) in supports {
        torques.insert(body, torque_from_supports(&contacts, objects));
    }
    for (contact, other) in between_bodies {
        let (axis, speed) = (-contact.spin).normalize_and_length();
        // Each body's inertia is shared between its contacts, or together they would turn it back.
        let inverse_inertia = |body: &RigidBody| {
            axis.dot(body.mass_properties().effective_world_inv_inertia.mul_vec(axis))
                * contact_counts[&handle_of(body)]
        };
        let response =
            (inverse_inertia(contact.body) + inverse_inertia(other)) * objects.globals.settings.tick_length();
        if response > 0.0 {
            let torque = axis * (speed / response).min(contact.max_torque);
            *torques.entry(handle_of(contact.body)).or_default() += torque;
            *torques.entry(handle_of(other)).or_default() -= torque;
        }
    }
    torques.retain(|_, torque| torque.is_finite() && *torque != Vec3::ZERO);
    torques
}

fn handle_of(body: &RigidBody) -> BodyHandle {
    user_data::to_handle(body.user_data)
}

/// `None` unless the manifold bears a load, and a round collider of a dynamic body is one side of it.
fn rolling_contact<'a>(
    sides: [ContactSide<'a>; 2],
    manifold: &ContactManifold,
    objects: &Objects,
) -> Option<RollingContact<'a>> {
    let normal = manifold.data.normal;
    let point = slip::contact_points(sides, manifold).sum::<Vec3>() / manifold.data.solver_contacts.len() as f32;
    let rolling_radius = |side: ContactSide| {
        let geometry = objects.geometry(&objects.colliders[user_data::to_handle(side.collider.user_data)]);
        let rolls = side.body.is_some_and(RigidBody::is_dynamic)
            && matches!(
                geometry.desc(),
                ShapeDesc::Sphere { .. } | ShapeDesc::Capsule { .. } | ShapeDesc::Cylinder { .. }
            );
        if rolls { (point - side.collider.translation()).dot(normal).abs() } else { 0.0 }
    };
    let radii = sides.map(rolling_radius);
    let [roller, other] = if radii[0] >= radii[1] { sides } else { [sides[1], sides[0]] };
    let coefficient = roller.surface.rolling_resistance.max(other.surface.rolling_resistance);
    let load = slip::total_impulse(manifold) / objects.globals.settings.tick_length();
    let max_torque = coefficient * radii[0].max(radii[1]) * load;
    let grips = manifold.data.friction > 0.0 && !slip::slides(sides, normal, slip::contact_points(sides, manifold));
    let spin = roller.angular_velocity - other.angular_velocity;
    (max_torque > 0.0).then_some(RollingContact {
        body: roller.body?,
        other: other.body,
        spin,
        point,
        max_torque,
        grips,
    })
}

/// The torque on one body from all that it cannot push. They count as one contact, each weighted by its limit.
fn torque_from_supports(contacts: &[&RollingContact], objects: &Objects) -> Vec3 {
    let body = contacts[0].body;
    let max_torque: f32 = contacts.iter().map(|contact| contact.max_torque).sum();
    let mut spin = Vec3::ZERO;
    let mut arm = Vec3::ZERO;
    for contact in contacts {
        let weight = contact.max_torque / max_torque;
        spin += contact.spin * weight;
        arm += (body.center_of_mass() - contact.point) * weight;
    }
    let settings = objects.globals.settings;
    let mass = &body.mass_properties().local_mprops;
    let principal_axes = *body.rotation() * mass.principal_inertia_local_frame;
    let mut momentum = principal_axes * (mass.principal_inertia() * (principal_axes.inverse() * spin));
    let mut driving_torque = body.user_torque();
    // A body that grips turns about the contact, where forces on its centre have a lever. Resisting those too is what
    // keeps a ball from creeping down a slope.
    if contacts.iter().all(|contact| contact.grips) {
        momentum += arm.cross(spin.cross(arm)) * mass.mass();
        driving_torque += arm.cross(settings.gravity * body.gravity_scale() * mass.mass() + body.user_force());
    }
    (-momentum / settings.tick_length() - driving_torque).clamp_length_max(max_torque)
}
