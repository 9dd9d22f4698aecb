//! Where Rapier asks Ridge for the contacts of a pair of colliders.

use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::math::Pose;
use rapier3d::parry::query::details::NormalConstraints;
use rapier3d::parry::query::{self, ContactManifoldsWorkspace, DefaultQueryDispatcher, Unsupported};
use rapier3d::parry::query::{NonlinearRigidMotion, PersistentQueryDispatcher, QueryDispatcher};
use rapier3d::parry::shape::Shape;
use ridge_data::Vec3;
use rustc_hash::FxHashMap;

use super::loads::{LoadFrame, PatchLoads};
use super::{face_contact, patches, seams};
use crate::geometry::ColliderShape;
use crate::touches::{ColliderPair, in_slot_order};

/// It serves for one step.
pub(crate) struct ContactDispatcher {
    /// The loads of the pairs that are new to the solver and have touched before, by their colliders in slot order.
    pub carried_loads: FxHashMap<ColliderPair, PatchLoads>,
    pub substep_length: f32,
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for ContactDispatcher {
    fn contact_manifolds(
        &self,
        pos12: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        _: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let first: &ColliderShape = first.as_shape().ok_or(Unsupported)?;
        let second: &ColliderShape = second.as_shape().ok_or(Unsupported)?;
        // Rapier's own groups know nothing of strict masks.
        if !first.desc.meets(&second.desc) {
            return Ok(());
        }
        let frame =
            LoadFrame { is_first_carried: first.carries_loads_with(second), substep_length: self.substep_length };

        let mut loads = PatchLoads::new();
        if first.inner().is_convex() && second.inner().is_convex() {
            // These points keep their own impulses, since they are known by the features that make them.
            manifolds.resize_with(1, ContactManifold::new);
            let shapes = [first.inner(), second.inner()];
            face_contact::convex_manifold(pos12, shapes, [None, None], prediction, &mut manifolds[0]);
        } else {
            loads = frame.read(manifolds);
            merge_patches(pos12, [first, second], prediction, manifolds);
        }
        let carried = self.carried_loads.get(&in_slot_order([first.collider, second.collider]));
        if let Some(carried) = carried {
            frame.restore_points(carried, [first.inner(), second.inner()], pos12, manifolds);
        }
        let reach = first.radius.min(second.radius) / 2.0;
        frame.write(carried.unwrap_or(&loads), reach, manifolds);
        Ok(())
    }

    fn contact_manifold_convex_convex(
        &self,
        pos12: &Pose,
        first: &dyn Shape,
        second: &dyn Shape,
        first_constraints: Option<&dyn NormalConstraints>,
        second_constraints: Option<&dyn NormalConstraints>,
        prediction: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        face_contact::convex_manifold(
            pos12,
            [first, second],
            [first_constraints, second_constraints],
            prediction,
            manifold,
        );
        Ok(())
    }
}

/// Makes the manifolds of two shapes of which one has many pieces.
fn merge_patches(
    pos12: &Pose,
    [first, second]: [&ColliderShape; 2],
    prediction: f32,
    manifolds: &mut Vec<ContactManifold>,
) {
    let flipped = first.radius < second.radius;
    let (pose, larger, smaller) = if flipped { (pos12.inverse(), second, first) } else { (*pos12, first, second) };
    let mut patches = patches::find(&pose, larger.inner(), smaller.inner(), prediction);
    seams::drop_inner_seams(&mut patches, &larger.geometry, &smaller.geometry, &pose);
    clear_manifolds(manifolds, patches.len());
    for (patch, manifold) in patches.iter().zip(manifolds) {
        patch.write_to(manifold, &pose, flipped);
    }
}

/// Leaves at least `count` manifolds, all with no points. One that the last step solved has to stay for another step,
/// because it holds its own place in Rapier's graph of constraints.
fn clear_manifolds(manifolds: &mut Vec<ContactManifold>, count: usize) {
    let last_solved = manifolds.iter().rposition(|manifold| !manifold.data.solver_contacts.is_empty());
    manifolds.resize_with(count.max(last_solved.map_or(0, |index| index + 1)), ContactManifold::new);
    for manifold in manifolds {
        manifold.points.clear();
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
        fn cast_shapes_nonlinear(
            path_a: &NonlinearRigidMotion, a: &dyn Shape, path_b: &NonlinearRigidMotion, b: &dyn Shape,
            start: f32, end: f32, stop_at_penetration: bool
        ) -> Option<query::ShapeCastHit>;
    }
}
