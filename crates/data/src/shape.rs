//! Collision shapes: their checks, their scaling and their outlines.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Mat3, Vec2, Vec3};
use serde::{Deserialize, Deserializer, Serialize};

use crate::stored::Record;
use crate::stored::descriptions::ConvexShapeRecord;
use crate::{Bounds, Invalid, Number, Pose, Quat, Transform, require};

/// Collision geometry, centred on its origin. Round shapes stand along Y.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum ShapeDesc {
    /// A ball.
    Sphere { radius: f32 },
    /// A box with these edge lengths.
    Box { size: Vec3 },
    /// The hull of two spheres whose centres are `height` apart.
    Capsule { height: f32, bottom_radius: f32, top_radius: f32 },
    /// The hull of two discs. One radius may be zero, which makes a cone.
    Cylinder { height: f32, bottom_radius: f32, top_radius: f32 },
    /// The convex hull of the points.
    Hull { points: Vec<Vec3> },
    /// The ground: y = 0, facing up, for 65 km in each direction.
    Plane,
    /// A hollow surface that stops things from both sides.
    Mesh { vertices: Vec<Vec3>, triangles: Vec<[u32; 3]> },
    /// Heights in rows of `columns`, with X along a row and Z across them, spread over `size` in X and Z.
    HeightField { columns: u32, heights: Vec<f32>, size: Vec2 },
    /// Convex shapes, each in a pose, that move as one.
    Compound {
        #[serde(deserialize_with = "convex_parts")]
        parts: Vec<(Pose, ShapeDesc)>,
    },
}

/// Reads parts by a type that cannot nest, so that no stored file can recurse without end.
fn convex_parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(Pose, ShapeDesc)>, D::Error> {
    let parts = Vec::<(Pose, ConvexShapeRecord)>::deserialize(deserializer)?;
    Ok(parts.iter().map(|(pose, part)| (*pose, part.thaw())).collect())
}

/// The points in each ring of a round shape that becomes a hull. They keep its sides within 0.5% of the radius.
const SEGMENTS: usize = 32;

impl ShapeDesc {
    /// A cube.
    pub fn cube(size: f32) -> Self {
        Self::Box { size: Vec3::splat(size) }
    }

    /// A capsule whose two ends are alike, `height` apart.
    pub fn capsule(height: f32, radius: f32) -> Self {
        Self::Capsule { height, bottom_radius: radius, top_radius: radius }
    }

    /// A cylinder that does not taper.
    pub fn cylinder(height: f32, radius: f32) -> Self {
        Self::Cylinder { height, bottom_radius: radius, top_radius: radius }
    }

    /// A cone with its tip up.
    pub fn cone(height: f32, radius: f32) -> Self {
        Self::Cylinder { height, bottom_radius: radius, top_radius: 0.0 }
    }

    /// Refuses numbers that are out of range, and shapes with no extent.
    pub fn check(&self) -> Result<(), Invalid> {
        match self {
            Self::Sphere { radius } => radius.sizable("a sphere's radius"),
            Self::Box { size } => size.sizable("a box's size"),
            Self::Capsule { height, bottom_radius, top_radius }
            | Self::Cylinder { height, bottom_radius, top_radius } => {
                [*bottom_radius, *top_radius].not_negative("a radius")?;
                bottom_radius.max(*top_radius).sizable("the larger radius")?;
                if matches!(self, Self::Capsule { .. }) {
                    height.not_negative("a height")
                } else {
                    height.sizable("a height")
                }
            }
            Self::Plane => Ok(()),
            Self::Hull { points } => {
                require!(points.len() >= 3, "a hull has {} points, but needs at least 3", points.len());
                points.finite("a coordinate of a hull")
            }
            Self::Mesh { vertices, triangles } => {
                let last =
                    triangles.as_flattened().iter().max().ok_or(Invalid("a mesh shape has no triangles".into()))?;
                require!((*last as usize) < vertices.len(), "a triangle uses vertex {last} of {}", vertices.len());
                vertices.finite("a coordinate of a mesh shape")
            }
            Self::HeightField { columns, heights, size } => {
                let count = heights.len();
                let is_grid = self.height_field().is_some();
                require!(is_grid, "{count} heights in rows of {columns} are not a grid of at least 2 by 2");
                size.sizable("a height field's size")?;
                heights.finite("a height")
            }
            Self::Compound { parts } => {
                require!(!parts.is_empty(), "a compound has no parts");
                for (pose, part) in parts {
                    require!(
                        part.is_convex(),
                        "a compound's parts must be convex: give the body a collider for each other shape"
                    );
                    pose.checked()?;
                    part.check()?;
                }
                Ok(())
            }
        }
    }

    /// A scale that leaves a shape with some thickness, or `None` if it is zero on every axis.
    pub fn usable_scale(scale: Vec3) -> Option<Vec3> {
        let largest = scale.abs().max_element();
        (largest > 0.0).then(|| scale.abs().max(Vec3::splat(largest * 1e-4)).copysign(scale))
    }

    /// Whether it is one solid with no hollows.
    pub fn is_convex(&self) -> bool {
        !matches!(self, Self::Plane | Self::Mesh { .. } | Self::HeightField { .. } | Self::Compound { .. })
    }

    /// The shape stretched along its axes. A round shape that loses its roundness becomes a hull. Negative factors
    /// mirror it, but count as positive for a plane.
    pub fn scaled(&self, signed: Vec3) -> Self {
        let scale = signed.abs();
        let ends = |bottom: f32, top: f32| if signed.y < 0.0 { (top, bottom) } else { (bottom, top) };
        let nearly_equal = |a: f32, b: f32| (a - b).abs() <= 1e-4 * a.max(b);
        let stays_round = nearly_equal(scale.x, scale.z);
        let uniform = stays_round && nearly_equal(scale.x, scale.y);
        let stretch = |points: &[Vec3]| points.iter().map(|&point| point * signed).collect();
        match *self {
            Self::Sphere { radius } if uniform => Self::Sphere { radius: radius * scale.x },
            Self::Box { size } => Self::Box { size: size * scale },
            Self::Capsule { height, bottom_radius, top_radius } if uniform => {
                let (bottom_radius, top_radius) = ends(bottom_radius * scale.x, top_radius * scale.x);
                Self::Capsule { height: height * scale.y, bottom_radius, top_radius }
            }
            Self::Cylinder { height, bottom_radius, top_radius } if stays_round => {
                let (bottom_radius, top_radius) = ends(bottom_radius * scale.x, top_radius * scale.x);
                Self::Cylinder { height: height * scale.y, bottom_radius, top_radius }
            }
            Self::Plane => Self::Plane,
            Self::Mesh { ref vertices, ref triangles } => {
                Self::Mesh { vertices: stretch(vertices), triangles: triangles.clone() }
            }
            Self::HeightField { columns, ref heights, size } => {
                let mut heights: Vec<_> = heights.iter().map(|height| height * signed.y).collect();
                // Reversing the whole list mirrors both ways at once.
                if signed.z < 0.0 {
                    heights.reverse();
                }
                if (signed.x < 0.0) != (signed.z < 0.0) {
                    for row in heights.chunks_mut(columns.max(1) as usize) {
                        row.reverse();
                    }
                }
                Self::HeightField { columns, heights, size: size * Vec2::new(scale.x, scale.z) }
            }
            Self::Compound { ref parts } => {
                let scale_part = |(pose, part): &(Pose, Self)| {
                    if uniform {
                        // A mirror turns an axis of rotation as it does a direction, and reverses the angle.
                        let signs = signed.signum();
                        let axis = pose.rotation.xyz() * signs * signs.element_product();
                        let rotation = Quat::from_vec4(axis.extend(pose.rotation.w));
                        return (Pose::new(pose.translation * signed, rotation), part.scaled(signed));
                    }
                    let matrix = Transform::new(Pose::IDENTITY, signed).matrix() * pose.matrix();
                    let points = part.outline().into_iter().map(|point| matrix.transform_point3(point)).collect();
                    (Pose::IDENTITY, Self::Hull { points })
                };
                Self::Compound { parts: parts.iter().map(scale_part).collect() }
            }
            Self::Hull { ref points } => Self::Hull { points: stretch(points) },
            // The outline of a round shape is symmetric about its axis, so only a mirror along that changes it.
            _ => {
                let factors = scale.with_y(if self.is_tapered() { signed.y } else { scale.y });
                Self::Hull { points: self.outline().into_iter().map(|point| point * factors).collect() }
            }
        }
    }

    /// The shape under a [shear](Transform::shear_of). A convex one becomes a hull. A plane and a height field have no
    /// sheared form, and stay as they are.
    pub fn sheared(self, shear: Mat3) -> Self {
        let hull = |part: &Self, pose: Pose| Self::Hull {
            points: part.outline().into_iter().map(|point| shear * (pose * point)).collect(),
        };
        match self {
            _ if shear == Mat3::IDENTITY => self,
            Self::Plane | Self::HeightField { .. } => self,
            Self::Mesh { vertices, triangles } => {
                Self::Mesh { vertices: vertices.into_iter().map(|vertex| shear * vertex).collect(), triangles }
            }
            Self::Compound { parts } => {
                Self::Compound { parts: parts.iter().map(|(pose, part)| (Pose::IDENTITY, hull(part, *pose))).collect() }
            }
            _ => hull(&self, Pose::IDENTITY),
        }
    }

    fn is_tapered(&self) -> bool {
        matches!(*self, Self::Capsule { bottom_radius, top_radius, .. } | Self::Cylinder { bottom_radius, top_radius, .. }
            if bottom_radius != top_radius)
    }

    /// Points whose convex hull is that of the shape, with round parts approximated. A plane has none.
    pub fn outline(&self) -> Vec<Vec3> {
        match *self {
            Self::Sphere { radius } => sphere_points(0.0, radius).collect(),
            Self::Box { size } => Bounds::around(Vec3::ZERO, size / 2.0).corners().into(),
            Self::Capsule { height, bottom_radius, top_radius } => {
                sphere_points(-height / 2.0, bottom_radius).chain(sphere_points(height / 2.0, top_radius)).collect()
            }
            Self::Cylinder { height, bottom_radius, top_radius } => {
                ring_points(-height / 2.0, bottom_radius).chain(ring_points(height / 2.0, top_radius)).collect()
            }
            Self::Plane => Vec::new(),
            Self::Hull { ref points } | Self::Mesh { vertices: ref points, .. } => points.clone(),
            Self::HeightField { .. } => self.height_field().map(|field| field.mesh().positions).unwrap_or_default(),
            Self::Compound { ref parts } => {
                parts.iter().flat_map(|(pose, part)| part.outline().into_iter().map(|point| *pose * point)).collect()
            }
        }
    }
}

/// Points round a horizontal circle at a height, or just its centre if it has no radius.
fn ring_points(y: f32, radius: f32) -> impl Iterator<Item = Vec3> {
    let count = if radius > 1e-6 { SEGMENTS } else { 1 };
    (0..count).map(move |segment| {
        let angle = segment as f32 * (TAU / SEGMENTS as f32);
        Vec3::new(libm::cosf(angle) * radius, y, libm::sinf(angle) * radius)
    })
}

/// Points on a sphere whose centre is at a height, in rings that are 15° apart.
fn sphere_points(y: f32, radius: f32) -> impl Iterator<Item = Vec3> {
    (-6..=6).flat_map(move |ring| {
        let latitude = ring as f32 * (FRAC_PI_2 / 6.0);
        ring_points(y + libm::sinf(latitude) * radius, libm::cosf(latitude) * radius)
    })
}
