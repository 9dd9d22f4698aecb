//! The description of a joint: its frames, limits and motors.

use std::ops::BitOr;

use serde::{Deserialize, Serialize};

use crate::{Invalid, LARGEST, Number, Pose, require};

/// The most limits and motors in one joint.
const MAX_PARTS: usize = 64;

/// A set of the six ways to move: along three axes, and about them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axes(pub u8);

#[allow(missing_docs, reason = "the names say it")]
impl Axes {
    pub const NONE: Self = Self(0);
    pub const ALONG_X: Self = Self(1);
    pub const ALONG_Y: Self = Self(2);
    pub const ALONG_Z: Self = Self(4);
    pub const ABOUT_X: Self = Self(8);
    pub const ABOUT_Y: Self = Self(16);
    pub const ABOUT_Z: Self = Self(32);
    pub const LINEAR: Self = Self(7);
    pub const ANGULAR: Self = Self(56);
}

impl Axes {
    /// The members, numbered 0 to 2 along X, Y and Z, and 3 to 5 about them.
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..6).filter(move |index| self.0 >> index & 1 == 1)
    }

    /// Whether any member is a rotation.
    pub fn is_angular(self) -> bool {
        self.0 & Self::ANGULAR.0 != 0
    }

    fn is_linear(self) -> bool {
        self.0 & Self::LINEAR.0 != 0
    }

    fn is_single(self) -> bool {
        self.0.is_power_of_two()
    }

    pub(crate) fn check(self) -> Result<(), Invalid> {
        require!(self.0 < 64, "the set of axes {:#b} has more than six bits", self.0);
        Ok(())
    }
}

impl BitOr for Axes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A force that grows with distance and with speed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spring {
    /// The force for each unit of distance, in N/m or N·m/rad.
    pub stiffness: f32,
    /// The force for each unit of speed, in N·s/m or N·m·s/rad.
    pub damping: f32,
}

impl Spring {
    fn check(self) -> Result<(), Invalid> {
        [self.stiffness, self.damping].within(0.0..=1e18, "a stiffness or damping")
    }
}

/// A bound on how a joint's second frame lies in its first.
///
/// On one axis it bounds that coordinate. On two or three linear axes it bounds the distance in them. On two angular
/// axes it is a cone round the third, and on three it bounds the whole angle.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// The axes that it bounds, which are all linear or all angular.
    pub axes: Axes,
    /// The least value allowed; `-LARGEST` for no bound.
    pub min: f32,
    /// The greatest value allowed; `LARGEST` for no bound.
    pub max: f32,
    /// A spring makes the bound soft, and pulls the joint back from beyond it.
    pub spring: Option<Spring>,
}

impl Limit {
    /// A hard bound.
    pub const fn new(axes: Axes, min: f32, max: f32) -> Self {
        Self { axes, min, max, spring: None }
    }

    /// No movement at all in these axes.
    pub const fn lock(axes: Axes) -> Self {
        Self::new(axes, 0.0, 0.0)
    }

    fn check(self) -> Result<(), Invalid> {
        let Self { axes, min, max, spring } = self;
        axes.check()?;
        require!(axes.is_angular() != axes.is_linear(), "a limit needs axes, all linear or all angular");
        [min, max].finite("a limit")?;
        require!(min <= max, "a limit's minimum, {min}, is above its maximum, {max}");
        require!(axes.is_single() || max >= 0.0, "a limit on several axes has a negative maximum, {max}");
        if let Some(spring) = spring {
            spring.check()?;
        }
        Ok(())
    }
}

/// Drives one axis of a joint with `stiffness × (position − now) + damping × (velocity − now)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Motor {
    /// The axis that it drives, of which there is exactly one.
    pub axis: Axes,
    /// The distance or angle to reach.
    pub position: f32,
    /// The speed to reach.
    pub velocity: f32,
    /// The stiffness and damping that it drives with.
    pub spring: Spring,
    /// Whether the spring gives an acceleration, the same for any mass, and not a force.
    pub ignores_mass: bool,
    /// The most force or torque that it applies.
    pub max_force: Option<f32>,
}

impl Motor {
    /// Holds a speed firmly, whatever the mass.
    pub const fn spin(axis: Axes, velocity: f32) -> Self {
        let spring = Spring { stiffness: 0.0, damping: 1000.0 };
        Self { axis, position: 0.0, velocity, spring, ignores_mass: true, max_force: None }
    }

    /// Goes to a position in about a quarter of a second without overshooting, whatever the mass.
    pub const fn servo(axis: Axes, position: f32) -> Self {
        Self { position, spring: Spring { stiffness: 400.0, damping: 40.0 }, ..Self::spin(axis, 0.0) }
    }

    fn check(self) -> Result<(), Invalid> {
        self.axis.check()?;
        require!(self.axis.is_single(), "a motor needs exactly one axis");
        [self.position, self.velocity].finite("a motor's target")?;
        self.max_force.within(0.0..=f32::MAX, "a motor's greatest force")?;
        self.spring.check()
    }
}

/// A joint: a frame on each of two bodies, and limits and motors on how the second lies in the first.
///
/// The default leaves all six axes free. The usual joints are made from it, and turn or slide along the frames' X:
///
/// ```
/// # use ridge_data::{Axes, JointDesc, Limit, Motor, Vec3};
/// let door = JointDesc::hinge()
///     .between(Vec3::ZERO, Vec3::new(0.0, 0.0, 0.5))
///     .with_limit(Limit::new(Axes::ABOUT_X, 0.0, 1.5))
///     .with_motor(Motor::servo(Axes::ABOUT_X, 1.0));
/// # assert!(door.checked().is_ok());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JointDesc {
    /// The frames, each in the space of its body, or of the world on a side that has none.
    pub frames: [Pose; 2],
    /// All of these hold at once.
    pub limits: Vec<Limit>,
    /// All of these act at once.
    pub motors: Vec<Motor>,
    /// Whether the two bodies still collide with each other.
    pub collide: bool,
}

impl JointDesc {
    /// No movement.
    pub fn fixed() -> Self {
        Self::ball().with_limit(Limit::lock(Axes::ANGULAR))
    }

    /// Free to turn about a point.
    pub fn ball() -> Self {
        Self::default().with_limit(Limit::lock(Axes::LINEAR))
    }

    /// Free to turn about X.
    pub fn hinge() -> Self {
        Self::ball().with_limit(Limit::lock(Axes::ABOUT_Y | Axes::ABOUT_Z))
    }

    /// Free to slide along X.
    pub fn slider() -> Self {
        Self::default().with_limit(Limit::lock(Axes::ALONG_Y | Axes::ALONG_Z)).with_limit(Limit::lock(Axes::ANGULAR))
    }

    /// Keeps the frames within a distance.
    pub fn rope(length: f32) -> Self {
        Self::default().with_limit(Limit::new(Axes::LINEAR, -LARGEST, length))
    }

    /// Pulls and pushes the frames towards a distance.
    pub fn spring(length: f32, spring: Spring) -> Self {
        Self::default().with_limit(Limit { spring: Some(spring), ..Limit::new(Axes::LINEAR, length, length) })
    }

    /// Sets the two frames.
    pub fn between(self, first: impl Into<Pose>, second: impl Into<Pose>) -> Self {
        Self { frames: [first.into(), second.into()], ..self }
    }

    /// Adds a limit.
    pub fn with_limit(mut self, limit: Limit) -> Self {
        self.limits.push(limit);
        self
    }

    /// Adds a motor.
    pub fn with_motor(mut self, motor: Motor) -> Self {
        self.motors.push(motor);
        self
    }

    /// The description with its rotations made exactly unit, unless a number is out of range.
    pub fn checked(self) -> Result<Self, Invalid> {
        let parts = self.limits.len() + self.motors.len();
        require!(parts <= MAX_PARTS, OverLimit, "a joint has {parts} limits and motors, and the most is {MAX_PARTS}");
        for limit in &self.limits {
            limit.check()?;
        }
        for motor in &self.motors {
            motor.check()?;
        }
        Ok(Self { frames: [self.frames[0].checked()?, self.frames[1].checked()?], ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn too_many_parts_are_over_a_limit_and_a_bad_part_is_a_bad_argument() {
        let with_limits = |count| JointDesc { limits: vec![Limit::lock(Axes::LINEAR); count], ..Default::default() };
        assert!(with_limits(64).checked().is_ok());
        assert_eq!(with_limits(65).checked().unwrap_err().kind(), ErrorKind::OverLimit);
        let mixed = JointDesc::default().with_limit(Limit::lock(Axes::ALONG_X | Axes::ABOUT_X));
        assert_eq!(mixed.checked().unwrap_err().kind(), ErrorKind::BadArgument);
    }
}
