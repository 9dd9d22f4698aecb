//! Motors and the springs of soft limits, each as a Rapier joint of its own that is aimed before every step.
//!
//! Rapier solves a motor apart from the joint's locks, as if the body turned about its centre of mass. On a small body
//! on a long arm, the locks then undo nearly all that the motor did. So such a motor is given to Rapier as a linear one
//! that pushes at the centre of percussion, where a push puts no load on the locks.

use rapier3d::prelude::{GenericJoint, JointMotor, MotorModel, RigidBody};
use ridge_data::{Axes, Limit, Motor, Pose, Quat, Spring, Vec3};
use smallvec::SmallVec;

use super::hard_limits::{mask, set_hard_limit, set_nearby_limit};
use super::jacobian::{JacobianRow, orthogonalise};
use crate::joint_angles::axis_vector;
use crate::native;
use crate::settings::Settings;

/// In radians. A straight push cannot follow an arm that turns farther than this in a step.
const MAX_LEVER_TRAVEL: f32 = 1.0;

/// The most that a drive is moved back in a step when it is beyond a hard limit, in metres or radians.
const MAX_PUSH_BACK: f32 = 0.02;

/// A spring along or about one direction, as it stands at the start of a step.
pub(super) struct Drive {
    /// The spring and its targets. Its position is measured from the present one, and its axis says only whether it is
    /// angular.
    pub motor: Motor,
    /// In the space of the joint's first frame.
    pub direction: Vec3,
    /// The hard limits in that direction, measured from the present position.
    pub room: Option<[f32; 2]>,
}

/// A joint and its bodies at the start of a step.
pub(super) struct PosedJoint<'a> {
    /// A Rapier joint with the joint's frames, and no constraints.
    pub blank: GenericJoint,
    pub bodies: [&'a RigidBody; 2],
    /// In world space.
    pub frames: [Pose; 2],
    /// The second frame in the first.
    pub offset: Pose,
    pub locked: Axes,
    pub settings: Settings,
}

/// A push along a line, in the space of the joint's first frame.
struct Lever {
    /// The force for each unit of the drive's force or torque.
    force: Vec3,
    /// From the joint's anchor to the line.
    arm: Vec3,
}

impl PosedJoint<'_> {
    /// The Rapier joint that exerts a drive during the next step.
    pub fn drive_part(&self, drive: &Drive) -> GenericJoint {
        let Motor { axis, position, velocity, spring, ignores_mass, max_force } = drive.motor;
        let substeps = self.settings.solver_iterations as f32;
        let substep_length = self.settings.tick_length() / substeps;
        let resistance = spring.stiffness * substep_length + spring.damping;
        if resistance == 0.0 {
            return self.blank;
        }

        let is_angular = axis.is_angular();
        let plain_row = JacobianRow::new(self.frames[0].rotation * drive.direction, is_angular);
        let ideal_row = self.orthogonal_to_locks(plain_row);
        let spin = (self.bodies[1].angvel() - self.bodies[0].angvel()).dot(plain_row.angular);
        let travel = spin * self.settings.tick_length();
        let lever = self.lever(drive, ideal_row).filter(|lever| {
            travel.abs() < MAX_LEVER_TRAVEL
                && self.inverse_mass(self.lever_row(lever)) < 0.9 * self.inverse_mass(plain_row)
        });

        // Rapier's motor moves by `scale` for each unit that the drive does.
        let (mut part, native_axis, row, scale) = if let Some(lever) = lever {
            // The line turns with the first body, so it is aimed for the middle one of the substeps.
            let lead = Quat::from_axis_angle(drive.direction, travel * (substeps - 1.0) / (2.0 * substeps));
            let part = self.part_aimed_along(lead * lever.force.normalize(), lever.arm);
            (part, Axes::ALONG_X, self.lever_row(&lever), lever.force.length_recip())
        } else {
            let native_axis = if is_angular { Axes::ABOUT_X } else { Axes::ALONG_X };
            (self.part_aimed_along(drive.direction, Vec3::ZERO), native_axis, plain_row, 1.0)
        };

        // Rapier scales an acceleration by the mass of its own row, which may be less than the mass that has to move.
        let mass_ratio = self.inverse_mass(row) / self.inverse_mass(ideal_row);
        let mass_ratio = if mass_ratio > 1.0 { mass_ratio.min(1e6) } else { 1.0 };
        let gain = if ignores_mass { mass_ratio } else { 1.0 / (scale * scale) };
        let Spring { stiffness, damping } = spring;
        // Rapier would take an angle the short way round, so the pull of an angular spring is given as a speed.
        let target_position = if native_axis.is_angular() { 0.0 } else { position };
        part.motor_axes = mask(native_axis);
        part.motors[native_axis.0.trailing_zeros() as usize] = JointMotor {
            target_pos: target_position * scale,
            target_vel: (stiffness * (position - target_position) + damping * velocity) / resistance * scale,
            stiffness: stiffness * gain,
            damping: damping * gain,
            max_force: max_force.map_or(f32::MAX, |force| (force / scale).min(f32::MAX)),
            model: if ignores_mass { MotorModel::AccelerationBased } else { MotorModel::ForceBased },
            impulse: 0.0,
        };

        // Rapier may solve this part after the one that has the limits, so it has to keep to them itself.
        if let Some([min, max]) = drive.room {
            let room = [min.min(MAX_PUSH_BACK), max.max(-MAX_PUSH_BACK)];
            if native_axis.is_angular() {
                set_nearby_limit(&mut part, native_axis, room);
            } else {
                set_hard_limit(&mut part, Limit::new(native_axis, room[0] * scale, room[1] * scale));
            }
        }
        part
    }

    /// A Rapier joint whose two frames now coincide, at `arm` from the anchor and with X along `direction`.
    fn part_aimed_along(&self, direction: Vec3, arm: Vec3) -> GenericJoint {
        let frame = Pose::new(self.offset.translation + arm, Quat::from_rotation_arc(Vec3::X, direction));
        GenericJoint {
            local_frame1: self.blank.local_frame1 * native::pose(frame),
            local_frame2: self.blank.local_frame2 * native::pose(self.offset.inverse() * frame),
            ..self.blank
        }
    }

    /// A row together with the forces that the locks answer it with.
    fn orthogonal_to_locks(&self, row: JacobianRow) -> JacobianRow {
        let lock = |axis: usize| JacobianRow {
            is_lock: true,
            ..JacobianRow::new(self.frames[0].rotation * Vec3::AXES[axis % 3], axis >= 3)
        };
        let mut rows: SmallVec<JacobianRow, 7> = self.locked.indices().map(lock).chain([row]).collect();
        orthogonalise(&mut rows, self.bodies, self.frames[1].translation);
        rows[rows.len() - 1]
    }

    /// The push that is most like `ideal_row`, of those that differ from the drive only in what the locks take up.
    fn lever(&self, drive: &Drive, ideal_row: JacobianRow) -> Option<Lever> {
        let to_local = self.frames[0].rotation.inverse();
        let taken_by_locks = |world_vector: Vec3, kind: Axes| {
            let locked = axis_vector(Axes(self.locked.0 & kind.0));
            let across = (to_local * world_vector * locked).reject_from_normalized(drive.direction);
            (across * locked == across).then_some(across)
        };
        let mut force = drive.direction;
        let mut torque = drive.direction;
        if drive.motor.axis.is_angular() {
            force = taken_by_locks(ideal_row.linear, Axes::LINEAR)?;
            if (self.locked.0 & Axes::ANGULAR.0).count_ones() == 2 {
                torque += taken_by_locks(ideal_row.angular, Axes::ANGULAR)?;
            }
        } else {
            torque = taken_by_locks(ideal_row.angular, Axes::ANGULAR)?;
        }
        (force.length_squared() > 1e-12).then(|| Lever { force, arm: force.cross(torque) / force.length_squared() })
    }

    fn lever_row(&self, lever: &Lever) -> JacobianRow {
        let linear = self.frames[0].rotation * lever.force;
        JacobianRow { linear, angular: (self.frames[0].rotation * lever.arm).cross(linear), ..JacobianRow::default() }
    }

    fn inverse_mass(&self, row: JacobianRow) -> f32 {
        row.inner_product(&row, self.bodies, self.frames[1].translation)
    }
}
