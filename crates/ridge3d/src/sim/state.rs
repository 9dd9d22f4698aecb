//! The one list of the parts of the state. Snapshot, restore and checksum follow from it here, and save, load and diff
//! in [`crate::persist`].

use ridge_data::digest;
use ridge_handle::{LeakReport, Usage};
use ridge_value::FieldNames;

use super::part::Part;
use super::poses::{Motions, Poses};
use crate::Result;

/// Gives the list of parts to another macro. A new part needs a line here, and will not compile until it has its
/// [`Part`] and its sections of a save.
macro_rules! with_parts {
    ($declare:ident) => {
        $declare! {
            physics: ridge_physics::PhysicsServer,
            nodes: crate::sim::nodes::Nodes,
            spawns: crate::sim::spawns::Spawns,
            components: crate::sim::components::Components,
            globals: crate::sim::globals::Globals,
            signals: crate::sim::signals::Signals,
            #[cfg(feature = "nav")]
            nav: ridge_nav::NavServer,
        }
    };
}
pub(crate) use with_parts;

macro_rules! declare_state {
    ($($(#[$only:meta])? $part:ident: $type:ty,)+) => {
        /// All of a simulation.
        #[derive(Default)]
        pub(crate) struct State {
            $($(#[$only])? pub $part: $type,)+
        }

        pub(crate) struct StateSnapshot {
            $($(#[$only])? pub $part: <$type as Part>::Snapshot,)+
        }

        impl State {
            pub fn snapshot(&mut self) -> StateSnapshot {
                StateSnapshot { $($(#[$only])? $part: Part::snapshot(&mut self.$part),)+ }
            }

            pub fn restore(&mut self, snapshot: &StateSnapshot) {
                $($(#[$only])? Part::restore(&mut self.$part, &snapshot.$part);)+
            }

            pub fn checksum(&self, fields: Option<&FieldNames>) -> u64 {
                let terms = ($($(#[$only])? self.$part.checksum_terms(fields),)+);
                let optional = [$($(#[$only])? self.$part.optional_checksum(),)+];
                optional.into_iter().fold(digest(&terms), |sum, term| sum ^ term)
            }

            pub fn compact(&mut self) {
                $($(#[$only])? Part::compact(&mut self.$part);)+
            }

            pub fn usage(&self) -> Vec<Usage> {
                [$($(#[$only])? Part::usage(&self.$part),)+].concat()
            }

            pub fn leaks(&self) -> LeakReport {
                [$($(#[$only])? Part::leaks(&self.$part),)+].into_iter().collect()
            }
        }
    };
}
with_parts!(declare_state);

impl State {
    pub fn tick(&self) -> u64 {
        self.physics.tick()
    }

    /// Where the nodes are now.
    #[inline]
    pub fn poses(&self) -> Poses<'_> {
        Poses {
            nodes: self.nodes.rows(),
            spawns: self.spawns.rows(),
            motions: Motions::Present(&self.physics),
            time: self.globals.time,
        }
    }

    /// Makes changes that can fail half-way, and takes them back if they do.
    pub fn atomically<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = self.snapshot();
        change(self).inspect_err(|_| self.restore(&before))
    }
}

impl StateSnapshot {
    /// Where the nodes were.
    pub fn poses(&self) -> Poses<'_> {
        Poses {
            nodes: self.nodes.rows(),
            spawns: self.spawns.rows(),
            motions: Motions::Past(&self.physics),
            time: self.globals.time,
        }
    }
}
