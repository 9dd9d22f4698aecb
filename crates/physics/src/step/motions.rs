//! The motions that go into the solvers, and those that come out of them.

use std::sync::Arc;

use ridge_data::{BodyHandle, LARGEST, Motion, Vec3};

use super::context::{MovedBody, StepContext};
use crate::groups::{Member, QUERY_MARGIN};
use crate::joint_angles::shortest;
use crate::pending::CallLists;
use crate::solver::Outcome;

/// The bodies that need a closer look after a step. One can be in several lists.
#[derive(Default)]
pub(super) struct Movers {
    /// Those that may have left their reach, or passed through a sensor.
    pub fast_bodies: Vec<MovedBody>,
    /// Those that contacts alone may not have stopped.
    pub swept_bodies: Vec<MovedBody>,
    /// The others that are thin and have moved.
    pub thin_bodies: Vec<MovedBody>,
    /// All of them, if any is a bullet.
    pub bullet_targets: Vec<MovedBody>,
    /// Those that have a sensor, or one within reach.
    pub sensing_bodies: Vec<MovedBody>,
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
        let mut results: Vec<_> = outcomes
            .iter()
            .map(|outcome| outcome.as_ref().map_or(&[][..], |outcome| &outcome.motions).iter())
            .collect();
        let mut start_poses = Vec::with_capacity(self.groups.members.len());
        let mut has_bullets = false;
        for member in &mut self.groups.members {
            // The members, and each group's results, are in slot order.
            let &(handle, mut motion) = results[member.placed_group()].next().expect("a solver has its group's bodies");
            debug_assert_eq!(handle, member.handle);
            let row = &mut self.objects.motions[handle];
            let (start_pose, extent) = (row.pose, member.extent);
            let moved = MovedBody { handle, start_pose, extent };
            member.needs_reach = !member.reach_covers(&motion, self.tick_length);
            // Calls and saves refuse numbers that are out of range, so a body that reaches them stops where it was.
            let spin = motion.angular_velocity.abs().element_sum();
            if (member.needs_reach || spin.is_nan() || spin > LARGEST) && motion.checked().is_err() {
                motion = Motion { pose: start_pose, asleep: true, ..Motion::default() };
            }
            *row = motion;

            if member.needs_reach || extent.displacement(start_pose, motion.pose) > QUERY_MARGIN / 2.0 {
                movers.fast_bodies.push(moved);
            }
            if extent.needs_sweep(start_pose, motion.pose) {
                movers.swept_bodies.push(moved);
            } else if extent.may_be_pressed_through(start_pose, motion.pose) {
                movers.thin_bodies.push(moved);
            }
            if member.near_sensor {
                movers.sensing_bodies.push(moved);
            }
            member.fell_asleep = motion.asleep;
            if motion.asleep {
                movers.sleepers.push(handle);
            }
            has_bullets |= extent.acts_as_bullet(start_pose, motion.pose);
            start_poses.push(start_pose);
        }
        if has_bullets {
            let moved = |(&Member { handle, extent, .. }, start_pose)| MovedBody { handle, start_pose, extent };
            movers.bullet_targets = self.groups.members.iter().zip(start_poses).map(moved).collect();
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
