//! The limits and drives of a joint of `KHR_physics_rigid_bodies`.

use ridge_data::{Axes, JointDesc, LARGEST, Limit, Motor, Spring, require};

use super::json::{GltfDrive, GltfJoint};
use crate::error::Result;

/// A limit that is at least this stiff is rigid.
const RIGID_STIFFNESS: f32 = 1e18;

pub(super) fn import(joint: &GltfJoint) -> Result<JointDesc> {
    let mut desc = JointDesc::default();
    for limit in &joint.limits {
        // Some files write the greatest float for a side that has no bound.
        let min = limit.min.unwrap_or(-LARGEST).clamp(-LARGEST, LARGEST);
        let max = limit.max.unwrap_or(LARGEST).clamp(-LARGEST, LARGEST);
        let spring = match limit.stiffness {
            Some(stiffness) if stiffness < RIGID_STIFFNESS => Some(Spring { stiffness, damping: limit.damping }),
            _ => None,
        };
        for axes in [linear_axes(&limit.linear_axes)?, angular_axes(&limit.angular_axes)?] {
            if axes != Axes::NONE {
                desc.limits.push(Limit { axes, min, max, spring });
            }
        }
    }
    for drive in &joint.drives {
        desc.motors.push(motor(drive)?);
    }
    Ok(desc)
}

fn motor(drive: &GltfDrive) -> Result<Motor> {
    let GltfDrive { kind, mode, .. } = drive;
    require!(kind == "linear" || kind == "angular", BadFile, "{kind:?} is not a type of drive");
    require!(mode == "force" || mode == "acceleration", BadFile, "{mode:?} is not a mode of drive");
    Ok(Motor {
        axis: if kind == "angular" { angular_axes(&[drive.axis])? } else { linear_axes(&[drive.axis])? },
        position: drive.position_target.unwrap_or(0.0),
        velocity: drive.velocity_target.unwrap_or(0.0),
        spring: Spring { stiffness: drive.stiffness, damping: drive.damping },
        ignores_mass: mode == "acceleration",
        max_force: drive.max_force,
    })
}

fn linear_axes(indices: &[u8]) -> Result<Axes> {
    let mut bits = 0;
    for &axis in indices {
        require!(axis < 3, BadFile, "{indices:?} are not axes from 0 to 2");
        bits |= 1 << axis;
    }
    Ok(Axes(bits))
}

/// The bits of the three angular axes follow those of the linear ones.
fn angular_axes(indices: &[u8]) -> Result<Axes> {
    let Axes(bits) = linear_axes(indices)?;
    Ok(Axes(bits << 3))
}
