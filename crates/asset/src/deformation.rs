//! Where morph targets and skins put a mesh's vertices in a scene at rest. It is what the vertex shader draws.

use ridge_data::{Affine3A, Mat3, MeshDesc, ShapeDesc, Transform, Vec3};
use serde::Serialize;

use crate::scene::Scene;

/// The morph weights and joint matrices of one node's mesh. By default there are none.
#[derive(Default, Serialize)]
pub(crate) struct Deformation {
    /// The index and weight of each morph target whose weight is not zero.
    morphs: Vec<(usize, f32)>,
    /// For each joint, the matrix from the mesh's space to its node's.
    joints: Vec<Affine3A>,
}

impl Deformation {
    pub fn from_weights(weights: &[f32]) -> Self {
        let morphs = weights.iter().copied().enumerate().filter(|&(_, weight)| weight != 0.0).collect();
        Self { morphs, joints: Vec::new() }
    }

    /// Roughly the words that it takes to store this and apply it to a number of vertices.
    pub fn cost(&self, vertices: usize) -> usize {
        self.morphs.len().saturating_mul(vertices).saturating_add(16 * self.joints.len())
    }

    /// A vertex in its node's space.
    pub fn position(&self, mesh: &MeshDesc, vertex: usize) -> Vec3 {
        let mut position = mesh.positions[vertex];
        for &(target, weight) in &self.morphs {
            if let Some(&offset) = mesh.targets.get(target).and_then(|target| target.positions.get(vertex)) {
                position += weight * offset;
            }
        }
        let Some(last_joint) = self.joints.len().checked_sub(1) else { return position };
        let mut sum = Vec3::ZERO;
        let mut total_weight = 0.0;
        for (joint, weight) in mesh.influences(vertex) {
            sum += weight * self.joints[usize::from(joint).min(last_joint)].transform_point3(position);
            total_weight += weight;
        }
        if total_weight > 0.0 { sum / total_weight } else { position }
    }
}

/// Where a scene's nodes are at rest, in the scene's space.
pub(crate) struct RestPose {
    pub placements: Vec<Transform>,
    /// The same with any shear. Only joints need these, so a scene with no skin has none.
    matrices: Vec<Affine3A>,
}

impl RestPose {
    pub fn of(scene: &Scene) -> Self {
        let matrices = if scene.skins.is_empty() { Vec::new() } else { scene.matrices() };
        Self { placements: scene.placements(), matrices }
    }

    /// A skinned mesh is where its joints put it, whatever its own node's transform is, so that transform is undone.
    pub fn deformation(&self, scene: &Scene, node: usize) -> Deformation {
        let mut deformation = Deformation::from_weights(&scene.nodes[node].weights);
        let Some(skin) = scene.nodes[node].skin else { return deformation };
        let placement = self.placements[node];
        let collider_scale = ShapeDesc::usable_scale(placement.scale).unwrap_or(Vec3::ONE);
        let stretch = placement.shear_of(&self.matrices[node]) * Mat3::from_diagonal(collider_scale);
        let scene_to_node = (placement.pose().matrix() * Affine3A::from_mat3(stretch)).inverse();
        for &(joint, inverse_bind_matrix) in &scene.skins[skin].joints {
            deformation.joints.push(scene_to_node * self.matrices[joint as usize] * inverse_bind_matrix);
        }
        // A skin that moves nothing, but for rounding, leaves the mesh's exact vertices for colliders to share.
        if deformation.joints.iter().all(|joint| joint.abs_diff_eq(Affine3A::IDENTITY, 1e-5)) {
            deformation.joints.clear();
        }
        deformation
    }
}
