//! The world's navigation server: baking from colliders, agents that drive nodes, and its section of a save.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use ridge_asset::Template;
use ridge_data::stored::FormatError;
use ridge_data::{Affine3A, AgentHandle, BodyKind, Bounds, ContentHash, Invalid, MeshDesc, NavMeshDesc, NodeHandle};
use ridge_data::{Pose, Quat, ShapeDesc, Transform, Vec2, Vec3, require};
use ridge_nav::{Bake, BakeDesc, Ground, Host, NavMesh, NavServer, RegionDesc, SavedNav};
use serde::{Deserialize, Serialize};

use crate::nodes::relative;
use crate::{Result, World};

/// How far beyond all else an endless plane is baked, in metres.
const PLANE_MARGIN: f32 = 10.0;

/// # Navigation
impl World {
    /// Maps, paths and agents.
    pub fn nav(&self) -> &NavServer {
        &self.nav
    }

    /// The same, to change. An agent that drives a node is freed only by despawning that.
    pub fn nav_mut(&mut self) -> &mut NavServer {
        &mut self.nav
    }

    /// Starts baking a mesh from the static colliders as they are now. It changes nothing: give the mesh to a map at a
    /// tick that all peers agree on.
    ///
    /// A node whose `extras` have a `ridge_region` adds a region of that name. It has the shape of the node's
    /// colliders, or else of its mesh, or else of Blender's cube empty.
    pub fn bake_nav(&self, mut desc: BakeDesc) -> Result<Bake> {
        let (physics, mut ground, mut meshes) = (&self.physics, Ground::default(), BTreeMap::new());
        let (mut finite, mut planes) = (None::<Bounds>, Vec::new());
        for collider in physics.colliders() {
            let (state, body) = (physics.collider(collider)?, physics.party(collider)?.body);
            let moves =
                body.map(|body| physics.body(body)).transpose()?.is_some_and(|body| body.kind != BodyKind::Static);
            if moves || state.sensor || !state.enabled {
                continue;
            }
            let (geometry, pose) =
                (physics.shape(physics.collider_shape(collider)?)?, physics.collider_pose(collider)?);
            let mesh: &MeshDesc = meshes.entry(geometry.hash()).or_insert_with(|| geometry.mesh());
            ground.add(mesh, pose.matrix(), geometry.desc().is_convex());
            match geometry.desc() {
                ShapeDesc::Plane => planes.push(pose.translation),
                _ => finite = finite.into_iter().chain([geometry.bounds(pose)]).reduce(Bounds::union),
            }
        }
        let all =
            Bounds::of(planes).map(|planes| finite.map_or(planes, |finite| finite.union(planes)).grown(PLANE_MARGIN));
        desc.bounds = desc.bounds.or(all);
        self.nodes().try_for_each(|node| self.region_of(node).map(|region| desc.regions.extend(region)))?;
        Ok(ground.bake(desc))
    }

    /// Has an agent carry a node: after each step the node is at its feet, facing its way along -Z. A kinematic body
    /// on the node pushes what it meets. Despawning the node frees the agent.
    pub fn attach_agent(&mut self, node: NodeHandle, agent: AgentHandle) -> Result<()> {
        let leader = self.nodes.get(node)?.leader().map(|body| self.physics.body(body)).transpose()?;
        require!(
            leader.is_none_or(|body| body.kind == BodyKind::Kinematic),
            "the body of {} is not kinematic",
            self.describe(node)
        );
        require!(self.agent(node).is_err(), "{} already has an agent", self.describe(node));
        require!(self.nav.agent_owner(agent)? == 0, "{agent:?} already belongs to a node");
        let place = self.place_of(node, agent)?;
        self.teleport(node, place)?;
        Ok(self.nav.set_agent_owner(agent, node.to_bits())?)
    }

    /// Frees a node from its agent, which is returned and is yours again.
    pub fn detach_agent(&mut self, node: NodeHandle) -> Result<AgentHandle> {
        let agent = self.agent(node)?;
        Ok(self.nav.set_agent_owner(agent, 0).map(|()| agent)?)
    }

    /// The agent of a node, for the calls of [`World::nav_mut`].
    pub fn agent(&self, node: NodeHandle) -> Result<AgentHandle> {
        self.nodes.get(node)?;
        Ok(self.nav.agent_of(node.to_bits()).ok_or_else(|| Invalid(format!("{} has no agent", self.describe(node))))?)
    }

    /// Steps the agents, and sends their nodes after them. A node that cannot be put there stays where it is.
    pub(crate) fn drive_agents(&mut self) {
        let awake: Vec<_> = self.nav.awake_agents().collect();
        self.nav.step(self.physics.settings().tick_length());
        for agent in awake {
            let owner = self.nav.agent_owner(agent).ok().and_then(|owner| NodeHandle::from_bits(owner).ok());
            let Some((node, record)) = owner.and_then(|node| Some((node, self.nodes.find(node)?))) else { continue };
            let _ = match record.leader() {
                Some(body) => self.pose_of(agent).and_then(|pose| Ok(self.physics.move_kinematic(body, pose)?)),
                None => self.place_of(node, agent).and_then(|place| self.set_transform(node, place)),
            };
        }
    }

    pub(crate) fn free_agent_of(&mut self, node: NodeHandle) {
        if let Some(agent) = self.nav.agent_of(node.to_bits()) {
            let _ = self.nav.set_agent_owner(agent, 0).and_then(|()| self.nav.free_agent(agent));
        }
    }

    fn pose_of(&self, agent: AgentHandle) -> Result<Pose> {
        let state = self.nav.agent_state(agent)?;
        // Half-way between -Z and the way that it faces lies the turn, with no trigonometry.
        let half = Vec2::new(-state.facing.x, 1.0 - state.facing.y).normalize_or(Vec2::X);
        Ok(Pose::new(state.position, Quat::from_xyzw(0.0, half.x, 0.0, half.y)))
    }

    /// The transform that puts a node at an agent, and keeps its scale.
    fn place_of(&self, node: NodeHandle, agent: AgentHandle) -> Result<Transform> {
        let (pose, scale) = (self.pose_of(agent)?, self.transform(node)?.scale);
        let parent = self.parent(node)?.map(|parent| self.world_transform(parent)).transpose()?;
        Ok(Transform::new(parent.map_or(pose, |parent| relative(parent, pose.into()).pose()), scale))
    }

    fn region_of(&self, node: NodeHandle) -> Result<Option<RegionDesc>> {
        let Some((template, source)) = self.source(node)? else { return Ok(None) };
        let name = source.data.as_ref().map(|data| data.extra("ridge_region")).transpose();
        let Some(name) = name.map_err(|cause| Invalid(format!("{}: {cause}", self.describe(node))))?.flatten() else {
            return Ok(None);
        };
        let mut points = Vec::new();
        let mut add = |corners: &[Vec3], matrix: Affine3A| {
            points.extend(corners.iter().map(|&corner| matrix.transform_point3(corner)))
        };
        match (self.colliders(node)?, source.mesh, self.world_matrix(node)?) {
            ([], None, matrix) => add(&Bounds::around(Vec3::ZERO, Vec3::ONE).corners(), matrix),
            ([], Some(mesh), matrix) => template.meshes[mesh].iter().for_each(|part| add(&part.mesh.positions, matrix)),
            (colliders, ..) => {
                for &collider in colliders {
                    let geometry = self.physics.shape(self.physics.collider_shape(collider)?)?;
                    add(&geometry.mesh().positions, self.physics.collider_pose(collider)?.matrix());
                }
            }
        }
        Ok(Some(RegionDesc { name, points }))
    }

    fn nav_meshes(&self) -> impl Iterator<Item = &NavMesh> {
        self.nav.maps().filter_map(|map| self.nav.mesh(map).ok())
    }
}

/// The last section of a save. It is left out while the server has never been used.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Section {
    pub state: SavedNav,
    /// Those that no named template has.
    meshes: Vec<Arc<NavMeshDesc>>,
}

impl Section {
    pub fn write(world: &World, named: &[Template], file: &mut Vec<u8>) {
        if world.nav.checksum() == 0 {
            return;
        }
        let mut meshes: BTreeMap<_, _> = world.nav_meshes().map(|mesh| (mesh.hash(), mesh.desc().clone())).collect();
        named
            .iter()
            .flat_map(|template| &template.navigation)
            .for_each(|desc| _ = meshes.remove(&ContentHash::of(desc)));
        let section = Self { state: world.nav.save(), meshes: meshes.into_values().collect() };
        postcard::to_io(&section, file).expect("the state is plain data");
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        match postcard::take_from_bytes(bytes) {
            _ if bytes.is_empty() => Ok(Self::default()),
            Ok((section, [])) => Ok(section),
            _ => Err(FormatError::Damaged("its navigation cannot be read".into()).into()),
        }
    }

    /// Puts it into a world that has its nodes. `present` has meshes that need not be built again.
    pub fn load(self, into: &mut World, present: &World, templates: &[Template]) -> Result<()> {
        let descs = self.meshes.iter().chain(templates.iter().flat_map(|template| &template.navigation));
        let mut built: BTreeMap<_, _> = present.nav_meshes().map(|mesh| (mesh.hash(), mesh.clone())).collect();
        for (hash, desc) in descs.map(|desc| (ContentHash::of(desc), desc)) {
            if let Entry::Vacant(place) = built.entry(hash) {
                place.insert(NavMesh::new(desc.clone())?);
            }
        }
        into.nav = NavServer::load(self.state, into.tick(), |hash| built.get(&hash).cloned())?;
        for owner in into.nav.agents().map(|agent| into.nav.agent_owner(agent)).filter(|owner| *owner != Ok(0)) {
            into.nodes.get(NodeHandle::from_bits(owner?)?)?;
        }
        Ok(())
    }
}
