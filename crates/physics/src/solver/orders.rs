//! A solver's step as a function: its orders go in, and its outcome comes out.
//!
//! The step writes nothing but the solver. It reads only the settings, and the rows and touches of what the solver holds.
//! Each change to those comes with an order, so one solver under orders with one digest always gives one result.
//! The one exception is [`PathCheck::is_clear`], which is trusted only where it too is such a function.

use ridge_data::{BodyHandle, ColliderHandle, JointHandle, Motion, digest};
use serde::Serialize;

use super::extent::Extent;
use super::hubs::starts_at_hub;
use super::rest::Drowsiness;
use super::sets::{Solver, SolverScratch};
use crate::events::Contact;
use crate::objects::Objects;
use crate::pending::PendingBody;
use crate::sweeps::Sweeper;
use crate::touches::{ColliderPair, ParkedLoads, in_slot_order};

/// What has to change in a solver before it steps.
#[derive(Default, Serialize)]
pub(crate) struct Orders {
    pub leaving_joints: Vec<JointHandle>,
    pub leaving_statics: Vec<ColliderHandle>,
    pub leaving_bodies: Vec<BodyHandle>,
    pub entering_bodies: Vec<(BodyHandle, Extent)>,
    /// Of the entering bodies that come from another solver.
    pub drowsiness: Vec<(BodyHandle, Drowsiness)>,
    pub entering_statics: Vec<ColliderHandle>,
    /// The bodies whose motions or forces have been changed from outside.
    pub calls: Vec<(BodyHandle, PendingBody)>,
    /// The bodies that a sweep stopped in the last step.
    pub stopped_bodies: Vec<BodyHandle>,
    /// The bodies that have come near a seam, or have left the last one behind.
    pub near_seams: Vec<(BodyHandle, bool)>,
    /// The joints that calls have changed.
    pub changed_joints: Vec<JointHandle>,
    /// The pairs that touch and of which a side has been changed or is entering, with the loads to start them from.
    pub resumed_pairs: Vec<(ColliderPair, Option<ParkedLoads>)>,
}

/// What a solver's step gives.
pub(crate) struct Outcome {
    /// Of every body that it holds, in slot order.
    pub bodies: Vec<BodyOutcome>,
    /// The pairs whose contact began or ended, and how they touch now.
    pub changed_contacts: Vec<(ColliderPair, Option<Contact>)>,
}

#[derive(Clone, Copy)]
pub(crate) struct BodyOutcome {
    pub handle: BodyHandle,
    pub motion: Motion,
    pub is_bullet: bool,
    pub check: Option<PathCheck>,
}

/// What has to be done to make sure that a body has passed through nothing static.
#[derive(Clone, Copy)]
pub(crate) struct PathCheck {
    /// Contacts alone may not have stopped it. Otherwise it is thin, and only its core has to be followed.
    pub needs_sweep: bool,
    /// The check has been made and found nothing. It searches all that is static, so it may be of another timeline.
    /// It holds if the body's way lies within its reach, where the solver has all that it could have met.
    pub is_clear: bool,
}

impl Orders {
    /// Sorts the lists that are filled from several places, so that they do not depend on how the orders were found.
    pub fn sort(&mut self) {
        self.leaving_statics.sort();
        self.leaving_statics.dedup();
        self.leaving_bodies.sort();
        self.leaving_bodies.dedup();
    }

    /// Stands for the orders, and for all that the step will read and the solver has not seen before.
    pub fn digest(&self, objects: &Objects) -> u64 {
        let of_collider = |handle: ColliderHandle| {
            let collider = &objects.colliders[handle];
            digest(&(handle, collider, objects.geometry(collider), objects.pose_of(collider)))
        };
        let of_joint = |handle: JointHandle| {
            let joint = &objects.joints[handle];
            let bodies = joint.bodies.map(|body| body.map(|body| objects.bodies[body].digest()));
            digest(&(
                handle,
                &joint.desc,
                joint.bodies,
                joint.turns,
                objects.frames_of(joint),
                bodies,
                starts_at_hub(joint, objects),
            ))
        };
        let mut terms = vec![digest(&(self, objects.globals.settings))];
        for &(handle, _) in &self.entering_bodies {
            let body = &objects.bodies[handle];
            terms.push(digest(&(body.digest(), body.leader, objects.motions[handle])));
            terms.extend(body.colliders.iter().copied().map(of_collider));
            terms.extend(body.joints.iter().copied().map(of_joint));
        }
        terms.extend(self.entering_statics.iter().copied().map(of_collider));
        terms.extend(self.calls.iter().map(|&(body, _)| digest(&objects.motions[body])));
        terms.extend(self.changed_joints.iter().copied().map(of_joint));
        digest(&terms)
    }
}

impl Solver {
    pub fn advance(&mut self, orders: Orders, objects: &Objects, scratch: &mut SolverScratch) -> Outcome {
        self.follow(orders, objects);
        let changed_pairs = self.step(objects, scratch);

        let tick_length = objects.globals.settings.tick_length();
        let mut bodies = Vec::with_capacity(self.active_bodies.len());
        let mut bounds = None;
        for index in 0..self.active_bodies.len() {
            let (handle, extent) = (self.active_bodies[index].handle, self.active_bodies[index].extent);
            let before = &objects.motions[handle];
            let motion = self.motion_after_step(index, before, tick_length);
            let own = extent.ball_at(motion.pose);
            bounds = Some(bounds.map_or(own, |others| own.union(others)));

            let is_bullet = extent.acts_as_bullet(before.pose, motion.pose);
            let needs_sweep = extent.needs_sweep(before.pose, motion.pose);
            let check = (needs_sweep || extent.may_be_pressed_through(before.pose, motion.pose)).then(|| {
                let path = extent.path(handle, before.pose, motion.pose);
                let sweeper = Sweeper { objects, is_touching: |pair| self.contact(pair).is_some() };
                let is_clear = !is_bullet
                    && motion.checked().is_ok()
                    && (!needs_sweep || sweeper.first_impact_on_parked(path).is_none())
                    && sweeper.first_crossing(path).is_none();
                PathCheck { needs_sweep, is_clear }
            });
            bodies.push(BodyOutcome { handle, motion, is_bullet, check });
        }
        self.bounds = bounds;
        bodies.sort_by_key(|body| body.handle);
        let changed_contacts =
            changed_pairs.into_iter().map(in_slot_order).map(|pair| (pair, self.contact(pair))).collect();
        Outcome { bodies, changed_contacts }
    }

    fn follow(&mut self, orders: Orders, objects: &Objects) {
        self.restore_slow_times(objects.globals.settings.tick_length());
        for joint in orders.leaving_joints {
            self.remove_joint(joint);
        }
        let mut retired = Vec::new();
        for collider in orders.leaving_statics {
            self.remove_static(collider, &mut retired);
        }
        for body in orders.leaving_bodies {
            self.remove_body(body, &mut retired);
        }
        // Rapier solves in the order of its own slots, and a stack leans a little by that order. It should not change.
        for &(body, extent) in &orders.entering_bodies {
            self.add_body(body, extent, objects);
        }
        for collider in orders.entering_statics {
            self.add_static(collider, objects);
        }
        self.drop_retired(retired);
        for (body, drowsiness) in orders.drowsiness {
            self.set_drowsiness(body, drowsiness);
        }
        for (body, pending) in &orders.calls {
            self.apply_calls(*body, &objects.motions[*body], pending);
        }
        for body in orders.stopped_bodies {
            self.active_body_mut(body).expect_impact();
        }
        for (body, is_near) in orders.near_seams {
            self.active_body_mut(body).near_seam = is_near;
        }

        // A change in whether a joint acts, or on what, has rebuilt its bodies and so taken it out of the solver.
        for &joint in &orders.changed_joints {
            if self.has_joint(joint) {
                self.update_joint(joint, objects);
            }
        }
        let of_entering = orders.entering_bodies.iter().flat_map(|&(body, _)| &objects.bodies[body].joints);
        for &joint in of_entering.chain(&orders.changed_joints) {
            if !self.has_joint(joint) && self.can_solve(joint, objects) {
                self.add_joint(joint, objects);
            }
        }
        for (pair, loads) in orders.resumed_pairs {
            if let Some(loads) = loads {
                self.start_from_loads(pair, loads);
            }
        }
    }
}
