//! Which colliders touch. Ridge keeps this itself and derives events from it, because Rapier reports an end and a
//! beginning whenever a pair leaves the solver and comes back.

use ridge_data::ColliderHandle;
use rpds::RedBlackTreeMapSync;
use serde::Serialize;

use crate::contacts::{PatchLoad, PatchLoads};
use crate::events::Contact;
use crate::shared_map::SharedMap;

/// How the first collider of a pair touches the second.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
pub(crate) enum Touch {
    /// The contact as it was when the pair began to touch or last fell asleep. The solver has that of an awake pair.
    Solid(Contact),
    /// The first is a sensor, and the second overlaps it.
    #[default]
    Senses,
    /// The second is a sensor, and the first overlaps it.
    Sensed,
}

impl Touch {
    pub fn is_solid(self) -> bool {
        matches!(self, Self::Solid(_))
    }

    /// The same touch, as the second collider has it.
    pub fn flipped(self) -> Self {
        match self {
            Self::Solid(contact) => Self::Solid(contact.flipped()),
            Self::Senses => Self::Sensed,
            Self::Sensed => Self::Senses,
        }
    }
}

pub(crate) type ColliderPair = [ColliderHandle; 2];

#[inline]
pub(crate) fn in_slot_order([a, b]: ColliderPair) -> ColliderPair {
    [a.min(b), a.max(b)]
}

/// What a pair bore when it last left the solver. Like the solver, it is outside the checksum.
#[derive(Clone, Serialize)]
pub(crate) struct ParkedLoads {
    pub patches: PatchLoads,
    /// The sum of the two bodies' inverse masses then.
    pub inverse_mass: f32,
}

impl ParkedLoads {
    /// Whether a solver could have given them.
    pub fn is_plausible(&self) -> bool {
        (0.0..f32::INFINITY).contains(&self.inverse_mass) && self.patches.iter().all(PatchLoad::is_plausible)
    }
}

/// Every touching pair, both ways round. Clones share what they have not changed.
#[derive(Clone, Default)]
pub(crate) struct Touches {
    /// One collider's touches lie together.
    pairs: SharedMap<ColliderPair, Touch>,
    /// By the colliders in slot order, for the pairs that are not in the solver.
    loads: RedBlackTreeMapSync<ColliderPair, ParkedLoads>,
}

impl Touches {
    pub fn get(&self, pair: ColliderPair) -> Option<Touch> {
        self.pairs.get(pair).copied()
    }

    /// What a collider touches, in slot order.
    pub fn of(&self, collider: ColliderHandle) -> impl Iterator<Item = (ColliderHandle, Touch)> {
        let onwards = self.pairs.iter_from([collider, ColliderHandle::NULL]);
        onwards.map_while(move |([own, other], touch)| (own == collider).then_some((other, touch)))
    }

    /// The solid colliders that a collider touches, in slot order.
    pub fn in_contact_with(&self, collider: ColliderHandle) -> impl Iterator<Item = ColliderHandle> {
        self.of(collider).filter(|(_, touch)| touch.is_solid()).map(|(other, _)| other)
    }

    /// Each pair once.
    pub fn iter(&self) -> impl Iterator<Item = (ColliderPair, Touch)> {
        self.pairs.to_vec().into_iter().filter(|([a, b], _)| a < b)
    }

    pub fn set(&mut self, [a, b]: ColliderPair, touch: Option<Touch>) {
        self.set_one_way([a, b], touch);
        self.set_one_way([b, a], touch.map(Touch::flipped));
        if !touch.is_some_and(Touch::is_solid) {
            self.take_loads(in_slot_order([a, b]));
        }
    }

    /// Keeps the loads of a pair that touches, until they are taken or it parts.
    pub fn park_loads(&mut self, pair: ColliderPair, loads: ParkedLoads) {
        self.loads.insert_mut(pair, loads);
    }

    pub fn take_loads(&mut self, pair: ColliderPair) -> Option<ParkedLoads> {
        let loads = self.loads.get(&pair)?.clone();
        self.loads.remove_mut(&pair);
        Some(loads)
    }

    pub fn parked_loads(&self, pair: ColliderPair) -> Option<&ParkedLoads> {
        self.loads.get(&pair)
    }

    fn set_one_way(&mut self, pair: ColliderPair, touch: Option<Touch>) {
        match touch {
            Some(touch) => *self.pairs.get_or_insert(pair) = touch,
            None => self.pairs.remove(pair),
        }
    }

    pub fn checksum(&self) -> u64 {
        self.pairs.checksum()
    }
}
