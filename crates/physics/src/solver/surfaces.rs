//! What surfaces need before each step: hooks for the colliders that slide, waking for what lies on a conveyor, and
//! the torques of rolling resistance.
//!
//! Rapier is given the coefficient of friction at rest. A collider has the hook that puts the sliding one in its place
//! only while it slides, so that what stands still keeps its recycled contacts. The same hook drops contacts with seams,
//! and gives a surface the spin that is hidden from Rapier.

use std::collections::BTreeSet;

use rapier3d::prelude::{self as rapier, ActiveHooks};
use ridge_data::{BodyHandle, Bounds, ColliderHandle, Surface, Vec3};

use super::sets::Solver;
use super::slip::{self, ContactSide};
use super::surface_lists::{has_two_coefficients, needs_preparing};
use super::{hooks, rolling, user_data};
use crate::objects::Objects;
use crate::pair_tests::CONTACT_GAP;

/// A collider that nears another more slowly than this, in m/s, has the friction of rest in the step that it lands.
const ARRIVING_SPEED: f32 = 0.25;

impl Solver {
    /// Call this just before a step, once the solver holds all that the step needs.
    pub(super) fn prepare_surfaces(&mut self, objects: &Objects) {
        self.surfaces.featured.retain(|&collider| {
            self.native_colliders.contains_key(&collider) && needs_preparing(&objects.colliders[collider].desc)
        });
        self.update_contact_hooks(objects);
        self.keep_conveyed_bodies_awake(objects);
        self.resist_rolling(objects);
    }

    /// The solver's colliders whose surfaces pass a test, of those that need preparing.
    fn featured(&self, objects: &Objects, test: fn(&Surface) -> bool) -> impl Iterator<Item = rapier::ColliderHandle> {
        let passing =
            self.surfaces.featured.iter().filter(move |&&handle| test(&objects.colliders[handle].desc.surface));
        passing.map(|handle| self.native_colliders[handle])
    }

    /// The sides of a pair of the last step, unless one has left the solver since.
    fn sides_of<'a>(&'a self, pair: &rapier::ContactPair, objects: &'a Objects) -> Option<[ContactSide<'a>; 2]> {
        let colliders = [self.colliders.get(pair.collider1)?, self.colliders.get(pair.collider2)?];
        Some(colliders.map(|collider| ContactSide::new(collider, &self.bodies, objects)))
    }

    fn update_contact_hooks(&mut self, objects: &Objects) {
        let mut hooked = BTreeSet::new();
        for native in self.featured(objects, has_two_coefficients) {
            self.find_sliding_on(native, objects, &mut hooked);
        }
        // A new collider is not in the broad phase yet. It has no contacts to recycle, so a hook changes nothing else.
        if self.featured(objects, has_two_coefficients).next().is_some() {
            hooked.extend(&self.surfaces.added);
        }
        self.surfaces.added.clear();
        for body in &mut self.active_bodies {
            let checks_seams = body.near_seam && body.is_due_for_seam_check(objects.motions[body.handle].pose);
            if checks_seams {
                body.seam_pose = Some(objects.motions[body.handle].pose);
            }
            if checks_seams || body.spin.hidden != Vec3::ZERO || body.spin.was_hidden {
                hooked.extend(&objects.bodies[body.handle].colliders);
            }
        }

        for &handle in hooked.union(&self.surfaces.hooked) {
            let Some(&native) = self.native_colliders.get(&handle) else { continue };
            let mut wanted = self.colliders[native].active_hooks();
            let is_needed = hooked.contains(&handle) || hooks::always_modifies(&objects.colliders[handle].desc);
            wanted.set(ActiveHooks::MODIFY_SOLVER_CONTACTS, is_needed);
            if wanted != self.colliders[native].active_hooks() {
                self.colliders[native].set_active_hooks(wanted);
            }
        }
        self.surfaces.hooked = hooked;
    }

    /// Adds the faster collider of each pair of which `native` is one, and which needs the hook in this step.
    fn find_sliding_on(
        &self,
        native: rapier::ColliderHandle,
        objects: &Objects,
        sliding: &mut BTreeSet<ColliderHandle>,
    ) {
        let own = &self.colliders[native];
        let own_handle = user_data::to_handle(own.user_data);
        let region = objects.bounds_of(own_handle).grown(CONTACT_GAP);
        for other in self.colliders_in_broad_phase(|bounds: Bounds| bounds.meets(region)) {
            let other_handle = user_data::to_handle(other.user_data);
            if !objects.may_touch(own_handle, other_handle) {
                continue;
            }
            let [own_side, other_side] = [own, other].map(|side| ContactSide::new(side, &self.bodies, objects));
            let needs_hook = match self.contact_pair([own_handle, other_handle]) {
                Some(pair) if pair.has_any_active_contact() => self.slides_or_has_just_stuck(pair, objects),
                _ => {
                    let speed = arriving_speed(own_side, other_side);
                    let gap = CONTACT_GAP + speed * objects.globals.settings.tick_length();
                    speed > ARRIVING_SPEED && objects.are_within(own_handle, other_handle, gap)
                }
            };
            if needs_hook {
                let is_own_faster = other_side.body.is_none() || top_speed(own_side) > top_speed(other_side);
                sliding.insert(if is_own_faster { own_handle } else { other_handle });
            }
        }
    }

    /// A recycled contact keeps its friction, so the hook stays until it has put the coefficient at rest back.
    fn slides_or_has_just_stuck(&self, pair: &rapier::ContactPair, objects: &Objects) -> bool {
        let Some(sides) = self.sides_of(pair, objects) else { return false };
        let at_rest = sides[0].surface.friction_at_rest_against(sides[1].surface);
        slip::solved_manifolds(pair).any(|manifold| {
            manifold.data.friction != at_rest
                || slip::slides(sides, manifold.data.normal, slip::contact_points(sides, manifold))
        })
    }

    /// A body on a running belt never sleeps, however slow the belt is and even if something holds the body back.
    fn keep_conveyed_bodies_awake(&mut self, objects: &Objects) {
        let mut conveyed = Vec::new();
        for belt in self.featured(objects, |surface| surface.velocity != Vec3::ZERO) {
            for pair in self.narrow_phase.contact_pairs_with(belt).filter(|pair| pair.has_any_active_contact()) {
                if let Some(sides) = self.sides_of(pair, objects) {
                    conveyed.extend(sides.iter().filter_map(|side| side.collider.parent()));
                }
            }
        }
        for body in conveyed {
            self.bodies[body].wake_up(true);
        }
    }

    fn resist_rolling(&mut self, objects: &Objects) {
        for body in std::mem::take(&mut self.surfaces.torqued) {
            if let Some(index) = self.body_index(body) {
                self.bodies[self.active_bodies[index].native].reset_torques(false);
            }
        }
        let mut pairs = Vec::new();
        for native in self.featured(objects, |surface| surface.rolling_resistance > 0.0) {
            for pair in self.narrow_phase.contact_pairs_with(native) {
                let Some(sides) = self.sides_of(pair, objects) else { continue };
                // A pair in which both sides resist is met twice, and is taken from its first.
                if pair.collider1 == native || sides[0].surface.rolling_resistance == 0.0 {
                    pairs.push((pair, sides));
                }
            }
        }
        for (body, torque) in rolling::torques(&pairs, objects) {
            self.add_torque_for_step(body, torque);
        }
    }

    pub(super) fn add_torque_for_step(&mut self, body: BodyHandle, torque: Vec3) {
        let native = self.active_body(body).native;
        self.bodies[native].add_torque(torque, false);
        self.surfaces.torqued.insert(body);
    }
}

/// A bound on the speed of any point of a collider's surface.
fn top_speed(side: ContactSide) -> f32 {
    side.body.map_or(0.0, |body| body.linvel().length() + swinging_speed(side))
}

fn swinging_speed(side: ContactSide) -> f32 {
    let Some(body) = side.body else { return 0.0 };
    let sphere = side.collider.shape().compute_bounding_sphere(side.collider.position());
    side.angular_velocity.length() * (sphere.center.distance(body.center_of_mass()) + sphere.radius)
}

/// A bound on the speed at which one collider moves relative to another.
fn arriving_speed(first: ContactSide, second: ContactSide) -> f32 {
    let velocity = |side: ContactSide| side.body.map_or(Vec3::ZERO, |body| body.linvel());
    velocity(first).distance(velocity(second)) + swinging_speed(first) + swinging_speed(second)
}
