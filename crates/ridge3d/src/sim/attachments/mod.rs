//! Keeping the bodies and colliders of nodes where the nodes are.
//!
//! - A body *leads* its node, which is then wherever the body is, or is *driven* and goes wherever the node does. A clip
//!   or an agent [takes a leading body over](takeover) for as long as it moves the node.
//! - A collider belongs to the nearest body at or above its node that is not a follower. Failing that, if a clip or an
//!   agent moves it, it is on a *follower*: a driven body that is there to push things with.
//! - A driven body under a leading one is *towed*: it is put in place after each step, once the leader's pose is known.
//!
//! [`inheritance`] has these rules. [`movement`] is the one place that moves physics after nodes, and the step and the
//! [`calls`] both go through it.

pub mod calls;
mod inheritance;
pub mod movement;
pub mod shapes;
pub mod takeover;
pub mod towing;
