//! The calls for navigation maps, bakes, paths and agents.

use ridge_data::Invalid;
use ridge3d::nav::{self, NavError, NavMesh};
use ridge3d::{AgentHandle, BakeHandle, LinkHandle, NavMapHandle, NodeHandle, TemplateHandle, Vec3};

use super::assets::Progress;
use crate::abi::{Flag, rows};
use crate::{Result, enums, functions, structs};

enums! {
    /// What an agent is doing.
    AgentStatus { Idle, Walking, Crossing, Arrived, Unreachable, OffMesh }
    /// Whether a question about a map has an answer, and if not why.
    NavOutcome { Found, NotReady, OffMesh, Unreachable }
}

structs! {
    /// The agent that a mesh is baked for.
    BakeDesc {
        radius: f32 = nav::BakeDesc::default().radius,
        height: f32 = nav::BakeDesc::default().height,
        /// The highest step that it walks up.
        step: f32 = nav::BakeDesc::default().step,
        /// The steepest ground, in radians.
        slope: f32 = nav::BakeDesc::default().slope,
    }
    /// How an agent walks.
    AgentDesc {
        radius: f32 = nav::AgentDesc::default().radius,
        height: f32 = nav::AgentDesc::default().height,
        speed: f32 = nav::AgentDesc::default().speed,
        /// It has arrived when it is this near to its goal.
        arrival: f32 = nav::AgentDesc::default().arrival,
    }
    /// Where an agent is, and how it is getting on.
    AgentState { position: Vec3, velocity: Vec3, status: AgentStatus }
    /// A way that is not over the mesh, such as a jump.
    LinkDesc {
        from: Vec3,
        to: Vec3,
        two_way: Flag,
        /// A factor on its length.
        cost: f32 = 1f32,
        enabled: Flag = true,
    }
    /// A point on a map.
    NavAnswer {
        outcome: NavOutcome,
        point: Vec3,
        /// A ray was stopped there by an edge.
        blocked: Flag,
    }
    /// What came of a search for a path.
    PathAnswer {
        outcome: NavOutcome,
        /// How many points it has.
        points: u32,
        length: f32,
    }
}

impl From<AgentDesc> for nav::AgentDesc {
    fn from(AgentDesc { radius, height, speed, arrival }: AgentDesc) -> Self {
        Self { radius, height, speed, arrival }
    }
}

impl From<LinkDesc> for nav::LinkDesc {
    fn from(LinkDesc { from, to, two_way, cost, enabled }: LinkDesc) -> Self {
        Self { ends: [from, to], two_way: two_way.get(), cost, enabled: enabled.get() }
    }
}

/// Splits an answer into its outcome and its value. The failures that a game expects now and then are not errors.
fn split_outcome<T>(answer: std::result::Result<T, NavError>) -> Result<(NavOutcome, Option<T>)> {
    Ok(match answer {
        Ok(found) => (NavOutcome::Found, Some(found)),
        Err(NavError::NotReady(_)) => (NavOutcome::NotReady, None),
        Err(NavError::OffMesh { .. }) => (NavOutcome::OffMesh, None),
        Err(NavError::Unreachable { .. }) => (NavOutcome::Unreachable, None),
        Err(cause) => return Err(cause.into()),
    })
}

functions! {
    /// Makes a map that has no mesh yet.
    fn create_map(ridge) -> NavMapHandle {
        ridge.world.nav_mut().create_map(None)?
    }

    /// Frees a map that has no agents, with its links.
    fn free_map(ridge, map: NavMapHandle) {
        ridge.world.nav_mut().free_map(map)?;
    }

    /// Starts baking a mesh from the static colliders, in the background.
    fn start_bake(ridge, desc: BakeDesc) -> BakeHandle {
        let BakeDesc { radius, height, step, slope } = desc;
        let bake = ridge.world.bake_nav(nav::BakeDesc { radius, height, step, slope, ..Default::default() })?;
        ridge.bakes.insert_digested(ridge.salt, bake)?
    }

    /// How far a bake has got. On the web, each call bakes one tile.
    fn bake_progress(ridge, bake: BakeHandle) -> Progress {
        let bake = ridge.bakes.get(bake)?;
        Progress::new(bake.is_finished(), bake.progress())
    }

    /// Waits for a bake, frees it, and gives its mesh to a map.
    fn finish_bake(ridge, bake: BakeHandle, map: NavMapHandle) {
        // The map is checked first, so that a bad handle does not cost the bake.
        split_outcome(ridge.world.nav().mesh(map))?;
        ridge.world.nav_mut().set_mesh(map, ridge.bakes.remove(bake)?.wait()?)?;
    }

    /// Stops a bake, and frees it.
    fn cancel_bake(ridge, bake: BakeHandle) {
        drop(ridge.bakes.remove(bake)?);
    }

    /// Gives a map one of the meshes that a scene was compiled with.
    fn use_compiled_mesh(ridge, map: NavMapHandle, scene: TemplateHandle, mesh: u32) {
        let meshes = &ridge.template(scene)?.navigation;
        let error = || Invalid::not_found(format!("the scene has {} navigation meshes", meshes.len()));
        let desc = meshes.get(mesh as usize).ok_or_else(error)?.clone();
        ridge.world.nav_mut().set_mesh(map, NavMesh::new(desc)?)?;
    }

    /// Sets a region's factor on distance, and switches it on or off.
    fn set_region(ridge, map: NavMapHandle, name: &str, cost: f32, enabled: bool) {
        ridge.world.nav_mut().edit_region(map, name, |region| *region = nav::Region { cost, enabled })?;
    }

    /// Makes a link.
    fn create_link(ridge, map: NavMapHandle, desc: LinkDesc) -> LinkHandle {
        ridge.world.nav_mut().create_link(map, desc.into())?
    }

    /// Gives a link another description.
    fn set_link_desc(ridge, link: LinkHandle, desc: LinkDesc) {
        ridge.world.nav_mut().edit_link(link, |old| *old = desc.into())?;
    }

    /// Frees a link.
    fn free_link(ridge, link: LinkHandle) {
        ridge.world.nav_mut().free_link(link)?;
    }

    /// The nearest walkable point, within `reach` metres.
    fn closest_ground(ridge, map: NavMapHandle, point: Vec3, reach: f32) -> NavAnswer {
        let (outcome, point) = split_outcome(ridge.world.nav().closest_point(map, point, reach))?;
        NavAnswer { outcome, point: point.unwrap_or_default(), blocked: false.into() }
    }

    /// Walks straight over a map from one point towards another.
    fn cast_ground_ray(ridge, map: NavMapHandle, from: Vec3, to: Vec3) -> NavAnswer {
        let (outcome, ray) = split_outcome(ridge.world.nav().cast_ray(map, from, to))?;
        match ray {
            Some(ray) => NavAnswer { outcome, point: ray.point, blocked: ray.wall.is_some().into() },
            None => NavAnswer { outcome, ..NavAnswer::default() },
        }
    }

    /// Fills in three numbers for each point of a path: its start, its turns and its end.
    fn find_path(ridge, map: NavMapHandle, from: Vec3, to: Vec3, points[size]: &mut [f32]) -> PathAnswer {
        let (outcome, path) = split_outcome(ridge.world.nav().find_path(map, from, to))?;
        let Some(path) = path else { return Ok(PathAnswer { outcome, ..PathAnswer::default() }) };
        for (row, point) in rows(points, path.points.len())?.iter_mut().zip(&path.points) {
            *row = point.to_array();
        }
        PathAnswer { outcome, points: path.points.len() as u32, length: path.length() }
    }

    /// Makes an agent on the ground nearest to a point.
    fn create_agent(ridge, map: NavMapHandle, desc: AgentDesc, point: Vec3) -> AgentHandle {
        ridge.world.nav_mut().create_agent(map, desc.into(), point)?
    }

    /// Has an agent carry a node. Despawning the node then frees the agent.
    fn attach_agent(ridge, node: NodeHandle, agent: AgentHandle) {
        ridge.world.attach_agent(node, agent)?;
    }

    /// The agent of a node.
    fn agent_of(ridge, node: NodeHandle) -> AgentHandle {
        ridge.world.agent(node)?
    }

    /// Where an agent is, and how it is getting on.
    fn agent_state(ridge, agent: AgentHandle) -> AgentState {
        let state = ridge.world.nav().agent_state(agent)?;
        let status = match state.status {
            nav::AgentStatus::Idle => AgentStatus::Idle,
            nav::AgentStatus::Walking => AgentStatus::Walking,
            nav::AgentStatus::Crossing(_) => AgentStatus::Crossing,
            nav::AgentStatus::Arrived => AgentStatus::Arrived,
            nav::AgentStatus::Unreachable => AgentStatus::Unreachable,
            nav::AgentStatus::OffMesh => AgentStatus::OffMesh,
        };
        AgentState { position: state.position, velocity: state.velocity, status }
    }

    /// Gives an agent another description.
    fn set_agent_desc(ridge, agent: AgentHandle, desc: AgentDesc) {
        ridge.world.nav_mut().edit_agent(agent, |old| *old = desc.into())?;
    }

    /// Sends an agent to a point. If no way is found, it carries on as it was.
    fn set_goal(ridge, agent: AgentHandle, point: Vec3) -> NavOutcome {
        let (outcome, _) = split_outcome(ridge.world.nav_mut().set_goal(agent, point))?;
        outcome
    }

    /// Takes an agent's goal away.
    fn stop_agent(ridge, agent: AgentHandle) {
        ridge.world.nav_mut().stop_agent(agent)?;
    }

    /// Puts an agent on the ground nearest to a point. It keeps its goal.
    fn teleport_agent(ridge, agent: AgentHandle, point: Vec3) {
        ridge.world.nav_mut().teleport_agent(agent, point)?;
    }

    /// Frees an agent that has no node.
    fn free_agent(ridge, agent: AgentHandle) {
        ridge.world.nav_mut().free_agent(agent)?;
    }
}
