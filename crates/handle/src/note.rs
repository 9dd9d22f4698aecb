//! The label and the creation site of each object, for errors and leak reports.

use std::panic::Location;
use std::sync::Arc;

use crate::{Handle, Kind, Leak};

/// What a table knows of an object only so as to name it in messages.
#[derive(Clone, Default)]
pub(crate) struct Note {
    pub label: Option<Arc<str>>,
    #[cfg(debug_assertions)]
    site: Option<&'static Location<'static>>,
}

impl Note {
    /// The note of a new object. A debug build records the call that made it.
    #[track_caller]
    #[inline]
    pub fn here() -> Self {
        Self {
            label: None,
            #[cfg(debug_assertions)]
            site: Some(Location::caller()),
        }
    }

    /// The note of an object that was loaded, and so has no creation site.
    pub fn read_back(label: Option<Arc<str>>) -> Self {
        Self {
            label,
            #[cfg(debug_assertions)]
            site: None,
        }
    }

    fn site(&self) -> Option<&'static Location<'static>> {
        #[cfg(debug_assertions)]
        return self.site;
        #[cfg(not(debug_assertions))]
        None
    }

    pub fn leak<K: Kind>(self, handle: Handle<K>) -> Leak {
        Leak { kind: K::NAME, handle: handle.to_bits(), site: self.site(), label: self.label }
    }
}

/// Notes by slot. It stays empty in a release build that sets no label.
///
/// A note outlives its object until the slot is filled again, so that a use after free can be reported with its label.
#[derive(Default)]
pub(crate) struct Notes(Vec<Note>);

impl Notes {
    pub fn get(&self, slot: usize) -> Note {
        self.0.get(slot).cloned().unwrap_or_default()
    }

    pub fn label(&self, slot: usize) -> Option<&Arc<str>> {
        self.0.get(slot)?.label.as_ref()
    }

    #[inline]
    pub fn set(&mut self, slot: usize, note: Note) {
        if slot < self.0.len() || note.label.is_some() || note.site().is_some() {
            *self.entry(slot) = note;
        }
    }

    pub fn entry(&mut self, slot: usize) -> &mut Note {
        if self.0.len() <= slot {
            self.0.resize(slot + 1, Note::default());
        }
        &mut self.0[slot]
    }

    pub fn shrink_to(&mut self, slots: usize) {
        self.0.truncate(slots);
        self.0.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<Note>()
    }
}
