//! What happened in a step.

use ridge_asset::Bytes;
use ridge_data::{Invalid, NodeHandle, Vec3, require};
use ridge_physics::{Contact, EventKind, Party};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::spawns::StableId;
use crate::Result;

/// The sorts of event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum What {
    /// Two solid colliders met.
    Touched(Contact),
    /// They parted.
    Parted,
    /// The second node began to overlap the first, which has a sensor.
    Entered,
    /// It no longer does.
    Left,
    /// Your rules called [`World::signal`](crate::World::signal).
    Signal {
        /// What they called it.
        name: String,
        /// Where it happened.
        point: Vec3,
    },
}

/// Something that happened in a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The tick that the step led to.
    pub tick: u64,
    /// What it was.
    pub what: What,
    /// To which nodes. They may have been despawned since; a collider with no node has `None`.
    pub nodes: [Option<NodeHandle>; 2],
    /// The value that was given to [`World::signal_with`](crate::World::signal_with).
    #[serde(default)]
    pub payload: Payload,
}

impl Event {
    pub(crate) fn from_physics(event: &ridge_physics::Event, tick: u64) -> Self {
        let what = match event.kind {
            EventKind::Touched(contact) => What::Touched(contact),
            EventKind::Parted => What::Parted,
            EventKind::Entered => What::Entered,
            EventKind::Left => What::Left,
        };
        Self { tick, what, nodes: event.parties.map(node_of), payload: Payload::default() }
    }

    /// Where a touch or a signal happened.
    pub fn point(&self) -> Option<Vec3> {
        match self.what {
            What::Touched(Contact { point, .. }) | What::Signal { point, .. } => Some(point),
            What::Parted | What::Entered | What::Left => None,
        }
    }
}

/// A value of any serde type that a signal carries. It is rewound, checksummed and saved with the signal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Payload(pub(crate) Bytes);

impl Payload {
    pub(crate) fn new(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        let bytes = ridge_value::encode(value).map_err(|cause| cause.within("a signal's payload"))?;
        Ok(Self(bytes.into()))
    }

    /// Whether the event carries nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value. It is an error if there is none, or if its fields are not those of `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        require!(!self.is_empty(), NotFound, "the event has no payload");
        let mismatch = |cause| Invalid(format!("the payload is not a {}: {cause}", std::any::type_name::<T>()));
        Ok(ridge_value::decode(&self.0).map_err(mismatch)?)
    }
}

/// An event, with names for its two sides that last through a replay.
#[derive(Clone)]
pub(crate) struct IdentifiedEvent {
    pub event: Event,
    pub sides: [StableId; 2],
}

/// The node that a hit or a contact is on.
pub(crate) fn node_of(party: Party) -> Option<NodeHandle> {
    owner_node(party.owner)
}

/// The node in an owner field of a server's object.
#[inline]
pub(crate) fn owner_node(owner: u64) -> Option<NodeHandle> {
    NodeHandle::from_bits(owner).ok().filter(|node| !node.is_null())
}
