//! The descriptions of rigid bodies and their colliders.

use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Axes, Invalid, Number, Pose, range_checks};

/// What moves a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyKind {
    /// Forces, contacts and joints.
    #[default]
    Dynamic,
    /// Only its own velocity, or a target that you set. It pushes dynamic bodies and nothing pushes it.
    Kinematic,
    /// Nothing. It can still be put somewhere else.
    Static,
}

/// A body's resistance to turning.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inertia {
    /// The moments about the principal axes, in kg·m². Zero means infinite.
    pub moments: Vec3,
    /// The rotation from the principal axes to the body's.
    pub orientation: Quat,
}

/// The parameters of a body. Where it is and how it moves is its [`Motion`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BodyDesc {
    /// What moves it.
    pub kind: BodyKind,
    /// Its mass in kilograms; by default what its colliders weigh, or 1 if they weigh nothing. Zero means infinite.
    pub mass: Option<f32>,
    /// Its centre of mass, in its own space; by default that of its colliders.
    pub center_of_mass: Option<Vec3>,
    /// Its inertia; by default that of its colliders, scaled to its mass.
    pub inertia: Option<Inertia>,
    /// The rate at which it loses speed, per second.
    pub linear_damping: f32,
    /// The rate at which it loses spin, per second.
    pub angular_damping: f32,
    /// A factor on gravity.
    pub gravity_scale: f32,
    /// World axes along or about which nothing accelerates it.
    pub locked: Axes,
    /// Whether it falls asleep at rest. A sleeping body costs nothing in a step or a snapshot.
    pub can_sleep: bool,
    /// Every fast body is kept from passing through static colliders; a bullet, through other bodies too.
    pub bullet: bool,
    /// A disabled body keeps its state, but it and its colliders and joints take no part in steps or queries.
    pub enabled: bool,
}

impl BodyDesc {
    /// A dynamic body with every default.
    pub const DYNAMIC: Self = Self {
        kind: BodyKind::Dynamic,
        mass: None,
        center_of_mass: None,
        inertia: None,
        linear_damping: 0.0,
        angular_damping: 0.0,
        gravity_scale: 1.0,
        locked: Axes::NONE,
        can_sleep: true,
        bullet: false,
        enabled: true,
    };
    /// A kinematic body with every default.
    pub const KINEMATIC: Self = Self { kind: BodyKind::Kinematic, ..Self::DYNAMIC };
    /// A static body with every default.
    pub const STATIC: Self = Self { kind: BodyKind::Static, ..Self::DYNAMIC };

    /// Refuses numbers that are out of range.
    pub fn check(&self) -> Result<(), Invalid> {
        self.mass.within(0.0..=1e18, "a mass")?;
        self.center_of_mass.finite("a centre of mass")?;
        if let Some(inertia) = self.inertia {
            inertia.moments.within(0.0..=1e30, "a moment of inertia")?;
            range_checks::rotation(inertia.orientation, "the orientation of an inertia")?;
        }
        [self.linear_damping, self.angular_damping].not_negative("a damping")?;
        self.gravity_scale.finite("a gravity scale")?;
        self.locked.check()
    }
}

impl Default for BodyDesc {
    fn default() -> Self {
        Self::DYNAMIC
    }
}

/// Where a body is and how it moves, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    /// The body's origin and axes.
    pub pose: Pose,
    /// The velocity of its centre of mass.
    pub linear_velocity: Vec3,
    /// Its spin about each axis, in radians a second.
    pub angular_velocity: Vec3,
    /// A sleeping body is still until something touches or changes it. Static bodies are always asleep.
    pub asleep: bool,
}

impl Motion {
    /// The motion with its rotation made exactly unit, unless a number is out of range.
    #[inline]
    pub fn checked(self) -> Result<Self, Invalid> {
        [self.linear_velocity, self.angular_velocity].finite("a velocity")?;
        Ok(Self { pose: self.pose.checked()?, ..self })
    }
}

impl From<Pose> for Motion {
    fn from(pose: Pose) -> Self {
        Self { pose, ..Self::default() }
    }
}

impl From<Vec3> for Motion {
    fn from(position: Vec3) -> Self {
        Pose::from(position).into()
    }
}

/// How the coefficients of two surfaces make one. When both state a rule, the earlier in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Combine {
    /// Their mean. This is also the rule when neither states one.
    Average,
    /// The smaller.
    Minimum,
    /// The larger.
    Maximum,
    /// Their product.
    Multiply,
}

/// The physical material of a collider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    /// Coulomb's coefficient while sliding, and at rest too unless there is a `static_friction`.
    pub friction: f32,
    /// The share of the approach speed that comes back.
    pub restitution: f32,
    /// The rule for friction, if this surface states one.
    pub friction_combine: Option<Combine>,
    /// The rule for restitution, if this surface states one.
    pub restitution_combine: Option<Combine>,
    /// Coulomb's coefficient at rest. One that is less than `friction` counts as `friction`.
    #[serde(default)]
    pub static_friction: Option<f32>,
    /// The torque that resists the turning of a sphere, capsule or cylinder, over its radius and the load on it. It is
    /// the steepest gradient on which a ball stays at rest. Of two surfaces' values the larger is used.
    #[serde(default)]
    pub rolling_resistance: f32,
    /// How fast the surface runs while the collider stays, as a conveyor's does. It is in the collider's space, and
    /// only the part along the surface counts.
    #[serde(default)]
    pub velocity: Vec3,
}

impl Surface {
    /// The sliding friction and the restitution between two surfaces.
    pub fn against(&self, other: &Self) -> (f32, f32) {
        (
            combine([self.friction_combine, other.friction_combine], self.friction, other.friction),
            combine([self.restitution_combine, other.restitution_combine], self.restitution, other.restitution),
        )
    }

    /// The coefficient of friction while the surface does not slide.
    pub fn friction_at_rest(&self) -> f32 {
        self.static_friction.filter(|&at_rest| at_rest > self.friction).unwrap_or(self.friction)
    }

    /// The friction between two surfaces that do not slide on each other.
    pub fn friction_at_rest_against(&self, other: &Self) -> f32 {
        combine([self.friction_combine, other.friction_combine], self.friction_at_rest(), other.friction_at_rest())
    }

    fn check(&self) -> Result<(), Invalid> {
        self.friction.not_negative("a friction")?;
        self.static_friction.not_negative("a static friction")?;
        self.restitution.not_negative("a restitution")?;
        self.rolling_resistance.not_negative("a rolling resistance")?;
        self.velocity.finite("a surface's velocity")
    }
}

fn combine(rules: [Option<Combine>; 2], a: f32, b: f32) -> f32 {
    match rules.into_iter().flatten().min() {
        None | Some(Combine::Average) => (a + b) / 2.0,
        Some(Combine::Minimum) => a.min(b),
        Some(Combine::Maximum) => a.max(b),
        Some(Combine::Multiply) => a * b,
    }
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            friction: 0.6,
            restitution: 0.0,
            friction_combine: None,
            restitution_combine: None,
            static_friction: None,
            rolling_resistance: 0.0,
            velocity: Vec3::ZERO,
        }
    }
}

/// Which colliders meet: two do if each is in a layer that the other's mask has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// A bit for each layer that the collider is in; by default the lowest.
    pub layers: u32,
    /// A bit for each layer that it meets; by default all.
    pub mask: u32,
}

impl Filter {
    /// How many layers can have names: all but the lowest.
    pub const NAMED_LAYERS: usize = 31;

    /// Whether each is in a layer that the other's mask has.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self { layers: 1, mask: u32::MAX }
    }
}

/// The parameters of a collider.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColliderDesc {
    /// Its pose in its body's space, or in the world's if it has no body.
    pub pose: Pose,
    /// Its friction and bounce.
    pub surface: Surface,
    /// Which colliders it collides with.
    pub filter: Filter,
    /// Its density in kg/m³; 1 by default, so that a cube of one metre weighs one kilogram.
    pub density: f32,
    /// A sensor weighs nothing and stops nothing. It reports the solid colliders that overlap it.
    pub sensor: bool,
    /// A disabled collider takes no part in steps or queries.
    pub enabled: bool,
    /// Makes it solid only on the side that faces this way in its own space: `Some(Vec3::Y)` is a platform to jump up
    /// through. Bodies and characters pass through it from elsewhere. Queries and sensors find it from every side.
    #[serde(default)]
    pub solid_side: Option<Vec3>,
    /// It meets a collider only if its mask has all of that one's layers, and not just one of them.
    #[serde(default)]
    pub strict_mask: bool,
}

impl ColliderDesc {
    /// Whether the filters of two colliders let them meet.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        let admits = |own: &Self, theirs: Filter| !own.strict_mask || theirs.layers & !own.filter.mask == 0;
        self.filter.meets(other.filter) && admits(self, other.filter) && admits(other, self.filter)
    }

    /// The description with its directions mirrored along the axes on which a scale is negative.
    pub fn mirrored(mut self, scale: Vec3) -> Self {
        for direction in std::iter::once(&mut self.surface.velocity).chain(&mut self.solid_side) {
            *direction = Vec3::select(scale.cmplt(Vec3::ZERO), Vec3::ZERO - *direction, *direction);
        }
        self
    }

    /// The description with its rotation made exactly unit, unless a number is out of range.
    pub fn checked(self) -> Result<Self, Invalid> {
        self.surface.check()?;
        if let Some(side) = self.solid_side {
            side.finite("a solid side")?;
            crate::require!(side.length() >= 1e-5, "a solid side must be a direction, and {side} is too short");
        }
        self.density.not_negative("a density")?;
        Ok(Self { pose: self.pose.checked()?, ..self })
    }
}

impl Default for ColliderDesc {
    fn default() -> Self {
        Self {
            pose: Pose::IDENTITY,
            surface: Surface::default(),
            filter: Filter::default(),
            density: 1.0,
            sensor: false,
            enabled: true,
            solid_side: None,
            strict_mask: false,
        }
    }
}
