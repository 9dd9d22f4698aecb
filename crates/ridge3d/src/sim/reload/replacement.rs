//! Changing a spawn to a template that simulates differently: its nodes first, then their physics, then its clips.

use ridge_asset::Template;
use ridge_data::{NodeHandle, SpawnHandle, digest};

use super::bodies::{BodyChange, DisplacedBodies, renew_colliders};
use super::joints::OldJoints;
use super::merge;
use super::orphans::{Orphans, adopt};
use crate::Result;
use crate::sim::State;
use crate::sim::animation::clock::Clocks;
use crate::sim::animation::driving::{notice_physics_at, set_clocks};
use crate::sim::attachments::movement::Move;
use crate::sim::attachments::takeover::give_back_if_dynamic;
use crate::sim::nodes::NodeOrigin;
use crate::sim::physics_plan::PhysicsPlan;
use crate::sim::poses::Placement;
use crate::sim::spawning::add_member;
use crate::sim::spawns::member_index;

pub(super) struct Replacement<'a> {
    pub spawn: SpawnHandle,
    pub old: &'a Template,
    pub new: &'a Template,
    /// For each node of `new`, its index in `old`.
    pub counterparts: &'a [Option<u32>],
    pub displaced: DisplacedBodies,
}

impl Replacement<'_> {
    pub fn apply(&self, state: &mut State) -> Result<()> {
        let old_members = state.spawns[self.spawn].members().clone();
        let clocks = state.spawns[self.spawn].clocks;
        let root = state.poses().placement(old_members[0]).unwrap_or(Placement::WORLD);
        let old_plan = PhysicsPlan::new(state, self.old, root)?;
        let new_plan = PhysicsPlan::new(state, self.new, root)?;
        let old_joints = OldJoints::new(state, &old_plan, &old_members[1..]);
        state.globals.layers = new_plan.layers.clone();

        // The outline that a save has of a scene lacks the keyframes. It cannot tell which bodies a clip has taken
        // over, nor where the clip has put its nodes.
        let is_playing = clocks.active_clips(state.globals.time).next().is_some();
        let lacks_keyframes = is_playing && self.old.clips.iter().all(|clip| clip.channels.is_empty());
        if lacks_keyframes {
            for &node in old_members.iter() {
                if state.nodes.contains(node) {
                    give_back_if_dynamic(state, node);
                }
            }
        }
        state.spawns.keep_alive(self.spawn);
        let dropped = self.dropped_nodes(state, &old_members[1..]);
        let orphans = Orphans::of_despawning(state, &dropped, lacks_keyframes)?;
        set_clocks(state, self.spawn, Clocks::default())?;

        state.spawns.set_template(self.spawn, self.new.clone());
        let members = self.renew_nodes(state, &old_members)?;
        let alive_count = members.iter().filter(|&&node| state.nodes.contains(node)).count();
        state.spawns.set_members(self.spawn, members[..].into(), alive_count);
        if alive_count > 0 {
            self.renew_physics(state, &members, &old_plan, &new_plan)?;
            old_joints.renew(state, &new_plan, &members[1..])?;
        }
        adopt(state, &orphans.at_rest)?;
        if alive_count > 0 {
            set_clocks(state, self.spawn, clocks.carried_over(self.old, self.new))?;
        }
        adopt(state, &orphans.in_place)
    }

    /// The live nodes that the new template lacks, in the old template's order.
    fn dropped_nodes(&self, state: &State, old_nodes: &[NodeHandle]) -> Vec<NodeHandle> {
        let mut kept = vec![false; old_nodes.len()];
        for &old_index in self.counterparts.iter().flatten() {
            kept[old_index as usize] = true;
        }
        let dropped = old_nodes.iter().zip(kept).filter(|&(&node, kept)| !kept && state.nodes.contains(node));
        dropped.map(|(&node, _)| node).collect()
    }

    /// Returns the spawn's new members. One that was despawned, or whose parent was, is null.
    fn renew_nodes(&self, state: &mut State, old_members: &[NodeHandle]) -> Result<Vec<NodeHandle>> {
        let salt = digest(&(state.tick(), self.spawn, self.new));
        let mut members = vec![old_members[0]];
        for ((source, &counterpart), index) in self.new.nodes.iter().zip(self.counterparts).zip(0..) {
            let parent = members[member_index(source.parent)];
            let existing = old_members[member_index(counterpart)];
            members.push(match counterpart {
                Some(old_index) if state.nodes.contains(existing) => {
                    let old = &self.old.nodes[old_index as usize];
                    let record = &mut state.nodes[existing];
                    record.origin = Some(NodeOrigin { spawn: self.spawn, index: Some(index) });
                    if record.parent() == Some(parent) && !record.is_in_world_space() {
                        record.transform = merge::transform(old.transform, source.transform, record.transform);
                    }
                    if old.hidden != source.hidden {
                        record.visible = !source.hidden;
                    }
                    existing
                }
                None if state.nodes.contains(parent) => add_member(state, self.spawn, index, source, parent, salt)?,
                _ => NodeHandle::NULL,
            });
        }
        Ok(members)
    }

    /// Updates the members' bodies and colliders, and then puts them all where their nodes are.
    fn renew_physics(
        &self,
        state: &mut State,
        members: &[NodeHandle],
        old_plan: &PhysicsPlan,
        new_plan: &PhysicsPlan,
    ) -> Result<()> {
        let mut carried_off = vec![false; members.len()];
        carried_off[0] = !state.nodes.contains(members[0]);
        let mut changes = Vec::new();
        for ((source, counterpart), index) in self.new.nodes.iter().zip(self.counterparts).zip(0..) {
            let node = members[member_index(Some(index))];
            if node.is_null() {
                continue;
            }
            let parent_index = member_index(source.parent);
            let is_carried_off = carried_off[parent_index] || state.nodes[node].parent() != Some(members[parent_index]);
            carried_off[member_index(Some(index))] = is_carried_off;

            let before = counterpart.and_then(|old_index| old_plan.node(old_index));
            let after = new_plan.node(index);
            if before.is_some() || after.is_some() {
                let rest = source.transform;
                changes.push(BodyChange { node, before, after, rest, is_carried_off, displaced: self.displaced });
            }
        }
        // A new body is made where its node is, so parents go first, however the game has rearranged them.
        changes.sort_by_cached_key(|change| state.nodes.ancestors(change.node).count());
        for change in changes {
            change.apply(state)?;
            renew_colliders(state, change.node, change.before, change.after)?;
        }
        for &node in members {
            let Some(record) = state.nodes.table().find(node) else { continue };
            let parents_origin = record.parent().and_then(|parent| state.nodes[parent].origin);
            if parents_origin.is_none_or(|origin| origin.spawn != self.spawn) {
                Move::in_place(state, node).plan(state)?.apply(state);
                notice_physics_at(state, node);
            }
        }
        Ok(())
    }
}
