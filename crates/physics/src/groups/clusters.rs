//! Which group each awake body belongs in.
//!
//! A *cluster* is a set of bodies that are linked by joints, or by reaches that meet. It has to be in one group. When
//! clusters of two groups meet, the smaller moves. Now and then a group that has grown sheds clusters, and one that has
//! dwindled is shared out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ridge_data::{Bounds, JointHandle, Vec3};
use smallvec::SmallVec;

use super::overlaps::{for_each_overlap, widest_axis};
use super::{GroupIndex, Groups, Member};
use crate::objects::Objects;

/// A solver has a cost of its own in each step, so groups are made of about this many bodies or more.
const LEAST_GROUP_SIZE: usize = 24;

/// Ticks between checks of the groups' sizes.
const BALANCE_PERIOD: u64 = 32;

/// A member, by its index, has to go into a group.
pub(crate) struct Move {
    pub member: usize,
    pub to: GroupIndex,
}

/// Members that go together, by their indices.
struct Cluster {
    members: Vec<usize>,
    bounds: Bounds,
}

/// Places the members that have no group, and brings together those that have been linked by new reaches or by
/// `changed_joints`. A group that is beyond the solvers, or whose place is vacant, is a new one.
pub(crate) fn regroup(groups: &Groups, changed_joints: &[JointHandle], objects: &Objects) -> Vec<Move> {
    let members = &groups.members[..];
    let mut plan = Plan::new(groups, objects);
    let links = plan.new_links(changed_joints);
    let is_balancing = objects.globals.tick.is_multiple_of(BALANCE_PERIOD);
    if links.is_empty() && !is_balancing && members.iter().all(|member| member.group.is_some()) {
        return Vec::new();
    }

    let overgrown = if is_balancing { plan.overgrown_groups() } else { BTreeSet::new() };
    if is_balancing {
        plan.dissolve_smallest_group();
    }
    let mut shedding = BTreeMap::<GroupIndex, Vec<Cluster>>::new();
    let mut homeless = Vec::new();
    for cluster in plan.clusters(&links, &overgrown) {
        match plan.majority_group(&cluster) {
            Some(group) => {
                plan.assign(&cluster, Some(group));
                if overgrown.contains(&group) {
                    shedding.entry(group).or_default().push(cluster);
                }
            }
            None => homeless.push(cluster),
        }
    }
    for clusters in shedding.into_values() {
        homeless.extend(plan.shed(clusters));
    }
    for pack in split_into_packs(homeless, plan.target_size) {
        let group = plan.group_with_room_for(&pack);
        for cluster in &pack {
            plan.assign(cluster, Some(group));
        }
    }

    let changed = plan.homes.into_iter().enumerate().filter(|&(member, home)| home != members[member].group);
    changed.map(|(member, home)| Move { member, to: home.expect("every cluster has been placed") }).collect()
}

struct Plan<'a> {
    groups: &'a Groups,
    objects: &'a Objects,
    /// The group of each member, as planned so far.
    homes: Vec<Option<GroupIndex>>,
    sizes: Vec<usize>,
    target_size: usize,
}

impl<'a> Plan<'a> {
    fn new(groups: &'a Groups, objects: &'a Objects) -> Self {
        let homes: Vec<_> = groups.members.iter().map(|member| member.group).collect();
        let mut sizes = vec![0; groups.solvers.len()];
        for &group in homes.iter().flatten() {
            sizes[group] += 1;
        }
        // It changes seldom, so that a correction that wakes a body does not change the groups far away.
        let target_size = homes.len().isqrt().next_power_of_two().max(LEAST_GROUP_SIZE);
        Self { groups, objects, homes, sizes, target_size }
    }

    fn member(&self, index: usize) -> &'a Member {
        &self.groups.members[index]
    }

    fn reaches(&self, members: &[usize]) -> Vec<Bounds> {
        members.iter().map(|&member| self.member(member).reach).collect()
    }

    fn joined_members(&self, joint: JointHandle) -> Option<[usize; 2]> {
        let [first, second] = self.objects.joints[joint].bodies;
        Some([self.groups.member_index(first?)?, self.groups.member_index(second?)?])
    }

    fn joint_links(&self, member: usize) -> impl Iterator<Item = [usize; 2]> {
        let joints = &self.objects.bodies[self.member(member).handle].joints;
        joints.iter().filter_map(|&joint| self.joined_members(joint))
    }

    /// The pairs of members that have to share a group, and do not.
    fn new_links(&self, changed_joints: &[JointHandle]) -> Vec<[usize; 2]> {
        let members = &self.groups.members;
        let unplaced = (0..members.len()).filter(|&member| self.homes[member].is_none());
        let mut links: Vec<_> = unplaced.flat_map(|member| self.joint_links(member)).collect();
        links.extend(changed_joints.iter().filter_map(|&joint| self.joined_members(joint)));
        let are_apart = |[a, b]: [usize; 2]| a != b && (self.homes[a].is_none() || self.homes[a] != self.homes[b]);
        links.retain(|&link| are_apart(link));

        let is_one_group = self.sizes.contains(&members.len());
        if members.iter().any(|member| member.needs_reach) && !is_one_group {
            let outer = self.outer_members();
            // A dense crowd has far more pairs than bodies, so a link that others imply is left out.
            let mut linked = None;
            let renewed: Vec<_> = outer.iter().copied().filter(|&member| members[member].needs_reach).collect();
            for_each_overlap(&self.reaches(&renewed), &self.reaches(&outer), |a, b| {
                let link = [renewed[a], outer[b]];
                if are_apart(link) && linked.get_or_insert_with(|| DisjointSets::new(members.len())).join(link) {
                    links.push(link);
                }
            });
        }
        links
    }

    /// The solid members whose reaches meet the box round another group. Those that have no group count as one more, and
    /// are all given.
    fn outer_members(&self) -> Vec<usize> {
        let unplaced = self.sizes.len();
        let members = || self.groups.members.iter().map(|member| (member.group.unwrap_or(unplaced), member.reach));
        let mut boxes = vec![Bounds { min: Vec3::MAX, max: Vec3::MIN }; unplaced + 1];
        for (group, reach) in members() {
            boxes[group] = boxes[group].union(reach);
        }
        let mut neighbours = vec![SmallVec::<Bounds, 4>::new(); boxes.len()];
        for_each_overlap(&boxes, &boxes, |own, other| {
            if own != other {
                neighbours[own].push(boxes[other]);
            }
        });
        let is_outer = |(group, reach): (GroupIndex, Bounds)| {
            group == unplaced || neighbours[group].iter().any(|other| other.meets(reach))
        };
        let outer = members().enumerate().filter(|&(_, member)| is_outer(member)).map(|(index, _)| index);
        outer.filter(|&index| self.member(index).extent.has_solids).collect()
    }

    fn overgrown_groups(&self) -> BTreeSet<GroupIndex> {
        (0..self.sizes.len()).filter(|&group| self.sizes[group] > self.target_size * 3 / 2).collect()
    }

    /// Leaves the members of the smallest group with none, if it is tiny and another has room for them.
    fn dissolve_smallest_group(&mut self) {
        let mut by_size: Vec<_> = self.sizes.iter().copied().zip(0..).filter(|&(size, _)| size > 0).collect();
        by_size.sort_unstable();
        if let [(size, group), (next_size, _), ..] = by_size[..]
            && size <= self.target_size / 4
            && size + next_size <= self.target_size
        {
            self.sizes[group] = 0;
            for home in self.homes.iter_mut().filter(|home| **home == Some(group)) {
                *home = None;
            }
        }
    }

    /// The clusters that may have to move. One that only adds new bodies to a group lists just those of the group's
    /// members that they are linked to, since the rest stay where they are.
    fn clusters(&self, links: &[[usize; 2]], overgrown: &BTreeSet<GroupIndex>) -> Vec<Cluster> {
        let count = self.homes.len();
        let mut sets = DisjointSets::new(count);
        for &link in links {
            sets.join(link);
        }
        let mut is_open: Vec<_> = (0..self.sizes.len()).map(|group| overgrown.contains(&group)).collect();
        let mut is_listed = vec![false; count];
        let mut group_of_set = BTreeMap::new();
        for &member in links.as_flattened() {
            is_listed[member] = true;
            let Some(own) = self.member(member).group else { continue };
            let other = *group_of_set.entry(sets.root(member)).or_insert(own);
            if other != own {
                is_open[own] = true;
                is_open[other] = true;
            }
        }

        // The links within a group are found only if some of it may move.
        let may_move = |&member: &usize| {
            self.member(member).group.is_some_and(|group| is_open[group] || self.homes[member].is_none())
        };
        let opened: Vec<_> = (0..count).filter(may_move).collect();
        let solid: Vec<_> = opened.iter().copied().filter(|&member| self.member(member).extent.has_solids).collect();
        let reaches = self.reaches(&solid);
        for_each_overlap(&reaches, &reaches, |a, b| {
            if a < b {
                sets.join([solid[a], solid[b]]);
            }
        });
        for &member in &opened {
            is_listed[member] = true;
            for link in self.joint_links(member) {
                sets.join(link);
            }
        }

        // A set's root is its first member, so the clusters come in slot order.
        let mut clusters = Vec::<Cluster>::new();
        let mut cluster_of_root = vec![0; count];
        for member in (0..count).filter(|&member| is_listed[member] || self.homes[member].is_none()) {
            let (root, reach) = (sets.root(member), self.member(member).reach);
            if root == member {
                cluster_of_root[root] = clusters.len();
                clusters.push(Cluster { members: Vec::new(), bounds: reach });
            }
            let cluster = &mut clusters[cluster_of_root[root]];
            cluster.members.push(member);
            cluster.bounds = cluster.bounds.union(reach);
        }
        clusters
    }

    /// The group that has the most of a cluster's members. Of two with as many, it is that of the lower slot.
    fn majority_group(&self, cluster: &Cluster) -> Option<GroupIndex> {
        let mut homes = cluster.members.iter().filter_map(|&member| self.homes[member]).peekable();
        let first = *homes.peek()?;
        if homes.clone().all(|home| home == first) {
            return Some(first);
        }
        let mut counts = vec![0; self.sizes.len()];
        for home in homes.clone() {
            counts[home] += 1;
        }
        homes.min_by_key(|&home| Reverse(counts[home]))
    }

    fn assign(&mut self, cluster: &Cluster, group: Option<GroupIndex>) {
        for &member in &cluster.members {
            if let Some(old) = std::mem::replace(&mut self.homes[member], group) {
                self.sizes[old] -= 1;
            }
            if let Some(new) = group {
                self.sizes[new] += 1;
            }
        }
    }

    /// Takes out of a group, and returns, those of its clusters that do not fit beside the largest part.
    fn shed(&mut self, clusters: Vec<Cluster>) -> Vec<Cluster> {
        let mut packs = split_into_packs(clusters, self.target_size);
        packs.sort_by_key(|pack| Reverse(size_of_pack(pack)));
        let mut surplus: Vec<_> = packs.into_iter().skip(1).flatten().collect();
        // A few strays from one great heap would soon be back.
        if size_of_pack(&surplus) < self.target_size / 2 {
            surplus.clear();
        }
        for cluster in &surplus {
            self.assign(cluster, None);
        }
        surplus
    }

    /// The group of the nearest body, of those that have room, or else a new one.
    fn group_with_room_for(&mut self, pack: &[Cluster]) -> GroupIndex {
        let (size, center) = (size_of_pack(pack), pack[0].bounds.center());
        let has_room = |group: GroupIndex| self.sizes[group] > 0 && self.sizes[group] + size <= self.target_size;
        if (0..self.sizes.len()).any(has_room) {
            let placed = self.homes.iter().zip(&self.groups.members).filter_map(|(&home, member)| {
                home.filter(|&group| has_room(group)).map(|group| (group, member.reach.distance_to(center)))
            });
            return placed.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a group that has room has members").0;
        }
        let is_vacant = |&group: &GroupIndex| self.sizes[group] == 0 && self.groups.solver(group).is_none();
        (0..self.sizes.len()).find(is_vacant).unwrap_or_else(|| {
            self.sizes.push(0);
            self.sizes.len() - 1
        })
    }
}

fn size_of_pack(pack: &[Cluster]) -> usize {
    pack.iter().map(|cluster| cluster.members.len()).sum()
}

/// Divides clusters into packs of neighbours. Each has no more bodies than the limit, or is one cluster.
fn split_into_packs(clusters: Vec<Cluster>, limit: usize) -> Vec<Vec<Cluster>> {
    let mut packs = Vec::new();
    let mut unsplit = vec![clusters];
    while let Some(mut pack) = unsplit.pop() {
        let size = size_of_pack(&pack);
        if size <= limit || pack.len() == 1 {
            packs.push(pack);
            continue;
        }
        let axis = widest_axis(pack.iter().map(|cluster| cluster.bounds));
        pack.sort_by(|a, b| a.bounds.center()[axis].total_cmp(&b.bounds.center()[axis]));
        let parts = size.div_ceil(limit);
        let mut below = 0;
        let within_share = pack.iter().take_while(|cluster| {
            below += cluster.members.len();
            below <= size * (parts / 2) / parts
        });
        let cut = within_share.count().clamp(1, pack.len() - 1);
        unsplit.push(pack.split_off(cut));
        unsplit.push(pack);
    }
    packs.retain(|pack| !pack.is_empty());
    packs
}

/// A union-find structure whose roots are the least members of their sets.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Returns whether the two were apart.
    fn join(&mut self, link: [usize; 2]) -> bool {
        let [a, b] = link.map(|member| self.root(member));
        self.parents[a.max(b)] = a.min(b);
        a != b
    }
}
