//! The tests of `ridge-physics`, as one binary.

mod allocations;
mod bodies;
mod catalogue;
mod characters;
mod driven;
mod errors;
mod events;
mod groups;
mod hulls;
mod impacts;
mod joints;
mod parking;
mod pending;
mod plain_rapier;
mod queries;
mod random_calls;
mod rays;
mod rollback;
mod saves;
mod scene;
mod seams;
mod sleep;
mod spin;
mod surfaces;
mod terrain;
mod waking;
