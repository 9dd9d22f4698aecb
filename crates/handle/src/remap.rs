use std::collections::BTreeMap;

use crate::{Handle, HandleError, Kind, Problem};

/// The new handles of objects that were merged into a table already in use, by their old handles.
///
/// Made by [`Table::merge`](crate::Table::merge) and [`SharedTable::merge`](crate::SharedTable::merge), or collected
/// from (old, new) pairs.
pub struct Remap<K>(BTreeMap<Handle<K>, Handle<K>>);

impl<K: Kind> Remap<K> {
    /// The new handle for an old one. Null stays null; a handle that was already dead when saved is an error.
    pub fn get(&self, old: Handle<K>) -> Result<Handle<K>, HandleError> {
        match self.0.get(&old) {
            Some(&new) => Ok(new),
            None if old.is_null() => Ok(old),
            None => Err(HandleError::new(old, Problem::Stale)),
        }
    }

    /// Every (old, new) pair, in the old slot order.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<K>, Handle<K>)> {
        self.0.iter().map(|(&old, &new)| (old, new))
    }
}

impl<K> FromIterator<(Handle<K>, Handle<K>)> for Remap<K> {
    fn from_iter<I: IntoIterator<Item = (Handle<K>, Handle<K>)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}
