use std::collections::BTreeMap;
use std::sync::Arc;

use ridge_data::{BodyDesc, ColliderDesc, ContentHash, Invalid, MaterialDesc, MeshDesc, ShapeDesc, Transform};
use ridge_physics::Geometry;

use crate::allowance::Allowance;
use crate::error::Result;
use crate::fitting::Built;
use crate::{Primitive, Scene, SceneBody, SceneCollider, SceneNode, Template};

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
    models: BTreeMap<(ContentHash, usize), usize>,
    materials: BTreeMap<ContentHash, usize>,
    /// The latest node of each name, among so many.
    names: (BTreeMap<Arc<str>, usize>, usize),
    shapes: Vec<(usize, ShapeDesc, ColliderDesc)>,
    error: Option<Invalid>,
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
        let ((names, known), earlier) = (&mut self.names, self.scene.nodes.len().saturating_sub(1));
        let new = std::mem::replace(known, earlier)..earlier;
        names.extend(new.filter_map(|at| Some((self.scene.nodes[at].name.clone()?, at))));
        match names.get(parent).copied() {
            Some(parent) => self.current().parent = Some(parent as u32),
            None => self.error = self.error.take().or(Some(Invalid(format!("no earlier node is named {parent:?}")))),
        }
        self
    }

    /// Draws a mesh at the node.
    pub fn mesh(&mut self, mesh: MeshDesc, material: MaterialDesc<usize>) -> &mut Self {
        let (materials, hash) = (&mut self.scene.materials, ContentHash::of(&mesh));
        let material = *self
            .materials
            .entry(ContentHash::of(&(&material, material.shader, material.parameters)))
            .or_insert_with(|| {
                materials.push(material);
                materials.len() - 1
            });
        let model = *self.models.entry((hash, material)).or_insert_with(|| {
            let mesh = self.meshes.entry(hash).or_insert_with(|| mesh.into()).clone();
            self.scene.meshes.push(vec![Primitive { mesh, material }]);
            self.scene.meshes.len() - 1
        });
        self.current().mesh = Some(model);
        self
    }

    /// Gives the node a collider, which is static unless the node or one above it has a body.
    pub fn collider(&mut self, shape: ShapeDesc, desc: ColliderDesc) -> &mut Self {
        self.current();
        self.shapes.push((self.scene.nodes.len() - 1, shape, desc));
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
            Err(cause) => {
                self.error.get_or_insert(cause);
                self
            }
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
        let Self { mut scene, shapes, error, .. } = std::mem::take(self);
        error.map_or(Ok(()), Err).and(scene.check())?;
        let (placements, mut built) = (scene.placements(), Built::default());
        for (node, shape, desc) in shapes {
            shape.check()?;
            let allowance = Allowance::for_bytes(usize::MAX);
            let geometry = |scale| built.get(&shape, scale, &allowance, || Ok(shape.clone()));
            let collider = SceneCollider::new(placements[node].scale, desc, geometry)?;
            scene.nodes[node].colliders.push(collider);
        }
        Template::new(scene)
    }
}
