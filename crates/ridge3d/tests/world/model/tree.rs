//! The model: a plain tree in which every node has a transform in its parent's space, and all else is worked out afresh
//! when it is asked for. Its poses are right as long as scales are even.

use std::collections::BTreeMap;

use ridge3d::*;

use super::templates::CLIP_LENGTH;

#[derive(Clone, Default)]
pub struct Tree {
    pub nodes: BTreeMap<NodeHandle, TreeNode>,
    pub spawns: Vec<TreeSpawn>,
}

#[derive(Clone, Default)]
pub struct TreeNode {
    pub name: String,
    pub parent: Option<NodeHandle>,
    pub children: Vec<NodeHandle>,
    /// In its parent's space, before any clip.
    pub rest: Transform,
    pub hidden: bool,
    pub health: Option<u32>,
    /// An index into [`Tree::spawns`].
    pub spawn: Option<usize>,
    /// Its index in its template.
    pub index: Option<usize>,
    pub body: Option<TreeBody>,
}

#[derive(Clone, Copy)]
pub struct TreeBody {
    pub kind: BodyKind,
    /// It came from `attach_body`.
    pub attached: bool,
    /// It has been dynamic or has been pushed, and so may have a velocity.
    pub may_move: bool,
}

impl TreeBody {
    pub fn new(kind: BodyKind, attached: bool) -> Self {
        Self { kind, attached, may_move: kind == BodyKind::Dynamic }
    }
}

#[derive(Clone)]
pub struct TreeSpawn {
    pub template: Template,
    pub root: NodeHandle,
    pub key: Option<Key>,
    pub playback: Playback,
}

#[derive(Clone, Copy, Default)]
pub struct Playback {
    pub playing: Option<PlayHead>,
    pub fade: Option<CrossFade>,
}

#[derive(Clone, Copy)]
pub struct PlayHead {
    pub clip: usize,
    pub time: f64,
    pub speed: f32,
    pub looping: bool,
}

#[derive(Clone, Copy)]
pub struct CrossFade {
    pub from: Option<PlayHead>,
    pub elapsed: f64,
    pub length: f64,
}

impl PlayHead {
    pub fn advance(&mut self, seconds: f64) {
        let time = self.time + seconds * f64::from(self.speed);
        let length = f64::from(CLIP_LENGTH);
        self.time = if self.looping { time.rem_euclid(length) } else { time.clamp(0.0, length) };
    }
}

/// The kind of body that a template's author gave a node.
pub fn described_kind(template: &Template, index: usize) -> Option<BodyKind> {
    template.nodes[index].body.filter(|body| !body.follows).map(|body| body.desc.kind)
}

impl Tree {
    pub fn node(&mut self, node: NodeHandle) -> &mut TreeNode {
        self.nodes.get_mut(&node).unwrap()
    }

    /// A node and all below it, each parent before its children.
    pub fn subtree(&self, top: NodeHandle) -> Vec<NodeHandle> {
        let below = self.nodes[&top].children.iter().flat_map(|&child| self.subtree(child));
        std::iter::once(top).chain(below).collect()
    }

    /// Every node, each parent before its children.
    pub fn top_down(&self) -> Vec<NodeHandle> {
        let roots = self.nodes.iter().filter(|(_, node)| node.parent.is_none());
        roots.flat_map(|(&root, _)| self.subtree(root)).collect()
    }

    pub fn member(&self, spawn: usize, index: usize) -> Option<NodeHandle> {
        let mut nodes = self.nodes.iter();
        nodes.find(|(_, node)| node.spawn == Some(spawn) && node.index == Some(index)).map(|(&handle, _)| handle)
    }

    pub fn with_key(&self, key: Key) -> Option<NodeHandle> {
        let keyed = self.spawns.iter().filter(|spawn| spawn.key == Some(key));
        keyed.map(|spawn| spawn.root).find(|root| self.nodes.contains_key(root))
    }

    pub fn link(&mut self, node: NodeHandle, parent: Option<NodeHandle>) {
        if let Some(old) = std::mem::replace(&mut self.node(node).parent, parent) {
            self.node(old).children.retain(|&child| child != node);
        }
        if let Some(parent) = parent {
            self.node(parent).children.push(node);
        }
    }

    pub fn set_parent(&mut self, node: NodeHandle, parent: Option<NodeHandle>) {
        if self.nodes[&node].parent != parent {
            let before = self.world_transform(node);
            self.link(node, parent);
            self.place(node, before);
        }
    }

    pub fn remove(&mut self, top: NodeHandle) {
        self.link(top, None);
        for node in self.subtree(top) {
            self.nodes.remove(&node);
        }
    }

    /// Removes nodes. Their other children stay in place with no parent, and are returned, each with the nearest node
    /// that was above it and remains.
    pub fn remove_but_children(&mut self, removed: &[NodeHandle]) -> Vec<(NodeHandle, Option<NodeHandle>)> {
        let mut orphans = Vec::new();
        for node in removed {
            let mut above = std::iter::successors(Some(*node), |node| self.nodes[node].parent);
            let remaining = above.find(|node| !removed.contains(node));
            let children = self.nodes[node].children.iter().filter(|child| !removed.contains(child));
            orphans.extend(children.map(|&child| (child, remaining)));
        }
        for &(orphan, _) in &orphans {
            self.set_parent(orphan, None);
        }
        for node in removed {
            if self.nodes.contains_key(node) {
                self.remove(*node);
            }
        }
        orphans
    }

    /// Adds the node for one of a spawn's template's.
    pub fn add_member(&mut self, node: NodeHandle, parent: NodeHandle, spawn: usize, index: usize) {
        let template = &self.spawns[spawn].template;
        let record = TreeNode {
            name: template.nodes[index].name.as_deref().unwrap().into(),
            rest: template.nodes[index].transform,
            spawn: Some(spawn),
            index: Some(index),
            body: described_kind(template, index).map(|kind| TreeBody::new(kind, false)),
            ..TreeNode::default()
        };
        self.nodes.insert(node, record);
        self.link(node, Some(parent));
    }

    /// The channels of one clip that name a node.
    fn channels(&self, node: NodeHandle, head: Option<PlayHead>) -> Vec<&Channel> {
        let record = &self.nodes[&node];
        let (Some(spawn), Some(index), Some(head)) = (record.spawn, record.index, head) else { return Vec::new() };
        let channels = &self.spawns[spawn].template.clips[head.clip].channels;
        channels.iter().filter(|channel| channel.node as usize == index).collect()
    }

    fn playback(&self, node: NodeHandle) -> Playback {
        self.nodes[&node].spawn.map_or(Playback::default(), |spawn| self.spawns[spawn].playback)
    }

    /// What clips set of a node's transform. An attached body outranks them.
    pub fn animated_properties(&self, node: NodeHandle) -> Vec<Property> {
        if self.nodes[&node].body.is_some_and(|body| body.attached) {
            return Vec::new();
        }
        let Playback { playing, fade } = self.playback(node);
        let channels = [self.channels(node, playing), self.channels(node, fade.and_then(|fade| fade.from))];
        channels.concat().iter().map(|channel| channel.property).collect()
    }

    /// Whether a clip moves a node. One that moves its parent does, unless the node has a dynamic or an attached body.
    fn is_moved_by_clip(&self, node: NodeHandle) -> bool {
        let record = &self.nodes[&node];
        let is_free = record.body.is_some_and(|body| body.attached || body.kind == BodyKind::Dynamic);
        !self.animated_properties(node).is_empty()
            || (!is_free && record.parent.is_some_and(|parent| self.is_moved_by_clip(parent)))
    }

    /// Whether a node is wherever its body is.
    pub fn is_led_by_body(&self, node: NodeHandle) -> bool {
        self.nodes[&node].body.is_some() && !self.is_moved_by_clip(node)
    }

    fn sample(&self, node: NodeHandle, head: Option<PlayHead>) -> Transform {
        let mut transform = self.nodes[&node].rest;
        let share = head.map_or(0.0, |head| head.time as f32 / CLIP_LENGTH);
        for channel in self.channels(node, head) {
            let (from, to) = channel.values.split_at(channel.values.len() / 2);
            let vector = Vec3::from_slice(from).lerp(Vec3::from_slice(to), share);
            match channel.property {
                Property::Translation => transform.translation = vector,
                Property::Rotation => transform.rotation = Quat::from_slice(from).slerp(Quat::from_slice(to), share),
                _ => transform.scale = vector,
            }
        }
        transform
    }

    pub fn local_transform(&self, node: NodeHandle) -> Transform {
        if self.is_led_by_body(node) {
            return self.nodes[&node].rest;
        }
        let Playback { playing, fade } = self.playback(node);
        let Some(fade) = fade else { return self.sample(node, playing) };
        self.sample(node, fade.from).lerp(self.sample(node, playing), (fade.elapsed / fade.length).min(1.0) as f32)
    }

    fn parent_transform(&self, node: NodeHandle) -> Transform {
        self.nodes[&node].parent.map_or(Transform::IDENTITY, |parent| self.world_transform(parent))
    }

    pub fn world_transform(&self, node: NodeHandle) -> Transform {
        compose(self.parent_transform(node), self.local_transform(node))
    }

    /// Gives a node the transform at rest that puts it at a place in the world.
    pub fn place(&mut self, node: NodeHandle, world: Transform) {
        let parent = self.parent_transform(node);
        self.node(node).rest = Transform {
            translation: parent.rotation.inverse() * (world.translation - parent.translation) / parent.scale,
            rotation: (parent.rotation.inverse() * world.rotation).normalize(),
            scale: world.scale / parent.scale,
        };
    }

    /// Where the nodes that their bodies lead are, or would be if their clips let dynamic bodies go.
    pub fn body_places(&self) -> BTreeMap<NodeHandle, Transform> {
        let is_dynamic = |node: &NodeHandle| self.nodes[node].body.is_some_and(|body| body.kind == BodyKind::Dynamic);
        let free = self.nodes.keys().filter(|node| self.is_led_by_body(**node) || is_dynamic(node));
        free.map(|&node| (node, self.world_transform(node))).collect()
    }

    /// Puts those of these nodes that their bodies lead at their places.
    pub fn place_bodies(&mut self, places: &BTreeMap<NodeHandle, Transform>) {
        for node in self.top_down() {
            if let Some(&place) = places.get(&node).filter(|_| self.is_led_by_body(node)) {
                self.place(node, place);
            }
        }
    }

    pub fn set_playback(&mut self, spawn: usize, playback: Playback) {
        let places = self.body_places();
        self.spawns[spawn].playback = playback;
        self.place_bodies(&places);
    }
}

pub fn compose(outer: Transform, inner: Transform) -> Transform {
    Transform {
        translation: outer.translation + outer.rotation * (outer.scale * inner.translation),
        rotation: (outer.rotation * inner.rotation).normalize(),
        scale: outer.scale * inner.scale,
    }
}

/// A live transform, with the parts in which two versions of a file differ.
pub fn merged(old: Transform, new: Transform, live: Transform) -> Transform {
    Transform {
        translation: if old.translation.abs_diff_eq(new.translation, 1e-4) {
            live.translation
        } else {
            new.translation
        },
        rotation: if old.rotation.abs_diff_eq(new.rotation, 1e-4) { live.rotation } else { new.rotation },
        scale: if old.scale.abs_diff_eq(new.scale, 1e-4) { live.scale } else { new.scale },
    }
}
