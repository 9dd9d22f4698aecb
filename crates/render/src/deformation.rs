//! The part of a mesh that the vertex shader reads from a storage buffer: morph targets, and the second set of joints.
//!
//! A device need take only eight vertex buffers, and a mesh's other attributes use them all.

use ridge_data::MeshDesc;

/// Four joints and their four weights.
const FLOATS_PER_JOINT_SET: usize = 8;

/// What a mesh's deformation buffer holds. A pipeline has code only for that.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct DeformationLayout {
    pub morph_targets: bool,
    pub morph_tangents: bool,
    pub second_joints: bool,
}

impl DeformationLayout {
    pub fn of(desc: &MeshDesc) -> Self {
        Self {
            morph_targets: !desc.targets.is_empty(),
            morph_tangents: desc.targets.iter().any(|target| !target.tangents.is_empty()),
            second_joints: !desc.second_joints.is_empty(),
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// The floats that each vertex takes, in a mesh with this many morph targets.
    pub fn floats_per_vertex(self, targets: usize) -> usize {
        let per_target = if self.morph_tangents { 9 } else { 6 };
        targets * per_target + if self.second_joints { FLOATS_PER_JOINT_SET } else { 0 }
    }

    /// `Deformation::numbers` of `vertex.wgsl`.
    pub fn pack(self, desc: &MeshDesc) -> Vec<f32> {
        let vertices = desc.positions.len();
        let mut numbers = Vec::with_capacity(vertices * self.floats_per_vertex(desc.targets.len()));
        for target in &desc.targets {
            let lists = [&target.positions, &target.normals, &target.tangents];
            let lists = if self.morph_tangents { &lists[..] } else { &lists[..2] };
            for vertex in 0..vertices {
                for offsets in lists {
                    numbers.extend(offsets.get(vertex).copied().unwrap_or_default().to_array());
                }
            }
        }
        for (joints, weights) in desc.second_joints.iter().zip(&desc.second_weights) {
            numbers.extend(joints.map(f32::from));
            numbers.extend(weights.to_array());
        }
        numbers
    }
}
