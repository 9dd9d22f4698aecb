//! The calls for saves, and for what a load made of scenes that have changed since.

use ridge_data::Invalid;
use ridge3d::{Geometries, Load, NodeHandle, PatchedScene, Trust, kind};

use crate::abi::{Flag, Token};
use crate::{Result, Runtime, enums, functions, structs};

enums! {
    /// Both versions of a scene have a node, or only the new one does, or only the saved one did.
    PatchKind { Matched, Added, Removed }
}

structs! {
    /// How to load a save.
    LoadOptions {
        /// The save goes on bit for bit, but is not wholly checked: trust only your own.
        trusted: Flag,
        /// Refuses a scene that has changed since the save was made, as a peer must.
        exact: Flag,
        /// Leaves out components of Rust types that this runtime has not registered. Otherwise they are an error.
        drop_unknown_components: Flag,
    }
    /// How a load went.
    Loaded {
        /// How many spawns were carried over to a changed scene. The `patched_` functions take an index below this.
        patched: u32,
        /// Those changes moved static colliders or regions, and a navigation map has a mesh from before them.
        needs_nav_bake: Flag,
        /// The solver's caches were not used, so the next steps differ slightly from those of the run that was saved.
        caches_rebuilt: Flag,
    }
    /// What a load made of a node of a changed scene.
    PatchedNode {
        /// A matched node has kept its handle and its state. A removed one is gone, with its components.
        node: Token<kind::Node>,
        kind: PatchKind,
    }
}

impl Runtime {
    fn load(&mut self, save: &[u8], options: LoadOptions) -> Result<Loaded> {
        let templates: Vec<_> = self.library.templates.iter().map(|(_, template)| template.clone()).collect();
        let load = Load {
            trust: if options.trusted.get() { Trust::Trusted } else { Trust::Untrusted },
            templates: &templates,
            exact: options.exact.get(),
            drop_unknown_components: options.drop_unknown_components.get(),
        };
        let loaded = self.world.load(save, load)?;
        self.patched_scenes = loaded.patched;
        Ok(Loaded {
            patched: self.patched_scenes.len() as u32,
            needs_nav_bake: loaded.needs_nav_bake.into(),
            caches_rebuilt: loaded.caches_rebuilt.into(),
        })
    }

    fn patched_scene(&self, index: u32) -> Result<&PatchedScene> {
        let count = self.patched_scenes.len();
        let error = || Invalid::not_found(format!("the last load patched {count} spawns, and has none at {index}"));
        Ok(self.patched_scenes.get(index as usize).ok_or_else(error)?)
    }
}

functions! {
    /// The whole state as bytes. With `embed`, it holds the geometry from files, and simulates without them.
    fn save(ridge, embed: bool) -> Vec<u8> {
        ridge.world.save(if embed { Geometries::Embedded } else { Geometries::Named })?
    }

    /// Replaces the state with a save's, whose templates must be loaded. A save that is `trusted` goes on bit for bit,
    /// but is not wholly checked: trust only your own. Where a scene has changed since, the save is carried over to it.
    fn load_save(ridge, save[size]: &[u8], trusted: bool) {
        ridge.load(save, LoadOptions { trusted: trusted.into(), ..LoadOptions::default() })?;
    }

    /// The same with options, and with a report of how it went.
    fn load_save_with(ridge, save[size]: &[u8], options: LoadOptions) -> Loaded {
        ridge.load(save, options)?
    }

    /// The name of the scene of a spawn that the last load patched.
    fn patched_name(ridge, index: u32) -> String {
        ridge.patched_scene(index)?.name.clone()
    }

    /// That spawn's root, or zero if it had been despawned.
    fn patched_root(ridge, index: u32) -> Option<NodeHandle> {
        ridge.patched_scene(index)?.root
    }

    /// That spawn's nodes: the matched ones, then the added, then the removed.
    fn patched_nodes(ridge, index: u32) -> Vec<PatchedNode> {
        let scene = ridge.patched_scene(index)?;
        let entry = |node: NodeHandle, kind| PatchedNode { node: node.into(), kind };
        let matched = scene.matched.iter().map(|&node| entry(node, PatchKind::Matched));
        let added = scene.added.iter().map(|&node| entry(node, PatchKind::Added));
        let removed = scene.removed.iter().map(|&(node, _)| entry(node, PatchKind::Removed));
        matched.chain(added).chain(removed).collect()
    }

    /// The path that one of its removed nodes had in the saved version of the scene.
    fn patched_removed_path(ridge, index: u32, node: NodeHandle) -> String {
        let scene = ridge.patched_scene(index)?;
        let error = || Invalid::not_found(format!("the last load did not remove {node:?} from {}", scene.name));
        let (_, path) = scene.removed.iter().find(|(removed, _)| *removed == node).ok_or_else(error)?;
        path.clone()
    }

    /// A line for each of the first fields in which two saves differ.
    fn diff(_ridge, first[first_size]: &[u8], second[second_size]: &[u8]) -> String {
        ridge3d::diff(first, second, 50)?.iter().map(|difference| format!("{difference}\n")).collect()
    }
}
