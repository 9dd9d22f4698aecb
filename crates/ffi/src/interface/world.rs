//! The calls for stepping, snapshots, nodes and clips.

use ridge3d::{Key, NodeHandle, Pose, SnapshotHandle, TemplateHandle, Transform, kind};

use crate::abi::{Flag, Token, rows};
use crate::{Result, functions, structs};

structs! {
    /// How to play a clip.
    Play {
        /// Where in it to start, in seconds.
        from: f32,
        speed: f32 = 1f32,
        looping: Flag = true,
        /// The seconds over which it takes over from what was playing.
        fade: f32,
    }
}

/// A pose as the interface's arrays hold it.
#[inline]
pub fn pose_row(Pose { translation: t, rotation: r }: Pose) -> [f32; 7] {
    [t.x, t.y, t.z, r.x, r.y, r.z, r.w]
}

/// Fills in a row for each node, from its transform in world space.
pub fn fill_node_poses(
    poses: &mut [f32],
    nodes: &[Token<kind::Node>],
    world_transform: impl Fn(NodeHandle) -> ridge3d::Result<Transform>,
) -> Result {
    for (row, node) in rows(poses, nodes.len())?.iter_mut().zip(nodes) {
        *row = pose_row(world_transform(node.get()?)?.pose());
    }
    Ok(())
}

functions! {
    /// Advances one tick.
    fn step(ridge) {
        ridge.world.step();
    }

    /// The number of steps so far.
    fn current_tick(ridge) -> u64 {
        ridge.world.tick()
    }

    /// A number that follows from the state alone, and is the same in every language.
    fn checksum(ridge) -> u64 {
        ridge.world.checksum()
    }

    /// A number from 0 up to 1, from a generator that is rewound with the rest.
    fn random(ridge) -> f32 {
        ridge.world.random().within(0.0..1.0)
    }

    /// Records the whole world. Free it when it is no longer needed.
    fn snapshot(ridge) -> SnapshotHandle {
        ridge.snapshots.insert_digested(ridge.salt, ridge.world.snapshot())?
    }

    /// Goes to a snapshot. Every handle of the world that was valid then names the same object again.
    fn restore(ridge, snapshot: SnapshotHandle) {
        ridge.world.restore(ridge.snapshots.get(snapshot)?);
    }

    /// Frees a snapshot.
    fn free_snapshot(ridge, snapshot: SnapshotHandle) {
        ridge.snapshots.remove(snapshot)?;
    }

    /// Keeps a snapshot of each of the last so many ticks from now on. Zero keeps none.
    fn keep_history(ridge, ticks: u32) {
        ridge.world.keep_history(ticks as usize);
    }

    /// Goes to a tick in the history. The later ones stay in reach until the next step.
    fn rewind_to(ridge, tick: u64) {
        ridge.world.rewind_to(tick)?;
    }

    /// Gives back the memory of what was despawned. No handle changes.
    fn compact(ridge) {
        ridge.world.compact();
    }

    /// Lists everything in the world that is still alive. It is empty if nothing is.
    fn leaks(ridge) -> String {
        let leaks = ridge.world.leaks();
        if leaks.is_empty() { String::new() } else { leaks.to_string() }
    }

    /// Adds a copy of a template under a new root node, and returns that.
    fn spawn(ridge, scene: TemplateHandle, transform: Transform) -> NodeHandle {
        ridge.world.spawn(ridge.library.templates.get(scene)?, transform)?
    }

    /// Spawns under two numbers of your own, by which it is known again if a replay gives it other handles.
    fn spawn_keyed(ridge, scene: TemplateHandle, transform: Transform, owner: u32, serial: u32) -> NodeHandle {
        ridge.world.spawn_keyed(ridge.library.templates.get(scene)?, transform, Key(owner.into(), serial.into()))?
    }

    /// The root of the spawn with a key, or zero.
    fn find_key(ridge, owner: u32, serial: u32) -> Option<NodeHandle> {
        ridge.world.find_key(Key(owner.into(), serial.into()))
    }

    /// Gives the spawn that a node is from another template, and keeps the nodes that both have.
    fn replace_template(ridge, node: NodeHandle, scene: TemplateHandle) {
        ridge.world.replace_template(node, ridge.library.templates.get(scene)?)?;
    }

    /// Makes an empty node.
    fn create_node(ridge, name: &str, transform: Transform) -> NodeHandle {
        ridge.world.create_node(name, transform)?
    }

    /// Removes a node and all below it, with their bodies, joints, agents and components.
    fn despawn(ridge, node: NodeHandle) {
        ridge.world.despawn(node)?;
    }

    /// Whether a handle names a node.
    fn contains(ridge, node: NodeHandle) -> bool {
        ridge.world.contains(node)
    }

    /// The node with a name, or at the end of a path of names such as "Car/Wheel".
    fn find(ridge, path: &str) -> NodeHandle {
        ridge.world.find(path)?
    }

    /// The same, at or below one node.
    fn find_in(ridge, top: NodeHandle, path: &str) -> NodeHandle {
        ridge.world.find_in(top, path)?
    }

    /// A node's name, which may be empty.
    fn name_of(ridge, node: NodeHandle) -> String {
        ridge.world.name(node)?.unwrap_or_default().into()
    }

    /// A field of a node's `extras` in its file, as JSON. It is empty if there is none.
    fn extra_of(ridge, node: NodeHandle, field: &str) -> String {
        let data = ridge.world.source(node)?.and_then(|(_, source)| source.data.as_ref());
        data.and_then(|data| data.extras.get(field)).cloned().unwrap_or_default()
    }

    /// A node's parent, or zero.
    fn parent_of(ridge, node: NodeHandle) -> Option<NodeHandle> {
        ridge.world.parent(node)?
    }

    /// The root of the spawn that a node is from, or zero.
    fn root_of(ridge, node: NodeHandle) -> Option<NodeHandle> {
        ridge.world.root(node)?
    }

    /// A node's children.
    fn children_of(ridge, node: NodeHandle) -> Vec<Token<kind::Node>> {
        ridge.world.children(node)?.map(Into::into).collect()
    }

    /// Puts a node under another, or with zero under none, and leaves it where it is in the world.
    fn set_parent(ridge, node: NodeHandle, parent: Option<NodeHandle>) {
        ridge.world.set_parent(node, parent)?;
    }

    /// A node's transform in its parent's space.
    fn transform_of(ridge, node: NodeHandle) -> Transform {
        ridge.world.transform(node)?
    }

    /// A node's transform in world space.
    fn world_transform_of(ridge, node: NodeHandle) -> Transform {
        ridge.world.world_transform(node)?
    }

    /// Fills in seven numbers for each node, in world space: its translation, and then its rotation.
    fn read_node_poses(ridge, nodes[count]: &[Token<kind::Node>], poses[size]: &mut [f32]) {
        fill_node_poses(poses, nodes, |node| ridge.world.world_transform(node))?;
    }

    /// Moves a node in its parent's space, with all below it.
    fn set_transform(ridge, node: NodeHandle, transform: Transform) {
        ridge.world.set_transform(node, transform)?;
    }

    /// The same, with no smear across the jump when drawing between ticks.
    fn teleport(ridge, node: NodeHandle, transform: Transform) {
        ridge.world.teleport(node, transform)?;
    }

    /// Shows or hides a node and all below it.
    fn set_visible(ridge, node: NodeHandle, visible: bool) {
        ridge.world.set_visible(node, visible)?;
    }

    /// Starts a clip of the spawn that a node is from, by its name or its index in digits.
    fn play_clip(ridge, node: NodeHandle, clip: &str, play: Play) {
        let play = ridge3d::Play { from: play.from, speed: play.speed, looping: play.looping.get(), fade: play.fade };
        if let Err(cause) = ridge.world.play(node, clip, play) {
            let Ok(index) = clip.parse::<usize>() else { return Err(cause.into()) };
            ridge.world.play(node, index, play)?;
        }
    }

    /// Goes back to the pose at rest, over some seconds.
    fn stop_clip(ridge, node: NodeHandle, fade: f32) {
        ridge.world.stop(node, fade)?;
    }
}
