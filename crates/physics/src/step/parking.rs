//! What leaves the solver and what enters it. An object that is outside the solver is *parked*.

use std::collections::BTreeSet;
use std::mem;

use ridge_data::{BodyHandle, BodyKind, Bounds, ColliderHandle, JointHandle};

use super::context::StepContext;
use crate::pair_tests::CONTACT_GAP;
use crate::pending::CallLists;
use crate::rows::Body;
use crate::solver::{QUERY_MARGIN, Solver, SolverScratch};
use crate::touches::{Touch, in_slot_order};

/// Ticks between searches for static colliders that no awake body is near any more.
const PRUNE_PERIOD: u64 = 16;

/// Below this speed, in m/s, Rapier counts a body as at rest.
const RESTING_SPEED: f32 = 0.05;

/// # Leaving the solver
impl StepContext<'_> {
    /// Removes what fell asleep, what calls have changed or freed, and static colliders that were left behind.
    pub fn remove_from_solver(&mut self, calls: &CallLists, scratch: &mut SolverScratch) {
        let mut leaving = mem::take(&mut self.solver.fell_asleep);
        leaving.extend(self.outdated_bodies(calls));
        if self.solver.is_mostly_empty(leaving.len()) {
            self.replace_solver(scratch);
            return;
        }
        self.park_loads(&leaving, &calls.colliders);

        let objects = &*self.objects;
        let freed_joints = self.solver.joint_handles().filter(|&joint| !objects.joints.contains(joint));
        for joint in with_freed(calls, Vec::new(), freed_joints) {
            self.solver.remove_joint(joint);
        }
        let freed_statics = self.solver.static_handles().filter(|&collider| !objects.colliders.contains(collider));
        for collider in with_freed(calls, calls.colliders.clone(), freed_statics) {
            self.solver.remove_static(collider);
        }
        for &body in &leaving {
            self.solver.remove_body(body);
        }

        // A body may have come to rest, or a collider have been put, within the reach of a body that stays.
        if !self.solver.active_bodies.is_empty() {
            let parked = leaving.iter().filter_map(|&body| objects.bodies.find(body)).flat_map(|body| &body.colliders);
            for &collider in parked.chain(&calls.colliders) {
                self.solver.invalidate_queries_in(objects.bounds_of(collider).grown(2.0 * QUERY_MARGIN));
            }
        }
        if objects.globals.tick.is_multiple_of(PRUNE_PERIOD) || self.solver.active_bodies.is_empty() {
            self.prune_statics();
        }
    }

    /// The solver's bodies that calls have freed, put to sleep, or changed so that they have to be created again.
    fn outdated_bodies(&self, calls: &CallLists) -> Vec<BodyHandle> {
        let mut changed = Vec::new();
        for &(body, ref pending) in &calls.bodies {
            if (pending.rebuilt || self.objects.motions[body].asleep) && self.solver.has_body(body) {
                changed.push(body);
            }
        }
        let held = self.solver.active_bodies.iter().map(|body| body.handle);
        with_freed(calls, changed, held.filter(|&body| !self.objects.bodies.contains(body)))
    }

    /// Keeps what the touching pairs of some bodies and colliders bear, before those leave the solver.
    fn park_loads(&mut self, bodies: &[BodyHandle], colliders: &[ColliderHandle]) {
        let objects = &*self.objects;
        let of_bodies = bodies.iter().filter_map(|&body| objects.bodies.find(body)).flat_map(|body| &body.colliders);
        let statics = colliders.iter().filter(|&&collider| self.solver.has_static(collider));
        let mut pairs = Vec::new();
        for &collider in of_bodies.chain(statics) {
            pairs.extend(objects.touches.in_contact_with(collider).map(|other| in_slot_order([collider, other])));
        }
        pairs.sort_unstable();
        pairs.dedup();
        for pair in pairs {
            if let Some(loads) = self.solver.loads_of(pair) {
                self.objects.touches.park_loads(pair, loads);
            }
        }
    }

    /// Starts again with an empty solver, and queues the awake bodies of the old one.
    fn replace_solver(&mut self, scratch: &mut SolverScratch) {
        let held: Vec<_> = self.solver.active_bodies.iter().map(|body| body.handle).collect();
        self.park_loads(&held, &[]);
        for body in mem::take::<Solver>(self.solver).active_bodies {
            if self.objects.motions.find(body.handle).is_some_and(|motion| !motion.asleep) {
                self.bodies_to_add.push(body.handle);
            }
        }
        // The scratch lists are keyed by counters that the new solver starts again, so they could pass for current.
        *scratch = SolverScratch::default();
    }

    fn prune_statics(&mut self) {
        let is_needed = |collider: ColliderHandle| {
            let bounds = self.objects.index.bounds(collider);
            bounds.is_some_and(|bounds| self.solver.bodies_near(bounds.grown(2.0 * QUERY_MARGIN)).next().is_some())
        };
        let unneeded: Vec<_> = self.solver.static_handles().filter(|&collider| !is_needed(collider)).collect();
        for collider in unneeded {
            self.solver.remove_static(collider);
        }
    }

    /// Indexes the bodies that fell asleep, and copies their contacts and joint loads out of the solver.
    pub fn park_sleeping_bodies(&mut self) {
        for &body in &self.solver.fell_asleep {
            for collider in self.objects.colliders_of(body) {
                self.objects.update_index(collider);
                for (other, _) in self.objects.touches.of(collider).collect::<Vec<_>>() {
                    // A pair of moving bodies is met from both sides, and is copied from the lower slot's.
                    if other < collider && !self.objects.is_static(other) {
                        continue;
                    }
                    if let Some(contact) = self.solver.contact([collider, other]) {
                        self.objects.touches.set([collider, other], Some(Touch::Solid(contact)));
                    }
                }
            }
            for joint in self.objects.joints_of(body) {
                self.objects.joints[joint].parked_load = self.solver.joint_load(joint).unwrap_or_default();
            }
        }
    }
}

/// Merges the freed objects that the solver holds into a sorted list, if calls have freed anything. The order in which
/// objects leave decides the last bits of later steps.
fn with_freed<T: Ord>(calls: &CallLists, mut changed: Vec<T>, freed: impl Iterator<Item = T>) -> Vec<T> {
    if calls.freed_objects {
        changed.extend(freed);
        changed.sort();
    }
    changed
}

/// # Entering the solver
impl StepContext<'_> {
    /// Adds every awake body, and then whatever each of them reaches, until nothing more is reached.
    pub fn add_to_solver(&mut self, calls: &CallLists) {
        let first_new = self.solver.active_bodies.len();
        self.add_queued_bodies();
        for &(body, ref pending) in &calls.bodies {
            let Some(index) = self.solver.body_index(body) else { continue };
            let motion = self.objects.motions[body];
            self.solver.apply_calls(index, &motion, pending);
            let active = &mut self.solver.active_bodies[index];
            active.needs_query |= !active.query_covers(&motion, self.tick_length);
            self.remove_from_index(body);
        }

        // The list grows as bodies wake their neighbours.
        let mut index = 0;
        while let Some(active) = self.solver.active_bodies.get(index) {
            if active.needs_query {
                let is_changed = index >= first_new || calls.has_body(active.handle);
                self.query_surroundings(index, is_changed);
                self.add_queued_bodies();
            }
            index += 1;
        }

        // A change in whether a joint acts, or on what, has rebuilt its bodies and so taken it out of the solver.
        for &joint in &calls.joints {
            if self.solver.has_joint(joint) {
                self.solver.update_joint(joint, self.objects);
            }
        }
        for index in first_new..self.solver.active_bodies.len() {
            for joint in self.objects.joints_of(self.solver.active_bodies[index].handle) {
                self.add_joint_if_it_acts(joint);
            }
        }
        for &joint in &calls.joints {
            self.add_joint_if_it_acts(joint);
        }
        for &[a, b] in &self.changed_pairs {
            let pair = in_slot_order([a, b]);
            if self.solver.has_collider(a)
                && self.solver.has_collider(b)
                && let Some(loads) = self.objects.touches.take_loads(pair)
            {
                self.solver.start_from_loads(pair, loads);
            }
        }
    }

    /// A joint acts if its bodies are enabled, and one of them is dynamic and awake.
    fn add_joint_if_it_acts(&mut self, joint: JointHandle) {
        if self.solver.has_joint(joint) {
            return;
        }
        let objects = &*self.objects;
        let bodies = || objects.joints[joint].bodies.into_iter().flatten();
        if bodies().any(|body| objects.bodies[body].kind() == BodyKind::Dynamic && self.solver.has_body(body))
            && bodies().all(|body| objects.bodies[body].desc.enabled)
        {
            self.solver.add_joint(joint, objects);
        }
    }

    /// Wakes and adds the queued bodies, with all that they touch or are joined to.
    fn add_queued_bodies(&mut self) {
        let mut entering = BTreeSet::new();
        while let Some(handle) = self.bodies_to_add.pop() {
            let can_enter =
                !self.solver.has_body(handle) && self.objects.bodies.find(handle).is_some_and(Body::can_move);
            if !can_enter || !entering.insert(handle) {
                continue;
            }
            let objects = &*self.objects;
            let body = &objects.bodies[handle];
            for &joint in &body.joints {
                self.bodies_to_add.extend(objects.joints[joint].bodies.into_iter().flatten());
            }
            for &collider in &body.colliders {
                for other in objects.touches.in_contact_with(collider) {
                    self.changed_pairs.push([collider, other]);
                    if let Some(neighbour) = objects.colliders[other].body {
                        self.bodies_to_add.push(neighbour);
                    }
                }
            }
        }
        // Rapier solves in the order of its own slots, and a stack leans a little by that order. It should not change.
        for handle in entering {
            self.objects.clear_asleep(handle);
            self.solver.add_body(handle, self.objects);
            self.remove_from_index(handle);
        }
    }

    /// From now on Rapier's broad phase answers for the body's solid colliders.
    fn remove_from_index(&mut self, body: BodyHandle) {
        for &collider in &self.objects.bodies[body].colliders {
            if self.solver.has_collider(collider) {
                self.objects.index.remove(collider);
            }
        }
    }

    /// Queries the index around an active body. Static colliders within reach are added to the solver, sleeping bodies
    /// that it touches are queued, and sensors are noted.
    fn query_surroundings(&mut self, index: usize, is_changed: bool) {
        let objects = &*self.objects;
        let active = self.solver.active_bodies[index];
        let body = &objects.bodies[active.handle];
        let motion = &objects.motions[active.handle];
        let travel = motion.linear_velocity * self.tick_length;
        let swing = (motion.angular_velocity.length() * self.tick_length).min(2.0) * active.swing_radius;
        // A resting body wakes only what it has sunk into. Otherwise two that lie close would wake each other for ever.
        let is_moving = is_changed || travel.length() + swing > RESTING_SPEED * self.tick_length;
        let gap = if is_moving { CONTACT_GAP } else { 0.0 };
        let mut near_sleeper = false;
        let mut near_sensor = false;
        let mut near_seam = false;

        for &own in &body.colliders {
            let desc = &objects.colliders[own].desc;
            near_sensor |= desc.enabled && desc.sensor;
            if !self.solver.has_collider(own) {
                continue;
            }
            let bounds = objects.bounds_of(own);
            let reach = bounds.grown(QUERY_MARGIN + swing).swept(travel);
            near_sensor = near_sensor || !objects.index.sensors_in(reach).is_empty();
            let mut statics = 0;
            for other in objects.index.solids_in(reach) {
                if !objects.may_touch(own, other) {
                    continue;
                }
                let Some(sleeper) = objects.movable_body(other) else {
                    self.solver.add_static(other, objects);
                    statics += 1;
                    near_seam |= statics > 1;
                    continue;
                };
                near_sleeper = true;
                let meets = |region: Bounds| objects.index.bounds(other).is_some_and(|theirs| theirs.meets(region));
                // A bullet is swept against what comes at it only while it is awake.
                let is_bullet_in_path =
                    objects.bodies[sleeper].desc.bullet && is_moving && meets(bounds.grown(swing).swept(travel));
                if is_bullet_in_path || (meets(bounds.grown(gap)) && objects.are_within(own, other, gap)) {
                    self.bodies_to_add.push(sleeper);
                }
            }
        }
        let active = &mut self.solver.active_bodies[index];
        active.query_pose = motion.pose;
        active.needs_query = near_sleeper;
        active.near_sensor = near_sensor;
        active.near_seam = near_seam && body.kind() == BodyKind::Dynamic;
    }
}
