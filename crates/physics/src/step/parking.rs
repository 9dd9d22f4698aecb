//! What leaves the solver, and what comes in.

use std::mem;

use ridge_data::{BodyHandle, BodyKind, Bounds, ColliderHandle, Motion, Pose, ShapeDesc};

use super::{CONTACT_GAP, MARGIN, Step, is_covered};
use crate::objects::Pending;
use crate::solver::{Solver, Workspace};
use crate::touches::Touch;
use crate::{index, pairs};

/// Ticks between searches for static colliders that nothing is near any more.
const SWEEP_PERIOD: u64 = 16;

/// Below this speed, in m/s, Rapier counts a body as at rest.
const RESTING_SPEED: f32 = 0.05;

impl Step<'_> {
    /// Takes out what fell asleep, what calls have changed or freed, and static colliders that were left behind.
    pub(super) fn clear_out(&mut self, pending: &Pending, workspace: &mut Workspace) {
        let (objects, solver) = (&*self.objects, &mut *self.solver);
        let mut leaving = mem::take(&mut solver.dozed);
        let stays = |body: BodyHandle| {
            objects.motions.find(body).is_some_and(|motion| !motion.asleep) && !pending.bodies[&body].rebuilt
        };
        leaving.extend(pending.bodies.keys().filter(|&&body| !stays(body) && solver.seat(body).is_some()));

        if solver.is_mostly_empty(leaving.len()) {
            let awake = |body: &BodyHandle| objects.motions.find(*body).is_some_and(|motion| !motion.asleep);
            self.arrivals
                .extend(mem::take::<Solver>(solver).residents.iter().map(|resident| resident.handle).filter(awake));
            // Its lists are filed under counters that the new solver starts again, and could pass for current.
            *workspace = Workspace::default();
            return;
        }
        pending.joints.iter().for_each(|&joint| solver.unlink(joint));
        pending.colliders.iter().for_each(|&collider| solver.evict_static(collider));
        // A body may have come to rest, or a collider have been put, within the reach of one that stays.
        let parked = leaving.iter().filter_map(|&body| objects.bodies.find(body)).flat_map(|body| &body.colliders);
        let newly_filed = parked.chain(&pending.colliders).filter_map(|&collider| objects.colliders.find(collider));
        leaving.iter().for_each(|&body| solver.evict(body));
        if !solver.residents.is_empty() {
            let near =
                newly_filed.flat_map(|collider| solver.bodies_near(objects.bounds_of(collider).grown(2.0 * MARGIN)));
            for seat in near.filter_map(|body| solver.seat(body)).collect::<Vec<_>>() {
                solver.residents[seat].must_look = true;
            }
        }
        if objects.loose.tick.is_multiple_of(SWEEP_PERIOD) || solver.residents.is_empty() {
            let lonely = |collider: &ColliderHandle| {
                objects
                    .index
                    .bounds(*collider)
                    .is_none_or(|bounds| solver.bodies_near(bounds.grown(2.0 * MARGIN)).next().is_none())
            };
            solver
                .statics
                .iter()
                .copied()
                .filter(lonely)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|lone| solver.evict_static(lone));
        }
    }

    /// Brings in every awake body, and then whatever each of them reaches, until nothing more is reached.
    pub(super) fn bring_in(&mut self, pending: &Pending) {
        let first_newcomer = self.solver.residents.len();
        self.admit_arrivals();
        for (&body, nudge) in &pending.bodies {
            let Some(seat) = self.solver.seat(body) else { continue };
            let motion = self.objects.motions[body];
            self.solver.apply(seat, &motion, nudge);
            let resident = &mut self.solver.residents[seat];
            resident.must_look |= !is_covered(resident, &motion, self.tick_length);
            self.unfile(body);
        }
        let mut seat = 0;
        while let Some(resident) = self.solver.residents.get(seat) {
            if resident.must_look {
                let stirred = seat >= first_newcomer || pending.bodies.contains_key(&resident.handle);
                self.look_around(seat, stirred);
                self.admit_arrivals();
            }
            seat += 1;
        }

        let (objects, solver) = (&*self.objects, &mut *self.solver);
        let newcomers =
            solver.residents[first_newcomer..].iter().flat_map(|resident| &objects.bodies[resident.handle].joints);
        for handle in newcomers.chain(&pending.joints).copied().collect::<Vec<_>>() {
            let Some(joint) = objects.joints.find(handle).filter(|_| !solver.is_linked(handle)) else { continue };
            let mut bodies = joint.bodies.iter().flatten();
            let acts = bodies
                .clone()
                .any(|&body| objects.bodies[body].kind() == BodyKind::Dynamic && solver.seat(body).is_some());
            if acts && bodies.all(|&body| objects.bodies[body].desc.enabled) {
                solver.link(handle, objects);
            }
        }
    }

    fn admit_arrivals(&mut self) {
        // First come, first seated: a stack that is made from the bottom up is solved in that order.
        let mut next = 0;
        while let Some(&handle) = self.arrivals.get(next) {
            next += 1;
            if self.solver.seat(handle).is_some()
                || !self.objects.bodies.find(handle).is_some_and(|body| body.can_move())
            {
                continue;
            }
            if self.objects.motions[handle].asleep {
                self.objects.motions[handle].asleep = false;
            }
            self.solver.admit(handle, self.objects);
            self.unfile(handle);
            let (objects, body) = (&*self.objects, &self.objects.bodies[handle]);
            self.arrivals.extend(body.joints.iter().flat_map(|&joint| objects.joints[joint].bodies).flatten());
            for &collider in &body.colliders {
                for (other, _) in objects.touches.of(collider).filter(|(_, touch)| matches!(touch, Touch::Solid(_))) {
                    self.suspects.push([collider, other]);
                    self.arrivals.extend(objects.colliders[other].body);
                }
            }
        }
        self.arrivals.clear();
    }

    /// From now on Rapier's broad phase answers for the body's solid colliders.
    fn unfile(&mut self, body: BodyHandle) {
        for &collider in &self.objects.bodies[body].colliders {
            if self.solver.holds(collider) {
                self.objects.index.unfile(collider);
            }
        }
    }

    /// Admits the static colliders within a body's reach, wakes the sleepers that it touches, and notes sensors.
    fn look_around(&mut self, seat: usize, stirred: bool) {
        let (objects, resident) = (&*self.objects, self.solver.residents[seat]);
        let (body, motion) = (&objects.bodies[resident.handle], &objects.motions[resident.handle]);
        let Motion { linear_velocity, angular_velocity, .. } = *motion;
        let (travel, swing) = (
            linear_velocity * self.tick_length,
            (angular_velocity.length() * self.tick_length).min(2.0) * resident.radius,
        );
        // A resting body wakes only what it has sunk into. Otherwise two that lie close would wake each other for ever.
        let moving = stirred || travel.length() + swing > RESTING_SPEED * self.tick_length;
        let gap = if moving { CONTACT_GAP } else { 0.0 };
        let (mut sleepers_near, mut senses) = (false, false);

        for &own in &body.colliders {
            let collider = &objects.colliders[own];
            senses |= collider.desc.enabled && collider.desc.sensor;
            if !self.solver.holds(own) {
                continue;
            }
            let bounds = objects.bounds_of(collider);
            let reach = bounds.grown(MARGIN + swing).swept(travel);
            senses = senses || !index::within(&objects.index.trees.sensors, reach).is_empty();
            for other in index::within(&objects.index.trees.solids, reach)
                .into_iter()
                .filter(|&other| objects.may_touch(own, other))
            {
                let Some(sleeper) = objects.colliders[other].body.filter(|&body| objects.bodies[body].can_move())
                else {
                    self.solver.admit_static(other, objects);
                    continue;
                };
                sleepers_near = true;
                let meets = |region: Bounds| objects.index.bounds(other).is_some_and(|theirs| theirs.meets(region));
                // Rapier sweeps a bullet against other bodies, so they have to be in before it gets there.
                if (body.desc.bullet && moving && meets(bounds.grown(swing).swept(travel)))
                    || (meets(bounds.grown(gap)) && objects.are_within(own, other, gap))
                {
                    self.arrivals.push(sleeper);
                }
            }
        }
        let resident = &mut self.solver.residents[seat];
        (resident.anchor, resident.must_look, resident.senses) = (motion.pose, sleepers_near, senses);
    }

    /// A body that is struck can go beyond what it saw. Rapier would have stopped it at the first static collider on
    /// the way, with its velocity kept for the next step to deal with; this does the same for the parked ones.
    pub(super) fn stop_at_parked_walls(&mut self, body: BodyHandle, from: Pose) {
        let objects = &*self.objects;
        let travel = objects.motions[body].pose.translation - from.translation;
        let mut share = 1.0f32;
        for &own in objects.bodies[body].colliders.iter().filter(|&&own| self.solver.holds(own)) {
            let collider = &objects.colliders[own];
            let start = (objects.geometry(collider), from * collider.desc.pose);
            for other in index::within(&objects.index.trees.solids, start.0.bounds(start.1).swept(travel)) {
                let wall = &objects.colliders[other];
                let (held, placed) = (self.solver.holds(other), (objects.geometry(wall), objects.pose_of(wall)));
                // Rapier cannot sweep a cylinder or a cone against a height field, so those are checked here as well.
                let unseen = !held || matches!(placed.0.desc(), ShapeDesc::HeightField { .. });
                if unseen
                    && objects.kind_of(wall) == BodyKind::Static
                    && objects.may_touch(own, other)
                    && let Some(hit) = pairs::sweep(start, travel, share, 0.0, placed)
                {
                    let depth = (hit.time_of_impact - 1.0) * travel.dot(placed.1.rotation * hit.normal2);
                    if !held || (hit.time_of_impact > 0.0 && depth > start.0.native().ccd_thickness()) {
                        share = hit.time_of_impact;
                    }
                }
            }
        }
        if share < 1.0 {
            self.objects.place(body, Pose::new(from.translation + travel * share, from.rotation));
        }
    }

    /// Files the bodies that fell asleep, and keeps what only the solver knew of them.
    pub(super) fn park_dozed(&mut self) {
        for &body in &self.solver.dozed {
            for collider in self.objects.colliders_of(body) {
                self.objects.refile(collider);
                for (other, _) in self.objects.touches.of(collider).collect::<Vec<_>>() {
                    let second_visit =
                        other < collider && self.objects.kind_of(&self.objects.colliders[other]) != BodyKind::Static;
                    if let Some(contact) = (!second_visit).then(|| self.solver.contact([collider, other])).flatten() {
                        self.objects.touches.set([collider, other], Some(Touch::Solid(contact)));
                    }
                }
            }
            for joint in self.objects.bodies[body].joints.clone() {
                self.objects.joints[joint].parked_load = self.solver.joint_load(joint).unwrap_or_default();
            }
        }
    }
}
