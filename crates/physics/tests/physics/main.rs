//! The tests of `ridge-physics`, as one binary.

mod bodies;
mod characters;
mod events;
mod hulls;
mod joints;
mod parking;
mod plain_rapier;
mod queries;
mod random_calls;
mod rollback;
mod scene;
