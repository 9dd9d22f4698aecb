//! Animation. Only the clocks are state: a step poses just the nodes that carry physics, and other poses are worked
//! out when they are read.

pub mod clock;
pub mod driving;
pub mod playback;
pub mod sampling;
