//! A camera that circles a point.

#![allow(clippy::disallowed_methods, reason = "presentation need not be the same on every platform")]

use ridge3d::{CameraDesc, Pose, Quat, Vec2, Vec3};

/// Drag to turn, drag with another button to pan, and scroll to zoom.
pub struct Orbit {
    /// The point that the camera circles.
    pub focus: Vec3,
    /// The distance from the focus to the eye.
    pub distance: f32,
    /// The angle about +Y.
    yaw: f32,
    /// The angle up from level.
    pitch: f32,
}

impl Orbit {
    /// An orbit that starts at a pose, round the point ahead of that which is nearest to `subject`.
    pub fn from_pose(pose: Pose, subject: Vec3) -> Self {
        let back = pose.rotation * Vec3::Z;
        let distance = (pose.translation - subject).dot(back).max(1e-3);
        Self {
            focus: pose.translation - back * distance,
            distance,
            yaw: back.x.atan2(back.z),
            pitch: back.y.clamp(-1.0, 1.0).asin(),
        }
    }

    /// Takes the pointer's movements, unless they belong to a widget.
    pub fn steer(&mut self, context: &egui::Context) {
        if context.egui_wants_pointer_input() {
            return;
        }
        context.input(|input| {
            let drag = Vec2::new(-input.pointer.delta().x, input.pointer.delta().y);
            if input.pointer.primary_down() {
                self.yaw += drag.x * 0.006;
                self.pitch = (self.pitch + drag.y * 0.006).clamp(-1.55, 1.55);
            } else if input.pointer.any_down() {
                self.focus += self.rotation() * drag.extend(0.0) * self.distance * 0.0012;
            }
            self.distance = (self.distance * (-input.smooth_scroll_delta.y * 0.002).exp()).clamp(1e-4, 1e7);
        });
    }

    /// A camera with this pose, and clip planes that suit the distance.
    pub fn camera(&self, base: CameraDesc) -> CameraDesc {
        let pose = Pose::new(self.focus + self.rotation() * Vec3::Z * self.distance, self.rotation());
        CameraDesc { pose, near: self.distance / 50.0, far: base.far.max(self.distance * 100.0), ..base }
    }

    fn rotation(&self) -> Quat {
        Quat::from_rotation_y(self.yaw) * Quat::from_rotation_x(-self.pitch)
    }
}
