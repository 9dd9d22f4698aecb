//! Which bodies are awake in a step: those that were, those that calls have woken, and the sleepers that they meet.

use std::collections::BTreeSet;

use ridge_data::{BodyHandle, Bounds};

use super::context::StepContext;
use crate::groups::Member;
use crate::pair_tests::CONTACT_GAP;
use crate::pending::CallLists;
use crate::rows::Body;

/// Below this speed, in m/s, Rapier counts a body as at rest.
const RESTING_SPEED: f32 = 0.05;

/// The bodies that wake in this step.
#[derive(Default)]
struct Arrivals {
    members: Vec<Member>,
    handles: BTreeSet<BodyHandle>,
}

impl StepContext<'_> {
    /// Makes a member of every awake body, and then of whatever each of them meets, until nothing more is met.
    pub fn wake_bodies(&mut self, calls: &CallLists) {
        let mut arrivals = Arrivals::default();
        self.wake_queued_bodies(&mut arrivals);
        for &(body, _) in &calls.bodies {
            let Some(index) = self.groups.member_index(body) else { continue };
            let member = &mut self.groups.members[index];
            member.needs_reach |= !member.reach_covers(&self.objects.motions[body], self.tick_length);
            self.remove_from_index(body);
        }

        for index in 0..self.groups.members.len() {
            let member = &self.groups.members[index];
            if member.needs_reach || member.needs_query {
                self.groups.members[index] = self.look_around(*member, calls.has_body(member.handle));
                self.wake_queued_bodies(&mut arrivals);
            }
        }
        // The list grows as bodies wake their neighbours.
        let mut index = 0;
        while let Some(&member) = arrivals.members.get(index) {
            arrivals.members[index] = self.look_around(member, true);
            self.wake_queued_bodies(&mut arrivals);
            index += 1;
        }
        if !arrivals.members.is_empty() {
            self.groups.members.extend(arrivals.members);
            self.groups.members.sort_by_key(|member| member.handle);
        }
    }

    /// Wakes the queued bodies, with all that they touch or are joined to.
    fn wake_queued_bodies(&mut self, arrivals: &mut Arrivals) {
        while let Some(handle) = self.bodies_to_add.pop() {
            let can_enter =
                !self.groups.has_body(handle) && self.objects.bodies.find(handle).is_some_and(Body::can_move);
            if !can_enter || !arrivals.handles.insert(handle) {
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
                    self.bodies_to_add.extend(objects.colliders[other].body);
                }
            }
            self.objects.clear_asleep(handle);
            self.remove_from_index(handle);
            arrivals.members.push(Member::new(handle, self.objects));
        }
    }

    /// From now on Rapier's broad phase answers for the body's solid colliders.
    fn remove_from_index(&mut self, body: BodyHandle) {
        for collider in self.objects.colliders_of(body) {
            if !self.objects.colliders[collider].desc.sensor {
                self.objects.index.remove(collider);
            }
        }
    }

    /// Brings a member's reach up to date, notes whether a sensor is within it, and queues the sleepers that it touches.
    fn look_around(&mut self, mut member: Member, is_changed: bool) -> Member {
        let objects = &*self.objects;
        if member.needs_reach {
            member.set_reach(objects);
        }
        member.near_sensor =
            objects.sensors_of(member.handle).next().is_some() || !objects.index.sensors_in(member.reach).is_empty();
        member.needs_query = true;
        member.near_sleeper = false;
        let sleepers = objects.index.movables_in(member.reach);
        if sleepers.is_empty() {
            return member;
        }

        let motion = &objects.motions[member.handle];
        let travel = motion.linear_velocity * self.tick_length;
        let swing = member.swing(motion, self.tick_length);
        // A resting body wakes only what it has sunk into. Otherwise two that lie close would wake each other for ever.
        let is_moving = is_changed || travel.length() + swing > RESTING_SPEED * self.tick_length;
        let gap = if is_moving { CONTACT_GAP } else { 0.0 };
        for own in objects.solids_of(member.handle) {
            let bounds = objects.bounds_of(own);
            for &other in sleepers.iter().filter(|&&other| objects.may_touch(own, other)) {
                let Some(sleeper) = objects.movable_body(other) else { continue };
                member.near_sleeper = true;
                let meets = |region: Bounds| objects.index.bounds(other).is_some_and(|theirs| theirs.meets(region));
                // A bullet is swept against what comes at it only while it is awake.
                let is_bullet_in_path =
                    objects.bodies[sleeper].desc.bullet && is_moving && meets(bounds.grown(swing).swept(travel));
                if is_bullet_in_path || (meets(bounds.grown(gap)) && objects.are_within(own, other, gap)) {
                    self.bodies_to_add.push(sleeper);
                }
            }
        }
        member
    }
}
