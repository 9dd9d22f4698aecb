//! What leaves the solvers. An object that is outside them is *parked*.

use ridge_data::{BodyHandle, Bounds, ColliderHandle};

use super::context::StepContext;
use crate::groups::{Member, for_each_overlap};
use crate::pending::CallLists;
use crate::touches::{ColliderPair, Touch, in_slot_order};

impl StepContext<'_> {
    /// Removes what fell asleep, and what calls have changed or freed.
    pub fn remove_from_groups(&mut self, calls: &CallLists) {
        self.choose_leaving_bodies(calls);
        self.choose_leaving_statics_and_joints(calls);
        let leaving: Vec<_> = self.orders.iter().flat_map(|orders| &orders.leaving_bodies).copied().collect();
        self.park_loads_of_bodies(&leaving);

        if !leaving.is_empty() {
            let orders = &self.orders;
            let is_leaving = |member: &Member| {
                member.group.is_some_and(|group| orders[group].leaving_bodies.binary_search(&member.handle).is_ok())
            };
            self.groups.members.retain(|member| !is_leaving(member));
        }
        for (solver, orders) in self.groups.solvers.iter_mut().zip(&mut self.orders) {
            if solver.take_if(|solver| solver.body_handles().len() == orders.leaving_bodies.len()).is_some() {
                *orders = Default::default();
            }
        }
        self.bodies_to_add.extend(leaving.iter().filter(|&&body| self.objects.is_awake(body)));
        self.query_again_near(&leaving, &calls.colliders);
    }

    /// Orders out the bodies that fell asleep, and those that calls have freed, put to sleep, or changed so that they
    /// have to be created again. If they would leave a solver mostly empty, the rest go too, and come back in a new one.
    fn choose_leaving_bodies(&mut self, calls: &CallLists) {
        let objects = &*self.objects;
        let called = calls.bodies.iter().filter(|(body, pending)| pending.rebuilt || objects.motions[*body].asleep);
        let changed = called.filter_map(|&(body, _)| Some(&self.groups.members[self.groups.member_index(body)?]));
        let is_gone =
            |member: &&Member| member.fell_asleep || (calls.freed_objects && !objects.bodies.contains(member.handle));
        for member in self.groups.members.iter().filter(is_gone).chain(changed) {
            self.orders[member.placed_group()].leaving_bodies.push(member.handle);
        }
        for (solver, orders) in self.groups.solvers.iter().zip(&mut self.orders) {
            orders.sort();
            if let Some(solver) = solver
                && solver.is_mostly_empty(orders.leaving_bodies.len())
            {
                let staying = solver.body_handles().filter(|body| orders.leaving_bodies.binary_search(body).is_err());
                self.drowsiness.extend(staying.map(|body| (body, solver.drowsiness_of(body))));
                orders.leaving_bodies = solver.body_handles().collect();
                orders.sort();
            }
        }
    }

    fn choose_leaving_statics_and_joints(&mut self, calls: &CallLists) {
        let objects = &*self.objects;
        let mut changed_statics = Vec::new();
        for (solver, orders) in self.groups.solvers.iter().zip(&mut self.orders) {
            let Some(solver) = solver else { continue };
            if calls.freed_objects || !calls.colliders.is_empty() {
                let is_changed = |collider: &ColliderHandle| calls.colliders.binary_search(collider).is_ok();
                changed_statics.extend(solver.static_handles().filter(is_changed));
                let is_outdated = |collider: &_| is_changed(collider) || !objects.colliders.contains(*collider);
                orders.leaving_statics.extend(solver.static_handles().filter(is_outdated));
            }
            if calls.freed_objects {
                orders.leaving_joints.extend(solver.joint_handles().filter(|&joint| !objects.joints.contains(joint)));
            }
        }
        changed_statics.sort_unstable();
        changed_statics.dedup();
        let pairs = changed_statics.into_iter().flat_map(|collider| self.contact_pairs_of(collider)).collect();
        self.park_loads(pairs);
    }

    /// Keeps what the touching pairs of some bodies bear, before those leave their solvers. Returns the pairs.
    pub fn park_loads_of_bodies(&mut self, bodies: &[BodyHandle]) -> Vec<ColliderPair> {
        let colliders =
            bodies.iter().filter_map(|&body| self.objects.bodies.find(body)).flat_map(|body| &body.colliders);
        self.park_loads(colliders.flat_map(|&collider| self.contact_pairs_of(collider)).collect())
    }

    fn contact_pairs_of(&self, collider: ColliderHandle) -> impl Iterator<Item = ColliderPair> {
        self.objects.touches.in_contact_with(collider).map(move |other| in_slot_order([collider, other]))
    }

    fn park_loads(&mut self, mut pairs: Vec<ColliderPair>) -> Vec<ColliderPair> {
        pairs.sort_unstable();
        pairs.dedup();
        for &pair in &pairs {
            if let Some(loads) = self.groups.loads_of(pair, self.objects) {
                self.objects.touches.park_loads(pair, loads);
            }
        }
        pairs
    }

    /// A body may have come to rest, or a collider have been put, within the reach of a body that stays.
    fn query_again_near(&mut self, parked_bodies: &[BodyHandle], changed_colliders: &[ColliderHandle]) {
        let objects = &*self.objects;
        if self.groups.members.is_empty() {
            return;
        }
        let of_bodies =
            parked_bodies.iter().filter_map(|&body| objects.bodies.find(body)).flat_map(|body| &body.colliders);
        let is_parked = |&&handle: &&ColliderHandle| {
            let collider = &objects.colliders[handle];
            collider.desc.sensor || collider.body.is_none_or(|body| !self.groups.has_body(body))
        };
        let parked = of_bodies.chain(changed_colliders.iter().filter(is_parked));
        let regions: Vec<Bounds> = parked.map(|&collider| objects.bounds_of(collider)).collect();
        if !regions.is_empty() {
            let reaches: Vec<_> = self.groups.members.iter().map(|member| member.reach).collect();
            for_each_overlap(&regions, &reaches, |_, member| self.groups.members[member].needs_query = true);
        }
    }

    /// Indexes the bodies that fell asleep, and copies their contacts and joint loads out of the solvers.
    pub fn park_sleeping_bodies(&mut self, sleepers: &[BodyHandle]) {
        for &body in sleepers {
            for collider in self.objects.colliders_of(body) {
                self.objects.update_index(collider);
                for (other, _) in self.objects.touches.of(collider).collect::<Vec<_>>() {
                    // A pair of moving bodies is met from both sides, and is copied from the lower slot's.
                    if other < collider && !self.objects.is_static(other) {
                        continue;
                    }
                    if let Some(contact) = self.groups.contact([collider, other], self.objects) {
                        self.objects.touches.set([collider, other], Some(Touch::Solid(contact)));
                    }
                }
            }
            for joint in self.objects.joints_of(body) {
                self.objects.joints[joint].parked_load =
                    self.groups.joint_load(joint, self.objects).unwrap_or_default();
            }
        }
    }
}
