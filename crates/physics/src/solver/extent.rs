//! How large a body is, and what that means for a step that it takes.

use ridge_data::{BodyHandle, BodyKind, Bounds, Pose, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::spin::Spin;
use crate::objects::Objects;
use crate::pair_tests::CONTACT_GAP;
use crate::sweeps::{BodyPath, swing_between};

/// In metres.
const THIN_CORE: f32 = 0.05;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// No point of the body's colliders is farther than this from its origin.
    pub radius: f32,
    /// How far turning can move its surface, for each radian. A ball's stays where it is.
    pub swing_radius: f32,
    /// The least radius of the cores of its colliders. It is infinite if the body is kinematic.
    core_radius: f32,
    /// Of mass, in the body's space.
    center: Vec3,
    pub is_ball: bool,
    pub has_solids: bool,
    is_bullet: bool,
}

impl Extent {
    pub fn of(handle: BodyHandle, objects: &Objects) -> Self {
        let body = &objects.bodies[handle];
        let is_dynamic = body.kind() == BodyKind::Dynamic;
        // The radius is never zero, so that a runaway spin is noticed even in a body that has no collider.
        let mut radius = 1e-3f32;
        let mut core_radius = f32::INFINITY;
        for collider in body.colliders.iter().map(|&part| &objects.colliders[part]).filter(|part| part.desc.enabled) {
            radius = radius.max(collider.desc.pose.translation.length() + objects.geometry(collider).radius());
            if is_dynamic && !collider.desc.sensor {
                core_radius = core_radius.min(objects.geometry(collider).core_radius());
            }
        }
        let mass = objects.mass_of(handle);
        let is_ball = Spin::of(handle, &mass, objects).is_ball();
        let swing_radius = if is_ball { mass.local_com.length() } else { radius };
        let is_bullet = is_dynamic && body.desc.bullet;
        let has_solids = objects.solids_of(handle).next().is_some();
        Self { radius, swing_radius, core_radius, center: mass.local_com, is_ball, has_solids, is_bullet }
    }

    pub fn path(&self, body: BodyHandle, start: Pose, end: Pose) -> BodyPath {
        let (center, is_bullet) = (self.center, self.acts_as_bullet(start, end));
        BodyPath { body, start, end, center, swing_radius: self.swing_radius + center.length(), is_bullet }
    }

    /// The box that holds the body however it is turned.
    #[inline]
    pub fn ball_at(&self, pose: Pose) -> Bounds {
        Bounds::around(pose.translation, Vec3::splat(self.radius))
    }

    /// A box that holds the body all the way between two poses.
    #[inline]
    pub fn way(&self, start: Pose, end: Pose) -> Bounds {
        let radius = self.radius + 2.0 * self.center.abs().element_sum();
        Bounds::around(start.translation, Vec3::splat(radius)).swept(end.translation - start.translation)
    }

    /// Whether a step may have taken the body too deep into something for contacts to push it back the way it came.
    #[inline]
    pub(super) fn needs_sweep(&self, from: Pose, to: Pose) -> bool {
        if self.displacement(from, to) < self.core_radius.min(CONTACT_GAP) || self.core_radius == f32::INFINITY {
            return false;
        }
        let shift = from.translation.distance(to.translation);
        let swing = swing_between(from, to, self.swing_radius);
        // A crate that slides farther into a low step than the step is high would be lifted onto it.
        let slides = shift > CONTACT_GAP && swing < CONTACT_GAP / 4.0 && !self.is_ball;
        shift + swing > self.core_radius || slides
    }

    /// Whether a step has to be swept against other bodies.
    #[inline]
    pub(super) fn acts_as_bullet(&self, from: Pose, to: Pose) -> bool {
        let outruns_itself = from.translation.distance(to.translation) > self.radius.max(CONTACT_GAP);
        self.is_bullet || (outruns_itself && self.core_radius < f32::INFINITY)
    }

    /// Whether something heavy could have pressed the body through the ground, however slowly.
    #[inline]
    pub(super) fn may_be_pressed_through(&self, from: Pose, to: Pose) -> bool {
        self.core_radius < THIN_CORE && from.translation != to.translation
    }

    /// No point of the body is farther than this from where it was.
    #[inline]
    pub fn displacement(&self, from: Pose, to: Pose) -> f32 {
        // Sums of absolute components are upper bounds on lengths, and need no square root.
        let turn = Vec4::from(to.rotation - from.rotation).abs().element_sum();
        let shift = (to.translation - from.translation).abs().element_sum();
        shift + 2.0 * turn * self.swing_radius
    }
}
