//! The sections of each part of the state. Saving, loading and comparing a whole state follow from the list of parts.

pub mod components;
pub mod globals;
#[cfg(feature = "nav")]
pub mod navigation;
pub mod nodes;
mod physics;
pub mod signals;
pub mod spawns;

use ridge_data::kind;
use ridge_data::stored::{SectionWriter, Sections};
use ridge_handle::Table;

use super::diff::Differ;
use super::geometry::GeometryLibrary;
use super::scenes::{ResolvedScene, SpawnedScenes};
use crate::Result;
use crate::sim::State;
use crate::sim::state::with_parts;

/// How a part of the state is stored.
pub(super) trait StoredPart: Sized {
    /// Its sections, as records.
    type Saved;
    /// It is the game's own state, where a desync most often starts, and so comes first in a diff.
    const IS_GAMES_OWN: bool = false;

    fn write(&self, file: &mut SectionWriter, scenes: &SpawnedScenes) -> Result<()>;

    fn read(file: &mut Sections) -> Result<Self::Saved>;

    /// Checks all that it can alone. References to other parts are left to [`linking`](super::linking).
    fn load(saved: Self::Saved, context: &LoadContext) -> Result<Self>;

    fn compare(saves: [&Self::Saved; 2], differ: &mut Differ);
}

/// What a part may need besides its sections.
pub(super) struct LoadContext<'a> {
    /// The state that is being replaced.
    pub present: &'a State,
    #[cfg(feature = "nav")]
    pub known: &'a super::scenes::KnownScenes,
    pub tick: u64,
    pub node_names: &'a Table<(), kind::Node>,
    pub geometry: &'a GeometryLibrary,
    /// One for each spawn, in slot order.
    pub scenes: &'a [ResolvedScene],
    /// One of those has changed.
    pub is_patched: bool,
    pub solver_caches: Option<&'a [u8]>,
    pub drop_unknown_components: bool,
}

macro_rules! declare_saved_state {
    ($($(#[$only:meta])? $part:ident: $type:ty,)+) => {
        pub(super) struct SavedState {
            $($(#[$only])? pub $part: <$type as StoredPart>::Saved,)+
        }

        pub(super) fn write(file: &mut SectionWriter, state: &State, scenes: &SpawnedScenes) -> Result<()> {
            $($(#[$only])? StoredPart::write(&state.$part, file, scenes)?;)+
            Ok(())
        }

        impl SavedState {
            pub fn read(file: &mut Sections) -> Result<Self> {
                Ok(Self { $($(#[$only])? $part: <$type as StoredPart>::read(file)?,)+ })
            }

            pub fn load(self, context: &LoadContext) -> Result<State> {
                Ok(State { $($(#[$only])? $part: <$type as StoredPart>::load(self.$part, context)?,)+ })
            }

            pub fn compare(saves: [&Self; 2], differ: &mut Differ) {
                for games_own in [true, false] {$(
                    $(#[$only])?
                    if <$type as StoredPart>::IS_GAMES_OWN == games_own {
                        <$type as StoredPart>::compare(saves.map(|save| &save.$part), differ);
                    }
                )+}
            }
        }
    };
}
with_parts!(declare_saved_state);
