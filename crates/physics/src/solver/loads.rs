//! The force and torque that a joint carries.
//!
//! Rapier makes the rows of a joint orthogonal before it solves them, and reports impulses along the changed rows.
//! For a body that hangs off-centre, those are far from the impulses along the joint's axes. So the rows are built
//! and changed here in the same order, and summed with the reported impulses.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, RigidBody};
use ridge_data::{Axes, JointHandle, Vec3};
use smallvec::SmallVec;

use super::sets::Solver;
use crate::native;
use crate::rows::JointLoad;

/// A force and a torque at the second frame's origin, for each unit of `impulse`.
#[derive(Clone, Copy)]
struct JacobianRow {
    linear: Vec3,
    angular: Vec3,
    impulse: f32,
    /// The row locks an axis, and later rows are made orthogonal to it.
    is_lock: bool,
}

impl Solver {
    /// What a joint carried in the last step, if the solver has it.
    pub fn joint_load(&self, handle: JointHandle) -> Option<JointLoad> {
        let mut load = JointLoad::default();
        for joint in self.active_joints.get(&handle)?.natives.iter().filter_map(|&native| self.joints.get(native)) {
            for row in jacobian_rows(joint, [joint.body1(), joint.body2()].map(|body| &self.bodies[body])) {
                load.force -= row.linear * row.impulse / self.substep_length;
                load.torque -= row.angular * row.impulse / self.substep_length;
            }
        }
        Some(load)
    }
}

fn jacobian_rows(joint: &ImpulseJoint, bodies: [&RigidBody; 2]) -> SmallVec<[JacobianRow; 8]> {
    let GenericJoint { local_frame1, local_frame2, locked_axes, limit_axes, motor_axes, coupled_axes, .. } = joint.data;
    let first = native::from_pose(&(bodies[0].position() * local_frame1));
    let second = native::from_pose(&(bodies[1].position() * local_frame2));
    let offset = first.inverse() * second;
    let turn = if offset.rotation.w < 0.0 { -offset.rotation } else { offset.rotation };
    let row = |axis: usize, direction: Vec3, impulse: f32, is_lock: bool| {
        let direction = first.rotation * direction;
        let linear = if axis < 3 { direction } else { Vec3::ZERO };
        let angular = if axis < 3 { Vec3::ZERO } else { direction };
        JacobianRow { linear, angular, impulse, is_lock }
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

    let mut rows: SmallVec<[JacobianRow; 8]> = locks.chain(limits).collect();
    orthogonalise(&mut rows, bodies, second.translation);
    rows.extend(motors);
    rows
}

/// Gram-Schmidt, with the inner product that the bodies' inverse masses give. The rows act at `anchor`.
fn orthogonalise(rows: &mut [JacobianRow], bodies: [&RigidBody; 2], anchor: Vec3) {
    let inner_product = |a: &JacobianRow, b: &JacobianRow| -> f32 {
        let term = |body: &RigidBody| {
            let mass = body.mass_properties();
            let arm = anchor - body.center_of_mass();
            let torque = |row: &JacobianRow| row.angular + arm.cross(row.linear);
            a.linear.dot(mass.effective_inv_mass * b.linear)
                + torque(a).dot(mass.effective_world_inv_inertia.mul_vec(torque(b)))
        };
        bodies.map(term).iter().sum()
    };
    for index in 0..rows.len() {
        let pivot = rows[index];
        let norm = inner_product(&pivot, &pivot);
        if pivot.is_lock && norm > 1e-20 {
            for later in &mut rows[index + 1..] {
                let projection = inner_product(later, &pivot) / norm;
                later.linear -= pivot.linear * projection;
                later.angular -= pivot.angular * projection;
            }
        }
    }
}
