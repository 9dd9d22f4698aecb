//! Carrying a loaded save over to later versions of its scenes, and saying what that did.

use ridge_asset::Template;
use ridge_data::{NodeHandle, require};

use super::geometry::GeometryLibrary;
use super::load::Loaded;
use super::scenes::{KnownScenes, ResolvedScene};
use crate::Result;
use crate::sim::State;
use crate::sim::attachments::shapes::{geometry_at, reshape};
use crate::sim::components::codecs::Codecs;
use crate::sim::reload::patch_spawn;

/// What became of one spawn of a scene that has changed since the save was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatchedScene {
    /// The scene's name.
    pub name: String,
    /// The spawn's root, unless that had been despawned.
    pub root: Option<NodeHandle>,
    /// The saved nodes that the new version has too. They keep their handles and their state.
    pub matched: Vec<NodeHandle>,
    /// The nodes that only the new version has.
    pub added: Vec<NodeHandle>,
    /// The saved nodes that it lacks, which are gone with their components. Each has its path in the old version.
    pub removed: Vec<(NodeHandle, String)>,
}

/// `scenes` has an entry for each spawn, in slot order.
pub(super) fn patch(
    state: &mut State,
    codecs: &Codecs,
    scenes: &[ResolvedScene],
    geometry: &GeometryLibrary,
    #[cfg_attr(not(feature = "nav"), expect(unused_variables))] known: &KnownScenes,
    loaded: &mut Loaded,
) -> Result<()> {
    #[cfg(feature = "nav")]
    let ground_before = crate::sim::navigation::baking::input_digest(state)?;

    let spawns: Vec<_> = state.spawns.table().iter().map(|(handle, _)| handle).collect();
    for (spawn, scene) in spawns.into_iter().zip(scenes) {
        let Some(successor) = &scene.successor else { continue };
        let old_members = state.spawns[spawn].members().clone();
        patch_spawn(state, codecs, spawn, successor)?;
        replace_placeholders(state, &old_members[1..], geometry)?;

        let is_alive = |node: &NodeHandle| state.nodes.contains(*node);
        let mut matched: Vec<_> = old_members[1..].iter().copied().filter(is_alive).collect();
        matched.sort_unstable();
        let new_nodes = state.spawns.table().find(spawn).map_or(&[][..], |spawn| spawn.nodes()).iter().copied();
        let removed = old_members[1..].iter().enumerate().filter(|(_, node)| !node.is_null() && !is_alive(node));
        loaded.patched.push(PatchedScene {
            name: successor.name.to_string(),
            root: Some(old_members[0]).filter(is_alive),
            added: new_nodes.filter(|node| is_alive(node) && matched.binary_search(node).is_err()).collect(),
            removed: removed.map(|(index, &node)| (node, path_of(&scene.template, index))).collect(),
            matched,
        });
    }
    for (shape, used) in state.physics.shapes() {
        require!(
            !geometry.is_placeholder(used),
            NotFound,
            "the geometry of {shape:?} is no longer in any of its scenes"
        );
    }

    #[cfg(feature = "nav")]
    if crate::sim::navigation::baking::input_digest(state)? != ground_before {
        loaded.needs_nav_bake = super::parts::navigation::has_own_mesh(&state.nav, known);
    }
    Ok(())
}

/// Gives colliders whose saved geometry no longer exists that of their node's new template.
fn replace_placeholders(state: &mut State, nodes: &[NodeHandle], geometry: &GeometryLibrary) -> Result<()> {
    for node in nodes.iter().filter_map(|&node| state.nodes.table().find(node)) {
        let (Some(physics), Some((_, source))) = (node.physics(), state.spawns.source_of(node)) else { continue };
        for (&collider, source) in physics.colliders.iter().zip(&source.colliders) {
            let shape = state.physics.collider_shape(collider).and_then(|shape| state.physics.shape(shape));
            if shape.is_ok_and(|shape| geometry.is_placeholder(shape)) {
                reshape(&mut state.physics, collider, geometry_at(source, physics.stretch())?)?;
            }
        }
    }
    Ok(())
}

/// The last names of a node's path, which are plenty to know it by.
fn path_of(template: &Template, index: usize) -> String {
    const MOST_NAMES: usize = 32;
    let upwards = template.ancestry(index);
    let mut names: Vec<_> =
        upwards.take(MOST_NAMES).map(|index| template.nodes[index].name.as_deref().unwrap_or("")).collect();
    names.reverse();
    names.join("/")
}
