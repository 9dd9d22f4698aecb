use glam::{Mat4, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::{Invalid, Number, Pose, require};

/// How a camera flattens what it sees. The width follows from the picture's shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Projection {
    /// Far things look smaller.
    Perspective {
        /// The vertical field of view, in radians.
        fov: f32,
    },
    /// Sizes do not change with distance.
    Orthographic {
        /// The height of the view, in metres.
        height: f32,
    },
}

/// A point of view.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraDesc {
    /// It looks along its -Z, with +Y up.
    pub pose: Pose,
    /// Its lens.
    pub projection: Projection,
    /// Nothing nearer is drawn. Depth keeps its precision however small this is.
    pub near: f32,
    /// Nothing farther is drawn.
    pub far: f32,
    /// The width over the height of a frame that must all be in view. A picture that is narrower than this sees more
    /// above and below, so that nothing is cropped or stretched.
    pub aspect: Option<f32>,
}

impl CameraDesc {
    /// The default camera at `eye`, facing `target`.
    pub fn looking_at(eye: Vec3, target: Vec3) -> Self {
        Self { pose: Pose::looking_at(eye, target), ..Self::default() }
    }

    /// From world space to wgpu's clip space, with a depth of 1 at the near plane and 0 at the far one.
    pub fn clip_from_world(&self, aspect: f32) -> Mat4 {
        let (Self { near, far, .. }, half) = (*self, self.half_extent(aspect));
        let (z, w) = match self.projection {
            Projection::Perspective { .. } => {
                (Vec4::new(0.0, 0.0, near / (far - near), -1.0), Vec4::Z * near * (far / (far - near)))
            }
            Projection::Orthographic { .. } => (Vec4::Z / (far - near), Vec4::new(0.0, 0.0, far / (far - near), 1.0)),
        };
        Mat4::from_cols(Vec4::X / half.x, Vec4::Y / half.y, z, w) * Mat4::from(self.pose.inverse().matrix())
    }

    /// Half the width and height of the view; in perspective, at a distance of 1.
    pub fn half_extent(&self, aspect: f32) -> Vec2 {
        let half_height = match self.projection {
            Projection::Perspective { fov } => libm::tanf(fov / 2.0),
            Projection::Orthographic { height } => height / 2.0,
        };
        let widening = self.aspect.map_or(1.0, |frame| (frame / aspect).max(1.0));
        Vec2::new(aspect, 1.0) * half_height * widening
    }

    /// Where a point is in a picture of this size, in pixels from the top left. `None` if it is behind the camera.
    pub fn world_to_screen(&self, point: Vec3, size: Vec2) -> Option<Vec2> {
        let clip = self.clip_from_world(size.x / size.y) * point.extend(1.0);
        (clip.w > 0.0).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) * size / 2.0)
    }

    /// The origin and unit direction of the ray through a point of a picture of this size.
    pub fn ray_through(&self, pixel: Vec2, size: Vec2) -> (Vec3, Vec3) {
        let across = (pixel / size * 2.0 - 1.0) * Vec2::new(1.0, -1.0) * self.half_extent(size.x / size.y);
        match self.projection {
            Projection::Perspective { .. } => {
                (self.pose.translation, self.pose.rotation * across.extend(-1.0).normalize())
            }
            Projection::Orthographic { .. } => (self.pose * across.extend(0.0), self.pose.rotation * Vec3::NEG_Z),
        }
    }

    /// The description with its rotation made exactly unit, unless a number is out of range.
    pub fn checked(self) -> Result<Self, Invalid> {
        match self.projection {
            Projection::Perspective { fov } => {
                fov.within(1e-4..=3.13, "a field of view in radians")?;
                self.near.within(1e-12..=crate::LARGEST, "a near plane")?;
            }
            Projection::Orthographic { height } => height.sizable("the height of a view")?,
        }
        self.aspect.sizable("a camera's aspect")?;
        [self.near, self.far].within(-1e18..=1e18, "a clip plane")?;
        require!(self.near < self.far, "the near plane, {}, is not before the far plane, {}", self.near, self.far);
        Ok(Self { pose: self.pose.checked()?, ..self })
    }
}

impl Default for CameraDesc {
    fn default() -> Self {
        let projection = Projection::Perspective { fov: std::f32::consts::FRAC_PI_4 };
        Self { pose: Pose::IDENTITY, projection, near: 0.05, far: 10_000.0, aspect: None }
    }
}
