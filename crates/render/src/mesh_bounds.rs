//! Bounding a skinned or morphed mesh in any pose, without visiting its vertices.

use ridge_data::{Bounds, MeshDesc, Vec3};

use crate::instance::SkeletonDesc;
use crate::mesh::EditableMesh;

#[derive(Clone, PartialEq)]
pub(crate) struct PosableBounds {
    rest: Option<Bounds>,
    /// For each joint, the box round the vertices that it moves.
    joints: Vec<Option<Bounds>>,
    /// For each morph target, the box round its offsets and zero.
    morph_offsets: Vec<Bounds>,
}

impl PosableBounds {
    pub fn of(mesh: &EditableMesh) -> Self {
        let targets = mesh.desc.targets.iter();
        let morph_offsets =
            targets.filter_map(|target| Bounds::of(target.positions.iter().copied().chain([Vec3::ZERO]))).collect();
        Self { rest: mesh.bounds(), joints: joint_bounds(&mesh.desc), morph_offsets }
    }

    /// The box in the mesh's space, or `None` if it has no vertices.
    #[inline]
    pub fn posed(&self, skeleton: Option<&SkeletonDesc>) -> Option<Bounds> {
        let Some(SkeletonDesc { joints: matrices, weights }) = skeleton else { return self.rest };
        // A skinned vertex is a mean of where its joints would each put it, so it lies within their boxes' union.
        let posed_joints = self.joints.iter().enumerate().filter_map(|(joint, bounds)| {
            let matrix = matrices.get(joint).or(matrices.last())?;
            Some(self.morphed((*bounds)?, weights).transformed(matrix))
        });
        posed_joints.reduce(Bounds::union).or_else(|| Some(self.morphed(self.rest?, weights)))
    }

    fn morphed(&self, mut bounds: Bounds, weights: &[f32]) -> Bounds {
        for (offsets, &weight) in self.morph_offsets.iter().zip(weights) {
            // A negative weight swaps the two corners.
            let from_min = offsets.min * weight;
            let from_max = offsets.max * weight;
            bounds.min += from_min.min(from_max);
            bounds.max += from_min.max(from_max);
        }
        bounds
    }
}

fn joint_bounds(desc: &MeshDesc) -> Vec<Option<Bounds>> {
    let mut bounds: Vec<Option<Bounds>> = Vec::new();
    for (vertex, &position) in desc.positions.iter().enumerate().take(desc.joints.len()) {
        let point = Bounds::around(position, Vec3::ZERO);
        for (joint, _) in desc.influences(vertex) {
            let joint = usize::from(joint);
            if bounds.len() <= joint {
                bounds.resize(joint + 1, None);
            }
            bounds[joint] = Some(bounds[joint].map_or(point, |old| old.union(point)));
        }
    }
    bounds
}
