//! An old save has only the name and the hash of a scene from a file. If that scene has changed, what it was like is
//! pieced together from the saved nodes: those that the new version has too, by name, are taken to be unchanged, and so
//! keep their saved values.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use ridge_asset::{Scene, SceneBody, SceneCollider, SceneJoint, SceneNode, Template};
use ridge_data::{Channel, Clip, ContentHash, SpawnHandle, Vec3, require};
use ridge_handle::Cursor;
use ridge_physics::Geometry;
use serde::Serialize;

use crate::Result;
use crate::persist::parts::SavedState;
use crate::sim::reload::match_nodes;

/// What a save says of one of a template's nodes.
#[derive(Serialize)]
struct SavedMember {
    name: Option<Arc<str>>,
    parent: SavedParent,
    /// Whether its body follows it, if it has one.
    body_follows: Option<bool>,
    collider_count: usize,
    has_joints: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
enum SavedParent {
    Root,
    /// The node at this index of the template.
    Member(u32),
    /// The game has moved the node out of its spawn.
    Outside,
}

impl SavedParent {
    fn at(index: Option<u32>) -> Self {
        index.map_or(Self::Root, Self::Member)
    }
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
        let slots: Vec<_> = saved
            .nodes
            .table
            .changes(&mut Cursor::default())
            .map(|slot| (slot.now.is_some(), slot.validator))
            .collect();
        let mut spawns = BTreeMap::<_, SavedSpawn>::new();
        for (handle, node) in saved.nodes.table.iter() {
            let Some((spawn, index)) = node.origin.as_ref().and_then(|origin| Some((origin.spawn, origin.index?)))
            else {
                continue;
            };
            let parents_origin = saved.nodes.table.find(node.links.parent).and_then(|parent| parent.origin.as_ref());
            let physics = node.physics.as_ref();
            let member = SavedMember {
                name: saved.nodes.table.label(handle).map(Into::into),
                parent: match parents_origin {
                    Some(origin) if origin.spawn == spawn => SavedParent::at(origin.index),
                    _ => SavedParent::Outside,
                },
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

    pub fn collider_count(&self, spawn: SpawnHandle) -> usize {
        self.spawns[&spawn].members.values().map(|member| member.collider_count).sum()
    }

    /// A template for a spawn to be loaded with, before it is given `new`. Colliders that `new` lacks get `placeholder`.
    pub fn reconstruct_template(
        &mut self,
        spawn: SpawnHandle,
        new: &Template,
        placeholder: &Geometry,
    ) -> Result<Template> {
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
        let template = Template::new(saved.old_scene(new, placeholder))?;
        self.reconstructed.insert(key, template.clone());
        Ok(template)
    }
}

/// How many of the slots after a node's are known to have held the next nodes of its template. Each slot comes with
/// whether it is filled, and its validator. In new slots, a spawn's nodes got validators a fixed stride apart.
fn despawned_after(slots: &[(bool, u32)]) -> u32 {
    // These are as they were when such saves were written. Validators skip zero, so wrapping round adds one.
    const STRIDE: u32 = 0x9E377;
    const RING: u32 = 1 << 20;
    let is_next = |[(_, before), (is_filled, validator)]: &[(bool, u32); 2]| {
        !is_filled && *validator <= RING && validator.wrapping_sub(*before).wrapping_sub(STRIDE) % RING <= 1
    };
    slots.array_windows().take_while(|pair| is_next(pair)).count() as u32
}

impl SavedSpawn {
    fn old_scene(&self, new: &Template, placeholder: &Geometry) -> Scene {
        let old_indices = self.pair_with(new);
        let old_index = |new_index: u32| old_indices[new_index as usize];

        let mut nodes =
            vec![SceneNode { name: Some("(despawned)".into()), ..SceneNode::default() }; self.node_count as usize];
        for (&index, member) in &self.members {
            let parent = match member.parent {
                SavedParent::Member(parent) if parent < index => Some(parent),
                _ => None,
            };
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
                let removed =
                    SceneCollider { geometry: placeholder.clone(), scale: Vec3::ONE, desc: Default::default() };
                node.colliders.resize(member.collider_count, removed);
                let parents_body = source.parent.and_then(|parent| new.nodes[parent as usize].body);
                let saved_parent = node.parent.and_then(|parent| self.members.get(&parent));
                let has_moved_up = saved_parent.is_some_and(|parent| parent.body_follows.is_none());
                node.body = old_body(member, source.body, parents_body.filter(|_| has_moved_up));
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
    /// name than the save, one of them can be a node that was despawned: see [`SavedSpawn::gap_fits`].
    fn pair_with(&self, new: &Template) -> Vec<Option<u32>> {
        let mut by_place = BTreeMap::<_, VecDeque<u32>>::new();
        let mut by_name = BTreeMap::<_, VecDeque<u32>>::new();
        // For each name, how many more of the remaining new nodes have it than saved ones.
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
        for (new_index, node) in new.nodes.iter().enumerate() {
            let old_parent = node.parent.and_then(|parent| old_indices[parent as usize]);
            let is_free = |index: &u32| is_taken.get(*index as usize) == Some(&false) && old_parent < Some(*index);
            let first_free = |queue: Option<&mut VecDeque<u32>>| {
                let queue = queue?;
                while queue.pop_front_if(|index| is_taken[*index as usize]).is_some() {}
                queue.front().copied().filter(is_free)
            };
            let surplus = surplus.entry(&node.name).or_default();
            let follows_a_pair = old_indices.last().is_none_or(Option::is_some);
            let old_index = if node.parent.is_some() && old_parent.is_none() {
                // What is under a new node is new.
                None
            } else if *surplus > 0
                && is_free(&next_in_order)
                && follows_a_pair
                && self.gap_fits(next_in_order, &new.nodes[new_index..])
            {
                Some(next_in_order)
            } else {
                let in_place = first_free(by_place.get_mut(&(SavedParent::at(old_parent), &node.name)));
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

    /// Whether despawned nodes start at an index, and are as many as the new nodes before the next one that was saved.
    /// If not, there is no telling which new nodes they were, and all of those are added.
    fn gap_fits(&self, start: u32, new_nodes: &[SceneNode]) -> bool {
        match self.members.range(start..).next() {
            Some((&end, next)) => {
                end > start && new_nodes.get((end - start) as usize).is_some_and(|node| node.name == next.name)
            }
            None => new_nodes.len() == (self.node_count - start) as usize,
        }
    }
}

/// The body that a node's old template gave it. A leading body that the new template has neither on the node nor, as
/// for a skinned mesh, on its parent, was the game's own.
fn old_body(member: &SavedMember, new_own: Option<SceneBody>, new_on_parent: Option<SceneBody>) -> Option<SceneBody> {
    if member.body_follows? {
        Some(SceneBody { follows: true, ..new_own.filter(|body| body.follows).unwrap_or_default() })
    } else {
        [new_own, new_on_parent].into_iter().flatten().find(|body| !body.follows)
    }
}

/// An embedded scene of an old save has no `extras`. They are taken to be unchanged, so that components keep their
/// saved values.
pub fn with_data_of(old: &Template, new: &Template) -> Result<Template> {
    let mut scene = Scene::clone(old);
    for (old_index, node) in match_nodes(&old.nodes, &new.nodes).into_iter().zip(&new.nodes) {
        if let Some(old_index) = old_index {
            scene.nodes[old_index as usize].data = node.data.clone();
        }
    }
    Ok(Template::new(scene)?)
}
