//! Driven bodies that go along with a leading one, as a lift does with its ship.
//!
//! The host moves them in each step. The server only treats them as parts of their leader: they pass through it, are
//! left out of queries with it, and jump when it does.

use ridge_data::{BodyHandle, Pose, Quat, require};

use crate::error::Result;
use crate::objects::Objects;
use crate::rows::{insert_sorted, remove_sorted};

impl Objects {
    pub fn check_leader(&self, body: BodyHandle, leader: BodyHandle) -> Result<()> {
        require!(self.bodies.get(body)?.driven_as.is_some(), "{body:?} is not driven, so it cannot be towed");
        require!(self.bodies.get(leader)?.driven_as.is_none(), "{leader:?} is driven, so it cannot tow");
        Ok(())
    }

    /// Changes the lists, and tells the solver nothing.
    pub fn link_to_leader(&mut self, body: BodyHandle, leader: Option<BodyHandle>) {
        if let Some(old) = std::mem::replace(&mut self.bodies[body].leader, leader) {
            remove_sorted(&mut self.bodies[old].towed, body);
            self.globals.towed_count -= 1;
        }
        if let Some(new) = leader {
            insert_sorted(&mut self.bodies[new].towed, body);
            self.globals.towed_count += 1;
        }
    }

    pub fn set_leader(&mut self, body: BodyHandle, leader: Option<BodyHandle>) {
        if self.bodies[body].leader != leader {
            // Its velocity was the old leader's.
            self.stop_body(body);
            self.link_to_leader(body, leader);
            self.change_body(body, |_| {});
        }
    }

    pub fn release_towed(&mut self, leader: BodyHandle) {
        for body in self.bodies[leader].towed.clone() {
            self.set_leader(body, None);
        }
    }

    /// Whether two colliders' bodies are the same, or move as parts of one.
    pub fn are_one_assembly(&self, first: Option<BodyHandle>, second: Option<BodyHandle>) -> bool {
        let top = |body: BodyHandle| self.bodies[body].leader.unwrap_or(body);
        first.map(top) == second.map(top)
    }

    /// Moves a body without the solver, and with it those that it tows.
    pub fn move_with_towed(&mut self, body: BodyHandle, pose: Pose) {
        let shift = pose * self.motions[body].pose.inverse();
        self.move_body(body, pose);
        for towed in self.bodies[body].towed.clone() {
            // One that this would put out of range stays where it is.
            if let Ok(carried) = (shift * self.motions[towed].pose).checked() {
                self.move_body(towed, carried);
            }
        }
    }

    /// Where a body will be after the coming step, if nothing pushes it.
    pub fn predicted_pose(&self, body: BodyHandle) -> Pose {
        let motion = &self.motions[body];
        let pending = self.globals.pending.bodies.get(body);
        if motion.asleep || !self.bodies[body].can_move() {
            return motion.pose;
        }
        if let Some(pending) = pending.filter(|pending| pending.target.is_some() || pending.halt) {
            return pending.target.unwrap_or(motion.pose);
        }
        let tick_length = self.globals.settings.tick_length();
        let center = self.mass_of(body).local_com;
        let rotation = Quat::from_scaled_axis(motion.angular_velocity * tick_length) * motion.pose.rotation;
        let translation = motion.pose * center + motion.linear_velocity * tick_length - rotation * center;
        Pose::new(translation, rotation)
    }
}
