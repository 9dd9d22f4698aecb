//! Rapier, holding one group of awake bodies and the static colliders near them.
//!
//! The solver is a cache: it decides the last bits of the next step, but the world is whole without it. Between steps
//! it has no unprocessed changes, which Rapier would not serialise.

mod active_body;
mod axles;
mod carried_loads;
mod constraints;
mod drives;
mod extent;
mod hard_limits;
mod hooks;
mod hubs;
mod jacobian;
mod loads;
mod orders;
mod rest;
mod results;
mod rolling;
mod sets;
mod slip;
mod spin;
mod stored;
mod surface_lists;
mod surfaces;
mod user_data;

pub(crate) use extent::Extent;
pub(crate) use orders::{BodyOutcome, Orders, Outcome};
pub(crate) use rest::Drowsiness;
pub(crate) use sets::{Solver, SolverScratch};
