//! Keeping the bodies and colliders of nodes where the nodes are.
//!
//! - A body *leads* its node, which is then wherever the body is, or is *driven* and goes wherever the node does. A clip
//!   or an agent [takes a leading body over](takeover) for as long as it moves the node.
//! - A collider belongs to the nearest body at or above its node that is not a follower. But if a clip or an agent moves
//!   it otherwise than that body, it is on a *follower*: a driven body that is there to push things with. Only a dynamic
//!   or disabled body keeps such colliders.
//! - A driven body under a leading one is *towed*: a step sends it to where the leader is predicted to take it, and puts
//!   it right afterwards.
//!
//! [`inheritance`] has these rules. [`movement`] is the one place that moves physics after nodes, and the step and the
//! [`calls`] both go through it.

pub mod calls;
mod inheritance;
pub mod movement;
pub mod shapes;
pub mod takeover;
pub mod towing;
