//! What happened in each step.

use std::sync::Arc;

use ridge_data::{NodeHandle, Number, Vec3};
use ridge_physics::{Contact, EventKind};
use serde::{Deserialize, Serialize};

use crate::{Result, World};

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
    /// Your rules called [`World::signal`].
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
}

/// What has become of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewsKind {
    /// It is new, from a first run or from a replay: start its effect.
    Added,
    /// It was added, and a replay did without it: stop its effect.
    Cancelled,
    /// It was added, and can no longer be rolled back.
    Confirmed,
}

/// A change in what is known to have happened.
#[derive(Clone, Debug, PartialEq)]
pub struct News {
    /// The change.
    pub kind: NewsKind,
    /// The same in every news of one event, to find its effect by.
    pub id: u64,
    /// The event, as it was last simulated.
    pub event: Event,
}

/// # Events
impl World {
    /// The contact and sensor events of the last step, for your rules. They are state, and a replay has them again.
    /// For sounds and sparks, use [`World::news`].
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.physics.events().iter().map(|event| {
            let what = match event.kind {
                EventKind::Touched(contact) => What::Touched(contact),
                EventKind::Parted => What::Parted,
                EventKind::Entered => What::Entered,
                EventKind::Left => What::Left,
            };
            Event { tick: self.tick(), what, nodes: event.parties.map(|party| self.node_of(party)) }
        })
    }

    /// Raises an event of your own in the coming step, such as a shot, to hear of through [`World::news`].
    pub fn signal(&mut self, name: &str, node: Option<NodeHandle>, point: Vec3) -> Result<()> {
        node.map(|node| self.nodes.get(node)).transpose()?;
        point.finite("a signal's point")?;
        let event =
            Event { tick: self.tick() + 1, what: What::Signal { name: name.into(), point }, nodes: [node, None] };
        Arc::make_mut(&mut self.loose.signals).push(event);
        Ok(())
    }
}
