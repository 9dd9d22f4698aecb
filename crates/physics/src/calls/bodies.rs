//! The calls on bodies.

use ridge_data::{BodyDesc, BodyHandle, BodyKind, ColliderHandle, JointHandle, Motion, Number, Pose, Vec3};
use ridge_data::{digest, require};

use crate::error::Result;
use crate::events::{Contact, Party};
use crate::mass::MassProperties;
use crate::rows::Body;
use crate::server::PhysicsServer;

/// # Bodies
impl PhysicsServer {
    /// Makes a body with no colliders. `motion` may be a position, a [`Pose`] or a whole [`Motion`].
    #[track_caller]
    pub fn create_body(&mut self, desc: BodyDesc, motion: impl Into<Motion>) -> Result<BodyHandle> {
        desc.check()?;
        let tick = self.tick();
        let objects = &mut self.objects;
        let body = Body { desc, teleported: Some(tick), ..Body::default() };
        let motion = body.constrain(motion.into().checked()?);
        let handle = objects.bodies.insert_digested(digest(&(tick, desc, motion)), body)?;
        objects.motions.insert_at(handle, motion)?;
        objects.mark_body(handle);
        Ok(handle)
    }

    /// A body's parameters.
    pub fn body(&self, body: BodyHandle) -> Result<&BodyDesc> {
        Ok(&self.objects.bodies.get(body)?.desc)
    }

    /// The kind that a body acts as. That is its own, unless it is [driven](crate::Host::drive_body), as by a clip.
    pub fn acting_kind(&self, body: BodyHandle) -> Result<BodyKind> {
        Ok(self.objects.bodies.get(body)?.kind())
    }

    /// Whether a body goes where its host puts it, as when a clip moves its node. Calls that would move it are refused.
    pub fn is_driven(&self, body: BodyHandle) -> Result<bool> {
        Ok(self.objects.bodies.get(body)?.driven_as.is_some())
    }

    /// Every body, in slot order.
    pub fn bodies(&self) -> impl Iterator<Item = BodyHandle> {
        self.objects.bodies.iter().map(|(handle, _)| handle)
    }

    /// The colliders on a body, in slot order.
    pub fn body_colliders(&self, body: BodyHandle) -> Result<&[ColliderHandle]> {
        Ok(&self.objects.bodies.get(body)?.colliders)
    }

    /// The joints on a body, in slot order.
    pub fn body_joints(&self, body: BodyHandle) -> Result<&[JointHandle]> {
        Ok(&self.objects.bodies.get(body)?.joints)
    }

    /// The number given to [`set_body_owner`](crate::Host::set_body_owner), or zero.
    pub fn body_owner(&self, body: BodyHandle) -> Result<u64> {
        Ok(self.objects.bodies.get(body)?.owner)
    }

    /// The tick in which a body was made or last teleported, so that drawing need not interpolate across the jump.
    pub fn teleported_at(&self, body: BodyHandle) -> Result<Option<u64>> {
        Ok(self.objects.bodies.get(body)?.teleported)
    }

    /// A body's mass, centre of mass and inertia, as the solver takes them.
    pub fn mass_properties(&self, body: BodyHandle) -> Result<MassProperties> {
        self.body(body)?;
        Ok(self.objects.mass_of(body).into())
    }

    /// The solid colliders that a body touched in the last step, or when it fell asleep. Normals point at them.
    pub fn contacts(&self, body: BodyHandle) -> Result<impl Iterator<Item = (Party, Contact)>> {
        Ok(self.body_colliders(body)?.iter().flat_map(|&collider| self.collider_contacts(collider)).flatten())
    }

    /// Changes a body's parameters: its kind, mass or damping, or whether it is enabled. It and its neighbours wake.
    pub fn edit_body(&mut self, body: BodyHandle, edit: impl FnOnce(&mut BodyDesc)) -> Result<()> {
        let mut desc = *self.body(body)?;
        edit(&mut desc);
        desc.check()?;
        if desc != self.objects.bodies[body].desc {
            self.objects.change_body(body, |body| body.desc = desc);
        }
        Ok(())
    }

    /// Where a body is and how it moves.
    #[inline]
    pub fn motion(&self, body: BodyHandle) -> Result<&Motion> {
        match self.objects.motions.find(body) {
            Some(motion) => Ok(motion),
            // The error comes from the table of bodies, which has the labels.
            None => Err(self.objects.bodies.get(body).err().expect("every body has a motion").into()),
        }
    }

    /// Sets all of a body's motion. A new pose is a teleport: the body meets nothing on the way.
    pub fn set_motion(&mut self, body: BodyHandle, motion: Motion) -> Result<()> {
        self.set_motions([(body, motion)])
    }

    /// Reads the motions of many bodies into `out`, which is as long as `bodies`.
    pub fn read_motions(&self, bodies: &[BodyHandle], out: &mut [Motion]) -> Result<()> {
        require!(bodies.len() == out.len(), "{} motions do not fit a buffer of {}", bodies.len(), out.len());
        for (&body, out) in bodies.iter().zip(out) {
            *out = *self.motion(body)?;
        }
        Ok(())
    }

    /// Sets the motions of many bodies: all of them or, if any is refused, none.
    pub fn set_motions(
        &mut self,
        motions: impl IntoIterator<Item = (BodyHandle, Motion), IntoIter: Clone>,
    ) -> Result<()> {
        let motions = motions.into_iter();
        for (body, motion) in motions.clone() {
            let current = *self.motion(body)?;
            // A driven body may still be woken or put to sleep.
            let moves_it = Motion { asleep: current.asleep, ..motion.checked()? } != current;
            if moves_it {
                self.refuse_if_driven(body)?;
            }
        }
        for (body, motion) in motions {
            // A driven body that has reached its target must still stop there.
            let is_driven = self.objects.bodies[body].driven_as.is_some();
            let must_halt = is_driven && self.objects.mark_body(body).halt;
            self.write_motion(body, motion)?;
            if must_halt {
                self.objects.mark_body(body).halt = true;
            }
        }
        Ok(())
    }

    /// [`PhysicsServer::set_motion`] for any body, driven or not.
    pub(crate) fn write_motion(&mut self, body: BodyHandle, motion: Motion) -> Result<()> {
        let objects = &mut self.objects;
        let motion = objects.bodies.get(body)?.constrain(motion.checked()?);
        if motion.pose != objects.motions[body].pose {
            objects.bodies[body].teleported = Some(objects.globals.tick);
            objects.move_with_towed(body, motion.pose);
            if objects.characters.contains(body) {
                objects.characters[body].footing = None;
            }
        }
        objects.motions[body] = motion;
        objects.mark_body(body).halt = false;
        if motion.asleep {
            // The body is about to leave the solver, so the tables take over what only the solver knew.
            for collider in objects.colliders_of(body) {
                objects.update_index(collider);
            }
            for joint in objects.joints_of(body) {
                if let Some(load) = self.groups.joint_load(joint, objects) {
                    objects.joints[joint].parked_load = load;
                }
            }
        }
        Ok(())
    }

    /// Teleports a body, keeping its velocity, and wakes it.
    pub fn set_pose(&mut self, body: BodyHandle, pose: impl Into<Pose>) -> Result<()> {
        self.set_motion(body, Motion { pose: pose.into(), asleep: false, ..*self.motion(body)? })
    }

    /// Sets a body's velocities, and wakes it.
    pub fn set_velocity(&mut self, body: BodyHandle, linear_velocity: Vec3, angular_velocity: Vec3) -> Result<()> {
        self.set_motion(body, Motion { linear_velocity, angular_velocity, asleep: false, ..*self.motion(body)? })
    }

    /// Wakes a body, or puts it to sleep where it is.
    pub fn set_asleep(&mut self, body: BodyHandle, asleep: bool) -> Result<()> {
        self.set_motion(body, Motion { asleep, ..*self.motion(body)? })
    }

    /// Has a kinematic body travel to a pose during the next step, pushing and carrying what it meets, and stop there.
    pub fn move_kinematic(&mut self, body: BodyHandle, target: impl Into<Pose>) -> Result<()> {
        self.refuse_if_driven(body)?;
        self.write_target(body, target.into())
    }

    /// [`PhysicsServer::move_kinematic`] for any body, driven or not.
    pub(crate) fn write_target(&mut self, body: BodyHandle, target: Pose) -> Result<()> {
        let kind = self.acting_kind(body)?;
        let target = target.checked()?;
        require!(kind == BodyKind::Kinematic, "{body:?} is {kind:?}, and only a kinematic body takes a target");
        if !self.body(body)?.enabled {
            return self.write_motion(body, Motion { pose: target, asleep: false, ..*self.motion(body)? });
        }
        // A platform that is told to stay where it is can go on sleeping.
        let motion = &self.objects.motions[body];
        if !motion.asleep || motion.pose != target {
            self.objects.clear_asleep(body);
            self.objects.mark_body(body).target = Some(target);
        }
        Ok(())
    }

    /// Pushes on a body throughout the next step, at a point in world space or else at its centre of mass.
    pub fn apply_force(&mut self, body: BodyHandle, force: Vec3, at: Option<Vec3>) -> Result<()> {
        let torque = self.moment_about_center(body, force, at)?;
        self.add_forces(body, force, torque)
    }

    /// Turns a body throughout the next step.
    pub fn apply_torque(&mut self, body: BodyHandle, torque: Vec3) -> Result<()> {
        self.add_forces(body, Vec3::ZERO, torque)
    }

    /// Changes a body's momentum at once, at a point in world space or else at its centre of mass.
    pub fn apply_impulse(&mut self, body: BodyHandle, impulse: Vec3, at: Option<Vec3>) -> Result<()> {
        let angular = self.moment_about_center(body, impulse, at)?;
        self.add_impulses(body, impulse, angular)
    }

    /// Changes a body's angular momentum at once.
    pub fn apply_angular_impulse(&mut self, body: BodyHandle, impulse: Vec3) -> Result<()> {
        self.add_impulses(body, Vec3::ZERO, impulse)
    }

    /// Frees a body with its colliders and joints.
    pub fn free_body(&mut self, body: BodyHandle) -> Result<()> {
        let objects = &mut self.objects;
        let row = objects.bodies.get(body)?;
        let is_owned = row.owner != 0 || row.colliders.iter().any(|&collider| objects.colliders[collider].owner != 0);
        require!(!is_owned, "{body:?} has an owner, such as a node, and is freed through that");
        objects.free_body(body);
        Ok(())
    }

    pub(crate) fn refuse_if_driven(&self, body: BodyHandle) -> Result<()> {
        require!(
            self.objects.bodies.get(body)?.driven_as.is_none(),
            "{body:?} goes where its node goes: move the node, or stop the clip or the agent that moves that"
        );
        Ok(())
    }

    /// The moment of a force or an impulse about a body's centre of mass.
    fn moment_about_center(&self, body: BodyHandle, vector: Vec3, point: Option<Vec3>) -> Result<Vec3> {
        self.body(body)?;
        point.finite("a point")?;
        Ok(point.map_or(Vec3::ZERO, |point| (point - self.objects.inverse_mass_of(body).center).cross(vector)))
    }

    fn add_forces(&mut self, body: BodyHandle, force: Vec3, torque: Vec3) -> Result<()> {
        let kind = self.acting_kind(body)?;
        let earlier = self.objects.globals.pending.bodies.get(body).copied().unwrap_or_default();
        let total_force = earlier.force + force;
        let total_torque = earlier.torque + torque;
        [total_force, total_torque].finite("a force or torque")?;
        if kind == BodyKind::Dynamic && (total_force != earlier.force || total_torque != earlier.torque) {
            if self.objects.bodies[body].can_move() {
                self.objects.clear_asleep(body);
            }
            let pending = self.objects.mark_body(body);
            pending.force = total_force;
            pending.torque = total_torque;
        }
        Ok(())
    }

    fn add_impulses(&mut self, body: BodyHandle, linear: Vec3, angular: Vec3) -> Result<()> {
        let motion = *self.motion(body)?;
        [linear, angular].finite("an impulse")?;
        let inverse = self.objects.inverse_mass_of(body);
        let linear_change = inverse.mass * linear;
        let angular_change = inverse.inertia * angular;
        if linear_change == Vec3::ZERO && angular_change == Vec3::ZERO {
            return Ok(());
        }
        self.set_velocity(body, motion.linear_velocity + linear_change, motion.angular_velocity + angular_change)
    }
}
