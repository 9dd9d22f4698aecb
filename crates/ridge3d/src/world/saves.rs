//! The calls that turn a world into bytes and back.

use std::path::Path;

use ridge_data::stored;

use super::World;
use crate::persist::load::{self, Load, Loaded};
use crate::persist::save::{self, Caches, FORMAT, Geometries};
use crate::sim::State;
use crate::timeline::Lineage;
use crate::timeline::snapshot::Snapshot;
use crate::{Error, Result};

/// # Saves
impl World {
    /// The whole state as bytes. Saving what was loaded from them gives the same bytes.
    pub fn save(&self, geometries: Geometries) -> Result<Vec<u8>> {
        self.save_state(&self.state, self.lineage(), geometries, Caches::Kept)
    }

    /// A save with no solver's caches, for someone who would not trust them. It is a fraction of the size.
    pub fn save_for_peer(&self) -> Result<Vec<u8>> {
        self.save_state(&self.state, self.lineage(), Geometries::Named, Caches::LeftOut)
    }

    /// [`World::save_for_peer`] of a snapshot, which is not restored for it.
    pub fn save_snapshot(&self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        let mut then = State { components: self.state.components.emptied(), ..State::default() };
        then.restore(snapshot.state());
        self.save_state(&then, snapshot.lineage(), Geometries::Named, Caches::LeftOut)
    }

    /// Writes [`World::save`] to a file, by rename.
    pub fn save_file(&self, path: impl AsRef<Path>, geometries: Geometries) -> Result<()> {
        stored::write_file(path.as_ref(), &self.save(geometries)?).map_err(Error::in_file(path.as_ref()))
    }

    /// Replaces the state with a save's, and starts the history afresh. On an error, the world is unchanged.
    pub fn load(&mut self, file: &[u8], load: Load) -> Result<Loaded> {
        let (mut state, loaded) = load::load(&self.state, &self.codecs, file, load).map_err(Error::blame_file)?;
        state.physics.set_execution(self.state.physics.execution());
        self.timeline.load(&mut self.state, state, stored::checksum_in_header(file), loaded.caches_rebuilt);
        Ok(loaded)
    }

    /// [`World::load`] from a file.
    pub fn load_file(&mut self, path: impl AsRef<Path>, load: Load) -> Result<Loaded> {
        self.load(&Self::read_save(path.as_ref())?, load).map_err(Error::in_file(path.as_ref()))
    }

    /// The bytes of a save file, once its size and header have been checked.
    pub fn read_save(path: &Path) -> Result<Vec<u8>> {
        FORMAT.read_file(path).map_err(Error::in_file(path))
    }

    fn save_state(&self, state: &State, lineage: &Lineage, geometries: Geometries, caches: Caches) -> Result<Vec<u8>> {
        let file = save::save(state, geometries, caches)?;
        self.timeline.note_save(stored::checksum_in_header(&file), state, lineage);
        Ok(file)
    }
}
