use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{Affine3A, BodyDesc, BodyKind, Bounds, CameraDesc, Clip, ColliderDesc, Invalid, JointDesc};
use ridge_data::{
    LightDesc, MaterialDesc, MeshDesc, NavMeshDesc, Number, Panorama, Property, ShapeDesc, TextureDesc, Transform,
    Vec3, require,
};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::NodeData;
use crate::error::{Context, Result};

/// The most nodes in a scene.
pub(crate) const MAX_NODES: usize = 4_000_000;

/// A mesh with its material.
#[derive(Clone, Debug)]
pub struct Primitive {
    /// What is drawn.
    pub mesh: Arc<MeshDesc>,
    /// An index into [`Scene::materials`].
    pub material: usize,
}

/// The nodes that deform a mesh.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Skin {
    /// Each joint's node, with the matrix from the mesh's space to the joint's at rest.
    pub joints: Vec<(u32, Affine3A)>,
}

/// A rigid body on a node.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SceneBody {
    /// Its parameters, for the node's scale in the template.
    pub desc: BodyDesc,
    /// At the start, along the node's axes.
    pub linear_velocity: Vec3,
    /// At the start, about the node's axes.
    pub angular_velocity: Vec3,
    /// The file gave the node no motion. The body only lets the node's colliders be animated or joined, and it
    /// follows the node, where any other body leads it.
    pub follows: bool,
}

/// A collider on a node. It belongs to the nearest body at or above the node.
#[derive(Clone, Debug)]
pub struct SceneCollider {
    /// Already stretched by `scale`.
    pub geometry: Geometry,
    /// The node's scale in the template's space.
    pub scale: Vec3,
    /// Its pose is not used. Bit `n + 1` of its filter stands for [`Scene::systems`]`[n]`.
    pub desc: ColliderDesc,
}

impl SceneCollider {
    /// A node that is scaled to nothing keeps its collider at a scale of 1, for when it grows.
    pub(crate) fn new(scale: Vec3, desc: ColliderDesc, build: impl FnOnce(Vec3) -> Result<Geometry>) -> Result<Self> {
        let scale = ShapeDesc::usable_scale(scale).unwrap_or(Vec3::ONE);
        Ok(Self { geometry: build(scale)?, scale, desc })
    }
}

/// A joint between the nearest bodies at or above two nodes, whose poses are its frames.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SceneJoint {
    /// The two nodes.
    pub nodes: [u32; 2],
    /// Its frames are not used.
    pub desc: JointDesc,
}

/// A node of a scene.
#[derive(Clone, Debug, Default)]
pub struct SceneNode {
    /// Its name in the file.
    pub name: Option<Arc<str>>,
    /// Its index in the file, if it is there.
    pub index: Option<u32>,
    /// A node that comes before this one.
    pub parent: Option<u32>,
    /// In its parent's space.
    pub transform: Transform,
    /// An index into [`Scene::meshes`].
    pub mesh: Option<usize>,
    /// An index into [`Scene::skins`].
    pub skin: Option<usize>,
    /// Of the mesh's morph targets, when no clip sets them.
    pub weights: Vec<f32>,
    /// Its pose is in the node's space.
    pub light: Option<LightDesc>,
    /// Its pose is in the node's space.
    pub camera: Option<CameraDesc>,
    /// Its rigid body.
    pub body: Option<SceneBody>,
    /// Its colliders and triggers.
    pub colliders: Vec<SceneCollider>,
    /// What else the file says of it.
    pub data: Option<Arc<NodeData>>,
}

/// Other materials for some primitives, from `KHR_materials_variants`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Variant {
    /// For [`Template::with_variant`](crate::Template::with_variant).
    pub name: String,
    /// An index into [`Scene::materials`], by the index of a mesh and of a primitive in it.
    pub materials: BTreeMap<(usize, usize), usize>,
}

/// What is seen behind a scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sky {
    /// Its environment.
    Environment,
    /// Linear RGB.
    Color(Vec3),
    /// Nothing.
    Transparent,
}

/// How a scene asks to be shown. Spawning it changes no view: this is applied on request, and only what is set.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SceneStage {
    /// Its image-based light.
    #[serde(skip)]
    pub environment: Option<Arc<Panorama>>,
    /// A factor on that.
    pub environment_intensity: Option<f32>,
    /// What is behind it.
    pub sky: Option<Sky>,
    /// A factor on all light.
    pub exposure: Option<f32>,
    /// A node with a camera.
    pub camera: Option<u32>,
}

/// All that a file describes. Nodes are named by their place in `nodes`, where a parent comes before its children.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the types say it")]
pub struct Scene {
    /// The path that it was loaded from, or any name.
    pub name: Arc<str>,
    /// It can be loaded again, so a stored snapshot need only name it.
    pub from_file: bool,
    pub nodes: Vec<SceneNode>,
    pub meshes: Vec<Vec<Primitive>>,
    /// Their maps are indices into `textures`.
    pub materials: Vec<MaterialDesc<usize>>,
    pub textures: Vec<TextureDesc>,
    pub skins: Vec<Skin>,
    pub clips: Vec<Clip>,
    pub joints: Vec<SceneJoint>,
    /// The names of the collision systems that its filters use.
    pub systems: Vec<String>,
    pub variants: Vec<Variant>,
    pub stage: SceneStage,
    /// The navigation meshes that it was compiled with, in the scene's space.
    pub navigation: Vec<Arc<NavMeshDesc>>,
    /// The names of all the scenes in its file, for [`Assets::load_scene`](crate::Assets::load_scene).
    pub scenes: Vec<String>,
    /// What was in the file but is left out.
    pub warnings: Vec<String>,
}

impl Scene {
    /// Each node's transform in the scene's space, at rest.
    pub fn placements(&self) -> Vec<Transform> {
        self.accumulate(|parent, node| {
            parent.map_or(node.transform, |parent: Transform| parent.compose(node.transform))
        })
    }

    /// The number of triangles drawn. A mesh counts once for each node that has it.
    pub fn triangles(&self) -> u64 {
        let counts: Vec<u64> =
            self.meshes.iter().map(|mesh| mesh.iter().map(|part| part.mesh.triangles().len() as u64).sum()).collect();
        self.nodes.iter().filter_map(|node| node.mesh).map(|mesh| counts[mesh]).sum()
    }

    /// The box round every vertex in use, at rest and undeformed.
    pub fn bounds(&self) -> Option<Bounds> {
        let in_use = |part: &Primitive| {
            let mut used = vec![false; part.mesh.positions.len()];
            (0..part.mesh.index_count()).for_each(|at| used[part.mesh.index(at) as usize] = true);
            part.mesh
                .positions
                .iter()
                .zip(used)
                .filter_map(|(&position, used)| used.then_some(position))
                .collect::<Vec<_>>()
        };
        let points: Vec<Vec<Vec3>> = self.meshes.iter().map(|mesh| mesh.iter().flat_map(in_use).collect()).collect();
        let matrices = self.accumulate(|parent, node| parent.unwrap_or(Affine3A::IDENTITY) * node.transform.matrix());
        let placed = self.nodes.iter().zip(matrices).filter_map(|(node, matrix)| Some((&points[node.mesh?], matrix)));
        Bounds::of(placed.flat_map(|(points, matrix)| points.iter().map(move |&point| matrix.transform_point3(point))))
    }

    /// A node's index in the file and its name, for messages.
    pub fn describe(&self, at: usize) -> String {
        describe(&self.nodes[at], at)
    }

    /// The geometry of each collider.
    pub fn geometries(&self) -> impl Iterator<Item = &Geometry> {
        self.nodes.iter().flat_map(|node| &node.colliders).map(|collider| &collider.geometry)
    }

    /// A value for each node, from that of its parent.
    pub fn accumulate<T: Copy>(&self, mut step: impl FnMut(Option<T>, &SceneNode) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.nodes.len());
        self.nodes.iter().for_each(|node| values.push(step(node.parent.map(|parent| values[parent as usize]), node)));
        values
    }

    /// For each node, the nearest at or above it that is `wanted`.
    fn nearest(&self, wanted: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut at = 0..;
        self.accumulate(|above, _| at.next().filter(|&at| wanted(at)).or(above.flatten()))
    }

    pub(crate) fn check(&mut self) -> Result<()> {
        let count = self.nodes.len();
        require!(count <= MAX_NODES, "it has {count} nodes, and the limit is {MAX_NODES}");
        require!(self.systems.len() < 32, "it names {} collision systems, and the limit is 31", self.systems.len());
        let exists = |what: &str, index: Option<usize>, count: usize| {
            require!(index.is_none_or(|index| index < count), "{what} {} does not exist", index.unwrap_or_default());
            Ok::<_, Invalid>(())
        };
        for (at, node) in self.nodes.iter_mut().enumerate() {
            let mut check = || {
                exists("earlier node", node.parent.map(|parent| parent as usize), at)?;
                exists("mesh", node.mesh, self.meshes.len()).and(exists("skin", node.skin, self.skins.len()))?;
                node.transform = node.transform.checked()?;
                node.weights.finite("a morph weight")?;
                node.light.map(LightDesc::checked).transpose()?;
                node.camera.map(CameraDesc::checked).transpose()?;
                node.body.map_or(Ok(()), |body| {
                    body.desc.check().and([body.linear_velocity, body.angular_velocity].finite("a velocity"))
                })?;
                node.colliders.iter().try_for_each(|collider| {
                    collider.desc.checked().and(collider.scale.abs().within(1e-20..=1e20, "a collider's scale"))
                })
            };
            check().within(|| describe(node, at))?;
        }
        self.meshes
            .iter()
            .flatten()
            .try_for_each(|part| exists("material", Some(part.material), self.materials.len()))?;
        for (&(mesh, part), &material) in self.variants.iter().flat_map(|variant| &variant.materials) {
            exists("primitive", Some(part), self.meshes.get(mesh).map_or(0, Vec::len))
                .and(exists("material", Some(material), self.materials.len()))
                .within(|| format!("a variant of mesh {mesh}"))?;
        }
        self.navigation.iter().try_for_each(|mesh| mesh.check())?;
        let SceneStage { environment_intensity, sky, exposure, camera, .. } = self.stage;
        let color = if let Some(Sky::Color(color)) = sky { color } else { Vec3::ZERO };
        color
            .not_negative("the sky's colour")
            .and([environment_intensity, exposure].not_negative("the stage's intensity or exposure"))?;
        exists("the stage's camera node", camera.map(|node| node as usize), count)?;
        for (at, material) in self.materials.iter().enumerate() {
            let maps =
                material.maps.values().try_for_each(|map| exists("texture", Some(map.texture), self.textures.len()));
            material.check().and(maps).within(|| format!("material {at}"))?;
        }
        let binds = self.skins.iter().flat_map(|skin| &skin.joints).map(|joint| &joint.1);
        require!(binds.into_iter().all(Affine3A::is_finite), "an inverse bind matrix is not finite");
        let joints = self.skins.iter().flat_map(|skin| &skin.joints).map(|joint| joint.0);
        let animated = self.clips.iter().flat_map(|clip| &clip.channels).map(|channel| channel.node);
        let joined = self.joints.iter().flat_map(|joint| joint.nodes);
        joints.chain(animated).chain(joined).try_for_each(|node| exists("node", Some(node as usize), count))?;
        for (at, clip) in self.clips.iter().enumerate() {
            require!(
                clip.channels.is_sorted_by_key(|channel| channel.node),
                "the channels of animation {at} are not in order of node"
            );
            clip.duration
                .not_negative("a duration")
                .and(clip.channels.iter().try_for_each(|channel| channel.check()))
                .within(|| format!("animation {at}"))?;
        }
        for joint in &self.joints {
            let node = joint.nodes[0] as usize;
            joint.desc.clone().checked().within(|| format!("the joint of {}", self.describe(node)))?;
        }
        Ok(())
    }

    /// For each node, the nearest at or above it that one of the clips moves.
    fn moved_by(&self, clips: &[Clip]) -> Vec<Option<usize>> {
        let mut moved = vec![false; self.nodes.len()];
        let channels =
            clips.iter().flat_map(|clip| &clip.channels).filter(|channel| channel.property != Property::Weights);
        channels.for_each(|channel| moved[channel.node as usize] = true);
        self.nearest(|at| moved[at])
    }

    /// An animated collider needs a kinematic body to push things with, and a joined static one needs a static body,
    /// so that it does not collide with what it is joined to.
    pub(crate) fn add_followers(&mut self) {
        let follower = |desc| SceneBody { desc, follows: true, ..SceneBody::default() };
        let (bodies, moved) = (self.nearest(|at| self.nodes[at].body.is_some()), self.moved_by(&self.clips));
        let joined: Vec<usize> = self.joints.iter().flat_map(|joint| joint.nodes).map(|node| node as usize).collect();
        let solid: Vec<usize> = (0..self.nodes.len()).filter(|&at| !self.nodes[at].colliders.is_empty()).collect();
        for mover in solid.iter().chain(&joined).filter(|&&at| bodies[at].is_none()).filter_map(|&at| moved[at]) {
            self.nodes[mover].body = Some(follower(BodyDesc::KINEMATIC));
        }
        let (bodies, solid) =
            (self.nearest(|at| self.nodes[at].body.is_some()), self.nearest(|at| !self.nodes[at].colliders.is_empty()));
        for at in joined.into_iter().filter(|&at| bodies[at].is_none()) {
            self.nodes[solid[at].unwrap_or(at)].body = Some(follower(BodyDesc::STATIC));
        }
    }

    /// The nodes whose bodies or colliders a clip moves.
    pub(crate) fn nodes_driven_by(&self, clip: &Clip) -> Vec<u32> {
        let (moved, bodies) =
            (self.moved_by(std::slice::from_ref(clip)), self.nearest(|at| self.nodes[at].body.is_some()));
        let scales = clip.channels.iter().any(|channel| channel.property == Property::Scale);
        let driven = |&at: &usize| match (moved[at], self.nodes[at].body) {
            (Some(mover), Some(body)) => mover == at || body.desc.kind != BodyKind::Dynamic,
            // A collider that is moved or stretched within its body.
            (Some(mover), None) => !self.nodes[at].colliders.is_empty() && (scales || Some(mover) > bodies[at]),
            (None, _) => false,
        };
        (0..self.nodes.len()).filter(driven).map(|at| at as u32).collect()
    }
}

fn describe(node: &SceneNode, at: usize) -> String {
    let index = node.index.map_or(at, |index| index as usize);
    node.name.as_ref().map_or(format!("node {index}"), |name| format!("node {index} {name:?}"))
}
