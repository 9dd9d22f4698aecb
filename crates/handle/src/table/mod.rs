//! The table with one owner, which rewinds.

mod changes;
mod snapshot;
mod stored;
mod tracked;

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ops::{Index, IndexMut};
use std::sync::Arc;
use std::{fmt, mem};

pub use changes::{Change, Cursor};
pub use snapshot::{Rows, Snapshot};
pub use tracked::Mut;

use crate::free::FreeSlots;
use crate::note::{Note, Notes};
use crate::{CAPACITY, Handle, HandleError, Kind, LeakReport, Problem, Remap, Usage, validator};
use changes::Stamps;

/// Objects by handle, with one owner. It can be [snapshotted](Table::snapshot), [restored](Table::restore) and
/// [followed](Table::changes).
///
/// A new object always takes the lowest free slot, so the next handle depends on the table's contents and on
/// nothing hidden. `K` is the kind of the handles, for when that is not `T` itself.
pub struct Table<T, K = T> {
    /// At least as far as the last live object. A lookup reads nothing else.
    slots: Vec<Option<(Live<K>, T)>>,
    /// The latest validator of every slot ever used.
    validators: Vec<u32>,
    free: FreeSlots,
    live: usize,
    stamps: Stamps,
    notes: Notes,
    /// The last snapshot taken or restored, and when. Slots not stamped since then still match it.
    base: (Snapshot<T, K>, u64),
}

/// A handle that is not null, which leaves `Option` a niche.
struct Live<K>(NonZeroU64, PhantomData<fn() -> K>);

impl<K> Live<K> {
    #[inline]
    fn new(handle: Handle<K>) -> Option<Self> {
        NonZeroU64::new(handle.to_bits()).map(|bits| Self(bits, PhantomData))
    }

    #[inline]
    fn handle(&self) -> Handle<K> {
        Handle::unchecked(self.0.get())
    }
}

impl<T, K> Default for Table<T, K> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            validators: Vec::new(),
            free: FreeSlots::default(),
            live: 0,
            stamps: Stamps::new(),
            notes: Notes::default(),
            base: (Snapshot::default(), 0),
        }
    }
}

impl<T, K: Kind> Table<T, K> {
    /// An empty table. It allocates nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of live objects.
    pub fn len(&self) -> usize {
        self.live
    }

    /// Whether no object is alive.
    pub fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// How many more objects fit.
    pub fn room(&self) -> usize {
        CAPACITY - self.validators.len() + self.free.len()
    }

    /// Fails as `count` insertions would, so that a call that fills several tables can be all or nothing.
    pub fn check_room(&self, count: usize) -> Result<(), HandleError> {
        if count > self.room() { Err(HandleError::full::<K>()) } else { Ok(()) }
    }

    /// Adds an object. In a table that is rolled back, use [`Table::insert_digested`].
    #[inline]
    #[track_caller]
    pub fn insert(&mut self, value: T) -> Result<Handle<K>, HandleError> {
        self.issue(value, |validator| validator + 1)
    }

    /// Adds an object whose handle also depends on `digest`: a hash of the tick and of the object's description.
    ///
    /// A true replay then gets the same handle, while another object that takes the slot after a rollback gets the
    /// same one only once in 2²⁰.
    #[track_caller]
    pub fn insert_digested(&mut self, digest: u64, value: T) -> Result<Handle<K>, HandleError> {
        self.issue(value, |validator| validator::digested(validator, digest))
    }

    /// Adds an object under a handle from another table, to mirror it. The handle's slot must be free.
    #[track_caller]
    pub fn insert_at(&mut self, handle: Handle<K>, value: T) -> Result<(), HandleError> {
        if handle.is_null() || self.at_slot(handle.slot()).is_some() {
            return Err(HandleError::new(handle, Problem::Occupied));
        }
        self.overwrite(handle.slot(), handle.validator(), Some(value), Note::here());
        Ok(())
    }

    /// Whether the handle names a live object.
    #[inline]
    pub fn contains(&self, handle: Handle<K>) -> bool {
        self.find(handle).is_some()
    }

    /// The object, or `None` where the reason would not be read.
    #[inline]
    pub fn find(&self, handle: Handle<K>) -> Option<&T> {
        match self.slots.get(handle.slot()) {
            Some(Some((live, value))) if live.handle() == handle => Some(value),
            _ => None,
        }
    }

    /// The object.
    #[inline]
    pub fn get(&self, handle: Handle<K>) -> Result<&T, HandleError> {
        self.find(handle).ok_or_else(|| self.refusal(handle))
    }

    /// The object, to change. It counts as written.
    #[inline]
    pub fn get_mut(&mut self, handle: Handle<K>) -> Result<&mut T, HandleError> {
        self.get(handle)?;
        self.stamps.touch(handle.slot());
        Ok(value_of(&mut self.slots[handle.slot()]))
    }

    /// Several distinct objects, to change together.
    pub fn get_disjoint_mut<const N: usize>(&mut self, handles: [Handle<K>; N]) -> Result<[&mut T; N], HandleError> {
        for (index, &handle) in handles.iter().enumerate() {
            self.get(handle)?;
            if handles[..index].contains(&handle) {
                return Err(HandleError::new(handle, Problem::Repeated));
            }
        }
        let slots = handles.map(Handle::slot);
        for slot in slots {
            self.stamps.touch(slot);
        }
        Ok(self.slots.get_disjoint_mut(slots).expect("distinct live handles have distinct slots").map(value_of))
    }

    /// Puts new content under the same handle, and returns the old.
    pub fn replace(&mut self, handle: Handle<K>, value: T) -> Result<T, HandleError> {
        Ok(mem::replace(self.get_mut(handle)?, value))
    }

    /// Takes the object out. Its handle is refused from now on, unless a restore brings it back.
    #[inline]
    pub fn remove(&mut self, handle: Handle<K>) -> Result<T, HandleError> {
        let slot = handle.slot();
        let taken = self.slots.get_mut(slot).and_then(|entry| entry.take_if(|entry| entry.0.handle() == handle));
        let Some((_, value)) = taken else { return Err(self.refusal(handle)) };
        self.live -= 1;
        self.stamps.touch(slot);
        if handle.validator() != validator::LAST {
            self.free.insert(slot);
        }
        Ok(value)
    }

    /// The object in a slot, if there is one.
    pub fn at_slot(&self, slot: usize) -> Option<(Handle<K>, &T)> {
        self.slots.get(slot)?.as_ref().map(|(live, value)| (live.handle(), value))
    }

    /// Every object, in slot order.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<K>, &T)> {
        self.slots.iter().flatten().map(|(live, value)| (live.handle(), value))
    }

    /// Every object in slot order, to change. Each one reached counts as written.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Handle<K>, &mut T)> {
        self.slots.iter_mut().flatten().map(|(live, value)| {
            self.stamps.touch(live.handle().slot());
            (live.handle(), value)
        })
    }

    /// Moves all of `saved` in under new handles, labels included; if they do not all fit, none.
    #[track_caller]
    pub fn merge(&mut self, saved: Self) -> Result<Remap<K>, HandleError> {
        self.check_room(saved.len())?;
        let mut pairs = Vec::with_capacity(saved.len());
        for (old, label, value) in saved.into_objects() {
            let new = self.insert(value)?;
            if let Some(label) = label {
                self.set_label(new, label)?;
            }
            pairs.push((old, new));
        }
        Ok(pairs.into_iter().collect())
    }

    /// Names an object in errors and leak reports. Labels are rewound and serialised with their objects.
    pub fn set_label(&mut self, handle: Handle<K>, label: impl Into<Arc<str>>) -> Result<(), HandleError> {
        self.get_mut(handle)?;
        self.notes.entry(handle.slot()).label = Some(label.into());
        Ok(())
    }

    /// The label of a live object.
    pub fn label(&self, handle: Handle<K>) -> Option<&str> {
        self.find(handle).and(self.notes.label(handle.slot())).map(|label| &**label)
    }

    /// Gives back the memory of the slots above the last live object, but for 12 bytes each that keep their handles
    /// dead, and the table's own copy of the last snapshot if nobody else holds that. No handle changes.
    pub fn compact(&mut self) {
        let used = self.slots.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        self.slots.truncate(used);
        self.slots.shrink_to_fit();
        self.validators.shrink_to_fit();
        self.stamps.shrink_to_fit();
        self.notes.shrink_to(used);
        if !self.base.0.is_shared() {
            self.base = (Snapshot::default(), 0);
        }
    }

    /// How much of the table is in use.
    pub fn usage(&self) -> Usage {
        let slots = self.slots.capacity() * size_of::<Option<(Live<K>, T)>>() + self.validators.capacity() * 4;
        let bytes = slots + self.free.bytes() + self.stamps.bytes() + self.notes.bytes();
        Usage { kind: K::NAME, live: self.live, slots: self.validators.len(), bytes }
    }

    /// Lists every live object.
    pub fn leaks(&self) -> LeakReport {
        LeakReport(self.iter().map(|(handle, _)| self.notes.get(handle.slot()).leak(handle)).collect())
    }

    pub(crate) fn into_objects(self) -> impl Iterator<Item = (Handle<K>, Option<Arc<str>>, T)> {
        let Self { slots, notes, .. } = self;
        let objects = slots.into_iter().flatten().map(|(live, value)| (live.handle(), value));
        objects.map(move |(handle, value)| (handle, notes.get(handle.slot()).label, value))
    }

    #[inline]
    #[track_caller]
    fn issue(&mut self, value: T, advance: impl FnOnce(u32) -> u32) -> Result<Handle<K>, HandleError> {
        let slot = match self.free.take_lowest() {
            Some(slot) => slot,
            None if self.validators.len() < CAPACITY => self.add_slot(),
            None => return Err(HandleError::full::<K>()),
        };
        self.validators[slot] = advance(self.validators[slot]);
        let handle = Handle::new(slot, self.validators[slot]);
        self.fill(handle, value);
        self.notes.set(slot, Note::here());
        self.stamps.touch(slot);
        Ok(handle)
    }

    #[inline]
    fn fill(&mut self, handle: Handle<K>, value: T) {
        if self.slots.len() <= handle.slot() {
            self.slots.resize_with(handle.slot() + 1, || None);
        }
        self.slots[handle.slot()] = Live::new(handle).map(|live| (live, value));
        self.live += 1;
    }

    fn add_slot(&mut self) -> usize {
        self.validators.push(0);
        self.stamps.add_slot();
        self.validators.len() - 1
    }

    /// Sets all of a slot. The old value is returned, so that it is dropped only when the table is whole again.
    fn overwrite(&mut self, slot: usize, validator: u32, value: Option<T>, note: Note) -> Option<T> {
        while self.validators.len() <= slot {
            let added = self.add_slot();
            self.free.insert(added);
        }
        let old = self.slots.get_mut(slot).and_then(Option::take).map(|entry| entry.1);
        let was_free = old.is_none() && self.validators[slot] != validator::LAST;
        match (was_free, value.is_none() && validator != validator::LAST) {
            (true, false) => self.free.remove(slot),
            (false, true) => self.free.insert(slot),
            _ => {}
        }
        self.live -= usize::from(old.is_some());
        if let Some(value) = value {
            self.fill(Handle::new(slot, validator), value);
        }
        self.validators[slot] = validator;
        self.notes.set(slot, note);
        self.stamps.touch(slot);
        old
    }

    #[cold]
    #[inline(never)]
    fn refusal(&self, handle: Handle<K>) -> HandleError {
        let Some(&validator) = self.validators.get(handle.slot()) else {
            return HandleError::new(handle, Problem::Foreign);
        };
        let label = self.notes.label(handle.slot()).filter(|_| validator == handle.validator());
        HandleError::new(handle, Problem::Stale).labelled(label.cloned())
    }
}

#[inline]
fn value_of<T, K>(slot: &mut Option<(Live<K>, T)>) -> &mut T {
    &mut slot.as_mut().expect("the handle was checked").1
}

/// For handles that are known to be live, such as those that the owner keeps itself. Panics on any other.
impl<T, K: Kind> Index<Handle<K>> for Table<T, K> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, handle: Handle<K>) -> &T {
        known(self.get(handle))
    }
}

impl<T, K: Kind> IndexMut<Handle<K>> for Table<T, K> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, handle: Handle<K>) -> &mut T {
        known(self.get_mut(handle))
    }
}

#[inline]
#[track_caller]
fn known<T>(found: Result<T, HandleError>) -> T {
    match found {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl<T: fmt::Debug, K: Kind> fmt::Debug for Table<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
