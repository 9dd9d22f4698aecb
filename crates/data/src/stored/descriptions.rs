//! The records of the descriptions that a simulation holds.

#![allow(missing_docs, reason = "the types in memory have them")]

use glam::{Quat, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::Record;
use crate::*;

records! {
    pub struct PoseRecord for Pose { translation: Vec3, rotation: Quat };
    pub struct TransformRecord for Transform { translation: Vec3, rotation: Quat, scale: Vec3 };

    pub enum BodyKindRecord for BodyKind { Dynamic, Kinematic, Static };
    pub struct InertiaRecord for Inertia { moments: Vec3, orientation: Quat };
    pub struct BodyDescRecord for BodyDesc {
        kind: BodyKindRecord,
        mass: Option<f32>,
        center_of_mass: Option<Vec3>,
        inertia: Option<InertiaRecord>,
        linear_damping: f32,
        angular_damping: f32,
        gravity_scale: f32,
        locked: u8,
        can_sleep: bool,
        bullet: bool,
        enabled: bool,
    };
    pub struct MotionRecord for Motion { pose: PoseRecord, linear_velocity: Vec3, angular_velocity: Vec3, asleep: bool };

    pub enum CombineRecord for Combine { Average, Minimum, Maximum, Multiply };
    pub struct SurfaceRecord for Surface {
        friction: f32,
        restitution: f32,
        friction_combine: Option<CombineRecord>,
        restitution_combine: Option<CombineRecord>,
    } except { static_friction, rolling_resistance, velocity };
    pub struct FilterRecord for Filter { layers: u32, mask: u32 };
    pub struct ColliderDescRecord for ColliderDesc {
        pose: PoseRecord,
        surface: SurfaceRecord,
        filter: FilterRecord,
        density: f32,
        sensor: bool,
        enabled: bool,
    } except { solid_side, strict_mask };
    pub enum ShapeDescRecord for ShapeDesc {
        Sphere { radius: f32 },
        Box { size: Vec3 },
        Capsule { height: f32, bottom_radius: f32, top_radius: f32 },
        Cylinder { height: f32, bottom_radius: f32, top_radius: f32 },
        Hull { points: Vec<Vec3> },
        Plane,
        Mesh { vertices: Vec<Vec3>, triangles: Vec<[u32; 3]> },
        HeightField { columns: u32, heights: Vec<f32>, size: Vec2 },
        Compound { parts: Vec<(PoseRecord, ConvexShapeRecord)> },
    };

    pub struct SpringRecord for Spring { stiffness: f32, damping: f32 };
    pub struct LimitRecord for Limit { axes: u8, min: f32, max: f32, spring: Option<SpringRecord> };
    pub struct MotorRecord for Motor {
        axis: u8,
        position: f32,
        velocity: f32,
        spring: SpringRecord,
        ignores_mass: bool,
        max_force: Option<f32>,
    };
    pub struct JointDescRecord for JointDesc {
        frames: [PoseRecord; 2],
        limits: Vec<LimitRecord>,
        motors: Vec<MotorRecord>,
        collide: bool,
    };

    pub enum PropertyRecord for Property { Translation, Rotation, Scale, Weights };
    pub enum InterpolationRecord for Interpolation { Step, Linear, CubicSpline };
    pub struct ChannelRecord for Channel {
        node: u32,
        property: PropertyRecord,
        interpolation: InterpolationRecord,
        times: Vec<f32>,
        values: Vec<f32>,
    };
    pub struct ClipRecord for Clip { name: Option<String>, duration: f32, channels: Vec<ChannelRecord> };

    pub struct NavPolygonRecord for NavPolygon { corners: Vec<u32>, surface: Vec<[u32; 3]>, region: Option<u8> };
    pub struct NavMeshDescRecord for NavMeshDesc {
        vertices: Vec<Vec3>,
        polygons: Vec<NavPolygonRecord>,
        regions: Vec<String>,
        step: f32,
    };
}

/// What a [`ColliderDescRecord`] leaves out. It is stored and hashed only for the colliders that use any of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SurfaceFeaturesRecord {
    pub static_friction: Option<f32>,
    pub rolling_resistance: f32,
    pub velocity: Vec3,
    pub solid_side: Option<Vec3>,
    pub strict_mask: bool,
}

impl SurfaceFeaturesRecord {
    /// The record of a collider, unless all of its fields have their defaults.
    #[inline]
    pub fn of(desc: &ColliderDesc) -> Option<Self> {
        let Surface { static_friction, rolling_resistance, velocity, .. } = desc.surface;
        let ColliderDesc { solid_side, strict_mask, .. } = *desc;
        let record = Self { static_friction, rolling_resistance, velocity, solid_side, strict_mask };
        (record != Self::default()).then_some(record)
    }

    /// Sets these fields of a description. They have not been checked.
    pub fn apply_to(&self, desc: &mut ColliderDesc) {
        desc.surface.static_friction = self.static_friction;
        desc.surface.rolling_resistance = self.rolling_resistance;
        desc.surface.velocity = self.velocity;
        desc.solid_side = self.solid_side;
        desc.strict_mask = self.strict_mask;
    }
}

impl Record<Axes> for u8 {
    fn freeze(axes: &Axes) -> Self {
        axes.0
    }

    fn thaw(&self) -> Axes {
        Axes(*self)
    }
}

/// A part of a compound. It cannot be a compound itself, so no file can nest without end.
#[derive(Clone, Serialize, Deserialize)]
pub enum ConvexShapeRecord {
    Sphere { radius: f32 },
    Box { size: Vec3 },
    Capsule { height: f32, bottom_radius: f32, top_radius: f32 },
    Cylinder { height: f32, bottom_radius: f32, top_radius: f32 },
    Hull { points: Vec<Vec3> },
}

impl Record<ShapeDesc> for ConvexShapeRecord {
    fn freeze(part: &ShapeDesc) -> Self {
        match *part {
            ShapeDesc::Sphere { radius } => Self::Sphere { radius },
            ShapeDesc::Box { size } => Self::Box { size },
            ShapeDesc::Capsule { height, bottom_radius, top_radius } => {
                Self::Capsule { height, bottom_radius, top_radius }
            }
            ShapeDesc::Cylinder { height, bottom_radius, top_radius } => {
                Self::Cylinder { height, bottom_radius, top_radius }
            }
            ShapeDesc::Hull { ref points } => Self::Hull { points: points.clone() },
            _ => unreachable!("only checked shapes are stored, and the parts of those are convex"),
        }
    }

    fn thaw(&self) -> ShapeDesc {
        match *self {
            Self::Sphere { radius } => ShapeDesc::Sphere { radius },
            Self::Box { size } => ShapeDesc::Box { size },
            Self::Capsule { height, bottom_radius, top_radius } => {
                ShapeDesc::Capsule { height, bottom_radius, top_radius }
            }
            Self::Cylinder { height, bottom_radius, top_radius } => {
                ShapeDesc::Cylinder { height, bottom_radius, top_radius }
            }
            Self::Hull { ref points } => ShapeDesc::Hull { points: points.clone() },
        }
    }
}
