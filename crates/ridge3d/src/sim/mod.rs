//! The simulation: its state, the calls that change it, and the stages of a step. It knows nothing of time travel,
//! files, peers or pictures.
//!
//! [`state`] lists the parts of the state. Each part guards its own invariants, and work that spans several is a
//! function of the whole [`State`].

pub mod animation;
pub mod attachments;
pub mod components;
pub mod events;
pub mod globals;
#[cfg(feature = "nav")]
pub mod navigation;
pub mod nodes;
pub mod observer;
pub mod part;
mod physics_plan;
pub mod poses;
pub mod random;
pub mod reload;
pub mod signals;
pub mod spawning;
pub mod spawns;
pub mod state;
pub mod step;

pub(crate) use state::{State, StateSnapshot};
