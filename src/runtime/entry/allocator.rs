//! The allocator of this library's own memory.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_int;
use std::ptr::null_mut;

use super::{registry, stop};
use crate::fault::{Name, Problem};

/// From this size on, an array is mapped by itself and in huge pages. Page faults would otherwise
/// take half of the time of a deep copy with a million elements.
const HUGE_PAGE: usize = 2 << 20;

const READ_WRITE: c_int = 0x3;
const PRIVATE_ANONYMOUS: c_int = 0x22;
const MAY_MOVE: c_int = 1;
const ADVISE_HUGE_PAGES: c_int = 14;

unsafe extern "C" {
    fn mmap(
        at: *mut u8,
        len: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut u8;
    fn mremap(old: *mut u8, old_len: usize, len: usize, flags: c_int, ...) -> *mut u8;
    fn munmap(at: *mut u8, len: usize) -> c_int;
    fn madvise(at: *mut u8, len: usize, advice: c_int) -> c_int;
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// When memory runs out the pools go back, since the host plugin's devices have the host's memory.
/// When it runs out again, the program stops.
#[inline]
fn retrying(attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let has_failed = |memory: *mut u8| memory.is_null() || memory.addr() == usize::MAX;
    let memory = attempt();
    if !has_failed(memory) {
        return memory;
    }
    registry::empty_pools();
    let memory = attempt();
    if has_failed(memory) {
        stop::on_fault(Problem::OutOfHostMemory.of(Name(0)));
    }
    memory
}

// SAFETY: a block's size says whether it is a mapping or the system allocator's, and a mapping is
// aligned to a page, which is more than any type here needs. A call that fails changes nothing.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the caller.
        unsafe {
            if layout.size() < HUGE_PAGE {
                return retrying(|| System.alloc(layout));
            }
            let memory =
                retrying(|| mmap(null_mut(), layout.size(), READ_WRITE, PRIVATE_ANONYMOUS, -1, 0));
            madvise(memory, layout.size(), ADVISE_HUGE_PAGES);
            memory
        }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for the caller.
        unsafe {
            match (layout.size() < HUGE_PAGE, size < HUGE_PAGE) {
                (true, true) => retrying(|| System.realloc(old, layout, size)),
                (false, false) => retrying(|| mremap(old, layout.size(), size, MAY_MOVE)),
                _ => {
                    let new = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
                    new.copy_from_nonoverlapping(old, size.min(layout.size()));
                    self.dealloc(old, layout);
                    new
                }
            }
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as for the caller.
        unsafe {
            if layout.size() < HUGE_PAGE {
                System.dealloc(memory, layout)
            } else {
                _ = munmap(memory, layout.size())
            }
        }
    }
}
