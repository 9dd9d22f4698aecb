//! The calls on a [`PhysicsServer`](crate::PhysicsServer). Each checks everything first, then changes the tables and
//! the index, and notes what the next step has to do. None changes the solver.

mod bodies;
mod characters;
mod colliders;
mod joints;
mod shapes;

pub use characters::CharacterMove;
pub use shapes::IntoGeometry;
