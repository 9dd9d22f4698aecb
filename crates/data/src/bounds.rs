//! Axis-aligned bounding boxes.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

/// An axis-aligned bounding box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The box round a centre.
    #[inline]
    pub fn around(center: Vec3, half_size: Vec3) -> Self {
        Self { min: center - half_size, max: center + half_size }
    }

    /// The smallest box that holds the points, if there are any.
    pub fn of(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// The middle.
    #[inline]
    pub fn center(self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The lengths of the edges.
    #[inline]
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// The smallest box that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The box with a margin on every side.
    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// All that the box covers as it moves along `travel`.
    #[inline]
    pub fn swept(self, travel: Vec3) -> Self {
        self.union(Self { min: self.min + travel, max: self.max + travel })
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.min.cmple(other.max).all() && other.min.cmple(self.max).all()
    }

    /// Whether all of another box is within this one.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        (self.min.cmple(other.min) & other.max.cmple(self.max)).all()
    }

    /// The smallest box that holds this one after a transform.
    #[inline]
    pub fn transformed(self, matrix: &Affine3A) -> Self {
        Self::around(matrix.transform_point3(self.center()), matrix.matrix3.abs() * (self.size() * 0.5))
    }

    /// The eight corners.
    pub fn corners(self) -> [Vec3; 8] {
        // Each bit of a corner's index chooses the side on one axis.
        let pick = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { self.min[axis] } else { self.max[axis] };
        std::array::from_fn(|corner| Vec3::new(pick(corner, 0), pick(corner, 1), pick(corner, 2)))
    }

    /// The distance to a point; zero inside.
    #[inline]
    pub fn distance_to(self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length()
    }

    /// How far along `direction` a ray enters the box, if it does; zero from inside.
    #[inline]
    pub fn ray_entry(self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let mut enter = 0.0f32;
        let mut leave = f32::INFINITY;
        for axis in 0..3 {
            let low = self.min[axis] - origin[axis];
            let high = self.max[axis] - origin[axis];
            if direction[axis] != 0.0 {
                let to_low = low / direction[axis];
                let to_high = high / direction[axis];
                enter = enter.max(to_low.min(to_high));
                leave = leave.min(to_low.max(to_high));
            } else if low > 0.0 || high < 0.0 {
                return None;
            }
        }
        // The slack keeps rounding from letting a ray through a box of no thickness, or between two that abut.
        (enter <= leave * 1.000_001).then_some(enter)
    }
}
