//! A physics server on Rapier whose step, snapshot, restore and checksum cost only what moves.
//!
//! It owns shapes, bodies, colliders and joints, all by handle and all rewound. Calls change Ridge's own tables.
//! Rapier is touched only inside [`Host::step`], and holds only the awake bodies and the static colliders
//! near them; the rest is *parked* in structures that snapshots share.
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

mod adapter;
mod calls;
mod debug;
mod geometry;
mod host;
mod hull;
mod index;
mod inertia;
mod mass;
mod native;
mod objects;
mod pairs;
mod polyhedron;
mod queries;
mod quickhull;
mod saved;
mod server;
mod solver;
mod step;
mod structure;
mod touches;
mod walker;

pub use calls::{CharacterDesc, CharacterMove, IntoGeometry};
pub use debug::{DebugKind, DebugLine};
pub use geometry::Geometry;
pub use host::{Host, PhysicsSnapshot};
pub use mass::MassProperties;
pub use objects::Settings;
pub use queries::{Hit, Queries, QueryFilter};
pub use saved::{SOLVER_TAG, SavedPhysics};
pub use server::PhysicsServer;
pub use solver::JointLoad;
pub use touches::{Contact, Event, EventKind, Party};

/// A refused call. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PhysicsError {
    /// A handle names no object, or a table is full.
    #[error(transparent)]
    Handle(#[from] ridge_handle::HandleError),
    /// A number is out of range, or the call does not suit the object.
    #[error(transparent)]
    Invalid(#[from] ridge_data::Invalid),
}

impl PhysicsError {
    /// What sort of error it is.
    pub fn kind(&self) -> ridge_data::ErrorKind {
        match self {
            Self::Handle(error) => error.into(),
            Self::Invalid(error) => error.kind(),
        }
    }
}

type Result<T, E = PhysicsError> = std::result::Result<T, E>;
