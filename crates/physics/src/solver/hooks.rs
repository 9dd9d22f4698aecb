//! Making Rapier follow Ridge's rules of what touches and how. A hook stops Rapier from reusing a pair's contacts,
//! so only the colliders that its own rules would get wrong have one.

use std::sync::{Mutex, PoisonError};

use rapier3d::dynamics::SoftBodyTearEvent;
use rapier3d::prelude::{self as rapier, ActiveHooks, CoefficientCombineRule, Group};
use ridge_data::{BodyKind, ColliderDesc, ColliderHandle, Combine, JointHandle};

use super::user_data;
use crate::geometry::ShapeAdapter;
use crate::objects::Objects;
use crate::rows::Collider;
use crate::touches::ColliderPair;

/// A solid collider as Rapier takes it, but for its pose.
pub(super) fn collider_builder(handle: ColliderHandle, objects: &Objects) -> rapier::ColliderBuilder {
    let collider = &objects.colliders[handle];
    let ColliderDesc { surface, filter, .. } = collider.desc;
    let mut hooks = ActiveHooks::empty();

    // Rapier does not know that a static body's colliders belong to it, so a joint to one cannot keep them apart.
    let joined_to_static = |joint: &JointHandle| {
        let joint = &objects.joints[*joint];
        !joint.desc.collide
            && joint.bodies.iter().flatten().any(|&body| objects.bodies[body].kind() == BodyKind::Static)
    };
    let moving = objects.movable_body(handle).map(|body| &objects.bodies[body]);
    let filtered = !collider.ignored.is_empty()
        || moving.is_some_and(|body| body.leader.is_some() || body.joints.iter().any(joined_to_static));
    hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, filtered);

    // Rapier lets the later of average, minimum, multiply and maximum win, which is right only for the last two.
    let mut combine_rule = |stated: Option<Combine>| match stated {
        None => CoefficientCombineRule::Average,
        Some(Combine::Maximum) => CoefficientCombineRule::Max,
        Some(Combine::Multiply) => CoefficientCombineRule::Multiply,
        Some(Combine::Average | Combine::Minimum) => {
            hooks |= ActiveHooks::MODIFY_SOLVER_CONTACTS;
            CoefficientCombineRule::Average
        }
    };
    let layers = Group::from_bits_retain(filter.layers);
    let mask = Group::from_bits_retain(filter.mask);
    rapier::ColliderBuilder::new(native_shape(collider, objects))
        .density(0.0)
        .friction(surface.friction)
        .restitution(surface.restitution)
        .friction_combine_rule(combine_rule(surface.friction_combine))
        .restitution_combine_rule(combine_rule(surface.restitution_combine))
        .collision_groups(rapier::InteractionGroups::new(layers, mask, rapier::InteractionTestMode::And))
        .active_hooks(hooks)
        .active_events(rapier::ActiveEvents::COLLISION_EVENTS)
        .user_data(user_data::from_handle(handle))
}

pub(super) fn native_shape(collider: &Collider, objects: &Objects) -> rapier::SharedShape {
    let native = objects.geometry(collider).native().clone();
    if native.as_trimesh().is_some() && objects.kind_of(collider) == BodyKind::Dynamic {
        ShapeAdapter::mesh(native)
    } else {
        native
    }
}

fn pair_of(colliders: &rapier::ColliderSet, natives: [rapier::ColliderHandle; 2]) -> ColliderPair {
    natives.map(|native| user_data::to_handle(colliders[native].user_data))
}

/// Filters pairs, and combines friction and restitution, as Ridge defines them.
pub(super) struct ContactRules<'a>(pub &'a Objects);

impl rapier::PhysicsHooks for ContactRules<'_> {
    fn filter_contact_pair(&self, context: &rapier::PairFilterContext) -> Option<rapier::SolverFlags> {
        let [a, b] = pair_of(context.colliders, [context.collider1, context.collider2]);
        self.0.may_touch(a, b).then(Default::default)
    }

    fn modify_solver_contacts(&self, context: &mut rapier::ContactModificationContext) {
        let [a, b] = pair_of(context.colliders, [context.collider1, context.collider2])
            .map(|side| self.0.colliders[side].desc.surface);
        if let Some(manifold) = context.rigid_mut() {
            let (friction, restitution) = a.against(&b);
            *manifold.friction = friction;
            *manifold.restitution = restitution;
        }
    }
}

/// Collects the pairs whose contact began or ended in a step, but for those that only left the solver.
#[derive(Default)]
pub(super) struct ContactListener(Mutex<Vec<ColliderPair>>);

impl ContactListener {
    pub fn into_pairs(self) -> Vec<ColliderPair> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

impl rapier::EventHandler for ContactListener {
    fn handle_collision_event(
        &self,
        _: &rapier::RigidBodySet,
        colliders: &rapier::ColliderSet,
        event: rapier::CollisionEvent,
        _: Option<&rapier::ContactPair>,
    ) {
        let natives = [event.collider1(), event.collider2()];
        if natives.iter().all(|&native| colliders.contains(native)) {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).push(pair_of(colliders, natives));
        }
    }

    fn handle_contact_force_event(
        &self,
        _: f32,
        _: &rapier::RigidBodySet,
        _: &rapier::ColliderSet,
        _: &rapier::ContactPair,
        _: f32,
    ) {
    }

    fn handle_soft_body_tear_event(&self, _: &rapier::SoftBodySet, _: &SoftBodyTearEvent) {}
}
