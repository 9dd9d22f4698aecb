//! Removing the nodes that a new template lacks, and leaving what the game put under them where it is in the world.

use std::collections::BTreeSet;

use ridge_data::{NodeHandle, Transform};

use crate::Result;
use crate::sim::State;
use crate::sim::attachments::calls::set_parent;
use crate::sim::spawning::despawn;

/// A node whose parent is gone. It has none until [`adopt`], so that neither clips nor the new template move it.
pub(super) struct Orphan {
    node: NodeHandle,
    /// The nearest node above it that stays.
    new_parent: Option<NodeHandle>,
}

#[derive(Default)]
pub(super) struct Orphans {
    /// These are where they were.
    pub in_place: Vec<Orphan>,
    /// Nothing tells where a clip had these. They are where they would be without it, and are to be adopted before it
    /// resumes, so that it still carries them.
    pub at_rest: Vec<Orphan>,
}

impl Orphans {
    /// Despawns `dropped`, which has parents first. With `lacks_keyframes`, a clip is playing whose poses are unknown.
    pub fn of_despawning(state: &mut State, dropped: &[NodeHandle], lacks_keyframes: bool) -> Result<Self> {
        let is_dropped: BTreeSet<_> = dropped.iter().copied().collect();
        let mut orphans = Self::default();
        for &parent in dropped.iter().rev() {
            let children = state.nodes.children(&state.nodes[parent]).map(|(child, _)| child);
            for node in children.filter(|child| !is_dropped.contains(child)).collect::<Vec<_>>() {
                let new_parent = state.nodes.ancestors(parent).find(|above| !is_dropped.contains(above));
                let is_in_place = !lacks_keyframes || place_by_physics(state, node)?;
                let list = if is_in_place { &mut orphans.in_place } else { &mut orphans.at_rest };
                list.push(Orphan { node, new_parent });
            }
        }
        for orphan in orphans.in_place.iter().chain(&orphans.at_rest) {
            set_parent(state, orphan.node, None)?;
        }
        for &node in dropped.iter().rev() {
            // The game may have put it under another that has just gone.
            if state.nodes.contains(node) {
                despawn(state, node)?;
            }
        }
        Ok(orphans)
    }
}

pub(super) fn adopt(state: &mut State, orphans: &[Orphan]) -> Result<()> {
    for orphan in orphans {
        set_parent(state, orphan.node, orphan.new_parent)?;
    }
    Ok(())
}

/// Puts a node where its body, or a collider that moves with it, shows it to be. Returns whether there is one.
fn place_by_physics(state: &mut State, node: NodeHandle) -> Result<bool> {
    if state.nodes[node].is_in_world_space() {
        return Ok(true);
    }
    let poses = state.poses();
    let moves_with_node = |below| poses.chain(below).is_ok_and(|chain| chain.iter().any(|&(above, _)| above == node));
    let witness = state.nodes.descendants(node).find_map(|below| {
        let &collider = state.nodes[below].colliders().first()?;
        let pose = state.physics.collider_pose(collider).ok()?;
        moves_with_node(below).then_some((below, pose))
    });
    let Some((below, saved_pose)) = witness else { return Ok(false) };

    let correction = saved_pose * poses.placement(below)?.pose().inverse();
    let at_rest = poses.placement(node)?.transform;
    let world = Transform::new(correction * at_rest.pose(), at_rest.scale);
    let local = poses.placement_of_parent(state.nodes[node].parent()).localize(world).checked()?;
    state.nodes[node].transform = local;
    Ok(true)
}
