//! The program's memory, by address.
//!
//! Every address here comes from a directive's arguments or is in a window of ours. The program
//! vouches for the former when it calls an entry point, as it does with any OpenMP runtime.

use std::ffi::CStr;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

pub fn read_pointer(address: usize) -> usize {
    // SAFETY: see above. A member of a packed struct may lie anywhere.
    unsafe { with_exposed_provenance::<usize>(address).read_unaligned() }
}

/// A C string, or nothing for null.
pub fn read_text(address: usize) -> Vec<u8> {
    // SAFETY: see above.
    let read = || unsafe { CStr::from_ptr(with_exposed_provenance(address)) }.to_bytes().into();
    if address == 0 { Vec::new() } else { read() }
}

/// A deep copy is mostly of short pieces, for which a call of `memcpy` costs more than the bytes.
#[inline(always)]
pub fn copy(to: usize, from: usize, len: usize) {
    let exactly = |offset: usize, len: usize| {
        let to = with_exposed_provenance_mut::<u8>(to + offset);
        // SAFETY: see above. One side is always ours, so they do not overlap.
        unsafe { to.copy_from_nonoverlapping(with_exposed_provenance(from + offset), len) }
    };
    let both_ends = |half: usize| (exactly(0, half), exactly(len - half, half)).0;
    match len {
        8..=16 => both_ends(8),
        17..=32 => both_ends(16),
        33..=64 => both_ends(32),
        _ => exactly(0, len),
    }
}

/// Writes a value of ours into a window.
pub fn write<T: Copy>(address: usize, value: T) {
    // SAFETY: see above.
    unsafe { with_exposed_provenance_mut::<T>(address).write_unaligned(value) }
}
