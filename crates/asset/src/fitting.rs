//! Colliders made from the meshes that are drawn.

use std::collections::BTreeMap;

use ridge_data::{Affine3A, ColliderDesc, ContentHash, ShapeDesc, Vec3};
use ridge_physics::Geometry;
use serde::{Deserialize, Serialize};

use crate::allowance::Allowance;
use crate::error::{Context, Result};
use crate::{Primitive, Scene, SceneCollider};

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
#[derive(Default)]
pub(crate) struct Built(BTreeMap<ContentHash, Geometry>);

impl Built {
    /// `makings` is all that the shape follows from. It is asked for only if it is new at this scale.
    pub fn get(
        &mut self,
        makings: &impl Serialize,
        scale: Vec3,
        allowance: &Allowance,
        shape: impl FnOnce() -> Result<ShapeDesc>,
    ) -> Result<Geometry> {
        let key = ContentHash::of(&(makings, scale));
        if let Some(geometry) = self.0.get(&key) {
            return Ok(geometry.clone());
        }
        let shape = shape()?.scaled(scale);
        // What Parry builds on them is many times their own size.
        allowance.spend(match &shape {
            ShapeDesc::Mesh { triangles, .. } => 40 * triangles.len(),
            ShapeDesc::Hull { points } => 8 * points.len(),
            _ => 0,
        })?;
        Ok(self.0.entry(key).or_insert(Geometry::new(shape)?).clone())
    }
}

/// One shape from primitives in their places.
pub(crate) fn merge<'a>(
    parts: impl IntoIterator<Item = (&'a Primitive, Affine3A)>,
    fit: Fit,
    allowance: &Allowance,
) -> Result<ShapeDesc> {
    let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
    for (Primitive { mesh, .. }, matrix) in parts {
        allowance.spend(mesh.index_count() + 3 * mesh.positions.len())?;
        // Primitives may share one long list of vertices; only those in use belong to the shape.
        let mut places = vec![None; mesh.positions.len()];
        let mut place = |corner: u32| {
            *places[corner as usize].get_or_insert_with(|| {
                vertices.push(matrix.transform_point3(mesh.positions[corner as usize]));
                vertices.len() as u32 - 1
            })
        };
        triangles.extend(mesh.triangles().map(|triangle| triangle.map(&mut place)));
        (3 * mesh.triangles().len()..mesh.index_count()).for_each(|loose| _ = place(mesh.index(loose)));
    }
    Ok(match fit {
        Fit::Mesh => ShapeDesc::Mesh { vertices, triangles },
        Fit::Hull => ShapeDesc::Hull { points: vertices },
    })
}

impl Scene {
    /// Gives each of these nodes a collider from its own triangles, if it has any. Equal ones share a geometry.
    pub(crate) fn fit_colliders(&mut self, nodes: &[(usize, Fit)], allowance: &Allowance) -> Result<()> {
        let (placements, mut built) = (if nodes.is_empty() { Vec::new() } else { self.placements() }, Built::default());
        for &(place, fit) in nodes {
            let solid = |mesh: usize| self.meshes[mesh].iter().filter(|part| part.mesh.triangles().len() > 0);
            let Some(mesh) = self.nodes[place].mesh.filter(|&mesh| solid(mesh).next().is_some()) else { continue };
            let collider = SceneCollider::new(placements[place].scale, ColliderDesc::default(), |scale| {
                built.get(&(mesh, fit), scale, allowance, || {
                    merge(solid(mesh).map(|part| (part, Affine3A::IDENTITY)), fit, allowance)
                })
            });
            let collider = collider.within(|| self.describe(place))?;
            self.nodes[place].colliders.push(collider);
        }
        Ok(())
    }
}
