//! The physics server's sections, whose records are its own.

use ridge_data::stored::{SectionWriter, Sections};
use ridge_physics::{PhysicsServer, SavedPhysics};

use super::{Differ, LoadContext, SpawnedScenes, StoredPart};
use crate::Result;

impl StoredPart for PhysicsServer {
    type Saved = SavedPhysics;

    fn write(&self, file: &mut SectionWriter, _: &SpawnedScenes) -> Result<()> {
        self.save().write(file);
        Ok(())
    }

    fn read(file: &mut Sections) -> Result<SavedPhysics> {
        Ok(SavedPhysics::read(file)?)
    }

    fn load(saved: SavedPhysics, context: &LoadContext) -> Result<Self> {
        let geometry = context.geometry;
        let find = |hash| if context.is_patched { geometry.find_or_placeholder(hash) } else { geometry.find(hash) };
        Ok(Self::load(saved, find, context.solver_caches)?)
    }

    fn compare(saves: [&SavedPhysics; 2], differ: &mut Differ) {
        SavedPhysics::compare(saves, differ);
    }
}
