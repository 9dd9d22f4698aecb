//! Whether a slow body is at rest.
//!
//! Rapier lets a body sleep after half a second below about 0.1 m/s, which would stop a slow lift or a balloon. Ridge
//! watches how far such a body drifts, and vetoes its sleep unless it would stay where it is.

use rapier3d::prelude::{RigidBody, RigidBodyActivation};
use ridge_data::{BodyHandle, Pose, Vec3};
use serde::{Deserialize, Serialize};

use crate::native;
use crate::objects::Objects;
use crate::sweeps::swing_between;

/// A body may sleep if it would stay within this distance, in metres.
const REST_DISTANCE: f32 = 0.01;

/// The time over which drift is measured, in seconds. Four windows end before Rapier would let the body sleep.
const WINDOW: f32 = 0.12;

/// A body that lies on something has stopped if it drifts more slowly than this, in m/s.
const CONTACT_CREEP: f32 = 1e-3;

/// The same for a body that nothing but joints hold, or that a motor drives.
const FREE_CREEP: f32 = 1e-4;

/// A motor's part counts as at least this large, in metres, so that a small one that turns slowly is seen to move.
const MOTOR_RADIUS: f32 = 0.25;

/// A body that has gone to and fro in one place for this many seconds only trembles.
const TREMBLE_TIME: f32 = 2.0;

/// The same for one that friction holds, if it moves by only a millimetre or so.
const SHORT_TREMBLE_TIME: f32 = 0.4;

/// How near a body is to falling asleep. It takes this along to another solver.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Drowsiness {
    pub(super) drift: DriftWatch,
    /// For how long Rapier has counted it as slow.
    pub(super) slow_time: f32,
}

/// How a body has moved since Rapier began to count it as slow.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct DriftWatch {
    /// The pose at the start of the present window.
    window_start: Pose,
    window_steps: u32,
    /// The net drift in the last whole window.
    last_drift: Option<f32>,
    /// A pose that the body has stayed near.
    anchor: Pose,
    time_near_anchor: f32,
    /// The sum of the windows' drifts since the body was at the anchor.
    path_length: f32,
    at_rest: bool,
}

/// The body that a watch is kept on.
pub(super) struct WatchedBody<'a> {
    pub handle: BodyHandle,
    pub native: &'a RigidBody,
    pub radius: f32,
    pub is_round: bool,
    pub objects: &'a Objects,
}

impl DriftWatch {
    /// Follows a dynamic body that can sleep, before a step. Returns a new value for its `time_until_sleep`, if that has to change.
    #[inline]
    pub fn update(&mut self, body: &WatchedBody, tick_length: f32) -> Option<f32> {
        let activation = body.native.activation();
        let pose = native::from_pose(body.native.position());
        if activation.time_since_can_sleep <= tick_length {
            *self = Self { window_start: pose, anchor: pose, ..Self::default() };
        } else {
            self.window_steps += 1;
            if (self.window_steps + 1) as f32 * tick_length > WINDOW {
                self.end_window(body, pose, self.window_steps as f32 * tick_length);
            }
        }

        // A change makes Rapier sort its awake bodies again, so none is made before it matters.
        let usual_delay = RigidBodyActivation::default_time_until_sleep();
        let delay = if self.at_rest { usual_delay } else { f32::MAX };
        let is_due = activation.time_since_can_sleep + tick_length >= usual_delay;
        (is_due && delay != activation.time_until_sleep).then_some(delay)
    }

    fn end_window(&mut self, body: &WatchedBody, pose: Pose, duration: f32) {
        let has_motor = body.has_motor();
        let is_touching = body.objects.colliders_touching(body.handle).next().is_some();
        let radius = if has_motor { body.radius.max(MOTOR_RADIUS) } else { body.radius };
        let drift = distance(self.window_start, pose, radius);
        let from_anchor = distance(self.anchor, pose, radius);
        self.window_start = pose;
        self.window_steps = 0;
        self.time_near_anchor += duration;
        self.path_length += drift;
        let Some(earlier_drift) = self.last_drift.replace(drift) else { return };

        let is_held_by_friction = is_touching && !has_motor;
        let creep = if is_held_by_friction { CONTACT_CREEP } else { FREE_CREEP };
        let rounding = f32::EPSILON * pose.translation.abs().max_element();
        // One window is not enough, since a swing may turn back in the middle of it.
        let has_stopped = drift.max(earlier_drift) <= creep * duration + rounding;
        // A ball that slows on a slope does not settle, but turns back.
        let stays_put = is_held_by_friction && !body.rolls_freely();
        // If each window's drift shrinks in the same ratio, those to come add up to drift² / (earlier − drift).
        let is_settling = stays_put && drift * drift < (earlier_drift - drift) * REST_DISTANCE / 2.0;
        let has_strayed = from_anchor > REST_DISTANCE;
        let is_slight = stays_put && drift.max(earlier_drift).max(from_anchor / 2.0) < REST_DISTANCE / 10.0;
        let tremble_time = if is_slight { SHORT_TREMBLE_TIME } else { TREMBLE_TIME };
        let trembles = self.time_near_anchor >= tremble_time && self.path_length > 2.0 * from_anchor;
        // A heap sleeps only when all of its bodies may, so a verdict stands for as long as the body keeps its place.
        let still_rests = self.at_rest && is_held_by_friction && from_anchor <= REST_DISTANCE / 2.0;

        let was_at_rest = self.at_rest;
        self.at_rest = if is_touching || !body.objects.bodies[body.handle].joints.is_empty() {
            has_stopped || is_settling || still_rests || (trembles && !has_strayed)
        } else {
            body.would_coast_to_rest()
        };
        if has_strayed || (self.at_rest && !was_at_rest && is_held_by_friction) {
            self.anchor = pose;
            self.time_near_anchor = 0.0;
            self.path_length = 0.0;
        }
    }
}

impl WatchedBody<'_> {
    fn has_motor(&self) -> bool {
        let joints = &self.objects.bodies[self.handle].joints;
        joints.iter().any(|&joint| !self.objects.joints[joint].desc.motors.is_empty())
    }

    fn rolls_freely(&self) -> bool {
        let objects = self.objects;
        let mut colliders = objects.solids_of(self.handle).chain(objects.colliders_touching(self.handle));
        self.is_round && colliders.all(|collider| objects.colliders[collider].desc.surface.rolling_resistance == 0.0)
    }

    /// Whether damping alone stops the body soon, with nothing to start it again.
    fn would_coast_to_rest(&self) -> bool {
        let body = self.native;
        let gravity = self.objects.globals.settings.gravity * body.gravity_scale();
        let stops = |speed: f32, damping: f32| speed <= FREE_CREEP.max(damping * REST_DISTANCE);
        // The inverse mass is zero along a locked axis.
        gravity * body.mass_properties().effective_inv_mass == Vec3::ZERO
            && stops(body.linvel().length(), body.linear_damping())
            && stops(body.angvel().length() * self.radius, body.angular_damping())
    }
}

/// The farthest that a point within `radius` of a body's origin can have moved between two poses.
fn distance(from: Pose, to: Pose, radius: f32) -> f32 {
    from.translation.distance(to.translation) + swing_between(from, to, radius)
}
