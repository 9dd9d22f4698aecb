//! The calls that join navigation to nodes.

use ridge_data::{AgentHandle, NodeHandle};
use ridge_nav::{Bake, BakeDesc, NavServer};

use super::World;
use crate::Result;
use crate::sim::navigation::{agents, baking};

/// # Navigation
impl World {
    /// Maps, paths and agents.
    pub fn nav(&self) -> &NavServer {
        &self.state.nav
    }

    /// The same, to change. An agent that drives a node is freed only by despawning that.
    pub fn nav_mut(&mut self) -> &mut NavServer {
        &mut self.state.nav
    }

    /// Starts baking a mesh from the static colliders as they are now. It changes nothing: give the mesh to a map at a
    /// tick that all peers agree on.
    ///
    /// A node whose `extras` have a `ridge_region` adds a region of that name. It has the shape of the node's
    /// colliders, or else of its mesh, or else of Blender's cube empty.
    pub fn bake_nav(&self, desc: BakeDesc) -> Result<Bake> {
        baking::bake(&self.state, desc)
    }

    /// Has an agent carry a node: after each step the node is at its feet, facing its way along -Z, whatever its parent
    /// does. Its colliders push what they meet. Despawning the node frees the agent.
    pub fn attach_agent(&mut self, node: NodeHandle, agent: AgentHandle) -> Result<()> {
        agents::attach(&mut self.state, node, agent)
    }

    /// Frees a node from its agent, which is returned and is yours again.
    pub fn detach_agent(&mut self, node: NodeHandle) -> Result<AgentHandle> {
        agents::detach(&mut self.state, node)
    }

    /// The agent of a node, for the calls of [`World::nav_mut`].
    pub fn agent(&self, node: NodeHandle) -> Result<AgentHandle> {
        agents::agent_of(&self.state, node)
    }
}
