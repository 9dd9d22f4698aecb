//! Navigation meshes, paths over them, and agents that follow those and avoid one another.
//!
//! A [`NavServer`] owns maps, links and agents. It is deterministic, and it is rewound, checksummed and saved at a cost
//! set by the agents that are walking.
//!
//! ```
//! use ridge_data::{MeshDesc, Vec2, Vec3};
//! use ridge_nav::{AgentDesc, BakeDesc, Ground, Host, NavServer, AgentStatus};
//!
//! let mut ground = Ground::default();
//! ground.add(&MeshDesc::grid(Vec2::splat(20.0), 1, 1), Default::default(), false);
//! let mut nav = NavServer::new();
//! let map = nav.create_map(Some(ground.bake(BakeDesc::default()).wait()?))?;
//!
//! let agent = nav.create_agent(map, AgentDesc::default(), Vec3::ZERO)?;
//! nav.set_goal(agent, Vec3::new(3.0, 0.0, 4.0))?;
//! for _ in 0..120 {
//!     nav.step(1.0 / 60.0);
//! }
//! assert_eq!(nav.agent_state(agent)?.status, AgentStatus::Arrived);
//! # Ok::<(), ridge_nav::NavError>(())
//! ```

// In layers, each of which uses only those before it:
// - meshes: `planar`, `portals`, `mesh`, `bake`
// - the state: `map`, `agent`
// - algorithms on a map: `query`
// - the server: `server`, `calls`, `crowd`, `host`, `records`, `saved`
mod agent;
mod bake;
mod calls;
mod crowd;
mod error;
mod host;
mod map;
mod mesh;
mod planar;
mod portals;
mod query;
mod records;
mod saved;
mod server;

pub use agent::{AgentDesc, AgentState, AgentStatus};
pub use bake::{Bake, BakeDesc, Ground, RegionDesc};
pub use calls::{Path, Ray};
pub use error::{NavError, Result};
pub use host::{Host, NavSnapshot};
pub use map::{LinkDesc, Region};
pub use mesh::{NavMesh, REACH};
pub use saved::SavedNav;
pub use server::NavServer;
