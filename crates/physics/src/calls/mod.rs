//! The calls on a [`PhysicsServer`](crate::PhysicsServer). Each checks everything first, then changes the tables and
//! the index, and leaves word for the next step. None touches the solver.

mod bodies;
mod characters;
mod colliders;
mod joints;
mod shapes;

pub use characters::{CharacterDesc, CharacterMove};
pub use shapes::IntoGeometry;
