//! What this library sets up for itself when it is loaded. It has its own copy of Rust's standard
//! library, so none of it reaches a Rust program that uses it.

use std::alloc::{GlobalAlloc, Layout, System};

use super::{registry, stop};
use crate::fault::{Name, Problem};
use crate::libomptarget::loader;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    loader::promote_self();
    std::panic::set_hook(Box::new(|panic| {
        stop::at_item(Name(0), format_args!("met a bug in omp-map's runtime, which {panic}"))
    }));
}

/// The system's allocator. When it fails, the pools go back, since the host plugin's devices have
/// the host's memory; when it fails again, the program stops.
struct Retrying;

#[global_allocator]
static ALLOCATOR: Retrying = Retrying;

#[inline]
fn retrying(attempt: impl Fn() -> *mut u8) -> *mut u8 {
    let memory = attempt();
    if !memory.is_null() {
        return memory;
    }
    registry::empty_pools();
    let memory = attempt();
    if memory.is_null() {
        stop::on_fault(Problem::OutOfHostMemory.of(Name(0)));
    }
    memory
}

// SAFETY: every call goes to the system's allocator, and one that fails changes nothing.
unsafe impl GlobalAlloc for Retrying {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for the caller.
        retrying(|| unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as for the caller.
        retrying(|| unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as for the caller.
        unsafe { System.dealloc(memory, layout) }
    }
}
