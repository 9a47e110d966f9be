//! Front ends other than C: Rust-shaped data, array descriptors, parallel code generation, and the
//! pictures of structs.

mod derived;
mod descriptors;
mod examples;
mod parallel;
mod pictures;
#[path = "../../examples/support/mod.rs"]
mod support;

use omp_map::clause::{Directive, Mappers};
use omp_map::layout::Types;
use omp_map::plan::Planner;
use support::Device;

/// Plans a directive whose one operand is the address of `value`, and runs it on the real runtime.
/// On `target`, `region` gets the device's copy.
fn run<T>(
    (types, mappers): (&Types, &Mappers),
    directive: &Directive,
    value: *mut T,
    mut region: impl FnMut(&mut T),
) {
    let plan = Planner::new(types).mappers(mappers).plan(directive).unwrap();
    // SAFETY: each test describes `T` as it is.
    let region = |captures: &[u64]| region(unsafe { &mut *(captures[0] as *mut T) });
    // SAFETY: as above.
    unsafe { Device::get().run(&plan, &[value as u64], region) }.unwrap();
    omp_map_tests::remove_loaded_images().unwrap();
}

fn mapped<T>(host: *const T) -> *const T {
    if host.is_null() { host } else { Device::get().mapped(host) }
}
