//! Tests of `ridge-nav`, in one binary.

mod agents;
mod baking;
mod errors;
mod paths;
mod rewinding;
mod sites;
