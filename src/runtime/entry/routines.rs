//! The routines through which a program reads or changes the data environment.

use std::ffi::{CString, c_char, c_int, c_void};

use super::registry::{self, Destination};
use super::this_thread;
use crate::bytes::Bytes;
use crate::context::Context;
use crate::environment::Environment;
use crate::libomptarget::{Target, device_count};
use crate::observe::info;

/// OpenMP's `omp_initial_device`.
const INITIAL_DEVICE: c_int = -1;
const SUCCESS: c_int = 0;
const FAILURE: c_int = -1;

fn device(number: c_int) -> Option<&'static Context<Target>> {
    usize::try_from(number).ok().filter(|&number| number < device_count()).map(registry::context)
}

fn on_device<T>(
    number: c_int,
    bytes: Bytes,
    body: impl FnOnce(&mut Environment) -> T,
) -> Option<T> {
    Some(device(number)?.with_settled(bytes, this_thread(), body))
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_mapped_ptr(address: usize, number: c_int) -> usize {
    if number == INITIAL_DEVICE || number as usize == device_count() {
        return address;
    }
    let bytes = Bytes::at(address, 1);
    let found = on_device(number, bytes, |all| Some(all.find(bytes)?.translate(address)));
    found.flatten().unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_is_present(address: usize, number: c_int) -> c_int {
    (omp_get_mapped_ptr(address, number) != 0).into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_associate_ptr(
    host: usize,
    device: usize,
    size: usize,
    offset: usize,
    number: c_int,
) -> c_int {
    let bytes = Bytes::at(host, size);
    let associate = |all: &mut Environment| all.associate(bytes, device.wrapping_add(offset));
    let is_done =
        host != 0 && device != 0 && size > 0 && on_device(number, bytes, associate) == Some(true);
    if is_done { SUCCESS } else { FAILURE }
}

#[unsafe(no_mangle)]
extern "C" fn omp_target_disassociate_ptr(host: usize, number: c_int) -> c_int {
    let is_done = on_device(number, Bytes::at(host, 1), |all| all.disassociate(host)) == Some(true);
    if is_done { SUCCESS } else { FAILURE }
}

/// The program's own allocation must not fail for the sake of our pool.
#[unsafe(no_mangle)]
extern "C" fn omp_target_alloc(size: usize, number: c_int) -> *mut c_void {
    let allocate = || (registry::library().allocate)(size, number);
    let memory = allocate();
    if !memory.is_null() || size == 0 {
        return memory;
    }
    registry::empty_pools();
    allocate()
}

/// How many of the bytes between these addresses are present. `number` is as for a directive.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_present_bytes(number: i64, begin: usize, end: usize) -> usize {
    let (Ok(Destination::Device(context)), bytes) =
        (registry::destination(number), Bytes { begin, end })
    else {
        return 0;
    };
    context.with_settled(bytes, this_thread(), |all| {
        all.blocks.overlapping(bytes).map(|block| block.bytes.within(bytes).len()).sum()
    })
}

/// Prints each device's blocks on standard output, in libomptarget's columns.
#[unsafe(no_mangle)]
extern "C" fn ompx_dump_mapping_tables() {
    unsafe extern "C" {
        fn printf(format: *const c_char, ...) -> c_int;
    }
    let mut text = String::new();
    for number in 0..device_count() {
        let (context, everything) = (registry::context(number), Bytes::at(0, usize::MAX));
        text +=
            &context.with_settled(everything, this_thread(), |all| info::table(number, all, ""));
    }
    let text = CString::new(text).unwrap_or_default();
    // SAFETY: the format takes one string.
    unsafe { printf(c"%s".as_ptr(), text.as_ptr()) };
}
