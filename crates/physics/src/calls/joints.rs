use ridge_data::{BodyHandle, JointDesc, JointHandle, digest, require};

use crate::objects::{Joint, Objects, set_member};
use crate::{JointLoad, PhysicsServer, Result};

/// # Joints
impl PhysicsServer {
    /// Joins two bodies. On a side with no body, the joint is fixed in the world.
    #[track_caller]
    pub fn create_joint(
        &mut self,
        first: Option<BodyHandle>,
        second: Option<BodyHandle>,
        desc: JointDesc,
    ) -> Result<JointHandle> {
        let (tick, objects, bodies) = (self.tick(), &mut self.objects, [first, second]);
        bodies.iter().flatten().try_for_each(|&body| objects.bodies.get(body).map(|_| ()))?;
        require!(first != second, "a joint needs two different sides, and both are {first:?}");
        let joint = Joint { bodies, desc: desc.checked()?, parked_load: JointLoad::default() };
        let handle = objects.joints.insert_digested(digest(&(tick, &joint)), joint)?;
        bodies.iter().flatten().for_each(|&body| set_member(&mut objects.bodies[body].joints, handle, true));
        objects.renew_joint(handle, true);
        Ok(handle)
    }

    /// A joint's parameters.
    pub fn joint(&self, joint: JointHandle) -> Result<&JointDesc> {
        Ok(&self.objects.joints.get(joint)?.desc)
    }

    /// Every joint, in slot order.
    pub fn joints(&self) -> impl Iterator<Item = JointHandle> {
        self.objects.joints.iter().map(|(handle, _)| handle)
    }

    /// The two sides of a joint.
    pub fn joint_bodies(&self, joint: JointHandle) -> Result<[Option<BodyHandle>; 2]> {
        Ok(self.objects.joints.get(joint)?.bodies)
    }

    /// What a joint carried in the last step, or when it fell asleep.
    pub fn joint_load(&self, joint: JointHandle) -> Result<JointLoad> {
        let parked = self.objects.joints.get(joint)?.parked_load;
        Ok(self.solver.joint_load(joint).unwrap_or(parked))
    }

    /// Changes a joint's frames, limits or motors, and wakes its bodies.
    pub fn edit_joint(&mut self, joint: JointHandle, edit: impl FnOnce(&mut JointDesc)) -> Result<()> {
        let old = self.joint(joint)?;
        let mut desc = old.clone();
        edit(&mut desc);
        let desc = desc.checked()?;
        if desc != *old {
            let collision_changed = desc.collide != old.collide;
            self.objects.joints[joint].desc = desc;
            self.objects.renew_joint(joint, collision_changed);
        }
        Ok(())
    }

    /// Frees a joint, and wakes its bodies.
    pub fn free_joint(&mut self, joint: JointHandle) -> Result<()> {
        self.joint(joint)?;
        self.objects.free_joint(joint);
        Ok(())
    }
}

impl Objects {
    pub fn free_joint(&mut self, handle: JointHandle) {
        self.renew_joint(handle, true);
        let joint = self.joints.remove(handle).expect("the caller checked");
        joint.bodies.iter().flatten().for_each(|&body| set_member(&mut self.bodies[body].joints, handle, false));
    }

    pub fn renew_joints_of(&mut self, body: BodyHandle) {
        self.bodies[body].joints.clone().into_iter().for_each(|joint| self.renew_joint(joint, true));
    }

    /// Has the next step make a joint anew. Rapier goes on using a contact that it has found, so a change in which
    /// bodies collide needs them made anew too.
    fn renew_joint(&mut self, handle: JointHandle, with_bodies: bool) {
        self.pending().joints.insert(handle);
        for body in self.joints[handle].bodies.into_iter().flatten() {
            if self.bodies[body].can_move() {
                self.wake(body);
                self.nudge(body).rebuilt |= with_bodies;
            }
        }
    }
}
