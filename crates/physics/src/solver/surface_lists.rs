//! Which of the solver's colliders and bodies have surfaces that need work before a step.

use std::collections::BTreeSet;

use rapier3d::prelude::{ActiveHooks, ColliderSet, RigidBodySet};
use ridge_data::{BodyHandle, ColliderDesc, ColliderHandle, Surface, Vec3};

use super::user_data;
use crate::objects::Objects;

/// The lists are not stored. Each may name more than it has to, which changes no result.
#[derive(Clone, Default)]
pub(super) struct SurfaceLists {
    /// The colliders that have two coefficients of friction, a surface velocity or rolling resistance.
    pub featured: BTreeSet<ColliderHandle>,
    /// The colliders that have entered the solver since the last step.
    pub added: Vec<ColliderHandle>,
    /// The colliders that may have been given a hook for the last step alone.
    pub hooked: BTreeSet<ColliderHandle>,
    /// The bodies that still have a torque that Ridge added for the last step.
    pub torqued: BTreeSet<BodyHandle>,
}

impl SurfaceLists {
    /// The lists of a solver that has been loaded.
    pub fn of(bodies: &RigidBodySet, colliders: &ColliderSet, objects: &Objects) -> Self {
        let mut lists = Self::default();
        for (_, collider) in colliders.iter() {
            let handle = user_data::to_handle(collider.user_data);
            if objects.colliders.find(handle).is_some_and(|row| needs_preparing(&row.desc)) {
                lists.featured.insert(handle);
            }
            if collider.active_hooks().contains(ActiveHooks::MODIFY_SOLVER_CONTACTS) {
                lists.hooked.insert(handle);
            }
        }
        // A body whose torque came from a call is marked, and so leaves this list before it is read.
        let twisted = bodies.iter().filter(|(_, body)| body.user_torque() != Vec3::ZERO);
        lists.torqued = twisted.map(|(_, body)| user_data::to_handle(body.user_data)).collect();
        lists
    }

    pub fn add_collider(&mut self, handle: ColliderHandle, desc: &ColliderDesc) {
        self.added.push(handle);
        if needs_preparing(desc) {
            self.featured.insert(handle);
        }
    }
}

pub(super) fn has_two_coefficients(surface: &Surface) -> bool {
    surface.friction_at_rest() != surface.friction
}

pub(super) fn needs_preparing(ColliderDesc { surface, .. }: &ColliderDesc) -> bool {
    has_two_coefficients(surface) || surface.velocity != Vec3::ZERO || surface.rolling_resistance > 0.0
}
