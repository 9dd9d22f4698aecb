//! The turns that leave a shape where it is.

use rapier3d::math::Pose;
use rapier3d::parry::shape::{Shape, TypedShape};
use ridge_data::Vec3;

use super::hull_shape::HullShape;
use super::polyhedron::Polyhedron;

/// A hull counts as round if its faces are within this share of its radius, as those of a prism of 12 sides are.
const MAX_FLATTENING: f32 = 0.05;

/// How far from an axis or a centre a point may be and still count as on it, in metres.
const CENTERING_TOLERANCE: f32 = 1e-4;

/// Only a hull's largest faces are tested against an axis, which keeps the test linear.
const FACES_TESTED: usize = 64;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Symmetry {
    /// Any turn about this point.
    Spherical(Vec3),
    /// Any turn about a line.
    Axial { point: Vec3, direction: Vec3 },
}

impl Symmetry {
    pub(super) fn of(shape: &dyn Shape) -> Option<Self> {
        match shape.as_typed_shape() {
            TypedShape::Ball(_) => Some(Self::Spherical(Vec3::ZERO)),
            TypedShape::Capsule(_) | TypedShape::Cylinder(_) | TypedShape::Cone(_) => {
                Some(Self::Axial { point: Vec3::ZERO, direction: Vec3::Y })
            }
            TypedShape::Compound(whole) => {
                Self::shared_by(whole.shapes().iter().map(|(pose, part)| Some(Self::of(&**part)?.placed(pose))))
            }
            _ => Self::of_hull(HullShape::polyhedron(shape)?),
        }
    }

    fn of_hull(hull: &Polyhedron) -> Option<Self> {
        let center = hull.mass.local_com;
        let arms = || hull.vertices.iter().map(|vertex| vertex - center);
        let face_heights = || hull.face_planes().map(|(normal, point)| (normal, normal.dot(point - center)));
        let radius = arms().map(Vec3::length).fold(0.0, f32::max);
        if hull.inner_radius > radius * (1.0 - MAX_FLATTENING) {
            return Some(Self::Spherical(center));
        }

        // Each face is compared with the solid that the hull sweeps out as it turns.
        let is_round_about = |axis: &Vec3| {
            let from_axis = |vector: Vec3| vector.cross(*axis).length();
            let tolerance = arms().map(from_axis).fold(0.0, f32::max) * MAX_FLATTENING;
            face_heights().take(FACES_TESTED).all(|(normal, height)| {
                let swept_height = |arm: Vec3| arm.dot(*axis) * normal.dot(*axis) + from_axis(arm) * from_axis(normal);
                arms().all(|arm| swept_height(arm) < height + tolerance)
            })
        };
        let principal_axes = Vec3::AXES.map(|axis| hull.mass.principal_inertia_local_frame * axis);
        let direction = Vec3::AXES.into_iter().chain(principal_axes).find(is_round_about)?;
        Some(Self::Axial { point: center, direction })
    }

    pub fn placed(self, pose: &Pose) -> Self {
        match self {
            Self::Spherical(center) => Self::Spherical(pose * center),
            Self::Axial { point, direction } => {
                Self::Axial { point: pose * point, direction: pose.rotation * direction }
            }
        }
    }

    /// The symmetry that all of several parts have.
    pub fn shared_by(mut parts: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        let first = parts.next()??;
        parts.try_fold(first, |shared, part| shared.shared_with(part?))
    }

    fn shared_with(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Spherical(a), Self::Spherical(b)) if a.distance(b) < CENTERING_TOLERANCE => Some(self),
            (Self::Spherical(a), Self::Spherical(b)) => Some(Self::Axial { point: a, direction: (b - a).normalize() }),
            (Self::Spherical(_), Self::Axial { .. }) => other.shared_with(self),
            (Self::Axial { point, direction }, _) => {
                let is_along = |vector: Vec3| vector.cross(direction).length() < CENTERING_TOLERANCE;
                let is_on_axis = match other {
                    Self::Spherical(center) => is_along(center - point),
                    Self::Axial { point: theirs, direction } => is_along(theirs - point) && is_along(direction),
                };
                is_on_axis.then_some(self)
            }
        }
    }
}
