//! Which colliders touch. Ridge keeps this itself and derives events from it, because Rapier reports an end and a
//! beginning whenever a pair leaves it and comes back.

use std::ops::Bound::Included;

use ridge_data::{BodyHandle, ColliderHandle, Vec3, digest};
use rpds::RedBlackTreeMapSync;
use serde::{Deserialize, Serialize};

use crate::objects::{Collider, Objects};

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

impl Party {
    pub(crate) fn new(handle: ColliderHandle, collider: &Collider, body_owner: impl FnOnce(BodyHandle) -> u64) -> Self {
        let owner = if collider.owner == 0 { collider.body.map_or(0, body_owner) } else { collider.owner };
        Self { collider: handle, body: collider.body, owner }
    }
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

/// How the first of a pair touches the second.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Touch {
    /// As when the pair began or last fell asleep. While it is awake, the solver knows better.
    Solid(Contact),
    Senses,
    Sensed,
}

impl Touch {
    fn flipped(self) -> Self {
        match self {
            Self::Solid(contact) => Self::Solid(contact.flipped()),
            Self::Senses => Self::Sensed,
            Self::Sensed => Self::Senses,
        }
    }
}

pub(crate) type Pair = [ColliderHandle; 2];

/// Every touching pair, both ways round. Clones share what they have not changed.
#[derive(Clone, Default)]
pub(crate) struct Touches {
    /// By the first collider's slot and then the second's, so that one collider's touches lie together.
    pairs: RedBlackTreeMapSync<(usize, usize), (Pair, Touch)>,
    sum: u64,
}

impl Touches {
    pub fn get(&self, [a, b]: Pair) -> Option<Touch> {
        self.pairs.get(&(a.slot(), b.slot())).filter(|entry| entry.0 == [a, b]).map(|entry| entry.1)
    }

    pub fn of(&self, collider: ColliderHandle) -> impl Iterator<Item = (ColliderHandle, Touch)> {
        let range = (Included((collider.slot(), 0)), Included((collider.slot(), usize::MAX)));
        self.pairs.range(range).map(|(_, &([_, other], touch))| (other, touch))
    }

    /// Each pair once.
    pub fn iter(&self) -> impl Iterator<Item = (Pair, Touch)> {
        self.pairs.values().copied().filter(|([a, b], _)| a < b)
    }

    pub fn set(&mut self, [a, b]: Pair, touch: Option<Touch>) {
        for (pair, touch) in [([a, b], touch), ([b, a], touch.map(Touch::flipped))] {
            let key = (pair[0].slot(), pair[1].slot());
            self.sum = self.sum.wrapping_sub(self.pairs.get(&key).map_or(0, digest));
            match touch {
                Some(touch) => {
                    self.sum = self.sum.wrapping_add(digest(&(pair, touch)));
                    self.pairs.insert_mut(key, (pair, touch));
                }
                None => _ = self.pairs.remove_mut(&key),
            }
        }
    }

    pub fn checksum(&self) -> u64 {
        self.sum
    }
}

impl Objects {
    pub fn party(&self, handle: ColliderHandle) -> Party {
        Party::new(handle, &self.colliders[handle], |body| self.bodies[body].owner)
    }

    /// Records how a pair touches now, and reports what that ends and begins.
    pub fn update_touch(&mut self, pair: Pair, now: Option<Touch>, events: &mut Vec<Event>) {
        let before = self.touches.get(pair);
        if before.as_ref().map(std::mem::discriminant) == now.as_ref().map(std::mem::discriminant) {
            return;
        }
        self.touches.set(pair, now);
        for (touch, begins) in [(before, false), (now, true)] {
            let Some(touch) = touch else { continue };
            let swapped = touch == Touch::Sensed || (touch != Touch::Senses && pair[0] > pair[1]);
            let kind = match (if swapped { touch.flipped() } else { touch }, begins) {
                (Touch::Solid(contact), true) => EventKind::Touched(contact),
                (Touch::Solid(_), false) => EventKind::Parted,
                (_, true) => EventKind::Entered,
                (_, false) => EventKind::Left,
            };
            let order = if swapped { [pair[1], pair[0]] } else { pair };
            events.push(Event { kind, parties: order.map(|collider| self.party(collider)) });
        }
    }
}
