//! What the world adds to the navigation server.

pub mod agents;
pub mod baking;
