//! Reading a save of any version, and making a state of it.

use ridge_asset::Template;
use ridge_data::stored::Sections;
use ridge_physics::SOLVER_TAG;

use super::geometry::{GeometryLibrary, SavedGeometry};
use super::parts::{LoadContext, SavedState};
use super::patching::{self, PatchedScene};
use super::save::{FORMAT, SOLVER_SECTION, SOLVER_TAG_SECTION};
use super::scenes::{KnownScenes, SavedScenes};
use super::{container, linking, migration};
use crate::Result;
use crate::sim::State;
use crate::sim::components::codecs::Codecs;

/// Whose bytes a save is. The solver's caches cannot be checked, and wrong ones could crash the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// Your own. The caches are used, and the run goes on bit for bit.
    Trusted,
    /// A peer's or a stranger's. All that is used is checked. The state is the same, but later steps differ slightly.
    Untrusted,
}

/// How to load a save.
#[derive(Clone, Copy, Debug)]
pub struct Load<'a> {
    /// Whose bytes it is.
    pub trust: Trust,
    /// The templates that it names, beyond those that are spawned in the world now.
    pub templates: &'a [Template],
    /// Refuses a scene that has changed since the save was made, as a peer must. Otherwise the save is carried over to
    /// the scene of the same name, by the rules of hot reload. A save that embeds the scene uses its own copy instead.
    pub exact: bool,
    /// Leaves out components whose names are not registered. Otherwise they are an error.
    pub drop_unknown_components: bool,
}

impl Load<'_> {
    /// With no further templates.
    pub fn new(trust: Trust) -> Self {
        Self { trust, templates: &[], exact: false, drop_unknown_components: false }
    }
}

/// How a load went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loaded {
    /// The solver's caches were not used, being untrusted, from another version or for a scene that has changed. The
    /// world is whole, but its next steps differ slightly from those of the run that was saved.
    pub caches_rebuilt: bool,
    /// The scenes that have changed since the save was made.
    pub patched: Vec<PatchedScene>,
    /// Those changes moved static colliders or regions, and a navigation map still has a mesh from before them.
    pub needs_nav_bake: bool,
}

/// A save, taken apart and not yet checked.
pub(super) struct SavedFile {
    pub version: u32,
    pub state: SavedState,
    scenes: SavedScenes,
    geometry: SavedGeometry,
    /// Only if they are this solver's.
    solver_caches: Option<Vec<u8>>,
}

impl SavedFile {
    pub fn read(file: &[u8]) -> Result<Self> {
        let (version, body) = FORMAT.open(file)?;
        let body =
            if version < 4 { migration::sections_of(version, body)? } else { container::decompress(&FORMAT, body)? };
        let mut sections = Sections::new(&body)?;
        let is_this_solvers = sections.bytes(SOLVER_TAG_SECTION) == Some(SOLVER_TAG.as_bytes());
        let saved = Self {
            version,
            state: SavedState::read(&mut sections)?,
            scenes: SavedScenes::read(&mut sections)?,
            geometry: SavedGeometry::read(&mut sections)?,
            solver_caches: sections.bytes(SOLVER_SECTION).filter(|_| is_this_solvers).map(Vec::from),
        };
        sections.finish()?;
        Ok(saved)
    }
}

/// `present` has the registered types, and templates and geometry that need not be built again.
pub(crate) fn load(present: &State, codecs: &Codecs, file: &[u8], options: Load) -> Result<(State, Loaded)> {
    let saved = SavedFile::read(file)?;
    let known = KnownScenes::new(options.templates, &present.spawns, options.exact);
    let geometry = GeometryLibrary::new(saved.geometry, known.all(), &present.physics)?;
    let scenes = saved.scenes.resolve(&saved.state, &known, &geometry)?;
    let is_patched = scenes.iter().any(|scene| scene.successor.is_some());
    let solver_caches = saved.solver_caches.filter(|_| options.trust == Trust::Trusted && !is_patched);

    let context = LoadContext {
        present,
        #[cfg(feature = "nav")]
        known: &known,
        tick: saved.state.physics.tick(),
        node_names: &saved.state.nodes.table.map(|_| ()),
        geometry: &geometry,
        scenes: &scenes,
        is_patched,
        solver_caches: solver_caches.as_deref(),
        drop_unknown_components: options.drop_unknown_components,
    };
    let mut state = saved.state.load(&context)?;
    linking::link(&mut state)?;
    if saved.version < 4 {
        migration::upgrade_attachments(&mut state)?;
    }
    let mut loaded = Loaded { caches_rebuilt: solver_caches.is_none(), patched: Vec::new(), needs_nav_bake: false };
    if is_patched {
        patching::patch(&mut state, codecs, &scenes, &geometry, &known, &mut loaded)?;
    }
    Ok((state, loaded))
}
