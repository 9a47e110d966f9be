//! The program's memory, by address.
//!
//! Every address here comes from a directive's arguments or is in a window of ours. The program
//! vouches for the former when it calls an entry point, as it does with any OpenMP runtime.

use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

pub fn read_pointer(address: usize) -> usize {
    // SAFETY: see above. A member of a packed struct may lie anywhere.
    unsafe { with_exposed_provenance::<usize>(address).read_unaligned() }
}

#[inline]
pub fn copy(to: usize, from: usize, len: usize) {
    let (to, from) = (with_exposed_provenance_mut::<u8>(to), with_exposed_provenance::<u8>(from));
    // SAFETY: see above. One side is always ours, so they do not overlap.
    unsafe { to.copy_from_nonoverlapping(from, len) }
}

/// Writes a value of ours into a window.
pub fn write<T: Copy>(address: usize, value: T) {
    // SAFETY: see above.
    unsafe { with_exposed_provenance_mut::<T>(address).write_unaligned(value) }
}
