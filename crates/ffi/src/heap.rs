//! The allocator for WebAssembly. Rust's own grows the memory 64 KiB at a time, and V8 answers each growth of a large
//! memory with a full garbage collection. This is the same allocator, made to grow by a quarter.

use std::alloc::{GlobalAlloc, Layout, System};
use std::arch::wasm32::memory_size;

const PAGE: usize = 1 << 16;

struct GeometricGrowth;

#[global_allocator]
static HEAP: GeometricGrowth = GeometricGrowth;

#[inline]
fn allocate_with_headroom(allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    let pages_before = memory_size(0);
    let memory = allocate();
    if memory_size(0) != pages_before {
        reserve_headroom();
    }
    memory
}

/// The spare pages are not touched, so they take no real memory.
#[cold]
fn reserve_headroom() {
    let Ok(spare) = Layout::from_size_align(memory_size(0) / 4 * PAGE + 1, 1) else { return };
    // SAFETY: the size is not zero, and what is freed was just allocated with this layout.
    unsafe {
        let memory = std::hint::black_box(System.alloc(spare));
        if !memory.is_null() {
            System.dealloc(memory, spare);
        }
    }
}

// SAFETY: each method is `System`'s, with the caller's arguments.
unsafe impl GlobalAlloc for GeometricGrowth {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as the caller promises.
        allocate_with_headroom(|| unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as the caller promises.
        allocate_with_headroom(|| unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(memory, layout) }
    }
}
