//! The plain data of a scene: its nodes and what they refer to.

use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{Affine3A, BodyDesc, Bounds, CameraDesc, Clip, ColliderDesc, JointDesc, LightDesc, MaterialDesc};
use ridge_data::{LookChannel, LookSubject, MeshDesc, NavMeshDesc, Panorama, ShapeDesc, TextureDesc, Transform, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::node_data::NodeData;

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
    /// It is spawned hidden, which hides all that is under it too.
    pub hidden: bool,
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

/// All that a file describes. Nodes are named by their index in `nodes`, where a parent comes before its children.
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
    /// What the clips do to looks, in [order](LookChannel::order).
    pub look_channels: Vec<LookChannel>,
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
        self.accumulate(|parent: Option<Transform>, node| match parent {
            Some(parent) => parent.compose(node.transform),
            None => node.transform,
        })
    }

    /// The look channels of one clip.
    pub fn look_channels_in(&self, clip: usize) -> &[LookChannel] {
        equal_range(&self.look_channels, clip, |channel| channel.clip)
    }

    /// The look channels that one clip has for one node or material, in the order in which they apply.
    pub fn look_channels_of(&self, clip: usize, subject: LookSubject) -> &[LookChannel] {
        equal_range(&self.look_channels, (clip, subject), |channel| (channel.clip, channel.subject))
    }

    /// The nodes that are spawned [hidden](SceneNode::hidden).
    pub(crate) fn hidden_nodes(&self) -> Vec<u32> {
        (0..).zip(&self.nodes).filter(|(_, node)| node.hidden).map(|(index, _)| index).collect()
    }

    /// The number of triangles drawn. A mesh counts once for each node that has it.
    pub fn triangles(&self) -> u64 {
        let triangles = |primitive: &Primitive| primitive.mesh.triangles().len() as u64;
        let counts: Vec<u64> = self.meshes.iter().map(|mesh| mesh.iter().map(triangles).sum()).collect();
        self.nodes.iter().filter_map(|node| node.mesh).map(|mesh| counts[mesh]).sum()
    }

    /// The box round every vertex in use, at rest and undeformed.
    pub fn bounds(&self) -> Option<Bounds> {
        let matrices = self.matrices();
        let mut meshes = BTreeMap::new();
        let mut total: Option<Bounds> = None;
        for (node, matrix) in self.nodes.iter().zip(matrices) {
            let Some(mesh) = node.mesh else { continue };
            for Primitive { mesh, .. } in &self.meshes[mesh] {
                let (local_bounds, points) = meshes.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
                    let points = mesh.positions_in_use();
                    (Bounds::of(points.iter().copied()), points)
                });
                let Some(local_bounds) = local_bounds else { continue };
                // Most copies of a mesh lie well within the box so far, and their vertices need not be transformed.
                if total.is_some_and(|total| total.union(local_bounds.transformed(&matrix)) == total) {
                    continue;
                }
                if let Some(exact) = Bounds::of(points.iter().map(|&point| matrix.transform_point3(point))) {
                    total = Some(total.map_or(exact, |total| total.union(exact)));
                }
            }
        }
        total
    }

    /// Whether it has anything to show.
    pub fn has_looks(&self) -> bool {
        self.nodes.iter().any(|node| node.mesh.is_some() || node.light.is_some() || node.camera.is_some())
    }

    /// A node's index in the file and its name, for messages.
    pub fn describe(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let file_index = node.index.map_or(index, |file_index| file_index as usize);
        match &node.name {
            Some(name) => format!("node {file_index} {name:?}"),
            None => format!("node {file_index}"),
        }
    }

    /// The geometry of each collider.
    pub fn geometries(&self) -> impl Iterator<Item = &Geometry> {
        self.nodes.iter().flat_map(|node| &node.colliders).map(|collider| &collider.geometry)
    }

    /// A value for each node, from that of its parent.
    pub fn accumulate<T: Copy>(&self, mut step: impl FnMut(Option<T>, &SceneNode) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let parent_value = node.parent.map(|parent| values[parent as usize]);
            values.push(step(parent_value, node));
        }
        values
    }

    /// [`Scene::placements`] as matrices, which keep any shear.
    pub(crate) fn matrices(&self) -> Vec<Affine3A> {
        self.accumulate(|parent, node| parent.unwrap_or(Affine3A::IDENTITY) * node.transform.matrix())
    }

    /// How many instances an imported node has. They come right after it, and are the only nodes not in the file.
    pub(crate) fn instance_count(&self, node: usize) -> usize {
        self.nodes[node + 1..].iter().take_while(|next| next.index.is_none()).count()
    }

    /// A node and then each of its ancestors, up to its root.
    pub fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent.map(|parent| parent as usize))
    }
}

/// The items that have a key, in a list that is sorted by it.
fn equal_range<T, K: Ord>(items: &[T], wanted: K, key: impl Fn(&T) -> K) -> &[T] {
    let start = items.partition_point(|item| key(item) < wanted);
    let end = items.partition_point(|item| key(item) <= wanted);
    &items[start..end]
}
