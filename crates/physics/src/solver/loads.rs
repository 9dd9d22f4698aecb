//! The force and torque that a joint carries.
//!
//! Rapier makes the rows of a joint orthogonal before it solves them, and reports impulses along the changed rows.
//! For a body that hangs off-centre, those are far from the impulses along the joint's axes. So the rows are built
//! and changed here in the same order, and summed with the reported impulses.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, RigidBody};
use ridge_data::{Axes, JointHandle, Vec3};
use smallvec::SmallVec;

use super::jacobian::{JacobianRow, orthogonalise};
use super::sets::Solver;
use crate::joint_angles::shortest;
use crate::native;
use crate::rows::JointLoad;

impl Solver {
    /// What a joint carried in the last step, if the solver has it.
    pub fn joint_load(&self, handle: JointHandle) -> Option<JointLoad> {
        let mut load = JointLoad::default();
        let natives = &self.active_joints.get(&handle)?.natives;
        let anchor_of =
            |joint: &ImpulseJoint| (self.bodies[joint.body2()].position() * joint.data.local_frame2).translation;
        let anchor = anchor_of(self.joints.get(*natives.last()?)?);
        for joint in natives.iter().filter_map(|&native| self.joints.get(native)) {
            let arm = anchor_of(joint) - anchor;
            for row in jacobian_rows(joint, [joint.body1(), joint.body2()].map(|body| &self.bodies[body])) {
                load.force -= row.linear * row.impulse / self.substep_length;
                load.torque -= (row.angular + arm.cross(row.linear)) * row.impulse / self.substep_length;
            }
        }
        Some(load)
    }
}

fn jacobian_rows(joint: &ImpulseJoint, bodies: [&RigidBody; 2]) -> SmallVec<JacobianRow, 8> {
    let GenericJoint { local_frame1, local_frame2, locked_axes, limit_axes, motor_axes, coupled_axes, .. } = joint.data;
    let first = native::from_pose(&(bodies[0].position() * local_frame1));
    let second = native::from_pose(&(bodies[1].position() * local_frame2));
    let offset = first.inverse() * second;
    let turn = shortest(offset.rotation);
    let row = |axis: usize, direction: Vec3, impulse: f32, is_lock: bool| JacobianRow {
        impulse,
        is_lock,
        ..JacobianRow::new(first.rotation * direction, axis >= 3)
    };
    let angular_first = |mask: u8| Axes(mask & Axes::ANGULAR.0).indices().chain(Axes(mask & Axes::LINEAR.0).indices());
    let locked = locked_axes.bits();
    let coupled = Axes(coupled_axes.bits());
    let unit = |axis: usize| Vec3::AXES[axis % 3];

    let motors = angular_first(motor_axes.bits() & !locked)
        .map(|axis| row(axis, unit(axis), joint.data.motors[axis].impulse, false));
    let locks = angular_first(locked).map(|axis| {
        let gradient = if axis < 3 { unit(axis) } else { (unit(axis) * turn.w + turn.xyz().cross(unit(axis))) / 2.0 };
        row(axis, gradient, joint.impulses[axis], true)
    });
    let limits = angular_first(limit_axes.bits() & !locked).map(|axis| {
        let span: Vec3 = coupled.indices().map(unit).sum();
        let direction = if coupled == Axes::NONE {
            unit(axis)
        } else if coupled.is_angular() {
            let free_axis = Vec3::ONE - span;
            free_axis.cross(turn * free_axis).normalize_or_zero()
        } else {
            (offset.translation * span).normalize_or_zero()
        };
        row(axis, direction, joint.data.limits[axis].impulse, false)
    });

    let mut rows: SmallVec<JacobianRow, 8> = locks.chain(limits).collect();
    orthogonalise(&mut rows, bodies, second.translation);
    rows.extend(motors);
    rows
}
