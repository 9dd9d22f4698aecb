//! Keeps the joints' counts of turns up to date over a step.

use ridge_data::{Axes, JointHandle};

use super::context::StepContext;
use crate::joint_angles::{axis_vector, counted_axis, turns_between, twist};
use crate::objects::Objects;
use crate::solver::Solver;

/// How a joint lies and turns about its counted axis at one moment.
pub(super) struct TwistReading {
    joint: JointHandle,
    axis: Axes,
    angle: f32,
    speed: f32,
}

impl TwistReading {
    fn new(joint: JointHandle, axis: Axes, objects: &Objects) -> Self {
        let row = &objects.joints[joint];
        let [first, second] = objects.frames_of(row).map(|frame| frame.rotation);
        let spins = row.bodies.map(|body| body.map(|body| objects.motions[body].angular_velocity).unwrap_or_default());
        let speed = (spins[1] - spins[0]).dot(first * axis_vector(axis));
        Self { joint, axis, angle: twist(first.inverse() * second, axis), speed }
    }
}

impl StepContext<'_> {
    /// Reads every joint of the solvers that counts its turns.
    pub fn read_twists(&self) -> Vec<TwistReading> {
        let read =
            |joint| Some(TwistReading::new(joint, counted_axis(&self.objects.joints[joint].desc)?, self.objects));
        self.groups.solvers().flat_map(Solver::pose_dependent_joints).filter_map(read).collect()
    }

    /// Adds the turns that joints have made since they were read.
    pub fn count_turns(&mut self, readings: &[TwistReading]) {
        for before in readings {
            let after = TwistReading::new(before.joint, before.axis, self.objects);
            // The speeds tell the turns apart even if the joint makes more than half of one in a step.
            let expected = before.angle + (before.speed + after.speed) / 2.0 * self.tick_length;
            let turns = turns_between(after.angle, expected) as i32;
            if turns != 0 {
                let joint = &mut self.objects.joints[before.joint];
                joint.turns = joint.turns.saturating_add(turns);
            }
        }
    }
}
