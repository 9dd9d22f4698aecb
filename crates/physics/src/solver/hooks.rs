//! Making Rapier follow Ridge's rules of what touches and how. A hook stops Rapier from reusing a pair's contacts,
//! so only the colliders that its own rules would get wrong have one.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rapier3d::dynamics::SoftBodyTearEvent;
use rapier3d::geometry::SolverContacts;
use rapier3d::prelude::{self as rapier, ActiveHooks, CoefficientCombineRule, Group};
use ridge_data::{BodyHandle, BodyKind, ColliderDesc, ColliderHandle, Combine, JointHandle, Vec3};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::active_body::ActiveBody;
use super::slip::{self, ContactSide};
use super::user_data;
use crate::contacts::{MERGED_NORMALS, seam_between_colliders};
use crate::geometry::ColliderShape;
use crate::objects::Objects;
use crate::touches::ColliderPair;

/// The cosine of an angle a little past that within which contacts are merged into one manifold.
const POSSIBLY_MERGED: f32 = MERGED_NORMALS - 0.006;

/// The farthest that a round hull's lowest corner is from under its axis, over its radius.
const MAX_LEAD: f32 = 0.32;

/// The sine of the angle from which a wheel leans.
const LEANING: f32 = 0.05;

/// A solid collider as Rapier takes it, but for its pose.
pub(super) fn collider_builder(handle: ColliderHandle, objects: &Objects) -> rapier::ColliderBuilder {
    let collider = &objects.colliders[handle];
    let ColliderDesc { surface, filter, solid_side, .. } = collider.desc;
    let mut hooks = ActiveHooks::empty();

    // Rapier does not know that a static body's colliders belong to it, so a joint to one cannot keep them apart.
    let joined_to_static = |joint: &JointHandle| {
        let joint = &objects.joints[*joint];
        !joint.desc.collide
            && joint.bodies.iter().flatten().any(|&body| objects.bodies[body].kind() == BodyKind::Static)
    };
    let moving = objects.movable_body(handle).map(|body| &objects.bodies[body]);
    let filtered = moving.is_some_and(|body| {
        !collider.ignored.is_empty() || body.leader.is_some() || body.joints.iter().any(joined_to_static)
    });
    hooks.set(ActiveHooks::FILTER_CONTACT_PAIRS, filtered || solid_side.is_some());
    hooks.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, always_modifies(&collider.desc));

    let combine_rule = |stated: Option<Combine>| match stated {
        None | Some(Combine::Average | Combine::Minimum) => CoefficientCombineRule::Average,
        Some(Combine::Maximum) => CoefficientCombineRule::Max,
        Some(Combine::Multiply) => CoefficientCombineRule::Multiply,
    };
    let layers = Group::from_bits_retain(filter.layers);
    let mask = Group::from_bits_retain(filter.mask);
    rapier::ColliderBuilder::new(native_shape(handle, moving.is_some(), objects))
        .density(0.0)
        .friction(surface.friction_at_rest())
        .restitution(surface.restitution)
        .friction_combine_rule(combine_rule(surface.friction_combine))
        .restitution_combine_rule(combine_rule(surface.restitution_combine))
        .collision_groups(rapier::InteractionGroups::new(layers, mask, rapier::InteractionTestMode::And))
        .active_hooks(hooks)
        .active_events(rapier::ActiveEvents::COLLISION_EVENTS)
        .user_data(user_data::from_handle(handle))
}

/// Whether a collider's contacts go through the hook even when it does not slide.
pub(super) fn always_modifies(ColliderDesc { surface, solid_side, .. }: &ColliderDesc) -> bool {
    // Rapier lets the later of average, minimum, multiply and maximum win, which is right only for the last two.
    let is_misjudged = |rule| matches!(rule, Some(Combine::Average | Combine::Minimum));
    is_misjudged(surface.friction_combine)
        || is_misjudged(surface.restitution_combine)
        || surface.velocity != Vec3::ZERO
        || solid_side.is_some()
}

pub(super) fn native_shape(collider: ColliderHandle, can_move: bool, objects: &Objects) -> rapier::SharedShape {
    let row = &objects.colliders[collider];
    rapier::SharedShape::new(ColliderShape::new(collider, objects.geometry(row), row.desc, can_move))
}

fn pair_of(colliders: &rapier::ColliderSet, natives: [rapier::ColliderHandle; 2]) -> ColliderPair {
    natives.map(|native| user_data::to_handle(colliders[native].user_data))
}

/// Filters pairs, and gives contacts the properties of their surfaces, as Ridge defines them.
pub(super) struct ContactRules<'a> {
    pub objects: &'a Objects,
    pub bodies: &'a [ActiveBody],
    pub body_indices: &'a FxHashMap<BodyHandle, u32>,
    pub statics: &'a BTreeSet<ColliderHandle>,
}

impl ContactRules<'_> {
    /// Drops contacts with a seam. Contacts whose normals are within five degrees are merged, so true contacts with
    /// the surface can be among them, and those are kept.
    fn smooth_seam(&self, [a, b]: ColliderPair, contacts: &mut SolverContacts, normal: &mut Vec3) {
        let is_first_static = self.objects.is_static(a);
        if contacts.is_empty() || is_first_static == self.objects.is_static(b) {
            return;
        }
        let (piece, moving, sign) = if is_first_static { (a, b, 1.0) } else { (b, a, -1.0) };
        let anchors = |contact: &rapier::SolverContact| {
            if is_first_static { (contact.anchor1, contact.anchor2) } else { (contact.anchor2, contact.anchor1) }
        };
        let on_piece: SmallVec<Vec3, 4> = contacts.iter().map(|contact| anchors(contact).0).collect();
        let Some(up) = seam_between_colliders(self.objects, self.statics, moving, piece, &on_piece, *normal * sign)
        else {
            return;
        };

        let shape = self.objects.posed_geometry(moving);
        let convex = shape.native_shape().as_support_map().filter(|_| up.dot(*normal * sign) > POSSIBLY_MERGED);
        let lowest = convex.map(|convex| convex.support_point(&shape.native_pose(), -up));
        contacts.retain(|contact| lowest.is_some_and(|lowest| up.dot(anchors(contact).1 - lowest) < 5e-5));
        *normal = up * sign;
    }

    /// Whether either collider is one-sided, and the other is passing through it.
    fn passes_through(&self, context: &rapier::PairFilterContext, [a, b]: ColliderPair) -> bool {
        let objects = self.objects;
        // A pair that touches has been let in already, and stays solid however hard it is pressed together.
        if !(objects.is_one_sided(a) || objects.is_one_sided(b)) || objects.touches.get([a, b]).is_some() {
            return false;
        }
        let [first, second] = [context.collider1, context.collider2]
            .map(|native| ContactSide::new(&context.colliders[native], context.bodies, objects));
        let tick_length = objects.globals.settings.tick_length();
        let travel_at = |point| (first.velocity_at(point) - second.velocity_at(point)) * tick_length;
        objects.passes_through(objects.posed_geometry(a), travel_at, b)
            || objects.passes_through(objects.posed_geometry(b), |point| -travel_at(point), a)
    }

    fn active_body(&self, side: ContactSide) -> Option<&ActiveBody> {
        Some(&self.bodies[self.body_indices[&user_data::to_handle(side.body?.user_data)] as usize])
    }

    /// Gives contacts the velocity of a side's hidden spin. `sign` is 1 for the first side, and -1 for the second.
    fn add_hidden_spin(&self, side: ContactSide, sign: f32, contacts: &mut SolverContacts, normal: Vec3) {
        let (Some(body), Some(active)) = (side.body, self.active_body(side)) else { return };
        if active.spin.hidden == Vec3::ZERO {
            return;
        }
        let spin = *body.rotation() * active.spin.hidden;
        // Friction against twisting would miss the spin about the normal, and could drive it. One point has none.
        let lean = spin.normalize().dot(normal).abs();
        let is_on_end = lean > MERGED_NORMALS && !active.spin.is_ball();
        if lean > LEANING && !is_on_end {
            let deepest = contacts.iter().map(|contact| contact.dist).fold(f32::INFINITY, f32::min);
            contacts.retain(|contact| contact.dist < deepest + 1e-4);
        }
        let forwards = if lean > MERGED_NORMALS { Vec3::ZERO } else { spin.cross(normal).normalize_or_zero() };
        for contact in contacts {
            // A hull's corner is ahead of its axis or behind, where the normal force would drive the spin at no cost.
            let arm = (contact.anchor1 + contact.anchor2) / 2.0 - body.center_of_mass();
            let lead = (forwards * forwards.dot(arm)).clamp_length_max(MAX_LEAD * arm.length());
            contact.anchor1 -= lead;
            contact.anchor2 -= lead;
            contact.tangent_velocity += spin.cross(arm - lead).reject_from_normalized(normal) * sign;
        }
    }
}

impl rapier::PhysicsHooks for ContactRules<'_> {
    fn filter_contact_pair(&self, context: &rapier::PairFilterContext) -> Option<rapier::SolverFlags> {
        let [a, b] = pair_of(context.colliders, [context.collider1, context.collider2]);
        (self.objects.may_touch(a, b) && !self.passes_through(context, [a, b])).then(Default::default)
    }

    fn modify_solver_contacts(&self, context: &mut rapier::ContactModificationContext) {
        let natives = [context.collider1, context.collider2];
        let [a, b] = pair_of(context.colliders, natives);
        let sides = natives.map(|native| ContactSide::new(&context.colliders[native], context.bodies, self.objects));
        let Some(manifold) = context.rigid_mut() else { return };
        if sides.iter().any(|&side| self.active_body(side).is_some_and(|body| body.near_seam)) {
            self.smooth_seam([a, b], manifold.solver_contacts, manifold.normal);
        }
        let normal = *manifold.normal;
        if !self.objects.is_solid_towards(a, normal) || !self.objects.is_solid_towards(b, -normal) {
            manifold.solver_contacts.clear();
        }

        let [first, second] = sides.map(|side| side.surface);
        let (sliding_friction, restitution) = first.against(second);
        let friction_at_rest = first.friction_at_rest_against(second);
        let points = manifold.solver_contacts.iter().map(|contact| (contact.anchor1 + contact.anchor2) / 2.0);
        let sticks = friction_at_rest != sliding_friction && !slip::slides(sides, normal, points);
        *manifold.friction = if sticks { friction_at_rest } else { sliding_friction };
        *manifold.restitution = restitution;

        let running = slip::tangent_velocity(sides, normal);
        for contact in manifold.solver_contacts.iter_mut() {
            contact.tangent_velocity = running;
        }
        self.add_hidden_spin(sides[0], 1.0, manifold.solver_contacts, normal);
        self.add_hidden_spin(sides[1], -1.0, manifold.solver_contacts, normal);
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
