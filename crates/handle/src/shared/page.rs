//! Slots live in pages that never move, so a table grows without disturbing its readers.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::sync::{AtomicPtr, AtomicU64, UnsafeCell};

/// Loom tracks every atomic, so it gets a table of eight slots.
pub(super) const PAGE_SLOTS: usize = if cfg!(ridge_loom) { 2 } else { 4096 };
pub(super) const MAX_PAGES: usize = if cfg!(ridge_loom) { 4 } else { crate::CAPACITY / PAGE_SLOTS };

/// This bit is set in a key whose value is not in the slot. No handle has this bit, so a plain comparison fails.
pub(super) const INDIRECT: u64 = 1 << 63;
/// The key of an empty slot. Its kind is zero, so it is no handle with or without its top bit.
pub(super) const VACANT: u64 = INDIRECT | 1;

/// The fields are in this order so that the key mostly shares a cache line with the start of the value.
#[repr(C)]
pub(super) struct SharedSlot<T> {
    /// The handle's bits while `value` holds the object; with `INDIRECT` while it is reserved or replaced.
    pub key: AtomicU64,
    pub value: UnsafeCell<MaybeUninit<T>>,
}

impl<T> SharedSlot<T> {
    pub fn new(value: MaybeUninit<T>) -> Self {
        Self { key: AtomicU64::new(VACANT), value: UnsafeCell::new(value) }
    }
}

pub(super) struct Page<T> {
    pub slots: [SharedSlot<T>; PAGE_SLOTS],
    /// The boxed value of each slot that was replaced. These are kept apart, so that the slots stay dense.
    pub replacements: [AtomicPtr<SharedSlot<T>>; PAGE_SLOTS],
}

impl<T> Page<T> {
    fn boxed() -> Box<Self> {
        // It is built in place, because a page of large values would not fit on the stack.
        let mut page = Box::<Self>::new_uninit();
        let raw = page.as_mut_ptr();
        // SAFETY: the pointers stay inside the allocation, and the loop writes every element of both fields.
        unsafe {
            for index in 0..PAGE_SLOTS {
                (&raw mut (*raw).slots[index]).write(SharedSlot::new(MaybeUninit::uninit()));
                (&raw mut (*raw).replacements[index]).write(AtomicPtr::new(ptr::null_mut()));
            }
            page.assume_init()
        }
    }
}

/// The pages by number. It owns their memory but not the values in them.
pub(super) struct PageDirectory<T>([AtomicPtr<Page<T>>; MAX_PAGES]);

impl<T> PageDirectory<T> {
    pub fn boxed() -> Box<Self> {
        Box::new(Self(std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut()))))
    }

    /// The page of a slot, if it has one.
    ///
    /// # Safety
    /// The caller is pinned, or holds the writers' lock, for as long as it uses the page.
    #[inline]
    pub unsafe fn page(&self, slot: usize) -> Option<&Page<T>> {
        // SAFETY: a page is freed only under the lock, and after every pin that could have seen its link has ended.
        unsafe { self.0.get(slot / PAGE_SLOTS)?.load(Acquire).as_ref() }
    }

    /// Makes a page where there is none.
    pub fn link(&self, number: usize) {
        self.0[number].store(Box::into_raw(Page::boxed()), Release);
    }

    /// Hides a page from later readers and hands it over; null if there is none.
    pub fn unlink(&self, number: usize) -> *mut Page<T> {
        let page = self.0[number].load(Acquire);
        self.0[number].store(ptr::null_mut(), Release);
        page
    }
}

impl<T> Drop for PageDirectory<T> {
    fn drop(&mut self) {
        for page in (0..MAX_PAGES).map(|number| self.unlink(number)).filter(|page| !page.is_null()) {
            // SAFETY: `link` boxed the page, and no reader is left.
            drop(unsafe { Box::from_raw(page) });
        }
    }
}
