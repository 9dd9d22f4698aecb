//! What Rapier's last step left: motions, contacts, and the boxes in its broad phase.

use rapier3d::prelude as rapier;
use ridge_data::{Bounds, ColliderHandle, Motion, Vec3};

use super::sets::Solver;
use super::slip::{solved_manifolds, total_impulse};
use super::user_data;
use crate::events::Contact;
use crate::native;
use crate::touches::ColliderPair;

impl Solver {
    /// An active body's motion after the step, given its motion before.
    #[inline]
    pub fn motion_after_step(&mut self, index: usize, before: &Motion, tick_length: f32) -> Motion {
        let active = &mut self.active_bodies[index];
        let body = &self.bodies[active.native];
        let pose = native::from_pose(body.position());
        // Rapier disables a body whose numbers have overflowed, at its last finite pose.
        let motion = if body.is_sleeping() || !body.is_enabled() {
            Motion { pose, asleep: true, ..Motion::default() }
        } else {
            Motion { pose, linear_velocity: body.linvel(), angular_velocity: body.angvel(), asleep: false }
        };
        active.spin.end_step(body, before, motion, tick_length)
    }

    /// The colliders of active bodies whose padded boxes, as of the last step, pass a test.
    pub fn moving_colliders(&self, test: impl Fn(Bounds) -> bool) -> impl Iterator<Item = ColliderHandle> {
        let moving = self.colliders_in_broad_phase(test).filter(|collider| collider.parent().is_some());
        moving.map(|collider| user_data::to_handle(collider.user_data))
    }

    /// The colliders, static ones too, whose padded boxes as of the last step pass a test.
    pub(super) fn colliders_in_broad_phase(
        &self,
        test: impl Fn(Bounds) -> bool,
    ) -> impl Iterator<Item = &rapier::Collider> {
        let dispatcher = self.narrow_phase.query_dispatcher();
        let bvh = self.broad_phase.as_query_pipeline(dispatcher, &self.bodies, &self.colliders, Default::default()).bvh;
        bvh.leaves(move |node| test(Bounds { min: node.mins(), max: node.maxs() }))
            .filter_map(|leaf| Some(self.colliders.get_unknown_gen(leaf)?.0))
    }

    pub(crate) fn contact_pair(&self, [a, b]: ColliderPair) -> Option<&rapier::ContactPair> {
        let first = *self.native_colliders.get(&a)?;
        let second = *self.native_colliders.get(&b)?;
        // Rapier goes through every pair of the collider that is named first, and the ground may have thousands.
        match self.colliders[first].parent() {
            Some(_) => self.narrow_phase.contact_pair(first, second),
            None => self.narrow_phase.contact_pair(second, first),
        }
    }

    /// How a pair touched in the last step, if it was in the solver and did.
    pub fn contact(&self, [a, b]: ColliderPair) -> Option<Contact> {
        let first = *self.native_colliders.get(&a)?;
        let pair = self.contact_pair([a, b])?;
        let manifold = solved_manifolds(pair).max_by(|a, b| total_impulse(a).total_cmp(&total_impulse(b)))?;

        // Bodies have moved since the contact was found, so a static side tells best where it is.
        let use_second = self.colliders[pair.collider2].parent().is_none();
        let points = &manifold.data.solver_contacts;
        let anchors = points.iter().map(|point| if use_second { point.anchor2 } else { point.anchor1 });
        let anchor = anchors.sum::<Vec3>() / points.len() as f32;
        let point = match self.colliders[if use_second { pair.collider2 } else { pair.collider1 }].parent() {
            Some(body) => self.bodies[body].center_of_mass() + *self.bodies[body].rotation() * anchor,
            None => anchor,
        };
        let contact = Contact { point, normal: manifold.data.normal, impulse: pair.total_impulse_magnitude() };
        Some(if pair.collider1 == first { contact } else { contact.flipped() })
    }
}
