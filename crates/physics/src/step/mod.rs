//! One step: bring the solver up to date with the calls, bring in what the awake bodies can reach, run Rapier, write
//! the results back, and work out what began and ended.
//!
//! A body is in the solver exactly while it is awake. A sleeper comes in, awake and with all that it touches or is
//! joined to, when an awake body meets it. A static collider comes in when it is within reach of an awake body.

mod contacts;
mod parking;
mod sensors;

use std::mem;
use std::sync::Arc;

use ridge_data::{BodyHandle, ColliderHandle, Motion, Pose, Vec3};

use crate::objects::{Nudge, Objects, Pending};
use crate::solver::{Resident, Solver, Workspace};
use crate::touches::Pair;
use crate::{Event, EventKind};

/// Rapier makes contacts between colliders that are this near at the start of a step.
pub(crate) const CONTACT_GAP: f32 = 0.02;

/// Rapier goes on counting a pair as touching until it has drifted about this far apart.
pub(crate) const PARTING_GAP: f32 = 0.07;

/// How far beyond its colliders a body looks. It need not look again until it may have moved this far.
const MARGIN: f32 = 0.25;

struct Step<'a> {
    objects: &'a mut Objects,
    solver: &'a mut Solver,
    tick_length: f32,
    /// Bodies to bring in.
    arrivals: Vec<BodyHandle>,
    /// Pairs that may have begun or ceased to touch.
    suspects: Vec<Pair>,
    /// Colliders that may have entered or left a sensor, and sensors that may have moved.
    to_sense: Vec<ColliderHandle>,
    events: Vec<Event>,
}

pub(crate) fn run(objects: &mut Objects, solver: &mut Solver, workspace: &mut Workspace) {
    let pending = if objects.loose.pending.is_empty() {
        Pending::default()
    } else {
        Arc::unwrap_or_clone(mem::take(&mut objects.loose.pending))
    };
    let (tick_length, arrivals) = (objects.loose.settings.tick_length(), mem::take(&mut solver.unseated));
    let (suspects, to_sense, events) = (Vec::new(), Vec::new(), pending.events.clone());
    let mut step = Step { objects, solver, tick_length, arrivals, suspects, to_sense, events };

    step.clear_out(&pending, workspace);
    step.take_calls(&pending);
    step.bring_in(&pending);
    let changed = step.solver.step(step.objects, workspace);
    step.suspects.extend(changed);
    let travellers = step.write_back();
    step.finish_calls(&pending);
    for &(body, from) in &travellers {
        step.stop_at_parked_walls(body, from);
    }
    step.update_contacts();
    step.update_sensors(&travellers);
    step.park_dozed();

    // The sort is stable, so a body that flew through a sensor enters it before it leaves.
    let ends_first = |event: &Event| !matches!(event.kind, EventKind::Parted);
    step.events.sort_by_key(|event| (event.parties.map(|party| party.collider), ends_first(event)));
    if !(step.events.is_empty() && step.objects.loose.events.is_empty()) {
        step.objects.loose.events = Arc::new(step.events);
    }
}

/// A bound on how far any point within `radius` of a body's origin is displaced between two poses.
#[inline]
fn drift(from: Pose, to: Pose, radius: f32) -> f32 {
    let turn = ridge_data::Vec4::from(to.rotation - from.rotation).abs().element_sum();
    (to.translation - from.translation).abs().element_sum() + 2.0 * turn * radius
}

/// Whether what a body saw from its anchor covers a step from this motion.
#[inline]
fn is_covered(resident: &Resident, motion: &Motion, tick_length: f32) -> bool {
    let speed =
        motion.linear_velocity.abs().element_sum() + motion.angular_velocity.abs().element_sum() * resident.radius;
    drift(resident.anchor, motion.pose, resident.radius) + speed * tick_length < MARGIN - 2.0 * CONTACT_GAP
}

impl Step<'_> {
    /// Settles the velocity with which each body that calls have touched starts the step.
    fn take_calls(&mut self, pending: &Pending) {
        for (&handle, nudge) in &pending.bodies {
            if !self.objects.bodies.find(handle).is_some_and(|body| body.can_move()) {
                continue;
            }
            let Motion { pose, asleep, .. } = self.objects.motions[handle];
            if let Some(target) = nudge.target.filter(|_| !asleep) {
                let center = self.objects.mass_of(handle).local_com;
                let turn = target.rotation * pose.rotation.inverse();
                let motion = &mut self.objects.motions[handle];
                motion.linear_velocity = (target * center - pose * center) / self.tick_length;
                motion.angular_velocity = (if turn.w < 0.0 { -turn } else { turn }).to_scaled_axis() / self.tick_length;
            } else if nudge.halt {
                self.objects.motions[handle] = Motion { pose, asleep, ..Motion::default() };
            }
            if !asleep {
                self.arrivals.push(handle);
            }
        }
        for &collider in pending.colliders.iter().filter(|&&collider| self.objects.colliders.contains(collider)) {
            self.to_sense.push(collider);
            // A change wakes whatever it may affect, so a sleeper that no call has touched lies as it did.
            let undisturbed = |body: BodyHandle| {
                self.objects.motions[body].asleep
                    && self.objects.bodies[body].can_move()
                    && !pending.bodies.contains_key(&body)
            };
            let touched = self.objects.touches.of(collider).map(|(other, _)| [collider, other]);
            self.suspects.extend(touched.filter(|pair| !self.objects.colliders[pair[1]].body.is_some_and(undisturbed)));
        }
    }

    /// Copies Rapier's results into the table, and returns the bodies that may have gone beyond what they saw, with
    /// the poses that they started from.
    fn write_back(&mut self) -> Vec<(BodyHandle, Pose)> {
        let (mut travellers, mut dozed) = (Vec::new(), Vec::new());
        for (resident, mut motion) in self.solver.outcomes() {
            let from = self.objects.motions[resident.handle].pose;
            if !is_covered(resident, &motion, self.tick_length) {
                resident.must_look = true;
                travellers.push((resident.handle, from));
                // No call and no save takes such numbers, so a body that runs away to them stops where it was.
                if motion.checked().is_err() {
                    motion = Motion { pose: from, asleep: true, ..Motion::default() };
                }
            }
            self.objects.motions[resident.handle] = motion;
            if motion.asleep {
                dozed.push(resident.handle);
            }
            if resident.senses {
                self.to_sense.extend_from_slice(&self.objects.bodies[resident.handle].colliders);
            }
        }
        self.solver.dozed = dozed;
        travellers
    }

    /// Forces last for one step, and a kinematic body ends exactly on its target and stops there.
    fn finish_calls(&mut self, pending: &Pending) {
        for (&handle, &Nudge { force, torque, target, .. }) in &pending.bodies {
            if self.solver.seat(handle).is_none() {
                continue;
            }
            if let Some(target) = target {
                let motion = self.objects.motions[handle];
                if motion.pose != target {
                    self.objects.place(handle, target);
                }
                if (motion.linear_velocity, motion.angular_velocity) != (Vec3::ZERO, Vec3::ZERO) {
                    self.objects.nudge(handle).halt = true;
                }
            }
            if (force, torque) != (Vec3::ZERO, Vec3::ZERO) {
                self.objects.nudge(handle);
            }
        }
    }
}
