//! Writing a save.

use ridge_data::stored::{Format, SectionWriter};
use ridge_physics::SOLVER_TAG;

use super::scenes::SpawnedScenes;
use super::{container, geometry, parts};
use crate::Result;
use crate::sim::State;

pub(crate) const FORMAT: Format = Format { name: "snapshot", magic: *b"RIDGESNP", version: 4, max_bytes: 1 << 32 };

/// The solver's caches, and the tag of the solver that they are of use to.
pub(super) const SOLVER_SECTION: &str = "solver";
pub(super) const SOLVER_TAG_SECTION: &str = "solver.tag";

/// What a save does with the geometry and the scenes that came from files. Those made in code are always embedded,
/// looks and all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Geometries {
    /// It names them, so its size does not follow that of their meshes and clips. Loading it needs the templates.
    #[default]
    Named,
    /// It holds them, so it simulates with no other file. Drawing it still needs the templates.
    Embedded,
}

/// What a save does with the solver's caches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Caches {
    Kept,
    LeftOut,
}

pub(crate) fn save(state: &State, geometries: Geometries, caches: Caches) -> Result<Vec<u8>> {
    let mut file = SectionWriter::default();
    let scenes = SpawnedScenes::new(&state.spawns, geometries);
    scenes.write(&mut file);
    geometry::write(&mut file, state, &scenes);
    parts::write(&mut file, state, &scenes)?;
    if caches == Caches::Kept {
        file.bytes(SOLVER_TAG_SECTION, SOLVER_TAG.as_bytes());
        file.bytes(SOLVER_SECTION, &state.physics.save_solver());
    }
    Ok(container::seal(&FORMAT, file)?)
}
