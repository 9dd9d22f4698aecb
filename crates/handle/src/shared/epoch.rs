//! Tells a writer when no reader can still see what it has unlinked.
//!
//! A reader announces the current epoch, passes the light half of a barrier, and then looks values up. A writer
//! unlinks values in epoch `e`; later it advances the epoch, passes the heavy half, and reads the announcements.
//! For each reader, either the writer sees an announcement of `e` or less and waits, or the reader sees the unlinking.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::sync::{AtomicBool, AtomicPtr, AtomicU64, Barrier, thread_local};

const IDLE: u64 = u64::MAX;

/// One thread's announcement, alone in its cache line. When the thread ends, another may claim it.
#[repr(align(128))]
struct ReaderRecord {
    epoch: AtomicU64,
    /// The number of live pins. Only the thread with the claim touches it.
    pins: AtomicU64,
    claimed: AtomicBool,
    next: AtomicPtr<ReaderRecord>,
}

/// A list that only grows, so it can be walked with no lock. It owns one reference to each reader.
pub(super) struct Epochs {
    current: AtomicU64,
    readers: AtomicPtr<ReaderRecord>,
    barrier: Barrier,
    /// Threads find their claims by this address. They hold a weak reference, so it is not reused while they do.
    identity: Arc<()>,
}

/// A thread's claim on a reader record of one table. It gives the record up when the thread ends.
struct ThreadRegistration {
    identity: std::sync::Weak<()>,
    reader: Arc<ReaderRecord>,
}

impl Drop for ThreadRegistration {
    fn drop(&mut self) {
        // This fails only if the cache is already gone, and then nothing can read it.
        LAST_USED.try_with(|recent| recent.set((ptr::null(), ptr::null()))).ok();
        // A guard kept in another thread-local may outlive this one; its reader is then never handed on.
        if self.reader.pins.load(Relaxed) == 0 {
            self.reader.claimed.store(false, Release);
        }
    }
}

thread_local! {
    static REGISTRATIONS: RefCell<Vec<ThreadRegistration>> = RefCell::default();
}

// The last claim used, as (identity, reader). Having no destructor, it costs one load to reach.
#[cfg(not(ridge_loom))]
thread_local! {
    static LAST_USED: Cell<(*const (), *const ReaderRecord)> = const { Cell::new((ptr::null(), ptr::null())) };
}
#[cfg(ridge_loom)]
thread_local! {
    static LAST_USED: Cell<(*const (), *const ReaderRecord)> = Cell::new((ptr::null(), ptr::null()));
}

impl Epochs {
    pub fn new() -> Self {
        let readers = AtomicPtr::new(ptr::null_mut());
        Self { current: AtomicU64::new(0), readers, barrier: Barrier::new(), identity: Arc::new(()) }
    }

    #[inline]
    pub fn pin(&self) -> EpochPin<'_> {
        let reader = match LAST_USED.with(Cell::get) {
            // SAFETY: `LAST_USED` mirrors a live claim of this thread, and the identity shows that it is a claim on
            // this list, which keeps the reader alive for as long as `self`.
            (identity, reader) if identity == Arc::as_ptr(&self.identity) => unsafe { &*reader },
            _ => self.find_reader(),
        };
        let pins = reader.pins.load(Relaxed);
        reader.pins.store(pins + 1, Relaxed);
        if pins == 0 {
            // Release: a writer that reads this in place of the `IDLE` before it must also see the reads before that.
            reader.epoch.store(self.current.load(Acquire), Release);
            self.barrier.light();
        }
        EpochPin { reader, same_thread: PhantomData }
    }

    /// The epoch in which things are being unlinked. The caller must hold the writers' lock.
    #[inline]
    pub fn current(&self) -> u64 {
        self.current.load(Relaxed)
    }

    /// Starts a new epoch. What was unlinked in an epoch before the one returned is out of every reader's sight.
    /// The caller must hold the writers' lock.
    pub fn advance(&self) -> u64 {
        let next = self.current() + 1;
        self.current.store(next, Release);
        if !self.barrier.heavy() {
            return 0;
        }
        self.readers().map(|reader| reader.epoch.load(Acquire)).fold(next, u64::min)
    }

    fn readers(&self) -> impl Iterator<Item = &ReaderRecord> {
        // SAFETY: a link is null or points to a reader that the list keeps alive until it is dropped.
        let follow = |link: &AtomicPtr<ReaderRecord>| unsafe { link.load(Acquire).as_ref() };
        std::iter::successors(follow(&self.readers), move |reader| follow(&reader.next))
    }

    #[cold]
    fn find_reader(&self) -> &ReaderRecord {
        let remembered = REGISTRATIONS.try_with(|registrations| {
            let reader = self.register(&mut registrations.borrow_mut());
            LAST_USED.with(|recent| recent.set((Arc::as_ptr(&self.identity), reader)));
            reader
        });
        // SAFETY: the reader is in this list. A thread that is already ending takes one that it never gives back.
        unsafe { &*remembered.unwrap_or_else(|_| self.claim()) }
    }

    /// Finds this list's reader among a thread's registrations, or claims one and adds it to them.
    fn register(&self, registrations: &mut Vec<ThreadRegistration>) -> *const ReaderRecord {
        let identity = Arc::as_ptr(&self.identity);
        if let Some(known) = registrations.iter().find(|known| known.identity.as_ptr() == identity) {
            return Arc::as_ptr(&known.reader);
        }
        // Registrations with tables that have been dropped are of no more use.
        registrations.retain(|known| known.identity.strong_count() > 0);
        let reader = self.claim();
        // SAFETY: the pointer came from `Arc::into_raw`, and the list's reference keeps it alive.
        let owned = unsafe {
            Arc::increment_strong_count(reader);
            Arc::from_raw(reader)
        };
        registrations.push(ThreadRegistration { identity: Arc::downgrade(&self.identity), reader: owned });
        reader
    }

    /// Takes over the reader of a thread that has ended, or adds one.
    fn claim(&self) -> *const ReaderRecord {
        let mut link = self.readers.load(Acquire);
        // SAFETY: as in `readers`. The raw link is kept, since it may be turned back into an `Arc`.
        while let Some(reader) = unsafe { link.as_ref() } {
            if reader.claimed.compare_exchange(false, true, Acquire, Relaxed).is_ok() {
                return link;
            }
            link = reader.next.load(Acquire);
        }
        let reader = Arc::new(ReaderRecord {
            epoch: AtomicU64::new(IDLE),
            pins: AtomicU64::new(0),
            claimed: AtomicBool::new(true),
            next: AtomicPtr::new(ptr::null_mut()),
        });
        let link = Arc::into_raw(reader.clone()).cast_mut();
        let pushed = self.readers.try_update(AcqRel, Acquire, |head| {
            reader.next.store(head, Relaxed);
            Some(link)
        });
        pushed.expect("the closure never declines");
        link
    }
}

impl Drop for Epochs {
    fn drop(&mut self) {
        let mut link = self.readers.load(Acquire);
        while !link.is_null() {
            // SAFETY: this gives up the one reference that `claim` made for the list.
            link = unsafe { Arc::from_raw(link) }.next.load(Acquire);
        }
    }
}

/// While this lives, nothing that its thread has looked up is dropped.
pub(super) struct EpochPin<'a> {
    reader: &'a ReaderRecord,
    same_thread: PhantomData<*const ()>,
}

impl Drop for EpochPin<'_> {
    #[inline]
    fn drop(&mut self) {
        let pins = self.reader.pins.load(Relaxed) - 1;
        self.reader.pins.store(pins, Relaxed);
        if pins == 0 {
            self.reader.epoch.store(IDLE, Release);
        }
    }
}
