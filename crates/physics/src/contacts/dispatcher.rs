//! Sends each pair of convex pieces to Ridge's contact generation first, and everything else to Parry's.

use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::math::Pose;
use rapier3d::parry::query::details::{self, NormalConstraints};
use rapier3d::parry::query::{self, ContactManifoldsWorkspace, DefaultQueryDispatcher, Unsupported};
use rapier3d::parry::query::{NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher};
use rapier3d::parry::shape::Shape;
use ridge_data::Vec3;

use super::face_contact;
use crate::pair_tests::CONTACT_GAP;

pub(crate) struct ContactDispatcher;

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for ContactDispatcher {
    /// Parry's own version would send the pieces of a mesh or a compound back to itself.
    fn contact_manifolds(
        &self,
        pos12: &Pose,
        shape1: &dyn Shape,
        shape2: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        if shape1.is_convex() && shape2.is_convex() {
            manifolds.resize_with(1, ContactManifold::new);
            return self.contact_manifold_convex_convex(
                pos12,
                shape1,
                shape2,
                None,
                None,
                prediction,
                &mut manifolds[0],
            );
        }
        let flipped = shape1.is_convex();
        let (pose, pieces, convex) = if flipped { (pos12.inverse(), shape2, shape1) } else { (*pos12, shape1, shape2) };
        if !convex.is_convex() {
            return DefaultQueryDispatcher.contact_manifolds(pos12, shape1, shape2, prediction, manifolds, workspace);
        }
        if let Some(mesh) = pieces.as_trimesh() {
            details::contact_manifolds_trimesh_shape(
                self, &pose, mesh, convex, prediction, manifolds, workspace, flipped,
            );
        } else if let Some(field) = pieces.as_heightfield() {
            details::contact_manifolds_heightfield_shape(
                self, &pose, field, convex, prediction, manifolds, workspace, flipped,
            );
        } else {
            let composite = pieces.as_composite_shape().ok_or(Unsupported)?;
            details::contact_manifolds_composite_shape_shape(
                self, &pose, composite, convex, prediction, manifolds, workspace, flipped,
            );
        }
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pos12: &Pose,
        shape1: &dyn Shape,
        shape2: &dyn Shape,
        constraints1: Option<&dyn NormalConstraints>,
        constraints2: Option<&dyn NormalConstraints>,
        prediction: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        if face_contact::generate(pos12, [shape1, shape2], [constraints1, constraints2], prediction, manifold) {
            return Ok(());
        }
        DefaultQueryDispatcher.contact_manifold_convex_convex(
            pos12,
            shape1,
            shape2,
            constraints1,
            constraints2,
            prediction,
            manifold,
        )
    }
}

/// Implements queries by calling Parry's.
macro_rules! forward_to_parry {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {
        $(fn $name(&self, $($argument: $type),*) -> Result<$result, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        })+
    };
}

impl QueryDispatcher for ContactDispatcher {
    forward_to_parry! {
        fn intersection_test(pos12: &Pose, a: &dyn Shape, b: &dyn Shape) -> query::ShapeIntersection;
        fn distance(pos12: &Pose, a: &dyn Shape, b: &dyn Shape) -> query::ShapeDistance;
        fn contact(pos12: &Pose, a: &dyn Shape, b: &dyn Shape, prediction: f32) -> Option<query::Contact>;
        fn closest_points(pos12: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f32) -> query::ClosestPoints;
        fn cast_shapes(pos12: &Pose, velocity: Vec3, a: &dyn Shape, b: &dyn Shape, options: query::ShapeCastOptions)
            -> Option<query::ShapeCastHit>;
    }

    /// Rapier sweeps cylinders and cones with this, and stops a body at each hit. On triangles Parry also finds hits in
    /// thin air, where the body would then hang, and on the next triangle of the floor that it rolls on.
    fn cast_shapes_nonlinear(
        &self,
        motion1: &NonlinearRigidMotion,
        shape1: &dyn Shape,
        motion2: &NonlinearRigidMotion,
        shape2: &dyn Shape,
        start: f32,
        end: f32,
        stop_at_penetration: bool,
    ) -> Result<Option<query::ShapeCastHit>, Unsupported> {
        let hit = DefaultQueryDispatcher.cast_shapes_nonlinear(
            motion1,
            shape1,
            motion2,
            shape2,
            start,
            end,
            stop_at_penetration,
        )?;
        let is_on_triangles = shape2.as_trimesh().is_some() || shape2.as_heightfield().is_some();
        let Some(time) = hit.map(|hit| hit.time_of_impact).filter(|_| is_on_triangles) else { return Ok(hit) };

        let pose1 = motion1.position_at_time(time);
        let mut manifolds = Vec::new();
        let pos12 = pose1.inv_mul(&motion2.position_at_time(time));
        self.contact_manifolds(&pos12, shape1, shape2, CONTACT_GAP, &mut manifolds, &mut None)?;
        let travel = pose1.rotation.inverse() * (motion1.linvel - motion2.linvel) * (end - time);
        let is_impact = |manifold: &ContactManifold| {
            manifold.points.iter().any(|point| point.dist < CONTACT_GAP)
                && travel.dot(manifold.local_n1) > shape1.ccd_thickness() / 2.0
        };
        Ok(hit.filter(|_| manifolds.iter().any(is_impact)))
    }
}
