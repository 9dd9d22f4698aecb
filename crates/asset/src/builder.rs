//! Making a template in code.

use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{BodyDesc, ColliderDesc, ContentHash, Invalid, MaterialDesc, MeshDesc, ShapeDesc, Transform};
use ridge_physics::Geometry;

use crate::budget::MemoryBudget;
use crate::error::Result;
use crate::fitting::GeometryCache;
use crate::scene::{Primitive, Scene, SceneBody, SceneCollider, SceneNode};
use crate::template::Template;

/// Makes a [`Template`] in code, with no file. Each call adds to the node that was begun last.
///
/// ```
/// use ridge_asset::SceneBuilder;
/// use ridge_data::{BodyDesc, MaterialDesc, ShapeDesc, Vec3};
///
/// let ball = SceneBuilder::new("ball")
///     .node("Ball", Vec3::ZERO)
///     .solid(ShapeDesc::Sphere { radius: 0.2 }, MaterialDesc::color(0.8, 0.1, 0.1))
///     .body(BodyDesc { mass: Some(5.0), ..Default::default() })
///     .build()?;
/// # Ok::<(), ridge_data::Invalid>(())
/// ```
#[derive(Default)]
pub struct SceneBuilder {
    scene: Scene,
    /// Nodes that are given equal meshes and materials share them, and so are drawn together.
    meshes: BTreeMap<ContentHash, Arc<MeshDesc>>,
    /// An index into the scene's meshes, by the hash of a mesh and the index of a material.
    mesh_indices: BTreeMap<(ContentHash, usize), usize>,
    material_indices: BTreeMap<ContentHash, usize>,
    /// The latest node of each name, among the first `indexed_nodes`.
    nodes_by_name: BTreeMap<Arc<str>, usize>,
    indexed_nodes: usize,
    colliders: Vec<PendingCollider>,
    first_error: Option<Invalid>,
}

/// A collider whose geometry cannot be built until its node's scale is final.
struct PendingCollider {
    node: usize,
    shape: ShapeDesc,
    desc: ColliderDesc,
}

impl SceneBuilder {
    /// An empty scene.
    pub fn new(name: &str) -> Self {
        Self { scene: Scene { name: name.into(), ..Scene::default() }, ..Self::default() }
    }

    /// Begins a node with no parent.
    pub fn node(&mut self, name: &str, transform: impl Into<Transform>) -> &mut Self {
        self.scene.nodes.push(SceneNode {
            name: Some(name.into()),
            transform: transform.into(),
            ..SceneNode::default()
        });
        self
    }

    /// Puts the node under the latest earlier one of this name.
    pub fn under(&mut self, parent: &str) -> &mut Self {
        let earlier_nodes = self.scene.nodes.len().saturating_sub(1);
        for index in self.indexed_nodes..earlier_nodes {
            if let Some(name) = &self.scene.nodes[index].name {
                self.nodes_by_name.insert(name.clone(), index);
            }
        }
        self.indexed_nodes = earlier_nodes;
        let Some(&index) = self.nodes_by_name.get(parent) else {
            return self.fail(Invalid::not_found(format!("no earlier node is named {parent:?}")));
        };
        self.current().parent = Some(index as u32);
        self
    }

    /// Draws a mesh at the node.
    pub fn mesh(&mut self, mesh: MeshDesc, material: MaterialDesc<usize>) -> &mut Self {
        let material_hash = ContentHash::of(&(&material, material.shader, material.parameters));
        let material = *self.material_indices.entry(material_hash).or_insert_with(|| {
            self.scene.materials.push(material);
            self.scene.materials.len() - 1
        });
        let mesh_hash = ContentHash::of(&mesh);
        let index = *self.mesh_indices.entry((mesh_hash, material)).or_insert_with(|| {
            let mesh = self.meshes.entry(mesh_hash).or_insert_with(|| mesh.into()).clone();
            self.scene.meshes.push(vec![Primitive { mesh, material }]);
            self.scene.meshes.len() - 1
        });
        self.current().mesh = Some(index);
        self
    }

    /// Gives the node a collider, which is static unless the node or one above it has a body.
    pub fn collider(&mut self, shape: ShapeDesc, desc: ColliderDesc) -> &mut Self {
        self.current();
        self.colliders.push(PendingCollider { node: self.scene.nodes.len() - 1, shape, desc });
        self
    }

    /// Gives the node a default collider, and a mesh that looks like it.
    ///
    /// For a height field the mesh is empty, and stands for the collider: a view draws that as it is at the time.
    pub fn solid(&mut self, shape: ShapeDesc, material: MaterialDesc<usize>) -> &mut Self {
        if shape.height_field().is_some() {
            return self.mesh(MeshDesc::default(), material).collider(shape, ColliderDesc::default());
        }
        match Geometry::new(shape.clone()) {
            Ok(geometry) => self.mesh(geometry.mesh(), material).collider(shape, ColliderDesc::default()),
            Err(cause) => self.fail(cause),
        }
    }

    /// Gives the node a body.
    pub fn body(&mut self, desc: BodyDesc) -> &mut Self {
        self.current().body = Some(SceneBody { desc, ..SceneBody::default() });
        self
    }

    /// The node, to set what has no call here, such as a light.
    pub fn current(&mut self) -> &mut SceneNode {
        if self.scene.nodes.is_empty() {
            self.scene.nodes.push(SceneNode::default());
        }
        self.scene.nodes.last_mut().expect("one was just added")
    }

    /// The scene so far, to add textures, clips or joints to.
    pub fn scene(&mut self) -> &mut Scene {
        &mut self.scene
    }

    /// Makes the template, or reports the first mistake, and leaves the builder empty.
    pub fn build(&mut self) -> Result<Template, Invalid> {
        let Self { mut scene, colliders, first_error, .. } = std::mem::take(self);
        if let Some(error) = first_error {
            return Err(error);
        }
        scene.check()?;
        let placements = scene.placements();
        let budget = MemoryBudget::unlimited();
        let mut geometries = GeometryCache::new(&budget);
        for PendingCollider { node, shape, desc } in colliders {
            shape.check()?;
            let build = |scale| geometries.get_or_build(&shape, scale, || Ok(shape.clone()));
            let collider = SceneCollider::new(placements[node].scale, desc, build)?;
            scene.nodes[node].colliders.push(collider);
        }
        Template::new(scene)
    }

    /// Keeps the first mistake for [`SceneBuilder::build`] to report.
    fn fail(&mut self, error: Invalid) -> &mut Self {
        self.first_error.get_or_insert(error);
        self
    }
}
