//! What a renderer has to know of a world, as changes. It follows the tables, so it is right across restores and
//! costs only what has moved.

use std::collections::BTreeSet;

use ridge_data::{Affine3A, NodeHandle, Pose, Quat, SpawnHandle, Transform, Vec3, kind};
use ridge_handle::{Cursor, SideTable};
use rustc_hash::FxHashMap;

use crate::World;
use crate::journal::{SLACK, Who};

/// A correction of more than this many metres is shown as a jump.
const LARGEST_SMOOTHED: f32 = 5.0;

/// A difference between what was shown and what should be. Within one poll, removals come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The node is gone, or has another template and is added again in the same poll.
    Removed(NodeHandle),
    /// The node is new, or back. [`World::source`] says which node of which file it is. A `Moved` follows.
    Added(NodeHandle),
    /// Its [`Feed::matrix`] or [`Feed::is_visible`] is new.
    Moved(NodeHandle),
    /// Its [`Feed::morph_weights`] may be new.
    Morphed(NodeHandle),
}

/// Kept to two cache lines, since a frame reads one for each node that moves.
#[derive(Clone, Copy)]
struct Seen {
    /// In the world, at the last tick seen.
    place: Affine3A,
    /// Tells a handle that has another template, as after a load, from the same node.
    template: usize,
    /// The tick after the one in which the node, and its body, were last teleported; zero for never.
    teleports: [u64; 2],
    /// The last poll in which it was brought up to date.
    settled: u64,
    /// Its place in [`Feed::glides`], unless it is shown exactly where it is.
    glide: Option<u32>,
    visible: bool,
    dirty: bool,
    /// It has not been reported as moved yet.
    unshown: bool,
    /// It has no earlier place to come from.
    unplaced: bool,
}

/// A node that is shown on its way to where it is.
#[derive(Clone, Copy)]
struct Glide {
    node: NodeHandle,
    /// In the world, at the tick before the last one seen, and as drawn.
    from: Affine3A,
    shown: Affine3A,
    /// What is left of the corrections, as a shift and a turn.
    error: Pose,
    /// In this poll.
    moved: bool,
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
    /// The nodes of keyed spawns, which are known again under other handles.
    keyed: FxHashMap<NodeHandle, Who>,
    glides: Vec<Glide>,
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
        self.settle(world, progress);
        self.show(progress, blend, if self.smoothing > 0.0 { fading } else { 0.0 });
        (self.tick, self.rewinds, self.times) = (world.tick(), world.rewinds, [world.time(), drawn]);
        &self.changes
    }

    /// Where to draw a node, in world space.
    #[inline]
    pub fn matrix(&self, node: NodeHandle) -> Option<Affine3A> {
        self.seen.get(node).map(|seen| seen.glide.map_or(seen.place, |at| self.glides[at as usize].shown))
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
                        departed.extend(self.keyed.remove(&handle).map(|who| (who, seen)));
                    }
                    added.extend(now);
                }
            }
        }
        for (node, template) in added {
            let mut seen = Seen {
                place: Affine3A::IDENTITY,
                template,
                teleports: [0; 2],
                settled: 0,
                glide: None,
                visible: false,
                dirty: false,
                unshown: true,
                unplaced: true,
            };
            if let who @ Who::Keyed(..) = world.who(node) {
                self.keyed.insert(node, who);
                if let Some(Seen { place, teleports, glide, .. }) =
                    departed.remove(&who).filter(|_| world.rewinds != self.rewinds)
                {
                    seen = Seen { place, teleports, glide, unplaced: false, ..seen };
                    glide.into_iter().for_each(|at| self.glides[at as usize].node = node);
                }
            }
            let _ = self.seen.insert(node, seen);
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

    /// Brings the marked nodes up to date, each after those above it, and all that they carry along. Each node is
    /// passed once in a poll, however deep the tree.
    fn settle(&mut self, world: &World, progress: Progress) {
        let (mut dirty, mut path, mut carried) = (std::mem::take(&mut self.dirty), Vec::new(), Vec::new());
        for node in dirty.drain(..) {
            let mut above = Some(node);
            while let Some((handle, seen)) = above.and_then(|handle| Some((handle, self.seen.get_mut(handle)?)))
                && std::mem::replace(&mut seen.settled, self.polls) != self.polls
            {
                path.push(handle);
                above = world.nodes[handle].links.parent();
            }
            while let Some(top) = path.pop() {
                let mut next = self.seen.get(top).is_some_and(|seen| seen.dirty).then_some((top, progress.cut));
                while let Some((handle, jumped)) = next {
                    if let Some(jumped) = self.update(world, handle, jumped, progress) {
                        world.children_of(handle).for_each(|child| carried.push((child, jumped)));
                    }
                    next = carried.pop();
                }
            }
        }
        self.dirty = dirty;
    }

    /// If the node's children are affected, returns whether it has jumped.
    #[inline]
    fn update(&mut self, world: &World, handle: NodeHandle, parent_jumped: bool, progress: Progress) -> Option<bool> {
        let (node, mut jumped, mut visible) = (&world.nodes[handle], progress.cut, true);
        let own = world.own_transform(node, world.time());
        let now = match node.links.parent().and_then(|parent| self.seen.get(parent)) {
            Some(parent) if node.leader().is_none() => {
                (visible, jumped) = (parent.visible, jumped || parent_jumped);
                if own == Transform::IDENTITY { parent.place } else { parent.place * own.matrix() }
            }
            parent => {
                visible &= parent.is_none_or(|parent| parent.visible);
                own.matrix()
            }
        };
        let body = node.solid.as_ref().and_then(|solid| solid.body);
        let teleports = [node.teleported, body.and_then(|body| world.physics.teleported_at(body).ok().flatten())];
        let seen = self.seen.get_mut(handle).expect("every node has been seen");
        for (now, before) in teleports.into_iter().zip(&mut seen.teleports) {
            // A replay may shift a teleport that was already shown by a few ticks, and that is only a correction.
            let (now, slack) =
                (now.map_or(0, |tick| tick + 1), if progress.corrected && *before > 0 { SLACK } else { 0 });
            jumped |= now > std::mem::replace(before, now) + slack;
        }
        jumped |= std::mem::take(&mut seen.unplaced);
        (seen.dirty, seen.settled, visible) = (false, self.polls, visible && node.visible);
        let toggled = std::mem::replace(&mut seen.visible, visible) != visible;
        if !(std::mem::take(&mut seen.unshown) || jumped || toggled || seen.place != now) {
            return None;
        }

        let before = std::mem::replace(&mut seen.place, now);
        if seen.glide.is_none() && (jumped || progress.ticks == 0.0 && !progress.corrected) {
            self.changes.push(Change::Moved(handle));
            return Some(jumped);
        }
        let at = *seen.glide.get_or_insert_with(|| {
            self.glides.push(Glide { node: handle, from: before, shown: before, error: Pose::IDENTITY, moved: true });
            self.glides.len() as u32 - 1
        });
        let glide = &mut self.glides[at as usize];
        glide.moved = true;
        if jumped {
            (glide.from, glide.error) = (now, Pose::IDENTITY);
        } else if progress.corrected {
            glide.correct(before, now, progress.ticks, self.smoothing > 0.0);
        } else if progress.ticks > 0.0 {
            glide.from = between(before, now, 1.0 - progress.ticks.recip());
        } else if glide.from == before {
            glide.from = now;
        }
        Some(jumped)
    }

    fn show(&mut self, progress: Progress, blend: f32, fading: f32) {
        let (mut places, mut kept) = (0.., 0..);
        self.glides.retain_mut(|glide| {
            let at = places.next();
            let Some(seen) = self.seen.get_mut(glide.node).filter(|seen| seen.glide == at) else { return false };
            let moved = std::mem::take(&mut glide.moved);
            if !moved && (progress.ticks > 0.0 || progress.cut) {
                glide.from = seen.place;
            }
            let shown = glide.faded(between(glide.from, seen.place, blend), if progress.cut { 0.0 } else { fading });
            if std::mem::replace(&mut glide.shown, shown) != shown || moved {
                self.changes.push(Change::Moved(glide.node));
            }
            seen.glide = if glide.from != seen.place || glide.error != Pose::IDENTITY { kept.next() } else { None };
            seen.glide.is_some()
        });
    }
}

impl Glide {
    /// Takes as its error the difference from where it would be, had it gone on as it was going.
    fn correct(&mut self, before: Affine3A, now: Affine3A, ticks: f32, smoothed: bool) {
        let stride = before.translation - self.from.translation;
        let shift = self.error.translation + Vec3::from(before.translation + stride * ticks - now.translation);
        self.error = if smoothed && shift.length() <= LARGEST_SMOOTHED {
            let [before, now] = [before, now].map(|matrix| Transform::from_matrix(matrix).rotation);
            Pose::new(shift, (self.error.rotation * before * now.inverse()).normalize())
        } else {
            Pose::IDENTITY
        };
        self.from = Affine3A { translation: now.translation - stride, ..now };
    }

    /// Shrinks its error by a factor, and adds what is left to a place.
    #[inline]
    fn faded(&mut self, place: Affine3A, factor: f32) -> Affine3A {
        if self.error == Pose::IDENTITY {
            return place;
        }
        let error = Pose::new(self.error.translation * factor, Quat::IDENTITY.slerp(self.error.rotation, factor));
        let negligible = error.translation.length() < 1e-4 && error.rotation.xyz().length() < 1e-4;
        self.error = if negligible { Pose::IDENTITY } else { error };
        let offset = self.error.matrix();
        Affine3A { matrix3: offset.matrix3 * place.matrix3, translation: place.translation + offset.translation }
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
