//! What calls have left for the next step to do.

use ridge_data::{BodyHandle, ColliderHandle, JointHandle, Pose, Vec3};
use serde::Serialize;

use crate::events::Event;
use crate::shared_map::SharedMap;

/// What calls have asked of a body for the next step.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct PendingBody {
    pub force: Vec3,
    pub torque: Vec3,
    /// Where a kinematic body is to be after the step.
    pub target: Option<Pose>,
    /// The body's velocity only served to reach its last target, and is to be cleared.
    pub halt: bool,
    /// The body's description, colliders or joints changed, so the solver has to create it again.
    pub rebuilt: bool,
}

/// The live objects that calls have changed since the last step. Clones share all that they have in common.
#[derive(Clone, Default)]
pub(crate) struct PendingCalls {
    pub bodies: SharedMap<BodyHandle, PendingBody>,
    pub colliders: SharedMap<ColliderHandle, ()>,
    pub joints: SharedMap<JointHandle, ()>,
    /// The ends of the touches of freed colliders, by their place in the queue.
    events: SharedMap<usize, Option<Event>>,
    event_count: usize,
    /// Something was freed, so the step has to look for it in the solver. This belongs with the solver's caches: it is
    /// saved with them, and is outside the checksum.
    pub freed_objects: bool,
}

impl PendingCalls {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
            && self.colliders.is_empty()
            && self.joints.is_empty()
            && self.events.is_empty()
            && !self.freed_objects
    }

    pub fn mark_collider(&mut self, collider: ColliderHandle) {
        self.colliders.get_or_insert(collider);
    }

    pub fn mark_joint(&mut self, joint: JointHandle) {
        self.joints.get_or_insert(joint);
    }

    pub fn forget_body(&mut self, freed: BodyHandle) {
        self.bodies.remove(freed);
        self.freed_objects = true;
    }

    pub fn forget_collider(&mut self, freed: ColliderHandle) {
        self.colliders.remove(freed);
        self.freed_objects = true;
    }

    pub fn forget_joint(&mut self, freed: JointHandle) {
        self.joints.remove(freed);
        self.freed_objects = true;
    }

    pub fn queue_event(&mut self, event: Event) {
        *self.events.get_or_insert(self.event_count) = Some(event);
        self.event_count += 1;
    }

    /// The ends of the touches that calls have ended, in order.
    pub fn events(&self) -> Vec<Event> {
        self.events.to_vec().into_iter().filter_map(|(_, event)| event).collect()
    }

    pub fn event_count(&self) -> usize {
        self.event_count
    }

    /// A term for each of the four lists. An empty list gives zero.
    pub fn checksums(&self) -> [u64; 4] {
        [self.bodies.checksum(), self.colliders.checksum(), self.joints.checksum(), self.events.checksum()]
    }

    pub fn to_lists(&self) -> CallLists {
        CallLists {
            bodies: self.bodies.to_vec(),
            colliders: self.colliders.to_vec().into_iter().map(|(collider, ())| collider).collect(),
            joints: self.joints.to_vec().into_iter().map(|(joint, ())| joint).collect(),
            events: self.events(),
            freed_objects: self.freed_objects,
        }
    }
}

/// [`PendingCalls`] as plain lists, for a step or a save to go through. Handles are in slot order.
pub(crate) struct CallLists {
    pub bodies: Vec<(BodyHandle, PendingBody)>,
    pub colliders: Vec<ColliderHandle>,
    pub joints: Vec<JointHandle>,
    pub events: Vec<Event>,
    pub freed_objects: bool,
}

impl CallLists {
    pub fn has_body(&self, body: BodyHandle) -> bool {
        self.bodies.binary_search_by_key(&body, |entry| entry.0).is_ok()
    }
}
