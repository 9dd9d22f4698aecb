//! Makes each call on a world and on the model, and compares the two.

use fastrand::Rng;
use ridge3d::*;

use super::colliders::assert_colliders_follow_nodes;
use super::templates::{CLIP_LENGTH, random_kind, random_template, random_transform};
use super::tree::*;
use crate::scene::{Health, registered};

const KEYS: u64 = 4;

pub struct Session {
    world: World,
    tree: Tree,
    random: Rng,
    /// Scales may be uneven, so the model's poses are not compared.
    shear: bool,
    templates: Vec<Template>,
    snapshots: Vec<(Snapshot, Tree)>,
    /// A node that was despawned before the first snapshot.
    stale: NodeHandle,
    /// The calls so far, for the message of a failure.
    pub log: Vec<String>,
}

/// Asserts that a call had the expected refusal or none, and gives its value.
#[track_caller]
fn expect<T>(outcome: Result<T>, refusal: Option<ErrorKind>) -> Option<T> {
    assert_eq!(outcome.as_ref().err().map(Error::kind), refusal, "{:?}", outcome.as_ref().err());
    outcome.ok()
}

fn bad_argument_if(condition: bool) -> Option<ErrorKind> {
    condition.then_some(ErrorKind::BadArgument)
}

impl Session {
    pub fn new(seed: u64, shear: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let templates = (0..5).map(|index| random_template(&mut random, &format!("T{index}"), shear)).collect();
        let mut world = registered();
        let stale = world.create_node("Gone", Vec3::splat(99.0)).unwrap();
        world.despawn(stale).unwrap();
        let snapshots = vec![(world.snapshot(), Tree::default())];
        Self { world, tree: Tree::default(), random, shear, templates, snapshots, stale, log: Vec::new() }
    }

    pub fn call(&mut self) {
        let Some(node) = self.pick() else { return self.spawn() };
        let (name, call): (&str, fn(&mut Self, NodeHandle)) = match self.random.u8(..43) {
            0..3 if self.tree.nodes.len() < 25 => ("spawn", |session, _| session.spawn()),
            0..4 => ("despawn", Self::despawn),
            4 => ("create_node", |session, _| session.create_node()),
            5..12 => ("set_parent", Self::set_parent),
            12..16 => ("set_transform", Self::set_transform),
            16 => ("attach_body", Self::attach_body),
            17..22 => ("play or stop", Self::play_or_stop),
            22..24 => ("seek or set_speed", Self::steer_clip),
            24..26 => ("replace_template", Self::replace_template),
            26 => ("label", Self::label),
            27 => ("use a stale handle", Self::use_stale_handle),
            28 | 29 => ("snapshot or restore", |session, _| session.snapshot_or_restore()),
            30 => ("save and load", |session, _| session.save_and_load()),
            31 | 32 => ("push a body", Self::push_body),
            33 => ("change a body's kind", Self::change_kind),
            _ => ("step", |session, _| session.steps()),
        };
        self.log.push(format!("{name} on {node:?}"));
        call(self, node);
    }

    fn pick(&mut self) -> Option<NodeHandle> {
        self.random.choice(self.tree.nodes.keys().copied())
    }

    fn transform(&mut self) -> Transform {
        random_transform(&mut self.random, self.shear)
    }

    fn create_node(&mut self) {
        let rest = self.transform();
        let node = self.world.create_node("Empty", rest).unwrap();
        self.tree.nodes.insert(node, TreeNode { name: "Empty".into(), rest, ..TreeNode::default() });
    }

    fn spawn(&mut self) {
        let template = self.random.choice(&self.templates).unwrap().clone();
        let rest = self.transform();
        let key = self.random.bool().then(|| Key(0, self.random.u64(..KEYS)));
        let outcome = match key {
            Some(key) => self.world.spawn_keyed(&template, rest, key),
            None => self.world.spawn(&template, rest),
        };
        let is_taken = key.is_some_and(|key| self.tree.with_key(key).is_some());
        let Some(root) = expect(outcome, bad_argument_if(is_taken)) else { return };
        let spawn = self.tree.spawns.len();
        let record = TreeNode { name: template.name.to_string(), rest, spawn: Some(spawn), ..TreeNode::default() };
        self.tree.nodes.insert(root, record);
        self.tree.spawns.push(TreeSpawn { template: template.clone(), root, key, playback: Playback::default() });
        for index in 0..template.nodes.len() {
            self.add_member(spawn, index);
        }
    }

    /// Adds a template's node to the model if its parent is there. Only its handle is taken from the world.
    fn add_member(&mut self, spawn: usize, index: usize) {
        let TreeSpawn { template, root, .. } = &self.tree.spawns[spawn];
        let parent = match template.nodes[index].parent {
            Some(parent) => self.tree.member(spawn, parent as usize),
            None => Some(*root).filter(|root| self.tree.nodes.contains_key(root)),
        };
        if let Some(parent) = parent {
            let node = self.world.children(parent).unwrap().find(|child| !self.tree.nodes.contains_key(child));
            self.tree.add_member(node.expect("the world lacks a node"), parent, spawn, index);
        }
    }

    fn despawn(&mut self, node: NodeHandle) {
        self.world.despawn(node).unwrap();
        self.tree.remove(node);
    }

    fn set_parent(&mut self, node: NodeHandle) {
        let parent = self.pick().filter(|_| self.random.u8(..6) > 0);
        let is_circular = parent.is_some_and(|parent| self.tree.subtree(node).contains(&parent));
        if expect(self.world.set_parent(node, parent), bad_argument_if(is_circular)).is_some() {
            self.tree.set_parent(node, parent);
        }
    }

    /// Changes one part of a node's transform, which is refused if a clip sets that part.
    fn set_transform(&mut self, node: NodeHandle) {
        let new = self.transform();
        let before = self.world.transform(node).unwrap();
        let rest = self.tree.nodes[&node].rest;
        let property = [Property::Translation, Property::Rotation, Property::Scale][self.random.usize(..3)];
        let change = |old: Transform| match property {
            Property::Translation => Transform { translation: new.translation, ..old },
            Property::Rotation => Transform { rotation: new.rotation, ..old },
            _ => Transform { scale: new.scale, ..old },
        };
        let wanted = change(before);
        let is_animated = self.tree.animated_properties(node).contains(&property);
        if is_animated && wanted.matrix().abs_diff_eq(before.matrix(), 1e-3) {
            return;
        }
        let outcome =
            if self.random.bool() { self.world.set_transform(node, wanted) } else { self.world.teleport(node, wanted) };
        if expect(outcome, bad_argument_if(is_animated)).is_some() {
            self.tree.node(node).rest = change(rest);
        }
    }

    fn attach_body(&mut self, node: NodeHandle) {
        let kind = random_kind(&mut self.random);
        let pose = self.transform().pose();
        let body = self.world.physics_mut().create_body(BodyDesc { kind, ..BodyDesc::DYNAMIC }, pose).unwrap();
        let has_body = self.tree.nodes[&node].body.is_some();
        if expect(self.world.attach_body(node, body), bad_argument_if(has_body)).is_none() {
            return self.world.physics_mut().free_body(body).unwrap();
        }
        let scale = self.tree.world_transform(node).scale;
        self.tree.node(node).body = Some(TreeBody::new(kind, true));
        self.tree.place(node, Transform::new(pose, scale));
    }

    /// Only a body that leads its node can be moved through the physics server.
    fn push_body(&mut self, node: NodeHandle) {
        let Some(record) = self.tree.nodes[&node].body.filter(|body| body.kind != BodyKind::Static) else { return };
        let body = self.world.body(node).unwrap();
        let shift = self.transform().translation;
        let physics = self.world.physics_mut();
        let outcome = if record.kind == BodyKind::Kinematic && self.random.bool() {
            physics.move_kinematic(body, physics.motion(body).unwrap().pose.translation + shift * 0.1)
        } else {
            physics.set_velocity(body, shift, shift)
        };
        if expect(outcome.map_err(Error::from), bad_argument_if(!self.tree.is_led_by_body(node))).is_some() {
            self.tree.node(node).body = Some(TreeBody { may_move: true, ..record });
        }
    }

    fn speed(&mut self) -> f32 {
        if self.random.u8(..4) == 0 { 0.0 } else { self.random.f32() * 4.0 - 1.5 }
    }

    fn play_or_stop(&mut self, node: NodeHandle) {
        let spawn = self.tree.nodes[&node].spawn;
        let fade = if self.random.bool() { 0.0 } else { 0.01 + self.random.f32() * 0.2 };
        let mut refusal = bad_argument_if(spawn.is_none());
        let mut playing = None;
        let outcome = if self.random.u8(..4) == 0 {
            self.world.stop(node, fade)
        } else {
            let clip = [0, 0, 0, 1, 1, 1, 2][self.random.usize(..7)];
            let from = self.random.f32() * CLIP_LENGTH;
            let play = Play { from, speed: self.speed(), looping: self.random.bool(), fade };
            refusal = refusal.or((clip == 2).then_some(ErrorKind::NotFound));
            playing = Some(PlayHead { clip, time: from.into(), speed: play.speed, looping: play.looping });
            self.world.play(node, clip, play)
        };
        if let (Some(()), Some(spawn)) = (expect(outcome, refusal), spawn) {
            let from = self.tree.spawns[spawn].playback.playing;
            let fade = (fade > 0.0).then_some(CrossFade { from, elapsed: 0.0, length: fade.into() });
            self.tree.set_playback(spawn, Playback { playing, fade });
        }
    }

    fn steer_clip(&mut self, node: NodeHandle) {
        let spawn = self.tree.nodes[&node].spawn;
        let playback = spawn.map_or(Playback::default(), |spawn| self.tree.spawns[spawn].playback);
        let (outcome, playing) = if self.random.bool() {
            let time = self.random.f32() * CLIP_LENGTH;
            (self.world.seek(node, time), playback.playing.map(|head| PlayHead { time: time.into(), ..head }))
        } else {
            let speed = self.speed();
            (self.world.set_speed(node, speed), playback.playing.map(|head| PlayHead { speed, ..head }))
        };
        if let (Some(()), Some(spawn)) = (expect(outcome, bad_argument_if(playing.is_none())), spawn) {
            self.tree.set_playback(spawn, Playback { playing, ..playback });
        }
    }

    /// The change is made with the spawn at rest. Templates name their nodes by index, so a node is kept if it has the
    /// same ancestors in both.
    fn replace_template(&mut self, node: NodeHandle) {
        let new = self.random.choice(&self.templates).unwrap().clone();
        let spawn = self.tree.nodes[&node].spawn;
        expect(self.world.replace_template(node, &new), bad_argument_if(spawn.is_none()));
        let Some(spawn) = spawn else { return };
        let TreeSpawn { template: old, root, playback, .. } = self.tree.spawns[spawn].clone();
        if old.hash() == new.hash() {
            return;
        }
        let ancestry = |template: &Template, index: usize| -> Vec<usize> {
            let first = (index < template.nodes.len()).then_some(index);
            std::iter::successors(first, |&index| template.nodes[index].parent.map(|above| above as usize)).collect()
        };
        let is_kept = |index: usize| ancestry(&old, index) == ancestry(&new, index);
        let origin = self.tree.nodes.contains_key(&root).then(|| self.tree.world_transform(root));

        let dropped = (0..old.nodes.len()).rev().filter(|&index| !is_kept(index));
        let dropped: Vec<_> = dropped.filter_map(|index| self.tree.member(spawn, index)).collect();
        let orphans = self.tree.remove_but_children(&dropped);
        self.tree.set_playback(spawn, Playback::default());
        let mut places = self.tree.body_places();
        places.retain(|&node, _| self.tree.is_led_by_body(node));
        self.tree.spawns[spawn].template = new.clone();
        for index in 0..new.nodes.len() {
            if !is_kept(index) {
                self.add_member(spawn, index);
                continue;
            }
            let Some(kept) = self.tree.member(spawn, index) else { continue };
            let is_led = places.contains_key(&kept);
            let is_under_own_parent = |index: usize| {
                let parent =
                    new.nodes[index].parent.map_or(Some(root), |above| self.tree.member(spawn, above as usize));
                self.tree
                    .member(spawn, index)
                    .is_some_and(|node| parent.is_some() && self.tree.nodes[&node].parent == parent)
            };
            let takes_transform = is_under_own_parent(index);
            let origin = origin.filter(|_| ancestry(&new, index).into_iter().all(is_under_own_parent));
            let record = self.tree.node(kept);
            if record.body.is_some_and(|body| body.attached) {
                continue;
            }
            if !is_led && takes_transform {
                record.rest = merged(old.nodes[index].transform, new.nodes[index].transform, record.rest);
            }
            match (record.body, described_kind(&new, index)) {
                (Some(body), Some(kind)) => {
                    let is_redescribed = described_kind(&old, index) != Some(kind);
                    let kind = if is_redescribed { kind } else { body.kind };
                    record.body = Some(TreeBody { kind, may_move: body.may_move || kind == BodyKind::Dynamic, ..body });
                    if let Some(origin) = origin
                        && let Some(place) = places.get_mut(&kept)
                    {
                        let [was, now] = [&old, &new].map(|template| compose(origin, template.placements()[index]));
                        *place = merged(was, now, *place);
                    }
                }
                (_, kind) => {
                    record.body = kind.map(|kind| TreeBody::new(kind, false));
                    if origin.is_some() && places.remove(&kept).is_some() {
                        record.rest = new.nodes[index].transform;
                    }
                }
            }
        }
        for node in self.tree.top_down() {
            if let Some(&place) = places.get(&node) {
                self.tree.place(node, place);
            }
        }
        self.tree.set_playback(spawn, playback);
        for (orphan, parent) in orphans {
            self.tree.set_parent(orphan, parent);
        }
    }

    fn label(&mut self, node: NodeHandle) {
        let record = self.tree.node(node);
        record.name = format!("L{}", self.random.u8(..4));
        record.hidden = self.random.bool();
        self.world.set_name(node, &record.name).unwrap();
        self.world.set_visible(node, !record.hidden).unwrap();
        let health = self.random.bool().then(|| self.random.u32(..));
        let old = match health {
            Some(points) => self.world.insert(node, Health { points, hurt_by: node }),
            None => self.world.remove::<Health>(node),
        };
        assert_eq!(old.unwrap().map(|old| old.points), std::mem::replace(&mut record.health, health));
    }

    fn use_stale_handle(&mut self, live: NodeHandle) {
        let Self { world, stale, .. } = self;
        let before = world.checksum();
        let outcomes = [
            world.despawn(*stale),
            world.set_parent(*stale, Some(live)),
            world.set_parent(live, Some(*stale)),
            world.teleport(*stale, Vec3::ONE),
            world.play(*stale, 0, Play::default()),
            world.replace_template(*stale, &self.templates[0]),
        ];
        for outcome in outcomes {
            expect(outcome, Some(ErrorKind::StaleHandle));
        }
        assert_eq!(world.checksum(), before);
    }

    fn snapshot_or_restore(&mut self) {
        if self.random.u8(..3) > 0 {
            return self.snapshots.push((self.world.snapshot(), self.tree.clone()));
        }
        let (snapshot, tree) = self.random.choice(&self.snapshots).unwrap();
        self.world.restore(snapshot);
        self.tree = tree.clone();
    }

    fn save_and_load(&mut self) {
        let save = self.world.save(Geometries::Named).unwrap();
        let trust = if self.random.bool() { Trust::Trusted } else { Trust::Untrusted };
        self.world = registered();
        self.world.load(&save, Load { templates: &self.templates, exact: true, ..Load::new(trust) }).unwrap();
    }

    /// A clip takes a body over or gives it back in the step after its kind changes.
    fn change_kind(&mut self, node: NodeHandle) {
        let Some(record) = self.tree.nodes[&node].body else { return };
        let kind = random_kind(&mut self.random);
        let body = self.world.body(node).unwrap();
        self.world.physics_mut().edit_body(body, |desc| desc.kind = kind).unwrap();
        self.tree.node(node).body = Some(TreeBody { kind, may_move: true, ..record });
        self.steps();
    }

    fn steps(&mut self) {
        for _ in 0..self.random.u8(1..5) {
            self.step();
            self.check();
        }
    }

    /// The model takes the poses of the bodies that the solver moves from the physics server, and works out the rest.
    fn step(&mut self) {
        self.world.step();
        let mut places = self.tree.body_places();
        for (&node, place) in &mut places {
            if self.tree.nodes[&node].body.is_some_and(|body| body.may_move) {
                let motion = self.world.physics().motion(self.world.body(node).unwrap()).unwrap();
                *place = Transform::new(motion.pose, place.scale);
            }
        }
        let tick = 1.0 / 60.0;
        for TreeSpawn { playback, .. } in &mut self.tree.spawns {
            if let Some(head) = &mut playback.playing {
                head.advance(tick);
            }
            if let Some(fade) = &mut playback.fade {
                fade.elapsed += tick;
                if let Some(head) = &mut fade.from {
                    head.advance(tick);
                }
            }
        }
        self.tree.place_bodies(&places);
        for spawn in 0..self.tree.spawns.len() {
            let playback = self.tree.spawns[spawn].playback;
            if playback.fade.is_some_and(|fade| fade.elapsed >= fade.length) {
                self.tree.set_playback(spawn, Playback { fade: None, ..playback });
            }
        }
    }

    pub fn check(&self) {
        let Self { world, tree, .. } = self;
        assert_eq!(world.nodes().count(), tree.nodes.len());
        for key in (0..KEYS).map(|key| Key(0, key)) {
            assert_eq!(world.find_key(key), tree.with_key(key));
        }
        for node in tree.top_down() {
            self.check_node(node);
            if !self.shear {
                self.check_pose(node);
            }
        }
        let described = |node: NodeHandle| world.colliders(node).unwrap().len();
        assert_eq!(world.physics().colliders().count(), world.nodes().map(described).sum::<usize>());
        assert_colliders_follow_nodes(world);
    }

    fn check_node(&self, node: NodeHandle) {
        let Self { world, tree, .. } = self;
        let record = &tree.nodes[&node];
        assert_eq!(world.parent(node).unwrap(), record.parent);
        assert_eq!(world.children(node).unwrap().collect::<Vec<_>>(), record.children);
        assert_eq!(world.name(node).unwrap(), Some(&*record.name));
        let namesakes = tree.nodes.iter().filter(|(_, other)| other.name == record.name).map(|(&other, _)| other);
        assert_eq!(world.find(&record.name).ok(), namesakes.min_by_key(|other| other.slot()));
        assert_eq!(world.is_visible(node).unwrap(), !record.hidden);
        assert_eq!(world.get::<Health>(node).ok().map(|health| health.points), record.health);

        let spawn = record.spawn.map(|spawn| &tree.spawns[spawn]);
        let rooted = spawn.filter(|spawn| tree.nodes.contains_key(&spawn.root));
        assert_eq!(world.root(node).unwrap(), rooted.map(|spawn| spawn.root));
        assert_eq!(world.key(node).unwrap(), rooted.and_then(|spawn| spawn.key));
        if let Some(spawn) = spawn {
            let playing = world.playing(node).unwrap().map(|playing| (playing.clip, playing.speed));
            assert_eq!(playing, spawn.playback.playing.map(|head| (head.clip, head.speed)));
        }
        if let Some(expected) = record.body {
            let body = world.body(node).unwrap();
            assert_eq!(world.physics().body(body).unwrap().kind, expected.kind);
            assert_eq!(world.physics().is_driven(body).unwrap(), !tree.is_led_by_body(node), "is {node:?} driven?");
        }
    }

    fn check_pose(&self, node: NodeHandle) {
        let expected = self.tree.world_transform(node);
        let found = self.world.world_transform(node).unwrap();
        let slack = 5e-3 * (1.0 + expected.translation.length() + expected.scale.x);
        assert!(
            found.matrix().abs_diff_eq(expected.matrix(), slack),
            "{node:?} {:?} is at {found:?}, and should be at {expected:?}",
            self.tree.nodes[&node].name
        );
    }

    pub fn despawn_all(&mut self) {
        while let Some(node) = self.pick() {
            self.despawn(node);
            self.check();
        }
        self.world.step();
        assert!(self.world.leaks().is_empty(), "{}", self.world.leaks());
        assert_eq!(self.world.each::<Health>().unwrap().count(), 0);
    }
}
