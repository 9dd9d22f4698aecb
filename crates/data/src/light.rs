use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Invalid, LARGEST, Number, Pose};

/// How a light spreads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LightKind {
    /// Everywhere along its -Z, like the sun. Its intensity is in lux.
    Directional,
    /// From a point in all directions. Its intensity is in candela.
    Point,
    /// From a point, in a cone round its -Z. Its intensity is in candela.
    Spot {
        /// The angle from the axis at which it starts to fade.
        inner: f32,
        /// The angle from the axis at which it is gone.
        outer: f32,
    },
}

/// A source of light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LightDesc {
    /// How it spreads.
    pub kind: LightKind,
    /// Where it is and where it points.
    pub pose: Pose,
    /// Linear RGB.
    pub color: Vec3,
    /// At an exposure of 1, a white surface that faces π lux is white.
    pub intensity: f32,
    /// Where it has faded to nothing. By default, where it is too faint to see.
    pub range: Option<f32>,
    /// Whether things block it.
    pub shadows: bool,
}

impl LightDesc {
    /// A white sun with shadows, in the given direction as seen from the scene.
    pub fn sun(towards: Vec3, lux: f32) -> Self {
        let pose = Pose::new(Vec3::ZERO, Pose::looking_at(towards, Vec3::ZERO).rotation);
        Self { kind: LightKind::Directional, pose, intensity: lux, shadows: true, ..Self::default() }
    }

    /// The light with each number brought into range. An animation's spline can overshoot its keys.
    pub fn clamped(mut self) -> Self {
        self.color = self.color.clamp(Vec3::ZERO, Vec3::splat(LARGEST));
        self.intensity = self.intensity.clamp(0.0, LARGEST);
        self.range = self.range.map(|range| range.clamp(1e-5, LARGEST));
        if let LightKind::Spot { inner, outer } = &mut self.kind {
            *outer = outer.clamp(1e-3, std::f32::consts::FRAC_PI_2);
            *inner = inner.min(*outer).max(0.0);
        }
        self
    }

    /// The description with its rotation made exactly unit, unless a number is out of range.
    pub fn checked(self) -> Result<Self, Invalid> {
        self.color.not_negative("a light's colour")?;
        self.intensity.not_negative("a light's intensity")?;
        self.range.sizable("a light's range")?;
        if let LightKind::Spot { inner, outer } = self.kind {
            outer.within(1e-4..=1.571, "a spot light's outer angle")?;
            inner.within(0.0..=outer, "a spot light's inner angle")?;
        }
        Ok(Self { pose: self.pose.checked()?, ..self })
    }
}

impl Default for LightDesc {
    fn default() -> Self {
        Self {
            kind: LightKind::Point,
            pose: Pose::IDENTITY,
            color: Vec3::ONE,
            intensity: 1.0,
            range: None,
            shadows: false,
        }
    }
}
