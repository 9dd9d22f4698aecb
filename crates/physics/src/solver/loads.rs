//! The force and torque that a joint carries.
//!
//! Rapier makes the rows of a joint orthogonal before it solves them, and reports impulses along the changed rows.
//! For a body that hangs off-centre, those are far from the impulses along the joint's axes. So the rows are built
//! and changed here in the same order, and summed with the reported impulses.

use rapier3d::prelude::{GenericJoint, ImpulseJoint, RigidBody};
use ridge_data::{Axes, JointHandle, Vec3};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Solver;
use crate::native;

/// What a joint exerts on its second body, in world space. It exerts the opposite on its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointLoad {
    /// In newtons.
    pub force: Vec3,
    /// About the origin of the second frame, in newton metres.
    pub torque: Vec3,
}

/// A force and a torque at the second frame's origin, for each unit of `impulse`.
#[derive(Clone, Copy)]
struct Row {
    linear: Vec3,
    angular: Vec3,
    impulse: f32,
    /// Later rows are made orthogonal to this one.
    unbounded: bool,
}

impl Solver {
    pub fn joint_load(&self, handle: JointHandle) -> Option<JointLoad> {
        let mut load = JointLoad::default();
        for joint in self.links.get(&handle)?.natives.iter().filter_map(|&native| self.joints.get(native)) {
            for row in rows(joint, [joint.body1(), joint.body2()].map(|body| &self.bodies[body])) {
                load.force -= row.linear * row.impulse / self.substep;
                load.torque -= row.angular * row.impulse / self.substep;
            }
        }
        Some(load)
    }
}

fn rows(joint: &ImpulseJoint, bodies: [&RigidBody; 2]) -> SmallVec<[Row; 8]> {
    let GenericJoint { local_frame1, local_frame2, locked_axes, limit_axes, motor_axes, coupled_axes, .. } = joint.data;
    let (first, second) = (
        native::from_pose(&(bodies[0].position() * local_frame1)),
        native::from_pose(&(bodies[1].position() * local_frame2)),
    );
    let offset = first.inverse() * second;
    let turn = if offset.rotation.w < 0.0 { -offset.rotation } else { offset.rotation };
    let row = |axis: usize, direction: Vec3, impulse: f32, unbounded: bool| {
        let direction = first.rotation * direction;
        let (linear, angular) = if axis < 3 { (direction, Vec3::ZERO) } else { (Vec3::ZERO, direction) };
        Row { linear, angular, impulse, unbounded }
    };
    let angular_first = |mask: u8| Axes(mask & Axes::ANGULAR.0).indices().chain(Axes(mask & Axes::LINEAR.0).indices());
    let (locked, coupled) = (locked_axes.bits(), Axes(coupled_axes.bits()));
    let unit = |axis: usize| Vec3::AXES[axis % 3];

    let motors = angular_first(motor_axes.bits() & !locked)
        .map(|axis| row(axis, unit(axis), joint.data.motors[axis].impulse, false));
    let locks = angular_first(locked).map(|axis| {
        let gradient = if axis < 3 { unit(axis) } else { (unit(axis) * turn.w + turn.xyz().cross(unit(axis))) / 2.0 };
        row(axis, gradient, joint.impulses[axis], true)
    });
    let limits = angular_first(limit_axes.bits() & !locked).map(|axis| {
        let span: Vec3 = coupled.indices().map(unit).sum();
        let direction = match (coupled == Axes::NONE, coupled.is_angular()) {
            (true, _) => unit(axis),
            (false, false) => (offset.translation * span).normalize_or_zero(),
            (false, true) => (Vec3::ONE - span).cross(turn * (Vec3::ONE - span)).normalize_or_zero(),
        };
        row(axis, direction, joint.data.limits[axis].impulse, false)
    });

    // The product of two rows under the bodies' inverse masses.
    let product = |a: &Row, b: &Row| -> f32 {
        let through = |body: &RigidBody| {
            let (mass, arm) = (body.mass_properties(), second.translation - body.center_of_mass());
            let twist = |row: &Row| row.angular + arm.cross(row.linear);
            a.linear.dot(mass.effective_inv_mass * b.linear)
                + twist(a).dot(mass.effective_world_inv_inertia.mul_vec(twist(b)))
        };
        bodies.map(through).iter().sum()
    };
    let mut rows: SmallVec<[Row; 8]> = locks.chain(limits).collect();
    for at in 0..rows.len() {
        let (pivot, weight) = (rows[at], product(&rows[at], &rows[at]));
        for later in rows[at + 1..].iter_mut().filter(|_| pivot.unbounded && weight > 1e-20) {
            let share = product(later, &pivot) / weight;
            (later.linear, later.angular) =
                (later.linear - pivot.linear * share, later.angular - pivot.angular * share);
        }
    }
    rows.extend(motors);
    rows
}
