//! Recording a match as its inputs, and playing it again. Both drive a [`World`](crate::World) by the game's rules.

pub mod player;
pub mod recording;
