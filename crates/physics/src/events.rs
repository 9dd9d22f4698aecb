//! What a step reports: contacts, and the beginnings and ends of touches.

use ridge_data::{BodyHandle, ColliderHandle, Vec3};
use serde::{Deserialize, Serialize};

/// A collider, with what it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Party {
    /// The collider. In an event, it may have been freed.
    pub collider: ColliderHandle,
    /// Its body, if it has one.
    pub body: Option<BodyHandle>,
    /// The owner of the collider, or else of its body; zero if neither has one.
    pub owner: u64,
}

/// Where two solid colliders press on each other, in world space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    /// The middle of the patch.
    pub point: Vec3,
    /// From the first party towards the second.
    pub normal: Vec3,
    /// What passed along the normal in the step, in N·s. It is zero for a graze.
    pub impulse: f32,
}

impl Contact {
    pub(crate) fn flipped(self) -> Self {
        Self { normal: -self.normal, ..self }
    }
}

/// What happened between two colliders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum EventKind {
    /// Two solid colliders came within 2 cm of each other.
    Touched(Contact),
    /// They parted, or one was freed, disabled or filtered out. Falling asleep is no parting.
    Parted,
    /// The second party began to overlap the first, which is a sensor.
    Entered,
    /// It no longer does.
    Left,
}

/// Something that happened in a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What it was.
    pub kind: EventKind,
    /// The sensor first, or else the collider in the lower slot.
    pub parties: [Party; 2],
}
