//! Lets a body with thousands of joints enter the solver in linear time.
//!
//! Rapier unlinks and relinks each joint of a new body, and then walks all of the first body's joints to see whether
//! the island has split. It skips that walk if neither body can sleep, so for one step they are marked as such.

use rapier3d::prelude::{RigidBodyActivation, RigidBodyHandle, RigidBodySet};
use serde::{Deserialize, Serialize};

use crate::objects::Objects;
use crate::rows::Joint;

/// A body with more joints than this is a hub.
const HUB_JOINTS: usize = 64;

pub(super) fn starts_at_hub(joint: &Joint, objects: &Objects) -> bool {
    joint.bodies[0].is_some_and(|body| objects.bodies[body].joints.len() > HUB_JOINTS)
}

/// The bodies on both sides of hubs' new joints.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct HubBodies {
    pub entering: Vec<RigidBodyHandle>,
    /// Those that could sleep, and were marked for the last step.
    marked: Vec<RigidBodyHandle>,
}

impl HubBodies {
    /// Marks the entering bodies for the next step, and takes the marks of the last step away.
    pub fn mark(&mut self, bodies: &mut RigidBodySet) {
        for handle in std::mem::take(&mut self.marked) {
            if let Some(body) = bodies.get_mut(handle) {
                body.activation_mut().normalized_linear_threshold =
                    RigidBodyActivation::default_normalized_linear_threshold();
            }
        }
        for handle in std::mem::take(&mut self.entering) {
            if !bodies[handle].is_fixed() && bodies[handle].activation().normalized_linear_threshold >= 0.0 {
                bodies[handle].activation_mut().normalized_linear_threshold = -1.0;
                self.marked.push(handle);
            }
        }
    }
}
