//! The motions that go into the solvers, and those that come out of them.

use std::sync::Arc;

use ridge_data::{BodyHandle, LARGEST, Motion, Pose, Vec3};

use super::context::{MovedBody, StepContext};
use crate::groups::QUERY_MARGIN;
use crate::joint_angles::shortest;
use crate::pending::CallLists;
use crate::solver::{BodyOutcome, Outcome};
use crate::sweeps::BodyPath;

/// The bodies that need a closer look after a step. One can be in several lists.
#[derive(Default)]
pub(super) struct Movers {
    /// Those that may have come to a sensor beyond their reach, or passed through one.
    pub fast_bodies: Vec<MovedBody>,
    /// Those that may have passed through something parked.
    pub swept: Vec<BodyPath>,
    /// The others that may have been pressed into something static.
    pub thin: Vec<BodyPath>,
    pub bullets: Vec<BodyPath>,
    /// Of every member.
    pub start_poses: Vec<Pose>,
    /// Those that have a sensor, or one within reach.
    pub sensing_bodies: Vec<BodyHandle>,
    /// Those that fell asleep.
    pub sleepers: Vec<BodyHandle>,
}

impl StepContext<'_> {
    /// Turns kinematic targets into velocities, and queues the awake bodies that calls have changed.
    pub fn set_start_velocities(&mut self, calls: &CallLists) {
        for &(body, ref pending) in &calls.bodies {
            if !self.objects.bodies[body].can_move() {
                continue;
            }
            let Motion { pose, asleep, .. } = self.objects.motions[body];
            if !asleep && let Some(target) = pending.target {
                let center = self.objects.mass_of(body).local_com;
                let turn = target.rotation * pose.rotation.inverse();
                let shortest_turn = shortest(turn);
                let motion = &mut self.objects.motions[body];
                motion.linear_velocity = (target * center - pose * center) / self.tick_length;
                motion.angular_velocity = shortest_turn.to_scaled_axis() / self.tick_length;
            } else if pending.halt {
                self.objects.motions[body] = Motion { pose, asleep, ..Motion::default() };
            }
            if !asleep {
                self.bodies_to_add.push(body);
            }
        }
    }

    /// Copies the solvers' results into the table of motions.
    pub fn write_back_motions(&mut self, outcomes: &[Option<Arc<Outcome>>]) -> Movers {
        let mut movers = Movers::default();
        let mut results: Vec<_> =
            outcomes.iter().map(|outcome| outcome.as_ref().map_or(&[][..], |outcome| &outcome.bodies).iter()).collect();
        movers.start_poses.reserve(self.groups.members.len());
        let has_sensors = self.objects.index.has_sensors();
        for member in &mut self.groups.members {
            // The members, and each group's results, are in slot order.
            let next = results[member.placed_group()].next().expect("a solver has its group's bodies");
            let &BodyOutcome { handle, mut motion, is_bullet, check } = next;
            debug_assert_eq!(handle, member.handle);
            let row = &mut self.objects.motions[handle];
            let (start_pose, extent) = (row.pose, &member.extent);
            member.needs_reach = !member.reach_covers(&motion, self.tick_length);
            // Calls and saves refuse numbers that are out of range, so a body that reaches them stops where it was.
            let spin = motion.angular_velocity.abs().element_sum();
            if (member.needs_reach || spin.is_nan() || spin > LARGEST) && motion.checked().is_err() {
                motion = Motion { pose: start_pose, asleep: true, ..Motion::default() };
            }
            *row = motion;
            movers.start_poses.push(start_pose);

            if let Some(check) = check
                && !(check.is_clear && member.reach.contains(extent.way(start_pose, motion.pose)))
            {
                let list = if check.needs_sweep { &mut movers.swept } else { &mut movers.thin };
                list.push(extent.path(handle, start_pose, motion.pose));
            }
            if is_bullet {
                movers.bullets.push(extent.path(handle, start_pose, motion.pose));
            }
            if has_sensors && (member.needs_reach || extent.displacement(start_pose, motion.pose) > QUERY_MARGIN / 2.0)
            {
                movers.fast_bodies.push(MovedBody { handle, start_pose });
            }
            if member.near_sensor {
                movers.sensing_bodies.push(handle);
            }
            member.fell_asleep = motion.asleep;
            if motion.asleep {
                movers.sleepers.push(handle);
            }
        }
        movers
    }

    /// Puts kinematic bodies exactly on their targets, and has the next step stop them and clear this step's forces.
    pub fn finish_calls(&mut self, calls: &CallLists) {
        for &(body, ref pending) in &calls.bodies {
            if !self.groups.has_body(body) {
                continue;
            }
            if let Some(target) = pending.target {
                let motion = self.objects.motions[body];
                if motion.pose != target {
                    self.objects.move_body(body, target);
                }
                if motion.linear_velocity != Vec3::ZERO || motion.angular_velocity != Vec3::ZERO {
                    self.objects.mark_body(body).halt = true;
                }
            }
            if pending.force != Vec3::ZERO || pending.torque != Vec3::ZERO {
                self.objects.mark_body(body);
            }
        }
    }
}
