//! From the world matrices of a skin's joints to an instance's transform and its skeleton.

use crate::{Affine3A, Vec3};

pub(super) struct SkinPose {
    /// The transform of the instances. Their triangles wind the other way if it is a reflection.
    pub frame: Affine3A,
    /// From the mesh's space at rest to that frame.
    pub joints: Vec<Affine3A>,
}

/// A skin goes where its joints are, and its own node only lends it a frame nearby, which keeps the numbers small. So
/// the joints alone say whether it is mirrored. Each of `joints` goes from the mesh's space at rest to the world's, or
/// is `None` if its node has been despawned.
pub(super) fn pose(own_matrix: Option<Affine3A>, joints: Vec<Option<Affine3A>>) -> SkinPose {
    let mut frame = own_matrix.filter(|own| own.inverse().is_finite()).unwrap_or_default();
    let handedness: f32 = joints.iter().flatten().map(|joint| if is_reflection(joint) { -1.0 } else { 1.0 }).sum();
    if is_reflection(&frame) != (handedness < 0.0) {
        frame *= Affine3A::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    }
    let inverse = frame.inverse();
    let joints = joints.into_iter().map(|joint| joint.map_or(Affine3A::IDENTITY, |joint| inverse * joint)).collect();
    SkinPose { frame, joints }
}

fn is_reflection(matrix: &Affine3A) -> bool {
    matrix.matrix3.determinant() < 0.0
}
