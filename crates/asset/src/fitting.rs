//! Colliders made from the meshes that are drawn.

use std::collections::BTreeMap;

use ridge_data::{Affine3A, ColliderDesc, ContentHash, ShapeDesc, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::budget::MemoryBudget;
use crate::deformation::{Deformation, RestPose};
use crate::error::{Context, Result};
use crate::scene::{Primitive, Scene, SceneCollider};

/// How a collider follows a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// Every triangle: exact, and best for what stands still.
    Mesh,
    /// The convex hull: fast, and best for what moves.
    Hull,
}

/// The geometries of one scene, so that equal colliders share one.
pub(crate) struct GeometryCache<'a> {
    geometries: BTreeMap<ContentHash, Geometry>,
    budget: &'a MemoryBudget,
}

impl<'a> GeometryCache<'a> {
    pub fn new(budget: &'a MemoryBudget) -> Self {
        Self { geometries: BTreeMap::new(), budget }
    }

    /// `key` must determine the shape. `make_shape` is called only for a key that is new at this scale.
    pub fn get_or_build(
        &mut self,
        key: &impl Serialize,
        scale: Vec3,
        make_shape: impl FnOnce() -> Result<ShapeDesc>,
    ) -> Result<Geometry> {
        let key = ContentHash::of(&(key, scale));
        if let Some(geometry) = self.geometries.get(&key) {
            return Ok(geometry.clone());
        }
        let shape = make_shape()?.scaled(scale);
        // The acceleration structures of a mesh or a hull are many times the size of its description.
        self.budget.reserve_words(match &shape {
            ShapeDesc::Mesh { triangles, .. } => 40 * triangles.len(),
            ShapeDesc::Hull { points } => 8 * points.len(),
            _ => 0,
        })?;
        let geometry = Geometry::new(shape)?;
        self.geometries.insert(key, geometry.clone());
        Ok(geometry)
    }
}

/// A mesh of the scene as a part of a collider.
#[derive(Serialize)]
pub(crate) struct PosedMesh {
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    pub deformation: Deformation,
    /// From the space of the mesh's node to the collider's.
    pub matrix: Affine3A,
}

/// One shape from several primitives, each posed as its mesh is.
pub(crate) fn merge_primitives<'a>(
    primitives: impl IntoIterator<Item = (&'a Primitive, &'a PosedMesh)>,
    fit: Fit,
    budget: &MemoryBudget,
) -> Result<ShapeDesc> {
    let mut vertices = Vec::new();
    let mut triangles = Vec::new();
    for (Primitive { mesh, .. }, PosedMesh { deformation, matrix, .. }) in primitives {
        budget.reserve_words(deformation.cost(mesh.positions.len()))?;
        budget.reserve_words(mesh.index_count() + 3 * mesh.positions.len())?;
        // Primitives may share one long list of vertices; only those in use belong to the shape.
        let mut remap = vec![None; mesh.positions.len()];
        let mut add_vertex = |vertex: u32| {
            *remap[vertex as usize].get_or_insert_with(|| {
                vertices.push(matrix.transform_point3(deformation.position(mesh, vertex as usize)));
                vertices.len() as u32 - 1
            })
        };
        triangles.extend(mesh.triangles().map(|triangle| triangle.map(&mut add_vertex)));
        // Vertices in no triangle, such as those of points and lines, still count towards a hull.
        for index in 3 * mesh.triangles().len()..mesh.index_count() {
            add_vertex(mesh.index(index));
        }
    }
    Ok(match fit {
        Fit::Mesh => ShapeDesc::Mesh { vertices, triangles },
        Fit::Hull => ShapeDesc::Hull { points: vertices },
    })
}

impl Scene {
    /// Gives each of these nodes a collider from its own triangles, if it has any, where they are drawn at rest. Equal
    /// colliders share a geometry.
    pub(crate) fn fit_colliders(&mut self, nodes: &[(usize, Fit)], budget: &MemoryBudget) -> Result<()> {
        if nodes.is_empty() {
            return Ok(());
        }
        let rest_pose = RestPose::of(self);
        let mut geometries = GeometryCache::new(budget);
        for &(node, fit) in nodes {
            let Some(mesh) = self.nodes[node].mesh else { continue };
            let has_triangles = |primitive: &&Primitive| primitive.mesh.triangles().len() > 0;
            let mut primitives = self.meshes[mesh].iter().filter(has_triangles).peekable();
            if primitives.peek().is_none() {
                continue;
            }
            let posed = PosedMesh { mesh, deformation: rest_pose.deformation(self, node), matrix: Affine3A::IDENTITY };
            let merge = || merge_primitives(primitives.map(|primitive| (primitive, &posed)), fit, budget);
            let build = |scale| geometries.get_or_build(&(&posed, fit), scale, merge);
            let collider = SceneCollider::new(rest_pose.placements[node].scale, ColliderDesc::default(), build)
                .within(|| self.describe(node))?;
            self.nodes[node].colliders.push(collider);
        }
        Ok(())
    }
}
