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
//! (0..120).for_each(|_| nav.step(1.0 / 60.0));
//! assert_eq!(nav.agent_state(agent)?.status, AgentStatus::Arrived);
//! # Ok::<(), ridge_nav::NavError>(())
//! ```

mod agents;
mod bake;
mod crowd;
mod error;
mod flat;
mod funnel;
mod grid;
mod maps;
mod mesh;
mod portals;
mod queries;
mod saved;
mod search;
mod server;
mod steering;
mod terrain;
mod tile;
mod walk;

pub use agents::{AgentDesc, AgentState, AgentStatus};
pub use bake::{Bake, BakeDesc, Ground, RegionDesc};
pub use error::NavError;
pub use maps::{LinkDesc, Region};
pub use mesh::NavMesh;
pub use queries::{Path, REACH, Ray};
pub use saved::SavedNav;
pub use server::{Host, NavServer, NavSnapshot};

/// The result of a call that can be refused.
pub type Result<T, E = NavError> = std::result::Result<T, E>;
