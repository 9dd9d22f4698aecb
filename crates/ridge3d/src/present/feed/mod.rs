//! What a renderer has to know of a world, as changes. It is right across restores, and costs only what has moved.
//!
//! A poll has five stages, each in a file:
//!
//! 1. [`membership`]: which nodes have come and gone.
//! 2. [`animation`]: which nodes clips have moved.
//! 3. [`propagation`]: the world matrices of those, of those that calls and bodies moved, and of all below them.
//! 4. [`interpolation`]: where to show each between two ticks.
//! 5. [`smoothing`]: easing the jump after a rollback.

mod animation;
mod interpolation;
mod membership;
mod propagation;
mod smoothing;
mod tracked;

use crate::observe::{Cursor, StableId};
use crate::{Affine3A, CameraDesc, LightDesc, LookSubject, MaterialDesc, NodeHandle, World};
use animation::AnimatedSpawns;
use interpolation::Interpolations;
use membership::Membership;
use propagation::Propagation;
use smoothing::Smoothing;
pub use tracked::Change;
use tracked::{Elapsed, TrackedNodes};

/// A world that is more ticks ahead than this has been cut to, and not played.
const LONGEST_ADVANCE: u64 = 60;

/// Follows a world for a renderer: Ridge's own, or a host's.
#[derive(Default)]
pub struct Feed {
    /// The seconds in which the jump after a rollback shrinks to a third. Zero, the default, shows it at once.
    pub smoothing: f32,
    tracked: TrackedNodes,
    membership: Membership,
    animated: AnimatedSpawns,
    bodies: Cursor,
    interpolations: Interpolations,
    last_poll: PollTime,
}

/// Where in time a poll found the world.
#[derive(Clone, Copy, Default)]
struct PollTime {
    tick: u64,
    restores: u64,
    world_time: f64,
    /// Up to a tick before the world's.
    drawn_time: f64,
}

impl Feed {
    /// A feed that has seen nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What has changed since the last poll. `blend` is how far to show things between the last two ticks; 1 is now.
    pub fn poll(&mut self, world: &World, blend: f32) -> &[Change] {
        let blend = if blend < 1.0 { blend.max(0.0) } else { 1.0 };
        let observer = world.observe();
        let tick_length = world.physics().settings().tick_length();
        let now = PollTime {
            tick: world.tick(),
            restores: observer.restores(),
            world_time: world.time(),
            drawn_time: world.time() - f64::from((1.0 - blend) * tick_length),
        };
        let before = std::mem::replace(&mut self.last_poll, now);
        let ticks = now.tick.saturating_sub(before.tick);
        let elapsed = Elapsed {
            ticks: ticks as f32,
            was_corrected: now.restores != before.restores,
            was_cut: now.tick < before.tick || ticks > LONGEST_ADVANCE,
        };
        let smoothing = Smoothing::new(self.smoothing, now.drawn_time - before.drawn_time);

        let Self { tracked, interpolations, .. } = self;
        tracked.begin_poll();
        self.membership.sync(observer, elapsed, tracked, interpolations);
        let time_changed = (now.world_time, now.drawn_time) != (before.world_time, before.drawn_time);
        self.animated.mark_posed(observer, time_changed, now.world_time - f64::from(tick_length), tracked);
        for node in observer.changed_bodies(&mut self.bodies) {
            tracked.mark_dirty(node);
        }
        tracked.restyled.sort_unstable();
        tracked.restyled.dedup();
        Propagation { observer, time: now.world_time, elapsed, smoothing, tracked, interpolations }.update_dirty();
        interpolations.show(elapsed, blend, smoothing, tracked);
        &tracked.changes
    }

    /// Where to draw a node, in world space.
    #[inline]
    pub fn matrix(&self, node: NodeHandle) -> Option<Affine3A> {
        let tracked = self.tracked.get(node)?;
        Some(tracked.interpolation.map_or(tracked.matrix, |index| self.interpolations.shown(index)))
    }

    /// Whether a node and all above it are visible.
    #[inline]
    pub fn is_visible(&self, node: NodeHandle) -> bool {
        self.tracked.get(node).is_some_and(|tracked| tracked.visible)
    }

    /// The weights to draw a node's morph targets with.
    pub fn morph_weights(&self, world: &World, node: NodeHandle) -> Vec<f32> {
        world.observe().node(node).map(|node| node.morph_weights(self.last_poll.drawn_time)).unwrap_or_default()
    }

    /// The nodes whose [light](Feed::light), [camera](Feed::camera) or [materials](Feed::material) a clip may have
    /// changed in the last poll. A node that was added in it is not always among them.
    pub fn nodes_with_changed_looks(&self) -> &[NodeHandle] {
        &self.tracked.restyled
    }

    /// A node's light as its clips have it, in the node's space.
    pub fn light(&self, world: &World, node: NodeHandle) -> Option<LightDesc> {
        let node = world.observe().node(node).ok()?;
        let (_, source) = node.source()?;
        Some(node.look(self.last_poll.drawn_time, source.light?).clamped())
    }

    /// A node's camera as its clips have it, in the node's space. Keys that make no valid camera are not applied.
    pub fn camera(&self, world: &World, node: NodeHandle) -> Option<CameraDesc> {
        let node = world.observe().node(node).ok()?;
        let (_, source) = node.source()?;
        let rest = source.camera?;
        Some(node.look(self.last_poll.drawn_time, rest).checked().unwrap_or(rest))
    }

    /// One of the materials of a node's template, by its index there, as the clips of the node's spawn have it.
    pub fn material(&self, world: &World, node: NodeHandle, material: usize) -> Option<MaterialDesc<usize>> {
        let spawn = world.observe().node(node).ok()?.spawn()?;
        let rest = spawn.template().materials.get(material)?.clone();
        Some(spawn.look(LookSubject::Material(material), self.last_poll.drawn_time, rest))
    }

    /// What a node was known by at the last poll.
    pub fn stable_id(&self, node: NodeHandle) -> StableId {
        self.membership.stable_id(node)
    }
}
