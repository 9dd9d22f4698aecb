//! What the game has added to nodes in one mirror: tints, and instances that follow them.
//!
//! These are filed by [`StableId`] and outlive a despawn, since a rollback may bring the node back, and a replay may
//! give it another handle.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::observe::StableId;
use crate::{Affine3A, InstanceHandle, Vec4, World};

/// The tint of a node that is gone is kept for this many ticks, and for as long as the history reaches back to it.
const TICKS_KEPT: u64 = 600;
/// So many of the latest are kept at any age, for snapshots that the game holds.
const ALWAYS_KEPT: usize = 1024;

#[derive(Default)]
pub(super) struct Decoration {
    pub tint: Option<Vec4>,
    /// Each with its transform in the node's space.
    pub attachments: Vec<(InstanceHandle, Affine3A)>,
    /// The number of its node's departure, while that is gone.
    departure: Option<u64>,
}

struct Departure {
    id: StableId,
    number: u64,
    tick: u64,
}

#[derive(Default)]
pub(super) struct Decorations {
    by_id: FxHashMap<StableId, Decoration>,
    owners: FxHashMap<InstanceHandle, StableId>,
    /// Oldest first.
    departures: VecDeque<Departure>,
    departure_count: u64,
}

impl Decorations {
    #[inline]
    pub fn has_attachments(&self) -> bool {
        !self.owners.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn get(&self, id: StableId) -> Option<&Decoration> {
        self.by_id.get(&id)
    }

    pub fn set_tint(&mut self, id: StableId, tint: Vec4) {
        self.by_id.entry(id).or_default().tint = Some(tint);
    }

    pub fn attach(&mut self, id: StableId, instance: InstanceHandle, offset: Affine3A) {
        self.by_id.entry(id).or_default().attachments.push((instance, offset));
        self.owners.insert(instance, id);
    }

    pub fn detach(&mut self, instance: InstanceHandle) {
        let Some(id) = self.owners.remove(&instance) else { return };
        let decoration = self.by_id.get_mut(&id).expect("an attachment's node has a decoration");
        decoration.attachments.retain(|&(attached, _)| attached != instance);
        if decoration.attachments.is_empty() && decoration.tint.is_none() {
            self.by_id.remove(&id);
        }
    }

    pub fn all_attachments(&self) -> impl Iterator<Item = InstanceHandle> {
        self.owners.keys().copied()
    }

    /// Files what was added under one id under another, which keeps its own attachments too.
    pub fn rename(&mut self, from: StableId, to: StableId) {
        let Some(moved) = (from != to).then(|| self.by_id.remove(&from)).flatten() else { return };
        if let Some(tint) = moved.tint {
            self.set_tint(to, tint);
        }
        for (instance, offset) in moved.attachments {
            self.attach(to, instance, offset);
        }
    }

    pub fn note_arrival(&mut self, id: StableId) {
        if let Some(decoration) = self.by_id.get_mut(&id) {
            decoration.departure = None;
        }
    }

    pub fn note_departure(&mut self, id: StableId, tick: u64) {
        if let Some(decoration) = self.by_id.get_mut(&id) {
            self.departure_count += 1;
            decoration.departure = Some(self.departure_count);
            self.departures.push_back(Departure { id, number: self.departure_count, tick });
        }
    }

    /// Forgets the tints of nodes that are long gone. Attachments are the game's to detach.
    pub fn forget_departed(&mut self, world: &World) {
        let in_reach =
            world.history().map_or(u64::MAX, |kept| *kept.start()).min(world.tick().saturating_sub(TICKS_KEPT));
        let is_out_of_reach =
            |departure: &mut Departure| departure.tick < in_reach || departure.tick > world.tick() + TICKS_KEPT;
        while self.departures.len() > ALWAYS_KEPT
            && let Some(Departure { id, number, .. }) = self.departures.pop_front_if(is_out_of_reach)
        {
            let Some(decoration) = self.by_id.get_mut(&id).filter(|known| known.departure == Some(number)) else {
                continue;
            };
            decoration.tint = None;
            if decoration.attachments.is_empty() {
                self.by_id.remove(&id);
            }
        }
    }
}
