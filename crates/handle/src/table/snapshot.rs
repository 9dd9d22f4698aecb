//! A snapshot is a tree that shares every unwritten branch with the one before it. The table itself stays a flat
//! array, so lookups pay nothing for being rewindable.

use std::iter::Peekable;
use std::marker::PhantomData;
use std::sync::Arc;

use super::{Table, known};
use crate::note::Note;
use crate::{Handle, HandleError, Kind, Problem};

const LEAF: usize = 8;
const BRANCH_BITS: u32 = 5;
/// Each child of the root spans `1 << ROOT_SHIFT` slots; three levels of branches lie between it and the leaves.
const ROOT_SHIFT: u32 = LEAF.ilog2() + 3 * BRANCH_BITS;

#[derive(Clone)]
struct SlotContent<T> {
    /// The stamp of the write that made this content: equal versions are equal content.
    version: u64,
    validator: u32,
    value: Option<T>,
    note: Note,
}

impl<T> Default for SlotContent<T> {
    fn default() -> Self {
        Self { version: 0, validator: 0, value: None, note: Note::default() }
    }
}

enum SnapshotBranch<T> {
    Empty,
    Leaf(Arc<[SlotContent<T>; LEAF]>),
    Branch(Arc<Vec<SnapshotBranch<T>>>),
}

impl<T> Clone for SnapshotBranch<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Empty => Self::Empty,
            Self::Leaf(entries) => Self::Leaf(entries.clone()),
            Self::Branch(children) => Self::Branch(children.clone()),
        }
    }
}

impl<T> SnapshotBranch<T> {
    fn children(&self) -> &[Self] {
        if let Self::Branch(children) = self { &children[..] } else { &[] }
    }

    fn entry(&self, slot: usize) -> Option<&SlotContent<T>> {
        let (mut node, mut offset, mut shift) = (self, slot, ROOT_SHIFT);
        loop {
            if let Self::Leaf(entries) = node {
                return Some(&entries[offset]);
            }
            node = node.children().get(offset >> shift)?;
            offset &= (1 << shift) - 1;
            shift = shift.saturating_sub(BRANCH_BITS);
        }
    }

    /// Appends each slot, counted from `first`, that holds an object.
    fn objects<'a>(&'a self, first: usize, shift: u32, found: &mut Vec<(usize, &'a SlotContent<T>)>) {
        if let Self::Leaf(entries) = self {
            found.extend((first..).zip(entries.iter()).filter(|(_, entry)| entry.value.is_some()));
        }
        for (at, child) in self.children().iter().enumerate() {
            child.objects(first + (at << shift), shift.saturating_sub(BRANCH_BITS), found);
        }
    }

    /// Appends the slots, counted from `first`, in which two trees differ.
    fn differences(&self, other: &Self, first: usize, shift: u32, slots: &mut Vec<usize>) {
        match (self, other) {
            (Self::Leaf(a), Self::Leaf(b)) if Arc::ptr_eq(a, b) => {}
            (Self::Branch(a), Self::Branch(b)) if Arc::ptr_eq(a, b) => {}
            (Self::Leaf(_), _) | (_, Self::Leaf(_)) => {
                let version = |node: &Self, at: usize| node.entry(at).map_or(0, |entry| entry.version);
                slots.extend((0..LEAF).filter(|&at| version(self, at) != version(other, at)).map(|at| first + at));
            }
            _ => {
                let (a, b) = (self.children(), other.children());
                for at in 0..a.len().max(b.len()) {
                    let (a, b) = (a.get(at).unwrap_or(&Self::Empty), b.get(at).unwrap_or(&Self::Empty));
                    a.differences(b, first + (at << shift), shift.saturating_sub(BRANCH_BITS), slots);
                }
            }
        }
    }
}

impl<T: Clone> SnapshotBranch<T> {
    /// Stores the ascending `writes` that fall in `first..end`, copying what other snapshots share.
    fn write(
        &mut self,
        first: usize,
        end: usize,
        shift: u32,
        writes: &mut Peekable<impl Iterator<Item = (usize, SlotContent<T>)>>,
    ) {
        match self {
            Self::Empty => {
                *self = if end - first == LEAF { Self::Leaf(Arc::default()) } else { Self::Branch(Arc::default()) };
                self.write(first, end, shift, writes);
            }
            Self::Leaf(entries) => {
                let entries = Arc::make_mut(entries);
                while let Some((slot, entry)) = writes.next_if(|write| write.0 < end) {
                    entries[slot - first] = entry;
                }
            }
            Self::Branch(children) => {
                let children = Arc::make_mut(children);
                while let Some(at) = writes.peek().filter(|write| write.0 < end).map(|write| (write.0 - first) >> shift)
                {
                    if children.len() <= at {
                        children.resize(at + 1, Self::Empty);
                    }
                    let start = first + (at << shift);
                    children[at].write(start, start + (1 << shift), shift.saturating_sub(BRANCH_BITS), writes);
                }
            }
        }
    }
}

/// A [`Table`] as it once was. Cloning it costs a reference count.
pub struct Snapshot<T, K = T> {
    root: SnapshotBranch<T>,
    kind: PhantomData<fn() -> K>,
}

impl<T, K> Default for Snapshot<T, K> {
    fn default() -> Self {
        Self { root: SnapshotBranch::Empty, kind: PhantomData }
    }
}

impl<T, K> Clone for Snapshot<T, K> {
    fn clone(&self) -> Self {
        Self { root: self.root.clone(), kind: PhantomData }
    }
}

impl<T, K: Kind> Snapshot<T, K> {
    /// The object as it was, or `None` where the reason would not be read.
    pub fn find(&self, handle: Handle<K>) -> Option<&T> {
        self.root.entry(handle.slot()).filter(|entry| entry.validator == handle.validator())?.value.as_ref()
    }

    /// The object as it was.
    pub fn get(&self, handle: Handle<K>) -> Result<&T, HandleError> {
        self.find(handle).ok_or_else(|| HandleError::new(handle, Problem::Stale))
    }

    /// Every object as it was, in slot order.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<K>, &T)> {
        let mut found = Vec::new();
        self.root.objects(0, ROOT_SHIFT, &mut found);
        found.into_iter().filter_map(|(slot, entry)| Some((Handle::new(slot, entry.validator), entry.value.as_ref()?)))
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(&self.root, SnapshotBranch::Branch(children) if Arc::strong_count(children) > 1)
    }
}

impl<T: Clone, K: Kind> Table<T, K> {
    /// Records the table, cloning what was written since the last snapshot or restore and its seven neighbours.
    ///
    /// The table keeps the latest snapshot too, to share with the next; [`Table::compact`] lets it go.
    pub fn snapshot(&mut self) -> Snapshot<T, K> {
        let (Snapshot { root, .. }, time) = &mut self.base;
        let entry = |slot: usize| SlotContent {
            version: self.stamps.of(slot),
            validator: self.validators[slot],
            value: self.slots.get(slot).and_then(Option::as_ref).map(|entry| entry.1.clone()),
            note: self.notes.get(slot),
        };
        let mut writes = self.stamps.since(*time).map(|slot| (slot, entry(slot))).peekable();
        if writes.peek().is_some() {
            root.write(0, crate::CAPACITY, ROOT_SHIFT, &mut writes);
        }
        *time = self.stamps.now();
        self.base.0.clone()
    }

    /// Makes the table what it was, touching only the slots that differ. The snapshot may be older or newer than the
    /// table's present, or of another table.
    pub fn restore(&mut self, snapshot: &Snapshot<T, K>) {
        let mut slots: Vec<usize> = self.stamps.since(self.base.1).collect();
        self.base.0.root.differences(&snapshot.root, 0, ROOT_SHIFT, &mut slots);
        slots.sort();
        slots.dedup();
        // All clones come first and all drops last, so a panic in either leaves the table in one state or the other.
        let entries: Vec<_> =
            slots.iter().map(|&slot| snapshot.root.entry(slot).cloned().unwrap_or_default()).collect();
        let _replaced: Vec<T> = (slots.into_iter().zip(entries))
            .filter_map(|(slot, entry)| self.overwrite(slot, entry.validator, entry.value, entry.note))
            .collect();
        let _base = std::mem::replace(&mut self.base, (snapshot.clone(), self.stamps.now()));
    }
}

/// A table or a snapshot of one, for code that reads either.
pub enum Rows<'a, T, K = T> {
    /// The present.
    Table(&'a Table<T, K>),
    /// The past.
    Snapshot(&'a Snapshot<T, K>),
}

impl<T, K> Clone for Rows<'_, T, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, K> Copy for Rows<'_, T, K> {}

impl<'a, T, K: Kind> Rows<'a, T, K> {
    /// The object, or `None` where the reason would not be read.
    #[inline]
    pub fn find(self, handle: Handle<K>) -> Option<&'a T> {
        match self {
            Self::Table(table) => table.find(handle),
            Self::Snapshot(snapshot) => snapshot.find(handle),
        }
    }

    /// The object.
    #[inline]
    pub fn get(self, handle: Handle<K>) -> Result<&'a T, HandleError> {
        match self {
            Self::Table(table) => table.get(handle),
            Self::Snapshot(snapshot) => snapshot.get(handle),
        }
    }

    /// The object of a handle that is known to be live. Panics on any other.
    #[inline]
    #[track_caller]
    pub fn at(self, handle: Handle<K>) -> &'a T {
        known(self.get(handle))
    }
}
