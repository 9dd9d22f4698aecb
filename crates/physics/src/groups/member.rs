//! An awake body as the step plans for it: its group, and the region in which it has looked for other things.

use ridge_data::{BodyHandle, Bounds, Motion, Pose, Vec3};
use serde::{Deserialize, Serialize};

use super::GroupIndex;
use crate::objects::Objects;
use crate::pair_tests::CONTACT_GAP;
use crate::solver::Extent;

/// How far beyond its colliders a body reaches, in metres. Its reach holds until it may have moved so far.
pub(crate) const QUERY_MARGIN: f32 = 0.25;

/// The reach of a small body that moves covers its way for this many steps.
const STEPS_AHEAD: f32 = 4.0;

/// Up to this radius, in metres, the reach of a body that moves has room for it however it turns.
const SMALL_BODY: f32 = 1.5;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Member {
    pub handle: BodyHandle,
    /// A body has none only within a step, until it has been placed.
    pub group: Option<GroupIndex>,
    pub extent: Extent,
    /// The body's solid colliders stay inside this in the coming step, unless it is struck. The reaches of two groups never meet, and a
    /// group's solver holds the static colliders within them.
    pub reach: Bounds,
    /// The body's pose when its reach was set.
    reach_pose: Pose,
    /// The reach may not cover the coming step.
    pub needs_reach: bool,
    /// What is parked within the reach has to be looked at again.
    pub needs_query: bool,
    /// Its last query found a sleeper, which it may meet in any step.
    pub near_sleeper: bool,
    /// The body has a sensor, or its last query found one.
    pub near_sensor: bool,
    /// Its pose when its touches with sensors were last brought up to date.
    pub sensed_at: Option<Pose>,
    /// Its last query found more than one static collider.
    pub near_seam: bool,
    /// A sweep stopped it in the last step.
    pub was_stopped: bool,
    /// It fell asleep in the last step, and leaves at the start of the next.
    pub fell_asleep: bool,
}

impl Member {
    pub fn new(handle: BodyHandle, objects: &Objects) -> Self {
        let reach_pose = objects.motions[handle].pose;
        Self {
            handle,
            group: None,
            extent: Extent::of(handle, objects),
            reach: Bounds::around(reach_pose.translation, Vec3::ZERO),
            reach_pose,
            needs_reach: true,
            needs_query: true,
            near_sleeper: false,
            near_sensor: false,
            sensed_at: None,
            near_seam: false,
            was_stopped: false,
            fell_asleep: false,
        }
    }

    /// The group of a body that has been placed.
    #[inline]
    pub fn placed_group(&self) -> GroupIndex {
        self.group.expect("the body has been placed")
    }

    /// Whether the reach covers a step that starts with this motion.
    #[inline]
    pub fn reach_covers(&self, motion: &Motion, tick_length: f32) -> bool {
        let swing = motion.angular_velocity.abs().element_sum() * self.extent.swing_radius;
        let speed = motion.linear_velocity.abs().element_sum() + swing;
        let displacement = self.extent.displacement(self.reach_pose, motion.pose);
        if displacement + speed * tick_length < QUERY_MARGIN - 2.0 * CONTACT_GAP {
            return true;
        }
        let way = self.extent.ball_at(motion.pose).grown(2.0 * CONTACT_GAP).swept(motion.linear_velocity * tick_length);
        self.reach.contains(way)
    }

    /// How far turning may move the body's surface in a step.
    pub fn swing(&self, motion: &Motion, tick_length: f32) -> f32 {
        (motion.angular_velocity.length() * tick_length).min(2.0) * self.extent.swing_radius
    }

    pub fn set_reach(&mut self, objects: &Objects) {
        let motion = &objects.motions[self.handle];
        let tick_length = objects.globals.settings.tick_length();
        let travel = motion.linear_velocity * tick_length;
        let swing = self.swing(motion, tick_length);
        let soon_leaves_margin = (travel.length() + swing) * STEPS_AHEAD > QUERY_MARGIN / 2.0;
        self.reach = if soon_leaves_margin && self.extent.radius < SMALL_BODY {
            let farther = (travel * (STEPS_AHEAD - 1.0)).clamp_length_max(SMALL_BODY);
            self.extent.ball_at(motion.pose).grown(QUERY_MARGIN).swept(travel + farther)
        } else {
            match objects.solids_of(self.handle).map(|own| objects.bounds_of(own)).reduce(Bounds::union) {
                Some(bounds) => bounds.grown(QUERY_MARGIN + swing).swept(travel),
                None => Bounds::around(motion.pose.translation, Vec3::ZERO),
            }
        };
        self.reach_pose = motion.pose;
    }
}
