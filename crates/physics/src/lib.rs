//! A physics server on Rapier whose step, snapshot, restore and checksum cost only what moves.
//!
//! It owns shapes, bodies, colliders and joints, all by handle and all rewound. Calls change Ridge's own tables.
//! Rapier is touched only inside [`Host::step`], and holds only the awake bodies and the static colliders
//! near them; the rest is *parked* in structures that snapshots share.
//!
//! The modules are in layers, and each uses only those listed before it: plain data and `geometry`; `objects`, which is
//! the state, and `edits` to it; `sweeps`; `solver`; `groups`; `queries`; `step`; `server`; and `calls`, `snapshot`, `host` and `saved`.
//!
//! ```
//! use ridge_data::{BodyDesc, ShapeDesc, Vec3};
//! use ridge_physics::{Host, PhysicsServer, QueryFilter};
//!
//! let mut physics = PhysicsServer::new();
//! let (floor, cube) = (physics.create_shape(ShapeDesc::Plane)?, physics.create_shape(ShapeDesc::cube(1.0))?);
//! physics.create_collider(None, floor, Default::default())?;
//! let crate_ = physics.create_body(BodyDesc::DYNAMIC, Vec3::Y * 3.0)?;
//! physics.create_collider(Some(crate_), cube, Default::default())?;
//!
//! let before = physics.snapshot();
//! physics.free_body(crate_)?;
//! physics.step();
//! physics.restore(&before);
//!
//! let hit = physics.queries().cast_ray(Vec3::Y * 10.0, Vec3::NEG_Y, 20.0, QueryFilter::default())?;
//! assert_eq!(hit.unwrap().on.body, Some(crate_));
//! # Ok::<(), ridge_physics::PhysicsError>(())
//! ```

mod calls;
mod character;
mod character_mover;
mod contacts;
mod debug;
mod edits;
mod error;
mod events;
mod geometry;
mod groups;
mod host;
mod index;
mod inertia;
mod joint_angles;
mod mass;
mod native;
mod objects;
mod one_sided;
mod pair_tests;
mod pending;
mod queries;
mod ray_casts;
mod rollback_depth;
mod rows;
mod saved;
mod server;
mod settings;
mod shared_map;
mod snapshot;
mod solver;
mod step;
mod sweeps;
mod touches;
mod towing;

pub use calls::{CharacterMove, IntoGeometry};
pub use character::CharacterDesc;
pub use debug::{DebugKind, DebugLine};
pub use error::PhysicsError;
pub use events::{Contact, Event, EventKind, Party};
pub use geometry::Geometry;
pub use groups::{Execution, StepCounts};
pub use host::Host;
pub use mass::MassProperties;
pub use queries::{Hit, Queries, QueryFilter};
pub use rollback_depth::RollbackDepth;
pub use rows::JointLoad;
pub use saved::{SOLVER_TAG, SavedPhysics};
pub use server::PhysicsServer;
pub use settings::Settings;
pub use snapshot::PhysicsSnapshot;
