//! Mass properties of shapes and their sums. Parry has these, but finds the principal axes by the platform's
//! trigonometry.

use rapier3d::na::Matrix3;
use rapier3d::parry::mass_properties::MassProperties;
use rapier3d::parry::mass_properties::details::{
    tetrahedron_unit_inertia_tensor_wrt_point, trimesh_signed_volume_and_center_of_mass,
};
use rapier3d::parry::shape::{Shape, TypedShape};
use rapier3d::prelude::ColliderBuilder;
use ridge_data::{Mat3, Pose, Quat, Vec3};

use crate::native;

/// The mass properties of a shape at a density of 1.
pub(crate) fn of_shape(shape: &dyn Shape) -> MassProperties {
    match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => of_solid(mesh.vertices(), mesh.indices()),
        TypedShape::Compound(whole) => {
            sum(whole.shapes().iter().map(|(pose, part)| of_shape(&**part).transform_by(pose)))
        }
        _ => shape.mass_properties(1.0),
    }
}

/// Adds up mass properties by the parallel axis theorem.
pub(crate) fn sum(parts: impl Iterator<Item = MassProperties>) -> MassProperties {
    let parts: smallvec::SmallVec<_, 4> = parts.filter(|part| part.mass() > 0.0).collect();
    if parts.len() <= 1 {
        return parts.first().copied().unwrap_or_default();
    }
    let mass: f32 = parts.iter().map(MassProperties::mass).sum();
    let center = parts.iter().map(|part| part.local_com * (part.mass() / mass)).sum::<Vec3>();
    let about_center = |part: &MassProperties| {
        let arm = part.local_com - center;
        let outer = Mat3::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
        part.reconstruct_inertia_matrix() + (Mat3::IDENTITY * arm.length_squared() - outer) * part.mass()
    };
    diagonalise(center, mass, parts.iter().map(about_center).sum())
}

/// The mass properties of a closed mesh at a density of 1.
pub(crate) fn of_solid(vertices: &[Vec3], triangles: &[[u32; 3]]) -> MassProperties {
    let (volume, center) = trimesh_signed_volume_and_center_of_mass(vertices, triangles);
    let tetrahedron_inertia = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| vertices[corner as usize] - center);
        tetrahedron_unit_inertia_tensor_wrt_point(Vec3::ZERO, Vec3::ZERO, a, b, c) * (a.dot(b.cross(c)) / 6.0)
    };
    diagonalise(center, volume.abs(), triangles.iter().map(tetrahedron_inertia).sum::<Mat3>() * volume.signum())
}

/// Finds the principal axes of an inertia tensor. If the numbers have overflowed, the result has no mass.
fn diagonalise(center: Vec3, mass: f32, tensor: Mat3) -> MassProperties {
    let eigen = Matrix3::from_column_slice(&tensor.to_cols_array()).try_symmetric_eigen(f32::EPSILON, 64);
    let Some(eigen) = eigen.filter(|_| tensor.is_finite()) else { return MassProperties::default() };
    let Mat3 { x_axis, y_axis, .. } = Mat3::from_cols_slice(eigen.eigenvectors.as_slice());
    let axes = Quat::from_mat3(&Mat3::from_cols(x_axis, y_axis, x_axis.cross(y_axis))).normalize();
    let moments = Vec3::from_slice(eigen.eigenvalues.as_slice()).max(Vec3::ZERO);
    MassProperties::with_principal_inertia_frame(center, mass, moments, axes)
}

/// Puts a collider on a body so that Rapier keeps the body's mass as it was given.
///
/// Rapier adds each collider's share, by way of that trigonometry, unless the share is nothing, at the body's origin
/// and along its axes, to the last bit. So the share is put there, and the pose is adjusted until no rounding is left.
pub(crate) fn massless_at(collider: ColliderBuilder, pose: Pose) -> ColliderBuilder {
    if pose == Pose::IDENTITY {
        return collider;
    }
    let rotation = exactly_invertible(pose.rotation);
    let origin = rotation.conjugate() * -pose.translation;
    let share = MassProperties::with_principal_inertia_frame(origin, 0.0, Vec3::ZERO, rotation.conjugate());
    collider.position(native::pose(Pose::new(-(rotation * origin), rotation))).mass_properties(share)
}

/// A rotation near this one whose product with its conjugate is exactly the identity. It is within millionths of a
/// radian as a rule, and within 0.0003 when components are close to zero.
fn exactly_invertible(rotation: Quat) -> Quat {
    let residual = |parts: [f32; 4]| Quat::from_array(parts) * Quat::from_array(parts).conjugate();
    for attempt in 0..1 << 20 {
        let mut components = perturbed(rotation, attempt);
        // The residual in y and z is the rounding of xz and of -wz in a larger sum. Chance seldom removes that from a
        // small product, so its smaller factor is moved by just as much.
        const Z: usize = 2;
        for (factor, residual_axis, sign) in [(0, 1, 1.0), (3, 2, -1.0)] {
            let error = sign * residual(components).to_array()[residual_axis];
            let [small, large] = if components[factor].abs() < components[Z].abs() { [factor, Z] } else { [Z, factor] };
            components[small] += if error == 0.0 { 0.0 } else { error / components[large] };
        }
        if residual(components) == Quat::IDENTITY {
            return Quat::from_array(components);
        }
    }
    rotation
}

/// A unit quaternion near a rotation. The offset is pseudo-random, and grows with the attempt.
fn perturbed(rotation: Quat, attempt: u32) -> [f32; 4] {
    const MULTIPLIERS: [u32; 4] = [0x9e37_79b9, 0x6a09_e667, 0xbb67_ae85, 0x3c6e_f373];
    let reach = 2e-7 * (attempt as f32).sqrt();
    let mut components = rotation.to_array();
    for (component, multiplier) in components.iter_mut().zip(MULTIPLIERS) {
        let offset = reach * (multiplier.wrapping_mul(attempt) as i32) as f32 / i32::MAX as f32;
        *component = if component.abs() <= reach { 0.0 } else { *component + offset };
    }
    Quat::from_array(components).normalize().to_array()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collider_in_any_pose_adds_exactly_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        // The numbers are large, small or zero.
        let mut number =
            || (6.0 * random.f32() - 3.0) * random.choice([1.0, 1.0, 1.0, 1e-2, 1e-3, 1e-4, 1e-7, 0.0]).unwrap();
        for _ in 0..20_000 {
            let translation = Vec3::from([(); 3].map(|()| number()));
            let rotation = [(); 4].map(|()| number());
            if rotation == [0.0; 4] {
                continue;
            }
            let pose = Pose::new(translation, Quat::from_array(rotation).normalize());
            let built = massless_at(ColliderBuilder::ball(1.0).density(0.0), pose).build();
            assert_eq!(built.mass_properties().transform_by(built.position()), MassProperties::default(), "{pose:?}");
            assert!(built.position().translation.abs_diff_eq(pose.translation, 1e-5));
            assert!(built.position().rotation.abs_diff_eq(pose.rotation, 1.5e-4), "{pose:?}");
        }
    }
}
