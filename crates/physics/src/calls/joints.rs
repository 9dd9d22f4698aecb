//! The calls on joints.

use ridge_data::{BodyHandle, JointDesc, JointHandle, digest, require};

use crate::error::Result;
use crate::joint_angles;
use crate::objects::Objects;
use crate::rows::{Joint, JointLoad, insert_sorted};
use crate::server::PhysicsServer;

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
        self.check_optional_body(first)?;
        self.check_optional_body(second)?;
        require!(first != second, "a joint needs two different sides, and both are {first:?}");
        let objects = &mut self.objects;
        let bodies = [first, second];
        let mut joint = Joint { bodies, desc: desc.checked()?, parked_load: JointLoad::default(), turns: 0 };
        joint.turns = starting_turns(&joint, objects);
        let handle = objects.joints.insert_digested(digest(&(objects.globals.tick, &joint)), joint)?;
        for body in bodies.into_iter().flatten() {
            insert_sorted(&mut objects.bodies[body].joints, handle);
        }
        objects.mark_joint(handle, true);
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
        Ok(self.groups.joint_load(joint, &self.objects).unwrap_or(parked))
    }

    /// Changes a joint's frames, limits or motors, and wakes its bodies.
    pub fn edit_joint(&mut self, joint: JointHandle, edit: impl FnOnce(&mut JointDesc)) -> Result<()> {
        let old = self.joint(joint)?;
        let mut desc = old.clone();
        edit(&mut desc);
        let desc = desc.checked()?;
        if desc != *old {
            let collision_changed = desc.collide != old.collide;
            let count_restarts = joint_angles::counted_axis(&desc) != joint_angles::counted_axis(old);
            self.objects.joints[joint].desc = desc;
            if count_restarts {
                self.objects.joints[joint].turns = starting_turns(&self.objects.joints[joint], &self.objects);
            }
            self.objects.mark_joint(joint, collision_changed);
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

fn starting_turns(joint: &Joint, objects: &Objects) -> i32 {
    let [first, second] = objects.frames_of(joint);
    joint_angles::starting_turns(&joint.desc, first.rotation.inverse() * second.rotation)
}
