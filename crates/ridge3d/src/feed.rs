//! What a renderer has to know of a world, as changes. It follows the tables, so it is right across restores and
//! costs only what has moved.

use std::collections::BTreeSet;

use ridge_data::{Affine3A, NodeHandle, Pose, Quat, SpawnHandle, Transform, Vec3, kind};
use ridge_handle::{Cursor, SideTable};
use rustc_hash::FxHashMap;

use crate::World;
use crate::events::{SLACK, Who};

/// A correction of more than this many metres is shown as a jump.
const LARGEST_SMOOTHED: f32 = 5.0;

/// A difference between what was shown and what should be. Within one poll, removals come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The node is gone.
    Removed(NodeHandle),
    /// The node is new, or back. [`World::source`] says which node of which file it is. A `Moved` follows.
    Added(NodeHandle),
    /// Its [`Feed::matrix`] or [`Feed::is_visible`] is new.
    Moved(NodeHandle),
    /// Its [`Feed::morph_weights`] may be new.
    Morphed(NodeHandle),
}

#[derive(Clone, Copy)]
struct Seen {
    /// In the world, at the tick before the last one seen, at that one, and as drawn.
    from: Affine3A,
    to: Affine3A,
    shown: Affine3A,
    /// What is left of the corrections, as a shift and a turn.
    error: Pose,
    visible: bool,
    who: Who,
    /// Tells a handle that has another template, as after a load, from the same node.
    template: usize,
    /// When the node and its body were last teleported.
    teleports: [Option<u64>; 2],
    /// It has no earlier place to come from.
    jumped: bool,
    dirty: bool,
    gliding: bool,
    /// The last poll in which it was brought up to date, and the last in which that moved it.
    settled: u64,
    moved: u64,
}

/// Follows a world for a renderer: Ridge's own, or a host's.
#[derive(Default)]
pub struct Feed {
    /// The seconds in which the jump after a rollback shrinks to a third. Zero, the default, shows it at once.
    pub smoothing: f32,
    cursors: [Cursor; 3],
    seen: SideTable<Seen, kind::Node>,
    /// Spawns whose poses change with time.
    running: BTreeSet<SpawnHandle>,
    /// Spawns whose clips have come to an end.
    finished: BTreeSet<SpawnHandle>,
    /// Nodes that are not shown exactly where they are.
    gliding: Vec<NodeHandle>,
    dirty: Vec<NodeHandle>,
    changes: Vec<Change>,
    polls: u64,
    tick: u64,
    rewinds: u64,
    /// The time of the world, and the one that is drawn.
    times: [f64; 2],
}

/// How a world has got on since the last poll.
#[derive(Clone, Copy)]
struct Progress {
    ticks: f32,
    corrected: bool,
    /// It has gone back, or is another world, so nothing is on its way from where it was.
    cut: bool,
}

impl Feed {
    /// A feed that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What has changed since the last poll. `blend` is how far to show things between the last two ticks; 1 is now.
    pub fn poll(&mut self, world: &World, blend: f32) -> &[Change] {
        let blend = if blend < 1.0 { blend.max(0.0) } else { 1.0 };
        let (ticks, corrected) = (world.tick().saturating_sub(self.tick), world.rewinds != self.rewinds);
        let progress = Progress { ticks: ticks as f32, corrected, cut: world.tick() < self.tick || ticks > 60 };
        let drawn = world.time() - f64::from((1.0 - blend) * world.physics.settings().tick_length());
        let fading = libm::expf((self.times[1] - drawn).min(0.0) as f32 / self.smoothing.max(1e-9));
        self.changes.clear();
        self.polls += 1;

        self.take_roll(world);
        self.find_animated(world, self.times != [world.time(), drawn]);
        for body in world.physics.moved_bodies(&mut self.cursors[2]) {
            self.mark(
                world
                    .physics
                    .body_owner(body)
                    .ok()
                    .and_then(|owner| NodeHandle::from_bits(owner).ok())
                    .unwrap_or_default(),
            );
        }
        while let Some(node) = self.dirty.pop() {
            self.settle(world, node, progress);
        }
        self.show(progress, blend, if self.smoothing > 0.0 { fading } else { 0.0 });
        (self.tick, self.rewinds, self.times) = (world.tick(), world.rewinds, [world.time(), drawn]);
        &self.changes
    }

    /// Where to draw a node, in world space.
    #[inline]
    pub fn matrix(&self, node: NodeHandle) -> Option<Affine3A> {
        self.seen.get(node).map(|seen| seen.shown)
    }

    /// Whether a node and all above it are visible.
    #[inline]
    pub fn is_visible(&self, node: NodeHandle) -> bool {
        self.seen.get(node).is_some_and(|seen| seen.visible)
    }

    /// The weights to draw a node's morph targets with.
    pub fn morph_weights(&self, world: &World, node: NodeHandle) -> Vec<f32> {
        world.nodes.find(node).map(|node| world.weights_at(node, self.times[1])).unwrap_or_default()
    }

    #[inline]
    fn mark(&mut self, node: NodeHandle) {
        if self.seen.get_mut(node).is_some_and(|seen| !std::mem::replace(&mut seen.dirty, true)) {
            self.dirty.push(node);
        }
    }

    /// Finds the nodes that have come and gone. One that is back under another handle carries on from where it was.
    fn take_roll(&mut self, world: &World) {
        let (mut added, mut departed) = (Vec::new(), FxHashMap::default());
        for change in world.nodes.changes(&mut self.cursors[0]) {
            let now = change
                .now
                .map(|(handle, node)| (handle, world.source_of(node).map_or(0, |(template, _)| template.identity())));
            match (self.seen.at_slot(change.slot).map(|(handle, seen)| (handle, seen.template)), now) {
                (before, Some(now)) if before == Some(now) => self.mark(now.0),
                _ => {
                    if let Some((handle, seen)) = self.seen.take_slot(change.slot) {
                        self.changes.push(Change::Removed(handle));
                        departed.extend(matches!(seen.who, Who::Keyed(..)).then_some((seen.who, seen)));
                    }
                    added.extend(now);
                }
            }
        }
        if !self.changes.is_empty() {
            self.gliding.retain(|&node| self.seen.get(node).is_some());
        }
        for (node, template) in added {
            let (who, place) = (world.who(node), Affine3A::IDENTITY);
            let (error, teleports) = (Pose::IDENTITY, [None; 2]);
            let new = Seen {
                from: place,
                to: place,
                shown: place,
                error,
                visible: false,
                who,
                template,
                teleports,
                jumped: true,
                dirty: false,
                gliding: false,
                settled: 0,
                moved: 0,
            };
            let before = departed.remove(&who).filter(|_| world.rewinds != self.rewinds);
            let _ = self.seen.insert(
                node,
                before.map_or(new, |before| Seen {
                    from: before.from,
                    to: before.to,
                    error: before.error,
                    teleports: before.teleports,
                    jumped: false,
                    ..new
                }),
            );
            self.changes.push(Change::Added(node));
            self.mark(node);
        }
    }

    fn find_animated(&mut self, world: &World, time_passed: bool) {
        let mut posed = if time_passed { self.running.clone() } else { BTreeSet::new() };
        let changed: Vec<_> = world.spawns.changes(&mut self.cursors[1]).filter_map(|change| change.now).collect();
        for (handle, spawn) in changed.into_iter().filter(|(_, spawn)| !spawn.template.clips.is_empty()) {
            // Whichever clip it had before, the nodes that it moved have to go back.
            (0..spawn.template.clips.len()).for_each(|clip| self.mark_animated(spawn, clip));
            posed.insert(handle);
        }
        if world.rewinds != self.rewinds {
            // A clip that had finished may be under way again, with nothing written.
            posed.extend(self.finished.iter().copied());
        }
        for handle in posed {
            self.running.remove(&handle);
            self.finished.remove(&handle);
            let Some(spawn) = world.spawns.find(handle).filter(|spawn| spawn.clocks.clips().next().is_some()) else {
                continue;
            };
            spawn.clocks.clips().for_each(|clip| self.mark_animated(spawn, clip));
            let a_tick_ago = world.time() - f64::from(world.physics.settings().tick_length());
            if spawn.clocks.are_running(&spawn.template, a_tick_ago) {
                self.running.insert(handle)
            } else {
                self.finished.insert(handle)
            };
        }
    }

    fn mark_animated(&mut self, spawn: &crate::spawning::Spawn, clip: usize) {
        for channel in &spawn.template.clips[clip].channels {
            match (channel.property, spawn.node(channel.node)) {
                (ridge_data::Property::Weights, node) => {
                    self.changes.extend(self.seen.get(node).map(|_| Change::Morphed(node)))
                }
                (_, node) => self.mark(node),
            }
        }
    }

    /// Brings a node up to date, after those above it. Each node is passed once in a poll, however deep the tree.
    fn settle(&mut self, world: &World, node: NodeHandle, progress: Progress) {
        let unsettled = world
            .ancestors(node)
            .take_while(|&above| self.seen.get(above).is_some_and(|seen| seen.settled != self.polls));
        for handle in unsettled.collect::<smallvec::SmallVec<[_; 16]>>().into_iter().rev() {
            let seen = self.seen.get_mut(handle).expect("every node has been seen");
            seen.settled = self.polls;
            if std::mem::take(&mut seen.dirty) && self.update(world, handle, progress) {
                world.children_of(handle).for_each(|child| self.mark(child));
            }
        }
    }

    /// Returns whether the node's children are affected.
    fn update(&mut self, world: &World, handle: NodeHandle, progress: Progress) -> bool {
        let (node, mut jumped, mut visible) = (&world.nodes[handle], progress.cut, true);
        let mut now = world.own_transform(node, world.time()).matrix();
        if let Some(parent) = node.links.parent().and_then(|parent| self.seen.get(parent)) {
            visible = parent.visible;
            if node.leader().is_none() {
                (now, jumped) = (parent.to * now, jumped || parent.jumped);
            }
        }
        let body = node.solid.as_ref().and_then(|solid| solid.body);
        let teleports = [node.teleported, body.and_then(|body| world.physics.teleported_at(body).ok().flatten())];
        let seen = self.seen.get_mut(handle).expect("every node has been seen");
        // A replay may shift a teleport that was already shown by a few ticks, and that is only a correction.
        let is_new = |(now, before): (&Option<u64>, Option<u64>)| {
            now.is_some_and(|now| before.is_none_or(|before| now > before + if progress.corrected { SLACK } else { 0 }))
        };
        seen.jumped |= jumped || teleports.iter().zip(seen.teleports).any(is_new);
        seen.teleports = teleports;
        let (was_visible, before) = (std::mem::replace(&mut seen.visible, visible && node.visible), seen.to);
        let affected = before != now || was_visible != seen.visible || seen.jumped || seen.moved == 0;
        if !affected {
            return false;
        }

        if seen.jumped {
            (seen.from, seen.error) = (now, Pose::IDENTITY);
        } else if progress.corrected {
            // Had nothing been corrected, it would have gone on as it was going.
            let stride = before.translation - seen.from.translation;
            let shift =
                seen.error.translation + Vec3::from(before.translation + stride * progress.ticks - now.translation);
            let turn = seen.error.rotation
                * Transform::from_matrix(before).rotation
                * Transform::from_matrix(now).rotation.inverse();
            let smoothed = self.smoothing > 0.0 && shift.length() <= LARGEST_SMOOTHED;
            seen.error = if smoothed { Pose::new(shift, turn.normalize()) } else { Pose::IDENTITY };
            seen.from = Affine3A { translation: now.translation - stride, ..now };
        } else if progress.ticks > 0.0 {
            seen.from = between(before, now, 1.0 - progress.ticks.recip());
        } else if seen.from == before {
            seen.from = now;
        }
        (seen.to, seen.moved) = (now, self.polls);
        if !std::mem::replace(&mut seen.gliding, true) {
            self.gliding.push(handle);
        }
        true
    }

    fn show(&mut self, progress: Progress, blend: f32, fading: f32) {
        self.gliding.retain(|&node| {
            let Some(seen) = self.seen.get_mut(node).filter(|seen| seen.gliding) else { return false };
            let moved = seen.moved == self.polls;
            if !moved && (progress.ticks > 0.0 || progress.cut) {
                seen.from = seen.to;
            }
            let mut shown = between(seen.from, seen.to, blend);
            if seen.error != Pose::IDENTITY {
                let error =
                    Pose::new(seen.error.translation * fading, Quat::IDENTITY.slerp(seen.error.rotation, fading));
                let negligible =
                    progress.cut || (error.translation.length() < 1e-4 && error.rotation.xyz().length() < 1e-4);
                seen.error = if negligible { Pose::IDENTITY } else { error };
                let offset = seen.error.matrix();
                shown = Affine3A {
                    matrix3: offset.matrix3 * shown.matrix3,
                    translation: shown.translation + offset.translation,
                };
            }
            if std::mem::replace(&mut seen.shown, shown) != shown || moved {
                self.changes.push(Change::Moved(node));
            }
            (seen.jumped, seen.gliding) = (false, seen.from != seen.to || seen.error != Pose::IDENTITY);
            seen.gliding
        });
    }
}

#[inline]
fn between(from: Affine3A, to: Affine3A, share: f32) -> Affine3A {
    match share {
        1.0.. => to,
        ..=0.0 => from,
        _ if from.matrix3 == to.matrix3 => Affine3A { translation: from.translation.lerp(to.translation, share), ..to },
        _ => Transform::from_matrix(from).lerp(Transform::from_matrix(to), share).matrix(),
    }
}
