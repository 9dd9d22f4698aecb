use crate::{Handle, HandleError, Kind, Problem};

/// Values attached to the handles of some other table, at the cost of an array lookup.
///
/// It holds one value for each slot, so it needs no telling when an object dies: the value is hidden from the slot's
/// next handle, and dropped when that is inserted. For attached values that rewind, fill a [`Table`](crate::Table)
/// with [`insert_at`](crate::Table::insert_at).
#[derive(Clone)]
pub struct SideTable<T, K> {
    slots: Vec<Option<(Handle<K>, T)>>,
}

impl<T, K> Default for SideTable<T, K> {
    fn default() -> Self {
        Self { slots: Vec::new() }
    }
}

impl<T, K: Kind> SideTable<T, K> {
    /// An empty side table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Attaches a value, and returns what the slot held before, under this handle or an earlier one.
    pub fn insert(&mut self, handle: Handle<K>, value: T) -> Result<Option<(Handle<K>, T)>, HandleError> {
        if handle.is_null() {
            return Err(HandleError::new(handle, Problem::Null));
        }
        if self.slots.len() <= handle.slot() {
            self.slots.resize_with(handle.slot() + 1, || None);
        }
        Ok(self.slots[handle.slot()].replace((handle, value)))
    }

    /// The value attached to exactly this handle.
    pub fn get(&self, handle: Handle<K>) -> Option<&T> {
        self.slots.get(handle.slot())?.as_ref().filter(|entry| entry.0 == handle).map(|entry| &entry.1)
    }

    /// The value attached to exactly this handle, to change.
    pub fn get_mut(&mut self, handle: Handle<K>) -> Option<&mut T> {
        self.slots.get_mut(handle.slot())?.as_mut().filter(|entry| entry.0 == handle).map(|entry| &mut entry.1)
    }

    /// Detaches the value of exactly this handle.
    pub fn remove(&mut self, handle: Handle<K>) -> Option<T> {
        self.slots.get_mut(handle.slot())?.take_if(|entry| entry.0 == handle).map(|entry| entry.1)
    }

    /// What a slot holds, under whichever handle: what a follower last saw where a [`Change`](crate::Change) is.
    pub fn at_slot(&self, slot: usize) -> Option<(Handle<K>, &T)> {
        self.slots.get(slot)?.as_ref().map(|(handle, value)| (*handle, value))
    }

    /// Empties a slot, under whichever handle it was filled.
    pub fn take_slot(&mut self, slot: usize) -> Option<(Handle<K>, T)> {
        self.slots.get_mut(slot)?.take()
    }

    /// Every entry, in slot order.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<K>, &T)> {
        self.slots.iter().flatten().map(|(handle, value)| (*handle, value))
    }

    /// Every entry in slot order, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Handle<K>, &mut T)> {
        self.slots.iter_mut().flatten().map(|(handle, value)| (*handle, value))
    }
}
