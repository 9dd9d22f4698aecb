//! An old save has only the name and the hash of a scene from a file. If that scene has changed, what it was like is
//! pieced together from the saved nodes: those that the new version has too, by name, are taken to be unchanged, and so
//! keep their saved values.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use ridge_asset::{Scene, SceneBody, SceneJoint, SceneNode, Template};
use ridge_data::{Channel, Clip, ContentHash, SpawnHandle, require};
use ridge_handle::Cursor;
use serde::Serialize;

use crate::Result;
use crate::persist::parts::SavedState;

/// What a save says of one of a template's nodes.
#[derive(Serialize)]
struct SavedMember {
    name: Option<Arc<str>>,
    /// The index of its parent, or `None` for the root, if it is still under a node of its spawn.
    parent: Option<Option<u32>>,
    /// Whether its body follows it, if it has one.
    body_follows: Option<bool>,
    collider_count: usize,
    has_joints: bool,
}

#[derive(Default, Serialize)]
struct SavedSpawn {
    /// By index in the template. Those that were despawned are absent.
    members: BTreeMap<u32, SavedMember>,
    /// How many nodes and clips the template is known to have had.
    node_count: u32,
    clip_count: u32,
}

pub struct OldSpawns {
    spawns: BTreeMap<SpawnHandle, SavedSpawn>,
    /// Spawns that are alike share the work.
    reconstructed: BTreeMap<(ContentHash, usize), Template>,
}

impl OldSpawns {
    pub fn new(saved: &SavedState) -> Self {
        let slots: Vec<_> =
            saved.nodes.changes(&mut Cursor::default()).map(|slot| (slot.now.is_some(), slot.validator)).collect();
        let mut spawns = BTreeMap::<_, SavedSpawn>::new();
        for (handle, node) in saved.nodes.iter() {
            let Some((spawn, index)) = node.origin.as_ref().and_then(|origin| Some((origin.spawn, origin.index?)))
            else {
                continue;
            };
            let parents_origin = saved.nodes.find(node.links.parent).and_then(|parent| parent.origin.as_ref());
            let physics = node.physics.as_ref();
            let member = SavedMember {
                name: saved.nodes.label(handle).map(Into::into),
                parent: parents_origin.filter(|origin| origin.spawn == spawn).map(|origin| origin.index),
                body_follows: physics.and_then(|physics| physics.body.as_ref()).map(|body| !body.leads),
                collider_count: physics.map_or(0, |physics| physics.colliders.len()),
                has_joints: physics.is_some_and(|physics| !physics.joints.is_empty()),
            };
            let spawn = spawns.entry(spawn).or_default();
            spawn.members.insert(index, member);
            let count = index.saturating_add(1 + despawned_after(&slots[handle.slot()..]));
            spawn.node_count = spawn.node_count.max(count);
        }
        for (handle, record) in saved.spawns.iter() {
            let clocks = record.clocks.playing.iter().chain(record.clocks.fade.iter().flat_map(|fade| &fade.from));
            spawns.entry(handle).or_default().clip_count =
                clocks.map(|clock| clock.clip.saturating_add(1)).max().unwrap_or(0);
        }
        Self { spawns, reconstructed: BTreeMap::new() }
    }

    /// A template for a spawn to be loaded with, before it is given `new`.
    pub fn reconstruct_template(&mut self, spawn: SpawnHandle, new: &Template) -> Result<Template> {
        let saved = &self.spawns[&spawn];
        let key = (ContentHash::of(saved), new.identity());
        if let Some(template) = self.reconstructed.get(&key) {
            return Ok(template.clone());
        }
        let is_plausible = |count: u32, now: usize| count as usize <= 1024 + 16 * (now + saved.members.len());
        require!(
            is_plausible(saved.node_count, new.nodes.len()) && is_plausible(saved.clip_count, new.clips.len()),
            "its scene {:?} was nothing like the present one",
            new.name
        );
        let template = Template::new(saved.old_scene(new))?;
        self.reconstructed.insert(key, template.clone());
        Ok(template)
    }
}

/// How many of the slots after a node's are known to have held the next nodes of its template. Each slot comes with
/// whether it is filled, and its validator. In new slots, a spawn's nodes got validators a fixed stride apart.
fn despawned_after(slots: &[(bool, u32)]) -> u32 {
    const STRIDE: u32 = 0x9E377;
    const RING: u32 = 1 << 20;
    let is_next = |[(_, before), (is_filled, validator)]: &[(bool, u32); 2]| {
        !is_filled && *validator <= RING && validator.wrapping_sub(*before).wrapping_sub(STRIDE) % RING <= 1
    };
    slots.array_windows().take_while(|pair| is_next(pair)).count() as u32
}

impl SavedSpawn {
    fn old_scene(&self, new: &Template) -> Scene {
        let old_indices = self.pair_with(new);
        let old_index = |new_index: u32| old_indices[new_index as usize];

        let mut nodes =
            vec![SceneNode { name: Some("(despawned)".into()), ..SceneNode::default() }; self.node_count as usize];
        for (&index, member) in &self.members {
            let parent = member.parent.flatten().filter(|&parent| parent < index);
            nodes[index as usize] = SceneNode { name: member.name.clone(), parent, ..SceneNode::default() };
        }
        for (source, index) in
            new.nodes.iter().zip(&old_indices).filter_map(|(source, index)| Some((source, (*index)?)))
        {
            let mut node = SceneNode {
                name: source.name.clone(),
                parent: source.parent.and_then(old_index),
                transform: source.transform,
                body: source.body,
                colliders: source.colliders.clone(),
                data: source.data.clone(),
                ..SceneNode::default()
            };
            if let Some(member) = self.members.get(&index) {
                node.colliders.truncate(member.collider_count);
                node.body = member.body_follows.and_then(|follows| {
                    node.body
                        .filter(|body| body.follows == follows)
                        .or(follows.then(|| SceneBody { follows, ..SceneBody::default() }))
                });
            }
            nodes[index as usize] = node;
        }

        let old_joint = |joint: &SceneJoint| {
            let nodes = [old_index(joint.nodes[0])?, old_index(joint.nodes[1])?];
            self.members.get(&nodes[0])?.has_joints.then(|| SceneJoint { nodes, desc: joint.desc.clone() })
        };
        let old_clip = |clip: &Clip| {
            let channels = clip
                .channels
                .iter()
                .filter_map(|channel| Some(Channel { node: old_index(channel.node)?, ..channel.clone() }));
            Clip { duration: clip.duration, ..Clip::new(clip.name.clone(), channels.collect()) }
        };
        let mut clips: Vec<_> = new.clips.iter().map(old_clip).collect();
        clips.resize(clips.len().max(self.clip_count as usize), Clip::new(Some("(removed)".into()), Vec::new()));
        let joints = new.joints.iter().filter_map(old_joint).collect();
        Scene { name: new.name.clone(), nodes, clips, joints, systems: new.systems.clone(), ..Scene::default() }
    }

    /// For each node of `new`, its index in the old template, if it had one. A node is paired with the first saved
    /// namesake under the same parent or, if the game has moved that, anywhere. But while the new template has more of a
    /// name than the save, a gap that comes next in order is one of them that was despawned.
    fn pair_with(&self, new: &Template) -> Vec<Option<u32>> {
        let mut by_place = BTreeMap::<_, VecDeque<u32>>::new();
        let mut by_name = BTreeMap::<_, VecDeque<u32>>::new();
        let mut surplus = BTreeMap::<_, isize>::new();
        for (&index, member) in &self.members {
            by_place.entry((member.parent, &member.name)).or_default().push_back(index);
            by_name.entry(&member.name).or_default().push_back(index);
            *surplus.entry(&member.name).or_default() -= 1;
        }
        for node in &new.nodes {
            *surplus.entry(&node.name).or_default() += 1;
        }

        let mut is_taken = vec![false; self.node_count as usize];
        let mut old_indices: Vec<Option<u32>> = Vec::with_capacity(new.nodes.len());
        let mut next_in_order = 0;
        for node in &new.nodes {
            let old_parent = node.parent.and_then(|parent| old_indices[parent as usize]);
            let is_free = |index: &u32| is_taken.get(*index as usize) == Some(&false) && old_parent < Some(*index);
            let first_free = |queue: Option<&mut VecDeque<u32>>| {
                let queue = queue?;
                while queue.pop_front_if(|index| is_taken[*index as usize]).is_some() {}
                queue.front().copied().filter(is_free)
            };
            let surplus = surplus.entry(&node.name).or_default();
            let old_index = if node.parent.is_some() && old_parent.is_none() {
                None
            } else if *surplus > 0 && is_free(&next_in_order) && !self.members.contains_key(&next_in_order) {
                Some(next_in_order)
            } else {
                let in_place = first_free(by_place.get_mut(&(Some(old_parent), &node.name)));
                in_place.or_else(|| first_free(by_name.get_mut(&node.name)).filter(|_| *surplus <= 0))
            };
            if old_index.is_none_or(|index| !self.members.contains_key(&index)) {
                *surplus -= 1;
            }
            if let Some(index) = old_index {
                is_taken[index as usize] = true;
                next_in_order = index + 1;
            }
            old_indices.push(old_index);
        }
        old_indices
    }
}
