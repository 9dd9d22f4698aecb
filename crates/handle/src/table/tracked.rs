//! Going through a table to change some of it, while only what is written counts as changed.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Table;
use super::changes::Stamp;
use crate::{Handle, Kind};

/// A mutable reference that notes whether it is written through. Reading it costs no later snapshot anything.
pub struct Mut<'a, T> {
    value: &'a mut T,
    stamp: Stamp<'a>,
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.stamp.apply();
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T, K: Kind> Table<T, K> {
    /// Every object in slot order, to change. Only those that are written through count as written.
    pub fn iter_tracked(&mut self) -> impl Iterator<Item = (Handle<K>, Mut<'_, T>)> {
        let stamp_of = self.stamps.share();
        self.slots.iter_mut().flatten().map(move |(live, value)| {
            let handle = live.handle();
            (handle, Mut { value, stamp: stamp_of(handle.slot()) })
        })
    }
}
