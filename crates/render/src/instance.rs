//! The descriptions of instances and of the skeletons that deform them.

use ridge_data::{Affine3A, Invalid, MaterialHandle, MeshHandle, Number, SkeletonHandle, Vec4, require};

/// The most joints, and the most morph weights, in one skeleton.
const MAX_JOINTS: usize = 1 << 16;

/// A mesh and a material, drawn in a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceDesc {
    /// Once this is freed, the instance draws nothing.
    pub mesh: MeshHandle,
    /// Once this is freed, the instance has the default material.
    pub material: MaterialHandle,
    /// From the mesh's space to the world's.
    pub transform: Affine3A,
    /// Linear RGBA that multiplies the base colour.
    pub tint: Vec4,
    /// Once this is freed, the instance is drawn undeformed.
    pub skeleton: Option<SkeletonHandle>,
    /// A hidden instance is neither drawn nor picked, and casts no shadow.
    pub visible: bool,
    /// Blended surfaces, points and lines never do.
    pub casts_shadows: bool,
}

impl InstanceDesc {
    /// At the origin, with every default.
    pub fn new(mesh: MeshHandle, material: MaterialHandle) -> Self {
        Self {
            mesh,
            material,
            transform: Affine3A::IDENTITY,
            tint: Vec4::ONE,
            skeleton: None,
            visible: true,
            casts_shadows: true,
        }
    }
}

/// What deforms instances: joint matrices for a mesh's skin, and weights for its morph targets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SkeletonDesc {
    /// From the mesh's space at rest to the instance's. A joint that a mesh names and this lacks is the last one.
    pub joints: Vec<Affine3A>,
    /// A weight that this lacks is zero.
    pub weights: Vec<f32>,
}

impl SkeletonDesc {
    pub(crate) fn check(&self) -> Result<(), Invalid> {
        let joints = self.joints.len();
        let weights = self.weights.len();
        require!(
            joints.max(weights) <= MAX_JOINTS,
            OverLimit,
            "a skeleton has {joints} joints and {weights} weights, and the limit is {MAX_JOINTS} of each"
        );
        self.weights.finite("a morph weight")?;
        self.joints.iter().try_for_each(check_matrix)
    }
}

#[inline]
pub(crate) fn check_matrix(matrix: &Affine3A) -> Result<(), Invalid> {
    matrix.to_cols_array().within(-1e18..=1e18, "a number in a transform")
}
