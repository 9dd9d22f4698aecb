//! The motions that go into the solver, and those that come out of it.

use ridge_data::{Motion, Vec3};

use super::context::{MovedBody, StepContext};
use crate::joint_angles::shortest;
use crate::pending::CallLists;

/// The bodies that need a closer look after a step. One can be in several lists.
#[derive(Default)]
pub(super) struct Movers {
    /// Those that may have left the region of their last broad-phase query.
    pub fast_bodies: Vec<MovedBody>,
    /// Those that contacts alone may not have stopped.
    pub swept_bodies: Vec<MovedBody>,
    /// The others that are thin and have moved.
    pub thin_bodies: Vec<MovedBody>,
    /// All of them, if any is a bullet.
    pub bullet_targets: Vec<MovedBody>,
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

    /// Copies Rapier's results into the table of motions.
    pub fn write_back_motions(&mut self) -> Movers {
        let mut movers = Movers::default();
        let mut fell_asleep = Vec::new();
        let mut has_bullets = false;
        for index in 0..self.solver.active_bodies.len() {
            let handle = self.solver.active_bodies[index].handle;
            let before = self.objects.motions[handle];
            let mut motion = self.solver.motion_after_step(index, &before, self.tick_length);
            let moved = MovedBody { handle, start_pose: before.pose };
            let body = &mut self.solver.active_bodies[index];
            // Calls and saves refuse numbers that are out of range, so a body that reaches them stops where it was.
            let is_covered = body.query_covers(&motion, self.tick_length);
            if (!is_covered || body.swing_radius < body.radius) && motion.checked().is_err() {
                motion = Motion { pose: before.pose, asleep: true, ..Motion::default() };
            }
            if !is_covered {
                body.needs_query = true;
                movers.fast_bodies.push(moved);
            }
            if body.needs_sweep(before.pose, motion.pose) {
                movers.swept_bodies.push(moved);
            } else if body.may_be_pressed_through(before.pose, motion.pose) {
                movers.thin_bodies.push(moved);
            }
            has_bullets |= body.acts_as_bullet(before.pose, motion.pose);
            movers.bullet_targets.push(moved);
            self.objects.motions[handle] = motion;
            if motion.asleep {
                fell_asleep.push(handle);
            }
            if body.near_sensor {
                self.sensor_candidates.extend_from_slice(&self.objects.bodies[handle].colliders);
            }
        }
        if !has_bullets {
            movers.bullet_targets.clear();
        }
        self.solver.fell_asleep = fell_asleep;
        movers
    }

    /// Puts kinematic bodies exactly on their targets, and has the next step stop them and clear this step's forces.
    pub fn finish_calls(&mut self, calls: &CallLists) {
        for &(body, ref pending) in &calls.bodies {
            if !self.solver.has_body(body) {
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
