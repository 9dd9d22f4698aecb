//! Giving a live spawn another template. It is a three-way merge: what differs between the old template and the new
//! one is applied, and all else keeps its live state.

mod bodies;
mod joints;
mod merge;
mod orphans;
mod replacement;

use std::collections::{BTreeMap, VecDeque};

use ridge_asset::{SceneNode, Template};
use ridge_data::SpawnHandle;

use super::State;
use super::components::codecs::Codecs;
use crate::Result;
use bodies::DisplacedBodies;
use replacement::Replacement;

/// Updates every spawn of an earlier version of a scene, or on an error none. Returns how many those are.
pub(crate) fn reload(state: &mut State, codecs: &Codecs, newer: &Template) -> Result<usize> {
    let mut successors = BTreeMap::new();
    let mut changes = Vec::new();
    for (handle, spawn) in state.spawns.table().iter() {
        let old = &spawn.template;
        let successor = successors.entry(old.identity()).or_insert_with(|| old.reloaded(newer).transpose());
        if let Some(new) = successor.clone().map_err(|cause| cause.within(&newer.name))?
            && new.identity() != old.identity()
        {
            changes.push((handle, new));
        }
    }
    if !changes.is_empty() {
        state.atomically(|state| {
            changes.iter().try_for_each(|(spawn, new)| replace_template(state, codecs, *spawn, new))
        })?;
    }
    Ok(changes.len())
}

/// On an error the state is half changed, so call this inside `atomically`, or on a state that is then discarded.
pub(crate) fn replace_template(state: &mut State, codecs: &Codecs, spawn: SpawnHandle, new: &Template) -> Result<()> {
    replace(state, codecs, spawn, new, DisplacedBodies::FollowTheFile)
}

/// [`replace_template`] for a spawn of a save, in which the places of dynamic bodies are the player's doing.
pub(crate) fn patch_spawn(state: &mut State, codecs: &Codecs, spawn: SpawnHandle, new: &Template) -> Result<()> {
    replace(state, codecs, spawn, new, DisplacedBodies::Stay)
}

fn replace(
    state: &mut State,
    codecs: &Codecs,
    spawn: SpawnHandle,
    new: &Template,
    displaced: DisplacedBodies,
) -> Result<()> {
    let old = state.spawns[spawn].template.clone();
    let counterparts = if old.hash() == new.hash() {
        state.spawns.set_template(spawn, new.clone());
        // Observers learn of a template through its nodes.
        for &node in state.spawns[spawn].members().iter() {
            state.nodes.mark_changed(node);
        }
        (0..new.nodes.len() as u32).map(Some).collect()
    } else {
        let counterparts = match_nodes(&old.nodes, &new.nodes);
        Replacement { spawn, old: &old, new, counterparts: &counterparts, displaced }.apply(state)?;
        counterparts
    };
    let Some(spawn) = state.spawns.table().find(spawn) else { return Ok(()) };
    for (index, (&node, counterpart)) in spawn.nodes().iter().zip(counterparts).enumerate() {
        if state.nodes.contains(node) {
            let before = counterpart.and_then(|old_index| old.nodes[old_index as usize].data.as_deref());
            for change in codecs.decode_changes(new, index, before)? {
                change.apply(&mut state.components, node)?;
            }
        }
    }
    Ok(())
}

/// For each node of `new`, the node of `old` with the same path of names. Namesakes under one parent pair in order.
pub(crate) fn match_nodes(old: &[SceneNode], new: &[SceneNode]) -> Vec<Option<u32>> {
    let mut unpaired = BTreeMap::<_, VecDeque<u32>>::new();
    for (node, index) in old.iter().zip(0..) {
        unpaired.entry((node.parent, &node.name)).or_default().push_back(index);
    }
    let mut counterparts: Vec<Option<u32>> = Vec::with_capacity(new.len());
    for node in new {
        let mut take_under = |old_parent| unpaired.get_mut(&(old_parent, &node.name))?.pop_front();
        counterparts.push(match node.parent {
            None => take_under(None),
            Some(parent) => counterparts[parent as usize].and_then(|old_parent| take_under(Some(old_parent))),
        });
    }
    counterparts
}
