//! How two surfaces move over each other, and where the last step found them touching.

use rapier3d::prelude::{Collider, ContactManifold, ContactPair, RigidBody, RigidBodySet, SolverContact};
use ridge_data::{Surface, Vec3};

use super::user_data;
use crate::objects::Objects;

/// Surfaces that move over each other faster than this, in m/s, slide. It is above the solver's own error.
const SLIDING_SPEED: f32 = 0.02;

/// One of Rapier's colliders, with its body and its surface.
#[derive(Clone, Copy)]
pub(super) struct ContactSide<'a> {
    pub collider: &'a Collider,
    pub body: Option<&'a RigidBody>,
    pub surface: &'a Surface,
    /// As it truly is before the step, which is not always as Rapier has it.
    pub angular_velocity: Vec3,
}

impl<'a> ContactSide<'a> {
    pub fn new(collider: &'a Collider, bodies: &'a RigidBodySet, objects: &'a Objects) -> Self {
        let body = collider.parent().map(|parent| &bodies[parent]);
        let row = &objects.colliders[user_data::to_handle(collider.user_data)];
        let angular_velocity = body.and(row.body).map_or(Vec3::ZERO, |body| objects.motions[body].angular_velocity);
        Self { collider, body, surface: &row.desc.surface, angular_velocity }
    }

    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.body.map_or(Vec3::ZERO, |body| body.linvel() + self.angular_velocity.cross(point - body.center_of_mass()))
    }

    /// The velocity of the surface over its collider, in world space.
    fn surface_velocity(&self) -> Vec3 {
        if self.surface.velocity == Vec3::ZERO { Vec3::ZERO } else { self.collider.rotation() * self.surface.velocity }
    }
}

/// How fast the first side's surface runs past the second's while their colliders keep still.
pub(super) fn tangent_velocity([first, second]: [ContactSide; 2], normal: Vec3) -> Vec3 {
    (first.surface_velocity() - second.surface_velocity()).reject_from_normalized(normal)
}

/// Whether two surfaces slide. They do not while any one point sticks, as the edge of a crate that tips over does.
pub(super) fn slides(sides: [ContactSide; 2], normal: Vec3, mut points: impl Iterator<Item = Vec3>) -> bool {
    let running = tangent_velocity(sides, normal);
    points.all(|point| {
        let relative = sides[0].velocity_at(point) - sides[1].velocity_at(point);
        (relative.reject_from_normalized(normal) + running).length_squared() > SLIDING_SPEED * SLIDING_SPEED
    })
}

/// The manifolds of a pair that the last step solved.
pub(super) fn solved_manifolds(pair: &ContactPair) -> impl Iterator<Item = &ContactManifold> {
    pair.solver_manifolds().iter().filter(|manifold| !manifold.data.solver_contacts.is_empty())
}

pub(super) fn total_impulse(manifold: &ContactManifold) -> f32 {
    manifold.points.iter().map(|point| point.data.impulse).sum()
}

/// Where the points of a manifold of the last step are now, in world space.
pub(super) fn contact_points(sides: [ContactSide; 2], manifold: &ContactManifold) -> impl Iterator<Item = Vec3> {
    let in_world = move |contact: &SolverContact| match sides.map(|side| side.body) {
        [None, _] => contact.anchor1,
        [_, None] => contact.anchor2,
        [Some(body), _] => body.center_of_mass() + *body.rotation() * contact.anchor1,
    };
    manifold.data.solver_contacts.iter().map(in_world)
}
