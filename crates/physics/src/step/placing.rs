//! Puts each member in a group, and writes the orders that bring that group's solver up to date.

use ridge_data::{BodyKind, ColliderHandle};

use super::context::StepContext;
use crate::groups::{GroupIndex, Move, regroup};
use crate::pending::CallLists;
use crate::touches::in_slot_order;

/// Ticks between searches for static colliders that no member of a group is near any more.
const PRUNE_PERIOD: u64 = 16;

impl StepContext<'_> {
    pub fn place_members(&mut self, calls: &CallLists) {
        self.move_members(regroup(self.groups, &calls.joints, self.objects));
        self.order_statics();
        for &(body, pending) in &calls.bodies {
            let Some(index) = self.groups.member_index(body) else { continue };
            let member = &mut self.groups.members[index];
            let orders = &mut self.orders[member.placed_group()];
            orders.calls.push((body, pending));
            if std::mem::take(&mut member.was_stopped) {
                orders.stopped_bodies.push(body);
            }
        }
        for &joint in &calls.joints {
            if let Some(group) = self.groups.group_of_joint(joint, self.objects) {
                self.orders[group].changed_joints.push(joint);
            }
        }
        self.resume_pairs();
    }

    /// A body goes from one solver to another as if it slept and woke.
    fn move_members(&mut self, moves: Vec<Move>) {
        let members = moves.iter().map(|planned| &self.groups.members[planned.member]);
        let placed: Vec<_> = members.filter(|member| member.group.is_some()).map(|member| member.handle).collect();
        let pairs = self.park_loads_of_bodies(&placed);
        self.changed_pairs.extend(pairs);
        for Move { member, to } in moves {
            let member = &mut self.groups.members[member];
            let mut drowsiness = self.drowsiness.get(&member.handle).copied();
            if let Some(from) = member.group.replace(to) {
                self.orders[from].leaving_bodies.push(member.handle);
                drowsiness = self.groups.solvers[from].as_ref().map(|solver| solver.drowsiness_of(member.handle));
            }
            if self.orders.len() <= to {
                self.orders.resize_with(to + 1, Default::default);
            }
            self.orders[to].entering_bodies.push((member.handle, member.extent));
            self.orders[to].drowsiness.extend(drowsiness.map(|drowsiness| (member.handle, drowsiness)));
            member.needs_query = true;
            member.near_seam = false;
        }
    }

    /// Adds the static colliders that have come within reach. Now and then it also removes those that are not.
    fn order_statics(&mut self) {
        let objects = &*self.objects;
        let is_pruning = objects.globals.tick.is_multiple_of(PRUNE_PERIOD);
        let mut within_reach = vec![Vec::<ColliderHandle>::new(); self.orders.len()];
        for member in self.groups.members.iter_mut().filter(|member| member.needs_query || is_pruning) {
            let group: GroupIndex = member.placed_group();
            let found = &mut within_reach[group];
            let earlier_count = found.len();
            objects.index.search_statics(member.reach, |other| {
                if objects.solids_of(member.handle).any(|own| objects.may_touch(own, other)) {
                    found.push(other);
                }
            });
            let near_seam =
                found.len() > earlier_count + 1 && objects.bodies[member.handle].kind() == BodyKind::Dynamic;
            if near_seam != member.near_seam {
                self.orders[group].near_seams.push((member.handle, near_seam));
            }
            member.near_seam = near_seam;
            member.needs_reach = false;
            member.needs_query = member.near_sleeper;
        }

        for (group, (orders, mut found)) in self.orders.iter_mut().zip(within_reach).enumerate() {
            found.sort_unstable();
            found.dedup();
            if let Some(solver) = self.groups.solver(group) {
                if is_pruning {
                    orders
                        .leaving_statics
                        .extend(solver.static_handles().filter(|held| found.binary_search(held).is_err()));
                    orders.sort();
                }
                let stays =
                    |collider| solver.has_static(collider) && orders.leaving_statics.binary_search(&collider).is_err();
                found.retain(|&collider| !stays(collider));
            }
            orders.entering_statics = found;
        }
    }

    /// Hands each changed pair to its group, with the loads that it had when it was parked.
    fn resume_pairs(&mut self) {
        for pair in &mut self.changed_pairs {
            *pair = in_slot_order(*pair);
        }
        self.changed_pairs.sort_unstable();
        self.changed_pairs.dedup();
        for &pair in &self.changed_pairs {
            if let Some(group) = self.groups.group_of_pair(pair, self.objects) {
                self.orders[group].resumed_pairs.push((pair, self.objects.touches.take_loads(pair)));
            }
        }
    }
}
